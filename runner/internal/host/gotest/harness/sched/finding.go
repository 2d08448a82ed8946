package sched

import (
	"slices"
	"strconv"
	"unsafe"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/race"
)

// Fail reports a finding of the running goroutine, at a place that the host can describe.
func (m *Machine) Fail(kind, message string, caller uintptr) {
	action := map[string]string{protocol.Panic: "panics", protocol.Assertion: "fails the test", protocol.Property: "breaks the property"}[kind]
	m.report(kind, message, []protocol.Step{m.line(m.running, action, caller)})
}

// Mute keeps the rest of the execution from reporting anything but a race, and lets time go on after the test.
func (m *Machine) Mute() {
	m.muted, m.returned = true, false
	m.Tape.Stop()
}

// report passes a finding on, if it is the first. Its place is that of the first culprit.
func (m *Machine) report(kind, message string, culprits []protocol.Step) {
	if m.found || m.muted && kind != protocol.Race {
		return
	}
	m.found = true
	m.Tape.Stop()
	f := &protocol.Finding{Kind: kind, Message: message, Place: culprits[0].Place, Schedule: m.Tape.Deviations}
	if m.story != nil {
		f.Story = m.story.told(culprits)
		m.story = nil
	}
	m.host.Found(f)
}

func (m *Machine) line(p *Process, action string, caller uintptr) protocol.Step {
	s := m.host.Describe(caller)
	s.Goroutine, s.Action, s.Time = p.lane, action, p.time
	if s.Place.File == "" && m.story != nil { // as in go wg.Done()
		s.Place = m.story.Goroutines[p.lane].Created
	}
	return s
}

// A pull is the coroutine of an iter.Pull. It counts as part of the goroutine that calls it, but can leak by itself.
type pull struct {
	addr unsafe.Pointer
	made protocol.Step
}

// Pull notes that the coroutine at an address begins, or else that it ends.
func (m *Machine) Pull(addr unsafe.Pointer, begins bool) {
	if !begins {
		m.pulls = slices.DeleteFunc(m.pulls, func(p pull) bool { return p.addr == addr })
	} else if p := m.running; !p.background {
		m.pulls = append(m.pulls, pull{addr, m.line(p, "has made the iterator", m.host.Caller())})
	}
}

// A Misuse words a race on memory that stands for a rule of some type.
type Misuse struct {
	Message     string
	Read, Write string // the actions
}

// Check is like Access, for a byte that stands for a rule. Two writes do not race.
func (m *Machine) Check(addr unsafe.Pointer, write bool, misuse *Misuse, caller uintptr) {
	var kind race.Kind
	if write {
		kind = race.Write | race.Atomic
	}
	if r := m.races.Access(&m.running.thread, uintptr(addr), 1, kind, caller, m.alone()); r != nil {
		m.reportRace(r, misuse)
	}
}

func (m *Machine) reportRace(r *race.Race, misuse *Misuse) {
	if m.found {
		return
	}
	var culprits []protocol.Step
	for _, a := range []race.Access{r.Second, r.First} {
		action := [...]string{"reads", "writes", "reads atomically", "writes atomically"}[a.Kind]
		if misuse != nil {
			action = [...]string{misuse.Read, misuse.Write}[a.Kind&race.Write]
		}
		s := m.line(m.running, action, a.Site)
		s.Goroutine = int(a.Thread)
		culprits = append(culprits, s)
	}
	noun := func(a race.Access) string { return [...]string{"read", "write"}[a.Kind&race.Write] }
	message := "a " + noun(r.Second) + " races with a " + noun(r.First)
	if misuse != nil {
		message = misuse.Message
		if r.Second.Kind&race.Write != 0 {
			slices.Reverse(culprits) // it is the reader that breaks the rule
		}
	}
	m.report(protocol.Race, message, culprits)
}

// rest deals with a state in which no process is enabled. It returns only if it has made one ready.
func (m *Machine) rest() {
	switch {
	case m.spinnersAreStale():
		for _, c := range append(slices.Clip(m.bubbles), m.wall) {
			m.unpark(c, never)
		}
	case m.returned && m.foreground == 0:
		if len(m.pulls) > 0 {
			m.report(protocol.Leak, "an iterator of iter.Pull is never stopped, so its goroutine never ends", []protocol.Step{m.pulls[0].made})
		}
		m.returned = false
		m.wake(m.main)
	default:
		m.reportStuck()
		if m.test == nil || m.main.op.kind != opJoin || m.main.state != blocked {
			m.host.Halt("")
		}
		m.wake(m.main) // for TestMain to clean up
	}
}

const (
	maxSteps  = 20_000_000 // of an execution
	lookAfter = 250_000
)

// overrun ends an execution that has taken too many steps.
func (m *Machine) overrun() {
	// What goes on for long after the test, mostly on timers, is no work that may yet end.
	steps, time := int64(m.steps-m.endedAt), m.wall.floor-m.ended
	switch {
	case m.returned && m.foreground > 0 && m.late == 0 && steps >= lookAfter && time > max(1e9, 10*steps*stepCost):
		m.reportStuck()
		m.host.Halt("")
	case m.steps >= maxSteps:
		m.host.Halt("takes more than " + strconv.Itoa(maxSteps/1e6) + " million steps in one execution")
	}
}

// reportStuck reports the goroutines that have not ended, and never will.
func (m *Machine) reportStuck() {
	var stuck, restless []*Process
	leak := m.returned
	for _, p := range m.goroutines {
		if b := p.clock.bubble; b != nil && b.first.Exited() {
			leak = true
		}
		switch {
		case p.Exited() || p.op.kind == opJoin:
		case p.background && m.test != nil && !m.awaits(p):
		case p.state == parked || m.timedOut && m.polls(p):
			restless = append(restless, p)
		default:
			stuck = append(stuck, p)
		}
	}
	// Those that wait for a lock say most about the cause, and those that wait in a library least.
	weight := func(p *Process) int {
		switch {
		case m.host.Describe(p.op.caller).Library:
			return 2
		case p.awaited == nil:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(stuck, func(p, q *Process) int { return weight(p) - weight(q) })
	all := append(restless, stuck...)
	kind, message := protocol.Deadlock, "all goroutines wait for ever"
	switch {
	case leak && len(all) == 1:
		kind, message = protocol.Leak, "a goroutine never ends after the test has returned"
	case leak:
		kind, message = protocol.Leak, strconv.Itoa(len(all))+" goroutines never end after the test has returned"
	case len(m.parked) > 0 && len(restless) > 0:
		kind, message = protocol.Livelock, "a goroutine spins for ever, and nothing else can change what it reads"
	case len(restless) > 0:
		kind, message = protocol.Livelock, "the test is still polling after 10 minutes"
	case m.timedOut:
		message = "the test is still waiting after 10 minutes"
	}
	if m.timedOut && len(restless) == 0 {
		m.story.endAt(m.lastStuck(stuck))
	}
	const most = 100
	var culprits []protocol.Step
	for _, p := range all[:min(len(all), most)] {
		s := m.line(p, m.story.waiting(p), p.op.caller)
		s.Blocks, s.WaitsFor = p.state == blocked, p.waitsFor()
		culprits = append(culprits, s)
	}
	m.report(kind, message, culprits)
}

// polls reports whether a goroutine has kept waking until the time-out, and looks as if it were waiting for something.
func (m *Machine) polls(p *Process) bool {
	if p.op.kind == opWake {
		return p.time-int64(p.op.old) > m.began+patience/2
	}
	return p == m.test && p.time > m.began+patience/2
}

// lastStuck returns the time from which on only timers have kept goroutines going.
func (m *Machine) lastStuck(stuck []*Process) int64 {
	last := m.ended
	for _, p := range stuck {
		if p.time < max(m.began, m.ended)+patience/2 {
			last = max(last, p.time)
		}
	}
	return last
}

// awaits reports whether some goroutine waits for what p holds.
func (m *Machine) awaits(p *Process) bool {
	return slices.ContainsFunc(m.goroutines, func(q *Process) bool {
		return q.state == blocked && q.awaited != nil && slices.Contains(q.awaited.owners(q), p)
	})
}

func (p *Process) waitsFor() []int {
	if p.awaited == nil {
		return nil
	}
	var lanes []int
	for _, q := range p.awaited.owners(p) {
		if !slices.Contains(lanes, q.lane) {
			lanes = append(lanes, q.lane)
		}
	}
	return lanes
}
