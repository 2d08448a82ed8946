//go:build linux

package benchmarks_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// BenchmarkLiveness checks that, again and again, one of fourteen philosophers eats.
func BenchmarkLiveness(b *testing.B) {
	const n = 14
	var eats, eating, eatingInPromela []string
	for i := range n {
		second := (i + 1) % n
		if i == 0 {
			second = 0
		}
		eats = append(eats, fmt.Sprintf("p%d.take.f%d", i, second))
		eating = append(eating, fmt.Sprintf("philosopher%d.eating", i))
		eatingInPromela = append(eatingInPromela, fmt.Sprintf("p[%d] == 2", i))
	}
	proviso := build(b)
	spin, output := tableInPromela(n).compile(b, "ltl eats { []<>("+strings.Join(eatingInPromela, " || ")+") }\n", "-O2")("-a", "-w25", "-m10000000")
	spin = spin.counted(b, output)
	for _, form := range []struct{ name, formula string }{
		{"states", "[]<>(" + strings.Join(eating, " || ") + ")"},
		{"events", "[]<>{" + strings.Join(eats, ",") + "}"},
	} {
		b.Run(form.name, func(b *testing.B) {
			figures := map[string]float64{"spin-s": spin.seconds, "spin-MiB": spin.mebibytes}
			for workers := 1; workers <= 2; workers++ {
				m := proviso.run(b, "check", "../philosophers:Table", fmt.Sprint(n), "--ltl="+form.formula, fmt.Sprint("--workers=", workers))
				m.want(b, "holds")
				m.beside(spin, workers, figures)
			}
			report(b, figures)
		})
	}
}

// A twin is one formula in both notations.
type twin struct {
	*ltl.Formula
	promela string
}

// In Promela, s is the state, and e numbers the event that has led to it, from 1.
const twinStates, twinEvents = 5, 3

func eventTwin(i int) twin { return twin{ltl.Event(fmt.Sprint("e", i)), fmt.Sprintf("(e == %d)", i+1)} }

func randomTwin(r *rand.Rand, depth int) twin {
	if i := r.IntN(twinEvents); depth == 0 && r.IntN(2) == 0 {
		return eventTwin(i)
	} else if depth == 0 {
		return twin{ltl.State(fmt.Sprint("S", i)), fmt.Sprintf("(s == %d)", i)}
	}
	f, g := randomTwin(r, depth-1), randomTwin(r, r.IntN(depth))
	shapes := []twin{
		{ltl.Not(f.Formula), "(!%[1]s)"}, {ltl.Always(f.Formula), "([]%[1]s)"}, {ltl.Eventually(f.Formula), "(<>%[1]s)"},
		{ltl.And(f.Formula, g.Formula), "(%s && %s)"}, {ltl.Or(f.Formula, g.Formula), "(%s || %s)"}, {ltl.Until(f.Formula, g.Formula), "(%s U %s)"},
		{ltl.Always(ltl.Eventually(f.Formula)), "([]<>%[1]s)"}, {ltl.Always(ltl.Implies(f.Formula, ltl.Eventually(g.Formula))), "([](%s -> <>%s))"},
	}
	shape := shapes[r.IntN(len(shapes))]
	return twin{shape.Formula, fmt.Sprintf(shape.promela, f.promela, g.promela)}
}

// randomGraph returns a model in both notations, and says in Promela where e0 is enabled.
func randomGraph(r *rand.Rand) (_ vm.Model, p promela, enabled string) {
	p.declarations, enabled = "byte s, e;", "s == 99"
	b := lts.NewBuilder([]string{"e0", "e1", "e2"})
	for s := range twinStates {
		edges := make([]lts.Edge, []int{0, 1, 2, 2, 2, 3, 3}[r.IntN(7)])
		for i := range edges {
			edges[i] = lts.Edge{Label: r.Int32N(twinEvents), To: r.Int32N(twinStates)}
			p.steps = append(p.steps, fmt.Sprintf("s == %d -> s = %d; e = %d", s, edges[i].To, edges[i].Label+1))
			if edges[i].Label == 0 {
				enabled += fmt.Sprintf(" || s == %d", s)
			}
		}
		if b.Add(edges...); len(edges) == 0 {
			p.steps = append(p.steps, fmt.Sprintf("s == %d -> e = 0", s))
		}
	}
	return b.LTS().Model("P"), p, "(" + enabled + ")"
}

// SPIN has no fairness for events, so it gets that as a premise.
func TestFormulasAgreeWithSPIN(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	need(t, "spin", "gcc")
	verdicts := map[bool]int{}
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 3))
		model, peer, enabled := randomGraph(r)
		var properties []ltl.Property
		var claims strings.Builder
		for range 10 {
			f := randomTwin(r, 1+r.IntN(2))
			for _, fair := range []struct {
				ltl.Fairness
				premise string
			}{
				{ltl.Fairness{}, "true"},
				{ltl.Fairness{Weak: []string{"e0"}}, "[]<>(!" + enabled + " || e == 1)"},
				{ltl.Fairness{Strong: []string{"e0"}}, "([]<>" + enabled + ") -> ([]<>(e == 1))"},
			} {
				fmt.Fprintf(&claims, "ltl f%d { (%s) -> %s }\n", len(properties), fair.premise, f.promela)
				properties = append(properties, ltl.Property{Formula: f.Formula, Fairness: fair.Fairness, Initial: true})
			}
		}
		pan := peer.compile(t, claims.String(), "-O0")
		for i, p := range properties {
			_, output := pan("-a", "-w12", "-N", fmt.Sprint("f", i))
			holds := bytes.Contains(output, []byte("errors: 0\n"))
			if !holds && !bytes.Contains(output, []byte("errors: 1\n")) {
				t.Fatalf("SPIN has no verdict:\n%s", output)
			}
			result, err := vm.Search(t.Context(), model, vm.Options{Temporal: &p})
			if err != nil || result.Incomplete != "" || holds != (result.Violations == nil) {
				t.Fatalf("seed %d, %+v: got %+v and %v, but SPIN says:\n%s", seed, p, result, err, output)
			}
			verdicts[holds]++
		}
	}
	if verdicts[true] < 40 || verdicts[false] < 40 {
		t.Errorf("the verdicts are too one-sided: %v", verdicts)
	}
}
