package vm

import (
	"math/bits"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
	"github.com/proviso-go/proviso/vm/internal/tuning"
)

// A cached part has numbered states, and remembers the moves of each, so that its
// code runs once for a local state and not once for each state of the network.
// A move is found only when the whole network is first able to make it.
type cached struct {
	// The cache is direct-mapped: state id has row id&mask.
	rows   []row
	moves  []move   // by row and label
	deltas []uint64 // by row, label and word of a key: what a move changes in it, if known
	blocks []uint64 // by row and entry of words: the actions that the part cannot take
	mask   uint32
	at     int // the row of the state being expanded

	part, slot int
	entries    []int // where the expander keeps its blocks for each of the words
	labels     int
	words      []int  // the words of an action set in which the part's actions lie
	wordBit    []int  // by label: 64 times its entry in words, plus its bit
	own        bitset // by entry of words: all its actions
	hasData    bool   // beyond its bookkeeping, so that an invariant could change it
	property   bool
	states     *store.Interner
	space      *space

	loaded, inspected uint32 // the id, plus one, that the data holds, and that Enabled last saw
	stepper

	noted [][]int // by row, if the part has many labels: those whose moves may not be disabled
}

type row struct {
	tag      uint32 // the state's id, plus one
	text     []byte
	fault    *Violation
	branches []branch
}

// A move is the number of the one state that it leads to, plus two; or the
// complement of its index in the row's branches; or one of these.
type move int32

const (
	disabled move = iota
	untried
	firstState
)

// A branch is a move with several outcomes, or a failing one.
type branch struct {
	next   []uint32
	posted [][]uint32 // the letters that go with each next state; nil if none has any
	faults []*Violation
	pruned bool
}

func newCached(s stepper, sp *space, part, slot int, remember bool) *cached {
	w := sp.wiring
	p := &cached{stepper: s, part: part, slot: slot, labels: len(w.actionOf[part]), property: part >= w.components, states: &sp.locals[part], space: sp}
	p.hasData = (s.in.net.Check != nil || s.in.net.Conditions != nil) && s.data.HasFields()
	entries := map[int]int{}
	for _, action := range w.actionOf[part] {
		if p.property {
			break
		}
		entry, ok := entries[action/64]
		if !ok {
			entry, entries[action/64] = len(p.words), len(p.words)
			p.words = append(p.words, action/64)
		}
		p.wordBit = append(p.wordBit, entry*64+action%64)
	}
	p.own = make(bitset, len(p.words))
	for _, bit := range p.wordBit {
		p.own.set(bit)
	}
	if remember {
		p.mask = 1<<bits.Len(uint(tuning.CacheWords/(8+2*p.labels+len(p.words)))/2) - 1
	}
	return p
}

// fill computes the row of a state. Keys have the given width.
func (p *cached) fill(id uint32, width int) error {
	for len(p.rows) <= p.at {
		p.rows = append(p.rows, row{})
		p.moves = append(p.moves, make([]move, p.labels)...)
		p.deltas = append(p.deltas, make([]uint64, p.labels*width)...)
		p.blocks = append(p.blocks, make([]uint64, len(p.words))...)
		if p.labels > tuning.ManyLabels {
			p.noted = append(p.noted, nil)
		}
	}
	r := &p.rows[p.at]
	*r = row{text: p.states.Text(id)}
	if p.due(inspecting) {
		p.loaded = 0
		if err := p.repeat(r.text, inspecting); err != nil {
			return err
		}
	}
	p.load(id)
	var err error
	if r.fault, err = p.inspect(); err != nil {
		return err
	}
	p.inspected = id + 1
	if p.repeats != nil {
		if err := p.unchanged(r.text); err != nil {
			return err
		}
	}

	moves, blocks := p.moves[p.at*p.labels:][:p.labels], bitset(p.blocks[p.at*len(p.words):][:len(p.words)])
	deltas := p.deltas[p.at*p.labels*width:][:p.labels*width]
	if p.noted == nil {
		clear(moves)
		clear(deltas)
	} else {
		for _, label := range p.noted[p.at] {
			moves[label] = disabled
			clear(deltas[label*width:][:width])
		}
		p.noted[p.at] = append(p.noted[p.at][:0], p.enabled...)
	}
	copy(blocks, p.own)
	for _, label := range p.enabled {
		moves[label] = untried
		if !p.property {
			blocks.clear(p.wordBit[label])
		}
	}
	r.tag = id + 1
	return nil
}

// load puts a state into the data.
func (p *cached) load(id uint32) {
	if p.loaded != id+1 {
		p.data.Load(p.text(id))
		p.loaded = id + 1
	}
}

// text returns a state, which mostly has a row.
func (p *cached) text(id uint32) []byte {
	if at := int(id & p.mask); at < len(p.rows) && p.rows[at].tag == id+1 {
		return p.rows[at].text
	}
	return p.states.Text(id)
}

// resolve returns the outcomes of a label from the state being expanded, and
// remembers them. They are valid until the next call.
func (p *cached) resolve(id uint32, label int, b *branch) error {
	m := &p.moves[p.at*p.labels+label]
	r := &p.rows[p.at]
	p.load(id)
	if *m == disabled {
		*b = branch{next: b.next[:0], faults: []*Violation{refusal(p.Component, label)}}
		if p.noted != nil && p.mask != 0 {
			p.noted[p.at] = append(p.noted[p.at], label)
		}
	} else {
		if p.inspected != id+1 {
			if _, err := p.inspect(); err != nil {
				return err
			}
			p.inspected = id + 1
			if !slices.Contains(p.enabled, label) {
				return p.unrepeatable("its guards give different answers")
			}
		}
		if err := p.run(id, r.text, label, b); err != nil {
			return err
		}
	}
	switch {
	case p.mask == 0 || p.in.step.receivers != nil:
	case len(b.next) == 1 && b.faults == nil && b.posted == nil:
		*m = move(b.next[0]) + firstState
	default:
		*m = ^move(len(r.branches))
		r.branches = append(r.branches, branch{next: slices.Clone(b.next), posted: b.posted, faults: b.faults})
	}
	return nil
}

// run takes a label from the state that the data holds.
func (p *cached) run(id uint32, from []byte, label int, b *branch) error {
	p.loaded = 0
	if p.due(label) {
		if err := p.repeat(from, label); err != nil {
			return err
		}
	}
	if err := p.explore(p.data, from, label, &p.got); err != nil {
		return err
	}
	if err := p.reorder(from, label); err != nil {
		return err
	}
	*b = branch{next: b.next[:0], faults: p.got.faults, pruned: p.got.pruned}
	if p.got.stays && label != starting {
		p.loaded = id + 1
		if len(p.got.ends) == 1 && p.space.mail == nil {
			b.next = append(b.next, id)
			return nil
		}
	}
	if p.space.mail != nil {
		p.space.split(&p.got, p.states, b)
		return nil
	}
	// The next label needs the state again, and loading it hides the wait for the table's memory.
	if p.mask == 0 && label != starting && label != p.enabled[len(p.enabled)-1] {
		for i := range p.got.ends {
			p.states.Prefetch(p.got.state(i))
		}
		p.load(id)
	}
	for i := range p.got.ends {
		b.next = append(b.next, p.states.ID(p.got.state(i)))
	}
	return nil
}

// start returns the part's initial states. The state before them gets no number, which
// would cost many parts a bit.
func (p *cached) start(b *branch) error {
	built := p.in.built[p.part]
	p.data.Load(built)
	p.inspected = 0
	return p.run(0, built, starting, b)
}

// fireCached takes the enabled actions of a network of cached parts. A known move
// has a delta: the bits in which the successor's key differs, so that a step is one XOR for
// each party. Steps with several outcomes, or that a monitor hears, are left to fire.
func (e *expander) fireCached(from []uint64, out *successors) error {
	width, rows := len(from), e.deltas
	for i, word := range e.blocked {
		for free := ^word; free != 0; free &= free - 1 {
			a := &e.actions[i*64+bits.TrailingZeros64(free)]
			delta, known := uint64(0), a.cacheable
			for _, p := range a.parties {
				f := rows[p.part][p.label*width]
				delta, known = delta^f, known&f
			}
			if known == 0 {
				if _, err := e.fire(a, from, nil, out); err != nil {
					return err
				}
				e.noteDeltas(a, width)
				continue
			}
			delta &^= knownDelta
			out.keys = append(out.keys, from[0]^delta)
			for w := 1; w < width; w++ {
				var f uint64
				for _, p := range a.parties {
					f ^= rows[p.part][p.label*width+w]
				}
				out.keys = append(out.keys, from[w]^f)
				delta |= f
			}
			out.transitions++
			if out.detailed {
				out.actions = append(out.actions, a)
			} else if delta == 0 {
				out.keys = out.keys[:len(out.keys)-width]
			} else if out.caused {
				out.causes = append(out.causes, cause(a.index+1))
			}
		}
	}
	return nil
}

// knownDelta marks the first word of a move's delta. It is the one bit of a key that
// never changes.
const knownDelta = store.Origin

// noteDeltas works out the deltas of the moves that fire has just found.
func (e *expander) noteDeltas(a *action, width int) {
	if a.cacheable == 0 || e.codec.Overflow {
		return
	}
	for _, party := range a.parties {
		p := e.parts[party.part]
		if m, delta := p.moves[p.at*p.labels+party.label], e.deltas[party.part][party.label*width:][:width]; m >= firstState && delta[0] == 0 {
			e.codec.Flip(delta, p.slot, e.codec.Slots[p.slot]^uint64(m-firstState))
			delta[0] |= knownDelta
			if e.codec.Overflow {
				clear(delta)
			}
		}
	}
}
