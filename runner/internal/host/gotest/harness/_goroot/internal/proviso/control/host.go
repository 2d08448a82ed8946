package control

import (
	"internal/proviso/protocol"
	"internal/proviso/sched"
	"internal/proviso/search"
	"internal/stringslite"
	"runtime"
	"slices"
	"strconv"
	"unsafe"
)

// host implements [sched.Host] with the runtime's goroutines.
type host struct{}

func (*host) Switch(from, to *sched.Process) {
	talliedAt = -1
	if !to.Started {
		to.Started = true
		resume()
		runtime.ProvisoGive(to.Handle, runtime.ProvisoLocal{Seed: search.Mix(uint64(to.Name), 1)})
	}
	from.Handle = runtime.ProvisoG() // it changes with each coroutine
	runtime.ProvisoSwitch(to.Handle, from.Exited())
}

func (*host) Site() uint64 {
	if explored && generation == 0 { // there is no telling what the test has changed, so each step counts
		overlaps()
	}
	return runtime.ProvisoSite()
}

func (*host) State() uint64 { return runtime.ProvisoStack() }

// precise says whether to find the place of each operation, which takes time.
var precise bool

func (*host) Caller() uintptr {
	if precise {
		return caller()
	}
	return 0
}

func (*host) Describe(caller uintptr) protocol.Step { return describe(caller) }

func (*host) Doubt(reason string) { doubt(reason, 0) }

var (
	// distrusted is set when the test may be waiting for something that never happens under control.
	distrusted bool
	// failed is set between a finding and the call of Failure.
	failed bool
	// onSystemStack is set while an access is checked.
	onSystemStack bool
)

func (*host) Found(f *protocol.Finding) {
	if spent {
		if explored {
			println(protocol.Note, protocol.Races, f.Place.Line, f.Place.File)
		}
		return
	}
	message, _, _ := stringslite.Cut(f.Message, "\n")
	switch late := machine.Late(); {
	case late != "":
		// The binary may have ended by then. The search begins again, and leaves such timers alone.
		reason := "leaves a function to a timer, and fails if its binary runs for " + late + " more: " + message
		reply.Doubts = append(reply.Doubts, protocol.Doubt{Reason: reason, Place: f.Place})
		reply.Late = true
		exhaustive.Lessons.Learn(sched.LateLesson)
		exhaustive.Advance()
	case !credible(f.Kind):
		reply.Hopeless = true
		doubtUnseen()
		reason := "has failed, which may be the search's own doing: " + message
		reply.Doubts = slices.Insert(reply.Doubts, 0, protocol.Doubt{Reason: reason, Place: f.Place})
	default:
		reply.Finding = f
	}
	reply.Schedules++
	failed = true
	if onSystemStack {
		runtime.ProvisoAccesses().Left = 0 // for attend to announce it
	} else {
		announce()
	}
}

// announce sends the finding.
func announce() {
	failed = false
	Failure()
	spend()
}

// Failure is called in the goroutine that fails, for a debugger to stop at.
func Failure() {}

func (*host) Halt(reason string) {
	if explored {
		println("TestMain does not end after the test")
		runtime.ProvisoExit(1)
	}
	if !spent {
		doubt(reason, 0)
		end()
		reply.Exhausted = false
		reply.Abandoned = searching()
		spend()
	}
	runtime.ProvisoExit(0)
}

var doubts []protocol.Doubt

func doubt(reason string, caller uintptr) {
	doubtAt(reason, describe(caller).Place)
}

func doubtAt(reason string, place protocol.Place) {
	const most = 32
	d := protocol.Doubt{Reason: reason, Place: place}
	if len(doubts) < most && !slices.Contains(doubts, d) {
		doubts, reply.Doubts = append(doubts, d), append(reply.Doubts, d)
	}
}

// Doubt notes that the test depends on something whose possibilities are not all explored.
// The reason follows the words "the test".
func Doubt(reason string) {
	if !Controlled() {
		return
	}
	local := enter()
	doubt(reason, caller())
	machine.Change()
	leave(local)
}

// Distrust is like Doubt, for something that behaves otherwise under control. From now on only a race counts as a finding.
func Distrust(reason string) {
	Doubt(reason)
	distrusted = distrusted || Controlled()
}

// GiveUp ends the process, since the test cannot run under control.
func GiveUp(reason string) {
	if !Controlled() {
		return
	}
	enter()
	doubt(reason, caller())
	reply.Hopeless = true
	spend()
	runtime.ProvisoExit(0)
}

// Sprint words the value of a panic. Package testing sets it.
var Sprint func(any) string

// Panic reports a panic that ends the test.
func Panic(value any) {
	if !Controlled() {
		return
	}
	message := "panic"
	if Sprint != nil {
		Quiet()
		message = "panic: " + Sprint(value)
		Loud()
	}
	fail(protocol.Panic, message, 0)
}

// Fatal reports an error that the runtime would not let the program recover from.
func Fatal(message string) {
	fail(protocol.Panic, "fatal error: "+message, 0)
	runtime.ProvisoExit(2)
}

// Exit reports a call of os.Exit.
func Exit(status int) {
	switch {
	case !Controlled() || spent:
	case testing:
		fail(protocol.Panic, "the process exits with status "+strconv.Itoa(status)+" during the test", 0)
	default:
		crash()
	}
}

var (
	logged   string
	loggedAt int
)

// Log notes what the test logs, since that explains a failure that follows in the same step.
func Log(done *bool, text string) {
	if Controlled() {
		logged, loggedAt = text, machine.Steps()
		checkDone(done, false)
	}
}

// Done notes that a test has completed, after which nothing may log to it.
func Done(done *bool) {
	if Controlled() {
		checkDone(done, true)
	}
}

var lateLog = sched.Misuse{Message: "a goroutine can log after its test has completed", Read: "logs", Write: "completes the test"}

func checkDone(done *bool, write bool) {
	local := enter()
	machine.Check(unsafe.Pointer(done), write, &lateLog, new(host).Caller())
	leave(local)
}

// Fail reports that the test has failed at a place.
func Fail(file string, line int, function string) {
	message := "the test has failed"
	if loggedAt == machine.Steps() && logged != "" {
		message = logged
	}
	given = protocol.Place{File: file, Line: line, Function: function}
	fail(protocol.Assertion, message, givenCaller)
}

func fail(kind, message string, at uintptr) {
	local := enter()
	if at == 0 {
		at = caller()
	}
	machine.Fail(kind, message, at)
	leave(local)
}

// crash prints the schedule so far, where no reply can be made.
func crash() {
	if spent {
		return
	}
	print(protocol.Crash)
	for _, d := range machine.Tape.Deviations {
		choice := 0
		if d.Choice {
			choice = 1
		}
		print(" ", d.Process, " ", d.Count, " ", choice, " ", d.Take)
	}
	println()
}
