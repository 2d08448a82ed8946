// Package subcheck has the jobs that a compositional proof is made of. A job and its
// outcome are plain data that encoding/json keeps whole, and running one needs nothing
// else, so it could as well be done on another machine.
package subcheck

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/symmetry"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Kind says what a job finds out about the product of its graphs.
type Kind string

// The kinds of job.
const (
	// Search looks for a shortest way to Error. It starts quickly.
	Search Kind = "search"
	// Explore does the same with the VM, which is faster in the long run. It uses symmetry reduction.
	Explore Kind = "explore"
	// Compose gives the product itself, in which only the kept labels are visible. A state from
	// which hidden steps lead to Error is Error.
	Compose Kind = "compose"
	// RandomWalk tries random paths until one fails, or it has exceeded its effort.
	RandomWalk Kind = "random walk"
	// Traces gives the minimal deterministic graph with the same traces over the kept labels.
	Traces Kind = "traces"
	// Failures is Traces without the edges after which Error cannot be reached. It is the
	// error LTS of the weakest assumption.
	Failures Kind = "failures"
)

// A Job is about graphs that meet on the labels that they share. It is fastest with the
// largest graph last.
type Job struct {
	Kind   Kind
	Graphs []*lts.LTS
	Keep   []string `json:",omitempty"`
	// Limit bounds the states of each graph on the way, and Effort the work. 0 is no bound.
	Limit, Effort int `json:",omitempty"`
	Workers       int `json:",omitempty"` // of Explore
}

// An Outcome is the answer to a job, unless that has Exceeded a bound.
type Outcome struct {
	Exceeded bool
	// Fails says that a search has found a way to Error, whose visible labels are the Trace.
	Fails bool
	Trace []string `json:",omitempty"`
	Graph *lts.LTS `json:",omitempty"`
	// States is the size of the largest graph on the way, and Effort counts the work done.
	States, Effort int
}

// Run does a job. If the context ends, the outcome still tells how far it came.
func Run(ctx context.Context, j Job) (Outcome, error) {
	r := &run{Job: j, ctx: ctx}
	var err error
	switch j.Kind {
	case Search:
		err = r.search()
	case RandomWalk:
		err = r.randomWalk()
	case Explore:
		err = r.explore()
	case Compose, Traces, Failures:
		err = r.abstract()
	default:
		err = fmt.Errorf("there is no job of the kind %q", j.Kind)
	}
	if r.product != nil {
		r.out.States = max(r.out.States, r.product.States())
	}
	if r.out.Exceeded = errors.Is(err, lts.ErrLimit); r.out.Exceeded {
		err = nil
	}
	return r.out, err
}

type run struct {
	Job
	ctx     context.Context
	product *assembly.Product
	out     Outcome
	polls   int
}

func (r *run) compose(show func(string) string) {
	graphs := make([]assembly.Graph, len(r.Graphs))
	for i, g := range r.Graphs {
		graphs[i] = g
	}
	r.product = assembly.NewProduct(graphs, show)
}

// spend counts the work of expanding a state. A step costs more the wider a state is.
func (r *run) spend(steps []assembly.Step) error {
	r.out.Effort += len(r.Graphs)/4 + (1+len(steps))*(1+len(r.Graphs)/32)
	if r.Limit > 0 && r.product.States() > r.Limit || r.Effort > 0 && r.out.Effort > r.Effort {
		return lts.ErrLimit
	}
	r.polls++
	if r.polls%64 == 1 {
		return r.ctx.Err()
	}
	return nil
}

func (r *run) explore() error {
	counted := symmetry.Count(r.Graphs)
	result, err := vm.Search(r.ctx, automata.Product(counted.Graphs), vm.Options{Workers: r.Workers, MaxStates: r.Limit})
	if err != nil {
		return err
	}
	r.out.States, r.out.Effort = result.States, result.Transitions
	switch {
	case len(result.Violations) > 0:
		r.out.Fails = true
		r.out.Trace = counted.Trace(slices.DeleteFunc(result.Violations[0].Labels(), func(label string) bool { return label == vm.Tau }))
	case result.Incomplete != "" && r.ctx.Err() != nil:
		return r.ctx.Err()
	case result.Incomplete != "":
		return lts.ErrLimit
	}
	return nil
}
