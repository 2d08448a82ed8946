package heap

import (
	"bytes"
	"slices"
	"unsafe"
)

// A Section is some of the references in the memory that was there at New, with all the later
// objects that they lead to. As long as no object is in two sections, each can be saved and loaded
// by itself. A step changes few of them, and each has far fewer states than the whole.
type Section struct {
	roots  int // how many of the walker's nodes and the loader's targets are the references
	saver  walker
	loader loader
	spans  []Span // of its objects, as of the last Save or Recognise
	sketch sketch
}

// MaxSections bounds the comparisons after each step.
const MaxSections = 24

// Sections cuts the data into blocks of plain values, and sections for the rest. It reports false
// if the data is too large for that, or has slices whose spare room is part of the state.
func (d *Data) Sections() (blocks []Block, sections []*Section, ok bool) {
	constants := d.built.constants
	if constants.detail >= Tail || !d.fitsBlocks() {
		return nil, nil, false
	}
	if d.loader.targets == nil {
		d.findTargets()
	}
	var roots []target
	for _, t := range d.loader.targets[:len(d.fixed)] {
		if t.isMap {
			roots = append(roots, t)
			continue
		}
		var run *Block // of values, with the padding between them
		ok := t.plan.leaves(0, t.len, func(o *op, offset uintptr) bool {
			at := unsafe.Add(t.data, offset)
			if o.kind != opBytes {
				alone := *o
				alone.offset = 0
				roots = append(roots, target{sliceHeader: sliceHeader{at, 1, 1}, plan: &plan{typ: o.typ, size: o.size, ops: []op{alone}}, site: t.site, offset: offset})
				run = nil
				return !o.queue
			}
			if run == nil {
				blocks = append(blocks, Block{Memory: bytesAt(at, o.size)})
				run = &blocks[len(blocks)-1]
			}
			run.extend(at, o.size)
			return true
		})
		if !ok {
			return nil, nil, false
		}
	}
	for some := range slices.Chunk(roots, len(roots)/MaxSections+1) {
		sections = append(sections, d.newSection(some, len(sections)))
	}
	return blocks, sections, true
}

// extend adds to a block the values at p, and the padding before them.
func (b *Block) extend(p unsafe.Pointer, size uintptr) {
	start := unsafe.Pointer(&b.Memory[0])
	padding := int(uintptr(p)-uintptr(start)) - len(b.Mask)
	b.Mask = append(append(b.Mask, make([]byte, padding)...), bytes.Repeat([]byte{0xff}, int(size))...)
	b.Memory, b.Shape = bytesAt(start, uintptr(len(b.Mask))), append(b.Shape, make([]byte, padding+int(size))...)
}

func (d *Data) newSection(roots []target, index int) *Section {
	l := &d.loader
	s := &Section{
		roots: len(roots),
		saver: walker{constants: l.constants, fixed: l.fixed},
		// A site knows the load that has taken its array by its number.
		loader: loader{constants: l.constants, fixed: l.fixed, sites: l.sites, targets: slices.Clone(roots), loads: uint64(index+1) << 48},
	}
	s.sketch.forget(16)
	for _, t := range roots {
		n := node{ptr: t.data, plan: t.plan, len: t.len, parent: -1}
		if t.isMap {
			n.kind = mapEntries
		}
		s.saver.add(&n)
	}
	return s
}

// Save appends the section's state. It reports false if [Data.Save] would fail, or if slices or
// objects within the section overlap.
func (s *Section) Save(buf []byte) (_ []byte, ok bool) {
	w := &s.saver
	w.truncate(s.roots)
	own := w.buf
	w.buf, w.refusal = buf, nil
	w.walk()
	s.spans, ok = s.spans[:0], w.refusal == nil
	for i := range w.nodes[s.roots:] {
		if n := &w.nodes[s.roots+i]; n.listed {
			s.spans = append(s.spans, Span{uintptr(n.ptr), max(n.size(), 1)})
			ok = ok && (!n.shared || n.kind != elements)
		}
	}
	buf, w.buf = w.buf, own
	return buf, ok && !w.overlap(s.spans)
}

// Load restores a state that Save gave, on this instance or on one built alike. Each state has
// its own number, which is best small.
func (s *Section) Load(number uint32, state []byte) {
	s.loader.load(state, uint64(number), s.roots, false)
}

// Touched reports whether the section's memory differs from what the last Load left.
func (s *Section) Touched() bool { return !s.loader.last.intact(&s.loader.entries) }

// Touched returns a bit for each section that is.
func Touched(all []*Section) (set uint64) {
	for i, s := range all {
		last := s.loader.last
		flipped := last.words.flipped()
		if len(last.pieces)+len(last.maps) > 0 && !last.restIntact(&s.loader.entries) {
			flipped = 1
		}
		set |= (flipped | -flipped) >> 63 << (i & 63)
	}
	return set
}

// Restore does the last Load again.
func (s *Section) Restore() { s.loader.last.restore() }

// Apart reports whether the objects that the last Save has found are in no other section. Of
// those, the ones with a bit in saved have been saved too, and the rest are untouched.
func (s *Section) Apart(all []*Section, saved uint64) bool {
	if len(s.spans) == 0 {
		return true
	}
	for i, other := range all {
		theirs := other.spans
		if saved>>i&1 == 0 {
			theirs = other.loader.last.spans
		}
		if other != s && len(theirs) > 0 && s.saver.meet(s.spans, theirs) {
			return false
		}
	}
	return true
}
