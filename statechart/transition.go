package statechart

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/proviso-go/proviso/statechart/internal/scxml"
	"github.com/proviso-go/proviso/vm"
)

// A Transition is what a state does on an event or a message, on completion or after a delay. Make
// one with [State.On], [State.OnMessage], [State.OnDone] or [State.After]. The methods that add to it
// return it, so that calls can be chained:
//
//	idle.On("start").If(ready).Goto(busy).Do(count)
type Transition struct {
	source     *State
	place      string
	event      string        // empty if no event triggers it
	message    reflect.Value // the variable of OnMessage, whose type then names the event
	onDone     bool
	internal   bool // it does not leave a source that holds its targets
	guard      func() bool
	action     func(*Step)
	params     []param
	conditions conditions
	bounds     []vm.ClockBound
	timer      *timer // that triggers it, under the name in event
	// A goal is a target: one state or, in SCXML, several that are entered together.
	// More than one goal is an ambiguity.
	goals   [][]*State
	failure *failure

	// These are for pictures.
	guardSources []guardSource
	illegal      bool // it is a call that a replayed object fails

	descriptors scxml.Descriptors // from ParseSCXML; if not nil, event is only their text

	index   int // among the chart's transitions
	covered bool
	picks   [][]*State // the goals that its action has been seen to pick
}

type failure struct{ message, place string }

// If adds a guard. The transition is enabled only while all its guards return true.
// A guard must change nothing, and may be called any number of times.
func (t *Transition) If(guard func() bool) *Transition {
	place := t.source.chart.edit()
	t.guardSources = append(t.guardSources, guardSource{place: place, callers: noteCallers()})
	switch before := t.guard; {
	case guard == nil:
		t.source.chart.mistake(place, "the guard is nil")
	case before == nil:
		t.guard = guard
	default:
		t.guard = func() bool { return before() && guard() }
	}
	return t
}

// Do adds an action, which runs after the exits and before the entries.
// Actions run in the order in which they were added.
func (t *Transition) Do(action func(*Step)) *Transition {
	place := t.source.chart.edit()
	switch before := t.action; {
	case action == nil:
		t.source.chart.mistake(place, "the action is nil")
	case before == nil:
		t.action = action
	default:
		t.action = func(s *Step) { before(s); action(s) }
	}
	return t
}

// Goto sets the target, which must be in the same chart. The transition then leaves its
// source, even if the target is the source itself or lies inside it; see [Transition.Internal].
// Without a target, no state is left or entered. Two different targets are an ambiguity.
func (t *Transition) Goto(target *State) *Transition {
	c := t.source.chart
	place := c.edit()
	if problem := c.badTarget(target); problem != "" {
		c.mistake(place, "%s", problem)
	} else {
		t.goals = withGoal(t.goals, target)
	}
	return t
}

// Internal keeps the transition from leaving its source if the target lies inside that, as SCXML's
// type="internal" does. So a region can go to its own child, and leave the other regions alone.
// A state that has regions is left all the same.
func (t *Transition) Internal() *Transition {
	t.source.chart.edit()
	t.internal = true
	return t
}

func (c *Chart) badTarget(target *State) string {
	switch {
	case target == nil || target.chart == nil:
		return "the target is nil; declare a state before a transition names it"
	case target.chart != c:
		return fmt.Sprintf("the target %s is in another chart, %s", target, target.chart.name)
	}
	return ""
}

func withGoal(goals [][]*State, target *State) [][]*State {
	for _, goal := range goals {
		if goal[0] == target {
			return goals
		}
	}
	return append(goals, []*State{target})
}

// Param adds an argument to the event. For example,
//
//	flying.On("abort").Param(&height, 100, 5000).Param(&manual, false, true)
//
// offers four labels, from abort(100,false) to abort(5000,true).
//
// The variable at pointer is set to the label's value before the guard runs, and has its
// old value again after the step, so it need not be in [Chart.Data]. Each value must fit
// the variable as an untyped constant would. It must hold no references, or else have a
// String method to name it in the label.
func (t *Transition) Param(pointer any, values ...any) *Transition {
	c := t.source.chart
	place := c.edit()
	p, err := newParam(pointer, values)
	switch {
	case err != nil:
		c.mistake(place, "Param: %v", err)
	case t.onDone:
		c.mistake(place, "a completion transition has no event, and so no Param")
	case t.message.IsValid():
		c.mistake(place, "a transition on a message has no Param; put the value in the message, or use Step.Pick")
	case t.event != vm.EventOf(t.event):
		c.mistake(place, "event %q already has its arguments, and cannot have a Param", t.event)
	case t.sets(p):
		c.mistake(place, "two Params of %s set the same variable", t.event)
	default:
		t.params = append(t.params, p)
	}
	return t
}

// Fail makes taking the transition a failed assertion, with the given message.
func (t *Transition) Fail(message string) *Transition {
	t.failure = &failure{message, t.source.chart.edit()}
	return t
}

// String describes the transition, as in "idle on start -> busy".
func (t *Transition) String() string {
	text := t.source.path + " on " + t.trigger() + t.conditions.String()
	if len(t.goals) > 0 {
		text += " -> " + paths(t.goals[0])
	}
	return text
}

// events returns what the transition adds to the alphabet, unless it is internal.
func (t *Transition) events() []string {
	if t.descriptors != nil {
		return t.descriptors.External()
	}
	if t.message.IsValid() {
		return nil
	}
	return []string{t.event}
}

func (t *Transition) trigger() string {
	if t.event == "" {
		return "completion"
	}
	if t.timer != nil {
		return fmt.Sprint("after ", t.timer.ends.Value)
	}
	return t.event
}

func paths(states []*State) string {
	names := make([]string, len(states))
	for i, s := range states {
		names[i] = s.path
	}
	return strings.Join(names, ", ")
}
