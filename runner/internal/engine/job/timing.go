package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/timing"
	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/timed"
)

// This file has the jobs on timed assumptions.

// mostLocations bounds the states of a chart that is written as an automaton, unless
// search.max_states does.
const mostLocations = 100_000

// component returns the process that a key names.
func (j *job) component(net *timed.Network, name string) (int, error) {
	var names []string
	for _, p := range net.Processes {
		if !p.Watches {
			names = append(names, p.Name)
		}
	}
	if i := slices.Index(j.charts, name); i >= 0 && i < len(names) && names[i] == (timed.Names{}).New(name) {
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

func (j *job) patient() bool { return j.cfg.Duration("search.max_time") > 0 }

func (j *job) learnTimed(ctx context.Context) error {
	if err := j.refuse("sc.required", "assumption.file"); err != nil {
		return err
	}
	if j.network != nil && j.network.Forbidden == nil {
		return errors.New("an assumption needs a property; name the labels that no state may have together, as in +labels=a,b")
	}
	p := timing.Problem{
		Modal: j.cfg.Bool("assumption.modal") || j.cfg.Int("assumption.rounds") > 0, Rounds: j.cfg.Int("assumption.rounds"),
		Patient: j.patient(), Search: j.searchOptions(),
	}
	if p.Modal {
		p.Round = j.mergedRound
	}
	var result *vm.Result
	err := j.withTimed(ctx, func(t *vm.Timed) (err error) {
		if p.Component, err = j.component(t.Network, j.cfg.Get("assumption.component")); err != nil {
			return err
		}
		if p.Network, err = t.Complete(ctx, cmp.Or(j.options.MaxStates, mostLocations)); err != nil {
			return err
		}
		if result, err = t.Search(ctx, p.Search); err != nil {
			return err
		}
		if result.Incomplete != "" && result.Violations == nil {
			return vm.Limit(result.Incomplete)
		}
		if j.asksForDeadlock() {
			return nil
		}
		return j.noteTimelock(ctx, t, result)
	})
	if err = cmp.Or(err, j.checkMonitors()); err != nil {
		return err
	}
	// A violation stands, even if a limit keeps the assumption from being made.
	p.Holds, j.report.Verdict = result.Violations == nil, report.Holds
	if err := j.violated(result.Violations...); err != nil {
		return err
	}
	j.report.Property = j.report.Verdict
	a, err := timing.Synthesise(ctx, p)
	if err != nil {
		return err
	}
	if a.Cut != "" {
		j.warn("the assumption is sound, but may be larger than it need be: %s", a.Cut)
	}

	r, m := j.report, p.Network.Processes[p.Component]
	r.Counts = &report.Counts{States: a.Check.States, Transitions: a.Check.Transitions}
	r.Assumption = &report.Assumption{
		States: len(a.Processes[p.Component].Locations), Alphabet: eventsOf(a.Network, p.Component),
		RuleSet: report.RuleSet{Complete: a.Cut == ""},
		Merged:  &report.Merged{Component: m.Name, ComponentStates: len(m.Locations), ForwardStates: a.Forward},
	}
	if !p.Holds {
		r.Reason = "the system is not safe, with the assumption as with " + m.Name
	}
	if !slices.Contains(labelsOf(p.Network), p.Network.Forbidden[0]) {
		j.warn("nothing in the model can fail, so it holds trivially, and no location has the label %s", vm.FailureLabel)
	}
	j.write("assumption.outputFile", tck.Stamp{Component: m.Name, Labels: a.Forbidden, Holds: p.Holds}.Text(a.Network))
	if !p.Holds || !j.asksForDeadlock() {
		return nil
	}
	r.Reason = "the property is met, with the assumption as with " + m.Name
	return j.withTimed(ctx, func(t *vm.Timed) error { return j.checkTimedDeadlock(ctx, t) })
}

// mergedRound reports a round that has begun a direction or made the assumption smaller, and
// the last one.
func (j *job) mergedRound(r timing.Round) {
	round := report.Round{Number: 1, What: "forward", States: r.Locations, Largest: r.Blocks}
	if r.Backward {
		round.What = "backward"
	}
	rounds := j.report.Rounds
	if n := len(rounds); n > 0 {
		round.Number = rounds[n-1].Number + 1
		if n > 1 && rounds[n-1].What == rounds[n-2].What && rounds[n-1].States == rounds[n-2].States {
			rounds = rounds[:n-1]
		}
	}
	j.report.Rounds = append(rounds, round)
	j.progress(round.String())
	j.log(verifyLogger, Info, "%s", round)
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

// revalidate holds the target's component against the assumption in assumption.file.
func (j *job) revalidate(ctx context.Context) error {
	if !j.timed {
		return errors.New("revalidate is for a model with clocks; for any other, use upgrade")
	}
	if err := j.refuse("sc.required"); err != nil {
		return err
	}
	assumption, proved, err := j.readAssumption()
	if err != nil {
		return err
	}
	name := assumption.Network.Processes[assumption.Component].Name
	var changed timing.Side
	err = j.withTimed(ctx, func(t *vm.Timed) (err error) {
		changed.Network, err = t.Complete(ctx, cmp.Or(j.options.MaxStates, mostLocations))
		return err
	})
	if err = cmp.Or(err, j.checkMonitors()); err != nil {
		return err
	}
	if changed.Component, err = j.component(changed.Network, name); err != nil {
		return err
	}
	if j.network != nil {
		if err := j.forbid(j.network, assumption.Network.Forbidden); err != nil {
			return err
		}
	} else if !slices.Equal(assumption.Network.Forbidden, changed.Network.Forbidden) {
		return vm.Limit("the assumption is about other labels than " + vm.FailureLabel + ", which stands for a chart's violations")
	}
	if line := firstDifference(tck.Surroundings(assumption.Network, assumption.Component), tck.Surroundings(changed.Network, changed.Component)); line != "" {
		return vm.Limit(fmt.Sprintf("more than %s has changed, so the assumption says nothing: %s", name, line))
	}
	if !proved {
		result, err := (&vm.Timed{Network: assumption.Network}).Search(ctx, j.searchOptions())
		switch {
		case err != nil:
			return err
		case result.Violations != nil:
			return vm.Limit("the property is violated with the assumption itself, so that says nothing about " + name)
		case result.Incomplete != "":
			return vm.Limit(result.Incomplete)
		}
		j.warn("the assumption was checked with its environment, since its file is not as learn wrote it for these labels")
	}
	found := timing.Revalidate(ctx, assumption, changed, j.patient())
	if j.report.PeakStates = found.Pairs; found.Doubt != "" {
		return vm.Limit("the assumption is not known to cover the change, so use check: " + found.Doubt)
	}
	j.report.Verdict, j.report.Reason = report.Holds, "the assumption covers all that "+name+" can do"
	return j.withTimed(ctx, func(t *vm.Timed) error { return j.checkTimedDeadlock(ctx, t) })
}

// deadlockZones bounds the search for a deadlock after a change, unless a key does.
const deadlockZones = 20_000

// checkTimedDeadlock looks for what no assumption can rule out. A component that does less than
// before is covered, even if it does nothing at all, and so stops time before any deadline.
func (j *job) checkTimedDeadlock(ctx context.Context, t *vm.Timed) error {
	if !j.seeksTimedDeadlock() {
		return j.noteTimelock(ctx, t, &vm.Result{})
	}
	opts := j.searchOptions()
	opts.Deadlock = true
	asked := j.cfg.IsSet("search.deadlock")
	if !asked {
		opts.MaxStates = cmp.Or(opts.MaxStates, deadlockZones)
	}
	result, err := t.Search(ctx, opts)
	switch {
	case err != nil:
		return err
	case result.Violations != nil:
		j.report.Reason += ", but that does not rule out a deadlock"
		return j.violated(result.Violations...)
	case result.Incomplete != "" && (asked || ctx.Err() != nil):
		return vm.Limit(result.Incomplete)
	case result.Incomplete != "":
		j.narrow("deadlock is not ruled out, as %s (+search.deadlock=true searches on)", result.Incomplete)
	}
	return nil
}

// readAssumption also reports whether the file says that it meets the property.
func (j *job) readAssumption() (side timing.Side, proved bool, err error) {
	path, text, ok := j.input("assumption.file")
	if !ok {
		return side, false, errors.New("revalidate needs the .tck file that learn has written; name it in assumption.file")
	}
	if side.Network, err = j.parseTCK(path, text); err != nil {
		return side, false, err
	}
	stamp, err := tck.ReadStamp(path, text, side.Network)
	if err != nil {
		return side, false, err
	}
	labels := j.cfg.List("labels")
	switch {
	case len(labels) > 0:
		side.Network.Forbidden = labels
	case stamp.Labels != nil:
		side.Network.Forbidden = stamp.Labels
	case j.network == nil:
		side.Network.Forbidden = []string{vm.FailureLabel}
	default:
		return side, false, fmt.Errorf("%s does not say which labels are forbidden; name them, as in +labels=a,b", path)
	}
	name := cmp.Or(j.cfg.Get("assumption.component"), stamp.Component)
	if name == "" {
		return side, false, fmt.Errorf("%s does not say which process is the assumption; name it in assumption.component", path)
	}
	side.Component, err = j.component(side.Network, name)
	return side, stamp.Holds && slices.Equal(side.Network.Forbidden, stamp.Labels), err
}

// firstDifference names a line that only one of two sorted lists has.
func firstDifference(old, changed []string) string {
	for _, sides := range []struct {
		has, lacks []string
		who        string
	}{{changed, old, "the model"}, {old, changed, "the assumption's file"}} {
		for _, line := range sides.has {
			if _, ok := slices.BinarySearch(sides.lacks, line); !ok && strings.TrimSpace(line) != "" {
				return "only " + sides.who + " has " + line
			}
		}
	}
	return ""
}
