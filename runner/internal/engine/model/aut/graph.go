package aut

import (
	"math"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// mostTransitions keeps the numbers of states within an int32.
const mostTransitions = math.MaxInt32/2 - 1

// A graph collects transitions. It allocates as they arrive, since the header's counts may be wrong.
type graph struct {
	header
	sparse map[int64]int32 // the states that have appeared, unless they keep their numbers

	alphabet          []string
	labels, spellings map[string]int32

	edges []lts.Edge
	runs  []run
}

// A run is a series of edges from one state.
type run struct{ from, length int32 }

func newGraph(h header) *graph {
	g := &graph{header: h, labels: map[string]int32{"i": lts.Tau, "tau": lts.Tau}, spellings: map[string]int32{}}
	if h.states > 2*min(h.transitions, mostTransitions)+1 {
		g.sparse = map[int64]int32{h.initial: 0}
	}
	return g
}

func (g *graph) label(spelling, name string) int32 {
	label, ok := g.labels[name]
	if !ok {
		label = int32(len(g.alphabet))
		g.labels[name] = label
		g.alphabet = append(g.alphabet, name)
	}
	g.spellings[spelling] = label
	return label
}

func (g *graph) state(number int64) int32 {
	switch {
	case g.sparse != nil:
		s, ok := g.sparse[number]
		if !ok {
			s = int32(len(g.sparse))
			g.sparse[number] = s
		}
		return s
	case number == g.initial:
		return 0
	case number == 0:
		return int32(g.initial)
	}
	return int32(number)
}

func (g *graph) add(from int64, label int32, to int64) {
	if n := len(g.edges); n == cap(g.edges) {
		// Grow eightfold, by steps that end at the header's number exactly.
		size := g.transitions
		for size/8 > int64(n) {
			size /= 8
		}
		g.edges = append(make([]lts.Edge, 0, size), g.edges...)
	}
	s := g.state(from)
	if n := len(g.runs); n == 0 || g.runs[n-1].from != s {
		if n == cap(g.runs) {
			g.runs = slices.Grow(g.runs, n)
		}
		g.runs = append(g.runs, run{from: s})
	}
	g.runs[len(g.runs)-1].length++
	g.edges = append(g.edges, lts.Edge{Label: label, To: g.state(to)})
}

func (g *graph) lts() *lts.LTS {
	if g.sparse != nil {
		g.states = int64(len(g.sparse))
	}
	first := make([]int, g.states+1)
	for _, r := range g.runs {
		first[r.from+1] += int(r.length)
	}
	for s := range g.states {
		first[s+1] += first[s]
	}
	if !slices.IsSortedFunc(g.runs, func(x, y run) int { return int(x.from - y.from) }) {
		sorted := make([]lts.Edge, len(g.edges))
		next := slices.Clone(first)
		for _, r := range g.runs {
			next[r.from] += copy(sorted[next[r.from]:], g.edges[:r.length])
			g.edges = g.edges[r.length:]
		}
		g.edges = sorted
	}
	if label, ok := g.labels[errorLabel]; ok {
		first = g.restoreErrors(first, label)
	}
	return lts.Adopt(g.alphabet, first, g.edges)
}

// restoreErrors turns each state whose only edge is a loop with this label into
// [lts.Error], and returns where the edges of the remaining states start.
func (g *graph) restoreErrors(first []int, label int32) []int {
	number := make([]int32, g.states)
	kept := int32(0)
	for s := range number {
		own := g.edges[first[s]:first[s+1]]
		loop := lts.Edge{Label: label, To: int32(s)}
		if len(own) > 0 && !slices.ContainsFunc(own, func(e lts.Edge) bool { return e != loop }) {
			number[s] = lts.Error
		} else {
			number[s] = kept
			kept++
		}
	}
	edges, starts := g.edges[:0], first[:0]
	for s, n := range number {
		own := g.edges[first[s]:first[s+1]]
		if n != lts.Error || s == 0 {
			starts = append(starts, len(edges))
		}
		if n == lts.Error && s == 0 { // the system fails at once, and the rest is unreachable
			edges = append(edges, lts.Edge{Label: lts.Tau, To: lts.Error})
			break
		}
		for i := 0; i < len(own) && n != lts.Error; i++ {
			edges = append(edges, lts.Edge{Label: own[i].Label, To: number[own[i].To]})
		}
	}
	g.edges = edges
	if !slices.ContainsFunc(edges, func(e lts.Edge) bool { return e.Label == label }) {
		g.alphabet = slices.Delete(g.alphabet, int(label), int(label)+1)
		for i := range edges {
			if edges[i].Label > label {
				edges[i].Label--
			}
		}
	}
	return append(starts, len(edges))
}
