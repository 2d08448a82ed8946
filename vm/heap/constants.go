package heap

import (
	"reflect"
	"unsafe"
)

// A Root is a pointer, and the name by which messages call what it points to.
// A root without a name is bookkeeping, and is left out of [Data.Fields].
type Root struct {
	Name    string
	Pointer any
}

// Constants is memory that existed before the first step, and that data may
// point to without owning it. One value serves all the [Data] of an instance.
//
// Its roots should be every variable that the model's code can reach other than
// through the data. Where a Data's roots reach the same memory, the Data owns it.
type Constants struct {
	scan
	opaque      map[unsafe.Pointer]bool
	opaqueTypes map[reflect.Type]bool
	detail      Detail
	copied      bool // they serve a [Copier]
}

// NewConstants walks the roots. The opaque pointers are kept by identity and
// never followed. Both lists must have the same order in every instance.
//
// The walk refuses nothing: it stops at channels, functions, and library types
// such as os.File, and skips whatever in the lists is nil or not a pointer.
func NewConstants(roots []Root, opaque []any) *Constants {
	for seen := map[unsafe.Pointer]bool{}; ; {
		c := scanConstants(roots, opaque)
		more := c.behindForeign(seen)
		if more == nil {
			return c
		}
		roots = append(c.roots, more...)
	}
}

func scanConstants(roots []Root, opaque []any) *Constants {
	c := &Constants{opaque: map[unsafe.Pointer]bool{}, opaqueTypes: map[reflect.Type]bool{}}
	for _, pointer := range opaque {
		v := reflect.ValueOf(pointer)
		if v.Kind() != reflect.Pointer {
			continue
		}
		c.opaqueTypes[v.Type()] = true
		if p := v.UnsafePointer(); p != nil && !c.opaque[p] {
			c.opaque[p] = true
			c.add(&node{kind: identity, ptr: p, parent: -1, offset: whole, listed: true})
		}
	}
	var valid []Root
	for _, root := range roots {
		if root.check() == nil {
			valid = append(valid, root)
		}
	}
	c.run(scanningConstants, valid, c)
	return c
}

// A Detail says how much a state holds of a slice. Each from [Elements] on is exact
// for more code than the one before, and may cost more states.
type Detail uint8

const (
	// Guess is the default, for code that has not been audited. A slice that is alone
	// on its array is its elements, and slices that share one also have capacities.
	Guess Detail = iota
	// Elements is the elements up to the length, and which of them slices share. It is
	// for code that appends only to slices which are alone on their arrays.
	Elements
	// Capacity adds the capacity. It is for code that stays within the length.
	Capacity
	// Tail adds the elements beyond the length.
	Tail
	// Buffers adds the capacity of a strings.Builder or a big number, and all of a
	// bytes.Buffer: not only what has yet to be read.
	Buffers
)

// Keep sets the detail of every Data with these constants. Call it before [New].
func (c *Constants) Keep(detail Detail) { c.detail = detail }

func (c *Constants) keepsCapacity(slice *op) bool {
	return c.detail >= Capacity && (!slice.private || c.detail == Buffers)
}

func (c *Constants) keepsTail(slice *op) bool {
	return c.detail >= Tail && (!slice.private || slice.queue && c.detail == Buffers)
}

// clips reports whether even a slice that shares its array ends at its length.
func (c *Constants) clips(slice *op) bool { return c.detail != Guess && !c.keepsCapacity(slice) }

// reachOtherwise reports whether the constants reach some memory of n by another reference than
// n's own.
func (c *Constants) reachOtherwise(n *node) bool {
	start, end := uintptr(n.ptr), uintptr(n.ptr)+n.size()
	for _, a := range c.sorted[c.after(start):] {
		if uintptr(a.ptr) >= end {
			break
		}
		for m := range c.members(a) {
			if other := &c.nodes[m.node]; m.start < end && start < m.end && (other.shared || other.source != n.source) {
				return true
			}
		}
	}
	return false
}
