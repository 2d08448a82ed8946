package cegar

import (
	"errors"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A leap takes an edge so many times with the same inputs, on the guess that each time adds the
// same to each variable, or leaves the same in it.
type leap struct {
	stage
	edge   *flow.Edge
	times  *smt.Term
	stride []*smt.Term // nil if the edge is just taken once
}

// longestLeap is about what the real function can do in some seconds.
const longestLeap = 1<<32 + 1<<10

// accelerate follows a path with leaps round each loop on it, none longer than the longest.
func (g *guesser) accelerate(path []*flow.Edge, effort int, longest uint64) ([]flow.Step, error) {
	defer hurry(g.solver, effort)()
	path = slices.DeleteFunc(slices.Clone(path), func(e *flow.Edge) bool { return e.To == e.From })
	for _, phases := range []int{1, 2, 4}[:min(effort+1, 3)] {
		var leaps []leap
		var state, formulas []*smt.Term
		for _, e := range path {
			for range phases {
				for _, loop := range e.From.Edges {
					if loop.To == loop.From {
						l := newLeap(loop, state)
						f, after := l.effect()
						leaps, formulas, state = append(leaps, l), append(formulas, f, smt.Not(smt.Less(smt.Const(64, longest), l.times, false))), after
					}
				}
			}
			s := newStage(e.From, state)
			leaps = append(leaps, leap{stage: s, edge: e, times: smt.Const(64, 1)})
			formulas, state = append(formulas, s.Apply(e.Guard), s.Apply(e.From.Usual)), s.All(e.Next)
		}
		if len(leaps) == len(path) {
			break
		}
		for _, pins := range g.pins(leaps) {
			if steps, err := g.settle(leaps, pins, smt.And(formulas...)); steps != nil || err != nil && !errors.Is(err, smt.ErrUnknown) {
				return steps, err
			}
		}
	}
	return nil, nil
}

// pins returns values to try for the inputs that are added in each round, since their product
// with the number of rounds is hard to solve. The last try leaves them free.
func (g *guesser) pins(leaps []leap) (tries []smt.Substitution) {
	var added []*smt.Term
	for _, l := range leaps {
		used := smt.Vars(slices.DeleteFunc(slices.Clone(l.stride), func(t *smt.Term) bool { return t == nil })...)
		added = append(added, slices.DeleteFunc(used, func(v *smt.Term) bool { return v.Width == 0 || !slices.Contains(l.inputs, v) })...)
	}
	for _, c := range slices.Backward(g.constants) {
		for _, value := range []int64{c, c - 1} {
			if len(added) > 0 && len(tries) < 6 && c > 1 && c < 1<<31 {
				try := smt.Substitution{}
				for _, v := range added {
					try[v] = smt.Const(v.Width, uint64(value))
				}
				tries = append(tries, try)
			}
		}
	}
	return append(tries, smt.Substitution{})
}

func newLeap(e *flow.Edge, state []*smt.Term) leap {
	l := leap{stage: newStage(e.From, state), edge: e, times: smt.Var("times", 64, false), stride: []*smt.Term{}}
	for i, v := range e.From.Vars {
		var stride *smt.Term
		if v.Width > 0 && slices.Contains(smt.Vars(e.Next[i]), v) {
			stride = l.Apply(smt.Cases(smt.Sub(e.Next[i], v), 32))
		}
		l.stride = append(l.stride, stride)
	}
	return l
}

// multiply takes the choices in a stride first, so that the product is linear.
func multiply(stride, n *smt.Term) *smt.Term {
	if stride.Op == smt.OpIte && smt.Size(stride) < 200 {
		return smt.Ite(stride.Args[0], multiply(stride.Args[1], n), multiply(stride.Args[2], n))
	}
	return smt.Binary(smt.OpMul, stride, n)
}

// round returns the stage after n rounds.
func (l leap) round(n *smt.Term) stage {
	state := l.All(l.edge.Next)
	for i, stride := range l.stride {
		if stride != nil {
			state[i] = smt.Add(l.state[i], multiply(stride, smt.Resize(n, stride.Width, false)))
		} else {
			state[i] = smt.Ite(smt.Eq(n, smt.Const(64, 0)), l.state[i], state[i])
		}
	}
	return stageWith(l.at, state, l.inputs)
}

// regular says that the round after n others is as guessed.
func (l leap) regular(n *smt.Term) *smt.Term {
	s, next := l.round(n), l.round(smt.Offset(n, 1))
	all := []*smt.Term{s.Apply(l.edge.Guard), l.Apply(l.at.Usual)}
	for i, value := range s.All(l.edge.Next) {
		all = append(all, smt.Eq(value, next.state[i]))
	}
	for _, when := range l.at.Conditions() {
		all = append(all, smt.Eq(s.Apply(when), l.Apply(when)))
	}
	return smt.Or(smt.Not(smt.Less(n, l.times, false)), smt.And(all...))
}

// effect returns what the leap needs of its first and last rounds, and the state after it.
func (l leap) effect() (*smt.Term, []*smt.Term) {
	f := smt.And(l.regular(smt.Const(64, 0)), l.regular(smt.Offset(l.times, -1)))
	state, after := copies(l.at.Vars), l.round(l.times).state
	for i, v := range state {
		f = smt.And(f, smt.Eq(v, after[i]))
	}
	return f, state
}

// settle finds short leaps for which f holds, and in which no round is irregular.
func (g *guesser) settle(leaps []leap, pins smt.Substitution, f *smt.Term) ([]flow.Step, error) {
	var pinned []*smt.Term
	for _, v := range smt.Vars(f) {
		pinned = append(pinned, smt.Eq(v, pins.Apply(v)))
	}
	f = smt.And(pins.Apply(f), smt.And(pinned...))
	for range 4 {
		m, err := g.solver.Solve(f)
		if m == nil {
			return nil, err
		}
		var wishes []*smt.Term
		for _, most := range []uint64{1 << 28, 1 << 21, 1 << 14, 1 << 7} {
			short := smt.True
			for _, l := range leaps {
				short = smt.And(short, smt.Less(l.times, smt.Const(64, most), false))
			}
			wishes = append(wishes, short)
		}
		if m, err = prefer(g.solver, f, m, wishes...); err != nil {
			return nil, err
		}
		var steps []flow.Step
		checked := f
		for _, l := range leaps {
			step := flow.Step{Edge: l.edge, State: m.Values(l.state...), Inputs: m.Values(l.inputs...), Times: m.Values(l.times)[0]}
			if step.Times > 0 {
				steps = append(steps, step)
			}
			if l.stride == nil {
				continue
			}
			n, values := smt.Var("round", 64, false), smt.Substitution{}
			regular := l.regular(n)
			for _, v := range smt.Vars(regular) {
				if v != n {
					values[v] = smt.Const(v.Width, m[v])
				}
			}
			if odd, err := g.solver.Solve(smt.Not(values.Apply(regular))); err != nil {
				return nil, err
			} else if odd != nil {
				half := smt.Binary(smt.OpLShr, l.times, smt.Const(64, 1))
				checked = smt.And(checked, pins.Apply(l.regular(smt.Const(64, odd[n]))), pins.Apply(l.regular(half)))
			}
		}
		if checked == f {
			return steps, nil
		}
		f = checked
	}
	return nil, nil
}
