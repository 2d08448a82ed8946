package search

import "cmp"

// A Random strategy samples schedules. Each execution uses one of three methods: a random walk,
// partial order sampling (Yuan, Yang and Gu, CAV 2018) or PCT (Burckhardt and others, ASPLOS 2010).
type Random struct {
	state  uint64
	method method
	// odds are 1 in so many that a walk switches, or that PCT lowers the running process.
	odds          uint64
	lowest        uint64 // PCT's priority for the next process that it lowers
	picks, length uint64 // of this execution, and of the shortest
	own, its      []Access
}

type method int

const (
	walk method = iota
	pos
	pct
)

// Begin readies the strategy for an execution.
func (r *Random) Begin(seed uint64) {
	if r.length == 0 || r.picks < r.length {
		r.length = r.picks
	}
	r.state, r.lowest, r.picks = seed, 1<<32, 0
	switch r.next() % 8 {
	case 0, 1, 2:
		r.method, r.odds = walk, []uint64{1, 2, 10, 100}[r.next()%4]
	case 3, 4, 5:
		r.method = pos
	default:
		// PCT wants a few changes in an execution. Before the first, its length is a guess.
		r.method, r.odds = pct, 2+cmp.Or(r.length, 4<<(r.next()%12))>>(r.next()%4)
	}
}

func (r *Random) next() uint64 {
	r.state++
	return Mix(r.state, r.state>>32)
}

// Choose implements [Strategy].
func (r *Random) Choose(_ *Process, n int) int { return int(r.next() % uint64(n)) }

// Pick implements [Strategy].
func (r *Random) Pick(enabled []*Process, usual *Process) *Process {
	if len(enabled) == 1 {
		return usual
	}
	r.picks++
	if r.method == walk {
		if r.next()%r.odds != 0 {
			return usual
		}
		return enabled[r.Choose(nil, len(enabled))]
	}
	const most = 64 // keeps a step cheap in a crowd
	if len(enabled) > most {
		enabled = enabled[r.Choose(nil, len(enabled)-most+1):][:most]
	}
	first := enabled[0]
	for _, p := range enabled {
		if p.priority == 0 {
			p.priority = r.next() | 1<<63
		}
		if p.priority > first.priority {
			first = p
		}
	}
	switch {
	case r.method == pos:
		r.redraw(first, enabled)
	case first.Yields || r.next()%r.odds == 0:
		r.lowest--
		first.priority = r.lowest
	}
	return first
}

// redraw takes the priorities from a step and from those that race with it. A step that accesses
// nothing hands its priority on, since its place in the order does not matter.
func (r *Random) redraw(taken *Process, enabled []*Process) {
	r.own = taken.Next.Footprint(r.own[:0])
	if len(r.own) == 0 && !taken.Yields {
		return
	}
	taken.priority = 0
	for _, p := range enabled {
		r.its = p.Next.Footprint(r.its[:0])
		if dependent(r.own, r.its) {
			p.priority = 0
		}
	}
}
