package check

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// This file has the check of temporal formulas.

// failed reports whether a step has failed. That ends paths, and so the checks of whole runs,
// which a deadlock does not.
func failed(s *job.Subject) bool {
	return slices.ContainsFunc(s.Report.Violations, func(v report.Violation) bool { return v.Kind != vm.Deadlock && v.Kind != vm.Temporal })
}

// checkFormulas makes one search for each formula, after that for safety. It also looks where that
// search has met a limit, since a short lasso may lie within it.
func checkFormulas(ctx context.Context, s *job.Subject, formulas []job.Formula) error {
	for _, f := range formulas {
		if failed(s) && !s.Options.AllErrors || vm.Stopped(ctx) != nil && s.Report.Verdict != report.Holds {
			return nil
		}
		s.Progress("checking " + f.Name)
		opts := s.Bounded()
		opts.Reduce, opts.Temporal = s.Config.Bool(reduction), &f.Property
		opts.Listeners = vm.Unobserved(opts.Listeners)
		result, err := vm.Search(ctx, f.Model, opts)
		if err != nil {
			return err
		}
		if result.Unreduced != "" {
			s.Warn("search.reduction has no effect on %s: %s", f.Name, result.Unreduced)
		}
		if err := s.Judged(f, result); err != nil {
			return err
		}
	}
	if formulas != nil && s.Config.IsSet(config.Composition) && s.Config.Word(config.Composition) != "whole" {
		s.Warn("compose.strategy has no effect on formulas; verify proves them part by part")
	}
	return nil
}
