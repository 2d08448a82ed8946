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

// This file is about what lies outside the program's memory: the kernel, chance, and the runtime's own state.

// A Use is a part of a Call.
type Use = sched.Use

// Reads returns a use that commutes with other reads.
func Reads[T any](thing *T) Use { return Use{Thing: unsafe.Pointer(thing), Mode: search.Read} }

// Updates returns a use that commutes with other updates.
func Updates[T any](thing *T) Use { return Use{Thing: unsafe.Pointer(thing), Mode: search.Update} }

// Writes returns a use that commutes with no other.
func Writes[T any](thing *T) Use { return Use{Thing: unsafe.Pointer(thing), Mode: search.Write} }

// Call is a step, unless the goroutine is quiet already. It begins a quiet stretch.
func Call(action string, uses ...Use) {
	if On() {
		local := enter()
		machine.Call(action, uses)
		leave(local)
	}
	Quiet()
}

// Testing reports whether an execution of the test is under way, so that what is done now will be undone.
func Testing() bool { return testing }

// Block waits until a channel is closed, which stands for a change in a connection or a pipe.
func Block(action string, c chan struct{}) {
	if machine.InBubble() {
		Distrust("uses a connection or a pipe in a synctest bubble, whose clock would wait for it")
	}
	pause := Off()
	channel(runtime.ProvisoChanAt(*(*unsafe.Pointer)(unsafe.Pointer(&c)))).Action = action
	pause.End()
	<-c
}

// KeepsAlive notes that the goroutine connects to a server that outlasts the test. If it does so for the pool
// of an HTTP client, the goroutines of that connection may last as long.
func KeepsAlive() {
	defer Off().End()
	for _, c := range stack {
		if c.Function == "net/http.(*Transport).dialConn" {
			machine.Detach()
		}
	}
}

// Spoil notes that the execution changes something that cannot be put back, so that the next needs another process.
func Spoil() { spoiled = spoiled || testing }

var (
	undos []func() bool
	// These last for one execution.
	lingered int
	salt     uint64
)

// Undo has f called, outside control, before the next execution. It reports whether it has succeeded.
func Undo(f func() bool) {
	if testing {
		defer Off().End()
		undos = append(undos, f)
	}
}

func undo() {
	for _, f := range slices.Backward(undos) {
		spoiled = !f() || spoiled
	}
	clear(undos)
	undos, lingered, salt = undos[:0], 0, 0
}

// Linger lets a millisecond pass on both clocks, for a goroutine that polls for what another process does.
func Linger() {
	const most = 5000
	if lingered++; lingered > most {
		pause := Off()
		undo() // ends the children
		pause.End()
		GiveUp("waits for another process for more than 5 seconds")
	}
	runtime.ProvisoDoze(1000)
	sleep(1e6)
}

// Syscall reports a system call that control knows nothing of.
func Syscall(number int, mayWait bool) {
	foreign("makes system call "+strconv.Itoa(number)+", which is outside control", mayWait)
}

// foreign is Distrust or GiveUp on the system stack.
func foreign(reason string, mayWait bool) {
	doubt(reason, caller())
	machine.Change()
	distrusted = true
	Spoil()
	if mayWait {
		reply.Hopeless = true
		spend()
		runtime.ProvisoExit(0)
	}
}

//go:linkname callsC runtime.provisoCallsC
func callsC(_, _, _ uintptr) {
	for _, c := range stack {
		if c.origin != standard || runtime.GOOS == "darwin" && !stringslite.HasPrefix(c.Function, "crypto/") {
			foreign("calls C, or the system in a way that is outside control", false)
		}
		return
	}
}

// calledFrom reports whether the standard library has called this from a function with one of the prefixes.
func calledFrom(prefixes ...string) bool {
	for _, c := range stack {
		if c.origin != standard {
			break
		}
		if hasPrefix(c.Function, prefixes) {
			return true
		}
	}
	return false
}

// Random is the reason for a Draw from a generator that differs from run to run.
const Random = "draws random numbers, whose values are only sampled"

// seedsChecker reports whether the model checker, which a test with a model links, is seeding its hash
// tables as it is initialised. That has no bearing on any result.
func seedsChecker() bool {
	const vm = "github.com/proviso-go/proviso/vm/"
	for _, c := range stack {
		if c.origin != standard {
			return c.Function == vm+"heap.init" || c.Function == vm+"internal/store.init"
		}
	}
	return false
}

// Draw notes that the goroutine is about to draw from the runtime's generator, and lets a strategy vary that.
// The keys, boundaries and jitter of the standard library's protocols are taken as they come. So is the key
// that maphash draws under the tag purego, since each hash needs a seed too.
func Draw(reason string) {
	if !Controlled() {
		return
	}
	local := enter()
	machine.Change()
	if !calledFrom("crypto/tls.", "net/http", "mime/multipart.", "hash/maphash.init") && !seedsChecker() {
		doubt(reason, caller())
		if testing && salt == 0 {
			salt = search.Mix(uint64(machine.Sample(1<<20)), 1)
		}
		local.Seed += salt
	}
	leave(local)
}

// draws is for the generator that libraries reach with go:linkname.
//
//go:linkname draws runtime.provisoDraws
func draws() { Draw(Random) }

// Fill is a Draw that fills b.
func Fill(b []byte) {
	Draw(Random)
	runtime.ProvisoAccess(unsafe.Pointer(unsafe.SliceData(b)), len(b), true)
	for i := range b {
		b[i] = byte(runtime.ProvisoRand())
	}
}

// Pick makes a choice of what the standard library would draw.
func Pick(n int, draw func(int) int) int {
	if !Controlled() {
		return draw(n)
	}
	return Choose(n)
}

var (
	kept []unsafe.Pointer
	// finalizing is set if the program expects something of the collector, and collected if it has run that.
	finalizing, collected bool
)

// finalizes is called in place of setting a finalizer or a cleanup, none of which ever runs.
//
//go:linkname finalizes runtime.provisoFinalizes
func finalizes() {
	if !Standard() {
		finalizing = true
		Doubt("sets a finalizer, a cleanup or a weak pointer, and nothing is collected under control")
	}
}

//go:linkname collects runtime.provisoCollects
func collects() { collected = true }

// Weak keeps what a weak pointer points to, so that no execution depends on when memory is collected.
func Weak(p unsafe.Pointer) {
	if !Controlled() {
		return
	}
	finalizes()
	defer Off().End()
	if testing {
		Undo(func() bool { runtime.KeepAlive(p); return true })
	} else {
		kept = append(kept, p)
	}
}

// credible reports whether a finding of some kind would occur without control too.
func credible(kind string) bool {
	switch kind {
	case protocol.Race:
		return true
	case protocol.Deadlock, protocol.Leak, protocol.Livelock:
		return !distrusted && !misled() && !finalizing
	}
	return !distrusted && !misled() && !(finalizing && collected)
}

//go:linkname countsGoroutines runtime.provisoCountsGoroutines
func countsGoroutines() {
	Doubt("counts goroutines, whose ends are not scheduled in all orders")
	if On() {
		yield()
	}
}

// listsGoroutines is called in place of listing all but the caller. A check for leaks then
// passes, and leaves them to the machine, since it would not know the stacks that it should ignore.
//
//go:linkname listsGoroutines runtime.provisoListsGoroutines
func listsGoroutines() {
	const reason = "lists all goroutines, and sees only its own under control"
	pause, checks := Off(), false
	for _, c := range stack {
		checks = checks || c.origin == dependency && stringslite.Index(c.Function, "leak") >= 0
	}
	pause.End()
	if checks {
		Doubt(reason)
	} else {
		Distrust(reason)
	}
}

// measures is for the runtime's statistics. A package that only looks at them in its init is taken not to depend on them.
//
//go:linkname measures runtime.provisoMeasures
func measures() {
	if testing {
		Distrust("measures the runtime, which allocates and schedules otherwise under control")
	}
}
