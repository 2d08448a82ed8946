package lts

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A Difference is something that one of two systems has and the other lacks: a
// formula if Formula is not empty, and otherwise a trace.
type Difference struct {
	// First says that the first system has it. Otherwise the second does.
	First bool
	// Trace is a shortest distinguishing trace. Under [Strong] and [Trace] it has
	// vm.Tau for each hidden step. It is empty only together with Error.
	Trace []string
	// Error says that what the one system has is a way to [Error] by this trace.
	Error bool
	// Formula is in Hennessy-Milner logic, with the modalities that the equivalence
	// preserves. Further lines define the names of its parts.
	Formula string
}

// Compare returns nil if the systems are equivalent, and otherwise how they differ.
// It matches labels by name, and ignores unused labels and which states rest. The
// limit is as for [Reduce].
//
// Under a bisimulation it gives a formula if the traces agree, or if it would take
// much more than linear time to find out.
func Compare(ctx context.Context, a, b *LTS, eq Equivalence, limit int) (*Difference, error) {
	if eq < Strong || eq > WeakTrace {
		return nil, fmt.Errorf("unknown %v", eq)
	}
	p := newPair(a, b)
	if err := p.reduce(ctx, eq.finer(), limit); err != nil || p.same() {
		return nil, err
	}
	search := traceSearch{limit: limit, apart: func(x, y wordOutcome) bool { return x != y }}
	if !eq.isBisimulation() {
		return search.difference(ctx, p, eq)
	}
	search.limit, search.effort = 0, 1<<22+8*(p.l.States()+p.l.Transitions())
	if d, err := search.difference(ctx, p, eq); d != nil || err != nil && !errors.Is(err, ErrLimit) {
		return d, err
	}
	if eq == Weak {
		if err := p.reduce(ctx, Weak, limit); err != nil || p.same() {
			return nil, err
		}
	}
	return explain(ctx, p, eq, limit)
}

// Includes returns nil if every trace of a is one of b, and leads to [Error] in
// both or in neither. The equivalence must be [Trace] or [WeakTrace]. The difference
// is the first system's, unless it is a trace of a that leads to Error only in b.
func Includes(ctx context.Context, a, b *LTS, eq Equivalence, limit int) (*Difference, error) {
	if eq != Trace && eq != WeakTrace {
		return nil, fmt.Errorf("inclusion needs the equivalence trace or weaktrace, not %v", eq)
	}
	p := newPair(a, b)
	if err := p.reduce(ctx, eq.finer(), limit); err != nil {
		return nil, err
	}
	return traceSearch{limit: limit, apart: func(x, y wordOutcome) bool { return x != stuck && x != y }}.difference(ctx, p, eq)
}

// A pair is two systems as two states of one.
type pair struct {
	l     *LTS
	roots [2]int32
}

// newPair sets two systems side by side, after a state that keeps both reachable.
func newPair(a, b *LTS) *pair {
	alphabet := slices.Clone(a.alphabet)
	rename := append([]int32{Tau}, indices(b.alphabet, a.alphabet)...)
	for i, label := range b.alphabet {
		if rename[i+1] == Tau {
			rename[i+1] = int32(len(alphabet))
			alphabet = append(alphabet, label)
		}
	}
	roots := [2]int32{1, 1 + int32(a.States())}
	both := newSizedBuilder(alphabet, 1+a.States()+b.States(), 2+len(a.edges)+len(b.edges))
	both.Add(Edge{Tau, roots[0]}, Edge{Tau, roots[1]})
	var edges []Edge
	for side, l := range []*LTS{a, b} {
		for s := range int32(l.States()) {
			edges = edges[:0]
			for _, e := range l.Edges(s) {
				if e.To != Error {
					e.To += roots[side]
				}
				if side == 1 {
					e.Label = rename[e.Label+1]
				}
				edges = append(edges, e)
			}
			both.Add(edges...)
		}
	}
	return &pair{both.LTS(), roots}
}

func (p *pair) same() bool { return p.roots[0] == p.roots[1] }

func (p *pair) reduce(ctx context.Context, bisimulation Equivalence, limit int) error {
	q, class, err := Reduce(ctx, p.l, bisimulation, limit)
	if err == nil {
		*p = pair{q, [2]int32{class[p.roots[0]], class[p.roots[1]]}}
	}
	return err
}
