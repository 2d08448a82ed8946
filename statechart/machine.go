package statechart

import (
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/statechart/internal/scxml"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

var _ vm.Batcher = (*machine)(nil)

// A machine runs a chart. It is the [vm.Component] that a chart compiles to.
type machine struct {
	// control has a cell for each state with children: the rank of its active child
	// or the number of its active regions, and 0 if it is not active. The records of
	// the histories follow. Together with the chart's data it is the whole state.
	control []uint16
	data    *heap.Data

	// These last for one call from the VM.
	doing  activity
	step   *vm.Step
	ending error // why the step was aborted
	// returned spares finish the call of recover.
	returned bool
	picked   []*State
	raised   []int
	moves    []move
	sorted   []move
	// testing is the option whose guard ran last.
	testing *option
	binder
	handle Step

	// Enabled computes these, and Take uses them.
	sole        []*option // by label: its one transition, or nil to see selections
	selections  []selection
	touched     []uint64          // the labels that have a selection
	fastEnabled []uint64          // those that the fast path has enabled
	slowPath    bool              // a guard has panicked, so the fast path is off
	regions     []*State          // the composites, if the fast path serves all their children together
	soleFor     *State            // the state for which the fast path has filled in sole, if any
	panics      map[*option]error // the guards that panicked

	inner selection // of an event within a step
	draws int       // counts the choices of all steps

	chart        *Chart
	system       *system
	index        int
	name         string
	prefix       string   // that Prefix has put before the name
	states       []*State // in document order, from the root
	cells        int
	alphabet     []string
	labels       []string         // the copy of a label for a valuation has the same text here
	questions    []*question      // by label; nil if the chart has no conditions
	named        map[string][]int // the labels of each event, and each label itself
	visible      int              // how many labels are in the alphabet
	eventless    int              // the label of the transitions that have no event
	hasEventless bool
	flat         bool     // its data has no pointers
	assertions   *itemSet // nil unless they are listed
	dropped      itemSet
	posts        itemSet
	timing       *timing  // nil unless the chart is timed
	stale        *inlet   // whose latest message is being tried in other steps
	restart      *restart // nil unless the chart may crash
}

// An activity says which of the user's functions runs, for messages.
type activity struct {
	what  phase
	index int32 // of the transition, state, invariant or proposition
	label int32 // of the step; -1 at the start
}

type phase uint8

const (
	between phase = iota
	inGuard
	inAction
	inEntry
	inExit
	inInvariant
	inProposition
	inCondition
)

func (m *machine) Name() string       { return m.name }
func (m *machine) Alphabet() []string { return m.alphabet }
func (m *machine) Data() *heap.Data   { return m.data }

func (m *machine) Start(step *vm.Step) (err error) {
	m.begin(step, -1)
	defer m.finish(&err)
	if m.timing != nil {
		defer m.timing.begin()()
	}
	m.enterInside(m.chart.root, nil)
	m.runToCompletion()
	return nil
}

func (m *machine) Take(label int, step *vm.Step) (err error) {
	m.begin(step, label)
	if m.stale != nil {
		defer m.bindStale()()
	}
	defer m.finish(&err)
	if m.timing != nil {
		return m.takeTimed(label)
	}
	if b := m.chart.mailbox; b != nil && label >= b.first {
		return m.takeMail(label)
	}
	return m.take(label)
}

func (m *machine) take(label int) error {
	switch o, step := m.sole[label], m.step; {
	case step.Receivers() != nil:
		m.selectFor(label, step.Receivers())
		if len(m.inner) == 0 {
			return vm.ErrPrune
		}
		m.microstep(m.inner, label)
	case o == nil:
		if err := m.guardPanic(label); err != nil {
			return err
		}
		m.microstep(m.selections[label], label)
	default:
		m.moves = append(m.moves[:0], m.newMove(o, label))
		m.execute(label)
	}
	m.runToCompletion()
	m.unbind(0)
	return nil
}

func (m *machine) begin(step *vm.Step, label int) {
	m.system.running = m.index
	m.doing.label = int32(label)
	if m.step != step {
		m.step = step
	}
}

// finish ends a call from the VM, and turns a panic into its result.
func (m *machine) finish(err *error) {
	// A step that the user's own recover has swallowed has failed all the same.
	var r any
	if !m.returned {
		r = m.system.cause(recover())
	}
	m.returned = false
	if r != nil || m.ending != nil {
		*err = m.ending
		if m.ending == nil {
			*err = recovered(r, m.describe())
		}
		m.ending = nil
		m.picked = m.picked[:0]
		m.raised = m.raised[:0]
	}
	if len(m.bound) > 0 {
		m.unbind(0)
	}
	m.system.running = nobody
	m.doing.what = between
}

// A misuse is the panic of a call that the DSL does not allow.
type misuse struct{ error }

// abort ends the step with a violation or an error.
func (m *machine) abort(err error) {
	if m.ending == nil {
		m.ending = err
	}
	panic(misuse{err})
}

// draw makes a choice. A panic for the limit on choices is recorded on its way up, so that it
// ends the step even if the user's code recovers from it.
func (m *machine) draw(c vm.Choice) int {
	defer func() {
		if r := recover(); r != nil {
			m.abort(recovered(r, m.describe()))
		}
	}()
	m.draws++
	return m.step.Draw(c)
}

// fail ends the step with a failed assertion or an ambiguity, unless the assertion filter ignores it.
func (m *machine) fail(v *vm.Violation) {
	if m.step.Counts(v) {
		m.abort(v)
	}
}

// recovered turns the value of a panic into an error. It must be called while the stack still
// holds the frames that panicked.
func recovered(r any, doing string) error {
	switch r := r.(type) {
	case misuse:
		return r.error
	case *scxml.Error:
		return r
	case vm.Limit, vm.Unfinished:
		return fmt.Errorf("%w, in %s", r.(error), doing)
	}
	place := caller()
	return &vm.Violation{Kind: vm.Panic, Message: fmt.Sprint(r), Place: place, Site: place}
}

// describe names the user's code that is running. The VM's watchdog also calls it, from another
// goroutine, when that code hangs.
//
//go:norace
func (m *machine) describe() string {
	during := "at the start"
	if label := m.doing.label; label >= 0 {
		during = "on event " + m.labels[label]
	}
	i := m.doing.index
	switch m.doing.what {
	case inGuard:
		t := m.chart.transitions[i]
		return fmt.Sprintf("the guard of %s in chart %s (%s)", t, m.name, t.place)
	case inAction:
		t := m.chart.transitions[i]
		return fmt.Sprintf("the action of %s in chart %s (%s), %s,", t, m.name, t.place, during)
	case inEntry:
		return fmt.Sprintf("the entry action of %s in chart %s (%s), %s,", m.states[i], m.name, m.states[i].place, during)
	case inExit:
		return fmt.Sprintf("the exit action of %s in chart %s (%s), %s,", m.states[i], m.name, m.states[i].place, during)
	case inInvariant:
		inv := &m.chart.invariants[i]
		return fmt.Sprintf("invariant %q of chart %s (%s)", inv.name, m.name, inv.place)
	case inCondition:
		c := m.system.condition
		return fmt.Sprintf("%s in chart %s (%s)", c.name, m.name, c.place)
	case inProposition:
		p := &m.chart.propositions[i]
		return fmt.Sprintf("proposition %q of chart %s (%s)", p.name, m.name, p.place)
	}
	return fmt.Sprintf("chart %s, %s,", m.name, during)
}

func (m *machine) Check() (err error) {
	if len(m.chart.invariants) == 0 {
		return nil
	}
	m.system.running = m.index
	defer m.finish(&err)
	for i := range m.chart.invariants {
		m.doing.what, m.doing.index = inInvariant, int32(i)
		if inv := &m.chart.invariants[i]; !inv.holds() {
			return inv.broken(m.name)
		}
	}
	m.returned = true
	return nil
}

func (m *machine) Rests() bool {
	return m.ended() || slices.ContainsFunc(m.states, func(s *State) bool { return s.mayRest && m.active(s) })
}

// ended reports whether the chart has reached a top-level final state.
func (m *machine) ended() bool { return m.isComplete(m.chart.root) }

func (m *machine) Active() []string {
	var names []string
	for _, s := range m.leaves(m.chart.root, nil) {
		names = append(names, s.path)
	}
	return names
}

// qualified names a state as [vm.Run.Active] does.
func (m *machine) qualified(s *State) string {
	if m.system.components == 1 {
		return s.path
	}
	return m.name + "." + s.path
}

func (m *machine) active(s *State) bool {
	cell := m.control[s.parent.cell]
	if s.parent.parallel {
		return cell >= s.rank
	}
	return cell == s.rank
}

// activeChildren returns the active child, or the active regions.
func (m *machine) activeChildren(s *State) []*State {
	if len(s.children) == 0 {
		return nil
	}
	return s.selected(m.control[s.cell])
}

// selected returns the children that a value of the state's cell stands for.
func (s *State) selected(cell uint16) []*State {
	if s.parallel || cell == 0 {
		return s.children[:cell]
	}
	return s.children[cell-1 : cell]
}

func (m *machine) leaves(s *State, leaves []*State) []*State {
	if len(s.children) == 0 {
		return append(leaves, s)
	}
	for _, child := range m.activeChildren(s) {
		leaves = m.leaves(child, leaves)
	}
	return leaves
}

// isComplete reports whether a state's active child is final, or all its regions
// are complete.
func (m *machine) isComplete(s *State) bool {
	active := m.activeChildren(s)
	if s.parallel {
		return len(active) == len(s.children) && !slices.ContainsFunc(active, func(r *State) bool { return !m.isComplete(r) })
	}
	return len(active) == 1 && active[0].kind == final
}
