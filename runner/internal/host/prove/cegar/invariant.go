package cegar

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// An invariantSearch looks for an inductive invariant that disables an edge, among the
// conjunctions of clauses of a few candidates.
//
// It works back from the edge, as IC3 does. For each counterexample to induction that the solver
// shows, it conjectures the cheapest clause that excludes this state and holds in all samples. If
// there is none, every such invariant has the state, so its successor becomes a sample too.
type invariantSearch struct {
	*guesser
	goal  *flow.Edge
	width int // of a clause

	tables   map[*flow.Location]*table
	lemmas   map[*flow.Location][]*lemma
	supports map[obligation][]*lemma
	failed   bool // every such invariant allows the goal
}

type searchKey struct {
	goal  *flow.Edge
	width int
}

type lemma struct {
	Fact
	refuted, proved bool
}

// An obligation is that an edge establishes a lemma or, for the goal, cannot be taken.
type obligation struct {
	edge  *flow.Edge
	lemma *lemma
}

// An example is a counterexample to induction: a step that breaks an obligation.
type example struct {
	step     flow.Step
	from, to smt.Model
}

// disable tries to prove that an edge is never taken. If it does, it adds the lemmas to the facts.
func (g *guesser) disable(ctx context.Context, e *flow.Edge, effort int) (bool, error) {
	g.sample(ctx, effort)
	defer shortenTimeout(g.solver, effort)()
	for width := 1; width <= 3 && !g.taken[e]; width++ {
		q := g.searches[searchKey{e, width}]
		if q == nil || q.failed { // new samples may suggest new candidates
			q = &invariantSearch{guesser: g, goal: e, width: width, tables: map[*flow.Location]*table{}, lemmas: map[*flow.Location][]*lemma{}, supports: map[obligation][]*lemma{}}
			for _, fact := range g.facts {
				q.lemmas[fact.At] = append(q.lemmas[fact.At], &lemma{Fact: fact, proved: true})
			}
			g.searches[searchKey{e, width}] = q
		}
		// One that runs out of time goes on at the next effort.
		if found, err := q.run(time.Now().Add(5 * g.solver.Unit << effort)); found || err != nil {
			return found, err
		}
		if !q.failed && width > effort {
			break
		}
	}
	return false, nil
}

func (q *invariantSearch) run(deadline time.Time) (bool, error) {
	for !q.failed && time.Now().Before(deadline) {
		needed, open := q.needs()
		if open.edge == nil {
			return true, q.conclude(needed)
		}
		if err := q.discharge(open); errors.Is(err, smt.ErrUnknown) && open.lemma != nil {
			open.lemma.refuted = true
			q.table(open.lemma.At).ban(open.lemma.Formula)
		} else if errors.Is(err, smt.ErrUnknown) {
			break
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}

// needs returns the lemmas on which the goal rests, up to the first obligation that is open.
func (q *invariantSearch) needs() (needed []*lemma, open obligation) {
	for queue := []obligation{{q.goal, nil}}; len(queue) > 0; queue = queue[1:] {
		support, ok := q.supports[queue[0]]
		if !ok || slices.ContainsFunc(support, func(l *lemma) bool { return l.refuted }) {
			return needed, queue[0]
		}
		for _, l := range support {
			if !l.proved && !slices.Contains(needed, l) {
				needed = append(needed, l)
				for _, e := range q.sites[l.At].into {
					queue = append(queue, obligation{e, l})
				}
			}
		}
	}
	return needed, obligation{}
}

// failure returns the formula that says that an obligation is not met.
func (o obligation) failure() *smt.Term {
	if o.lemma == nil {
		return o.edge.Guard
	}
	return smt.And(o.edge.Guard, smt.Not(before(o.edge, o.lemma.Formula)))
}

func (q *invariantSearch) standing(l *flow.Location) (formulas []*smt.Term) {
	q.lemmas[l] = slices.DeleteFunc(q.lemmas[l], func(l *lemma) bool { return l.refuted })
	for _, l := range q.lemmas[l] {
		formulas = append(formulas, l.Formula)
	}
	return formulas
}

// support returns a model that breaks an obligation, or else notes the lemmas that meet it.
func (q *invariantSearch) support(o obligation, formulas []*smt.Term) (smt.Model, error) {
	m, core, err := q.solver.Core(o.failure(), formulas)
	if m == nil && err == nil {
		q.supports[o] = slices.DeleteFunc(slices.Clone(q.lemmas[o.edge.From]), func(l *lemma) bool { return !slices.Contains(core, l.Formula) })
	}
	return m, err
}

// discharge meets an obligation, or learns from a step that breaks it.
func (q *invariantSearch) discharge(o obligation) error {
	e, standing := o.edge, q.standing(o.edge.From)
	all := smt.And(standing...)
	i := slices.IndexFunc(q.examples[e], func(x example) bool { return (o.lemma == nil || !x.to.Holds(o.lemma.Formula)) && x.from.Holds(all) })
	if i < 0 {
		m, err := q.support(o, standing)
		if m == nil {
			return err
		}
		x := example{step: flow.Step{Edge: e, State: m.Values(e.From.Vars...), Inputs: m.Values(e.From.Inputs...), Times: 1}, from: m}
		if e.To != nil {
			x.to = smt.Assign(e.To.Vars, m.Values(e.Next...))
		}
		i = len(q.examples[e])
		q.examples[e] = append(q.examples[e], x)
	}
	x := q.examples[e][i]
	if e.From != q.Locations[0] {
		if clause := q.table(e.From).separate(x.step.State, q.width); clause != nil {
			q.lemmas[e.From] = append(q.lemmas[e.From], &lemma{Fact: Fact{e.From, clause}})
			return nil
		}
	}
	if q.failed = o.lemma == nil; !q.failed {
		q.admit(x)
	}
	return nil
}

// admit takes the state after a step as a sample, and some that follow it.
func (q *invariantSearch) admit(x example) {
	e := x.step.Edge
	v := &visit{at: q.sites[e.To], state: x.to.Values(e.To.Vars...), previous: &visit{}, step: x.step, depth: 1}
	if e.From == q.Locations[0] { // it is reachable, and worth keeping
		v.at.visits = append(v.at.visits, v)
		q.walk(v, walk{length: 50, change: q.change()})
	}
	for range 2 {
		q.walk(v, walk{length: 8, smallInputs: true, change: 1, note: func(s *site, state []uint64, next *flow.Edge) {
			q.failed = q.failed || next == q.goal
			q.table(s.Location).add(state)
			m := smt.Assign(s.Vars, state)
			for _, l := range q.lemmas[s.Location] {
				l.refuted = l.refuted || !m.Holds(l.Formula)
			}
		}})
	}
	q.table(e.To).relate()
}

// conclude keeps the lemmas as facts, less those that the others can do without.
func (q *invariantSearch) conclude(needed []*lemma) error {
	for i := len(needed) - 1; i >= 0 && len(needed) <= 20; i-- {
		spare := needed[i]
		spare.refuted = true
		current, open := q.needs()
		for ; open.edge != nil; current, open = q.needs() {
			var formulas []*smt.Term
			for _, l := range q.lemmas[open.edge.From] {
				if l.proved || !l.refuted && slices.Contains(needed, l) {
					formulas = append(formulas, l.Formula)
				}
			}
			if m, err := q.support(open, formulas); err != nil && !errors.Is(err, smt.ErrUnknown) {
				return err
			} else if m != nil || err != nil {
				spare.refuted = false
				break
			}
		}
		if spare.refuted {
			for _, l := range needed {
				l.refuted = !slices.Contains(current, l)
			}
		}
	}
	for _, l := range needed {
		if !l.refuted {
			q.facts = append(q.facts, l.Fact)
		}
	}
	return nil
}
