package cegar

import (
	"context"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// An underApproximation has only behaviour that the program has. Its transitions are must
// transitions: every state of the source region can reach the target. That is shown by Skolem terms,
// which give the inputs as terms over the variables, and with which the guard holds throughout the
// source. The target is all that is then certain of the predicates.
type underApproximation struct {
	Options
	program    *flow.Program
	predicates predicates
	skolems    map[*flow.Edge][][]*smt.Term
	posts      map[mustKey]*smt.Term
	size       graphSize
}

type mustKey struct {
	postKey
	skolem int
}

func newUnder(p *flow.Program, opts Options) *underApproximation {
	u := &underApproximation{Options: opts, program: p, skolems: map[*flow.Edge][][]*smt.Term{}, posts: map[mustKey]*smt.Term{}}
	for _, l := range p.Locations {
		for _, e := range l.Edges {
			if len(l.Inputs) == 0 && e.To != nil {
				u.skolems[e] = [][]*smt.Term{nil}
			}
		}
	}
	return u
}

func (u *underApproximation) graph(ctx context.Context) (l *lts.LTS, err error) {
	l, u.size, err = (&system{post: u.post}).graph(ctx, u.program, u.MaxStates)
	return l, err
}

func (u *underApproximation) post(from *smt.Term, e *flow.Edge) (cubes []*smt.Term, err error) {
	for i, skolem := range u.skolems[e] {
		key := mustKey{postKey{from, e, len(u.predicates.at[e.To])}, i}
		if _, ok := u.posts[key]; !ok {
			if u.posts[key], err = u.certain(from, e, smt.Bind(e.From.Inputs, skolem)); err != nil {
				return nil, err
			}
		}
		if u.posts[key] != nil {
			cubes = append(cubes, u.posts[key])
		}
	}
	return cubes, nil
}

// certain returns the literals that hold after an edge, or nil if it cannot always be taken.
func (u *underApproximation) certain(from *smt.Term, e *flow.Edge, inputs smt.Substitution) (*smt.Term, error) {
	if possible, err := u.Solver.Implies(from, inputs.Apply(e.Guard)); !possible {
		return nil, err
	}
	m, err := u.Solver.Solve(from)
	if m == nil {
		return nil, err
	}
	earlier := inputs.All(beforeAll(e, u.predicates.at[e.To]))
	values := m.Values(earlier...)
	cube, earlier := literals(u.predicates.at[e.To], values), literals(earlier, values)
	for {
		if m, err = u.Solver.Solve(from, smt.Not(smt.And(earlier...))); m == nil {
			return smt.And(cube...), err
		}
		for i, value := range m.Values(earlier...) {
			if value == 0 {
				cube[i], earlier[i] = smt.True, smt.True
			}
		}
	}
}

// longestRun is the most steps that an under-approximation is made to follow.
const longestRun = 2000

// include adds Skolem terms and predicates by which the abstraction has the events of a run. Going
// back from its end, the predicates are a precondition for the rest of the run.
func (u *underApproximation) include(w *flow.Witness) error {
	var steps []flow.Step
	for _, step := range w.Steps {
		for n := step.Times; n > 0; n-- {
			if steps = append(steps, step); len(steps) > longestRun {
				return vm.Limit(fmt.Sprintf("%s needs more than %d steps for some events", u.program.Name, longestRun))
			}
			step.State = step.Model().Values(step.Edge.Next...)
		}
	}
	rest := smt.True
	for _, step := range slices.Backward(steps) {
		e := step.Edge
		var skolem []*smt.Term
		skolem, rest = project(smt.And(e.Guard, before(e, rest)), e.From.Inputs, step.Model())
		if !slices.ContainsFunc(u.skolems[e], func(old []*smt.Term) bool { return slices.Equal(old, skolem) }) {
			u.skolems[e] = append(u.skolems[e], skolem)
		}
		for _, f := range smt.Conjuncts(rest) {
			u.predicates.add(e.From, f)
		}
	}
	return nil
}

// enrich adds the simple facts that samples suggest, since a guard may hold only thanks to them.
func (u *underApproximation) enrich(ctx context.Context, g *guesser) {
	g.sample(ctx, 1)
	for _, l := range g.Locations[1:] {
		for _, c := range g.candidates(l).atoms {
			if c.cost == relationCost {
				u.predicates.add(l, c.formula)
			}
		}
	}
}
