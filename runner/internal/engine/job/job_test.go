package job_test

import (
	"context"
	"errors"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/job/jobtest"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

var files = jobtest.Files{
	"m.lts":     "P = (a -> b -> P).\nSTUCK = (a -> IDLE), IDLE = (c -> IDLE).",
	"goal.lts":  "P = (a -> b -> P).\nSTUCK = (a -> IDLE), IDLE = (c -> IDLE).\nprogress A = {a}",
	"ltl.lts":   "P = (a -> b -> P).\nassert F = []<>a",
	"g.aut":     "des (0,1,1)\n(0,\"a\",0)\n",
	"c.scxml":   `<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0"><state id="s"><transition event="a" target="s"/></state></scxml>`,
	"t.tck":     "system:s\nprocess:P\nlocation:P:l{initial:}\n",
	"never.fsp": "S0 = STOP + {a, b}.",
}

// careless says "holds" of whatever it is given, so all else in its report comes from this package.
func careless(supports config.Feature, claim job.Claim) *job.Verb {
	return &job.Verb{Name: "careless", Supports: supports, Claim: claim, Run: func(ctx context.Context, j *job.Job) error {
		if _, err := j.Load(ctx, job.Loading{}); err != nil {
			return err
		}
		j.Report.Verdict = report.Holds
		return nil
	}}
}

func TestReviewTakesBackHolds(t *testing.T) {
	jobtest.Check(t, careless(config.AnyFeature, job.Properties), files, nil, []jobtest.Case{
		{Settings: "target=m.lts:P", Want: `holds: {"verdict":"holds"}`},
		{Settings: "target=goal.lts:P", Want: "holds:"},
		{Settings: "target=goal.lts:STUCK", Want: `violated: "kind":"progress"`},
		{Settings: "target=goal.lts:STUCK search.progress=false", Want: "holds: progress is not checked"},
		{Settings: "target=goal.lts:P sc.events=a", Want: "incomplete: cannot be checked with sc.events"},
		{Settings: "target=ltl.lts:P", Want: "incomplete: cannot check the temporal formula F"},
		{Settings: "target=ltl.lts:P search.formulas=false", Want: "holds: without the formula F"},
		{Settings: "target=m.lts:P safetyListener1.assumption=never.fsp", Want: "incomplete: no step can happen under the assumption"},
		{Settings: "target=m.lts:P sc.events=b", Want: "incomplete: takes none of the events"},
		{Settings: "target=m.lts:P sc.events=a", Want: "holds: on the events a"},
	})
	jobtest.Check(t, careless(config.AnyFeature, job.StateSpace), files, nil, []jobtest.Case{
		{Settings: "target=goal.lts:STUCK", Want: "holds:"},
		{Settings: "target=m.lts:P safetyListener1.assumption=never.fsp", Want: "incomplete: nothing was checked"},
	})
}

func TestKeysAreRefusedForWhatTheVerbLacks(t *testing.T) {
	jobtest.Check(t, careless(0, job.Properties), files, nil, []jobtest.Case{
		{Settings: "target=m.lts:P search.workers=2", Want: "holds:"},
		{Settings: "target=m.lts:P sc.never=x", Want: "error: command line: sc.never: this key does not apply to careless"},
		{Settings: "target=m.lts:P safetyListener7.property=never.fsp", Want: "error: unset it with +safetyListener7.property="},
		{Settings: "target=t.tck", Want: "error: has clocks, which careless cannot take"},
	})
}

func TestKeysAreRefusedForWhatTheFormatLacks(t *testing.T) {
	jobtest.Check(t, careless(config.AnyFeature, job.Properties), files, nil, []jobtest.Case{
		{Settings: "target=g.aut:P", Want: "error: takes neither a name nor arguments"},
		{Settings: "target=c.scxml target.args=0", Want: "error: takes neither a name nor arguments"},
		{Settings: "target=c.scxml sc.internal=a", Want: "holds:"},
		{Settings: "target=g.aut sc.internal=a", Want: "error: this key is for an SCXML file"},
		{Settings: "target=g.aut labels=a", Want: "error: this key is for a .tck file"},
		{Settings: "target=t.tck target.hide=a", Want: "error: does not apply to a .tck file"},
		{Settings: "target=t.tck sc.events=a", Want: "error: does not apply to a model with clocks"},
		{Settings: "target=c.scxml part1.target=g.aut", Want: "holds:"},
		{Settings: "target=g.aut part1.target=c.scxml", Want: "error: can only come first"},
	})
}

func TestErrorsBecomeReports(t *testing.T) {
	ending := func(verdict string, err error) job.Response {
		return jobtest.Run(t, &job.Verb{Name: "v", Run: func(_ context.Context, j *job.Job) error {
			j.Report.Verdict = verdict
			j.Write(config.Output, "text")
			return err
		}}, nil, nil, "output=out")
	}
	if r := ending(report.Holds, vm.Limit("enough")).Report; r.Verdict != report.Incomplete || r.Reason != "enough" {
		t.Errorf("a limit gives %+v", r)
	}
	if r := ending(report.Violated, vm.Limit("enough")).Report; r.Verdict != report.Violated {
		t.Errorf("a limit after a violation gives %+v", r)
	}
	if got := ending(report.Holds, errors.New("broken")); got.Report.Verdict != "" || got.Report.Error != "broken" || len(got.Files) > 0 {
		t.Errorf("an error gives %+v and the files %v", got.Report, got.Files)
	}
}
