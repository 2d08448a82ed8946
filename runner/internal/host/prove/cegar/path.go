package cegar

import (
	"errors"
	"slices"
	"sort"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A symbolicStep is a step of a run, as terms over the inputs of the run.
type symbolicStep struct {
	at            *flow.Location
	state, inputs []*smt.Term
	smt.Substitution
}

func newSymbolicStep(l *flow.Location, state []*smt.Term) symbolicStep {
	return symbolicStepWith(l, state, copies(l.Inputs))
}

func symbolicStepWith(l *flow.Location, state, inputs []*smt.Term) symbolicStep {
	return symbolicStep{l, state, inputs, smt.Bind(slices.Concat(l.Vars, l.Inputs), slices.Concat(state, inputs))}
}

func copies(vars []*smt.Term) []*smt.Term {
	fresh := make([]*smt.Term, len(vars))
	for i, v := range vars {
		fresh[i] = smt.Var(v.Name, v.Width, v.Signed)
	}
	return fresh
}

// unwind executes a path symbolically from a state. It returns the steps, and the guard of each.
func unwind(path []*flow.Edge, state []*smt.Term) (symbolic []symbolicStep, guards []*smt.Term) {
	for _, e := range path {
		s := newSymbolicStep(e.From, state)
		symbolic = append(symbolic, s)
		guards = append(guards, s.Apply(e.Guard))
		state = s.All(e.Next)
	}
	return symbolic, guards
}

// follow returns a run along a path from the start. If there is none, it tells how many of the
// edges can be taken.
func follow(s *smt.Solver, path []*flow.Edge) (steps []flow.Step, feasible int, err error) {
	symbolic, guards := unwind(path, nil)
	m, err := s.Solve(guards...)
	if err != nil {
		return nil, 0, err
	} else if m == nil {
		return nil, sort.Search(len(path)-1, func(i int) bool {
			m, err := s.Solve(guards[:i+1]...)
			return m == nil && err == nil
		}), nil
	}
	var usual, inputs []*smt.Term
	for _, step := range symbolic {
		usual = append(usual, step.Apply(step.at.Usual))
		inputs = append(inputs, step.inputs...)
	}
	if m, err = prefer(s, smt.And(guards...), m, smt.And(usual...), small(inputs)); err != nil {
		return nil, 0, err
	}
	var state []uint64
	for i := range symbolic {
		step := flow.Step{Edge: path[i], State: state, Inputs: m.Values(symbolic[i].inputs...), Times: 1}
		steps = append(steps, step)
		state = step.Model().Values(path[i].Next...)
	}
	return steps, len(path), nil
}

// prefer returns a model of f that also meets each soft constraint, in turn, if that is easy.
func prefer(s *smt.Solver, f *smt.Term, m smt.Model, softConstraints ...*smt.Term) (smt.Model, error) {
	defer shortenTimeout(s, 1)()
	for _, soft := range softConstraints {
		better, err := m, error(nil)
		if !m.Holds(soft) {
			better, err = s.Solve(f, soft)
		}
		if better != nil {
			f, m = smt.And(f, soft), better
		} else if err != nil && !errors.Is(err, smt.ErrUnknown) {
			return nil, err
		}
	}
	return m, nil
}

// small says that the integers are easy to read.
func small(vars []*smt.Term) *smt.Term {
	var bounds []*smt.Term
	for _, v := range vars {
		if v.Width > 0 {
			bounds = append(bounds, smt.Less(v, smt.Const(v.Width, 101), false))
		}
	}
	return smt.And(bounds...)
}
