package sched_test

import (
	"fmt"
	"iter"
	"unsafe"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/race"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/sched"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/search"
)

// A run is one execution of a program on a machine, whose host it is. Its goroutines are coroutines.
type run struct {
	program
	m       *sched.Machine
	current *thread
	threads []*thread
	finding *protocol.Finding
	logs    [3][]int

	mutexes, counts [2]int32
	sema, done      [2]uint32
	words, guarded  [2]uint64
	plain, things   [2]byte
	table           map[int]int
	onces           [2]int
	timers, afters  [2]*sched.Timer
	ticks           [2]*sched.Chan
	files           [2]int
}

type thread struct {
	resume func() (*sched.Process, bool)
	stop   func()
	yield  func(*sched.Process) bool
	site   uint64
}

type stopped struct{}

func (r *run) Switch(_, to *sched.Process) {
	if !r.current.yield(to) {
		panic(stopped{})
	}
}

func (r *run) Site() uint64                   { return r.current.site }
func (r *run) State() uint64                  { return r.current.site }
func (r *run) Caller() uintptr                { return 0 }
func (r *run) Describe(uintptr) protocol.Step { return protocol.Step{} }
func (r *run) Doubt(reason string)            { panic(reason) }
func (r *run) Found(f *protocol.Finding)      { r.finding = f }
func (r *run) Halt(doubt string)              { panic("halted: " + doubt) }

func (r *run) thread(f func()) *thread {
	t := new(thread)
	t.resume, t.stop = iter.Pull(func(yield func(*sched.Process) bool) {
		defer func() {
			if v := recover(); v != nil && v != (stopped{}) {
				panic(v)
			}
		}()
		t.yield = yield
		f()
	})
	r.threads = append(r.threads, t)
	return t
}

func (r *run) start(p *sched.Process, f func()) {
	p.Handle = unsafe.Pointer(r.thread(func() {
		f()
		r.m.Exit()
	}))
}

// execute runs a program once, and returns its outcome.
func execute(p program, prepare func(*sched.Machine)) (outcome string, finding *protocol.Finding) {
	r := &run{program: p, table: map[int]int{}}
	r.m = sched.New(r, protocol.World{Horizon: 1000}, false)
	prepare(r.m)
	main := r.thread(func() {
		r.start(r.m.StartTest(0), r.test)
		r.m.AwaitTest()
	})
	for r.current = main; ; {
		to, ok := r.current.resume()
		if !ok {
			break
		}
		if r.current = (*thread)(to.Handle); to.Handle == nil {
			r.current = main
		}
	}
	for _, t := range r.threads {
		t.stop()
	}
	return fmt.Sprint(r.logs, r.finding != nil), r.finding
}

func (r *run) test() {
	for g, code := range r.goroutines {
		r.start(r.m.Go(0), func() {
			for i, in := range code {
				r.current.site = uint64(100*g + i + 1)
				observed := r.do(in, 10*(g+1)+i)
				r.logs[g] = append(r.logs[g], observed)
			}
		})
	}
}

func number(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (r *run) channel(i int) *sched.Chan {
	c, _ := r.m.Chan(unsafe.Pointer(&r.things[i]), r.sizes[i])
	return c
}

func (r *run) communicate(block bool, cases ...sched.Case) int {
	o := r.m.Select(cases, block)
	result := 1000*(o.Index+1) + 100*number(o.OK)
	if o.Value != nil {
		result += *(*int)(o.Value)
	}
	return result
}

func (r *run) atomic(op sched.AtomicOp, x, value, old int) int {
	return int(r.m.Atomic(op, unsafe.Pointer(&r.words[x]), 8, uint64(value), uint64(old)))
}

// enter returns who held a mutex last.
func (r *run) enter(x, id int) int {
	last := r.guarded[x]
	r.guarded[x] = uint64(id)
	return int(last)
}

// do does an instruction with a number of its own, and returns what it observes.
func (r *run) do(in instruction, id int) int {
	m, x, y := r.m, in.x, in.y
	thing := unsafe.Pointer(&r.things[x])
	send := func(i int) sched.Case { return sched.Case{Chan: r.channel(i), Send: true, Value: unsafe.Pointer(&id)} }
	receive := func(i int) sched.Case { return sched.Case{Chan: r.channel(i)} }
	switch in.op {
	case "lock":
		m.Lock(&r.mutexes[x], false)
		return r.enter(x, id)
	case "rlock":
		m.Lock(&r.mutexes[x], true)
		return int(r.guarded[x])
	case "unlock", "runlock":
		m.Unlock(&r.mutexes[x], in.op == "runlock")
	case "trylock":
		if !m.TryLock(&r.mutexes[x], false) {
			return -1
		}
		defer m.Unlock(&r.mutexes[x], false)
		return r.enter(x, id)
	case "tryrlock":
		if !m.TryLock(&r.mutexes[x], true) {
			return -1
		}
		defer m.Unlock(&r.mutexes[x], true)
		return int(r.guarded[x])

	case "send":
		return r.communicate(true, send(x))
	case "receive":
		return r.communicate(true, receive(x))
	case "select":
		return r.communicate(true, send(x), receive(y))
	case "select2":
		return r.communicate(true, receive(0), receive(1))
	case "poll":
		return r.communicate(false, receive(x))
	case "offer":
		return r.communicate(false, send(x))
	case "close":
		return number(m.Close(r.channel(x)))
	case "len":
		return m.Len(r.channel(x))

	case "load":
		return r.atomic(sched.Load, x, 0, 0)
	case "store":
		r.atomic(sched.Store, x, y, 0)
	case "swap":
		return r.atomic(sched.Swap, x, 2, 0)
	case "cas":
		return r.atomic(sched.CompareAndSwap, x, 1-y, y)
	case "spin":
		for r.atomic(sched.Load, x, 0, 0) != 1 {
			continue
		}
	case "spinlock":
		for r.atomic(sched.CompareAndSwap, x, 1, 0) != 0 {
			continue
		}

	case "add":
		m.Add(&r.counts[x], &r.sema[x], 1)
	case "done":
		return number(m.Add(&r.counts[x], &r.sema[x], -1))
	case "wait":
		m.Wait(&r.counts[x], &r.sema[x])
	case "once":
		if m.Once(&r.done[x]) {
			r.atomic(sched.Store, y, 1, 0)
			r.onces[x] = id
			m.OnceDone(&r.done[x])
		}
		return r.onces[x]
	case "condwait":
		m.Await(m.Enlist(thing))
	case "signal", "broadcast":
		m.Notify(thing, in.op == "broadcast")
	case "await", "notify":
		m.Lock(&r.mutexes[x], false)
		if in.op == "notify" {
			m.Notify(thing, y == 1)
		} else {
			ticket := m.Enlist(thing)
			m.Unlock(&r.mutexes[x], false)
			m.Await(ticket)
			r.current.site += 1000
			m.Lock(&r.mutexes[x], false)
		}
		defer m.Unlock(&r.mutexes[x], false)
		return r.enter(x, id)
	case "yield":
		m.Yield()

	case "give":
		m.Put(thing, id)
	case "take":
		value, _ := m.Get(thing).(int)
		return value
	case "effect", "inspect", "append":
		return r.useFile(in, id)

	case "get", "put":
		m.Key(unsafe.Pointer(r), "map", uint64(x), in.op == "put")
		if in.op == "put" {
			r.table[x] = id
		}
		return r.table[x]
	case "count", "clear":
		m.Table(unsafe.Pointer(r), "map", in.op == "clear")
		if in.op == "clear" {
			clear(r.table)
		}
		return len(r.table)
	case "choose":
		return m.Choose(2, "")

	case "read", "write":
		m.Access(uintptr(unsafe.Pointer(&r.plain[x])), 1, race.Kind(number(in.op == "write")), 0)
	default:
		return r.doTimed(in)
	}
	return 0
}

// useFile adds to a file, which commutes with other additions, or reads it, or reads and replaces it.
func (r *run) useFile(in instruction, id int) int {
	file := &r.files[in.x]
	mode := map[string]search.Mode{"effect": search.Write, "inspect": search.Read, "append": search.Update}[in.op]
	r.m.Call("", []sched.Use{{Thing: unsafe.Pointer(file), Mode: mode}})
	was := *file
	switch mode {
	case search.Write:
		*file = id
	case search.Update:
		*file += id
		return 0
	}
	return was
}

// bubble runs two goroutines in a bubble, and returns what the first sees once the second rests.
func (r *run) bubble(in instruction) (seen int) {
	m := r.m
	r.start(m.GoBubble(0), func() {
		r.start(m.Go(0), func() {
			if in.y == 1 {
				m.Sleep(1)
			}
			r.atomic(sched.Store, in.x, 2, 0)
		})
		m.Quiesce()
		seen = r.atomic(sched.Load, in.x, 0, 0)
		m.Sleep(2)
	})
	m.AwaitBubble()
	return seen
}

func (r *run) doTimed(in instruction) int {
	m, x, d := r.m, in.x, durations[in.x][in.y]
	if r.timers[x] == nil {
		r.ticks[x], _ = m.Chan(unsafe.Pointer(&r.ticks[x]), 1)
		r.timers[x] = m.Timer(unsafe.Pointer(&r.timers[x]), sched.Effects{Chan: r.ticks[x], Buffered: r.sizes[0] == 2, Value: func(wall, _ int64) unsafe.Pointer {
			when := int(wall / 100)
			return unsafe.Pointer(&when)
		}})
		r.afters[x] = m.Timer(unsafe.Pointer(&r.afters[x]), sched.Effects{Start: func(p *sched.Process) {
			r.start(p, func() { r.atomic(sched.Store, x, 1, 0) })
		}})
	}
	switch in.op {
	case "sleep":
		m.Sleep(d)
	case "nap":
		m.Sleep(durations[1][1])
	case "now":
		wall, _ := m.Now()
		return int(wall / 100)
	case "stamp":
		wall, _ := m.Now()
		m.Number()
		return int(wall)
	case "since":
		wall, _ := m.Now()
		m.Subtract(wall, -1)
		return int(wall)
	case "bubble":
		return r.bubble(in)
	case "timeout":
		return r.communicate(true, sched.Case{Chan: r.ticks[x]}, sched.Case{Chan: r.channel(in.y)})
	case "timer":
		return number(m.Set(r.timers[x], d, 0))
	case "ticker":
		return number(m.Set(r.timers[x], d, d))
	case "stop":
		return number(m.Stop(r.timers[x]))
	case "tick", "tickpoll":
		return r.communicate(in.op == "tick", sched.Case{Chan: r.ticks[x]})
	case "after":
		return number(m.Set(r.afters[x], d, 0))
	case "cancel":
		return number(m.Stop(r.afters[x]))
	default:
		panic(in.op)
	}
	return 0
}

// explore returns the outcomes of all schedules, and the number of executions, or nil if there are more than most.
func explore(p program, reduce bool, most int) (outcomes map[string]*protocol.Finding, runs int) {
	e := &search.Exhaustive{Reduce: reduce}
	outcomes = map[string]*protocol.Finding{}
	for runs = 1; runs <= most; runs++ {
		outcome, finding := execute(p, func(m *sched.Machine) {
			m.Tape.Rewind(e)
			if reduce {
				m.Lessons = &e.Lessons
			}
		})
		outcomes[outcome] = finding
		if finding != nil && finding.Kind == protocol.Race {
			return map[string]*protocol.Finding{"race": finding}, runs
		}
		if !e.Advance() {
			if e.Failure != "" {
				panic(e.Failure + "\n" + p.String())
			}
			return outcomes, runs
		}
		// The search must survive the way to another process.
		state := protocol.Encode(e)
		e = &search.Exhaustive{Reduce: reduce}
		protocol.Decode(state, e)
	}
	return nil, runs
}
