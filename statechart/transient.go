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
// are also run with the variables set, and must give the same answer. The variables of OnMessage
// are alike, and are tried with the first messages that are posted.

const (
	freeTrials = 1 << 16 // how often one condition may be run in that way at the start
	trialCost  = 8       // the evaluations that earn one more
	firstPosts = 1 << 10 // how many posts may add a trial, and how many evaluations try an old one again
)

// A trial is the arguments that a transition gets on one label, or a message.
type trial struct {
	owner        string // of the variables
	label, place string
	arguments    []binding
}

// mailTrials has a trial for each distinct one of the first messages.
type mailTrials struct {
	list   []trial
	seen   map[string]bool
	posts  int
	isData func(binding) bool
}

// notePost is told of each encoded message to an inlet.
func (sys *system) notePost(in *inlet, text []byte) {
	all := &sys.mailTrials
	if all.posts++; all.posts > firstPosts || all.seen[in.label+string(text)] {
		return
	}
	all.seen[in.label+string(text)] = true
	arguments := slices.DeleteFunc(in.bindings(sys.copier.Decode(text)), all.isData)
	all.list = append(all.list, trial{"a message's", in.label, in.place, arguments})
}

// tryStale is [vm.Mail.TryStale]. A step may rely on a variable being empty, so this is no error.
func (sys *system) tryStale(part int, alike func() bool) {
	m := sys.machines[part]
	for i := range m.chart.mailbox.inlets {
		in := &m.chart.mailbox.inlets[i]
		if in.latest == nil || in.readLater {
			continue
		}
		m.stale = in
		in.readLater = !alike()
		m.stale = nil
		if in.readLater {
			m.dropped.add(vm.Item{Component: m.name, Kind: vm.StaleItem, Name: in.label, Place: in.place})
		}
	}
}

// bindStale sets the variables for one call from the VM, after which the audit must find them unchanged.
func (m *machine) bindStale() (undo func()) {
	var b binder
	b.bind(&option{arguments: m.stale.bindings(m.system.copier.Decode(m.stale.latest))})
	return func() { b.unbind(0) }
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
						all = append(all, trial{"a Param's", m.labels[h.label], o.place, slices.DeleteFunc(slices.Clone(o.arguments), isData)})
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
	if len(trials) == 0 && net.Mail == nil {
		return c.holds
	}
	credit, cost := freeTrials*trialCost, (len(trials)+1)*trialCost
	var culprit *trial
	var due []trial
	try := func() {
		plain := c.holds()
		i := slices.IndexFunc(due, func(t trial) bool { return !t.gives(c.holds, plain) })
		if i >= 0 && c.holds() == plain { // or else it is not repeatable, which the VM reports
			culprit = &slices.Clone(due)[i]
		}
	}
	evaluations, tried := 0, 0
	return func() bool {
		holds := c.holds()
		credit++
		evaluations++
		messages := sys.mailTrials.list
		due, tried = append(due[:0], messages[tried:]...), len(messages)
		if len(due) == 0 && tried > 0 && evaluations < firstPosts {
			due = append(due, messages[evaluations%tried])
		}
		if credit >= cost {
			credit -= cost
			due = append(due, trials...)
		}
		if len(due) == 0 {
			return holds
		}
		if net.Aside != nil {
			net.Aside(try)
		} else {
			try()
		}
		if culprit != nil {
			sys.refuse(fmt.Errorf("%s: %s reads %s variable, which has its value only during the step\n\tthat is set by %s at %s\n\tlet the action copy it to Data, or test it there with Assert",
				c.place, c.name, culprit.owner, culprit.label, culprit.place))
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
