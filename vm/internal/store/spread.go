package store

import "math/bits"

// A Spreader is [Codec.Flip] for one slot that holds the number of something. Two numbers differ in
// half their bits, and how many the processor cannot predict. So it looks up six bits at a time.
type Spreader struct {
	codec  *Codec
	slot   int
	known  uint64 // the bits that the tables have
	wide   bool   // one of those lies in the second word of a key
	tables [3][64][2]uint64
}

// Spreader returns one for a slot.
func (c *Codec) Spreader(slot int) *Spreader { return &Spreader{codec: c, slot: slot} }

// Flip changes key as flipping these bits of the slot changes the vector.
func (s *Spreader) Flip(key []uint64, flipped uint64) {
	if flipped&^s.known != 0 || s.wide && len(key) == 1 {
		s.learn(key, flipped)
		return
	}
	low, middle, high := &s.tables[0][flipped&63], &s.tables[1][flipped>>6&63], &s.tables[2][flipped>>12&63]
	key[0] ^= low[0] ^ middle[0] ^ high[0]
	if s.wide {
		key[1] ^= low[1] ^ middle[1] ^ high[1]
	}
}

// learn leaves a flip to the codec, and adds the bits that the tables have room for.
func (s *Spreader) learn(key []uint64, flipped uint64) {
	s.codec.Flip(key, s.slot, flipped)
	for rest := flipped &^ s.known & (1<<18 - 1); rest != 0; rest &= rest - 1 {
		bit := bits.TrailingZeros64(rest)
		at := s.codec.positions[s.slot][bit]
		if at >= 128 {
			continue
		}
		s.known, s.wide = s.known|1<<bit, s.wide || at >= 64
		for i := range s.tables[bit/6] {
			s.tables[bit/6][i][at>>6] |= uint64(i>>(bit%6)&1) << (at & 63)
		}
	}
}
