package raft

import (
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/examples/internal/short"
	"github.com/proviso-go/proviso/runner/provisotest"
)

func TestMain(m *testing.M) { short.Main(m) }

func TestElectionIsSafe(t *testing.T) {
	args, want := "target.args=3,6,false", 846_389
	if testing.Short() {
		args, want = "target.args=3,2,false", 1638
	}
	if got := provisotest.Check(t, Election, args).States; got != want {
		t.Errorf("%d states, want %d", got, want)
	}
}

func TestForgottenVoteElectsTwoLeaders(t *testing.T) {
	trace := provisotest.Violates(t, Election, "no term has two leaders", "target.args=3,6,true").Trace
	if len(trace) != 7 || !slices.ContainsFunc(trace, func(label string) bool { return strings.HasSuffix(label, ".crash") }) {
		t.Errorf("the trace is %q", trace)
	}
}
