package ltl

import (
	"fmt"
	"math/big"
	"slices"
)

// A prefix may be bad although no single state says so. After an a, [](a -> X b) && [](a -> X c)
// has one state that waits for anything but b, and another for anything but c. It takes a subset
// construction to see that one of them will get its way.

// Bounds on that construction. Beyond them, a trace may go on for a few steps after its bad prefix.
const (
	maxCells           = 1 << 13
	maxFollowedFluents = 6
)

// A subset has the states that a word leads to, and the letters that can come next, given its fluents.
type subset struct {
	states   []int
	possible guard
}

// A cell is a set of letters that all lead to one subset.
type cell struct {
	guard guard
	subset
}

// doomTogether adds the subset construction to the automaton, if that finds a bad prefix earlier.
func (a *Automaton) doomTogether() {
	subsets := &Automaton{letters: a.letters, diagram: a.diagram, states: a.subsets()}
	if !slices.Contains(subsets.sure(), true) {
		return
	}
	subsets.doom()
	// A new start has the edges of both.
	all := []state{{}}
	for _, part := range [][]state{a.states, subsets.states} {
		first := len(all)
		for _, s := range part {
			for i := range s.edges {
				s.edges[i].to += first
			}
			all = append(all, s)
		}
		all[0].edges = append(all[0].edges, all[first].edges...)
		all[0].dooms = a.either(all[0].dooms, all[first].dooms)
	}
	a.states = all
	a.doom()
	a.merge()
}

// subsets returns a deterministic automaton that accepts nothing but bad prefixes. A letter that
// cannot come counts as dooming.
func (a *Automaton) subsets() (states []state) {
	var fluents []int
	if len(a.fluents) <= maxFollowedFluents {
		fluents = a.fluents
	}
	start := subset{[]int{0}, always}
	for _, v := range fluents {
		start.possible = a.knowing(start.possible, v, a.atom(v).Initially)
	}
	doomable := a.doomable()
	unpaid := new(big.Int).SetBit(new(big.Int), a.untils, 1)
	sets, numbers := []subset{start}, map[string]int{fmt.Sprint(start): 0}
	for budget := maxCells; len(states) < len(sets); {
		set := sets[len(states)]
		s := state{dooms: a.without(always, set.possible)}
		var edges []edge
		for _, q := range set.states {
			s.dooms = a.either(s.dooms, a.states[q].dooms)
			edges = append(edges, a.states[q].edges...)
		}
		edges = slices.DeleteFunc(edges, func(e edge) bool { return !doomable[e.to] })
		for _, c := range a.cells(a.without(always, s.dooms), edges, fluents, &budget) {
			key := fmt.Sprint(c.subset)
			if _, ok := numbers[key]; !ok {
				numbers[key], sets = len(sets), append(sets, c.subset)
			}
			s.edges = append(s.edges, edge{guard: c.guard, to: numbers[key], owes: unpaid})
		}
		states = append(states, s)
	}
	return states
}

// cells splits some letters by the edges that they take, and the values that they give the fluents.
// It leaves out those that take none, and all of them if the budget does not last.
func (a *Automaton) cells(letters guard, edges []edge, fluents []int, budget *int) []cell {
	cells := []cell{{letters, subset{possible: always}}}
	split := func(by guard, note func(s *subset, inside bool)) {
		var finer []cell
		for _, c := range cells {
			for i, g := range [...]guard{a.both(c.guard, by), a.without(c.guard, by)} {
				if g != never {
					finer = append(finer, cell{g, c.subset})
					note(&finer[len(finer)-1].subset, i == 0)
				}
			}
		}
		cells = finer
		if len(cells) > *budget {
			cells, *budget = nil, 0
		}
	}
	for _, e := range edges {
		split(e.guard, func(s *subset, inside bool) {
			if i, found := slices.BinarySearch(s.states, e.to); inside && !found {
				s.states = slices.Insert(slices.Clip(s.states), i, e.to)
			}
		})
	}
	cells = slices.DeleteFunc(cells, func(c cell) bool { return c.states == nil })
	for _, v := range fluents {
		split(a.of(a.diagram, a.atom(v)), func(s *subset, holds bool) { s.possible = a.knowing(s.possible, v, holds) })
	}
	*budget -= len(cells)
	return cells
}

// knowing returns those of some letters in which a variable has a value.
func (a *Automaton) knowing(g guard, variable int, value bool) guard {
	if value {
		return a.both(g, a.decide(variable, never, always))
	}
	return a.both(g, a.decide(variable, always, never))
}

// doomable returns the states from which some word is a bad prefix.
func (a *Automaton) doomable() []bool {
	can := make([]bool, len(a.states))
	for changed := true; changed; {
		changed = false
		for q, s := range slices.Backward(a.states) {
			if !can[q] && (s.dooms != never || slices.ContainsFunc(s.edges, func(e edge) bool { return can[e.to] })) {
				can[q], changed = true, true
			}
		}
	}
	return can
}
