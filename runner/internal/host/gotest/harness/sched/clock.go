package sched

import (
	"math"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/race"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/search"
)

// Time is virtual, and counts nanoseconds from the start. Each process has a time of its own: the latest
// that it has slept until, read from the clock, or learned of from another. A timer's is when it is due.
// A process may take a step only if no ready one is more than the horizon behind it. So time moves when
// all goroutines wait, and a timer may fire early by as much as the horizon.

const (
	never = math.MaxInt64
	// patience is how long a test may take, as in go test, and then how long its goroutines may.
	patience = 600e9
	// After each busySteps steps in which time has not moved, it may, by stepCost for each.
	busySteps = 10_000
	stepCost  = 100
	// bubbleEpoch is the time at which a bubble of package synctest begins.
	bubbleEpoch = 946684800e9
)

// timing is the part of a process that has to do with time.
type timing struct {
	clock    *clock
	time     int64
	admitted int64  // its time when its Past last took in all that is beyond the horizon
	polled   uint64 // its count of changes when it last read the clock
	latest   int64  // what it read then
}

// A clock is that of the wall, or of a bubble.
type clock struct {
	object  search.Object
	horizon int64
	now     int64 // the latest time at which a timer has fired
	floor   int64 // no ready process is earlier
	busy    int64 // steps since the floor has moved
	read    bool  // by one of those
	latest  int64 // of any step but a tick that was dropped

	// The steps at each time, as a Past. Those beyond the horizon are merged into ancient.
	moments []moment
	ancient race.Vector

	tickers       []*Process
	others, later heap

	members int // goroutines
	*bubble
}

// rewound returns the clock, as it is at the start of an execution.
func (c *clock) rewound() *clock {
	*c = clock{horizon: c.horizon, others: heap{c.others.all[:0], 0}, later: heap{c.later.all[:0], 1}}
	return c
}

type moment struct {
	time int64
	past race.Vector
}

// clocks is the part of a machine that has to do with time.
type clocks struct {
	wall    *clock
	bubbles []*clock
	readings

	began, ended int64 // the test
	endedAt      int   // the step
	returned     bool
	lastExit     int64 // of the test's goroutines, until it was over
	over         bool  // the test has returned, and at some moment none of its goroutines was left
	timedOut     bool
	late         int64 // to which time has moved only because the machine lingers
}

func (c *clock) access(f []search.Access, mode search.Mode, time int64) []search.Access {
	if c.horizon == 0 {
		return f
	}
	return append(f, search.Access{Object: &c.object, Mode: mode, Time: time})
}

// sum adds without overflow.
func sum(time, d int64) int64 { return time + min(max(d, 0), never-1-time) }

// delay moves a process forward to a time.
func (m *Machine) delay(p *Process, time int64) {
	if time <= p.time {
		return
	}
	if p.state != ready {
		p.time = time
		return
	}
	m.suspend(p, blocked)
	p.time = time
	m.admit(p)
}

// settle files the steps that a process has taken under its time.
func (p *Process) settle() {
	if len(p.Past) == 0 {
		return
	}
	p.clock.moment(p.time).Join(p.Past)
	if b := p.clock.bubble; b != nil {
		b.outer.moment(b.outerTime).Join(p.Past)
	}
}

func (c *clock) moment(time int64) *race.Vector {
	i := len(c.moments)
	for i > 0 && c.moments[i-1].time >= time {
		i--
	}
	if i == len(c.moments) || c.moments[i].time != time {
		c.moments = slices.Insert(c.moments, i, moment{time: time})
	}
	return &c.moments[i].past
}

// followAll puts each step before a time into the past of a process.
func (m *Machine) followAll(p *Process, time int64) {
	m.follow(p, p.clock.ancient)
	for _, moment := range p.clock.moments {
		if moment.time >= time || !m.Tape.Reduces() {
			break
		}
		m.follow(p, moment.past)
	}
}

// charge counts steps of the running goroutine. If they go on for long, time moves although not all goroutines wait,
// since they may be busy until a timer fires or the clock shows a later time.
func (m *Machine) charge(steps int) {
	c := m.running.clock
	if c != m.wall {
		return
	}
	before := c.busy / busySteps
	c.busy += int64(steps)
	if c.busy/busySteps == before {
		return
	}
	time, next := sum(c.floor, c.busy*stepCost), c.later.first()
	ahead := func(p *search.Process) bool { return p.Next.(*operation).process.time > m.running.time }
	timely := next != nil && next.time-c.horizon <= time || slices.ContainsFunc(m.enabled, ahead)
	if !timely && !c.read {
		return
	}
	if timely || len(m.enabled) > 1 || len(m.parked) > 0 {
		m.host.Doubt("is busy for so many steps that time had to move")
	}
	for _, p := range slices.Clone(m.enabled) {
		if q := p.Next.(*operation).process; q.clock == c && q.op.kind != opFire {
			m.delay(q, time)
		}
	}
	// Steps so far must still be seen to race with those to come.
	var past race.Vector
	for _, moment := range c.moments {
		past.Join(moment.past)
	}
	c.moments, c.busy, c.read = append(c.moments[:0], moment{time, past}), 0, false
}

// moveClocks moves them as far as they can go. The wall's stands still while a bubble is busy.
func (m *Machine) moveClocks() {
	m.first = nil
	for _, c := range m.bubbles {
		m.advanceBubble(c)
		m.consider(c)
	}
	switch c := m.wall; {
	case m.first != nil:
	case !m.spinnersAreStale():
		m.advanceWall()
	case len(m.bubbles) == 0 && c.next() > c.floor:
		// Only the spinners hold time back. They must not wait for what is ahead of them, or no timer could overtake that.
		m.unpark(c, c.floor+1)
	}
	m.consider(m.wall)
	m.stale = false
}

func (m *Machine) consider(c *clock) {
	if p := c.earliest(nil); m.first == nil && p != nil && p.place >= 0 {
		m.first = p
	}
}

// next returns the first time at which something can make a difference.
func (c *clock) next() int64 {
	if p := c.earliest((*Process).dormant); p != nil {
		return p.time
	}
	return never
}

func (m *Machine) advanceWall() {
	next := m.wall.next()
	switch {
	case next <= m.wall.floor || next == never:
	case m.returned && m.foreground == 0:
		if next-m.wall.horizon <= m.lastExit {
			m.advance(m.wall, next)
		} else if m.Lingers && slices.ContainsFunc(m.wall.others.all, m.isLeft) {
			m.late = next
			m.advance(m.wall, next)
		}
	case next-patience > max(m.began, m.ended, m.late):
		m.timedOut = true
	default:
		m.advance(m.wall, next)
	}
}

// isLeft reports whether p stands for a function that the test has left to a timer, and that go test may live to call.
func (m *Machine) isLeft(p *Process) bool {
	t := p.op.timer
	return p.op.kind == opFire && t.alarm == p && t.Start != nil && !p.background && p.time-patience <= m.ended
}

// Late says how long after the test the machine has lingered, or returns "" if it has not.
func (m *Machine) Late() string {
	if m.late == 0 {
		return ""
	}
	return duration(m.late - m.ended)
}

// advance moves the floor of a clock up to the next time at which something can happen.
func (m *Machine) advance(c *clock, next int64) {
	for _, p := range slices.Clone(c.tickers) {
		if p.dormant() {
			m.delay(p, p.tickAfter(next-c.horizon))
		}
	}
	c.floor, c.busy = c.earliest(nil).time, 0
	for len(c.moments) > 0 && c.moments[0].time < c.floor-c.horizon {
		c.ancient.Join(c.moments[0].past)
		c.moments = c.moments[1:]
	}
	c.object.Expire(c.floor - c.horizon)
	for p := c.later.first(); p != nil && c.reaches(p); p = c.later.first() {
		c.later.remove(p)
		m.enable(p)
	}
	// Ticks that are dropped must not keep the clock going by themselves.
	if p := c.earliest((*Process).drops); p != nil && c.reaches(p) {
		c.latest = max(c.latest, next)
		m.unpark(c, c.floor)
	}
}

// Sleep waits for d > 0 nanoseconds.
func (m *Machine) Sleep(d int64) {
	p := m.running
	m.step(operation{kind: opSleep, old: uint64(d)})
	m.change()
	m.delay(p, sum(max(p.time, p.clock.now), d))
	m.step(operation{kind: opWake, old: uint64(d)})
	p.clock.now = max(p.clock.now, p.time)
}
