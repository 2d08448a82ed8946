package heap

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// A target is a node that Load has found memory for. Targets are numbered as the walker's nodes are.
type target struct {
	sliceHeader
	plan   *plan // nil for a region, which is filled through its parts
	tail   bool  // the elements beyond the length are loaded too
	isMap  bool
	site   *site
	offset uintptr // of the target in its site
}

// A loader reads what a walker wrote, in the same order. It writes every pointer
// as a pointer, so the garbage collector's barriers see it.
type loader struct {
	allocator
	constants *Constants
	fixed     *areaIndex
	sites     []*site // by area

	state []byte
	next  int
	loads uint64

	targets []target
	waiting []int
	maps    []filledMap
	album   album
	last    *snapshot // of the last Load, if it has one
	entries entryPool
	pools   []reusePool
	strings [128]string // that were loaded lately, by a hash

	site   *site   // of the value being loaded
	origin uintptr // the address of its offset zero
}

func (l *loader) load(state []byte, hash uint64, fixed int, hasOriginals bool) {
	// With the elements beyond a length, a string may have been made of bytes that it would restore.
	remembers := l.constants.detail < Tail && !l.constants.copied
	if remembers && !l.last.isOf(state) {
		l.last = l.album.find(state, hash)
	}
	if l.last.isOf(state) {
		l.last.restore()
		return
	}
	l.state, l.next = state, 0
	for i := range l.pools {
		l.pools[i].used = 0
	}
	l.targets, l.waiting, l.maps = l.targets[:fixed], l.waiting[:0], l.maps[:0]
	l.loads++
	if hasOriginals {
		l.takeOriginals()
	}
	for next, served := 0, 0; ; served++ {
		for ; next < len(l.targets); next++ {
			switch t := &l.targets[next]; {
			case t.isMap && t.plan.table.order == byContent:
				l.waiting = append(l.waiting, next)
			case t.isMap:
				l.fillMap(next)
			case t.plan != nil:
				l.site, l.origin = t.site, uintptr(t.data)-t.offset
				l.values(t.plan, t.data, t.loaded())
			}
		}
		if served == len(l.waiting) {
			break
		}
		if i := l.waiting[served]; !l.fillMap(i) {
			l.waiting = append(l.waiting, i)
		}
	}
	for _, m := range l.maps { // last, since a key cannot be hashed until its boxes are filled
		m.plan.fill(m.m, m.entries, m.count)
	}
	if remembers {
		l.last.take(state, l.targets, fixed, l.maps, l.last != &l.album.large)
		l.album.note(l.last)
	}
	l.state = nil
}

// loaded counts the elements that the state holds.
func (t *target) loaded() int {
	if t.tail {
		return t.cap
	}
	return t.len
}

func (l *loader) number() int { return int(l.word()) }

func (l *loader) word() (n uint64) {
	for shift := uint(0); ; shift += 7 {
		b := l.state[l.next]
		l.next++
		n |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return n
		}
	}
}

func (l *loader) bytes(size int) []byte {
	l.next += size
	return l.state[l.next-size : l.next]
}

func (l *loader) values(p *plan, array unsafe.Pointer, count int) {
	if p.dense {
		size := p.size * uintptr(count)
		copy(bytesAt(array, size), l.bytes(int(size)))
		return
	}
	for i := range count {
		l.value(p, p.index(array, i))
	}
}

func (l *loader) value(plan *plan, base unsafe.Pointer) {
	for i := range plan.ops {
		o := &plan.ops[i]
		p := unsafe.Add(base, o.offset)
		switch o.kind {
		case opBytes:
			if o.size == 8 {
				binary.LittleEndian.PutUint64((*[8]byte)(p)[:], l.word())
			} else {
				copy(bytesAt(p, o.size), l.bytes(int(o.size)))
			}
		case opString:
			l.string((*string)(p))
		case opArray:
			l.values(o.elem, p, int(o.size/o.elem.size))
		case opInterface:
			l.iface((*iface)(p))
		case opSlice:
			*(*sliceHeader)(p) = l.reference(o, p)
		default:
			*(*unsafe.Pointer)(p) = l.reference(o, p).data
		}
	}
}

func (l *loader) string(s *string) {
	b := l.bytes(l.number())
	switch {
	case *s == string(b) && l.constants.detail < Tail: // or else it may lie in an array that is yet to be loaded
	case len(b) <= 1: // which takes no allocation
		*s = string(b)
	default:
		known := &l.strings[(len(b)+int(b[0])*7+int(b[len(b)/2])*13+int(b[len(b)-1])*31)%len(l.strings)]
		if *known != string(b) {
			*known = string(b)
		}
		*s = *known
	}
}

// iface never writes to the old box, which may be shared or in read-only memory.
func (l *loader) iface(v *iface) {
	id := l.number()
	if id == 0 {
		*v = iface{}
		return
	}
	t := dynamicTypes.get(id - 1)
	switch p := t.plan; {
	case t.direct:
		v.typ = t.word
		l.value(p, unsafe.Pointer(&v.data))
	case p.dense && v.typ == t.word && l.skips(p, v.data):
	case p.flat:
		*v = iface{t.word, l.make(p, 1)}
		l.value(p, v.data)
	default:
		*v = iface{t.word, l.make(p, 1)}
		l.targets = append(l.targets, target{sliceHeader: sliceHeader{v.data, 1, 1}, plan: p, site: l.siteAt(unsafe.Pointer(&v.data))})
	}
}

// skips passes over the next value, which is dense, if it equals the one at old.
func (l *loader) skips(p *plan, old unsafe.Pointer) bool {
	start, same := l.next, false
	if p.size == 8 {
		same = l.word() == binary.LittleEndian.Uint64(bytesAt(old, 8))
	} else {
		same = string(l.bytes(int(p.size))) == string(bytesAt(old, p.size))
	}
	if !same {
		l.next = start
	}
	return same
}

// reference reads the pointer, slice or map that belongs at p.
func (l *loader) reference(o *op, p unsafe.Pointer) sliceHeader {
	var t target
	t.len, t.cap, t.plan, t.isMap = 1, 1, o.elem, o.kind == opMap
	tag := l.number()
	switch tag {
	case tagNil:
		return sliceHeader{}
	case tagSeen:
		return l.targets[l.number()].sliceHeader
	case tagFixed:
		t.data = unsafe.Add(l.fixed.byID[l.number()].ptr, l.number())
	case tagConstant:
		t.data = unsafe.Add(l.constants.byID[l.number()].ptr, l.number())
	case tagIdentity:
		t.data = identities.get(l.number())
	case tagPart:
		l.part(&t)
	}
	if o.kind == opSlice {
		t.len = l.number()
		t.cap = t.len
		if tag != tagNew || l.constants.keepsCapacity(o) {
			t.cap = l.number()
		}
		t.tail = l.constants.keepsTail(o)
	}
	switch {
	case tag == tagPart:
	case tag != tagNew:
		return sliceHeader{t.data, t.len, t.cap}
	case o.kind == opSlice:
		l.place(&t, o, p, t.loaded())
	case o.kind == opMap:
		t.data = l.recycleMap(o.elem)
	case o.elem.size == 0: // it was inside a larger object, so it differed from all others
		t.data = unsafe.Pointer(new(byte))
	default:
		t.data = l.recycle(o.elem, 1, 1)
	}
	// Field by field, as in graph.add.
	l.targets = slices.Grow(l.targets, 1)[:len(l.targets)+1]
	u := &l.targets[len(l.targets)-1]
	u.data, u.len, u.cap, u.plan = t.data, t.len, t.cap, t.plan
	u.tail, u.isMap, u.site, u.offset = t.tail, t.isMap, t.site, t.offset
	return sliceHeader{t.data, t.len, t.cap}
}

// part reads the place of a target in a shared region.
func (l *loader) part(t *target) {
	var region unsafe.Pointer
	switch l.number() {
	case tagOriginal:
		id := l.number()
		region, t.site = l.fixed.byID[id].ptr, l.sites[id]
	case tagSeen:
		region = l.targets[l.number()].data
	default:
		region = l.make(plansByID.get(l.number()), l.number())
		l.targets = append(l.targets, target{sliceHeader: sliceHeader{data: region}})
	}
	t.offset = uintptr(l.number())
	t.data = unsafe.Add(region, t.offset)
}

// fillMap returns false if the map's entries come later.
func (l *loader) fillMap(i int) bool {
	count := l.number() - 1
	if count < 0 {
		return false
	}
	m, p, sites := l.targets[i].data, l.targets[i].plan.table, l.targets[i].site
	entries := l.recycle(p.entry, count, count)
	l.maps = append(l.maps, filledMap{p, m, entries, count})
	l.site = nil
	for j := range count {
		entry, start := p.entry.index(entries, j), l.next
		l.value(p.key, entry)
		if sites != nil {
			l.site, l.origin = sites.entries[string(l.state[start:l.next])], uintptr(entry)
		}
		l.value(p.value, p.valueIn(entry))
		l.site = nil
	}
	return true
}
