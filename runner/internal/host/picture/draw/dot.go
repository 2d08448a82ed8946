package draw

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

const dotPreamble = `	compound=true newrank=true nodesep=0.3 ranksep=0.3 pad=0.1 bgcolor="white"
	fontname="Helvetica" fontsize=12 fontcolor="#1d2733" labeljust=l
	node [fontname="Helvetica" fontsize=12 fontcolor="#1d2733" shape=box style="rounded,filled" color="#51657d" fillcolor="#eef3fa" height=0.35 margin="0.14,0.06"]
	edge [fontname="Helvetica" fontsize=11 fontcolor="#1d2733" color="#51657d" arrowsize=0.7]
`

// Beyond manyEdges, Graphviz is told to be quick rather than neat.
const manyEdges = 100

var dotShapes = map[shape]string{
	region:   ` style=dashed`,
	final:    ` peripheries=2`,
	history:  ` shape=circle style=filled width=0.35 fixedsize=true`,
	failure:  ` color="#b42318" fillcolor="#fde8e6"`,
	start:    ` shape=point width=0.11 height=0.11 fillcolor="#51657d"`,
	itself:   ` style="rounded,dotted" fontsize=10 height=0.25`,
	box:      ` style=filled`,
	property: ` style="filled,dashed" fillcolor="#fdf6e3"`,
	hub:      ` style=rounded color="#c3ccd8" height=0.25`,
}

var dotFrames = map[shape]string{
	plain:  `style="rounded,filled" color="#8c9bb0" fillcolor="#fafbfd"`,
	region: `style=dashed color="#8c9bb0"`,
	frame:  `style=solid color="#c3ccd8"`,
}

// Graphviz reads entities and backslashes in both kinds of label.
var dotQuoting = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

func dotMarkup(text string) string { return strings.ReplaceAll(html.EscapeString(text), `\`, `\\`) }

// DOT returns the drawing in Graphviz's language.
func (d *Drawing) DOT() string {
	var b strings.Builder
	b.WriteString("digraph proviso {\n" + dotPreamble)
	if len(d.edges) > manyEdges {
		b.WriteString("\tsplines=line nslimit=1 mclimit=0.2\n")
	}
	if d.sideways {
		b.WriteString("\trankdir=LR\n")
	}
	for _, n := range d.root.children {
		n.writeDOT(&b, "\t")
	}
	for _, e := range d.edges {
		e.writeDOT(&b)
	}
	return b.String() + "}\n"
}

func (e *edge) writeDOT(b *strings.Builder) {
	var attributes []string
	if e.labels != nil {
		attributes = append(attributes, `label=" `+strings.Join(lines(dotQuoting.Replace, e.labels...), ` \n `)+` "`)
	}
	upper, lower := e.from, e.to
	tail, head := upper.bottom(), lower.top(0)
	switch {
	case e.link:
		attributes = append(attributes, "dir=none")
	case upper.children != nil && lower.number < upper.number:
		// A way back leaves a frame at its top. From the bottom, it would tangle the layout.
		upper, lower = lower, upper
		tail, head = upper.bottom(), lower.top(len(lower.children)-1)
		attributes = append(attributes, "dir=back")
	}
	if tail != upper {
		attributes = append(attributes, "ltail=cluster_"+upper.id())
	}
	if head != lower {
		attributes = append(attributes, "lhead=cluster_"+lower.id())
	}
	if tail != upper || head != lower { // leave room for the frame
		attributes = append(attributes, "minlen=2")
	}
	if e.missed {
		attributes = append(attributes, "class=missed")
	}
	fmt.Fprintf(b, "\t%s -> %s [%s]\n", tail.id(), head.id(), strings.Join(attributes, " "))
}

// top returns the node at which an edge into a frame ends, before it is cut off at the frame:
// its initial dot, or else that of the given child.
func (n *node) top(child int) *node {
	if n.children == nil {
		return n
	}
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.shape == start }); i >= 0 {
		child = i
	}
	return n.children[child].top(0)
}

// bottom is like top, for an edge out of a frame. It returns the last state.
func (n *node) bottom() *node {
	for _, child := range slices.Backward(n.children) {
		if child.shape <= final {
			return child.bottom()
		}
	}
	return n.top(0)
}

func (n *node) writeDOT(b *strings.Builder, indent string) {
	label := `"` + lines(dotQuoting.Replace, n.text)[0] + `"`
	if n.notes != nil {
		label = `<font point-size="10" color="#51657d">` + strings.Join(lines(dotMarkup, n.notes...), `<br align="left"/>`) + `<br align="left"/></font>`
		if n.text != "" {
			align := map[bool]string{true: "center", false: "left"}[n.children == nil]
			label = lines(dotMarkup, n.text)[0] + `<br align="` + align + `"/>` + label
		}
		label = "<" + label + ">"
	}
	attributes := "label=" + label
	if n.class != "" {
		attributes += ` class="` + n.class + `"`
	}
	if n.children == nil {
		fmt.Fprintf(b, "%s%s [%s%s]\n", indent, n.id(), attributes, dotShapes[n.shape])
		return
	}
	fmt.Fprintf(b, "%ssubgraph cluster_%s {\n%s\t%s %s\n", indent, n.id(), indent, attributes, dotFrames[n.shape])
	for _, child := range n.children {
		child.writeDOT(b, indent+"\t")
	}
	b.WriteString(indent + "}\n")
}
