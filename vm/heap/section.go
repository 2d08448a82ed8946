package heap

import (
	"bytes"
	"math/bits"
	"slices"
	"unsafe"
)

// A section is some of the references in the memory that was there at New, with all the later
// objects that they lead to. As long as no object is in two sections, each can be saved and loaded
// by itself. A step changes few of them, and each has far fewer states than the whole.
type section struct {
	roots  int // how many of the walker's nodes and the loader's targets are the references
	saver  walker
	loader loader
	states Numbering

	loaded, now uint32 // the state of the last Load, and that which was last found
	spans       []Span // of the objects in the latter

	sketch   sketch
	sketches memo // the states that they stand for
}

// Sections are all those of some data.
type Sections struct {
	list []*section
	// watched has the words of all their snapshots in one list, since a loop for each would
	// cost more than its comparisons.
	watched []watched
	others  uint64 // a bit for each section whose snapshot has more than words
}

type watched struct {
	four    *[4]savedWord
	section uint64 // its bit
}

// A Numbering gives each state of a section a small number, the same in all instances.
type Numbering interface {
	ID(state []byte) uint32
	Text(id uint32) []byte
}

// MaxSections bounds the comparisons after each step.
const MaxSections = 24

// Sections cuts the data into blocks of plain values, and sections for the rest. It must be as it
// was built, and that is the first state to be numbered. Sections reports false if the data is too
// large, or has slices whose spare room is part of the state.
func (d *Data) Sections(numbering func(section int) Numbering) (blocks []Block, sections *Sections, ok bool) {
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
	sections = &Sections{}
	for some := range slices.Chunk(roots, len(roots)/MaxSections+1) {
		sections.list = append(sections.list, d.newSection(some, sections.Len(), numbering(sections.Len())))
	}
	return blocks, sections, sections.find(1<<sections.Len() - 1)
}

// extend adds to a block the values at p, and the padding before them.
func (b *Block) extend(p unsafe.Pointer, size uintptr) {
	start := unsafe.Pointer(&b.Memory[0])
	padding := int(uintptr(p)-uintptr(start)) - len(b.Mask)
	b.Mask = append(append(b.Mask, make([]byte, padding)...), bytes.Repeat([]byte{0xff}, int(size))...)
	b.Memory, b.Shape = bytesAt(start, uintptr(len(b.Mask))), append(b.Shape, make([]byte, padding+int(size))...)
}

func (d *Data) newSection(roots []target, index int, states Numbering) *section {
	l := &d.loader
	s := &section{
		roots: len(roots), states: states,
		saver: walker{constants: l.constants, fixed: l.fixed},
		// A site knows the load that has taken its array by its number.
		loader: loader{constants: l.constants, fixed: l.fixed, sites: l.sites, targets: slices.Clone(roots), loads: uint64(index+1) << 48},
	}
	s.sketches.forget(16)
	for _, t := range roots {
		n := node{ptr: t.data, plan: t.plan, len: t.len, parent: -1}
		if t.isMap {
			n.kind = mapEntries
		}
		s.saver.add(&n)
	}
	return s
}

// save appends the section's state. It reports false if [Data.Save] would fail, or if slices or
// objects within the section overlap.
func (s *section) save(buf []byte) (_ []byte, ok bool) {
	w := &s.saver
	w.truncate(s.roots)
	w.buf, w.refusal = buf, nil
	w.walk()
	s.spans, ok = s.spans[:0], w.refusal == nil
	for i := range w.nodes[s.roots:] {
		if n := &w.nodes[s.roots+i]; n.listed {
			s.spans = append(s.spans, Span{uintptr(n.ptr), max(n.size(), 1)})
			ok = ok && (!n.shared || n.kind != elements)
		}
	}
	return w.buf, ok && !w.overlap(s.spans)
}

// find sets s.now to the number of the section's state, and reports false as save does.
func (s *section) find() bool {
	k := &s.sketch
	drawn := !s.sketches.useless && s.draw()
	if drawn {
		var known bool
		if s.now, known = s.sketches.get(k.words[:k.len]); known {
			s.spans, k.spans = k.spans, s.spans
			return true
		}
	}
	state, ok := s.save(s.saver.buf[:0])
	if !ok {
		return false
	}
	s.now = s.states.ID(state)
	if drawn {
		s.sketches.put(k.words[:k.len], s.now)
	}
	return true
}

// Load gives the sections the states with these numbers.
func (all *Sections) Load(numbers []uint64) {
	touched := all.touched()
	all.watched, all.others = all.watched[:0], 0
	for i, s := range all.list {
		switch number := uint32(numbers[i]); {
		case s.loader.last == nil || number != s.loaded:
			s.loaded = number
			s.loader.load(s.states.Text(number), uint64(number), s.roots, false)
		case touched>>i&1 != 0:
			s.loader.last.restore()
		}
		last := s.loader.last
		for j := range last.words.fours {
			all.watched = append(all.watched, watched{&last.words.fours[j], 1 << i})
		}
		if len(last.pieces)+len(last.maps) > 0 {
			all.others |= 1 << i
		}
	}
}

// touched returns a bit for each section whose memory differs from what the last Load left.
func (all *Sections) touched() (set uint64) {
	for _, w := range all.watched {
		flipped := w.four[0].flipped() | w.four[1].flipped() | w.four[2].flipped() | w.four[3].flipped()
		set |= uint64(int64(flipped|-flipped)>>63) & w.section
	}
	for rest := all.others &^ set; rest != 0; rest &= rest - 1 {
		if l := &all.list[bits.TrailingZeros64(rest)].loader; !l.last.restIntact(&l.entries) {
			set |= rest & -rest
		}
	}
	return set
}

// find finds the states of some sections, of which the rest are untouched. It reports false if
// one cannot be saved, or has an object in common with another.
func (all *Sections) find(set uint64) bool {
	for rest := set; rest != 0; rest &= rest - 1 {
		if !all.list[bits.TrailingZeros64(rest)].find() {
			return false
		}
	}
	for rest := set; rest != 0; rest &= rest - 1 {
		s := all.list[bits.TrailingZeros64(rest)]
		for i := 0; i < len(all.list) && len(s.spans) > 0; i++ {
			theirs := all.list[i].spans
			if set>>i&1 == 0 {
				theirs = all.list[i].loader.last.spans
			}
			if all.list[i] != s && len(theirs) > 0 && s.saver.meet(s.spans, theirs) {
				return false
			}
		}
	}
	return true
}

// Changed reports whether any section is in another state than the last Load gave it.
func (all *Sections) Changed() bool {
	set := all.touched()
	if !all.find(set) {
		return true
	}
	for ; set != 0; set &= set - 1 {
		if all.Flipped(bits.TrailingZeros64(set)) != 0 {
			return true
		}
	}
	return false
}

// Undo does the last Load again, and returns a bit for each section that was touched.
// [Sections.Flipped] then tells how. Undo reports false if that is not known, since the sections
// were not apart, or held something that no state can.
func (all *Sections) Undo() (touched uint64, ok bool) {
	touched = all.touched()
	ok = all.find(touched)
	for rest := touched; rest != 0; rest &= rest - 1 {
		all.list[bits.TrailingZeros64(rest)].loader.last.restore()
	}
	return touched, ok
}

// Flipped returns the bits in which the number of a section's undone state differs from the loaded one.
func (all *Sections) Flipped(i int) uint64 { return uint64(all.list[i].now ^ all.list[i].loaded) }

// Len returns the number of sections.
func (all *Sections) Len() int { return len(all.list) }
