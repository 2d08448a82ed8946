package heap

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// A reference is encoded as one of these tags, and what the comment lists. A
// slice then has its length and, unless it is only its elements, its capacity.
// What a new node holds comes later, breadth first, so depth costs no stack.
const (
	tagNil      = iota
	tagNew      // a new node that overlaps no other
	tagSeen     // the number of a node; nothing follows, even for a slice
	tagPart     // a new node in a region: the region, an offset
	tagFixed    // an area of the data, an offset
	tagConstant // an area of the constants, an offset
	tagIdentity // the number of a process-wide pointer
	tagOriginal // as a region: an area of the data
)

type purpose uint8

const (
	saving purpose = iota
	scanningData
	scanningConstants
)

// A walker numbers and encodes all that its first nodes reach. A scan is the
// walk at build time, which uses the encoding only to put map keys in order.
type walker struct {
	graph
	spanSorter
	purpose   purpose
	constants *Constants
	fixed     *areaIndex // when saving
	shared    []region   // when saving: the regions that several references share
	swap      *Swap      // when saving: applies to each string
	buf       []byte

	current int            // the node being walked
	base    unsafe.Pointer // where its content lies
	inError unsafe.Pointer // the pointer being walked, if an error holds it
	waiting []int          // maps whose keys may look alike

	depth   int // of trial walks
	scratch [maxDepth + 1]mapScratch
	kept    map[int]unsafe.Pointer // if not nil, the entries of each map, for naming
	wrapped map[location]string    // when naming: the selectors inside an interface that has no box

	// needNodes remembers ranges that need a node. Load uses its objects again, so the same ones
	// keep coming.
	needNodes [64]Span

	refusal *refusal
}

// A refusal is the first value found that cannot be part of a state.
type refusal struct {
	location
	what string
}

// A location is the place of a value in a node.
type location struct {
	node   int
	offset uintptr
}

func (w *walker) locate(p unsafe.Pointer) location {
	return location{w.current, uintptr(p) - uintptr(w.base)}
}

func (w *walker) refuse(p unsafe.Pointer, what string) {
	if w.refusal == nil && w.depth == 0 && w.purpose != scanningConstants {
		w.refusal = &refusal{w.locate(p), what}
	}
}

func (w *walker) number(n int) {
	if n < 0x80 {
		w.buf = append(w.buf, byte(n))
		return
	}
	w.buf = binary.AppendUvarint(w.buf, uint64(n))
}

// walk encodes every node, and all that they reach.
func (w *walker) walk() {
	w.waiting = w.waiting[:0]
	for next, served := 0, 0; ; served++ {
		for ; next < len(w.nodes); next++ {
			if n := &w.nodes[next]; n.kind == mapEntries && n.plan.table.order == byContent {
				w.waiting = append(w.waiting, next)
			} else if n.kind == pointee && n.len == 1 && !n.plan.dense { // the commonest node, with two calls less
				w.current, w.base = next, n.ptr
				w.value(n.plan, n.ptr)
			} else {
				w.visit(next)
			}
		}
		if served == len(w.waiting) {
			return
		}
		// A map with a tie goes to the back once, since another map may break it.
		i := w.waiting[served]
		last := i < 0
		if last {
			i = ^i
		}
		if !w.visitMap(i, last) {
			w.waiting = append(w.waiting, ^i)
		}
	}
}

func (w *walker) visit(i int) {
	switch n := &w.nodes[i]; n.kind {
	case pointee, elements, box:
		w.current, w.base = i, n.ptr
		w.values(n.plan, n.ptr, n.len)
	case mapEntries:
		w.visitMap(i, true)
	}
}

func (w *walker) values(p *plan, array unsafe.Pointer, count int) {
	if p.dense {
		w.buf = append(w.buf, bytesAt(array, p.size*uintptr(count))...)
		return
	}
	for i := range count {
		w.value(p, p.index(array, i))
	}
}

func (w *walker) value(plan *plan, base unsafe.Pointer) {
	for ops, i := plan.ops, 0; i < len(ops); i++ {
		o := &ops[i]
		p := unsafe.Add(base, o.offset)
		switch o.kind {
		case opBytes:
			if o.size == 8 { // the commonest size, which is mostly a small int
				w.buf = binary.AppendUvarint(w.buf, binary.LittleEndian.Uint64((*[8]byte)(p)[:]))
			} else {
				w.buf = append(w.buf, bytesAt(p, o.size)...)
			}
		case opString:
			s := w.stringAt(o.typ, p)
			w.buf = append(binary.AppendUvarint(w.buf, uint64(len(s))), s...)
		case opArray:
			w.values(o.elem, p, int(o.size/o.elem.size))
		case opInterface:
			w.iface(o, (*iface)(p))
		case opWord, opForeign:
			w.refuse(p, describeRefused(o.typ))
		default:
			if w.reference(o, p) && o.queue { // which is saved as if nothing had been read from it
				i++
				w.buf = append(w.buf, make([]byte, ops[i].size)...)
			}
		}
	}
}

func (w *walker) iface(o *op, v *iface) {
	if v.typ == nil {
		w.number(0)
		return
	}
	id, t := dynamicTypeOf(o.typ, v)
	w.number(id + 1)
	switch word := unsafe.Pointer(&v.data); {
	case t.direct && o.isError && w.purpose == scanningData && w.isSentinel(t.plan, word):
		w.encodeAddress(&w.constants.areaIndex, tagConstant, v.data, 1)
	case t.direct:
		if w.kept != nil && w.depth == 0 {
			w.nameWrapper(t.plan.typ, word)
		}
		if o.isError || w.constants.copied && w.current == 0 && t.plan.typ.Implements(errorType) { // a message is in an any
			w.inError = word
		}
		w.value(t.plan, word)
		w.inError = nil
	case t.plan.flat:
		w.value(t.plan, v.data)
	default:
		n := node{kind: box, ptr: v.data, plan: t.plan, len: 1}
		w.link(&n, word)
		w.add(&n)
	}
}

// isSentinel reports whether the pointer at p, in an error, is to an object that the data does
// not own.
func (w *walker) isSentinel(t *plan, p unsafe.Pointer) bool {
	n := node{kind: pointee, ptr: *(*unsafe.Pointer)(p), cap: 1}
	if t.typ.Kind() != reflect.Pointer || n.ptr == nil || t.ops[0].ownership != owned {
		return false
	}
	n.plan = t.ops[0].elem
	w.link(&n, p)
	return isStatic(n.ptr) || w.constants.reachOtherwise(&n)
}

// link notes that the reference to n lies at p, in the current node.
func (w *walker) link(n *node, p unsafe.Pointer) {
	n.parent, n.offset = int32(w.current), uintptr(p)-uintptr(w.base)
	switch parent := &w.nodes[w.current]; parent.kind {
	case mapEntries:
		n.source = parent.ptr
	case box:
		n.source = parent.source
	default:
		n.source = p
	}
}
