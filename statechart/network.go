package statechart

import (
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

// A system is the machines of one compiled model.
type system struct {
	running    int        // the index of the machine whose code runs, or one of the below
	invariant  int        // the index of the system's invariant that runs
	condition  *invariant // of a formula, if one runs
	machines   []*machine
	net        *vm.Network
	components int // the machines after them are properties
	invariants []invariant
	always     []*State
	mustFinish bool
	// hidesNilPanics says that recover returns nil for panic(nil).
	hidesNilPanics bool
	// read lists the machines that the invariants may have read, for partial-order reduction:
	// first the withData machines that have data, then those on whose states Active was called.
	read     []int
	withData int

	copier *heap.Copier // of messages; nil if the model has no mail
	text   []byte       // of the latest

	mailTrials mailTrials
}

const (
	nobody     = -1
	everything = -2 // an invariant of the system
)

func (sys *system) network() *vm.Network {
	net := &vm.Network{Coverage: sys.coverage, Doing: sys.doing, Intercept: sys.intercept}
	for i, m := range sys.machines {
		if len(m.chart.data) > 0 {
			sys.read = append(sys.read, i)
			sys.withData = sys.withData + 1
		}
		if i < sys.components {
			net.Components = append(net.Components, m)
		} else {
			net.Properties = append(net.Properties, m)
		}
	}
	if len(sys.invariants) > 0 {
		net.Check = sys.check
		net.Reads = func() []int { return sys.read }
	}
	if len(sys.always) > 0 || sys.mustFinish {
		net.AtEnd = sys.atEnd
	}
	return net
}

func (sys *system) check() (err error) {
	sys.running = everything
	sys.read = sys.read[:sys.withData]
	defer func() {
		if r := sys.cause(recover()); r != nil {
			err = recovered(r, sys.doing())
		}
		sys.running = nobody
	}()
	for i, inv := range sys.invariants {
		sys.invariant = i
		if !inv.holds() {
			return inv.broken("")
		}
	}
	return nil
}

// intercept is [vm.Network.Intercept].
func (sys *system) intercept(guard, invariant func(func() bool) func() bool) {
	for i := range sys.invariants {
		sys.invariants[i].holds = invariant(sys.invariants[i].holds)
	}
	for _, m := range sys.machines {
		for i := range m.chart.invariants {
			m.chart.invariants[i].holds = invariant(m.chart.invariants[i].holds)
		}
		for _, t := range m.chart.transitions {
			if t.guard != nil {
				t.guard = guard(t.guard)
			}
		}
		for _, s := range m.states {
			s.fastGuards = m.fastGuardsOf(s)
		}
	}
}

// refuse ends the code that runs, for a call that the DSL does not allow.
func (sys *system) refuse(err error) {
	if sys.running >= 0 {
		sys.machines[sys.running].abort(err)
	}
	panic(misuse{err})
}

func (inv invariant) broken(chart string) *vm.Violation {
	return &vm.Violation{Kind: vm.Invariant, Message: inv.name, Place: inv.place, Site: fmt.Sprintf("%s %q %s", chart, inv.name, inv.place)}
}

func (sys *system) atEnd() error {
	for _, s := range sys.always {
		if m := s.chart.machine; m.control[s.visitCell] == 0 {
			message := "the path ends without a visit to " + m.qualified(s)
			return &vm.Violation{Kind: vm.Coverage, Message: message, Place: s.place, Site: message}
		}
	}
	for _, m := range sys.machines[:sys.components] {
		if sys.mustFinish && !m.ended() {
			message := fmt.Sprintf("the path ends while %s is still active in %s", m.name, paths(m.leaves(m.chart.root, nil)))
			return &vm.Violation{Kind: vm.Coverage, Message: message, Site: "unfinished " + m.name}
		}
	}
	return nil
}

// doing names the code that runs. The VM's watchdog calls it without synchronisation, but only
// when that code has hung, so what it reads was last written long before.
//
//go:norace
func (sys *system) doing() string {
	switch i := sys.running; i {
	case nobody:
		return "a step of the model"
	case everything:
		if c := sys.condition; c != nil {
			return fmt.Sprintf("%s (%s)", c.name, c.place)
		}
		inv := &sys.invariants[sys.invariant]
		return fmt.Sprintf("invariant %q (%s)", inv.name, inv.place)
	default:
		return sys.machines[i].describe()
	}
}

func (sys *system) coverage() []vm.Item {
	var items []vm.Item
	for _, m := range sys.machines {
		for _, s := range m.states[1:] {
			if !s.kind.isHistory() {
				items = append(items, vm.Item{Component: m.name, Kind: vm.StateItem, Name: s.path, Within: s.parent.path, Place: s.place, Covered: s.covered})
			}
		}
		seen := map[[2]string]int{}
		for _, t := range m.chart.transitions {
			if t.failure != nil {
				items = append(items, vm.Item{Component: m.name, Kind: vm.Assertion, Name: t.failure.message, Place: t.failure.place, Site: m.siteOf(t.failure), Covered: t.covered})
				continue
			}
			// Transitions that a loop made may differ in nothing but their guards.
			name := t.String()
			same := [2]string{name, t.place}
			seen[same]++
			if seen[same] > 1 {
				name = fmt.Sprintf("%s (%d)", name, seen[same])
			}
			items = append(items, vm.Item{Component: m.name, Kind: vm.TransitionItem, Name: name, Place: t.place, Covered: t.covered})
		}
		for _, d := range m.chart.unoffered {
			items = append(items, vm.Item{Component: m.name, Kind: vm.UnofferedItem, Name: d.event, Place: d.place})
		}
		if r := m.chart.replayed; r != nil {
			for _, note := range r.notes {
				items = append(items, vm.Item{Component: m.name, Kind: vm.CaveatItem, Name: note, Place: m.chart.place})
			}
		}
		items = append(append(items, m.dropped.items...), m.posts.items...)
		if m.assertions != nil {
			items = append(items, m.assertions.items...)
		}
	}
	return items
}

func (m *machine) siteOf(f *failure) string {
	return fmt.Sprintf("%s %q %s", m.name, f.message, f.place)
}

// An itemSet keeps items in the order of their first arrival.
type itemSet struct{ items []vm.Item }

func (s *itemSet) add(item vm.Item) {
	if !slices.Contains(s.items, item) {
		s.items = append(s.items, item)
	}
}
