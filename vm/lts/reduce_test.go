package lts

import (
	"math/rand/v2"
	"slices"
	"testing"
)

var bisimulations = []Equivalence{Strong, Branching, DivBranching, Weak}

// varied returns a small LTS, with habits of its own that make equal states likely.
func varied(r *rand.Rand, alphabet []string, states int) *LTS {
	n, labels := 1+r.IntN(states), 1+r.IntN(len(alphabet))
	degree, hidden, forward, marks := 2+r.IntN(3), r.IntN(7), r.IntN(2) == 0, r.IntN(3) == 0
	b := NewBuilder(alphabet)
	for s := range n {
		var edges []Edge
		for range r.IntN(degree) + min(1, n-1-s) {
			e := Edge{int32(r.IntN(labels)), int32(r.IntN(n))}
			if r.IntN(10) < hidden {
				e.Label = Tau
			}
			if forward && r.IntN(12) > 0 {
				e.To = int32(min(s+1+r.IntN(3), n-1))
			}
			if marks && r.IntN(10) == 0 {
				e.To = Error
			}
			edges = append(edges, e)
		}
		b.Add(edges...)
		if marks && r.IntN(4) == 0 {
			b.Rest()
		}
	}
	return b.LTS()
}

// mutant returns much the same LTS: some states have a copy, which shares their
// edges out and in, and may have another target on one. The alphabet is reversed.
func mutant(r *rand.Rand, l *LTS) *LTS {
	alphabet, n := slices.Clone(l.alphabet), int32(l.States())
	slices.Reverse(alphabet)
	b := NewBuilder(alphabet)
	for s := range 2 * n {
		var edges []Edge
		for _, e := range l.Edges(s % n) {
			if e.Label != Tau {
				e.Label = int32(len(alphabet)) - 1 - e.Label
			}
			if e.To != Error {
				e.To += n * r.Int32N(2)
			}
			edges = append(edges, e)
			if r.Int32N(2*n) == 0 {
				edges = append(edges, Edge{e.Label, r.Int32N(2 * n)})
			}
		}
		if s >= n && r.Int32N(n) == 0 {
			edges = append(edges[:r.IntN(len(edges)+1)], Edge{Tau, s - n})
		}
		b.Add(edges...)
	}
	return b.LTS()
}

func TestReduceAgreesWithTheDefinitions(t *testing.T) {
	for seed := range sized[uint64](1200, 300) {
		l := varied(rand.New(rand.NewPCG(seed, 4)), []string{"a", "b"}, 9)
		reached := map[int32]bool{0: true}
		for range l.States() {
			for s := range reached {
				for _, e := range l.Edges(s) {
					reached[max(e.To, 0)] = true
				}
			}
		}
		for _, eq := range bisimulations {
			q, class, err := Reduce(t.Context(), l, eq, 0)
			if err != nil {
				t.Fatal(err)
			}
			var g naive
			before, after := g.include(l), g.include(q)
			related := g.bisimilarity(eq)
			if class[0] != 0 || int(slices.Max(class))+1 != q.States() {
				t.Fatalf("seed %d, %v: classes %v for %d states", seed, eq, class, q.States())
			}
			for s, c := range class {
				if reached[int32(s)] != (c >= 0) || c >= 0 && l.Rests(int32(s)) && !q.Rests(c) {
					t.Fatalf("seed %d, %v: state %d of %v has class %d of %v", seed, eq, s, l, c, q)
				}
				for other := range q.States() {
					if c >= 0 && related[before+s][after+other] != (other == int(c)) {
						t.Fatalf("seed %d, %v: state %d of %v has class %d of %v; see %d", seed, eq, s, l, c, q, other)
					}
				}
			}
			if again, _, _ := Reduce(t.Context(), q, eq, 0); !slices.Equal(again.edges, q.edges) {
				t.Fatalf("seed %d, %v: %v reduces further to %v", seed, eq, q, again)
			}
		}
		for _, eq := range []Equivalence{Trace, WeakTrace} {
			q, class, err := Reduce(t.Context(), l, eq, 0)
			if err != nil || class != nil {
				t.Fatal(class, err)
			}
			var g naive
			s, u := g.include(l), g.include(q)
			if g.shortestApart(eq, s, u, l.alphabet, unequal) >= 0 || mooreClasses(q) != q.States() ||
				!q.showTau().deterministic() || eq == WeakTrace && q.hidden && !q.Fails() {
				t.Fatalf("seed %d, %v: %v became %v", seed, eq, l, q)
			}
		}
	}
}

func unequal(x, y wordOutcome) bool { return x != y }

// Small graphs never get as far as the splitter, so it is held to the rounds here.
func TestSplitterAgreesWithRounds(t *testing.T) {
	ctx := t.Context()
	for seed := range sized[uint64](1000, 200) {
		r := rand.New(rand.NewPCG(seed, 5))
		l := mutant(r, varied(r, []string{"a", "b", "c"}, 60))
		if seed%8 == 0 {
			l = mutant(r, withHubs(r, l))
		}
		for _, eq := range []Equivalence{Strong, DivBranching} {
			f := must(collapse(ctx, l, eq))
			rounds := newRounds(f.graph, f.branching, make([]int32, f.graph.States()))
			for i := 0; i < int(seed%3); i++ {
				must(rounds.run(ctx))
			}
			s := newSplitter(f.graph, f.branching, slices.Clone(rounds.block))
			if err := s.run(ctx, func() bool { return false }); err != nil {
				t.Fatal(err)
			}
			for must(rounds.run(ctx)) {
			}
			if !slices.Equal(canonical(s.block), canonical(rounds.block)) {
				t.Fatalf("seed %d, %v: %v and %v", seed, eq, canonical(s.block), canonical(rounds.block))
			}
		}
	}
}

// withHubs gives some states more edges than a splitter scans.
func withHubs(r *rand.Rand, l *LTS) *LTS {
	b := NewBuilder(l.alphabet)
	for s := range int32(l.States()) {
		edges := slices.Clone(l.Edges(s))
		for hub := r.IntN(10) == 0; hub && len(edges) < 2*mostScanned; {
			edges = append(edges, Edge{r.Int32N(2), r.Int32N(int32(l.States()))})
		}
		b.Add(edges...)
	}
	return b.LTS()
}

func canonical(block []int32) (result []int) {
	number := map[int32]int{}
	for _, b := range block {
		if _, ok := number[b]; !ok {
			number[b] = len(number)
		}
		result = append(result, number[b])
	}
	return result
}
