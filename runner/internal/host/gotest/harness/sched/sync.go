package sched

import (
	"slices"
	"unsafe"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/race"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/search"
)

// What a program can copy or reset, such as whether a mutex is locked, is kept in the program's own memory.

// A lock is a Mutex or an RWMutex. It serves in the order of arrival. Go's do not, but each order in
// which they can serve is the order of arrival in some schedule. That is not so for a writer that
// has waited for longer than the horizon, as it cannot have come later. See [Machine.serveOverdue].
type lock struct {
	object
	state         *int32 // locked, or else the number of readers times reader
	queue         queue[*Process]
	roused        *Process // has left the queue to try again
	hash          uint64
	holders       []*Process
	written, read stamp
}

const (
	locked = 1
	reader = 2
	// starvation is how long a writer waits until Go lets it be overtaken only once more.
	starvation = 1e6
)

func (m *Machine) lock(state *int32) *lock {
	l, fresh := m.locks.at(unsafe.Pointer(state))
	if fresh {
		m.introduce(&l.object, "mutex")
		l.state, l.hash = state, search.Mix(uint64(uintptr(unsafe.Pointer(state))), 0)
	}
	return l
}

type touch struct {
	addr  unsafe.Pointer
	epoch race.Epoch
	kind  race.Kind
}

// touch notes that an operation changes a word of the program, so that copying it at the same time is a race.
func (m *Machine) touch(addr unsafe.Pointer, size uintptr, kind race.Kind) {
	p := m.running
	now := touch{addr, p.thread.Present(), kind}
	if now != p.touched || now.epoch == (race.Epoch{}) { // an Unlock often adds nothing to its Lock
		m.Access(uintptr(addr), size, kind|race.Atomic, p.op.caller)
		if !m.alone() {
			p.touched = now
		}
	}
}

func (l *lock) next() *Process { return *l.queue.first() }

func (l *lock) free(shared bool) bool { return *l.state == 0 || shared && *l.state != locked }

func (l *lock) admits(shared bool) bool {
	return (l.queue.len() == 0 || l.roused != nil) && l.free(shared)
}

// Lock locks a mutex, for reading if shared is set.
func (m *Machine) Lock(state *int32, shared bool) {
	p, l, kind := m.running, m.lock(state), opLock
	if shared {
		kind = opRLock
	}
	m.step(operation{kind: kind, object: &l.object})
	m.touch(unsafe.Pointer(state), 4, race.Write)
	if l.admits(shared) {
		m.grant(l, p, shared)
		return
	}
	since := p.time
	l.queue.push(p)
	p.awaited, p.starving = l, false
	m.block()
	for l.roused == p {
		m.change()
		m.step(operation{kind: opLock, object: &l.object})
		l.roused = nil
		if l.free(false) {
			m.grant(l, p, false)
			return
		}
		l.queue.all = slices.Insert(l.queue.all, l.queue.gone, p)
		p.awaited, p.starving = l, p.time-since > starvation
		m.block()
	}
}

// TryLock is like Lock, but fails if it would wait.
func (m *Machine) TryLock(state *int32, shared bool) bool {
	l := m.lock(state)
	m.learn(&l.object)
	m.step(operation{kind: opTryLock, object: &l.object})
	m.touch(unsafe.Pointer(state), 4, race.Write)
	if !l.admits(shared) {
		m.story.say("fails to lock", &l.object)
		return false
	}
	m.grant(l, m.running, shared)
	return true
}

func (m *Machine) grant(l *lock, p *Process, shared bool) {
	m.acquire(p, &l.written)
	if shared {
		*l.state += reader
	} else {
		*l.state = locked
		m.acquire(p, &l.read)
	}
	l.holders = append(l.holders, p)
	m.hold(p, l, +1)
}

// Unlock unlocks a mutex, and reports whether it was locked in that way.
func (m *Machine) Unlock(state *int32, shared bool) bool {
	p, l := m.running, m.lock(state)
	if !slices.Contains(l.holders, p) {
		m.learn(&l.object) // it might come before the Lock
	}
	m.glide(opUnlock, &l.object)
	m.touch(unsafe.Pointer(state), 4, race.Write)
	switch {
	case shared && *state >= reader:
		*state -= reader
		p.release(&l.read)
	case !shared && *state == locked:
		*state = 0
		if !l.exact { // then p has acquired all that it holds, and a copy is quicker than a join
			l.written.clear()
		}
		p.release(&l.written)
	default:
		return false
	}
	i := slices.Index(l.holders, p)
	if i < 0 {
		i = 0
		m.change()
	}
	if i < len(l.holders) {
		m.hold(l.holders[i], l, -1)
		l.holders = slices.Delete(l.holders, i, i+1)
	}
	if !shared && l.queue.len() > 0 && l.roused == nil {
		m.serveOverdue(l, p)
	}
	for l.queue.len() > 0 && l.roused == nil && l.free(l.next().reads()) {
		m.handOver(l, *l.queue.pop())
	}
	return true
}

func (p *Process) reads() bool { return p.op.kind == opRLock }

func (m *Machine) handOver(l *lock, p *Process) {
	p.awaited = nil
	m.grant(l, p, p.reads())
	m.wake(p)
}

// serveOverdue does as Go does when p has unlocked, if the first writer has waited for longer than the horizon.
// All readers go before it. If there are none, it is only woken, so that a newcomer can be quicker.
func (m *Machine) serveOverdue(l *lock, p *Process) {
	i := slices.IndexFunc(l.queue.items(), func(q *Process) bool { return !q.reads() })
	if i < 0 {
		return
	}
	writer := l.queue.items()[i]
	if writer.clock != p.clock || writer.time >= p.time-p.clock.horizon {
		return
	}
	m.learn(&l.object) // it matters who comes before the Unlock
	writers := slices.DeleteFunc(l.queue.items(), func(q *Process) bool {
		if q.reads() {
			m.handOver(l, q)
		}
		return q.reads()
	})
	l.queue.all = l.queue.all[:l.queue.gone+len(writers)]
	if l.free(false) && !writer.starving {
		l.roused, writer.awaited = *l.queue.pop(), nil
		m.acquire(writer, &l.written)
		m.wake(writer)
	}
}

// A group is a WaitGroup. All its steps commute, as long as each Done comes after an Add of its
// own, and each Add comes before a Wait is called or after it has returned.
type group struct {
	object
	adds     []credit
	returns  []race.Epoch // of the calls of Wait
	waiters  []*Process
	finished stamp
}

// A credit is an Add, and how much of it no Done has matched.
type credit struct {
	epoch race.Epoch
	left  int
}

func (m *Machine) group(count *int32) *group {
	g, fresh := m.groups.at(unsafe.Pointer(count))
	if fresh {
		m.introduce(&g.object, "wait group")
	}
	return g
}

// Add adds to the count of a WaitGroup, and reports whether the sum is not negative. As the race
// detector of Go does, it uses the word sema to find an Add from zero that races with a Wait.
func (m *Machine) Add(count *int32, sema *uint32, delta int) bool {
	p, g, kind := m.running, m.group(count), opAdd
	if delta < 0 {
		kind = opDone
	}
	m.glide(kind, &g.object)
	m.change()
	m.touch(unsafe.Pointer(count), 4, race.Write)
	if delta > 0 && *count == 0 {
		m.Check(unsafe.Pointer(sema), false, &lateAdd, p.op.caller)
	}
	if !g.exact && !m.orderly(g, p, delta) {
		m.learn(&g.object)
	}
	if delta < 0 {
		p.release(&g.finished)
	}
	*count += int32(delta)
	if *count == 0 {
		for _, q := range g.waiters {
			m.acquire(q, &g.finished)
			m.wake(q)
		}
		g.waiters = g.waiters[:0]
	}
	return *count >= 0
}

// orderly reports whether an Add or a Done keeps to the assumptions.
func (m *Machine) orderly(g *group, p *Process, delta int) bool {
	if delta > 0 {
		const most = 4096 // matching takes time
		g.adds = append(g.adds, credit{m.races.Now(&p.thread), delta})
		unknown := func(e race.Epoch) bool { return !p.thread.Knows(e) }
		return len(g.waiters) == 0 && !slices.ContainsFunc(g.returns, unknown) && len(g.adds) < most
	}
	for i := len(g.adds) - 1; i >= 0 && delta < 0; i-- {
		if c := &g.adds[i]; c.left > 0 && p.thread.Knows(c.epoch) {
			n := min(c.left, -delta)
			c.left -= n
			delta += n
		}
	}
	return delta == 0
}

// Wait waits until the count of a WaitGroup is zero.
func (m *Machine) Wait(count *int32, sema *uint32) {
	p, g := m.running, m.group(count)
	m.step(operation{kind: opWait, object: &g.object})
	m.touch(unsafe.Pointer(count), 4, 0)
	if slices.ContainsFunc(g.adds, func(c credit) bool { return !p.thread.Knows(c.epoch) }) {
		m.learn(&g.object)
	}
	if *count == 0 {
		m.acquire(p, &g.finished)
	} else {
		m.Check(unsafe.Pointer(sema), true, &lateAdd, p.op.caller)
		g.waiters = append(g.waiters, p)
		m.block()
	}
	if !g.exact {
		g.returns = append(slices.DeleteFunc(g.returns, p.thread.Knows), m.races.Now(&p.thread))
	}
}

var lateAdd = Misuse{"an Add to a WaitGroup at zero races with a Wait", "adds to the wait group", "waits for the wait group"}

// A once is a Once whose function has been called in this execution.
type once struct {
	object
	begun    uint32
	runner   *Process
	waiters  []*Process
	ended    race.Epoch
	finished stamp
}

// Once reports whether the caller must run the function of a Once, and then call OnceDone.
// Otherwise it waits until the function has returned.
func (m *Machine) Once(done *uint32) bool {
	p, addr := m.running, unsafe.Pointer(done)
	o := m.onces.find(addr)
	if *done != 0 && (o == nil || p.thread.Knows(o.ended)) {
		m.Access(uintptr(addr), 4, race.Atomic, m.host.Caller())
		return false
	}
	o, _ = m.onces.at(addr)
	o.noun = "once"
	if *done == 0 && o.runner == nil { // it is new, or has been reset
		o.begun = 0
	}
	m.step(operation{kind: opOnce, object: &o.object, word: word{unsafe.Pointer(&o.begun), 4}})
	m.touch(addr, 4, 0)
	switch {
	case o.begun == 0:
		o.begun, o.runner = 1, p
		m.change()
		return true
	case o.runner == nil:
		m.story.say("passes", &o.object)
		m.acquire(p, &o.finished)
	default:
		m.story.say("waits for", &o.object)
		o.waiters = append(o.waiters, p)
		p.awaited = o
		m.block()
		p.awaited = nil
	}
	return false
}

// OnceDone marks a Once as done. This is no step, since it commutes with every call that it could meet.
func (m *Machine) OnceDone(done *uint32) {
	p, addr := m.running, unsafe.Pointer(done)
	o := m.onces.find(addr)
	m.touch(addr, 4, race.Write)
	m.change()
	*done, o.runner, o.ended = 1, nil, m.races.Now(&p.thread)
	p.release(&o.finished)
	for _, q := range o.waiters {
		m.acquire(q, &o.finished)
		m.wake(q)
	}
	o.waiters = nil
}

// An owned object is one that a goroutine waits for because of others.
type owned interface {
	owners(waiter *Process) []*Process
}

func (l *lock) owners(waiter *Process) []*Process {
	if *l.state != locked && waiter.reads() {
		return []*Process{l.next()} // a writer that waits keeps readers out
	}
	return l.holders
}

func (o *once) owners(*Process) []*Process { return []*Process{o.runner} }

// A cond is a Cond.
type cond struct {
	object
	tickets []*Ticket
}

// A Ticket is a place in the queue of a Cond.
type Ticket struct {
	cond     *cond
	process  *Process // if it is blocked
	notified bool
	notifier stamp
}

func (m *Machine) cond(addr unsafe.Pointer) *cond {
	c, fresh := m.conds.at(addr)
	if fresh {
		c.noun = "condition"
	}
	return c
}

// Enlist joins the queue of a Cond, which Wait does before it unlocks.
func (m *Machine) Enlist(addr unsafe.Pointer) *Ticket {
	c := m.cond(addr)
	m.step(operation{kind: opEnlist, object: &c.object})
	m.change()
	t := &Ticket{cond: c}
	c.tickets = append(c.tickets, t)
	return t
}

// Await waits until a ticket is notified.
func (m *Machine) Await(t *Ticket) {
	p := m.running
	m.step(operation{kind: opAwait, object: &t.cond.object})
	if t.notified {
		m.acquire(p, &t.notifier)
		return
	}
	t.process = p
	m.block()
}

// Notify notifies the oldest ticket of a Cond, or all.
func (m *Machine) Notify(addr unsafe.Pointer, all bool) {
	p, c, kind := m.running, m.cond(addr), opSignal
	if all {
		kind = opBroadcast
	}
	m.step(operation{kind: kind, object: &c.object})
	n := len(c.tickets)
	if n == 0 {
		m.story.say("finds nobody waiting for", &c.object)
		return
	}
	if !all {
		n = 1
	}
	m.change()
	for _, t := range c.tickets[:n] {
		t.notified = true
		p.release(&t.notifier)
		if t.process != nil {
			m.acquire(t.process, &t.notifier)
			m.wake(t.process)
		}
	}
	c.tickets = c.tickets[n:]
}

// A pool is a Pool. Each execution finds in it what init and TestMain have put there.
type pool struct {
	object
	items []pooled
}

type pooled struct {
	value any
	giver stamp
}

func (m *Machine) pool(addr unsafe.Pointer) *pool {
	o, fresh := m.pools.at(addr)
	if fresh {
		o.noun = "pool"
		for _, value := range m.stocked[addr] {
			o.items = append(o.items, pooled{value: value})
		}
	}
	return o
}

// Put adds a value to a Pool.
func (m *Machine) Put(addr unsafe.Pointer, value any) {
	o := m.pool(addr)
	m.step(operation{kind: opPut, object: &o.object})
	m.change()
	o.items = append(o.items, pooled{value: value})
	m.running.release(&o.items[len(o.items)-1].giver)
}

// Get takes any value from a Pool, the newest by default, or returns nil.
func (m *Machine) Get(addr unsafe.Pointer) any {
	o := m.pool(addr)
	m.step(operation{kind: opGet, object: &o.object})
	i := len(o.items) - 1 - m.Choose(len(o.items)+1, "gets the pool's item number ")
	if i < 0 {
		return nil
	}
	it := o.items[i]
	o.items = slices.Delete(o.items, i, i+1)
	m.acquire(m.running, &it.giver)
	return it.value
}

// hold notes that p holds one lock more or less.
func (m *Machine) hold(p *Process, l *lock, delta int) {
	h := l.hash * uint64(2*p.ID+1) * uint64(delta)
	m.world.locks += h
	p.holding(delta, h)
}
