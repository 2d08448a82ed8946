package strategy

import (
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file has assume-guarantee abstraction refinement. Each component, beside the abstraction
// of the later ones, is abstracted for the earlier ones, so no product has more than one
// component. A counterexample goes down this chain while it is real. Where it is not, it splits
// that abstraction, and the component before must find another way.

// A stage is a component, and what it and the later ones guarantee.
type stage struct {
	proof.Component
	guarantee *lts.LTS // nil allows everything
	// experiments define the abstraction. They are kept when the graph that it is made from changes.
	experiments []experiment
	trace       []string // of the property and the earlier components, for it to follow
}

// A refinement is the state of one such proof.
type refinement struct {
	*Prover
	stages    []stage
	firstUser map[string]int // by label: the first stage that has it, or 0 for the property
	needed    labelSet       // the labels that abstractions may show
}

// Refine uses the asymmetric rule, with abstractions of the later components as assumptions.
func (p *Prover) Refine(ctx context.Context, g Goal) (Answer, error) {
	order := g.ordered()
	r := &refinement{Prover: p, firstUser: map[string]int{}, needed: setOf(g.Property.Graph.Alphabet())}
	r.stages = make([]stage, len(order)+2) // those after the last component guarantee nothing
	for i, c := range slices.Backward(order) {
		r.stages[i].Component = c
		for _, label := range c.Graph.Alphabet() {
			r.firstUser[label] = i
			if r.needed[label] {
				r.firstUser[label] = 0
			}
		}
	}
	for depth := 0; depth == 0 || depth < len(order); {
		var trace []string
		var found bool
		var err error
		if depth == 0 {
			trace, found, err = p.search(ctx, append(r.graphs(0), g.Property.Graph)...)
		} else {
			trace, found, err = r.follow(ctx, depth)
		}
		switch {
		case err != nil:
			return Answer{}, err
		case found:
			depth++
			r.stages[depth].trace = trace
		case depth == 0:
			return Answer{Proof: g.premise(order[:min(1, len(order))], r.premises()...)}, nil
		default:
			depth--
		}
	}
	return Answer{Trace: r.stages[max(1, len(order))].trace}, nil
}

// graphs returns a stage's component and its assumption, as far as it has them.
func (r *refinement) graphs(depth int) []*lts.LTS {
	return slices.DeleteFunc([]*lts.LTS{r.stages[depth].Graph, r.stages[depth+1].guarantee}, func(l *lts.LTS) bool { return l == nil })
}

// follow interleaves a stage's steps with its trace. If it has none that fit, it refines its
// guarantee so that this refuses the trace.
func (r *refinement) follow(ctx context.Context, depth int) (trace []string, can bool, err error) {
	t, graphs := &r.stages[depth], r.graphs(depth)
	shared := slices.DeleteFunc(labelsOf(graphs), func(label string) bool { return r.firstUser[label] >= depth })
	own, can, err := r.perform(ctx, shared, t.trace, graphs...)
	if err != nil || can {
		return setOf(shared).interleave(own, t.trace), can, err
	}
	alphabet := r.needed.project(shared)
	for len(alphabet) < len(shared) {
		if own, can, err = r.perform(ctx, alphabet, t.trace, graphs...); err != nil {
			return nil, false, err
		} else if !can {
			break
		}
		r.needed.widen(alphabet, shared, own, t.trace)
		alphabet = r.needed.project(shared)
	}
	return nil, false, r.split(ctx, t, setOf(alphabet), graphs)
}

// split abstracts a stage anew, with one more experiment: the shortest part of its trace that it
// cannot perform.
func (r *refinement) split(ctx context.Context, t *stage, alphabet labelSet, graphs []*lts.LTS) error {
	concrete, err := r.abstract(ctx, subcheck.Traces, alphabet, graphs...)
	if err != nil {
		return err
	}
	blocks, word := newPartition(concrete), alphabet.project(t.trace)
	performed := sort.Search(len(word), func(i int) bool { return !blocks.passes(experiment{alphabet, word[:i+1]}) })
	t.experiments = append(t.experiments, experiment{alphabet, word[:performed+1]})
	for _, p := range t.experiments {
		if err := ctx.Err(); err != nil {
			return err
		}
		blocks.split(p)
	}
	// Made deterministic, a quotient can be far larger than what it abstracts.
	out, err := r.do(ctx, subcheck.Job{Kind: subcheck.Traces, Graphs: []*lts.LTS{blocks.quotient()}, Keep: concrete.Alphabet(), Limit: concrete.States()})
	if errors.Is(err, lts.ErrLimit) {
		t.guarantee = concrete
		r.round(concrete.States(), "abstraction from %s on: exact, over %d labels", t.Name, len(alphabet))
		return nil
	} else if err != nil {
		return err
	}
	t.guarantee = out.Graph
	r.round(out.Graph.States(), "abstraction from %s on: split into %d blocks, over %d labels", t.Name, blocks.count, len(alphabet))
	return nil
}

// premises returns what the first component assumes.
func (r *refinement) premises() (below []*Node) {
	for _, t := range slices.Backward(r.stages) {
		if t.guarantee != nil {
			below = []*Node{(&Node{Components: []string{t.Name}, Assumes: below}).setGuarantee(t.guarantee)}
		}
	}
	return below
}
