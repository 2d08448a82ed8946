package sched

// Each reading of the wall's clock adds a nanosecond, so readings show the order in which they were made. Few
// programs look that closely. So readings commute, until the search learns that those of two goroutines may be compared.

// readings is the part of a machine that has to do with them.
type readings struct {
	read     int64 // so many times
	order    object
	reader   *Process // the last
	shared   bool     // there was another
	numbered bool     // a time has become a number, which anything may compare
	// distances has the last that was taken from each time.
	distances map[int64]distance
}

// A distance is one from some time to another.
type distance struct {
	to     int64
	reader *Process // that had just read it, if any
}

// Now reads the clock, and returns what [Machine.Time] does.
func (m *Machine) Now() (wall, mono int64) {
	p := m.running
	if p.clock != m.wall {
		return m.Time()
	}
	if p.polled == p.changes {
		m.charge(9) // a loop that waits for the clock should not take longer than it would
	}
	p.clock.read = true
	if m.reader == nil {
		m.order.site, m.order.exact = ClockLesson, m.Lessons.Has(ClockLesson)
	}
	m.shared, m.reader = m.shared || m.reader != nil && m.reader != p, p
	m.step(operation{kind: opNow, object: &m.order})
	m.delay(p, p.clock.now)
	m.change()
	p.polled = p.changes
	m.read++
	if m.numbered && m.shared {
		m.learn(&m.order)
	}
	wall, mono = m.Time()
	p.latest = wall
	return wall, mono
}

// These lessons are about no place in the code.
const (
	ClockLesson = iota + 1 // the order of readings matters
	LateLesson             // lingering ends in a failure
)

// Number notes that a time is turned into a number.
func (m *Machine) Number() {
	m.numbered = true
	if m.shared {
		m.learn(&m.order)
	}
}

// HasRead reports whether the execution has read the clock.
func (m *Machine) HasRead() bool { return m.read > 0 }

// Compare notes that the running goroutine compares two times, in nanoseconds since 1970.
func (m *Machine) Compare(a, b int64) {
	// What it has just read is later than all that it can know of, in any order.
	if p := m.running; m.shared && m.areClose(a, b) && !p.hasJustRead(a) && !p.hasJustRead(b) {
		m.learn(&m.order)
	}
}

// areClose reports whether two times may differ only by the order of readings.
func (m *Machine) areClose(a, b int64) bool { return a != b && max(a-b, b-a) < m.read }

func (p *Process) hasJustRead(time int64) bool { return p.op.kind == opNow && p.latest == time }

// Subtract notes that the running goroutine takes the distance between two times. Two distances from one time
// can be compared in place of their other ends.
func (m *Machine) Subtract(a, b int64) {
	if m.HasRead() && !m.order.exact {
		m.measure(a, b)
		m.measure(b, a)
	}
}

func (m *Machine) measure(from, to int64) {
	d := distance{to: to}
	if m.running.hasJustRead(to) {
		d.reader = m.running
	}
	last, ok := m.distances[from]
	if ok && m.shared && m.areClose(last.to, to) && (d.reader == nil || d.reader != last.reader) {
		m.learn(&m.order)
	}
	if m.distances == nil {
		m.distances = map[int64]distance{}
	}
	m.distances[from] = d
}

// Time returns the running goroutine's time, in nanoseconds since 1970 and on the monotonic clock. A bubble has none of the latter.
func (m *Machine) Time() (wall, mono int64) { return m.reading(m.running) }

func (m *Machine) reading(p *Process) (wall, mono int64) {
	if p.clock != m.wall {
		return sum(bubbleEpoch, p.time), 0
	}
	return sum(m.epoch, p.time+m.read), sum(m.uptime, p.time+m.read)
}
