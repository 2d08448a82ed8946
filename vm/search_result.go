package vm

import (
	"time"

	"github.com/proviso-go/proviso/vm/ltl"
)

// Options set the strategy and the limits of a search. A limit of 0 is none.
type Options struct {
	DepthFirst bool
	Workers    int  // for a breadth-first search; 0 uses every core
	Deadlock   bool // a deadlock is a violation
	AllErrors  bool // go on after a violation
	// Random takes random walks in place of a search, until there is a violation, they have visited about
	// MaxStates states, or ctx ends. The result depends on Seed, and not on Workers. It is never complete.
	Random bool
	Seed   uint64
	// Reduce asks for partial-order reduction. If there is a violation, one is
	// still found, but its trace need not be a shortest one.
	Reduce bool
	// NoSymmetry makes the search ignore [Network.Symmetry].
	NoSymmetry bool
	Listeners  []Listener
	// Temporal, if not nil, must hold too. A violation of it has the kind [Temporal]. An event
	// that the model lacks never happens. If no run is fair, the result is Incomplete.
	// The search is not reduced, and is depth-first only for a safety formula.
	Temporal *ltl.Property
	// Progress, if not nil, is called a few times a second.
	Progress func(Progress)
	// Recording says what else the traces hold.
	Recording Recording

	MaxStates int
	MaxDepth  int
	// MaxMemory bounds the bytes of the whole process. If it is 0, the bound is what
	// the system has free.
	MaxMemory int64
	// StepTimeout is how long the model's code may run without returning.
	StepTimeout time.Duration
	// NoRetry ends the search at the first call that does not finish, without [Unfinished.Retry].
	// It is for callers that have no use for the violations of an incomplete search.
	NoRetry bool
	// NoProfile saves the time that [Result.Profile] takes.
	NoProfile bool
}

// A Result is what a search found. The system holds only if there are no
// Violations, nothing is Unmet and Incomplete is empty.
type Result struct {
	States, Transitions int
	Depth               int // the most steps on a path that the search followed
	// Violations differ in site or message, with at most 20 for one site. In a
	// breadth-first search each has a shortest trace, and the shortest come first.
	Violations []*Violation
	// Unmet has a violation without a trace for each of [Network.Sometimes] that a complete
	// search has never found true.
	Unmet []*Violation
	// Bounds names the constraints that have cut some state off. All else holds only within them.
	Bounds []string
	// Asymmetric is a warning, if the model's symmetry has had no effect, or less than it might.
	Asymmetric string
	// Incomplete says why a part of the state space was left out.
	Incomplete string
	// Walks is set under Options.Random. States then counts each visit.
	Walks *Walks
	// Profile is set when a limit on the size of the search was hit.
	Profile *Profile
	// Unreduced says why Options.Reduce had no effect.
	Unreduced string
	// Cyclic says that Options.Temporal needed a search for cycles, so that DepthFirst had no effect.
	Cyclic bool
	// Vacuous lists the premises of Options.Temporal that are never true, if it holds. A premise is
	// the left side of an implication, at the top of the formula or under [].
	Vacuous []*ltl.Formula
	// Timelock names a state with clocks in which time stops and no step is possible, if the
	// search has met one.
	Timelock string
	// Coverage is that of the network over all workers, and an item for each label.
	Coverage []Item
}
