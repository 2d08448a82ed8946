package statechart

import (
	"fmt"

	"github.com/proviso-go/proviso/vm"
)

// A State is a state of a chart, a region of a state, or a history pseudo-state.
// Make one with [Chart.State], or with a method of its parent.
type State struct {
	chart       *Chart
	parent      *State
	name, path  string
	place       string
	kind        kind
	children    []*State // without histories
	histories   []*State
	parallel    bool // its children are regions
	mayRest     bool
	entry, exit []func(*Step)
	transitions []*Transition
	bounds      []vm.ClockBound
	timers      []*timer
	urgent      string // the file:line of the call of Urgent, if any
	// initial, if not nil, replaces the first child as the way into this state, or
	// is the way on from a history that is empty.
	initial *Transition

	// Compile sets the rest.
	order, end  int    // its number in document order, and that of the first state after its descendants
	rank        uint16 // its place among its parent's children, from 1
	cell        int    // the index in machine.control of its active child, or of a history's record
	cells       int    // how many cells it and its descendants have
	handlers    []handler
	fastGuards  []fastGuard // for its visible handlers, if each has one option
	uncontested bool        // it has fastGuards, and no state that is active with it has their labels
	forbidden   bool        // by Options.Never
	visitCell   int         // for Options.Always: the cell that records a visit, or 0
	covered     bool
}

type kind uint8

const (
	ordinary kind = iota
	region
	final
	shallowHistory
	deepHistory
)

func (k kind) isHistory() bool { return k >= shallowHistory }

// String returns the state's path: the names from the top level down, joined by dots.
func (s *State) String() string { return s.path }

// State adds a child state and returns it. One child is active whenever s is, and the
// first one added is initial.
func (s *State) State(name string) *State { return s.add(name, ordinary) }

// Final adds a final child and returns it. While that is active, s is complete; see
// [State.OnDone]. A final state has no children and no transitions.
func (s *State) Final(name string) *State { return s.add(name, final) }

// Region adds an orthogonal region and returns it. All regions of a state are active
// together, and each gets every event. A state has regions or plain children, not both.
func (s *State) Region(name string) *State { return s.add(name, region) }

// History adds a shallow history pseudo-state and returns it. A transition to it enters
// the child that was active when s was last left, or the initial child if s never was.
func (s *State) History(name string) *State { return s.add(name, shallowHistory) }

// DeepHistory is like [State.History], but restores the active states at every level below s.
func (s *State) DeepHistory(name string) *State { return s.add(name, deepHistory) }

func (s *State) add(name string, k kind) *State {
	c := s.chart
	child := &State{chart: c, parent: s, name: name, path: name, kind: k, place: c.edit()}
	if s.parent != nil {
		child.path = s.path + "." + name
	}
	switch {
	case name == "":
		c.mistake(child.place, "a state needs a name")
	case s.kind == final || s.kind.isHistory():
		c.mistake(child.place, "%s is a final or history state, and cannot have children", s)
	case !k.isHistory() && len(s.children) > 0 && s.parallel != (k == region):
		c.mistake(child.place, "%s has both regions and plain children; put the children in a region", s)
	}
	s.adopt(child)
	s.parallel = s.parallel || k == region
	return child
}

func (s *State) adopt(child *State) {
	if child.kind.isHistory() {
		s.histories = append(s.histories, child)
	} else {
		s.children = append(s.children, child)
	}
}

// Entry adds an action that runs whenever the state is entered, and returns s.
// Actions run in the order in which they were added.
func (s *State) Entry(action func(*Step)) *State {
	s.entry = s.addAction(s.entry, action)
	return s
}

// Exit adds an action that runs whenever the state is left, and returns s.
// Actions run in the order in which they were added.
func (s *State) Exit(action func(*Step)) *State {
	s.exit = s.addAction(s.exit, action)
	return s
}

func (s *State) addAction(actions []func(*Step), action func(*Step)) []func(*Step) {
	place := s.chart.edit()
	switch {
	case action == nil:
		s.chart.mistake(place, "the action is nil")
	case s.kind.isHistory():
		s.chart.mistake(place, "history %s is never entered or left, and cannot have actions", s)
	}
	return append(actions, action)
}

// MayRest says that the chart may wait forever while this state is active, as an idle
// server does, and returns s. A system in which no step is possible is deadlocked
// unless each of its charts may rest or has ended.
func (s *State) MayRest() *State {
	place := s.chart.edit()
	if s.kind.isHistory() {
		s.chart.mistake(place, "history %s is never active, so the chart cannot rest in it", s)
	}
	s.mayRest = true
	return s
}

// On adds a transition that the event triggers while the state is active, and returns it.
//
// A name such as "put" adds all the event's labels to the chart's alphabet, and a whole
// label such as "put(1)" only itself.
func (s *State) On(event string) *Transition {
	t := s.addTransition()
	s.chart.checkEvent(t.place, event)
	t.event = event
	return t
}

// OnDone adds a completion transition, which has no event, and returns it. It must be
// given a target.
//
// It is enabled while the state is complete: it is an active leaf, or its active child
// is final, or all its regions are complete. It is taken within the step that completes
// the state, before any event from [Step.Send].
func (s *State) OnDone() *Transition {
	t := s.addTransition()
	t.onDone = true
	return t
}

func (s *State) addTransition() *Transition {
	c := s.chart
	t := &Transition{source: s, place: c.edit()}
	if s.kind == final || s.kind.isHistory() {
		c.mistake(t.place, "%s is a final or history state, and cannot have transitions", s)
	}
	s.transitions = append(s.transitions, t)
	c.transitions = append(c.transitions, t)
	return t
}

// Active reports whether the state is active. It may be called by the guards, actions,
// propositions and invariants of the state's own chart, and by the invariants of a
// system. A call from another chart is an error, since charts share only events.
func (s *State) Active() bool {
	m := s.chart.machine
	switch {
	case m == nil:
		panic(misuse{fmt.Errorf("%s: Active is asked of %s, but chart %s is not part of a running model", s.activeCaller(), s, s.chart.name)})
	case m.system.running >= 0 && m.system.running != m.index:
		reader := m.system.machines[m.system.running]
		m.system.refuse(fmt.Errorf("%s: chart %s reads state %s of chart %s; charts share only events, and only a system's invariant reads across them",
			s.activeCaller(), reader.name, s, m.name))
	case s.kind.isHistory():
		m.system.refuse(fmt.Errorf("%s: history %s is never active", s.activeCaller(), s))
	case m.system.running == everything:
		m.system.read = append(m.system.read, m.index)
	}
	return m.active(s)
}

// contains reports whether d is a proper descendant.
func (s *State) contains(d *State) bool { return s.order < d.order && d.order < s.end }
