package vm

import (
	"math/bits"
	"sync/atomic"

	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/internal/store"
	"github.com/proviso-go/proviso/vm/internal/tuning"
)

// A space is what the expanders of one search have in common.
//
// The slots of a state hold, in order: the memory of the inline part, the state
// number of each cached part, the mail, the state of each monitor, that of the guide,
// and the node of a formula's automaton.
type space struct {
	*wiring
	listeners *listenerSet
	claim     *claim // nil without a formula
	layout    *store.Layout
	locals    []store.Interner // by part
	inboxes   []store.Interner // by component
	sections  []store.Interner // of the inline part
	letters   *store.Interner
	tree      *store.Tree // nil while keys are stored as they are
	visited   *store.Set  // nil once the search has ended
	asleep    bitset      // by cause; nil while no action sleeps
	deadlock  bool
	oneEnd    bool
	reduce    bool
	shape     shape
	stop      atomic.Bool

	members    []int
	swaps      []swap // nil without symmetry
	asymmetric string // why the model's symmetry is of no use
	disorder   string // why it is of little
	// firstFault is the first fault that any worker has met, with the number of its state. It is
	// known before the search notes it, which a call that hangs may prevent.
	firstFault atomic.Pointer[fault]
}

// An expander is the successor function on keys. Each worker has its own.
type expander struct {
	*space
	in      *instance
	codec   *store.Codec
	inline  *inline
	parts   []*cached // nil for the inline part
	cached  []*cached // those that are not nil
	answers []map[answerKey]monitorAnswer
	extra   int // the slot of the first monitor

	inlineOnly bool // the inline part is all that there is

	// What the rows of the cached parts say of the state being expanded.
	bySlot  []*cached
	width   int                        // of the keys that the deltas are for; -1 at first, and 0 if they are too wide
	deltas  [][]uint64                 // by part
	blocks  []uint64                   // sorted by the word of an action set that they belong to
	entries []struct{ first, end int } // by word

	tables   *tables
	reducer  *reducer
	tracker  *tracker // nil without a formula
	examiner *examiner
	office   *postOffice // nil without mail
	symmetry *symmetry   // nil while successors are given as they are
	cut      bool        // a constraint cuts off the state being expanded
	folder   *store.Folder
	fired    []bool // by action

	oddities

	number  int   // of the state being expanded
	cause   cause // the same
	awake   bitset
	wide    successors
	dedup   deduplicator
	folded  [1]uint64
	blocked bitset
	branch  branch
	base    []uint64
	repeats repeater
}

// unnumbered is the number of a state that the search for cycles expands.
const unnumbered = -2

type answerKey struct{ state, action int }

// maxAnswers bounds how many answers of one monitor a worker remembers.
const maxAnswers = 1 << 20

// newExpander is given an instance that has not been started.
func newExpander(sp *space, in *instance) *expander {
	e := &expander{space: sp, in: in, parts: make([]*cached, len(in.parts)), blocked: make(bitset, len(sp.absent))}
	repeats := &e.repeats
	if in.net.Trusted {
		repeats = nil
	}
	for i, c := range in.parts {
		s := newStepper(in, i, &sp.stop, repeats)
		if blocks, sections, ok := sp.inlined(i, c); ok && in.net.Reorder == nil {
			e.inline = newInline(s, sp.wiring, blocks, sections)
			e.extra = e.inline.slots()
			continue
		}
		e.parts[i] = newCached(s, sp, i, e.extra, !sp.singlePart())
		e.cached = append(e.cached, e.parts[i])
		e.extra++
	}
	firstInbox := e.extra
	if sp.mail != nil {
		e.extra += len(sp.mail.Boxes) + 1
	}
	for range sp.listeners.monitors {
		e.answers = append(e.answers, map[answerKey]monitorAnswer{})
	}
	if sp.layout == nil {
		slots := e.guideSlot() + 1
		if sp.claim != nil {
			slots++
		}
		sp.layout = store.NewLayout(slots)
	}
	e.codec = sp.layout.Codec()
	if e.inline != nil {
		e.inline.use(e.codec)
	}
	e.inlineOnly = e.inline != nil && sp.singlePart() && sp.routes == nil
	e.arrange()
	e.oddities = newOddities(sp.wiring)
	e.fired = make([]bool, len(sp.actions))
	if sp.mail != nil {
		e.office = newPostOffice(e, firstInbox)
	}
	if sp.swaps != nil {
		e.symmetry = newSymmetry(e)
	}
	e.examiner = newExaminer(e)
	if sp.reduce {
		e.reducer = newReducer(e)
	}
	if sp.claim != nil {
		e.tracker = newTracker(e)
	}
	return e
}

// A shape is what a search takes the data of a component that is alone to be like. Each is more
// general and slower than the one before.
type shape uint8

const (
	rigid     shape = iota // its pointers and slices stay as they are
	sectional              // no object that a step has made is reached from two of its variables
	shapeless
)

// inlined returns a part's memory and the rest of its data, if those are to be its state.
func (sp *space) inlined(part int, c Component) ([]heap.Block, *sections, bool) {
	if part > 0 || sp.components != 1 || sp.mail != nil {
		return nil, nil, false
	}
	if sp.shape == rigid {
		if blocks, ok := c.Data().Rigid(); ok {
			return blocks, nil, true
		}
		sp.shape = sectional
	}
	if blocks, plain := c.Data().Plain(); plain || sp.shape == shapeless {
		return blocks, nil, plain
	}
	blocks, all, ok := c.Data().Sections(func(i int) heap.Numbering { return &sp.sections[i] })
	return blocks, &sections{all: all}, ok
}

// singlePart reports whether a state is just that of one part, which no cache can help.
func (sp *space) singlePart() bool {
	return len(sp.actionOf) == 1 && sp.mail == nil && len(sp.listeners.monitors) == 0 && sp.listeners.guide == nil
}

// arrange lays out what update fills in.
func (e *expander) arrange() {
	e.width = -1
	e.deltas = make([][]uint64, len(e.parts))
	e.bySlot = make([]*cached, len(e.codec.Slots))
	e.entries = make([]struct{ first, end int }, len(e.blocked))
	for _, p := range e.cached {
		for _, word := range p.words {
			e.entries[word].end++
		}
	}
	total := 0
	for word, count := range e.entries {
		e.entries[word].first, e.entries[word].end = total, total
		total += count.end
	}
	e.blocks = make([]uint64, total)
	for _, p := range e.cached {
		e.bySlot[p.slot] = p
		for _, word := range p.words {
			p.entries = append(p.entries, e.entries[word].end)
			e.entries[word].end++
		}
	}
}

func (e *expander) guideSlot() int { return e.extra + len(e.answers) }

// expand appends the successors of a state. Those of the origin, whose parts have
// not started, are the initial states. If the codec overflows, they are wrong.
func (e *expander) expand(from []uint64, origin bool, out *successors) (err error) {
	e.codec.Unpack(from)
	first := len(out.keys)
	if origin {
		if e.inline != nil {
			e.inline.load()
		}
		if e.tracks() {
			err = e.tracker.begin(from, out)
		} else {
			_, err = e.fire(&e.start, from, nil, out)
		}
	} else {
		err = e.advance(from, out)
	}
	if e.symmetry != nil && err == nil {
		err = e.symmetry.finish(out.keys[first:], len(from), origin)
	}
	if e.inline != nil && e.inline.reshaped {
		e.inline.reshaped, err = false, errReshaped
	}
	out.ends = append(out.ends, len(out.keys)/len(from))
	return err
}

func (e *expander) advance(from []uint64, out *successors) (err error) {
	if v, err := e.enter(len(from)); v != nil || err != nil {
		out.failState(v)
		e.noteFirstFault(out)
		return err
	}
	if e.cut {
		return e.stopShort(out)
	}
	if (e.deadlock || e.oneEnd) && (e.inlineOnly && len(e.inline.enabled) == 0 || !e.inlineOnly && e.stuck(e.blocked)) {
		e.loadAll()
		if v := e.in.deadlock(); v == nil {
			out.rested++
		} else if e.deadlock {
			out.failState(v)
			e.noteFirstFault(out)
		}
	}
	before := out.transitions
	if e.tracks() {
		err = e.tracker.advance(from, out)
	} else {
		err = e.fireModel(from, out)
	}
	if err != nil || e.in.net.AtEnd == nil || out.transitions > before {
		return err
	}
	e.loadAll()
	v, err := e.in.ask(e.in.net.AtEnd)
	out.failState(v)
	return err
}

// stopShort is the rest of advance for a state that a constraint cuts off. A run does not end
// there, so only a formula that is already violated counts.
func (e *expander) stopShort(out *successors) error {
	out.uncounted++
	if !e.tracks() {
		return nil
	}
	t := e.tracker
	t.steps.reset()
	v, err := t.evaluate()
	if v == nil && err == nil && t.mode == following && t.rows.Row(int(e.codec.Slots[t.slot]), t.values).Doomed {
		v = e.claim.violation
	}
	out.failState(v)
	e.noteFirstFault(out)
	return err
}

// fireModel appends the successors that the model has, whatever a formula says.
func (e *expander) fireModel(from []uint64, out *successors) error {
	switch {
	case e.inlineOnly:
		return e.fireInline(from, out)
	case e.cause != 0:
		return e.fireAwake(from, out)
	case e.ambiguous:
		return e.fireDistinct(from, out)
	}
	return e.fireSome(from, out)
}

// noteFirstFault sets the search's first fault, if the state being expanded has just added it.
func (e *expander) noteFirstFault(out *successors) {
	if n := len(out.faults); n > 0 && out.faults[n-1].from == len(out.ends) && e.number != unnumbered && e.firstFault.Load() == nil {
		f := out.faults[n-1]
		f.from = e.number
		e.firstFault.CompareAndSwap(nil, &f)
	}
}

// enter finds the blocked actions of the unpacked state, or a broken invariant.
func (e *expander) enter(width int) (*Violation, error) {
	e.cut = true // until it has passed its tests
	if e.inline != nil {
		if v, err := e.inline.enter(); v != nil || err != nil {
			return v, err
		}
	}
	if !e.inlineOnly {
		if v, err := e.update(width); v != nil || err != nil {
			return v, err
		}
		blocked := e.blocked
		copy(blocked, e.absent)
		if e.inline != nil {
			e.inline.block(blocked)
		}
		for word, entries := range e.entries {
			set := blocked[word]
			for _, block := range e.blocks[entries.first:entries.end] {
				set |= block
			}
			blocked[word] = set
		}
		e.prioritise(blocked)
	}
	if e.examiner.test == nil && e.office == nil {
		e.cut = false
		return nil, nil
	}
	cut, v, err := e.examiner.examine()
	e.cut = cut || v != nil
	if e.cut || err != nil || e.office == nil {
		return v, err
	}
	return nil, e.office.enter()
}

// test calls a test that reads some of the cached parts, or the inline one, and must not change them.
func (e *expander) test(test func() error, reads []*cached) (*Violation, error) {
	return e.testAt(test, reads, e.codec.Slots)
}

// testAt is test for the local states in any slots.
func (e *expander) testAt(test func() error, reads []*cached, slots []uint64) (*Violation, error) {
	for _, p := range reads {
		p.load(uint32(slots[p.slot]))
	}
	v, err := e.in.ask(test)
	if err != nil || e.in.net.Trusted {
		return v, err
	}
	if e.inline != nil && e.inline.changed() {
		return nil, e.inline.impure(e.inline.load)
	}
	for _, p := range reads {
		if !p.hasData {
			continue
		}
		if err := p.unchanged(p.text(uint32(slots[p.slot]))); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// update looks up the row of each cached part that has changed since the last state.
// A part with a broken invariant stays marked as changed.
func (e *expander) update(width int) (*Violation, error) {
	changed := bitset(e.codec.Changed)
	if width > tuning.Widest {
		width = 0 // such keys are folded, which costs more than deltas could save
	}
	if width != e.width {
		e.width = width
		for _, p := range e.cached {
			p.deltas = make([]uint64, len(p.moves)*width)
			changed.set(p.slot)
		}
	}
	for i, word := range changed {
		for ; word != 0; word &= word - 1 {
			slot := i*64 + bits.TrailingZeros64(word)
			p := e.bySlot[slot]
			if p == nil {
				continue
			}
			id := uint32(e.codec.Slots[slot])
			at := int(id & p.mask)
			p.at = at
			if at >= len(p.rows) || p.rows[at].tag != id+1 {
				if err := p.fill(id, width); err != nil {
					return nil, err
				}
			}
			if v := p.rows[at].fault; v != nil {
				return v, nil
			}
			e.deltas[p.part] = p.deltas[at*p.labels*width:]
			for j, entry := range p.entries {
				e.blocks[entry] = p.blocks[at*len(p.entries)+j]
			}
		}
		changed[i] = 0
	}
	return nil, nil
}

// loadAll puts the state being expanded into the data of every part.
func (e *expander) loadAll() {
	for _, p := range e.cached {
		p.load(uint32(e.codec.Slots[p.slot]))
	}
}

// load puts any state into the data of every part, which the caches do not notice.
func (e *expander) load(key []uint64) {
	e.codec.Unpack(key)
	if e.inline != nil {
		e.inline.load()
	}
	for _, p := range e.cached {
		p.data.Load(p.states.Text(uint32(e.codec.Slots[p.slot])))
	}
}

// forget tells the caches that something else has changed the data of the instance.
func (e *expander) forget() {
	for _, p := range e.cached {
		p.loaded, p.inspected = 0, 0
	}
}
