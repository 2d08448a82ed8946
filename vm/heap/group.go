package heap

import (
	"encoding/binary"
	"math/bits"
	"reflect"
	"unsafe"
)

// A map of up to eight entries is a header and one group of slots. To compare and copy those as
// memory is many times faster than to use the map. The runtime does not promise that layout, so it
// is relied on only for the releases in which it is known, and only if a map of the type bears it out.

const groupSlots = 8

// A mapHeader is what a map points to.
type mapHeader struct {
	used   uint64
	seed   uintptr
	group  unsafe.Pointer // or the tables, if there are any
	tables int
	flags  [4]uint8
	clears uint64
}

// A mapDescriptor is the runtime's description of a type of map.
type mapDescriptor struct {
	_                               [4*unsafe.Sizeof(uintptr(0)) + 16]byte
	_, _, _, _                      unsafe.Pointer // the types of key, value and group, and the hash function
	groupSize, slotSize, valueStart uintptr
}

// planGroups sets the plans of a map's header and group, unless their layout is in doubt.
func (p *mapPlan) planGroups(t reflect.Type) {
	const mostInline = 128 // a slot points to a larger key or value
	if !knownMapLayout || p.key.size > mostInline || p.value.size > mostInline || p.entry.size == 0 {
		return
	}
	group := reflect.StructOf([]reflect.StructField{
		{Name: "Control", Type: reflect.TypeFor[uint64]()},
		{Name: "Slots", Type: reflect.ArrayOf(groupSlots, p.entry.typ)},
	})
	d := (*mapDescriptor)(unpack(reflect.Zero(t).Interface()).typ)
	if d.groupSize != group.Size() || d.slotSize != p.entry.size || d.valueStart != p.valueOffset || group.Field(1).Offset != 8 {
		return
	}
	if m := sampleMap(t); m.used == 1 && m.tables == 0 && m.group != nil && bits.OnesCount64(m.full()) == 1 {
		p.header, p.group = filled(reflect.TypeFor[mapHeader]()), filled(group)
	}
}

// sampleMap returns a new map of one entry.
func sampleMap(t reflect.Type) *mapHeader {
	m := reflect.MakeMap(t)
	m.SetMapIndex(reflect.Zero(t.Key()), reflect.Zero(t.Elem()))
	return (*mapHeader)(m.UnsafePointer())
}

// small returns the header of a map that has at most one group, if its layout is known, or nil.
func (p *mapPlan) small(m unsafe.Pointer) *mapHeader {
	if h := (*mapHeader)(m); p.group != nil && h.tables == 0 {
		return h
	}
	return nil
}

// full has the top bit of a byte set for each slot of the group that is in use.
func (h *mapHeader) full() uint64 { return ^*(*uint64)(h.group) & 0x8080808080808080 }

// slots returns the entries of the group, used or not.
func (h *mapHeader) slots() unsafe.Pointer { return unsafe.Add(h.group, 8) }

// shrink empties a map that has outgrown its group, which clear would not give back.
func (p *mapPlan) shrink(m unsafe.Pointer) {
	if h := (*mapHeader)(m); p.group != nil && h.tables > 0 {
		*h = mapHeader{seed: h.seed, clears: h.clears + 1}
	}
}

// visitGroup encodes a small map whose keys are numbers or strings, as visitMap does.
func (w *walker) visitGroup(i int, p *mapPlan, h *mapHeader) {
	w.number(int(h.used) + 1)
	if h.used == 0 {
		return
	}
	var entries [groupSlots]unsafe.Pointer
	var ranks [groupSlots]uint64 // a number, or the first bytes of a string
	n, slots := 0, h.slots()
	for full := h.full(); full != 0; full &= full - 1 {
		entry := p.entry.index(slots, bits.TrailingZeros64(full)/8)
		rank := p.rankOf(entry)
		at := n
		for ; at > 0 && (rank < ranks[at-1] || rank == ranks[at-1] && *(*string)(entry) < *(*string)(entries[at-1])); at-- {
			entries[at], ranks[at] = entries[at-1], ranks[at-1]
		}
		entries[at], ranks[at] = entry, rank
		n++
	}
	w.current, w.base = i, slots
	for _, entry := range entries[:n] {
		w.value(p.key, entry)
		w.value(p.value, p.valueIn(entry))
	}
}

// rankOf returns a number that orders keys. Only strings can tie.
func (p *mapPlan) rankOf(key unsafe.Pointer) uint64 {
	var word [8]byte
	if p.order == byNumber {
		copy(word[:], bytesAt(key, p.key.size))
		return binary.NativeEndian.Uint64(word[:])
	}
	if s := *(*string)(key); len(s) > 0 {
		return uint64(s[0])
	}
	return 0
}
