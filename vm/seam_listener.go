package vm

import "errors"

// A Listener implements one or more of [Monitor], [Guide], [Filter] and the
// observer interfaces. A hook that no listener implements costs nothing.
//
// The VM never calls a listener from two goroutines at once. Observers get one
// ordered stream, which is the same for any number of workers.
type Listener any

// Unobserved returns listeners that steer a search as the given ones do, but observe nothing.
// It is for a second search of a model, which observers would take for more of the first.
func Unobserved(listeners []Listener) []Listener {
	muted := make([]Listener, len(listeners))
	for i, l := range listeners {
		if _, ok := l.(unobserved); !ok {
			l = unobserved{l}
		}
		muted[i] = l
	}
	return muted
}

type unobserved struct{ Listener }

// A Monitor follows the labels of each path with a state of its own. The VM
// keeps that state, which starts at 0, inside the search state, and so restores
// it on backtracking.
//
// A monitor that also has the method
//
//	Alphabet() []string
//
// hears only those labels, and any of them that the model lacks is always
// offered. Any other monitor hears every label but [Tau].
type Monitor interface {
	// Advance returns the state after a step. The error [ErrPrune] holds the step
	// back, and any other makes it a violation. The VM remembers the answers, so
	// they must depend on the arguments alone.
	Advance(state int, label string) (int, error)
}

// ErrPrune is how a [Monitor] holds a step back.
var ErrPrune = errors.New("step pruned")

// A Guide plays the environment: a visible step is taken only if the guide offers
// it. Like a monitor, it has a state that starts at 0. A search has at most one.
type Guide interface {
	// Offer is given the active control states, and the labels that can be taken.
	Offer(state int, active, enabled []string) []Offer
}

// An Offer is an event from a [Guide]. If the model cannot take it, it makes an
// idle step, which changes the guide's state alone.
type Offer struct {
	Label string
	Next  int // the guide's state after the step
	// Receivers, if not nil, are the active states that alone get the event in
	// their components. If it is empty, the step is idle.
	Receivers []string
	// Unhandled, if not nil, is reported in place of an idle step.
	Unhandled *Violation
}

// A Filter decides which failed assertions and ambiguities count. A step goes on
// past one that any filter drops. The label is [Tau] while a component starts.
type Filter interface {
	Keep(label string, v *Violation) bool
}

// The observers. States are numbered from 0 in the order of their discovery.
type (
	// A StartObserver hears that the search begins, and the labels of the network.
	StartObserver interface{ SearchStarted(alphabet []string) }
	// A ChoiceObserver hears which of a state's steps the search takes next.
	ChoiceObserver interface{ ChoiceAdvanced(c Choice) }
	// An AdvanceObserver hears every transition, to new and known states alike.
	AdvanceObserver interface{ StateAdvanced(t Transition) }
	// A BacktrackObserver hears that all steps of a state have been taken.
	BacktrackObserver interface{ StateBacktracked(state int) }
	// A ViolationObserver hears each reported violation, once it has been replayed.
	ViolationObserver interface{ ViolationFound(v *Violation) }
	// A FinishObserver hears the result.
	FinishObserver interface{ SearchFinished(r *Result) }
)

// None stands where a [Transition] has no state.
const None = -1

// A Transition is an edge of the state space.
//
// An initial state is reached from [None]. A violation leads to None. One that
// lies in a state, such as a deadlock, is a [Tau] edge from that state. A state
// that breaks an invariant has no other edge.
type Transition struct {
	From, To  int
	Label     string
	New       bool       // To is seen for the first time
	Violation *Violation // without a trace
}

// A Choice is one value drawn from a choice generator.
type Choice struct {
	State        int      // where the search chose; [None] in a trace
	Kind         string   // "event", "value" or "transition"
	Taken, Count int      // the value drawn, from 0 to Count-1
	Options      []string // what the values mean, where they have names
	Place        string   // file:line of the code that asked
}
