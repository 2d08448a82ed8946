package control

import (
	"internal/proviso/protocol"
	"internal/proviso/sched"
	"runtime"
	"unsafe"
)

// These are the operations of packages sync and atomic. Each may be called only if On says so.
// Those on a nil receiver panic before they enter, as the real ones do.

// Lock locks the mutex with a state.
func Lock(state *int32, shared bool) {
	_ = *state
	local := enter()
	save(uintptr(unsafe.Pointer(state)))
	machine.Lock(state, shared)
	leave(local)
}

// TryLock locks it if that needs no waiting.
func TryLock(state *int32, shared bool) bool {
	_ = *state
	local := enter()
	save(uintptr(unsafe.Pointer(state)))
	ok := machine.TryLock(state, shared)
	leave(local)
	return ok
}

// Unlock unlocks it, or fails with a message.
func Unlock(state *int32, shared bool, message string) {
	_ = *state
	local := enter()
	save(uintptr(unsafe.Pointer(state)))
	ok := machine.Unlock(state, shared)
	leave(local)
	if !ok {
		Fatal(message)
	}
}

// Add adds to the count of a WaitGroup.
func Add(count *int32, sema *uint32, delta int) {
	_ = *count
	local := enter()
	save(uintptr(unsafe.Pointer(count)))
	ok := machine.Add(count, sema, delta)
	leave(local)
	if !ok {
		panic("sync: negative WaitGroup counter")
	}
}

// Wait waits for a WaitGroup.
func Wait(count *int32, sema *uint32) {
	_ = *count
	local := enter()
	look(uintptr(unsafe.Pointer(count)))
	machine.Wait(count, sema)
	leave(local)
}

// Once reports whether the caller must call the function of a Once, and then OnceDone.
func Once(done *uint32) bool {
	_ = *done
	local := enter()
	look(uintptr(unsafe.Pointer(done)))
	first := machine.Once(done)
	if first {
		save(uintptr(unsafe.Pointer(done)))
	}
	leave(local)
	return first
}

// OnceDone ends the first call of a Once.
func OnceDone(done *uint32) {
	local := enter()
	machine.OnceDone(done)
	leave(local)
}

// Enlist joins the queue of a Cond.
func Enlist(cond unsafe.Pointer) *sched.Ticket {
	local := enter()
	t := machine.Enlist(cond)
	leave(local)
	return t
}

// Await waits for the ticket's turn.
func Await(t *sched.Ticket) {
	local := enter()
	machine.Await(t)
	leave(local)
}

// Notify signals a Cond, or broadcasts.
func Notify(cond unsafe.Pointer, all bool) {
	local := enter()
	machine.Notify(cond, all)
	leave(local)
}

// Put adds to a Pool. The standard library's pools keep nothing, since it uses them rightly.
// Unlike the others, it may be called whenever the process is under control.
func Put(pool unsafe.Pointer, value any) {
	if value == nil || !On() || Standard() {
		return
	}
	local := enter()
	machine.Put(pool, value)
	leave(local)
}

// Get takes from a Pool, or returns nil. It may be called like Put.
func Get(pool unsafe.Pointer) any {
	if !On() || Standard() {
		return nil
	}
	local := enter()
	value := machine.Get(pool)
	leave(local)
	return value
}

// Value is a step that accesses an atomic.Value. The access must follow, and then Loud.
func Value(value unsafe.Pointer, write bool) {
	_ = *(*byte)(value)
	local := enter()
	look(uintptr(value))
	machine.Value(value, write)
	local.Quiet++
	leave(local)
}

// Key is a step that accesses one key of a table, such as a sync.Map. The access must follow, and then Loud.
func Key(table unsafe.Pointer, noun string, key any, write bool) {
	hash := runtime.ProvisoHash(key)
	local := enter()
	if write {
		save(uintptr(table))
	}
	look(uintptr(table))
	machine.Key(table, noun, hash, write)
	local.Quiet++
	leave(local)
}

// Table is like Key, for all keys at once.
func Table(table unsafe.Pointer, noun string, write bool) {
	local := enter()
	if write {
		save(uintptr(table))
	}
	look(uintptr(table))
	machine.Table(table, noun, write)
	local.Quiet++
	leave(local)
}

// Rank orders the keys of a table in a way that does not depend on their addresses. It may be called in a quiet stretch.
func Rank(table unsafe.Pointer, key any) int {
	hash := runtime.ProvisoHash(key)
	defer Off().End()
	return machine.Rank(table, hash)
}

// Effect is a step on something outside the program's memory, which any address stands for.
func Effect(thing unsafe.Pointer, action string, write bool) {
	local := enter()
	machine.Effect(thing, action, write)
	leave(local)
}

// The functions of package atomic.
const (
	AtomicLoad           = sched.Load
	AtomicStore          = sched.Store
	AtomicSwap           = sched.Swap
	AtomicAdd            = sched.Add
	AtomicAnd            = sched.And
	AtomicOr             = sched.Or
	AtomicCompareAndSwap = sched.CompareAndSwap
)

// Atomic does an operation on a word, and returns what it held. It may be called if Controlled says so.
func Atomic(op sched.AtomicOp, addr unsafe.Pointer, size uintptr, value, old uint64) (was uint64) {
	_ = *(*byte)(addr)
	step := runtime.ProvisoLoud()
	local := enter()
	if op != sched.Load {
		save(uintptr(addr))
	}
	look(uintptr(addr))
	if !step {
		was = op.Apply(addr, size, value, old)
		runtime.ProvisoLeave(local, false)
		return was
	}
	was = machine.Atomic(op, addr, size, value, old)
	leave(local)
	return was
}

var (
	monitor, oldMonitor int
	answers             map[protocol.Question]protocol.Answer
)

// Emit gives an event to the command's monitor.
func Emit(event string) {
	if !Controlled() {
		return
	}
	local := enter()
	var a protocol.Answer
	if first.Monitored && !spent {
		machine.Effect(unsafe.Pointer(&monitor), "emits "+event, true)
	}
	if first.Monitored && !spent { // another goroutine may have failed meanwhile
		a = ask(protocol.Question{State: monitor, Event: event})
		monitor = a.State
	}
	leave(local)
	if a.Violation != "" {
		fail(protocol.Property, a.Violation, 0)
	}
}

func ask(q protocol.Question) protocol.Answer {
	a, ok := answers[q]
	if ok {
		return a
	}
	send(&protocol.Reply{Question: &q})
	if !receive(&a) {
		runtime.ProvisoExit(0)
	}
	if answers == nil {
		answers = map[protocol.Question]protocol.Answer{}
	}
	answers[q] = a
	return a
}

// Choose returns each number below n in some execution.
func Choose(n int) int {
	if !Controlled() {
		return 0
	}
	local := enter()
	i := machine.Choose(n, "chooses ")
	leave(local)
	return i
}
