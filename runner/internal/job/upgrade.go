package job

import (
	"context"
	"fmt"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/runner/internal/report"
)

// A Baseline is what the job on the model before an upgrade has found.
type Baseline = []compositional.Outline

// outlineOld is the job on the model before an upgrade, which may be another program's.
func (j *job) outlineOld(ctx context.Context) (err error) {
	j.report.Verdict = report.Holds
	j.outlines, err = compositional.Outlines(ctx, j.model, j.options)
	return err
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
	u, err := compositional.Upgrade(ctx, v, j.old, stored)
	if err != nil {
		return err
	}
	if u.Discarded != nil {
		j.fromScratch(u.Discarded)
	}
	if err := j.verified(u.Verdict); err != nil {
		return err
	}
	r := j.report
	if r.Compatibility, r.Assumption = r.Verdict, nil; u.Kept+u.Checked+u.Proved > 0 {
		r.Premises = &report.Premises{Kept: u.Kept, Checked: u.Checked, Proved: u.Proved}
	}
	j.contain(u)
	if r.Verdict = worst(r.Containment, r.Compatibility); r.Verdict != report.Holds {
		j.proof = nil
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
	if r.Containment = report.Holds; !u.Compared {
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
