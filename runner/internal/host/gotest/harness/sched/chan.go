package sched

import (
	"slices"
	"unsafe"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/race"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/search"
)

// A Chan is a channel. Its values are pointers that mean something to the host.
//
// Until the search learns otherwise, a channel without a buffer is taken to be only ever closed, so that receiving from it
// changes nothing. On any other, plain sends commute with plain receives: the nth of one meets the nth
// of the other in either order.
type Chan struct {
	object                  // stands for the sending end
	receiving search.Object // and this for the other
	timer     *Timer        // that feeds it
	// Action words a receive in the story, if the channel only stands for something else.
	Action string
	// Bubble is the result of [Machine.Bubble] for the goroutine that has made it.
	Bubble int

	size   int
	buffer queue[item]
	room   int          // slots that have never been used
	freed  queue[stamp] // of the receives that have made room since
	closed bool
	closer stamp

	senders, receivers queue[waiter]
	sent               []race.Epoch // when the sends so far had returned
}

// mostSent is the number of concurrent sends beyond which a channel stops keeping track.
const mostSent = 64

type item struct {
	value  unsafe.Pointer
	sender stamp
}

// A waiter is a case of a blocked select.
type waiter struct {
	process *Process
	index   int
}

// A Case is a send or a receive. One without a channel is never ready.
type Case struct {
	Chan  *Chan
	Send  bool
	Value unsafe.Pointer
}

// An Outcome says which case of a select took place. It is not OK if the channel was closed.
type Outcome struct {
	Index int // -1 for the default
	Value unsafe.Pointer
	OK    bool
}

// Chan returns the channel at an address, and whether this execution has not used it yet.
func (m *Machine) Chan(addr unsafe.Pointer, size int) (*Chan, bool) {
	c, fresh := m.chans.at(addr)
	if fresh {
		m.introduce(&c.object, "channel")
		c.size, c.room = size, size
		c.exact = c.exact || size > 0
	}
	return c, fresh
}

// Contents are what a channel holds between executions.
type Contents struct {
	Values []unsafe.Pointer
	Closed bool
}

// Contents returns those of each channel that is not empty and open.
func (m *Machine) Contents() map[unsafe.Pointer]Contents {
	all := map[unsafe.Pointer]Contents{}
	for addr, c := range m.chans.each {
		contents := Contents{Closed: c.closed}
		for _, it := range c.buffer.items() {
			contents.Values = append(contents.Values, it.value)
		}
		if c.closed || c.buffer.len() > 0 {
			all[addr] = contents
		}
	}
	return all
}

// Fill gives a channel the contents that it had before the execution.
func (c *Chan) Fill(contents Contents) {
	c.closed = contents.Closed
	for _, v := range contents.Values {
		c.buffer.push(item{value: v})
		c.room--
	}
}

func (k Case) ready() bool {
	switch c := k.Chan; {
	case c == nil:
		return false
	case k.Send:
		return c.closed || c.receivers.len() > 0 || c.buffer.len() < c.size
	default:
		return c.closed || c.senders.len() > 0 || c.buffer.len() > 0
	}
}

// Select does one of the cases. If none is ready, it waits or takes the default. A plain send or receive is a
// select with one case that blocks.
func (m *Machine) Select(cases []Case, block bool) Outcome {
	p := m.running
	p.cases = append(p.cases[:0], cases...)
	for _, k := range p.cases {
		if k.Send && k.Chan != nil {
			m.learn(&k.Chan.object)
		}
	}
	m.step(operation{kind: opSelect, cases: p.cases, block: block})
	if !block {
		m.fireDue(p)
	}
	deviations := len(m.Tape.Deviations)
	i := m.readyCase(p)
	switch {
	case i >= 0:
		p.outcome = Outcome{Index: i}
		m.story.selected(p, len(m.Tape.Deviations) > deviations)
		m.communicate(p, p.cases[i])
	case block:
		for i, k := range p.cases {
			if k.Chan != nil {
				k.Chan.queue(k.Send).push(waiter{p, i})
			}
		}
		m.change()
		m.block()
		m.story.resumed(p)
	default:
		p.outcome = Outcome{Index: -1}
		m.story.selected(p, false)
		return p.outcome
	}
	if k := p.cases[p.outcome.Index]; k.Send && len(k.Chan.sent) < mostSent && m.Tape.Reduces() {
		k.Chan.sent = append(slices.DeleteFunc(k.Chan.sent, p.thread.Knows), m.races.Now(&p.thread))
	}
	return p.outcome
}

// readyCase chooses a case that is ready, or returns -1.
func (m *Machine) readyCase(p *Process) int {
	n, skip := 0, 0
	for _, k := range p.cases {
		if k.ready() {
			n++
		}
	}
	if n > 1 {
		// The default option rotates, so that a loop does not starve a case.
		skip = (m.Choose(n, "") + p.turn) % n
		p.turn++
	}
	return slices.IndexFunc(p.cases, func(k Case) bool {
		if k.ready() {
			skip--
		}
		return skip < 0
	})
}

func (c *Chan) queue(send bool) *queue[waiter] {
	if send {
		return &c.senders
	}
	return &c.receivers
}

// communicate does a case that is ready.
func (m *Machine) communicate(p *Process, k Case) {
	c := k.Chan
	if c.closed && (k.Send || c.buffer.len() == 0) {
		m.acquire(p, &c.closer)
		return
	}
	m.change()
	p.outcome.OK = true
	partner := m.dequeue(c, !k.Send)
	sender, receiver, value := p, partner, k.Value
	if !k.Send {
		sender, receiver = partner, p
	}
	if !k.Send && partner != nil {
		value = partner.cases[partner.outcome.Index].Value
	}
	switch {
	case c.size == 0:
		var s, r stamp
		sender.release(&s)
		receiver.release(&r)
		m.acquire(sender, &r)
		m.acquire(receiver, &s)
		receiver.outcome.Value = value
	case k.Send:
		m.push(c, sender, value)
		m.pop(c, receiver)
	default:
		m.pop(c, receiver)
		m.push(c, sender, value)
	}
	if partner != nil {
		partner.outcome.OK = true
		m.wake(partner)
	}
}

// dequeue returns the first goroutine that waits at one end, if any, and takes it from all queues.
func (m *Machine) dequeue(c *Chan, send bool) *Process {
	q := c.queue(send)
	if q.len() == 0 {
		return nil
	}
	w := q.pop()
	p := w.process
	p.outcome = Outcome{Index: w.index}
	for i, k := range p.cases {
		if k.Chan != nil && i != p.outcome.Index {
			q := k.Chan.queue(k.Send)
			at := q.gone + slices.Index(q.items(), waiter{p, i})
			q.all = slices.Delete(q.all, at, at+1)
		}
	}
	return p
}

func (m *Machine) push(c *Chan, p *Process, value unsafe.Pointer) {
	if p == nil {
		return
	}
	p.release(&c.buffer.push(item{value: value}).sender)
	if c.room > 0 {
		c.room--
		return
	}
	m.acquire(p, c.freed.pop())
}

func (m *Machine) pop(c *Chan, p *Process) {
	if p == nil {
		return
	}
	it := c.buffer.pop()
	m.acquire(p, &it.sender)
	p.outcome.Value, it.value = it.value, nil
	p.release(c.freed.push(stamp{}))
}

// Close closes a channel, and reports whether it was open.
func (m *Machine) Close(c *Chan) bool {
	p := m.running
	p.cases = append(p.cases[:0], Case{Chan: c})
	m.step(operation{kind: opClose, object: &c.object, cases: p.cases})
	if c.closed {
		return false
	}
	m.change()
	c.closed = true
	p.release(&c.closer)
	for _, send := range []bool{false, true} {
		for q := m.dequeue(c, send); q != nil; q = m.dequeue(c, send) {
			m.acquire(q, &c.closer)
			m.wake(q)
		}
	}
	return true
}

// Len returns the number of values in a channel.
func (m *Machine) Len(c *Chan) int {
	if c.size == 0 || c.timer != nil && !c.timer.Buffered {
		return 0
	}
	p := m.running
	p.cases = append(p.cases[:0], Case{Chan: c})
	m.step(operation{kind: opLen, object: &c.object, cases: p.cases})
	return c.buffer.len()
}

// Cap returns the capacity that the channel at an address shows.
func (m *Machine) Cap(addr unsafe.Pointer, size int) int {
	if c := m.chans.find(addr); c != nil && c.timer != nil && !c.timer.Buffered {
		return 0
	}
	return size
}

func selectFootprint(f []search.Access, op *operation) []search.Access {
	cases, block := op.cases, op.block
	if block && len(cases) == 1 {
		return cases[0].plain(f)
	}
	waits := block && !slices.ContainsFunc(cases, Case.ready)
	for _, k := range cases {
		switch {
		case k.Chan == nil:
			continue
		case k.ready() && !k.Chan.drained():
			f = k.partner(k.Chan.ends(f, search.Write))
		default:
			f = k.Chan.ends(f, writeIf(waits))
		}
		if t := k.Chan.timer; t != nil && !block {
			f = t.due(f, op.process)
		}
	}
	return f
}

func (c *Chan) drained() bool { return c.closed && c.buffer.len() == 0 }

// plain appends the footprint of a send or a receive that stands alone.
func (k Case) plain(f []search.Access) []search.Access {
	switch c := k.Chan; {
	case c == nil || !c.exact:
		return f
	case k.Send:
		return k.partner(c.access(f, search.Write))
	case c.drained():
		// Before the close, with which it commutes, it would have waited. So it is no mere read.
		return append(f, search.Access{Object: &c.receiving, Mode: search.Update})
	default:
		return k.partner(append(f, search.Access{Object: &c.receiving, Mode: search.Write}))
	}
}

// partner appends the channels of the select that the case would wake, since it stops waiting for them.
func (k Case) partner(f []search.Access) []search.Access {
	if q := k.Chan.queue(!k.Send); q.len() > 0 {
		return q.first().leaving(f)
	}
	return f
}

func (w waiter) leaving(f []search.Access) []search.Access {
	if len(w.process.cases) == 1 {
		return f
	}
	for _, k := range w.process.cases {
		if k.Chan != nil {
			f = k.Chan.ends(f, search.Write)
		}
	}
	return f
}

// ends appends an access to the whole channel by anything but a close.
func (c *Chan) ends(f []search.Access, mode search.Mode) []search.Access {
	if !c.exact {
		return c.access(f, search.Read)
	}
	return append(c.access(f, mode), search.Access{Object: &c.receiving, Mode: mode})
}

// closing appends the footprint of a close by p. It commutes with plain receives if no sender can be waiting.
func (c *Chan) closing(f []search.Access, p *Process) []search.Access {
	f = c.access(f, search.Write)
	unknown := func(e race.Epoch) bool { return !p.thread.Knows(e) }
	if c.senders.len() > 0 || len(c.sent) == mostSent || slices.ContainsFunc(c.sent, unknown) {
		f = c.ends(f, search.Write)
	}
	for _, w := range c.receivers.items() {
		f = w.leaving(f)
	}
	for _, w := range c.senders.items() {
		f = w.leaving(f)
	}
	return f
}
