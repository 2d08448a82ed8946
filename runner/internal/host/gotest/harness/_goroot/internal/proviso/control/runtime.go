package control

import (
	"internal/proviso/sched"
	"internal/stringslite"
	"runtime"
	"unsafe"
)

func hooks() runtime.ProvisoHooks {
	return runtime.ProvisoHooks{
		Access: access, Attend: attend, SaveMap: saveMap,
		Go: spawn, Exit: exit, Yield: yield, Sleep: sleep, Collect: collectNow, Procs: setProcs,
		Panic: Panic, Crash: crash, GiveUp: GiveUp,
		Select: choose, Close: closeChan, Len: lenChan, Cap: capChan,
		Bubble: bubble, Quiesce: quiesce, InBubble: machine.Bubble, Pull: pull,
		Order: Order, Choose: ChooseEntry,
	}
}

func spawn(g unsafe.Pointer, function uintptr) {
	local := enter()
	if !testing || starting {
		watchShared()
	}
	if starting {
		machine.StartTest(function).Handle = g
	} else {
		machine.Go(function).Handle = g
	}
	leave(local)
}

func exit() {
	enter()
	machine.Exit()
}

func pull(coroutine unsafe.Pointer, begins bool) {
	defer Off().End()
	machine.Pull(coroutine, begins)
}

func yield() {
	local := enter()
	machine.Yield()
	leave(local)
}

func sleep(ns int64) {
	local := enter()
	if ns > 0 {
		machine.Sleep(ns)
	}
	leave(local)
}

func collectNow() {
	local := enter()
	collect()
	leave(local)
}

// procs is what GOMAXPROCS returns.
var procs int

func setProcs(n int) int {
	if n < 0 {
		return first.World.Procs
	}
	was := procs
	if n > 0 {
		procs = n
	}
	return was
}

func channel(c runtime.ProvisoChan) *sched.Chan {
	if c.Addr() == nil {
		return nil
	}
	if curious() && runtime.ProvisoMayBeOld(uintptr(c.Addr())) { // what it holds is not in memory
		inspects()
	}
	ch, fresh := machine.Chan(c.Addr(), c.Size())
	if fresh {
		ch.Bubble = c.Bubble()
		ch.Fill(contents[c.Addr()])
	}
	return ch
}

// confine fails as the runtime does, if a channel is used outside the bubble that has made it.
func confine(c runtime.ProvisoChan) {
	if c.Addr() != nil && c.Bubble() != 0 && c.Bubble() != machine.Bubble() && On() {
		Fatal("use of synctest channel from outside bubble")
	}
}

var cases []sched.Case

func choose(given []runtime.ProvisoCase, block bool) (int, unsafe.Pointer, bool) {
	for _, k := range given {
		confine(k.Chan)
	}
	local := enter()
	cases = cases[:0]
	for _, k := range given {
		cases = append(cases, sched.Case{Chan: channel(k.Chan), Send: k.Send, Value: k.Value})
	}
	o := machine.Select(cases, block)
	leave(local)
	return o.Index, o.Value, o.OK
}

func closeChan(c runtime.ProvisoChan) bool {
	confine(c)
	local := enter()
	ok := machine.Close(channel(c))
	leave(local)
	return ok
}

func lenChan(c runtime.ProvisoChan) int {
	local := enter()
	n := machine.Len(channel(c))
	leave(local)
	return n
}

func capChan(c runtime.ProvisoChan) int {
	local := enter()
	n := machine.Cap(c.Addr(), c.Size())
	leave(local)
	return n
}

func bubble(f func()) {
	if machine.InBubble() {
		panic("synctest.Run called from within a synctest bubble")
	}
	local := enter()
	g, function := runtime.ProvisoNewG(f)
	machine.GoBubble(function).Handle = g
	machine.AwaitBubble()
	leave(local)
}

func quiesce() {
	if !machine.InBubble() {
		panic("goroutine is not in a bubble")
	}
	local := enter()
	ok := machine.Quiesce()
	leave(local)
	if !ok {
		panic("wait already in progress")
	}
}

// MostOrdered is the size of the largest map that is ranged over in all orders.
const MostOrdered = 8

// Order says whether the order of a range over a map is a choice, and where it starts if not.
func Order(entries int) (choose bool, offset uint64) {
	if !On() {
		return false, 0
	}
	local := enter()
	switch shows := orderShows(); {
	case shows == standard:
	case shows == dependency && !testing:
		offset = uint64(initOrder(entries))
	case entries <= MostOrdered:
		choose = true
		if !testing && entries > 1 {
			reply.Ranged = describe(caller()).Place
		}
	default:
		doubt("ranges over a map of more than 8 entries, whose orders are only sampled", caller())
		offset = uint64(machine.Sample(256)) * 0x9e3779b1
	}
	leave(local)
	return choose, offset
}

// orderShows returns whose code can tell in which order it ranges over a map, or standard if none can. The standard
// library lets it, in the iterators and callbacks that it offers, in gob's bytes and the order in which it cancels contexts.
func orderShows() origin {
	for _, c := range stack {
		switch {
		case c.origin != standard:
			return c.origin
		case stringslite.HasPrefix(c.Function, "slices.Sorted["):
			return standard
		case stringslite.HasPrefix(c.Function, "context.") || stringslite.HasPrefix(c.Function, "iter."):
			return own
		case c.Function == "encoding/gob.(*Encoder).encodeMap":
			return own
		case stringslite.HasSuffix(c.File, "/maps/iter.go"):
		case stringslite.HasPrefix(c.Function, "maps.") && stringslite.Index(c.Function, "Func[") >= 0:
		case !stringslite.HasPrefix(c.Function, "slices."):
			return standard
		}
	}
	return standard
}

// ChooseEntry chooses the next entry of a map.
func ChooseEntry(n int) int {
	if !Controlled() {
		return 0
	}
	local := enter()
	i := machine.Choose(n, "ranges on to the remaining entry number ")
	leave(local)
	return i
}
