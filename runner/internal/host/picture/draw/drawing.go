// Package draw turns the figures of a model into DOT, Mermaid and SVG.
package draw

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/figure"
)

const (
	// mostEdges bounds the size of a picture, and so the time that its layout takes.
	mostEdges = 400
	// mostLines bounds a label, and mostRunes each of its lines.
	mostLines = 8
	mostRunes = 80
)

// A Drawing is nested nodes and the edges between them.
type Drawing struct {
	missed   func(name string) bool // nil unless coverage is shown
	root     node
	edges    []*edge
	nodes    int
	states   int
	sideways bool
}

type node struct {
	number   int
	text     string
	shape    shape
	notes    []string
	class    string // for a page's style and script
	parent   *node
	children []*node
}

type shape int

// The first shapes are those of figure.
const (
	plain   = shape(figure.Plain)
	region  = shape(figure.Region)
	final   = shape(figure.Final)
	history = shape(figure.History)
	failure = shape(figure.Error)
)

const (
	start    = failure + 1 + iota // the dot that points at an initial state
	itself                        // stands for a frame in edges to and from its inside
	frame                         // around a whole figure
	box                           // a part of a network
	property                      // a property in a network
	hub                           // events on which more than two parts meet
)

type edge struct {
	from, to *node
	labels   []string
	link     bool // it has no direction
	missed   bool
}

func (d *Drawing) add(parent *node, s shape, text string) *node {
	n := &node{number: d.nodes, text: text, shape: s, parent: parent}
	d.nodes++
	parent.children = append(parent.children, n)
	return n
}

// only returns the child of a shape, which it adds if there is none.
func (d *Drawing) only(parent *node, s shape, text string) *node {
	if i := slices.IndexFunc(parent.children, func(n *node) bool { return n.shape == s }); i >= 0 {
		return parent.children[i]
	}
	return d.add(parent, s, text)
}

func (n *node) id() string { return "n" + strconv.Itoa(n.number) }

func (n *node) holds(inner *node) bool {
	for inner != nil && inner != n {
		inner = inner.parent
	}
	return inner == n && n.children != nil
}

// Class is the class, in SVG, of the state with this index in a figure.
func Class(state int) string { return "s" + strconv.Itoa(state) }

// addFigure adds the states and arrows of a figure, in a frame with its name if that is asked for.
func (d *Drawing) addFigure(f figure.Figure, framed bool) {
	top := &d.root
	if framed {
		top = d.add(top, frame, f.Name)
	}
	d.states += len(f.States)
	nodes := map[int]*node{vm.None: top}
	for i, s := range f.States {
		parent := nodes[s.Within]
		n := d.add(parent, shape(s.Form), s.Text)
		n.notes = slices.Clone(s.Notes)
		n.class = Class(i)
		nodes[i] = n
		if d.misses(s.Name) {
			n.class += " missed"
		}
		if s.Initial {
			d.edges = append(d.edges, &edge{from: d.only(parent, start, ""), to: n, missed: d.misses(s.Name)})
		}
	}
	type ends struct {
		from, to      int
		missed, blank bool
	}
	merged := map[ends]*edge{}
	for _, a := range f.Arrows {
		from := nodes[a.From]
		if a.Starts {
			d.edges = append(d.edges, &edge{from: d.only(from, start, ""), to: nodes[a.To], missed: d.misses(f.States[a.To].Name)})
			continue
		}
		if a.To == vm.None {
			if note := "on " + a.Text; !slices.Contains(from.notes, note) {
				from.notes = append(from.notes, note)
			}
			continue
		}
		// A transition that picks its target is covered by any one of them.
		key := ends{a.From, a.To, d.misses(a.Name) || d.misses(f.States[a.To].Name), a.Text == ""}
		e := merged[key]
		if e == nil {
			e = d.join(from, nodes[a.To])
			e.missed = key.missed
			merged[key] = e
		}
		if a.Text != "" && !slices.Contains(e.labels, a.Text) {
			e.labels = append(e.labels, a.Text)
		}
	}
}

func (d *Drawing) misses(name string) bool { return d.missed != nil && name != "" && d.missed(name) }

// join adds an edge. None can end on a frame from its inside, so a node there stands in.
func (d *Drawing) join(from, to *node) *edge {
	e := &edge{from: from, to: to}
	if from.holds(to) {
		e.from = d.only(from, itself, from.text)
	}
	if to.holds(from) {
		e.to = d.only(to, itself, to.text)
	}
	d.edges = append(d.edges, e)
	return e
}

// addNetwork adds a box for each part, and a line for the events that they share.
func (d *Drawing) addNetwork(p *report.Picture, framed bool) {
	top := &d.root
	if framed {
		top = d.add(top, frame, "shared events")
	}
	d.states += len(p.Parts)
	var boxes []*node
	for _, part := range p.Parts {
		s := box
		if part.Property {
			s = property
		}
		boxes = append(boxes, d.add(top, s, part.Name))
	}
	for _, link := range p.Links {
		if len(link.Parts) == 2 {
			d.edges = append(d.edges, &edge{from: boxes[link.Parts[0]], to: boxes[link.Parts[1]], labels: link.Events, link: true})
			continue
		}
		center := d.add(top, hub, "")
		center.notes = link.Events
		d.edges = append(d.edges, &edge{from: boxes[link.Parts[0]], to: center, link: true})
		for _, part := range link.Parts[1:] {
			d.edges = append(d.edges, &edge{from: center, to: boxes[part], link: true})
		}
	}
}

// fits returns an error if the drawing is too large to lay out, or to read.
func (d *Drawing) fits() error {
	if d.states > report.MostDrawn || len(d.edges) > mostEdges {
		return fmt.Errorf("the picture would have %s and %s, and the limits are %d and %d",
			report.Count(d.states, "node"), report.Count(len(d.edges), "edge"), report.MostDrawn, mostEdges)
	}
	return nil
}

// lines returns the texts as they are shown: not too many, each on one line, and passed through escape.
func lines(escape func(string) string, texts ...string) []string {
	if len(texts) > mostLines {
		texts = append(slices.Clone(texts[:mostLines-1]), fmt.Sprintf("and %d more", len(texts)-mostLines+1))
	}
	shown := make([]string, len(texts))
	for i, text := range texts {
		shown[i] = escape(printable(text, mostRunes))
	}
	return shown
}

// printable cuts a text off after so many runes, and spells those that cannot be seen.
func printable(text string, most int) string {
	var b strings.Builder
	for n, r := range []rune(text) {
		if n == most {
			b.WriteString("…")
			break
		}
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
