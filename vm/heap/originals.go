package heap

import (
	"slices"
	"unsafe"
)

// A site is a place in the data as it was built: a fixed area, a lone slice, a
// box or a map entry. Load follows the sites to give each lone slice the array
// that was in its place when the data was built: its original array.
type site struct {
	inner   map[uintptr]*site // by the offset of the reference
	entries map[string]*site  // of a map, by encoded key

	original unsafe.Pointer
	elem     *plan
	cap      int
	taken    uint64 // the last Load that used the original array
}

func (s *site) child(offset uintptr) *site {
	if s.inner == nil {
		s.inner = map[uintptr]*site{}
	}
	if s.inner[offset] == nil {
		s.inner[offset] = &site{}
	}
	return s.inner[offset]
}

func (s *site) entry(key []byte) *site {
	if s.entries == nil {
		s.entries = map[string]*site{}
	}
	if s.entries[string(key)] == nil {
		s.entries[string(key)] = &site{}
	}
	return s.entries[string(key)]
}

// isOriginal reports whether a region is an array that only one slice can tell anything about.
func (d *Data) isOriginal(a *area) bool {
	n := &d.built.nodes[a.node]
	if n.next != 0 || n.kind != elements || n.shared || d.built.constants.reachOtherwise(n) {
		return false
	}
	if n.visible == n.len {
		return true
	}
	tail := bytesAt(n.plan.index(n.ptr, n.visible), n.plan.size*uintptr(n.len-n.visible))
	if !slices.ContainsFunc(tail, func(b byte) bool { return b != 0 }) {
		return true
	}
	for i := n.visible; i < n.len; i++ { // those bytes may have been padding
		if !n.plan.at(n.plan.index(n.ptr, i)).IsZero() {
			return false
		}
	}
	return true
}

// findSites records the way from the fixed areas to each original array.
func (d *Data) findSites() {
	b := &d.built
	l := &d.loader
	l.sites = make([]*site, len(b.byID))
	// siteOf returns the site of a node, and the node's offset in it.
	var siteOf func(i int) (*site, uintptr)
	loose := map[int]*site{}
	siteOf = func(i int) (*site, uintptr) {
		n := &b.nodes[i]
		var a *area
		if n.listed {
			if a = b.overlap(n.ptr, 1); a.kind != originalArea {
				if l.sites[a.id] == nil {
					l.sites[a.id] = &site{}
				}
				return l.sites[a.id], uintptr(n.ptr) - uintptr(a.ptr)
			}
		}
		if loose[i] == nil {
			parent, offset := siteOf(int(n.parent))
			offset += n.offset
			if b.nodes[n.parent].kind == mapEntries {
				p := b.nodes[n.parent].plan.table
				entry := p.entry.index(b.kept[int(n.parent)], int(offset/p.entry.size))
				parent = parent.entry(d.encodeKey(p, entry))
				offset = offset % p.entry.size
			}
			loose[i] = parent.child(offset)
			if a != nil {
				l.sites[a.id] = loose[i]
			}
		}
		return loose[i], 0
	}
	for i := range b.nodes {
		n := &b.nodes[i]
		if n.kind == elements && n.cap > 0 && (!n.listed || b.overlap(n.ptr, 1).kind == originalArea) {
			// Two keys can have the same site. The first keeps it.
			if s, _ := siteOf(i); s.original == nil && !n.private {
				s.original, s.elem, s.cap = n.ptr, n.plan, n.cap
			}
		}
	}
}

func (d *Data) encodeKey(p *mapPlan, entry unsafe.Pointer) []byte {
	w := &d.saver
	w.buf = nil
	w.value(p.key, entry)
	w.truncate(len(d.fixed))
	return w.buf
}

// listTakenOriginals starts a state with the original arrays that shared regions lie in,
// since Load must not give these to a lone slice.
func (d *Data) listTakenOriginals() {
	w := &d.saver
	var ids []int
	for _, r := range w.shared {
		if r.original != nil {
			ids = append(ids, int(r.original.id))
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		w.number(id + 1)
	}
	w.number(0)
}

func (l *loader) takeOriginals() {
	for id := l.number() - 1; id >= 0; id = l.number() - 1 {
		a := l.fixed.byID[id]
		l.clear(a.elem, a.ptr, a.count)
		l.sites[id].taken = l.loads
	}
}

// place finds an array for a lone slice at p, of which count elements will be loaded.
func (l *loader) place(t *target, o *op, p unsafe.Pointer, count int) {
	s := l.siteAt(p)
	t.site = s
	if s == nil || s.elem != t.plan || o.private {
		t.data = l.recycle(t.plan, t.cap, count)
		return
	}
	if !l.constants.keepsCapacity(o) {
		t.cap = max(t.cap, s.cap)
	}
	if t.cap > s.cap || s.taken == l.loads {
		t.data = l.recycle(t.plan, t.cap, count)
		return
	}
	t.data, s.taken = s.original, l.loads
	if count < s.cap {
		l.clear(t.plan, t.plan.index(s.original, count), s.cap-count)
	}
}

// siteAt returns the site of the reference at p, or nil.
func (l *loader) siteAt(p unsafe.Pointer) *site {
	if l.site == nil {
		return nil
	}
	return l.site.inner[uintptr(p)-l.origin]
}
