package cegar

import (
	"errors"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// This file is loop acceleration: the number of iterations becomes an unknown for the solver, so
// that i++ a million times is the one step i += n.

// A segment takes an edge so many times with the same inputs. It guesses that each iteration adds
// the same stride to a variable, or leaves the same value in it.
type segment struct {
	symbolicStep
	edge   *flow.Edge
	times  *smt.Term
	stride []*smt.Term // nil if the edge is just taken once
}

// mostIterations is about what the real function can do in some seconds.
const mostIterations = 1<<32 + 1<<10

// accelerate looks for a run along a path that goes round each loop on it up to longest times.
func (g *guesser) accelerate(path []*flow.Edge, effort int, longest uint64) ([]flow.Step, error) {
	defer shortenTimeout(g.solver, effort)()
	path = slices.DeleteFunc(slices.Clone(path), func(e *flow.Edge) bool { return e.To == e.From })
	for _, phases := range []int{1, 2, 4}[:min(effort+1, 3)] {
		var segments []segment
		var state, formulas []*smt.Term
		for _, e := range path {
			for range phases {
				for _, loop := range e.From.Edges {
					if loop.To == loop.From {
						l := newSegment(loop, state)
						f, after := l.effect()
						segments = append(segments, l)
						formulas = append(formulas, f, smt.Not(smt.Less(smt.Const(64, longest), l.times, false)))
						state = after
					}
				}
			}
			s := newSymbolicStep(e.From, state)
			segments = append(segments, segment{symbolicStep: s, edge: e, times: smt.Const(64, 1)})
			formulas = append(formulas, s.Apply(e.Guard), s.Apply(e.From.Usual))
			state = s.All(e.Next)
		}
		if len(segments) == len(path) {
			break
		}
		for _, pins := range g.pins(segments) {
			if steps, err := g.solveSegments(segments, pins, smt.And(formulas...)); steps != nil || err != nil && !errors.Is(err, smt.ErrUnknown) {
				return steps, err
			}
		}
	}
	return nil, nil
}

// pins returns values to try for the inputs that are added in each iteration, since their product
// with the number of iterations is hard to solve. The last try leaves them free.
func (g *guesser) pins(segments []segment) (tries []smt.Substitution) {
	var added []*smt.Term
	for _, l := range segments {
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

func newSegment(e *flow.Edge, state []*smt.Term) segment {
	l := segment{symbolicStep: newSymbolicStep(e.From, state), edge: e, times: smt.Var("times", 64, false), stride: []*smt.Term{}}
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

// round returns the step after n iterations.
func (l segment) round(n *smt.Term) symbolicStep {
	state := l.All(l.edge.Next)
	for i, stride := range l.stride {
		if stride != nil {
			state[i] = smt.Add(l.state[i], multiply(stride, smt.Resize(n, stride.Width, false)))
		} else {
			state[i] = smt.Ite(smt.Eq(n, smt.Const(64, 0)), l.state[i], state[i])
		}
	}
	return symbolicStepWith(l.at, state, l.inputs)
}

// regular says that the iteration after n others is as guessed.
func (l segment) regular(n *smt.Term) *smt.Term {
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

// effect returns what the segment needs of its first and last iterations, and the state after it.
func (l segment) effect() (*smt.Term, []*smt.Term) {
	f := smt.And(l.regular(smt.Const(64, 0)), l.regular(smt.Offset(l.times, -1)))
	state, after := copies(l.at.Vars), l.round(l.times).state
	for i, v := range state {
		f = smt.And(f, smt.Eq(v, after[i]))
	}
	return f, state
}

// solveSegments finds short segments for which f holds, and in which every iteration is regular.
func (g *guesser) solveSegments(segments []segment, pins smt.Substitution, f *smt.Term) ([]flow.Step, error) {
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
		var softConstraints []*smt.Term
		for _, most := range []uint64{1 << 28, 1 << 21, 1 << 14, 1 << 7} {
			short := smt.True
			for _, l := range segments {
				short = smt.And(short, smt.Less(l.times, smt.Const(64, most), false))
			}
			softConstraints = append(softConstraints, short)
		}
		if m, err = prefer(g.solver, f, m, softConstraints...); err != nil {
			return nil, err
		}
		var steps []flow.Step
		checked := f
		for _, l := range segments {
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
