package statechart

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/proviso-go/proviso/statechart/internal/scxml"
	"github.com/proviso-go/proviso/vm"
)

// This file finds the transitions that an event triggers. Each active leaf gives
// the event to the innermost state around it that has an enabled transition.

// A selection holds a claim for each of those states, in the order of the leaves.
type selection []claim

// A claim is the enabled transitions of one state, which keep the event from the states around
// it. Active leaves are numbered in document order.
type claim struct {
	options     []*option
	leaf        int // the first that gave it the event
	first, last int // the leaves inside the state are first to last-1
}

func (m *machine) Enabled(labels []int) ([]int, error) {
	if len(m.panics) > 0 {
		clear(m.panics)
	}
	for m.slowPath = false; ; m.slowPath = true {
		enabled, err := m.enabled(labels)
		if err == nil && m.chart.mailbox != nil {
			return m.mailLabels(enabled), nil
		}
		if err == nil {
			return enabled, nil
		}
		// A guard that panics makes the step a violation, but only if the other
		// charts can take it. So note the panic for Take, and start again.
		if !errors.As(err, new(*vm.Violation)) && !errors.As(err, new(*scxml.Error)) && !errors.As(err, new(vm.Unfinished)) {
			return labels, err
		}
		if m.panics == nil {
			m.panics = map[*option]error{}
		}
		if m.slowPath {
			m.panics[m.testing] = err
		}
	}
}

func (m *machine) enabled(labels []int) (_ []int, err error) {
	m.system.running = m.index
	m.doing.what = inGuard
	if m.stale != nil {
		defer m.bindStale()()
	}
	defer m.finish(&err)
	if m.regions != nil && !m.slowPath {
		labels, m.returned = m.enabledInRegions(labels), true
		return labels, nil
	}
	if s := m.onlyHandling(); s != nil && s.fastGuards != nil && !m.slowPath {
		labels, m.returned = m.enabledIn(s, labels), true
		return labels, nil
	}
	m.soleFor = nil
	clear(m.touched)
	clear(m.fastEnabled)
	m.selectAll(m.chart.root, 0)
	for i, touched := range m.touched {
		for word := touched | m.fastEnabled[i]; word != 0; word &= word - 1 {
			if label := i*64 + bits.TrailingZeros64(word); word&-word&touched == 0 || m.conclude(label) {
				labels = append(labels, label)
			}
		}
	}
	return labels, nil
}

// Selected lists the transitions that the latest call of Enabled found for its labels, with
// negative numbers as separators. The audit compares these lists.
func (m *machine) Selected(labels []int) (list []int) {
	for _, label := range labels {
		list = append(list, label, -1)
		if m.sole[label] != nil {
			list = append(list, m.sole[label].index)
			continue
		}
		for _, c := range m.selections[label] {
			for _, o := range c.options {
				list = append(list, o.index, c.leaf)
				if m.panics[o] != nil {
					list = append(list, -2)
				}
			}
		}
	}
	return list
}

// guardPanic returns the panic of a guard that was asked about a label.
func (m *machine) guardPanic(label int) error {
	if len(m.panics) == 0 {
		return nil
	}
	for _, c := range m.selections[label] {
		for _, o := range c.options {
			if err := m.panics[o]; err != nil {
				return err
			}
		}
	}
	return nil
}

// conclude reports whether a label is enabled, and notes its sole transition.
func (m *machine) conclude(label int) bool {
	claims := m.selections[label]
	m.sole[label] = nil
	if len(claims) == 1 && len(claims[0].options) == 1 && len(m.panics) == 0 {
		m.sole[label] = claims[0].options[0]
	}
	return len(claims) > 0
}

// selectAll selects for every label of the alphabet at once, in the states from s
// down. It is given the number of the first leaf in s, and returns that of the
// first leaf after it.
func (m *machine) selectAll(s *State, first int) int {
	last := first
	for _, child := range m.activeChildren(s) {
		last = m.selectAll(child, last)
	}
	last = max(last, first+1)
	if s.uncontested && !m.slowPath {
		m.noteEnabled(s)
		return last
	}
	for i := range s.handlers {
		h := &s.handlers[i]
		if h.label >= m.visible {
			break
		}
		if word, bit := &m.touched[h.label/64], uint64(1)<<(h.label%64); *word&bit == 0 {
			*word |= bit
			m.selections[h.label] = m.selections[h.label][:0]
		}
		m.consider(&m.selections[h.label], h, first, last)
	}
	return last
}

// selectFor selects into m.inner for one label. If receivers is not nil, only
// those leaves get the event.
func (m *machine) selectFor(label int, receivers []string) {
	// What panicked between steps says nothing about the middle of one.
	panics := m.panics
	m.inner = m.inner[:0]
	m.panics = nil
	m.doing.what = inGuard
	defer func() { m.panics = panics }()
	m.descend(m.chart.root, 0, label, receivers)
}

// descend is selectAll for one label.
func (m *machine) descend(s *State, first, label int, receivers []string) int {
	last := first
	for _, child := range m.activeChildren(s) {
		last = m.descend(child, last, label, receivers)
	}
	if len(s.children) == 0 && (receivers == nil || slices.Contains(receivers, s.path)) {
		last++
	}
	if i, ok := slices.BinarySearchFunc(s.handlers, label, func(h handler, label int) int { return h.label - label }); ok {
		m.consider(&m.inner, &s.handlers[i], first, last)
	}
	return last
}

// consider adds a state's claim, if the event reaches it from one of its leaves.
func (m *machine) consider(claims *selection, h *handler, first, last int) {
	leaf, at := first, len(*claims)
	for at > 0 && (*claims)[at-1].leaf >= first { // the claims of the states inside
		at--
	}
	for ; at < len(*claims) && (*claims)[at].leaf <= leaf; at++ {
		leaf = max(leaf, (*claims)[at].last)
	}
	if leaf >= last {
		return
	}
	n := len(*claims)
	grown := slices.Grow(*claims, 1)[:n+1]
	options := grown[n].options[:0] // left from an earlier selection
	for _, o := range h.options {
		if m.isEnabled(o) {
			options = append(options, o)
			if m.chart.ordered {
				break
			}
		}
	}
	*claims = grown[:n]
	grown[n].options = options
	if len(options) > 0 {
		copy(grown[at+1:], grown[at:n])
		*claims = grown
		grown[at] = claim{options, leaf, first, last}
	}
}

func (m *machine) isEnabled(o *option) bool {
	if o.onDone && len(o.source.children) > 0 && !m.isComplete(o.source) {
		return false
	}
	if o.guard == nil || len(m.panics) > 0 && m.panics[o] != nil {
		return true
	}
	m.doing.index = int32(o.index)
	m.testing = o
	return m.ask(o)
}

// ask runs an option's guard with its arguments.
func (m *machine) ask(o *option) bool {
	bound := len(m.bound)
	m.bind(o)
	ok := o.guard()
	m.unbind(bound)
	return ok
}
