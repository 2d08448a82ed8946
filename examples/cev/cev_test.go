package cev

import (
	"slices"
	"testing"

	"github.com/proviso-go/proviso/examples/internal/short"
	"github.com/proviso-go/proviso/runner/provisotest"
)

func TestMain(m *testing.M) { short.Main(m) }

func TestInterfaces(t *testing.T) {
	for _, tc := range []struct{ name, alphabet, filter string }{
		{"tli", "tliBurn,lsamRendezvous", "tliBurn"},
		{"las", "lasJettison,lsamRendezvous", "lsamRendezvous"},
		{"both", "lasJettison,lsamRendezvous,tliBurn", "lsamRendezvous,tliBurn"},
		{"ascent", "srbIgnition,stage1Separation,lasJettison,stage2Separation,lsamRendezvous,tliBurn", "lsamRendezvous,tliBurn"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			provisotest.Interface(t, Mission, "testdata/"+tc.name+".fsp", "assumption.alphabet="+tc.alphabet, "assertionFilter.include="+tc.filter)
		})
	}
}

// Without a filter, the ambiguous abort counts, and these two events cannot prevent it.
func TestNoEnvironmentHelps(t *testing.T) {
	provisotest.Violates(t, Mission, "ambiguity", "shell=learn", "assumption.alphabet=lasJettison,lsamRendezvous")
}

func TestNominalMission(t *testing.T) { provisotest.Check(t, Mission, "sc.script=nominal.es") }

func TestTheMissionEnds(t *testing.T) { provisotest.Check(t, FairFlight) }

func TestTheCrewMayDawdle(t *testing.T) { provisotest.Violates(t, Flight, "ltl: the mission ends") }

func TestWeakFairnessAllowsEndlessLandings(t *testing.T) {
	r := provisotest.Violates(t, Flight, "ltl: the mission ends", "fair.weak=stage2Separation,tliBurn,loiBurn,teiBurn,eiBurn")
	if loop := r.Trace[len(r.Trace)-r.Loop:]; !slices.Contains(loop, "lsamSeparation") {
		t.Errorf("the loop is %v, and has no landing", loop)
	}
}
