package simulate

import (
	"context"
	"math/rand/v2"

	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// A walk is one path that is being followed.
type walk struct {
	*vm.Run
	faults         []*vm.Violation // of the last step
	configurations [][]string
}

// startWalk builds a fresh instance, and starts it.
func startWalk(ctx context.Context, s *job.Subject, opts vm.Options, choose func(vm.Choice) int) (*walk, error) {
	run, err := vm.NewRun(ctx, s.Model, opts)
	if err != nil {
		return nil, err
	}
	w := &walk{Run: run}
	w.faults, err = run.Start(ctx, choose)
	return w, w.arrive(err)
}

func (w *walk) take(ctx context.Context, index int, choose func(vm.Choice) int) (err error) {
	if err := vm.Stopped(ctx); err != nil {
		return err
	}
	w.faults, err = w.Take(ctx, index, choose)
	return w.arrive(err)
}

// arrive notes the configuration, unless the step broke off before it had one.
func (w *walk) arrive(err error) error {
	if err == nil && w.Settled() {
		w.configurations = append(w.configurations, append([]string{}, w.Active()...))
	}
	return err
}

func (w *walk) steps() int { return len(w.Trace()) - 1 }

// maxHidden is how many hidden steps in a row may be taken in the hope that they enable an event.
const maxHidden = 1000

// give takes the next of a list of events. Until that is enabled, it takes hidden steps. It
// reports false if the event is held back.
func (w *walk) give(ctx context.Context, random *rand.Rand, choose func(vm.Choice) int) (given bool, err error) {
	for n := 0; err == nil && w.faults == nil && !given; n++ {
		var enabled, hidden, idle []int
		for i, label := range w.Labels() {
			switch {
			case w.Idle(i):
				idle = append(idle, i)
			case label != vm.Tau:
				enabled = append(enabled, i)
			case n < maxHidden:
				hidden = append(hidden, i)
			}
		}
		options := hidden
		given = enabled != nil || hidden == nil
		if given {
			options = append(enabled, idle...)
		}
		if options == nil {
			return false, nil
		}
		before := len(w.configurations)
		err = w.take(ctx, options[random.IntN(len(options))], choose)
		if !given {
			w.configurations = w.configurations[:before]
		}
	}
	return true, err
}

// finishWalk reports a path.
func finishWalk(s *job.Subject, w *walk) error {
	s.Report.Verdict = report.Holds
	s.Report.Configurations = w.configurations
	if w.faults == nil {
		s.Report.Path = report.NewSteps(w.Trace())
	}
	if bound := w.Bound(); bound != "" {
		s.Narrow("the path ends where it has gone beyond %s", bound)
	}
	w.Close()
	if err := s.CheckMonitors(); err != nil {
		return err
	}
	return s.Violated(w.faults...)
}
