package sched

import "slices"

// A bubble is a group of goroutines with a clock of their own, as package synctest makes it.
// The clock has no horizon, and moves only when each member waits for another or for time.
type bubble struct {
	root, first *Process
	waiter      *Process // in synctest.Wait
	rested      stamp    // of members, whenever they blocked or exited
	outer       *clock
	outerTime   int64
}

// InBubble reports whether the running goroutine is in a bubble.
func (m *Machine) InBubble() bool { return m.running.clock != m.wall }

// Bubble returns a number for the running goroutine's bubble, or 0 if it is in none.
func (m *Machine) Bubble() int {
	if !m.InBubble() {
		return 0
	}
	return m.running.clock.first.ID
}

// GoBubble is like Go, and puts the goroutine in a new bubble. The caller must then call AwaitBubble.
func (m *Machine) GoBubble(function uintptr) *Process {
	p := m.running
	c := new(clock).rewound()
	c.bubble = &bubble{root: p, outer: p.clock, outerTime: p.time}
	m.bubbles = append(m.bubbles, c)
	c.first = m.start(p, c, function, m.host.Caller())
	return c.first
}

// AwaitBubble waits until the goroutines of the bubble have ended.
func (m *Machine) AwaitBubble() {
	m.running.op = operation{process: m.running, kind: opJoin, caller: m.host.Caller()}
	m.block()
}

// rest notes that a goroutine has blocked or exited.
func (p *Process) rest() {
	if b := p.clock.bubble; b != nil {
		p.release(&b.rested)
	}
}

// leave takes a goroutine that has exited out of its bubble.
func (m *Machine) leave(p *Process) {
	c := p.clock
	c.members--
	if c.bubble == nil || c.members > 0 {
		return
	}
	m.bubbles = slices.DeleteFunc(m.bubbles, func(b *clock) bool { return b == c })
	for a := c.earliest(nil); a != nil; a = c.earliest(nil) {
		m.suspend(a, exited)
	}
	m.acquire(c.root, &c.rested)
	m.wake(c.root)
}

// Quiesce waits until all other goroutines of the bubble are durably blocked. It fails if another call is under way.
func (m *Machine) Quiesce() bool {
	p := m.running
	if p.clock.waiter != nil {
		return false
	}
	p.clock.waiter = p
	p.op = operation{process: p, kind: opQuiesce, site: m.host.Site(), caller: m.host.Caller()}
	m.change()
	m.block()
	m.acquire(p, &p.clock.rested)
	return true
}

func (m *Machine) advanceBubble(c *clock) {
	next := c.next()
	restless := func(p *Process) bool { return p.clock == c && !p.durable() }
	switch {
	case next <= c.floor || slices.ContainsFunc(m.goroutines, restless):
	case c.waiter != nil:
		p := c.waiter
		c.waiter, p.time = nil, c.floor
		m.followAll(p, never)
		m.admit(p)
	case next != never && !c.first.Exited():
		m.advance(c, next)
	}
}

// durable reports whether only its bubble can make a goroutine go on, if it is not ready by now.
func (p *Process) durable() bool {
	if p.state != blocked {
		return p.state != parked
	}
	outside := func(k Case) bool { return k.Chan != nil && k.Chan.Bubble != p.clock.first.ID }
	return p.awaited == nil && (p.op.kind != opSelect || !slices.ContainsFunc(p.cases, outside))
}
