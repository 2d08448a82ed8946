// Package ipc is message passing between processes: writers and a reader share a queue, which
// a critical section guards. It has an original system and four upgrades of it.
//
// Each function takes the number of writers, the capacity of the queue, and how many values a
// message can have. The whole grows exponentially with the writers, while each chart stays
// small. An upgrade changes only the first writer and, in one case, the queue.
package ipc

import (
	"fmt"

	sc "github.com/proviso-go/proviso/statechart"
)

// Original satisfies both properties.
func Original(writers, capacity, values int) *sc.System {
	return build(writers, capacity, values).system()
}

// An assembly holds the parts that an upgrade may add to.
type assembly struct {
	names   []string // of the writers
	writers []*writer
	queue   *queue
	values  []any
}

func build(writers, capacity, values int) *assembly {
	a := &assembly{}
	for v := range values {
		a.values = append(a.values, v)
	}
	for i := range writers {
		a.names = append(a.names, fmt.Sprint("w", i+1))
		a.writers = append(a.writers, newWriter(a.values).mayGiveUp())
	}
	a.queue = newQueue(a.names, capacity, a.values)
	return a
}

func (a *assembly) system() *sc.System {
	parts := []sc.Model{section(append([]string{"reader"}, a.names...)), a.queue.chart, reader()}
	for i, w := range a.writers {
		parts = append(parts, sc.Prefix(a.names[i], w.chart))
	}
	return sc.Compose(parts...).Require(locking(a.names)).Require(protocol(a.names))
}

// section is the critical section.
func section(users []string) *sc.Chart {
	c := sc.New("section")
	free, held := c.State("free"), c.State("held")
	c.Proposition("locked", held.Active)
	for _, name := range users {
		free.On(name + ".lock").Goto(held)
		held.On(name + ".unlock").Goto(free)
	}
	return c
}

type queue struct {
	chart    *sc.Chart
	open     *sc.State
	capacity int
	messages []int
	slot     int // written, and not yet committed
}

func (q *queue) isFull() bool  { return len(q.messages) == q.capacity }
func (q *queue) hasRoom() bool { return !q.isFull() }
func (q *queue) pop(*sc.Step)  { q.messages = q.messages[1:] }

func (q *queue) commit(*sc.Step) {
	q.messages = append(q.messages, q.slot)
	q.slot = 0
}

// newQueue returns a queue that trusts its writers to keep to the protocol.
func newQueue(writers []string, capacity int, values []any) *queue {
	var value int
	q := &queue{chart: sc.New("queue"), capacity: capacity}
	q.open = q.chart.Data(&q.messages, &q.slot).State("open")
	for _, name := range writers {
		q.open.On(name + ".full").If(q.isFull)
		q.open.On(name + ".reserve").If(q.hasRoom)
		q.open.On(name+".write").Param(&value, values...).Do(func(*sc.Step) { q.slot = value })
		q.open.On(name + ".commit").If(q.hasRoom).Do(q.commit)
	}
	q.open.On("reader.empty").If(func() bool { return len(q.messages) == 0 })
	q.open.On("reader.read").Param(&value, values...).Do(q.pop).
		If(func() bool { return len(q.messages) > 0 && q.messages[0] == value })
	return q
}

func reader() *sc.Chart {
	c := sc.New("reader")
	idle, holding, done := c.State("idle"), c.State("holding"), c.State("done")
	idle.On("reader.lock").Goto(holding)
	holding.On("reader.read").Goto(done)
	holding.On("reader.empty").Goto(done)
	done.On("reader.unlock").Goto(idle)
	return c
}

type writer struct {
	chart                   *sc.Chart
	idle                    *sc.State
	holding, reserved, done *sc.State // inside the critical section
	values                  []any
	next                    int
}

// newWriter returns a writer that puts a message in the queue, unless that is full.
func newWriter(values []any) *writer {
	c := sc.New("writer")
	idle, ready, inside := c.State("idle"), c.State("ready"), c.State("inside")
	holding, reserved, written, done := inside.State("holding"), inside.State("reserved"), inside.State("written"), inside.State("done")
	w := &writer{chart: c, idle: idle, holding: holding, reserved: reserved, done: done, values: values}
	c.Data(&w.next).Proposition("inside", inside.Active)
	idle.On("prepare").Goto(ready)
	ready.On("lock").Goto(holding)
	holding.On("full").Goto(done)
	holding.On("reserve").Goto(reserved)
	w.write(reserved).Goto(written)
	written.On("commit").Goto(done)
	done.On("unlock").Goto(idle)
	return w
}

// write adds a transition that writes the next value. A writer sends them all in turn.
func (w *writer) write(from *sc.State) *sc.Transition {
	var value int
	return from.On("write").Param(&value, w.values...).
		If(func() bool { return value == w.next }).
		Do(func(*sc.Step) { w.next = (w.next + 1) % len(w.values) })
}

// mayGiveUp lets a writer return the lock unused.
func (w *writer) mayGiveUp() *writer {
	w.holding.On("unlock").Goto(w.idle)
	return w
}

// locking requires a writer to hold the lock when it writes: the lock is taken, and the writer
// is between its own lock and unlock.
func locking(writers []string) *sc.Chart {
	c := sc.New("locking")
	always := c.State("always")
	for _, name := range writers {
		always.On(name+".write").When("locked", name+".inside")
	}
	return c
}

// protocol requires each message to be reserved, written and committed before the next begins.
func protocol(writers []string) *sc.Chart {
	c := sc.New("protocol")
	idle, reserved, written := c.State("idle"), c.State("reserved"), c.State("written")
	for _, name := range writers {
		idle.On(name + ".reserve").Goto(reserved)
		reserved.On(name + ".write").Goto(written)
		written.On(name + ".commit").Goto(idle)
	}
	return c
}
