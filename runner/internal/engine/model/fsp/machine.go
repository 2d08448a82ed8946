package fsp

import (
	"cmp"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A machine is an LTS that remembers the text that it came from. Its initial state is 0.
// Once compiled it does not change, and the edges of each state are sorted by label.
type machine struct {
	alphabet
	states   []state
	faults   []fault
	property bool
}

// A state is a local process, or lies in a prefix of one.
type state struct {
	local string // with a dot before each index
	after string // the label that leads here, in a prefix
	edges []edge
	at    pos
	end   bool
}

// An edge has an index into the alphabet or [lts.Tau]. A negative target is ERROR, and its
// complement is an index into the faults.
type edge struct {
	label, to int32
	at        pos
}

// A fault is the reason why an edge leads to ERROR, for messages.
type fault struct {
	kind  faultKind
	local string // the one that is missing
	at    pos
}

type faultKind uint8

const (
	written   faultKind = iota
	refused             // by a property, in the state that the edge leaves
	undefined           // a name of no local process
	outOfRange
)

// An alphabet numbers labels as they come.
type alphabet struct {
	labels  []string
	numbers map[string]int32
}

func (a *alphabet) number(label string) int32 {
	if label == vm.Tau {
		return lts.Tau
	}
	n, ok := a.numbers[label]
	if !ok {
		if a.numbers == nil {
			a.numbers = map[string]int32{}
		}
		n = int32(len(a.labels))
		a.labels = append(a.labels, label)
		a.numbers[label] = n
	}
	return n
}

// numberAll returns the numbers of some labels, without repeats.
func (a *alphabet) numberAll(labels []string) []int32 {
	numbers := make([]int32, len(labels))
	for i, label := range labels {
		numbers[i] = a.number(label)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// failure returns the target of an edge that has this fault.
func (m *machine) failure(f fault) int32 {
	m.faults = append(m.faults, f)
	return ^int32(len(m.faults) - 1)
}

func (m *machine) ends() bool {
	return slices.ContainsFunc(m.states, func(s state) bool { return s.end })
}

// target returns the edge's target in an LTS.
func (e edge) target() int32 { return max(e.to, lts.Error) }

func (m *machine) sortEdges() {
	for _, s := range m.states {
		slices.SortStableFunc(s.edges, func(a, b edge) int { return cmp.Compare(a.label, b.label) })
	}
}

// rename changes the labels of a machine.
func (e *evaluator) rename(m *machine, to renaming) {
	old := m.labels
	m.alphabet = alphabet{}
	numbers := make([][]int32, len(old))
	for i, label := range old {
		numbers[i] = m.numberAll(to(label))
	}
	for i, s := range m.states {
		m.states[i].edges = e.renumber(nil, s.edges, numbers)
	}
}

// renumber appends a copy of each edge for each new number of its label.
func (e *evaluator) renumber(copies, edges []edge, numbers [][]int32) []edge {
	for _, one := range edges {
		if one.label == lts.Tau {
			copies = append(copies, one)
			continue
		}
		e.spend(one.at, len(numbers[one.label]))
		for _, label := range numbers[one.label] {
			copies = append(copies, edge{label, one.to, one.at})
		}
	}
	return copies
}

// nondeterminism returns an edge that is hidden, or whose label also leads elsewhere.
func (m *machine) nondeterminism() (edge, bool) {
	for _, s := range m.states {
		for i, e := range s.edges {
			if e.label == lts.Tau || i > 0 && e.label == s.edges[i-1].label && e.target() != s.edges[i-1].target() {
				return e, true
			}
		}
	}
	return edge{}, false
}

func (e *evaluator) requireDeterminism(m *machine) {
	switch one, ok := m.nondeterminism(); {
	case !ok:
	case one.label == lts.Tau:
		e.fail(one.at, "a property must be deterministic, but this action is hidden")
	default:
		e.fail(one.at, "a property must be deterministic, but %s leads to two states here", m.labels[one.label])
	}
}

// complete makes a property of a machine: every label that a state lacks leads to ERROR.
func (e *evaluator) complete(m *machine) {
	e.spend(m.states[0].at, len(m.states)*len(m.labels))
	m.property = true
	refusal := m.failure(fault{kind: refused})
	for i := range m.states {
		s := &m.states[i]
		edges := make([]edge, 0, len(m.labels))
		rest := s.edges
		for label := int32(lts.Tau); int(label) < len(m.labels); label++ {
			if label != lts.Tau && (len(rest) == 0 || rest[0].label != label) {
				edges = append(edges, edge{label, refusal, s.at})
			}
			for ; len(rest) > 0 && rest[0].label == label; rest = rest[1:] {
				edges = append(edges, rest[0])
			}
		}
		s.edges = edges
		s.end = false
	}
}

// keep leaves just these states, in this order. Their edges must lead to no others.
func (m *machine) keep(order []int32) {
	place := make([]int32, len(m.states))
	states := make([]state, len(order))
	for i, s := range order {
		place[s] = int32(i)
		states[i] = m.states[s]
	}
	for _, s := range states {
		for i, e := range s.edges {
			if e.to >= 0 {
				s.edges[i].to = place[e.to]
			}
		}
	}
	m.states = states
}

// reachable lists the states that one leads to, breadth first.
func (m *machine) reachable(from int32) []int32 {
	seen := make([]bool, len(m.states))
	seen[from] = true
	order := []int32{from}
	for i := 0; i < len(order); i++ {
		for _, e := range m.states[order[i]].edges {
			if e.to >= 0 && !seen[e.to] {
				seen[e.to] = true
				order = append(order, e.to)
			}
		}
	}
	return order
}

// export makes an LTS over other labels, given the new numbers of each of the machine's.
func (e *evaluator) export(m *machine, labels []string, numbers [][]int32, rests func(state) bool) *lts.LTS {
	b := lts.NewBuilder(labels)
	var renumbered []edge
	var edges []lts.Edge
	for _, s := range m.states {
		renumbered = e.renumber(renumbered[:0], s.edges, numbers)
		edges = edges[:0]
		for _, one := range renumbered {
			edges = append(edges, lts.Edge{Label: one.label, To: one.target()})
		}
		b.Add(edges...)
		if rests(s) {
			b.Rest()
		}
	}
	return b.LTS()
}
