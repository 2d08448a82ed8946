package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// This file finds the checks that hold vacuously: a script or an assumption has left them
// nothing to look at, or less than its author meant.

// checkVacuity returns a [vm.Limit] for such a check.
func (j *job) checkVacuity(ctx context.Context) error {
	if gaps := j.scriptGaps(); gaps != nil {
		for _, gap := range gaps[1:] {
			j.warn("%s", gap)
		}
		return vm.Limit(gaps[0])
	}
	var monitors, guides []vm.Listener
	for _, l := range j.options.Listeners {
		// The wrappers keep a listener that also observes from hearing a second search.
		if m, ok := l.(selectiveMonitor); ok {
			monitors = append(monitors, struct{ selectiveMonitor }{m})
		} else if m, ok := l.(vm.Monitor); ok {
			monitors = append(monitors, struct{ vm.Monitor }{m})
		}
		if f, ok := l.(vm.Filter); ok {
			monitors = append(monitors, struct{ vm.Filter }{f})
		}
		if g, ok := l.(vm.Guide); ok {
			guides = append(guides, struct{ vm.Guide }{g})
		}
	}
	if err := j.checkRestraints(ctx, monitors); err != nil {
		return err
	}
	// In a simulation, an event that is not enabled is meant to change nothing.
	if guides == nil || j.cfg.Get("shell") == "simulate" {
		return nil
	}
	moves, err := j.moves(ctx, j.model, slices.Concat(monitors, guides))
	if err != nil || moves {
		return err
	}
	return vm.Limit("the model takes none of the events that it is sent, so nothing was checked")
}

type selectiveMonitor interface {
	vm.Monitor
	Alphabet() []string
}

// scriptGaps tells where the script or the list of events is empty, or names what the model lacks.
func (j *job) scriptGaps() (gaps []string) {
	if j.script != nil && j.script.Empty() {
		return []string{fmt.Sprintf("the script %s sends no event, so nothing was checked", j.cfg.Path("sc.script"))}
	}
	if j.source.AnyEvent && j.cfg.Get("shell") == "simulate" {
		return nil
	}
	if j.script != nil {
		return j.script.Lacking()
	}
	for _, name := range j.cfg.List("sc.events") {
		if _, err := j.lookUp(name); err != nil {
			gaps = append(gaps, j.keyError("sc.events", err).Error())
		}
	}
	return gaps
}

// checkRestraints returns a [vm.Limit] if the model could step, and the monitors never let it.
func (j *job) checkRestraints(ctx context.Context, monitors []vm.Listener) error {
	if j.restraints == nil {
		return nil
	}
	moves, err := j.moves(ctx, unhidden(j.model), monitors)
	if err != nil || moves {
		return err
	}
	moves, err = j.moves(ctx, unhidden(j.model), nil)
	if err != nil || !moves {
		return err
	}
	return vm.Limit(fmt.Sprintf("no step can happen under %s, so nothing was checked", report.Abridge(j.restraints, mostNamed)))
}

// moves reports whether a model can take a visible step of its own. Idle steps do not count,
// nor events that only a property or an assumption has. The search ends at the first that does.
func (j *job) moves(ctx context.Context, model vm.Model, listeners []vm.Listener) (bool, error) {
	opts := vm.Options{
		Workers: 1, MaxMemory: j.options.MaxMemory, StepTimeout: j.options.StepTimeout,
		Listeners: append(slices.Clip(listeners), firstStep(j.own)),
	}
	var result *vm.Result
	var err error
	if j.timed {
		err = vm.UnfoldTimed(ctx, model, opts, func(t *vm.Timed) (err error) {
			result, err = t.Search(ctx, opts)
			return err
		})
	} else {
		result, err = vm.Search(ctx, model, opts)
	}
	switch {
	case err != nil:
		return false, err
	case result.Violations == nil && result.Incomplete != "":
		return false, vm.Limit(result.Incomplete)
	}
	return result.Violations != nil, nil
}

// A firstStep is a monitor that stops a search at any of these labels, which are sorted.
type firstStep []string

func (labels firstStep) Advance(state int, label string) (int, error) {
	if _, own := slices.BinarySearch(labels, label); own || label == hiddenStep {
		return state, errors.New("the model has taken a step")
	}
	return state, nil
}

const hiddenStep = "<hidden>"

// unhidden gives a model's hidden steps a label, since a monitor does not hear them.
func unhidden(model vm.Model) vm.Model {
	return func() (*vm.Network, error) {
		net, err := model()
		if err != nil {
			return nil, err
		}
		shown := *net
		shown.Syncs = slices.Clone(net.Vectors())
		for i, s := range shown.Syncs {
			if s.Label == vm.Tau {
				shown.Syncs[i].Label = hiddenStep
			}
		}
		return &shown, nil
	}
}
