package lts

import (
	"cmp"
	"context"
	"math"
)

// reduceWeak saturates the graph, which can be quadratic, only when cheaper means
// have done what they can, and only for the states that they have not told apart.
func reduceWeak(ctx context.Context, l *LTS, limit int) (*LTS, []int32, error) {
	q, class, err := reduce(ctx, l, Branching)
	if err != nil || !q.hidden {
		return q, class, err
	}
	pruned, err := prune(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	if pruned.Transitions() < q.Transitions() {
		var further []int32
		if q, further, err = reduce(ctx, pruned, Branching); err != nil {
			return nil, nil, err
		}
		reclassify(class, further)
	}

	f, err := collapse(ctx, q, Weak)
	if err != nil {
		return nil, nil, err
	}
	block, size, err := weakSketch(ctx, f.graph)
	if err != nil {
		return nil, nil, err
	}
	closed, err := saturate(ctx, f.graph, limit, func(s int32) bool { return size[block[s]] > 1 })
	if err != nil {
		return nil, nil, err
	}
	if block, err = refine(ctx, closed, false, block); err != nil {
		return nil, nil, err
	}
	q, further, err := f.quotient(ctx, block)
	if err != nil {
		return nil, nil, err
	}
	reclassify(class, further)
	q, err = prune(ctx, q)
	return q, class, err
}

// reclassify follows one minimisation by a further one.
func reclassify(class, further []int32) {
	for s, c := range class {
		if c >= 0 {
			class[s] = further[c]
		}
	}
}

// weakSketch partitions a collapsed graph by things that weakly bisimilar states share,
// and that tell most states of a hidden chain apart: the length of the longest
// trace, the last label that can start a trace, and the longest trace after that.
// Labels are ordered by the lowest state that has them.
func weakSketch(ctx context.Context, g *LTS) (block, size []int32, err error) {
	c, err := hiddenCycles(ctx, g, g.relabelling(Tau, Tau))
	if err != nil {
		return nil, nil, err
	}
	const endless = math.MaxInt32
	type sketch struct {
		longest int32
		last    int64 // the label, and then the length after it
	}
	sketches := make([]sketch, g.States())
	for _, s := range c.members { // successors first
		k := &sketches[s]
		for _, e := range g.Edges(s) {
			switch {
			case e.To == Error:
			case c.of(e.To) == c.of(s) || sketches[e.To].longest == endless:
				k.longest = endless
			case e.Label == Tau:
				k.longest = max(k.longest, sketches[e.To].longest)
			default:
				k.longest = max(k.longest, sketches[e.To].longest+1)
			}
		}
	}
	order := make([]int32, 2*(g.divergenceMark()+2))
	actions := int32(0) // an edge to Error is an action of its own
	blocks := make(map[sketch]int32)
	block, size = make([]int32, g.States()), make([]int32, g.States())
	for s := range int32(g.States()) {
		k := &sketches[s]
		for _, e := range g.Edges(s) {
			action, length := 2*(e.Label+1)+1, int32(0)
			if e.To != Error {
				if e.Label == Tau {
					k.last = max(k.last, sketches[e.To].last)
					continue
				}
				action, length = action-1, sketches[e.To].longest
			}
			if order[action] == 0 {
				actions++
				order[action] = actions
			}
			k.last = max(k.last, int64(order[action])<<32+int64(length))
		}
		b, ok := blocks[*k]
		if !ok {
			b = int32(len(blocks))
			blocks[*k] = b
		}
		block[s] = b
		size[b]++
	}
	return block, size, nil
}

// saturate gives the wanted states of a collapsed graph an edge for each weak step, and
// other states none. Strong bisimilarity in the result is weak bisimilarity.
func saturate(ctx context.Context, g *LTS, limit int, wanted func(state int32) bool) (*LTS, error) {
	most := math.MaxInt32 - g.States()
	if limit > 0 {
		most = min(most, max(8*min(limit, most), 64*len(g.edges), 1<<22))
	}
	b := NewBuilder(g.alphabet)
	var steps, edges []Edge
	reached := newStateSet(g)
	for s := range int32(g.States()) {
		if !wanted(s) {
			b.Add()
			continue
		}
		steps, edges = append(steps[:0], Edge{Tau, s}), edges[:0]
		reached.clear()
		reached.add(s)
		for _, t := range reached.close() {
			for _, e := range g.Edges(t) {
				switch {
				case e.Label == g.restMark():
					steps = append(steps, Edge{e.Label, t})
				case e.To == Error:
					edges = append(edges, e)
				case e.Label != Tau:
					steps = append(steps, e)
				}
			}
		}
		for rest := normalise(steps); len(rest) > 0; {
			label := rest[0].Label
			for reached.clear(); len(rest) > 0 && rest[0].Label == label; rest = rest[1:] {
				reached.add(rest[0].To)
			}
			for _, t := range reached.close() {
				edges = append(edges, Edge{label, t})
			}
			if len(b.l.edges)+len(edges) > most {
				return nil, Exceeded(cmp.Or(limit, most))
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
		}
		b.Add(edges...)
	}
	return b.LTS(), nil
}
