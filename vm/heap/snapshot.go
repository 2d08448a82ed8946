package heap

import (
	"encoding/binary"
	"hash/maphash"
	"unsafe"
)

// A snapshot is the memory as a Load has left it. To load that state again takes only a copy.
// A search does so for each step of a state, and the states of one part of a network recur all the time.
type snapshot struct {
	valid bool
	state []byte
	spans []Span // of the objects and maps that the Load has found memory for

	// Most objects are a few words, which a loop compares faster than a call for each could.
	words         wordList
	shape, spare  wordList // of small maps: those that change with their keys, and those that then change too
	sparePointers []savedPointer
	pieces        []savedPiece // of any other size
	bytes         []byte
	pointers      []savedPointer // those among all these, where the garbage collector sees them
	maps          []filledMap    // those that are not small
}

type savedWord struct {
	at    *[8]byte
	value uint64
}

// A wordList has words in fours, to spend less on its loops. The last four may repeat one.
type wordList struct {
	fours [][4]savedWord
	len   int
}

func (l *wordList) reset() { l.fours, l.len = l.fours[:0], 0 }

// add adds those of at least eight bytes. The last may overlap the one before.
func (l *wordList) add(p unsafe.Pointer, size uintptr) {
	for offset := uintptr(0); offset < size; offset += 8 {
		at := (*[8]byte)(unsafe.Add(p, min(offset, size-8)))
		w := savedWord{at, binary.NativeEndian.Uint64(at[:])}
		if l.len%4 == 0 {
			l.fours = append(l.fours, [4]savedWord{w, w, w, w})
		}
		l.fours[l.len/4][l.len%4] = w
		l.len++
	}
}

func (w *savedWord) flipped() uint64 { return binary.NativeEndian.Uint64(w.at[:]) ^ w.value }
func (w *savedWord) restore()        { binary.NativeEndian.PutUint64(w.at[:], w.value) }

func (l *wordList) flipped() (bits uint64) {
	for i := range l.fours {
		w := &l.fours[i]
		bits |= w[0].flipped() | w[1].flipped() | w[2].flipped() | w[3].flipped()
	}
	return bits
}

func (l *wordList) restore() {
	for i := range l.fours {
		w := &l.fours[i]
		w[0].restore()
		w[1].restore()
		w[2].restore()
		w[3].restore()
	}
}

type savedPiece struct {
	live  []byte
	start int // in the bytes
}

type savedPointer struct {
	at    *unsafe.Pointer
	value unsafe.Pointer
}

// A filledMap is a map, and the entries that Load gave it.
type filledMap struct {
	plan       *mapPlan
	m, entries unsafe.Pointer
	count      int
}

// Limits on the snapshots of one loader. A large one is kept only until the next.
const (
	fewestSnapshots = 4
	mostSnapshots   = 1 << 10
	largeState      = 256 // in bytes, as it is saved
	largeSnapshot   = 1 << 13
)

var snapshotSeed = maphash.MakeSeed()

func hashOf(state []byte) uint64 {
	return maphash.Bytes(snapshotSeed, state[:min(len(state), largeState)])
}

// An album keeps snapshots by a hash of their states.
type album struct {
	snapshots []*snapshot
	large     snapshot
	misses    int
	keepsOne  bool // a small state has had a large snapshot
}

// find returns the snapshot of a state if there is one, and otherwise one to overwrite.
func (a *album) find(state []byte, hash uint64) *snapshot {
	if len(state) > largeState || a.keepsOne {
		return &a.large
	}
	if a.misses >= len(a.snapshots) && len(a.snapshots) < mostSnapshots {
		a.snapshots, a.misses = make([]*snapshot, max(fewestSnapshots, 4*len(a.snapshots))), 0
	}
	s := &a.snapshots[hash&uint64(len(a.snapshots)-1)]
	if *s == nil {
		*s = &snapshot{}
	}
	return *s
}

// note is told of each snapshot that has been taken.
func (a *album) note(s *snapshot) {
	a.misses++
	a.large.valid = s == &a.large
	if len(s.bytes)+16*(s.words.len+s.spare.len+len(s.pointers)) > largeSnapshot && !a.keepsOne {
		a.snapshots, a.keepsOne = nil, true
	}
}

func (s *snapshot) isOf(state []byte) bool {
	return s != nil && s.valid && string(s.state) == string(state)
}

// take copies the memory of the targets, of which the first are fixed, and of their maps. Unless it
// is lasting, the snapshot is good only until another state is decoded.
func (s *snapshot) take(state []byte, targets []target, fixed int, maps []filledMap, lasting bool) {
	s.valid = true
	s.state = append(s.state[:0], state...)
	s.words.reset()
	s.shape.reset()
	s.spare.reset()
	s.pieces, s.bytes, s.sparePointers = s.pieces[:0], s.bytes[:0], s.sparePointers[:0]
	s.pointers, s.maps, s.spans = s.pointers[:0], s.maps[:0], s.spans[:0]
	for i := range targets {
		t := &targets[i]
		switch {
		case t.isMap && i >= fixed:
			s.spans = append(s.spans, Span{uintptr(t.data), 1})
		case t.isMap, t.plan == nil, t.cap == 0, t.plan.size == 0:
		default:
			s.add(t.plan, t.data, t.cap)
			if i >= fixed {
				s.spans = append(s.spans, Span{uintptr(t.data), t.plan.size * uintptr(t.cap)})
			}
		}
	}
	for _, m := range maps {
		h := m.plan.small(m.m)
		if h == nil {
			if lasting { // the entries lie in a pool
				m.entries = m.plan.entry.clone(m.entries, m.count)
			}
			s.maps = append(s.maps, m)
			continue
		}
		s.addSmall(m.plan, h)
	}
}

func (s *snapshot) add(p *plan, array unsafe.Pointer, count int) {
	const mostWords = 16
	if size := p.size * uintptr(count); 8 <= size && size <= 8*mostWords {
		s.words.add(array, size)
	} else {
		s.pieces, s.bytes = append(s.pieces, savedPiece{bytesAt(array, size), len(s.bytes)}), append(s.bytes, bytesAt(array, size)...)
	}
	s.pointers = appendPointers(s.pointers, p, array, count)
}

func appendPointers(list []savedPointer, p *plan, array unsafe.Pointer, count int) []savedPointer {
	p.eachPointer(array, count, func(at *unsafe.Pointer) { list = append(list, savedPointer{at, *at}) })
	return list
}

// addSmall adds a small map. It has the same entries for as long as it has the same group, in
// which the same slots are in use and hold the same. The other slots are then empty.
func (s *snapshot) addSmall(p *mapPlan, h *mapHeader) {
	s.words.add(unsafe.Pointer(&h.group), 8)
	s.shape.add(unsafe.Pointer(&h.group), 8)
	s.shape.add(unsafe.Pointer(&h.seed), 8)
	s.spare.add(unsafe.Pointer(h), p.header.size)
	s.sparePointers = appendPointers(s.sparePointers, p.header, unsafe.Pointer(h), 1)
	if h.group == nil {
		return
	}
	s.shape.add(h.group, 8)
	if p.entry.size < 8 { // and so has no pointers
		s.words.add(h.group, p.group.size)
		return
	}
	s.words.add(h.group, 8)
	for i := range groupSlots {
		words, pointers, slot := &s.words, &s.pointers, p.entry.index(h.slots(), i)
		if h.full()>>(8*i)&0x80 == 0 {
			words, pointers = &s.spare, &s.sparePointers
		}
		words.add(slot, p.entry.size)
		*pointers = appendPointers(*pointers, p.entry, slot, 1)
	}
}

// restore mostly does not ask what has changed, since the processor could not predict the answers.
// Pointers go first, and as pointers, for the garbage collector's sake.
func (s *snapshot) restore() {
	if s.shape.flipped() != 0 {
		for _, p := range s.sparePointers {
			*p.at = p.value
		}
		s.spare.restore()
	}
	for _, p := range s.pointers {
		*p.at = p.value
	}
	s.words.restore()
	for _, piece := range s.pieces {
		copy(piece.live, s.bytes[piece.start:])
	}
	for _, m := range s.maps {
		m.plan.fill(m.m, m.entries, m.count)
	}
}

// intact reports whether no byte and no entry has changed.
func (s *snapshot) intact(scratch *entryPool) bool {
	return s.words.flipped() == 0 && (len(s.pieces)+len(s.maps) == 0 || s.restIntact(scratch))
}

func (s *snapshot) restIntact(scratch *entryPool) bool {
	for _, piece := range s.pieces {
		if string(piece.live) != string(s.bytes[piece.start:][:len(piece.live)]) {
			return false
		}
	}
	for _, m := range s.maps {
		p := m.plan
		// A float key can change its sign, and still be found.
		if p.order == byContent || p.access.len(m.m) != m.count {
			return false
		}
		value := p.valueIn(scratch.get(p, 1).array)
		for i := range m.count {
			entry := p.entry.index(m.entries, i)
			if !p.access.lookup(m.m, entry, value) || string(bytesAt(value, p.value.size)) != string(bytesAt(p.valueIn(entry), p.value.size)) {
				return false
			}
		}
	}
	return true
}

// eachPointer visits the words of an array that hold pointers.
func (p *plan) eachPointer(array unsafe.Pointer, count int, visit func(*unsafe.Pointer)) {
	if p.plain {
		return
	}
	for i := range count {
		for j := range p.ops {
			o := &p.ops[j]
			word := unsafe.Add(p.index(array, i), o.offset)
			switch o.kind {
			case opBytes:
			case opArray:
				o.elem.eachPointer(word, int(o.size/o.elem.size), visit)
			case opInterface:
				visit(&(*iface)(word).typ)
				visit(&(*iface)(word).data)
			default:
				visit((*unsafe.Pointer)(word))
			}
		}
	}
}
