package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/trace"
	"github.com/proviso-go/proviso/vm"
)

func (j *job) saveTrace(v *vm.Violation) error {
	path := j.cfg.Path("trace.outputFile")
	if path == "" {
		return nil
	}
	text, err := trace.New(v, j.cfg, path).Text()
	j.write("trace.outputFile", text)
	return err
}

// savedTrace returns the trace that is to be replayed, if there is one. It parses it only once.
func (j *job) savedTrace() (_ *trace.Trace, err error) {
	if path, text, ok := j.input("trace.file"); ok && j.saved == nil {
		j.saved, err = trace.Parse(path, text)
	}
	return j.saved, err
}

// A replayer takes the steps of a saved trace, and notes the first difference.
type replayer struct {
	*trace.Trace
	step    int
	choices []report.Choice // those of this step that are left
	parted  string
}

func (r *replayer) part(format string, args ...any) {
	if r.parted != "" {
		return
	}
	at := "the start"
	if r.step > 0 {
		at = fmt.Sprintf("step %d, %s", r.step, r.Steps[r.step].Event)
	}
	r.parted = "the model parts from the trace at " + at + ": " + fmt.Sprintf(format, args...)
}

func (r *replayer) choose(c vm.Choice) int {
	if len(r.choices) == 0 {
		r.part("it makes a choice that the trace does not have")
		return 0
	}
	saved := r.choices[0]
	if r.choices = r.choices[1:]; saved.Of != c.Count {
		r.part("a choice among %d values is now among %d", saved.Of, c.Count)
	}
	return min(saved.Taken, c.Count-1)
}

// option returns the index of the saved step among the labels, or -1.
func (r *replayer) option(labels []string) int {
	saved, found := r.Steps[r.step], -1
	for i, seen := 0, 0; i < len(labels) && seen <= saved.Variant; i++ {
		if report.Label(labels[i]) == saved.Event {
			found, seen = i, seen+1
		}
	}
	return found
}

// endless reports whether the violation lies in how the path goes on, and not in its last step.
// A livelock without a loop lies within that step.
func (r *replayer) endless() bool {
	return r.Violation.Kind == vm.Livelock && r.Violation.Loop > 0 || r.Violation.Kind == vm.Starvation
}

// compare notes how a step that has been taken differs from the saved one.
func (r *replayer) compare(w *walk) {
	saved, now := r.Steps[r.step].Step, report.NewStep(w.Trace()[r.step], r.step == 0)
	last := r.step == len(r.Steps)-1 && !r.endless()
	switch {
	case w.faults != nil && !last:
		r.part("it now fails there")
	case w.faults == nil && last:
		r.part("it no longer ends in %s: %s", r.Violation.Kind, r.Violation.Message)
	case last && !slices.ContainsFunc(w.faults, func(v *vm.Violation) bool { return v.Kind == r.Violation.Kind && v.Message == r.Violation.Message }):
		r.part("it no longer ends in %s: %s, but fails in another way", r.Violation.Kind, r.Violation.Message)
	case len(r.choices) > 0:
		r.part("it makes fewer choices")
	case saved.Idle != now.Idle || !reflect.DeepEqual(saved.Effects, now.Effects):
		r.part("it now %s, and in the trace it %s", summary(now), summary(saved))
	}
}

func summary(s report.Step) string {
	var parts []string
	for _, e := range s.Effects {
		if e.Entered != nil {
			parts = append(parts, "enters "+strings.Join(e.Entered, ", "))
		}
		for _, c := range e.Changes {
			parts = append(parts, "sets "+c.String())
		}
	}
	if parts == nil {
		return "changes nothing"
	}
	return strings.Join(parts, " and ")
}

// betweenSteps is called before a replay's start, and after that and each step. The debug verb
// counts these calls with a breakpoint, and finds the function by its name.
//
//go:noinline
func betweenSteps() {}

func (j *job) replay(ctx context.Context) error {
	saved, err := j.savedTrace()
	if err != nil {
		return err
	}
	if saved == nil {
		return errors.New("there is no trace to replay; save one with trace.outputFile, and name it in trace.file")
	}
	return j.sidestep(func() error { return j.follow(ctx, saved) })
}

// sidestep does work on the model. If a call does not finish, as the guard of an event beside the
// path may not, it does the work again without that call, and then only a violation counts.
func (j *job) sidestep(work func() error) error {
	err := work()
	var u vm.Unfinished
	if !errors.As(err, &u) {
		return err
	}
	before := *j.report
	failed := u.Sidestep(j.model, j.options, func(model vm.Model, opts vm.Options) error {
		j.model, j.options = model, opts
		*j.report = before
		return work()
	})
	if failed == nil && j.report.Verdict == report.Violated {
		j.report.Reason = cmp.Or(j.report.Reason, err.Error())
		return nil
	}
	*j.report = before
	return err
}

// follow takes the steps of a saved trace, and reports how they end.
func (j *job) follow(ctx context.Context, saved *trace.Trace) error {
	opts := j.options
	opts.Deadlock = saved.Violation.Kind == vm.Deadlock
	r := &replayer{Trace: saved, choices: saved.Steps[0].Choices}
	betweenSteps()
	w, err := j.startWalk(ctx, opts, r.choose)
	for ; err == nil; err = w.take(ctx, r.option(w.Labels()), r.choose) {
		betweenSteps()
		if r.compare(w); r.step == len(r.Steps)-1 || w.faults != nil && len(w.Labels()) == 0 {
			break
		}
		r.step++
		if r.choices = r.Steps[r.step].Choices; r.option(w.Labels()) < 0 {
			r.part("the event cannot be taken in %s", strings.Join(w.Active(), ", "))
			break
		}
	}
	if err != nil {
		return err
	}
	switch {
	case r.parted != "" || !r.endless():
	case saved.Violation.Kind == vm.Livelock:
		w.faults = []*vm.Violation{{Kind: vm.Livelock, Message: saved.Violation.Message, Trace: w.Trace(), Loop: saved.Violation.Loop}}
	default:
		r.parted = "the steps can still be taken, but only check can tell whether there is now a way out of where they lead"
	}
	if err := j.finishWalk(w); err != nil {
		return err
	}
	// One path that no longer fails proves nothing about the others.
	if j.report.Reason = r.parted; w.faults == nil {
		j.report.Verdict = report.Incomplete
	}
	return nil
}
