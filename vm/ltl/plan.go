package ltl

import (
	"maps"
	"slices"
)

// A search has two parts. One follows the automaton through every state of the model, and needs no
// acceptance. The other looks for cycles, and stays within one accepting component.

// maxCovered is the most states for which it pays to compare each with each.
const maxCovered = 512

// plan sorts the edges for the two parts, and adds the states that no formula has: one for a run
// that is lost to the automaton, and after it one for a run with a bad prefix.
func (a *Automaton) plan() {
	of, accepting, _ := a.components(satisfiable)
	total := a.endless(func(edge) bool { return true })[0]
	a.lost = len(a.states)
	targets := make([]map[int]guard, a.lost)
	debts := map[string]int32{}
	for q := range a.states {
		s := &a.states[q]
		targets[q] = map[int]guard{}
		for _, e := range s.edges {
			targets[q][e.to] = a.either(targets[q][e.to], e.guard)
			if of[e.to] != of[q] || !accepting[of[q]] {
				continue
			}
			key := string(e.owes.Bytes())
			if _, ok := debts[key]; !ok {
				debts[key], a.owed = int32(len(a.owed)), append(a.owed, e.owes)
			}
			e.debt = debts[key]
			s.stay = append(s.stay, e)
		}
	}
	covers := a.covering(targets)
	for q := range a.states {
		s := &a.states[q]
		for r := range a.states {
			if a.states[r].stay != nil && covers(q, r) {
				s.covers = append(s.covers, r)
			}
		}
		rest, order := a.without(always, s.dooms), slices.Sorted(maps.Keys(targets[q]))
		for _, to := range order {
			g := targets[q][to]
			rest = a.without(rest, g)
			for _, other := range order {
				if covers(other, to) && (other < to || !covers(to, other)) {
					g = a.without(g, targets[q][other])
				}
			}
			s.followOn(g, to)
		}
		s.followOn(s.dooms, a.lost+1)
		if !total { // the rest of the model may have other violations
			s.followOn(rest, a.lost)
		}
	}
	goOn := []edge{{guard: always, to: a.lost}}
	a.states = append(a.states, state{follow: goOn}, state{follow: goOn, dooms: always})
}

// Steady reports whether a search keeps the same node beside every state of the model.
// Initial is as in [Property].
func (a *Automaton) Steady(initial bool) bool {
	s := &a.states[0]
	if initial && len(s.follow) == 1 {
		return a.steady(s.follow[0].to)
	}
	return a.steady(0)
}

func (a *Automaton) steady(q int) bool {
	return a.fluents == nil && slices.Equal(a.states[q].follow, []edge{{guard: always, to: q}})
}

func (s *state) followOn(g guard, to int) {
	if g != never {
		s.follow = append(s.follow, edge{guard: g, to: to})
	}
}

// covering returns the test of whether state q has every edge of state r, whatever they owe. All
// that is accepted from r is then accepted from q.
func (a *Automaton) covering(targets []map[int]guard) func(q, r int) bool {
	if len(targets) > maxCovered {
		return func(q, r int) bool { return q == r }
	}
	covers := make([][]bool, len(targets))
	for q := range covers {
		for r := range targets {
			all := a.without(a.states[r].dooms, a.states[q].dooms) == never
			for to, g := range targets[r] {
				all = all && a.without(g, targets[q][to]) == never
			}
			covers[q] = append(covers[q], all)
		}
	}
	return func(q, r int) bool { return covers[q][r] }
}
