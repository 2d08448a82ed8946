package job

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/timed"
)

// IsTCK reports whether a file is named as TChecker's.
func IsTCK(path string) bool { return strings.EqualFold(filepath.Ext(path), ".tck") }

// timedVerbs are the verbs that heed clocks. All others meet [vm.ErrClocks].
var timedVerbs = map[string]func(*job, context.Context) error{
	"check":      sidestepping((*job).checkTimed),
	"draw":       (*job).drawTimed,
	"learn":      (*job).learnTimed,
	"replay":     sidestepping((*job).replayTimed),
	"revalidate": (*job).revalidate,
}

var (
	errClocks = fmt.Errorf("%w, which only check, learn, replay, revalidate and draw can heed", vm.ErrClocks)

	// timedKeys are only for a model with clocks, and untimedKeys only for one without.
	timedKeys   = []string{"labels", "assumption.component", "assumption.modal", "assumption.rounds", "assumption.file"}
	untimedKeys = strings.Fields(`sc.script sc.events sc.always sc.no_active sc.no_unhandled search.livelock search.progress progress.events
		assumption.alphabet assumption.perAssertion`)
	// chartKeys need events and states that a .tck file does not have.
	chartKeys = strings.Fields(`target.args target.hide sc.constraint sc.internal sc.never sc.forbidden sc.required assertionFilter.include listener`)
)

func sidestepping(verb func(*job, context.Context) error) func(*job, context.Context) error {
	return func(j *job, ctx context.Context) error {
		return j.sidestep(func() error { return verb(j, ctx) })
	}
}

// heedClocks is given the error with which the VM has refused a model. It is nil if the verb can go on.
func (j *job) heedClocks(err error) error {
	if !errors.Is(err, vm.ErrClocks) {
		return err
	}
	if j.timed = true; timedVerbs[j.cfg.Get("shell")] == nil {
		return errClocks
	}
	return nil
}

// forClocks returns the verb that suits a prepared model, or refuses the keys that do not.
func (j *job) forClocks(verb func(*job, context.Context) error) (func(*job, context.Context) error, error) {
	if !j.timed {
		return verb, j.refuseFor("a model without clocks", timedKeys...)
	}
	if j.cfg.Get("compose.strategy") != "whole" {
		return nil, j.refuseFor("a model with clocks", "compose.strategy")
	}
	if j.network == nil && j.cfg.Get("labels") != "" {
		return nil, j.keyError("labels", errors.New("only a .tck file has labels; forbid a state of a chart with sc.never, or use an invariant or a property"))
	}
	j.options.Listeners = slices.DeleteFunc(j.options.Listeners, func(l vm.Listener) bool { _, own := l.(stepLog); return own })
	return timedVerbs[j.cfg.Get("shell")], j.refuseFor("a model with clocks", untimedKeys...)
}

func (j *job) refuseFor(what string, keys ...string) error {
	if key := j.asked(keys); key != "" {
		return j.keyError(key, fmt.Errorf("this key cannot be heeded for %s; unset it with +%s=", what, key))
	}
	return nil
}

// loadTCK prepares a job whose target is a .tck file.
func (j *job) loadTCK() (err error) {
	if err := j.heedClocks(vm.ErrClocks); err != nil {
		return err
	}
	path, name := j.cfg.Target()
	if name != "" {
		return fmt.Errorf("%s is one network, and takes no name; pick a process with assumption.component", path)
	}
	keys := slices.Clone(chartKeys)
	for _, prefix := range j.cfg.Indexed("part") {
		keys = append(keys, prefix+".target")
	}
	for _, prefix := range j.cfg.Indexed("safetyListener") {
		keys = append(keys, prefix+".assumption", prefix+".property")
	}
	if err := j.refuseFor("a .tck file", keys...); err != nil {
		return err
	}
	if j.network, err = j.parseTCK(path, j.files[path]); err != nil {
		return err
	}
	return j.forbid(j.network, j.cfg.List("labels"))
}

func (j *job) parseTCK(path, text string) (*timed.Network, error) {
	f, err := tck.Parse(path, text)
	if err != nil {
		return nil, err
	}
	j.report.Warnings = append(j.report.Warnings, f.Warnings...)
	return f.Network, nil
}

func labelsOf(net *timed.Network) (labels []string) {
	for _, p := range net.Processes {
		for _, l := range p.Locations {
			labels = append(labels, l.Labels...)
		}
	}
	return labels
}

// forbid gives a network its labels. A misspelt one could never be reached.
func (j *job) forbid(net *timed.Network, labels []string) error {
	known := labelsOf(net)
	for _, label := range labels {
		if !slices.Contains(known, label) {
			return j.keyError("labels", fmt.Errorf("no location has the label %s%s", label, suggest.Hint(label, known)))
		}
	}
	net.Forbidden = labels
	return nil
}

// withTimed gives the model to some work, which is left behind if the model's code hangs.
func (j *job) withTimed(ctx context.Context, work func(*vm.Timed) error) error {
	if j.network != nil {
		return work(&vm.Timed{Network: j.network})
	}
	return vm.UnfoldTimed(ctx, j.model, j.options, work)
}

func (j *job) checkTimed(ctx context.Context) error {
	opts := j.searchOptions()
	opts.Deadlock = j.seeksTimedDeadlock()
	var result *vm.Result
	err := j.withTimed(ctx, func(t *vm.Timed) (err error) {
		if result, err = t.Search(ctx, opts); err != nil || opts.Deadlock {
			return err
		}
		return j.noteTimelock(ctx, t, result)
	})
	if err != nil {
		return err
	}
	if j.cfg.Bool("search.reduction") {
		result.Unreduced = "the model has clocks"
	}
	if j.network != nil && j.network.Forbidden == nil && !opts.Deadlock {
		j.narrow("no labels are given, so no state is a violation")
	}
	return j.searched(result)
}

// seeksTimedDeadlock reports whether a deadlock is a violation. A .tck file cannot say where a
// process may rest, and often ends a run by stopping time, so there it must be asked for.
func (j *job) seeksTimedDeadlock() bool {
	return j.cfg.Bool("search.deadlock") && (j.network == nil || j.cfg.IsSet("search.deadlock"))
}

// A time-lock that is no violation gets this much work: enough for a small model, and for a large
// one a small share of what its search has taken.
const (
	timelockSteps = 25_000
	timelockShare = 100
)

// noteTimelock says on the verdict's line if time can stop, after a search that has found nothing
// and has not looked for deadlock. What would have come later is then not reached, and seems safe.
func (j *job) noteTimelock(ctx context.Context, t *vm.Timed, result *vm.Result) (err error) {
	if result.Violations != nil || result.Incomplete != "" {
		return nil
	}
	where := result.Timelock
	if where == "" {
		where, err = t.Timelock(ctx, j.options, timelockSteps+result.Transitions/timelockShare)
	}
	switch {
	case errors.As(err, new(vm.Limit)):
		j.narrow("time-locks are not ruled out (check +search.deadlock=true looks for them)")
	case err != nil:
		return err
	case where != "":
		j.narrow("time stops with %s (check +search.deadlock=true shows how)", strings.ReplaceAll(where, ";", ","))
	}
	return nil
}

func (j *job) replayTimed(ctx context.Context) error {
	saved, err := j.savedTrace()
	if err != nil {
		return err
	}
	if saved == nil {
		return errors.New("there is no trace to replay; save one with trace.outputFile, and name it in trace.file")
	}
	cues, wait := saved.Cues()
	opts := j.options
	opts.Deadlock = saved.Violation.Kind == vm.Deadlock
	var replay *vm.Replay
	err = j.withTimed(ctx, func(t *vm.Timed) (err error) {
		replay, err = t.Replay(ctx, cues, wait, opts)
		return err
	})
	if err != nil {
		return err
	}
	r, v := &replayer{Trace: saved}, replay.Violation
	for i, record := range replay.Trace {
		if r.step = i; summary(report.NewStep(record, i == 0)) != summary(saved.Steps[i].Step) {
			r.part("it now %s, and in the trace it %s", summary(report.NewStep(record, i == 0)), summary(saved.Steps[i].Step))
		}
	}
	whole := len(replay.Trace) == len(saved.Steps)
	switch {
	case v != nil && !whole:
		r.part("it now fails there")
	case v == nil && !whole:
		r.step++
		r.part("%s", replay.Refusal)
	case v == nil:
		r.part("it no longer ends in %s: %s", saved.Violation.Kind, saved.Violation.Message)
	case v.Kind != saved.Violation.Kind || v.Message != saved.Violation.Message:
		r.part("it no longer ends in %s: %s, but fails in another way", saved.Violation.Kind, saved.Violation.Message)
	}
	if j.report.Reason = r.parted; v == nil {
		j.report.Verdict, j.report.Path = report.Incomplete, report.NewSteps(replay.Trace)
		return nil
	}
	return j.violated(v)
}
