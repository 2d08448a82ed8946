package statechart

import (
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// This file runs a chart that has clocks. Between steps their values are unknown, so Enabled assumes
// that each bound holds. Take then selects again, and asks the VM about each bound that it needs.

// A timing is what a machine needs for its clocks.
type timing struct {
	vm.ClockSet
	timers map[int]*timer // by label
	inStep bool
}

// checkTime notes the mistakes with time that show only in the whole model.
func (flat *flatModel) checkTime() {
	for i, c := range slices.Concat(flat.charts, flat.properties) {
		isProperty := i >= len(flat.charts)
		for _, t := range c.transitions {
			if t.timer != nil && isProperty {
				flat.mistake(t.place, fmt.Sprintf("chart %s: a property only watches, and cannot have After; give the state a deadline with While", c.name))
			} else if t.timer != nil && t.params != nil {
				flat.mistake(t.place, fmt.Sprintf("chart %s: After has no event, and so no Param", c.name))
			}
		}
		for states := []*State{c.root}; isProperty && c.timed && len(states) > 0; states = append(states[1:], states[0].children...) {
			if place := states[0].urgent; place != "" {
				flat.mistake(place, fmt.Sprintf("chart %s: a property never holds time back, and cannot be Urgent; use While", c.name))
			}
		}
	}
}

// addClocks puts the clocks into the chart's guards and actions. The states must have their cells.
func (m *machine) addClocks() {
	t := &timing{ClockSet: vm.ClockSet{Shown: len(m.chart.clocks), Timers: map[int]string{}, Stay: m.stay}, timers: map[int]*timer{}}
	for _, x := range m.chart.clocks {
		t.Clocks = append(t.Clocks, x.name)
		t.Largest = append(t.Largest, 0)
	}
	m.timing = t
	m.addTimers(m.chart.root, t.Shown)
	for _, s := range m.states {
		t.note(s.bounds...)
	}
	for _, transition := range m.chart.transitions {
		if transition.bounds != nil || transition.timer != nil {
			t.note(transition.bounds...)
			transition.guard = m.timedGuard(transition, transition.guard)
		}
	}
}

func (t *timing) note(bounds ...vm.ClockBound) {
	for _, b := range bounds {
		t.Largest[b.Clock] = max(t.Largest[b.Clock], b.Value)
	}
}

// addTimers gives clocks, numbered from next on, to the timers of a state and its descendants, and
// returns the first unused number. States that are never active together share clocks.
func (m *machine) addTimers(s *State, next int) int {
	t := m.timing
	clock := next
	if s.timers != nil {
		next++
		if clock == len(t.Clocks) {
			t.Clocks = append(t.Clocks, "timer")
			t.Largest = append(t.Largest, 0)
		}
	}
	for _, w := range s.timers {
		w.ends.Clock = clock
		w.cell = m.cells
		m.cells++
		t.note(w.ends)
		s.entry = append(s.entry, func(*Step) { m.control[w.cell] = 1; m.step.Reset(clock) })
		s.exit = append(s.exit, func(*Step) { m.control[w.cell] = 0 })
	}
	end := next
	for _, child := range s.children {
		end = max(end, m.addTimers(child, next))
		if s.parallel {
			next = end
		}
	}
	return end
}

func (m *machine) timedGuard(t *Transition, guard func() bool) func() bool {
	return func() bool {
		if !m.timing.inStep && t.timer != nil { // the timer ends, whatever the guard says
			return m.control[t.timer.cell] != 0
		}
		if guard != nil && !guard() {
			return false
		}
		return !m.timing.inStep || !slices.ContainsFunc(t.bounds, func(b vm.ClockBound) bool { return !m.step.Meets(b) })
	}
}

// hideTimers makes the labels of the timers hidden steps.
func (m *machine) hideTimers() {
	m.alphabet = slices.Clone(m.alphabet)
	for _, s := range m.states {
		for _, w := range s.timers {
			label := m.named[w.event][0]
			m.alphabet[label] = vm.Tau
			m.timing.timers[label] = w
			m.timing.Timers[label] = fmt.Sprint("after ", w.ends.Value)
		}
	}
}

// clockSets returns the clocks of each timed machine, by its index.
func (sys *system) clockSets() (all map[int]*vm.ClockSet) {
	for i, m := range sys.machines {
		if m.timing == nil {
			continue
		}
		if all == nil {
			all = map[int]*vm.ClockSet{}
		}
		all[i] = &m.timing.ClockSet
	}
	return all
}

// stay returns the clock invariants of the active states and of their running timers, and whether
// one of the states is urgent.
func (m *machine) stay() (bounds []vm.ClockBound, urgent bool) {
	for _, s := range m.states[1:] {
		if s.kind.isHistory() || !m.active(s) {
			continue
		}
		bounds = append(bounds, s.bounds...)
		urgent = urgent || s.urgent != ""
		for _, w := range s.timers {
			b := w.ends
			if m.control[w.cell] != 0 {
				b.Upper = true
				bounds = append(bounds, b)
			}
		}
	}
	return bounds, urgent
}

// begin lets guards ask about the clocks, until its result is called.
func (t *timing) begin() (end func()) {
	t.inStep = true
	return func() { t.inStep = false }
}

func (m *machine) takeTimed(label int) error {
	defer m.timing.begin()()
	w := m.timing.timers[label]
	if w != nil {
		if !m.step.Meets(w.ends) {
			return vm.ErrPrune
		}
		m.control[w.cell] = 0
	}
	m.selectFor(label, nil)
	if len(m.inner) == 0 && w == nil {
		return vm.ErrPrune
	}
	if len(m.inner) > 0 {
		m.microstep(m.inner, label)
		m.runToCompletion()
	}
	return nil
}
