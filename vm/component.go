// Package vm explores every behaviour of a system.
//
// A front end describes a system as a [Network] of [Component] values. [Search]
// runs them, draws every value from every choice, backtracks by restoring their
// data, and stores each state once. A [Listener] follows the search, and may
// steer it. A [Run] takes one path through the same components, which is how a
// counterexample is confirmed before anybody sees it.
package vm

import "github.com/proviso-go/proviso/vm/heap"

// Tau is the label of a hidden step, which a component takes on its own.
const Tau = ""

// A Component is a machine that the VM runs one step at a time.
//
// Its whole state lies in its Data, which the VM saves and overwrites between
// calls. A method that returns a *[Violation] has found a defect in the system.
// One that returns a [Limit] makes the search incomplete, and ends it unless it is an
// [Unfinished]. Any other error means that the model cannot be checked.
type Component interface {
	Name() string
	// Alphabet lists the labels that the component takes part in. Other methods
	// name a label by its index here.
	Alphabet() []string
	Data() *heap.Data

	// Start leads from the data as it was built to an initial state.
	Start(s *Step) error
	// Enabled appends the labels that can be taken now, in rising order.
	Enabled(labels []int) ([]int, error)
	// Take takes a label that the latest call of Enabled listed, from the state
	// that this call saw.
	Take(label int, s *Step) error

	// Check tests the component's invariants.
	Check() error
	// Rests reports whether waiting in this state forever is no deadlock.
	Rests() bool
	// Active names the current control states.
	Active() []string
}

// A Network is a set of components that meet on the labels that they share.
type Network struct {
	// Components take a label together, when all that have it can take it.
	Components []Component
	// Properties never hold a step back: a label of its alphabet that a property
	// cannot take is a violation. A label that only properties have is always
	// offered.
	Properties []Component
	// Syncs, if not nil, are the ways in which the parts step, in place of meeting on
	// shared labels.
	Syncs []Sync
	// Priorities are sets of steps. While one of a set is possible, the Syncs that yield
	// to the set are not. The steps of a set may themselves yield to earlier sets.
	Priorities [][]Sync
	// Groups lists the parts of each composition that the network was built from, inner
	// ones first. They have no bearing on its behaviour.
	Groups [][]int
	// Labellings has one for each part that has propositions, or asks about them.
	Labellings map[int]*Labelling
	// Clocks has a clockwork for each part that knows of time.
	Clocks map[int]*ClockSet
	// OneEnd counts all the states in which the components have come to rest as one, as
	// FSP does.
	OneEnd bool

	// Check, if not nil, tests the invariants that read several components.
	Check func() error
	// Reads, if not nil, lists the parts that the latest call of Check may have read,
	// as indexes into Components and then Properties.
	Reads func() []int
	// AtEnd, if not nil, tests a state from which no step is taken.
	AtEnd func() error
	// Coverage, if not nil, tells which parts of the model this instance has run.
	Coverage func() []Item
	// Doing, if not nil, names the code that is running. It is called from another
	// goroutine, when that code has not returned for a long time.
	Doing func() string
	// Intercept, if not nil, replaces each guard and each invariant by what these functions
	// make of it. A guard that then panics with an [Unfinished] must count as true, and the
	// step that it guards must return that error.
	Intercept func(guard, invariant func(test func() bool) func() bool)
	// Abandon, if not nil, is called from another goroutine when the VM gives up on a call that
	// has not returned. It releases what other instances would wait for.
	Abandon func()
	// Reorder, if not nil, controls the loops in a part's steps whose order is open. It
	// moves on to the next order for those that have run, and says where they are. When
	// it has none left it returns "" and forgets them, and the first order holds again.
	Reorder func(part int) (loops string)
	// Trusted says that the components run no code of the user's, so that the VM
	// need not watch for steps that hang or that do not repeat.
	Trusted bool
}

// A Model builds a fresh instance of one network on each call.
type Model func() (*Network, error)
