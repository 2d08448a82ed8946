package vm

import (
	"math/big"

	"github.com/proviso-go/proviso/vm/heap"
)

// An Item is a part of a model that a search may or may not have run.
type Item struct {
	Component string
	Kind      string // one of the below, or [Assertion]
	Name      string
	Within    string // of a state, the name of the one around it; of a post, that of the receiver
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
	PostItem       = "post"      // the label that takes a message which a component has posted
	UntakenItem    = "untaken"   // a type of message that is posted to a component, which can never take it
	UnofferedItem  = "unoffered" // a label that a component names, and whose arguments no other offers
	StaleItem      = "stale"     // the label of a message whose variable a component reads when it no longer holds that
	CaveatItem     = "caveat"    // what a verdict of "holds" must admit about a component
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
	Temporal   = "ltl"      // a run does not satisfy a formula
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
	// Formula names the one that was being checked, if the caller of the search has noted it.
	Formula string
	// Ends says that a formula is violated because no step follows the trace.
	Ends bool
	// Starved names the components that take no step in the loop of a formula's violation, and have
	// not come to rest. Untaken has the labels that are enabled somewhere in it, and never taken.
	Starved, Untaken []string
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

// A Record is one step of a trace.
type Record struct {
	Delay   *big.Rat // with clocks: the time since the step before, which is 0 for the start
	Label   string
	Hidden  string // what the label was before it was hidden
	Idle    bool   // a guide's event that the model did not take
	Choices []Choice
	Effects []Effect // one for each component that took part
	// State and InFlight are those after the step, if [Recording] asks for them.
	State    []Snapshot
	InFlight []Message
	// Messages has what the step took or lost, and then what it posted, in that order.
	Messages []Message
	Crashed  string // the component that this step crashes and restarts
}

// A Message is what one step of a trace did with one message.
type Message struct {
	Fate     string // [Posted], [Taken] or [Lost]
	Number   int    // counts the run's posts from 1, and is the same when the message is taken or lost
	From, To string // components
	Text     string // its type and value, as in Prepare{From: proposer1, Ballot: 1}
}

// What a step can do with a message.
const (
	Posted = "posted"
	Taken  = "taken"
	Lost   = "lost"
)

// An Effect is one component's part in a step.
type Effect struct {
	Component     string
	Left, Entered []string
	Changes       []heap.Change
	// Unnamed has the same changes without the names of constants, and with short slices whole.
	Unnamed []heap.Change
}
