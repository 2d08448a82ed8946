package strategy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file folds components into the property: it composes the two, hides what no later
// component shares, and minimises. After each component, what is left of the property is the
// weakest assumption about the others, kept as the words that lead to Error. The goal
// holds once there are none, and fails once the empty word is one.

const (
	// firstEffort is the least that a step may cost before it is put aside.
	firstEffort = 1 << 14
	// worthBatching is the effort of a step from which it pays to fold several components at once.
	worthBatching = 1 << 13
	// laterStart is the effort after which other orders are tried, and horizon how many steps
	// ahead they are compared.
	laterStart = 1 << 17
	horizon    = 32
)

// A fold is the state of one such proof.
type fold struct {
	*Prover
	*frontier
	goal  Goal
	steps []foldStep

	// effort is what the next step may cost, and spent what all have cost.
	effort, spent int
	// batch is how many components to fold next, or 0 if they go one by one. After a batch that
	// did not pay, there is a pause, which grows.
	batch, pause, lastPause int
}

// A foldStep is some components, and the assumption after them.
type foldStep struct {
	members []*member
	classed
	keeps  labelSet // the labels that it shares with later components
	effort int
}

// Weakest folds one component at a time.
func (p *Prover) Weakest(ctx context.Context, g Goal) (Answer, error) {
	return p.fold(ctx, g, 0, narrow, deep, hubs)
}

// Fold is [Prover.Weakest], but folds several components at once where that pays.
func (p *Prover) Fold(ctx context.Context, g Goal) (Answer, error) {
	return p.fold(ctx, g, 2, narrow, deep, hubs)
}

// fold has a fold for each policy, and always goes on with the one that looks cheapest. So an
// order that blows up is left, and a poor start costs little. The later policies start as if
// they had already spent some effort, so that a small goal never tries them.
func (p *Prover) fold(ctx context.Context, g Goal, batch int, policies ...policy) (Answer, error) {
	var folds []*fold
	for i, policy := range policies {
		folds = append(folds, &fold{Prover: p, goal: g, frontier: &frontier{policy: policy}, batch: batch, spent: min(i, 1) * laterStart})
	}
	for len(folds) > 0 {
		f := slices.MinFunc(folds, func(a, b *fold) int { return cmp.Compare(a.estimate(), b.estimate()) })
		switch err := f.advance(ctx); {
		case errors.Is(err, lts.ErrLimit):
			folds = slices.DeleteFunc(folds, func(other *fold) bool { return other == f })
		case err != nil:
			return Answer{}, err
		case f.last().graph.Fails():
			trace, err := f.explain(ctx)
			return Answer{Trace: trace}, err
		case len(f.steps) > 1 && f.last().graph.Transitions() == 0:
			return Answer{Proof: f.proof(g)}, nil
		}
	}
	return Answer{}, p.exceeded()
}

// estimate is the effort so far, and that of a few more components at the latest price.
func (f *fold) estimate() int {
	if len(f.steps) < 3 {
		return f.spent
	}
	return f.spent + f.last().effort/len(f.last().members)*min(horizon, len(f.members)-f.taken)
}

// advance takes a step, or else allows the next try more effort.
func (f *fold) advance(ctx context.Context) error {
	step, err := f.next(ctx)
	if errors.Is(err, errTooCostly) {
		f.effort *= 4
		return nil
	} else if err != nil {
		return err
	}
	for _, m := range step.members {
		f.commit(m)
	}
	f.steps = append(f.steps, step)
	f.effort = max(firstEffort, 16*step.graph.Transitions(), 2*step.effort)
	switch n := len(step.members); {
	case n == 1:
		f.round(step.graph.States(), "folded %s%s", step.members[0].Name, f.policy)
	case n > 1:
		f.round(step.graph.States(), "folded %s and %d more%s", step.members[0].Name, n-1, f.policy)
	case f.goal.Property.Name != "":
		f.round(step.graph.States(), "began with %s%s", f.goal.Property.Name, f.policy)
	}
	return nil
}

func (f *fold) last() *foldStep { return &f.steps[len(f.steps)-1] }

func (f *fold) alphabet() labelSet { return setOf(f.last().classes...) }

// try works out a step, but does not take it.
func (f *fold) try(ctx context.Context, members []*member, effort int) (foldStep, error) {
	step := foldStep{members: members, keeps: maps.Clone(f.last().keeps)}
	var parts []classed
	for _, m := range members {
		f.take(m)
		defer f.putBack(m)
		parts = append(parts, m.classed)
		maps.Copy(step.keeps, setOf(m.Graph.Alphabet()))
	}
	maps.DeleteFunc(step.keeps, func(label string, _ bool) bool { return !f.needs(label) })
	graphs, kept, classes := align(append(parts, f.last().classed), f.needs)
	out, err := f.do(ctx, subcheck.Job{Kind: subcheck.Failures, Graphs: graphs, Keep: kept, Effort: effort})
	f.spent += max(out.Effort, f.last().graph.Transitions())
	if out.Exceeded && effort > 0 && (f.Limit == 0 || out.States < f.Limit) {
		f.spent, err = f.spent+max(0, effort-out.Effort), errTooCostly
	}
	if err != nil {
		return foldStep{}, err
	}
	step.graph, step.effort = out.Graph, out.Effort
	for _, label := range out.Graph.Alphabet() {
		step.classes = append(step.classes, classes[label])
	}
	step.classed = step.merged(true)
	return step, nil
}

// errTooCostly says that a job needs more effort than it was allowed.
var errTooCostly = errors.New("too much effort")

// next finds the next step. The first only brings the property into its minimal form.
func (f *fold) next(ctx context.Context) (foldStep, error) {
	if f.steps == nil {
		policy, property := f.policy, f.goal.Property.Graph
		f.frontier = newFrontier(f.goal.Others)
		f.policy = policy
		f.steps = []foldStep{{classed: classify(property), keeps: setOf(property.Alphabet())}}
		return f.try(ctx, nil, 0)
	}
	if step, ok, err := f.tryBatch(ctx); ok || err != nil {
		return step, err
	}
	next := f.candidates(f.alphabet())
	if next == nil {
		return foldStep{}, lts.ErrLimit
	}
	return f.try(ctx, []*member{next[0].member}, f.effort)
}

// tryBatch folds several like components at once, where a large assumption makes each step
// costly. That must cost less than folding them in turn, and leave the assumption as small.
func (f *fold) tryBatch(ctx context.Context) (step foldStep, ok bool, err error) {
	last := f.last()
	f.pause--
	if f.batch == 0 || f.pause > 0 || last.effort < worthBatching || len(last.members) == 0 {
		return step, false, nil
	}
	var members []*member
	alphabet := f.alphabet()
	for len(members) < f.batch {
		next := f.candidates(alphabet)
		if next == nil || next[0].Graph.Transitions() > 2*last.members[0].Graph.Transitions() {
			break
		}
		f.pass(alphabet, next[0].member)
		members = append(members, next[0].member)
	}
	for _, m := range members {
		f.putBack(m)
	}
	if len(members) < 2 {
		return step, false, nil
	}
	step, err = f.try(ctx, members, last.effort/len(last.members)*len(members))
	if size := last.graph.States(); err == nil && step.graph.States() <= size+size/8+2*len(members) {
		f.batch *= 2
		return step, true, nil
	}
	f.batch /= 2
	if f.batch < 2 || len(last.members) == 1 {
		f.lastPause = 2*f.lastPause + 1
		f.batch, f.pause = 2, f.lastPause
	}
	if errors.Is(err, errTooCostly) || errors.Is(err, lts.ErrLimit) {
		err = nil
	}
	return step, false, err
}

// proof returns the chain of premises. Each step assumes its own result, and guarantees that
// of the step before.
func (f *fold) proof(g Goal) *Node {
	var below []*Node
	for i := len(f.steps) - 1; i > 1; i-- {
		n, before := &Node{Assumes: below}, f.steps[i-1].classed
		for _, m := range f.steps[i].members {
			n.Components = append(n.Components, m.Name)
		}
		n.Guarantee = func() (*lts.LTS, error) {
			return classed{automata.Assumption(before.graph), before.classes}.expanded(nil), nil
		}
		below = []*Node{n}
	}
	return g.premise(nil, below...)
}

// explain goes back through the steps. Each finds how its components, and the assumption
// before it, fail on the word that the later ones perform.
func (f *fold) explain(ctx context.Context) (trace []string, err error) {
	for i := len(f.steps) - 1; i > 0; i-- {
		step := f.steps[i]
		word := step.keeps.project(trace)
		used := setOf(word)
		wanted := func(label string) bool { return used[label] || !step.keeps[label] }
		graphs := []*lts.LTS{automata.Word(slices.Sorted(maps.Keys(step.keeps)), word, false)}
		for _, m := range step.members {
			graphs = append(graphs, m.expanded(wanted))
		}
		own, fails, err := f.search(ctx, append(graphs, f.steps[i-1].expanded(wanted))...)
		if err != nil {
			return nil, err
		}
		if !fails {
			return nil, fmt.Errorf("internal error: %q does not break the assumption that refuses it", word)
		}
		trace = step.keeps.interleave(trace, own)
	}
	return trace, nil
}
