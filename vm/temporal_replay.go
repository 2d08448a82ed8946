package vm

import (
	"context"

	"github.com/proviso-go/proviso/vm/ltl"
)

// A Judge watches a [Run] that follows a saved lasso, and tells whether it violates a formula.
type Judge struct {
	run     *Run
	claim   *claim
	moments []moment
}

// Judge returns one for a run that has not yet taken a step after its start.
func (r *Run) Judge(ctx context.Context, p *ltl.Property) (*Judge, error) {
	c, err := newClaim(ctx, p, r.in, r.wiring)
	return &Judge{run: r, claim: c}, err
}

// Observe must be called after the start, and after each step.
func (j *Judge) Observe(ctx context.Context) error {
	return j.run.watchdog.run(ctx, func() error {
		m, err := j.claim.observe(j.run, true)
		j.moments = append(j.moments, m)
		return err
	}, func() {})
}

// Verdict returns the violation, given that so many steps at the end repeat for ever, or else says
// why there is none. It takes no account of fair choice, which is not a matter of one run.
func (j *Judge) Verdict(loop int) (v *Violation, whyNot string) {
	if loop == 0 && !j.claim.mayEnd(j.run) && !j.claim.dooms(j.moments) {
		return nil, "the run can go on, and may yet satisfy the formula"
	}
	found := *j.claim.violation
	found.Loop = loop
	if whyNot = j.claim.judge(j.run, j.moments, &found); whyNot != "" {
		return nil, whyNot
	}
	return &found, ""
}
