package vm

import (
	"errors"
	"slices"
)

// A lasso is the index of the model's successor to take at each step. The last steps are a loop.
type lasso struct {
	path []int
	loop int
	// busy, with fair choice, has the parts that step in the set which the run never leaves. The
	// loop shows only some of that set.
	busy bitset
}

// spareWork is how many edges may be looked at for the sake of a shorter lasso.
const spareWork = 1 << 20

var errNoLasso = errors.New("internal error: a cycle that violates the formula was not found again")

// A router finds shortest paths in a graph.
type router struct {
	*cycleGraph
	sets    []int32
	reached []arrival // by state
	round   int32
	queue   []int32
	work    int
}

// An arrival is how a state was first reached in some round.
type arrival struct {
	round, from int32
	edge        *cycleEdge
}

// lasso returns a short violation from state 0. To find a shortest is NP-hard.
func (g *cycleGraph) lasso() (*lasso, error) {
	sets, found, err := g.violating()
	if err != nil {
		return nil, err
	} else if !found {
		return nil, errNoLasso
	}
	r := &router{cycleGraph: g, sets: sets, reached: make([]arrival, g.len())}
	var best []*cycleEdge
	l, tried := &lasso{}, map[int32]bool{}
	// try makes a lasso whose loop begins at a state. It reports false if the way there is too long.
	try := func(s int32) (near bool) {
		if tried[s] || err != nil {
			return err == nil
		}
		tried[s] = true
		var stem, loop []*cycleEdge
		if s != 0 {
			stem = r.path(0, None, func(e *cycleEdge) bool { return e.to == s })
		}
		if best != nil && len(stem)+1 >= len(best) {
			return false
		}
		if loop, err = r.loop(s); best == nil || len(stem)+len(loop) < len(best) {
			best, l.loop = append(stem, loop...), len(loop)
		}
		return err == nil
	}
	for s := int32(0); int(s) < g.len() && (best == nil || r.work < spareWork); s++ {
		if sets[s] != None && !try(s) {
			break
		}
	}
	// A loop that begins near the start may go far for its duties, and a shorter one may begin there.
	r.work = 0
	for _, e := range best[len(best)-l.loop:] {
		if r.work < spareWork {
			try(e.to)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, e := range best {
		l.path = append(l.path, int(e.step))
	}
	if g.b.space.claim.property.Choice {
		l.busy = r.busy(sets[best[len(best)-1].to])
	}
	return l, nil
}

// loop returns a violating cycle through a state. It always goes to the nearest unmet duty.
func (r *router) loop(start int32) (loop []*cycleEdge, err error) {
	sum, more := slices.Clone(r.at(r.states, int(start))), make(tally, 2*r.words)
	helps := func(e *cycleEdge) bool {
		copy(more, r.at(r.states, int(e.to)))
		r.addEdge(more, e.mark)
		for i := range r.words {
			if more[i]&sum.unmet(i) != 0 && (i > 0 || more[0]&sum.unmet(0) != hasEdge) {
				return true
			}
		}
		return false
	}
	for at := start; at != start || !sum.met(); {
		if r.e.stop.Load() {
			return nil, errStopped
		}
		copy(more, sum)
		more[0] |= hasEdge
		wanted, returns := helps, func(e *cycleEdge) bool { return e.to == start }
		if more.met() {
			wanted = returns
		}
		// An edge that also closes the loop is best.
		var path []*cycleEdge
		for i, edges := 0, r.from(at); i < len(edges) && path == nil; i++ {
			if e := &edges[i]; returns(e) && wanted(e) {
				path = []*cycleEdge{e}
			}
		}
		if path == nil {
			path = r.path(at, r.sets[start], wanted)
		}
		if path == nil {
			return nil, errNoLasso
		}
		for _, e := range path {
			at = e.to
			sum.add(r.at(r.states, int(at)))
			r.addEdge(sum, e.mark)
		}
		loop = append(loop, path...)
	}
	return loop, nil
}

// path returns a shortest path whose last edge is wanted. It stays in a set, unless that is None.
func (r *router) path(from, set int32, wanted func(*cycleEdge) bool) []*cycleEdge {
	r.round++
	r.reached[from], r.queue = arrival{round: r.round}, append(r.queue[:0], from)
	for next := 0; next < len(r.queue); next++ {
		s := r.queue[next]
		edges := r.from(s)
		r.work += len(edges)
		for i := range edges {
			switch e := &edges[i]; {
			case set != None && r.sets[e.to] != set:
			case wanted(e):
				path := []*cycleEdge{e}
				for ; s != from; s = r.reached[s].from {
					path = append(path, r.reached[s].edge)
				}
				slices.Reverse(path)
				return path
			case r.reached[e.to].round != r.round:
				r.reached[e.to], r.queue = arrival{r.round, s, e}, append(r.queue, e.to)
			}
		}
	}
	return nil
}

// busy returns the parts that take a step within a set.
func (r *router) busy(set int32) bitset {
	parts := make(bitset, (len(r.e.parts)+63)/64)
	for s, own := range r.sets {
		for _, e := range r.from(int32(s)) {
			if own != set || r.sets[e.to] != set || e.action < 0 {
				continue
			}
			a := &r.e.actions[e.action]
			for _, p := range a.parties {
				if !slices.Contains(a.asked, p.part) {
					parts.set(p.part)
				}
			}
		}
	}
	return parts
}
