package control

import (
	"internal/proviso/protocol"
	"internal/proviso/race"
	"internal/proviso/sched"
	"runtime"
	"slices"
	"unsafe"
)

// Each execution starts from the memory that init and TestMain have left. An old variable or object is saved
// before its first write, and put back afterwards. No collection is under way then, so pointers need no barriers.

var (
	old      []unsafe.Pointer // every object that there was before the first execution
	contents map[unsafe.Pointer]sched.Contents
	// generation is above 1 while writes must be undone. An object is saved once in each.
	generation uint32
	savedIn    []uint32 // for each variable
	backups    []backup
	bytes      []byte
	// spoiled is set if memory cannot be put back.
	spoiled bool
	// strayed is set if the test of some execution has not waited for all its goroutines.
	strayed bool
)

// A backup is what some memory held: the next of bytes, or else a copy of a map.
type backup struct {
	addr, size uintptr
	clone      unsafe.Pointer
}

func age() {
	contents, oldMonitor = machine.Contents(), monitor
	clear(young[:])
	savedIn = make([]uint32, len(first.Variables))
	old, generation = runtime.ProvisoAge(), 2
}

func memory(addr, size uintptr) []byte { return unsafe.Slice((*byte)(unsafe.Add(nil, addr)), size) }

// locate returns the old variable or object at an address, if any, and the generation in which it was last saved.
func locate(addr uintptr) (base, size uintptr, saved *uint32) {
	offset, ok := runtime.ProvisoStatic(addr)
	if !ok {
		return runtime.ProvisoOld(addr)
	}
	i, _ := slices.BinarySearch(first.Variables, int64(offset)+1)
	if i == 0 || i == len(first.Variables) {
		spoiled = true
		return 0, 0, nil
	}
	from, to := uintptr(first.Variables[i-1]), uintptr(first.Variables[i])
	return addr - offset + from, to - from, &savedIn[i]
}

// look notes that old memory may be read. The rest of TestMain sees only what the last execution has left in it,
// so if any has changed it, each needs a process of its own.
func look(addr uintptr) {
	if !curious() || runtime.ProvisoState().Quiet > 0 {
		return
	}
	if _, _, saved := locate(addr); saved != nil && *saved > 1 {
		inspects()
	}
}

// curious reports whether it matters what the rest of TestMain looks at.
func curious() bool { return explored && generation > 0 && (runs > 1 || strayed) }

func inspects() {
	if runs > 1 {
		println(protocol.Note, protocol.Inspects)
		runs = 0
	}
	overlaps()
}

// overlaps is called when the rest of TestMain uses what a goroutine of the test may not be done with.
func overlaps() {
	// What the standard library keeps for itself, as when it prints, is right whoever comes first.
	if strayed && !inStandard("context.", "expvar.", "io.", "database/sql.") {
		println(protocol.Note, protocol.Overlaps)
		strayed = false
	}
}

// unsaved returns the old variable or object at an address, if this execution has not saved it yet.
func unsaved(addr uintptr) (base, size uintptr) {
	if generation == 0 || explored {
		look(addr)
		return 0, 0
	}
	base, size, saved := locate(addr)
	if saved == nil || *saved == generation {
		return 0, 0
	}
	*saved = generation
	return base, size
}

// young has some addresses that are not old, and so never will be.
var young [32]uintptr

func save(addr uintptr) {
	recent := &young[addr/4%uintptr(len(young))]
	if *recent == addr {
		return
	}
	if !runtime.ProvisoMayBeOld(addr) {
		*recent = addr
		return
	}
	if base, size := unsaved(addr); size > 0 {
		backups = append(backups, backup{addr: base, size: size})
		bytes = append(bytes, memory(base, size)...)
	}
}

// Save is for old memory that is about to be written in a way that the compiler does not report.
func Save(addr unsafe.Pointer) {
	defer Off().End()
	save(uintptr(addr))
}

func saveMap(m unsafe.Pointer, clone func(typ, m unsafe.Pointer) unsafe.Pointer, typ unsafe.Pointer) {
	if base, size := unsaved(uintptr(m)); size > 0 {
		backups = append(backups, backup{base, size, clone(typ, m)})
	}
}

func restore() {
	rest := bytes
	for _, b := range backups {
		if b.clone != nil {
			copy(memory(b.addr, b.size), memory(uintptr(b.clone), b.size))
		} else {
			rest = rest[copy(memory(b.addr, b.size), rest):]
		}
	}
	clear(backups)
	backups, bytes, monitor = backups[:0], bytes[:0], oldMonitor
	generation++
}

func collect() {
	runtime.ProvisoCollect()
	machine.Forget(runtime.ProvisoFreed)
}

// collectBetween collects a little early, while there is least to keep.
func collectBetween() {
	if runtime.ProvisoFull() {
		machine.Reset()
		runtime.ProvisoCollect()
	}
}

// A goroutine is preempted after so many accesses without a step, since it may be waiting for a plain variable.
const preemptAfter = 1 << 16

func access(addr, size uintptr, write bool, pc uintptr) {
	var kind race.Kind
	if write {
		kind = race.Write
		save(addr)
	} else if explored {
		look(addr)
	}
	if runtime.ProvisoState().Quiet > 0 || runtime.ProvisoAccesses().Unchecked {
		return
	}
	if precise {
		pc = caller()
	}
	onSystemStack = true
	machine.Access(addr, size, kind, pc)
	onSystemStack = false
}

func attend() {
	local := enter()
	if failed {
		announce()
	}
	if local.Quiet == 0 && runtime.ProvisoAccesses().Left < 0 {
		machine.Preempt()
	}
	leave(local)
}
