package runtime

import "unsafe"

// A channel under control keeps its values and its queues in package control.

// A ProvisoChan is a channel, which may be nil.
type ProvisoChan struct{ c *hchan }

// ProvisoChanAt returns the channel at an address.
func ProvisoChanAt(addr unsafe.Pointer) ProvisoChan { return ProvisoChan{(*hchan)(addr)} }

// Addr returns the channel's address.
func (c ProvisoChan) Addr() unsafe.Pointer { return unsafe.Pointer(c.c) }

// Size returns the capacity of its buffer.
func (c ProvisoChan) Size() int { return int(c.c.dataqsiz) }

// Bubble returns the number of the bubble that has made it, or 0.
func (c ProvisoChan) Bubble() int { return c.c.provisoBubble }

// A ProvisoCase is a case of a select. A send has a copy of its value.
type ProvisoCase struct {
	Chan  ProvisoChan
	Send  bool
	Value unsafe.Pointer
}

var provisoCases []ProvisoCase

func provisoSelect(cases []scase, sends int, block bool) (int, bool) {
	for _, k := range cases[:sends] {
		if k.c != nil {
			provisoAccess(uintptr(k.elem), uintptr(k.c.elemsize), false, 0)
		}
	}
	gp := getg()
	proviso.g = 0 // what follows is not the program's doing
	provisoCases = provisoCases[:0]
	for i, k := range cases {
		provisoCases = append(provisoCases, ProvisoCase{Chan: ProvisoChan{k.c}, Send: i < sends})
		if i < sends && k.c != nil && k.c.elemsize > 0 {
			provisoCases[i].Value = newobject(k.c.elemtype)
			typedmemmove(k.c.elemtype, provisoCases[i].Value, k.elem)
		}
	}
	proviso.g.set(gp)
	i, value, ok := proviso.Select(provisoCases, block)
	switch {
	case i < 0:
		return i, false
	case i < sends && !ok:
		panic(plainError("send on closed channel"))
	case i < sends:
		return i, false
	}
	if k := cases[i]; k.elem != nil && k.c.elemsize > 0 {
		provisoAccess(uintptr(k.elem), uintptr(k.c.elemsize), true, 0)
		if ok {
			typedmemmove(k.c.elemtype, k.elem, value)
		} else {
			typedmemclr(k.c.elemtype, k.elem)
		}
	}
	return i, ok
}

func provisoSend(c *hchan, elem unsafe.Pointer, block bool) bool {
	i, _ := provisoSelect([]scase{{c, elem}}, 1, block)
	return i == 0
}

func provisoReceive(c *hchan, elem unsafe.Pointer, block bool) (selected, received bool) {
	i, ok := provisoSelect([]scase{{c, elem}}, 0, block)
	return i == 0, ok
}

// provisoClose closes a channel, unless it is the runtime's own.
func provisoClose(c *hchan, pc uintptr) bool {
	if !provisoOn() || c == nil || provisoInRuntime(pc) && funcname(findfunc(pc)) == "runtime.main" {
		return false
	}
	if !proviso.Close(ProvisoChan{c}) {
		panic(plainError("close of closed channel"))
	}
	return true
}
