package statechart

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/proviso-go/proviso/vm/heap"
)

// A Chart is a statechart: a tree of states, their transitions, and data of its own.
// Make one with [New], [ParseSCXML] or [Object]. It can be used in one model, once.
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
	temporal     temporal
	clocks       []*Clock
	timed        bool // it has a clock, a timer or an urgent state
	mistakes     []error

	// Object sets one of these.
	isObject bool
	replayed *replayed

	// ParseSCXML sets these.
	ordered   bool // the first of two competing transitions wins
	variables []heap.Root
	raised    []string // every event that it can raise

	// Compile sets these.
	machine *machine
	mailbox *mailbox // nil unless the model has messages or crashes

	unoffered []declaration // whole labels that it names, but that some chart's Params rule out
}

// A datum is one argument of Data.
type datum struct {
	pointer     any
	place       string
	index, from int // its position, and the number of arguments
	durable     bool
}

type declaration struct{ event, place string }

type invariant struct {
	name, place string
	holds       func() bool
}

// New returns a chart that has no states yet. Reports call it by the name, which
// must not be empty.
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

// Data makes the variables at the pointers, and all that they reach, part of the
// chart's state, which the search saves and restores. It returns c.
//
// Unexported fields, slices, maps, interfaces and cyclic pointers are all kept.
// Objects and maps that exist when the model is built are restored in place, so a
// closure may hold them. It is a mistake to give data that cannot be saved, such as
// a channel, or that another chart has too. Package [heap] has the exact rules.
func (c *Chart) Data(pointers ...any) *Chart {
	place := c.edit()
	for i, p := range pointers {
		c.data = append(c.data, datum{pointer: p, place: place, index: i, from: len(pointers)})
	}
	return c
}

// Alphabet adds events to the chart's alphabet, besides those that its transitions
// name, and returns c. The chart blocks an event of its alphabet in every state that
// has no enabled transition for it.
//
// A name such as "put" stands for all its labels, and "put(1)" for that label alone.
func (c *Chart) Alphabet(events ...string) *Chart {
	c.alphabet = c.declare(c.alphabet, events)
	return c
}

// Internal names events, or whole labels, that happen only when the chart raises them
// with [Step.Send], and returns c. They are left out of its alphabet.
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

// Invariant adds a condition that must hold at the start and after every step, and
// returns c. The function may read the chart's own data and states, and must change
// nothing. The name is the message of a violation.
func (c *Chart) Invariant(name string, holds func() bool) *Chart {
	place := c.edit()
	if holds == nil {
		c.mistake(place, "invariant %q has no function", name)
	}
	c.invariants = append(c.invariants, invariant{name, place, holds})
	return c
}

// State adds a top-level state and returns it. The first one added is initial.
func (c *Chart) State(name string) *State { return c.root.State(name) }

// Final adds a top-level final state and returns it. A chart that enters it has
// ended: it takes no more events, and is not deadlocked.
func (c *Chart) Final(name string) *State { return c.root.Final(name) }

// edit returns the file:line of the user's call that is about to change the chart.
// It panics if the chart has been compiled.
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
