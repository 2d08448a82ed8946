package cegar

import (
	"context"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/vm"
)

// A product is a program composed with a word of events, so that it can do no others. Its goals are the ends of the word.
type product struct {
	*flow.Program
	locations map[*flow.Location]*flow.Location // to those of the program
	edges     map[*flow.Edge]*flow.Edge
}

func newProduct(p *flow.Program, word []string, panics bool) *product {
	type place struct {
		at   *flow.Location
		done int
	}
	x := &product{&flow.Program{Name: p.Name}, map[*flow.Location]*flow.Location{}, map[*flow.Edge]*flow.Edge{}}
	made := map[place]*flow.Location{}
	var visit func(place) *flow.Location
	visit = func(from place) *flow.Location {
		if made[from] != nil {
			return made[from]
		}
		l := *from.at
		l.Edges = nil
		made[from] = &l
		x.locations[&l] = from.at
		x.Locations = append(x.Locations, &l)
		for _, e := range from.at.Edges {
			to, copied := place{e.To, from.done}, *e
			if e.Event != "" {
				to.done++
			}
			copied.From = &l
			switch {
			case e.Event != "" && (from.done == len(word) || e.Event != word[from.done]), e.To == nil && from.done < len(word):
				continue
			case e.To == nil || to.done == len(word) && !panics:
				copied.To, copied.Next = nil, nil
			default:
				copied.To = visit(to)
			}
			l.Edges = append(l.Edges, &copied)
			x.edges[&copied] = e
		}
		return &l
	}
	visit(place{p.Locations[0], 0})
	return x
}

// edge returns the program's edge for one of a product, which may be nil.
func (x *product) edge(e *flow.Edge) *flow.Edge {
	if x == nil || x.edges[e] == nil {
		return e
	}
	return x.edges[e]
}

func (x *product) location(l *flow.Location) *flow.Location {
	if x == nil || x.locations[l] == nil {
		return l
	}
	return x.locations[l]
}

// Perform returns a run that has just these events, and then a panic if one is asked for. If there
// is none it returns nil, and has refined the abstraction so that it has none either.
func (a *Abstraction) Perform(ctx context.Context, word []string, panics bool) (*flow.Witness, error) {
	x := newProduct(a.Program, word, panics)
	steps, err := a.prover(x).reach(ctx)
	return x.witness(a.Program, steps), err
}

// attempt looks for a run with these events by unrolling, and refines nothing. None reports
// that there certainly is no such run.
func (a *Abstraction) attempt(word []string) (w *flow.Witness, none bool, err error) {
	x := newProduct(a.Program, word, false)
	if newGuesser(x.Program, a.Solver).hasLoops {
		return nil, false, nil
	}
	u := newUnrolling(x.Program)
	steps, err := u.find(a.Solver, u.extend(len(x.Locations)))
	return x.witness(a.Program, steps), steps == nil && err == nil, err
}

// witness returns nil if there are no steps.
func (x *product) witness(p *flow.Program, steps []flow.Step) *flow.Witness {
	if steps == nil {
		return nil
	}
	for i := range steps {
		steps[i].Edge = x.edge(steps[i].Edge)
	}
	return p.Witness(steps)
}

// Confirm runs the real function, and returns a [vm.Limit] unless it does as the witness says.
func (a *Abstraction) Confirm(ctx context.Context, w *flow.Witness) (*flow.Outcome, error) {
	outcome, err := a.replay(ctx, w)
	if panics := w.Steps[len(w.Steps)-1].Edge.To == nil; err == nil && (outcome.Panicked != panics || !slices.Equal(outcome.Events, w.Events())) {
		return nil, vm.Limit(fmt.Sprintf("a counterexample was found, but the real %s did not do its part", a.Program.Name))
	}
	return outcome, err
}
