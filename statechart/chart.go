// Package statechart describes a system as statecharts that Proviso can explore.
//
// A model is a function that builds a fresh [Chart] or [System] on each call:
//
//	func Door() *statechart.Chart {
//		var locked bool
//		c := statechart.New("door").Data(&locked)
//		shut, open := c.State("shut"), c.State("open")
//		shut.On("lock").Do(func(*statechart.Step) { locked = true })
//		shut.On("open").Goto(open).Do(func(s *statechart.Step) { s.Assert(!locked, "opened while locked") })
//		open.On("shut").Goto(shut)
//		return c
//	}
//
// A step is one event, run to completion in the order that W3C SCXML defines.
// The methods that build a chart return no errors. They note each mistake with
// the caller's file and line, and [Compile] reports them all.
package statechart

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/proviso-go/proviso/vm/heap"
)

// A Chart is a hierarchy of states, with data of its own.
type Chart struct {
	name         string
	place        string
	root         *State
	transitions  []*Transition
	data         []datum
	alphabet     []declaration
	internal     []declaration
	invariants   []invariant
	propositions []proposition
	clocks       []*Clock
	timed        bool // it has a clock, a timer or an urgent state
	mistakes     []error

	// ParseSCXML sets these.
	ordered   bool // the first of two competing transitions wins
	variables []heap.Root
	raised    []string // every event that it can raise

	machine *machine // set by Compile

	unoffered []declaration // whole labels that the Params of a chart rule out
}

// A datum is one argument of Data.
type datum struct {
	pointer     any
	place       string
	index, from int // its position, and the number of arguments
}

type declaration struct{ event, place string }

type invariant struct {
	name, place string
	holds       func() bool
}

// New returns a chart that has no states yet.
func New(name string) *Chart {
	c := &Chart{name: name, place: caller()}
	c.root = &State{chart: c, place: c.place}
	if name == "" {
		c.mistake(c.place, "a chart needs a name")
	}
	return c
}

// String returns the chart's name.
func (c *Chart) String() string { return c.name }

// Data makes all that the pointers reach a part of the chart's state. Objects and
// maps that they reach when the model is built keep their identity on backtracking.
func (c *Chart) Data(pointers ...any) *Chart {
	place := c.edit()
	for i, p := range pointers {
		c.data = append(c.data, datum{p, place, i, len(pointers)})
	}
	return c
}

// Alphabet adds events that the chart takes part in, besides those that its
// transitions name. It holds them back in every state that does not take them.
// A name stands for all its labels, and a whole label such as "put(1)" for itself.
func (c *Chart) Alphabet(events ...string) *Chart {
	c.alphabet = c.declare(c.alphabet, events)
	return c
}

// Internal names events, or whole labels, that only the chart's own [Step.Send] raises.
// They are not in its alphabet.
func (c *Chart) Internal(events ...string) *Chart {
	c.internal = c.declare(c.internal, events)
	return c
}

func (c *Chart) declare(list []declaration, events []string) []declaration {
	place := c.edit()
	for _, event := range events {
		c.checkEvent(place, event)
		list = append(list, declaration{event, place})
	}
	return list
}

// Invariant adds a condition that must hold between any two steps.
func (c *Chart) Invariant(name string, holds func() bool) *Chart {
	place := c.edit()
	if holds == nil {
		c.mistake(place, "invariant %q has no function", name)
	}
	c.invariants = append(c.invariants, invariant{name, place, holds})
	return c
}

// State adds a top-level state. The first one is initial.
func (c *Chart) State(name string) *State { return c.root.State(name) }

// Final adds a top-level state in which the chart has ended.
func (c *Chart) Final(name string) *State { return c.root.Final(name) }

// edit returns the place of the user's call that is about to change the chart.
func (c *Chart) edit() string {
	place := caller()
	if c.machine != nil {
		panic(misuse{fmt.Errorf("%s: chart %s is changed after it was built", place, c.name)})
	}
	return place
}

func (c *Chart) mistake(place, format string, args ...any) {
	c.mistakes = append(c.mistakes, fmt.Errorf("%s: chart %s: %s", place, c.name, fmt.Sprintf(format, args...)))
}

var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// checkEvent accepts a name, or a whole label such as "put(1)".
func (c *Chart) checkEvent(place, event string) {
	name, arguments, isLabel := strings.Cut(event, "(")
	switch {
	case strings.TrimSpace(name) == "":
		c.mistake(place, "an event needs a name")
	case !utf8.ValidString(event):
		c.mistake(place, "event %q is not UTF-8, so no trace or report could name it", event)
	case strings.Contains(name, ")") || isLabel && (!strings.HasSuffix(arguments, ")") || arguments == ")"):
		c.mistake(place, "event %q: parentheses may only enclose arguments, as in put(1)", event)
	case strings.Contains(quoted.ReplaceAllString(arguments, ""), " "):
		c.mistake(place, "event %q would never meet a Param's label, whose arguments have no blanks outside quotes", event)
	}
}

// eventOf returns a label without its arguments.
func eventOf(label string) string {
	event, _, _ := strings.Cut(label, "(")
	return event
}
