package sched

import (
	"slices"
	"strconv"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// A story collects the steps of an execution in words. The methods of a nil story do nothing.
type story struct {
	protocol.Story
	machine *Machine
	spare   *protocol.Step // the latest, if it is not told
	numbers map[string]int // how many objects of each noun have been named
}

// maxStory is the number of steps to which a long story is cut.
const maxStory = 5000

func newStory(m *Machine) *story {
	s := &story{machine: m, numbers: map[string]int{}}
	s.Goroutines = []protocol.Goroutine{{Function: "main"}}
	// Of what init has done before a Reset, only its choices are worth telling.
	s.Steps = slices.DeleteFunc(m.story.Steps, func(step protocol.Step) bool { return !step.Deviates })
	return s
}

func (s *story) told(culprits []protocol.Step) protocol.Story {
	s.Culprits = culprits
	return s.Story
}

func (s *story) add(step protocol.Step) {
	s.spare = nil
	if step.Goroutine == 0 && step.Library && !step.Deviates && s.machine.created == 1 { // the standard library is being initialised
		s.spare = &step
		return
	}
	if len(s.Steps) == 2*maxStory {
		s.abridge()
	}
	s.Steps = append(s.Steps, step)
}

// abridge drops steps that only repeat earlier ones, and then the oldest. It keeps the last few.
func (s *story) abridge() {
	const repeats, last = 20, 200
	type key struct {
		goroutine int
		place     protocol.Place
	}
	seen, length := map[key]int{}, len(s.Steps)
	kept := slices.DeleteFunc(slices.Clone(s.Steps[:length-last]), func(step protocol.Step) bool {
		k := key{step.Goroutine, step.Place}
		seen[k]++
		return seen[k] > repeats && !step.Deviates
	})
	kept = append(kept, s.Steps[length-last:]...)
	s.Steps = kept[max(0, len(kept)-maxStory):]
	s.Omitted += length - len(s.Steps)
}

// endAt drops the steps after a time.
func (s *story) endAt(time int64) {
	if s != nil {
		s.Steps = slices.DeleteFunc(s.Steps, func(step protocol.Step) bool { return step.Time > time })
	}
}

func (s *story) name(o *object) string {
	if o.part != nil {
		o = o.part
	}
	if o.number == 0 {
		s.numbers[o.noun]++
		o.number = s.numbers[o.noun]
	}
	return o.noun + " " + strconv.Itoa(o.number)
}

func (s *story) born(p, parent *Process, function, caller uintptr) {
	if s == nil {
		return
	}
	p.lane = len(s.Goroutines)
	p.thread.ID = int32(p.lane)
	step := s.machine.line(parent, "starts goroutine "+strconv.Itoa(p.lane), caller)
	start := s.machine.host.Describe(function).Place
	s.Goroutines = append(s.Goroutines, protocol.Goroutine{Function: start.Function, Parent: parent.lane, Created: step.Place})
	if parent.op.kind == opFire {
		step.Goroutine = protocol.Timer
	}
	if parent != s.machine.main || p.background {
		s.add(step)
	}
}

var verbs = [...]string{
	opYield: "yields", opNow: "reads the clock", opSleep: "sleeps", opWake: "wakes", opSet: "sets", opStop: "stops",
	opQuiesce: "finds the bubble at rest", opClose: "closes", opLen: "takes the length of",
	opLock: "locks", opRLock: "read-locks", opTryLock: "locks", opUnlock: "unlocks",
	opAdd: "adds to", opDone: "is done with", opWait: "waits for", opOnce: "runs",
	opEnlist: "joins the queue of", opAwait: "waits for", opSignal: "signals", opBroadcast: "broadcasts on",
	opLoad: "loads", opStore: "stores", opModify: "changes", opCompare: "compares",
	opRead: "reads", opWrite: "writes", opGet: "gets from", opPut: "puts into",
}

func (s *story) action(op *operation) string {
	switch op.kind {
	case opFire:
		return s.name(&op.timer.object) + " fires"
	case opSelect:
		return s.selecting(op.cases)
	case opSleep:
		return "sleeps for " + duration(int64(op.old))
	case opSet:
		return "sets " + s.name(op.object) + " to " + duration(int64(op.old))
	}
	if op.object == nil || op.object.noun == "" && op.object.part == nil {
		return verbs[op.kind]
	}
	return verbs[op.kind] + " " + s.name(op.object)
}

func duration(d int64) string {
	if minutes := d / 60e9; minutes > 0 {
		return strconv.FormatInt(minutes, 10) + "m" + strconv.FormatInt(d%60e9/1e9, 10) + "s"
	}
	for i, unit := range []int64{1e9, 1e6, 1e3} {
		if d >= unit {
			return strconv.FormatFloat(float64(d)/float64(unit), 'g', 4, 64) + []string{"s", "ms", "µs"}[i]
		}
	}
	return strconv.FormatInt(d, 10) + "ns"
}

func (s *story) selecting(cases []Case) string {
	if len(cases) == 1 {
		return s.communicating(cases[0])
	}
	text := ""
	for _, k := range cases {
		if k.Chan != nil {
			text += ", " + s.name(&k.Chan.object)
		}
	}
	if text == "" {
		return "selects on no channel"
	}
	return "selects on" + text[1:]
}

func (s *story) communicating(k Case) string {
	if k.Chan != nil && k.Chan.Action != "" {
		return k.Chan.Action
	}
	name := "a nil channel"
	if k.Chan != nil {
		name = s.name(&k.Chan.object)
	}
	if k.Send {
		return "sends to " + name
	}
	return "receives from " + name
}

func (s *story) step(p *Process, deviates bool) {
	if s == nil {
		return
	}
	step := s.machine.line(p, s.action(&p.op), p.op.caller)
	step.Deviates = deviates
	if p.op.kind == opFire {
		step.Goroutine = protocol.Timer
	}
	if p.op.kind != opFire || p.op.timer.alarm == p {
		s.add(step)
	}
}

func (s *story) latest() *protocol.Step {
	if s.spare != nil {
		return s.spare
	}
	return &s.Steps[len(s.Steps)-1]
}

// say words the step that is under way anew.
func (s *story) say(verb string, o *object) {
	if s == nil {
		return
	}
	if o != nil {
		verb += " " + s.name(o)
	}
	if verb == "" && s.latest().Deviates {
		verb = "goes on"
	}
	s.latest().Action = verb
	if verb == "" && s.spare == nil { // it is not worth telling
		step := *s.latest()
		s.Steps, s.spare = s.Steps[:len(s.Steps)-1], &step
	}
}

func (s *story) blocks(p *Process) {
	if s != nil && p.op.kind != opJoin && p.op.kind != opQuiesce {
		s.latest().Blocks, s.latest().WaitsFor = true, p.waitsFor()
	}
}

// selected says which case a select takes at once.
func (s *story) selected(p *Process, deviates bool) {
	if s == nil {
		return
	}
	step := s.latest()
	step.Deviates = step.Deviates || deviates
	if p.outcome.Index < 0 {
		step.Action = "takes the default of a select"
	} else {
		step.Action = s.communicating(p.cases[p.outcome.Index])
	}
}

// resumed says which case has woken a select.
func (s *story) resumed(p *Process) {
	if s != nil && len(p.cases) > 1 {
		s.add(s.machine.line(p, s.communicating(p.cases[p.outcome.Index]), p.op.caller))
	}
}

func (s *story) atomic(op *operation, was uint64, wrote bool) {
	if s == nil {
		return
	}
	value := func(v uint64) string {
		if op.word.size == 4 {
			v = uint64(int32(v))
		}
		if n := int64(v); -1e9 < n && n < 1e6 {
			return strconv.FormatInt(n, 10)
		}
		return "another value" // it may be an address, which means nothing to the reader
	}
	name := s.name(op.object)
	switch {
	case op.kind == opCompare && !wrote:
		s.say("fails to swap "+name, nil)
	case !wrote:
		s.say("loads "+value(was)+" from "+name, nil)
	case op.kind == opCompare:
		s.say("swaps "+name+" to "+value(op.word.load()), nil)
	default:
		s.say("sets "+name+" to "+value(op.word.load()), nil)
	}
}

func (s *story) chose(p *Process, action string, deviates bool) {
	if s == nil {
		return
	}
	step := s.machine.line(p, action, s.machine.host.Caller())
	step.Deviates = deviates
	s.add(step)
}

// waiting says what a goroutine is stuck in.
func (s *story) waiting(p *Process) string {
	switch {
	case s == nil:
		return ""
	case p.state == parked:
		return "spins, and " + s.action(&p.op)
	case p.op.kind == opWake:
		return "sleeps"
	case p.op.kind == opOnce:
		return "waits for " + s.name(p.op.object)
	case p.op.kind == opQuiesce:
		return "waits for the bubble to rest"
	}
	return s.action(&p.op)
}
