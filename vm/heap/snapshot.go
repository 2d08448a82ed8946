package heap

import (
	"slices"
	"unsafe"
)

// A snapshot is the memory as the last Load left it. A search loads one state again
// for each of its steps, and a step changes little, so Load then only undoes that.
type snapshot struct {
	valid    bool
	state    []byte
	pieces   []savedPiece
	maps     []filledMap
	bytes    []byte
	pointers []unsafe.Pointer // those among the bytes, where the garbage collector sees them
}

type savedPiece struct {
	live         []byte
	plan         *plan
	firstPointer int
}

// A filledMap is a map, and the entries that Load gave it.
type filledMap struct {
	plan       *mapPlan
	m, entries unsafe.Pointer
	count      int
}

func (s *snapshot) isOf(state []byte) bool { return s.valid && string(s.state) == string(state) }

// take copies the targets' memory. The maps have been listed as they were filled.
func (s *snapshot) take(state []byte, targets []target) {
	s.valid = true
	s.state = append(s.state[:0], state...)
	s.pieces, s.bytes, s.pointers = slices.Grow(s.pieces[:0], len(targets)), s.bytes[:0], s.pointers[:0]
	for i := range targets {
		t := &targets[i]
		if t.plan == nil || t.isMap || t.cap == 0 || t.plan.size == 0 {
			continue
		}
		live := bytesAt(t.data, t.plan.size*uintptr(t.cap))
		s.pieces, s.bytes = append(s.pieces, savedPiece{live, t.plan, len(s.pointers)}), append(s.bytes, live...)
		if !t.plan.plain {
			t.plan.eachPointer(t.data, t.cap, func(p *unsafe.Pointer) { s.pointers = append(s.pointers, *p) })
		}
	}
}

func (s *snapshot) restore() {
	rest := s.bytes
	for i := range s.pieces {
		piece := &s.pieces[i]
		old := rest[:len(piece.live)]
		rest = rest[len(old):]
		if string(old) == string(piece.live) {
			continue
		}
		// Pointers go first, and as pointers, for the garbage collector's sake.
		next := piece.firstPointer
		piece.plan.eachPointer(unsafe.Pointer(&piece.live[0]), len(old)/int(piece.plan.size), func(p *unsafe.Pointer) {
			*p = s.pointers[next]
			next++
		})
		copy(piece.live, old)
	}
	for _, m := range s.maps {
		m.plan.fill(m.m, m.entries, m.count)
	}
}

// intact reports whether no byte and no entry has changed.
func (s *snapshot) intact(scratch *entryPool) bool {
	rest := s.bytes
	for i := range s.pieces {
		live := s.pieces[i].live
		if string(rest[:len(live)]) != string(live) {
			return false
		}
		rest = rest[len(live):]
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
