package statechart

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

// A Step is passed to each action, and lets it assert, choose, pick a target, raise
// events and post messages. Its methods may be called only while an action of its chart runs.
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
	if value := m.step.TryChoose(n); value != vm.None {
		m.draws++
		return value
	}
	choice := vm.Choice{Kind: "value", Count: n}
	if m.step.Effect() != nil {
		choice.Place = caller()
	}
	return m.draw(choice)
}

// Pick is like [Step.Choose] for an element of a slice or an array, or a key of a map. A trace
// shows the value. It is an error if there is none, which a guard should rule out.
//
//	peer := s.Pick(peers).(ID)
func (s *Step) Pick(from any) any {
	m := s.m
	m.mustBeActing("Pick")
	values, err := pickable(reflect.ValueOf(from))
	if err != nil {
		m.abort(fmt.Errorf("%s: Pick %w", caller(), err))
	}
	choice := vm.Choice{Kind: "value", Count: values.Len()}
	if m.step.Effect() != nil {
		choice.Place = caller()
		for i := range values.Len() {
			choice.Options = append(choice.Options, heap.Text(values.Index(i).Interface()))
		}
	}
	return values.Index(m.draw(choice)).Interface()
}

// pickable returns a list of what can be picked, whose order is the same on each run of a step.
func pickable(from reflect.Value) (reflect.Value, error) {
	switch kind := from.Kind(); {
	case kind != reflect.Slice && kind != reflect.Array && kind != reflect.Map:
		return from, fmt.Errorf("takes a slice, an array or a map, and is given a %v", kind)
	case from.Len() == 0:
		return from, fmt.Errorf("has no value to return, since the %v is empty", kind)
	case kind != reflect.Map:
		return from, nil
	case !isValue(from.Type().Key()):
		return from, fmt.Errorf("cannot put keys of type %v in order; pick from a slice", from.Type().Key())
	}
	keys := from.MapKeys()
	slices.SortFunc(keys, compareValues)
	return reflect.Append(reflect.Zero(reflect.SliceOf(from.Type().Key())), keys...), nil
}

// compareValues orders two values of a type that holds no references.
func compareValues(a, b reflect.Value) (order int) {
	switch kind := a.Kind(); {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case kind == reflect.Struct:
		for i := 0; i < a.NumField() && order == 0; i++ {
			order = compareValues(a.Field(i), b.Field(i))
		}
		return order
	case kind == reflect.Array:
		for i := 0; i < a.Len() && order == 0; i++ {
			order = compareValues(a.Index(i), b.Index(i))
		}
		return order
	}
	return strings.Compare(fmt.Sprintf("%#v", a), fmt.Sprintf("%#v", b))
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
