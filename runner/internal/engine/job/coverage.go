package job

import (
	"cmp"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// mostNamed is how many names a warning or an explanation lists.
const mostNamed = 5

// cover reports what a search has run. If that is all that the model can do, it
// also checks sc.required, and warns of a success that says little.
func (j *job) cover(result *vm.Result) {
	c := &report.Coverage{}
	var occurred []string
	var unmet []report.Violation
	for _, item := range result.Coverage {
		tally := map[string]*report.Tally{vm.StateItem: &c.States, vm.TransitionItem: &c.Transitions}[item.Kind]
		if item.Kind == vm.LabelItem && item.Covered {
			occurred = append(occurred, item.Name)
		}
		if item.Kind == vm.DroppedItem {
			j.warn("chart %s sends %s, which none of its transitions takes; other charts never see a sent event", item.Component, item.Name)
		}
		if tally == nil || !slices.Contains(j.charts, item.Component) {
			continue
		}
		if tally.Total++; item.Covered {
			tally.Covered++
			continue
		}
		name := j.nameOf(item)
		tally.Missed = append(tally.Missed, name)
		if item.Kind == vm.StateItem && slices.Contains(j.required, name) {
			unmet = append(unmet, report.Violation{Kind: vm.Coverage, Message: name + " is not covered", Place: item.Place, Trace: []string{}})
		}
	}
	if result.Coverage == nil {
		return
	}
	j.report.Coverage = c
	if result.Incomplete != "" || len(result.Violations) > 0 && !j.options.AllErrors {
		return
	}
	if unmet != nil {
		j.report.Verdict, j.report.Violations = report.Violated, append(j.report.Violations, unmet...)
	}
	if j.report.Verdict != report.Holds {
		return
	}
	if missed := c.States.Missed; missed != nil {
		j.warn("%s never entered: %s", report.Count(len(missed), "state"), report.Abridge(missed, mostNamed))
	}
	if missed := c.Transitions.Missed; missed != nil {
		j.warn("%s never taken: %s", report.Count(len(missed), "transition"), report.Abridge(missed, mostNamed))
	}
	slices.Sort(occurred)
	for _, p := range j.properties {
		if !slices.ContainsFunc(p.labels, func(label string) bool {
			_, own := slices.BinarySearch(j.own, label)
			_, occurs := slices.BinarySearch(occurred, label)
			return own && occurs
		}) {
			j.warn("the events of property %s never occur in the model, so it holds trivially", p.name)
		}
	}
}

// warnOfScripts tells what has matched nothing in a whole search. A script with gaps is for the verdict.
func (j *job) warnOfScripts() {
	if j.script != nil && j.scriptGaps() == nil {
		j.report.Warnings = append(j.report.Warnings, j.script.Warnings()...)
	}
	if j.constraints != nil {
		j.report.Warnings = append(j.report.Warnings, j.constraints.Warnings()...)
	}
}

// explosion names what took the most values before a limit was hit.
func (j *job) explosion(spread *vm.Spread) *report.Explosion {
	if spread == nil {
		return nil
	}
	e := &report.Explosion{Sample: spread.Sample}
	values := slices.SortedStableFunc(slices.Values(spread.Values), func(a, b vm.Values) int { return cmp.Compare(b.Count, a.Count) })
	for _, v := range values {
		list, name := &e.Charts, v.Component
		if v.Field != "" {
			list, name = &e.Fields, j.nameOf(vm.Item{Component: v.Component, Name: v.Field})
		}
		if v.Count > 1 && len(*list) < mostNamed {
			*list = append(*list, report.Spread{Name: name, Values: v.Count})
		}
	}
	if e.Fields == nil && e.Charts == nil {
		return nil
	}
	return e
}
