package vm_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/vm/ltl"
)

// This file checks formulas without an automaton. It splits the positions of a graph by the value
// of one subformula after another: in every consistent way, as Lichtenstein and Pnueli do, or for
// fair choice in the ways that have a probability above 0, as Courcoubetis and Yannakakis do.

// A kripke is an explicit model, whose initial state is 0.
type kripke struct {
	edges [][]arc
	holds func(state int, name string) bool
}

type arc struct {
	label string
	to    int
}

// A spot is a position of some runs, with the values that subformulas have there.
type spot struct {
	label  string
	state  int
	first  bool
	values map[*ltl.Formula]bool
	next   []int
}

type spots []spot

func subformulas(f *ltl.Formula) []*ltl.Formula {
	if f == nil {
		return nil
	}
	return slices.Concat(subformulas(f.Left), subformulas(f.Right), []*ltl.Formula{f})
}

// positions lists those of the model, with the values of the atoms.
func (k kripke) positions(p *ltl.Property) (all spots) {
	numbers := map[string]int{}
	at := func(a arc, before map[*ltl.Formula]bool) int {
		key, values := fmt.Sprint(a), map[*ltl.Formula]bool{}
		for _, f := range subformulas(p.Formula) {
			if f.Op != ltl.OpAtom {
				continue
			}
			switch atom := f.Atom; {
			case atom.Kind == ltl.StateAtom || atom.Kind == ltl.PropositionAtom:
				values[f] = k.holds(a.to, atom.Name)
			case slices.Contains(atom.Labels, a.label):
				values[f] = true
			case atom.Kind == ltl.FluentAtom && !slices.Contains(atom.Ends, a.label):
				values[f] = before[f] || before == nil && atom.Initially
			}
			key += fmt.Sprint(values[f])
		}
		if _, ok := numbers[key]; !ok {
			numbers[key], all = len(all), append(all, spot{label: a.label, state: a.to, values: values})
		}
		return numbers[key]
	}
	at(arc{"", 0}, nil)
	for i := 0; i < len(all); i++ {
		arcs := k.edges[all[i].state]
		if len(arcs) == 0 {
			arcs = []arc{{"", all[i].state}}
		}
		for _, a := range arcs {
			to := at(a, all[i].values)
			all[i].next = append(all[i].next, to)
		}
	}
	all[0].first = p.Initial
	for _, i := range all[0].next {
		all[i].first = all[i].first || !p.Initial
	}
	return all
}

// reach returns what some spots lead to in any number of steps, through spots that are allowed.
func (all spots) reach(from []int, allowed func(int) bool) map[int]bool {
	seen := map[int]bool{}
	for todo := slices.Clone(from); len(todo) > 0; todo = todo[1:] {
		if i := todo[0]; !seen[i] && allowed(i) {
			seen[i], todo = true, append(todo, all[i].next...)
		}
	}
	return seen
}

// leadsTo returns the spots that have a path to a goal, with only allowed ones before it.
func (all spots) leadsTo(goal, allowed func(int) bool) []bool {
	can := make([]bool, len(all))
	for changed := true; changed; {
		changed = false
		for i := range slices.Backward(all) {
			if !can[i] && (goal(i) || allowed(i) && slices.ContainsFunc(all[i].next, func(j int) bool { return can[j] })) {
				can[i], changed = true, true
			}
		}
	}
	return can
}

// asUntil says how to read a temporal formula as left U right, or as the negation of that.
func asUntil(f *ltl.Formula, s spot) (left, right, negated bool) {
	l, r := s.values[f.Left], s.values[f.Right]
	switch f.Op {
	case ltl.OpEventually:
		return true, l, false
	case ltl.OpAlways:
		return true, !l, true
	case ltl.OpWeakUntil:
		return !r, !l && !r, true
	}
	return l, r, false
}

// split gives each spot the value of a temporal formula.
func (all spots) split(f *ltl.Formula, random bool) (finer spots) {
	right := func(i int) bool { _, r, _ := asUntil(f, all[i]); return r }
	waits := func(i int) bool { l, r, _ := asUntil(f, all[i]); return l && !r }
	_, _, negated := asUntil(f, all[0])
	canHold := all.leadsTo(right, waits)
	canFail := all.leadsTo(func(i int) bool { return !canHold[i] }, waits)
	var of [][2]int // by spot and value
	for i, s := range all {
		of = append(of, [2]int{-1, -1})
		for v, value := range []bool{false, true} {
			possible := value && canHold[i] || !value && (canFail[i] || !random && waits(i))
			if f.Op == ltl.OpNext {
				possible = slices.ContainsFunc(s.next, func(j int) bool { return all[j].values[f.Left] == value })
			}
			if possible {
				of[i][v], finer = len(finer), append(finer, spot{s.label, s.state, s.first, maps.Clone(s.values), nil})
				finer[of[i][v]].values[f] = value != negated
			}
		}
	}
	for i, s := range all {
		for v, from := range of[i] {
			for _, j := range s.next {
				for w, to := range of[j] {
					fits := !waits(i) || v == w
					if f.Op == ltl.OpNext {
						fits = all[j].values[f.Left] == (v == 1)
					}
					if from >= 0 && to >= 0 && fits {
						finer[from].next = append(finer[from].next, to)
					}
				}
			}
		}
	}
	return finer
}

func (k kripke) violates(p *ltl.Property) bool {
	all := k.positions(p)
	var untils []*ltl.Formula
	for _, f := range subformulas(p.Formula) {
		switch f.Op {
		case ltl.OpAtom:
		case ltl.OpNext:
			all = all.split(f, p.Choice)
		case ltl.OpAlways, ltl.OpEventually, ltl.OpUntil, ltl.OpWeakUntil:
			all, untils = all.split(f, p.Choice), append(untils, f)
		default:
			for _, s := range all {
				l, r := s.values[f.Left], s.values[f.Right]
				s.values[f] = map[ltl.Op]bool{ltl.OpTrue: true, ltl.OpNot: !l, ltl.OpAnd: l && r, ltl.OpOr: l || r, ltl.OpImplies: !l || r, ltl.OpIff: l == r}[f.Op]
			}
		}
	}
	var starts []int
	for i, s := range all {
		if s.first && !s.values[p.Formula] {
			starts = append(starts, i)
		}
	}
	if p.Choice {
		return starts != nil
	}
	return k.hasFairCycle(all, all.reach(starts, func(int) bool { return true }), untils, p.Fairness)
}

func (k kripke) enables(state int, label string) bool {
	return slices.ContainsFunc(k.edges[state], func(a arc) bool { return a.label == label })
}

// hasFairCycle looks within a set of spots, which it uses up.
func (k kripke) hasFairCycle(all spots, within map[int]bool, untils []*ltl.Formula, fair ltl.Fairness) bool {
	for _, i := range slices.Sorted(maps.Keys(within)) {
		if !within[i] {
			continue
		}
		cycle := all.reach(all[i].next, func(j int) bool { return within[j] })
		if !cycle[i] {
			continue
		}
		back := all.leadsTo(func(j int) bool { return j == i }, func(j int) bool { return cycle[j] })
		maps.DeleteFunc(cycle, func(j int, _ bool) bool { return !back[j] })
		maps.DeleteFunc(within, func(j int, _ bool) bool { return cycle[j] })
		some := func(test func(spot) bool) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(cycle)), func(j int) bool { return test(all[j]) })
		}
		good, size := true, len(cycle)
		for _, f := range untils {
			good = good && some(func(s spot) bool { _, right, negated := asUntil(f, s); return right || s.values[f] == negated })
		}
		for _, label := range fair.Weak {
			good = good && some(func(s spot) bool { return s.label == label || !k.enables(s.state, label) })
		}
		for _, label := range fair.Strong {
			if !some(func(s spot) bool { return s.label == label }) {
				maps.DeleteFunc(cycle, func(j int, _ bool) bool { return k.enables(all[j].state, label) })
			}
		}
		if good && (len(cycle) == size || k.hasFairCycle(all, cycle, untils, fair)) {
			return true
		}
	}
	return false
}
