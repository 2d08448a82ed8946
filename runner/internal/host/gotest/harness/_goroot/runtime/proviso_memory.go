package runtime

import (
	"internal/abi"
	"internal/runtime/maps"
	"internal/runtime/sys"
	"unsafe"
)

// The compiler's -race flag makes it call these functions. They take the place of the race detector's.

//go:nosplit
func raceread(addr uintptr) { provisoAccess(addr, 1, false, sys.GetCallerPC()) }

//go:nosplit
func racewrite(addr uintptr) { provisoAccess(addr, 1, true, sys.GetCallerPC()) }

//go:nosplit
func racereadrange(addr, size uintptr) { provisoAccess(addr, size, false, sys.GetCallerPC()) }

//go:nosplit
func racewriterange(addr, size uintptr) { provisoAccess(addr, size, true, sys.GetCallerPC()) }

//go:nosplit
func racefuncenter(uintptr) {}

//go:nosplit
func racefuncexit() {}

// ProvisoAccess reports an access that the compiler does not see.
//
//go:nosplit
func ProvisoAccess(addr unsafe.Pointer, size int, write bool) {
	provisoAccess(uintptr(addr), uintptr(size), write, sys.GetCallerPC())
}

// ProvisoTouch reports what a function in assembly is about to write and read.
func ProvisoTouch(written []byte, read ...[]byte) {
	for _, p := range read {
		ProvisoAccess(unsafe.Pointer(unsafe.SliceData(p)), len(p), false)
	}
	ProvisoAccess(unsafe.Pointer(unsafe.SliceData(written)), len(written), true)
}

// ProvisoSearched reports what a search of s for sep has read, and returns its result i.
func ProvisoSearched(s, sep []byte, i int) int {
	if i >= 0 {
		s = s[:i+len(sep)]
	}
	ProvisoTouch(nil, s, sep)
	return i
}

//go:nosplit
func provisoAccess(addr, size uintptr, write bool, pc uintptr) {
	gp := getg()
	if gp != proviso.g.ptr() || size == 0 || addr == 0 || addr-gp.stack.lo < gp.stack.hi-gp.stack.lo {
		return
	}
	t := &proviso.tally
	t.Wrote = t.Wrote || write
	if !t.Unchecked && proviso.Quiet == 0 || write && ProvisoMayBeOld(addr) {
		systemstack(func() { proviso.Access(addr, size, write, pc) })
	}
	t.Left--
	if (t.Left < 0 || proviso.full) && gp.m.locks == 0 {
		proviso.Attend()
	}
}

// ProvisoMayBeOld reports whether an address is not that of a new object.
//
//go:nosplit
func ProvisoMayBeOld(addr uintptr) bool {
	s := spanOf(addr)
	return s == nil || s.provisoSaved != 0 && *provisoSaved(s, s.objIndex(addr)) != 0
}

// provisoClear reports that the program clears memory, for which the compiler makes no call of its own.
//
//go:nosplit
func provisoClear(addr unsafe.Pointer, size, pc uintptr) {
	if !provisoInRuntime(pc) && provisoRuntimeEnd != 0 {
		provisoAccess(uintptr(addr), size, true, pc)
	}
}

// provisoMemclr is memclrNoHeapPointers as it was.
//
//go:noescape
func provisoMemclr(addr unsafe.Pointer, size uintptr)

// These take the place of the race detector's functions where the runtime accesses memory for the program.

//go:nosplit
func provisoReadRange(addr unsafe.Pointer, size, pc, _ uintptr) {
	provisoAccess(uintptr(addr), size, false, pc)
}

//go:nosplit
func provisoWriteRange(addr unsafe.Pointer, size, pc, _ uintptr) {
	provisoAccess(uintptr(addr), size, true, pc)
}

//go:nosplit
func provisoReadObject(t *abi.Type, addr unsafe.Pointer, pc, _ uintptr) {
	provisoAccess(uintptr(addr), t.Size_, false, pc)
}

//go:nosplit
func provisoWriteObject(t *abi.Type, addr unsafe.Pointer, pc, _ uintptr) {
	provisoAccess(uintptr(addr), t.Size_, true, pc)
}

func provisoMapRead(m unsafe.Pointer, pc, _ uintptr) {
	if m != nil {
		provisoAccess(uintptr(m), 1, false, pc)
	}
}

func provisoMapWrite(typ, m unsafe.Pointer, pc, _ uintptr) {
	if !provisoOn() {
		return
	}
	m = noescape(m)
	systemstack(func() { proviso.SaveMap(m, maps.ProvisoClone, typ) })
	provisoAccess(uintptr(m), 1, true, pc)
}

// provisoNursery is the least by which the heap grows between two collections.
const provisoNursery = 4 << 20

// provisoPostpones reports whether a collection must wait for control to ask for it.
func provisoPostpones(t gcTrigger) bool {
	if !proviso.active || t.kind == gcTriggerCycle {
		return false
	}
	proviso.full = gcController.heapLive.Load() > proviso.limit
	return true
}

// ProvisoFull reports whether it is time to collect.
func ProvisoFull() bool { return proviso.full }

// ProvisoCollect collects and sweeps, and lets the standard library's cleanups run.
func ProvisoCollect() {
	GC()
	Gosched()
	live := gcController.heapLive.Load()
	proviso.full, proviso.limit = false, live+max(live, provisoNursery)
}

// ProvisoFreed reports whether an address belongs to nothing, just after a collection.
func ProvisoFreed(addr uintptr) bool {
	if s := spanOfHeap(addr); s != nil {
		return s.isFree(s.objIndex(addr))
	}
	_, ok := ProvisoStatic(addr)
	return !ok
}

// ProvisoStatic returns the offset of an address among the program's variables, if it is one's.
func ProvisoStatic(addr uintptr) (offset uintptr, ok bool) {
	return addr - firstmoduledata.noptrdata, firstmoduledata.noptrdata <= addr && addr < firstmoduledata.end
}

// ProvisoAge makes each object in the heap old. The caller must keep the result, so that none is freed.
func ProvisoAge() []unsafe.Pointer {
	old := make([]unsafe.Pointer, 0, 1024)
	getMCache(getg().m).tiny = 0 // or else new objects would join an old one
	for _, s := range append([]*mspan(nil), mheap_.allspans...) {
		if s.state.get() != mSpanInUse {
			continue
		}
		for i := range uintptr(s.nelems) {
			if s.isFree(i) {
				continue
			}
			if s.provisoSaved == 0 {
				s.provisoSaved = uintptr(persistentalloc(4*uintptr(s.nelems), 4, &memstats.other_sys))
			}
			*provisoSaved(s, i) = 1
			old = append(old, unsafe.Pointer(s.base()+i*s.elemsize))
		}
	}
	return old
}

//go:nosplit
func provisoSaved(s *mspan, i uintptr) *uint32 {
	return (*uint32)(unsafe.Pointer(s.provisoSaved + 4*i))
}

// ProvisoOld returns the old object that has an address, if any, with a number for the caller's use that starts at 1.
func ProvisoOld(addr uintptr) (base, size uintptr, saved *uint32) {
	s := spanOfHeap(addr)
	if s == nil || s.provisoSaved == 0 {
		return 0, 0, nil
	}
	i := s.objIndex(addr)
	if saved = provisoSaved(s, i); *saved == 0 {
		return 0, 0, nil
	}
	return s.base() + i*s.elemsize, s.elemsize, saved
}
