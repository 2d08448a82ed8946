package machines

import (
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/provisotest"
)

func TestPlantedBugs(t *testing.T) {
	for _, c := range []struct {
		name           string
		model          any
		message, trace string
		states         int
	}{
		{"fsm", Orders, "not refunded", "pay hold cancel", 5},
		{"stateless", Phones, "the meter runs", "dial answer hold hangUp", 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			if r := provisotest.Violates(t, c.model, c.message, "target.args=false"); strings.Join(r.Trace, " ") != c.trace {
				t.Errorf("the trace is %v", r.Trace)
			}
			if r := provisotest.Check(t, c.model, "target.args=true"); r.States != c.states {
				t.Errorf("once mended, it has %d states", r.States)
			}
		})
	}
}
