package lts

import "slices"

const (
	none = -1
	// mostScanned is how many edges a state may have before a map counts them.
	mostScanned = 48
)

// A bundle holds the edges with one label from one block to another, or to Error. It is what
// partition refinement splits a block by.
type bundle struct {
	from, label, to int32
	start, end      int32 // in the order of edges
	child           int32 // where edges are moving to, if any
	fresh           bool  // no block has been split by it yet
}

// A bundling keeps a graph's edges in bundles while blocks split. It knows an edge
// by its index in the graph.
type bundling struct {
	g         *LTS
	branching bool
	block     []int32 // by state

	order                   []int32 // edges, bundle by bundle
	source, place, bundleOf []int32 // by edge

	bundles              []bundle
	siblings             rings        // by block, without inert bundles
	byBlock              []bundleList // by block
	fresh, parents, free []int32      // bundles

	bundleCount []int32         // by state: how many bundles it has edges in
	counts      map[tally]int32 // for states with many edges
}

type bundleList struct{ head, size int32 }

type tally struct{ state, label, to int32 }

// newBundling bundles the edges of some states. All bundles are fresh.
func newBundling(g *LTS, branching bool, block []int32, blocks int, wanted func(state int32) bool) bundling {
	m := len(g.edges)
	u := bundling{
		g: g, branching: branching, block: block,
		order: make([]int32, 0, m), source: make([]int32, m), place: make([]int32, m), bundleOf: slices.Repeat([]int32{none}, m),
		byBlock: slices.Repeat([]bundleList{{head: none}}, blocks), bundleCount: make([]int32, len(block)), counts: map[tally]int32{},
	}
	for s := range int32(len(block)) {
		for e := g.first[s]; e < g.first[s+1] && wanted(s); e++ {
			u.order, u.source[e] = append(u.order, int32(e)), s
		}
	}
	target := func(e int32) int32 {
		if to := g.edges[e].To; to != Error {
			return block[to]
		}
		return Error
	}
	u.order, _ = sortByKey(u.order, blocks+1, func(e int32) int32 { return target(e) + 1 })
	u.order, _ = sortByKey(u.order, int(g.divergenceMark())+2, func(e int32) int32 { return g.edges[e].Label + 1 })
	u.order, _ = sortByKey(u.order, blocks, func(e int32) int32 { return block[u.source[e]] })
	b := int32(none)
	for i, e := range u.order {
		s, label, to := u.source[e], g.edges[e].Label, target(e)
		if b == none || u.bundles[b].from != block[s] || u.bundles[b].label != label || u.bundles[b].to != to {
			b = u.open(bundle{from: block[s], label: label, to: to, start: int32(i), fresh: true})
		}
		u.bundles[b].end = int32(i) + 1
		u.place[e], u.bundleOf[e] = int32(i), b
		if u.count(s, b, 1) == 1 {
			u.bundleCount[s]++
		}
	}
	return u
}

// sortByKey is a stable counting sort. It also returns where each key starts.
func sortByKey(items []int32, keys int, key func(int32) int32) (sorted, first []int32) {
	sorted, first = make([]int32, len(items)), make([]int32, keys+1)
	for _, item := range items {
		first[key(item)]++
	}
	for k := range keys {
		first[k+1] += first[k]
	}
	for _, item := range slices.Backward(items) {
		at := &first[key(item)]
		*at--
		sorted[*at] = item
	}
	return sorted, first
}

func (u *bundling) addBlock() { u.byBlock = append(roomFor(u.byBlock, 1), bundleList{head: none}) }

func (u *bundling) inert(b *bundle) bool { return u.branching && b.label == Tau && b.from == b.to }

// open numbers a new bundle.
func (u *bundling) open(b bundle) (id int32) {
	if n := len(u.free); n > 0 {
		id, u.free = u.free[n-1], u.free[:n-1]
	} else {
		id = int32(len(u.bundles))
		u.bundles, u.siblings = append(roomFor(u.bundles, 1), b), append(roomFor(u.siblings, 1), link{})
	}
	b.child, b.fresh = none, b.fresh && !u.inert(&b)
	u.bundles[id] = b
	if !u.inert(&b) {
		u.siblings.pushBack(&u.byBlock[b.from].head, id)
		u.byBlock[b.from].size++
	}
	if b.fresh {
		u.fresh = append(u.fresh, id)
	}
	return id
}

// takeFresh returns the oldest fresh bundle, which then is fresh no more.
func (u *bundling) takeFresh() (b int32, ok bool) {
	for !ok && len(u.fresh) > 0 {
		b, u.fresh = u.fresh[0], u.fresh[1:]
		ok, u.bundles[b].fresh = u.bundles[b].fresh, false
	}
	return b, ok
}

// count returns how many edges a state has in a bundle, just after they changed.
func (u *bundling) count(s, b, change int32) (n int32) {
	if own := u.bundleOf[u.g.first[s]:u.g.first[s+1]]; len(own) <= mostScanned {
		for _, other := range own {
			if other == b {
				n++
			}
		}
		return n
	}
	key := tally{s, u.bundles[b].label, u.bundles[b].to}
	if n = u.counts[key] + change; change != 0 && n == 0 {
		delete(u.counts, key)
	} else if change != 0 {
		u.counts[key] = n
	}
	return n
}

func (u *bundling) has(s, b int32) bool { return u.count(s, b, 0) > 0 }

// lacking returns a bundle of a bottom state's block that it has no edge in, or
// none, and how many it passed. The next call goes on from there.
func (u *bundling) lacking(s int32) (b int32, passed int) {
	f := &u.byBlock[u.block[s]]
	if u.bundleCount[s] == f.size {
		return none, 0
	}
	for ; u.has(s, f.head); passed++ {
		f.head = u.siblings[f.head].next
	}
	return f.head, passed
}

// moveSource follows an edge's source into a new block.
func (u *bundling) moveSource(e, block int32) {
	b := &u.bundles[u.bundleOf[e]]
	u.toChild(e, bundle{from: block, label: b.label, to: b.to, fresh: b.fresh || u.inert(b)})
}

// moveTarget follows an edge's target into a new block. It reports whether that
// leaves the source without an edge in the old bundle.
func (u *bundling) moveTarget(e, block int32) (lost bool) {
	s, old := u.source[e], u.bundleOf[e]
	u.toChild(e, bundle{from: u.bundles[old].from, label: u.bundles[old].label, to: block, fresh: true})
	if u.count(s, u.bundleOf[e], 1) == 1 {
		u.bundleCount[s]++
	}
	if lost = u.count(s, old, -1) == 0; lost {
		u.bundleCount[s]--
	}
	return lost
}

// toChild moves an edge to its bundle's child, which it opens if need be.
func (u *bundling) toChild(e int32, child bundle) {
	id := u.bundleOf[e]
	if u.bundles[id].child == none {
		child.start, child.end = u.bundles[id].end, u.bundles[id].end
		opened := u.open(child)
		u.bundles[id].child = opened
		u.parents = append(u.parents, id)
	}
	b := &u.bundles[id]
	b.end--
	last := u.order[b.end]
	u.order[u.place[e]], u.place[last] = last, u.place[e]
	u.order[b.end], u.place[e], u.bundleOf[e] = e, b.end, b.child
	u.bundles[b.child].start--
}

// settle ends a series of moves, and frees the bundles that they emptied.
func (u *bundling) settle() {
	for _, id := range u.parents {
		b := &u.bundles[id]
		b.child = none
		if b.start < b.end {
			continue
		}
		if !u.inert(b) {
			u.siblings.remove(&u.byBlock[b.from].head, id)
			u.byBlock[b.from].size--
		}
		b.fresh, u.free = false, append(u.free, id)
	}
	u.parents = u.parents[:0]
}

// rings are circular lists of numbers. Each is known by its head, or none if empty.
type rings []link

type link struct{ previous, next int32 }

func (r rings) pushBack(head *int32, x int32) {
	if *head == none {
		*head, r[x] = x, link{x, x}
		return
	}
	last := r[*head].previous
	r[x] = link{last, *head}
	r[last].next, r[*head].previous = x, x
}

func (r rings) remove(head *int32, x int32) {
	l := r[x]
	r[l.previous].next, r[l.next].previous = l.next, l.previous
	if l.next == x {
		*head = none
	} else if *head == x {
		*head = l.next
	}
}
