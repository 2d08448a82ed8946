// Package assumptions finds what a model must assume of its environment.
//
// The interface of a model over an alphabet is its weakest assumption. A word is
// illegal if some run reaches a violation while its events from the alphabet
// form a prefix of that word. Every other word is legal, even one that the model
// cannot perform. [Learn] gives the interface as an automaton and as flight
// rules, and [PerAssertion] gives a small one for each assertion.
//
// Those two functions and their types are for users. [LearnObject], [LearnLiveness] and
// [Blame], with their types, serve the command, and may change.
package assumptions

import (
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Problem asks for the interface of a model.
type Problem struct {
	Model vm.Model
	// Alphabet holds exact labels of the model, in output order. Nil means all.
	Alphabet []string
	// Search applies to every search of the model, but its observers see only the
	// first, which explores the whole state space. MaxStates also bounds each
	// automaton on the way. DepthFirst, Deadlock and AllErrors play no part.
	Search vm.Options
	// Direct selects the direct construction instead of L*. The result is the same.
	Direct bool
	// Round, if not nil, is called for each conjecture of L*.
	Round func(Round)

	calls bool // the labels are those of a real object, with outcomes
}

// An Interface is a weakest assumption.
type Interface struct {
	// Automaton is minimal and deterministic, and a missing edge is forbidden. It
	// is nil when no environment can make the model safe.
	Automaton *lts.LTS
	// Violation is then one that happens without any event of the alphabet.
	Violation *vm.Violation
	// Performable is like Automaton, but also forbids the words that the model cannot
	// perform. It is nil if the model is too intricate for that to be found quickly.
	Performable *lts.LTS

	// Rules hold for every legal word. If Complete, they are the whole interface.
	Rules RuleSet
	// Practical rules hold for every legal word that the model can perform. If
	// Complete, obeying them keeps the model safe. The list stands on its own, and
	// is nil when Rules is complete.
	Practical *RuleSet
	// Advice is a list like Practical that reads better than either, or nil. It does without rules
	// about opening sequences, or it watches more events and so need not give one up.
	Advice *RuleSet

	Queries             int // membership queries that were not answered from a cache
	States, Transitions int // of the search of the model
}

// Lead returns the list of rules that a person should read.
func (i *Interface) Lead() *RuleSet {
	switch {
	case i.Advice != nil:
		return i.Advice
	case i.Practical != nil && len(i.Practical.List) > 0:
		return i.Practical
	}
	return &i.Rules
}

// A RuleSet is a list of flight rules, simplest first, none implied by the others.
type RuleSet struct {
	List []Rule
	// Complete says that the rules were shown to refuse every illegal word.
	Complete bool
	// Summary says in a sentence or two what was checked about the list as a whole.
	Summary string
	// Watched are the events outside the alphabet that the rules rely on, although the environment cannot
	// refuse them. Kept are the labels that it can use thanks to them, and that the automaton gives up.
	Watched, Kept []string
}

// A Rule is a sentence about the order of events.
type Rule struct {
	Text string
	// Violation is one that the rule prevents, with the shortest of its traces that
	// stay legal until their last event from the alphabet, which breaks the rule.
	Violation *vm.Violation
	// GivesUp has the labels that a rule "never X" forbids. In the list that [Interface.Lead]
	// returns, Remark then says why no order will do.
	GivesUp []string
	Remark  string
	// Opening says that the rule is only about one opening sequence.
	Opening bool
}

// A Breakdown holds an interface for each assertion of a model.
type Breakdown struct {
	// Assertions lists those that can fail, the one with the shortest trace first,
	// and then those that never do.
	Assertions []Assertion

	Queries             int // in all
	States, Transitions int // of the search of the model
}

// An Assertion is one way for a model to fail: an assertion proper, an invariant,
// a property, a panic or an ambiguity.
type Assertion struct {
	Kind, Place, Site string // as in [vm.Violation]
	// Message is that of its shortest failure, or its format if it never fails.
	Message string
	// Interface is what prevents this failure alone, over the fewest events: they
	// are the alphabet of its Automaton. It is nil if the assertion never fails,
	// and has no Automaton if no environment can prevent the failure.
	Interface *Interface
	// Smallest says that no smaller set of events will do. Otherwise the search
	// for one was cut short, and all that is known is that no event can be dropped.
	Smallest bool
}

// An IncompleteError says that a limit or an interrupt left the question open. It is a [vm.Limit]
// with the counts up to then.
type IncompleteError struct {
	Reason              string
	Queries             int // so far
	States, Transitions int // of the search of the model, so far
}

func (e *IncompleteError) Error() string { return e.Reason }

// Unwrap returns the reason as a [vm.Limit].
func (e *IncompleteError) Unwrap() error { return vm.Limit(e.Reason) }
