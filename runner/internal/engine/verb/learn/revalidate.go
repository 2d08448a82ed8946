package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/timing"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// Revalidate is the entry of revalidate in the table of verbs.
var Revalidate = &job.Verb{
	Name: "revalidate", Operands: "MODEL|FILE.jpf",
	Summary: "Hold a changed timed component against its assumption alone",
	Example: "proviso revalidate examples/productioncell:Revised --assumption controller.tck",
	Flags: append(job.Shared(job.PartFlags+" labels property"),
		job.Flag{Name: "assumption", Key: assumptionFile, Usage: "the .tck `file` that learn has written"},
		componentFlag,
	),
	Supports: supports,
	Run:      revalidate,
}

var assumptionFile = config.NewInput("assumption.file", "The timed assumption against which revalidate holds a changed component.", config.Scope, config.Clocks, config.WrittenBy(OutputFile))

// revalidate holds the target's component against the assumption in assumption.file.
func revalidate(ctx context.Context, j *job.Job) error {
	s, err := j.Load(ctx, job.Loading{})
	if err != nil {
		return err
	}
	if !s.HasClocks {
		return errors.New("revalidate is for a model with clocks; for any other, use upgrade")
	}
	assumption, proved, err := readAssumption(s)
	if err != nil {
		return err
	}
	name := assumption.Network.Processes[assumption.Component].Name
	var changed timing.Side
	err = s.WithClocks(ctx, func(t *vm.Timed) (err error) {
		changed.Network, err = t.Complete(ctx, cmp.Or(s.Options.MaxStates, mostLocations))
		return err
	})
	if err = cmp.Or(err, s.CheckMonitors()); err != nil {
		return err
	}
	if changed.Component, err = component(s, changed.Network, name); err != nil {
		return err
	}
	if s.Target.Timed != nil {
		if err := tck.Forbid(s.Target.Timed, s.Config, assumption.Network.Forbidden); err != nil {
			return err
		}
	} else if !slices.Equal(assumption.Network.Forbidden, changed.Network.Forbidden) {
		return vm.Limit("the assumption is about other labels than " + vm.FailureLabel + ", which stands for a chart's violations")
	}
	if line := firstDifference(tck.Surroundings(assumption.Network, assumption.Component), tck.Surroundings(changed.Network, changed.Component)); line != "" {
		return vm.Limit(fmt.Sprintf("more than %s has changed, so the assumption says nothing: %s", name, line))
	}
	if !proved {
		result, err := (&vm.Timed{Network: assumption.Network}).Search(ctx, s.Bounded())
		switch {
		case err != nil:
			return err
		case result.Violations != nil:
			return vm.Limit("the property is violated with the assumption itself, so that says nothing about " + name)
		case result.Incomplete != "":
			return vm.Limit(result.Incomplete)
		}
		s.Warn("the assumption was checked with its environment, since its file is not as learn wrote it for these labels")
	}
	cover := timing.Revalidate(ctx, assumption, changed, patient(s))
	s.Report.PeakStates = cover.Pairs
	if cover.Doubt != "" {
		return vm.Limit("the assumption is not known to cover the change, so use check: " + cover.Doubt)
	}
	s.Report.Verdict, s.Report.Reason = report.Holds, "the assumption covers all that "+name+" can do"
	return s.WithClocks(ctx, func(t *vm.Timed) error { return checkTimedDeadlock(ctx, s, t) })
}

// readAssumption also reports whether the file says that it meets the property.
func readAssumption(s *job.Subject) (side timing.Side, proved bool, err error) {
	path, text, ok := s.Input(assumptionFile)
	if !ok {
		return side, false, errors.New("revalidate needs the .tck file that learn has written; name it in assumption.file")
	}
	file, err := tck.Parse(path, text)
	if err != nil {
		return side, false, err
	}
	s.Report.Warnings = append(s.Report.Warnings, file.Warnings...)
	side.Network = file.Network
	stamp, err := tck.ReadStamp(path, text, side.Network)
	if err != nil {
		return side, false, err
	}
	labels := s.Config.List(tck.Labels)
	switch {
	case len(labels) > 0:
		side.Network.Forbidden = labels
	case stamp.Labels != nil:
		side.Network.Forbidden = stamp.Labels
	case s.Target.Timed == nil:
		side.Network.Forbidden = []string{vm.FailureLabel}
	default:
		return side, false, fmt.Errorf("%s does not say which labels are forbidden; name them, as in +labels=a,b", path)
	}
	name := cmp.Or(s.Config.Word(Component), stamp.Component)
	if name == "" {
		return side, false, fmt.Errorf("%s does not say which process is the assumption; name it in assumption.component", path)
	}
	side.Component, err = component(s, side.Network, name)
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
