package statechart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// ambiguous reports an ambiguity. If the assertion filter ignores that, it makes a choice
// among the competing transitions, and returns the index of the one to take.
func (m *machine) ambiguous(t *Transition, label int, problem string, rivals []string) int {
	m.fail(&vm.Violation{
		Kind:    vm.Ambiguity,
		Message: fmt.Sprintf("ambiguous transitions in %s on %s: %s: %s", t.source, m.labels[label], problem, strings.Join(rivals, " and ")),
		Place:   t.place,
		Site:    fmt.Sprintf("%s %d %s", m.name, t.index, problem),
	})
	return m.draw(vm.Choice{Kind: "transition", Count: len(rivals), Options: rivals, Place: t.place})
}

// pickOption returns the enabled transition of a state. Several are an ambiguity.
func (m *machine) pickOption(options []*option, label int) *option {
	if len(options) == 1 {
		return options[0]
	}
	rivals := make([]string, len(options))
	for i, o := range options {
		rivals[i] = o.heading()
	}
	return options[m.ambiguous(options[0].Transition, label, "several are enabled", rivals)]
}

// heading says where a transition goes, and where it is written.
func (t *Transition) heading() string {
	place := t.place[strings.LastIndexAny(t.place, `/\`)+1:]
	if t.goals == nil {
		return "one without a target (" + place + ")"
	}
	return "to " + paths(t.goals[0]) + " (" + place + ")"
}

// pickGoal returns the target of a transition. Several are an ambiguity.
func (m *machine) pickGoal(t *Transition, goals [][]*State, label int) []*State {
	if len(goals) == 1 {
		return goals[0]
	}
	rivals := make([]string, len(goals))
	for i, goal := range goals {
		rivals[i] = paths(goal)
	}
	return goals[m.ambiguous(t, label, "one has several targets", rivals)]
}

// conflicts reports whether two moves would leave the same state.
func (mv move) conflicts(other move) bool {
	a, b := mv.domain, other.domain
	return a != nil && b != nil && mv.option != other.option && (a == b || a.contains(b) || b.contains(a))
}

// preempt drops each move that conflicts with one from a state inside its own.
func (m *machine) preempt() {
	m.sorted = append(m.sorted[:0], m.moves...)
	m.moves = slices.DeleteFunc(m.moves, func(mv move) bool {
		return slices.ContainsFunc(m.sorted, func(inner move) bool { return mv.source.contains(inner.source) && mv.conflicts(inner) })
	})
}

// keepFirst settles conflicts as SCXML does: a move gives way to an earlier one,
// unless it is from a state inside that one's.
func (m *machine) keepFirst() {
	kept := m.moves[:0]
	for _, mv := range m.moves {
		if !slices.ContainsFunc(kept, func(earlier move) bool { return mv.conflicts(earlier) && !earlier.source.contains(mv.source) }) {
			kept = append(slices.DeleteFunc(kept, mv.conflicts), mv)
		}
	}
	m.moves = kept
}

// resolveConflicts reports moves of different regions that would leave the same state. If
// the assertion filter ignores that, the search lets each of them win.
func (m *machine) resolveConflicts(label int) {
	for i := 0; i < len(m.moves); i++ {
		if !slices.ContainsFunc(m.moves, m.moves[i].conflicts) {
			continue
		}
		rivals := []move{m.moves[i]}
		names := []string{m.moves[i].source.path + " " + m.moves[i].heading()}
		for _, mv := range m.moves {
			if mv.conflicts(m.moves[i]) {
				rivals = append(rivals, mv)
				names = append(names, mv.source.path+" "+mv.heading())
			}
		}
		winner := rivals[m.ambiguous(m.moves[i].Transition, label, "two regions would leave the same state", names)]
		// A loser may have left its states already, and the winner must enter them again.
		domain := winner.domain
		for _, mv := range m.moves {
			if mv.conflicts(winner) && m.control[mv.domain.cell] == 0 {
				domain = outer(mv.domain, domain)
			}
		}
		m.moves = slices.DeleteFunc(m.moves, winner.conflicts)
		m.moves[slices.IndexFunc(m.moves, func(mv move) bool { return mv.option == winner.option })].domain = domain
		i = -1
	}
}
