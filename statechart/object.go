package statechart

import (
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
func Object(value any, events ...string) *Chart {
	o, err := object.Of(value, events...)
	if err != nil {
		c := New("object")
		c.State("ready")
		c.mistake(c.place, "%v", err)
		return c
	}
	c := New(o.Name()).Data(o.Pointer())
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
