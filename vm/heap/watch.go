package heap

import (
	"reflect"
	"slices"
	"unsafe"
)

// A Watch notices a change to constants. It covers the memory that they reached
// when they were built, and is for one goroutine at a time.
type Watch struct {
	runs   []run
	maps   []watchedMap
	values []valueWatch
}

// A piece is a region of the constants, and a copy of its watched bytes.
type piece struct {
	constants *Constants
	*area
	copy  unsafe.Pointer
	spans []Span // what is watched, by offset
}

// A run is one span of a piece.
type run struct {
	live, copy []byte
	piece      *piece
}

type watchedMap struct {
	constants *Constants
	*area
	plan           *mapPlan
	entries, value unsafe.Pointer // a copy, and room for one lookup
	len            int
}

// A valueWatch watches what cannot be compared as memory.
type valueWatch struct {
	path func() string
	read func() func() (same bool) // takes a copy, and returns the comparison with it
	same func() bool
}

// NewWatch watches the constants of the data, less the memory that the data own. It is nil if
// that leaves nothing.
func NewWatch(data ...*Data) *Watch {
	var all []*Constants
	for _, d := range data {
		if c := d.built.constants; len(c.byID) > 0 && !slices.Contains(all, c) {
			all = append(all, c)
		}
	}
	return newWatch(all, data)
}

// WatchRoots is like [NewWatch], for what the roots reach in place of the constants.
func WatchRoots(roots []Root, data ...*Data) *Watch {
	var opaque []any
	if len(data) > 0 {
		for p := range data[0].built.constants.opaque {
			opaque = append(opaque, (*byte)(p))
		}
	}
	return newWatch([]*Constants{NewConstants(roots, opaque)}, data)
}

func newWatch(all []*Constants, except []*Data) *Watch {
	var owned []Span
	for _, d := range except {
		owned = append(owned, d.Spans()...)
	}
	owned = mergeSpans(owned)
	w := &Watch{}
	for _, c := range all {
		for _, a := range c.byID {
			spans := subtract(Span{uintptr(a.ptr), a.size}, owned)
			switch {
			case len(spans) == 0:
			case a.kind == mapArea:
				p := c.nodes[a.node].plan.table
				w.maps = append(w.maps, watchedMap{constants: c, area: a, plan: p, value: new(allocator).make(p.value, 1)})
			case a.kind == regionArea:
				w.addRegion(c, a, spans)
			}
		}
	}
	if len(w.runs)+len(w.maps)+len(w.values) == 0 {
		return nil
	}
	w.Reset()
	return w
}

// addRegion watches the spans of a region, less padding at their ends and foreign values.
func (w *Watch) addRegion(c *Constants, a *area, spans []Span) {
	p := &piece{constants: c, area: a}
	joined := uintptr(0) // the start of the span that the last run may grow within
	a.elem.leaves(0, a.count, func(o *op, offset uintptr) bool {
		start := uintptr(a.ptr) + offset
		for _, s := range spans[firstAfter(spans, start):] {
			if s.Start >= start+o.size {
				break
			}
			w.addValue(c, o, unsafe.Add(a.ptr, offset))
			if o.kind == opForeign {
				joined = 0
				break
			}
			from, to := max(s.Start, start)-uintptr(a.ptr), min(s.Start+s.Size, start+o.size)-uintptr(a.ptr)
			if joined != s.Start {
				p.spans = append(p.spans, Span{Start: from})
				joined = s.Start
			}
			last := &p.spans[len(p.spans)-1]
			last.Size = to - last.Start
		}
		return true
	})
	if len(p.spans) > 0 {
		p.copy = new(allocator).make(a.elem, a.count)
	}
	for _, s := range p.spans {
		w.runs = append(w.runs, run{bytesAt(unsafe.Add(a.ptr, s.Start), s.Size), bytesAt(unsafe.Add(p.copy, s.Start), s.Size), p})
	}
}

// addValue watches what a channel or a foreign value tells of itself.
func (w *Watch) addValue(c *Constants, o *op, p unsafe.Pointer) {
	if o.kind != opForeign && o.kind != opWord {
		return
	}
	if read := readerOf(reflect.NewAt(o.typ, p).Elem()); read != nil {
		w.values = append(w.values, valueWatch{path: func() string { return c.pathOf(uintptr(p), 1) }, read: read})
	}
}

// Reset accepts the current values. A nil Watch has none.
func (w *Watch) Reset() {
	if w == nil {
		return
	}
	for i, r := range w.runs {
		if i == 0 || r.piece != w.runs[i-1].piece {
			r.piece.reset()
		}
	}
	for i := range w.maps {
		m := &w.maps[i]
		m.entries, m.len = m.plan.entries(m.ptr)
	}
	for i := range w.values {
		w.values[i].same = w.values[i].read()
	}
}

// Changed returns the path of a value that has changed since the watch was made or reset.
func (w *Watch) Changed() (path string, ok bool) {
	if w == nil {
		return "", false
	}
	for i := range w.runs {
		if r := &w.runs[i]; string(r.live) != string(r.copy) {
			if offset, ok := r.piece.difference(); ok {
				return r.piece.constants.pathOf(uintptr(r.piece.ptr)+offset, 1), true
			}
			r.piece.reset() // only padding changed, or the address of an equal string
		}
	}
	for i := range w.maps {
		if path, ok := w.maps[i].changed(); ok {
			return path, true
		}
	}
	for _, p := range w.values {
		if !p.same() {
			return p.path(), true
		}
	}
	return "", false
}

// watched visits the watched part of each op of a piece.
func (p *piece) watched(visit func(o *op, offset, size uintptr) bool) {
	p.elem.leaves(0, p.count, func(o *op, offset uintptr) bool {
		for _, s := range p.spans[firstAfter(p.spans, offset):] {
			from, to := max(s.Start, offset), min(s.Start+s.Size, offset+o.size)
			if from >= to {
				break
			}
			if !visit(o, from, to-from) {
				return false
			}
		}
		return true
	})
}

func (p *piece) reset() {
	// Pointers go first, and as pointers, for the garbage collector's sake.
	p.watched(func(o *op, offset, _ uintptr) bool {
		to, from := unsafe.Add(p.copy, offset), unsafe.Add(p.ptr, offset)
		if o.kind == opInterface {
			*(*iface)(to) = *(*iface)(from)
		} else if o.kind != opBytes {
			*(*unsafe.Pointer)(to) = *(*unsafe.Pointer)(from)
		}
		return true
	})
	for _, s := range p.spans {
		copy(bytesAt(unsafe.Add(p.copy, s.Start), s.Size), bytesAt(unsafe.Add(p.ptr, s.Start), s.Size))
	}
}

func (p *piece) difference() (at uintptr, found bool) {
	p.watched(func(o *op, offset, size uintptr) bool {
		at, found = leafDifference(o, unsafe.Add(p.ptr, offset), unsafe.Add(p.copy, offset), size)
		at += offset
		return !found
	})
	return at, found
}

// difference returns the offset at which two values differ. It follows no reference.
func difference(p *plan, a, b unsafe.Pointer) (at uintptr, found bool) {
	p.leaves(0, 1, func(o *op, offset uintptr) bool {
		at, found = leafDifference(o, unsafe.Add(a, offset), unsafe.Add(b, offset), o.size)
		at += offset
		return !found
	})
	return at, found
}

func leafDifference(o *op, a, b unsafe.Pointer, size uintptr) (at uintptr, found bool) {
	x, y := bytesAt(a, size), bytesAt(b, size)
	switch {
	case string(x) == string(y):
		return 0, false
	case o.kind == opString:
		return 0, *(*string)(a) != *(*string)(b)
	case o.kind == opInterface:
		if u, v := (*iface)(a), (*iface)(b); u.typ == v.typ && u.typ != nil {
			if _, t := dynamicTypeOf(o.typ, u); t.plan.flat && !t.direct {
				_, found = difference(t.plan, u.data, v.data)
				return 0, found
			}
		}
		return 0, true
	}
	for x[at] == y[at] {
		at++
	}
	return at, true
}

func (m *watchedMap) changed() (path string, ok bool) {
	p := m.plan
	for i := range m.len {
		entry := p.entry.index(m.entries, i)
		if !p.access.lookup(m.ptr, entry, m.value) {
			if m.findable(entry) {
				return m.pathOf(entry), true
			}
		} else if old := p.valueIn(entry); string(bytesAt(old, p.value.size)) != string(bytesAt(m.value, p.value.size)) {
			if offset, ok := difference(p.value, old, m.value); ok {
				return m.pathOf(entry) + selectors(p.value.typ, offset, 1), true
			}
		}
	}
	if p.access.len(m.ptr) == m.len {
		return "", false
	}
	old := map[any]bool{}
	for i := range m.len {
		old[p.key.at(p.entry.index(m.entries, i)).Interface()] = true
	}
	var added []string
	entries, count := p.entries(m.ptr)
	for i := range count {
		if entry := p.entry.index(entries, i); !old[p.key.at(entry).Interface()] {
			added = append(added, m.pathOf(entry))
		}
	}
	if len(added) == 0 {
		return m.constants.pathTo(int(m.node), 0, whole), true
	}
	return slices.Min(added), true
}

// findable reports whether an entry's key equals itself, which a NaN does not.
func (m *watchedMap) findable(entry unsafe.Pointer) bool {
	key := m.plan.key.at(entry)
	return key.Equal(key)
}

func (m *watchedMap) pathOf(entry unsafe.Pointer) string {
	return m.constants.pathTo(int(m.node), 0, whole) + "[" + keyText(m.plan.key.at(entry)) + "]"
}
