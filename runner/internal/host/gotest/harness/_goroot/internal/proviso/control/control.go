// Package control runs a test binary for the command. It serves the requests of package protocol, and joins the
// runtime and the standard library to a machine of package sched.
//
// It starts before any package is initialised, so none of its variables may need code for that.
package control

import (
	"internal/proviso/protocol"
	"internal/proviso/sched"
	"internal/proviso/search"
	"runtime"
	"slices"
	_ "unsafe" // for go:linkname
)

var (
	machine *sched.Machine

	in, out int32
	first   protocol.Request
	request protocol.Request // that is being served
	reply   protocol.Reply
	until   int64 // on the real clock
	spent   bool  // the last reply has been sent
	testing bool  // an execution of the test is under way, and not just init or TestMain
	// starting is set while the next go statement is that of the test.
	starting bool
	// explored is set when only the rest of TestMain is left.
	explored bool

	exhaustive search.Exhaustive
	random     search.Random
	sampled    search.Lessons // by the random strategy
	runs       uint64
	skips      int
)

//go:linkname start runtime.provisoMain
func start() {
	paths := runtime.ProvisoTakeEnv(protocol.Variable)
	i := slices.Index([]byte(paths), '\n')
	if i < 0 {
		return
	}
	in, out = runtime.ProvisoOpen(paths[:i], false), runtime.ProvisoOpen(paths[i+1:], true)
	if !receive(&first) {
		runtime.ProvisoExit(0)
	}
	if len(first.Frontier) > 0 {
		protocol.Decode(first.Frontier, &exhaustive)
	}
	request, until = first, runtime.ProvisoNanotime()+first.Time
	procs, precise = first.World.Procs, first.Strategy == protocol.Replay
	machine = sched.New(new(host), first.World, first.Narrate)
	begin()
	watch()
	runtime.ProvisoStart(hooks())
	leave(runtime.ProvisoLocal{})
}

type closed struct{}

func (closed) Error() string { return "the command has hung up" }

func transfer(fd int32, write bool) func([]byte) error {
	return func(b []byte) error {
		if !runtime.ProvisoTransfer(fd, b, write) {
			return closed{}
		}
		return nil
	}
}

func receive(m protocol.Message) bool { return protocol.Receive(transfer(in, false), m) == nil }

func send(m protocol.Message) {
	if protocol.Send(transfer(out, true), m) != nil {
		runtime.ProvisoExit(0)
	}
}

func searching() bool {
	return request.Strategy == protocol.Reduced || request.Strategy == protocol.Plain
}

// begin gives the machine the strategy for an execution.
func begin() {
	procs, logged, talliedAt, numberedAt, subtests = first.World.Procs, "", -1, -1, 0
	machine.Lessons = &sampled
	machine.Lingers = searching() && !exhaustive.Lessons.Has(sched.LateLesson)
	switch {
	case searching():
		exhaustive.Reduce = request.Strategy == protocol.Reduced
		machine.Tape.Rewind(&exhaustive)
		machine.Lessons = &exhaustive.Lessons
	case request.Strategy == protocol.Random:
		random.Begin(search.Mix(uint64(request.Seed), runs))
		machine.Tape.Rewind(&random)
	default:
		machine.Tape.Rewind(nil)
		machine.Tape.Play(request.Schedule)
	}
}

// end counts an execution, and reports whether the strategy has another.
func end() bool {
	runs++
	doubtUnseen()
	reply.Schedules++
	reply.Sampled = reply.Sampled || machine.Tape.Sampled
	reply.Skipped = skips == reply.Schedules
	switch {
	case request.Strategy == protocol.Replay:
		return false
	case !searching() || exhaustive.Advance():
		return true
	case exhaustive.Failure != "":
		reply.Abandoned = true
		reply.Doubts = append(reply.Doubts, protocol.Doubt{Reason: exhaustive.Failure})
	default:
		reply.Exhausted = true
	}
	return false
}

// spend sends the last reply. What the process does after that counts for nothing.
func spend() {
	if spent {
		return
	}
	spent, reply.Spent = true, true
	if exhaustive.Begun() {
		reply.Frontier = protocol.Encode(&exhaustive)
	}
	send(&reply)
	machine.Mute()
}

// Test returns the name of the test to explore.
func Test() string { return first.Test }

// Explore runs the test until the command has had enough. For each execution it calls start, whose go statement makes
// the test's goroutine, so that its stack is as usual. At the end it asks whether the test has skipped itself.
func Explore(start func(), skipped func() bool) {
	if explored {
		println(protocol.Note, protocol.RunAgain)
		return
	}
	local := enter()
	reusable := machine.Pristine() && !first.Once
	// A process is bound to the choices of its init, so one that samples them must not last.
	chose := machine.Chose()
	if reusable {
		exhaustive.Pin()
		machine.Tape.Pin()
		machine.Rebase()
		age()
	}
	for !spent {
		if reusable {
			restore()
			collectBetween()
			machine.Reset()
			begin()
		}
		vary()
		testing, starting = true, true
		leave(local)
		start()
		enter()
		starting = false
		machine.AwaitTest()
		testing, strayed = false, strayed || machine.Strayed()
		if spent {
			break
		}
		if skipped() {
			skips++
		}
		more := end()
		if reusable {
			undo()
		}
		served := !more || reply.Schedules == request.Runs || runtime.ProvisoNanotime() >= until
		switch {
		case !reusable || spoiled || request.Strategy == protocol.Replay:
			spend()
		case chose && (exhaustive.Unpinned() || served && !searching()):
			spend()
		case served:
			serveNext()
		}
	}
	explored = true
	machine.Mute()
	leave(local)
}

func serveNext() {
	send(&reply)
	reply, request, skips = protocol.Reply{}, protocol.Request{}, 0
	spent = !receive(&request)
	until = runtime.ProvisoNanotime() + request.Time
}

// Last reports whether no goroutine will run again but the caller and those that it starts.
func Last() bool { return machine.Last() }

// enter turns the hooks off, for the time that a goroutine spends in this package.
func enter() runtime.ProvisoLocal {
	if t := runtime.ProvisoAccesses(); t.Wrote {
		t.Wrote = false
		machine.Change()
	}
	return runtime.ProvisoEnter()
}

func leave(local runtime.ProvisoLocal) {
	if runtime.ProvisoFull() {
		collect()
	}
	resume()
	runtime.ProvisoLeave(local, machine.Watched())
}

// talliedAt is the count of steps when the tally of accesses was begun.
var talliedAt int

// resume readies the tally for the goroutine that is about to go on.
func resume() {
	t := runtime.ProvisoAccesses()
	t.Unchecked = machine.Unchecked() && !explored
	if steps := machine.Steps(); steps != talliedAt {
		talliedAt, t.Left = steps, preemptAfter
	}
}

// Active reports whether the process is under control.
func Active() bool { return runtime.ProvisoActive() }

// Controlled reports whether the calling goroutine is under control, though it may be quiet.
func Controlled() bool { return runtime.ProvisoControlled() }

// On reports whether the calling goroutine's operations are steps.
func On() bool { return runtime.ProvisoLoud() }

// Quiet begins a stretch that counts as part of one step, and whose accesses cannot race. What it writes is still
// undone after the execution. It must not wait for another goroutine. Loud ends it. The calls nest.
func Quiet() {
	if Controlled() {
		runtime.ProvisoState().Quiet++
	}
}

// Loud ends what Quiet has begun.
func Loud() {
	if Controlled() {
		runtime.ProvisoState().Quiet--
	}
}

// A Pause is the state of a goroutine that has left control for a while.
type Pause struct {
	local runtime.ProvisoLocal
	was   bool
}

// Off begins a stretch that control does not see at all, so that what it writes lasts. It is for the caches that
// the runtime knows of, and must not call the program.
func Off() Pause {
	if !Controlled() {
		return Pause{}
	}
	return Pause{enter(), true}
}

// End ends the stretch.
func (p Pause) End() {
	if p.was {
		runtime.ProvisoLeave(p.local, false)
	}
}
