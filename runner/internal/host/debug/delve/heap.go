//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"go/constant"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/proc"
)

// An address in the heap is used again only after a collection has found its object dead. So the
// program stops between marking and sweeping, and the objects without a mark are forgotten.

// watchSweeps sets the breakpoint for that stop, unless there is one.
func (m *methodTracer) watchSweeps() (err error) {
	if m.sweep != 0 {
		return nil
	}
	fns := m.BinInfo().LookupFunc()["runtime.gcSweep"]
	if fns == nil {
		m.unknownHeap(errors.New("there is no runtime.gcSweep"))
		return nil
	}
	m.sweep, err = m.breakIn(fns[0])
	return err
}

// forgetGarbage is called with a thread that is about to sweep.
func (m *methodTracer) forgetGarbage(thread proc.Thread) {
	if m.heap == nil {
		m.heap = readHeap(m.Target, thread)
	}
	m.heap.memory = m.Memory()
	for id, o := range m.objects {
		if id.goroutine == 0 && id.address != 0 && m.heap.isDead(id.address) || slices.ContainsFunc(o.anchors, m.heap.isDead) {
			delete(m.objects, id)
		}
	}
	if m.heap.err != nil {
		m.unknownHeap(m.heap.err)
	}
}

func (m *methodTracer) unknownHeap(err error) {
	m.watcher.Incomplete("the heap of %s is not understood (%v), so a new object may be taken for an old one at its address; name a field that tells objects apart with --instance", m.build.GoVersion, err)
}

// A heap reads the runtime's tables, whose layout it takes from the debug information.
type heap struct {
	memory proc.MemoryReadWriter
	err    error // the first

	arenas                           uint64 // the address of the table
	arenaBase, arenaSize, arenaBits  uint64
	pageSize, inUse, finalizer       uint64
	spans, inlinePages               uint64 // fields of an arena
	start, limit, size, state        uint64 // fields of a span
	marks, specials                  uint64
	nextSpecial, specialOffset, kind uint64 // fields of a special
	inlineMarks, inlineSize          uint64 // of the marks that lie at the end of their page
}

func readHeap(t *proc.Target, thread proc.Thread) *heap {
	scope, err := proc.ThreadScope(t, thread)
	if err != nil {
		return &heap{err: err}
	}
	h := &heap{}
	value := func(expression string) uint64 {
		v, err := scope.EvalExpression(expression, proc.LoadConfig{})
		h.err = cmp.Or(h.err, err)
		if err != nil || v.Value == nil {
			return 0
		}
		n, _ := constant.Uint64Val(v.Value)
		return n
	}
	field := func(typeName, name string) uint64 {
		if typ, err := t.BinInfo().FindType("runtime." + typeName); err == nil {
			if s, ok := godwarf.ResolveTypedef(typ).(*godwarf.StructType); ok {
				for _, f := range s.Field {
					if f.Name == name {
						return uint64(f.ByteOffset)
					}
				}
			}
		}
		h.err = cmp.Or(h.err, fmt.Errorf("there is no field runtime.%s.%s", typeName, name))
		return 0
	}
	h.arenas = value("uintptr(&runtime.mheap_.arenas)")
	h.arenaBase = value("runtime.arenaBaseOffsetUintptr")
	h.arenaSize = value("runtime.heapArenaBytes")
	h.arenaBits = value("runtime.arenaL2Bits")
	h.pageSize = value("runtime.pageSize")
	h.inUse = value("runtime.mSpanInUse")
	h.finalizer = value("runtime._KindSpecialFinalizer")
	h.spans = field("heapArena", "spans")
	h.inlinePages = field("heapArena", "pageUseSpanInlineMarkBits")
	h.start = field("mspan", "startAddr")
	h.limit = field("mspan", "limit")
	h.size = field("mspan", "elemsize")
	h.state = field("mspan", "state")
	h.marks, h.specials = field("mspan", "gcmarkBits"), field("mspan", "specials")
	h.nextSpecial = field("special", "next")
	h.specialOffset = field("special", "offset")
	h.kind = field("special", "kind")
	if typ, err := t.BinInfo().FindType("runtime.spanInlineMarkBits"); err == nil && typ.Size() > 0 {
		h.inlineMarks = field("spanInlineMarkBits", "marks")
		h.inlineSize = uint64(typ.Size())
	}
	return h
}

func (h *heap) read(address uint64, size int) uint64 {
	var data [8]byte
	if h.err == nil {
		_, h.err = h.memory.ReadMemory(data[:size], address)
	}
	return binary.LittleEndian.Uint64(data[:])
}

func (h *heap) word(address uint64) uint64 { return h.read(address, 8) }

func (h *heap) bit(bitmap, index uint64) bool { return h.read(bitmap+index/8, 1)>>(index%8)&1 == 1 }

// isDead reports whether the sweep will free an address. It frees none outside the heap.
func (h *heap) isDead(address uint64) bool {
	if h.err != nil {
		return false
	}
	number, page := (address-h.arenaBase)/h.arenaSize, address%h.arenaSize/h.pageSize
	var arena, span uint64
	if table := h.word(h.arenas + 8*(number>>h.arenaBits)); table != 0 {
		arena = h.word(table + 8*(number&(1<<h.arenaBits-1)))
	}
	if arena != 0 {
		span = h.word(arena + h.spans + 8*page)
	}
	if span == 0 || h.read(span+h.state, 1) != h.inUse {
		return false
	}
	start, size := h.word(span+h.start), h.word(span+h.size)
	if address < start || address >= h.word(span+h.limit) || size == 0 {
		return false
	}
	index, marks := (address-start)/size, h.word(span+h.marks)
	if h.bit(arena+h.inlinePages, page) {
		marks = start + h.pageSize - h.inlineSize + h.inlineMarks
		if h.inlineSize == 0 {
			h.err = fmt.Errorf("the marks of the page at %#x have no known place", start)
		}
	}
	if h.bit(marks, index) {
		return false
	}
	// An object lives on for its finalizer, which may well call Close.
	for s := h.word(span + h.specials); s != 0; s = h.word(s + h.nextSpecial) {
		if h.read(s+h.kind, 1) == h.finalizer && h.word(s+h.specialOffset)/size == index {
			return false
		}
	}
	return h.err == nil
}
