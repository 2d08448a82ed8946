package proof

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// This file checks a premise of a claim. It has a product and a partition refinement of its own, which
// are as plain as can be, so that a defect in those that find a proof cannot also pass it.

// An edgeLists is a graph, as the edges of each state.
type edgeLists [][]lts.Edge

// isMinimalProduct reports whether a guarantee is equivalent to the product of some operands, in which
// the labels that it lacks are hidden, and has no two equivalent states.
func isMinimalProduct(ctx context.Context, operands []*lts.LTS, guarantee *lts.LTS, limit int) (states int, is bool, err error) {
	g, err := compose(ctx, operands, guarantee.Alphabet(), limit)
	if err != nil || Fallible(guarantee) {
		return len(g), false, err
	}
	states = len(g)
	for s := range int32(guarantee.States()) {
		edges := slices.Clone(guarantee.Edges(s))
		for i := range edges {
			edges[i].To += int32(states)
		}
		g = append(g, edges)
	}
	class, err := g.classes(ctx)
	if err != nil {
		return states, false, err
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(class[states:])))
	return states, class[0] == class[states] && len(distinct) == guarantee.States(), nil
}

// compose returns the product of some graphs, over the labels of an alphabet.
func compose(ctx context.Context, operands []*lts.LTS, alphabet []string, limit int) (g edgeLists, err error) {
	type party struct {
		operand int
		label   int32
	}
	parties, shown := map[string][]party{}, map[string]int32{}
	for i, o := range operands {
		for label, name := range o.Alphabet() {
			parties[name], shown[name] = append(parties[name], party{i, int32(label)}), lts.Tau
		}
	}
	for label, name := range alphabet {
		shown[name] = int32(label)
	}

	var tuples [][]int32
	var key []byte
	numbers := map[string]int32{}
	number := func(tuple []int32) int32 {
		key = key[:0]
		for _, s := range tuple {
			key = binary.AppendVarint(key, int64(s))
		}
		n, known := numbers[string(key)]
		if !known {
			n = int32(len(tuples))
			numbers[string(key)], tuples = n, append(tuples, slices.Clone(tuple))
		}
		return n
	}
	var edges []lts.Edge
	// join adds an edge for each way in which the remaining parties can take their labels.
	var join func(tuple []int32, label int32, remaining []party)
	join = func(tuple []int32, label int32, remaining []party) {
		if len(remaining) == 0 {
			edges = append(edges, lts.Edge{Label: label, To: number(tuple)})
			return
		}
		p := remaining[0]
		from := tuple[p.operand]
		for _, e := range operands[p.operand].On(from, p.label) {
			tuple[p.operand] = e.To
			join(tuple, label, remaining[1:])
		}
		tuple[p.operand] = from
	}
	for number(make([]int32, len(operands))); len(g) < len(tuples); g, edges = append(g, edges), nil {
		if limit > 0 && len(tuples) > limit {
			return g, lts.Exceeded(limit)
		} else if ctx.Err() != nil {
			return g, ctx.Err()
		}
		tuple := tuples[len(g)]
		for i, o := range operands {
			join(tuple, lts.Tau, []party{{i, lts.Tau}})
			last := int32(lts.Tau)
			for _, e := range o.Edges(tuple[i]) {
				if e.Label == last {
					continue
				}
				last = e.Label
				if name := o.Alphabet()[e.Label]; parties[name][0].operand == i {
					join(tuple, shown[name], parties[name])
				}
			}
		}
	}
	return g, nil
}

// classes numbers the states alike that are equivalent under divergence-preserving branching
// bisimulation. A hidden edge within a class is inert. Two states stay in one class while inert
// edges lead them to the same ways out of it, and go on for ever from both or from neither.
func (g edgeLists) classes(ctx context.Context) ([]int32, error) {
	class := make([]int32, len(g))
	for count := 1; ctx.Err() == nil; {
		inert, ways := make([][]int32, len(g)), map[lts.Edge][]int32{} // both give the sources
		for s, edges := range g {
			for _, e := range edges {
				if e.Label == lts.Tau && class[e.To] == class[s] {
					inert[e.To] = append(inert[e.To], int32(s))
				} else {
					way := lts.Edge{Label: e.Label, To: class[e.To]}
					ways[way] = append(ways[way], int32(s))
				}
			}
		}
		ways[lts.Edge{Label: lts.Tau, To: -1}] = diverging(inert)

		// Each way moves the states that reach it to new classes, which are numbered from fresh on.
		next, fresh := slices.Clone(class), int32(count)
		for _, reach := range ways {
			first, moved := fresh, map[int32]int32{}
			for i := 0; i < len(reach); i++ {
				s := reach[i]
				if next[s] >= first {
					continue
				}
				if moved[next[s]] == 0 {
					moved[next[s]] = fresh
					fresh++
				}
				next[s], reach = moved[next[s]], append(reach, inert[s]...)
			}
		}
		numbers := make([]int32, fresh) // plus one
		before := count
		count = 0
		for s, c := range next {
			if numbers[c] == 0 {
				count++
				numbers[c] = int32(count)
			}
			class[s] = numbers[c] - 1
		}
		if count == before {
			return class, nil
		}
	}
	return nil, ctx.Err()
}

// diverging returns the states from which a path is endless, given the sources of the edges into each.
func diverging(sources [][]int32) (states []int32) {
	out := make([]int, len(sources)) // edges that are not known to lead to an end
	for _, from := range sources {
		for _, s := range from {
			out[s]++
		}
	}
	var ends []int32
	for s, n := range out {
		if n == 0 {
			ends = append(ends, int32(s))
		}
	}
	for i := 0; i < len(ends); i++ {
		for _, s := range sources[ends[i]] {
			if out[s]--; out[s] == 0 {
				ends = append(ends, s)
			}
		}
	}
	for s, n := range out {
		if n > 0 {
			states = append(states, int32(s))
		}
	}
	return states
}
