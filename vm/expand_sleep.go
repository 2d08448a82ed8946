package vm

import (
	"math/bits"
	"slices"
)

// Most successors in a network have been found before, by the same steps in another order. A
// breadth-first search can tell which, without making them.
//
// Let state s be first reached from p by action a, and let b be a lower action that shares no part
// with a. If s can take b, then so could p, and that led to a state q which was found before s. So
// q is expanded first, and takes a to the state that b leads to from s. In s, b is asleep: it is
// counted, and not taken. No state is lost, and each keeps its number and its parent.
//
// This needs q to be expanded, so it ends with the first state that fails or is cut off.

// maxSleepers bounds the actions of a network in which some sleep, as the table is their square.
const maxSleepers = 1 << 13

// A cause is the index, plus one, of the action that first reached a state. It is 0 if that is not known.
type cause uint16

// sleepSets returns, one after another, the actions that are asleep after each cause. It is nil if
// none ever are.
func (sp *space) sleepSets() bitset {
	local := sp.priorities == nil && sp.mail == nil && sp.swaps == nil && sp.listeners.guide == nil // the parties alone decide a step
	if !local || sp.components < 2 || len(sp.actions) > maxSleepers || sp.claim != nil && !sp.claim.Steady(sp.claim.property.Initial) {
		return nil
	}
	words := len(sp.absent)
	ofPart := make(bitset, len(sp.actionOf)*words)
	for part, actions := range sp.actionOf {
		for _, action := range actions {
			ofPart[part*words:].set(action)
		}
	}
	sets, lower := make(bitset, words, (1+len(sp.actions))*words), make(bitset, words)
	for _, a := range sp.actions {
		sets = append(sets, lower...)
		for _, p := range a.parties {
			for i, own := range ofPart[p.part*words:][:words] {
				sets[len(sets)-words+i] &^= own
			}
		}
		if a.cacheable != 0 {
			lower.set(a.index)
		}
	}
	return sets
}

// oddities are the actions that have been seen to count as something else than one transition. One
// that is asleep has been taken from the same local states in an earlier block, by some worker.
type oddities struct {
	branching bitset // it has had several outcomes, or has failed
	twins     bitset // it may be the same transition as another action of its label
}

func newOddities(w *wiring) oddities {
	o := oddities{make(bitset, len(w.absent)), make(bitset, len(w.absent))}
	for _, a := range w.actions {
		if a.cacheable == 0 && len(w.byLabel[a.label]) > 1 {
			o.twins.set(a.index)
		}
	}
	return o
}

// shareOddities tells each worker what the others have seen.
func shareOddities(workers []*expander) {
	for _, e := range slices.Concat(workers[1:], workers) {
		first := workers[0]
		for i := range e.branching {
			first.branching[i] |= e.branching[i]
			first.twins[i] |= e.twins[i]
			e.branching[i], e.twins[i] = first.branching[i], first.twins[i]
		}
	}
}

// noteOutcomes is told what an action does to one of its parties, which is in the state id.
//
// Two actions lead to one state only if one leaves a party as it is, or if they have the same parties,
// and move each alike.
func (e *expander) noteOutcomes(a *action, p *cached, id uint32, b *branch) {
	branches := len(b.next) != 1 || b.faults != nil
	if branches {
		e.branching.set(a.index)
	}
	switch {
	case !e.ambiguous || e.asleep == nil || e.twins.has(a.index) || len(e.byLabel[a.label]) < 2:
	case branches || b.next[0] == id:
		e.twins.set(a.index)
	case p.inspected == id+1: // or else the move is not new
		samePart := func(p, q party) bool { return p.part == q.part }
		for _, label := range p.enabled {
			if p.moves[p.at*p.labels+label] != move(b.next[0])+firstState {
				continue
			}
			if other := &e.actions[e.actionOf[p.part][label]]; other != a && other.like(a) && slices.EqualFunc(a.parties, other.parties, samePart) {
				e.twins.set(a.index)
			}
		}
	}
}

// fireAwake is fireModel for a state whose cause is known.
func (e *expander) fireAwake(from []uint64, out *successors) error {
	if !e.ambiguous {
		out.transitions += e.putToSleep()
		return e.fireAll(from, out)
	}
	if !e.hasTwins() {
		e.awake = append(e.awake[:0], e.blocked...)
		before, slept := *out, e.putToSleep()
		err := e.fireDistinct(from, out)
		if copy(e.blocked, e.awake); err != nil || !e.hasTwins() {
			out.transitions += slept
			return err
		}
		*out = before
	}
	return e.fireDistinct(from, out)
}

func (e *expander) hasTwins() bool {
	for i, blocked := range e.blocked {
		if e.twins[i]&^blocked != 0 {
			return true
		}
	}
	return false
}

// putToSleep blocks the actions that are asleep, and returns how many transitions they have.
func (e *expander) putToSleep() (transitions int) {
	blocked := e.blocked
	for i, asleep := range e.asleep[int(e.cause)*len(blocked):][:len(blocked)] {
		asleep &^= blocked[i]
		for odd := asleep & e.branching[i]; odd != 0; odd &= odd - 1 {
			if n := e.countOutcomes(&e.actions[i*64+bits.TrailingZeros64(odd)]); n > 0 {
				transitions += n - 1
			} else {
				asleep &^= odd & -odd
			}
		}
		transitions += bits.OnesCount64(asleep)
		blocked[i] |= asleep
	}
	return transitions
}

// countOutcomes returns the successors that an action has, or 0 if it fails or the caches do not know.
func (e *expander) countOutcomes(a *action) int {
	n := 1
	for _, party := range a.parties {
		p := e.parts[party.part]
		switch m := p.moves[p.at*p.labels+party.label]; {
		case m >= firstState:
		case m < 0 && p.rows[p.at].branches[^m].faults == nil:
			n *= len(p.rows[p.at].branches[^m].next)
		default:
			return 0
		}
	}
	return n
}
