package statechart

import (
	"math/bits"
	"slices"
)

// This file is the fast path of select.go. It serves a state that has one transition for each
// label, and with which no other active state competes: a label is then enabled if one guard holds.

// A fastGuard is the guard of such a transition, with its arguments bound.
type fastGuard struct {
	guard             func() bool
	option            *option
	label, transition int32
}

// fastGuardsOf returns the guard of each visible handler, or nil if one has several options.
func (m *machine) fastGuardsOf(s *State) []fastGuard {
	var guards []fastGuard
	binds := slices.ContainsFunc(s.handlers, func(h handler) bool { return h.options[0].arguments != nil })
	for _, h := range s.handlers {
		if h.label >= m.visible {
			break
		}
		if len(h.options) > 1 {
			return nil
		}
		o := h.options[0]
		g := fastGuard{o.guard, o, int32(h.label), int32(o.index)}
		if o.guard == nil {
			g.guard = func() bool { return true }
		} else if binds {
			g.guard = func() bool { m.rebind(o); return o.guard() }
		}
		guards = append(guards, g)
	}
	return guards
}

// findUncontested marks the states whose labels are otherwise handled only by their
// siblings, which are never active with them.
func (m *machine) findUncontested() {
	parents, contested := make([]*State, len(m.labels)), make([]bool, len(m.labels))
	for _, s := range m.states {
		for _, h := range s.handlers {
			if p := parents[h.label]; p != nil && (p != s.parent || p.parallel) {
				contested[h.label] = true
			}
			parents[h.label] = s.parent
		}
	}
	for _, s := range m.states {
		s.uncontested = s.fastGuards != nil && !slices.ContainsFunc(s.fastGuards, func(g fastGuard) bool { return contested[g.label] })
	}
	m.findRegions()
}

// maxRegions bounds the composites that are cheaper to look at than to find the active ones among.
const maxRegions = 64

// findRegions lists the composites whose children have transitions, if the chart has parallel states
// and no contested ones.
func (m *machine) findRegions() {
	handles := func(s *State) bool { return len(s.handlers) > 0 && s.handlers[0].label < m.visible }
	if !slices.ContainsFunc(m.states, func(s *State) bool { return s.parallel }) ||
		slices.ContainsFunc(m.states, func(s *State) bool { return handles(s) && !s.uncontested }) {
		return
	}
	for _, s := range m.states {
		if slices.ContainsFunc(s.children, handles) {
			m.regions = append(m.regions, s)
		}
	}
	if len(m.regions) > maxRegions {
		m.regions = nil
	}
}

// enabledInRegions appends the enabled labels of such a chart. A composite that is not active has no active child.
func (m *machine) enabledInRegions(labels []int) []int {
	enabled := m.fastEnabled
	clear(enabled)
	for _, r := range m.regions {
		for _, s := range r.selected(m.control[r.cell]) {
			for i := range s.fastGuards {
				g := &s.fastGuards[i]
				m.sole[g.label], m.doing.index = g.option, g.transition
				var answer uint64
				if g.guard() {
					answer = 1
				}
				enabled[g.label>>6] |= answer << (g.label & 63)
			}
			if len(m.bound) > 0 {
				m.unbind(0)
			}
		}
	}
	for i, word := range enabled {
		for ; word != 0; word &= word - 1 {
			labels = append(labels, i*64+bits.TrailingZeros64(word))
		}
	}
	return labels
}

// onlyHandling returns the active state that has transitions, in the common case
// that there is one, and no regions are active.
func (m *machine) onlyHandling() (only *State) {
	for s := m.chart.root; len(s.children) > 0; {
		if s.parallel {
			return nil
		}
		if s = s.children[m.control[s.cell]-1]; len(s.handlers) > 0 {
			if only != nil {
				return nil
			}
			only = s
		}
	}
	return only
}

// enabledIn appends the enabled labels of the only active state that has any.
func (m *machine) enabledIn(s *State, labels []int) []int {
	if m.soleFor != s {
		m.soleFor = s
		for _, g := range s.fastGuards {
			m.sole[g.label] = g.option
		}
	}
	for guards := s.fastGuards; len(guards) > 0; guards = guards[min(len(guards), 64):] {
		for holding := m.evalGuards(guards[:min(len(guards), 64)]); holding != 0; holding &= holding - 1 {
			labels = append(labels, int(guards[bits.TrailingZeros64(holding)].label))
		}
	}
	return labels
}

// noteEnabled notes the enabled labels of an uncontested state.
func (m *machine) noteEnabled(s *State) {
	for first := 0; first < len(s.fastGuards); first += 64 {
		for holding := m.evalGuards(s.fastGuards[first:min(len(s.fastGuards), first+64)]); holding != 0; holding &= holding - 1 {
			h := &s.handlers[first+bits.TrailingZeros64(holding)]
			m.sole[h.label] = h.options[0]
			m.fastEnabled[h.label/64] |= 1 << (h.label % 64)
		}
	}
}

// evalGuards returns a bit for each of up to 64 guards, which is set if it holds. It does not
// branch on their answers, which the processor could not predict, and it is a function of
// its own so that little has to be reloaded after each call.
//
//go:noinline
func (m *machine) evalGuards(guards []fastGuard) (holding uint64) {
	for i := range guards {
		m.doing.index = guards[i].transition
		var answer uint64
		if guards[i].guard() {
			answer = 1 << 63
		}
		holding = holding>>1 | answer
	}
	if len(m.bound) > 0 {
		m.unbind(0)
	}
	return holding >> (64 - len(guards))
}
