package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/assumptions/timing"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/timed"
)

// This file makes a timed assumption.

// Component names the part that a timed assumption stands for.
var Component = config.NewWord("assumption.component", "", "The chart or process for which learn makes a timed assumption.", config.Scope, config.Clocks)

var (
	modal  = config.NewSwitch("assumption.modal", "false", "Make a timed assumption from an abstraction of the environment, which is refined round by round.", config.Clocks)
	rounds = config.NewLimit("assumption.rounds", "0", "Stop refining a timed assumption after this many rounds, with a sound but larger one. 0 is no limit; any other number implies assumption.modal.", config.Clocks)

	componentFlag = job.Flag{Name: "component", Key: Component, Usage: "with clocks: the chart or process of this `name` is the one that the assumption stands for"}
)

// mostLocations bounds the states of a chart that is written as an automaton, unless
// search.max_states does.
const mostLocations = 100_000

// component returns the process that a key names.
func component(s *job.Subject, net *timed.Network, name string) (int, error) {
	var names []string
	for _, p := range net.Processes {
		if !p.Watches {
			names = append(names, p.Name)
		}
	}
	if i := slices.Index(s.Charts, name); i >= 0 && i < len(names) && names[i] == (timed.Names{}).New(name) {
		return i, nil
	}
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	if name == "" {
		return 0, fmt.Errorf("a model with clocks has no interface, but each component has an assumption; set assumption.component to one of %s", report.Abridge(names, 12))
	}
	return 0, fmt.Errorf("there is no component %s, only %s%s", name, report.Abridge(names, 12), suggest.Hint(name, names))
}

func patient(s *job.Subject) bool { return s.Config.Duration(config.MaxTime) > 0 }

func learnTimed(ctx context.Context, s *job.Subject) error {
	if s.Target.Timed != nil && s.Target.Timed.Forbidden == nil {
		return errors.New("an assumption needs a property; name the labels that no state may have together, as in +labels=a,b")
	}
	p := timing.Problem{
		Modal: s.Config.Bool(modal) || s.Config.Int(rounds) > 0, Rounds: s.Config.Int(rounds),
		Patient: patient(s), Search: s.Bounded(),
	}
	if p.Modal {
		p.Round = func(r assumptions.Round) { merged(s.Job, r) }
	}
	var result *vm.Result
	err := s.WithClocks(ctx, func(t *vm.Timed) (err error) {
		if p.Component, err = component(s, t.Network, s.Config.Word(Component)); err != nil {
			return err
		}
		if p.Network, err = t.Complete(ctx, cmp.Or(s.Options.MaxStates, mostLocations)); err != nil {
			return err
		}
		if result, err = t.Search(ctx, p.Search); err != nil {
			return err
		}
		if result.Incomplete != "" && result.Violations == nil {
			return vm.Limit(result.Incomplete)
		}
		if s.AsksForDeadlock() {
			return nil
		}
		return s.NoteTimelock(ctx, t, result)
	})
	if err = cmp.Or(err, s.CheckMonitors()); err != nil {
		return err
	}
	// A violation stands, even if a limit keeps the assumption from being made.
	p.Holds = result.Violations == nil
	s.Report.Verdict = report.Holds
	if err := s.Violated(result.Violations...); err != nil {
		return err
	}
	s.Report.Property = s.Report.Verdict
	a, err := timing.Synthesise(ctx, p)
	if err != nil {
		return err
	}
	if a.Cut != "" {
		s.Warn("the assumption is sound, but may be larger than it need be: %s", a.Cut)
	}

	r, m := s.Report, p.Network.Processes[p.Component]
	r.Counts = &report.Counts{States: a.Check.States, Transitions: a.Check.Transitions}
	r.Assumption = &report.Assumption{
		States: len(a.Processes[p.Component].Locations), Alphabet: eventsOf(a.Network, p.Component),
		RuleSet: report.RuleSet{Complete: a.Cut == ""},
		Merged:  &report.Merged{Component: m.Name, ComponentStates: len(m.Locations), ForwardStates: a.Forward},
	}
	if !p.Holds {
		r.Reason = "the system is not safe, with the assumption as with " + m.Name
	}
	if !slices.Contains(tck.LabelsOf(p.Network), p.Network.Forbidden[0]) {
		s.Warn("nothing in the model can fail, so it holds trivially, and no location has the label %s", vm.FailureLabel)
	}
	s.Write(OutputFile, tck.Stamp{Component: m.Name, Labels: a.Forbidden, Holds: p.Holds}.Text(a.Network))
	if !p.Holds || !s.AsksForDeadlock() {
		return nil
	}
	r.Reason = "the property is met, with the assumption as with " + m.Name
	return s.WithClocks(ctx, func(t *vm.Timed) error { return checkTimedDeadlock(ctx, s, t) })
}

// merged reports a round that has begun a direction or made the assumption smaller, and the last one.
func merged(j *job.Job, r assumptions.Round) {
	kept := j.Report.Rounds
	if n := len(kept); n > 1 && kept[n-1].What == kept[n-2].What && kept[n-1].States == kept[n-2].States {
		kept = kept[:n-1]
	}
	j.Report.Rounds = append(kept, r)
	j.Round(r)
}

func eventsOf(net *timed.Network, process int) []string {
	events := map[string]bool{}
	for _, l := range net.Processes[process].Locations {
		for _, e := range l.Edges {
			events[net.Events[e.Event]] = true
		}
	}
	return append([]string{}, slices.Sorted(maps.Keys(events))...)
}

// deadlockZones bounds the search for a deadlock after a change, unless a key does.
const deadlockZones = 20_000

// checkTimedDeadlock looks for what no assumption can rule out. A component that does less than
// before is covered, even if it does nothing at all, and so stops time before any deadline.
func checkTimedDeadlock(ctx context.Context, s *job.Subject, t *vm.Timed) error {
	if !s.SeeksTimedDeadlock() {
		return s.NoteTimelock(ctx, t, &vm.Result{})
	}
	opts := s.Bounded()
	opts.Deadlock = true
	asked := s.Config.IsSet(config.Deadlock)
	if !asked {
		opts.MaxStates = cmp.Or(opts.MaxStates, deadlockZones)
	}
	result, err := t.Search(ctx, opts)
	switch {
	case err != nil:
		return err
	case result.Violations != nil:
		s.Report.Reason += ", but that does not rule out a deadlock"
		return s.Violated(result.Violations...)
	case result.Incomplete != "" && (asked || ctx.Err() != nil):
		return vm.Limit(result.Incomplete)
	case result.Incomplete != "":
		s.Narrow("deadlock is not ruled out, as %s (+search.deadlock=true searches on)", result.Incomplete)
	}
	return nil
}
