package lts

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"
)

// A shape is a family of graphs that is hard for some way of refining. Its states
// are numbered up to n, which is the last.
type shape struct {
	name  string
	edges func(s, n int32) []Edge
}

// chain leaves the last state without edges.
func chain(edges func(s, n int32) []Edge) func(s, n int32) []Edge {
	return func(s, n int32) []Edge {
		if s == n {
			return nil
		}
		return edges(s, n)
	}
}

// hubs starts with two equal states that have an edge to each state of a chain.
func hubs(label func(to int32) int32) func(s, n int32) []Edge {
	return chain(func(s, n int32) (edges []Edge) {
		if s == 0 {
			return []Edge{{1, 1}, {1, 2}}
		} else if s > 2 {
			return []Edge{{0, s + 1}}
		}
		for to := int32(3); to <= n; to++ {
			edges = append(edges, Edge{label(to), to})
		}
		return edges
	})
}

var shapes = []shape{
	{"visible chain", chain(func(s, _ int32) []Edge { return []Edge{{0, s + 1}} })},
	{"hidden chain", chain(func(s, _ int32) []Edge { return []Edge{{Tau, s + 1}} })},
	{"alternating chain", chain(func(s, _ int32) []Edge { return []Edge{{-s % 2, s + 1}} })},
	{"chain of choices", chain(func(s, _ int32) []Edge { return []Edge{{Tau, s + 1}, {0, s + 1}} })},
	{"own exits", chain(func(s, n int32) []Edge { return []Edge{{Tau, s + 1}, {s, n}} })},
	{"own ways back", chain(func(s, _ int32) []Edge { return []Edge{{Tau, s + 1}, {s, 0}} })},
	{"own errors", chain(func(s, _ int32) []Edge { return []Edge{{Tau, s + 1}, {s, Error}} })},
	{"alternating exits", chain(func(s, n int32) []Edge { return []Edge{{Tau, s + 1}, {s % 2, n}} })},
	{"ladder", chain(func(s, n int32) []Edge {
		if s < n/2 {
			return []Edge{{Tau, s + 1}, {1, s + n/2}}
		}
		return []Edge{{0, s + 1}}
	})},
	{"hidden cycle", func(s, n int32) []Edge {
		if s == n {
			return []Edge{{Tau, 0}, {0, 0}}
		}
		return []Edge{{Tau, s + 1}}
	}},
	{"binary tree", func(s, n int32) []Edge {
		if 2*s+2 > n {
			return []Edge{{s, s}}
		}
		return []Edge{{Tau, 2*s + 1}, {Tau, 2*s + 2}}
	}},
	{"deep tree", func(s, n int32) []Edge {
		if s%2 == 1 || s == n {
			return nil
		}
		return []Edge{{Tau, s + 1}, {0, s + 2}}
	}},
	{"hubs", hubs(func(int32) int32 { return 1 })},
	{"hidden hubs", hubs(func(int32) int32 { return Tau })},
	{"hubs with many labels", hubs(func(to int32) int32 { return to })},
	{"many labels", chain(func(s, _ int32) []Edge { return []Edge{{s, s + 1}} })},
}

func (sh shape) lts(n int32) *LTS {
	alphabet := make([]string, n+1)
	for i := range alphabet {
		alphabet[i] = "a" + strconv.Itoa(i)
	}
	b := NewBuilder(alphabet)
	for s := range n + 1 {
		b.Add(sh.edges(s, n)...)
	}
	return b.LTS()
}

func TestHardShapesTakeLinearWork(t *testing.T) {
	if testing.Short() {
		t.Skip("only large graphs tell linear from quadratic")
	}
	const n = 5000
	ctx := t.Context()
	for _, sh := range shapes {
		l := sh.lts(n)
		for _, eq := range []Equivalence{Strong, Branching} {
			f := must(collapse(ctx, l, eq))
			s := newSplitter(f.graph, f.branching, make([]int32, f.graph.States()))
			if err := s.run(ctx, func() bool { return false }); err != nil || s.work > 60*(n+l.Transitions()) {
				t.Errorf("%s, %v: %d steps for %d edges: %v", sh.name, eq, s.work, l.Transitions(), err)
			}
		}
		// A quadratic closure would pass the limit.
		if _, _, err := Reduce(ctx, l, Weak, 1); err != nil {
			t.Errorf("%s, weak: %v", sh.name, err)
		}
	}
}

func TestWeakClosureHasALimit(t *testing.T) {
	if testing.Short() {
		t.Skip("the limit is at least four million edges")
	}
	l := shape{edges: func(s, n int32) []Edge {
		if s == n {
			return []Edge{{1, 0}}
		}
		return []Edge{{Tau, s + 1}, {0, s + 1}}
	}}.lts(2500)
	if _, _, err := Reduce(t.Context(), l, Weak, 1); !errors.Is(err, ErrLimit) {
		t.Error(err)
	}
}

func BenchmarkShapes(b *testing.B) {
	for _, sh := range shapes {
		b.Run(sh.name, func(b *testing.B) {
			l := sh.lts(1_000_000)
			for _, eq := range bisimulations {
				b.Run(eq.String(), func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						if _, _, err := Reduce(b.Context(), l, eq, 1); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}

func BenchmarkTiny(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 7))
	var all []*LTS
	for range 100 {
		all = append(all, varied(r, []string{"a", "b", "c"}, 20))
	}
	for eq := Strong; eq <= WeakTrace; eq++ {
		b.Run(eq.String(), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if _, _, err := Reduce(b.Context(), all[i%len(all)], eq, 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
