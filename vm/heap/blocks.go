package heap

import (
	"bytes"
	"slices"
)

// A Block is a piece of live memory. Mask is 0xff for each byte that is a value, and
// Shape for each that belongs to a pointer or a slice's header, or lies beyond a
// slice's length. The rest is padding.
type Block struct{ Memory, Mask, Shape []byte }

// maxBlocks bounds the bytes of data that is given as blocks. Their masks, and what a search
// keeps for each bit that might change, take forty times as much.
const maxBlocks = 1 << 20

func (d *Data) fitsBlocks() bool {
	var size uintptr
	for _, a := range d.built.sorted {
		size += a.size
	}
	return size <= maxBlocks
}

// blockOf returns an area, of which that many elements are in use. It reports false if
// the area holds a string, an interface or a map.
func blockOf(a *area, used int) (b Block, ok bool) {
	b = Block{bytesAt(a.ptr, a.size), make([]byte, a.size), make([]byte, a.size)}
	for i := a.elem.size * uintptr(used); i < a.size; i++ {
		b.Shape[i] = 0xff
	}
	return b, a.elem.leaves(0, used, func(o *op, offset uintptr) bool {
		marks := b.Shape
		if o.kind == opBytes {
			marks = b.Mask
		}
		for i := range o.size {
			marks[offset+i] = 0xff
		}
		return o.kind == opBytes || o.kind == opPointer || o.kind == opSlice
	})
}

// Plain returns the memory itself, if the state is nothing but these bytes: no root holds a
// pointer or a string, and it is not large. A saved state is then the masked blocks in a row.
func (d *Data) Plain() ([]Block, bool) { return d.blocks, d.plain }

// Rigid is like Plain, but allows pointers and slices: the state is the values in the
// blocks for as long as their shapes keep the bytes that they have now.
func (d *Data) Rigid() ([]Block, bool) {
	if d.plain {
		return d.blocks, true
	}
	if !d.fitsBlocks() {
		return nil, false
	}
	var blocks []Block
	var before [][]byte
	for _, a := range d.built.byID {
		used := a.count
		switch a.kind {
		case identityArea:
			continue
		case mapArea:
			return nil, false
		case originalArea:
			used = d.built.nodes[a.node].visible
		}
		b, ok := blockOf(a, used)
		if !ok {
			return nil, false
		}
		blocks, before = append(blocks, b), append(before, slices.Clone(b.Memory))
	}
	// Every object must lie in a block, and Load must put it back there.
	state, err := d.Save(nil)
	if err != nil || slices.ContainsFunc(d.saver.nodes[len(d.fixed):], d.hasNewMemory) {
		return nil, false
	}
	d.Load(state)
	return blocks, slices.EqualFunc(blocks, before, func(b Block, old []byte) bool { return bytes.Equal(b.Memory, old) })
}

// hasNewMemory reports whether a node has memory that was not there at New.
func (d *Data) hasNewMemory(n node) bool {
	if n.kind == elements && n.size() == 0 {
		return false
	}
	a := d.built.overlap(n.ptr, 1)
	return n.kind != elements || a == nil || a.kind != originalArea || !a.contains(n.ptr, n.size())
}
