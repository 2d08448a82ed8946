package sched

import (
	"unsafe"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/search"
)

// A Timer is a timer or a ticker. While it is set, a process stands for it, whose steps fire it.
type Timer struct {
	Effects
	object
	alarm *Process // if it is set
}

// Effects say what a timer does. It has a Chan or a Start.
type Effects struct {
	Chan *Chan
	// Value returns what to send, for the results of [Machine.Time].
	Value func(wall, mono int64) unsafe.Pointer
	// Buffered leaves a value in the channel when the timer is stopped, as before Go 1.23.
	Buffered bool
	// Start makes a goroutine for a process, which is to run Function.
	Start    func(*Process)
	Function uintptr
}

// Timer returns the timer at an address.
func (m *Machine) Timer(addr unsafe.Pointer, e Effects) *Timer {
	t, fresh := m.timers.at(addr)
	if fresh {
		t.Effects, t.noun = e, "timer"
	}
	if c := t.Chan; c != nil {
		c.timer, c.exact, c.part = t, true, &t.object
	}
	return t
}

// Set makes a timer fire after d, and then with a period if that is not 0. It returns what Stop would have.
func (m *Machine) Set(t *Timer, d, period int64) bool {
	p := m.running
	m.step(operation{kind: opSet, object: &t.object, timer: t, old: uint64(d)})
	m.delay(p, p.clock.now)
	pending := m.cancel(t)
	a := m.create(p, p.clock)
	a.time, a.lane = sum(p.time, d), p.lane
	a.op = operation{process: a, kind: opFire, site: p.op.site, caller: p.op.caller, object: new(object), timer: t, old: uint64(period)}
	t.alarm = a
	m.admit(a)
	return pending
}

// Stop keeps a timer from firing, and reports whether it had yet to.
func (m *Machine) Stop(t *Timer) bool {
	m.step(operation{kind: opStop, object: &t.object, timer: t})
	return m.cancel(t)
}

func (m *Machine) cancel(t *Timer) bool {
	pending := t.alarm != nil
	if pending {
		m.disarm(t, m.running)
	}
	if c := t.Chan; c != nil && !t.Buffered && c.buffer.len() > 0 {
		c.buffer, pending = c.buffer.emptied(), true
	}
	if pending {
		m.change()
	}
	return pending
}

// disarm parts a timer from its process. If that could have gone before p, it stays for a step that does
// nothing, in which the search sees the race.
func (m *Machine) disarm(t *Timer, p *Process) {
	a := t.alarm
	t.alarm = nil
	if a.state == ready && a.clock == p.clock && a.time-a.clock.horizon > p.time {
		m.dismiss(a)
		a.state = exited
	}
}

// fire takes the step of a timer's process.
func (m *Machine) fire(a *Process) {
	m.running = a
	t := a.op.timer
	if t.alarm != a {
		m.suspend(a, exited)
		return
	}
	a.clock.now = max(a.clock.now, a.time)
	if t.Start != nil {
		t.Start(m.start(a, a.clock, t.Function, a.op.caller))
	} else {
		m.deliver(t, a)
	}
	if a.ticks() {
		m.delay(a, a.tickAfter(a.time+1))
		return
	}
	t.alarm = nil
	m.suspend(a, exited)
}

// deliver sends the time of a timer's process, if there is room.
func (m *Machine) deliver(t *Timer, a *Process) {
	k := Case{Chan: t.Chan, Send: true}
	if !k.ready() {
		return
	}
	k.Value = t.Value(m.reading(a))
	t.Chan.room, t.Chan.freed = 1, t.Chan.freed.emptied() // a timer learns nothing from its receivers
	m.communicate(a, k)
}

// fireDue fires the timers that a select with a default looks at, if they are due by p's own time.
// Go does so too, so such a timer is never seen to be late.
func (m *Machine) fireDue(p *Process) {
	for _, k := range p.cases {
		if k.Chan == nil || k.Chan.timer == nil {
			continue
		}
		t := k.Chan.timer
		a := t.alarm
		if a == nil || t.Buffered || a.clock != p.clock || a.time > p.time || t.Chan.buffer.len() > 0 {
			continue
		}
		m.deliver(t, a)
		t.alarm = nil // a stays for a step that does nothing
		if a.ticks() {
			next := m.create(p, p.clock)
			next.time, next.lane, next.op = a.tickAfter(p.time+1), a.lane, a.op
			next.op.process, next.op.object, t.alarm = next, new(object), next
			m.admit(next)
		}
	}
}

// due appends what fireDue may access, beyond the ends of the channel.
func (t *Timer) due(f []search.Access, p *Process) []search.Access {
	if t.alarm == nil || t.alarm.time > p.time {
		return f
	}
	return Case{Chan: t.Chan, Send: true}.partner(t.footprint(f))
}

// footprint appends that of setting or stopping the timer.
func (t *Timer) footprint(f []search.Access) []search.Access {
	f = t.access(f, search.Write)
	if t.alarm != nil {
		f = t.alarm.op.object.access(f, search.Write)
	}
	if t.Chan != nil {
		f = t.Chan.ends(f, search.Write)
	}
	return f
}

// firing appends the footprint of a step of a, which stands or stood for the timer.
func (t *Timer) firing(f []search.Access, a *Process) []search.Access {
	// A step that has come to do nothing would move the clock if its race were reversed.
	f = a.clock.access(f, search.Advance, a.time)
	if t.alarm != a {
		return a.op.object.access(f, search.Read)
	}
	f = t.access(f, search.Write)
	switch k := (Case{Chan: t.Chan, Send: true}); {
	case t.Chan == nil:
		return f
	case !a.ticks() && !t.Buffered:
		return k.plain(f) // there is always room
	default:
		return k.partner(t.Chan.ends(f, search.Write))
	}
}

// drops reports whether p stands for a ticker whose channel is full.
func (p *Process) drops() bool { return p.ticks() && p.op.timer.Chan.buffer.len() > 0 }

// dormant reports whether p's next tick is dropped, and races with no step so far.
func (p *Process) dormant() bool { return p.drops() && p.time-p.clock.horizon > p.clock.latest }

// tickAfter returns the first tick of a ticker's process that is not before a time.
func (p *Process) tickAfter(time int64) int64 {
	period := int64(p.op.old)
	if time <= p.time {
		return p.time
	}
	return sum(time, (period-(time-p.time)%period)%period)
}
