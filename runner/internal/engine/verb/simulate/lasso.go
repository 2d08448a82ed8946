package simulate

import (
	"context"
	"errors"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/vm"
)

// This file has the replay of a run that violates a temporal formula.

// A lasso judges such a run. If it is nil, the saved violation is of another kind.
type lasso struct {
	job.Formula
	judge *vm.Judge
}

// newLasso finds the formula of a saved trace, and makes its model the subject's.
func newLasso(ctx context.Context, s *job.Subject) (*lasso, error) {
	saved := s.Saved.Violation
	if saved.Formula == "" {
		return nil, nil
	}
	f, err := s.FormulaNamed(ctx, saved.Formula)
	if err != nil {
		return nil, err
	}
	s.Model = f.Model
	return &lasso{Formula: f}, nil
}

// observe is told of the start and of each step.
func (l *lasso) observe(ctx context.Context, w *walk) (err error) {
	if l == nil || w.faults != nil {
		return nil
	}
	if len(w.Trace()) == 1 {
		if l.judge, err = w.Judge(ctx, &l.Property); err != nil {
			return err
		}
	}
	err = l.judge.Observe(ctx)
	if v := (*vm.Violation)(nil); errors.As(err, &v) { // a condition has failed
		v.Trace, w.faults = w.Trace(), []*vm.Violation{v}
		return nil
	}
	return err
}

// conclude gives the walk its violation, or says why it has none.
func (l *lasso) conclude(ctx context.Context, s *job.Subject, w *walk) (whyNot string, err error) {
	v, whyNot := l.judge.Verdict(s.Saved.Violation.Loop)
	if v == nil {
		return whyNot, nil
	}
	if l.Choice && v.Loop > 0 { // one run has no probability
		w.Close()
		opts := s.Options
		opts.Temporal, opts.Listeners = &l.Property, vm.Unobserved(opts.Listeners)
		result, err := vm.Search(ctx, s.Model, opts)
		if err != nil {
			return "", err
		}
		if !slices.ContainsFunc(result.Violations, func(v *vm.Violation) bool { return v.Kind == vm.Temporal }) {
			return "the loop can still be taken, but a search finds no violation under fair choice", nil
		}
	}
	l.Word(v)
	w.faults = []*vm.Violation{v}
	return "", nil
}
