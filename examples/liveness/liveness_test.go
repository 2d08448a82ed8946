package liveness

import (
	"slices"
	"testing"

	"github.com/proviso-go/proviso/examples/internal/short"
	"github.com/proviso-go/proviso/runner/provisotest"
)

func TestMain(m *testing.M) { short.Main(m) }

func loopOf(r provisotest.Result) []string { return r.Trace[len(r.Trace)-r.Loop:] }

func TestSpinLockStarves(t *testing.T) {
	r := provisotest.Violates(t, SpinLock, "ltl: client 0 gets the lock", "target.args=2")
	if loop := loopOf(r); !slices.Contains(loop, "enter(1)") || slices.Contains(loop, "enter(0)") {
		t.Errorf("in the loop %v, client 1 does not overtake client 0", loop)
	}
}

func TestTicketLockDoesNot(t *testing.T) { provisotest.Check(t, TicketLock, "target.args=3") }

func TestUnfairChannelLosesEverything(t *testing.T) {
	r := provisotest.Violates(t, AlternatingBit, "ltl: each message arrives")
	if loop := loopOf(r); len(loop) == 0 || slices.Contains(loop, "deliver") {
		t.Errorf("the loop is %v", loop)
	}
}

func TestFairChannelDelivers(t *testing.T) { provisotest.Check(t, FairAlternatingBit) }

func TestOneOfTwoContradictionsFails(t *testing.T) {
	for idle, loop := range map[string]int{"false": 0, "true": 1} {
		t.Run("idle="+idle, func(t *testing.T) {
			provisotest.Check(t, Coin, "target.args="+idle, "ltl=settles on heads")
			if r := provisotest.Violates(t, Coin, "ltl: settles on something else", "target.args="+idle); r.Loop != loop {
				t.Errorf("the loop of %v has %d steps, want %d", r.Trace, r.Loop, loop)
			}
		})
	}
}
