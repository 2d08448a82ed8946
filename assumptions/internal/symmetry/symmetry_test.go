package symmetry

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

func randomGraph(r *rand.Rand, labels int32) *lts.LTS {
	b, states := lts.NewBuilder(make([]string, labels)), 1+r.Int32N(3)
	for range states {
		edges := make([]lts.Edge, 1+r.IntN(3))
		for i := range edges {
			if edges[i] = (lts.Edge{Label: r.Int32N(labels+1) - 1, To: r.Int32N(states)}); r.IntN(12) == 0 && edges[i].Label != lts.Tau {
				edges[i].To = lts.Error
			}
		}
		b.Add(edges...)
	}
	return b.LTS()
}

// named gives each label of a graph a list of names.
func named(l *lts.LTS, names ...[]string) *lts.LTS {
	become, n := make([][]int32, len(names)), int32(0)
	for label := range names {
		for range names[label] {
			become[label] = append(become[label], n)
			n++
		}
	}
	return automata.Relabel(l, slices.Concat(names...), become)
}

// randomSystem has two families and two centres. Now and then something spoils the symmetry.
func randomSystem(r *rand.Rand) (graphs []*lts.LTS) {
	var own [2][2][]string
	for f := range own {
		template := randomGraph(r, 3)
		for i := range 3 + r.IntN(2) - f*r.IntN(3) {
			a, b := fmt.Sprint("a", f, i), fmt.Sprint("b", f, i)
			if r.IntN(15) == 0 {
				template = randomGraph(r, 3)
			}
			graphs = append(graphs, named(template, []string{a}, []string{b}, []string{"all"}))
			own[f][0], own[f][1] = append(own[f][0], a), append(own[f][1], b)
		}
	}
	odd := r.IntN(6) / 5
	return append(graphs,
		named(randomGraph(r, 4), own[0][0], own[0][1][odd:], own[1][0], []string{"all"}),
		named(randomGraph(r, 2), own[0][0], own[1][1]))
}

func search(t *testing.T, graphs []*lts.LTS) (trace []string, fails bool, states int) {
	result, err := vm.Search(t.Context(), automata.Product(graphs), vm.Options{Workers: 1})
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range result.Violations {
		trace = slices.DeleteFunc(v.Labels(), func(label string) bool { return label == vm.Tau })
	}
	return trace, len(result.Violations) > 0, result.States
}

func TestCountingKeepsFailures(t *testing.T) {
	defer func(old int) { manyUsers = old }(manyUsers)
	manyUsers = 3
	systems := 2000
	if testing.Short() {
		systems = 400
	}
	failing, before, after := 0, 0, 0
	for seed := range uint64(systems) {
		graphs := randomSystem(rand.New(rand.NewPCG(seed, 19)))
		counted := Count(graphs)
		_, want, full := search(t, graphs)
		trace, got, few := search(t, counted.Graphs)
		if got != want {
			t.Fatalf("seed %d: fails %v, want %v", seed, got, want)
		}
		if !want {
			before, after = before+full, after+few
			continue
		}
		var labels []string
		for _, g := range graphs {
			labels = append(labels, g.Alphabet()...)
		}
		labels = slices.Compact(slices.Sorted(slices.Values(labels)))
		word := automata.Word(labels, counted.Trace(trace), false)
		if _, real, _ := search(t, append(graphs, word)); !real {
			t.Fatalf("seed %d: %q does not fail", seed, counted.Trace(trace))
		}
		failing++
	}
	if failing < systems/5 || failing > systems*4/5 || after > before/2 {
		t.Errorf("%d of %d fail, and the others have %d states in place of %d", failing, systems, after, before)
	}
}
