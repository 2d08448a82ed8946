package scheduler

import (
	"testing"

	"github.com/proviso-go/proviso/assumptions/compositional"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
)

// restarts verifies, part by part, that the first of 100 tasks starts again and again.
func restarts(t *testing.T, build func(int) *sc.System) *vm.Violation {
	model := func() (*vm.Network, error) { return sc.Compile(build(100), sc.Options{}) }
	p := &ltl.Property{Formula: ltl.Always(ltl.Eventually(ltl.Event("start0"))), Initial: true}
	v, err := compositional.Verify(t.Context(), compositional.Verification{
		Model: model, Strategy: "weakest", Search: vm.Options{MaxStates: 10_000},
		Formulas: []compositional.Formula{{Property: p, Model: model}},
	})
	if err != nil || v.Incomplete != "" || v.Outcomes[0].Whole != "" {
		t.Fatalf("the proof gives %+v, %v", v, err)
	}
	return v.Violation
}

func TestFirstTaskRestarts(t *testing.T) {
	if v := restarts(t, Scheduler); v != nil {
		t.Errorf("%v after %v", v, v.Labels())
	}
}

func TestHastyKeepsTheToken(t *testing.T) {
	v := restarts(t, Hasty)
	if v == nil || v.Loop != 2 || len(v.Starved) != 99 {
		t.Errorf("the violation is %+v, want a loop of the last cycler alone", v)
	}
}
