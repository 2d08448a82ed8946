package vm

import (
	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/ltl"
)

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

// A Network is the parallel composition of components, which synchronise on the labels that
// they share. Its components and its properties together are its parts.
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
	// Labellings has an entry for each part that has propositions, or asks about them.
	Labellings map[int]*Labelling
	// Conditions are what formulas may ask about a state, beside propositions and control states.
	Conditions map[string]Condition
	// Declarations are the formulas and the fairness that come with the model as it was compiled.
	Declarations []ltl.Declarations
	// Constraints bound a search: a state in which one is false is checked, but neither counted nor
	// expanded. Each of Sometimes must be true in some state.
	Constraints, Sometimes []Predicate
	// Mail is nil if no component posts a message or crashes.
	Mail *Mail
	// Symmetry, if not nil, lets a search take states that differ by a permutation for one.
	Symmetry *Symmetry
	// Clocks has an entry for each part that has clocks.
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
	// Reorder, if not nil, controls the loops over maps in a part's steps. It moves on to
	// the next order of iteration for the loops that have run, and returns their places in the
	// source. After the last order it returns "", and the first order holds again.
	Reorder func(part int) (loops string)
	// Aside, if not nil, runs code during a call of the model, so that its loops over maps take their
	// first order and do not count as that call's.
	Aside func(run func())
	// Trusted says that the components run no code of the user's, so that the VM
	// need not watch for steps that hang or that do not repeat.
	Trusted bool
}

// A Condition is a test of the parts' data, which it must not change.
type Condition struct {
	// Holds returns its errors as [Network.Check] does.
	Holds func() (bool, error)
	// Reads, if not nil, is the only component that Holds reads. It then runs once for each state of
	// that component, and not once for each state of the network.
	Reads Component
}

// Replace puts a component in the place of the one that it wraps.
func (n *Network) Replace(part int, wrapper Component) {
	for name, c := range n.Conditions {
		if c.Reads == n.Components[part] {
			n.Conditions[name] = Condition{c.Holds, wrapper}
		}
	}
	n.Components[part] = wrapper
}

// A Model builds a fresh instance of one network on each call.
type Model func() (*Network, error)

// A Labelling gives a part's states atomic propositions, and says which of its labels depend on
// propositions. A part reads another's propositions by synchronising with it: the network has
// a Sync for each valuation that matters, and the owner enables only the one that holds.
type Labelling struct {
	// Propositions are sorted, and no other part has them.
	Propositions []string
	// Holds returns their values in the state that the latest call of Enabled saw.
	Holds func() []bool
	// Events has each label of the part without its condition: write for write[locked].
	// It has [Tau] for a test such as [locked], by which the part only tells its values.
	Events []string
}

// Event returns what a party calls its label, less any condition on propositions. That
// is [Tau] for a hidden step, and for a party that is only asked about its propositions.
func (n *Network) Event(p Party) string {
	if l := n.Labellings[p.Part]; l != nil {
		return l.Events[p.Label]
	}
	if p.Part < len(n.Components) {
		return n.Components[p.Part].Alphabet()[p.Label]
	}
	return n.Properties[p.Part-len(n.Components)].Alphabet()[p.Label]
}

// holds returns the values of a part's propositions, as the latest call of Enabled found them.
func (n *Network) holds(part int) []bool {
	if l := n.Labellings[part]; l != nil && len(l.Propositions) > 0 {
		return l.Holds()
	}
	return nil
}
