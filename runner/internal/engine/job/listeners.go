package job

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/listeners/script"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/lts"
)

var builtInListeners = []string{"AssertionFilter", "ChoiceTracker", "Conformance", "Coverage", "PathConstraint", "Safety"}

// An automaton is the file of a safety listener.
type automaton struct {
	*lts.LTS
	path   string
	prunes bool
}

func (j *job) readAutomata() error {
	prefixes := j.cfg.Indexed("safetyListener")
	if prefixes == nil {
		return nil
	}
	matcher := fsp.NewMatcher(j.labels)
	for _, prefix := range prefixes {
		for _, key := range []string{prefix + ".assumption", prefix + ".property"} {
			path, text, ok := j.input(key)
			if !ok {
				continue
			}
			l, err := fsp.ParseAutomaton(path, text)
			if err != nil {
				return err
			}
			j.automata = append(j.automata, automaton{matcher.Match(l), path, strings.HasSuffix(key, ".assumption")})
		}
	}
	return nil
}

func (j *job) listen(l vm.Listener) { j.options.Listeners = append(j.options.Listeners, l) }

// addListeners adds those that the keys ask for. A key is enough: a check must
// not be skipped because its listener was not named too.
func (j *job) addListeners() error {
	for _, a := range j.automata {
		if a.prunes {
			j.listen(listeners.Assume(a.path, a.LTS))
			j.restraints = append(j.restraints, "the assumption "+a.path)
			j.warnOfFreeEvents("assumption "+a.path, a.Alphabet())
		} else {
			j.listen(listeners.Require(a.path, a.LTS))
			j.properties = append(j.properties, property{a.path, a.Alphabet()})
		}
	}
	for _, p := range j.properties {
		j.warnOfFreeEvents("property "+p.name, p.labels)
	}
	j.addFreeEvents()
	if labels, err := j.resolve("assertionFilter.include"); err != nil {
		return err
	} else if len(labels) > 0 {
		j.listen(listeners.FilterAssertions(labels))
	}
	if err := j.addScripts(); err != nil {
		return err
	}
	for _, name := range j.cfg.List("listener") {
		if err := j.addNamed(name); err != nil {
			return j.keyError("listener", err)
		}
	}
	if j.logs(stepLogger, Debug) {
		j.listen(stepLog{j})
	}
	return nil
}

// addFreeEvents adds to the labels those that only the automata have.
func (j *job) addFreeEvents() {
	if j.automata == nil {
		return
	}
	known := map[string]bool{}
	for _, label := range j.labels {
		known[label] = true
	}
	j.labels = slices.Clip(j.labels)
	for _, a := range j.automata {
		for _, label := range a.Alphabet() {
			if !known[label] {
				known[label], j.labels = true, append(j.labels, label)
			}
		}
	}
}

func (j *job) warnOfFreeEvents(owner string, labels []string) {
	for _, label := range labels {
		if _, ok := slices.BinarySearch(j.own, label); ok {
			continue
		}
		// A model whose interface is learned is open: such events are its environment's.
		if hint := suggest.Hint(label, j.own); hint != "" || j.cfg.Get("shell") != "learn" {
			j.warn("no chart has the event %s of %s, so it may happen at any time%s", label, owner, hint)
		}
	}
}

func (j *job) addScripts() (err error) {
	model := script.Model{Labels: j.labels, States: j.states}
	if path, text, ok := j.input("sc.constraint"); ok {
		if j.constraints, err = script.ParseConstraints(path, text, model); err != nil {
			return err
		}
		j.listen(j.constraints)
		j.restraints = append(j.restraints, "the constraints "+path)
	}
	var guide vm.Guide
	if path, text, ok := j.input("sc.script"); ok {
		if j.script, err = script.Parse(path, text, model); err != nil {
			return err
		}
		guide = j.script
	}
	if len(j.cfg.List("sc.events")) > 0 {
		if guide != nil {
			return j.keyError("sc.events", errors.New("sc.script is set too, and only one of them can give the events"))
		}
		if guide, err = j.newEventList(); err != nil {
			return j.keyError("sc.events", err)
		}
	}
	switch strict := j.cfg.Bool("sc.no_unhandled"); {
	case guide != nil && strict:
		j.listen(strictGuide{guide})
	case guide != nil:
		j.listen(guide)
	case strict:
		j.warn("sc.no_unhandled has no effect without sc.script or sc.events: only events that a state takes are tried")
	}
	return nil
}

func (j *job) addNamed(name string) error {
	switch name {
	case "ChoiceTracker":
		j.tracker = &listeners.ChoiceTracker{
			Alternatives: j.cfg.Get("choice.format") == "CG",
			Places:       j.cfg.Bool("choice.show_location"),
			Exclude:      j.cfg.List("choice.exclude"),
		}
	case "Safety":
		if len(j.automata) == 0 {
			return errors.New("the safety listener needs safetyListener1.property or safetyListener1.assumption")
		}
	case "PathConstraint":
		if j.constraints == nil {
			return errors.New("the path constraint listener needs sc.constraint")
		}
	case "AssertionFilter":
		if len(j.cfg.List("assertionFilter.include")) == 0 {
			j.warn("the assertion filter is off, because assertionFilter.include is not set")
		}
	case "Conformance":
		if j.cfg.Get("shell") != "learn" {
			j.warn("the conformance listener checks the conjectures of learn, and has no effect here")
		}
	case "Coverage": // it is always measured; the name asks for it to be shown
	default:
		return j.addUserListener(name)
	}
	return nil
}

// A userMonitor is a monitor of the user's, and its fields before the job.
type userMonitor struct {
	name   string
	fields *heap.Data
	before []byte
}

func (j *job) addUserListener(name string) error {
	if j.source.Listener == nil {
		return fmt.Errorf("there is no listener %s%s", name, suggest.Hint(name, builtInListeners))
	}
	l, err := j.source.Listener(name)
	if err != nil {
		return err
	}
	j.listen(l)
	if _, ok := l.(vm.Monitor); ok {
		j.restraints = append(j.restraints, "the listener "+name)
	}
	// An observer keeps its counts in its fields, but a mere monitor must not.
	if _, ok := l.(vm.Monitor); !ok || observes(l) || reflect.TypeOf(l).Kind() != reflect.Pointer {
		return nil
	}
	if fields, err := heap.New([]heap.Root{{Name: name, Pointer: l}}, nil); err == nil {
		if before, err := fields.Save(nil); err == nil {
			j.monitors = append(j.monitors, userMonitor{name, fields, before})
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

// checkMonitors refuses the result of a monitor that kept its state in its fields,
// where backtracking did not restore it.
func (j *job) checkMonitors() error {
	for _, m := range j.monitors {
		if after, err := m.fields.Save(nil); err != nil || !bytes.Equal(after, m.before) {
			return fmt.Errorf("monitor %s changes its own fields, which backtracking does not restore; keep its state in the number that Advance returns", m.name)
		}
	}
	return nil
}
