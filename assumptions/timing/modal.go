package timing

import "slices"

// An abstraction splits the situations and valuations into blocks. An abstract state is a block and
// a location of the component.
//
// Going forward, there is a may transition from a to b if b meets Post(a), and a must transition if
// b lies within it. Going backward, Pre takes the place of Post. So what must transitions lead to
// from the seeds is surely marked, and what may transitions do not lead to is surely not.
type abstraction struct {
	*graph
	blocks int
	// frontier has the images of the surely marked states, where a transition is only may.
	frontier []mark
}

type block struct {
	cells []*cell // and some that have left it
	must  []bool  // by location
}

// A cell is a block's valuations in one situation.
type cell struct {
	*situation
	block *block
	zones set
}

type abstractState struct {
	*block
	location int
}

// newAbstraction starts from one block.
func newAbstraction(g *graph) *abstraction {
	a := &abstraction{graph: g, blocks: 1}
	g.list()
	if g.partial && !g.backward {
		g.err = errTooMany
	}
	whole := &block{must: make([]bool, len(g.net.Processes[g.component].Locations))}
	for _, s := range g.situations {
		s.cells = []*cell{{s, whole, set{g.universe}}}
		whole.cells = append(whole.cells, s.cells[0])
	}
	a.frontier = g.seeds()
	return a
}

// marks returns the concrete states of an abstract one.
func (a *abstraction) marks(s abstractState) (marks []mark) {
	for _, c := range s.cells {
		if n := c.nodes[s.location]; c.block == s.block && n != nil && n.expanded {
			for _, z := range a.where(c.zones, n.Invariant...) {
				marks = append(marks, mark{n, z})
			}
		}
	}
	return marks
}

// images returns what one step gives from some marks, less zones that are surely marked.
func (a *abstraction) images(marks []mark) (all []mark) {
	var nodes []*node
	found := map[*node]set{}
	for _, m := range marks {
		for _, next := range a.image(nil, m) {
			zones, known := found[next.node]
			if !slices.ContainsFunc(next.must, next.zone.Within) && a.add(&zones, next.zone) {
				found[next.node] = zones
				if !known {
					nodes = append(nodes, next.node)
				}
			}
		}
	}
	for _, n := range nodes {
		for _, z := range found[n] {
			all = append(all, mark{n, z})
		}
	}
	return all
}

// A target is an abstract state that some marks meet, and their part in each of its cells.
type target struct {
	abstractState
	cells []*cell
	parts map[*cell]set
}

// targets returns the ends of the may transitions to an image, unless they are surely marked.
func (a *abstraction) targets(image []mark) (targets []*target) {
	found := map[abstractState]*target{}
	for _, m := range image {
		for _, c := range m.cells {
			s := abstractState{c.block, m.location}
			if !a.spend(20) || s.must[s.location] {
				continue
			}
			for _, z := range a.intersect(c.zones, set{m.zone}) {
				if found[s] == nil {
					found[s] = &target{abstractState: s, parts: map[*cell]set{}}
					targets = append(targets, found[s])
				}
				t := found[s]
				part := t.parts[c]
				if part == nil {
					t.cells = append(t.cells, c)
				}
				a.add(&part, z)
				t.parts[c] = part
			}
		}
	}
	return targets
}

// fills reports whether the transition to a target is a must transition.
func (a *abstraction) fills(t *target) bool {
	return !slices.ContainsFunc(t.block.cells, func(c *cell) bool {
		n := c.nodes[t.location]
		return c.block == t.block && n != nil && n.expanded && a.minus(a.where(c.zones, n.Invariant...), t.parts[c]) != nil
	})
}

// split moves the part of a target that its image has into a block of its own, which it returns.
func (a *abstraction) split(t *target) *block {
	inside := &block{must: slices.Clone(t.must)}
	a.blocks++
	for _, c := range t.cells {
		if rest := a.minus(c.zones, t.parts[c]); rest != nil {
			c.zones, c = rest, &cell{situation: c.situation, zones: t.parts[c]}
			c.cells = append(c.cells, c)
		}
		c.block = inside
		inside.cells = append(inside.cells, c)
	}
	return inside
}

// refine splits the end of each transition of the frontier, so that a must transition leads to one
// part. It then finds what is surely and what is possibly marked, and reports whether those are the
// same.
func (a *abstraction) refine() (exact bool) {
	// A split changes the targets in other locations.
	byLocation := make([][]mark, len(a.net.Processes[a.component].Locations))
	for _, m := range a.frontier {
		byLocation[m.location] = append(byLocation[m.location], m)
	}
	var fresh []mark
	for _, image := range byLocation {
		for _, t := range a.targets(image) {
			if !a.fills(t) {
				t.block = a.split(t)
			}
			fresh = a.settle(t.abstractState, fresh)
		}
	}
	a.frontier = nil
	for len(fresh) > 0 && a.err == nil {
		image := a.images(fresh)
		fresh = nil
		a.frontier = append(a.frontier, image...)
		for _, t := range a.targets(image) {
			if a.fills(t) {
				fresh = a.settle(t.abstractState, fresh)
			}
		}
	}
	return a.bound()
}

// settle notes that a state is surely marked, and appends its concrete states.
func (a *abstraction) settle(s abstractState, fresh []mark) []mark {
	s.must[s.location] = true
	marks := a.marks(s)
	for _, m := range marks {
		a.add(&m.must, m.zone)
	}
	return append(fresh, marks...)
}

// bound follows the may transitions from the frontier, and reports whether there are none.
func (a *abstraction) bound() (exact bool) {
	for _, s := range a.situations {
		for _, n := range s.nodes {
			if n != nil {
				n.may = n.must
			}
		}
	}
	may := map[abstractState]bool{}
	for image := a.frontier; image != nil && a.err == nil; {
		var marks []mark
		for _, m := range image {
			for _, c := range m.cells {
				if s := (abstractState{c.block, m.location}); a.spend(20) && !s.must[s.location] && !may[s] && a.meets(c.zones, m.zone) {
					may[s] = true
					marks = append(marks, a.marks(s)...)
				}
			}
		}
		for _, m := range marks {
			a.add(&m.may, m.zone)
		}
		image = a.images(marks)
	}
	return len(may) == 0
}
