package check

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
)

// This file has the check of temporal formulas.

// A formula has the result of its search, once that has been made.
type formula struct {
	job.Formula
	result *vm.Result
}

func formulasOf(ctx context.Context, s *job.Subject) (formulas []formula, err error) {
	all, err := s.Formulas(ctx)
	for _, f := range all {
		formulas = append(formulas, formula{Formula: f})
	}
	return formulas, err
}

// rider returns a formula that the search for safety can check on its way, or nil. A declared one must
// leave that search as it is, since the report has its counts.
func rider(ctx context.Context, s *job.Subject, opts vm.Options, formulas []formula) *formula {
	if opts.Listeners != nil || opts.AllErrors || opts.DepthFirst || opts.Reduce || s.Symmetric && !opts.NoSymmetry {
		return nil
	}
	for i, f := range formulas {
		if f.Reveals {
			continue
		}
		if s.Config.IsSet(config.LTL) && len(formulas) == 1 {
			return &formulas[i]
		}
		if a, err := ltl.Translate(ctx, f.Formula.Formula); err == nil && a.Steady(f.Initial) {
			return &formulas[i]
		}
	}
	return nil
}

// failed reports whether a step has failed. That ends paths, and so the checks of whole runs,
// which a deadlock does not.
func failed(s *job.Subject) bool {
	return slices.ContainsFunc(s.Report.Violations, func(v report.Violation) bool { return v.Kind != vm.Deadlock && v.Kind != vm.Temporal })
}

// checkFormulas makes one search for each formula, after that for safety. It also looks where that
// search has met a limit, since a short lasso may lie within it.
func checkFormulas(ctx context.Context, s *job.Subject, formulas []formula) (err error) {
	for _, f := range formulas {
		if failed(s) && !s.Options.AllErrors {
			return nil
		}
		if f.result == nil && vm.Stopped(ctx) != nil && s.Report.Verdict != report.Holds {
			continue
		}
		if f.result == nil {
			if f.result, err = searchFor(ctx, s, f.Formula); err != nil {
				return err
			}
		}
		if f.result.Asymmetric != "" {
			s.Warn("%s", f.result.Asymmetric)
		}
		if err := s.Judged(ctx, f.Formula, f.result); err != nil {
			return err
		}
	}
	if formulas != nil && s.Config.IsSet(config.Composition) && s.Config.Word(config.Composition) != "whole" {
		s.Warn("compose.strategy has no effect on formulas; verify proves them part by part")
	}
	return nil
}

func searchFor(ctx context.Context, s *job.Subject, f job.Formula) (*vm.Result, error) {
	s.Progress("checking " + f.Name)
	opts := s.Bounded()
	opts.Reduce, opts.Temporal = s.Config.Bool(reduction), &f.Property
	opts.Listeners = vm.Unobserved(opts.Listeners)
	result, err := vm.Search(ctx, f.Model, opts)
	if err != nil {
		return nil, err
	}
	if result.Unreduced != "" {
		s.Warn("search.reduction has no effect on %s: %s", f.Name, result.Unreduced)
	}
	if opts.DepthFirst && result.Cyclic {
		s.Warn("search.class has no effect on %s: the search for its cycles is depth-first, and starts from a breadth-first one", f.Name)
	}
	return result, nil
}
