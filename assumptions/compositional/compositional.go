// Package compositional works on a network part by part, so that the state space of the
// whole need never be built.
//
// [Verify], with [Verification] and [Verdict], is for users. The rest serves the command, and
// may change.
package compositional

import (
	"context"
	"errors"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Strategy says which parts are composed and minimised before the whole.
type Strategy string

// The strategies.
const (
	Whole Strategy = "whole" // none
	Leaf  Strategy = "leaf"  // each part
	Node  Strategy = "node"  // each part, and each composition in the model
	Smart Strategy = "smart" // the groups that hide the most and interleave the least
)

// A Problem is a model, and the order in which to compose and minimise its parts.
type Problem struct {
	Model    vm.Model
	Strategy Strategy
	// Of the Search options, only the monitors, the filters, StepTimeout and MaxMemory
	// apply. MaxStates bounds each graph.
	Search vm.Options
	// Built, if not nil, is called for each group of parts that has been composed.
	Built func(name string, product, minimal Size)
}

// A Size measures a graph.
type Size struct{ States, Transitions int }

func sizeOf(l *lts.LTS) Size { return Size{l.States(), l.Transitions()} }

// open takes the model apart, and calls work on the pieces within the budget of memory. Any
// limit gives a [vm.Limit].
func (p Problem) open(ctx context.Context, work func(context.Context, *assembly.Assembly) error) error {
	ctx, stop := vm.WithMemoryBudget(ctx, p.Search.MaxMemory)
	defer stop()
	err := assembly.Open(ctx, p.Model, p.Search, func(a *assembly.Assembly) error { return work(ctx, a) })
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return vm.Stopped(ctx)
	}
	return err
}

// A minimisation is the compositional minimisation of one model. It notes its largest graph.
type minimisation struct {
	*assembly.Minimisation
	assembly *assembly.Assembly
	built    func(piece *assembly.Piece, product *lts.LTS)
}

func (p Problem) minimisation(a *assembly.Assembly, by lts.Equivalence, class func(*assembly.Action) string, largest *Size) minimisation {
	r := minimisation{&assembly.Minimisation{Limit: p.Search.MaxStates}, a, func(piece *assembly.Piece, product *lts.LTS) {
		for _, l := range []*lts.LTS{product, piece.LTS()} {
			if l.States() > largest.States {
				*largest = sizeOf(l)
			}
		}
		if p.Built != nil {
			p.Built(piece.Name, sizeOf(product), sizeOf(piece.LTS()))
		}
	}}
	r.Class = func(name string) string { return class(a.Action(name)) }
	r.Merge = func(ctx context.Context, group []*assembly.Piece, show func(string) string, budget int) (*assembly.Piece, error) {
		piece, err := a.Generate(ctx, group, show, budget)
		if err != nil {
			return nil, err
		}
		product := piece.LTS()
		if err := piece.Minimise(ctx, by, budget); err != nil {
			return nil, err
		}
		r.built(piece, product)
		return piece, nil
	}
	r.Begin(a.Pieces)
	return r
}

// generate returns the product of all the pieces, without minimising anything.
func generate(ctx context.Context, r minimisation) (*assembly.Piece, error) {
	whole, err := r.assembly.Generate(ctx, r.Current, r.Show(r.Current), r.Limit)
	if err != nil {
		return nil, r.Explain(err, r.Current)
	}
	r.built(whole, whole.LTS())
	return whole, nil
}

// apply returns the whole, minimised.
func (s Strategy) apply(ctx context.Context, r minimisation) (*assembly.Piece, error) {
	var err error
	switch s {
	case Whole:
	case Leaf:
		err = r.Leaves(ctx)
	case Node:
		if err = r.Leaves(ctx); err == nil {
			err = r.Nodes(ctx, r.assembly.Groups())
		}
	case Smart:
		err = r.Smart(ctx)
	default:
		err = errors.New("there is no strategy " + string(s))
	}
	if err != nil {
		return nil, err
	}
	return r.Finish(ctx)
}
