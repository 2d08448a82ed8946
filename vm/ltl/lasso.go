package ltl

import "slices"

// A Position is one step of a run, and the state after it.
type Position struct {
	Label string  // empty if no event is true here
	True  []*Atom // the propositions and states that hold; they are told apart by kind and name
}

// Holds evaluates the formula on a run whose last loop positions repeat for ever. If loop is 0, the
// run ends, and stays in the state of its last position. No automaton takes part in this.
func (f *Formula) Holds(run []Position, loop int) bool {
	if loop == 0 {
		var idle Position
		if len(run) > 0 {
			idle.True = run[len(run)-1].True
		}
		run, loop = append(slices.Clip(run), idle), 1
	}
	// Fluents may differ between the first two rounds, but no later.
	l := lasso{slices.Concat(run, run[len(run)-loop:]), loop, map[*Formula][]bool{nil: nil}}
	return l.values(f)[0]
}

type lasso struct {
	run   []Position
	loop  int
	known map[*Formula][]bool
}

// values returns the value of a formula at each position.
func (l *lasso) values(f *Formula) []bool {
	if v, ok := l.known[f]; ok {
		return v
	}
	n := len(l.run)
	v, left, right := make([]bool, n), l.values(f.Left), l.values(f.Right)
	l.known[f] = v
	if f.Op == OpAtom {
		value := f.Atom.Initially
		for i, p := range l.run {
			value = f.Atom.at(p, value)
			v[i] = value
		}
		return v
	}
	// Going backwards twice reaches the fixed point, which is the greatest for [] and W.
	later := f.Op == OpAlways || f.Op == OpWeakUntil
	for range 2 {
		for i := n - 1; i >= 0; i-- {
			switch f.Op {
			case OpTrue:
				v[i] = true
			case OpNot:
				v[i] = !left[i]
			case OpNext:
				v[i] = i+1 < n && left[i+1] || i+1 == n && left[n-l.loop]
			case OpAlways:
				v[i] = left[i] && later
			case OpEventually:
				v[i] = left[i] || later
			case OpAnd:
				v[i] = left[i] && right[i]
			case OpOr:
				v[i] = left[i] || right[i]
			case OpImplies:
				v[i] = !left[i] || right[i]
			case OpIff:
				v[i] = left[i] == right[i]
			case OpUntil, OpWeakUntil:
				v[i] = right[i] || left[i] && later
			}
			later = v[i]
		}
		later = v[n-l.loop]
	}
	return v
}

// at returns the atom's value at a position, given that at the one before.
func (a *Atom) at(p Position, before bool) bool {
	happens := p.Label != "" && slices.Contains(a.Labels, p.Label)
	switch a.Kind {
	case EventAtom:
		return happens
	case FluentAtom:
		return happens || before && (p.Label == "" || !slices.Contains(a.Ends, p.Label))
	}
	return slices.ContainsFunc(p.True, func(b *Atom) bool { return a.Kind == b.Kind && a.Name == b.Name })
}
