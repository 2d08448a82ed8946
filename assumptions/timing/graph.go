package timing

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/timed"
)

// maxNodes bounds the states that are listed without regard to the clocks.
const maxNodes = 1 << 17

var errTooMany = vm.Limit(fmt.Sprintf("there are more than %d states, clocks aside", maxNodes))

// A graph is the states of a network, less their clocks, and for each the valuations that are
// marked. Going forward, those are the ones that can be reached. Going backward, they are the
// ones from which the property can be violated.
type graph struct {
	*effort
	net       *timed.Network
	component int
	backward  bool
	stepper   *timed.Stepper
	limits    *timed.Limits
	universe  dbm.Zone

	situations []*situation
	byKey      map[string]*situation
	size       int
	partial    bool // there were too many to list
}

// A situation is a discrete state without the component: the locations of the environment, and all
// the integers.
type situation struct {
	state timed.State
	nodes []*node // by the component's location
	cells []*cell // of an abstraction
}

// A node is a situation and a location of the component.
type node struct {
	*situation
	location int
	timed.Stay
	live     bool // its integers meet the invariants, and its labels are not forbidden
	expanded bool
	out, in  []*arc
	// The marked valuations include must, and lie within may.
	must, may set
}

// An arc is a step. It leads to nil if it is a violation or an error.
type arc struct {
	from, to *node
	enabling []dbm.Constraint
	resets   []dbm.Reset
}

// A mark is some valuations of a node.
type mark struct {
	*node
	zone dbm.Zone
}

func newGraph(net *timed.Network, component int, backward bool, e *effort) *graph {
	g := &graph{
		effort: e, net: net, component: component, backward: backward, stepper: timed.NewStepper(net),
		limits: timed.NewLimits(net, false), universe: dbm.Universe(net.ClockCount()), byKey: map[string]*situation{},
	}
	g.stepper.Poll = func() error { e.spend(1000); return e.err }
	// Two locations can be compared only if the same values of the clocks are told apart in both.
	g.limits.Level(component)
	return g
}

func (g *graph) situationOf(state timed.State) *situation {
	var key []byte
	for i, value := range state {
		if i != g.component {
			key = binary.AppendVarint(key, int64(value))
		}
	}
	s := g.byKey[string(key)]
	if s == nil {
		s = &situation{state: slices.Clone(state), nodes: make([]*node, len(g.net.Processes[g.component].Locations))}
		g.byKey[string(key)] = s
		g.situations = append(g.situations, s)
	}
	return s
}

// stateOf returns the state of a node, until it is called for another of the situation.
func (g *graph) stateOf(n *node) timed.State {
	n.state[g.component] = int32(n.location)
	return n.state
}

func (g *graph) node(s *situation, location int) *node {
	if s.nodes[location] == nil {
		n := &node{situation: s, location: location}
		n.Stay, n.live, _ = g.stepper.Stay(g.stateOf(n), timed.Stay{}) // a step that meets the error leads to nil
		n.live = n.live && !g.net.Forbids(g.stateOf(n))
		s.nodes[location], g.size = n, g.size+1
	}
	return s.nodes[location]
}

// arcs returns the steps of a state.
func (g *graph) arcs(from *node, state timed.State) (arcs []*arc) {
	for step := range g.stepper.Steps(state) {
		if !g.spend(1000) {
			break
		}
		a := &arc{from: from, enabling: slices.Clone(step.Enabling())}
		arcs = append(arcs, a)
		if step.Err == nil && !g.net.Forbids(step.To) {
			a.to = g.node(g.situationOf(step.To), int(step.To[g.component]))
			a.resets = slices.Clone(step.Resets)
		}
	}
	return arcs
}

func (g *graph) expand(n *node) {
	if n.expanded || !n.live {
		return
	}
	n.expanded, n.out = true, g.arcs(n, slices.Clone(g.stateOf(n)))
	for _, a := range n.out {
		if a.to != nil {
			a.to.in = append(a.to.in, a)
		}
	}
}

// inherit puts first the situations that a forward graph has reached.
func (g *graph) inherit(forward *graph) {
	for _, s := range forward.situations {
		if slices.ContainsFunc(s.nodes, func(n *node) bool { return n != nil && n.must != nil }) {
			g.situationOf(s.state)
		}
	}
}

// list finds the situations that can arise if the clocks play no part, and the component may
// be anywhere at any time.
func (g *graph) list() {
	g.arcs(nil, nil)
	for i := 0; i < len(g.situations) && g.err == nil; i++ {
		if g.partial = g.size > maxNodes; g.partial {
			return
		}
		for location := range g.situations[i].nodes {
			g.expand(g.node(g.situations[i], location))
		}
	}
}

// seeds returns the marks from which all others follow.
func (g *graph) seeds() (marks []mark) {
	if !g.backward {
		for _, a := range g.arcs(nil, nil) {
			if z := dbm.Origin(g.net.ClockCount()); g.follow(a, z) {
				marks = append(marks, mark{a.to, z})
			}
		}
		return marks
	}
	for _, s := range g.situations {
		for _, n := range s.nodes {
			if n == nil {
				continue
			}
			for _, a := range n.out {
				// Whatever has not been listed may lead to a violation.
				if a.to == nil || !a.to.expanded {
					if z := g.universe.Clone(); g.retrace(&arc{from: n, enabling: a.enabling}, z) {
						marks = append(marks, mark{n, z})
					}
				}
			}
		}
	}
	return marks
}

// follow takes an arc from a zone, waits, and reports whether any valuation is left.
func (g *graph) follow(a *arc, z dbm.Zone) bool {
	if !g.spendOnZone(z) || a.to == nil || !z.Constrain(a.enabling...) {
		return false
	}
	z.Apply(a.resets...)
	if !a.to.Urgent {
		z.Future(a.to.Invariant...)
	}
	z.Extrapolate(g.limits.At(g.stateOf(a.to)))
	return z.Constrain(a.to.Invariant...)
}

// retrace gives the valuations that lead into a zone by waiting and then taking an arc.
func (g *graph) retrace(a *arc, z dbm.Zone) bool {
	return g.spendOnZone(z) && z.Undo(a.resets...) && z.Constrain(a.enabling...) && z.Constrain(a.from.Invariant...) && g.flow(a.from, z)
}

// flow adds what waiting leads to in a node, or else what it comes from, and then keeps what
// meets the invariant.
func (g *graph) flow(n *node, z dbm.Zone) bool {
	switch {
	case n.Urgent:
	case g.backward:
		z.Past()
	default:
		z.Future()
	}
	return z.Constrain(n.Invariant...)
}

// image appends the marks that one step gives from a mark.
func (g *graph) image(marks []mark, m mark) []mark {
	z := m.zone.Clone()
	g.expand(m.node)
	if g.backward {
		for _, a := range m.in {
			z.Set(m.zone)
			if g.retrace(a, z) {
				marks = append(marks, mark{a.from, z.Clone()})
			}
		}
		return marks
	}
	for _, a := range m.out {
		z.Set(m.zone)
		if g.follow(a, z) {
			marks = append(marks, mark{a.to, z.Clone()})
		}
	}
	return marks
}

// solve finds exactly what is marked.
func (g *graph) solve() {
	if g.backward {
		g.list()
	}
	var work []mark
	put := func(marks []mark) {
		for _, m := range marks {
			if g.add(&m.must, m.zone) {
				m.may = m.must
				work = append(work, m)
			}
		}
	}
	for put(g.seeds()); len(work) > 0 && g.err == nil; work = work[1:] {
		if m := work[0]; !slices.ContainsFunc(m.must, func(z dbm.Zone) bool { return m.zone.Within(z) && !z.Within(m.zone) }) {
			put(g.image(nil, m))
		}
	}
}

// agree reports whether two locations are equivalent: in every situation, each valuation is marked
// in both or in neither. One that breaks a location's invariant is no state of it, so it counts
// only by what waiting in the merged location would make of it.
func (g *graph) agree(a, b int) bool {
	for _, s := range g.situations {
		if !g.spend(10) || !g.addsNothing(s, a, b) || !g.addsNothing(s, b, a) {
			return false
		}
	}
	return g.err == nil
}

// addsNothing reports whether merging a location into another marks nothing new in that one.
func (g *graph) addsNothing(s *situation, from, into int) bool {
	if s.nodes[from] == nil || s.nodes[from].may == nil {
		return true
	}
	n := g.node(s, into)
	marked, widened := n.must, g.backward
	for _, z := range s.nodes[from].may {
		if z = z.Clone(); !n.live || !g.flow(n, z) || g.covers(marked, z) {
			continue
		}
		if widened {
			return false
		}
		marked, widened = g.widen(n), true
		if !g.covers(marked, z) {
			return false
		}
	}
	return true
}

// widen adds to what is reached in a node all the valuations that can do no more. Which of them
// the search has kept depends on its order.
func (g *graph) widen(n *node) set {
	all, limits := n.must, g.limits.At(g.stateOf(n))
	for x := 1; x < g.universe.Size(); x++ {
		for _, z := range all {
			for _, w := range z.Weaker(x, limits) {
				if g.spendOnZone(w) {
					g.add(&all, w)
				}
			}
		}
	}
	return all
}
