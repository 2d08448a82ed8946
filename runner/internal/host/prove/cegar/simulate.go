package cegar

import (
	"errors"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A simulation shows that one program can match each step of another, so that variables of one
// name stay equal. That proves containment where no finite under-approximation does, as for a
// loop that counts up to a parameter.
type simulation struct {
	solver *smt.Solver
	pairs  [][2]*flow.Location
}

func simulates(s *smt.Solver, first, second *flow.Program) (bool, error) {
	defer shortenTimeout(s, 2)()
	x := &simulation{s, [][2]*flow.Location{{first.Locations[0], second.Locations[0]}}}
	for i := 0; i < len(x.pairs); i++ {
		for _, e := range x.pairs[i][0].Edges {
			if e.To == nil {
				continue
			}
			if matched, err := x.match(e, x.pairs[i][1]); errors.Is(err, smt.ErrUnknown) {
				return false, nil
			} else if !matched {
				return false, err
			}
		}
	}
	return true, nil
}

// equalAfter says that the targets' variables of one name are equal after two edges.
func equalAfter(e, reply *flow.Edge, s symbolicStep) *smt.Term {
	pairs, all := pairByName(reply.To.Vars, e.To.Vars), smt.True
	for i, v := range reply.To.Vars {
		if pairs[v] != nil {
			all = smt.And(all, smt.Eq(e.Before(pairs[v]), s.Apply(reply.Next[i])))
		}
	}
	return all
}

// match reports whether, from states that agree, the other location always has an edge with the same
// event after which they agree again. It collects Skolem terms for its inputs until they cover all.
func (x *simulation) match(e *flow.Edge, other *flow.Location) (bool, error) {
	own := copies(other.Vars)
	state := pairByName(own, e.From.Vars).All(own)
	s, uncovered := newSymbolicStep(other, state), e.Guard
	for range 16 {
		m, err := x.solver.Solve(uncovered)
		if m == nil {
			return err == nil, err
		}
		covered, err := x.answer(e, s, m)
		if covered == nil {
			return false, err
		}
		uncovered = smt.And(uncovered, smt.Not(covered))
	}
	return false, nil
}

// answer returns a condition, which holds in the model, under which an edge can be matched.
func (x *simulation) answer(e *flow.Edge, s symbolicStep, m smt.Model) (*smt.Term, error) {
	for _, reply := range s.at.Edges {
		if reply.To == nil || reply.Event != e.Event {
			continue
		}
		f, fixed := smt.And(s.Apply(reply.Guard), equalAfter(e, reply, s)), smt.Substitution{}
		for _, v := range smt.Vars(f) {
			if !slices.Contains(s.inputs, v) {
				fixed[v] = smt.Const(v.Width, m[v])
			}
		}
		inputs, err := x.solver.Solve(fixed.Apply(f))
		if err != nil {
			return nil, err
		} else if inputs == nil {
			continue
		}
		if pair := [2]*flow.Location{e.To, reply.To}; !slices.Contains(x.pairs, pair) {
			x.pairs = append(x.pairs, pair)
		}
		if same := pairByName(s.inputs, e.From.Inputs).Apply(f); m.Holds(same) {
			_, covered := project(same, s.inputs, m)
			return covered, nil
		}
		_, covered := project(f, s.inputs, m.With(s.inputs, inputs.Values(s.inputs...)))
		return covered, nil
	}
	return nil, nil
}

// pairByName pairs variables with others of the same names, in their order.
func pairByName(vars, others []*smt.Term) smt.Substitution {
	pairs, others := smt.Substitution{}, slices.Clone(others)
	for _, v := range vars {
		if i := slices.IndexFunc(others, func(w *smt.Term) bool { return w.Name == v.Name && w.Width == v.Width }); i >= 0 {
			pairs[v] = others[i]
			others = slices.Delete(others, i, i+1)
		}
	}
	return pairs
}
