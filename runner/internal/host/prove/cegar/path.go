package cegar

import (
	"errors"
	"slices"
	"sort"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A stage is a step of a run, as terms over the inputs of the run.
type stage struct {
	at            *flow.Location
	state, inputs []*smt.Term
	smt.Substitution
}

func newStage(l *flow.Location, state []*smt.Term) stage {
	return stageWith(l, state, copies(l.Inputs))
}

func stageWith(l *flow.Location, state, inputs []*smt.Term) stage {
	return stage{l, state, inputs, smt.Bind(slices.Concat(l.Vars, l.Inputs), slices.Concat(state, inputs))}
}

func copies(vars []*smt.Term) []*smt.Term {
	fresh := make([]*smt.Term, len(vars))
	for i, v := range vars {
		fresh[i] = smt.Var(v.Name, v.Width, v.Signed)
	}
	return fresh
}

// unwind returns the stages of a path from a state, and the guard of each.
func unwind(path []*flow.Edge, state []*smt.Term) (stages []stage, guards []*smt.Term) {
	for _, e := range path {
		s := newStage(e.From, state)
		stages, guards, state = append(stages, s), append(guards, s.Apply(e.Guard)), s.All(e.Next)
	}
	return stages, guards
}

// follow returns a run along a path from the start. If there is none, it tells how many of the
// edges can be taken.
func follow(s *smt.Solver, path []*flow.Edge) (steps []flow.Step, feasible int, err error) {
	stages, guards := unwind(path, nil)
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
	for _, stage := range stages {
		usual, inputs = append(usual, stage.Apply(stage.at.Usual)), append(inputs, stage.inputs...)
	}
	if m, err = prefer(s, smt.And(guards...), m, smt.And(usual...), small(inputs)); err != nil {
		return nil, 0, err
	}
	var state []uint64
	for i, stage := range stages {
		step := flow.Step{Edge: path[i], State: state, Inputs: m.Values(stage.inputs...), Times: 1}
		steps, state = append(steps, step), step.Model().Values(path[i].Next...)
	}
	return steps, len(path), nil
}

// prefer returns a model of f that also has each wish, in turn, if that is easy to grant.
func prefer(s *smt.Solver, f *smt.Term, m smt.Model, wishes ...*smt.Term) (smt.Model, error) {
	defer hurry(s, 1)()
	for _, wish := range wishes {
		better, err := m, error(nil)
		if !m.Holds(wish) {
			better, err = s.Solve(f, wish)
		}
		if better != nil {
			f, m = smt.And(f, wish), better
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
