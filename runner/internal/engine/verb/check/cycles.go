package check

import (
	"context"
	"fmt"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file has the checks of what may go on forever: livelock and progress.

var (
	livelock       = config.NewSwitch("search.livelock", "false", "Report a cycle of hidden steps.", config.Demand, config.Cycles)
	progressEvents = config.NewList("progress.events", "Check that one of these events can always happen again.", config.Demand, config.Cycles)
)

// asksProgress reports whether a key asks for progress, whatever the model declares.
func asksProgress(cfg *config.Config) bool {
	return cfg.Bool(config.CheckProgress) || cfg.IsSet(progressEvents)
}

// prepareCycles settles the goals before the search, so that a mistake in them costs none.
func prepareCycles(s *job.Subject) error {
	if s.WholeOnly != "" && (s.Config.Bool(livelock) || asksProgress(s.Config)) {
		return fmt.Errorf("the model has %s, which the checks of livelock and progress cannot take; ask with a formula, as in --ltl '[]<>EVENT'", s.WholeOnly)
	}
	if s.Config.Bool(livelock) {
		if err := s.Config.Refuse("a job with "+livelock.Name, job.WholeSearch); err != nil {
			return err
		}
	}
	if !asksProgress(s.Config) {
		return nil
	}
	labels, err := s.Resolve(progressEvents)
	if err != nil {
		return err
	}
	if len(labels) > 0 {
		s.Goals = append(s.Goals, compositional.Goal{Progress: lts.Progress{Then: labels}})
	}
	if s.Goals == nil {
		for _, label := range s.Labels {
			s.Goals = append(s.Goals, compositional.Goal{Progress: lts.Progress{Then: []string{label}}})
		}
	}
	return s.Config.Refuse("a job with "+config.CheckProgress.Name, job.WholeSearch)
}

// checkCycles looks for livelock and starvation, if the keys ask for that. A deadlock does
// not keep it from that, but a failure does, since it ends paths.
func checkCycles(ctx context.Context, s *job.Subject, p compositional.Problem) error {
	if s.Report.Verdict == report.Incomplete || failed(s) && !s.Options.AllErrors {
		return nil
	}
	if s.Config.Bool(livelock) {
		s.Progress("looking for livelock")
		f, err := compositional.Livelock(ctx, p)
		if err != nil {
			return err
		}
		if err := s.Found(p, f); err != nil {
			return err
		}
	}
	if !asksProgress(s.Config) {
		return nil
	}
	return s.CheckProgress(ctx, p)
}
