package vm

import (
	"math/big"
	"time"

	"github.com/proviso-go/proviso/vm/heap"
)

// Options set the strategy and the limits of a search. A limit of 0 is none.
type Options struct {
	DepthFirst bool
	Workers    int  // for a breadth-first search; 0 uses every core
	Deadlock   bool // a deadlock is a violation
	AllErrors  bool // go on after a violation
	// Reduce leaves out orders of independent steps. If there is a violation, one is
	// still found, but its trace need not be a shortest one.
	Reduce    bool
	Listeners []Listener
	// Progress, if not nil, is called a few times a second.
	Progress func(Progress)

	MaxStates int
	MaxDepth  int
	// MaxMemory bounds the bytes of the whole process. If it is 0, the bound is what
	// the system has free.
	MaxMemory int64
	// StepTimeout is how long the model's code may run without returning.
	StepTimeout time.Duration
	// NoRetry ends the search at the first call that does not finish. It is for callers that
	// have no use for the violations of an incomplete search.
	NoRetry bool
	// NoProfile saves the time that [Result.Profile] takes.
	NoProfile          bool
	NoSpread, NoDetour bool // the old names
}

// A Result is what a search found. The system holds only if there are no
// Violations and Incomplete is empty.
type Result struct {
	States, Transitions int
	Depth               int // the most steps on a path that the search followed
	// Violations differ in site or message, with at most 20 for one site. In a
	// breadth-first search each has a shortest trace, and the shortest come first.
	Violations []*Violation
	// Incomplete says why a part of the state space was left out.
	Incomplete string
	// Profile is set when a limit on the size of the search was hit.
	Profile *Profile
	Spread  *Profile // the old name
	// Unreduced says why Options.Reduce was not heeded.
	Unreduced string
	// Timelock names a state with clocks in which time stops and no step is possible, if the
	// search has met one.
	Timelock string
	// Coverage is that of the network over all workers, and an item for each label.
	Coverage []Item
}

// An Item is a part of a model that a search may or may not have run.
type Item struct {
	Component string
	Kind      string // one of the below, or [Assertion]
	Name      string
	Place     string
	Site      string // of an assertion's violations
	Covered   bool
}

// Kinds of item.
const (
	StateItem      = "state"
	TransitionItem = "transition"
	LabelItem      = "label"
	DroppedItem    = "dropped"   // an event that a component raised, and can never take
	UnofferedItem  = "unoffered" // a label that a component names, and whose arguments no other offers
)

// Kinds of violation.
const (
	Assertion  = "assertion"
	Invariant  = "invariant"
	Property   = "property"
	Ambiguity  = "ambiguity"
	Panic      = "panic"
	Deadlock   = "deadlock"
	Livelock   = "livelock" // hidden steps, or one step, can go on forever
	Starvation = "progress" // some events can cease forever
	Coverage   = "coverage" // a state is visited that must not be, or the reverse
)

// A Violation is a defect of the system.
type Violation struct {
	Kind    string
	Message string
	Place   string // file:line, if known
	// Site is the same for all failures of one assertion, invariant or property,
	// whatever values their messages show.
	Site string
	// Trace begins with the step that starts the components.
	Trace []Record
	// Loop is how many steps at the end of the trace can be repeated forever.
	Loop int
	// Wait, if not nil, is the time that passes after the last step.
	Wait *big.Rat
}

// same reports whether two violations are failures of the same check.
func (v *Violation) same(w *Violation) bool { return v.Kind == w.Kind && v.Site == w.Site }

func (v *Violation) Error() string { return v.Kind + ": " + v.Message }

// Labels returns the labels of the trace's steps after the start.
func (v *Violation) Labels() []string {
	labels := []string{}
	for _, r := range v.Trace[min(1, len(v.Trace)):] {
		labels = append(labels, r.Label)
	}
	return labels
}

// A Record tells what one step did.
type Record struct {
	Delay   *big.Rat // with clocks: the time since the step before, which is 0 for the start
	Label   string
	Hidden  string // what the label was before it was hidden
	Idle    bool   // a guide's event that the model did not take
	Choices []Choice
	Effects []Effect // one for each component that took part
}

// An Effect is one component's part in a step.
type Effect struct {
	Component     string
	Left, Entered []string
	Changes       []heap.Change
}
