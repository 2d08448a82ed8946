package vm

import (
	"math/bits"
	"slices"
)

// This file is partial-order reduction by stubborn sets.
//
// Take a group of parts, and the actions that they could take now if left to
// themselves. Grow the group until each such action has either all its parties in
// the group, or one there that blocks it. Then nothing outside can move the group
// or enable one of its actions, so the group's actions may as well come first, and
// the search takes only those. Properties and monitors are parts that never block.

// unreducible says why a search cannot be reduced, if it cannot.
func (s *search) unreducible() string {
	switch net := s.first.net; {
	case s.opts.Temporal != nil:
		return "a temporal formula may depend on the order of any steps"
	case net.WholeOnly() != "":
		return "the model has " + net.WholeOnly()
	case s.space.swaps != nil:
		return "the search uses symmetry"
	case len(net.Components) < 2:
		return "the model has only one component"
	case s.listeners.guide != nil:
		return "a script orders the events"
	case net.Priorities != nil:
		return "some events have priority over others"
	case s.opts.AllErrors:
		return "one violation could hide another, and all are asked for"
	case net.Check != nil && net.Reads == nil:
		return "an invariant may read every component"
	}
	return ""
}

// A reducer picks the actions to take first. Its members are the parts, and then
// the monitors.
type reducer struct {
	*expander
	heard [][]int // the actions of each monitor

	base, group, best stubborn
	rest              bitset // what is blocked once the picked actions have been taken
	todo              []int
}

// A stubborn set is a group, and its actions that are enabled.
type stubborn struct {
	members, actions bitset
	size             int
}

func (s *stubborn) copy(from *stubborn) {
	s.members, s.actions, s.size = append(s.members[:0], from.members...), append(s.actions[:0], from.actions...), from.size
}

func newReducer(e *expander) *reducer {
	r := &reducer{expander: e, heard: make([][]int, len(e.answers))}
	for _, a := range e.actions {
		for _, m := range a.monitors {
			r.heard[m] = append(r.heard[m], a.index)
		}
	}
	r.rest = make(bitset, len(e.blocked))
	r.base = stubborn{members: make(bitset, (len(e.parts)+len(r.heard)+63)/64), actions: make(bitset, len(e.blocked))}
	return r
}

// pick returns a smallest of the stubborn sets that grow from one component, or nil
// if none leaves anything out.
func (r *reducer) pick() bitset {
	enabled := 0
	for _, word := range r.blocked {
		enabled += bits.OnesCount64(^word)
	}
	clear(r.base.members)
	clear(r.base.actions)
	r.base.size = 0
	// The network's invariants cannot break until a part that they read has moved.
	if reads := r.in.net.Reads; reads != nil && !r.close(&r.base, enabled, reads()...) {
		return nil
	}
	if r.base.size > 0 {
		return r.base.actions
	}
	fewest := enabled
	for part := 0; part < r.components && fewest > 1; part++ {
		if !slices.ContainsFunc(r.actionOf[part], func(a int) bool { return !r.blocked.has(a) }) {
			continue
		}
		r.group.copy(&r.base)
		if r.close(&r.group, fewest, part) {
			r.best, r.group, fewest = r.group, r.best, r.group.size
		}
	}
	if fewest == enabled {
		return nil
	}
	return r.best.actions
}

// close adds members to a set, with all that they need. It gives up once the set has
// limit actions.
func (r *reducer) close(s *stubborn, limit int, members ...int) bool {
	r.todo = r.todo[:0]
	for _, m := range members {
		r.join(s, m)
	}
	for len(r.todo) > 0 && s.size < limit {
		m := r.todo[len(r.todo)-1]
		r.todo = r.todo[:len(r.todo)-1]
		if m >= len(r.parts) {
			for _, a := range r.heard[m-len(r.parts)] {
				r.include(s, &r.actions[a])
			}
			continue
		}
		for label, a := range r.actionOf[m] {
			if !r.blocks(party{m, label}) {
				r.include(s, &r.actions[a])
			}
		}
	}
	return s.size < limit
}

func (r *reducer) join(s *stubborn, member int) {
	if !s.members.has(member) {
		s.members.set(member)
		r.todo = append(r.todo, member)
	}
}

func (r *reducer) blocks(party party) bool {
	p := r.parts[party.part]
	return !p.property && p.moves[p.at*p.labels+party.label] == disabled
}

func (r *reducer) include(s *stubborn, a *action) {
	if r.blocked.has(a.index) {
		blocker := -1
		for _, p := range a.parties {
			if r.blocks(p) && (blocker < 0 || s.members.has(p.part)) {
				blocker = p.part
			}
		}
		if blocker >= 0 { // or else the action never happens
			r.join(s, blocker)
		}
		return
	}
	if s.actions.has(a.index) {
		return
	}
	s.actions.set(a.index)
	s.size++
	for _, p := range a.parties {
		r.join(s, p.part)
	}
	for _, m := range a.monitors {
		r.join(s, len(r.parts)+m)
	}
}

// fireReduced takes the actions of a stubborn set. By the cycle proviso it also takes
// the rest, unless one leads to a state that comes later in the search: otherwise a
// cycle could put the rest off forever, which is the ignoring problem.
func (e *expander) fireReduced(from []uint64, out *successors) error {
	first := e.reducer.pick()
	if first == nil {
		return e.fireAll(from, out)
	}
	start := len(out.keys)
	for i, word := range first {
		e.reducer.rest[i], e.blocked[i] = e.blocked[i]|word, ^word
	}
	if err := e.fireAll(from, out); err != nil || e.codec.Overflow {
		return err
	}
	// Without a visited set a path is being retraced, and the order alone matters.
	for key := range slices.Chunk(out.keys[start:], len(from)) {
		if e.visited == nil {
			break
		}
		if number, ok := e.visited.Number(e.stored(key)); !ok || number > e.number {
			return nil
		}
	}
	copy(e.blocked, e.reducer.rest)
	return e.fireAll(from, out)
}
