package store

import (
	"encoding/binary"
	"math/bits"
)

// quarters is the number of parts into which a wide key is cut.
const quarters = 4

// A Tree is tree compression: it folds keys of any width into keys of one word.
// Each quarter of the slots is numbered on its own, then each pair of quarters, and
// the two numbers of the halves are the folded key. Most states differ from some
// other in one half only, so far fewer parts than states are stored.
type Tree struct {
	leaves [quarters]Interner
	halves [2]Interner
}

// NewTree returns a tree in which the [Origin] folds to itself.
func NewTree() *Tree {
	t := &Tree{}
	for i := range t.leaves {
		t.leaves[i].ID(nil)
	}
	for i := range t.halves {
		t.halves[i].ID(make([]byte, 8))
	}
	return t
}

// A Folder folds and unfolds the keys of a tree for one goroutine. It works from the key
// that it last unfolded, and touches only the parts that differ from it.
type Folder struct {
	tree      *Tree
	codec     *Codec
	places    []bitPlace         // by position in a wide key
	positions [quarters][]uint32 // the reverse

	wide    []uint64
	halves  [2]uint32
	ids     [quarters]uint32
	leaves  [quarters][]byte
	changed [quarters][]byte
}

type bitPlace struct{ quarter, bit uint32 }

// Folder returns a new view, for the goroutine that has the codec.
func (t *Tree) Folder(codec *Codec) *Folder {
	return &Folder{tree: t, codec: codec, places: make([]bitPlace, 1), wide: []uint64{Origin}}
}

// Grow makes the keys that Unfold returns wide enough for every assigned bit.
func (f *Folder) Grow() {
	f.codec.catchUp()
	for p := len(f.places); p < len(f.codec.sources); p++ {
		quarter := int(f.codec.sources[p]>>6) * quarters / len(f.codec.Slots)
		f.places = append(f.places, bitPlace{uint32(quarter), uint32(len(f.positions[quarter]))})
		f.positions[quarter] = append(f.positions[quarter], uint32(p))
	}
	for len(f.wide)*64 < len(f.places) {
		f.wide = append(f.wide, 0)
	}
}

// Unfold returns the wide form of a key. It is valid until the next call.
func (f *Folder) Unfold(key uint64) []uint64 {
	for h, id := range [2]uint32{uint32(key) >> 1, uint32(key >> 32)} {
		if id == f.halves[h] {
			continue
		}
		f.halves[h] = id
		pair := f.tree.halves[h].Text(id)
		f.setLeaf(2*h, binary.LittleEndian.Uint32(pair))
		f.setLeaf(2*h+1, binary.LittleEndian.Uint32(pair[4:]))
	}
	return f.wide
}

func (f *Folder) setLeaf(q int, id uint32) {
	if id == f.ids[q] {
		return
	}
	long, short := f.leaves[q], f.tree.leaves[q].Text(id)
	f.ids[q], f.leaves[q] = id, short
	if len(short) > len(long) {
		long, short = short, long
	}
	for i, flipped := range long {
		if i < len(short) {
			flipped ^= short[i]
		}
		for ; flipped != 0; flipped &= flipped - 1 {
			bit := i*8 + bits.TrailingZeros8(flipped)
			if bit >= len(f.positions[q]) {
				f.Grow()
			}
			p := f.positions[q][bit]
			f.wide[p>>6] ^= 1 << (p & 63)
		}
	}
}

// Fold returns the folded form of a wide key.
func (f *Folder) Fold(wide []uint64) uint64 {
	var touched [quarters]bool
	for i := 0; i < max(len(wide), len(f.wide)); i++ {
		for flipped := wordAt(wide, i) ^ wordAt(f.wide, i); flipped != 0; flipped &= flipped - 1 {
			p := i*64 + bits.TrailingZeros64(flipped)
			if p >= len(f.places) {
				f.Grow()
			}
			at := f.places[p]
			leaf := f.changed[at.quarter]
			if !touched[at.quarter] {
				touched[at.quarter] = true
				leaf = append(leaf[:0], f.leaves[at.quarter]...)
			}
			for len(leaf) <= int(at.bit/8) {
				leaf = append(leaf, 0)
			}
			leaf[at.bit/8] ^= 1 << (at.bit % 8)
			f.changed[at.quarter] = leaf
		}
	}
	halves := f.halves
	for h := range halves {
		if !touched[2*h] && !touched[2*h+1] {
			continue
		}
		var pair [8]byte
		for q := 2 * h; q < 2*h+2; q++ {
			id := f.ids[q]
			if touched[q] {
				leaf := f.changed[q]
				for len(leaf) > 0 && leaf[len(leaf)-1] == 0 {
					leaf = leaf[:len(leaf)-1]
				}
				id = f.tree.leaves[q].ID(leaf)
			}
			binary.LittleEndian.PutUint32(pair[q%2*4:], id)
		}
		halves[h] = f.tree.halves[h].ID(pair[:])
	}
	return Origin | uint64(halves[0])<<1 | uint64(halves[1])<<32
}

func wordAt(key []uint64, i int) uint64 {
	if i < len(key) {
		return key[i]
	}
	return 0
}

// NextGrowth is the sum of [Interner.NextGrowth] for the tree's parts.
func (t *Tree) NextGrowth() int64 {
	n := t.halves[0].NextGrowth() + t.halves[1].NextGrowth()
	for i := range t.leaves {
		n += t.leaves[i].NextGrowth()
	}
	return n
}
