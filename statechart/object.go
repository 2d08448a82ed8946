package statechart

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm/object"
)

// Object returns a chart that calls the methods of a real Go value, to be composed with
// the charts that use it.
//
// Each exported method without parameters is an event, named with a lower-case first
// letter: Close is "close". If events are listed, no other method is called. The chart
// takes any of them at any time, and may rest. A call that panics or returns an error is
// a violation. All that the value reaches is the chart's [Chart.Data].
//
// A value that holds a function, a channel or a file cannot be Data. In its place, pass
// a func() [Replay] that makes a fresh one.
func Object(value any, events ...string) *Chart {
	if fresh, ok := value.(func() Replay); ok && fresh != nil {
		return replayedObject(fresh, events)
	}
	o, err := object.Of(value, events...)
	if _, direct := value.(Replay); direct || err != nil && reflect.ValueOf(value).Kind() == reflect.Func {
		err = errors.New("to have an object replayed, pass a func() statechart.Replay that makes a fresh one on each call")
	}
	if err != nil {
		c := New("object")
		c.State("ready")
		c.mistake(c.place, "%v", err)
		return c
	}
	c := New(o.Name()).Data(o.Pointer())
	c.isObject = true
	ready := c.State("ready").MayRest()
	if c.place == unknownPlace || strings.Contains(c.place, "/runner/internal/engine/") { // the command made the chart, not the user
		c.place = o.Name()
	}
	c.data[0].place, ready.place = c.place, c.place
	for i, event := range o.Events() {
		ready.On(event).Do(func(s *Step) {
			if v := o.Call(i); v != nil {
				s.m.abort(v)
			}
		}).place = c.place
	}
	return c
}

func replayedObject(fresh func() Replay, events []string) *Chart {
	c := New("object")
	c.replayed = &replayed{fresh: fresh}
	for _, event := range events {
		c.checkEvent(c.place, event)
		if !slices.Contains(c.replayed.events, event) {
			c.replayed.events = append(c.replayed.events, event)
		}
	}
	return c
}
