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
	// TakeEach takes labels as Take would, from the first on. After each it calls [Step.Collect], and
	// moves on by as many as that returns. It may return instead.
	TakeEach(labels []int, s *Step) error
}

// A batcher gives the enabled labels of an inline part to a [Batcher].
type batcher struct {
	Batcher
	quota []uint32 // by label: how often it may be batched before it is repeated
	alone []bool   // by label: it has failed, or has had too many choices for a batch

	next       int      // the index, among the enabled labels, of the one being taken
	from, room []uint64 // the key of the state, and where those of its successors go
	used       int      // of the room
	narrow     bool     // the key is one word, and the data has no sections

	runs, kept int // of the label being taken, if it makes choices: so far, and the words of their keys
	surplus    int // the transitions beyond one for each label
}

const (
	maxBatchedRuns = 32
	pastTheEnd     = 1 << 30
)

// Collect records the state that a [Batcher] has reached, and puts back the one that it came from.
// It returns 1 for the next label, 0 for another choice of the same, or more labels than there are.
func (s *Step) Collect() (advance int) {
	p := s.batching
	quota := &p.quota[p.enabled[p.next]]
	if *quota == 0 {
		return pastTheEnd
	}
	*quota--
	p.in.heartbeat += 2
	if !p.narrow {
		key := store.Append(p.room[p.used:p.used], p.from)
		p.collect(key)
		return p.keep(key)
	}
	// This is collect for a key of one word, which can stay in a register.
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
				return pastTheEnd
			}
			delta |= 1 << (at & 63)
		}
	}
	for i := range p.bytes {
		b := &p.bytes[i]
		for flipped := *b.at ^ b.held; flipped != 0; flipped &= flipped - 1 {
			at := b.places[bits.TrailingZeros8(flipped)]
			if at-1 >= 63 {
				return pastTheEnd
			}
			delta |= 1 << (at & 63)
		}
		*b.at = b.held
	}
	p.room[p.used] = p.from[0] ^ delta
	if len(s.draws) > 0 {
		return p.keepChoice(p.room[p.used:][:1])
	}
	p.used += int((delta | -delta) >> 63)
	p.next++
	return 1
}

// keep is given a successor, which lies at the end of the room, and returns as [Step.Collect] does.
func (p *inline) keep(key []uint64) (advance int) {
	if len(p.in.step.draws) > 0 {
		return p.keepChoice(key)
	}
	if !slices.Equal(key, p.from) {
		p.used += len(key)
	}
	p.next++
	return 1
}

// keepChoice keeps one outcome of a label that makes choices, as [stepper.explore] would.
func (p *inline) keepChoice(key []uint64) (advance int) {
	step, width, label := &p.in.step, len(key), p.enabled[p.next]
	isNew := true
	for at := p.used - p.kept; at < p.used && isNew; at += width {
		isNew = p.room[at] != key[0] || !slices.Equal(p.room[at:][:width], key)
	}
	if isNew {
		p.used, p.kept = p.used+width, p.kept+width
	}
	p.runs++
	more := step.backtrack()
	if step.diverged || more && p.runs == maxBatchedRuns {
		p.alone[label] = true
		return pastTheEnd
	}
	if more {
		return 0
	}
	step.rewind()
	if p.kept > width {
		p.surplus += int(uint32(p.kept)/uint32(width)) - 1
		p.room = slices.Grow(p.room[:p.used], (len(p.enabled)+maxBatchedRuns)*width)
		p.room = p.room[:cap(p.room)]
	} else if slices.Equal(p.room[p.used-width:p.used], p.from) {
		p.used -= width
	}
	p.runs, p.kept = 0, 0
	p.next++
	return 1
}

// fireInline takes the enabled labels of an inline part that has no other beside it. They go to
// the batcher, except for those that fail or are due to be repeated.
func (e *expander) fireInline(from []uint64, out *successors) error {
	p := e.inline
	// A repeated step calls Enabled again, and finds the same labels.
	for p.next = 0; p.next < len(p.enabled); p.next++ {
		if p.Batcher != nil && !out.detailed && p.quota[p.enabled[p.next]] > 0 {
			err := p.takeBatch(from, out)
			if _, err := asViolation(err); err != nil || p.next == len(p.enabled) {
				return err
			}
			if err != nil {
				p.alone[p.enabled[p.next]] = true
			}
			p.load()
		}
		label := p.enabled[p.next]
		if _, err := e.fire(&e.actions[label], from, nil, out); err != nil {
			return err
		}
		if p.alone[label] {
			p.quota[label] = 0
		} else if p.quota[label] == 0 {
			p.quota[label] = p.usesUntilDue(label)
		}
	}
	return nil
}

// takeBatch moves next past the labels that the batcher takes. It has run the one at which it stops.
func (p *inline) takeBatch(from []uint64, out *successors) error {
	first, step := p.next, &p.in.step
	out.keys = slices.Grow(out.keys, (len(p.enabled)+maxBatchedRuns)*len(from))
	p.from, p.room, p.used = from, out.keys[:cap(out.keys)], len(out.keys)
	p.narrow = len(from) == 1 && p.sections == nil
	p.runs, p.kept, p.surplus = 0, 0, 0
	step.rewind()
	step.batching = p
	p.in.heartbeat++
	err := p.TakeEach(p.enabled[first:], step)
	p.in.heartbeat++
	step.batching, out.keys = nil, p.room[:p.used-p.kept]
	out.transitions += p.next - first + p.surplus
	return err
}
