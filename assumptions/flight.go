package assumptions

import (
	"context"
	"errors"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/rules"
	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// addRules gives an interface its two lists of rules.
func (s *learning) addRules(ctx context.Context, result *Interface, graph *lts.LTS, like *vm.Violation) error {
	a := result.Automaton
	hidden := without(s.labels, a.Alphabet())
	exact, err := rules.Derive(ctx, automata.ErrorLTS(a), hidden, true)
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
	if result.Rules, err = s.withWitnesses(ctx, exact, summary, hidden, like); err != nil || exact.Complete {
		return err
	}

	// The words that the model can perform may need far more states than its
	// interface, which must not be lost for their sake.
	performed, err := lts.Minimise(ctx, graph, 1<<16+4*graph.States())
	if errors.Is(err, lts.ErrLimit) {
		result.Practical = &RuleSet{Summary: "The sequences that the model can perform are too intricate to look for rules among them."}
		return nil
	} else if err != nil {
		return err
	}
	practical, err := rules.Derive(ctx, performed, hidden, false)
	if err != nil {
		return err
	}
	safe := "keeps the model safe."
	if like != nil {
		safe = "prevents this failure."
	}
	summary = "These rules hold for every legal sequence that the model can perform"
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
	set, err := s.withWitnesses(ctx, practical, summary, hidden, like)
	result.Practical = &set
	return err
}

// withWitnesses lists the rules, each with a violation that it prevents.
func (s *learning) withWitnesses(ctx context.Context, found *rules.Set, summary string, hidden []string, like *vm.Violation) (RuleSet, error) {
	set := RuleSet{Complete: found.Complete, Summary: summary}
	if len(hidden) > 0 && slices.ContainsFunc(found.Rules, (*rules.Rule).Positional) {
		set.Summary += " Events outside the alphabet do not count, and may come anywhere."
	}
	for _, r := range found.Rules {
		breaches, err := found.Breaches(ctx, r)
		if err != nil {
			return set, err
		}
		v := s.knownWitness(breaches, like)
		if v == nil {
			if v, err = s.confirm(ctx, breaches, like); err != nil {
				return set, err
			}
		}
		set.List = append(set.List, Rule{r.String(), v})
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
