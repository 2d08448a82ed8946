package compositional_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/proviso-go/proviso/assumptions/compositional"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

func TestProbesAgreeWithTheWholeSearch(t *testing.T) {
	var deadlocks, open int
	for seed := range 60 * *scale {
		r := rand.New(rand.NewPCG(seed, 31))
		model := modelOf([]table{randomTable(r), randomTable(r), randomTable(r)})
		whole := must(vm.Search(t.Context(), model, vm.Options{Deadlock: true, AllErrors: true}))
		want := slices.ContainsFunc(whole.Violations, func(v *vm.Violation) bool { return v.Kind == vm.Deadlock })
		bound := r.IntN(2) * 3
		got := must(compositional.ProbeDeadlock(t.Context(), model, vm.Options{MaxStates: bound}, 3))
		switch {
		case got.Bounded && whole.States > bound && bound > 0:
			open++
		case got.Incomplete != "" || (got.Deadlock != nil) != want:
			t.Fatalf("seed %d: got %+v, want a deadlock: %v", seed, got, want)
		case want:
			deadlocks++
		}
	}
	if min(deadlocks, open) < 5 {
		t.Errorf("%d probes find a deadlock, and %d are open", deadlocks, open)
	}
}

func TestHungStepOfAPartLosesNoViolation(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	t.Parallel()
	model := compiled(func() sc.Model {
		c, other := sc.New("c"), sc.New("other")
		a, b := c.State("a"), c.State("b")
		a.On("trap").Do(func(*sc.Step) { select {} })
		a.On("next").Goto(b)
		b.On("bad").Fail("bad")
		other.State("s").On("next")
		return sc.Compose(c, other)
	})
	opts := vm.Options{StepTimeout: 400 * time.Millisecond}
	verdict := must(compositional.Verify(t.Context(), compositional.Verification{Model: model, Strategy: "lstar", Search: opts}))
	finding := must(compositional.Safety(t.Context(), compositional.Problem{Model: model, Strategy: compositional.Smart, Search: opts}))
	for _, v := range []*vm.Violation{verdict.Violation, finding.Violation} {
		if v == nil || !slices.Equal(v.Labels(), []string{"next", "bad"}) {
			t.Errorf("got %v, want the assertion after next and bad", v)
		}
	}
}
