package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// This file has the check by random walks.

// walkStates is how many states the walks visit if no key limits them.
const walkStates = 1_000_000

// walk looks for violations of safety on random walks.
func walk(ctx context.Context, s *job.Subject) error {
	const what = "random walks (search.class=random)"
	if s.HasClocks {
		return s.Config.Errorf(config.Order, "random walks cannot follow a model with clocks; use bfs or dfs")
	}
	if err := s.Config.Refuse(what, config.Temporal|config.Cycles|config.Progress|config.Coverage); err != nil {
		return err
	}
	if s.Config.Bool(reduction) || s.Config.Word(config.Composition) != "whole" {
		s.Warn("search.reduction and compose.strategy have no effect on random walks")
	}
	formulas, err := s.Formulas(ctx)
	if err != nil {
		return err
	}
	if formulas != nil || s.Goals != nil {
		s.Warn("random walks do not check the model's temporal formulas and progress properties")
	}

	seed := s.Config.Int(config.Seed)
	opts := s.Bounded()
	opts.Random, opts.Seed, opts.Deadlock = true, uint64(seed), s.Config.Bool(config.Deadlock)
	unlimited := opts.MaxStates == 0 && s.Config.Duration(config.MaxTime) == 0
	if unlimited {
		opts.MaxStates = walkStates
	}
	opts.Progress = func(p vm.Progress) {
		rate := int(float64(p.States) / p.Elapsed.Seconds())
		s.Progress(fmt.Sprintf("random walks, %s, %s/s, depth %d", report.Count(p.States, "step"), report.Number(rate), p.Depth))
	}
	result, err := vm.Search(ctx, s.Model, opts)
	if err != nil {
		return err
	}
	if err := searched(s, result); err != nil {
		return err
	}
	r := s.Report
	r.Counts, r.Walks = nil, &report.Walks{Seed: seed, Depth: result.Depth, Steps: result.States}
	if w := result.Walks; w != nil { // it is not if a step hangs
		r.Walks.Count, r.Walks.Steps = w.Count, w.Steps
		for i, steps := range w.Found {
			r.Violations[i].Walked = steps
		}
		for _, name := range w.Unseen {
			if r.Violations == nil {
				s.Warn("%q is to hold sometimes, and has not on any walk", name)
			}
		}
	}
	if unlimited && r.Violations == nil && ctx.Err() == nil {
		r.Advice = "To walk further, add --max-time or --max-states. Another --seed takes other walks."
	}
	return nil
}

// adviseWalks points to them if a search has ended for lack of room, and has found nothing.
func adviseWalks(s *job.Subject, result *vm.Result) {
	isFull := strings.HasPrefix(result.Incomplete, "the memory budget") || s.Options.MaxStates > 0 && result.States >= s.Options.MaxStates
	if isFull && result.Incomplete != "" && result.Violations == nil && result.Walks == nil && !s.HasClocks {
		s.Report.Advice = report.TryWalks
	}
}
