package lts

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// checkTrace requires a trace of this length, with the outcomes that d claims for it.
func checkTrace(t *testing.T, g naive, eq Equivalence, roots [2]int, d *Difference, length int) {
	t.Helper()
	if !d.First {
		roots[0], roots[1] = roots[1], roots[0]
	}
	has, lacks := g.begin(eq, roots[0]), g.begin(eq, roots[1])
	for _, label := range d.Trace {
		has, lacks = g.extend(eq, has, label), g.extend(eq, lacks, label)
	}
	if d.Formula != "" || len(d.Trace) != length || has.outcome() <= lacks.outcome() || has.fails != d.Error {
		t.Fatalf("%v: %+v for %v, want a trace of length %d", eq, d, g, length)
	}
}

func checkFormula(t *testing.T, g naive, eq Equivalence, roots [2]int, d *Difference, related [][]bool) {
	t.Helper()
	truth := g.evaluate(d.Formula)
	if truth[roots[0]] != d.First || truth[roots[1]] == d.First {
		t.Fatalf("%v: %+v does not tell apart %v of %v", eq, d, roots, g)
	}
	for s := range related {
		for u := range related {
			if related[s][u] && truth[s] != truth[u] {
				t.Fatalf("%v does not preserve %s in %v", eq, d.Formula, g)
			}
		}
	}
}

func TestCompareAndIncludesAgreeWithTheDefinitions(t *testing.T) {
	ctx := t.Context()
	type outcome struct {
		eq   Equivalence
		kind string
	}
	seen := map[outcome]int{}
	for seed := range sized[uint64](800, 400) {
		r := rand.New(rand.NewPCG(seed, 6))
		a := varied(r, []string{"a", "tau", "c d"}, 6)
		b := mutant(r, a)
		if seed%8 == 0 {
			b = varied(r, []string{"e", "a"}, 3)
		}
		labels := append([]string{"e"}, a.alphabet...)
		var g naive
		roots := [2]int{g.include(a.WithoutRests()), g.include(b.WithoutRests())}
		for eq := Strong; eq <= WeakTrace; eq++ {
			d := must(Compare(ctx, a, b, eq, 0))
			length := g.shortestApart(eq, roots[0], roots[1], labels, unequal)
			equivalent := length < 0
			var related [][]bool
			if eq.isBisimulation() {
				related = g.bisimilarity(eq)
				equivalent = related[roots[0]][roots[1]]
			}
			switch {
			case equivalent != (d == nil):
				t.Fatalf("seed %d, %v: got %+v for %v and %v", seed, eq, d, a, b)
			case equivalent:
				seen[outcome{eq, "same"}]++
			case length < 0:
				seen[outcome{eq, "formula"}]++
				checkFormula(t, g, eq, roots, d, related)
			default:
				seen[outcome{eq, "trace"}]++
				checkTrace(t, g, eq, roots, d, length)
				if eq.isBisimulation() { // as if the search for a trace had given up
					checkFormula(t, g, eq, roots, must(explain(ctx, newPair(a, b), eq, 0)), related)
				}
			}

			d, err := Includes(ctx, b, a, eq, 0)
			if eq.isBisimulation() != (err != nil) {
				t.Fatalf("inclusion under %v: %v", eq, err)
			} else if err != nil {
				continue
			}
			length = g.shortestApart(eq, roots[1], roots[0], labels, func(x, y wordOutcome) bool { return x != stuck && x != y })
			if (length < 0) != (d == nil) {
				t.Fatalf("seed %d, %v: inclusion gave %+v for %v and %v", seed, eq, d, b, a)
			} else if d != nil {
				checkTrace(t, g, eq, [2]int{roots[1], roots[0]}, d, length)
			}
		}
	}
	if len(seen) != 16 {
		t.Errorf("some outcomes never came up: %v", seen)
	}
	for o, n := range seen {
		if n < 15 {
			t.Errorf("%v came up only %d times", o, n)
		}
	}
}

func TestFormulasOfTheTextbook(t *testing.T) {
	const a, b, c = 0, 1, 2
	abc := []string{"a", "b", "c"}
	late := build(abc, []Edge{{a, 1}}, []Edge{{b, 2}, {c, 2}}, nil)
	early := build(abc, []Edge{{a, 1}, {a, 2}}, []Edge{{b, 3}}, []Edge{{c, 3}}, nil)
	// Milner's third law, which branching bisimilarity lacks.
	long := build(abc, []Edge{{a, 1}}, []Edge{{Tau, 2}, {c, 3}}, []Edge{{b, 3}}, nil)
	short := build(abc, []Edge{{a, 1}, {a, 2}}, []Edge{{Tau, 2}, {c, 3}}, []Edge{{b, 3}}, nil)
	for _, test := range []struct {
		a, b *LTS
		eq   Equivalence
		want *Difference
	}{
		{late, early, Trace, nil},
		{late, early, Strong, &Difference{First: true, Formula: "<a>(<b>true && <c>true)"}},
		{early, late, Weak, &Difference{Formula: "<<a>>(<<b>>true && <<c>>true)"}},
		{long, short, Weak, nil},
		{long, short, Branching, &Difference{Formula: "<tau*><a>!<tau*><c>true"}},
		{build(nil, []Edge{{Tau, 0}}), build(nil, nil), Branching, nil},
		{build(nil, []Edge{{Tau, 0}}), build(nil, nil), DivBranching, &Difference{First: true, Formula: "<tau*>diverges"}},
		{build(abc, []Edge{{a, 0}}), build(abc, []Edge{{a, Error}}), Weak, &Difference{Trace: []string{"a"}, Error: true}},
	} {
		if got := must(Compare(t.Context(), test.a, test.b, test.eq, 0)); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%v and %v under %v: got %+v, want %+v", test.a, test.b, test.eq, got, test.want)
		}
	}
}

// guessing has a path for each word whose nth label from the end is an a.
func guessing(n int32, last ...Edge) *LTS {
	states := [][]Edge{{{0, 0}, {1, 0}, {0, 1}}}
	for s := range n - 1 {
		states = append(states, []Edge{{0, s + 2}, {1, s + 2}})
	}
	return build([]string{"a", "b", "c"}, append(states, last)...)
}

func TestCompareDoesNotBlowUp(t *testing.T) {
	a, b := guessing(60), guessing(60, Edge{2, 0})
	var g naive
	roots := [2]int{g.include(a), g.include(b)}
	d := must(Compare(t.Context(), a, b, Branching, 0))
	checkFormula(t, g, Branching, roots, d, nil)
	if len(d.Formula) > 2000 {
		t.Errorf("a long formula: %s", d.Formula)
	}
	if _, err := Compare(t.Context(), a, b, WeakTrace, 1000); !errors.Is(err, ErrLimit) {
		t.Errorf("traces over the limit: %v", err)
	}
	if _, _, err := Reduce(t.Context(), a, Trace, 1000); !errors.Is(err, ErrLimit) {
		t.Errorf("traces over the limit: %v", err)
	}
}

// Each level can choose any two of three states below, so that a formula which
// repeated its parts would double with each.
func TestFormulasShareTheirParts(t *testing.T) {
	const levels = 40
	tower := func(root int32) *LTS {
		states := [][]Edge{{{0, 1 + root}}}
		for next := int32(4); next < 3*levels; next += 3 {
			states = append(states, []Edge{{0, next}, {0, next + 1}}, []Edge{{0, next + 1}, {0, next + 2}}, []Edge{{0, next}, {0, next + 2}})
		}
		return build([]string{"a", "b", "c", "d"}, append(states, []Edge{{1, 0}}, []Edge{{2, 0}}, []Edge{{3, 0}})...)
	}
	var g naive
	roots := [2]int{g.include(tower(0)), g.include(tower(1))}
	for _, eq := range bisimulations {
		d := must(Compare(t.Context(), tower(0), tower(1), eq, 0))
		checkFormula(t, g, eq, roots, d, nil)
		if len(d.Formula) > 100*levels || !strings.Contains(d.Formula, "\nF1 = ") {
			t.Errorf("%v: %s", eq, d.Formula)
		}
	}
}

// What a formula says of a hidden path must not grow with all that lies beyond it.
func TestFormulasForHiddenChainsAreLinear(t *testing.T) {
	exits := shape{edges: chain(func(s, n int32) []Edge { return []Edge{{Tau, s + 1}, {(n - s) % 2, n}} })}
	var g naive
	roots := [2]int{g.include(exits.lts(30)), g.include(exits.lts(32))}
	checkFormula(t, g, Branching, roots, must(Compare(t.Context(), exits.lts(30), exits.lts(32), Branching, 0)), nil)
	if d := must(Compare(t.Context(), exits.lts(1000), exits.lts(1002), Branching, 0)); len(d.Formula) > 100*1000 {
		t.Errorf("a formula of %d bytes", len(d.Formula))
	}
}

func TestEquivalencesHonourInterrupts(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	l := guessing(3)
	for eq := Strong; eq <= WeakTrace; eq++ {
		_, _, reduceErr := Reduce(ctx, l, eq, 0)
		_, compareErr := Compare(ctx, l, l, eq, 0)
		if !errors.Is(reduceErr, context.Canceled) || !errors.Is(compareErr, context.Canceled) {
			t.Errorf("%v: %v and %v", eq, reduceErr, compareErr)
		}
		if got, ok := ParseEquivalence(eq.String()); got != eq || !ok {
			t.Errorf("%v is read as %v", eq, got)
		}
	}
	if _, ok := ParseEquivalence("Strong"); ok {
		t.Error("read an unknown name")
	}
}
