package layout

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"
)

func (n *Node) holds(inner *Node) bool {
	return inner != nil && (inner == n || n.holds(inner.parent))
}

func seeds() uint64 {
	if testing.Short() {
		return 100
	}
	return 3000
}

// randomGraph returns nodes, of which the first holds the rest, and edges between them.
func randomGraph(r *rand.Rand) (nodes []*Node, edges []*Edge) {
	nodes = []*Node{{}}
	frames := 1 + r.IntN(6)
	for range 1 + r.IntN(20) {
		n := &Node{Size: image.Pt(8+r.IntN(90), 20+r.IntN(40)), parent: nodes[r.IntN(min(frames, len(nodes)))]}
		n.parent.Children = append(n.parent.Children, n)
		nodes = append(nodes, n)
	}
	for range r.IntN(30) {
		e := &Edge{From: nodes[r.IntN(len(nodes))], To: nodes[r.IntN(len(nodes))]}
		if r.IntN(3) > 0 {
			e.Label = image.Pt(1+r.IntN(60), 14*(1+r.IntN(3)))
		}
		if e.From == e.To && e.From.Children == nil || !e.From.holds(e.To) && !e.To.holds(e.From) {
			edges = append(edges, e)
		}
	}
	return nodes, edges
}

// crosses reports whether some point of a path lies well inside a rectangle.
func crosses(path []image.Point, r image.Rectangle) bool {
	const steps = 12
	for p := path; len(p) > 1; p = p[3:] {
		for t := range steps {
			u := steps - t
			sum := p[0].Mul(u * u * u).Add(p[1].Mul(3 * u * u * t)).Add(p[2].Mul(3 * u * t * t)).Add(p[3].Mul(t * t * t))
			if sum.Div(steps * steps * steps).In(r.Inset(1)) {
				return true
			}
		}
	}
	return false
}

func onBorder(p image.Point, r image.Rectangle) bool {
	return p.In(image.Rectangle{r.Min, r.Max.Add(image.Pt(1, 1))}) && !p.In(image.Rectangle{r.Min.Add(image.Pt(1, 1)), r.Max})
}

func TestNothingOverlaps(t *testing.T) {
	for seed := range seeds() {
		nodes, edges := randomGraph(rand.New(rand.NewPCG(seed, 0)))
		Arrange(nodes[0], edges)
		var solid []image.Rectangle // the boxes, titles and labels
		for _, n := range nodes[1:] {
			if !n.Bounds.In(n.parent.Bounds) {
				t.Fatalf("seed %d: %v is not in its frame %v", seed, n.Bounds, n.parent.Bounds)
			}
			if slices.ContainsFunc(n.parent.Children, func(m *Node) bool { return m != n && m.Bounds.Overlaps(n.Bounds) }) {
				t.Fatalf("seed %d: %v overlaps a sibling", seed, n.Bounds)
			}
			if n.Children == nil {
				solid = append(solid, n.Bounds)
			} else {
				solid = append(solid, image.Rectangle{Max: n.Size}.Add(n.Bounds.Min).Add(image.Pt(padding, 0)))
			}
		}
		for _, e := range edges {
			if e.LabelBounds.Size() != e.Label || !e.LabelBounds.In(nodes[0].Bounds) {
				t.Fatalf("seed %d: a label of size %v is at %v", seed, e.Label, e.LabelBounds)
			}
			solid = append(solid, e.LabelBounds)
		}
		for i, r := range solid {
			if slices.ContainsFunc(solid[:i], r.Overlaps) {
				t.Fatalf("seed %d: %v is covered", seed, r)
			}
		}
		for _, e := range edges {
			if !onBorder(e.Path[0], e.From.Bounds) || !onBorder(e.Path[len(e.Path)-1], e.To.Bounds) {
				t.Fatalf("seed %d: %v does not lead from %v to %v", seed, e.Path, e.From.Bounds, e.To.Bounds)
			}
			obstacles := slices.Clone(solid)
			for _, n := range nodes {
				if !n.holds(e.From.parent) && !n.holds(e.To.parent) {
					obstacles = append(obstacles, n.Bounds)
				}
			}
			for _, r := range obstacles {
				if crosses(e.Path, r) {
					t.Fatalf("seed %d: %v runs through %v", seed, e.Path, r)
				}
			}
		}
	}
}

func TestCrossingsAgainstAllPairs(t *testing.T) {
	for seed := range seeds() {
		nodes, edges := randomGraph(rand.New(rand.NewPCG(seed, 1)))
		g := newGraph(nodes[0], edges, nil, nil)
		var segments []*segment
		for _, v := range g.vertices {
			segments = append(segments, v.down...)
		}
		want := 0
		for _, a := range segments {
			for _, b := range segments {
				if a.upper.layer == b.upper.layer && a.upper.column() < b.upper.column() && a.lower.column() > b.lower.column() {
					want++
				}
			}
		}
		if got := g.crossings(); got != want {
			t.Fatalf("seed %d: got %d crossings, want %d", seed, got, want)
		}
	}
}

func TestRingDescendsAndReturns(t *testing.T) {
	root := &Node{}
	for range 5 {
		root.Children = append(root.Children, &Node{Size: image.Pt(40, 20)})
	}
	var edges []*Edge
	for i, n := range root.Children {
		edges = append(edges, &Edge{From: n, To: root.Children[(i+1)%5]})
	}
	Arrange(root, edges)
	for i, e := range edges {
		if descends := e.From.Bounds.Min.Y < e.To.Bounds.Min.Y; descends != (i < 4) {
			t.Errorf("edge %d leads from %v to %v", i, e.From.Bounds, e.To.Bounds)
		}
	}
}
