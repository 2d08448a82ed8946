package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file has the checks that need a graph, which may be built part by part.

// problem returns the model as the keys want it taken apart.
func (j *job) problem() (compositional.Problem, error) {
	p := j.problemBy(compositional.Strategy(j.cfg.Get("compose.strategy")))
	if p.Strategy == compositional.Whole {
		return p, nil
	}
	j.warnOfObservers()
	return p, j.refuseWith("compose.strategy", wholeSearchKeys...)
}

func (j *job) problemBy(strategy compositional.Strategy) compositional.Problem {
	p := compositional.Problem{Model: j.model, Strategy: strategy, Search: j.options}
	p.Built = func(name string, product, minimal compositional.Size) {
		line := fmt.Sprintf("%s: %s, reduced to %s", name, report.Count(product.States, "state"), report.Number(minimal.States))
		j.progress(line)
		j.log(composeLogger, Info, "%s", line)
	}
	return p
}

// warnOfObservers is for jobs that may do without a search of the model itself.
func (j *job) warnOfObservers() {
	for _, l := range j.options.Listeners {
		if _, own := l.(stepLog); observes(l) && !own {
			j.warn("the observer %T hears only a search of the whole system, and not work that is done part by part", l)
		}
	}
}

// wholeSearchKeys ask for what only a search of the whole system can do.
var wholeSearchKeys = []string{"sc.script", "sc.events", "sc.required", "sc.always", "sc.no_active", "sc.max_steps", "search.depth_limit"}

// checkParts checks safety and deadlock by compositional reduction.
func (j *job) checkParts(ctx context.Context, p compositional.Problem) error {
	if j.options.AllErrors {
		j.warn("search.multiple_errors has no effect with compose.strategy: one violation is reported")
	}
	p.Search.Deadlock = j.cfg.Bool("search.deadlock")
	f, err := compositional.Safety(ctx, p)
	if err != nil {
		return err
	}
	j.report.Verdict, j.report.Counts = report.Holds, &report.Counts{States: f.Result.States, Transitions: f.Result.Transitions}
	return j.found(p, f)
}

func (j *job) found(p compositional.Problem, f *compositional.Finding) error {
	if p.Strategy != compositional.Whole {
		j.report.PeakStates = max(j.report.PeakStates, f.Largest.States)
	}
	if err := j.checkMonitors(); err != nil || f.Violation == nil {
		return err
	}
	return j.violated(f.Violation)
}

// checkLoops looks for livelock and starvation, if the keys ask for that. A deadlock does
// not keep it from that, but a failure does, since it ends paths.
func (j *job) checkLoops(ctx context.Context, p compositional.Problem) error {
	fails := slices.ContainsFunc(j.report.Violations, func(v report.Violation) bool { return v.Kind != vm.Deadlock })
	if j.report.Verdict == report.Incomplete || fails && !j.options.AllErrors {
		return nil
	}
	if j.cfg.Bool("search.livelock") {
		j.progress("looking for livelock")
		f, err := compositional.Livelock(ctx, p)
		if err != nil {
			return err
		}
		if err := j.found(p, f); err != nil {
			return err
		}
	}
	if !j.asksProgress() {
		return nil
	}
	return j.checkProgress(ctx, p)
}

func (j *job) checkProgress(ctx context.Context, p compositional.Problem) error {
	j.progress("checking progress")
	j.progressChecked = true
	f, err := compositional.Progress(ctx, p, j.goals)
	if err != nil {
		return err
	}
	return j.found(p, f)
}

// asksProgress reports whether a key asks for progress, whatever the model declares.
func (j *job) asksProgress() bool {
	return j.cfg.Get("search.progress") == "true" || j.cfg.IsSet("progress.events")
}

func (j *job) checksProgress() bool {
	return j.asksProgress() || j.goals != nil && !j.cfg.IsSet("search.progress")
}

// asksForDeadlock reports whether the user has asked for that check, where it is not the default.
func (j *job) asksForDeadlock() bool {
	return j.cfg.IsSet("search.deadlock") && j.cfg.Bool("search.deadlock")
}

// checkAskedDeadlock looks for deadlock after a proof of safety, if the key is set.
func (j *job) checkAskedDeadlock(ctx context.Context) error {
	if !j.is("verify", "recheck") || !j.asksForDeadlock() {
		return nil
	}
	if len(j.abstractions) > 0 {
		return vm.Limit("no violation was found, but deadlock cannot be checked with a function as a component; to do without, unset search.deadlock")
	}
	j.progress("looking for deadlock")
	p := j.problemBy(compositional.Smart)
	p.Search.Deadlock = true
	f, err := compositional.Safety(ctx, p)
	if err != nil {
		return err
	}
	return j.found(p, f)
}

// checkDeclaredProgress checks the progress properties of a model that has passed all else.
// Where that cannot be done it returns a [vm.Limit], and no error, since no key has asked for it.
func (j *job) checkDeclaredProgress(ctx context.Context) error {
	if j.progressChecked || !j.checksProgress() {
		return nil
	}
	obstacle := j.asked([]string{"sc.script", "sc.events", "sc.always", "sc.no_active"})
	switch {
	case j.timed:
		obstacle = "clocks"
	case len(j.abstractions) > 0:
		obstacle = "a function as a component"
	}
	if obstacle != "" {
		return vm.Limit(fmt.Sprintf("no violation was found, but the progress properties cannot be checked with %s; to do without, set search.progress=false", obstacle))
	}
	strategy := compositional.Strategy(j.cfg.Get("compose.strategy"))
	if !j.is("check") { // the whole may be far too large
		strategy = compositional.Smart
	}
	p := j.problemBy(strategy)
	p.Search.MaxDepth = 0 // it has cut nothing, or the model would not have passed
	err := j.checkProgress(ctx, p)
	if errors.As(err, new(vm.Limit)) {
		return fmt.Errorf("%w, while checking progress; to do without, set search.progress=false", err)
	}
	return err
}

// prepareLoops settles the goals before the search, so that a mistake in them costs none.
func (j *job) prepareLoops() error {
	if j.cfg.Bool("search.livelock") {
		if err := j.refuseWith("search.livelock", wholeSearchKeys...); err != nil {
			return err
		}
	}
	if !j.asksProgress() {
		return nil
	}
	labels, err := j.resolve("progress.events")
	if len(labels) > 0 {
		j.goals = append(j.goals, compositional.Goal{Progress: lts.Progress{Then: labels}})
	}
	if j.goals == nil {
		for _, label := range j.labels {
			j.goals = append(j.goals, compositional.Goal{Progress: lts.Progress{Then: []string{label}}})
		}
	}
	if err != nil {
		return err
	}
	return j.refuseWith("search.progress", wholeSearchKeys...)
}
