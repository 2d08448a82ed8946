// Package check is the verb check: a search of the whole state space for a violation.
package check

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// Verb is the entry of check in the table of verbs.
var Verb = &job.Verb{
	Name: "check", Operands: "MODEL|FILE.jpf",
	Summary: "Search the whole state space for a violation",
	Example: "proviso check examples/twophase:Commit --args 5",
	Flags: slices.Concat(job.ModelFlags, job.SearchFlags, job.Shared("all-errors strategy property ltl labels"), []job.Flag{
		{Name: "search", Key: config.Order, Usage: "search in this `order`: bfs, dfs, or random for random walks"},
		{Name: "seed", Key: config.Seed, Usage: "start random walks from this `number`"},
		{Name: "reduction", Key: reduction, Usage: "use partial-order reduction"},
		{Name: "livelock", Key: livelock, Usage: "also look for a cycle of hidden steps"},
		{Name: "progress", Key: config.CheckProgress, Usage: "also check that events can always happen again"},
	}),
	Supports: config.AnyFeature, SearchesWhole: true,
	Run: run,
}

var reduction = config.NewSwitch("search.reduction", "false", "Leave out orders of independent steps. A trace may then be longer than the shortest.")

func run(ctx context.Context, j *job.Job) error {
	s, err := j.Load(ctx, job.Loading{})
	if err != nil {
		return err
	}
	if !s.Config.Bool(config.Deadlock) {
		s.OmitDeadlock()
	}
	if s.Config.Word(config.Order) == "random" {
		return walk(ctx, s)
	}
	formulas, err := formulasOf(ctx, s)
	if err != nil {
		return err
	}
	if s.HasClocks {
		return s.Retrying(func() error { return searchZones(ctx, s) })
	}
	p, err := s.Problem()
	if err != nil {
		return err
	}
	if err := prepareCycles(s); err != nil {
		return err
	}
	if p.Strategy == compositional.Whole {
		err = search(ctx, s, formulas)
	} else {
		err = checkParts(ctx, s, p)
	}
	if err != nil {
		return err
	}
	if err := checkFormulas(ctx, s, formulas); err != nil {
		return err
	}
	return checkCycles(ctx, s, p)
}

// search looks for violations of safety. If that can be the search for a formula too, and it finds no
// violation of another kind, it leaves its result with that formula.
func search(ctx context.Context, s *job.Subject, formulas []formula) error {
	opts := s.Bounded()
	opts.Deadlock = s.Config.Bool(config.Deadlock)
	opts.Reduce = s.Config.Bool(reduction)
	s.Log("search", job.Info, "searching %s over %s", report.Count(len(s.Charts), "chart"), report.Count(len(s.Labels), "label"))
	if f := rider(ctx, s, opts, formulas); f != nil {
		both := opts
		both.Temporal = &f.Property
		result, err := vm.Search(ctx, s.Model, both)
		if err != nil {
			return err
		}
		for _, v := range result.Violations {
			f.Word(v)
		}
		refuted := len(result.Violations) > 0 && result.Violations[0].Kind == vm.Temporal
		if refuted || result.Violations == nil {
			f.result = result
		}
		if !refuted || s.Config.IsSet(config.LTL) { // or else it has ended too early for the other formulas
			return searched(s, result)
		}
	}
	result, err := vm.Search(ctx, s.Model, opts)
	if err != nil {
		return err
	}
	return searched(s, result)
}

// searchZones is the search of a model with clocks.
func searchZones(ctx context.Context, s *job.Subject) error {
	opts := s.Bounded()
	opts.Deadlock = s.SeeksTimedDeadlock()
	var result *vm.Result
	err := s.WithClocks(ctx, func(t *vm.Timed) (err error) {
		if result, err = t.Search(ctx, opts); err != nil || opts.Deadlock {
			return err
		}
		return s.NoteTimelock(ctx, t, result)
	})
	if err != nil {
		return err
	}
	if s.Config.Bool(reduction) {
		result.Unreduced = "the model has clocks"
	}
	if net := s.Target.Timed; net != nil && net.Forbidden == nil && !opts.Deadlock {
		s.Narrow("no labels are given, so no state is a violation")
	}
	return searched(s, result)
}

// searched reports the result of a search.
func searched(s *job.Subject, result *vm.Result) error {
	s.Log("search", job.Info, "searched %s to depth %d", report.Count(result.States, "state"), result.Depth)
	if err := s.CheckMonitors(); err != nil {
		return err
	}
	r := s.Report
	r.Verdict = report.Holds
	if result.Incomplete != "" {
		r.Verdict, r.Reason = report.Incomplete, result.Incomplete
	}
	r.Counts = &report.Counts{States: result.States, Transitions: result.Transitions, Depth: result.Depth}
	s.Explain(result.Profile)
	adviseWalks(s, result)
	if result.Unreduced != "" {
		s.Warn("search.reduction has no effect: %s", result.Unreduced)
	}
	if result.Asymmetric != "" {
		s.Warn("%s", result.Asymmetric)
	}
	s.Bound(result.Bounds...)
	if err := s.Violated(result.Violations...); err != nil {
		return err
	}
	s.Unmet(result.Unmet)
	cover(s, result)
	if r.Verdict == report.Holds {
		s.WarnOfScripts()
	}
	return nil
}

// checkParts checks safety and deadlock by compositional minimisation.
func checkParts(ctx context.Context, s *job.Subject, p compositional.Problem) error {
	if s.Options.AllErrors {
		s.Warn("search.multiple_errors has no effect with compose.strategy: one violation is reported")
	}
	p.Search.Deadlock = s.Config.Bool(config.Deadlock)
	f, err := compositional.Safety(ctx, p)
	if err != nil {
		return err
	}
	s.Report.Verdict = report.Holds
	s.Report.Counts = &report.Counts{States: f.Result.States, Transitions: f.Result.Transitions}
	return s.Found(p, f)
}
