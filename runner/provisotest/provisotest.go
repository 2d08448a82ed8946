// Package provisotest runs Proviso under go test.
//
//	func TestDoor(t *testing.T) {
//		provisotest.Check(t, Door)
//		provisotest.Interface(t, Door, "testdata/door.fsp", "assumption.alphabet=open,shut")
//		provisotest.Conform(t, Door, newDoor)
//	}
//
// A model is a function that returns a fresh *statechart.Chart or *statechart.System,
// and perhaps an error. Settings are the command's keys, as key=value; target.args
// gives the function its arguments. A failure is reported as by t.Error.
//
// The model is audited as the command audits it. For that, each call runs its test
// again, up to the call, in a copy of the test binary that is compiled with probes.
// PROVISO_AUDIT=off in the environment does without. See docs/guides/testing.md.
//
// [Explore] runs ordinary Go code on every schedule of its goroutines, as "proviso test" does.
// Under either, [Emit] gives events to a safety property, and [Choose] injects faults.
//
// [StandIn] makes a model a test double: it refuses misuse, and each of its choices is tried.
package provisotest

import "strconv"

// A Result is what a helper found.
type Result struct {
	States, Transitions int      // of the search
	Trace               []string // the events that lead to a violation or a departure
	Loop                int      // so many events at the end of Trace repeat for ever
}

// An Implementation is one fresh instance of the code that a chart describes.
//
// Its functions are called one at a time, but not on the test's goroutine. They
// should return an error or panic, and not call t.Fatal.
type Implementation struct {
	// Send delivers an event, and returns when it has had its effect. An error says
	// that the implementation refused it.
	Send func(Event) error
	// Active, if not nil, returns the paths of the active states, such as
	// "open.idle". A composite state stands for whatever is active inside it. If
	// the model has several charts, each path begins with its chart's name.
	Active func() []string
	// Data, if not nil, returns values to compare with the chart's data, under the
	// names that traces give them, such as "retries" or "conn.Queue".
	Data func() map[string]any
	// Close, if not nil, is called at the end of the path, unless a call has hung.
	Close func()
	// Disabled says what the implementation does with an event that the chart does
	// not enable.
	Disabled Policy
}

// A Policy is a way to treat the events that a chart does not enable.
type Policy int

// The policies.
const (
	Unsent  Policy = iota // they are never sent
	Ignored               // they change nothing, whatever Send returns
	Refused               // they change nothing, and Send returns an error
)

// An Event is a name, and the text of each argument that a Param gives it.
type Event struct {
	Name string
	Args []string
}

// Int returns an argument, and panics unless it is an integer.
func (e Event) Int(i int) int { return must(strconv.Atoi(e.Args[i])) }

// Bool returns an argument, and panics unless it is a boolean.
func (e Event) Bool(i int) bool { return must(strconv.ParseBool(e.Args[i])) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checked returns the argument of [Choose].
func checked(n int) int {
	if n < 1 {
		panic("provisotest.Choose(" + strconv.Itoa(n) + ") has nothing to choose from")
	}
	return n
}
