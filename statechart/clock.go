package statechart

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// A Clock measures the time since it was last reset, or else since the start. Time is a
// real number. It passes only between steps, and at the same rate for all clocks.
type Clock struct {
	chart *Chart
	name  string
	index int
}

// Clock adds a clock, which only this chart may use, and returns it. It is part of the
// state without being given to [Chart.Data]. For example, this server answers after 2 to 5
// units of time:
//
//	x := server.Clock("x")
//	busy.While(x.AtMost(5))
//	idle.On("ask").Goto(busy).Reset(x)
//	busy.On("answer").Provided(x.AtLeast(2)).Goto(idle)
func (c *Chart) Clock(name string) *Clock {
	place := c.edit()
	if name == "" || slices.ContainsFunc(c.clocks, func(x *Clock) bool { return x.name == name }) {
		c.mistake(place, "a clock needs a name of its own, and %q is none", name)
	}
	x := &Clock{c, name, len(c.clocks)}
	c.clocks = append(c.clocks, x)
	c.timed = true
	return x
}

// String returns the clock's name.
func (x *Clock) String() string { return x.name }

// A Bound compares a clock with a whole number of units of time, from 0 to 2³¹−1.
// It is an argument of [Transition.Provided] or [State.While].
type Bound struct {
	clock         *Clock
	value         int
	upper, strict bool
}

// AtMost returns the bound x ≤ t.
func (x *Clock) AtMost(t int) Bound { return Bound{x, t, true, false} }

// Below returns the bound x < t.
func (x *Clock) Below(t int) Bound { return Bound{x, t, true, true} }

// AtLeast returns the bound x ≥ t.
func (x *Clock) AtLeast(t int) Bound { return Bound{x, t, false, false} }

// Above returns the bound x > t.
func (x *Clock) Above(t int) Bound { return Bound{x, t, false, true} }

// String returns the bound in the form x<=5.
func (b Bound) String() string {
	op := ">"
	if b.upper {
		op = "<"
	}
	if !b.strict {
		op += "="
	}
	return fmt.Sprint(b.clock, op, b.value)
}

func (c *Chart) badClock(x *Clock) string {
	switch {
	case x == nil || x.chart == nil:
		return "the clock is nil; declare it with Clock"
	case x.chart != c:
		return fmt.Sprintf("clock %s belongs to chart %s; charts share only events, so give this one a clock of its own", x, x.chart.name)
	}
	return ""
}

func (c *Chart) checkTime(place string, t int) {
	if t < 0 || t > math.MaxInt32 {
		c.mistake(place, "the time %d is outside 0..%d; choose a unit in which times are small whole numbers", t, math.MaxInt32)
	}
}

// bounds checks the arguments of a call, and adds them to a list.
func (c *Chart) bounds(list []vm.ClockBound, place string, bounds []Bound) []vm.ClockBound {
	for _, b := range bounds {
		if problem := c.badClock(b.clock); problem != "" {
			c.mistake(place, "%s", problem)
			continue
		}
		c.checkTime(place, b.value)
		list = append(list, vm.ClockBound{Clock: b.clock.index, Value: b.value, Upper: b.upper, Strict: b.strict, Text: b.String(), Place: place})
	}
	return list
}

// Provided adds a guard on clocks: the transition is enabled only while all the bounds hold.
// A completion transition cannot have one.
func (t *Transition) Provided(bounds ...Bound) *Transition {
	c := t.source.chart
	place := c.edit()
	if t.onDone {
		c.mistake(place, "the passing of time never sets off a completion transition, so it cannot have Provided; use After, or an event")
	}
	t.bounds = c.bounds(t.bounds, place, bounds)
	return t
}

// Reset adds an action that sets clocks to zero.
func (t *Transition) Reset(clocks ...*Clock) *Transition {
	c := t.source.chart
	place := c.edit()
	for _, x := range clocks {
		if problem := c.badClock(x); problem != "" {
			c.mistake(place, "%s", problem)
		}
		t.Do(func(s *Step) { s.m.step.Reset(x.index) })
	}
	return t
}

// Reset sets clocks to zero.
func (s *Step) Reset(clocks ...*Clock) {
	m := s.m
	m.mustBeActing("Reset")
	for _, x := range clocks {
		if problem := m.chart.badClock(x); problem != "" {
			m.abort(fmt.Errorf("%s: chart %s: %s", caller(), m.name, problem))
		}
		m.step.Reset(x.index)
	}
}

// While gives the state a clock invariant, and returns s. The bounds must be upper ones.
// Time does not pass beyond them while the state is active, which forces the chart to
// leave it, and no step can end in the state when they fail.
//
// In a property the bounds are a deadline. They block nothing, and it is a violation to
// be in the state when they fail.
func (s *State) While(bounds ...Bound) *State {
	place := s.editTime("While")
	if slices.ContainsFunc(bounds, func(b Bound) bool { return !b.upper && b.clock != nil }) {
		s.chart.mistake(place, "While takes only AtMost and Below; put a lower bound in Provided")
	}
	s.bounds = s.chart.bounds(s.bounds, place, bounds)
	return s
}

// Urgent lets no time pass while the state is active, and returns s.
// A property cannot have an urgent state.
func (s *State) Urgent() *State {
	s.urgent = s.editTime("Urgent")
	return s
}

func (s *State) editTime(method string) (place string) {
	place = s.chart.edit()
	if s.kind.isHistory() {
		s.chart.mistake(place, "history %s is never active, so %s says nothing", s, method)
	}
	s.chart.timed = true
	return place
}

// A timer runs from each entry of a state. While it does, its cell in control is 1.
type timer struct {
	state *State
	event string
	ends  vm.ClockBound
	cell  int
}

// After adds a timeout transition and returns it. It is tried once, exactly d units of time
// after each entry of the state, unless that has been left. It is a hidden step of this
// chart alone. A property cannot have one; see [State.While].
func (s *State) After(d int) *Transition {
	c := s.chart
	t := s.addTransition()
	c.checkTime(t.place, d)
	t.event = fmt.Sprintf("after %d in %s", d, strings.NewReplacer("(", "[", ")", "]").Replace(s.path))
	c.timed = true
	i := slices.IndexFunc(s.timers, func(w *timer) bool { return w.ends.Value == d })
	if i < 0 {
		i = len(s.timers)
		s.timers = append(s.timers, &timer{state: s, event: t.event, ends: vm.ClockBound{Value: d, Place: t.place}})
	}
	t.timer = s.timers[i]
	return t
}
