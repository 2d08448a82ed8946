package download

import sc "github.com/proviso-go/proviso/statechart"

// Size is the length of the chart's file. A few bytes are enough to reach every behaviour.
const Size = 3

// Chart says how a download must behave.
func Chart() *sc.Chart {
	var received, n int
	var offline bool
	c := sc.New("download").Data(&received, &offline)
	c.Invariant("no more arrives than the file has", func() bool { return received <= Size })

	// The network comes and goes in every state.
	all := c.State("download")
	all.On("offline").Do(func(*sc.Step) { offline = true })
	all.On("online").Do(func(*sc.Step) { offline = false })

	idle, running, waiting, paused := all.State("idle"), all.State("running"), all.State("waiting"), all.State("paused")
	done, cancelled := all.State("done"), all.State("cancelled")
	idle.On("start").Goto(running)
	paused.On("resume").Goto(running)
	running.On("receive").Param(&n, 1, 2).Do(func(*sc.Step) { received = min(received+n, Size) })
	running.OnDone().If(func() bool { return received == Size }).Goto(done)
	running.OnDone().If(func() bool { return offline }).Goto(waiting)
	waiting.OnDone().If(func() bool { return !offline }).Goto(running)
	for _, s := range []*sc.State{running, waiting} {
		s.On("pause").Goto(paused)
	}
	for _, s := range []*sc.State{idle, running, waiting, paused} {
		s.On("cancel").Goto(cancelled)
	}
	return c
}
