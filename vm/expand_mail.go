package vm

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
)

// This file takes the steps that involve messages. Each letter has a number, and so has each
// content of an inbox, which is a slot of the state. What a component does with a letter is
// cached by its local state, and so is what a letter more or less makes of an inbox. So a known
// delivery is a few lookups, and calls no code of the model's.

// A postOffice is an expander's mail.
type postOffice struct {
	e       *expander
	slot    int // of the first inbox
	tally   int // the slot after the last: twice the crashes, or else overfull
	boxes   []inbox
	headers []header     // by letter
	reader  *store.Codec // for the keys of successors
	now     []uint64     // the inboxes of the successor that is being made
	text    []byte

	// These are of the state being expanded.
	inFlight int
	open     bitset   // the actions that have something to act on
	inHand   delivery // what the current step takes or loses
}

// overfull is the tally of a state beyond the capacity. Such a state is only checked, for which
// its messages do not matter. So it has none, and stands for all that differ in nothing else.
const overfull = 1

// A header is that of a letter.
type header struct{ to, from, kind int32 }

// An inbox is the letters in flight to one component.
type inbox struct {
	*cached
	contents          *store.Interner // each is the numbers of its letters, in order
	added, removed    store.Memo      // by content, and letter or position: the new content, plus one
	known             store.Memo      // by local state and letter: refused, or an index into reactions plus two
	reactions         []reaction
	ownSlot, mailSlot *store.Spreader
	takers            [][]int // the actions, by kind
	losers            []int

	// These are of the state being expanded.
	content, local uint64 // plus one
	letters        []uint32
	deliveries     []delivery
}

const refused = 1

// maxReactions bounds what one worker remembers for one component.
const maxReactions = 1 << 18

// A reaction is what a component does with a letter that it accepts.
type reaction struct {
	branch
	tried bool
}

// A delivery is a letter that can be taken now.
type delivery struct {
	letter, position, reaction uint32
	kind                       int32
}

func newPostOffice(e *expander, slot int) *postOffice {
	n := len(e.mail.Boxes)
	o := &postOffice{e: e, slot: slot, tally: slot + n, boxes: make([]inbox, n), reader: e.layout.Codec(), now: make([]uint64, n), open: make(bitset, len(e.absent))}
	for i := range o.boxes {
		o.boxes[i] = inbox{cached: e.parts[i], contents: &e.inboxes[i], takers: make([][]int, len(e.mail.Boxes[i].Takes))}
		o.boxes[i].ownSlot, o.boxes[i].mailSlot = e.codec.Spreader(e.parts[i].slot), e.codec.Spreader(slot+i)
		e.inboxes[i].ID(nil)
	}
	for _, a := range e.postal {
		switch box := &o.boxes[a.receiver.part]; a.role {
		case taking:
			box.takers[a.kind] = append(box.takers[a.kind], a.index)
		case losing:
			box.losers = append(box.losers, a.index)
		}
	}
	return o
}

// split adds to a branch the numbers of some outcomes' states, and of the letters that they post.
func (sp *space) split(got *outcomes, states *store.Interner, b *branch) {
	for i := range got.ends {
		state, letters := got.state(i), []letter(nil)
		if sp.mail != nil {
			state, letters = splitPosted(state)
		}
		b.next = append(b.next, states.ID(state))
		if letters != nil || b.posted != nil {
			b.posted = append(b.posted, make([][]uint32, len(b.next)-len(b.posted))...)
		}
		for _, l := range letters {
			b.posted[len(b.next)-1] = append(b.posted[len(b.next)-1], sp.letters.ID(l))
		}
	}
}

// letters returns those that go with one of the next states.
func (b *branch) letters(i int) []uint32 {
	if b.posted == nil {
		return nil
	}
	return b.posted[i]
}

func (o *postOffice) letter(id uint32) letter { return o.e.letters.Text(id) }

func (o *postOffice) header(id uint32) header {
	for int(id) >= len(o.headers) {
		l := o.letter(uint32(len(o.headers)))
		o.headers = append(o.headers, header{int32(l.to()), int32(l.from()), int32(l.kind())})
	}
	return o.headers[id]
}

// read appends the letters of a content.
func (b *inbox) read(letters []uint32, content uint64) []uint32 {
	for text := b.contents.Text(uint32(content)); len(text) > 0; text = text[4:] {
		letters = append(letters, binary.LittleEndian.Uint32(text))
	}
	return letters
}

// write returns the content that has these letters, which must be in order.
func (o *postOffice) write(b *inbox, letters []uint32) uint64 {
	o.text = o.text[:0]
	for _, id := range letters {
		o.text = binary.LittleEndian.AppendUint32(o.text, id)
	}
	return uint64(b.contents.ID(o.text))
}

// with returns a content after a post. Letters are in the order of their texts, since that of
// their numbers depends on the workers.
func (o *postOffice) with(b *inbox, content uint64, id uint32) uint64 {
	if known := b.added.Get(uint32(content), id); known != 0 {
		return uint64(known - 1)
	}
	var room [32]uint32
	letters, mail := b.read(room[:0], content), o.e.mail
	after := content
	if !mail.Duplicating || mail.Ordered || !slices.Contains(letters, id) {
		at, l := len(letters), o.letter(id)
		for at > 0 && mail.compare(o.letter(letters[at-1]), l) > 0 {
			at--
		}
		after = o.write(b, slices.Insert(letters, at, id))
	}
	b.added.Put(uint32(content), id, uint32(after+1))
	return after
}

// without returns the content of the state being expanded, less the letter at a position.
func (o *postOffice) without(b *inbox, position uint32) uint64 {
	if known := b.removed.Get(uint32(b.content), position); known != 0 {
		return uint64(known - 1)
	}
	var room [32]uint32
	after := o.write(b, append(append(room[:0], b.letters[:position]...), b.letters[position+1:]...))
	b.removed.Put(uint32(b.content), position, uint32(after+1))
	return after
}

// enter finds the letters that can be taken in the unpacked state, and blocks the actions that
// have nothing to act on.
func (o *postOffice) enter() error {
	e := o.e
	o.inFlight = 0
	clear(o.open)
	for i := range o.boxes {
		b := &o.boxes[i]
		content, local := e.codec.Slots[o.slot+i], e.codec.Slots[b.slot]
		if content == 0 {
			continue
		}
		if content+1 != b.content {
			b.content, b.local, b.letters = content+1, 0, b.read(b.letters[:0], content)
		}
		if local+1 != b.local {
			b.local = 0
			if err := o.offerLetters(b, uint32(local)); err != nil {
				return err
			}
			b.local = local + 1
		}
		o.inFlight += len(b.letters)
		for _, d := range b.deliveries {
			for _, a := range b.takers[d.kind] {
				o.open.set(a)
			}
		}
		for _, a := range b.losers {
			o.open.set(a)
		}
	}
	mayCrash := int(e.codec.Slots[o.tally]/2) < e.mail.Crashes
	for i, open := range o.open {
		if mayCrash {
			open |= e.crashes[i]
		}
		e.blocked[i] |= e.ofMail[i] &^ open
	}
	return nil
}

// offerLetters lists the deliveries of an inbox.
func (o *postOffice) offerLetters(b *inbox, local uint32) error {
	if len(b.reactions) > maxReactions {
		b.reactions, b.known = nil, store.Memo{}
	}
	b.deliveries = b.deliveries[:0]
	for position, id := range b.letters {
		h := o.header(id)
		if h.kind == None {
			continue
		}
		if position > 0 && (id == b.letters[position-1] || o.e.mail.Ordered && o.header(b.letters[position-1]).from == h.from) {
			continue
		}
		known := b.known.Get(local, id)
		if known == 0 {
			var err error
			if known, err = o.offer(b, local, id, b.takers[h.kind]); err != nil {
				return err
			}
			b.known.Put(local, id, known)
		}
		if known != refused {
			b.deliveries = append(b.deliveries, delivery{id, uint32(position), known - 2, h.kind})
		}
	}
	return nil
}

// offer asks a component whether it would take a letter. Only its guards run, since the rest of
// the network may never let it.
func (o *postOffice) offer(b *inbox, local, id uint32, takers []int) (known uint32, err error) {
	labelOf := func(a int) int { return o.e.actions[a].receiver.label }
	i := slices.IndexFunc(takers, func(a int) bool { return b.moves[b.at*b.labels+labelOf(a)] != disabled })
	if i < 0 {
		return refused, nil
	}
	label := labelOf(takers[i]) // they differ only in what they ask about propositions
	defer b.in.step.bag.hand(o.letter(id), true)()
	text, answer := b.rows[b.at].text, &o.e.branch
	b.load(local)
	b.inspected = 0
	if err := b.run(local, text, label, answer); err != nil {
		return 0, err
	}
	if b.repeats != nil && b.loaded != local+1 {
		if err := b.unchanged(text); err != nil {
			return 0, err
		}
	}
	b.loaded = local + 1
	o.e.symmetry.use(input{b.part, local, label, id + 1})
	if answer.pruned {
		return refused, nil
	}
	b.reactions = append(b.reactions, reaction{})
	return uint32(len(b.reactions) + 1), nil
}

// react returns the outcomes of taking the letter in hand.
func (o *postOffice) react(a *action) (*branch, error) {
	b, d := &o.boxes[a.receiver.part], o.inHand
	r := &b.reactions[d.reaction]
	if b.in.step.receivers != nil {
		r = &reaction{}
	}
	if r.tried {
		return &r.branch, nil
	}
	defer b.in.step.bag.hand(o.letter(d.letter), false)()
	b.in.step.action = a.index
	local := uint32(b.local - 1)
	b.load(local)
	b.inspected = 0
	err := b.run(local, b.rows[b.at].text, a.receiver.label, &r.branch)
	r.tried = err == nil && (len(b.takers[a.kind]) == 1 || o.e.listeners.filters == nil) // a filter goes by the label
	return &r.branch, err
}

// fire appends the successors by an action, for each letter that it can take or lose.
func (o *postOffice) fire(a *action, from []uint64, offer *Offer, out *successors) (taken bool, err error) {
	e, b := o.e, &o.boxes[a.receiver.part]
	alone := a.alone && offer == nil
	switch a.role {
	case crashing:
		return e.fireParties(a, from, offer, out)
	case losing:
		for position, id := range b.letters {
			if position > 0 && id == b.letters[position-1] {
				continue
			}
			o.inHand.position = uint32(position)
			if !alone {
				_, err = e.fireParties(a, from, offer, out)
			} else {
				out.keys = store.Append(out.keys, from)
				o.begin(a, out.keys[len(out.keys)-len(from):])
				o.count(a, out)
			}
			if err != nil {
				return false, err
			}
		}
		return true, nil
	}
	taken = true
	for _, d := range b.deliveries {
		if int(d.kind) != a.kind {
			continue
		}
		o.inHand = d
		if r := &b.reactions[d.reaction]; alone && r.tried && r.faults == nil {
			o.deliver(a, &r.branch, from, out)
			continue
		}
		this, err := e.fireParties(a, from, offer, out)
		if err != nil {
			return false, err
		}
		taken = taken && this
	}
	return taken, nil
}

// deliver is [expander.fireParties] for a known reaction, which nothing else takes part in.
func (o *postOffice) deliver(a *action, r *branch, from []uint64, out *successors) {
	e, b := o.e, &o.boxes[a.receiver.part]
	for i, next := range r.next {
		out.keys = store.Append(out.keys, from)
		key := out.keys[len(out.keys)-len(from):]
		b.ownSlot.Flip(key, (b.local-1)^uint64(next))
		content, inFlight := o.begin(a, key), o.inFlight
		if r.letters(i) != nil {
			copy(o.now, e.codec.Slots[o.slot:])
			o.now[b.part] = content
			if !e.mail.Duplicating {
				inFlight--
			}
			inFlight += o.post(key, r.posted[i])
			if inFlight > e.mail.Capacity && e.mail.Capacity > 0 {
				o.overfill(key, e.codec.Slots[o.tally])
			}
		}
		o.count(a, out)
	}
	// A path numbers the successors, so they must be the same as if the reaction were new.
	if last := len(out.keys) - len(from); len(r.next) == 1 && !out.detailed && slices.Equal(out.keys[last:], from) {
		out.keys = out.keys[:last]
	}
}

// count counts the step to the last key.
func (o *postOffice) count(a *action, out *successors) {
	o.e.fired[a.index] = true
	out.transitions++
	if out.detailed {
		out.actions = append(out.actions, a)
	}
}

// begin makes in a key the change that an action makes before any component steps, and
// returns the content of the receiver's inbox.
func (o *postOffice) begin(a *action, key []uint64) (content uint64) {
	codec, part := o.e.codec, a.receiver.part
	content = codec.Slots[o.slot+part]
	switch {
	case a.role == crashing:
		codec.Flip(key, o.tally, codec.Slots[o.tally]^(codec.Slots[o.tally]+2))
	case a.role == losing || !o.e.mail.Duplicating:
		after := o.without(&o.boxes[part], o.inHand.position)
		o.boxes[part].mailSlot.Flip(key, content^after)
		return after
	}
	return content
}

// post adds letters to a key whose inboxes are those in o.now, and returns how many are new.
func (o *postOffice) post(key []uint64, letters []uint32) (added int) {
	for _, id := range letters {
		to := int(o.header(id).to)
		if after := o.with(&o.boxes[to], o.now[to], id); after != o.now[to] {
			o.boxes[to].mailSlot.Flip(key, o.now[to]^after)
			o.now[to] = after
			added++
		}
	}
	return added
}

// look sets o.now to the inboxes of a key, and reports false if the key has lost bits.
func (o *postOffice) look(key []uint64) bool {
	if o.e.codec.Overflow {
		return false
	}
	o.reader.Unpack(key)
	copy(o.now, o.reader.Slots[o.slot:])
	return true
}

// limit makes those of some keys overfull that have too many letters.
func (o *postOffice) limit(keys []uint64, width int) {
	for ; o.e.mail.Capacity > 0 && len(keys) > 0 && o.look(keys[:width]); keys = keys[width:] {
		inFlight := 0
		for i, content := range o.now {
			inFlight += len(o.boxes[i].contents.Text(uint32(content))) / 4
		}
		if inFlight > o.e.mail.Capacity {
			o.overfill(keys[:width], o.reader.Slots[o.tally])
		}
	}
}

// overfill changes a key that has this tally, and the inboxes in o.now.
func (o *postOffice) overfill(key []uint64, tally uint64) {
	for i, content := range o.now {
		o.boxes[i].mailSlot.Flip(key, content)
	}
	o.e.codec.Flip(key, o.tally, tally^overfull)
}

// unpack gives a run the mail of the unpacked state.
func (o *postOffice) unpack(f *flight) {
	*f = flight{letters: f.letters[:0], crashes: int(o.e.codec.Slots[o.tally] / 2)}
	for i := range o.boxes {
		for _, id := range o.boxes[i].read(nil, o.e.codec.Slots[o.slot+i]) {
			f.letters = append(f.letters, flying{letter: bytes.Clone(o.letter(id))})
		}
	}
}

// pack puts the mail of a run into a key that has none.
func (o *postOffice) pack(f *flight, key []uint64) {
	if capacity := o.e.mail.Capacity; capacity > 0 && len(f.letters) > capacity {
		o.e.codec.Flip(key, o.tally, overfull)
		return
	}
	o.e.codec.Flip(key, o.tally, uint64(2*f.crashes))
	for i := range o.boxes {
		var letters []uint32
		for _, l := range f.letters {
			if l.to() == i {
				letters = append(letters, o.e.letters.ID(l.letter))
			}
		}
		o.e.codec.Flip(key, o.slot+i, o.write(&o.boxes[i], letters))
	}
}
