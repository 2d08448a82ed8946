package sched

import "unsafe"

// objects are those of an execution, by their addresses. Holding these keeps them from being used again.
type objects struct {
	chans   registry[Chan]
	locks   registry[lock]
	groups  registry[group]
	onces   registry[once]
	conds   registry[cond]
	atomics registry[variable]
	tables  registry[table]
	pools   registry[pool]
	timers  registry[Timer]

	processes stock[Process]
}

// forgetObjects readies the memory of the objects for another execution. The commonest keep that of their lists too.
func (o *objects) forgetObjects() {
	o.chans.reset(func(c *Chan) {
		*c = Chan{object: c.emptied(), receiving: c.receiving.Emptied(), senders: c.senders.emptied(), receivers: c.receivers.emptied(),
			buffer: c.buffer.emptied(), freed: c.freed.emptied(), sent: c.sent[:0]}
	})
	o.locks.reset(func(l *lock) { *l = lock{object: l.emptied(), queue: l.queue.emptied(), holders: l.holders[:0]} })
	o.groups.reset(func(g *group) {
		*g = group{object: g.emptied(), adds: g.adds[:0], returns: g.returns[:0], waiters: g.waiters[:0]}
	})
	o.atomics.reset(func(v *variable) { *v = variable{object: v.emptied()} })
	o.onces.reset(zero)
	o.conds.reset(zero)
	o.tables.reset(zero)
	o.pools.reset(zero)
	o.timers.reset(zero)
	o.processes.reset(func(p *Process) {
		cases, marks := p.cases[:0], p.marks[:0]
		*p = Process{}
		p.cases, p.marks = cases, marks
	})
}

func zero[T any](p *T) { *p = *new(T) }

func (o *object) emptied() object { return object{Object: o.Emptied()} }

// A stock hands out values, of which the first few are used again by each execution.
type stock[T any] struct {
	all  []*T
	used int
}

const stockSize = 128

func (s *stock[T]) take() *T {
	if s.used == stockSize {
		return new(T)
	}
	if s.used == len(s.all) {
		s.all = append(s.all, new(T))
	}
	s.used++
	return s.all[s.used-1]
}

func (s *stock[T]) reset(empty func(*T)) {
	for _, p := range s.all[:s.used] {
		empty(p)
	}
	s.used = 0
}

// A registry has the objects of one kind. Most executions have few, so the first are in a list.
type registry[T any] struct {
	stock[T]
	first [8]unsafe.Pointer
	rest  map[unsafe.Pointer]*T
}

// find returns the object at an address, or nil.
func (r *registry[T]) find(addr unsafe.Pointer) *T {
	for i, a := range r.first[:min(r.used, len(r.first))] {
		if a == addr {
			return r.all[i]
		}
	}
	return r.rest[addr]
}

// at returns the object at an address, and whether it is new.
func (r *registry[T]) at(addr unsafe.Pointer) (*T, bool) {
	if o := r.find(addr); o != nil {
		return o, false
	}
	o := r.take()
	switch {
	case r.used <= len(r.first):
		r.first[r.used-1] = addr
	case r.rest == nil:
		r.rest = map[unsafe.Pointer]*T{addr: o}
	default:
		r.rest[addr] = o
	}
	return o, true
}

func (r *registry[T]) each(yield func(unsafe.Pointer, *T) bool) {
	for i, addr := range r.first[:min(r.used, len(r.first))] {
		if !yield(addr, r.all[i]) {
			return
		}
	}
	for addr, o := range r.rest {
		if !yield(addr, o) {
			return
		}
	}
}

func (r *registry[T]) reset(empty func(*T)) {
	if r.used == stockSize {
		r.rest = nil // clearing takes as long as a map was ever large
	}
	clear(r.rest)
	r.stock.reset(empty)
}

// A queue is a list that is served from the front.
type queue[T any] struct {
	all  []T
	gone int
}

func (q *queue[T]) len() int          { return len(q.all) - q.gone }
func (q *queue[T]) items() []T        { return q.all[q.gone:] }
func (q *queue[T]) first() *T         { return &q.all[q.gone] }
func (q *queue[T]) emptied() queue[T] { return queue[T]{all: q.all[:0]} }

// push adds a value, and returns where it is until the next push.
func (q *queue[T]) push(v T) *T {
	if q.gone > len(q.all)/2 {
		q.all, q.gone = q.all[:copy(q.all, q.items())], 0
	}
	q.all = append(q.all, v)
	return &q.all[len(q.all)-1]
}

// pop removes the first value, and returns where it is until the next push.
func (q *queue[T]) pop() *T {
	q.gone++
	return &q.all[q.gone-1]
}
