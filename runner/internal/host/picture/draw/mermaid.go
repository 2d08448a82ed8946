package draw

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// mermaidShapes has the brackets around the label of each shape that is not a rounded box.
var mermaidShapes = map[shape][2]string{
	final: {"(((", ")))"}, history: {"((", "))"}, failure: {"{{", "}}"}, start: {"((", "))"},
	itself: {"([", "])"}, box: {"[", "]"}, property: {"[/", "/]"}, hub: {"([", "])"},
}

// Mermaid returns the drawing as a flowchart. Mermaid's state diagrams allow no arrow between
// the insides of two states.
func (d *Drawing) Mermaid() string {
	var b strings.Builder
	if d.sideways {
		b.WriteString("flowchart LR\n")
	} else {
		b.WriteString("flowchart TB\n")
	}
	for _, n := range d.root.children {
		n.writeMermaid(&b, "  ")
	}
	for _, e := range d.edges {
		line := "-->"
		if e.link {
			line = "---"
		}
		if e.labels != nil {
			line += "|" + mermaidLabel(lines(mermaidQuote, e.labels...)) + "|"
		}
		fmt.Fprintf(&b, "  %s %s %s\n", e.from.id(), line, e.to.id())
	}
	return b.String() + "  classDef start fill:#51657d,stroke:none\n"
}

func (n *node) writeMermaid(b *strings.Builder, indent string) {
	shown := lines(mermaidQuote, n.notes...)
	if n.text != "" {
		shown = append(lines(mermaidQuote, n.text), shown...)
	}
	if n.children == nil {
		brackets := cmp.Or(mermaidShapes[n.shape], [2]string{"(", ")"})
		b.WriteString(indent + n.id() + brackets[0] + mermaidLabel(shown) + brackets[1])
		if n.shape == start {
			b.WriteString(":::start")
		}
		b.WriteString("\n")
		return
	}
	fmt.Fprintf(b, "%ssubgraph %s [%s]\n", indent, n.id(), mermaidLabel(shown))
	for _, child := range n.children {
		child.writeMermaid(b, indent+"  ")
	}
	b.WriteString(indent + "end\n")
	if n.shape == region {
		fmt.Fprintf(b, "%sstyle %s stroke-dasharray:4\n", indent, n.id())
	}
}

func mermaidLabel(lines []string) string { return `"` + cmp.Or(strings.Join(lines, "<br>"), " ") + `"` }

// mermaidQuote spells by number each sign that Mermaid, Markdown or HTML might read.
func mermaidQuote(text string) string {
	var b strings.Builder
	for i, r := range text {
		inWord := i > 0 && i < len(text)-1 && text[i-1] != ' ' && text[i+1] != ' '
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" (),…", r) || r == '.' && inWord {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
