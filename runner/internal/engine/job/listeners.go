package job

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/listeners/script"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/lts"
)

// An automaton is the file of a safety listener.
type automaton struct {
	*lts.LTS
	path   string
	prunes bool
}

func (s *Subject) readAutomata() error {
	keys := config.Numbered(s.Config, config.Assumption, config.Property)
	if keys == nil {
		return nil
	}
	matcher := fsp.NewMatcher(s.Labels)
	for _, key := range keys {
		path, text, _ := s.Input(key)
		l, err := fsp.ParseAutomaton(path, text)
		if err != nil {
			return err
		}
		s.automata = append(s.automata, automaton{LTS: matcher.Match(l), path: path, prunes: !key.Is(config.Demand)})
	}
	return nil
}

// Listen adds a listener to the subject's searches.
func (s *Subject) Listen(l vm.Listener) { s.Options.Listeners = append(s.Options.Listeners, l) }

// addListeners adds those that the keys ask for. A key is enough: a check must
// not be skipped because its listener was not named too.
func (s *Subject) addListeners() error {
	for _, a := range s.automata {
		if a.prunes {
			s.Listen(listeners.Assume(a.path, a.LTS))
			s.restrictors = append(s.restrictors, "the assumption "+a.path)
			s.warnOfFreeEvents("assumption "+a.path, a.Alphabet())
		} else {
			s.Listen(listeners.Require(a.path, a.LTS))
			s.Properties = append(s.Properties, Property{a.path, a.Alphabet()})
		}
	}
	for _, p := range s.Properties {
		s.warnOfFreeEvents("property "+p.Name, p.Labels)
	}
	s.addFreeEvents()
	filtered, err := s.Resolve(config.Filter)
	if err != nil {
		return err
	}
	if len(filtered) > 0 {
		s.Listen(listeners.FilterAssertions(filtered))
	}
	if err := s.addScripts(); err != nil {
		return err
	}
	for _, name := range s.Config.List(config.Listener) {
		if err := s.addNamed(name); err != nil {
			return s.Config.Errorf(config.Listener, "%w", err)
		}
	}
	if !s.HasClocks && s.logs(stepLogger, Debug) {
		s.Listen(stepLog{s.Host.Log})
	}
	return nil
}

// addFreeEvents adds to the labels those that only the automata have.
func (s *Subject) addFreeEvents() {
	if s.automata == nil {
		return
	}
	known := map[string]bool{}
	for _, label := range s.Labels {
		known[label] = true
	}
	s.Labels = slices.Clip(s.Labels)
	for _, a := range s.automata {
		for _, label := range a.Alphabet() {
			if !known[label] {
				known[label] = true
				s.Labels = append(s.Labels, label)
			}
		}
	}
}

func (s *Subject) warnOfFreeEvents(owner string, labels []string) {
	for _, label := range labels {
		if s.IsOwn(label) {
			continue
		}
		if hint := suggest.Hint(label, s.Own); hint != "" || !s.loading.Open {
			s.Warn("no chart has the event %s of %s, so it may happen at any time%s", label, owner, hint)
		}
	}
}

func (s *Subject) addScripts() (err error) {
	names := script.Model{Labels: s.Labels, States: s.states}
	if path, text, ok := s.Input(config.Constraint); ok {
		if s.Constraints, err = script.ParseConstraints(path, text, names); err != nil {
			return err
		}
		s.Listen(s.Constraints)
		s.restrictors = append(s.restrictors, "the constraints "+path)
	}
	var guide vm.Guide
	if path, text, ok := s.Input(config.Script); ok {
		if s.Script, err = script.Parse(path, text, names); err != nil {
			return err
		}
		guide = s.Script
	}
	if len(s.Config.List(config.EventList)) > 0 {
		if guide != nil {
			return s.Config.Errorf(config.EventList, "sc.script is set too, and only one of them can give the events")
		}
		if guide, err = s.newEventList(); err != nil {
			return s.Config.Errorf(config.EventList, "%w", err)
		}
	}
	switch strict := s.Config.Bool(config.NoUnhandled); {
	case guide != nil && strict:
		s.Listen(strictGuide{guide})
	case guide != nil:
		s.Listen(guide)
	case strict:
		s.Warn("sc.no_unhandled has no effect without sc.script or sc.events: only events that a state takes are tried")
	}
	return nil
}

func (s *Subject) addNamed(name string) error {
	switch name {
	case "ChoiceTracker":
		s.tracker = &listeners.ChoiceTracker{
			Alternatives: s.Config.Word(config.ChoiceFormat) == "CG",
			Places:       s.Config.Bool(config.ChoicePlaces),
			Exclude:      s.Config.List(config.ChoiceExclude),
		}
	case "Safety":
		if len(s.automata) == 0 {
			return errors.New("the safety listener needs safetyListener1.property or safetyListener1.assumption")
		}
	case "PathConstraint":
		if s.Constraints == nil {
			return errors.New("the path constraint listener needs sc.constraint")
		}
	case "AssertionFilter":
		if len(s.Config.List(config.Filter)) == 0 {
			s.Warn("the assertion filter is off, because assertionFilter.include is not set")
		}
	case "Conformance":
		if !s.loading.Open {
			s.Warn("the conformance listener checks the conjectures of learn, and has no effect here")
		}
	case "Coverage": // it is always measured; the name asks for it to be shown
	default:
		return s.addUserListener(name)
	}
	return nil
}

// A userMonitor is a monitor of the user's, and its fields before the job.
type userMonitor struct {
	name   string
	fields *heap.Data
	before []byte
}

func (s *Subject) addUserListener(name string) error {
	if s.Target.Listener == nil {
		return fmt.Errorf("there is no listener %s%s", name, suggest.Hint(name, config.BuiltInListeners()))
	}
	l, err := s.Target.Listener(name)
	if err != nil {
		return err
	}
	s.Listen(l)
	if _, ok := l.(vm.Monitor); ok {
		s.restrictors = append(s.restrictors, "the listener "+name)
	}
	// An observer keeps its counts in its fields, but a mere monitor must not.
	if _, ok := l.(vm.Monitor); !ok || observes(l) || reflect.TypeOf(l).Kind() != reflect.Pointer {
		return nil
	}
	if fields, err := heap.New([]heap.Root{{Name: name, Pointer: l}}, nil); err == nil {
		if before, err := fields.Save(nil); err == nil {
			s.monitors = append(s.monitors, userMonitor{name, fields, before})
		}
	}
	return nil
}

func observes(l vm.Listener) bool {
	switch l.(type) {
	case vm.StartObserver, vm.ChoiceObserver, vm.AdvanceObserver, vm.BacktrackObserver, vm.ViolationObserver, vm.FinishObserver:
		return true
	}
	return false
}

// CheckMonitors refuses the result of a monitor that kept its state in its fields,
// where backtracking did not restore it.
func (s *Subject) CheckMonitors() error {
	for _, m := range s.monitors {
		if after, err := m.fields.Save(nil); err != nil || !bytes.Equal(after, m.before) {
			return fmt.Errorf("monitor %s changes its own fields, which backtracking does not restore; keep its state in the number that Advance returns", m.name)
		}
	}
	return nil
}
