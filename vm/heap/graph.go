package heap

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"
	"unsafe"
)

type nodeKind uint8

const (
	pointee    nodeKind = iota // what a pointer points to
	elements                   // what a slice covers
	mapEntries                 // a map
	box                        // the immutable copy of a value in an interface
	identity                   // an address that is only an identity
	backing                    // a region, which other nodes overlap
	emptySlice                 // a slice without memory, by the address of its header
)

// A node is the target of a reference. Nodes may overlap, and then each holds
// its own copy of what it covers.
type node struct {
	ptr      unsafe.Pointer
	plan     *plan // of one element, or of the map
	len, cap int   // len counts the elements that are walked

	// The first reference lies at an offset in the parent. For a root, the parent
	// is -1 and the offset is the root's index.
	offset uintptr
	parent int32
	source unsafe.Pointer // the variable or map that holds the first reference

	next    int32 // in its hash chain, or after a scan in its region; plus one
	kind    nodeKind
	listed  bool // in the hash table
	shared  bool // there is a second reference
	private bool // see op.private
	visible int  // a slice's length
}

// size counts the bytes that a node keeps within reach.
func (n *node) size() uintptr {
	if n.kind > elements {
		return 0
	}
	return n.plan.size * uintptr(n.cap)
}

// A graph numbers nodes in the order in which they are found.
type graph struct {
	nodes []node
	heads []int32 // of the hash chains, plus one, newest first
	// expected is how many nodes to make room for, once there are many.
	expected int
}

// manyNodes is the size of a graph beyond which its growth leaves much garbage.
const manyNodes = 1 << 14

func (g *graph) chain(p unsafe.Pointer) *int32 {
	return &g.heads[hashAddress(p)&uint64(len(g.heads)-1)]
}

// hashAddress hashes an address.
func hashAddress(p unsafe.Pointer) uint64 { return uint64(uintptr(p)) * 0x9e3779b97f4a7c15 >> 32 }

// find returns the number of a listed node like n, or -1.
func (g *graph) find(n *node) int {
	if len(g.heads) == 0 {
		return -1
	}
	for i := *g.chain(n.ptr); i != 0; i = g.nodes[i-1].next {
		m := &g.nodes[i-1]
		if m.ptr == n.ptr && m.kind == n.kind &&
			(n.kind > elements || m.plan == n.plan && m.visible == n.visible && m.cap == n.cap) {
			return int(i - 1)
		}
	}
	return -1
}

func (g *graph) add(n *node) {
	if len(g.nodes) == cap(g.nodes) {
		g.grow()
	}
	// Field by field, since a wide copy of what was just written stalls the processor.
	g.nodes = g.nodes[:len(g.nodes)+1]
	m := &g.nodes[len(g.nodes)-1]
	m.ptr, m.plan, m.len, m.cap, m.visible = n.ptr, n.plan, n.len, n.cap, n.visible
	m.offset, m.parent, m.source = n.offset, n.parent, n.source
	m.kind, m.listed, m.shared, m.private = n.kind, n.listed, n.shared, n.private
	if !n.listed {
		return
	}
	if 2*len(g.nodes) > len(g.heads) {
		g.rehash()
		return
	}
	head := g.chain(n.ptr)
	m.next, *head = *head, int32(len(g.nodes))
}

// grow makes room for more nodes. The smaller steps of append would leave four times as much garbage.
func (g *graph) grow() {
	size := 2*len(g.nodes) + 1
	if size > manyNodes && g.expected > len(g.nodes) {
		size = g.expected
	}
	g.nodes = append(make([]node, 0, size), g.nodes...)
}

// rehash lists the nodes in a table of at least four times their number.
func (g *graph) rehash() {
	g.heads = make([]int32, max(64, 4<<bits.Len(uint(len(g.nodes)))))
	for i := range g.nodes {
		if m := &g.nodes[i]; m.listed {
			head := g.chain(m.ptr)
			m.next, *head = *head, int32(i+1)
		}
	}
}

// truncate forgets all but the first count nodes.
func (g *graph) truncate(count int) {
	for i := len(g.nodes) - 1; i >= count; i-- {
		if n := &g.nodes[i]; n.listed {
			*g.chain(n.ptr) = n.next
		}
	}
	g.nodes = g.nodes[:count]
}

// An extent is the memory of one node.
type extent struct {
	start, end uintptr
	node       int
}

// A region is a run of memory that overlapping nodes cover.
type region struct {
	ptr     unsafe.Pointer
	size    uintptr
	members []extent

	elem     *plan // with count, its layout
	count    int
	original *area // the array from build time that it lies in, if any
}

// regionAt returns the one of the sorted regions that contains p, or nil.
func regionAt(regions []region, p unsafe.Pointer) *region {
	i := sort.Search(len(regions), func(i int) bool { return uintptr(regions[i].ptr)+regions[i].size > uintptr(p) })
	if i == len(regions) || uintptr(regions[i].ptr) > uintptr(p) {
		return nil
	}
	return &regions[i]
}

// mayShare is a quick test. If it is false, no two nodes overlap, and no slice has an alias.
func (d *Data) mayShare(nodes []node) bool {
	d.spans = d.spans[:0]
	for i := range nodes {
		if n := &nodes[i]; n.listed && n.kind <= elements {
			if n.shared && n.kind == elements {
				return true
			}
			d.spans = append(d.spans, Span{uintptr(n.ptr), max(n.size(), 1)})
		}
	}
	return d.saver.overlap(d.spans)
}

// extent returns that of a node. A pointer to nothing still has to keep its place in a larger object.
func (g *graph) extent(node int) extent {
	n := &g.nodes[node]
	return extent{uintptr(n.ptr), uintptr(n.ptr) + max(n.size(), 1), node}
}

// extents returns those of the listed nodes, in the order of their addresses. It reuses the slice.
func (g *graph) extents(extents []extent) []extent {
	extents = slices.Grow(extents[:0], len(g.nodes))
	for i := range g.nodes {
		if n := &g.nodes[i]; n.listed && n.kind <= elements {
			extents = append(extents, g.extent(i))
		}
	}
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	return extents
}

// firstRegion returns the region that some sorted extents begin with.
func (g *graph) firstRegion(extents []extent) region {
	first := extents[0]
	end, count := first.end, 1
	for ; count < len(extents) && extents[count].start < end; count++ {
		end = max(end, extents[count].end)
	}
	return region{ptr: g.nodes[first.node].ptr, size: end - first.start, members: extents[:count]}
}

// layOut describes a region as an array. In safe Go, two objects that overlap
// are nested, or are parts of one array, so the largest element tiles the whole.
// If it does not, the count is zero.
func (g *graph) layOut(r *region) {
	r.elem, r.count = nil, 0
	for _, m := range r.members {
		p := g.nodes[m.node].plan.innermost()
		if r.elem == nil || p.size > r.elem.size || p.size == r.elem.size && p.id < r.elem.id {
			r.elem = p
		}
	}
	if r.elem.size == 0 {
		r.elem, r.count = bytePlan, 1
		return
	}
	covered := uintptr(r.ptr)
	for _, m := range r.members {
		if p := g.nodes[m.node].plan.innermost(); p.size == r.elem.size {
			if m.start > covered || (m.start-uintptr(r.ptr))%p.size != 0 || p.plain != r.elem.plain {
				return
			}
			covered = max(covered, m.end)
		}
	}
	if covered == uintptr(r.ptr)+r.size {
		r.count = int(r.size / r.elem.size)
	}
}
