package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/trace"
	"github.com/proviso-go/proviso/vm"
)

// Replay is the entry of replay in the table of verbs.
var Replay = &job.Verb{
	Name: "replay", Operands: "TRACE [MODEL]",
	Summary: "Take the steps of a saved violation again",
	Example: "proviso check examples/cev:Mission --save-trace abort.trace\nproviso replay abort.trace",
	Flags:   slices.Concat(job.ModelFlags, job.Shared("max-memory")),
	Files:   []config.Key{config.SavedTrace},
	Operand: TraceOperand,
	// The keys that have found a violation must also replay it.
	Supports: config.AnyFeature, Claim: job.OnePath,
	Run: replay,
}

// TraceOperand takes the first operand for a saved trace, unless it names a model.
func TraceOperand(operands []string) (int, config.Key) {
	path, name := config.SplitTarget(operands[0])
	info, err := os.Stat(path)
	if name != "" || err == nil && info.IsDir() || job.FormatOf(path).Matches(path) || filepath.Ext(path) == ".go" {
		return 0, nil
	}
	return 0, config.SavedTrace
}

func replay(ctx context.Context, j *job.Job) error {
	if !j.Config.IsSet(config.SavedTrace) {
		return errors.New("there is no trace to replay; save one with trace.outputFile, and name it in trace.file")
	}
	s, err := j.Load(ctx, job.Loading{})
	if err != nil {
		return err
	}
	s.Options.Recording.Unnamed = true
	if s.HasClocks {
		return s.Retrying(func() error { return followTimed(ctx, s) })
	}
	l, err := newLasso(ctx, s)
	if err != nil {
		return err
	}
	return s.Retrying(func() error { return follow(ctx, s, l) })
}

// A replayer takes the steps of a saved trace, and notes the first difference.
type replayer struct {
	*trace.Trace
	step       int
	choices    []report.Choice // those of this step that are left
	divergence string
}

func (r *replayer) diverge(format string, args ...any) {
	if r.divergence != "" {
		return
	}
	at := "the start"
	if r.step > 0 {
		at = fmt.Sprintf("step %d, %s", r.step, r.Steps[r.step].Event)
	}
	r.divergence = "the model parts from the trace at " + at + ": " + fmt.Sprintf(format, args...)
}

func (r *replayer) choose(c vm.Choice) int {
	if len(r.choices) == 0 {
		r.diverge("it makes a choice that the trace does not have")
		return 0
	}
	saved := r.choices[0]
	r.choices = r.choices[1:]
	if saved.Of != c.Count {
		r.diverge("a choice among %d values is now among %d", saved.Of, c.Count)
	}
	return min(saved.Taken, c.Count-1)
}

// option returns the index of the saved step among the labels, or -1. One that takes or loses a
// message is known by that, if it is still in flight.
func (r *replayer) option(w *walk) int {
	saved, labels, found := r.Steps[r.step], w.Labels(), -1
	for i, label := range labels {
		if m, ok := w.Message(i); ok && saved.Messages != nil && sameRoute(report.Message(m), saved.Messages[0]) && report.Label(label) == saved.Event {
			return i
		}
	}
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
	return r.Violation.Kind == vm.Livelock && r.Violation.Loop > 0 || r.Violation.Kind == vm.Starvation || r.Violation.Kind == vm.Temporal
}

// compare notes how a step that has been taken differs from the saved one.
func (r *replayer) compare(w *walk) {
	record := w.Trace()[r.step]
	saved, now := r.Steps[r.step].Step, report.NewStep(record, r.step == 0)
	last := r.step == len(r.Steps)-1 && !r.endless()
	switch {
	case w.faults != nil && !last:
		r.diverge("it now fails there")
	case w.faults == nil && last:
		r.diverge("it no longer ends in %s: %s", r.Violation.Kind, r.Violation.Message)
	case last && !slices.ContainsFunc(w.faults, func(v *vm.Violation) bool { return v.Kind == r.Violation.Kind && v.Message == r.Violation.Message }):
		r.diverge("it no longer ends in %s: %s, but fails in another way", r.Violation.Kind, r.Violation.Message)
	case len(r.choices) > 0:
		r.diverge("it makes fewer choices")
	case saved.Idle != now.Idle, !slices.EqualFunc(saved.Messages, now.Messages, sameRoute),
		!reflect.DeepEqual(saved.Effects, now.Effects) && !reflect.DeepEqual(saved.Effects, unnamed(record).Effects):
		r.diverge("it now %s, and in the trace it %s", summary(now), summary(saved))
	}
}

// unnamed words the effects of a step as earlier releases have saved them.
func unnamed(r vm.Record) report.Step {
	r.Effects = slices.Clone(r.Effects)
	for i, e := range r.Effects {
		r.Effects[i].Changes = e.Unnamed
	}
	return report.NewStep(r, false)
}

// sameRoute ignores the text of a message, which differs between the command and a test.
func sameRoute(a, b report.Message) bool {
	a.Text = b.Text
	return a == b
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
	for _, m := range s.Messages {
		verb := map[string]string{vm.Posted: "posts", vm.Taken: "takes", vm.Lost: "loses"}[m.Fate]
		parts = append(parts, fmt.Sprintf("%s %s from %s to %s", verb, m.Text, m.From, m.To))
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

// follow takes the steps of a saved trace, and reports how they end.
func follow(ctx context.Context, s *job.Subject, l *lasso) error {
	saved := s.Saved
	opts := s.Options
	opts.Deadlock = saved.Violation.Kind == vm.Deadlock
	r := &replayer{Trace: saved, choices: saved.Steps[0].Choices}
	betweenSteps()
	w, err := startWalk(ctx, s, opts, r.choose)
	for ; err == nil; err = w.take(ctx, r.option(w), r.choose) {
		betweenSteps()
		if err = l.observe(ctx, w); err != nil {
			break
		}
		r.compare(w)
		if r.step == len(r.Steps)-1 || l != nil && w.faults != nil || w.faults != nil && len(w.Labels()) == 0 {
			break
		}
		r.step++
		r.choices = r.Steps[r.step].Choices
		if r.option(w) < 0 {
			r.diverge("the event cannot be taken in %s", strings.Join(w.Active(), ", "))
			break
		}
	}
	if err != nil {
		return err
	}
	switch {
	case saved.Violation.Kind == vm.Temporal && w.faults == nil && len(w.Trace()) == len(saved.Steps):
		whyNot, err := l.conclude(ctx, s, w)
		if err != nil {
			return err
		}
		r.divergence = cmp.Or(r.divergence, whyNot)
	case r.divergence != "" || !r.endless():
	case saved.Violation.Kind == vm.Livelock:
		w.faults = []*vm.Violation{{Kind: vm.Livelock, Message: saved.Violation.Message, Trace: w.Trace(), Loop: saved.Violation.Loop}}
	default:
		r.divergence = "the steps can still be taken, but only check can tell whether there is now a way out of where they lead"
	}
	if err := finishWalk(s, w); err != nil {
		return err
	}
	// One path that no longer fails proves nothing about the others.
	s.Report.Reason = r.divergence
	if w.faults == nil {
		s.Report.Verdict = report.Incomplete
	}
	return nil
}

// followTimed is follow for a model with clocks.
func followTimed(ctx context.Context, s *job.Subject) error {
	saved := s.Saved
	steps, wait := saved.TimedSteps()
	opts := s.Options
	opts.Deadlock = saved.Violation.Kind == vm.Deadlock
	var replay *vm.Replay
	err := s.WithClocks(ctx, func(t *vm.Timed) (err error) {
		replay, err = t.Replay(ctx, steps, wait, opts)
		return err
	})
	if err != nil {
		return err
	}
	r, v := &replayer{Trace: saved}, replay.Violation
	for i, record := range replay.Trace {
		r.step = i
		if now, then := summary(report.NewStep(record, i == 0)), summary(saved.Steps[i].Step); now != then && summary(unnamed(record)) != then {
			r.diverge("it now %s, and in the trace it %s", now, then)
		}
	}
	whole := len(replay.Trace) == len(saved.Steps)
	switch {
	case v != nil && !whole:
		r.diverge("it now fails there")
	case v == nil && !whole:
		r.step++
		r.diverge("%s", replay.Refusal)
	case v == nil:
		r.diverge("it no longer ends in %s: %s", saved.Violation.Kind, saved.Violation.Message)
	case v.Kind != saved.Violation.Kind || v.Message != saved.Violation.Message:
		r.diverge("it no longer ends in %s: %s, but fails in another way", saved.Violation.Kind, saved.Violation.Message)
	}
	s.Report.Reason = r.divergence
	if v == nil {
		s.Report.Verdict = report.Incomplete
		s.Report.Path = report.NewSteps(replay.Trace)
		return nil
	}
	return s.Violated(v)
}
