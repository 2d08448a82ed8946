package sched

import "slices"

// A goroutine that comes to the same step with the same local variables, and has changed nothing in
// between, is spinning: one more turn would show nothing that its last one, taken later, does not.
// So it is parked until nothing else can run, or time moves. If nothing has changed by then, it spins for ever.

// A world sums up all that a spinning goroutine could notice.
type world struct {
	changes uint64
	locks   uint64 // a hash of who holds which
}

// spins is the part of a machine that has to do with spinning.
type spins struct {
	world  world
	parked []*Process
}

// spinning is that part of a process.
type spinning struct {
	changes uint64 // that it has made
	marked  uint64 // how many it had made when it set its marks
	marks   []mark
	held    int    // locks
	locks   uint64 // a hash of them
	since   world  // at the start of its last turn, if it is parked
	watched bool
}

// A mark is a step that a goroutine has come to since its last change.
type mark struct {
	site   uint64
	visits int
	state  uint64
	world  world
	held   int
	inner  bool // it has held fewer locks since, so parking it here would block others
}

const maxMarks = 32

// change notes that the running goroutine has changed something.
func (m *Machine) change() {
	m.world.changes++
	m.running.changes++
}

// Change notes that the running goroutine has changed something that the machine does not see.
func (m *Machine) Change() { m.change() }

// Watched reports whether the running goroutine may be spinning. The host must then leave nothing
// on the goroutine's stack that could differ from turn to turn.
func (m *Machine) Watched() bool { return m.running.watched }

func (p *Process) holding(delta int, hash uint64) {
	p.held += delta
	p.locks += hash
	for i := range p.marks {
		p.marks[i].inner = p.marks[i].inner || p.marks[i].held > p.held
	}
}

// idles reports whether the step that p has announced completes a turn of spinning.
func (m *Machine) idles(p *Process) bool {
	if p.marked != p.changes {
		p.marked, p.marks, p.watched = p.changes, p.marks[:0], false
	}
	i := slices.IndexFunc(p.marks, func(k mark) bool { return k.site == p.op.site })
	if i < 0 {
		if len(p.marks) < maxMarks {
			p.marks = append(p.marks, mark{site: p.op.site, held: p.held})
		}
		return false
	}
	k := &p.marks[i]
	k.visits++
	// A loop that counts is looked at only now and then.
	p.watched = k.visits < 8 || k.visits%64 < 4
	if !p.watched || k.inner {
		return false
	}
	state := m.host.State() + p.locks
	if k.visits == 1 || state != k.state {
		k.state, k.world = state, m.world
		return false
	}
	p.since, k.visits = k.world, 1
	p.marks[0] = *k
	p.marks = p.marks[:1] // it is to take a whole turn before it is parked again
	return true
}

func (m *Machine) park(p *Process) {
	m.suspend(p, parked)
	m.parked = append(m.parked, p)
}

func (m *Machine) spinnersAreStale() bool {
	return slices.ContainsFunc(m.parked, func(p *Process) bool { return p.since != m.world })
}

// unpark lets the spinning goroutines of a clock take another turn, after all steps before a time.
func (m *Machine) unpark(c *clock, time int64) {
	m.parked = slices.DeleteFunc(m.parked, func(p *Process) bool {
		if p.clock != c {
			return false
		}
		m.followAll(p, time)
		p.time, p.marks[0].world = max(p.time, c.floor), m.world
		m.admit(p)
		return true
	})
}

// Preempt is a step for a goroutine that has made very many accesses to memory without one.
func (m *Machine) Preempt() {
	m.charge(255)
	m.Yield()
}
