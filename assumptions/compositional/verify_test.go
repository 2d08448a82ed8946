package compositional_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions/compositional"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

var verifiers = []string{"auto", "monolithic", "weakest", "reduce", "lstar", "agar", "symmetric", "separating"}

// The strategies meet far more networks in package strategy. This is the way from charts to
// components and back.
func TestVerifyAgreesWithTheSearch(t *testing.T) {
	eachModel(t, 640, func(p compositional.Problem, space *lts.Space, seed uint64) bool {
		want := slices.DeleteFunc(space.Result.Violations, func(v *vm.Violation) bool { return v.Kind == vm.Deadlock })
		strategy := verifiers[seed/4%uint64(len(verifiers))]
		got, err := compositional.Verify(t.Context(), compositional.Verification{Model: p.Model, Strategy: strategy, Prove: seed%7 > 0})
		switch {
		case err != nil || got.Incomplete != "" || (got.Violation == nil) != (len(want) == 0):
			t.Errorf("%s: got %+v, %v; want one of %v", strategy, got, err, want)
		case got.Violation != nil && !performs(space.LTS, got.Violation.Labels()):
			t.Errorf("%s: the model cannot perform %q", strategy, got.Violation.Labels())
		case got.Violation == nil && seed%7 > 0:
			if _, err := compositional.Recheck(t.Context(), p.Model, vm.Options{}, got.Proof); err != nil {
				t.Errorf("%s: %v", strategy, err)
			}
		}
		return len(want) > 0
	})
}

// A pool cannot choose among no items, but a careful user never asks it to.
func TestMisuseCountsOnlyWhereTheWholeComes(t *testing.T) {
	for _, careful := range []bool{true, false} {
		model := compiled(func() sc.Model {
			items := 1
			pool := sc.New("pool").Data(&items)
			pool.State("s").On("take").Do(func(s *sc.Step) { s.Choose(items); items-- })
			user := sc.New("user")
			first, second := user.State("first"), user.State("second")
			first.On("take").Goto(second)
			if !careful {
				second.On("take")
			}
			return sc.Compose(pool, user)
		})
		v, err := compositional.Verify(t.Context(), compositional.Verification{Model: model, Strategy: "weakest"})
		if careful && (err != nil || v.Violation != nil || v.Incomplete != "") || !careful && (err == nil || !strings.Contains(err.Error(), "Choose(0)")) {
			t.Errorf("careful %v: got %+v, %v", careful, v, err)
		}
	}
}
