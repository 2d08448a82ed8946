package assumptions

import (
	"context"
	"errors"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// PerAssertion finds, for each way in which the model can fail, a smallest set of
// events from the problem's alphabet and the interface over them. Any other
// failure just ends a run.
//
// A set will do if its interface forbids no run of the model that the interface
// over the whole alphabet allows. The assertions that never fail are those in the
// network's coverage. Errors are as for [Learn].
func PerAssertion(ctx context.Context, p Problem) (*Breakdown, error) {
	s, err := explore(ctx, p)
	if err != nil {
		return nil, err
	}
	result := s.space.Result
	if result.Incomplete != "" {
		return nil, s.incomplete(ctx, vm.Limit(result.Incomplete))
	}
	b := &Breakdown{States: result.States, Transitions: result.Transitions}
	listed := map[[2]string]bool{}
	first := func(kind, site string) bool {
		seen := listed[[2]string{kind, site}]
		listed[[2]string{kind, site}] = true
		return !seen
	}
	for _, v := range result.Violations {
		if first(v.Kind, v.Site) {
			a, err := s.prevent(ctx, v)
			if err != nil {
				return nil, s.incomplete(ctx, err)
			}
			b.Assertions = append(b.Assertions, a)
		}
	}
	for _, item := range result.Coverage {
		if item.Kind == vm.Assertion && first(item.Kind, item.Site) {
			b.Assertions = append(b.Assertions, Assertion{Kind: item.Kind, Place: item.Place, Site: item.Site, Message: item.Name, Smallest: true})
		}
	}
	b.Queries = s.queries
	return b, nil
}

func (s *learning) prevent(ctx context.Context, v *vm.Violation) (Assertion, error) {
	a := Assertion{Kind: v.Kind, Place: v.Place, Site: v.Site, Message: v.Message, Smallest: true}
	graph, err := lts.Project(ctx, s.space.Only(v), s.Alphabet)
	if err != nil {
		return a, err
	}
	events := s.Alphabet
	if !graph.Fails() {
		whole, err := lts.Minimise(ctx, graph, s.Search.MaxStates)
		if err != nil {
			return a, err
		}
		if events, a.Smallest, err = newSelection(whole, s.Search.MaxStates).smallest(ctx); err != nil {
			return a, err
		}
		graph = whole // it has the same legal and illegal words, and is often smaller
	}
	a.Interface, err = s.solve(ctx, graph, events, v)
	return a, err
}

// subsetWork bounds the search for a smallest set, in edges of the graphs tried.
const subsetWork = 1 << 21

// A selection looks for few events that tell legal words from illegal ones.
type selection struct {
	graph    *lts.LTS // deterministic, over the whole alphabet
	legal    *lts.LTS // the same without its edges to Error
	limit    int
	needed   []string
	optional []string // the other labels with an edge, those that first occur early first
}

func newSelection(graph *lts.LTS, limit int) *selection {
	s := &selection{graph: graph, legal: automata.WithoutErrors(graph), limit: limit}
	fails, occurs := map[int32]bool{}, map[int32]bool{}
	for state := range int32(graph.States()) { // which are numbered breadth first
		for _, e := range graph.Edges(state) {
			label := graph.Alphabet()[e.Label]
			switch {
			case e.To == lts.Error && !fails[e.Label]:
				fails[e.Label] = true
				s.needed = append(s.needed, label)
			case e.To != lts.Error && !occurs[e.Label]:
				occurs[e.Label] = true
				s.optional = append(s.optional, label)
			}
		}
	}
	s.optional = without(s.optional, s.needed)
	return s
}

// suffices reports whether the needed events and some more will do: whether no
// legal word looks like an illegal one when all others are hidden.
func (s *selection) suffices(ctx context.Context, more []string) (bool, error) {
	events := slices.Concat(s.needed, more)
	allowed, err := lts.Project(ctx, s.graph, events)
	if err != nil || allowed.Fails() {
		return false, err
	}
	legal, err := lts.Project(ctx, s.legal, events)
	if err != nil {
		return false, err
	}
	_, differ, err := lts.Distinguish(ctx, legal, allowed, s.limit)
	return !differ && err == nil, err
}

// smallest returns a set that suffices and has no event to spare, and reports
// whether none is smaller. Of equals it prefers late events, which tend to be the
// nearer cause of a failure.
func (s *selection) smallest(ctx context.Context) (events []string, proved bool, err error) {
	best, err := s.shrink(ctx, nil, s.optional)
	if err != nil {
		return nil, false, err
	}
	// More events never hurt, so one that the rest cannot replace is in every set.
	for _, event := range best {
		rest := without(s.optional, []string{event})
		ok, err := s.suffices(ctx, rest)
		if err != nil {
			return nil, false, err
		}
		if !ok {
			s.needed = append(s.needed, event)
			s.optional = rest
		}
	}
	best = without(best, s.needed)

	slices.Reverse(s.optional)
	tries := subsetWork / (s.graph.Transitions() + len(s.graph.Alphabet()) + 100)
	var found []string
	for size := 1; size < len(best) && found == nil && err == nil; size++ {
		found, err = s.subset(ctx, nil, s.optional, size, &tries)
	}
	if found != nil {
		best = found
	}
	if err != nil && !errors.Is(err, errTooManySets) {
		return nil, false, err
	}
	alphabet := s.graph.Alphabet()
	return without(alphabet, without(alphabet, slices.Concat(s.needed, best))), err == nil, nil
}

// shrink returns the events that cannot be dropped, trying the first ones first,
// given that they suffice together with the kept ones. It drops them by halves,
// so that a long list of irrelevant events takes few tries.
func (s *selection) shrink(ctx context.Context, kept, events []string) ([]string, error) {
	if len(events) == 0 {
		return nil, nil
	}
	if ok, err := s.suffices(ctx, kept); ok || err != nil {
		return nil, err
	}
	if len(events) == 1 {
		return events, nil
	}
	half := len(events) / 2
	early, err := s.shrink(ctx, slices.Concat(kept, events[half:]), events[:half])
	if err != nil {
		return nil, err
	}
	late, err := s.shrink(ctx, slices.Concat(kept, early), events[half:])
	return slices.Concat(early, late), err
}

var errTooManySets = errors.New("too many sets of events to try")

// subset adds events to the chosen ones until there are size of them, and returns
// the first such set that suffices, or nil.
func (s *selection) subset(ctx context.Context, chosen, events []string, size int, tries *int) ([]string, error) {
	if len(chosen) == size {
		*tries--
		if *tries < 0 {
			return nil, errTooManySets
		}
		if ok, err := s.suffices(ctx, chosen); !ok {
			return nil, err
		}
		return chosen, nil
	}
	for i, event := range events {
		if found, err := s.subset(ctx, append(chosen, event), events[i+1:], size, tries); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}
