package lts

import "context"

// A splitter refines a partition of a collapsed graph one split at a time, at the cost
// of the lighter half, after Jansen, Groote, Keiren and Wijs.
//
// An edge is inert if it is hidden, stays in its block and the bisimulation is
// branching. A bottom state has no inert edge. The partition is a bisimulation once
// each bottom state has an edge in every bundle of its block but the inert one.
// Until then it may lack one only if the bundle is fresh or the state is unchecked.
type splitter struct {
	bundling
	blocks  []blockState
	states  []splitState
	bottoms rings   // by block, with the unchecked ones first
	toCheck []int32 // the blocks that may have unchecked bottom states

	// The edges to state s are in[firstIn[s]:firstIn[s+1]].
	firstIn, in []int32

	reaching, avoiding half
	counted            []int32 // the states that wait
	work               int     // steps so far
}

type blockState struct {
	size   int32
	bottom int32 // the head of its ring
	origin origin
}

// An origin says how a block came to be: the states of parent that could reach an
// edge with this label into block to were parted from those that could not.
type origin struct {
	parent, label, to int32
	reaches           bool // the new block is the former
}

type splitState struct {
	inert     int32 // edges
	waiting   int32 // during a split: inert edges that lead to the avoiding half
	reaches   bool  // during a split
	unchecked bool
}

// A half is one of the two searches of a split.
type half struct {
	states []int32
	done   int // states whose predecessors have been seen to
	cost   int
}

// newSplitter renumbers the blocks densely, and then owns them.
func newSplitter(g *LTS, branching bool, block []int32) *splitter {
	n := g.States()
	r := &splitter{blocks: make([]blockState, 0, n), states: make([]splitState, n), bottoms: make(rings, n)}
	number := make([]int32, n) // plus one
	for s, b := range block {
		if number[b] == 0 {
			r.blocks = append(r.blocks, blockState{bottom: none})
			number[b] = int32(len(r.blocks))
		}
		block[s] = number[b] - 1
		r.blocks[block[s]].size++
	}
	r.bundling = newBundling(g, branching, block, len(r.blocks), func(s int32) bool { return r.blocks[block[s]].size > 1 })
	r.in, r.firstIn = sortByKey(r.order, n+1, func(e int32) int32 { return g.edges[e].To + 1 })
	r.firstIn = r.firstIn[1:]
	for s := range int32(n) {
		for _, e := range g.Edges(s) {
			if r.hiddenInto(e, block[s]) {
				r.states[s].inert++
			}
		}
		if r.states[s].inert == 0 {
			r.bottoms.pushBack(&r.blocks[block[s]].bottom, s)
		}
	}
	return r
}

// alone says that a state's block cannot split, so nothing about it is kept current.
func (r *splitter) alone(s int32) bool { return r.blocks[r.block[s]].size == 1 }

func (r *splitter) hiddenInto(e Edge, block int32) bool {
	return r.branching && e.Label == Tau && e.To != Error && r.block[e.To] == block
}

func (r *splitter) edgesTo(s int32) []int32 { return r.in[r.firstIn[s]:r.firstIn[s+1]] }

// run splits until the partition is a bisimulation, or is good enough.
func (r *splitter) run(ctx context.Context, enough func() bool) error {
	for check := 0; !enough(); r.work++ {
		if r.work >= check {
			check = r.work + 1<<12
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
		if b, ok := r.takeFresh(); ok {
			r.split(b, false)
			continue
		}
		if len(r.toCheck) == 0 {
			break
		}
		block := r.toCheck[len(r.toCheck)-1]
		s := r.blocks[block].bottom
		if r.blocks[block].size == 1 || !r.states[s].unchecked {
			r.toCheck = r.toCheck[:len(r.toCheck)-1]
			continue
		}
		b, passed := r.lacking(s)
		r.work += passed
		if b != none {
			r.split(b, true)
		} else {
			r.states[s].unchecked, r.blocks[block].bottom = false, r.bottoms[s].next
		}
	}
	return nil
}

// split parts the states that can reach a bundle by inert edges from the rest of
// its block. It searches for both halves in step, and moves the one that ends first.
func (r *splitter) split(b int32, onlyUnchecked bool) {
	bundle := r.bundles[b]
	block := r.blocks[bundle.from]
	if block.size == 1 {
		return
	}
	reaching, avoiding := &r.reaching, &r.avoiding
	edges, bottom := r.order[bundle.start:bundle.end], block.bottom
	var whole *half
	for whole == nil {
		if reaching.cost < avoiding.cost {
			switch {
			case len(edges) > 0:
				r.reach(r.source[edges[0]])
				edges = edges[1:]
			case reaching.done < len(reaching.states):
				r.visitPredecessors(reaching, r.reach)
			default:
				whole = reaching
			}
			reaching.cost++
			continue
		}
		switch {
		case bottom != none && (!onlyUnchecked || r.states[bottom].unchecked):
			if !r.has(bottom, b) {
				r.add(avoiding, bottom)
			}
			if bottom = r.bottoms[bottom].next; bottom == block.bottom {
				bottom = none
			}
		case avoiding.done < len(avoiding.states):
			r.visitPredecessors(avoiding, func(s int32) { r.avoid(s, b) })
		default:
			whole = avoiding
		}
		avoiding.cost++
	}

	for _, s := range reaching.states {
		r.states[s].reaches = false
	}
	for _, s := range r.counted {
		r.states[s].waiting = 0
	}
	if n := len(whole.states); n > 0 && n < int(block.size) {
		r.move(whole.states, origin{bundle.from, bundle.label, bundle.to, whole == reaching})
	}
	r.work += 2 * whole.cost
	r.reaching, r.avoiding, r.counted = half{states: reaching.states[:0]}, half{states: avoiding.states[:0]}, r.counted[:0]
}

// add charges a half beforehand for searching on from a state, and for moving it.
func (r *splitter) add(h *half, s int32) {
	h.states = append(h.states, s)
	h.cost += len(r.g.Edges(s)) + len(r.edgesTo(s))
}

// visitPredecessors visits the inert predecessors of a half's next state.
func (r *splitter) visitPredecessors(h *half, visit func(int32)) {
	s := h.states[h.done]
	h.done++
	if !r.branching {
		return
	}
	for _, e := range r.edgesTo(s) {
		if from := r.source[e]; r.g.edges[e].Label == Tau && r.block[from] == r.block[s] {
			visit(from)
		}
	}
}

func (r *splitter) reach(s int32) {
	if !r.states[s].reaches {
		r.states[s].reaches = true
		r.add(&r.reaching, s)
	}
}

// avoid notes that one more inert edge of a state is no way to a bundle.
func (r *splitter) avoid(s, b int32) {
	state := &r.states[s]
	state.waiting++
	if state.waiting == 1 {
		r.counted = append(r.counted, s)
	}
	if state.waiting == state.inert && !r.has(s, b) {
		r.add(&r.avoiding, s)
	}
}

// move makes a new block of some states.
func (r *splitter) move(states []int32, o origin) {
	old, block := o.parent, int32(len(r.blocks))
	r.blocks = append(r.blocks, blockState{size: int32(len(states)), bottom: none, origin: o})
	r.blocks[old].size -= int32(len(states))
	r.addBlock()
	for _, s := range states {
		r.block[s] = block
		if r.states[s].inert == 0 {
			r.bottoms.remove(&r.blocks[old].bottom, s)
			r.bottoms.pushBack(&r.blocks[block].bottom, s)
			if r.states[s].unchecked {
				r.blocks[block].bottom = s
			}
		}
	}
	r.toCheck = append(r.toCheck, block)

	for _, s := range states {
		for i, e := range r.g.Edges(s) {
			r.moveSource(int32(r.g.first[s]+i), block)
			if r.hiddenInto(e, old) {
				r.loseInert(s)
			}
		}
	}
	r.settle()
	for _, s := range states {
		for _, e := range r.edgesTo(s) {
			from := r.source[e]
			if r.alone(from) {
				continue
			}
			lost := r.moveTarget(e, block)
			if r.branching && r.g.edges[e].Label == Tau && r.block[from] == old {
				r.loseInert(from)
			} else if lost && r.states[from].inert == 0 && !r.states[from].unchecked {
				r.bottoms.remove(&r.blocks[r.block[from]].bottom, from)
				r.markUnchecked(from)
			}
		}
	}
	r.settle()
}

func (r *splitter) loseInert(s int32) {
	r.states[s].inert--
	if r.states[s].inert == 0 {
		r.markUnchecked(s)
	}
}

// markUnchecked puts a bottom state at the head of its block's ring.
func (r *splitter) markUnchecked(s int32) {
	block := r.block[s]
	r.bottoms.pushBack(&r.blocks[block].bottom, s)
	r.states[s].unchecked, r.blocks[block].bottom = true, s
	r.toCheck = append(r.toCheck, block)
}
