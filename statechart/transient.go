package statechart

import (
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

// A Param's variable has its value only during a step. A condition on states that reads it always
// sees the old value, and an invariant or a formula would then hold for no good reason. So conditions
// are also run with the variables set, and must give the same answer.

const (
	freeTrials = 1 << 16 // how often one condition may be run in that way at the start
	trialCost  = 8       // the evaluations that earn one more
)

// A trial is the arguments that a transition gets on one label.
type trial struct {
	label, place string
	arguments    []binding
}

// dataTest returns the test of whether a binding's variable lies in the data of some chart.
func (sys *system) dataTest() func(binding) bool {
	all := sync.OnceValue(func() (spans []heap.Span) {
		for _, m := range sys.machines {
			spans = append(spans, m.data.Spans()...)
		}
		return spans
	})
	known := map[unsafe.Pointer]bool{}
	return func(b binding) bool {
		if _, ok := known[b.at]; !ok {
			known[b.at] = slices.ContainsFunc(all(), func(s heap.Span) bool { return uintptr(b.at)-s.Start < s.Size })
		}
		return known[b.at]
	}
}

// trials returns one for each label that sets variables outside the data.
func (sys *system) trials() (all []trial) {
	isData := sys.dataTest()
	for _, m := range sys.machines {
		seen := map[int]bool{}
		for _, s := range m.states {
			for _, h := range s.handlers {
				for _, o := range h.options {
					if o.params != nil && !seen[h.label] {
						seen[h.label] = true
						all = append(all, trial{m.labels[h.label], o.place, slices.DeleteFunc(slices.Clone(o.arguments), isData)})
					}
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(t trial) bool { return len(t.arguments) == 0 })
}

// addTrials gives them to the invariants and propositions, except where a test of a clock would be a choice.
func (sys *system) addTrials(net *vm.Network, trials func() []trial) {
	if slices.ContainsFunc(sys.machines, func(m *machine) bool { return m.timing != nil }) {
		return
	}
	add := func(kind, name, place string, holds *func() bool) {
		*holds = sys.withTrials(net, trials(), invariant{fmt.Sprintf("%s %q", kind, name), place, *holds})
	}
	for i, inv := range sys.invariants {
		add("invariant", inv.name, inv.place, &sys.invariants[i].holds)
	}
	for _, m := range sys.machines {
		for i, inv := range m.chart.invariants {
			add("invariant", inv.name, inv.place, &m.chart.invariants[i].holds)
		}
		for i, p := range m.chart.propositions {
			add("proposition", p.name, p.place, &m.chart.propositions[i].holds)
		}
	}
}

// withTrials returns a condition that refuses to go on if a trial changes its answer.
func (sys *system) withTrials(net *vm.Network, trials []trial, c invariant) func() bool {
	if len(trials) == 0 {
		return c.holds
	}
	credit, cost := freeTrials*trialCost, (len(trials)+1)*trialCost
	var culprit *trial
	try := func() {
		plain := c.holds()
		i := slices.IndexFunc(trials, func(t trial) bool { return !t.gives(c.holds, plain) })
		if i >= 0 && c.holds() == plain { // or else it is not repeatable, which the VM reports
			culprit = &trials[i]
		}
	}
	return func() bool {
		holds := c.holds()
		credit++
		if credit < cost {
			return holds
		}
		credit -= cost
		if net.Aside != nil {
			net.Aside(try)
		} else {
			try()
		}
		if culprit != nil {
			sys.refuse(fmt.Errorf("%s: %s reads a Param's variable, which has its value only during the step\n\tthat is set by %s at %s\n\tlet the action copy it to Data, or test it there with Assert",
				c.place, c.name, culprit.label, culprit.place))
		}
		return holds
	}
}

// gives reports whether a condition has an answer under the trial's arguments.
func (t trial) gives(holds func() bool, answer bool) bool {
	var room [4]binding
	b := binder{bound: room[:0]}
	defer func() {
		_ = recover() // a panic is another answer
		b.unbind(0)
	}()
	b.bind(&option{arguments: t.arguments})
	return holds() == answer
}
