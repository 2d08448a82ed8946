package compositional

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A system is a model as a proof sees it.
type system struct {
	*assembly.Assembly
	pieces     []*assembly.Piece
	components []proof.Component // one for each piece
	largest    Size
}

// takeApart gives each part as the minimal automaton of its traces over the labels that it
// shares. Parts that cannot be explored apart are one component, named by all their names.
func (p Problem) takeApart(ctx context.Context, a *assembly.Assembly) (*system, error) {
	s := &system{Assembly: a}
	p.Built = nil
	r := p.minimisation(a, lts.Branching, func(*assembly.Action) string { return vm.Tau }, &s.largest)
	if err := r.ExploreAll(ctx); err != nil {
		return s, err
	}
	s.pieces = slices.SortedFunc(slices.Values(r.Current), func(p, q *assembly.Piece) int { return slices.Min(p.Parts) - slices.Min(q.Parts) })
	for i, piece := range s.pieces {
		traces, err := a.Generate(ctx, []*assembly.Piece{piece}, func(name string) string { return name }, 0)
		if err == nil {
			err = traces.Minimise(ctx, lts.WeakTrace, 1000+4*piece.LTS().States())
		}
		if err == nil {
			s.pieces[i] = traces
		} else if !errors.Is(err, lts.ErrLimit) { // else determinising would cost more than it saves
			return s, err
		}
	}
	s.components = componentsOf(a, s.pieces)
	return s, nil
}

// componentsOf names each piece by all its parts.
func componentsOf(a *assembly.Assembly, pieces []*assembly.Piece) (components []proof.Component) {
	var names []string
	for _, piece := range pieces {
		names = append(names, strings.Join(slices.Sorted(slices.Values(a.Names(piece))), " || "))
	}
	for i, name := range assembly.Distinct(names) {
		components = append(components, proof.Component{Name: name, Graph: pieces[i].LTS()})
	}
	return components
}

// smallPart is the most states of a part that is cheap to explore by itself.
const smallPart = 1024

// hasSmallParts reports whether a model has several parts, all of them small.
func hasSmallParts(a *assembly.Assembly) bool {
	return len(a.Pieces) > 1 && !slices.ContainsFunc(a.Pieces, func(p *assembly.Piece) bool {
		seen := map[int32]bool{0: true, lts.Error: true}
		for queue := []int32{0}; len(queue) > 0 && len(seen) <= smallPart; queue = queue[1:] {
			for _, e := range p.Edges(queue[0]) {
				if !seen[e.To] {
					seen[e.To] = true
					queue = append(queue, e.To)
				}
			}
		}
		return len(seen) > smallPart
	})
}

func (s *system) hashes() map[string]string {
	hashes := map[string]string{}
	for _, c := range s.components {
		hashes[c.Name] = proof.Hash(c.Graph)
	}
	return hashes
}
