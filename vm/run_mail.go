package vm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/proviso-go/proviso/vm/heap"
)

// A flight is the mail of a [Run]: a plain list, which the search's tables are checked against.
type flight struct {
	letters []flying // sorted by [Mail.compare], and else the oldest first
	posts   int
	crashes int
}

// A flying letter has what a trace tells about it, and a state does not hold.
type flying struct {
	letter
	sender, number int
	accepted       bool // its receiver would take it now
	asked          bool // accepted is the answer for its receiver's present state
}

// addressedTo yields the letters to a part, with their indexes.
func (f *flight) addressedTo(part int) iter.Seq2[int, *flying] {
	return func(yield func(int, *flying) bool) {
		i := sort.Search(len(f.letters), func(i int) bool { return f.letters[i].to() >= part })
		for i < len(f.letters) && f.letters[i].to() == part && yield(i, &f.letters[i]) {
			i++
		}
	}
}

// Message returns what the step with this index in Labels takes or loses, if anything.
func (r *Run) Message(index int) (m Message, ok bool) {
	o := r.options[index]
	if o.action == nil || o.action.role != taking && o.action.role != losing {
		return m, false
	}
	return r.describe(r.flight.letters[o.letter], o.action.role), true
}

func (r *Run) describe(f flying, by role) Message {
	return Message{
		Fate:   map[role]string{unrelated: Posted, taking: Taken, losing: Lost}[by],
		Number: f.number, From: r.in.parts[f.sender].Name(), To: r.in.parts[f.to()].Name(),
		Text: r.in.text(f.letter),
	}
}

// text words the message of a letter.
func (in *instance) text(l letter) string {
	return heap.Text(in.net.Mail.Copier.Decode(l.message()))
}

// offerLetters asks each receiver about the letters that are next for it, and blocks the
// actions that have nothing to act on.
func (r *Run) offerLetters(blocked bitset) error {
	for i := range r.flight.letters {
		if f := &r.flight.letters[i]; r.moved == nil || r.moved.has(f.to()) {
			f.accepted, f.asked = false, false
		}
	}
	for _, a := range r.postal {
		if blocked.has(a.index) {
			continue
		}
		for i, f := range r.flight.addressedTo(a.receiver.part) {
			if a.role == taking && !f.asked && f.kind() == a.kind && (i == 0 || r.mail.compare(r.flight.letters[i-1].letter, f.letter) != 0) {
				var err error
				f.asked = r.moved != nil
				if f.accepted, err = r.accepts(a.receiver, f.letter); err != nil {
					return err
				}
			}
		}
		var room [4]option // most fit, and so stay on the stack
		if a.role == crashing && r.flight.crashes == r.mail.Crashes || len(r.appendOptions(room[:0], a, nil)) == 0 {
			blocked.set(a.index)
		}
	}
	return nil
}

// accepts reports whether a part would take a letter. A guard that panics leaves that to the step.
func (r *Run) accepts(receiver party, l letter) (bool, error) {
	defer r.in.step.bag.hand(l, true)()
	_, err := asViolation(r.in.take(r.in.parts[receiver.part], receiver.label))
	if errors.Is(err, ErrPrune) {
		return false, nil
	}
	return true, err
}

// appendOptions appends the ways to take an action: one for each letter that it can take or lose.
func (r *Run) appendOptions(options []option, a *action, offer *Offer) []option {
	if a == nil || a.role != taking && a.role != losing {
		return append(options, option{action: a, offer: offer})
	}
	for i, f := range r.flight.addressedTo(a.receiver.part) {
		if a.role == taking && f.accepted && f.kind() == a.kind || a.role == losing && (i == 0 || !bytes.Equal(f.letter, r.flight.letters[i-1].letter)) {
			options = append(options, option{a, offer, i})
		}
	}
	return options
}

// empty moves what a part has posted to a list. A nil bag has nothing.
func (b *postbag) empty(list []flying, sender int) []flying {
	if b == nil {
		return list
	}
	for _, l := range b.posted {
		list = append(list, flying{letter: l, sender: sender})
	}
	b.posted = b.posted[:0]
	return list
}

// carry does to the letters in flight what a step has done.
func (r *Run) carry(o option, posted []flying, record *Record) {
	note := func(f flying, by role) {
		if record != nil {
			record.Messages = append(record.Messages, r.describe(f, by))
		}
	}
	f := &r.flight
	switch by := o.action.role; by {
	case crashing:
		f.crashes++
		if record != nil {
			record.Crashed = r.in.parts[o.action.receiver.part].Name()
		}
	case taking, losing:
		note(f.letters[o.letter], by)
		if by == losing || !r.mail.Duplicating {
			f.letters = slices.Delete(f.letters, o.letter, o.letter+1)
		}
	}
	for _, p := range posted {
		f.posts++
		p.number = f.posts
		note(p, unrelated)
		at := len(f.letters)
		for at > 0 && r.mail.compare(f.letters[at-1].letter, p.letter) > 0 {
			at--
		}
		if isSet := r.mail.Duplicating && !r.mail.Ordered; !isSet || at == 0 || !bytes.Equal(f.letters[at-1].letter, p.letter) {
			f.letters = slices.Insert(f.letters, at, p)
		}
	}
}

// appendState appends all of the flight that is part of a state.
func (f *flight) appendState(state []byte) []byte {
	state = binary.AppendUvarint(binary.AppendUvarint(state, uint64(f.crashes)), uint64(len(f.letters)))
	for _, l := range f.letters {
		state = append(binary.AppendUvarint(state, uint64(len(l.letter))), l.letter...)
	}
	return state
}

// waiting names the letters in flight, for the message of a deadlock.
func (r *Run) waiting() string {
	const shown = 3
	var texts []string
	for _, f := range r.flight.letters[:min(shown, len(r.flight.letters))] {
		texts = append(texts, r.in.text(f.letter)+" to "+r.in.parts[f.to()].Name())
	}
	if texts == nil {
		return ""
	}
	if more := len(r.flight.letters) - shown; more > 0 {
		texts = append(texts, fmt.Sprintf("or %d more", more))
	}
	return "; nothing takes " + strings.Join(texts, ", ")
}
