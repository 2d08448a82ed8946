package assumptions

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/rules"
	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// addRules gives an interface its lists of rules. The graph is projected on its alphabet.
func (s *learning) addRules(ctx context.Context, result *Interface, graph *lts.LTS, like *vm.Violation) error {
	a := result.Automaton
	exact, err := exactRules(ctx, a, without(s.labels, a.Alphabet()), s.calls)
	if err != nil {
		return err
	}
	summary := "These rules hold for every legal sequence, but the automaton may forbid more."
	switch {
	case len(exact.Rules) == 0:
		summary = "Every sequence of these events is legal."
	case exact.Complete:
		summary = "These rules are the whole interface."
	case exact.Gap:
		summary = "These rules are not the whole interface: the automaton forbids more."
	}
	if result.Rules, err = s.withWitnesses(ctx, exact, summary, nil, like); err != nil {
		return err
	}
	if !exact.Complete || slices.ContainsFunc(exact.Rules, (*rules.Rule).Opening) {
		practical, err := s.practicalRules(ctx, graph, nil, like)
		switch {
		case err != nil:
			return err
		case !exact.Complete:
			result.Practical = practical
		case practical.Complete && openings(practical) < openings(&result.Rules):
			result.Advice = practical
		}
	}
	return s.keepEvents(ctx, result, like)
}

func exactRules(ctx context.Context, a *lts.LTS, hidden []string, calls bool) (*rules.Set, error) {
	if calls {
		return rules.DeriveForCalls(ctx, automata.ErrorLTS(a))
	}
	return rules.Derive(ctx, automata.ErrorLTS(a), hidden, true)
}

func openings(set *RuleSet) (n int) {
	for _, r := range set.List {
		if r.Opening {
			n++
		}
	}
	return n
}

// practicalRules returns rules for the words that a projected graph can perform. The
// environment only watches some of its labels, and cannot refuse those.
func (s *learning) practicalRules(ctx context.Context, graph *lts.LTS, watched []string, like *vm.Violation) (*RuleSet, error) {
	// The words that the model can perform may need far more states than its
	// interface, which must not be lost for their sake.
	performed, err := lts.Minimise(ctx, graph, 1<<16+4*graph.States())
	if errors.Is(err, lts.ErrLimit) {
		return &RuleSet{Summary: "The sequences that the model can perform are too intricate to look for rules among them."}, nil
	} else if err != nil {
		return nil, err
	}
	practical, err := rules.Derive(ctx, performed, without(s.labels, graph.Alphabet()), false)
	if err != nil {
		return nil, err
	}
	safe := "keeps the model safe."
	if like != nil {
		safe = "prevents this failure."
	}
	summary := "These rules hold for every legal sequence that the model can perform"
	switch {
	case len(practical.Rules) == 0:
		summary = "No simple rule was found that holds for every legal sequence that the model can perform."
	case practical.Complete:
		summary += ", and obeying them " + safe
	case practical.Gap:
		summary += ", but obeying them is not enough."
	default:
		summary += ", but obeying them may not be enough."
	}
	set, err := s.withWitnesses(ctx, practical, summary, watched, like)
	return &set, err
}

// withWitnesses lists the rules, each with a violation that it prevents.
func (s *learning) withWitnesses(ctx context.Context, found *rules.Set, summary string, watched []string, like *vm.Violation) (RuleSet, error) {
	set := RuleSet{Complete: found.Complete, Summary: summary, Watched: watched}
	if found.Hides() && slices.ContainsFunc(found.Rules, (*rules.Rule).Positional) {
		outside := "the alphabet"
		if watched != nil {
			outside += " and " + strings.Join(watched, ", ")
		}
		set.Summary += " Events outside " + outside + " do not count, and may come anywhere."
	}
	for _, r := range found.Rules {
		breaches, err := found.Breaches(ctx, r)
		if err != nil {
			return set, err
		}
		breaches = automata.AllowAtEnd(breaches, watched)
		v := s.knownWitness(breaches, like)
		if v == nil {
			if v, err = s.confirm(ctx, breaches, like); err != nil {
				return set, err
			}
		}
		set.List = append(set.List, Rule{Text: r.String(), Violation: v, GivesUp: found.GivenUp(r), Opening: r.Opening()})
	}
	return set, nil
}

// confirm is witness for a violation that the graph is known to have.
func (s *learning) confirm(ctx context.Context, environment *lts.LTS, like *vm.Violation) (*vm.Violation, error) {
	v, err := s.witness(ctx, environment, like)
	if v == nil && err == nil {
		err = errors.New("hidden nondeterminism: a violation that the first search of the model found does not recur in a second")
	}
	return v, err
}

// knownWitness returns a violation of the first search that can happen in an environment,
// or nil. It saves a search, as that violation has no shorter trace anywhere.
func (s *learning) knownWitness(environment *lts.LTS, like *vm.Violation) *vm.Violation {
	for _, v := range s.space.Result.Violations {
		if alike(v, like) && admits(environment, v.Labels()) {
			return v
		}
	}
	return nil
}

// witness searches the model in an environment for the violation with the shortest
// trace. It returns nil if there is none.
func (s *learning) witness(ctx context.Context, environment *lts.LTS, like *vm.Violation) (*vm.Violation, error) {
	opts := s.Search
	opts.Listeners = append(slices.Clip(opts.Listeners), listeners.Assume("environment", environment))
	if opts.AllErrors = like != nil; opts.AllErrors {
		var stop context.CancelFunc
		ctx, stop = context.WithCancel(ctx)
		defer stop()
		opts.Listeners = append(opts.Listeners, firstFailure{like, stop})
	}
	result, err := vm.Search(ctx, s.Model, opts)
	if err != nil {
		return nil, err
	}
	for _, v := range result.Violations {
		if alike(v, like) {
			return v, nil
		}
	}
	if result.Incomplete != "" {
		return nil, vm.Limit(result.Incomplete)
	}
	return nil, nil
}

// alike reports whether v is a failure of the same check as like, or like is nil.
func alike(v, like *vm.Violation) bool {
	return like == nil || v.Kind == like.Kind && v.Site == like.Site
}

// admits reports whether a deterministic environment lets a trace happen.
func admits(environment *lts.LTS, trace []string) bool {
	state, ok := int32(0), true
	for _, label := range trace {
		if i := slices.Index(environment.Alphabet(), label); i >= 0 && ok {
			state, ok = environment.Next(state, int32(i))
		}
	}
	return ok
}

// A firstFailure is an observer that ends a search at the first failure of one check.
type firstFailure struct {
	like *vm.Violation
	stop context.CancelFunc
}

func (l firstFailure) StateAdvanced(t vm.Transition) {
	if t.Violation != nil && alike(t.Violation, l.like) {
		l.stop()
	}
}
