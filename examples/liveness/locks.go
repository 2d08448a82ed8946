// Package liveness has models in which something good must happen: two locks, a protocol over a
// lossy channel, and a coin.
package liveness

import (
	"fmt"

	sc "github.com/proviso-go/proviso/statechart"
)

// SpinLock is a test-and-set lock, which goes to whoever tries at the right moment. A client can lose every time,
// although it is given as many tries as it wants.
func SpinLock(clients int) *sc.System {
	lock := sc.New("lock")
	free, held := lock.State("free"), lock.State("held")
	for i := range clients {
		free.On(event("enter", i)).Goto(held)
		held.On(event("spin", i))
		held.On(event("leave", i)).Goto(free)
	}
	return contend(lock, clients)
}

// TicketLock is a lock that serves its clients in the order of their arrival.
func TicketLock(clients int) *sc.System {
	var next, serving int
	tickets := make([]int, clients)
	lock := sc.New("lock").Data(&next, &serving, &tickets)
	open := lock.State("open")
	for i := range clients {
		open.On(event("arrive", i)).Do(func(*sc.Step) { tickets[i], next = next, (next+1)%clients })
		open.On(event("enter", i)).If(func() bool { return tickets[i] == serving })
		open.On(event("spin", i)).If(func() bool { return tickets[i] != serving })
		open.On(event("leave", i)).Do(func(*sc.Step) { tickets[i], serving = 0, (serving+1)%clients })
	}
	return contend(lock, clients)
}

func contend(lock *sc.Chart, clients int) *sc.System {
	parts := []sc.Model{lock}
	for i := range clients {
		parts = append(parts, client(i))
	}
	return sc.Compose(parts...)
}

// client is scheduled fairly: it takes any step that stays possible, but need not ask for the lock.
func client(i int) *sc.Chart {
	c := sc.New(fmt.Sprint("client", i))
	idle, waiting, inside := c.State("idle"), c.State("waiting"), c.State("inside")
	idle.On(event("arrive", i)).Goto(waiting)
	waiting.On(event("spin", i))
	waiting.On(event("enter", i)).Goto(inside)
	inside.On(event("leave", i)).Goto(idle)
	return c.Fair(event("spin", i), event("enter", i), event("leave", i)).
		LeadsTo(fmt.Sprintf("client %d gets the lock", i), waiting.Active, inside.Active)
}

func event(name string, i int) string { return fmt.Sprintf("%s(%d)", name, i) }
