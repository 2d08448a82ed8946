package vm

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
)

// fireSome appends the successors that the search must follow.
func (e *expander) fireSome(from []uint64, out *successors) error {
	if e.reduce {
		return e.fireReduced(from, out)
	}
	return e.fireAll(from, out)
}

// fireAll appends the successors by every action that is not blocked.
func (e *expander) fireAll(from []uint64, out *successors) error {
	guided := e.listeners.guide != nil
	if !guided && e.inline == nil && e.width > 0 {
		return e.fireCached(from, out)
	}
	for i, word := range e.blocked {
		for free := ^word; free != 0; free &= free - 1 {
			if a := &e.actions[i*64+bits.TrailingZeros64(free)]; !guided || a.label == Tau {
				if _, err := e.fire(a, from, nil, out); err != nil {
					return err
				}
			}
		}
	}
	if guided {
		return e.fireOffers(from, out)
	}
	return nil
}

func (e *expander) fireOffers(from []uint64, out *successors) error {
	e.loadAll()
	for _, o := range e.listeners.offer(int(e.codec.Slots[e.guideSlot()]), e.in.active(), e.enabledLabels(e.blocked)) {
		for _, a := range e.offered(o, e.blocked) {
			if err := e.fireOffer(a, from, &o, out); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *expander) fireOffer(a *action, from []uint64, o *Offer, out *successors) error {
	if a != nil {
		if taken, err := e.fire(a, from, o, out); taken || err != nil {
			return err
		}
	}
	if o.Unhandled != nil {
		out.failStep(o.Label, o.Unhandled)
		out.transitions++
		return nil
	}
	_, err := e.fire(&action{label: o.Label, index: idling}, from, o, out)
	return err
}

// fire appends the successors by one action. It reports false if the offer's receivers did not
// take the event.
func (e *expander) fire(a *action, from []uint64, offer *Offer, out *successors) (taken bool, err error) {
	if a.role != unrelated {
		return e.office.fire(a, from, offer, out)
	}
	return e.fireParties(a, from, offer, out)
}

// fireParties starts from a copy of the key, and lets each party change its own slots, with one
// copy for each of its outcomes.
func (e *expander) fireParties(a *action, from []uint64, offer *Offer, out *successors) (taken bool, err error) {
	width, first, faults := len(from), len(out.keys), len(out.faults)
	out.keys = store.Append(out.keys, from)
	var violations []*Violation
	if a.monitors != nil {
		var pruned bool
		if violations, pruned = e.advanceMonitors(a, out.keys[first:]); pruned {
			out.keys = out.keys[:first]
			return true, nil
		}
	}
	if a.fails != nil {
		violations = append(violations, a.fails)
	}
	if offer != nil {
		e.codec.Flip(out.keys[first:], e.guideSlot(), e.codec.Slots[e.guideSlot()]^uint64(offer.Next))
	}
	if a.role != unrelated {
		e.office.begin(a, out.keys[first:])
	}

	for _, party := range a.parties {
		if a.role == losing && party == a.receiver {
			continue
		}
		if p := e.parts[party.part]; p != nil && party.label != starting && offer == nil {
			if m := p.moves[p.at*p.labels+party.label]; m >= firstState && len(out.keys) == first+width {
				e.codec.Flip(out.keys[first:], p.slot, e.codec.Slots[p.slot]^uint64(m-firstState))
				continue
			}
		}
		if taken, err := e.takeParty(a, party, offer, first, width, out); err != nil || !taken {
			out.keys, out.faults = out.keys[:first], out.faults[:faults]
			return false, err
		}
	}

	if violations != nil {
		out.keys = out.keys[:first]
		out.failStep(a.label, violations...)
	}
	if e.office != nil {
		e.office.limit(out.keys[first:], width)
	}
	if a == &e.start {
		out.tag(a, width)
		return true, nil
	}
	if a.parties != nil {
		e.fired[a.index] = true
	}
	if len(out.faults) > faults {
		out.transitions++
		e.noteFirstFault(out)
	}
	if n := len(out.keys) - first; n != width {
		out.transitions += n / width
	} else {
		out.transitions++
		if !out.detailed && slices.Equal(out.keys[first:], from) {
			out.keys = out.keys[:first]
		}
	}
	out.tag(a, width)
	return true, nil
}

// advanceMonitors advances the monitors that hear an action.
func (e *expander) advanceMonitors(a *action, key []uint64) (violations []*Violation, pruned bool) {
	for _, m := range a.monitors {
		state := e.codec.Slots[e.extra+m]
		r, ok := e.answers[m][answerKey{int(state), a.index}]
		if !ok {
			r = e.listeners.askMonitor(m, int(state), a.label)
			if len(e.answers[m]) == maxAnswers {
				clear(e.answers[m])
			}
			e.answers[m][answerKey{int(state), a.index}] = r
		}
		switch {
		case r.pruned:
			return nil, true
		case r.fault != nil:
			violations = append(violations, r.fault)
		default:
			e.codec.Flip(key, e.extra+m, state^uint64(r.next))
		}
	}
	return violations, false
}

// takeParty applies one party's outcomes to the keys from index first on.
func (e *expander) takeParty(a *action, party party, offer *Offer, first, width int, out *successors) (taken bool, err error) {
	e.in.step.action = a.index
	p := e.parts[party.part]
	if offer != nil {
		e.loadAll()
		e.in.address(party.part, offer.Receivers)
		defer e.in.address(party.part, nil)
	}
	if p == nil {
		// The inline part is the first party, so there is one key so far.
		got, err := e.inline.take(party.label, out.keys[first:])
		if got == nil || err != nil {
			return true, err
		}
		e.base = append(e.base[:0], out.keys[first:]...)
		out.keys = out.keys[:first]
		for i := range got.ends {
			delta := got.state(i)
			for w, word := range e.base {
				out.keys = append(out.keys, word^binary.LittleEndian.Uint64(delta[8*w:]))
			}
		}
		out.failStep(a.label, got.faults...)
		return !got.pruned, nil
	}

	id := uint32(e.codec.Slots[p.slot])
	b, err := e.outcomesOf(a, p, id, party.label)
	if err != nil {
		return false, err
	}
	if a != &e.start {
		e.noteOutcomes(a, p, id, b)
	}
	e.base = append(e.base[:0], out.keys[first:]...)
	out.keys = out.keys[:first]
	for base := e.base; len(base) > 0; base = base[width:] {
		for i, next := range b.next {
			out.keys = append(out.keys, base[:width]...)
			key := out.keys[len(out.keys)-width:]
			e.codec.Flip(key, p.slot, uint64(id^next))
			if b.letters(i) != nil && e.office.look(key) {
				e.office.post(key, b.posted[i])
			}
		}
	}
	out.failStep(a.label, b.faults...)
	return !b.pruned, nil
}

func (e *expander) outcomesOf(a *action, p *cached, id uint32, label int) (*branch, error) {
	b := &e.branch
	if label == starting {
		return b, p.start(b)
	}
	if a.role == taking && a.receiver.part == p.part {
		return e.office.react(a)
	}
	switch m := p.moves[p.at*p.labels+label]; {
	case m == disabled || m == untried || e.in.step.receivers != nil:
		e.symmetry.use(input{p.part, id, label, 0})
		return b, p.resolve(id, label, b)
	case m < 0:
		return &p.rows[p.at].branches[^m], nil
	default:
		*b = branch{next: append(b.next[:0], uint32(m-firstState))}
		return b, nil
	}
}
