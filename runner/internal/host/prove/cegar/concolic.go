package cegar

import (
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// concolic is concolic testing. From the latest sample states, it asks the solver for inputs that
// random ones have missed: to a goal, or to the other outcome of a test. It goes on from each new state.
func (g *guesser) concolic(effort int) ([]flow.Step, error) {
	defer shortenTimeout(g.solver, 1)()
	var queue []*visit
	for _, l := range g.Locations {
		kept := g.sites[l].visits
		queue = append(queue, kept[max(0, len(kept)-3):]...)
	}
	queue = append(queue, &visit{at: g.sites[g.Locations[0]]})
	for budget := 150 * effort; len(queue) > 0 && budget > 0 && g.hit == nil; {
		v, s := queue[len(queue)-1], queue[len(queue)-1].at
		queue = queue[:len(queue)-1]
		known := smt.Substitution{}
		for i, value := range v.state {
			known[s.Vars[i]] = smt.Const(s.Vars[i].Width, value)
		}
		for _, e := range s.Edges {
			guard := smt.And(known.Apply(e.Guard), s.Usual)
			for _, atom := range append(smt.Atoms(known.All(e.Next)...), smt.True) {
				for _, f := range []*smt.Term{smt.And(guard, atom), smt.And(guard, smt.Not(atom))} {
					if f == smt.False || budget == 0 {
						continue
					}
					budget--
					m, err := g.solver.Solve(f)
					if err != nil {
						return nil, err
					} else if m == nil {
						continue
					}
					inputs := m.Values(s.Inputs...)
					_, state := s.take(v.state, inputs)
					next := g.extend(v, e, inputs, state)
					g.taken[e] = true
					if e.To == nil {
						return next.steps(), nil
					}
					kept := len(next.at.visits)
					g.walk(next, walk{length: 1})
					if len(next.at.visits) > kept {
						queue = append(queue, next)
						g.walk(next, walk{length: 30, change: g.change()})
					}
				}
			}
		}
	}
	return g.hit, nil
}
