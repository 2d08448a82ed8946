package models

import sc "github.com/proviso-go/proviso/statechart"

// ticker returns a chart with one state and one event, which runs the action.
func ticker(name string, action func(*sc.Step)) *sc.Chart {
	c := sc.New(name)
	c.State("s").On(name + ".tick").Do(action)
	return c
}

// asker returns a chart with one state and one event, which has the guard.
func asker(name string, guard func() bool) *sc.Chart {
	c := sc.New(name)
	c.State("s").MayRest().On(name + ".ask").If(guard)
	return c
}

// owner returns a chart that has the data and leaves it alone.
func owner(pointers ...any) *sc.Chart {
	return asker("owner", func() bool { return true }).Data(pointers...)
}

func cycle(n *int) { *n = (*n + 1) % 3 }

type counter struct{ n int }

func (c *counter) inc(*sc.Step) { c.n = (c.n + 1) % 3 }
func (c counter) small() bool   { return c.n < 2 }
