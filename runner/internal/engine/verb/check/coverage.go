package check

import (
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// cover reports what a search has run. If that is all that the model can do, it
// also checks sc.required, and warns of a success that says little.
func cover(s *job.Subject, result *vm.Result) {
	c := &report.Coverage{}
	var occurred []string
	var unmet []report.Violation
	for _, item := range result.Coverage {
		tally := map[string]*report.Tally{vm.StateItem: &c.States, vm.TransitionItem: &c.Transitions}[item.Kind]
		if item.Kind == vm.LabelItem && item.Covered {
			occurred = append(occurred, item.Name)
		}
		if item.Kind == vm.DroppedItem {
			s.Warn("chart %s sends %s, which none of its transitions takes; other charts never see a sent event", item.Component, item.Name)
		}
		if item.Kind == vm.UntakenItem {
			s.Warn("a %s is posted to chart %s, which has no OnMessage for that type", item.Name, item.Component)
		}
		if item.Kind == vm.StaleItem {
			s.Warn("%s: chart %s reads the variable of this OnMessage in a later step, when the message is gone; to keep it, copy it to Data", item.Place, item.Component)
		}
		if tally == nil || !slices.Contains(s.Charts, item.Component) {
			continue
		}
		tally.Total++
		if item.Covered {
			tally.Covered++
			continue
		}
		name := s.NameOf(item)
		tally.Missed = append(tally.Missed, name)
		if item.Kind == vm.StateItem && slices.Contains(s.Required, name) {
			unmet = append(unmet, report.Violation{Kind: vm.Coverage, Message: name + " is not covered", Place: item.Place, Trace: []string{}})
		}
	}
	if result.Coverage == nil {
		return
	}
	s.Report.Coverage = c
	if result.Incomplete != "" || len(result.Violations) > 0 && !s.Options.AllErrors {
		return
	}
	if unmet != nil {
		s.Report.Verdict = report.Violated
		s.Report.Violations = append(s.Report.Violations, unmet...)
	}
	if s.Report.Verdict != report.Holds {
		return
	}
	if missed := c.States.Missed; missed != nil {
		s.Warn("%s never entered: %s", report.Count(len(missed), "state"), report.Abridge(missed, job.MostNamed))
	}
	if missed := c.Transitions.Missed; missed != nil {
		s.Warn("%s never taken: %s", report.Count(len(missed), "transition"), report.Abridge(missed, job.MostNamed))
	}
	slices.Sort(occurred)
	for _, p := range s.Properties {
		if !slices.ContainsFunc(p.Labels, func(label string) bool {
			_, occurs := slices.BinarySearch(occurred, label)
			return s.IsOwn(label) && occurs
		}) {
			s.Warn("the events of property %s never occur in the model, so it holds trivially", p.Name)
		}
	}
}
