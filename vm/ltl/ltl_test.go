package ltl

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/vm/internal/limit"
)

// Package vm checks the automata against a naive checker.

var a, b, c = Event("a"), Event("b"), Event("c")

func each(n int, f func(i int) *Formula) (all []*Formula) {
	for i := range n {
		all = append(all, f(i))
	}
	return all
}

func numbered(name string, i int) *Formula { return Event(fmt.Sprint(name, i)) }

func TestAutomataAreSmall(t *testing.T) {
	responses := each(100, func(i int) *Formula { return Always(Implies(numbered("ask", i), Eventually(numbered("get", i)))) })
	fair := each(100, func(i int) *Formula { return Always(Eventually(numbered("step", i))) })
	apart := each(100, func(i int) *Formula { return Not(And(State(fmt.Sprint("p", i)), State(fmt.Sprint("q", i)))) })
	for i, test := range []struct {
		formula *Formula
		states  int
		safety  bool
	}{
		{Always(Not(a)), 1, true},
		{Always(Implies(a, Next(b))), 2, true},
		{WeakUntil(a, b), 1, true},
		{Or(Until(a, b), Always(a)), 1, true},
		{Eventually(And(a, b)), 1, true},
		{Always(And(apart...)), 2, true},
		{Until(a, b), 1, false},
		{Always(Eventually(a)), 2, false},
		{Eventually(Always(a)), 1, false},
		{And(responses...), 101, false},
		{Implies(And(fair...), Always(Eventually(a))), 2, false},
	} {
		got, err := Translate(t.Context(), test.formula)
		if err != nil {
			t.Fatal(err)
		}
		if got.States() != test.states || got.Safety() != test.safety {
			t.Errorf("formula %d: %d states and safety %v, want %d and %v", i, got.States(), got.Safety(), test.states, test.safety)
		}
	}
}

func TestTranslationHasLimits(t *testing.T) {
	huge := Or(each(40, func(i int) *Formula { return Always(Not(numbered("e", i))) })...)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Translate(ctx, huge); !errors.As(err, new(limit.Error)) {
		t.Errorf("got %v", err)
	}
}

func randomSafety(r *rand.Rand, depth int) *Formula {
	if depth == 0 {
		atom := []*Formula{a, b, c, Fluent("F", []string{"a"}, []string{"b"}, r.IntN(2) == 0)}[r.IntN(4)]
		return []*Formula{atom, Not(atom)}[r.IntN(2)]
	}
	f, g := randomSafety(r, depth-1), randomSafety(r, r.IntN(depth))
	return []*Formula{Next(f), Always(f), And(f, g), Or(f, g), WeakUntil(f, g)}[r.IntN(5)]
}

// satisfiable reports whether a short lasso that begins with the prefix satisfies the formula.
func (f *Formula) satisfiable(prefix []Position, more int) bool {
	for loop := range len(prefix) + 1 {
		if f.Holds(prefix, loop) {
			return true
		}
	}
	for _, label := range []string{"a", "b", "c", ""} {
		if more > 0 && f.satisfiable(append(prefix[:len(prefix):len(prefix)], Position{Label: label}), more-1) {
			return true
		}
	}
	return false
}

func TestBadPrefixesAreExact(t *testing.T) {
	alphabet := []string{"a", "b", "c"}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		f := randomSafety(r, 3)
		next, err := BadPrefixes(t.Context(), f, alphabet)
		if errors.Is(err, ErrUnsatisfiable) && !f.satisfiable(nil, 4) {
			continue
		} else if err != nil {
			t.Fatalf("%v: %v", f, err)
		}
		var prefix []Position
		for state := 0; state != Bad && len(prefix) < 5; {
			i := r.IntN(len(alphabet))
			state, prefix = next[state][i], append(prefix, Position{Label: alphabet[i]})
			if f.satisfiable(prefix, 3) == (state == Bad) {
				t.Fatalf("%v after %v: state %d", f, prefix, state)
			}
		}
	}
	if _, err := BadPrefixes(t.Context(), Eventually(a), alphabet); !errors.Is(err, ErrNotSafety) {
		t.Errorf("<>a: %v", err)
	}
}

// A search must see a bad prefix at its last step, whatever demands have to be put together for that.
func TestSearchesSeeBadPrefixesAtOnce(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 2))
		f := And(randomSafety(r, 3), randomSafety(r, 3))
		automaton, err := Translate(t.Context(), f)
		if err != nil {
			t.Fatalf("%v: %v", f, err)
		}
		tracker, nodes := automaton.Tracker(), []int{0}
		for prefix := []Position{}; len(prefix) < 4; {
			doomed := slices.ContainsFunc(nodes, func(node int) bool { return tracker.Row(node, nil).Doomed })
			if doomed == f.satisfiable(prefix, 3) {
				t.Fatalf("%v after %v: doomed is %v", f, prefix, doomed)
			}
			if doomed {
				break
			}
			label := []string{"a", "b", "c"}[r.IntN(3)]
			var next []int
			for _, node := range nodes {
				for _, m := range tracker.Row(node, nil).On(automaton.Class(label)).Follow {
					next = append(next, m.Node)
				}
			}
			nodes, prefix = next, append(prefix, Position{Label: label})
		}
	}
}
