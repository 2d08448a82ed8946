package sched

import "slices"

// A ready process is in its clock's list of tickers or heap of others. It is also among the machine's
// enabled ones, or else in its clock's heap of later ones. So a step takes no longer in a crowd.

// readiness is the part of a process that says where it is in these.
type readiness struct {
	arrival int    // orders the processes of one time
	index   [2]int // in the two heaps
	place   int    // among the enabled ones, or -1
}

func (p *Process) before(q *Process) bool {
	return p.time < q.time || p.time == q.time && p.arrival < q.arrival
}

// A heap has processes, the earliest first. Its kind says which of their indexes is for it.
type heap struct {
	all  []*Process
	kind int
}

func (h *heap) first() *Process {
	if len(h.all) == 0 {
		return nil
	}
	return h.all[0]
}

func (h *heap) push(p *Process) {
	h.all = append(h.all, p)
	h.sift(len(h.all)-1, p)
}

func (h *heap) remove(p *Process) {
	last := h.all[len(h.all)-1]
	h.all = h.all[:len(h.all)-1]
	if last != p {
		h.sift(p.index[h.kind], last)
	}
}

// sift puts p where it belongs, given that index i is vacant.
func (h *heap) sift(i int, p *Process) {
	move := func(from int) {
		h.all[i] = h.all[from]
		h.all[i].index[h.kind], i = i, from
	}
	for i > 0 && p.before(h.all[(i-1)/2]) {
		move((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(h.all); child = 2*i + 1 {
		if child+1 < len(h.all) && h.all[child+1].before(h.all[child]) {
			child++
		}
		if !h.all[child].before(p) {
			break
		}
		move(child)
	}
	h.all[i], p.index[h.kind] = p, i
}

func (p *Process) ticks() bool { return p.op.kind == opFire && p.op.old != 0 }

// admit makes a process ready, behind the others of its time.
func (m *Machine) admit(p *Process) {
	c := p.clock
	m.arrivals++
	m.ready++
	p.state, p.arrival, p.place, m.stale = ready, m.arrivals, -1, true
	if p.ticks() {
		c.tickers = append(c.tickers, p)
	} else {
		c.others.push(p)
	}
	if c.reaches(p) {
		m.enable(p)
	} else {
		c.later.push(p)
	}
}

// reaches reports whether a process is within the horizon.
func (c *clock) reaches(p *Process) bool { return p.time-c.horizon <= c.floor }

func (m *Machine) enable(p *Process) {
	if p.admitted < p.time {
		p.admitted = p.time
		m.followAll(p, p.time-p.clock.horizon)
	}
	p.place = len(m.enabled)
	m.enabled = append(m.enabled, &p.Process)
}

// dismiss undoes admit, and leaves the process's state to the caller.
func (m *Machine) dismiss(p *Process) {
	c := p.clock
	m.ready--
	m.stale = true
	if p.ticks() {
		c.tickers = slices.DeleteFunc(c.tickers, func(q *Process) bool { return q == p })
	} else {
		c.others.remove(p)
	}
	if p.place < 0 {
		c.later.remove(p)
		return
	}
	last := m.enabled[len(m.enabled)-1]
	m.enabled[p.place], last.Next.(*operation).process.place = last, p.place
	m.enabled = m.enabled[:len(m.enabled)-1]
}

// earliest returns the first ready process of a clock, if any, leaving out the tickers for which skip is true.
func (c *clock) earliest(skip func(*Process) bool) *Process {
	first := c.others.first()
	for _, p := range c.tickers {
		if (skip == nil || !skip(p)) && (first == nil || p.before(first)) {
			first = p
		}
	}
	return first
}
