package lts

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/vm"
)

func build(alphabet []string, states ...[]Edge) *LTS {
	b := NewBuilder(alphabet)
	for _, edges := range states {
		b.Add(edges...)
	}
	return b.LTS()
}

func random(r *rand.Rand, alphabet []string, states int) *LTS {
	n := 1 + r.IntN(states)
	b := NewBuilder(alphabet)
	for range n {
		edges := make([]Edge, r.IntN(5))
		for i := range edges {
			edges[i] = Edge{int32(r.IntN(len(alphabet)+1)) - 1, int32(r.IntN(n))}
			if r.IntN(12) == 0 {
				edges[i].To = Error
			}
		}
		b.Add(edges...)
	}
	return b.LTS()
}

// outcomeByForce says by brute force whether a path "fails" on a prefix of the word, or else
// whether one "spells" it or all are "stuck". Labels that are not visible are hidden.
func outcomeByForce(l *LTS, visible, word []string) string {
	type at struct {
		state int32
		read  int
	}
	result := "stuck"
	seen := map[at]bool{}
	var visit func(at)
	visit = func(a at) {
		if a.state == Error {
			result = "fails"
		}
		if result == "fails" || seen[a] {
			return
		}
		seen[a] = true
		if a.read == len(word) {
			result = "spells"
		}
		for _, e := range l.Edges(a.state) {
			if e.Label == Tau || !slices.Contains(visible, l.alphabet[e.Label]) {
				visit(at{e.To, a.read})
			} else if a.read < len(word) && l.alphabet[e.Label] == word[a.read] {
				visit(at{e.To, a.read + 1})
			}
		}
	}
	visit(at{})
	return result
}

// words lists all words up to a length, the shortest first.
func words(alphabet []string, length int) [][]string {
	all := [][]string{nil}
	for i := 0; i < len(all) && len(all[i]) < length; i++ {
		for _, label := range alphabet {
			all = append(all, append(slices.Clip(all[i]), label))
		}
	}
	return all
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestOperationsKeepTheOutcomeOfWords(t *testing.T) {
	ctx, all, visible := t.Context(), []string{"a", "h", "b"}, []string{"b", "a", "new"}
	for seed := range sized[uint64](500, 100) {
		l := random(rand.New(rand.NewPCG(seed, 1)), all, 9)
		projected := must(Project(ctx, l, visible))
		determinised := must(Determinise(ctx, projected, 0))
		minimal := must(Minimise(ctx, projected, 0))
		trimmed := must(Trim(ctx, projected))
		generated := must(Generate(ctx, l.Model("m"), vm.Options{})).LTS
		if !determinised.Fails() && !determinised.deterministic() {
			t.Fatalf("seed %d: not deterministic: %v", seed, determinised)
		}
		if want := outcomeByForce(l, visible, nil) == "fails"; projected.Fails() != want || minimal.Fails() != want {
			t.Fatalf("seed %d: Fails is not %v", seed, want)
		}
		for _, word := range words(visible, 4) {
			want := outcomeByForce(l, visible, word)
			for name, got := range map[string]*LTS{"Project": projected, "Determinise": determinised, "Minimise": minimal, "Generate": generated} {
				if got := outcomeByForce(got, visible, word); got != want {
					t.Fatalf("seed %d: after %s, %v %s; want %s", seed, name, word, got, want)
				}
			}
			if got := outcomeByForce(trimmed, visible, word); (got == "fails") != (want == "fails") {
				t.Fatalf("seed %d: after Trim, %v %s; want %s", seed, word, got, want)
			}
		}
	}
}

// mooreClasses counts the classes of a deterministic LTS's states, the slow way.
func mooreClasses(l *LTS) int {
	class := make([]int, l.States())
	for count := 0; ; {
		ids, next := map[string]int{}, make([]int, len(class))
		for s := range class {
			key := fmt.Sprint(class[s])
			for _, e := range l.Edges(int32(s)) {
				key += fmt.Sprint(" ", e.Label, ":")
				if e.To != Error {
					key += fmt.Sprint(class[e.To])
				}
			}
			if _, ok := ids[key]; !ok {
				ids[key] = len(ids)
			}
			next[s] = ids[key]
		}
		if len(ids) == count {
			return count
		}
		class, count = next, len(ids)
	}
}

func TestMinimiseIsMinimalAndCanonical(t *testing.T) {
	ctx, alphabet := t.Context(), []string{"b", "a"}
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 2))
		l := random(r, alphabet, 30)
		minimal := must(Minimise(ctx, l, 0))
		if want := mooreClasses(minimal); minimal.States() != want {
			t.Fatalf("seed %d: %d states, of which %d differ", seed, minimal.States(), want)
		}
		// Projection renumbers and merges states.
		if again := must(Minimise(ctx, must(Project(ctx, l, alphabet)), 0)); !reflect.DeepEqual(again, minimal) {
			t.Fatalf("seed %d: %v and %v", seed, again, minimal)
		}
	}
}

func TestDistinguishFindsAShortestWord(t *testing.T) {
	left, right, both := []string{"a", "b"}, []string{"c", "b", "a"}, []string{"a", "b", "c"}
	equal := 0
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 3))
		a := random(r, left, 4)
		b := random(r, right, 4)
		if seed%2 == 0 { // nearly the same as a
			states := make([][]Edge, a.States())
			for s := range states {
				states[s] = slices.Clone(a.Edges(int32(s)))
			}
			last := len(states) - 1
			states[last] = append(states[last], Edge{int32(r.IntN(2)), 0})
			b = build(left, states...)
		}
		differs := func(word []string) bool {
			return (outcomeByForce(a, both, word) == "spells") != (outcomeByForce(b, both, word) == "spells")
		}
		word, differ, err := Distinguish(t.Context(), a, b, 0)
		if err != nil || differ && !differs(word) {
			t.Fatalf("seed %d: %v does not tell them apart: %v", seed, word, err)
		}
		for _, shorter := range words(both, 4) {
			if (!differ || len(shorter) < len(word)) && differs(shorter) {
				t.Fatalf("seed %d: got %v, %v; missed %v", seed, word, differ, shorter)
			}
		}
		if !differ {
			equal++
		}
	}
	if equal < 100 {
		t.Errorf("only %d pairs were equal", equal)
	}
}

func TestLongChainsAndCycles(t *testing.T) {
	n := sized[int32](300_000, 10_000)
	b := NewBuilder([]string{"a", "h"})
	for s := range n {
		b.Add(Edge{0, min(s+1, n-1)}, Edge{1, (s + 1) % n})
	}
	if got := must(Project(t.Context(), b.LTS(), []string{"a"})); got.States() != 1 || got.Transitions() != 1 {
		t.Errorf("a hidden cycle became %d states and %d edges", got.States(), got.Transitions())
	}
	b = NewBuilder([]string{"a"})
	for s := range n {
		b.Add(Edge{0, s + 1})
	}
	b.Add(Edge{0, Error})
	if got := must(Minimise(t.Context(), b.LTS(), 0)).States(); got != int(n)+1 {
		t.Errorf("a chain became %d states", got)
	}
	if !must(Project(t.Context(), b.LTS(), nil)).Fails() {
		t.Error("the error did not come back along a hidden chain")
	}
}

func TestLimits(t *testing.T) {
	// The tenth label from the end is an a: 1024 sets of states.
	states := [][]Edge{{{0, 0}, {1, 0}, {0, 1}}}
	for s := range int32(9) {
		states = append(states, []Edge{{0, s + 2}, {1, s + 2}})
	}
	l := build([]string{"a", "b"}, append(states, nil)...)
	if got := must(Determinise(t.Context(), l, 1024)).States(); got != 1024 {
		t.Errorf("%d sets", got)
	}
	if _, err := Minimise(t.Context(), l, 1023); !errors.Is(err, ErrLimit) {
		t.Errorf("over the limit: %v", err)
	}
	if s := must(Generate(t.Context(), l.Model("m"), vm.Options{MaxStates: 3})); s.LTS != nil || s.Result.Incomplete == "" {
		t.Errorf("a search that was cut short gave %+v", s)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, projectErr := Project(ctx, l, nil)
	_, trimErr := Trim(ctx, l)
	_, determiniseErr := Determinise(ctx, l, 0)
	_, minimiseErr := Minimise(ctx, build(nil, nil), 0)
	_, _, distinguishErr := Distinguish(ctx, build(nil, nil), build(nil, nil), 0)
	for i, err := range []error{projectErr, trimErr, determiniseErr, minimiseErr, distinguishErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("operation %d after an interrupt: %v", i, err)
		}
	}
}

// A starter starts in one of its first states, or fails to start.
type starter struct {
	*Component
	ways  int
	fails bool
}

func (c starter) Start(s *vm.Step) error {
	if c.fails && s.Choose(2) == 1 {
		return &vm.Violation{Kind: vm.Assertion, Site: "start"}
	}
	c.State = int32(s.Choose(c.ways))
	return nil
}

func TestGenerateStartsAndSites(t *testing.T) {
	alphabet := []string{"a", "b"}
	l := build(alphabet, []Edge{{0, 1}}, []Edge{{1, Error}})
	generate := func(ways int, fails bool) *Space {
		return must(Generate(t.Context(), func() (*vm.Network, error) {
			c, err := NewComponent("m", l)
			return &vm.Network{Components: []vm.Component{starter{c, ways, fails}}, Trusted: true}, err
		}, vm.Options{}))
	}
	failing := generate(1, true)
	for name, c := range map[string][2]*LTS{
		"one start":     {generate(1, false).LTS, l},
		"two starts":    {generate(2, false).LTS, build(alphabet, []Edge{{Tau, 1}, {Tau, 2}}, []Edge{{0, 2}}, []Edge{{1, Error}})},
		"failing start": {failing.LTS, build(alphabet, []Edge{{Tau, 1}, {Tau, Error}}, []Edge{{0, 2}}, []Edge{{1, Error}})},
		"first site":    {failing.Only(failing.Result.Violations[0]), build(alphabet, []Edge{{Tau, 1}, {Tau, Error}}, []Edge{{0, 2}}, []Edge{{1, 3}}, nil)},
		"second site":   {failing.Only(failing.Result.Violations[1]), build(alphabet, []Edge{{Tau, 1}, {Tau, 3}}, []Edge{{0, 2}}, []Edge{{1, Error}}, nil)},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
	if v := failing.Result.Violations[1]; v.Kind != vm.Property || !slices.Equal(v.Labels(), alphabet) {
		t.Errorf("an edge to Error gave %v after %v", v, v.Labels())
	}
}

// sized returns the second number under -short.
func sized[N int32 | uint64](full, short N) N {
	if testing.Short() {
		return short
	}
	return full
}
