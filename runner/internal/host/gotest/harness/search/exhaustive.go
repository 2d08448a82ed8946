package search

import (
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// An Exhaustive strategy goes through the tree of schedules depth first, one path in each execution.
// If it reduces, it is source DPOR with sleep sets (Abdulla, Aronis, Jonsson and Sagonas, POPL 2014).
type Exhaustive struct {
	Reduce  bool
	Lessons Lessons
	// Failure says why the search cannot be completed, in words that follow "the test".
	Failure string

	path   []node
	depth  int // how much of the path this execution has taken
	pinned int // how much of it this process has taken for good

	// What follows is for the reduction, and lasts for one execution.
	steps     []step
	sleep     []*Process
	redundant bool // the rest of this execution is equivalent to one that was seen
	work      int
	own, its  []Access
	rivals    []use
}

// A node is a decision between processes, or between the options of a choice.
type node struct {
	take        int    // a process's ID, or an option
	options     int    // of a choice; otherwise 0
	todo        []int  // processes still to take here
	sleep       []int  // processes that need not be taken here
	fingerprint uint64 // of the step that is taken, or 0 before it was
}

// Lessons are the places in the code whose objects were seen in uses that commute less than the usual ones.
// A new lesson makes the search begin again.
type Lessons struct {
	sites []uint64 // sorted
	fresh bool
}

// Has reports whether a site has been learned.
func (l *Lessons) Has(site uint64) bool {
	_, ok := slices.BinarySearch(l.sites, site)
	return ok
}

// Learn adds a site, for the executions after this one.
func (l *Lessons) Learn(site uint64) {
	if i, ok := slices.BinarySearch(l.sites, site); !ok {
		l.sites, l.fresh = slices.Insert(l.sites, i, site), true
	}
}

const unrepeatable = "does not do the same each time on the same schedule"

// Advance ends an execution, and reports whether there is another path to take.
func (e *Exhaustive) Advance() bool {
	ended := e.depth
	e.depth, e.steps, e.sleep, e.redundant, e.work = e.pinned, e.steps[:0], e.sleep[:0], false, 0
	if e.Lessons.fresh {
		e.Lessons.fresh, e.path, e.Failure = false, e.path[:0], ""
		return true
	}
	if ended < len(e.path) && e.Failure == "" {
		e.Failure = unrepeatable
	}
	for e.Failure == "" && len(e.path) > 0 {
		n := &e.path[len(e.path)-1]
		if n.take+1 < n.options {
			n.take++
			return true
		}
		if last := len(n.todo) - 1; last >= 0 {
			n.sleep = append(n.sleep, n.take)
			n.take, n.todo, n.fingerprint = n.todo[last], n.todo[:last], 0
			return true
		}
		e.path = e.path[:len(e.path)-1]
	}
	return false
}

// Pin makes each later execution go on from the choices that this one has made so far.
func (e *Exhaustive) Pin() { e.pinned = e.depth }

// Unpinned reports whether the next path begins with other choices than those, and so needs another process.
func (e *Exhaustive) Unpinned() bool { return e.pinned > 0 && len(e.path) <= e.pinned }

// Begun reports whether there is any state to pass on.
func (e *Exhaustive) Begun() bool { return len(e.path) > 0 || len(e.Lessons.sites) > 0 }

// idle reports whether the rest of this execution is of no use to the search.
func (e *Exhaustive) idle() bool { return e.redundant || e.Failure != "" || e.Lessons.fresh }

// push adds a node, in the memory of one that was there before.
func (e *Exhaustive) push() *node {
	e.path = slices.Grow(e.path, 1)[:len(e.path)+1]
	n := &e.path[len(e.path)-1]
	*n = node{todo: n.todo[:0], sleep: n.sleep[:0]}
	return n
}

// Choose implements [Strategy].
func (e *Exhaustive) Choose(_ *Process, n int) int {
	if e.idle() {
		return 0
	}
	if e.depth == len(e.path) {
		e.push().options = n
	}
	here := &e.path[e.depth]
	if here.options != n {
		e.Failure = unrepeatable
		return 0
	}
	e.depth++
	return here.take
}

// Pick implements [Strategy].
func (e *Exhaustive) Pick(enabled []*Process, usual *Process) *Process {
	if e.idle() {
		return usual
	}
	p, at := usual, -1
	switch {
	case len(enabled) > 1 && e.depth < len(e.path):
		p, at = e.follow(enabled), e.depth
	case len(enabled) > 1:
		p, at = e.extend(enabled, usual), e.depth
	case slices.Contains(e.sleep, p):
		e.redundant = true
	}
	if e.idle() {
		return usual
	}
	if at >= 0 {
		e.depth++
	}
	if e.Reduce && e.depth > 0 { // what precedes every decision races with nothing
		e.record(p, at)
	}
	return p
}

// extend adds a node for the first process that is awake.
func (e *Exhaustive) extend(enabled []*Process, p *Process) *Process {
	for i := 0; slices.Contains(e.sleep, p); i++ {
		if i == len(enabled) {
			e.redundant = true
			return nil
		}
		p = enabled[i]
	}
	n := e.push()
	n.take, n.fingerprint = p.ID, fingerprint(p, enabled)
	for _, q := range e.sleep {
		n.sleep = append(n.sleep, q.ID)
	}
	if !e.Reduce {
		n.tryAll(enabled)
	}
	return p
}

// follow returns the process that the path takes next.
func (e *Exhaustive) follow(enabled []*Process) *Process {
	n := &e.path[e.depth]
	p := find(enabled, n.take)
	if p == nil && n.fingerprint == 0 && n.options == 0 {
		// The race cannot be reversed in the direct way, so every way must be tried.
		n.tryAll(enabled)
		last := len(n.todo) - 1
		if last < 0 {
			e.redundant, e.depth = true, len(e.path)
			return nil
		}
		n.sleep = append(n.sleep, n.take)
		n.take, n.todo = n.todo[last], n.todo[:last]
		return e.follow(enabled)
	}
	if p != nil && n.fingerprint == 0 {
		n.fingerprint = fingerprint(p, enabled)
	}
	if p == nil || n.options != 0 || n.fingerprint != fingerprint(p, enabled) {
		e.Failure = unrepeatable
		return nil
	}
	if e.Reduce {
		e.sleep = e.sleep[:0]
		for _, id := range n.sleep {
			if q := find(enabled, id); q != nil {
				e.sleep = append(e.sleep, q)
			}
		}
	}
	return p
}

func (n *node) covers(id int) bool {
	return n.take == id || slices.Contains(n.todo, id) || slices.Contains(n.sleep, id)
}

func (n *node) tryAll(enabled []*Process) {
	for _, p := range enabled {
		if !n.covers(p.ID) {
			n.todo = append(n.todo, p.ID)
		}
	}
}

func find(processes []*Process, id int) *Process {
	for _, p := range processes {
		if p.ID == id {
			return p
		}
	}
	return nil
}

func fingerprint(p *Process, enabled []*Process) uint64 {
	return Mix(p.Next.Fingerprint(), uint64(len(enabled))) | 1
}

// Code implements [protocol.Message], so that another process can go on with the search between two executions.
func (e *Exhaustive) Code(c *protocol.Coder) {
	protocol.Slice(c, &e.Lessons.sites, protocol.Int)
	protocol.Slice(c, &e.path, func(c *protocol.Coder, n *node) {
		protocol.Int(c, &n.take)
		protocol.Int(c, &n.options)
		protocol.Slice(c, &n.todo, protocol.Int)
		protocol.Slice(c, &n.sleep, protocol.Int)
		protocol.Int(c, &n.fingerprint)
	})
}
