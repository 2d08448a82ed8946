// Package symmetry is symmetry reduction by counter abstraction, for graphs that meet on the
// labels that they share.
//
// Graphs are interchangeable if they differ only in labels that all the others treat alike, as
// the clients of a semaphore do. Such graphs are the members of a family. It matters only how many
// members are in each state, so a counter for each state can replace them. Error is reachable with
// the counters exactly if it is with the members.
package symmetry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm/lts"
)

const (
	// minFamily is the least size of a family that is worth counting.
	minFamily = 3
	// maxStates is the most states of a member.
	maxStates = 64
)

// A label that more than manyUsers graphs have is taken to be common: all the members of a family
// meet on it. Any other label is taken to belong to a single member.
var manyUsers = 6

// A member is a graph whose labels and states are numbered by what they mean to the others.
type member struct {
	index  int
	labels []string
	common []bool // by label
	moves  []move
	states int32
}

type move struct{ from, label, to int32 }

// A family is interchangeable graphs. They have the same moves.
type family []*member

// A Counted system has counters in the place of members.
type Counted struct {
	Graphs []*lts.LTS
	// steps gives the family and the move behind each label that stands for a single member's.
	steps    map[string]step
	families []family
}

type step struct{ family, move int }

type use struct{ graph, class int32 }

// Count finds the families among some graphs. The properties join no family, and come last
// in the result.
func Count(members []*lts.LTS, properties ...*lts.LTS) *Counted {
	c, graphs := &Counted{steps: map[string]step{}}, slices.Concat(members, properties)
	if len(members) < minFamily {
		c.Graphs = graphs
		return c
	}
	users := map[string][]use{}
	for i, g := range graphs {
		for label, class := range automata.LabelClasses(g) {
			users[g.Alphabet()[label]] = append(users[g.Alphabet()[label]], use{int32(i), class})
		}
	}
	var keys []string
	byKey := map[string]family{}
	for i, g := range members {
		if t, key := describe(i, g, users); t != nil {
			byKey[key] = append(byKey[key], t)
			if len(byKey[key]) == minFamily {
				keys = append(keys, key)
			}
		}
	}
	// A label of a single member becomes those of the counters' moves, or nothing. Families that
	// meet on such labels would each need the other's, so the second is left alone.
	become, counted := map[string][]string{}, map[int]bool{}
	for _, key := range keys {
		if f := byKey[key]; !slices.ContainsFunc(f[0].labels, func(label string) bool { return become[label] != nil }) {
			c.add(f, become, users)
			for _, t := range f {
				counted[t.index] = true
			}
		}
	}
	for i, g := range graphs {
		if !counted[i] {
			c.Graphs = append(c.Graphs, translated(g, become))
		}
	}
	return c
}

// describe returns a graph as a member, and a key that exactly the members of its family have. It
// returns nil if counters could not take its place.
func describe(index int, g *lts.LTS, users map[string][]use) (*member, string) {
	if g.States() > maxStates || len(g.Alphabet()) > maxStates {
		return nil, ""
	}
	roles, order := make([]string, len(g.Alphabet())), make([]int32, len(g.Alphabet()))
	for label, name := range g.Alphabet() {
		order[label], roles[label] = int32(label), fmt.Sprintf("%q", name)
		if len(users[name]) <= manyUsers {
			roles[label] = fmt.Sprint(slices.DeleteFunc(slices.Clone(users[name]), func(u use) bool { return int(u.graph) == index }))
		}
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(roles[a], roles[b]) })
	t, key := &member{index: index}, &strings.Builder{}
	for _, label := range order {
		name := g.Alphabet()[label]
		t.labels = append(t.labels, name)
		t.common = append(t.common, len(users[name]) > manyUsers)
		key.WriteString(roles[label])
	}
	number, queue := map[int32]int32{0: 0, lts.Error: lts.Error}, []int32{0}
	for ; int(t.states) < len(queue); t.states++ {
		for rank, label := range append([]int32{lts.Tau}, order...) {
			for _, e := range g.On(queue[t.states], label) {
				if _, ok := number[e.To]; !ok {
					number[e.To] = int32(len(queue))
					queue = append(queue, e.To)
				}
				t.moves = append(t.moves, move{t.states, int32(rank) + lts.Tau, number[e.To]})
			}
		}
	}
	// All members must take a common label in the same way, or each stay where it is.
	for label, common := range t.common {
		if moves := t.on(label); common && len(moves) > 1 && slices.ContainsFunc(moves, func(m move) bool { return m.from != m.to }) {
			return nil, ""
		}
	}
	return t, key.String() + fmt.Sprint(t.moves)
}

func (g *member) on(label int) []move {
	return slices.DeleteFunc(slices.Clone(g.moves), func(m move) bool { return int(m.label) != label })
}

// independent reports whether a member makes a move without the rest of its family.
func (g *member) independent(m move) bool { return m.label == lts.Tau || !g.common[m.label] }

// add replaces a family by its counters, and notes what the labels of its members become.
func (c *Counted) add(f family, become map[string][]string, users map[string][]use) {
	for _, t := range f {
		for label, name := range t.labels {
			if !t.common[label] {
				become[name] = []string{}
			}
		}
	}
	first, names := f[0], make([]string, len(f[0].moves))
	for i, m := range first.moves {
		if !first.independent(m) {
			continue
		}
		for names[i] = fmt.Sprintf("move %d of family %d", i, len(c.families)); users[names[i]] != nil; {
			names[i] += "'"
		}
		c.steps[names[i]] = (step{len(c.families), i})
		if m.label != lts.Tau {
			become[first.labels[m.label]] = append(become[first.labels[m.label]], names[i])
		}
	}
	for state := range first.states {
		c.Graphs = append(c.Graphs, f.counter(state, names))
	}
	c.families = append(c.families, f)
}

// counter returns the graph of how many members are in a state. That of the initial state counts
// those that are not.
func (f family) counter(state int32, names []string) *lts.LTS {
	size := int32(len(f))
	var alphabet []string
	edges := make([][]lts.Edge, size+1)
	// change adds a label that takes each count in a range to another, or to Error.
	change := func(name string, least, most, by int32, fails bool) {
		for n := least; n <= most; n++ {
			from, to := n, n+by
			if state == 0 {
				from, to = size-from, size-to
			}
			if fails {
				to = lts.Error
			}
			edges[from] = append(edges[from], lts.Edge{Label: int32(len(alphabet)), To: to})
		}
		alphabet = append(alphabet, name)
	}
	for i, m := range f[0].moves {
		switch {
		case !f[0].independent(m):
		case m.from == state && m.to == state:
			change(names[i], 1, size, 0, false)
		case m.from == state:
			change(names[i], 1, size, -1, m.to == lts.Error)
		case m.to == state:
			change(names[i], 0, size-1, 1, false)
		}
	}
	for label, name := range f[0].labels {
		switch moves := f[0].on(label); {
		case !f[0].common[label]:
		case slices.Contains(moves, move{state, int32(label), state}):
			change(name, 0, size, 0, false)
		case len(moves) == 1 && moves[0].from == state:
			change(name, size, size, -size, moves[0].to == lts.Error)
		case len(moves) == 1 && moves[0].to == state:
			change(name, 0, 0, size, false)
		default:
			change(name, 0, 0, 0, false)
		}
	}
	return automata.FromEdges(alphabet, edges)
}

// translated replaces each label by its names, if it has an entry.
func translated(g *lts.LTS, names map[string][]string) *lts.LTS {
	var alphabet []string
	become := make([][]int32, len(g.Alphabet()))
	for label, name := range g.Alphabet() {
		as, ok := names[name]
		if !ok {
			as = []string{name}
		}
		for _, name := range as {
			become[label] = append(become[label], int32(len(alphabet)))
			alphabet = append(alphabet, name)
		}
	}
	if slices.Equal(alphabet, g.Alphabet()) {
		return g
	}
	return automata.Relabel(g, alphabet, become)
}

// Trace turns the visible labels of a path of the counted system into those of the real one.
func (c *Counted) Trace(labels []string) (real []string) {
	states := make([][]int32, len(c.families)) // of each member
	for i, f := range c.families {
		states[i] = make([]int32, len(f))
	}
	for _, label := range labels {
		if s, ok := c.steps[label]; ok {
			f := c.families[s.family]
			m := f[0].moves[s.move]
			who := slices.Index(states[s.family], m.from)
			states[s.family][who] = m.to
			if m.label != lts.Tau {
				real = append(real, f[who].labels[m.label])
			}
			continue
		}
		real = append(real, label)
		for i, f := range c.families {
			if at := slices.Index(f[0].labels, label); at >= 0 && len(f[0].on(at)) == 1 {
				states[i] = slices.Repeat([]int32{f[0].on(at)[0].to}, len(f))
			}
		}
	}
	return real
}
