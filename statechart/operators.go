package statechart

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
)

// Hide returns m with the events made hidden steps, which nothing outside it can see or
// block. A trace shows them as tau. A name without arguments stands for all its labels.
// It is a mistake to name an event that m lacks.
func Hide(m Model, events ...string) *System {
	events = slices.Clone(events)
	s := &System{parts: []Model{m}, place: caller(), named: [][]string{events}, hides: true}
	s.rename = func(label string) string {
		if lists(events, label) {
			return vm.Tau
		}
		return label
	}
	return s
}

// Rename returns m with each event that is a key of names renamed to its value. All are
// renamed at once, so two can be swapped, and their arguments stay. Events that come to
// share a name do not synchronise inside m. It is a mistake to name an event that m lacks.
func Rename(m Model, names map[string]string) *System {
	names = maps.Clone(names)
	s := &System{parts: []Model{m}, place: caller(), named: [][]string{slices.Sorted(maps.Keys(names))}}
	for _, old := range s.named[0] {
		s.checkName(old)
		s.checkName(names[old])
	}
	s.rename = func(label string) string {
		if name, ok := names[vm.EventOf(label)]; ok {
			return name + label[len(vm.EventOf(label)):]
		}
		return label
	}
	return s
}

// Prefix returns m with the name and a dot before each of its events, propositions and
// charts' names, so that several copies can run without synchronising. Under
// Prefix("left", m), the event put(1) becomes left.put(1).
func Prefix(name string, m Model) *System {
	s := &System{parts: []Model{m}, place: caller(), prefix: name + "."}
	s.checkName(name)
	s.rename = func(label string) string { return s.prefix + label }
	return s
}

// An Operand is an argument of [Par]. Make one with [Gated].
type Operand struct {
	model Model
	gates []string
}

// Gated pairs a model with its gates: the events on which it synchronises in a [Par].
func Gated(m Model, gates ...string) Operand { return Operand{m, slices.Clone(gates)} }

// Par composes models as LOTOS does. An operand takes an event that is one of its gates
// together with all the others that have this gate, and any other event alone.
//
// For example, these two clients do not synchronise with each other, so the server
// can serve either on the same event:
//
//	clients := Par(Gated(Client()), Gated(Client()))
//	system := Compose(clients, Server())
func Par(operands ...Operand) *System {
	s := &System{place: caller(), gated: true}
	for _, o := range operands {
		s.parts = append(s.parts, o.model)
		s.named = append(s.named, o.gates)
	}
	return s
}

func (s *System) checkName(name string) {
	if name == "" || strings.ContainsAny(name, "()") {
		s.mistake(s.place, fmt.Sprintf("%q cannot name an event: it is empty, or has parentheses", name))
	}
}

// lists reports whether a label, or its event, is among the names.
func lists(names []string, label string) bool {
	return slices.Contains(names, label) || slices.Contains(names, vm.EventOf(label))
}

// synchronise returns the network of a compiled model, for its synchronisation vectors.
func synchronise(m Model) (*vm.Network, error) {
	c, s := m.self()
	if c != nil {
		return &vm.Network{Components: []vm.Component{c.machine}}, nil
	}
	nets := make([]*vm.Network, len(s.parts))
	for i, part := range s.parts {
		var err error
		if nets[i], err = synchronise(part); err != nil {
			return nil, err
		}
	}
	if err := s.checkNamed(nets); err != nil {
		return nil, err
	}
	switch {
	case s.rename != nil:
		nets[0] = compose.Rename(nets[0], func(label string) []string { return []string{s.rename(label)} })
	case s.gated:
		operands := make([]compose.Operand, len(nets))
		for i, net := range nets {
			operands[i] = compose.Operand{Network: net, Gate: func(label string) bool { return lists(s.named[i], label) }}
		}
		net, err := compose.OnGates(operands...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.place, err)
		}
		nets = []*vm.Network{net}
	}
	for _, p := range s.properties {
		nets = append(nets, &vm.Network{Properties: []vm.Component{p.machine}})
	}
	net, err := compose.Parallel(nets...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.place, err)
	}
	return net, nil
}

// checkNamed refuses a name that no part has. A misspelt gate would silently let the real
// event happen alone.
func (s *System) checkNamed(nets []*vm.Network) error {
	if s.named == nil {
		return nil
	}
	var events []string
	has := map[string]bool{}
	for _, net := range nets {
		for _, label := range compose.Alphabet(net) {
			if !has[vm.EventOf(label)] {
				events = append(events, vm.EventOf(label))
			}
			has[label], has[vm.EventOf(label)] = true, true
		}
	}
	for _, name := range slices.Concat(s.named...) {
		if !has[name] {
			return fmt.Errorf("%s: there is no event %s here, only %s", s.place, name, strings.Join(events, ", "))
		}
	}
	return nil
}
