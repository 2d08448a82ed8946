package assumptions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/rules"
	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file finds what an environment must eventually do for a formula to hold. It guesses rules that
// exclude each violation so far, and searches the model under them for another.

const (
	mostLiveRules    = 12
	mostLiveSearches = 2000
)

// A Liveness is a list of rules under which a model satisfies a formula.
type Liveness struct {
	// Rules have been shown to suffice, and each to be needed beside the others.
	Rules []LiveRule
	// Unexcluded is nil, unless no rules were found. It is then a run that those tried do not exclude.
	Unexcluded *vm.Violation
	// Fairness is what was taken of the property's, and Vacuous is as in [vm.Result].
	Fairness ltl.Fairness
	Vacuous  []*ltl.Formula
}

// A LiveRule is about what must eventually happen. Its violation is a run that breaks no other rule.
type LiveRule struct {
	Rule
	Formula *ltl.Formula
}

// LearnLiveness finds rules for an environment that keeps to the model's interface. That environment may
// refuse any event of the interface, for ever, and may take steps of its own between the model's. So fair
// choice and the fairness of its events do not bind it. The problem's alphabet plays no part.
func LearnLiveness(ctx context.Context, p Problem, safe *lts.LTS, property *ltl.Property) (*Liveness, error) {
	s, err := newLivening(ctx, p, safe, property)
	if err != nil {
		return nil, err
	}
	for {
		chosen, unexcluded, err := s.guess(ctx)
		if unexcluded != nil || err != nil {
			return &Liveness{Unexcluded: unexcluded}, err
		}
		if enough, err := s.suffice(ctx, chosen); err != nil {
			return nil, err
		} else if enough {
			return s.conclude(ctx, chosen)
		}
	}
}

// A livening is a search for rules under way.
type livening struct {
	Problem
	property   ltl.Property
	fairness   ltl.Fairness    // as the user has put it
	bad        []*vm.Violation // without the environment's own steps
	extensible map[string]int  // by rules: how many of bad are known to begin as a run that obeys them, or -1
	searches   int
}

func newLivening(ctx context.Context, p Problem, safe *lts.LTS, property *ltl.Property) (*livening, error) {
	s := &livening{Problem: p, property: *property, extensible: map[string]int{}}
	s.Model, s.Alphabet = opened(p.Model), safe.Alphabet()
	s.Search.Listeners = append(vm.Unobserved(p.Search.Listeners), listeners.Assume("interface", safe), environment(s.Alphabet))
	s.Search.Deadlock, s.Search.AllErrors, s.Search.Progress = false, false, nil
	s.property.Fairness = ltl.Fairness{Weak: without(property.Weak, s.Alphabet), Strong: without(property.Strong, s.Alphabet)}
	s.fairness = s.property.Fairness
	if s.fairness.Choice = property.Choice; property.Choice { // random choice is fair to the model's own events, with probability 1
		run, err := vm.NewRun(ctx, s.Model, vm.Options{StepTimeout: p.Search.StepTimeout})
		if err != nil {
			return nil, err
		}
		defer run.Close()
		s.property.Strong = without(run.Alphabet(), s.Alphabet)
	}
	return s, nil
}

// The environment's own steps. No model has such labels.
const (
	waits = "\x00waits"
	quits = "\x00quits"
)

// An environment is a monitor that can wait at any time, and can quit for good. It has the labels that
// it then refuses.
type environment []string

func (e environment) Alphabet() []string { return append(slices.Clip(e), waits, quits) }

func (environment) Advance(hasQuit int, label string) (int, error) {
	switch {
	case hasQuit == 1:
		return 0, vm.ErrPrune
	case label == quits:
		return 1, nil
	}
	return 0, nil
}

// An opening is a monitor that makes every run begin with its labels.
type opening []string

func (o opening) Advance(done int, label string) (int, error) {
	switch {
	case done == len(o):
		return done, nil
	case label != o[done]:
		return 0, vm.ErrPrune
	}
	return done + 1, nil
}

// find returns a fair run that obeys some rules and violates a formula, or nil.
func (s *livening) find(ctx context.Context, obeyed []rules.Live, f *ltl.Formula, monitors ...vm.Listener) (*vm.Violation, error) {
	if s.searches++; s.searches > mostLiveSearches {
		return nil, errTooManySearches
	}
	premises := []*ltl.Formula{ltl.Always(ltl.Eventually(ltl.Not(ltl.Event(waits))))}
	for _, r := range obeyed {
		premises = append(premises, r.Formula())
	}
	opts, p := s.Search, s.property
	p.Name, p.Formula = p.Title(), ltl.Implies(ltl.And(premises...), f)
	opts.Temporal, opts.Listeners = &p, slices.Concat(opts.Listeners, monitors)
	result, err := vm.Search(ctx, s.Model, opts)
	switch {
	case err != nil:
		return nil, err
	case result.Violations != nil && result.Violations[0].Kind != vm.Temporal:
		return nil, fmt.Errorf("the model fails within its interface: %s", result.Violations[0].Message)
	case result.Violations != nil:
		return withoutEnvironment(*result.Violations[0]), nil
	case result.Incomplete != "":
		return nil, vm.Limit(result.Incomplete)
	}
	return nil, nil
}

var errTooManySearches = vm.Limit(fmt.Sprintf("no liveness rules were found in %d searches", mostLiveSearches))

func withoutEnvironment(v vm.Violation) *vm.Violation {
	own := func(steps []vm.Record) []vm.Record {
		return slices.DeleteFunc(slices.Clone(steps), func(r vm.Record) bool { return r.Label == waits || r.Label == quits })
	}
	v.Trace, v.Loop = own(v.Trace), len(own(v.Trace[len(v.Trace)-v.Loop:]))
	v.Untaken = without(v.Untaken, []string{waits, quits})
	return &v
}

// suffice reports whether some rules make the formula hold. If not, it keeps the run that shows this.
func (s *livening) suffice(ctx context.Context, set []rules.Live) (bool, error) {
	v, err := s.find(ctx, set, s.property.Formula)
	if v != nil {
		s.bad = append(s.bad, v)
	}
	return v == nil && err == nil, err
}

// canBeObeyed reports whether some rules still can be after the steps of each bad run. Rules that fail
// this would make the formula hold by forbidding what leads up to a violation.
func (s *livening) canBeObeyed(ctx context.Context, set []rules.Live) (bool, error) {
	key := fmt.Sprint(set)
	for n := s.extensible[key]; 0 <= n && n < len(s.bad); n = s.extensible[key] {
		begins := opening(without(s.bad[n].Labels(), []string{vm.Tau}))
		v, err := s.find(ctx, set, ltl.Always(ltl.Not(ltl.Event(waits))), begins) // it can wait only after the opening
		if err != nil {
			return false, err
		}
		if s.extensible[key]++; v == nil {
			s.extensible[key] = -1
		}
	}
	return s.extensible[key] >= 0, nil
}

// allowed returns the bad runs that obey some rules.
func (s *livening) allowed(set []rules.Live) []*vm.Violation {
	return slices.DeleteFunc(slices.Clone(s.bad), func(v *vm.Violation) bool {
		return slices.ContainsFunc(set, func(r rules.Live) bool { return r.Excludes(v) })
	})
}

// guess returns rules that exclude all the bad runs, or else a run that is left. It takes the rule that
// excludes the most, again and again.
func (s *livening) guess(ctx context.Context) (chosen []rules.Live, unexcluded *vm.Violation, err error) {
	for left := s.bad; len(left) > 0; left = s.allowed(chosen) {
		count := len(chosen)
		for _, r := range rules.Excluding(left, s.Alphabet) {
			larger := append(slices.Clip(chosen), r)
			if ok, err := s.canBeObeyed(ctx, larger); err != nil {
				return nil, nil, err
			} else if ok {
				chosen = larger
				break
			}
		}
		if len(chosen) == count || len(chosen) > mostLiveRules {
			return nil, left[0], nil
		}
	}
	return s.needed(chosen), nil, nil
}

// needed drops each rule without which the others still exclude all the bad runs.
func (s *livening) needed(set []rules.Live) []rules.Live {
	for i := 0; i < len(set); i++ {
		if len(s.allowed(others(set, i))) == 0 {
			return s.needed(others(set, i))
		}
	}
	return set
}

func others(set []rules.Live, i int) []rules.Live { return slices.Delete(slices.Clone(set), i, i+1) }

// conclude weakens rules that suffice, for as long as the budget lasts, and lists them.
func (s *livening) conclude(ctx context.Context, set []rules.Live) (*Liveness, error) {
	for i := 0; i < len(set); {
		weaker, err := s.weaken(ctx, set, i)
		switch {
		case errors.Is(err, errTooManySearches):
			i = len(set)
		case err != nil:
			return nil, err
		case weaker == nil:
			i++
		default:
			set = weaker
		}
	}
	found := &Liveness{Fairness: s.fairness}
	s.searches = 0
	for _, premise := range s.property.Formula.Premises() {
		if v, err := s.find(ctx, set, premise.Never); err != nil {
			return nil, err
		} else if v == nil {
			found.Vacuous = append(found.Vacuous, premise.Formula)
		}
	}
	for i, r := range set {
		found.Rules = append(found.Rules, LiveRule{Rule{Text: r.String(), Violation: s.allowed(others(set, i))[0]}, r.Formula()})
	}
	return found, nil
}

// weaken returns rules that suffice too, in which one has given way to another that allows more runs of
// the model, or nil.
func (s *livening) weaken(ctx context.Context, set []rules.Live, i int) ([]rules.Live, error) {
	rest := others(set, i)
	for _, r := range append(rules.Excluding(s.allowed(rest), s.Alphabet), set[i].Wider(s.Alphabet)...) {
		weaker := slices.Insert(slices.Clone(rest), i, r)
		if r.String() == set[i].String() || len(s.allowed(weaker)) > 0 {
			continue
		}
		if lost, err := s.find(ctx, set, r.Formula()); err != nil {
			return nil, err
		} else if lost != nil {
			continue
		}
		if gained, err := s.find(ctx, weaker, set[i].Formula()); err != nil {
			return nil, err
		} else if gained == nil {
			continue
		}
		if enough, err := s.suffice(ctx, weaker); err != nil {
			return nil, err
		} else if enough && len(s.needed(weaker)) == len(weaker) {
			return weaker, nil
		}
	}
	return nil, nil
}
