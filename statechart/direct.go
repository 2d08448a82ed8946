package statechart

import (
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// This file is the fast path of microstep.go. It serves a transition that has no target, or leads
// from a leaf to a sibling leaf with nothing to run on the way. Its step is its action and two stores.

// planDirect marks the options that can be taken so, and numbers the sets of variables that they set.
func (m *machine) planDirect(isData func(binding) bool) {
	_, m.flat = m.data.Plain()
	var shapes [][]binding
	for _, s := range m.states {
		for _, h := range s.handlers {
			for _, o := range h.options {
				o.shape = shapeOf(o, &shapes, isData)
				o.direct = o.shape != lasting && o.failure == nil && !m.hasEventless && (o.goals == nil || o.hop())
				if o.direct && o.goals != nil {
					o.sibling = o.goals[0][0]
				}
			}
		}
	}
}

// hop reports whether an option only trades one leaf for another.
func (o *option) hop() bool {
	if o.fixedDomain == nil || len(o.goals[0]) != 1 {
		return false
	}
	from, to := o.source, o.goals[0][0]
	isLeaf := func(s *State) bool { return s.parent == o.fixedDomain && s.children == nil && s.histories == nil }
	return isLeaf(from) && isLeaf(to) && from.exit == nil && to.entry == nil && !to.forbidden && to.visitCell == 0
}

// lasting is the shape of arguments that cannot stay set after their step.
const lasting = -1

// shapeOf returns a number that options share if they set the same variables. It is 0 for none.
func shapeOf(o *option, shapes *[][]binding, isData func(binding) bool) int {
	if o.arguments == nil {
		return 0
	}
	i := slices.IndexFunc(*shapes, func(shape []binding) bool { return slices.EqualFunc(shape, o.arguments, binding.sameVariable) })
	switch {
	case i >= 0:
		return i + 1
	case slices.ContainsFunc(o.arguments, func(b binding) bool { return b.size == 0 || isData(b) }):
		return lasting
	}
	*shapes = append(*shapes, o.arguments)
	return len(*shapes)
}

// rebind leaves just an option's variables set. Among the labels of one event, that only stores their values.
func (m *machine) rebind(o *option) {
	if o.shape != m.shape || o.shape == lasting {
		m.unbind(0)
		m.bind(o)
		m.shape = o.shape
		return
	}
	for i := range o.arguments {
		o.arguments[i].store()
	}
}

// TakeEach implements [vm.Batcher].
func (m *machine) TakeEach(labels []int, step *vm.Step) (err error) {
	m.begin(step, 0)
	defer m.finish(&err)
	for i := uint(0); i < uint(len(labels)); i += uint(step.Collect()) {
		label := labels[i]
		m.doing.label = int32(label)
		switch o := m.sole[label]; {
		case o == nil || o.run == nil:
			m.unbind(0)
			if err := m.take(label); err != nil {
				return err
			}
		case o.sibling == nil && o.shape|m.shape == 0:
			m.act(o)
		default:
			m.takeDirect(o)
		}
		if len(m.picked)|len(m.raised) != 0 && m.ending == nil {
			m.finishDirect(int(m.doing.label))
		}
		if m.ending != nil {
			break
		}
	}
	m.returned = true
	return nil
}

// cover notes that an option is taken. From then on a direct one is taken directly.
func (o *option) cover() {
	o.covered = true
	if !o.direct || o.run != nil {
		return
	}
	o.run, o.number = o.action, int32(o.index)
	if o.run == nil {
		o.run = func(*Step) {}
	}
}

func (m *machine) act(o *option) {
	m.doing.what, m.doing.index = inAction, o.number
	o.run(&m.handle)
}

// takeDirect takes an option, up to the point where its action turns out to have called Goto or Send.
func (m *machine) takeDirect(o *option) {
	if o.shape|m.shape != 0 {
		m.rebind(o)
	}
	to := o.sibling
	if to != nil {
		m.control[o.fixedDomain.cell] = 0
	}
	m.act(o)
	if len(m.picked)|len(m.raised) != 0 {
		return
	}
	if to != nil {
		m.control[o.fixedDomain.cell], to.covered = to.rank, true
	}
	if !m.flat { // the data may have come to point to a variable
		m.unbind(0)
	}
}

// finishDirect ends such a step.
func (m *machine) finishDirect(label int) {
	m.moves = append(m.moves[:0], m.newMove(m.sole[label], label))
	if m.usePickedGoal(&m.moves[0], label) {
		m.complete(label)
	} else {
		m.enterAll()
	}
	m.runToCompletion()
	m.unbind(0)
}
