package liveness

import sc "github.com/proviso-go/proviso/statechart"

// Coin falls once, and stays as it fell. With idle it then takes steps that change nothing, and
// without that its run ends. Either way it settles on heads, and so not on anything else.
func Coin(idle bool) *sc.Chart {
	c := sc.New("coin")
	spinning, heads := c.State("spinning"), c.State("heads").MayRest()
	spinning.On("fall").Goto(heads)
	if idle {
		heads.On("idle")
	}
	return c.Satisfy("settles on heads", "<>[]heads").Satisfy("settles on something else", "<>[]!heads")
}
