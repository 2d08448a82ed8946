package statechart

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/proviso-go/proviso/statechart/internal/scxml"
	"github.com/proviso-go/proviso/vm/heap"
)

// ParseSCXML builds a fresh chart from the text of a W3C SCXML document, in UTF-8.
// Whatever it cannot run with SCXML's meaning, such as <invoke>, is an error that begins
// with the filename and a line. It opens no file.
//
// States are named by their ids, and of two competing transitions the first wins.
// The alphabet has the events that transitions name, except those that begin with
// "done." or "error.", and "*" stands for any other event. [Chart.Internal] and
// [Chart.Alphabet] change it.
func ParseSCXML(filename, text string) (*Chart, error) {
	doc, err := scxml.Parse(filename, text)
	if err != nil {
		return nil, err
	}
	base := filepath.Base(filename)
	c := &Chart{
		name:    cmp.Or(doc.Name, strings.TrimSuffix(base, filepath.Ext(base)), "scxml"),
		place:   doc.Root.Place,
		ordered: true,
		raised:  doc.Raised,
	}
	for _, v := range doc.Variables {
		c.variables = append(c.variables, heap.Root{Name: v.Name, Pointer: &v.Value})
	}
	im := &imported{chart: c}
	for _, s := range doc.States {
		im.declare(s)
	}
	for _, s := range doc.States {
		im.define(s)
	}
	c.root = im.states[0]
	return c, nil
}

// An imported chart is the [scxml.Host] of its document.
type imported struct {
	chart  *Chart
	states []*State // as in the document
}

func (im *imported) In(s *scxml.State) bool { return im.chart.machine.active(im.states[s.Index]) }
func (im *imported) Raise(event string)     { im.chart.machine.raise(event) }

var importedKinds = map[scxml.Kind]kind{scxml.Final: final, scxml.ShallowHistory: shallowHistory, scxml.DeepHistory: deepHistory}

func (im *imported) declare(from *scxml.State) {
	c := im.chart
	s := &State{chart: c, name: from.ID, path: from.ID, place: from.Place, kind: importedKinds[from.Kind], parallel: from.Kind == scxml.Parallel}
	if from.Parent != nil {
		s.parent = im.states[from.Parent.Index]
		s.parent.adopt(s)
	}
	if from.Bound != nil {
		c.variables = append(c.variables, heap.Root{Pointer: from.Bound})
	}
	im.states = append(im.states, s)
}

func (im *imported) define(from *scxml.State) {
	s := im.states[from.Index]
	for _, action := range from.Entry {
		s.entry = append(s.entry, im.action(action))
	}
	for _, action := range from.Exit {
		s.exit = append(s.exit, im.action(action))
	}
	for _, t := range from.Transitions {
		s.transitions = append(s.transitions, im.transition(s, t))
	}
	im.chart.transitions = append(im.chart.transitions, s.transitions...)
	if from.Initial != nil {
		s.initial = im.transition(s, from.Initial)
	}
	switch {
	case s.kind != final:
	case s.parent.parent == nil:
		// An interpreter leaves the final state as it halts. Here it stays active.
		s.entry = append(s.entry, s.exit...)
		s.exit = nil
	default:
		s.entry = append(s.entry, im.announce(s.parent))
	}
}

// announce returns the action that raises the done.state events of a state that has
// just entered a final child.
func (im *imported) announce(s *State) func(*Step) {
	done, allDone := "done.state."+s.name, "done.state."+s.parent.name
	im.chart.raised = append(im.chart.raised, done)
	if s.parent.parallel {
		im.chart.raised = append(im.chart.raised, allDone)
	}
	return func(step *Step) {
		step.m.raise(done)
		if s.parent.parallel && step.m.isComplete(s.parent) {
			step.m.raise(allDone)
		}
	}
}

func (im *imported) action(action scxml.Action) func(*Step) {
	return func(*Step) { action(im) }
}

func (im *imported) transition(source *State, from *scxml.Transition) *Transition {
	t := &Transition{source: source, place: from.Place, event: strings.Join(from.Events, " "), descriptors: from.Events, internal: from.Internal}
	if from.Cond != nil {
		t.guard = func() bool { return from.Cond(im).Truthy() }
		t.guardSources = []guardSource{{text: from.CondText}}
	}
	if from.Action != nil {
		t.action = im.action(from.Action)
	}
	if from.Targets != nil {
		t.goals = [][]*State{nil}
		for _, target := range from.Targets {
			t.goals[0] = append(t.goals[0], im.states[target.Index])
		}
	}
	return t
}
