package statechart

import (
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// maxMicrosteps bounds the completions and raised events of one step.
const maxMicrosteps = 1 << 20

// A move is a transition that a microstep takes. As in SCXML, a microstep is one round of exits,
// actions and entries, and a step is the microsteps that one event sets off.
type move struct {
	*option
	goal   []*State
	domain *State // everything active inside it is left; nil if nothing is
}

// runToCompletion takes completion transitions and raised events until there are none.
func (m *machine) runToCompletion() {
	var cycles *cycleFinder
	for n, next, draws := 1, 0, m.draws; ; n++ {
		label := m.eventless
		m.inner = m.inner[:0]
		if m.hasEventless {
			m.selectFor(label, nil)
		}
		for ; len(m.inner) == 0; next++ {
			if next == len(m.raised) {
				m.raised = m.raised[:0]
				return
			}
			label = m.raised[next]
			m.selectFor(label, nil)
		}
		if n > maxMicrosteps {
			m.endless(m.inner[0].options[0].Transition)
		}
		m.microstep(m.inner, label)
		if n < longStep && m.draws-draws < manyChoices {
			continue
		}
		if cycles == nil {
			cycles = m.newCycleFinder()
		}
		cycles.check(n, next)
	}
}

func (m *machine) endless(t *Transition) {
	m.doing.what = between
	m.giveUp("%s does not complete its step: after %d completions and raised events it still takes %s (%s)", m.describe(), maxMicrosteps, t, t.place)
}

// giveUp ends a step that may never end, although no cycle has been found.
func (m *machine) giveUp(format string, args ...any) {
	m.abort(vm.Unfinished{Limit: vm.Limit(fmt.Sprintf(format, args...))})
}

func (m *machine) raise(event string) {
	if m.questions != nil && m.chart.asksOn(event) {
		m.abort(fmt.Errorf("%s: chart %s sends itself %s, but When and Unless are only for the events that it watches", caller(), m.name, event))
	}
	labels := m.named[event]
	if labels == nil {
		if labels = m.named[unlisted(event)]; labels == nil {
			m.drop(event)
			return
		}
	}
	if len(m.raised) == 2*maxMicrosteps {
		m.giveUp("%s raises events without end", m.describe())
	}
	label := labels[0]
	if len(labels) > 1 {
		label = labels[m.draw(vm.Choice{Kind: "value", Count: len(labels), Options: m.textsOf(labels)})]
	}
	m.raised = append(m.raised, label)
}

// textsOf spells labels for a trace, if one is being recorded.
func (m *machine) textsOf(labels []int) []string {
	if m.step.Effect() == nil {
		return nil
	}
	texts := make([]string, len(labels))
	for i, label := range labels {
		texts[i] = m.labels[label]
	}
	return texts
}

// drop notes an event that is sent although no transition of the chart has it, which is
// likely a typo. Charts from SCXML are exempt, since they raise many such events implicitly.
func (m *machine) drop(event string) {
	const most = 10
	if !m.chart.ordered && len(m.dropped.items) < most && !slices.ContainsFunc(m.dropped.items, func(i vm.Item) bool { return i.Name == event }) {
		m.dropped.add(vm.Item{Component: m.name, Kind: vm.DroppedItem, Name: event})
	}
}

// microstep takes the selected transitions together.
func (m *machine) microstep(claims selection, label int) {
	m.moves = m.moves[:0]
	for _, c := range claims {
		m.moves = append(m.moves, m.newMove(m.pickOption(c.options, label), label))
	}
	switch {
	case len(m.moves) == 1, m.conflictFree():
	case m.chart.ordered:
		m.keepFirst()
	default:
		m.preempt()
		m.resolveConflicts(label)
	}
	m.execute(label)
}

// conflictFree reports whether no two moves would leave the same state.
func (m *machine) conflictFree() bool {
	sorted := m.byDomain()
	for i := 1; i < len(sorted); i++ {
		if sorted[i].domain.order < sorted[i-1].domain.end {
			return false
		}
	}
	return true
}

func (m *machine) newMove(o *option, label int) move {
	if o.goals == nil {
		return move{option: o}
	}
	if o.fixedDomain != nil {
		return move{o, o.goals[0], o.fixedDomain}
	}
	goal := m.pickGoal(o.Transition, o.goals, label)
	return move{o, goal, m.domain(o.Transition, goal)}
}

// execute runs the exits of all moves, then their actions, and then the entries.
func (m *machine) execute(label int) {
	for _, mv := range m.moves {
		m.bind(mv.option)
	}
	m.exitAll()
	picked := false
	for i := range m.moves {
		mv := &m.moves[i]
		mv.cover()
		if mv.failure != nil {
			m.fail(&vm.Violation{Kind: vm.Assertion, Message: mv.failure.message, Place: mv.failure.place, Site: m.siteOf(mv.failure)})
		}
		if mv.action != nil {
			if len(m.moves) > 1 {
				m.bind(mv.option) // another move may have the same variable
			}
			m.doing.what, m.doing.index = inAction, int32(mv.index)
			mv.action(&m.handle)
			picked = m.usePickedGoal(mv, label) || picked
		}
		if mv.onDone && mv.goal == nil {
			m.abort(fmt.Errorf("%s: chart %s: %s", mv.place, m.name, mv.needsTarget()))
		}
	}
	if picked {
		m.complete(label)
	} else {
		m.enterAll()
	}
}

// usePickedGoal gives a move the target that its action picked, and reports whether there is one.
func (m *machine) usePickedGoal(mv *move, label int) bool {
	if len(m.picked) == 0 {
		return false
	}
	var goals [][]*State
	if mv.goal != nil {
		goals = append(goals, mv.goal)
	}
	for _, target := range m.picked {
		goals = withGoal(goals, target)
		mv.picks = withGoal(mv.picks, target)
	}
	m.picked = m.picked[:0]
	mv.goal = m.pickGoal(mv.Transition, goals, label)
	mv.domain = outer(mv.domain, m.domain(mv.Transition, mv.goal))
	return true
}

// complete ends a microstep in which actions have picked targets.
func (m *machine) complete(label int) {
	m.resolveConflicts(label)
	m.exitAll()
	m.enterAll()
}

// outer returns the outer of two nested domains, of which the first may be nil.
func outer(a, b *State) *State {
	if a != nil && a.contains(b) {
		return a
	}
	return b
}

// domain returns SCXML's transition domain: the innermost state that the transition does not
// leave. A parallel state is never one, since its regions are left and entered together.
func (m *machine) domain(t *Transition, goal []*State) *State {
	goal = m.resolve(goal)
	s := t.source.parent
	if t.internal {
		s = t.source
	}
	for ; ; s = s.parent {
		if !s.parallel && !slices.ContainsFunc(goal, func(target *State) bool { return !s.contains(target) }) {
			return s
		}
	}
}

// resolve replaces each history among the targets by the states that it stands for.
func (m *machine) resolve(targets []*State) []*State {
	if !slices.ContainsFunc(targets, func(s *State) bool { return s.kind.isHistory() }) {
		return targets
	}
	var states []*State
	for _, h := range targets {
		switch p := h.parent; {
		case !h.kind.isHistory():
			states = append(states, h)
		case m.control[h.cell] == 0 && h.initial != nil:
			states = append(states, m.resolve(h.initial.goals[0])...)
		case m.control[h.cell] == 0 && p.parallel:
			states = append(states, p.children...)
		case m.control[h.cell] == 0:
			states = append(states, p.children[0])
		case h.kind == shallowHistory:
			states = append(states, p.selected(m.control[h.cell])...)
		default:
			states = recorded(p, m.control[h.cell:], states)
		}
	}
	return states
}

// recorded appends the leaves that a deep history has recorded below s. The cells are its copy
// of machine.control, from the cell of s on.
func recorded(s *State, cells []uint16, leaves []*State) []*State {
	// A cell is 0 if another transition of the microstep had emptied the state.
	if len(s.children) == 0 || cells[0] == 0 {
		return append(leaves, s)
	}
	for _, child := range s.selected(cells[0]) {
		leaves = recorded(child, cells[child.cell-s.cell:], leaves)
	}
	return leaves
}

// byDomain returns the moves that have targets, in the document order of their
// domains, which do not overlap.
func (m *machine) byDomain() []move {
	if len(m.moves) == 1 && m.moves[0].domain != nil {
		return m.moves
	}
	m.sorted = m.sorted[:0]
	for _, mv := range m.moves {
		if mv.domain != nil {
			m.sorted = append(m.sorted, mv)
		}
	}
	slices.SortFunc(m.sorted, func(a, b move) int { return a.domain.order - b.domain.order })
	return m.sorted
}

func (m *machine) exitAll() {
	for _, mv := range slices.Backward(m.byDomain()) {
		m.exitInside(mv.domain)
	}
}

// exitInside leaves the active descendants of a state, in reverse document order.
func (m *machine) exitInside(parent *State) {
	for _, s := range slices.Backward(m.activeChildren(parent)) {
		for _, h := range s.histories {
			// A second call, for a target that an action picked, finds s half left.
			if m.control[s.cell] != 0 {
				copy(m.control[h.cell:][:h.cells], m.control[s.cell:])
			}
		}
		m.exitInside(s)
		m.run(s.exit, inExit, s)
		m.control[parent.cell] = 0
		if parent.parallel {
			m.control[parent.cell] = s.rank - 1
		}
		if e := m.step.Effect(); e != nil {
			e.Left = append(e.Left, s.path)
		}
	}
}

func (m *machine) enterAll() {
	for _, mv := range m.byDomain() {
		m.enterInside(mv.domain, mv.goal)
	}
}

// enterInside enters the descendants of an active state that lead to the goal, in
// document order, and the initial ones where the goal leaves a choice.
func (m *machine) enterInside(parent *State, goal []*State) {
	if len(parent.children) == 0 {
		return
	}
	if parent.parallel {
		for _, r := range parent.children {
			m.enter(r, goal)
		}
		return
	}
	for _, s := range m.resolve(goal) {
		if parent.contains(s) {
			for s.parent != parent {
				s = s.parent
			}
			m.enter(s, goal)
			return
		}
	}
	if parent.initial == nil {
		m.enter(parent.children[0], nil)
		return
	}
	m.runInitial(parent)
	m.runDefault(parent, parent.initial.goals[0])
	m.enterInside(parent, parent.initial.goals[0])
}

// runInitial runs the action of a state's initial transition, or a history's default.
func (m *machine) runInitial(s *State) {
	if action := s.initial.action; action != nil {
		m.doing.what, m.doing.index = inEntry, int32(s.order)
		action(&m.handle)
	}
}

// runDefault runs the action of an empty history of s, if the goal leads through one.
func (m *machine) runDefault(s *State, goal []*State) {
	for _, h := range goal {
		switch {
		case !h.kind.isHistory() || h.initial == nil || m.control[h.cell] != 0:
		case h.parent == s:
			m.runInitial(h)
		default:
			m.runDefault(s, h.initial.goals[0])
		}
	}
}

func (m *machine) enter(s *State, goal []*State) {
	m.control[s.parent.cell] = s.rank
	s.covered = true
	if e := m.step.Effect(); e != nil {
		e.Entered = append(e.Entered, s.path)
	}
	if s.visitCell != 0 {
		m.control[s.visitCell] = 1
	}
	if s.forbidden {
		message := "the forbidden state " + m.qualified(s) + " is entered"
		m.abort(&vm.Violation{Kind: vm.Coverage, Message: message, Place: s.place, Site: message})
	}
	m.run(s.entry, inEntry, s)
	if s.histories != nil {
		m.runDefault(s, goal)
	}
	m.enterInside(s, goal)
}

func (m *machine) run(actions []func(*Step), what phase, s *State) {
	for _, action := range actions {
		m.doing.what, m.doing.index = what, int32(s.order)
		action(&m.handle)
	}
}
