// Package cegar checks programs by counterexample-guided abstraction refinement: it searches a
// predicate abstraction, and adds predicates for each counterexample that turns out to be spurious.
//
// Much of it is heuristic: sample runs, candidate predicates, likely invariants, loop acceleration.
// A wrong guess only costs time. A proof counts only if [CheckInvariant] accepts it or every run has
// been followed to its end, and a counterexample only if the real function panics on its inputs.
package cegar

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Options are the means and the limits of a check. A limit of 0 is none.
type Options struct {
	Solver *smt.Solver
	// MaxRounds bounds each loop of refinement, and MaxStates each abstraction.
	MaxRounds, MaxStates int
	// Searched, if not nil, is called for each abstraction that has been searched. The caller numbers the rounds.
	Searched func(assumptions.Round)
	// Replay runs the real function. If it is nil, [flow.Witness.Replay] does.
	Replay func(*flow.Witness, context.Context) (*flow.Outcome, error)
}

// A graphSize measures an abstraction.
type graphSize struct{ States, Transitions int }

// CheckRound returns a [vm.Limit] if a round with this number is one too many.
func (o Options) CheckRound(number int) error {
	if o.MaxRounds > 0 && number > o.MaxRounds {
		return vm.Limit(fmt.Sprintf("the limit of %s was reached; prove.max_rounds sets it", report.Count(o.MaxRounds, "round")))
	}
	return nil
}

func (o Options) report(what string, p *predicates, size graphSize) {
	if o.Searched != nil {
		o.Searched(assumptions.Round{What: what, States: size.States, Abstraction: &assumptions.Abstraction{Transitions: size.Transitions, Predicates: p.list()}})
	}
}

func (o Options) replay(ctx context.Context, w *flow.Witness) (*flow.Outcome, error) {
	if o.Replay != nil {
		return o.Replay(w, ctx)
	}
	return w.Replay(ctx)
}

// predicates are formulas over the variables of each location.
type predicates struct {
	at  map[*flow.Location][]*smt.Term
	all []*smt.Term
}

// add reports whether a predicate is new, even as its negation.
func (p *predicates) add(l *flow.Location, f *smt.Term) bool {
	has := func(list []*smt.Term) bool { return slices.Contains(list, f) || slices.Contains(list, smt.Not(f)) }
	if f.IsConst() || has(p.at[l]) {
		return false
	}
	if p.at == nil {
		p.at = map[*flow.Location][]*smt.Term{}
	}
	p.at[l] = append(p.at[l], f)
	if !has(p.all) {
		p.all = append(p.all, f)
	}
	return true
}

func (p *predicates) list() []string {
	texts := []string{}
	for _, f := range p.all {
		if text := f.String(); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// An Abstraction has all the behaviour of a program. Its states are locations, labelled with the
// values of their predicates, and it has a transition wherever the program may have one.
type Abstraction struct {
	Options
	Program *flow.Program

	predicates predicates
	posts      map[postKey][]*smt.Term
	guesser    *guesser
	size       graphSize // of the latest graph
}

type postKey struct {
	from       *smt.Term
	edge       *flow.Edge
	predicates int
}

// Abstract returns the coarsest abstraction.
func Abstract(p *flow.Program, opts Options) *Abstraction {
	return &Abstraction{Options: opts, Program: p, posts: map[postKey][]*smt.Term{}, guesser: newGuesser(p, opts.Solver)}
}

// post is the abstract post operator. It returns a cube for each combination of values that the
// predicates may have after an edge.
func (a *Abstraction) post(from *smt.Term, e *flow.Edge) (cubes []*smt.Term, err error) {
	targets := a.predicates.at[e.To]
	key := postKey{from, e, len(targets)}
	if cubes, ok := a.posts[key]; ok {
		return cubes, nil
	}
	earlier := beforeAll(e, targets)
	for query := smt.And(from, e.Guard); ; {
		m, err := a.Solver.Solve(query)
		if err != nil {
			return nil, err
		} else if m == nil {
			a.posts[key] = cubes
			return cubes, nil
		}
		values := m.Values(earlier...)
		cubes = append(cubes, smt.And(literals(targets, values)...))
		query = smt.And(query, smt.Not(smt.And(literals(earlier, values)...)))
		if most := cmp.Or(a.MaxStates, mostSuccessors); len(cubes) > most {
			return nil, vm.Limit(fmt.Sprintf("an abstract state of %s has more than %d successors", a.Program.Name, most))
		}
	}
}

const mostSuccessors = 4096

// literals returns the formulas, each negated unless its value is true.
func literals(formulas []*smt.Term, values []uint64) []*smt.Term {
	signed := slices.Clone(formulas)
	for i, value := range values {
		if value == 0 {
			signed[i] = smt.Not(signed[i])
		}
	}
	return signed
}

// before is [flow.Edge.Before], split into cases if that is no larger.
func before(e *flow.Edge, f *smt.Term) *smt.Term {
	f = e.Before(f)
	if split := smt.Cases(f, 32); smt.Size(split) <= smt.Size(f) {
		return split
	}
	return f
}

func beforeAll(e *flow.Edge, formulas []*smt.Term) []*smt.Term {
	earlier := make([]*smt.Term, len(formulas))
	for i, f := range formulas {
		earlier[i] = before(e, f)
	}
	return earlier
}

// Graph returns the abstraction over the program's events, minimised. A panic is a hidden step to
// [lts.Error].
func (a *Abstraction) Graph(ctx context.Context) (l *lts.LTS, err error) {
	l, a.size, err = (&system{post: a.post}).graph(ctx, a.Program, a.MaxStates)
	return l, err
}

// Predicates returns those that refinement has found so far.
func (a *Abstraction) Predicates() []string { return a.predicates.list() }
