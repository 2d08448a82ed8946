package fsp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// explicit explores a composite, and applies its modifiers.
func (c *compiler) explicit(u use) *machine {
	d := u.definition
	space, err := lts.Generate(c.ctx, c.model(c.composite(u)), vm.Options{Deadlock: true, MaxStates: c.limit})
	c.checkLimit(d, err)
	if space.LTS == nil {
		c.checkContext()
		c.exceed(d.name.at, "%s cannot be built: %s", u.name, space.Result.Incomplete)
	}
	m := c.applyModifiers(d, c.imported(space.LTS, d.name.at))
	if d.property {
		c.complete(m)
	}
	return m
}

func (c *compiler) checkLimit(d *definition, err error) {
	c.checkContext()
	if errors.Is(err, lts.ErrLimit) {
		c.outgrow(d.name.at, "%s has more than %d states", d.name.text, c.limit)
	}
	c.check(d.name.at, err)
}

// imported makes a machine of an LTS, all of which was written in one place.
func (c *compiler) imported(l *lts.LTS, at pos) *machine {
	c.spend(at, l.States()+l.Transitions())
	m := &machine{states: make([]state, l.States()), faults: []fault{{at: at}}}
	m.numberAll(l.Alphabet())
	for i := range m.states {
		s := state{at: at, end: l.Rests(int32(i))}
		for _, e := range l.Edges(int32(i)) {
			s.edges = append(s.edges, edge{e.Label, e.To, at}) // lts.Error is the first fault
		}
		m.states[i] = s
	}
	return m
}

// applyModifiers applies the keywords minimal and deterministic. A composite property is made
// deterministic too.
func (c *compiler) applyModifiers(d *definition, m *machine) *machine {
	keepLoops := false
	if (d.minimal || d.deterministic) && !d.property {
		if can, _ := m.hiddenLoops(); slices.Contains(can, true) {
			c.hasLoops, keepLoops = true, c.keepsLoops
		}
	}
	if d.minimal && !keepLoops {
		m = c.minimal(d, m)
	}
	if d.deterministic || d.property {
		if _, found := m.nondeterminism(); found { // LTSA does not minimise any other
			m = c.deterministic(d, m, keepLoops)
		}
	}
	return m
}

// marked returns the LTS of a machine, with facts about its states encoded as edges so that
// minimisation keeps them. Each test gets a label, which leads from the states that pass it to
// one more state, a sink. Edges to ERROR lead to failed.
func (m *machine) marked(failed int32, tests ...func(state int) bool) *lts.LTS {
	labels := slices.Clone(m.labels)
	for i := range tests {
		labels = append(labels, fmt.Sprint("mark ", i))
	}
	b := lts.NewBuilder(labels)
	var edges []lts.Edge
	for from, s := range m.states {
		edges = edges[:0]
		for _, e := range s.edges {
			if e.to < 0 {
				e.to = failed
			}
			edges = append(edges, lts.Edge{Label: e.label, To: e.to})
		}
		for i, test := range tests {
			if test(from) {
				edges = append(edges, lts.Edge{Label: int32(len(m.labels) + i), To: int32(len(m.states))})
			}
		}
		b.Add(edges...)
	}
	b.Add()
	return b.LTS()
}

// deterministic applies the subset construction, and minimises the result. As in LTSA, a subset
// is END only if it holds nothing else. If loops are kept, a subset has a hidden loop if a member
// has one, and a hidden step to a state with nothing else if a member has nothing else.
func (c *compiler) deterministic(d *definition, m *machine, keepLoops bool) *machine {
	tests := []func(int) bool{func(s int) bool { return !m.states[s].end }}
	if keepLoops {
		can, must := m.hiddenLoops()
		tests = append(tests, func(s int) bool { return can[s] }, func(s int) bool { return must[s] })
	}
	l, err := lts.Minimise(c.ctx, m.marked(lts.Error, tests...), c.limit+1)
	c.checkLimit(d, err)
	result := c.imported(l, d.name.at)
	result.alphabet, result.property = m.alphabet, m.property
	firstMark, spinning := int32(len(m.labels)), int32(len(result.states))
	for i := range result.states {
		s := &result.states[i]
		s.end = s.edges == nil
		var hidden []edge
		for _, e := range s.edges {
			if e.label > firstMark {
				hidden = append(hidden, edge{lts.Tau, []int32{int32(i), spinning}[e.label-firstMark-1], e.at})
			}
		}
		s.edges = append(hidden, slices.DeleteFunc(s.edges, func(e edge) bool { return e.label >= firstMark })...)
	}
	result.states = append(result.states, state{at: d.name.at, edges: []edge{{lts.Tau, spinning, d.name.at}}})
	result.keep(result.reachable(0))
	return result
}

// minimal merges weakly bisimilar states, and drops hidden loops. It keeps ERROR apart from
// all states, and END from those that are not END.
func (c *compiler) minimal(d *definition, m *machine) *machine {
	l := m.marked(int32(len(m.states)), func(int) bool { return true }, func(s int) bool { return m.states[s].end })
	_, class, err := lts.Reduce(c.ctx, l, lts.Weak, c.limit+1)
	c.checkLimit(d, err)
	merged := &machine{alphabet: m.alphabet, faults: m.faults, property: m.property, states: make([]state, l.States())}
	for i, s := range slices.Backward(m.states) { // so that a class is named after its first state
		from := class[i]
		edges := merged.states[from].edges
		for _, e := range s.edges {
			if e.to >= 0 {
				e.to = class[e.to]
			}
			if e.label != lts.Tau || e.to != from {
				edges = append(edges, e)
			}
		}
		s.edges = edges
		s.end = s.end || merged.states[from].end
		merged.states[from] = s
	}
	merged.keep(merged.reachable(class[0]))
	merged.sortEdges()
	return merged
}
