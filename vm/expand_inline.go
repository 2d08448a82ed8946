package vm

import (
	"encoding/binary"
	"errors"

	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/internal/store"
)

// errReshaped says that a step has changed a pointer or a slice of the inline part.
var errReshaped = errors.New("the data has changed its shape")

// An inline part is the only component of its network, and its data keeps its shape.
// No cache could help it, so its memory is itself the state: after a step, the bits
// that changed are flipped in the key and flipped back in memory.
type inline struct {
	words    []word
	bytes    []octet   // of blocks that are shorter than a word
	sections *sections // nil if its memory is all
	codec    *store.Codec
	actions  []int  // by label
	all      bitset // the same, as a set
	branches []bool // by label: it has failed or made a choice
	state    []byte // the saved form of the state being expanded, when it is needed
	reshaped bool
	restored bool // by the Save of a deltaSaver, since its last Load
	delta    []uint64

	batcher
	stepper
}

// A word is eight bytes of the data, and a slot of the search state. The slot
// holds the difference from the data as it was built.
type word struct {
	at      *[8]byte
	held    uint64 // its bytes in the loaded state
	places  *store.Places
	mask    uint64 // its values, less the bytes of the word before
	shape   uint64 // what must not change
	built   uint64
	overlap uint8 // how many bits it has in common with the word before
}

type octet struct {
	at          *byte
	places      *store.Places
	built, held byte
	isShape     bool
}

// newInline is called while the data is as it was built.
func newInline(s stepper, w *wiring, blocks []heap.Block, sections *sections) *inline {
	p := &inline{stepper: s, actions: w.actionOf[0], all: make(bitset, len(w.absent)), branches: make([]bool, len(w.actionOf[0]))}
	p.Batcher, _ = s.Component.(Batcher)
	p.quota, p.alone = make([]uint32, len(p.actions)), make([]bool, len(p.actions))
	for _, action := range w.actionOf[0] {
		p.all.set(action)
	}
	for _, b := range blocks {
		if len(b.Memory) < 8 {
			for i, mask := range b.Mask {
				if mask|b.Shape[i] != 0 {
					p.bytes = append(p.bytes, octet{at: &b.Memory[i], built: b.Memory[i], isShape: mask == 0})
				}
			}
			continue
		}
		for i := 0; i < len(b.Memory); i += 8 {
			start := min(i, len(b.Memory)-8)
			w := word{at: (*[8]byte)(b.Memory[start:]), overlap: uint8(8 * (i - start))}
			own := ^uint64(0) << w.overlap
			w.mask, w.shape = binary.LittleEndian.Uint64(b.Mask[start:])&own, binary.LittleEndian.Uint64(b.Shape[start:])&own
			w.built = binary.LittleEndian.Uint64(w.at[:]) & (w.mask | w.shape)
			p.words = append(p.words, w)
		}
	}
	if sections != nil {
		sections.first, p.sections = p.slots(), sections
	}
	return p
}

func (p *inline) slots() int {
	if p.sections != nil {
		return p.sections.first + p.sections.all.Len()
	}
	return len(p.words) + len(p.bytes)
}

func (p *inline) use(codec *store.Codec) {
	p.codec = codec
	if p.sections != nil {
		p.sections.use(codec)
	}
	for i := range p.words {
		p.words[i].places = codec.Places(i)
	}
	for i := range p.bytes {
		p.bytes[i].places = codec.Places(len(p.words) + i)
	}
}

// load puts the unpacked state into the data. The pointers that it writes need no
// barrier: they are those of the build, whose targets the data keeps alive.
func (p *inline) load() {
	slots := p.codec.Slots
	for i := range p.words {
		w := &p.words[i]
		w.held = slots[i] ^ w.built
		if w.overlap > 0 {
			w.held |= p.words[i-1].held >> (64 - w.overlap)
		}
		binary.LittleEndian.PutUint64(w.at[:], w.held)
	}
	for i := range p.bytes {
		b := &p.bytes[i]
		b.held = byte(slots[len(p.words)+i]) ^ b.built
		*b.at = b.held
	}
	if p.sections != nil {
		p.sections.load(slots)
	}
}

// changed reports whether the data differs from the loaded state.
func (p *inline) changed() bool {
	var flipped uint64
	for i := range p.words {
		w := &p.words[i]
		flipped |= (binary.LittleEndian.Uint64(w.at[:]) ^ w.held) & (w.mask | w.shape)
	}
	for _, b := range p.bytes {
		flipped |= uint64(*b.at ^ b.held)
	}
	return flipped != 0 || p.sections != nil && p.sections.changed()
}

// collect moves the data's changes into key, and so restores the loaded state.
func (p *inline) collect(key []uint64) {
	for i := range p.words {
		w := &p.words[i]
		if flipped := binary.LittleEndian.Uint64(w.at[:]) ^ w.held; flipped != 0 {
			p.codec.Flip(key, i, flipped&w.mask)
			p.reshaped = p.reshaped || flipped&w.shape != 0
			binary.LittleEndian.PutUint64(w.at[:], w.held)
		}
	}
	for i := range p.bytes {
		if b := &p.bytes[i]; *b.at != b.held {
			p.reshaped = p.reshaped || b.isShape
			if !b.isShape {
				p.codec.Flip(key, len(p.words)+i, uint64(*b.at^b.held))
			}
			*b.at = b.held
		}
	}
	if p.sections != nil && !p.sections.collect(key) {
		p.reshaped = true
	}
}

// saved returns the state that the data holds. Saving data of its own shape cannot fail.
func (p *inline) saved() []byte {
	p.state, _ = p.data.Save(p.state[:0])
	return p.state
}

// enter loads and inspects the unpacked state.
func (p *inline) enter() (*Violation, error) {
	p.load()
	if p.due(inspecting) {
		if err := p.repeat(p.saved(), inspecting); err != nil {
			return nil, err
		}
	}
	fault, err := p.inspect()
	if err == nil && p.changed() {
		return nil, p.impure(p.load)
	}
	return fault, err
}

// block adds the actions that the part cannot take.
func (p *inline) block(blocked bitset) {
	for i, word := range p.all {
		blocked[i] |= word
	}
	for _, label := range p.enabled {
		blocked.clear(p.actions[label])
	}
}

// take takes a label. If the step simply leads to one state, take turns key into
// that state's key. Otherwise it returns the outcomes, as the bits to flip in the key.
func (p *inline) take(label int, key []uint64) (*outcomes, error) {
	if p.due(label) {
		if err := p.repeat(p.saved(), label); err != nil {
			return nil, err
		}
	}
	p.in.step.rewind()
	if label == starting || !p.branches[label] {
		err := p.in.take(p.Component, label)
		if err == nil && p.in.step.drawn == 0 {
			p.collect(key)
			return nil, nil
		}
		if _, err := asViolation(err); err != nil && !errors.Is(err, ErrPrune) {
			return nil, err
		}
		p.load()
		if label != starting {
			p.branches[label] = true
		}
	}
	p.delta = append(p.delta[:0], key...)
	p.restored = false
	err := p.explore(deltaSaver{p}, nil, label, &p.got)
	deltaSaver{p}.Load(nil)
	return &p.got, err
}

// A deltaSaver saves an inline part as its difference from the loaded state.
type deltaSaver struct{ *inline }

func (f deltaSaver) Save(text []byte) ([]byte, error) {
	clear(f.delta)
	f.collect(f.delta)
	f.restored = true
	for _, word := range f.delta {
		text = binary.LittleEndian.AppendUint64(text, word)
	}
	return text, nil
}

func (f deltaSaver) Load([]byte) {
	if !f.restored {
		f.load()
	}
	f.restored = false
}
