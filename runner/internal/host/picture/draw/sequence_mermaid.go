package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// Mermaid returns the diagram with a last note, which says how the trace ends. Mermaid's arrows are
// level, so each stands where its message is taken or lost, and those in flight come last.
func (s *Sequence) Mermaid(ending string) string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, "  "+format+"\n", args...) }
	b.WriteString("sequenceDiagram\n")
	lanes := s.lanes
	if lanes == nil { // a note needs one
		lanes = []string{"model"}
	}
	for i, name := range lanes {
		line("participant p%d as %s", i, mermaidQuote(printable(name, mostRunes)))
	}
	note := func(first, last int, text string) {
		over := fmt.Sprint("p", first)
		if last > first {
			over += fmt.Sprint(",p", last)
		}
		line("Note over %s: %s", over, sequenceQuote(text))
	}
	if s.earlier > 0 {
		note(0, len(lanes)-1, s.leftOut())
	}
	for i, r := range s.rows {
		if s.loop > 0 && i == max(0, len(s.rows)-s.loop) {
			line("loop forever")
		}
		text := printable(s.caption(r), mostCaption)
		if r.number > 0 {
			text = fmt.Sprint(r.number, ". ", text)
		}
		switch a, last := r.ends, len(r.lanes)-1; {
		case a != nil:
			head := map[string]string{vm.Taken: "->>", vm.Lost: "--x"}[a.Fate]
			line("p%d%sp%d: %s", a.from, head, a.to, sequenceQuote(text+s.delay(a)))
		case last < 0:
			note(0, len(lanes)-1, text)
		case r.lanes[last]-r.lanes[0] > last: // the note covers parts that have no share in it
			note(r.lanes[0], r.lanes[last], text+" ("+printable(s.names(r.lanes), mostCaption)+")")
		default:
			note(r.lanes[0], r.lanes[last], text)
		}
	}
	if s.loop > 0 {
		line("end")
	}
	for _, a := range s.arrows {
		if a.Fate == vm.Posted {
			line("p%d--)p%d: %s", a.from, a.to, sequenceQuote("in flight: "+printable(a.Text, mostCaption)+s.delay(a)))
		}
	}
	note(0, len(lanes)-1, printable(ending, mostCaption))
	return b.String()
}

// delay says when a message was posted, if its sender has moved since.
func (s *Sequence) delay(a *arrow) string {
	switch moved := slices.ContainsFunc(s.rows, func(r row) bool {
		return r.number > a.posted && (r.number < a.ended || a.Fate == vm.Posted) && slices.Contains(r.lanes, a.from)
	}); {
	case !moved:
		return ""
	case a.posted == 0:
		return " (posted at the start)"
	}
	return fmt.Sprintf(" (posted at %d)", a.posted)
}

// sequenceQuote is [mermaidQuote] for the text of a note or an arrow, in which a value's own signs mean
// nothing. A colon is safe before a blank: Mermaid looks for one that a # follows, as in a colour.
func sequenceQuote(text string) string {
	return strings.NewReplacer("#123;", "{", "#125;", "}", "#91;", "[", "#93;", "]", "#58; ", ": ", "#46; ", ". ", "#34;", `"`).Replace(mermaidQuote(text))
}
