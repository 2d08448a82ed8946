package paxos

import (
	"reflect"
	"testing"

	"github.com/proviso-go/proviso/examples/internal/short"
	"github.com/proviso-go/proviso/runner/provisotest"
)

func TestMain(m *testing.M) { short.Main(m) }

func TestCounts(t *testing.T) {
	for _, c := range []struct {
		args, symmetry string
		states         int
	}{
		{"2,3,false", "true", 16_858},
		{"2,3,false", "false", 96_220},
		{"2,4,false", "false", 1_911_218},
	} {
		t.Run(c.args+","+c.symmetry, func(t *testing.T) {
			if testing.Short() && c.states > 100_000 {
				t.Skip("is slow")
			}
			if got := provisotest.Check(t, Paxos, "target.args="+c.args, "search.symmetry="+c.symmetry).States; got != c.states {
				t.Errorf("%d states, want %d", got, c.states)
			}
		})
	}
}

func TestForgetfulProposersChooseTwoValues(t *testing.T) {
	// Each proposer proposes, and has two round trips with each of two acceptors.
	alone := provisotest.Violates(t, Paxos, "one value is chosen", "target.args=2,3,true", "search.workers=1")
	together := provisotest.Violates(t, Paxos, "one value is chosen", "target.args=2,3,true", "search.workers=3")
	if len(alone.Trace) != 2*9 || !reflect.DeepEqual(alone, together) {
		t.Errorf("one worker gives %v, and three %v", alone, together)
	}
}
