package time

import (
	"internal/godebug"
	"internal/proviso/control"
	"runtime"
	"unsafe"
)

func provisoTime(wall, mono int64) Time {
	t := Unix(0, wall)
	if mono != 0 {
		t.setMono(mono)
	}
	return t
}

func provisoValue(wall, mono int64) unsafe.Pointer {
	t := provisoTime(wall, mono)
	return unsafe.Pointer(&t)
}

// A provisoTimer is what a Timer or a Ticker under control is the start of.
type provisoTimer struct {
	Timer
	control control.Timer
}

func provisoControl[T Timer | Ticker](t *T) *control.Timer {
	return &(*provisoTimer)(unsafe.Pointer(t)).control
}

// provisoOldTimers reports whether the module asks for the timers of Go 1.22, which Go 1.27 no longer has.
func provisoOldTimers() bool {
	version := runtime.Version()
	return version[:len("go1.27")] < "go1.27" && provisoAsync.Value() == "1"
}

var provisoAsync = godebug.New("asynctimerchan")

func provisoNewTimer(d, period Duration) *Timer {
	c := make(chan Time, 1)
	t := &provisoTimer{Timer{c, true}, control.Timer{Chan: *(*unsafe.Pointer)(unsafe.Pointer(&c)), Value: provisoValue, Buffered: provisoOldTimers()}}
	t.control.Set(int64(d), int64(period))
	return &t.Timer
}

func provisoAfterFunc(d Duration, f func()) *Timer {
	t := &provisoTimer{Timer{nil, true}, control.Timer{Func: f}}
	t.control.Set(int64(d), 0)
	return &t.Timer
}
