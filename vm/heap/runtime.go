package heap

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// An iface is the layout of any interface value. For an interface with methods,
// typ stands for the pair of it and the dynamic type.
type iface struct{ typ, data unsafe.Pointer }

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func unpack(v any) iface { return *(*iface)(unsafe.Pointer(&v)) }

func pack(typ, data unsafe.Pointer) any { return *(*any)(unsafe.Pointer(&iface{typ, data})) }

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// nothing is the address of every object of size zero that stands alone.
var nothing = reflect.New(reflect.TypeFor[struct{}]()).UnsafePointer()

// An allocator makes and clears arrays whose types the garbage collector knows.
type allocator struct{ scratch sliceHeader }

func (a *allocator) make(elem *plan, count int) unsafe.Pointer {
	size := elem.size * uintptr(count)
	switch {
	case size == 0:
		return nothing
	case elem.plain:
		return unsafe.Pointer(unsafe.SliceData(make([]uint64, (size+7)/8)))
	case count == 1:
		return reflect.New(elem.typ).UnsafePointer()
	}
	a.scratch = sliceHeader{}
	reflect.NewAt(elem.sliceType, unsafe.Pointer(&a.scratch)).Elem().Grow(count)
	return a.scratch.data
}

func (a *allocator) clear(elem *plan, array unsafe.Pointer, count int) {
	if elem.plain {
		clear(bytesAt(array, elem.size*uintptr(count)))
		return
	}
	a.scratch = sliceHeader{array, count, count}
	reflect.NewAt(elem.sliceType, unsafe.Pointer(&a.scratch)).Elem().Clear()
}

// isStatic reports whether p is outside the garbage-collected heap. The linker
// put such an object there, so no step can have made it.
func isStatic(p unsafe.Pointer) bool {
	const reach = 1 << 30 // all of a program's variables lie closer together than this
	if uintptr(p)-uintptr(unsafe.Pointer(&nothing))+reach >= 2*reach {
		return false
	}
	_, known := identities.ids.Load(p)
	return known || p == nothing || neverFreed(p)
}

// neverFreed asks the runtime, which declines to clean up after such an object:
// quietly if it is a variable, and with a panic if it is read-only.
func neverFreed(p unsafe.Pointer) (never bool) {
	defer func() { never = recover() != nil || never }()
	cleanup := runtime.AddCleanup((*byte)(p), func(int) {}, 0)
	cleanup.Stop()
	return cleanup == runtime.Cleanup{}
}

// A registry numbers values for the whole process. Reading takes no lock.
type registry[T any] struct {
	mu     sync.Mutex
	values atomic.Pointer[[]T]
	ids    sync.Map // from unsafe.Pointer to int
}

func (r *registry[T]) get(id int) T { return (*r.values.Load())[id] }

func (r *registry[T]) add(v T) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	var values []T
	if old := r.values.Load(); old != nil {
		values = *old
	}
	values = append(values, v)
	r.values.Store(&values)
	return len(values) - 1
}

// intern returns the number of a key, and calls build if it has none yet.
func (r *registry[T]) intern(key unsafe.Pointer, build func() T) int {
	id, ok := r.ids.Load(key)
	if !ok {
		id, _ = r.ids.LoadOrStore(key, r.add(build()))
	}
	return id.(int)
}

// identities holds the pointers that mean the same in every instance.
var identities registry[unsafe.Pointer]

// A dynamicType is what the first word of an interface value stands for.
type dynamicType struct {
	word   unsafe.Pointer
	plan   *plan
	direct bool // the second word is the value itself, not a pointer to a box
}

var dynamicTypes registry[*dynamicType]

// dynamicTypeOf identifies the type in the non-nil interface variable v of type static.
func dynamicTypeOf(static reflect.Type, v *iface) (int, *dynamicType) {
	id := dynamicTypes.intern(v.typ, func() *dynamicType {
		t := reflect.NewAt(static, unsafe.Pointer(v)).Elem().Elem().Type()
		return &dynamicType{v.typ, planOf(t), unpack(reflect.Zero(t).Interface()).data == nil}
	})
	return id, dynamicTypes.get(id)
}
