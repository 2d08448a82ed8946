package cegar

import (
	"context"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/lts"
)

// A region is an abstract state: those at a location in which a formula holds.
type region struct {
	at      *flow.Location
	formula *smt.Term
}

// A system is an abstraction of a program, as a component that the VM searches. It asks the
// solver for the moves of a region when the search gets there. Cancellation goes through the solver
// and not the VM, which would abandon a query that is under way.
type system struct {
	name string
	// post returns the formulas of the regions to which an edge leads. For a panic it returns
	// any one formula if that can happen.
	post     func(from *smt.Term, e *flow.Edge) ([]*smt.Term, error)
	alphabet []string
	label    func(*flow.Edge) int

	current int32
	data    *heap.Data
	regions []region
	numbers map[region]int32
	moves   map[int32][]move
	err     error // of the solver
}

type move struct {
	label int
	to    int32 // or lts.Error
}

func (s *system) model(start *flow.Location) vm.Model {
	s.numbers, s.moves = map[region]int32{}, map[int32][]move{}
	s.number(region{start, smt.True})
	// Every call can return the same component, since there is one worker and the tables only grow.
	return func() (_ *vm.Network, err error) {
		s.current = 0
		s.data, err = heap.New([]heap.Root{{Pointer: &s.current}}, nil)
		return &vm.Network{Components: []vm.Component{s}, Trusted: true}, err
	}
}

func (s *system) number(r region) int32 {
	if _, ok := s.numbers[r]; !ok {
		s.numbers[r] = int32(len(s.regions))
		s.regions = append(s.regions, r)
	}
	return s.numbers[r]
}

func (s *system) Name() string         { return s.name }
func (s *system) Alphabet() []string   { return s.alphabet }
func (s *system) Data() *heap.Data     { return s.data }
func (s *system) Start(*vm.Step) error { return nil }
func (s *system) Check() error         { return nil }
func (s *system) Rests() bool          { return true }
func (s *system) Active() []string     { return []string{s.regions[s.current].at.Name} }

func (s *system) Enabled(labels []int) ([]int, error) {
	moves, known := s.moves[s.current]
	r := s.regions[s.current]
	if !known && s.err == nil {
		for _, e := range r.at.Edges {
			var targets []*smt.Term
			if targets, s.err = s.post(r.formula, e); s.err != nil {
				return labels, nil
			}
			for _, f := range targets {
				to := int32(lts.Error)
				if e.To != nil {
					to = s.number(region{e.To, f})
				}
				moves = append(moves, move{s.label(e), to})
			}
		}
		slices.SortStableFunc(moves, func(a, b move) int { return a.label - b.label })
		s.moves[s.current] = moves
	}
	for i, m := range moves {
		if i == 0 || m.label != moves[i-1].label {
			labels = append(labels, m.label)
		}
	}
	return labels, nil
}

func (s *system) Take(label int, step *vm.Step) error {
	moves := slices.DeleteFunc(slices.Clone(s.moves[s.current]), func(m move) bool { return m.label != label })
	m := moves[0]
	if len(moves) > 1 {
		m = moves[step.Choose(len(moves))]
	}
	if m.to == lts.Error {
		return &vm.Violation{Kind: vm.Panic, Message: s.name + " may panic", Site: s.name}
	}
	s.current = m.to
	return nil
}

// ended returns what has kept a search from its end.
func (s *system) ended(ctx context.Context, result *vm.Result) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case s.err == nil && result.Incomplete != "":
		return vm.Limit(result.Incomplete)
	}
	return s.err
}

// search returns a shortest path to a panic, or nil.
func (s *system) search(ctx context.Context, p *flow.Program, most int) (path []*flow.Edge, size graphSize, err error) {
	labels, edges := map[*flow.Edge]int{}, map[string]*flow.Edge{}
	for _, l := range p.Locations {
		for _, e := range l.Edges {
			name := fmt.Sprint("edge", len(labels))
			labels[e] = len(labels)
			edges[name] = e
			s.alphabet = append(s.alphabet, name)
		}
	}
	s.name, s.label = p.Name, func(e *flow.Edge) int { return labels[e] }
	result, err := vm.Search(context.WithoutCancel(ctx), s.model(p.Locations[0]), vm.Options{Workers: 1, MaxStates: most})
	if err != nil {
		return nil, size, err
	}
	size = (graphSize{result.States, result.Transitions})
	if len(result.Violations) == 0 {
		return nil, size, s.ended(ctx, result)
	}
	for _, name := range result.Violations[0].Labels() {
		path = append(path, edges[name])
	}
	return path, size, nil
}

// graph returns the whole abstraction over the program's events, minimised.
func (s *system) graph(ctx context.Context, p *flow.Program, most int) (l *lts.LTS, size graphSize, err error) {
	s.name = p.Name
	s.alphabet = append([]string{vm.Tau}, p.Events...)
	s.label = func(e *flow.Edge) int { return slices.Index(s.alphabet, e.Event) }
	space, err := lts.Generate(context.WithoutCancel(ctx), s.model(p.Locations[0]), vm.Options{Workers: 1, MaxStates: most})
	if err == nil {
		err = s.ended(ctx, space.Result)
	}
	if err != nil {
		return nil, size, err
	}
	l, _, err = lts.Reduce(ctx, space.LTS, lts.Branching, 0)
	return l, graphSize{space.Result.States, space.Result.Transitions}, err
}
