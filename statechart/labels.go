package statechart

import (
	"cmp"
	"slices"

	"github.com/proviso-go/proviso/statechart/internal/scxml"
	"github.com/proviso-go/proviso/vm"
)

// An option is a transition, with the arguments that one label gives it.
type option struct {
	*Transition
	arguments []binding

	// These are for direct.go.
	direct  bool
	shape   int
	sibling *State      // its target
	run     func(*Step) // its action, once it has been taken
	number  int32       // its index

	// fixedDomain is the domain of its one goal, if no history can change it.
	fixedDomain *State
}

// A handler is all that one state does on one label.
type handler struct {
	label   int
	options []*option
}

// numberLabels numbers the chart's labels, and gives each state its handlers. The labels of
// the alphabet come first, then their copies for conditions, then the internal ones, and
// last the absence of an event.
func (m *machine) numberLabels(offered *labelSet, outside []string) error {
	c := m.chart
	m.named = map[string][]int{}
	private := newLabelSet()
	described := c.descriptions()
	outside = slices.DeleteFunc(slices.Clone(outside), func(label string) bool { return !described.has(vm.EventOf(label)) })
	for _, label := range outside {
		offered.addCall(call{label: label})
	}
	m.declareAlphabet(slices.Concat(c.events(), outside), offered)
	m.declareMailbox()
	m.alphabet = slices.Clip(m.labels)
	if err := m.addCopies(offered); err != nil {
		return err
	}
	m.visible = len(m.labels)
	for _, t := range c.transitions {
		for _, call := range offered.calls[t] {
			if c.isInternal(call.label) {
				private.addCall(call)
			}
		}
	}
	for _, t := range c.transitions {
		for _, event := range t.events() {
			m.declareInternal(vm.EventOf(event), private)
		}
		if t.event != "" && t.descriptors == nil && !t.message.IsValid() && offered.calls[t] == nil {
			m.declareUnlisted(t.event)
		}
	}
	for _, event := range c.raised {
		if described.has(event) {
			m.declareInternal(event, private)
		}
	}
	described.index(m.labels)
	m.declareInlets()
	m.eventless = len(m.labels)
	m.labels = append(m.labels, "completion")

	for i, t := range c.transitions {
		t.index = i
		m.hasEventless = m.hasEventless || t.event == ""
	}
	for _, s := range m.states {
		m.attach(s, offered, private, described)
	}
	m.sole = make([]*option, m.visible)
	m.selections = make([]selection, m.visible)
	m.touched = make([]uint64, (m.visible+63)/64)
	m.fastEnabled = make([]uint64, (m.visible+63)/64)
	m.findUncontested()
	return nil
}

// events lists the names and whole labels that a chart's transitions and Alphabet mention.
func (c *Chart) events() []string {
	var events []string
	for _, t := range c.transitions {
		if t.event != "" {
			events = append(events, t.events()...)
		}
	}
	for _, d := range c.alphabet {
		events = append(events, d.event)
	}
	return events
}

// declareAlphabet numbers the labels that the chart takes part in. A name stands for all
// the labels that are offered for it, and a whole label only for itself.
func (m *machine) declareAlphabet(mentions []string, offered *labelSet) {
	mentioned, done := map[string]bool{}, map[string]bool{}
	for _, mention := range mentions {
		mentioned[mention] = true
	}
	for _, mention := range mentions {
		event := vm.EventOf(mention)
		if done[event] {
			continue
		}
		done[event] = true
		for _, label := range offered.of(event) {
			if (mentioned[event] || mentioned[label]) && !m.chart.isInternal(label) {
				m.declare(label)
			}
		}
	}
}

// declareInternal numbers the labels of an event that only the chart itself raises.
func (m *machine) declareInternal(event string, private *labelSet) {
	for _, label := range private.byEvent[event] {
		if m.named[label] == nil {
			m.declare(label)
		}
	}
	if event != "" && m.named[event] == nil {
		m.declare(event)
	}
}

func (m *machine) declare(label string) {
	if event := vm.EventOf(label); event != label {
		m.named[event] = append(m.named[event], len(m.labels))
	}
	m.named[label] = []int{len(m.labels)}
	m.labels = append(m.labels, label)
}

// unlisted returns the key in machine.named for an event that is sent with arguments that no
// Param offers, as in Send("put(9)"). Only a transition without a Param takes it.
func unlisted(event string) string { return vm.EventOf(event) + "()" }

func (m *machine) declareUnlisted(event string) {
	switch key, labels := unlisted(event), m.named[event]; {
	case m.named[key] != nil:
	case m.labels[labels[0]] == event: // nobody gives it arguments
		m.named[key] = labels
	default:
		m.named[key] = []int{len(m.labels)}
		m.labels = append(m.labels, event)
	}
}

// descriptions maps each of a chart's SCXML event descriptors to the labels that it matches.
type descriptions map[string][]int

func (c *Chart) descriptions() descriptions {
	d := descriptions{}
	for _, t := range c.transitions {
		for _, name := range t.descriptors.Prefixes() {
			d[name] = []int{}
		}
	}
	return d
}

// has reports whether a descriptor matches an event.
func (d descriptions) has(event string) bool {
	return slices.ContainsFunc(scxml.PrefixesOf(event), func(name string) bool { return d[name] != nil })
}

func (d descriptions) index(labels []string) {
	for label, text := range labels {
		for _, name := range scxml.PrefixesOf(vm.EventOf(text)) {
			if d[name] != nil {
				d[name] = append(d[name], label)
			}
		}
	}
}

// of returns the labels that a transition takes, in rising order.
func (d descriptions) of(t *Transition) (labels []int) {
	for _, name := range t.descriptors.Prefixes() {
		labels = append(labels, d[name]...)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// attach gives a state a handler for each label that its transitions take.
func (m *machine) attach(s *State, offered, private *labelSet, described descriptions) {
	at := map[int]int{}
	handle := func(label int, t *Transition, arguments []binding) {
		if label < m.visible {
			arguments = offered.arguments(m.labels[label], arguments)
		} else {
			arguments = private.arguments(m.labels[label], arguments)
		}
		if _, ok := at[label]; !ok {
			at[label] = len(s.handlers)
			s.handlers = append(s.handlers, handler{label: label})
		}
		o := &option{Transition: t, arguments: arguments}
		if len(t.goals) == 1 && !slices.ContainsFunc(t.goals[0], func(s *State) bool { return s.kind.isHistory() }) {
			o.fixedDomain = m.domain(t, t.goals[0])
		}
		h := &s.handlers[at[label]]
		h.options = append(h.options, o)
	}
	add := func(label int, t *Transition, arguments []binding) {
		if q := m.question(label); q != nil {
			for _, c := range q.copies(t) {
				handle(c, t, arguments)
			}
		} else if isCopy := len(m.alphabet) <= label && label < m.visible; !isCopy {
			handle(label, t, arguments)
		}
	}
	for _, t := range s.transitions {
		switch calls := offered.calls[t]; {
		case t.event == "":
			add(m.eventless, t, nil)
		case t.message.IsValid():
			for _, in := range m.chart.mailbox.inlets {
				if holds(t.message.Type(), in.typ) {
					add(in.handled, t, nil)
				}
			}
		case t.descriptors != nil:
			for _, label := range described.of(t) {
				add(label, t, nil)
			}
		case calls == nil:
			for _, label := range slices.Compact(slices.Concat(m.named[t.event], m.named[unlisted(t.event)])) {
				add(label, t, nil)
			}
		default:
			for _, call := range calls {
				add(m.named[call.label][0], t, call.arguments)
			}
		}
	}
	slices.SortFunc(s.handlers, func(a, b handler) int { return cmp.Compare(a.label, b.label) })
	s.fastGuards = m.fastGuardsOf(s)
}
