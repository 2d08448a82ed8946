package tutorial

import (
	"slices"
	"testing"

	"github.com/proviso-go/proviso/examples/internal/short"
	"github.com/proviso-go/proviso/runner/provisotest"
)

func TestMain(m *testing.M) { short.Main(m) }

func TestAssumption(t *testing.T) {
	provisotest.Interface(t, InputWithOrder, "assumption.fsp", "assumption.alphabet=output,send,acknowledge")
}

func TestOutputDischargesIt(t *testing.T) {
	provisotest.Check(t, Output, "safetyListener1.property=assumption.fsp")
	provisotest.Check(t, Channel)
}

func TestHastyOutputDoesNot(t *testing.T) {
	got := provisotest.Violates(t, HastyOutput, "property", "safetyListener1.property=assumption.fsp").Trace
	if want := []string{"send", "acknowledge"}; !slices.Equal(got, want) {
		t.Errorf("the trace is %v, want %v", got, want)
	}
	provisotest.Violates(t, HastyChannel, "property")
}
