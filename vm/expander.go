package vm

import (
	"math/bits"
	"sync/atomic"

	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/internal/store"
)

// A space is what the expanders of one search have in common.
//
// The slots of a state hold, in order: the memory of the inline part, the state
// number of each cached part, the state of each monitor, and that of the guide.
type space struct {
	*wiring
	audience *audience
	layout   *store.Layout
	locals   []store.Interner // by part
	tree     *store.Tree      // nil while keys are stored as they are
	visited  *store.Set       // nil once the search has ended
	deadlock bool
	oneEnd   bool
	reduce   bool
	rigid    bool // no pointer or slice has been seen to change
	stop     atomic.Bool
	// early is the first fault that any worker has met, with the number of its state. It is
	// known before the search notes it, which a call that hangs may prevent.
	early atomic.Pointer[fault]
}

// An expander finds the successors of states. Each worker has its own.
type expander struct {
	*space
	in      *instance
	codec   *store.Codec
	solo    *inline
	parts   []*cached // nil for the inline part
	cached  []*cached // those that are not nil
	rulings []map[rulingKey]ruling
	extra   int // the slot of the first monitor

	alone bool // the inline part is all that there is

	// What the rows of the cached parts say of the state being expanded.
	bySlot  []*cached
	width   int                        // of the keys that flips are for; -1 at first, and 0 if they are too wide
	flips   [][]uint64                 // by part
	blocks  []uint64                   // sorted by the word of an action set that they belong to
	entries []struct{ first, end int } // by word

	reducer *reducer
	folder  *store.Folder
	fired   []bool // by action

	number  int // of the state being expanded
	wide    successors
	sieve   sieve
	folded  [1]uint64
	blocked bitset
	branch  branch
	base    []uint64
	repeats repeater
}

type rulingKey struct{ state, action int }

// maxRulings bounds how many answers of one monitor a worker remembers.
const maxRulings = 1 << 20

// newExpander is given an instance that has not been started.
func newExpander(sp *space, in *instance) *expander {
	e := &expander{space: sp, in: in, parts: make([]*cached, len(in.parts)), blocked: make(bitset, len(sp.absent))}
	repeats := &e.repeats
	if in.net.Trusted {
		repeats = nil
	}
	for i, c := range in.parts {
		s := newStepper(in, i, &sp.stop, repeats)
		if blocks, ok := sp.inlined(i, c); ok && in.net.Reorder == nil {
			e.solo = newInline(s, sp.wiring, blocks)
			e.extra = e.solo.slots()
			continue
		}
		e.parts[i] = newCached(s, sp.wiring, i, e.extra, &sp.locals[i], !sp.lonely())
		e.cached = append(e.cached, e.parts[i])
		e.extra++
	}
	for range sp.audience.monitors {
		e.rulings = append(e.rulings, map[rulingKey]ruling{})
	}
	if sp.layout == nil {
		sp.layout = store.NewLayout(e.guideSlot() + 1)
	}
	e.codec = sp.layout.Codec()
	if e.solo != nil {
		e.solo.use(e.codec)
	}
	e.alone = e.solo != nil && sp.lonely() && sp.routes == nil
	e.arrange()
	e.fired = make([]bool, len(sp.actions))
	if sp.reduce {
		e.reducer = newReducer(e)
	}
	return e
}

// inlined returns a part's memory, if that is to be its state.
func (sp *space) inlined(part int, c Component) ([]heap.Block, bool) {
	switch {
	case part > 0 || sp.components != 1:
		return nil, false
	case sp.rigid:
		return c.Data().Rigid()
	}
	return c.Data().Plain()
}

// lonely reports whether a state is just that of one part, which no cache can help.
func (sp *space) lonely() bool {
	return len(sp.actionOf) == 1 && len(sp.audience.monitors) == 0 && sp.audience.guide == nil
}

// arrange lays out what update fills in.
func (e *expander) arrange() {
	e.width, e.flips, e.bySlot = -1, make([][]uint64, len(e.parts)), make([]*cached, len(e.codec.Slots))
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

func (e *expander) guideSlot() int { return e.extra + len(e.rulings) }

// expand appends the successors of a state. Those of the origin, whose parts have
// not started, are the initial states. If the codec overflows, they are wrong.
func (e *expander) expand(from []uint64, origin bool, out *successors) (err error) {
	e.codec.Unpack(from)
	if origin {
		if e.solo != nil {
			e.solo.load()
		}
		_, err = e.fire(&e.start, from, nil, out)
	} else {
		err = e.advance(from, out)
	}
	if e.solo != nil && e.solo.reshaped {
		e.solo.reshaped, err = false, errReshaped
	}
	out.ends = append(out.ends, len(out.keys)/len(from))
	return err
}

func (e *expander) advance(from []uint64, out *successors) (err error) {
	if v, err := e.enter(len(from)); v != nil || err != nil {
		out.failState(v)
		e.notice(out)
		return err
	}
	if (e.deadlock || e.oneEnd) && (e.alone && len(e.solo.enabled) == 0 || !e.alone && e.stuck(e.blocked)) {
		e.loadAll()
		if v := e.in.deadlock(); v == nil {
			out.rested++
		} else if e.deadlock {
			out.failState(v)
			e.notice(out)
		}
	}
	before := out.transitions
	switch {
	case e.alone:
		err = e.fireAlone(from, out)
	case e.ambiguous:
		err = e.fireDistinct(from, out)
	default:
		err = e.fireSome(from, out)
	}
	if err != nil || e.in.net.AtEnd == nil || out.transitions > before {
		return err
	}
	e.loadAll()
	v, err := e.in.ask(e.in.net.AtEnd)
	out.failState(v)
	return err
}

// notice is called when the state being expanded may have added a fault.
func (e *expander) notice(out *successors) {
	if n := len(out.faults); n > 0 && out.faults[n-1].from == len(out.ends) && e.early.Load() == nil {
		f := out.faults[n-1]
		f.from = e.number
		e.early.CompareAndSwap(nil, &f)
	}
}

// enter finds the blocked actions of the unpacked state, or a broken invariant.
func (e *expander) enter(width int) (*Violation, error) {
	if e.solo != nil {
		if v, err := e.solo.enter(); v != nil || err != nil {
			return v, err
		}
	}
	if !e.alone {
		if v, err := e.update(width); v != nil || err != nil {
			return v, err
		}
		blocked := e.blocked
		copy(blocked, e.absent)
		if e.solo != nil {
			e.solo.block(blocked)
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
	if e.in.net.Check == nil {
		return nil, nil
	}
	e.loadAll()
	v, err := e.in.ask(e.in.net.Check)
	if err != nil || e.in.net.Trusted {
		return v, err
	}
	if e.solo != nil && e.solo.changed() {
		return nil, e.solo.impure(e.solo.load)
	}
	for _, p := range e.cached {
		if !p.hasData {
			continue
		}
		if err := p.unchanged(p.rows[p.at].text); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// update looks up the row of each cached part that has changed since the last state.
// A part with a broken invariant stays marked as changed.
func (e *expander) update(width int) (*Violation, error) {
	changed := bitset(e.codec.Changed)
	if width > widest {
		width = 0 // such keys are folded, which costs more than flips could save
	}
	if width != e.width {
		e.width = width
		for _, p := range e.cached {
			p.flips = make([]uint64, len(p.moves)*width)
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
			e.flips[p.part] = p.flips[at*p.labels*width:]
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

// load puts any state into the data of every part, behind the caches' backs.
func (e *expander) load(key []uint64) {
	e.codec.Unpack(key)
	if e.solo != nil {
		e.solo.load()
	}
	for _, p := range e.cached {
		p.data.Load(p.states.Text(uint32(e.codec.Slots[p.slot])))
	}
}

// forget is called when the instance has been used behind the expander's back.
func (e *expander) forget() {
	for _, p := range e.cached {
		p.loaded, p.surveyed = 0, 0
	}
}
