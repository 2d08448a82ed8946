// Package sched runs the goroutines of a test one at a time, and gives Go's means of synchronisation their meaning.
//
// A goroutine calls a method of the [Machine] for each such operation. The operation is a step: the
// machine first lets a strategy decide who goes next, and returns when the operation is complete.
// What a goroutine does between two steps cannot affect another one without a data race, which is
// reported. So a goroutine that is started or woken runs on to its next step at once.
package sched

import (
	"slices"
	"strconv"
	"unsafe"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/race"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/search"
)

// A Host has the goroutines that a machine runs. Its methods are called by the running one.
type Host interface {
	// Switch lets to run. Unless from has exited, it returns when from is switched to.
	Switch(from, to *Process)
	// Site returns a hash of the calls that led to the operation, which is the same in every run of the program.
	Site() uint64
	// State returns a hash of the goroutine's local variables.
	State() uint64
	// Caller returns the place of the operation, for Describe.
	Caller() uintptr
	// Describe returns a step that has only the places for a result of Caller.
	Describe(caller uintptr) protocol.Step
	// Found is told of an execution's first finding. The execution goes on if it can, so that the test cleans up.
	Found(*protocol.Finding)
	// Doubt is told why some schedules may be missed.
	Doubt(reason string)
	// Halt ends an execution that cannot go on, and does not return. It has a doubt unless there was a finding.
	Halt(doubt string)
}

// A Process is a goroutine, or a timer that is set.
type Process struct {
	search.Process
	// Handle and Started are the host's. The main goroutine has started.
	Handle  unsafe.Pointer
	Started bool

	state      state
	op         operation
	thread     race.Thread
	background bool // init or TestMain started it, so it may outlast the test
	children   uint64
	awaited    owned // by the goroutine, if it is blocked
	starving   bool  // the lock that it waits for is handed to it
	cases      []Case
	touched    touch // last
	outcome    Outcome
	work       int             // steps that it has announced
	turn       int             // how many of its selects had a choice
	whole      []search.Access // memory for its operations
	readiness
	timing
	spinning
	lane int // in the story
}

type state uint8

const (
	ready   state = iota // it runs, or has a step to take
	blocked              // another process must wake it
	parked               // it was spinning
	exited
)

// Exited reports whether the goroutine has ended.
func (p *Process) Exited() bool { return p.state == exited }

// A Machine runs one execution after another.
type Machine struct {
	Tape search.Tape
	// Lessons are those of the search that the execution is for.
	Lessons *search.Lessons
	// Lingers lets time go on after the test, for the functions that it has left to timers.
	Lingers bool

	host Host
	// The readings of the two clocks at the start.
	epoch, uptime int64
	stocked       map[unsafe.Pointer][]any // what the pools hold at the start
	races         race.Detector
	story         *story
	objects
	execution
}

// An execution is the part of a machine that Reset makes anew.
type execution struct {
	main, test *Process
	running    *Process
	last       *Process   // took the last step
	goroutines []*Process // that are alive, and some that are not
	alive      int        // goroutines
	foreground int        // of the goroutines alive, the test's
	created    int
	steps      int
	ranks      int            // given to the keys of tables
	branched   bool           // there was a decision between processes to make
	chose      bool           // or one between options
	setting    search.Process // makes the choices of Vary

	ready, arrivals int
	woken           []*Process        // the ready ones that must first reach their next step
	resumed         int               // how many of woken have
	enabled         []*search.Process // the ready ones whose time has come
	first           *Process          // the enabled one with the earliest time
	stale           bool              // a clock may be able to move, and first may have changed

	pulls []pull      // that have not been stopped
	deeds race.Vector // of the test's goroutines that have ended

	clocks
	spins
	found, muted bool
}

// New returns a machine whose main goroutine is the caller. It tells the story of a finding if narrate is set.
func New(host Host, world protocol.World, narrate bool) *Machine {
	m := &Machine{host: host, epoch: world.Epoch, uptime: 1e9, Lessons: new(search.Lessons)}
	m.wall = &clock{horizon: world.Horizon}
	if narrate {
		m.story = new(story)
	}
	m.Reset()
	return m
}

// Reset begins an execution. Only the main goroutine may be alive.
func (m *Machine) Reset() {
	m.races.Reset()
	m.forgetObjects()
	race.Recycle()
	m.execution = execution{
		clocks:     clocks{wall: m.wall.rewound()},
		goroutines: m.goroutines[:0], woken: m.woken[:0], enabled: m.enabled[:0],
	}
	if m.story != nil {
		m.story = newStory(m)
	}
	m.main = m.create(nil, m.wall)
	m.main.background, m.main.Started = true, true
	m.running, m.alive = m.main, 1
	m.goroutines = append(m.goroutines, m.main)
	m.admit(m.main)
}

// Pristine reports whether the steps so far had only one order, and have left nothing running.
func (m *Machine) Pristine() bool { return m.alive == 1 && m.alone() && !m.branched }

// Chose reports whether the execution has made a choice.
func (m *Machine) Chose() bool { return m.chose }

// Sequential reports whether the execution has had no choice, and no process but the main goroutine and the test's.
func (m *Machine) Sequential() bool { return m.created <= 2 && !m.chose }

// Rebase makes later executions start at the present time, and with what the pools hold now.
func (m *Machine) Rebase() {
	m.epoch, m.uptime = m.Time()
	m.stocked = map[unsafe.Pointer][]any{}
	for addr, o := range m.pools.each {
		for _, it := range o.items {
			m.stocked[addr] = append(m.stocked[addr], it.value)
		}
	}
}

// Steps returns how many have been taken.
func (m *Machine) Steps() int { return m.steps }

// create returns a process that knows what its parent does.
func (m *Machine) create(parent *Process, c *clock) *Process {
	p := m.processes.take()
	p.ID, p.Next, p.clock, p.op.process = m.created, &p.op, c, p
	m.created++
	if parent == nil {
		return p
	}
	parent.children++
	p.Name = int64(search.Mix(uint64(parent.Name), parent.children) >> 12) // exact in JSON
	p.background = parent.background
	p.time = parent.time
	if c != parent.clock {
		p.time = c.floor
	}
	m.follow(p, parent.Past)
	parent.thread.Fork(&p.thread)
	m.change()
	return p
}

// Go adds a goroutine that the running one starts with a function. It runs at that one's next step.
func (m *Machine) Go(function uintptr) *Process {
	return m.start(m.running, m.running.clock, function, m.host.Caller())
}

func (m *Machine) start(parent *Process, c *clock, function, caller uintptr) *Process {
	p := m.create(parent, c)
	if len(m.goroutines) > 2*m.alive+16 {
		m.goroutines = slices.DeleteFunc(m.goroutines, (*Process).Exited)
	}
	m.goroutines = append(m.goroutines, p)
	m.alive++
	c.members++
	if !p.background {
		m.foreground++
	}
	m.story.born(p, parent, function, caller)
	m.admit(p)
	m.woken = append(m.woken, p)
	return p
}

// StartTest is like Go, for the main goroutine to start the test.
func (m *Machine) StartTest(function uintptr) *Process {
	m.main.background = false
	m.test = m.Go(function)
	m.main.background = true
	m.began = m.main.time
	return m.test
}

// AwaitTest blocks the main goroutine until the test and its goroutines have ended.
func (m *Machine) AwaitTest() {
	m.main.op = operation{process: m.main, kind: opJoin}
	m.block()
}

// Strayed reports, after AwaitTest, whether a goroutine of the test has done something that the test did not wait for.
func (m *Machine) Strayed() bool { return !m.main.thread.KnowsAll(m.deeds) }

// Exit ends the running goroutine.
func (m *Machine) Exit() {
	p := m.running
	m.suspend(p, exited)
	p.rest()
	if p == m.test {
		p.thread.Fork(&m.main.thread)
	} else if !p.background {
		p.thread.Trace(&m.deeds)
	}
	m.races.End(&p.thread)
	p.Past = nil
	m.alive--
	m.change()
	if p == m.test {
		m.returned, m.ended, m.endedAt = true, p.time, m.steps
	}
	if !p.background {
		m.foreground--
	}
	if !p.background && p.clock == m.wall && !m.over {
		m.lastExit = max(m.lastExit, p.time)
	}
	m.over = m.over || m.returned && m.foreground == 0
	m.leave(p)
	m.schedule()
}

// step announces an operation, and returns when the running goroutine may do it.
func (m *Machine) step(op operation) {
	p := m.running
	op.process, op.site, op.caller = p, m.host.Site(), m.host.Caller()
	p.op = op
	p.Yields = op.kind == opYield
	p.work++
	if p.givesWay() {
		m.dismiss(p)
		m.admit(p)
	}
	m.charge(1)
	if m.idles(p) {
		m.park(p)
	}
	m.schedule()
}

// glide is step, for an operation that never waits and that commutes with all others while its object is not exact.
func (m *Machine) glide(kind opKind, o *object) {
	p := m.running
	p.op = operation{process: p, kind: kind, object: o, caller: m.host.Caller()}
	p.Yields = false
	m.charge(1)
	// A search need not see the step if it is the default anyway.
	usual := !m.stale && m.last == p && !p.givesWay() && len(m.woken) == m.resumed
	if o.exact || !usual || !m.Tape.Pass(&p.Process) {
		m.schedule()
		return
	}
	m.count()
}

// block suspends the running goroutine, whose step is under way, until it is woken.
func (m *Machine) block() {
	m.suspend(m.running, blocked)
	m.running.rest()
	m.story.blocks(m.running)
	m.schedule()
}

// wake lets a blocked goroutine go on. It must have acquired the cause.
func (m *Machine) wake(p *Process) {
	p.time = max(p.time, p.clock.floor)
	m.admit(p)
	m.woken = append(m.woken, p)
}

func (m *Machine) suspend(p *Process, s state) {
	p.settle()
	p.state = s
	m.dismiss(p)
}

// schedule passes control on, and returns when the running goroutine has it again.
func (m *Machine) schedule() {
	from := m.running
	m.running = m.next()
	if m.running != from {
		m.host.Switch(from, m.running)
	}
}

// next returns the goroutine to run, after the steps that timers take first.
func (m *Machine) next() *Process {
	for {
		if m.resumed < len(m.woken) {
			m.resumed++
			return m.woken[m.resumed-1]
		}
		m.woken, m.resumed = m.woken[:0], 0
		if m.stale {
			m.moveClocks()
		}
		if len(m.enabled) == 0 {
			m.rest()
			continue
		}
		p := m.pick()
		if p.op.kind != opFire {
			return p
		}
		m.fire(p)
	}
}

func (m *Machine) pick() *Process {
	usual := m.first
	if p := m.last; p != nil && p.goesOn() {
		usual = p
	}
	m.branched = m.branched || len(m.enabled) > 1
	p := m.Tape.Pick(m.enabled, &usual.Process).Next.(*operation).process
	m.last = p
	m.count()
	if !p.drops() {
		p.clock.latest = max(p.clock.latest, p.time)
	}
	m.story.step(p, p != usual)
	return p
}

// givesWay reports whether others go first by default. A goroutine that is busy lets them now and then.
func (p *Process) givesWay() bool { return p.Yields || p.work%1024 == 1023 }

// goesOn reports whether a process that took the last step takes the next by default.
func (p *Process) goesOn() bool {
	waits := p.givesWay() || p.op.kind == opWake || p.op.kind == opFire
	return p.state == ready && !waits && p.place >= 0
}

func (m *Machine) count() {
	m.steps++
	if m.steps%lookAfter == 0 {
		m.overrun()
	}
}

// Choose returns one of n options. The story tells of it with the option's number after what, unless that is empty.
func (m *Machine) Choose(n int, what string) int {
	if n < 2 {
		return 0
	}
	m.chose = true
	m.change() // another option may lead out of a loop
	i := m.Tape.Choose(&m.running.Process, n)
	if m.story != nil && what != "" {
		m.story.chose(m.running, what+strconv.Itoa(i), i > 0)
	}
	return i
}

// Sample is like Choose, but an exhaustive search takes only the first option.
func (m *Machine) Sample(n int) int {
	m.change()
	return m.Tape.Sample(&m.running.Process, n)
}

// Vary is like Choose, for a circumstance of the test. It is no choice of any goroutine's, so it may be left out.
func (m *Machine) Vary(n int, action string) int {
	m.setting.Name = -1
	i := m.Tape.Choose(&m.setting, n)
	if i > 0 {
		m.story.chose(m.running, action, true)
	}
	return i
}

// Yield lets others run.
func (m *Machine) Yield() { m.step(operation{kind: opYield}) }

// A stamp carries what a process knew, and the time, to another.
type stamp struct {
	memory, past race.Vector
	clock        *clock
	time         int64
}

func (s *stamp) clear() { *s = stamp{memory: s.memory[:0], past: s.past[:0]} }

func (p *Process) release(s *stamp) {
	p.thread.Release(&s.memory)
	s.past.Join(p.Past)
	if s.clock != p.clock {
		s.clock, s.time = p.clock, p.time
	}
	s.time = max(s.time, p.time)
}

func (m *Machine) acquire(p *Process, s *stamp) {
	if s.clock == p.clock {
		m.delay(p, s.time)
	}
	p.thread.Acquire(s.memory)
	m.follow(p, s.past)
}

// follow makes steps come before a process's next, for the reduction.
func (m *Machine) follow(p *Process, past race.Vector) {
	switch {
	case len(past) == 0:
	case m.Tape.Reduces():
		p.Past.Join(past)
	default:
		p.Past = nil
	}
}

// Access notes that the running goroutine accesses memory at a place that Describe knows.
func (m *Machine) Access(addr, size uintptr, kind race.Kind, caller uintptr) {
	if kind == race.Write {
		m.change()
	}
	if r := m.races.Access(&m.running.thread, addr, size, kind, caller, m.alone()); r != nil {
		m.reportRace(r, nil)
	}
}

// alone reports whether nothing else will run until the running goroutine starts or wakes it.
// After the test, go test would let TestMain run.
func (m *Machine) alone() bool { return m.ready == 1 && len(m.parked) == 0 && !m.returned }

// Last reports whether the test has no goroutine or timer left but the running goroutine.
func (m *Machine) Last() bool { return m.alive == 2 && m.alone() }

// Unchecked reports whether accesses cannot race until the next call of another method. The host may
// then leave them out, but must call Change for a write.
func (m *Machine) Unchecked() bool { return m.alone() && m.races.Empty() }

// Forget is told which memory the collector has freed.
func (m *Machine) Forget(freed func(addr uintptr) bool) { m.races.Forget(freed) }
