package vm

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/proviso-go/proviso/vm/heap"
)

// Mail lets the components of a network post messages to each other. The messages in flight are
// part of the state. The VM keeps them, and decides when each label of a [Mailbox] can be taken, so
// [Component.Enabled] lists those labels whatever is in flight.
type Mail struct {
	// Ordered keeps a queue for each sender and receiver, in place of one bag.
	Ordered bool
	// Duplicating leaves a message in flight when it is taken. The bag is then a set.
	Duplicating bool
	// Capacity, if above 0, is a constraint on the number of messages in flight.
	Capacity int
	// Crashes bounds those of all components together.
	Crashes int
	// Boxes has one for each of the first components.
	Boxes []Mailbox
	// Copier has encoded the messages.
	Copier *heap.Copier
	// TryStale, if not nil, lets a component find out whether a step would see the messages of
	// earlier ones, if it still held them. Alike runs the step again, and compares its outcomes.
	TryStale func(part int, alike func() bool)
}

// A Mailbox names the labels of a component that the VM has a say in.
type Mailbox struct {
	// Takes has the label for each kind of message. The component finds it in [Step.Message].
	Takes []string
	// Lose, unless it is empty, drops any one message to the component, which is not called.
	Lose string
	// Crash, unless it is empty, counts as one of [Mail.Crashes].
	Crash string
}

// Has reports whether one of the labels passes a test.
func (b *Mailbox) Has(test func(label string) bool) bool {
	return slices.ContainsFunc(b.Takes, test) || b.Lose != "" && test(b.Lose) || b.Crash != "" && test(b.Crash)
}

// A role is what an action has to do with mail.
type role uint8

const (
	unrelated role = iota
	taking
	losing
	crashing
)

// roleOf returns that of a component's label, and the kind of message that it takes.
func (m *Mail) roleOf(part int, label string) (_ role, kind int) {
	if m == nil || part >= len(m.Boxes) || label == Tau {
		return unrelated, 0
	}
	switch box := &m.Boxes[part]; label {
	case box.Lose:
		return losing, 0
	case box.Crash:
		return crashing, 0
	}
	if kind = slices.Index(m.Boxes[part].Takes, label); kind >= 0 {
		return taking, kind
	}
	return unrelated, 0
}

// A letter is an encoded message after a header: its receiver, its sender if the order matters,
// and its kind. So letters sort by queue.
type letter []byte

const letterHeader = 3 * 4

func (m *Mail) newLetter(from, to, kind int, message []byte) letter {
	if !m.Ordered {
		from = 0
	}
	l := make(letter, 0, letterHeader+len(message))
	for _, n := range [...]int{to, from, kind} {
		l = binary.BigEndian.AppendUint32(l, uint32(n))
	}
	return append(l, message...)
}

func (l letter) to() int         { return int(binary.BigEndian.Uint32(l)) }
func (l letter) from() int       { return int(binary.BigEndian.Uint32(l[4:])) }
func (l letter) kind() int       { return int(int32(binary.BigEndian.Uint32(l[8:]))) }
func (l letter) message() []byte { return l[letterHeader:] }

// compare orders letters as far as the network does not: those of one queue are equal.
func (m *Mail) compare(a, b letter) int {
	if m.Ordered {
		return bytes.Compare(a[:8], b[:8])
	}
	return bytes.Compare(a, b)
}

// A postbag holds what one run of a step is given and posts.
type postbag struct {
	*Mail
	arriving letter
	offering bool
	posted   []letter
}

// Post puts a message in flight between two components. Its kind is an index into the
// [Mailbox.Takes] of the receiver, or [None].
func (s *Step) Post(from, to, kind int, message []byte) {
	s.bag.posted = append(s.bag.posted, s.bag.newLetter(from, to, kind, message))
}

// Message returns the one that the step takes. A component that has no enabled transition for
// it returns [ErrPrune]. If it is only offered, the component must do no more than decide that.
func (s *Step) Message() (message []byte, offered bool) {
	return s.bag.arriving.message(), s.bag.offering
}

// hand gives the next steps a letter, until its result is called.
func (b *postbag) hand(l letter, offering bool) (withdraw func()) {
	b.arriving, b.offering = l, offering
	return func() { b.arriving, b.offering = nil, false }
}

// appendPosted adds the posted letters to the state that a step has reached. Their order is the
// same for all runs that have the same effect.
func (b *postbag) appendPosted(outcome []byte) []byte {
	start := len(outcome)
	slices.SortStableFunc(b.posted, b.compare)
	for _, l := range b.posted {
		outcome = append(binary.AppendUvarint(outcome, uint64(len(l))), l...)
	}
	return binary.BigEndian.AppendUint32(outcome, uint32(len(outcome)-start))
}

// splitPosted undoes appendPosted.
func splitPosted(outcome []byte) (state []byte, posted []letter) {
	end := len(outcome) - 4
	start := end - int(binary.BigEndian.Uint32(outcome[end:]))
	for rest := outcome[start:end]; len(rest) > 0; {
		size, n := binary.Uvarint(rest)
		posted, rest = append(posted, rest[n:][:size]), rest[n+int(size):]
	}
	return outcome[:start], posted
}
