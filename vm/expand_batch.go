package vm

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
)

// A Batcher is a [Component] that can take many labels from one state in one call.
// Where steps are a few instructions each, that halves the time of a search.
type Batcher interface {
	// TakeEach takes the labels in turn, as Take would, and calls [Step.Collect] after each.
	// It may return before any label, and must if that call reports false.
	TakeEach(labels []int, s *Step) error
}

// Collect records the state that a [Batcher] has reached, and puts back the one that it
// came from.
func (s *Step) Collect() (goOn bool) {
	p := s.batching
	if s.drawn > 0 {
		return false
	}
	if p.sections != nil {
		return p.collectSections()
	}
	if !p.narrow {
		return p.collectQuickly()
	}
	// This is collectQuickly for a key of one word, which can stay in a register.
	var delta uint64
	words := p.words
	for i := range words {
		w := &words[i]
		flipped := binary.LittleEndian.Uint64(w.at[:]) ^ w.held
		if flipped == 0 {
			continue
		}
		binary.LittleEndian.PutUint64(w.at[:], w.held)
		for ; flipped != 0; flipped &= flipped - 1 {
			at := w.places[bits.TrailingZeros64(flipped)&63]
			if at-1 >= 63 {
				return false
			}
			delta |= 1 << (at & 63)
		}
	}
	p.room[p.used] = p.from[0] ^ delta
	p.collected(int((delta | -delta) >> 63))
	return true
}

// collected moves on to the next label, and keeps that many words of the successor's key.
func (p *inline) collected(words int) {
	p.used += words
	p.next++
	p.in.heartbeat += 2
}

// fireInline takes the enabled labels of an inline part that has no other beside it.
// Those with one outcome go to the batcher, and any other is left to fire.
func (e *expander) fireInline(from []uint64, out *successors) error {
	p := e.inline
	// A repeated step calls Enabled again, and finds the same labels.
	for p.next = 0; p.next < len(p.enabled); p.next++ {
		first, err := p.next, error(nil)
		batched := p.batcher != nil && !out.detailed && p.quota[p.enabled[p.next]] > 0
		if batched {
			err = p.takeBatch(from, out)
			out.transitions += p.next - first
		}
		if _, err := asViolation(err); err != nil || p.next == len(p.enabled) {
			return err
		}
		label := p.enabled[p.next]
		if err != nil || e.in.step.drawn > 0 {
			p.branches[label] = true
		}
		if batched && p.dirty {
			p.load()
		}
		if _, err := e.fire(&e.actions[label], from, nil, out); err != nil {
			return err
		}
		if p.quota[label] == 0 && !p.branches[label] {
			p.quota[label] = p.usesUntilDue(label)
		} else if p.branches[label] {
			p.quota[label] = 0
		}
	}
	return nil
}

// takeBatch gives the batcher the next labels that have one outcome and are not due to be repeated,
// and moves next past them. It may have run the one at which it stops.
func (p *inline) takeBatch(from []uint64, out *successors) error {
	labels, quota := p.enabled[p.next:], p.quota
	for i, label := range labels {
		if quota[label] == 0 {
			labels = labels[:i]
			break
		}
		quota[label]--
	}
	if len(labels) == 0 {
		return nil
	}
	out.keys = slices.Grow(out.keys, len(labels)*len(from))
	p.from, p.room, p.used = from, out.keys[:cap(out.keys)], len(out.keys)
	p.narrow = len(from) == 1 && len(p.bytes) == 0
	p.in.step.batching = p
	end := p.next + len(labels)
	p.in.heartbeat++
	err := p.batcher.TakeEach(labels, &p.in.step)
	p.in.heartbeat++
	p.in.step.batching, out.keys = nil, p.room[:p.used]
	p.dirty = p.next < end
	return err
}

// collectQuickly is collect for bits that have their place in the key. It adds the key,
// unless nothing has changed. If it reports false, the data must be loaded again.
func (p *inline) collectQuickly() bool {
	key := store.Append(p.room[p.used:p.used], p.from)
	words := p.words
	kept := 0
	for i := range words {
		w := &words[i]
		if flipped := binary.LittleEndian.Uint64(w.at[:]) ^ w.held; flipped != 0 {
			binary.LittleEndian.PutUint64(w.at[:], w.held)
			kept = len(key)
			if !w.places.Flip(key, flipped) {
				return false
			}
		}
	}
	for i := range p.bytes {
		if b := &p.bytes[i]; *b.at != b.held {
			kept = len(key)
			if !b.places.Flip(key, uint64(*b.at^b.held)) {
				return false
			}
			*b.at = b.held
		}
	}
	p.collected(kept)
	return true
}
