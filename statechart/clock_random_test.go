package statechart_test

import (
	"math/rand/v2"
	"testing"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// A clock that nothing reads sends a model through the search of zones, and must change nothing.

func TestIdleClockChangesNoChart(t *testing.T) {
	compared := 0
	for seed := range rounds(*seeds / 4) {
		r := reference{design: newDesign(seed, false), lenient: seed%2 == 0, active: set{}, history: map[*node][]*node{}, seen: map[string]int{}}
		if _, end := r.search(); end != "" {
			continue
		}
		opts := vm.Options{Workers: 1, AllErrors: true, Deadlock: true}
		if r.lenient {
			opts.Listeners = []vm.Listener{keepOn{"nothing"}}
		}
		want, err := vm.Search(t.Context(), compiled(func() Model { return r.build(false) }, statechart.Options{}), opts)
		if err != nil {
			t.Fatal(seed, err)
		}
		got, err := exploreTimed(t, func() Model {
			c := r.build(false)
			c.Clock("idle")
			return c
		}, opts)
		if err != nil {
			t.Fatal(seed, err)
		}
		compared++
		if outcome(got) != outcome(want) {
			t.Fatalf("seed %d:\ngot  %+v\nwant %+v\n%s", seed, outcome(got), outcome(want), r.text(false))
		}
	}
	if compared < int(rounds(20)) {
		t.Errorf("only %d charts were compared", compared)
	}
}

func TestZonesAgreeWithTables(t *testing.T) {
	for seed := range rounds(*seeds / 4) {
		k := randomKripke(rand.New(rand.NewPCG(seed, 7)))
		got, err := exploreTimed(t, k.build, vm.Options{AllErrors: true, Deadlock: true})
		if err != nil {
			t.Fatal(seed, err)
		}
		want := k.findings()
		want.states, want.transitions = 0, 0
		if outcome(got) != want {
			t.Fatalf("seed %d:\ngot  %+v\nwant %+v", seed, outcome(got), want)
		}
	}
}

// outcome leaves out the counts, as a step that fails leads to a zone but to no plain state.
func outcome(r *vm.Result) findings {
	f := findingsOf(r)
	f.states, f.transitions = 0, 0
	return f
}
