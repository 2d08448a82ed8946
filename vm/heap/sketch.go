package heap

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A sketch is a few words that determine the state of a small section. It takes a third of the time
// of a Save, since it need not be canonical or loadable: it has maps in the order of their slots, goes
// depth first, and gives up on what is large or unusual.
type sketch struct {
	words [maxSketch]uint64
	len   int
	spans []Span // of the objects that it has passed
}

// maxSketch is the most words of one.
const maxSketch = 64

// draw sketches the section, and reports whether it could.
func (s *section) draw() bool {
	k := &s.sketch
	k.len, k.spans, s.saver.refusal = 0, k.spans[:0], nil
	for i := range s.roots {
		if t := &s.loader.targets[i]; t.isMap && !s.sketchMap(t.plan.table, t.data) || !t.isMap && !s.sketchValue(t.plan, t.data) {
			return false
		}
	}
	return k.len < maxSketch && s.saver.refusal == nil && (len(k.spans) < 2 || !s.saver.overlap(k.spans))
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

func (s *section) sketchValue(plan *plan, base unsafe.Pointer) bool {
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

func (s *section) sketchValues(p *plan, array unsafe.Pointer, count int) bool {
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

func (s *section) sketchInterface(o *op, v *iface) bool {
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
func (s *section) sketchReference(o *op, p unsafe.Pointer) bool {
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
		w.buf = w.buf[:0]
		if w.encodeOutside(o, target, max(size, 1), p) {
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

func (s *section) sketchMap(p *mapPlan, m unsafe.Pointer) bool {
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
