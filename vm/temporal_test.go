package vm_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
)

func often(labels ...string) *ltl.Formula { return ltl.Always(ltl.Eventually(ltl.Event(labels...))) }

func searchFor(t *testing.T, model vm.Model, p ltl.Property, opts vm.Options) *vm.Result {
	t.Helper()
	opts.Temporal = &p
	result, err := vm.Search(t.Context(), model, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// story gives a result in few words. A loop is in parentheses.
func story(r *vm.Result) string {
	if r.Violations == nil {
		return strings.TrimSpace("holds " + r.Incomplete)
	}
	v := r.Violations[0]
	labels := v.Labels()
	words := append([]string{v.Kind}, labels[:len(labels)-v.Loop]...)
	if v.Loop > 0 {
		words = append(words, "("+strings.Join(labels[len(labels)-v.Loop:], " ")+")")
	}
	if v.Ends {
		words = append(words, "ends")
	}
	return strings.Join(words, " ")
}

func TestRunsThatViolateFormulas(t *testing.T) {
	a, b, c := ltl.Event("a"), ltl.Event("b"), ltl.Event("c")
	coin := [][]arc{{{"a", 0}, {"b", 0}}}
	stops := [][]arc{{{"a", 1}}, {{"b", 2}}, {}}
	flickers := [][]arc{{{"a", 1}, {"c", 0}}, {{"b", 0}}}
	for _, test := range []struct {
		edges [][]arc
		ltl.Property
		want string
	}{
		{coin, ltl.Property{Formula: often("a")}, "ltl (b)"},
		{coin, ltl.Property{Formula: often("a"), Fairness: ltl.Fairness{Weak: []string{"a"}}}, "holds"},
		{coin, ltl.Property{Formula: ltl.Eventually(ltl.And(a, ltl.Next(a))), Fairness: ltl.Fairness{Choice: true}}, "holds"},
		{coin, ltl.Property{Formula: ltl.Eventually(ltl.Always(ltl.Next(a))), Fairness: ltl.Fairness{Choice: true}}, "ltl (b)"},
		{coin, ltl.Property{Formula: ltl.Always(ltl.Implies(a, ltl.Next(ltl.And(a, b))))}, "ltl a"},
		{coin, ltl.Property{Formula: ltl.And(ltl.Always(ltl.Implies(a, ltl.Next(b))), ltl.Always(ltl.Implies(a, ltl.Next(c))))}, "ltl a"},
		{coin, ltl.Property{Formula: ltl.And(often("b"), ltl.Next(ltl.Always(ltl.Implies(b, ltl.Next(ltl.Next(b))))), ltl.Always(ltl.Implies(b, ltl.Next(ltl.Next(c))))), Fairness: ltl.Fairness{Weak: []string{"b"}}}, "ltl a b"},
		{coin, ltl.Property{Formula: ltl.Always(ltl.Not(ltl.Event("z")))}, "holds"},
		{coin, ltl.Property{Formula: ltl.Or(a, b)}, "holds"},
		{coin, ltl.Property{Formula: ltl.Or(a, b), Initial: true}, "ltl"},
		{stops, ltl.Property{Formula: ltl.Eventually(c)}, "ltl a b ends"},
		{stops, ltl.Property{Formula: often("b")}, "ltl a b ends"},
		{stops, ltl.Property{Formula: ltl.Always(ltl.Not(b))}, "ltl a b"},
		{stops, ltl.Property{Formula: ltl.Always(ltl.Not(ltl.State("S1")))}, "ltl a"},
		{stops, ltl.Property{Formula: ltl.Eventually(ltl.Always(ltl.State("S2")))}, "holds"},
		{flickers, ltl.Property{Formula: often("c"), Fairness: ltl.Fairness{Weak: []string{"c"}}}, "ltl (a b)"},
		{flickers, ltl.Property{Formula: often("c"), Fairness: ltl.Fairness{Strong: []string{"c"}}}, "holds"},
	} {
		model := func() (*vm.Network, error) {
			return &vm.Network{Components: []vm.Component{process("P", []string{"a", "b", "c"}, test.edges)}}, nil
		}
		if got := story(searchFor(t, model, test.Property, vm.Options{})); got != test.want {
			t.Errorf("%+v on %v: got %s, want %s", test.Property, test.edges, got, test.want)
		}
	}
}

// clients take turns at a lock, in any order.
func clients(n int) (_ vm.Model, enters []string) {
	for i := range n {
		enters = append(enters, fmt.Sprint("enter", i))
	}
	return compiled(func() *sc.System {
		lock := sc.New("lock")
		free, held := lock.State("free"), lock.State("held")
		parts := []sc.Model{lock}
		for i, enter := range enters {
			leave, c := fmt.Sprint("leave", i), sc.New(fmt.Sprint("client", i))
			out, in := c.State("out"), c.State("in")
			out.On(enter).Goto(in)
			in.On(leave).Goto(out)
			free.On(enter).Goto(held)
			held.On(leave).Goto(free)
			parts = append(parts, c)
		}
		return sc.Compose(parts...)
	}), enters
}

func TestWhoStarves(t *testing.T) {
	model, enters := clients(2)
	r := searchFor(t, model, ltl.Property{Formula: often("enter1"), Fairness: ltl.Fairness{Weak: enters}}, vm.Options{Reduce: true})
	if story(r) != "ltl (enter0 leave0)" || r.Unreduced == "" {
		t.Fatalf("got %s, and %q about reduction", story(r), r.Unreduced)
	}
	if v := r.Violations[0]; !slices.Equal(v.Starved, []string{"client1"}) || !slices.Equal(v.Untaken, []string{"enter1"}) {
		t.Errorf("%q starve, and %q are not taken", v.Starved, v.Untaken)
	}
}

func TestManyFairEvents(t *testing.T) {
	const n = 70
	model, enters := clients(n)
	var each []*ltl.Formula
	for _, enter := range enters {
		each = append(each, often(enter))
	}
	if r := searchFor(t, model, ltl.Property{Formula: ltl.And(each...), Fairness: ltl.Fairness{Strong: enters}}, vm.Options{}); story(r) != "holds" || r.States != n+1 {
		t.Errorf("got %s with %d states", story(r), r.States)
	}
	for _, p := range []ltl.Property{
		{Formula: each[0], Fairness: ltl.Fairness{Strong: enters[1:]}},
		{Formula: ltl.Implies(ltl.And(each[1:]...), each[0])},
	} {
		if r := searchFor(t, model, p, vm.Options{}); r.Violations == nil || r.Violations[0].Loop != 2*(n-1) {
			t.Errorf("got %s", story(r))
		}
	}
}

func TestPremisesThatAreNeverTrue(t *testing.T) {
	model, _ := clients(2)
	both := ltl.And(ltl.State("client0.in"), ltl.State("client1.in"))
	stuck := ltl.Eventually(ltl.Always(ltl.State("lock.held")))
	left := ltl.Eventually(ltl.Event("leave0"))
	f := ltl.And(ltl.Always(ltl.Implies(ltl.Event("enter0"), left)), ltl.Always(ltl.Implies(both, left)), ltl.Implies(stuck, left))
	if r := searchFor(t, model, ltl.Property{Formula: f}, vm.Options{}); story(r) != "holds" || !slices.Equal(r.Vacuous, []*ltl.Formula{both, stuck}) {
		t.Errorf("got %s, and the premises %v", story(r), r.Vacuous)
	}
}

// counter counts for ever. From some value on, it can also idle.
func counter(idles, fails int) vm.Model {
	return compiled(func() *sc.Chart {
		c, n := sc.New("counter"), 0
		c.Data(&n).Invariant("small", func() bool { return n != fails })
		s := c.State("s")
		s.On("up").Do(func(*sc.Step) { n++ })
		s.On("idle").If(func() bool { return idles >= 0 && n >= idles }).Do(func(*sc.Step) {})
		return c
	})
}

func TestFormulasOnAnEndlessModel(t *testing.T) {
	const never = -1
	for _, test := range []struct {
		model vm.Model
		opts  vm.Options
		want  string
	}{
		{counter(2, never), vm.Options{}, "ltl up up (idle)"},
		{counter(2, never), vm.Options{MaxStates: 10}, "ltl up up (idle)"},
		{counter(never, 3000), vm.Options{}, "invariant" + strings.Repeat(" up", 3000)},
		{counter(never, never), vm.Options{MaxStates: 5000}, "holds the limit of 5000 states was reached"},
		{counter(never, never), vm.Options{MaxDepth: 50}, "holds the depth limit of 50 steps was reached"},
		{counter(never, never), vm.Options{MaxMemory: 1 << 20}, "holds the memory budget of 1 MiB was reached"},
	} {
		if got := story(searchFor(t, test.model, ltl.Property{Formula: often("z")}, test.opts)); got != test.want {
			t.Errorf("with %+v: got %.80s, want %.80s", test.opts, got, test.want)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if r, err := vm.Search(ctx, counter(never, never), vm.Options{Temporal: &ltl.Property{Formula: often("z")}}); err != nil || r.Incomplete == "" {
		t.Errorf("out of time: %+v, %v", r, err)
	}
}

func TestConditionsThatGoWrong(t *testing.T) {
	search := func(name string, holds func(state *int32) (bool, error)) (*vm.Result, error) {
		return vm.Search(t.Context(), func() (*vm.Network, error) {
			p := process("P", []string{"a"}, [][]arc{{{"a", 1}}, {{"a", 0}}})
			asked := vm.Condition{Holds: func() (bool, error) { return holds(&p.State) }}
			return &vm.Network{Components: []vm.Component{p}, Conditions: map[string]vm.Condition{"asked": asked}}, nil
		}, vm.Options{Temporal: &ltl.Property{Formula: ltl.Always(ltl.Proposition(name))}})
	}
	if _, err := search("other", nil); err == nil || !strings.Contains(err.Error(), "other, which the model lacks") {
		t.Errorf("an unknown name: %v", err)
	}
	if _, err := search("asked", func(state *int32) (bool, error) { *state = 1; return true, nil }); err == nil || !strings.Contains(err.Error(), "changes") {
		t.Errorf("a condition that writes: %v", err)
	}
	r, err := search("asked", func(state *int32) (bool, error) {
		if *state == 1 {
			return false, &vm.Violation{Kind: vm.Panic}
		}
		return true, nil
	})
	if err != nil || story(r) != "panic a" {
		t.Errorf("a condition that panics: %+v, %v", r, err)
	}
}

// An offering guide sends the same events again and again.
type offering []string

func (o offering) Offer(state int, _, _ []string) []vm.Offer {
	return []vm.Offer{{Label: o[state], Next: (state + 1) % len(o)}}
}

func TestIdleStepHasNoEvent(t *testing.T) {
	model, _ := clients(2)
	opts := vm.Options{Listeners: []vm.Listener{offering{"enter0", "enter1", "leave0"}}}
	if got := story(searchFor(t, model, ltl.Property{Formula: often("enter1")}, opts)); got != "ltl (enter0 enter1 leave0)" {
		t.Errorf("got %s", got)
	}
}

// A stillborn component has no initial state.
type stillborn struct{ vm.Component }

func (stillborn) Start(*vm.Step) error { return vm.ErrPrune }

func TestNoInitialStateIsNoSuccess(t *testing.T) {
	model := func() (*vm.Network, error) {
		return &vm.Network{Components: []vm.Component{stillborn{process("P", []string{"a"}, [][]arc{{{"a", 0}}})}}, Trusted: true}, nil
	}
	if r := searchFor(t, model, ltl.Property{Formula: often("z")}, vm.Options{}); !strings.HasPrefix(r.Incomplete, "no fair run exists") {
		t.Errorf("got %s", story(r))
	}
}

// The loops that begin near the start are long, and there are too many to try them all.
func TestLassoFindsAFarShortLoop(t *testing.T) {
	const depth, width = 12, 600
	edges := make([][]arc, 1+depth*width)
	for i := range width {
		edges[0] = append(edges[0], arc{"a", 1 + i})
		for s := 1 + i; s+width < len(edges); s += width {
			edges[s] = []arc{{"a", s + width}}
		}
		last := 1 + i + (depth-1)*width
		edges[last] = []arc{{"b", last}, {"c", 0}}
	}
	model := func() (*vm.Network, error) {
		return &vm.Network{Components: []vm.Component{process("P", []string{"a", "b", "c"}, edges)}, Trusted: true}, nil
	}
	r := searchFor(t, model, ltl.Property{Formula: ltl.Not(often("b"))}, vm.Options{})
	if want := "ltl" + strings.Repeat(" a", depth) + " (b)"; story(r) != want {
		t.Errorf("got %s", story(r))
	}
}
