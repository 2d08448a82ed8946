package heap

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"sort"
	"sync/atomic"
	"unsafe"
)

type areaKind uint8

const (
	regionArea   areaKind = iota // objects and arrays
	originalArea                 // an array that one slice has to itself
	mapArea
	identityArea
)

// An area is memory that was there at build time. Its id is the same in every instance.
type area struct {
	ptr   unsafe.Pointer
	size  uintptr
	elem  *plan // with count, the layout of a region
	count int

	id   int32
	node int32 // the first that reaches it
	kind areaKind
}

// contains reports whether the area holds a range. A map or an identity is only an address.
func (a *area) contains(p unsafe.Pointer, size uintptr) bool {
	if a.kind >= mapArea {
		return p == a.ptr
	}
	return uintptr(p) >= uintptr(a.ptr) && uintptr(p)+size <= uintptr(a.ptr)+a.size
}

// An areaIndex lists areas, which do not overlap.
type areaIndex struct {
	byID   []*area
	sorted []*area
	ends   []uintptr // of the sorted areas
}

// overlap returns the lowest area that has a byte of a range, or nil.
func (at *areaIndex) overlap(p unsafe.Pointer, size uintptr) *area {
	i := at.after(uintptr(p))
	if i == len(at.sorted) || uintptr(at.sorted[i].ptr) >= uintptr(p)+size {
		return nil
	}
	return at.sorted[i]
}

// after returns the index of the first sorted area that ends after an address.
func (at *areaIndex) after(address uintptr) int {
	low, high := 0, len(at.ends)
	for low < high {
		if middle := (low + high) / 2; at.ends[middle] > address {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// A scan is all that some roots reached at build time.
type scan struct {
	areaIndex
	walker
	roots []Root
}

// lastLarge counts the nodes of the last scan that had many. A model is built several times
// over, so the next is likely to have as many.
var lastLarge atomic.Int64

// run walks the roots, which must be non-nil pointers, after any nodes that are already there.
func (s *scan) run(purpose purpose, roots []Root, constants *Constants) {
	s.purpose, s.constants, s.roots, s.kept = purpose, constants, roots, map[int]unsafe.Pointer{}
	for i, root := range roots {
		v := reflect.ValueOf(root.Pointer)
		n := node{ptr: v.UnsafePointer(), plan: planOf(v.Type().Elem()), len: 1, cap: 1, parent: -1, offset: uintptr(i), listed: true}
		if n.plan.size == 0 || constants.opaque[n.ptr] {
			n.kind = identity
		}
		if s.find(&n) < 0 {
			s.add(&n)
		}
	}
	s.expected = int(lastLarge.Load())
	s.walk()
	s.buf, s.heads, s.scratch = nil, nil, [maxDepth + 1]mapScratch{}
	if len(s.nodes) > manyNodes {
		lastLarge.Store(int64(len(s.nodes)))
	}
	if len(s.nodes) < cap(s.nodes) {
		s.nodes = slices.Clone(s.nodes) // without the room to grow
	}
	s.findAreas()
}

// findAreas fills the index of areas. An area's id follows the order of the nodes.
func (s *scan) findAreas() {
	extents := s.extents(nil)
	count := 0
	for i := range s.nodes {
		if kind := s.nodes[i].kind; kind == mapEntries || kind == identity {
			count++
		}
	}
	for rest := extents; len(rest) > 0; count++ {
		rest = rest[len(s.firstRegion(rest).members):]
	}
	areas := make([]area, 0, count)
	for rest := extents; len(rest) > 0; {
		r := s.firstRegion(rest)
		s.layOut(&r)
		areas = append(areas, area{ptr: r.ptr, size: r.size, elem: r.elem, count: r.count, node: s.chainMembers(r.members)})
		rest = rest[len(r.members):]
	}
	regions := areas
	inRegion := func(p unsafe.Pointer) bool {
		i := sort.Search(len(regions), func(i int) bool { return uintptr(regions[i].ptr)+regions[i].size > uintptr(p) })
		return i < len(regions) && uintptr(regions[i].ptr) <= uintptr(p)
	}
	for i := range s.nodes {
		n := &s.nodes[i]
		if n.kind == mapEntries {
			areas = append(areas, area{ptr: n.ptr, size: 1, kind: mapArea, node: int32(i)})
		} else if n.kind == identity && !inRegion(n.ptr) {
			areas = append(areas, area{ptr: n.ptr, size: 1, kind: identityArea, node: int32(i)})
		}
	}
	s.sorted, s.ends = make([]*area, len(areas)), make([]uintptr, len(areas))
	byNode := make([]*area, len(s.nodes))
	for i := range areas {
		a := &areas[i]
		s.sorted[i], byNode[a.node] = a, a
	}
	s.byID = slices.DeleteFunc(byNode, func(a *area) bool { return a == nil })
	for id, a := range s.byID {
		a.id = int32(id)
	}
	slices.SortFunc(s.sorted, func(a, b *area) int { return cmp.Compare(uintptr(a.ptr), uintptr(b.ptr)) })
	for i, a := range s.sorted {
		s.ends[i] = uintptr(a.ptr) + a.size
	}
}

// chainMembers chains the nodes of a region, which have left the hash table, and returns the first.
func (s *scan) chainMembers(members []extent) int32 {
	slices.SortFunc(members, func(a, b extent) int { return cmp.Compare(b.node, a.node) })
	var head int32
	for _, m := range members {
		s.nodes[m.node].next, head = head, int32(m.node)+1
	}
	return head - 1
}

// members yields the extents of the nodes that make up an area. A map or an identity has none.
func (s *scan) members(a *area) iter.Seq[extent] {
	return func(yield func(extent) bool) {
		if a.kind >= mapArea {
			return
		}
		for i := a.node; i >= 0 && yield(s.extent(int(i))); {
			i = s.nodes[i].next - 1
		}
	}
}

// pathOf names the smallest value that holds a range, or as much of it as the first node there holds.
func (s *scan) pathOf(address, size uintptr) string {
	i := s.after(address)
	if i == len(s.sorted) || uintptr(s.sorted[i].ptr) > address {
		return ""
	}
	a := s.sorted[i]
	if a.kind >= mapArea {
		return s.pathTo(int(a.node), 0, whole)
	}
	best := extent{node: len(s.nodes)}
	for m := range s.members(a) {
		if m.start <= address && address < m.end && m.node < best.node {
			best = m
		}
	}
	return s.pathTo(best.node, address-best.start, min(size, best.end-address))
}

// pathTo names a range of a node.
func (s *scan) pathTo(node int, offset, size uintptr) string {
	return s.path(node, offset, size, func(root int, offset, size uintptr) string {
		if s.nodes[root].offset >= uintptr(len(s.roots)) {
			return ""
		}
		return s.roots[s.nodes[root].offset].Name + s.within(root, offset, size)
	})
}
