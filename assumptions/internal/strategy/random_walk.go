package strategy

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm/lts"
)

const (
	walkEffort = 1 << 20
	// shorteningEffort bounds each search for a shorter trace than a random one.
	shorteningEffort = 1 << 20
)

// randomWalk looks for a failure along random paths. A wide system often has one that is common,
// and yet too deep for a breadth-first search. Finding none gives [lts.ErrLimit].
func (p *Prover) randomWalk(ctx context.Context, system []proof.Component) (Answer, error) {
	graphs := graphsOf(system)
	out, err := p.do(ctx, subcheck.Job{Kind: subcheck.RandomWalk, Graphs: graphs, Effort: walkEffort})
	if err != nil {
		return Answer{}, err
	}
	// Most of a random path is beside the point. Search with only the labels of the components
	// that moved last, and with more of them until it fails.
	users := newFrontier(system).users
	allowed, moved, next := labelSet{}, map[*member]bool{}, 1
	for i, label := range slices.Backward(out.Trace) {
		narrowest := slices.MinFunc(users[label], func(a, b *member) int { return len(a.Graph.Alphabet()) - len(b.Graph.Alphabet()) })
		if !moved[narrowest] {
			moved[narrowest] = true
			maps.Copy(allowed, setOf(narrowest.Graph.Alphabet()))
		}
		if len(moved) < next && i > 0 {
			continue
		}
		next = 2 * len(moved)
		barred := slices.DeleteFunc(slices.Sorted(maps.Keys(users)), func(label string) bool { return allowed[label] })
		short, err := p.do(ctx, subcheck.Job{Kind: subcheck.Search, Graphs: append([]*lts.LTS{automata.Stop(barred)}, graphs...), Effort: shorteningEffort})
		if errors.Is(err, lts.ErrLimit) {
			break
		} else if err != nil || short.Fails {
			return Answer{Trace: short.Trace}, err
		}
	}
	return Answer{Trace: out.Trace}, nil
}
