package heap

import (
	"unsafe"
)

// This file encodes pointers, slices and maps.

// reference encodes the pointer, slice or map at p, and reports whether it clipped a slice.
func (w *walker) reference(o *op, p unsafe.Pointer) (clipped bool) {
	target := *(*unsafe.Pointer)(p)
	if target == nil {
		w.buf = append(w.buf, tagNil)
		return false
	}
	var n node // a literal would be built elsewhere and copied, at a tenth of Save's cost
	n.ptr, n.plan, n.len, n.cap, n.listed = target, o.elem, 1, 1, true
	switch o.kind {
	case opMap:
		n.kind = mapEntries
	case opSlice:
		s := (*sliceHeader)(p)
		n.kind, n.len, n.visible, n.cap, n.private = elements, s.len, s.len, s.cap, o.private
		n.listed = n.size() > 0 // without memory, it aliases nothing
		if w.constants.keepsTail(o) || w.purpose != saving && !o.private {
			n.len = n.cap
		}
	}
	if n.listed && w.outside(o, &n, p) {
		if n.kind == elements {
			w.number(n.visible)
			w.number(n.cap)
		}
		return false
	}
	if clipped = o.kind == opSlice && w.purpose == saving && w.constants.clips(o); clipped {
		if o.queue {
			b := (*byteBuffer)(p)
			n.ptr, n.len = unsafe.Pointer(unsafe.SliceData(b.buf[b.off:])), n.len-b.off
		}
		n.visible, n.cap, n.listed = n.len, n.len, n.listed && n.len > 0
	}
	w.link(&n, p)
	if !n.listed && len(w.shared) > 0 && n.source == p {
		// If it is walked twice, it must read like an empty slice that has capacity.
		n.kind, n.ptr, n.listed = emptySlice, p, true
	}
	if n.listed && w.seen(&n) {
		return clipped
	}
	part := n.listed && n.kind <= elements && len(w.shared) > 0 && w.part(&n, p)
	if !part {
		w.buf = append(w.buf, tagNew)
	}
	if o.kind == opSlice {
		w.number(n.visible)
		if part || w.constants.keepsCapacity(o) {
			w.number(n.cap)
		}
	}
	w.add(&n)
	return clipped
}

// outside encodes a reference to memory that needs no node, if this is one.
func (w *walker) outside(o *op, n *node, p unsafe.Pointer) bool {
	size := max(n.size(), 1)
	if w.purpose != saving {
		// An object's place in the constants tells it from others that look alike.
		w.encodeAddress(&w.constants.areaIndex, tagConstant, n.ptr, size)
		byIdentity := o.ownership == interned || o.ownership == immutable && w.purpose == scanningData
		if n.kind == pointee && (byIdentity || n.plan.size == 0 || w.constants.opaque[n.ptr]) {
			n.kind = identity
		}
		return false
	}
	return w.encodeOutside(o, n.ptr, size, p)
}

// encodeOutside is outside for a Save.
func (w *walker) encodeOutside(o *op, target unsafe.Pointer, size uintptr, p unsafe.Pointer) bool {
	if w.constants.copied && !w.keepsIdentity(o, target, p) {
		return false
	}
	span := Span{uintptr(target), size}
	loose := &w.needNodes[hashAddress(target)%uint64(len(w.needNodes))]
	if *loose == span && o.ownership != interned {
		return false
	}
	a := w.fixed.overlap(target, size)
	switch {
	case a != nil && a.contains(target, size):
		if a.kind == originalArea {
			break
		}
		w.encodeInArea(a, tagFixed, target)
		return true
	case w.encodeConstant(target, size):
		return true
	case o.ownership == interned && w.constants.detail != Guess && isNewZone(o.elem, target):
		// Only an audit shows that the constants have every zone that was there before.
		return false
	case o.ownership == interned || isStatic(target):
		w.buf = append(w.buf, tagIdentity)
		w.number(identities.intern(target, func() unsafe.Pointer { return target }))
		return true
	case a != nil && a.kind != identityArea:
		w.refuse(p, "a reference to an object that is only partly in the data")
		return false
	}
	*loose = span
	return false
}

// encodeConstant encodes an address in the constants. Of an opaque object, only the first byte
// is listed.
func (w *walker) encodeConstant(p unsafe.Pointer, size uintptr) bool {
	a := w.constants.overlap(p, size)
	if a == nil || !a.contains(p, size) && (!a.contains(p, 1) || !w.constants.opaque[p]) {
		return false
	}
	w.encodeInArea(a, tagConstant, p)
	return true
}

// encodeAddress encodes an address by the area that contains it, if there is one.
func (w *walker) encodeAddress(in *areaIndex, tag byte, p unsafe.Pointer, size uintptr) bool {
	a := in.overlap(p, size)
	if a == nil || !a.contains(p, size) {
		return false
	}
	w.encodeInArea(a, tag, p)
	return true
}

func (w *walker) encodeInArea(a *area, tag byte, p unsafe.Pointer) {
	w.buf = append(w.buf, tag)
	w.number(int(a.id))
	w.number(int(uintptr(p) - uintptr(a.ptr)))
}

// seen encodes a reference to an earlier node, if there is one like n.
func (w *walker) seen(n *node) bool {
	i := w.find(n)
	if i < 0 {
		return false
	}
	// Where nodes overlap, one variable is walked twice, and is still one reference.
	if old := &w.nodes[i]; old.source != n.source || w.nodes[w.current].kind > elements {
		old.shared = true
	}
	w.buf = append(w.buf, tagSeen)
	w.number(i)
	return true
}

// part encodes the place of n in a shared region, if it lies in one.
func (w *walker) part(n *node, p unsafe.Pointer) bool {
	r := regionAt(w.shared, n.ptr)
	if r == nil {
		return false
	}
	w.buf = append(w.buf, tagPart)
	if r.original != nil {
		w.encodeInArea(r.original, tagOriginal, n.ptr)
		return true
	}
	if whole := (node{kind: backing, ptr: r.ptr, listed: true}); !w.seen(&whole) {
		if r.count == 0 {
			w.refuse(p, aliasedUnsafely)
		}
		w.buf = append(w.buf, tagNew)
		w.number(r.elem.id)
		w.number(r.count)
		w.add(&whole)
	}
	w.number(int(uintptr(n.ptr) - uintptr(r.ptr)))
	return true
}
