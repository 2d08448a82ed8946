package draw

import (
	"fmt"
	"html"
	"image"
	"math"
	"strings"
	"unicode"

	"github.com/proviso-go/proviso/runner/internal/host/picture/layout"
)

// The sizes of the fonts, in points.
const (
	nameSize  = 12
	labelSize = 11
	noteSize  = 10
)

// A style is how a shape is drawn. What it leaves out comes from the svg element.
type style struct {
	radius int // of the corners
	paint  string
}

const (
	ink       = `#51657d`
	stateFill = `fill="#eef3fa"`
	dashed    = ` stroke-dasharray="5,2"`
)

var boxStyles = map[shape]style{
	plain:    {8, stateFill},
	region:   {0, `fill="none"` + dashed},
	final:    {8, stateFill},
	history:  {historySize, stateFill},
	failure:  {8, `fill="#fde8e6" stroke="#b42318"`},
	start:    {dotSize, `fill="` + ink + `"`},
	itself:   {6, `fill="none" stroke-dasharray="1,3"`},
	frame:    {8, stateFill},
	box:      {0, stateFill},
	property: {0, `fill="#fdf6e3"` + dashed},
	hub:      {6, `fill="none" stroke="#c3ccd8"`},
}

var frameStyles = map[shape]style{
	plain:  {12, `fill="#fafbfd" stroke="#8c9bb0"`},
	region: {0, `fill="white" stroke="#8c9bb0"` + dashed},
	frame:  {0, `fill="none" stroke="#c3ccd8"`},
}

// The lengths of shapes, in points.
const (
	dotSize     = 8
	historySize = 26
	finalRing   = 4
)

// An svgWriter lays a drawing out and writes it.
type svgWriter struct {
	strings.Builder
	sideways bool
	placed   map[*node]*layout.Node
}

// arrange lays the drawing out, and returns its size and the routes of its edges.
func (d *Drawing) arrange() (w *svgWriter, size image.Point, routes []*layout.Edge) {
	w = &svgWriter{sideways: d.sideways, placed: map[*node]*layout.Node{}}
	root := &layout.Node{Children: w.measure(d.root.children)}
	for _, e := range d.edges {
		routes = append(routes, &layout.Edge{From: w.placed[e.from], To: w.placed[e.to], Label: w.turn(e.label().size())})
	}
	layout.Arrange(root, routes)
	return w, w.turn(root.Bounds.Max), routes
}

func (d *Drawing) width() int {
	_, size, _ := d.arrange()
	return size.X
}

// SVG returns the drawing as one svg element. It has no ids, so several can share a page.
func (d *Drawing) SVG() string {
	w, size, routes := d.arrange()
	w.printf(`<svg width="%dpt" height="%dpt" viewBox="0 0 %[1]d %[2]d" xmlns="http://www.w3.org/2000/svg" font-family="Helvetica,Arial,sans-serif" fill="#1d2733">`, size.X, size.Y)
	w.printf(`<rect width="100%%" height="100%%" fill="white"/>`)
	for _, n := range d.root.children {
		w.node(n)
	}
	for i, e := range d.edges {
		w.edge(e, routes[i])
	}
	w.printf("</svg>")
	return w.String()
}

func (w *svgWriter) printf(format string, args ...any) { fmt.Fprintf(&w.Builder, format+"\n", args...) }

// turn converts a point to the layout's axes, or back. The layout always runs downwards.
func (w *svgWriter) turn(p image.Point) image.Point {
	if w.sideways {
		return image.Pt(p.Y, p.X)
	}
	return p
}

func (w *svgWriter) turnBox(r image.Rectangle) image.Rectangle {
	return image.Rectangle{w.turn(r.Min), w.turn(r.Max)}
}

func (w *svgWriter) measure(nodes []*node) (list []*layout.Node) {
	for _, n := range nodes {
		w.placed[n] = &layout.Node{Size: w.turn(n.size()), Children: w.measure(n.children)}
		list = append(list, w.placed[n])
	}
	return list
}

// size returns that of a box, or of a frame's title.
func (n *node) size() image.Point {
	text := n.label().size()
	switch {
	case n.children != nil:
		return text
	case n.shape == start:
		return image.Pt(dotSize, dotSize)
	case n.shape == history:
		return image.Pt(historySize, historySize)
	}
	size := image.Pt(max(text.X+20, 44), text.Y+10)
	if n.shape == final {
		return size.Add(image.Pt(2*finalRing, 2*finalRing))
	}
	return size
}

// node writes a box, or a frame and all that it holds. A page's style and script rely on the classes.
func (w *svgWriter) node(n *node) {
	bounds := w.turnBox(w.placed[n].Bounds)
	text := n.label()
	if n.children != nil {
		w.printf(`<g class="%s" stroke="%s">`, strings.TrimSpace("cluster "+n.class), ink)
		look, ok := frameStyles[n.shape]
		if !ok {
			look = frameStyles[plain]
		}
		w.rect(bounds, look)
		w.text(text, bounds.Min.Add(image.Pt(10, 2)))
		w.printf("</g>")
		for _, child := range n.children {
			w.node(child)
		}
		return
	}
	w.printf(`<g class="%s" stroke="%s">`, strings.TrimSpace("node "+n.class), ink)
	if n.shape == final {
		w.rect(bounds, style{boxStyles[final].radius + finalRing, `fill="none"`})
		bounds = bounds.Inset(finalRing)
	}
	w.rect(bounds, boxStyles[n.shape])
	w.text(text, bounds.Min.Add(bounds.Size().Sub(text.size()).Div(2)))
	w.printf("</g>")
}

func (w *svgWriter) rect(r image.Rectangle, s style) {
	w.printf(`<rect x="%d" y="%d" width="%d" height="%d" rx="%d" %s/>`, r.Min.X, r.Min.Y, r.Dx(), r.Dy(), s.radius, s.paint)
}

func (w *svgWriter) edge(e *edge, route *layout.Edge) {
	class := "edge"
	if e.missed {
		class += " missed"
	}
	var points []string
	for _, p := range route.Path {
		p = w.turn(p)
		points = append(points, fmt.Sprintf("%d,%d", p.X, p.Y))
	}
	w.printf(`<g class="%s" stroke="%s">`, class, ink)
	w.printf(`<path fill="none" d="M%sC%s"/>`, points[0], strings.Join(points[1:], " "))
	if !e.link {
		last := len(route.Path) - 1
		w.arrowhead(w.turn(route.Path[last-1]), w.turn(route.Path[last]))
	}
	w.text(e.label(), w.turn(route.LabelBounds.Min))
	w.printf("</g>")
}

func (w *svgWriter) arrowhead(from, tip image.Point) {
	degrees := math.Atan2(float64(tip.Y-from.Y), float64(tip.X-from.X)) * 180 / math.Pi
	w.printf(`<polygon points="-1,0 -8,-2.5 -8,2.5" fill="%s" transform="translate(%d %d) rotate(%.0f)"/>`, ink, tip.X, tip.Y, degrees)
}

// A label is lines of text, one below the other.
type label []line

type line struct {
	text    string
	size    int
	centred bool
	note    bool
}

func (n *node) label() (l label) {
	if n.text != "" {
		name := line{text: lines(strings.Clone, n.text)[0], size: nameSize, centred: n.children == nil}
		if n.shape == itself {
			name.size = noteSize
		}
		l = append(l, name)
	}
	for _, text := range lines(strings.Clone, n.notes...) {
		l = append(l, line{text: text, size: noteSize, note: true})
	}
	return l
}

func (e *edge) label() (l label) {
	for _, text := range lines(strings.Clone, e.labels...) {
		l = append(l, line{text: text, size: labelSize})
	}
	return l
}

func (l line) height() int { return l.size + 3 }

func (l label) size() (size image.Point) {
	for _, line := range l {
		size.X = max(size.X, line.width())
		size.Y += line.height()
	}
	return size
}

// width estimates that of a line in Helvetica, and errs on the wide side.
func (l line) width() int {
	hundredths := 0
	for _, r := range l.text {
		switch {
		case strings.ContainsRune("ijl'|", r):
			hundredths += 24
		case strings.ContainsRune(" !(),-./:;I[\\]frt{}", r):
			hundredths += 32
		case strings.ContainsRune("%@MWm", r) || r >= '\u1100': // the scripts of East Asia, and symbols
			hundredths += 100
		case unicode.IsUpper(r) || r == 'w' || r == '&':
			hundredths += 74
		default:
			hundredths += 57
		}
	}
	return (hundredths*l.size + 99) / 100
}

// text writes a label, given its upper left corner.
func (w *svgWriter) text(l label, at image.Point) {
	for _, line := range l {
		x, more := at.X, ""
		if line.centred {
			x += l.size().X / 2
			more = ` text-anchor="middle"`
		}
		if line.note {
			more = ` fill="` + ink + `"`
		}
		w.printf(`<text x="%d" y="%d" font-size="%d" stroke="none"%s>%s</text>`, x, at.Y+line.size, line.size, more, html.EscapeString(line.text))
		at.Y += line.height()
	}
}
