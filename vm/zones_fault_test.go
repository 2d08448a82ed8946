package vm_test

import (
	"strings"
	"testing"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// A state has a location for each value of the data and of its timers, and a message names the state.
func TestTimedDeadlockNamesTheState(t *testing.T) {
	model := compiled(func() *sc.Chart {
		c := sc.New("c")
		a := c.State("a")
		a.After(3).If(func() bool { return false }).Goto(a)
		return c
	})
	opts := vm.Options{Deadlock: true}
	var result *vm.Result
	err := vm.UnfoldTimed(t.Context(), model, opts, func(timed *vm.Timed) (err error) {
		result, err = timed.Search(t.Context(), opts)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Violations) != 1 || !strings.HasSuffix(result.Violations[0].Message, "for c in a") {
		t.Errorf("got %v, want a deadlock for c in a", result.Violations)
	}
}
