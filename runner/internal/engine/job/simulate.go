package job

import (
	"context"
	"math/rand/v2"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// Where a simulation ends if nothing else ends it, and sc.max_steps is not set.
const (
	randomSteps = 100
	scriptSteps = 10_000
)

// A walk is one path that is being followed.
type walk struct {
	*vm.Run
	faults         []*vm.Violation // of the last step
	configurations [][]string
}

// startWalk builds a fresh instance, and starts it.
func (j *job) startWalk(ctx context.Context, opts vm.Options, choose func(vm.Choice) int) (*walk, error) {
	run, err := vm.NewRun(ctx, j.model, opts)
	if err != nil {
		return nil, err
	}
	w := &walk{Run: run}
	w.faults, err = run.Start(ctx, choose)
	return w, w.arrive(err)
}

func (w *walk) take(ctx context.Context, index int, choose func(vm.Choice) int) (err error) {
	if ctx.Err() != nil {
		return vm.Limit(context.Cause(ctx).Error())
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
		if given = enabled != nil || hidden == nil; given {
			options = append(enabled, idle...)
		}
		if options == nil {
			return false, nil
		}
		before := len(w.configurations)
		if err = w.take(ctx, options[random.IntN(len(options))], choose); !given {
			w.configurations = w.configurations[:before]
		}
	}
	return true, err
}

// finishWalk reports a path.
func (j *job) finishWalk(w *walk) error {
	j.report.Verdict, j.report.Configurations = report.Holds, w.configurations
	if w.faults == nil {
		j.report.Path = report.NewSteps(w.Trace())
	}
	w.Close()
	if err := j.checkMonitors(); err != nil {
		return err
	}
	return j.violated(w.faults...)
}

func (j *job) simulate(ctx context.Context) error {
	if err := j.refuse("sc.required", "search.progress", "search.livelock", "progress.events"); err != nil {
		return err
	}
	mode, events := j.cfg.Get("sc.sim_mode"), len(j.cfg.List("sc.events"))
	if mode == "auto" && j.cfg.IsSet("sc.seed") {
		mode = "random"
	}
	if events == 0 && (mode == "interactive" || mode == "auto" && j.terminal) {
		return j.interact(ctx, mode == "auto" && j.script != nil)
	}
	var bound int
	switch {
	case events > 0:
		bound = events
	case j.script != nil:
		bound = scriptSteps
	case mode == "random":
		bound = randomSteps
	}
	if steps := j.cfg.Int("sc.max_steps"); steps > 0 && bound > 0 {
		bound = steps
	}
	if events > 0 {
		bound = min(bound, events)
	}
	return j.sidestep(func() error { return j.wander(ctx, bound, events) })
}

// wander takes up to so many steps: those of the listed events if there are any, and else random ones.
func (j *job) wander(ctx context.Context, bound, events int) error {
	random := rand.New(rand.NewPCG(uint64(j.cfg.Int("sc.seed")), 0))
	choose := func(c vm.Choice) int { return random.IntN(c.Count) }
	w, err := j.startWalk(ctx, j.options, choose)
	taken, left := 0, true
	for ; err == nil && w.faults == nil && taken < bound; taken++ {
		if events > 0 {
			left, err = w.give(ctx, random, choose)
		} else if left = len(w.Labels()) > 0; left {
			err = w.take(ctx, random.IntN(len(w.Labels())), choose)
		}
		if !left {
			break
		}
	}
	if err != nil {
		return err
	}
	switch {
	case w.faults != nil, events > 0 && taken == events:
	case left && bound > 0 && len(w.Labels()) > 0:
		j.narrow("the path was ended after %s (sc.max_steps)", report.Count(w.steps(), "step"))
	case taken < events:
		j.endBefore(j.cfg.List("sc.events")[taken])
	case len(w.Labels()) == 0 && len(w.HeldBack()) > 0:
		j.endBefore(w.HeldBack()[0])
	}
	return j.finishWalk(w)
}

func (j *job) endBefore(event string) {
	j.narrow("the path ends before %s, which an assumption or constraint holds back", event)
}
