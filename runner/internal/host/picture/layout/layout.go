// Package layout places nested boxes, and routes the edges between them.
//
// The method is Sugiyama's layered drawing: reverse the edges that close cycles, put the boxes in
// layers (rank.go), order each layer so that few edges cross (order.go), and choose the
// coordinates (place.go). The inside of a frame is drawn by itself, and the frame is then one
// large box among its siblings. An edge that crosses a frame does so at a port, on its top or bottom.
//
// All lengths are whole points, so the result is the same on every machine.
package layout

import (
	"image"
	"slices"
)

const (
	padding  = 10 // inside a frame
	boxGap   = 20 // between two boxes of a layer
	edgeGap  = 12 // beside an edge
	loop     = 22 // how far a self-loop reaches
	labelGap = 4  // between an edge and its label
	layerGap = 11 // at least
)

// A Node is a box, or a frame around other nodes.
type Node struct {
	Size     image.Point // of a box, or of the title in a frame's upper left corner
	Children []*Node

	Bounds image.Rectangle // set by [Arrange]

	parent *Node
}

// An Edge joins two nodes, neither of which holds the other. Only a box may have one to itself.
type Edge struct {
	From, To *Node
	Label    image.Point // its size

	// [Arrange] sets the rest. Path is the start, and then three points for each cubic Bézier curve.
	Path        []image.Point
	LabelBounds image.Rectangle

	upward    bool
	waypoints []image.Point // in any order; it passes each of them vertically
}

// Arrange lays out all that a frame holds, with the frame's corner at the origin.
func Arrange(root *Node, edges []*Edge) {
	root.adopt()
	newGraph(root, edges, nil, nil).moveTo(image.Point{})
	for _, e := range edges {
		if e.From != e.To {
			e.joinWaypoints()
		}
	}
}

func (n *Node) adopt() {
	for _, child := range n.Children {
		child.parent = n
		child.adopt()
	}
}

// A graph is the inside of one frame.
//
// Its first and last layers hold the ports. Between them, the odd layers hold the nodes, and the
// even ones the labels. An edge has a dummy vertex in each layer that it passes.
type graph struct {
	frame    *Node
	nodes    map[*Node]*vertex
	vertices []*vertex
	layers   [][]*vertex
	bands    []band // for each layer
	ports    map[*Edge]*vertex
	size     image.Point
}

// A band is the rows that a layer takes.
type band struct {
	top, bottom int
	framed      bool // it has a frame
}

// A vertex is a node, or else a dummy or a port of an edge.
type vertex struct {
	id       int
	node     *Node
	inside   *graph  // of a frame
	loops    []*Edge // of a box
	labelled *Edge   // whose label lies beside this dummy

	up, down     []*segment
	layer, order int
	x            int         // of its left side
	size         image.Point // with its loops or its label
}

// A segment is the piece of an edge between two neighbouring layers.
type segment struct {
	edge         *Edge
	upper, lower end
	yields       bool // it crosses a segment between two dummies, which is to stay straight
}

// An end is where a segment meets a vertex.
type end struct {
	*vertex
	offset int // from the vertex's left side
}

func (e end) column() int { return e.x + e.offset }

// newGraph lays out the inside of a frame, given the edges that cross its top and its bottom from left to right.
func newGraph(frame *Node, edges, top, bottom []*Edge) *graph {
	g := &graph{frame: frame, nodes: map[*Node]*vertex{}, ports: map[*Edge]*vertex{}}
	for _, n := range frame.Children {
		v := g.add(0)
		v.node = n
		g.nodes[n] = v
	}
	var arcs []arc
	for _, e := range edges {
		switch from, to := g.holder(e.From), g.holder(e.To); {
		case from == nil || to == nil:
		case from != to:
			arcs = append(arcs, arc{e, from, to})
		case e.From == from.node:
			from.loops = append(from.loops, e)
		}
	}
	breakCycles(g.vertices, arcs)
	last := rank(g.vertices, arcs) + 1

	for _, e := range top {
		g.ports[e] = g.add(0)
		g.connect(e, g.ports[e], g.inner(e), none)
	}
	for _, e := range bottom {
		g.ports[e] = g.add(last)
		g.connect(e, g.inner(e), g.ports[e], none)
	}
	for _, a := range arcs {
		middle := (a.from.layer + a.to.layer) / 2
		g.connect(a.edge, a.from, a.to, middle+middle%2)
	}
	g.order(last + 1)
	for _, n := range frame.Children {
		g.nodes[n].measure(edges)
	}
	g.placeColumns()
	g.placeRows()
	return g
}

const none = -1

func (g *graph) add(layer int) *vertex {
	v := &vertex{id: len(g.vertices), layer: layer}
	g.vertices = append(g.vertices, v)
	return v
}

// holder returns the vertex that is a node or holds it, or nil if the node is not inside the frame.
func (g *graph) holder(n *Node) *vertex {
	for n != nil && n.parent != g.frame {
		n = n.parent
	}
	return g.nodes[n]
}

// inner returns the vertex at the inner end of an edge that crosses the frame.
func (g *graph) inner(e *Edge) *vertex {
	if v := g.holder(e.From); v != nil {
		return v
	}
	return g.holder(e.To)
}

// connect leads an edge down through the layers, with its label in the given one.
func (g *graph) connect(e *Edge, upper, target *vertex, labelLayer int) {
	for upper != target {
		lower := target
		if upper.layer+1 < target.layer {
			lower = g.add(upper.layer + 1)
		}
		if lower.layer == labelLayer && e.Label != (image.Point{}) {
			lower.labelled = e
			lower.size = image.Pt(labelGap+e.Label.X, e.Label.Y)
		}
		s := &segment{edge: e, upper: end{vertex: upper}, lower: end{vertex: lower}}
		upper.down = append(upper.down, s)
		lower.up = append(lower.up, s)
		upper = lower
	}
}

// touches reports whether an edge ends at a vertex's own border, and does not go on inside.
func (v *vertex) touches(e *Edge) bool { return e.From == v.node || e.To == v.node }

// measure finds the size of a node's vertex, and where its edges meet it. Their order is known by now.
func (v *vertex) measure(edges []*Edge) {
	crossing := func(side []*segment) (list []*Edge) {
		for _, s := range side {
			if !v.touches(s.edge) {
				list = append(list, s.edge)
			}
		}
		return list
	}
	v.size = v.node.Size
	if v.node.Children != nil {
		v.inside = newGraph(v.node, edges, crossing(v.up), crossing(v.down))
		v.size = v.inside.size
	}
	v.attach(v.up, func(s *segment) *end { return &s.lower })
	v.attach(v.down, func(s *segment) *end { return &s.upper })
	for _, e := range v.loops {
		v.size.X = max(v.size.X, v.node.Size.X+loop+labelGap+e.Label.X)
	}
	v.size.Y = max(v.size.Y, v.loopsHeight())
}

func (v *vertex) loopsHeight() (height int) {
	for _, e := range v.loops {
		height += e.Label.Y
	}
	return height
}

// attach sets the offsets on one side of a node. An edge that goes on inside has that of
// its port, and the others are spaced evenly between those.
func (v *vertex) attach(side []*segment, here func(*segment) *end) {
	left, first := 0, 0
	for i := 0; i <= len(side); i++ {
		right := v.size.X
		if i < len(side) {
			if v.touches(side[i].edge) {
				continue
			}
			right = v.inside.ports[side[i].edge].x
			here(side[i]).offset = right
		}
		for j, s := range side[first:i] {
			here(s).offset = left + (right-left)*(j+1)/(i-first+1)
		}
		left, first = right, i+1
	}
}

// moveTo fixes the frame's corner, and so the places of all that is inside.
func (g *graph) moveTo(corner image.Point) {
	g.frame.Bounds = image.Rectangle{corner, corner.Add(g.size)}
	for _, v := range g.vertices {
		b := g.bands[v.layer]
		at := corner.Add(image.Pt(v.x, (b.top+b.bottom-v.size.Y)/2))
		if b.framed {
			at.Y = corner.Y + b.top
		}
		switch {
		case v.inside != nil:
			v.inside.moveTo(at)
		case v.node != nil:
			v.node.Bounds = image.Rectangle{Max: v.node.Size}.Add(at).Add(image.Pt(0, (v.size.Y-v.node.Size.Y)/2))
			v.routeLoops()
		case v.labelled != nil:
			v.labelled.LabelBounds = image.Rectangle{Max: v.labelled.Label}.Add(at).Add(image.Pt(labelGap, 0))
		}
		for _, s := range v.up {
			x := corner.X + s.lower.column()
			if v.node != nil && v.touches(s.edge) {
				s.edge.pass(x, v.node.Bounds.Min.Y)
			}
			if b.top < b.bottom { // an empty layer has nothing to steer around
				s.edge.pass(x, corner.Y+b.top)
			}
		}
		for _, s := range v.down {
			x := corner.X + s.upper.column()
			if v.node != nil && v.touches(s.edge) {
				s.edge.pass(x, v.node.Bounds.Max.Y)
			}
			if b.top < b.bottom {
				s.edge.pass(x, corner.Y+b.bottom)
			}
		}
	}
}

func (e *Edge) pass(x, y int) { e.waypoints = append(e.waypoints, image.Pt(x, y)) }

// joinWaypoints makes the path. An edge only ever descends or only ever rises, so the rows give the order.
func (e *Edge) joinWaypoints() {
	points := e.waypoints
	slices.SortFunc(points, func(a, b image.Point) int { return a.Y - b.Y })
	if e.upward {
		slices.Reverse(points)
	}
	points = slices.Compact(points)
	from := points[0]
	e.Path = []image.Point{from}
	for i := 1; i < len(points); i++ {
		to := points[i]
		if i+1 < len(points) && from.X == to.X && to.X == points[i+1].X {
			continue
		}
		middle := (from.Y + to.Y) / 2
		leave, arrive := image.Pt(from.X, middle), image.Pt(to.X, middle)
		slant := (to.X - from.X) / 4 // at its two ends, an edge need not be vertical
		if from == points[0] {
			leave.X += slant
		}
		if i == len(points)-1 {
			arrive.X -= slant
		}
		e.Path = append(e.Path, leave, arrive, to)
		from = to
	}
}

// routeLoops stacks the self-loops of a box on its right side.
func (v *vertex) routeLoops() {
	box := v.node.Bounds
	labelTop := (box.Min.Y + box.Max.Y - v.loopsHeight()) / 2
	for i, e := range v.loops {
		e.LabelBounds = image.Rectangle{Max: e.Label}.Add(image.Pt(box.Max.X+loop+labelGap, labelTop))
		labelTop += e.Label.Y

		share := box.Dy() / (len(v.loops) + 1)
		opening := min(5, share/2)
		x, y := box.Max.X, box.Min.Y+share*(i+1)
		tip := (e.LabelBounds.Min.Y + e.LabelBounds.Max.Y) / 2
		e.Path = []image.Point{
			{x, y - opening}, {x + loop/2, y - opening}, {x + loop, tip - 2*opening},
			{x + loop, tip}, {x + loop, tip + 2*opening}, {x + loop/2, y + opening}, {x, y + opening},
		}
	}
}
