package cegar

import (
	"slices"
	"time"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// An unrolling, as in bounded model checking, is all the runs of a program up to some length, as terms over their inputs.
type unrolling struct {
	*flow.Program
	layers   []map[*flow.Location]symbolicStep
	arrivals map[*flow.Location]arrival // after the last layer
}

type arrival struct {
	when  *smt.Term
	state []*smt.Term
}

func newUnrolling(p *flow.Program) *unrolling {
	return &unrolling{Program: p, arrivals: map[*flow.Location]arrival{p.Locations[0]: {when: smt.True}}}
}

// extend adds so many steps, and says when one of them reaches a goal.
func (u *unrolling) extend(steps int) *smt.Term {
	var goals []*smt.Term
	for ; steps > 0 && len(u.arrivals) > 0; steps-- {
		next, layer := map[*flow.Location]arrival{}, map[*flow.Location]symbolicStep{}
		for _, l := range u.Locations {
			from, ok := u.arrivals[l]
			if !ok {
				continue
			}
			layer[l] = newSymbolicStep(l, from.state)
			for _, e := range l.Edges {
				when := smt.And(from.when, layer[l].Apply(e.Guard))
				if e.To == nil {
					goals = append(goals, when)
				} else if when != smt.False {
					next[e.To] = arrival{when, layer[l].All(e.Next)}.or(next[e.To])
				}
			}
		}
		u.layers = append(u.layers, layer)
		u.arrivals = next
	}
	return smt.Or(goals...)
}

func (a arrival) or(other arrival) arrival {
	if other.when != nil {
		for i, value := range other.state {
			a.state[i] = smt.Ite(a.when, a.state[i], value)
		}
		a.when = smt.Or(a.when, other.when)
	}
	return a
}

// goesOn says when a run is longer than the unrolling.
func (u *unrolling) goesOn() *smt.Term {
	var alive []*smt.Term
	for _, l := range u.Locations {
		if a, ok := u.arrivals[l]; ok {
			alive = append(alive, a.when)
		}
	}
	return smt.Or(alive...)
}

// find returns a run in which a formula holds, or nil.
func (u *unrolling) find(s *smt.Solver, goal *smt.Term) ([]flow.Step, error) {
	m, err := s.Solve(goal)
	if m == nil {
		return nil, err
	}
	start := u.layers[0][u.Locations[0]]
	if u.Loose {
		if m, err = prefer(s, goal, m, start.Apply(start.at.Usual)); err != nil {
			return nil, err
		}
	}
	return u.trace(m), nil
}

// unroll looks for a run of any shape, up to a length that grows with the effort.
func (g *guesser) unroll(effort int) ([]flow.Step, error) {
	defer shortenTimeout(g.solver, effort)()
	u, deadline := newUnrolling(g.Program), time.Now().Add(5*g.solver.Unit<<effort/2)
	for len(u.layers) < 32<<effort && len(u.arrivals) > 0 && time.Now().Before(deadline) {
		if steps, err := u.find(g.solver, u.extend(max(3, len(u.layers)/2))); steps != nil || err != nil {
			return steps, err
		}
	}
	return nil, nil
}

// mostSteps is the longest run of a program that is proved by unrolling it.
const mostSteps = 200

// decideByUnrolling decides a program whose runs all end within some more steps than its samples took. It
// returns a run to a goal, or else that number of steps. Both are zero if it cannot tell.
func (g *guesser) decideByUnrolling(effort int) (steps []flow.Step, length int, err error) {
	defer shortenTimeout(g.solver, effort+1)()
	u, goal := newUnrolling(g.Program), smt.False
	deadline := time.Now().Add(5 * g.solver.Unit << effort / 2)
	for more := int(min(g.longest, mostSteps)) + 1; len(u.layers)+more <= mostSteps && time.Now().Before(deadline); more = len(u.layers)/4 + 1 {
		goal = smt.Or(goal, u.extend(more))
		if m, err := g.solver.Solve(u.goesOn()); err != nil {
			return nil, 0, err
		} else if m == nil {
			if steps, err := u.find(g.solver, goal); steps != nil || err != nil {
				return steps, 0, err
			}
			return nil, len(u.layers), nil
		}
	}
	return nil, 0, nil
}

// trace runs the program on the inputs that a model gives to each layer.
func (u *unrolling) trace(m smt.Model) (steps []flow.Step) {
	at, state := u.Locations[0], []uint64(nil)
	for _, layer := range u.layers {
		step := flow.Step{State: state, Inputs: m.Values(layer[at].inputs...), Times: 1}
		values := smt.Assign(at.Vars, state).With(at.Inputs, step.Inputs)
		step.Edge = at.Edges[slices.IndexFunc(at.Edges, func(e *flow.Edge) bool { return values.Holds(e.Guard) })]
		steps = append(steps, step)
		if step.Edge.To == nil {
			break
		}
		at, state = step.Edge.To, values.Values(step.Edge.Next...)
	}
	return steps
}
