package statechart

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// This file finds steps that never end. Between two microsteps, all that the rest of a step
// depends on is its configuration: states, histories, data, arguments and waiting events. If one
// recurs, the same choices bring it back again and again, which is a livelock.

// The search for a cycle starts only after so many microsteps or choices, so that ordinary steps
// pay nothing. Few choices suffice, since each round with a choice multiplies the runs of the step.
const (
	longStep    = 1 << 10 // microsteps
	manyChoices = 2       // in completions and raised events
)

// A cycleFinder follows one step. It remembers each configuration that comes after a choice.
// For cycles without choices it uses Brent's algorithm, which keeps a single one.
type cycleFinder struct {
	*machine
	variables []binding // that Params set
	lastTaken []int     // by transition: the number of its latest microstep
	state     []byte    // the configuration, but for the waiting events

	draws   int // as of the latest microstep
	visited map[string]*visit

	// mark is the one configuration that Brent's algorithm keeps.
	mark struct {
		visit
		state        []byte
		next, raised int // the waiting events were those between these indexes
		stride       int // how often to compare, which is seldom if that costs much
	}
}

// A visit says after how many microsteps a configuration was met, and how often it has recurred.
type visit struct{ at, laps int }

func (m *machine) newCycleFinder() *cycleFinder {
	f := &cycleFinder{machine: m, lastTaken: make([]int, len(m.chart.transitions)), visited: map[string]*visit{}}
	for _, s := range m.states {
		for _, h := range s.handlers {
			for _, o := range h.options {
				f.addVariables(o.arguments)
			}
		}
	}
	f.addVariables(m.bound) // which has those of a message
	return f
}

func (f *cycleFinder) addVariables(arguments []binding) {
	for _, b := range arguments {
		if !slices.ContainsFunc(f.variables, b.sameVariable) {
			f.variables = append(f.variables, b)
		}
	}
}

// check is called after microstep n, when the events from raised[next] on are waiting. It ends
// the step if the configuration has recurred.
func (f *cycleFinder) check(n, next int) {
	for _, mv := range f.moves {
		f.lastTaken[mv.index] = n
	}
	if f.draws != f.machine.draws {
		f.draws = f.machine.draws
		f.afterChoice(n, next)
	}
	mark := &f.mark
	switch {
	case n < longStep:
	case n&(n-1) == 0:
		mark.visit, mark.next, mark.raised = visit{at: n}, next, len(f.raised)
		mark.state = append(mark.state[:0], f.save()...)
		mark.stride = 1 + (len(mark.state)+mark.raised-next)/256
	case (n-mark.at)%mark.stride == 0:
		// Events that are never taken have no bearing, however many pile up.
		sameEvents := next == mark.next || slices.Equal(f.raised[next:], f.raised[mark.next:mark.raised])
		if sameEvents && f.save() != nil && bytes.Equal(f.state, mark.state) {
			f.recurred(&mark.visit)
		}
	}
}

func (f *cycleFinder) afterChoice(n, next int) {
	key := f.save()
	if key == nil {
		return
	}
	for _, label := range f.raised[next:] {
		key = binary.AppendUvarint(key, uint64(label))
	}
	if v := f.visited[string(key)]; v != nil {
		f.recurred(v)
	} else {
		f.visited[string(key)] = &visit{at: n}
	}
}

// save returns the state as it is now. That is nil if the data holds, for the moment,
// something that cannot be saved.
func (f *cycleFinder) save() []byte {
	var err error
	if f.state, err = f.data.Save(f.state[:0]); err != nil {
		return nil
	}
	for _, b := range f.variables {
		f.state = b.appendValue(f.state)
	}
	return f.state
}

// recurred reports the livelock. Clocks are not in the configuration, but time stands still in a
// step, so they change only at the first reset of each.
func (f *cycleFinder) recurred(v *visit) {
	v.laps++
	if v.laps <= len(f.chart.clocks) {
		return
	}
	var cycle []*Transition
	for i, n := range f.lastTaken {
		if n > v.at {
			cycle = append(cycle, f.chart.transitions[i])
		}
	}
	if e := f.step.Effect(); e != nil {
		e.Left, e.Entered = distinct(e.Left), distinct(e.Entered)
	}
	f.abort(&vm.Violation{
		Kind:    vm.Livelock,
		Message: fmt.Sprintf("a step of chart %s can go on forever, repeating %s", f.name, listCycle(cycle)),
		Place:   cycle[0].place,
		Site:    fmt.Sprintf("%s %d", f.name, cycle[0].index),
	})
}

func listCycle(cycle []*Transition) string {
	const shown = 8
	var names []string
	for _, t := range cycle[:min(len(cycle), shown)] {
		names = append(names, t.String())
	}
	if len(cycle) > shown {
		names = append(names, fmt.Sprintf("%d more", len(cycle)-shown))
	}
	return strings.Join(names, " and ")
}

// distinct keeps the first of equal names, so that a trace does not show each lap.
func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		known := seen[name]
		seen[name] = true
		return known
	})
}
