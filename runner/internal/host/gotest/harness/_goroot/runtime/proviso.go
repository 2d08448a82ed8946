package runtime

import (
	"internal/abi"
	"internal/runtime/maps"
	"internal/runtime/sys"
	"unsafe"
)

// This file lets package internal/proviso/control take over. One goroutine at a time is under control,
// on one P that is never preempted. The collector runs only when control asks.

// ProvisoHooks are what the runtime calls in a goroutine that is under control.
type ProvisoHooks struct {
	// Access runs on the system stack, so that the goroutine's stays as it is.
	Access func(addr, size uintptr, write bool, pc uintptr)
	Attend func()
	// SaveMap runs on the system stack before a map is changed. Clone returns a copy of the map.
	SaveMap func(m unsafe.Pointer, clone func(typ, m unsafe.Pointer) unsafe.Pointer, typ unsafe.Pointer)

	Go      func(g unsafe.Pointer, function uintptr)
	Exit    func()
	Pull    func(coroutine unsafe.Pointer, begins bool)
	Yield   func()
	Sleep   func(ns int64)
	Collect func()
	Procs   func(n int) int
	Panic   func(value any)
	Crash   func()
	GiveUp  func(reason string)

	Select func(cases []ProvisoCase, block bool) (index int, value unsafe.Pointer, ok bool)
	Close  func(c ProvisoChan) bool
	Len    func(c ProvisoChan) int
	Cap    func(c ProvisoChan) int

	Bubble   func(f func())
	Quiesce  func()
	InBubble func() int

	Order  func(entries int) (choose bool, offset uint64)
	Choose func(n int) int
}

// ProvisoLocal is the state that belongs to the goroutine under control.
type ProvisoLocal struct {
	Quiet int    // above 0, it makes no steps but for channels, and its accesses cannot race
	Seed  uint64 // of its random numbers
}

// ProvisoTally is what the runtime keeps of the accesses to memory of the goroutine under control.
type ProvisoTally struct {
	Unchecked bool // only writes to old memory need to be reported
	Wrote     bool // one of them was a write
	Left      int  // before Attend is called
}

var proviso struct {
	g guintptr // under control; none while control itself runs
	ProvisoLocal
	tally  ProvisoTally
	next   guintptr
	exit   bool // the goroutine that switches to next
	active bool
	full   bool    // the heap has passed limit
	limit  uint64  // of the heap
	depth  uintptr // of the stack, when control was entered
	ProvisoHooks
}

// provisoMain is in package control. It is called before any package is initialised.
//
//go:linkname provisoMain
func provisoMain()

// ProvisoStart takes control of the calling goroutine, from its next ProvisoLeave on.
func ProvisoStart(hooks ProvisoHooks) {
	GOMAXPROCS(1)
	debug.adaptivestackstart, debug.gcshrinkstackoff, startingStackSize = 0, 1, 8192
	proviso.ProvisoHooks, proviso.active, proviso.limit = hooks, true, provisoNursery
	maps.Proviso = maps.ProvisoHooks{On: provisoOn, Access: provisoAccess, Write: provisoMapWrite, Order: hooks.Order, Choose: hooks.Choose}
}

// provisoOn reports whether the calling goroutine is under control.
//
//go:nosplit
func provisoOn() bool { return getg() == proviso.g.ptr() }

// ProvisoActive reports whether the process is under control.
func ProvisoActive() bool { return proviso.active }

// ProvisoControlled reports whether the calling goroutine is.
func ProvisoControlled() bool { return provisoOn() }

// ProvisoLoud reports whether the calling goroutine is under control, and can take a step.
func ProvisoLoud() bool { return provisoOn() && proviso.Quiet == 0 && getg().m.locks == 0 }

// ProvisoState returns the state of the goroutine under control.
func ProvisoState() *ProvisoLocal { return &proviso.ProvisoLocal }

// ProvisoAccesses returns the tally.
func ProvisoAccesses() *ProvisoTally { return &proviso.tally }

// ProvisoEnter turns the hooks off.
//
//go:noinline
func ProvisoEnter() ProvisoLocal {
	proviso.g, proviso.depth = 0, getg().stack.hi-sys.GetCallerSP()
	return proviso.ProvisoLocal
}

// ProvisoLeave turns the hooks on for the calling goroutine. It can clear what calls have left on its stack.
func ProvisoLeave(local ProvisoLocal, scrub bool) {
	gp := getg()
	if scrub {
		systemstack(func() {
			from := max(gp.stack.lo, gp.sched.sp-4096)
			memclrNoHeapPointers(unsafe.Pointer(from), gp.sched.sp-16-from)
		})
	}
	proviso.ProvisoLocal = local
	proviso.g.set(gp)
}

// ProvisoG returns the calling goroutine.
func ProvisoG() unsafe.Pointer { return unsafe.Pointer(getg()) }

// ProvisoNewG returns a goroutine that will call f when it is first resumed, and the function's address.
func ProvisoNewG(f func()) (unsafe.Pointer, uintptr) {
	return provisoNewG(*(**funcval)(unsafe.Pointer(&f)), sys.GetCallerPC())
}

func provisoNewG(fn *funcval, pc uintptr) (unsafe.Pointer, uintptr) {
	parent := getg()
	var gp *g
	systemstack(func() { gp = newproc1(fn, parent, pc, true, waitReasonCoroutine) })
	return unsafe.Pointer(gp), fn.fn
}

// provisoGo does a go statement, unless it is the runtime's own.
func provisoGo(fn *funcval, pc uintptr) bool {
	if !provisoOn() || provisoInRuntime(pc) {
		return false
	}
	proviso.Go(provisoNewG(fn, pc))
	return true
}

// provisoInRuntime reports whether code belongs to the runtime or to a package that it imports, which all come first.
//
//go:nosplit
func provisoInRuntime(pc uintptr) bool { return pc < provisoRuntimeEnd }

var provisoRuntimeEnd uintptr

func init() {
	start := abi.FuncPCABIInternal(provisoGo)
	own := findfunc(start).cuOffset
	for _, entry := range firstmoduledata.ftab {
		provisoRuntimeEnd = firstmoduledata.textAddr(entry.entryoff)
		if f := findfunc(provisoRuntimeEnd); provisoRuntimeEnd > start && f.cuOffset != own {
			return
		}
	}
}

// ProvisoGive puts a goroutine that is new under control from its start.
func ProvisoGive(to unsafe.Pointer, start ProvisoLocal) {
	proviso.ProvisoLocal = start
	proviso.g.set((*g)(to))
}

// ProvisoSwitch runs another goroutine. It ends the caller, or else returns when that is switched to.
func ProvisoSwitch(to unsafe.Pointer, exit bool) {
	gp, next := getg(), (*g)(to)
	if gp.lockedm == 0 && next.lockedm == 0 {
		proviso.next.set(next)
		proviso.exit = exit
		mcall(provisoSwitch)
		return
	}
	goready(next, 0) // only the scheduler can change threads
	if exit {
		mcall(goexit0)
	}
	gopark(nil, nil, waitReasonCoroutine, traceBlockGeneric, 1)
}

// provisoSwitch does what coroswitch_m does. No collection is under way, so nothing else looks at a goroutine.
func provisoSwitch(gp *g) {
	mp, next := gp.m, proviso.next.ptr()
	if proviso.exit {
		gdestroy(gp)
	} else {
		gp.waitreason = waitReasonCoroutine
		provisoSetStatus(gp, _Gwaiting)
		setMNoWB(&gp.m, nil)
	}
	setGNoWB(&mp.curg, next)
	setMNoWB(&next.m, mp)
	provisoSetStatus(next, _Grunning)
	next.stackguard0 = next.stack.lo + stackGuard
	gogo(&next.sched)
}

func provisoSetStatus(gp *g, status uint32) { *(*uint32)(unsafe.Pointer(&gp.atomicstatus)) = status }

// provisoWait is called when a goroutine is about to wait in the runtime's own way.
func provisoWait(reason waitReason) {
	if provisoOn() {
		proviso.GiveUp("waits for something outside the schedule (" + reason.String() + ")")
	}
}

// provisoCoro passes control along with a switch of coroutines, which together count as one goroutine.
func provisoCoro(c *coro) {
	if provisoOn() {
		proviso.g = c.gp
	}
}

//go:nosplit
func provisoRand() uint64 {
	proviso.Seed += 0x9e3779b97f4a7c15
	h := (proviso.Seed ^ proviso.Seed>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// ProvisoHash returns the hash of a key. It panics as a map would.
func ProvisoHash(key any) uint64 { return uint64(efaceHash(key, 0)) }

// ProvisoTakeEnv returns a variable of the environment, and hides it from the program and its children.
func ProvisoTakeEnv(name string) string {
	for i, s := range envs {
		if len(s) > len(name) && s[len(name)] == '=' && s[:len(name)] == name {
			envs = append(envs[:i:i], envs[i+1:]...)
			return s[len(name)+1:]
		}
	}
	return ""
}

// ProvisoOpen opens a file for reading or for writing, and returns a negative number if it cannot.
func ProvisoOpen(path string, write bool) int32 {
	const setFlags, closeOnExec = 2, 1
	var fd, mode int32
	if prefix := "/dev/fd/"; len(path) == len(prefix)+1 && path[:len(prefix)] == prefix {
		fd = int32(path[len(prefix)] - '0')
	} else {
		if write {
			mode = 1
		}
		fd = open(unsafe.StringData(path+"\x00"), mode, 0)
	}
	fcntl(fd, setFlags, closeOnExec)
	return fd
}

// ProvisoTransfer reads or writes all of b, and reports whether it could.
func ProvisoTransfer(fd int32, b []byte, write bool) bool {
	for len(b) > 0 {
		var n int32
		if size := int32(min(len(b), 1<<20)); write {
			n = write1(uintptr(fd), unsafe.Pointer(&b[0]), size)
		} else {
			n = read(fd, unsafe.Pointer(&b[0]), size)
		}
		if n <= 0 && n != -_EINTR {
			return false
		}
		b = b[max(n, 0):]
	}
	return true
}

// ProvisoExit ends the process.
func ProvisoExit(status int32) { exit(status) }

// ProvisoNanotime reads the real clock.
func ProvisoNanotime() int64 { return nanotime() }
