package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// Upgrade is the entry of upgrade in the table of verbs. It leads a job for each model, since two
// Go models run in two programs.
var Upgrade = &job.Verb{
	Name: "upgrade", Operands: "OLD NEW|FILE.jpf",
	Summary: "Tell whether changed components keep their behaviour and the system's properties",
	Example: "proviso upgrade examples/ipc:Original examples/ipc:Batching --args 2,2,2 --proof proof",
	Flags: append(job.Shared(job.PartFlags+" property ltl"), strategyFlag, proofFlag,
		job.Flag{Name: "old-args", Key: oldArgs, Usage: "the old model's `arguments`, if they differ"},
	),
	Operand: func(operands []string) (int, config.Key) {
		if len(operands) < 2 {
			return 0, nil
		}
		return 0, Old
	},
	Supports: supports, ReadsProof: true,
	Lead: leadUpgrade,
	Run:  upgrade,
}

// Outline is the job on the model before an upgrade. No user can ask for it.
var Outline = &job.Verb{Name: "outline", Supports: supports, Claim: job.NoClaim, Run: outline}

// Old names the model before an upgrade.
var Old = config.NewModel("upgrade.old", "The model before an upgrade. The target is the one after it.", config.Scope)

var oldArgs = config.NewList("upgrade.args", "The arguments of the model before an upgrade, if they are not those of the target.", config.Scope, config.Arguments)

func leadUpgrade(ctx context.Context, j *job.Job) error {
	if !j.Config.IsSet(Old) {
		return errors.New("upgrade needs two models; name the old one before the new one, or in the key upgrade.old")
	}
	req := j.Request
	req.Config = j.Config.Moving(Old, config.Target) // all other keys apply to both models
	if j.Config.IsSet(oldArgs) {
		req.Config = req.Config.Moving(oldArgs, config.Args)
	}
	j.Response = j.Host.Delegate(ctx, Outline, req)
	if j.Report.Verdict == report.Holds {
		j.Old = j.Baseline
		j.Response = j.Delegate(ctx, j.Request)
	}
	return nil
}

// outline does the job on the model before an upgrade.
func outline(ctx context.Context, j *job.Job) error {
	s, err := j.Load(ctx, job.Loading{Versioned: true, Former: true})
	if err != nil {
		return err
	}
	return j.Audited(takeBaseline(ctx, s))
}

func takeBaseline(ctx context.Context, s *job.Subject) (err error) {
	s.Report.Verdict = report.Holds
	s.Baseline.Components, err = compositional.Outlines(ctx, s.Model, s.Options)
	if errors.As(err, new(vm.Unfinished)) && ctx.Err() == nil { // the new model can still be checked
		s.Baseline, err = job.Baseline{Unfinished: err.Error()}, nil
	}
	if err != nil || !s.Config.Bool(config.Deadlock) || len(s.Abstractions) > 0 {
		return err
	}
	probe, err := probeDeadlock(ctx, s)
	s.Baseline.Deadlocks, s.Baseline.Unsearched = probe.Deadlock != nil, probe.Incomplete
	return err
}

func probeDeadlock(ctx context.Context, s *job.Subject) (compositional.Probe, error) {
	s.Progress("looking for deadlock")
	return compositional.ProbeDeadlock(ctx, s.Model, s.Options, len(s.Charts)+len(s.Properties))
}

func upgrade(ctx context.Context, j *job.Job) error {
	s, err := load(ctx, j)
	if err != nil {
		return err
	}
	if !s.Config.Bool(config.Deadlock) {
		s.OmitDeadlock()
	}
	var stored *proof.Proof
	if s.task.Prove {
		if stored, err = s.storedProof(); err != nil {
			s.fromScratch(err)
		}
	}
	u, err := compositional.Upgrade(ctx, s.task, s.Old.Components, stored)
	if err != nil {
		return err
	}
	if u.Discarded != nil {
		s.fromScratch(u.Discarded)
	}
	if err := s.verified(ctx, u.Verdict); err != nil {
		return err
	}
	if u.Violation == nil && s.Config.Bool(config.Deadlock) {
		if err := s.compareDeadlocks(ctx); err != nil {
			return err
		}
	}
	r := s.Report
	r.Compatibility = r.Verdict
	r.Assumption = nil
	if u.Kept+u.Checked+u.Proved > 0 {
		r.Premises = &report.Premises{Kept: u.Kept, Checked: u.Checked, Proved: u.Proved}
	}
	s.contain(u)
	r.Verdict = worst(r.Containment, r.Compatibility)
	if r.Verdict != report.Holds {
		s.Proof = nil
	}
	return nil
}

// compareDeadlocks reports a deadlock of the new model, unless the old one is known to have one.
func (s *verification) compareDeadlocks(ctx context.Context) error {
	if len(s.Abstractions) > 0 { // an abstraction neither keeps deadlocks nor rules them out
		s.Narrow("deadlock is not checked, as a function is a component")
		return nil
	}
	probe, err := probeDeadlock(ctx, s.Subject)
	switch {
	case err != nil:
		return err
	case probe.Deadlock == nil && probe.Incomplete == "":
	case s.Old.Deadlocks:
		s.Narrow("deadlock does not count, as the old system has one")
	case probe.Deadlock != nil:
		if s.Old.Unsearched != "" {
			s.Narrow("the search of the old system found no deadlock, but %s", s.Old.Unsearched)
		}
		return s.Violated(probe.Deadlock)
	case probe.Bounded:
		s.Narrow("deadlock is not ruled out beyond the first %s", report.Count(probe.States, "state"))
	case s.Report.Verdict == report.Holds:
		s.Report.Verdict, s.Report.Reason = report.Incomplete, probe.Incomplete
	}
	return nil
}

func (s *verification) fromScratch(why error) {
	s.Warn("proving from scratch, as the proof in %s cannot be used: %v", s.Config.Path(config.Proof), why)
}

func worst(a, b string) string {
	if a == report.Violated || b == report.Holds {
		return a
	}
	return b
}

// contain reports the changes, and whether they keep all the old behaviour.
func (s *verification) contain(u *compositional.Upgraded) {
	r := s.Report
	if s.Old.Unfinished != "" {
		r.Containment, r.Reason = report.Incomplete, cmp.Or(r.Reason, "in the old system, "+s.Old.Unfinished)
		return
	}
	r.Containment = report.Holds
	if !u.Compared {
		r.Containment = report.Incomplete
	}
	for _, c := range u.Changes {
		r.Changes = append(r.Changes, report.Component{Name: c.Name, Change: string(c.Kind), Lost: c.Lost, New: c.New, Undecided: c.Undecided})
		if c.Undecided != "" {
			r.Containment = worst(r.Containment, report.Incomplete)
			r.Reason = cmp.Or(r.Reason, c.Undecided)
		}
		if c.Lost != nil {
			message := fmt.Sprintf("%s can no longer do %s", c.Name, strings.Join(c.Lost, ", "))
			r.Containment = report.Violated
			r.Violations = append(r.Violations, report.Violation{Kind: "containment", Message: message, Trace: c.Lost})
		}
	}
}
