package lts

import (
	"context"
	"fmt"
	"slices"
)

// Reduce minimises l: it returns the smallest equivalent LTS over the same alphabet.
//
// For a bisimulation, class gives the state of the result for each state of l, and
// is negative where that is unreachable. States are numbered in the order of their
// lowest members. An edge to [Error] counts as a visible action, one for each
// label, and resting counts as a visible loop.
//
// For traces, class is nil, the result is as for [Minimise], and no state rests.
//
// The limit bounds the sets of states that traces need, and the closure of hidden
// steps that [Weak] needs. The other three never return [ErrLimit].
func Reduce(ctx context.Context, l *LTS, eq Equivalence, limit int) (quotient *LTS, class []int32, err error) {
	switch eq {
	case Strong, Branching, DivBranching:
		return reduce(ctx, l, eq)
	case Weak:
		return reduceWeak(ctx, l, limit)
	case Trace, WeakTrace:
		quotient, err = reduceTraces(ctx, l, eq, limit)
		return quotient, nil, err
	}
	return nil, nil, fmt.Errorf("unknown %v", eq)
}

// reduce is Reduce for Strong, Branching and DivBranching.
func reduce(ctx context.Context, l *LTS, eq Equivalence) (*LTS, []int32, error) {
	f, err := collapse(ctx, l, eq)
	if err != nil {
		return nil, nil, err
	}
	block, err := refine(ctx, f.graph, f.branching, make([]int32, f.graph.States()))
	if err != nil {
		return nil, nil, err
	}
	return f.quotient(ctx, block)
}

func reduceTraces(ctx context.Context, l *LTS, eq Equivalence, limit int) (q *LTS, err error) {
	q = l
	if !l.deterministic() { // sets of fewer states are smaller and fewer
		if q, _, err = reduce(ctx, l.WithoutRests(), eq.finer()); err != nil {
			return nil, err
		}
	}
	if eq == WeakTrace {
		return Minimise(ctx, q, limit)
	}
	if q, err = Minimise(ctx, q.showTau(), limit); err != nil {
		return nil, err
	}
	return q.hideTau(), nil
}

// A collapsed system is ready for partition refinement: each cycle of hidden edges is one state, and
// marks, which are edges to Error, say which states rest and which diverge.
type collapsed struct {
	source, graph *LTS
	cycles        *cycles // which give the states of the graph; nil if that is the source
	// branching says that hidden edges within a block do not count. They then all
	// lead to lower states.
	branching bool
}

// The labels of a collapsed graph's marks come after its alphabet.
func (l *LTS) restMark() int32       { return int32(len(l.alphabet)) }
func (l *LTS) divergenceMark() int32 { return int32(len(l.alphabet)) + 1 }

// node returns the state of the graph that stands for one of the source.
func (f *collapsed) node(state int32) int32 {
	if f.cycles == nil {
		return state
	}
	return f.cycles.of(state)
}

// relabelling returns the renaming for [hiddenCycles] that gives one label to all
// hidden edges, and another to all others and to marks.
func (l *LTS) relabelling(hidden, visible int32) []int32 {
	rename := slices.Repeat([]int32{visible}, int(l.divergenceMark())+2)
	rename[0] = hidden
	return rename
}

// collapse makes one state of each cycle of hidden edges, unless eq sees them.
func collapse(ctx context.Context, l *LTS, eq Equivalence) (*collapsed, error) {
	f := &collapsed{source: l, graph: l, branching: l.hidden && eq != Strong}
	if !f.branching && len(l.rests) == 0 {
		return f, nil
	}
	rename := l.relabelling(0, 0)
	if f.branching {
		rename[0] = Tau
	}
	c, err := hiddenCycles(ctx, l, rename)
	if err != nil {
		return nil, err
	}
	n := len(c.reachesError)
	b := newSizedBuilder(l.alphabet, n, len(l.edges)+len(l.rests))
	type arrival struct{ after, label int32 } // after is the state plus one
	latest := make([]arrival, n)              // edge to each state, which spares sorting most duplicates
	var edges []Edge
	var p contextPoller
	for from := range int32(n) {
		edges = edges[:0]
		diverges := false
		for _, s := range c.members[c.first[from]:c.first[from+1]] {
			if err := p.err(ctx); err != nil {
				return nil, err
			}
			for _, e := range l.Edges(s) {
				if e.To != Error {
					e.To = c.of(e.To)
					if f.branching && e == (Edge{Tau, from}) {
						diverges = true
						continue
					}
					if latest[e.To] == (arrival{from + 1, e.Label}) {
						continue
					}
					latest[e.To] = arrival{from + 1, e.Label}
				}
				edges = append(edges, e)
			}
			if l.Rests(s) {
				edges = append(edges, Edge{l.restMark(), Error})
			}
		}
		if diverges && eq == DivBranching {
			edges = append(edges, Edge{l.divergenceMark(), Error})
		}
		b.Add(edges...)
	}
	f.graph, f.cycles = b.LTS(), c
	return f, nil
}

// quotient merges the graph's states by their blocks, which must be a bisimulation.
// The lowest state of a block has no hidden edge within it, and so has all the
// edges that the block needs.
func (f *collapsed) quotient(ctx context.Context, block []int32) (*LTS, []int32, error) {
	g := f.graph
	class, err := f.source.reachable(ctx)
	if err != nil {
		return nil, nil, err
	}
	number := slices.Repeat([]int32{-1}, len(block))
	n := int32(0)
	for s, reached := range class {
		if reached < 0 {
			continue
		}
		b := block[f.node(int32(s))]
		if number[b] < 0 {
			number[b] = n
			n++
		}
		class[s] = number[b]
	}
	lowest := make([]int32, n)
	for s := int32(len(block)) - 1; s >= 0; s-- {
		if block[s] = number[block[s]]; block[s] >= 0 {
			lowest[block[s]] = s
		}
	}
	size := 0
	for _, s := range lowest {
		size += len(g.Edges(s))
	}

	b := newSizedBuilder(g.alphabet, int(n), size)
	var edges []Edge
	var p contextPoller
	for from, s := range lowest {
		if err := p.err(ctx); err != nil {
			return nil, nil, err
		}
		edges = edges[:0]
		rests := false
		for _, e := range g.Edges(s) {
			switch {
			case e.To != Error:
				edges = append(edges, Edge{e.Label, block[e.To]})
			case e.Label == g.restMark():
				rests = true
			case e.Label == g.divergenceMark():
				edges = append(edges, Edge{Tau, int32(from)})
			default:
				edges = append(edges, e)
			}
		}
		b.Add(edges...)
		if rests {
			b.Rest()
		}
	}
	return b.LTS(), class, nil
}

// reachable returns 0 for each state that a path leads to, and -1 for any other.
func (l *LTS) reachable(ctx context.Context) ([]int32, error) {
	reached := slices.Repeat([]int32{-1}, l.States())
	reached[0] = 0
	var behind []int32 // the pass reads memory in order, but for these
	var p contextPoller
	for at := range int32(l.States()) {
		if reached[at] < 0 {
			continue
		}
		for behind = append(behind, at); len(behind) > 0; {
			if err := p.err(ctx); err != nil {
				return nil, err
			}
			s := behind[len(behind)-1]
			behind = behind[:len(behind)-1]
			for _, e := range l.Edges(s) {
				if e.To != Error && reached[e.To] < 0 {
					reached[e.To] = 0
					if e.To < at {
						behind = append(behind, e.To)
					}
				}
			}
		}
	}
	return reached, nil
}
