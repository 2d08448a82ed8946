package heap

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// A plan says how to walk a value of one type. Plans last as long as the
// process, and do not change once planOf has returned them.
type plan struct {
	typ  reflect.Type
	id   int
	size uintptr
	ops  []op

	plain bool // holds no pointers, not even in strings
	dense bool // plain, and without padding
	flat  bool // holds only plain values and strings

	pointerWord unsafe.Pointer // the type word of a pointer to typ
	sliceType   reflect.Type
	table       *mapPlan // for a map
	item        *plan    // for an array
}

type opKind uint8

const (
	opBytes opKind = iota
	opString
	opPointer
	opSlice
	opMap
	opInterface
	opArray
	opWord    // a channel, function or unsafe.Pointer
	opForeign // a library's innards, which are not even read
)

// An op covers one run of bytes of a value. Struct fields are flattened into ops.
type op struct {
	kind         opKind
	offset, size uintptr
	typ          reflect.Type
	elem         *plan // what a pointer, slice or array holds, or a map's own plan

	ownership ownership // for a pointer
	private   bool      // for a slice: its owner makes no use of its capacity or identity
	queue     bool      // for a slice: it is a bytes.Buffer's, and the next op says how much has been read
	isError   bool      // for an interface
}

var planner = struct {
	sync.Mutex
	plans   map[reflect.Type]*plan
	pending []*plan // referred to, but not yet filled
}{plans: map[reflect.Type]*plan{}}

var (
	plansByID registry[*plan]
	bytePlan  = planOf(reflect.TypeFor[byte]())
)

func planOf(t reflect.Type) *plan {
	planner.Lock()
	defer planner.Unlock()
	p := declare(t)
	for len(planner.pending) > 0 {
		next := planner.pending[0]
		planner.pending = planner.pending[1:]
		next.fill()
		if next.typ.Kind() == reflect.Map {
			next.table = planMap(next.typ)
		}
	}
	return p
}

// declare returns the plan of t, perhaps still empty, which lets types be recursive.
func declare(t reflect.Type) *plan {
	p := planner.plans[t]
	if p == nil {
		p = &plan{typ: t, size: t.Size()}
		p.id = plansByID.add(p)
		planner.plans[t] = p
		planner.pending = append(planner.pending, p)
	}
	return p
}

func (p *plan) fill() {
	if p.sliceType != nil {
		return
	}
	p.sliceType = reflect.SliceOf(p.typ)
	p.pointerWord = unpack(reflect.Zero(reflect.PointerTo(p.typ)).Interface()).typ
	p.add(p.typ, 0, false)
	p.plain, p.flat = true, true
	for _, o := range p.ops {
		nested := o.kind == opArray
		p.plain = p.plain && (o.kind == opBytes || nested && o.elem.plain)
		p.flat = p.flat && (o.kind <= opString || nested && o.elem.flat)
	}
	p.dense = p.size == 0 || len(p.ops) == 1 && p.ops[0].kind == opBytes && p.ops[0].size == p.size
	if p.typ.Kind() == reflect.Array {
		p.item = filled(p.typ.Elem())
	}
}

// innermost returns the plan itself, or that of the elements of an array, however nested.
func (p *plan) innermost() *plan {
	for p.item != nil {
		p = p.item
	}
	return p
}

// filled returns the whole plan of a type that is part of the one being filled.
func filled(t reflect.Type) *plan {
	p := declare(t)
	p.fill()
	return p
}

func (p *plan) add(t reflect.Type, offset uintptr, private bool) {
	o := op{offset: offset, size: t.Size(), typ: t}
	if o.size == 0 {
		return
	}
	switch t.Kind() {
	case reflect.Struct:
		p.addStruct(o)
		return
	case reflect.Array:
		if o.elem = filled(t.Elem()); !o.elem.dense {
			o.kind = opArray
		}
	case reflect.String:
		o.kind = opString
	case reflect.Pointer:
		o.kind, o.elem, o.ownership = opPointer, declare(t.Elem()), ownershipOf(t.Elem())
	case reflect.Slice:
		o.kind, o.elem, o.private = opSlice, declare(t.Elem()), private
	case reflect.Map:
		o.kind, o.elem = opMap, declare(t)
	case reflect.Interface:
		o.kind, o.isError = opInterface, t.Implements(errorType)
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		o.kind = opWord
	}
	if n := len(p.ops); n > 0 && o.kind == opBytes {
		if last := &p.ops[n-1]; last.kind == opBytes && last.offset+last.size == offset {
			last.size += o.size
			return
		}
	}
	p.ops = append(p.ops, o)
}

func (p *plan) addStruct(o op) {
	t := o.typ
	switch name := nameOf(t); {
	case isForeign(t):
		o.kind = opForeign
		p.ops = append(p.ops, o)
	case name == "sync/atomic.Pointer":
		p.add(atomicTarget(t), o.offset, false)
	case name == "unique.Handle":
		o.kind, o.elem, o.ownership = opPointer, declare(t.Field(0).Type.Elem()), interned
		p.ops = append(p.ops, o)
	default:
		first := len(p.ops)
		for i := range t.NumField() {
			if f := t.Field(i); f.Name != "_" {
				p.add(f.Type, o.offset+f.Offset, slices.Contains(bufferOwners, name))
			}
		}
		if name == "bytes.Buffer" {
			p.ops[first].queue = true
		}
	}
}

// leaves visits the ops of count values in a row, with arrays unrolled, until visit returns false.
func (p *plan) leaves(offset uintptr, count int, visit func(o *op, offset uintptr) bool) bool {
	if p.dense {
		return p.size == 0 || visit(&op{size: p.size * uintptr(count)}, offset)
	}
	for range count {
		for i := range p.ops {
			o := &p.ops[i]
			if o.kind == opArray && !o.elem.leaves(offset+o.offset, o.typ.Len(), visit) ||
				o.kind != opArray && !visit(o, offset+o.offset) {
				return false
			}
		}
		offset += p.size
	}
	return true
}

// at returns the variable at an address. It can be set, even if it is an unexported field.
func (p *plan) at(address unsafe.Pointer) reflect.Value {
	return reflect.ValueOf(pack(p.pointerWord, address)).Elem()
}

// clone returns a copy of an array.
func (p *plan) clone(array unsafe.Pointer, count int) unsafe.Pointer {
	to, from := sliceHeader{new(allocator).make(p, count), count, count}, sliceHeader{array, count, count}
	reflect.Copy(reflect.NewAt(p.sliceType, unsafe.Pointer(&to)).Elem(), reflect.NewAt(p.sliceType, unsafe.Pointer(&from)).Elem())
	return to.data
}

// index returns the address of element i of an array.
func (p *plan) index(array unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(array, uintptr(i)*p.size)
}
