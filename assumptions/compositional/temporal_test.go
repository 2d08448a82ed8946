package compositional_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// randomProperty has no X. It speaks of a model's events, and of the states of its components.
func randomProperty(t *testing.T, seed uint64, model vm.Model) *ltl.Property {
	r := rand.New(rand.NewPCG(seed, 17))
	run := must(vm.NewRun(t.Context(), model, vm.Options{}))
	labels, parts := append(slices.Clip(run.Alphabet()), "absent"), must(model()).Components
	label := func() string { return labels[r.IntN(len(labels))] }
	var formula func(depth int) *ltl.Formula
	formula = func(depth int) *ltl.Formula {
		if depth > 0 {
			op := []ltl.Op{ltl.OpNot, ltl.OpAlways, ltl.OpAlways, ltl.OpEventually, ltl.OpEventually, ltl.OpAnd, ltl.OpOr, ltl.OpImplies, ltl.OpUntil, ltl.OpWeakUntil}[r.IntN(10)]
			f := &ltl.Formula{Op: op, Left: formula(depth - 1)}
			if op >= ltl.OpAnd {
				f.Right = formula(r.IntN(depth))
			}
			return f
		}
		switch a, b := label(), label(); r.IntN(4) {
		case 0:
			if name := fmt.Sprint("s", r.IntN(2)); len(parts) == 1 {
				return ltl.State(name)
			} else if !slices.ContainsFunc(parts[1:], func(c vm.Component) bool { return c.Name() == parts[0].Name() }) {
				return ltl.State(parts[r.IntN(len(parts))].Name() + "." + name)
			}
		case 1:
			if a != b {
				return ltl.Fluent(a+" until "+b+fmt.Sprint(seed%2), []string{a}, []string{b}, seed%2 == 0)
			}
		}
		return ltl.Event(label(), label())
	}
	p := &ltl.Property{Formula: formula(1 + r.IntN(3)), Initial: r.IntN(2) == 0}
	if r.IntN(2) == 0 {
		p.Formula = ltl.Always(ltl.Implies(formula(0), ltl.Eventually(formula(0))))
	}
	switch r.IntN(4) {
	case 0:
		p.Choice = true
	case 1:
		p.Weak = labels
	case 2:
		p.Weak, p.Strong = []string{label()}, []string{label(), label(), label()}
	}
	return p
}

// someMonitors makes e0 and e1 alternate for one seed in five, and only watches them for another.
func someMonitors(seed uint64) []vm.Listener {
	b := lts.NewBuilder([]string{"e0", "e1"})
	switch seed % 5 {
	case 0:
		b.Add(lts.Edge{Label: 0, To: 1})
		b.Add(lts.Edge{Label: 1, To: 0})
	case 1:
		b.Add(lts.Edge{Label: 0, To: 1}, lts.Edge{Label: 1, To: 0})
		b.Add(lts.Edge{Label: 0, To: 0}, lts.Edge{Label: 1, To: 1})
	default:
		return nil
	}
	return []vm.Listener{listeners.Assume("order", b.LTS())}
}

func searchWhole(t *testing.T, model vm.Model, opts vm.Options, p *ltl.Property) *vm.Result {
	opts.Temporal = p
	return must(vm.Search(t.Context(), model, opts))
}

func TestFormulasAgreeWithTheWholeSearch(t *testing.T) {
	seeds, tally := uint64(3000), map[string]int{}
	if testing.Short() {
		seeds = 150
	}
	for seed := range seeds {
		model, opts := randomModel(seed), vm.Options{Workers: 1, Listeners: someMonitors(seed)}
		if must(vm.Search(t.Context(), model, opts)).Violations != nil {
			continue
		}
		p := randomProperty(t, seed, model)
		want := searchWhole(t, model, opts, p)
		formulas := []compositional.Formula{{Property: p, Model: model}}
		got, err := compositional.Verify(t.Context(), compositional.Verification{Model: model, Strategy: "reduce", Prove: true, Formulas: formulas, Search: opts})
		if err != nil || got.Incomplete != "" || (got.Violation == nil) != (want.Violations == nil) {
			t.Fatalf("seed %d, %s, %+v: verify gives %+v, %v, and the search %v", seed, p.Formula, p, got, err, want.Violations)
		}
		switch o := got.Outcomes[0]; {
		case o.Whole != "":
			tally["whole"]++
		case got.Violation != nil:
			tally["refuted"]++
			checkRun(t, seed, p, got.Violation)
		default:
			tally["proved"]++
			if slices.ContainsFunc(got.Proof.Claims, func(c proof.Claim) bool { return c.Fair != nil }) {
				tally["proved by fairness"]++
			}
			if p.Choice && searchWhole(t, model, opts, &ltl.Property{Formula: p.Formula, Initial: p.Initial}).Violations != nil {
				tally["proved by fair choice"]++
			}
			if _, err := compositional.RecheckFormulas(t.Context(), formulas, opts, got.Proof); err != nil {
				t.Fatalf("seed %d: the proof is rejected: %v", seed, err)
			}
			checkTransfer(t, seed, got.Proof, formulas[0], opts)
		}
	}
	t.Log(tally)
	if len(tally) < 5 || tally["whole"]*5 > tally["proved"]+tally["refuted"] {
		t.Errorf("some way to a verdict is too rare or too common: %v", tally)
	}
}

// checkRun evaluates a formula without states on the lasso of a violation.
func checkRun(t *testing.T, seed uint64, p *ltl.Property, v *vm.Violation) {
	if slices.ContainsFunc(p.Formula.Atoms(), func(a *ltl.Atom) bool { return a.Kind == ltl.StateAtom }) {
		return
	}
	var run []ltl.Position
	for i, step := range v.Trace {
		if i > 0 || p.Initial {
			run = append(run, ltl.Position{Label: step.Label})
		}
	}
	if p.Formula.Holds(run, v.Loop) {
		t.Fatalf("seed %d: %s holds of %q with a loop of %d", seed, p.Formula, v.Labels(), v.Loop)
	}
}

// checkTransfer requires that a proof passes with less fairness only if the formula still holds.
func checkTransfer(t *testing.T, seed uint64, p *proof.Proof, f compositional.Formula, opts vm.Options) {
	f.Property = &ltl.Property{Formula: f.Formula, Initial: f.Initial}
	_, err := compositional.RecheckFormulas(t.Context(), []compositional.Formula{f}, opts, p)
	if err != nil && !errors.As(err, new(proof.Flaw)) {
		t.Fatalf("seed %d: %v", seed, err)
	}
	if err == nil && searchWhole(t, f.Model, opts, f.Property).Violations != nil {
		t.Fatalf("seed %d: the proof of %s passes without the fairness that it needs", seed, f.Formula)
	}
}

func TestFormulaWithNextIsSearchedWhole(t *testing.T) {
	model := randomModel(2)
	p := &ltl.Property{Formula: ltl.Next(ltl.Not(ltl.Event("absent")))}
	got := must(compositional.Verify(t.Context(), compositional.Verification{Model: model, Strategy: "reduce", Formulas: []compositional.Formula{{Property: p, Model: model}}}))
	if got.Violation != nil || !strings.Contains(got.Outcomes[0].Whole, "has X") {
		t.Errorf("verify gives %+v", got)
	}
}
