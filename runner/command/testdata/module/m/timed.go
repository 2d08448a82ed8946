package m

import "github.com/proviso-go/proviso/statechart"

// Timer rings so long after it is set, and must do so within 5.
func Timer(delay int) *statechart.System {
	c, p := statechart.New("timer"), statechart.New("prompt")
	idle, set, due := c.State("idle"), c.State("set"), c.State("due").Urgent()
	idle.On("set").Goto(set)
	set.After(delay).Goto(due)
	due.On("ring").Goto(idle)

	x := p.Clock("x")
	calm, owed := p.State("calm"), p.State("owed").While(x.AtMost(5))
	calm.On("set").Goto(owed).Do(func(s *statechart.Step) { s.Reset(x) })
	owed.On("ring").Goto(calm)
	return statechart.Compose(c).Require(p)
}

// Hasty lets no more than 2 pass from set to ring.
func Hasty() *statechart.Chart {
	c := statechart.New("hasty")
	x := c.Clock("x")
	calm, waiting := c.State("calm"), c.State("waiting").While(x.AtMost(2))
	calm.On("set").Goto(waiting).Reset(x)
	waiting.On("ring").Goto(calm)
	return c
}

// Stalled misses no deadline only because time stops.
func Stalled() *statechart.System { return statechart.Compose(Timer(6), Hasty()) }

// Expires ends in a state that is not final.
func Expires() *statechart.Chart {
	c := statechart.New("c")
	c.State("a").After(5).Goto(c.State("b"))
	return c
}

// Poller polls at least every 2 units of time. If it is frantic, none passes between its polls.
func Poller(frantic bool) *statechart.Chart {
	most := 2
	if frantic {
		most = 0
	}
	c := statechart.New("poller")
	x := c.Clock("x")
	c.State("polling").While(x.AtMost(most)).On("poll").Reset(x)
	return c
}
