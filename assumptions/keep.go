package assumptions

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file looks for ways to keep an event that an interface forbids everywhere. That may be
// only because the event which makes it safe is not in the alphabet.

// mostKeepEdges bounds the graphs in which to look, as a set of events takes many passes to find.
const mostKeepEdges = 1 << 17

// The remarks on a rule that gives up an event.
const (
	noOrder    = "no order of events makes it safe"
	noListed   = "no order of the events in the alphabet makes it safe"
	heldBack   = "it is safe only if events outside the alphabet are held back too"
	tooLarge   = "an order with events outside the alphabet may make it safe; the model is too large to tell"
	notInWords = "it can be safe, but no simple rules were found that say when; add to the alphabet: "
)

// keepEvents gives an interface advice that orders events where its own rules give them up, and
// says of each event that is still given up why it is.
func (s *learning) keepEvents(ctx context.Context, result *Interface, like *vm.Violation) error {
	lead := result.Lead()
	if !slices.ContainsFunc(lead.List, func(r Rule) bool { return r.GivesUp != nil }) {
		return nil
	}
	alphabet := result.Automaton.Alphabet()
	hidden := without(s.labels, alphabet)
	if len(hidden) == 0 {
		why := noOrder
		if s.listed { // a real object may have other methods, which are never called
			why = noListed
		}
		lead.remark(func([]string) string { return why })
		return nil
	}
	whole, err := s.wholeLanguage(ctx, slices.Concat(alphabet, hidden), like)
	if errors.Is(err, lts.ErrLimit) {
		lead.remark(func([]string) string { return tooLarge })
		return nil
	} else if err != nil {
		return err
	}

	watching := automata.Uncontrolled(whole, hidden)
	ordered, possible := automata.Allowed(watching), automata.Allowed(whole)
	var watched []string
	if slices.ContainsFunc(lead.List, func(r Rule) bool { return meets(r.GivesUp, ordered) }) {
		var wider *RuleSet
		wider, watched, err = s.widerRules(ctx, watching, alphabet, like)
		if err != nil {
			return err
		}
		if wider != nil && (wider.Complete || !lead.Complete && len(wider.List) > 0) {
			for _, r := range lead.List {
				wider.Kept = append(wider.Kept, without(r.GivesUp, without(r.GivesUp, ordered))...)
			}
			result.Advice = wider
		}
	}
	why := func(labels []string) string {
		switch {
		case meets(labels, ordered) && len(watched) == 0:
			return tooLarge
		case meets(labels, ordered):
			return notInWords + strings.Join(watched, ", ")
		case meets(labels, possible):
			return heldBack
		}
		return noOrder
	}
	result.Lead().remark(why)
	return nil
}

// wholeLanguage returns the minimal automaton of the model's words over all its labels, or [lts.ErrLimit].
func (s *learning) wholeLanguage(ctx context.Context, labels []string, like *vm.Violation) (*lts.LTS, error) {
	graph := s.space.LTS
	if graph.Transitions() > 8*mostKeepEdges {
		return nil, lts.ErrLimit
	}
	if like != nil {
		graph = s.space.Only(like)
	}
	graph, err := lts.Project(ctx, graph, labels)
	if err != nil {
		return nil, err
	}
	if graph, err = lts.DeterminiseQuickly(ctx, graph); err != nil {
		return nil, err
	}
	if graph, err = lts.Minimise(ctx, graph, 0); err == nil && graph.Transitions() > mostKeepEdges {
		return nil, lts.ErrLimit
	}
	return graph, err
}

// widerRules returns practical rules over the alphabet and as few other events as will allow all that
// a deterministic graph does, and those events. It returns neither if they are too hard to find.
func (s *learning) widerRules(ctx context.Context, graph *lts.LTS, alphabet []string, like *vm.Violation) (*RuleSet, []string, error) {
	choice := newSelection(graph, 1<<16+4*graph.States())
	choice.needed = alphabet
	choice.optional = without(choice.optional, alphabet)
	events, _, err := choice.smallest(ctx)
	if errors.Is(err, lts.ErrLimit) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	if graph, err = lts.Project(ctx, graph, events); err != nil {
		return nil, nil, err
	}
	watched := without(events, alphabet)
	set, err := s.practicalRules(ctx, graph, watched, like)
	return set, watched, err
}

// remark explains each rule that gives up some labels.
func (set *RuleSet) remark(why func(labels []string) string) {
	for i, r := range set.List {
		if r.GivesUp != nil {
			set.List[i].Remark = why(r.GivesUp)
		}
	}
}

func meets(labels, others []string) bool { return len(without(labels, others)) < len(labels) }
