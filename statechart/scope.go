package statechart

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// This file has what a system says about which states a search takes, and must find.

// Constraint bounds the search, and returns s. A state in which the function is false has its
// invariants checked, but is neither counted nor expanded, and the step to it is no deadlock. If that
// happens, the verdict names the constraint. The function is bound by the rules of [System.Invariant].
func (s *System) Constraint(name string, holds func() bool) *System {
	s.constraints = append(s.constraints, s.predicate(caller(), "constraint", name, holds))
	return s
}

// Sometimes asks that a condition holds in some reachable state, and returns s. It shows that a
// model does what its invariants are about, such as electing a leader at all. The function is bound
// by the rules of [System.Invariant].
func (s *System) Sometimes(name string, holds func() bool) *System {
	s.sometimes = append(s.sometimes, s.predicate(caller(), "Sometimes", name, holds))
	return s
}

func (s *System) predicate(place, kind, name string, holds func() bool) invariant {
	if holds == nil {
		s.mistake(place, fmt.Sprintf("%s %q has no function", kind, name))
	}
	return invariant{name, place, holds}
}

// Symmetric says that the charts with these IDs are interchangeable, and returns s. The search
// then takes states for one if they differ only by a permutation of the charts, and of each [ID]
// that names them in data and messages. Each call makes a group of its own.
//
// The charts must have the same states and types of data, but their own events may have different
// names. The search checks the claim: it is an error if a step, an invariant or the initial state
// tells the charts apart. Traces are real runs all the same.
func (s *System) Symmetric(ids ...ID) *System {
	s.groups = append(s.groups, roster{s, slices.Clone(ids), caller()})
	return s
}

// checkScope notes the mistakes in the use of Symmetric, and what clocks rule out.
func (flat *flatModel) checkScope() {
	var listed []ID
	for _, g := range flat.groups {
		flat.checkRoster(g, "Symmetric")
		for _, id := range g.ids {
			namesakes := slices.DeleteFunc(slices.Clone(flat.charts), func(c *Chart) bool { return c.ID() != id })
			if len(namesakes) > 1 {
				flat.mistake(g.place, fmt.Sprintf("Symmetric: %d charts are called %s; give each a name of its own", len(namesakes), id))
			} else if slices.Contains(listed, id) {
				flat.mistake(g.place, fmt.Sprintf("Symmetric: %s is listed twice", id))
			}
			listed = append(listed, id)
		}
	}
	for _, c := range slices.Concat(flat.charts, flat.properties) {
		if c.timed && (flat.hasMail() || flat.constraints != nil || flat.sometimes != nil) {
			flat.mistake(c.place, fmt.Sprintf("chart %s has clocks, which cannot be in one model with messages, crashes, Constraint or Sometimes; let an event stand for a timeout", c.name))
			break
		}
	}
}

// addPredicates makes conditions of some functions.
func (sys *system) addPredicates(net *vm.Network, kind string, tests []invariant) (predicates []vm.Predicate) {
	for _, t := range tests {
		if net.Conditions == nil {
			net.Conditions = map[string]vm.Condition{}
		}
		test := &invariant{fmt.Sprintf("%s %q", kind, t.name), t.place, t.holds}
		for n := 2; net.Conditions[test.name].Holds != nil; n++ {
			test.name = fmt.Sprintf("%s %q#%d", kind, t.name, n)
		}
		test.holds = sys.withTrials(net, sys.trials(), *test)
		net.Conditions[test.name] = vm.Condition{Holds: func() (bool, error) { return sys.test(test) }}
		predicates = append(predicates, vm.Predicate{Name: t.name, Place: t.place, Condition: test.name})
	}
	return predicates
}

// symmetry returns the groups of two charts or more, or nil.
func (sys *system) symmetry(groups []roster, opts Options) (*vm.Symmetry, error) {
	y := &vm.Symmetry{Type: reflect.TypeFor[ID]()}
	for _, m := range sys.machines {
		y.Names = append(y.Names, m.chart.name)
	}
	for _, g := range groups {
		var parts []int
		for _, id := range g.ids {
			parts = append(parts, slices.Index(y.Names, string(id)))
			first, m := sys.machines[parts[0]], sys.machines[parts[len(parts)-1]]
			if difference := first.unlike(m); difference != "" {
				return nil, fmt.Errorf("%s: %s and %s are not symmetric: %s", g.place, first.name, m.name, difference)
			}
		}
		if len(parts) > 1 {
			y.Groups, y.Places = append(y.Groups, parts), append(y.Places, g.place)
		}
	}
	if y.Groups == nil {
		return nil, nil
	}
	if len(opts.Never)+len(opts.Always) > 0 {
		y.Unusable = "a key names states of single charts"
	}
	return y, nil
}

// unlike says why one machine cannot be in the states of another, or take its messages.
func (m *machine) unlike(other *machine) string {
	for i := range max(len(m.states), len(other.states)) {
		switch {
		case i == len(m.states):
			return fmt.Sprintf("only %s has a state like %s", other.name, other.states[i])
		case i == len(other.states):
			return fmt.Sprintf("only %s has a state like %s", m.name, m.states[i])
		}
		if s, t := m.states[i], other.states[i]; i > 0 && (s.kind != t.kind || s.parent.order != t.parent.order) {
			return fmt.Sprintf("their states must be declared alike, and %s has %s where %s has %s", m.name, s, other.name, t)
		}
	}
	if a, b := m.chart.mailbox, other.chart.mailbox; a != nil {
		for _, pair := range [...][2]*machine{{m, other}, {other, m}} {
			for _, in := range pair[0].chart.mailbox.inlets {
				if !slices.ContainsFunc(pair[1].chart.mailbox.inlets, func(own inlet) bool { return own.typ == in.typ }) {
					return fmt.Sprintf("only %s takes a message of type %v", pair[0].name, in.typ)
				}
			}
		}
		if (a.crash == "") != (b.crash == "") {
			return "only one of them may crash"
		}
	}
	if m.cells != other.cells { // the keys have marked a state of one
		return ""
	}
	if path, ok := m.data.Unlike(other.data); ok {
		return fmt.Sprintf("their data must be built alike, and differs in type or size at %s", path)
	}
	return ""
}
