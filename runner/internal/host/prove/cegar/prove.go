package cegar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/vm"
)

// A Result has a Witness with its Outcome if a function can panic, and else its Invariant.
type Result struct {
	Invariant []Fact
	Witness   *flow.Witness
	Outcome   *flow.Outcome
}

// A Fact holds whenever control is at a location.
type Fact struct {
	At      *flow.Location
	Formula *smt.Term
}

// Prove decides whether a program can panic. An open answer is a [vm.Limit].
func Prove(ctx context.Context, program *flow.Program, opts Options) (*Result, error) {
	result, p := &Result{}, Abstract(program, opts).prover(nil)
	p.onRound = opts.report
	p.accept = func(steps []flow.Step) (bool, error) {
		w := program.Witness(steps)
		outcome, err := opts.replay(ctx, w)
		if err != nil || !outcome.Panicked {
			return false, err
		}
		result.Witness, result.Outcome = w, outcome
		return true, nil
	}
	steps, err := p.reach(ctx)
	if err == nil && steps == nil && p.bound == 0 {
		result.Invariant, err = p.certify()
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// A prover refines an abstraction until it shows whether a goal can be reached. The goals are the
// edges without a target in the guesser's program, which is the abstraction's or a product of it.
type prover struct {
	*Abstraction
	guesser *guesser
	product *product // or nil
	// accept tests a run that seems to reach a goal.
	accept  func([]flow.Step) (bool, error)
	onRound func(what string, p *predicates, size graphSize)

	regions     []region            // of the latest search
	skipped     map[*flow.Edge]bool // goals that are passed over, as when a run of the real function has not confirmed one
	unconfirmed error               // why the latest of them was skipped
	// plainRefinements counts the refinements that did no more than rule out one path.
	plainRefinements int
	tried            map[*flow.Edge]int // with what effort an invariant was last sought
	// bound, if not 0, is a length that no run exceeds, and up to which none reaches a goal.
	bound           int
	longerRunEffort int
}

// prover returns one that is silent and accepts any run. The product may be nil.
func (a *Abstraction) prover(x *product) *prover {
	p := &prover{Abstraction: a, guesser: a.guesser, product: x, accept: func([]flow.Step) (bool, error) { return true, nil }, onRound: func(string, *predicates, graphSize) {}}
	p.skipped, p.tried = map[*flow.Edge]bool{}, map[*flow.Edge]int{}
	if x != nil {
		p.guesser = newGuesser(x.Program, a.Solver)
	}
	return p
}

// reach returns a run to a goal, or nil if there is none.
func (p *prover) reach(ctx context.Context) ([]flow.Step, error) {
	for round := 1; ; round++ {
		if err := p.CheckRound(round); err != nil {
			return nil, err
		}
		s := &system{post: func(from *smt.Term, e *flow.Edge) ([]*smt.Term, error) {
			if p.skipped[e] {
				return nil, nil
			}
			return p.post(from, p.product.edge(e))
		}}
		path, size, err := s.search(ctx, p.guesser.Program, p.MaxStates)
		searched, what := p.predicates, "no panic is reachable"
		var steps []flow.Step
		if err == nil && path != nil {
			steps, what, err = p.examine(ctx, path)
			what = fmt.Sprintf("the path to %s %s", filepath.Base(path[len(path)-1].Place), what)
		}
		if errors.Is(err, smt.ErrUnknown) { // random runs may find what the solver cannot
			if steps, _ = p.test(p.guesser.sample(ctx, p.effort()+2)); steps != nil {
				what, err = "the solver gives up, but a sample run panics", nil
			}
		}
		if err != nil {
			return nil, err
		}
		p.onRound(what, &searched, size)
		if steps != nil {
			return steps, nil
		} else if path == nil || p.bound > 0 {
			p.regions = s.regions
			return nil, p.unconfirmed
		}
	}
}

// examine returns a run to a goal, or else makes sure that the path is not found again.
func (p *prover) examine(ctx context.Context, path []*flow.Edge) (steps []flow.Step, what string, err error) {
	steps, feasible, err := follow(p.Solver, path)
	if err != nil {
		return nil, "", err
	}
	goal := path[len(path)-1]
	if steps != nil {
		if steps, err = p.test(steps); steps == nil {
			return nil, "is not confirmed", err
		}
		return steps, "is real", nil
	}
	effort := p.effort()
	if p.product != nil { // the component may never take the edge, whatever the word
		if found, err := p.generalise(ctx, p.Abstraction.guesser, p.product.edge(path[feasible]), effort); found || err != nil {
			return nil, "", err
		}
	}
	// In a product with a word there is mostly one path, and then plain interpolation is quicker.
	if p.guesser.hasLoops && (p.product == nil || revisits(path)) {
		if steps, err = p.test(p.guesser.sample(ctx, effort)); steps != nil || err != nil {
			return steps, "is spurious, but a sample run panics", err
		}
		if found, err := p.generalise(ctx, p.guesser, goal, effort); found || err != nil {
			return nil, "is spurious, however often its loops go round", err
		}
		if steps, err = p.findLongerRun(ctx, path, effort); steps != nil || err != nil {
			return steps, "is spurious, but a longer one is real", err
		}
	}
	if p.skipped[goal] {
		return nil, "is spurious, and a longer one is not confirmed", nil
	} else if p.bound > 0 {
		return nil, fmt.Sprintf("is spurious; no run has more than %d steps, and none panics", p.bound), nil
	}
	if p.product == nil || revisits(path) {
		p.plainRefinements++
	}
	return nil, "is spurious", p.interpolate(path[:feasible+1])
}

// revisits reports whether a path goes round a loop.
func revisits(path []*flow.Edge) bool {
	seen := map[*flow.Location]bool{}
	return slices.ContainsFunc(path, func(e *flow.Edge) bool {
		seen[e.From] = true
		return seen[e.To]
	})
}

// effort grows as refinement fails to converge.
func (p *prover) effort() int {
	i, _ := slices.BinarySearch([]int{0, 4, 12, 32}, p.plainRefinements)
	return i + 1
}

// test returns the steps if they are accepted. If not, their goal is skipped from now on, and the
// result can no longer be a proof.
func (p *prover) test(steps []flow.Step) ([]flow.Step, error) {
	if steps == nil || p.skipped[steps[len(steps)-1].Edge] {
		return nil, nil
	}
	goal, total := steps[len(steps)-1].Edge, 0.0
	for _, step := range steps {
		total += float64(step.Times)
	}
	why := fmt.Sprintf("a panic is possible after %.3g rounds of loops, which are too many to confirm it by a run", total)
	if total <= 4*mostIterations {
		if ok, err := p.accept(steps); err != nil {
			return nil, err
		} else if ok {
			return steps, nil
		}
		why = "a panic seems possible, but a run of the real function did not end in it"
		if p.Program.Loose {
			why = "a panic is possible if the values that are not followed can be anything, but a run of the real function did not end in it"
		}
	}
	p.skipped[goal], p.unconfirmed = true, vm.Limit(goal.Place+": "+why)
	return nil, nil
}

// generalise looks for interpolants that are inductive, and so rule out every path to an edge.
func (p *prover) generalise(ctx context.Context, g *guesser, e *flow.Edge, effort int) (bool, error) {
	if p.tried[e] >= effort {
		return false, nil
	}
	p.tried[e] = effort
	if found, err := g.disable(ctx, e, effort); !found {
		return false, err
	}
	if p.product == nil { // predicates that only unrolled a loop are no longer needed
		p.predicates, p.posts = predicates{}, map[postKey][]*smt.Term{}
	}
	for _, fact := range g.facts {
		p.learn(fact.At, fact.Formula)
	}
	p.tried[e] = mostEffort
	return true, nil
}

const mostEffort = 100

// learn adds a predicate, and reports whether it is new.
func (p *prover) learn(l *flow.Location, f *smt.Term) (added bool) {
	if f == smt.False { // the location is never reached, as the predicates before it show
		return false
	}
	return p.predicates.add(p.product.location(l), f)
}

// findLongerRun looks for a run that goes round loops more often than the path.
func (p *prover) findLongerRun(ctx context.Context, path []*flow.Edge, effort int) ([]flow.Step, error) {
	if p.longerRunEffort >= effort {
		return nil, nil
	}
	p.longerRunEffort = effort
	g := p.guesser
	finders := []func() ([]flow.Step, error){
		func() (steps []flow.Step, _ error) {
			if p.product == nil && effort == 1 {
				steps, p.bound = g.enumerate(ctx)
			}
			return steps, nil
		},
		func() ([]flow.Step, error) { return g.concolic(effort) },
		func() ([]flow.Step, error) { return g.accelerate(path, effort, mostIterations) },
		func() ([]flow.Step, error) { return g.sampleLong(ctx, effort), nil },
		func() (steps []flow.Step, err error) {
			if p.product == nil {
				steps, p.bound, err = g.decideByUnrolling(effort)
			}
			return steps, err
		},
		func() ([]flow.Step, error) { return g.unroll(effort) },
	}
	if effort > 1 { // a run too long to confirm at least explains why there is no proof
		finders = append(finders, func() ([]flow.Step, error) { return g.accelerate(path, effort, math.MaxUint64) })
	}
	for _, find := range finders {
		steps, err := find()
		if err == nil || errors.Is(err, smt.ErrUnknown) {
			steps, err = p.test(steps)
		}
		if steps != nil || err != nil || p.bound > 0 {
			return steps, err
		}
	}
	return nil, nil
}

// certify returns the reachable regions as an invariant, after checking by new queries that each
// edge keeps it and that it allows no panic.
func (p *prover) certify() (facts []Fact, err error) {
	cubes := map[*flow.Location][]*smt.Term{}
	for _, r := range p.regions {
		cubes[r.at] = append(cubes[r.at], r.formula)
	}
	for _, l := range p.Program.Locations[1:] {
		facts = append(facts, Fact{l, union(cubes[l])})
	}
	return facts, CheckInvariant(p.Solver, p.Program, facts)
}

// CheckInvariant returns a [vm.Limit] unless the facts are inductive, and rule out every panic.
func CheckInvariant(s *smt.Solver, p *flow.Program, facts []Fact) error {
	invariant := map[*flow.Location]*smt.Term{nil: smt.False}
	for _, fact := range facts {
		invariant[fact.At] = fact.Formula
	}
	invariant[p.Locations[0]] = smt.True
	for _, l := range p.Locations {
		for _, e := range l.Edges {
			kept, err := s.Implies(smt.And(cmp.Or(invariant[l], smt.True), e.Guard), before(e, cmp.Or(invariant[e.To], smt.True)))
			if err != nil {
				return err
			} else if !kept {
				return vm.Limit(fmt.Sprintf("the invariant is not inductive after %s, which is a defect of Proviso or of z3", l.Name))
			}
		}
	}
	return nil
}

// union returns a short formula for a disjunction of cubes.
func union(cubes []*smt.Term) *smt.Term {
	if len(cubes) == 0 {
		return smt.False
	}
	var common []*smt.Term
	for _, literal := range smt.Conjuncts(cubes[0]) {
		if !slices.ContainsFunc(cubes, func(c *smt.Term) bool { return !slices.Contains(smt.Conjuncts(c), literal) }) {
			common = append(common, literal)
		}
	}
	rest := make([]*smt.Term, len(cubes))
	for i, c := range cubes {
		rest[i] = smt.And(slices.DeleteFunc(slices.Clone(smt.Conjuncts(c)), func(l *smt.Term) bool { return slices.Contains(common, l) })...)
	}
	return smt.And(append(common, smt.Or(rest...))...)
}
