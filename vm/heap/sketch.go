package heap

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A sketch is a few words that determine the state of a small section. It takes a third of the time
// of a Save, since it need not be canonical or loadable: it has maps in the order of their slots, goes
// depth first, and gives up on what is large or unusual. A section remembers the state of each sketch.
type sketch struct {
	words [maxSketch]uint64
	len   int
	spans []Span // of the objects that it has passed

	// known is a table of indexes into the arena, where each sketch follows a word with its length
	// and its state's number.
	known []uint32
	arena []uint64
	count int
}

const (
	maxSketch   = 64      // words
	maxSketches = 1 << 17 // that one section remembers
)

// Recognise returns the number that [Section.Remember] has been given for the section's current
// state. It is much faster than Save, but need not know the state again.
func (s *Section) Recognise() (number uint32, ok bool) {
	k := &s.sketch
	k.len, k.spans, s.saver.refusal = 0, k.spans[:0], nil
	for i := range s.roots {
		if t := &s.loader.targets[i]; t.isMap && !s.sketchMap(t.plan.table, t.data) || !t.isMap && !s.sketchValue(t.plan, t.data) {
			k.len = maxSketch
			return 0, false
		}
	}
	if k.len >= maxSketch || s.saver.refusal != nil || s.saver.overlap(k.spans) {
		k.len = maxSketch
		return 0, false
	}
	if at := *k.find(k.words[:k.len]); at != 0 {
		s.spans, k.spans = k.spans, s.spans
		return uint32(k.arena[at]), true
	}
	return 0, false
}

// Remember gives a number to the state that Recognise has just failed to know.
func (s *Section) Remember(number uint32) {
	k := &s.sketch
	if k.len >= maxSketch {
		return
	}
	if k.count == maxSketches {
		k.forget(len(k.known))
	} else if 2*k.count == len(k.known) {
		k.grow()
	}
	k.add(k.words[:k.len], number)
}

func (k *sketch) forget(size int) {
	k.known, k.arena, k.count = make([]uint32, size), make([]uint64, 1, 4*size), 0
}

func (k *sketch) add(words []uint64, number uint32) {
	*k.find(words) = uint32(len(k.arena))
	k.arena = append(append(k.arena, uint64(len(words))<<32|uint64(number)), words...)
	k.count++
}

func (k *sketch) grow() {
	old := k.arena[1:]
	for k.forget(2 * len(k.known)); len(old) > 0; old = old[1+old[0]>>32:] {
		k.add(old[1:][:old[0]>>32], uint32(old[0]))
	}
}

// find returns the cell of a sketch, which is 0 if it is not known.
func (k *sketch) find(words []uint64) *uint32 {
	hash := uint64(len(words))
	for _, word := range words {
		hash = bits.RotateLeft64(hash, 23) + word*0x9e3779b97f4a7c15
	}
	for i := (hash ^ hash>>32) * 0xd6e8feb86659fd93 >> 40; ; i++ {
		cell := &k.known[i&uint64(len(k.known)-1)]
		if *cell == 0 {
			return cell
		}
		entry := k.arena[*cell:]
		if int(entry[0]>>32) != len(words) {
			continue
		}
		var flipped uint64
		for j, word := range entry[1:][:len(words)] {
			flipped |= word ^ words[j]
		}
		if flipped == 0 {
			return cell
		}
	}
}

// put adds a word. Too many only make the length too large.
func (k *sketch) put(word uint64) {
	k.words[k.len&(maxSketch-1)] = word
	k.len++
}

// putBytes adds some whose number is known from what came before.
func (k *sketch) putBytes(p unsafe.Pointer, size uintptr) {
	switch b := bytesAt(p, size); {
	case size > 8*maxSketch:
		k.len = maxSketch
	case size >= 8:
		for i := uintptr(0); i < size; i += 8 {
			k.put(binary.NativeEndian.Uint64(b[min(i, size-8):]))
		}
	case size >= 4:
		k.put(uint64(binary.NativeEndian.Uint32(b))<<32 | uint64(binary.NativeEndian.Uint32(b[size-4:])))
	case size > 0:
		k.put(uint64(b[0])<<16 | uint64(b[size/2])<<8 | uint64(b[size-1]))
	}
}

func (s *Section) sketchValue(plan *plan, base unsafe.Pointer) bool {
	k := &s.sketch
	for i := range plan.ops {
		o := &plan.ops[i]
		switch p := unsafe.Add(base, o.offset); o.kind {
		case opBytes:
			if o.size == 8 {
				k.put(binary.NativeEndian.Uint64((*[8]byte)(p)[:]))
			} else {
				k.putBytes(p, o.size)
			}
		case opString:
			text := *(*string)(p)
			k.put(uint64(len(text)))
			k.putBytes(unsafe.Pointer(unsafe.StringData(text)), uintptr(len(text)))
		case opArray:
			if !s.sketchValues(o.elem, p, int(o.size/o.elem.size)) {
				return false
			}
		case opPointer, opSlice, opMap:
			if !s.sketchReference(o, p) {
				return false
			}
		case opInterface:
			if !s.sketchInterface(o, (*iface)(p)) {
				return false
			}
		default:
			return false
		}
	}
	return k.len < maxSketch
}

func (s *Section) sketchValues(p *plan, array unsafe.Pointer, count int) bool {
	if p.dense {
		s.sketch.putBytes(array, p.size*uintptr(count))
		return true
	}
	for i := range count {
		if !s.sketchValue(p, p.index(array, i)) {
			return false
		}
	}
	return true
}

func (s *Section) sketchInterface(o *op, v *iface) bool {
	s.sketch.put(uint64(uintptr(v.typ))) // a type is never freed
	if v.typ == nil {
		return true
	}
	_, t := dynamicTypeOf(o.typ, v)
	if t.direct {
		return s.sketchValue(t.plan, unsafe.Pointer(&v.data))
	}
	return s.sketch.len < maxSketch && s.sketchValue(t.plan, v.data)
}

// sketchReference follows [walker.reference]. Memory that needs no node is never freed, so its
// address stands for it.
func (s *Section) sketchReference(o *op, p unsafe.Pointer) bool {
	const inside, outside = 1, 2
	k, w := &s.sketch, &s.saver
	target, length, capacity := *(*unsafe.Pointer)(p), 1, 1
	if target == nil {
		k.put(0)
		return true
	}
	if o.kind == opSlice {
		length, capacity = (*sliceHeader)(p).len, (*sliceHeader)(p).cap
	}
	size := o.elem.size * uintptr(capacity)
	if o.kind == opMap {
		size = 1
	}
	if o.private || k.len >= maxSketch {
		return false
	}
	if size > 0 || o.kind != opSlice {
		if w.buf = w.buf[:0]; w.encodeOutside(o, target, max(size, 1), p) {
			k.put(uint64(length)<<2 | outside)
			k.put(uint64(uintptr(target)))
			k.put(uint64(capacity))
			return true
		}
	}
	k.put(uint64(length)<<2 | inside)
	switch {
	case o.kind == opSlice && w.constants.keepsCapacity(o):
		k.put(uint64(capacity))
	case o.kind == opSlice && w.constants.clips(o):
		size = o.elem.size * uintptr(length)
	}
	if size > 0 || o.kind != opSlice {
		k.spans = append(k.spans, Span{uintptr(target), max(size, 1)})
	}
	if o.kind == opMap {
		return s.sketchMap(o.elem.table, target)
	}
	return s.sketchValues(o.elem, target, length)
}

func (s *Section) sketchMap(p *mapPlan, m unsafe.Pointer) bool {
	h := p.small(m)
	if h == nil || p.order == byContent {
		return false
	}
	s.sketch.put(h.used)
	if h.used == 0 {
		return true
	}
	for full := h.full(); full != 0; full &= full - 1 {
		if !s.sketchValue(p.entry, p.entry.index(h.slots(), bits.TrailingZeros64(full)/8)) {
			return false
		}
	}
	return true
}
