package vm

import (
	"bytes"
	"context"
	"slices"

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
	c, r, last := j.claim, j.run, len(j.moments)-1
	var positions []ltl.Position
	for i, m := range j.moments {
		if i > 0 || c.property.Initial || last == 0 {
			positions = append(positions, m.Position)
		}
	}
	round, doomed := j.moments[last+1-loop:], c.dooms(j.moments)
	switch {
	case !bytes.Equal(j.moments[last-loop].state, j.moments[last].state):
		return nil, "the loop no longer returns to the state in which it begins"
	case loop == 0 && len(r.options) > 0 && !doomed:
		return nil, "the run can now go on, and may yet satisfy the formula"
	case c.property.Formula.Holds(positions, loop):
		return nil, "the run now satisfies the formula"
	case !isFair(round, c.property.Fairness):
		return nil, "the run is no longer fair"
	}
	found := *c.violation
	found.Trace, found.Loop, found.Ends = slices.Clip(r.trace), loop, loop == 0 && !doomed
	if loop > 0 && !c.property.Choice {
		found.Untaken = untaken(round, r.alphabet)
		found.Starved = starved(r, func(part int) bool {
			return slices.ContainsFunc(r.trace[len(r.trace)-loop:], func(step Record) bool {
				return slices.ContainsFunc(step.Effects, func(e Effect) bool { return e.Component == r.in.parts[part].Name() })
			})
		})
	}
	return &found, ""
}
