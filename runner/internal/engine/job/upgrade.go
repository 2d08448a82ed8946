package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// A Baseline is what the job on the model before an upgrade has found.
type Baseline struct {
	Components []compositional.Outline
	// Unfinished says which step has kept the components from being outlined, if one has.
	Unfinished string `json:",omitempty"`
	// Deadlocks says that the model has a deadlock, and Unsearched why it may have one if not.
	Deadlocks  bool   `json:",omitempty"`
	Unsearched string `json:",omitempty"`
}

// outlineOld is the job on the model before an upgrade, which may be another program's.
func (j *job) outlineOld(ctx context.Context) (err error) {
	j.report.Verdict = report.Holds
	j.outlines.Components, err = compositional.Outlines(ctx, j.model, j.options)
	if errors.As(err, new(vm.Unfinished)) && ctx.Err() == nil { // the new model can still be checked
		j.outlines, err = Baseline{Unfinished: err.Error()}, nil
	}
	if err != nil || !j.cfg.Bool("search.deadlock") || len(j.abstractions) > 0 {
		return err
	}
	probe, err := j.probeDeadlock(ctx)
	j.outlines.Deadlocks, j.outlines.Unsearched = probe.Deadlock != nil, probe.Incomplete
	return err
}

func (j *job) probeDeadlock(ctx context.Context) (compositional.Probe, error) {
	j.progress("looking for deadlock")
	return compositional.ProbeDeadlock(ctx, j.model, j.options, len(j.charts)+len(j.properties))
}

func (j *job) upgrade(ctx context.Context) error {
	v, err := j.verification()
	if err != nil {
		return err
	}
	var stored *proof.Proof
	if v.Prove {
		if stored, err = j.storedProof(); err != nil {
			j.fromScratch(err)
		}
	}
	u, err := compositional.Upgrade(ctx, v, j.old.Components, stored)
	if err != nil {
		return err
	}
	if u.Discarded != nil {
		j.fromScratch(u.Discarded)
	}
	if err := j.verified(u.Verdict); err != nil {
		return err
	}
	if u.Violation == nil && j.cfg.Bool("search.deadlock") {
		if err := j.compareDeadlocks(ctx); err != nil {
			return err
		}
	}
	r := j.report
	r.Compatibility, r.Assumption = r.Verdict, nil
	if u.Kept+u.Checked+u.Proved > 0 {
		r.Premises = &report.Premises{Kept: u.Kept, Checked: u.Checked, Proved: u.Proved}
	}
	j.contain(u)
	r.Verdict = worst(r.Containment, r.Compatibility)
	if r.Verdict != report.Holds {
		j.proof = nil
	}
	return nil
}

// compareDeadlocks reports a deadlock of the new model, unless the old one is known to have one.
func (j *job) compareDeadlocks(ctx context.Context) error {
	if len(j.abstractions) > 0 { // an abstraction neither keeps deadlocks nor rules them out
		j.narrow("deadlock is not checked, as a function is a component")
		return nil
	}
	probe, err := j.probeDeadlock(ctx)
	switch {
	case err != nil:
		return err
	case probe.Deadlock == nil && probe.Incomplete == "":
	case j.old.Deadlocks:
		j.narrow("deadlock does not count, as the old system has one")
	case probe.Deadlock != nil:
		if j.old.Unsearched != "" {
			j.narrow("the search of the old system found no deadlock, but %s", j.old.Unsearched)
		}
		return j.violated(probe.Deadlock)
	case probe.Bounded:
		j.narrow("deadlock is not ruled out beyond the first %s", report.Count(probe.States, "state"))
	case j.report.Verdict == report.Holds:
		j.report.Verdict, j.report.Reason = report.Incomplete, probe.Incomplete
	}
	return nil
}

func (j *job) fromScratch(why error) {
	j.warn("proving from scratch, as the proof in %s cannot be used: %v", j.cfg.Path("verify.proof"), why)
}

func worst(a, b string) string {
	if a == report.Violated || b == report.Holds {
		return a
	}
	return b
}

// contain reports the changes, and whether they keep all the old behaviour.
func (j *job) contain(u *compositional.Upgraded) {
	r := j.report
	if j.old.Unfinished != "" {
		r.Containment, r.Reason = report.Incomplete, cmp.Or(r.Reason, "in the old system, "+j.old.Unfinished)
		return
	}
	r.Containment = report.Holds
	if !u.Compared {
		r.Containment = report.Incomplete
	}
	for _, c := range u.Changes {
		r.Changes = append(r.Changes, report.Component{Name: c.Name, Change: string(c.Kind), Lost: c.Lost, New: c.New, Undecided: c.Undecided})
		if c.Undecided != "" {
			if r.Containment = worst(r.Containment, report.Incomplete); r.Reason == "" {
				r.Reason = c.Undecided
			}
		}
		if c.Lost != nil {
			message := fmt.Sprintf("%s can no longer do %s", c.Name, strings.Join(c.Lost, ", "))
			r.Containment, r.Violations = report.Violated, append(r.Violations, report.Violation{Kind: "containment", Message: message, Trace: c.Lost})
		}
	}
}
