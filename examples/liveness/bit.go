package liveness

import sc "github.com/proviso-go/proviso/statechart"

// AlternatingBit sends each message until it is acknowledged, over channels that may lose anything.
// Every part keeps going, and still nothing need arrive.
func AlternatingBit() *sc.System {
	return sc.Compose(sender(), channel("data"), channel("ack"), receiver()).
		Fair("accept", "deliver", "data.put", "ack.put").
		Satisfy("no message is doubled", "[](deliver -> X(!deliver W accept))").
		Satisfy("each message arrives", "[](accept -> <>deliver)")
}

// FairAlternatingBit has channels that pass on what is put into them again and again.
func FairAlternatingBit() *sc.System {
	return AlternatingBit().StronglyFair("data.put", "ack.put", "data.get", "ack.get")
}

// channel holds one bit.
func channel(name string) *sc.System {
	var held, bit int
	c := sc.New("channel").Data(&held)
	empty, full := c.State("empty"), c.State("full")
	empty.On("put").Param(&bit, 0, 1).Do(func(*sc.Step) { held = bit }).Goto(full)
	full.On("get").Param(&bit, 0, 1).If(func() bool { return bit == held }).Goto(empty)
	full.On("lose").Goto(empty)
	full.Exit(func(*sc.Step) { held = 0 })
	return sc.Prefix(name, c)
}

func sender() *sc.Chart {
	var own, bit int
	c := sc.New("sender").Data(&own)
	idle, sending := c.State("idle"), c.State("sending")
	idle.On("accept").Goto(sending)
	sending.On("data.put").Param(&bit, 0, 1).If(func() bool { return bit == own })
	sending.On("ack.get").Param(&bit, 0, 1).Do(func(s *sc.Step) {
		if bit == own {
			own = 1 - own
			s.Goto(idle)
		}
	})
	return c
}

// receiver acknowledges the last message that it has delivered, as often as it likes.
func receiver() *sc.Chart {
	last, bit := 1, 0
	c := sc.New("receiver").Data(&last)
	waiting, holding := c.State("waiting"), c.State("holding")
	waiting.On("ack.put").Param(&bit, 0, 1).If(func() bool { return bit == last })
	waiting.On("data.get").Param(&bit, 0, 1).Do(func(s *sc.Step) {
		if bit != last {
			last = bit
			s.Goto(holding)
		}
	})
	holding.On("deliver").Goto(waiting)
	return c
}
