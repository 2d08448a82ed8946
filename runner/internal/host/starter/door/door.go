package door

import "github.com/proviso-go/proviso/statechart"

// Door is a door with a lock. Take the guard off "open", and check it again.
func Door() *statechart.Chart {
	var locked bool
	c := statechart.New("door").Data(&locked)
	shut, open := c.State("shut"), c.State("open")

	shut.On("lock").Do(func(*statechart.Step) { locked = true })
	shut.On("unlock").Do(func(*statechart.Step) { locked = false })
	shut.On("open").If(func() bool { return !locked }).Goto(open)
	open.On("shut").Goto(shut)

	open.Entry(func(s *statechart.Step) { s.Assert(!locked, "opened while locked") })
	return c
}
