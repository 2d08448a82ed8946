package lts

import (
	"context"
	"slices"
)

// Minimise returns the smallest deterministic LTS with the same language and the
// same shortest words to [Error]. States are numbered by their shortest words,
// and words of one length by the names of their labels, so equal inputs in that
// sense give identical results.
//
// After [Determinise] it is minimisation by [Strong], and takes near-linear time.
func Minimise(ctx context.Context, l *LTS, limit int) (*LTS, error) {
	l, err := Determinise(ctx, l, limit)
	if err != nil || l.Fails() {
		return l, err
	}
	block, err := refine(ctx, l, false, make([]int32, l.States()))
	if err != nil {
		return nil, err
	}
	return numberBlocks(l, block), nil
}

// numberBlocks numbers the blocks breadth first, taking labels by name.
func numberBlocks(l *LTS, block []int32) *LTS {
	rank := indices(l.alphabet, slices.Sorted(slices.Values(l.alphabet)))
	number := make([]int32, len(block)) // plus one
	number[block[0]] = 1
	b := NewBuilder(l.alphabet)
	var edges, fresh []Edge
	for i, queue := 0, []int32{0}; i < len(queue); i++ {
		edges, fresh = append(edges[:0], l.Edges(queue[i])...), fresh[:0]
		for _, e := range edges {
			if e.To != Error && number[block[e.To]] == 0 {
				fresh = append(fresh, e)
			}
		}
		slices.SortFunc(fresh, func(x, y Edge) int { return int(rank[x.Label] - rank[y.Label]) })
		for _, e := range fresh {
			if number[block[e.To]] == 0 {
				queue = append(queue, e.To)
				number[block[e.To]] = int32(len(queue))
			}
		}
		for j, e := range edges {
			if e.To != Error {
				edges[j].To = number[block[e.To]] - 1
			}
		}
		b.Add(edges...)
	}
	return b.LTS()
}
