// Package store keeps the states of a search in flat, pointer-free memory.
//
// A state is a vector of 64-bit slots. Most of their bits never change, so a
// state is stored as a key: a few words with one bit for each slot bit that has
// been seen to vary. Keys are always compared whole.
package store

import (
	"math/bits"
	"sync"
)

// Origin is the first word of the key whose slots are all zero. Every key has
// this bit, so that no key looks like an empty place in a [Set].
const Origin = 1

// A Layout gives each slot bit its position in a key when it first varies.
// Positions are only ever added at the top, so stored keys stay valid.
type Layout struct {
	slots int

	mu       sync.Mutex
	sources  []uint32 // by position: slot*64 + bit
	assigned map[uint32]bool
}

// NewLayout returns a layout for vectors of that many slots.
func NewLayout(slots int) *Layout {
	return &Layout{slots: slots, sources: []uint32{0}, assigned: map[uint32]bool{}}
}

// Width returns the number of words that a key now needs.
func (l *Layout) Width() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return (len(l.sources) + 63) / 64
}

// A Codec is one goroutine's view of a layout. Packing and unpacking cost time
// only for the bits in which two states differ.
type Codec struct {
	// Slots is the vector of the key that was last unpacked.
	Slots []uint64
	// Changed gains a bit for each slot that unpacking changes.
	Changed []uint64
	// Overflow is set when a key was too narrow for a bit, which is then lost.
	Overflow bool

	layout    *Layout
	sources   []uint32
	positions []Places // by slot
	unpacked  []uint64
}

// Codec returns a new view.
func (l *Layout) Codec() *Codec {
	return &Codec{
		Slots:     make([]uint64, l.slots),
		Changed:   make([]uint64, (l.slots+63)/64),
		layout:    l,
		sources:   []uint32{0},
		positions: make([]Places, l.slots),
		unpacked:  []uint64{Origin},
	}
}

// Bits returns how many positions the layout has given out. The codec then knows them all.
func (c *Codec) Bits() int {
	c.catchUp()
	return len(c.sources)
}

// Places holds the position in a key of each bit of a slot, or 0 if it has none.
type Places [64]uint32

// Places returns those of a slot. They fill up as the codec meets new bits.
func (c *Codec) Places(slot int) *Places { return &c.positions[slot] }

// Flip changes key as flipping these bits of the slot changes the vector, and gives
// a place to each that has none.
func (c *Codec) Flip(key []uint64, slot int, flipped uint64) {
	places := &c.positions[slot]
	for ; flipped != 0; flipped &= flipped - 1 {
		bit := bits.TrailingZeros64(flipped) & 63
		if places[bit] == 0 {
			c.assign(uint32(slot*64 + bit))
		}
		if at := places[bit]; int(at>>6) < len(key) {
			key[at>>6] ^= 1 << (at & 63)
		} else {
			c.Overflow = true
		}
	}
}

// Unpack sets Slots to the vector of key.
func (c *Codec) Unpack(key []uint64) {
	for len(c.unpacked) < len(key) {
		c.unpacked = append(c.unpacked, 0)
	}
	for i, old := range c.unpacked {
		word := wordAt(key, i)
		for flipped := word ^ old; flipped != 0; flipped &= flipped - 1 {
			source := c.source(i*64 + bits.TrailingZeros64(flipped))
			c.Slots[source>>6] ^= 1 << (source & 63)
			c.Changed[source>>12] |= 1 << (source >> 6 & 63)
		}
		c.unpacked[i] = word
	}
}

func (c *Codec) source(position int) uint32 {
	if position >= len(c.sources) {
		c.catchUp()
	}
	return c.sources[position]
}

func (c *Codec) assign(source uint32) {
	l := c.layout
	l.mu.Lock()
	if !l.assigned[source] {
		l.assigned[source] = true
		l.sources = append(l.sources, source)
	}
	l.mu.Unlock()
	c.catchUp()
}

// catchUp learns the positions that have been assigned since it last ran.
func (c *Codec) catchUp() {
	c.layout.mu.Lock()
	defer c.layout.mu.Unlock()
	for p := len(c.sources); p < len(c.layout.sources); p++ {
		source := c.layout.sources[p]
		c.sources = append(c.sources, source)
		c.positions[source>>6][source&63] = uint32(p)
	}
}

// Append is append, without the cost of a call for a key of one word.
func Append(keys, key []uint64) []uint64 {
	if len(key) == 1 {
		return append(keys, key[0])
	}
	return append(keys, key...)
}

// Widen returns keys of one width as keys of a greater one.
func Widen(keys []uint64, from, to int) []uint64 {
	wide := make([]uint64, len(keys)/from*to)
	for i := range len(keys) / from {
		copy(wide[i*to:], keys[i*from:][:from])
	}
	return wide
}
