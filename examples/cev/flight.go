package cev

import sc "github.com/proviso-go/proviso/statechart"

// Flight is the mission with a crew that keeps to the flight rules. It must end, on the pad or on earth.
// The crew may repeat an order, and land on the moon as often as it likes, so this takes fairness:
// see [FairFlight].
func Flight() *sc.System {
	return sc.Compose(Mission(), crew()).Satisfy("the mission ends", "<>(ascent.end || entry.end)")
}

// FairFlight says that the crew does not put off the next phase for ever. The burn for home is not
// possible during a landing, so for that one weak fairness is not enough.
func FairFlight() *sc.System {
	return Flight().Fair("stage2Separation", "tliBurn", "loiBurn", "eiBurn").StronglyFair("teiBurn")
}

// crew gives the orders that break no assertion. It aborts only low in the ascent.
func crew() *sc.Chart {
	c := sc.New("crew").Alphabet("abort", "deorbit")
	at := c.State("launch").MayRest()
	at.On("abort(5000,true)")
	at.On("abort(5000,false)")
	then := func(order, phase string) *sc.State {
		next := c.State(phase)
		at.On(order).Goto(next)
		at = next
		return next
	}
	then("lasJettison", "towerGone").On("lasJettison")
	then("stage2Separation", "inOrbit")
	then("lsamRendezvous", "docked").On("lsamRendezvous")
	then("tliBurn", "outbound")
	then("edsSeparation", "stageGone").On("edsSeparation")
	then("loiBurn", "atMoon")
	down := then("lsamSeparation", "down")
	then("lsamAscentBurn", "up")
	then("lsamAscentRendezvous", "together").On("lsamSeparation").Goto(down)
	then("teiBurn", "homebound")
	then("smSeparation", "moduleGone").On("smSeparation")
	then("eiBurn", "home").MayRest()
	return c
}
