package control

import (
	"internal/proviso/sched"
	"runtime"
	"unsafe"
)

// Now returns the virtual time, in nanoseconds since 1970 and on the monotonic clock, or 0 in a bubble.
// Like all in this file, it may be called if Controlled says so.
func Now() (wall, mono int64) {
	step := On()
	local := enter()
	if step {
		wall, mono = machine.Now()
	} else {
		wall, mono = machine.Time()
	}
	leave(local)
	return wall, mono
}

// A Timer sends to a channel, or calls a function in a new goroutine.
type Timer struct {
	Chan     unsafe.Pointer
	Value    func(wall, mono int64) unsafe.Pointer
	Buffered bool // as before Go 1.23
	Func     func()
}

func (t *Timer) timer() *sched.Timer {
	e := sched.Effects{Chan: channel(runtime.ProvisoChanAt(t.Chan)), Value: t.Value, Buffered: t.Buffered}
	if t.Chan == nil {
		call := func() { t.Func() }
		e.Start = func(p *sched.Process) { p.Handle, _ = runtime.ProvisoNewG(call) }
		if t.Func != nil {
			e.Function = **(**uintptr)(unsafe.Pointer(&t.Func))
		}
	}
	return machine.Timer(unsafe.Pointer(t), e)
}

// Set makes the timer fire after d, and then with a period if that is not 0. It returns what Stop would have.
func (t *Timer) Set(d, period int64) bool {
	local := enter()
	pending := machine.Set(t.timer(), d, period)
	leave(local)
	return pending
}

// Stop keeps the timer from firing, and reports whether it had yet to.
func (t *Timer) Stop() bool {
	local := enter()
	pending := machine.Stop(t.timer())
	leave(local)
	return pending
}
