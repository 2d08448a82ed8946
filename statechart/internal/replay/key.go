package replay

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// This file tests a key. What a key leaves out is mostly a flag, which one call sets and a distant one
// reads, or a counter, which shows only after many rounds of a loop. Each has a test of its own.

// The bounds of the tests.
const (
	mostDepth  = 10
	walks      = 200
	walkLength = 200
)

// shortLoops are the numbers of rounds that are all tried.
var shortLoops = []int{2, 3, 4, 5, 6, 7, 8, 9, 10}

// longLoops returns numbers of rounds just beyond the limits that programs tend to have. A larger budget has more.
func longLoops(budget int) []int {
	rounds := []int{20, 130, 1100}
	for limit := 10_000; limit <= budget/1000; limit *= 10 {
		rounds = append(rounds, limit+limit/10)
	}
	return rounds
}

// A merge is an edge to a state that was first reached in another way.
type merge struct {
	from int
	Edge
}

func (g *Graph) merges() (list []merge) {
	for from, s := range g.States {
		for _, e := range s.Edges {
			if e.To != vm.None && (g.States[e.To].parent != from || g.States[e.To].event != e.Event) {
				list = append(list, merge{from, e})
			}
		}
	}
	return list
}

func (g *Graph) wayThrough(m merge) []int { return slices.Clip(append(g.wayTo(m.from), m.Event)) }

// errSpent ends a test that has used its share of the budget.
var errSpent = errors.New("the budget is spent")

// testKey runs the tests, and notes how far they have got.
func (r *runner) testKey() error {
	merges, err := r.testEachMerge()
	if err != nil {
		return err
	}
	if len(merges) == 0 {
		r.Tested = "that " + r.Name + " always answers the same calls alike"
		return nil
	}

	// reach runs a test at each size in turn, within a share of the budget, and returns the last that it has passed.
	reach := func(share int, sizes []int, test func(m merge, size int) error) (passed int) {
		r.allow(r.Budget / share)
		for _, size := range sizes {
			for _, m := range merges {
				if err != nil {
					return passed
				}
				if err = test(m, size); errors.Is(err, errSpent) {
					err = nil
					return passed
				}
			}
			passed = size
		}
		return passed
	}
	var depths []int
	for depth := 2; depth <= mostDepth; depth++ {
		depths = append(depths, depth)
	}
	depth := max(1, reach(20, depths, r.testSequences))
	distant := reach(10, []int{1}, func(m merge, _ int) error { return r.testEdges(r.wayThrough(m), nil, m.To) })
	bare := reach(10, longLoops(r.Budget), r.testLoop)
	rounds := reach(5, slices.Concat(shortLoops, longLoops(r.Budget)), r.testLoopAndEdges)
	if err != nil {
		return err
	}
	walked, err := r.testWalks()

	tests := []string{"every call after each merge"}
	if depth > 1 {
		tests[0] = fmt.Sprintf("all sequences of %d calls after each merge", depth)
	}
	if distant > 0 {
		tests = append(tests, "a way to each later edge")
	}
	if rounds > 0 {
		tests = append(tests, fmt.Sprintf("loops of up to %d rounds", rounds))
	}
	if bare > rounds {
		tests = append(tests, fmt.Sprintf("loops of %d rounds with nothing after them", bare))
	}
	r.Tested = fmt.Sprintf("that the key of %s merges only states that behave alike, by %s and %d random walks", r.Name, strings.Join(tests, ", "), walked)
	return err
}

// testEachMerge tries one more call after each merge, and returns those that pass. Any that the budget
// does not reach becomes unknown: no verdict rests on a merge that has not been tested.
func (r *runner) testEachMerge() ([]merge, error) {
	r.allow(r.Budget - int(r.calls.Load()))
	merges := r.merges()
	for i, m := range merges {
		err := r.testSequences(m, 1)
		if err == nil {
			continue
		} else if !errors.Is(err, errSpent) {
			return nil, err
		}
		for _, m := range merges[i:] {
			edges := r.States[m.from].Edges
			edges[slices.Index(edges, m.Edge)].To = vm.None
		}
		return merges[:i], nil
	}
	return merges, nil
}

// test runs a word. Only its rest is looked at, as its start has been run before.
func (r *runner) test(start, rest []int) error {
	if r.spent() {
		return errSpent
	}
	if d, err := r.run(start, rest); d == nil {
		return err
	}
	return r.explain(slices.Clone(r.word))
}

// testSequences runs all sequences of so many calls after a merge, and those that end sooner.
func (r *runner) testSequences(m merge, depth int) error {
	start := r.wayThrough(m)
	var extend func(rest []int, state int) error
	extend = func(rest []int, state int) error {
		extended := false
		if state != vm.None && len(rest) < depth {
			for _, e := range r.States[state].Edges {
				if e.Unknown() {
					continue
				}
				extended = true
				if err := extend(append(rest, e.Event), e.To); err != nil {
					return err
				}
			}
		}
		if extended {
			return nil
		}
		return r.test(start, rest)
	}
	return extend(nil, m.To)
}

// paths yields each edge that can be reached from a state, with a shortest word that ends in it.
func (r *runner) paths(state int) iter.Seq2[Edge, []int] {
	return func(yield func(Edge, []int) bool) {
		ways := map[int][]int{state: nil}
		for queue := []int{state}; len(queue) > 0; queue = queue[1:] {
			r.limit-- // in a large graph, this is as much work as the calls
			for _, e := range r.States[queue[0]].Edges {
				if e.Unknown() {
					continue
				}
				word := append(slices.Clip(ways[queue[0]]), e.Event)
				if !yield(e, word) {
					return
				}
				if _, met := ways[e.To]; !met && e.To != vm.None {
					ways[e.To] = word
					queue = append(queue, e.To)
				}
			}
		}
	}
}

// testEdges runs a word that ends in a state, and then goes to each edge in turn.
func (r *runner) testEdges(start, rest []int, state int) error {
	for _, path := range r.paths(state) {
		if err := r.test(start, slices.Concat(rest, path)); err != nil {
			return err
		}
	}
	return nil
}

// loop returns so many rounds of the shortest cycle that ends in a merge, or nil. Every cycle has a merge.
func (r *runner) loop(m merge, rounds int) ([]int, error) {
	if m.To == m.from {
		return slices.Repeat([]int{m.Event}, rounds-1), nil
	}
	for e, path := range r.paths(m.To) {
		if r.spent() {
			return nil, errSpent
		}
		if e.To == m.from {
			return slices.Repeat(slices.Concat(path, []int{m.Event}), rounds-1), nil
		}
	}
	return nil, nil
}

func (r *runner) testLoop(m merge, rounds int) error {
	rest, err := r.loop(m, rounds)
	if rest == nil {
		return err
	}
	return r.test(r.wayThrough(m), rest)
}

func (r *runner) testLoopAndEdges(m merge, rounds int) error {
	rest, err := r.loop(m, rounds)
	if rest == nil {
		return err
	}
	return r.testEdges(r.wayThrough(m), rest, m.To)
}

// testWalks returns how many random walks have passed. Each favours some events and neglects others, so
// that counters reach high values.
func (r *runner) testWalks() (walked int, err error) {
	r.allow(r.Budget / 10)
	random := rand.New(rand.NewPCG(1, 2))
	weights := make([]int, len(r.Events))
	for ; walked < walks; walked++ {
		for event := range weights {
			weights[event] = 1 << (4 * random.IntN(3))
		}
		var word []int
		for state := 0; state != vm.None && len(word) < walkLength; {
			e, ok := r.pick(state, weights, random)
			if !ok {
				break
			}
			word = append(word, e.Event)
			state = e.To
		}
		if err = r.test(nil, word); errors.Is(err, errSpent) {
			return walked, nil
		} else if err != nil {
			return walked, err
		}
	}
	return walked, nil
}

// pick draws a known edge. One that ends the walk is rare.
func (r *runner) pick(state int, weights []int, random *rand.Rand) (picked Edge, ok bool) {
	total := 0
	for _, e := range r.States[state].Edges {
		if e.Unknown() {
			continue
		}
		weight := weights[e.Event]
		if e.To != vm.None && len(r.States[e.To].Edges) > 0 {
			weight *= 16
		}
		total += weight
		if random.IntN(total) < weight {
			picked = e
		}
	}
	return picked, total > 0
}
