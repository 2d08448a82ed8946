package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
)

// This file finds what the names in a formula stand for.

// A vocabulary has the names that a formula can use: those of the whole model, or of the chart or
// system that declares it.
type vocabulary struct {
	*Subject
	ltl.Declarations
	names        []string // of the events
	matcher      fsp.Matcher
	propositions []string
	states       []vm.Item
}

// vocabulary returns that of some declarations. Parts are nil for all.
func (s *Subject) vocabulary(d ltl.Declarations) *vocabulary {
	v := &vocabulary{Subject: s, Declarations: d}
	v.Events = slices.Clone(d.Events)
	shown := setOf(s.Labels, s.hidden)
	for i, a := range v.Events {
		v.names = append(v.names, a.Name)
		if a.Hidden != "" && shown[a.Label] { // nothing else may take or hear it
			v.Events[i].Label += " (hidden)"
		}
	}
	v.matcher = fsp.NewMatcher(v.names)
	var charts []string
	for i, c := range s.first.Components {
		if d.Parts != nil && !slices.Contains(d.Parts, i) {
			continue
		}
		charts = append(charts, c.Name())
		if l := s.first.Labellings[i]; l != nil {
			for _, name := range l.Propositions {
				v.propositions = append(v.propositions, strings.TrimPrefix(name, d.Prefix))
			}
		}
	}
	if s.first.Coverage != nil {
		v.states = slices.DeleteFunc(s.first.Coverage(), func(item vm.Item) bool {
			return item.Kind != vm.StateItem || !slices.Contains(charts, item.Component)
		})
	}
	return v
}

func setOf(lists ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, name := range slices.Concat(lists...) {
		set[name] = true
	}
	return set
}

// atom is a [model.Vocabulary]. An event comes before a proposition of its name, and that before a state.
func (v *vocabulary) atom(name string) (*ltl.Atom, error) {
	events, states := v.matcher.Labels(name), v.statesNamed(name)
	isProposition := slices.Contains(v.propositions, name)
	if events == nil && !isProposition && states == nil {
		events = v.mailLabels(name)
	}
	if events == nil && !isProposition && states == nil && vm.EventOf(name) != name {
		var err error
		if events, err = label.Resolve([]string{name}, v.names); err != nil {
			return nil, err
		}
	}
	switch {
	case events != nil:
		if isProposition {
			v.Warn("in formulas, %s is the event and not the proposition", name)
		} else if states != nil && v.stateName(states[0]) != name {
			v.Warn("in formulas, %s is the event; the state is %s", name, v.stateName(states[0]))
		}
		labels, err := v.labels(events)
		return &ltl.Atom{Kind: ltl.EventAtom, Labels: labels}, err
	case isProposition:
		return ltl.Proposition(v.Prefix + name).Atom, nil
	case len(states) == 1:
		return ltl.State(v.NameOf(states[0])).Atom, nil
	}
	var known []string
	for _, state := range states {
		known = append(known, v.stateName(state))
	}
	if known != nil {
		return nil, fmt.Errorf("the state %s could be any of %s", name, report.Abridge(known, MostNamed))
	}
	known = slices.Concat(v.names, v.propositions)
	for _, event := range v.names {
		known = append(known, vm.EventOf(event))
	}
	for _, state := range v.states {
		known = append(known, state.Name, v.stateName(state), state.Name[1+strings.LastIndex(state.Name, "."):])
	}
	what, advice := "event, proposition or state", suggest.Hint(name, known)
	if v.states == nil {
		what = "event"
	}
	if advice == "" && v.names != nil {
		advice = "; its events are " + report.Abridge(v.names, 2*MostNamed)
	}
	return nil, fmt.Errorf("the model has no %s %s%s", what, name, advice)
}

func (v *vocabulary) stateName(state vm.Item) string {
	return strings.TrimPrefix(state.Component, v.Prefix) + "." + state.Name
}

// statesNamed returns the states that have a name as their path, or else after their chart's name,
// or else as the end of that.
func (v *vocabulary) statesNamed(name string) (found []vm.Item) {
	for _, matches := range []func(vm.Item) bool{
		func(state vm.Item) bool { return state.Name == name },
		func(state vm.Item) bool { return v.stateName(state) == name },
		func(state vm.Item) bool { return strings.HasSuffix(v.stateName(state), "."+name) },
	} {
		for _, state := range v.states {
			if matches(state) {
				found = append(found, state)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// labels returns those that some events have in the whole model.
func (v *vocabulary) labels(events []string) (labels []string, err error) {
	named, shown := setOf(events), map[string]bool{}
	for _, a := range v.Events {
		if named[a.Name] && !shown[a.Label] {
			shown[a.Label] = true
			labels = append(labels, a.Label)
		}
	}
	for _, a := range v.Events {
		if shown[a.Label] && !named[a.Name] {
			return nil, fmt.Errorf("%s cannot be told from %s, since both are renamed to %s", report.Abridge(events, MostNamed), a.Name, a.Label)
		}
	}
	return labels, nil
}

// fair returns the labels that a list of fair events stands for.
func (v *vocabulary) fair(names ...string) ([]string, error) {
	if v.Target.Charts == nil {
		names = expandPrefixes(names, v.names)
	}
	var expanded []string
	for _, name := range names {
		if labels := v.mailLabels(name); labels != nil && v.matcher.Labels(name) == nil {
			expanded = append(expanded, labels...)
		} else {
			expanded = append(expanded, name)
		}
	}
	events, err := label.Resolve(expanded, v.names)
	if err != nil {
		return nil, err
	}
	return v.labels(events)
}

// involves reports whether one of some parts takes part in a step. Nil stands for all.
func involves(s vm.Sync, parts []int) bool {
	return parts == nil || slices.ContainsFunc(s.Parties, func(p vm.Party) bool { return slices.Contains(parts, p.Part) })
}

// reveal gives those hidden steps their labels back that are wanted.
func (v *vocabulary) reveal(syncs []vm.Sync, wanted map[string]bool) {
	aliases := map[string][]ltl.Alias{}
	for _, a := range v.Events {
		if a.Hidden != "" && wanted[a.Label] {
			aliases[a.Hidden] = append(aliases[a.Hidden], a)
		}
	}
	for i, s := range syncs {
		for _, a := range aliases[s.Hidden] {
			if s.Label == vm.Tau && involves(s, a.Parts) {
				syncs[i].Label, syncs[i].Hidden = a.Label, ""
			}
		}
	}
}

// shared returns one of some labels that a step has which the vocabulary does not mean by it, or "".
// The steps are the target's, after every vocabulary has revealed its own.
func (v *vocabulary) shared(labels []string, revealed []vm.Sync) string {
	if len(labels) == 0 {
		return ""
	}
	named, own := setOf(labels), slices.Clone(v.first.Vectors())
	v.reveal(own, named)
	for i, s := range revealed {
		if named[s.Label] && s.Parties != nil && (own[i].Label != s.Label || !involves(s, v.Parts)) {
			return s.Label
		}
	}
	return ""
}

// apart is the advice for a label that is shared.
func (v *vocabulary) apart() string {
	if v.Parts == nil || v.Whole {
		return "keep them apart with Prefix"
	}
	return "keep them apart with Prefix, or declare it on the whole system"
}
