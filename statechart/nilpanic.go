package statechart

import (
	"runtime"
	"slices"
)

// Under GODEBUG=panicnil=1, recover returns nil for panic(nil), and a step that
// ends in one would seem to have succeeded. This file tells the two apart.

// hidesNilPanics reports whether that setting is on.
func hidesNilPanics() (hides bool) {
	defer func() { hides = recover() == nil }()
	var nothing any
	panic(nothing)
}

// cause returns the value that a deferred function has recovered, which is nil only if there was no panic.
func (sys *system) cause(r any) any {
	if sys.hidesNilPanics && r == nil {
		return nilPanic()
	}
	return r
}

// nilPanic returns the runtime's usual value for panic(nil), if a panic has called the deferred function.
func nilPanic() any {
	var pcs [2]uintptr
	const skip = 3 // Callers, this function and cause
	if slices.ContainsFunc(pcs[:runtime.Callers(skip, pcs[:])], isPanic) {
		return new(runtime.PanicNilError)
	}
	return nil
}

func isPanic(pc uintptr) bool { return runtime.FuncForPC(pc-1).Name() == "runtime.gopanic" }
