package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
)

// This file finds the checks that hold vacuously: a script or an assumption has left them
// nothing to look at, or less than its author meant.

// checkVacuity returns a [vm.Limit] for such a check.
func (s *Subject) checkVacuity(ctx context.Context) error {
	if gaps := s.scriptGaps(); gaps != nil {
		for _, gap := range gaps[1:] {
			s.Warn("%s", gap)
		}
		return vm.Limit(gaps[0])
	}
	var monitors, guides []vm.Listener
	for _, l := range s.Options.Listeners {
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
	if err := s.checkRestrictors(ctx, monitors); err != nil {
		return err
	}
	// In a simulation, an event that is not enabled is meant to change nothing.
	if guides == nil || s.verb.Claim == OnePath {
		return nil
	}
	moves, err := s.moves(ctx, s.Model, slices.Concat(monitors, guides))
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
func (s *Subject) scriptGaps() (gaps []string) {
	if s.Script != nil && s.Script.Empty() {
		return []string{fmt.Sprintf("the script %s sends no event, so nothing was checked", s.Config.Path(config.Script))}
	}
	if s.Target.AnyEvent && s.verb.Claim == OnePath {
		return nil
	}
	if s.Script != nil {
		return s.Script.Lacking()
	}
	for _, name := range s.Config.List(config.EventList) {
		if _, err := s.lookUp(name); err != nil {
			gaps = append(gaps, s.Config.Errorf(config.EventList, "%w", err).Error())
		}
	}
	return gaps
}

// checkRestrictors returns a [vm.Limit] if the model could step, and the monitors never let it.
func (s *Subject) checkRestrictors(ctx context.Context, monitors []vm.Listener) error {
	if s.restrictors == nil {
		return nil
	}
	moves, err := s.moves(ctx, unhidden(s.Model), monitors)
	if err != nil || moves {
		return err
	}
	moves, err = s.moves(ctx, unhidden(s.Model), nil)
	if err != nil || !moves {
		return err
	}
	return vm.Limit(fmt.Sprintf("no step can happen under %s, so nothing was checked", report.Abridge(s.restrictors, MostNamed)))
}

// CheckFairRun returns a [vm.Limit] if a formula has no fair run to speak of, since each run holds a
// fair event back for ever, or leaves one of the bounds. Otherwise every path goes on to a fair run.
func (s *Subject) CheckFairRun(ctx context.Context, f Formula, bounds []string) error {
	holders := s.restrictors
	if s.Script != nil || s.Config.IsSet(config.EventList) {
		holders = append(slices.Clip(holders), "the script")
	}
	held := slices.DeleteFunc(slices.Concat(f.Weak, f.Strong), func(label string) bool {
		return !slices.ContainsFunc(s.Options.Listeners, func(l vm.Listener) bool { return mayHoldBack(l, label) })
	})
	var why string
	switch {
	case bounds != nil:
		why = "within " + report.Abridge(bounds, MostNamed)
	case holders != nil && len(held) > 0:
		why = fmt.Sprintf("under %s: each run holds back for ever one of the fair events, %s", report.Abridge(holders, MostNamed), report.Abridge(held, MostNamed))
	default:
		return nil
	}
	if a, err := ltl.Translate(ctx, f.Formula); err != nil || a.Safety() { // fairness has no bearing on safety
		return err
	}
	if exists, err := vm.HasFairRun(ctx, f.Model, s.Options, f.Fairness); err != nil || exists {
		return err
	}
	return vm.Limit("no fair run exists " + why)
}

func mayHoldBack(l vm.Listener, label string) bool {
	switch l := l.(type) {
	case vm.Guide:
		return true
	case selectiveMonitor:
		return slices.Contains(l.Alphabet(), label)
	}
	_, isMonitor := l.(vm.Monitor)
	return isMonitor
}

// moves reports whether a model can take a visible step of its own. Idle steps do not count,
// nor events that only a property or an assumption has. The search ends at the first that does.
func (s *Subject) moves(ctx context.Context, model vm.Model, listeners []vm.Listener) (bool, error) {
	opts := vm.Options{
		Workers: 1, MaxMemory: s.Options.MaxMemory, StepTimeout: s.Options.StepTimeout,
		Listeners: append(slices.Clip(listeners), firstStep(s.Own)),
	}
	var result *vm.Result
	var err error
	if s.HasClocks {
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

// WarnOfScripts tells what has matched nothing in a whole search. A script with gaps is for the verdict.
func (s *Subject) WarnOfScripts() {
	if s.Script != nil && s.scriptGaps() == nil {
		s.Report.Warnings = append(s.Report.Warnings, s.Script.Warnings()...)
	}
	if s.Constraints != nil {
		s.Report.Warnings = append(s.Report.Warnings, s.Constraints.Warnings()...)
	}
}
