package runtime

import _ "unsafe" // for go:linkname

// This file has the runtime's part in what lies outside the program's memory. The first functions are in package control.

//go:linkname provisoCallsC
func provisoCallsC(_, _, _ uintptr)

//go:linkname provisoFinalizes
func provisoFinalizes()

//go:linkname provisoCollects
func provisoCollects()

//go:linkname provisoCountsGoroutines
func provisoCountsGoroutines()

//go:linkname provisoListsGoroutines
func provisoListsGoroutines()

//go:linkname provisoDraws
func provisoDraws()

//go:linkname provisoMeasures
func provisoMeasures()

// ProvisoSyscall shows a system call to judge, unless it is part of a quiet stretch. Its arguments may
// point to the goroutine's stack, which must not move.
//
//go:nosplit
func ProvisoSyscall(judge func(trap, a1, a2 uintptr), trap, a1, a2 uintptr) {
	if provisoOn() && proviso.Quiet == 0 && getg().syscallsp == 0 {
		systemstack(func() { judge(trap, a1, a2) })
	}
}

// provisoFinalizer reports whether a finalizer or a cleanup must be dropped.
//
//go:noinline
func provisoFinalizer(set bool) bool {
	if set && provisoOn() {
		provisoFinalizes()
	}
	return provisoOn()
}

// provisoMeasure leaves control until provisoMeasured, since the runtime keeps what it sets up for its statistics.
func provisoMeasure() guintptr {
	provisoMeasures()
	gp := proviso.g
	proviso.g = 0
	return gp
}

func provisoMeasured(gp guintptr) { proviso.g = gp }

// Libraries that link to cheaprand get these, and the runtime keeps its own under other names.

//go:linkname provisoCheaprand runtime.cheaprand
func provisoCheaprand() uint32 { return legacy_fastrand() }

//go:linkname provisoCheaprandn runtime.cheaprandn
func provisoCheaprandn(n uint32) uint32 { return legacy_fastrandn(n) }

//go:linkname provisoCheaprand64 runtime.cheaprand64
func provisoCheaprand64() int64 { return int64(legacy_fastrand64() >> 1) }

// ProvisoRand draws from the goroutine's generator.
func ProvisoRand() uint64 { return provisoRand() }

// ProvisoDoze stops the process for so many real microseconds.
func ProvisoDoze(microseconds uint32) { usleep(microseconds) }
