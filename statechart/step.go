package statechart

import (
	"fmt"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/vm"
)

// A Step is passed to each action, and lets it assert, choose, pick a target and raise
// events. Its methods may be called only while an action of its chart runs.
type Step struct{ m *machine }

// Assert reports a violation and ends the step, unless ok is true. The message is
// formatted as by [fmt.Sprintf].
func (s *Step) Assert(ok bool, format string, args ...any) {
	if !ok || s.m.assertions != nil {
		s.m.assert(ok, format, args)
	}
}

func (m *machine) assert(ok bool, format string, args []any) {
	m.mustBeActing("Assert")
	places := userStack()
	site := siteOf(m.name, format, places)
	if m.assertions != nil {
		m.assertions.add(vm.Item{Component: m.name, Kind: vm.Assertion, Name: format, Place: places[0], Site: site, Covered: true})
	}
	if !ok {
		m.fail(&vm.Violation{Kind: vm.Assertion, Message: fmt.Sprintf(format, args...), Place: places[0], Site: site})
	}
}

// sites holds the results of [siteOf], since quoting costs more than most steps.
var sites sync.Map

// siteOf returns the text that tells one assertion from all others.
func siteOf(chart, format string, places []string) string {
	key := [...]string{chart, format, strings.Join(places, "\x00")}
	site, ok := sites.Load(key)
	if !ok {
		site, _ = sites.LoadOrStore(key, fmt.Sprintf("%s %q %q", chart, format, places))
	}
	return site.(string)
}

// Choose makes a nondeterministic choice: the search runs the step once for each result
// from 0 to n-1. It is an error if n is less than 1.
func (s *Step) Choose(n int) int {
	m := s.m
	m.mustBeActing("Choose")
	if n < 1 {
		m.abort(fmt.Errorf("%s: Choose(%d) has no value to return", caller(), n))
	}
	choice := vm.Choice{Kind: "value", Count: n}
	if m.step.Effect() != nil {
		choice.Place = caller()
	}
	return m.draw(choice)
}

// Goto picks the target of the transition whose action is running, which should have
// none of its own. The states are then left after the action, and not before it.
// Entry and exit actions must not call it.
func (s *Step) Goto(target *State) {
	m := s.m
	m.mustBeActing("Goto")
	if problem := m.chart.badTarget(target); problem != "" {
		m.abort(fmt.Errorf("%s: chart %s: %s", caller(), m.name, problem))
	}
	if m.doing.what != inAction {
		m.abort(fmt.Errorf("%s: chart %s: Goto is for the action of a transition, and is called in %s", caller(), m.name, m.describe()))
	}
	m.picked = append(m.picked, target)
}

// Send raises an event inside this chart, which takes it later in the same step, after
// any that were sent before. Other charts and properties do not see it. If no active
// state takes it, it is dropped.
//
// If the event has arguments and is named without them, each of its labels is explored.
func (s *Step) Send(event string) {
	m := s.m
	m.mustBeActing("Send")
	m.raise(event)
}

func (m *machine) mustBeActing(method string) {
	if what := m.doing.what; m.system.running != m.index || what != inAction && what != inEntry && what != inExit {
		m.system.refuse(fmt.Errorf("%s: Step.%s is called outside an action of chart %s", caller(), method, m.name))
	}
}
