package audit

import (
	"cmp"
	"reflect"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/proviso-go/proviso/vm/heap"
)

// Sharing enables the probes of memory accesses. It is set, while no step
// runs, for the first network that has several parts and some data, or foreign values.
var Sharing bool

const nobody = -1

// An ownerTable says which part of an instance owns which addresses. It holds no
// pointer to the instance, which is free to be collected.
type ownerTable struct {
	spans       []span
	running     atomic.Int32
	crossAccess atomic.Pointer[crossAccess]
}

type span struct {
	start, end uintptr
	owner      int
}

// spansOf lists the memory of the data in order. No two parts have any in common.
func spansOf(data []*heap.Data) []span {
	var all []span
	for owner, d := range data {
		spans := d.Spans()
		all = slices.Grow(all, len(spans))
		for _, s := range spans {
			all = append(all, span{s.Start, s.Start + s.Size, owner})
		}
	}
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return all
}

// overlapping returns the spans that have a byte of a range.
func overlapping(spans []span, start, size uintptr) []span {
	spans = spans[sort.Search(len(spans), func(i int) bool { return spans[i].end > start }):]
	return spans[:sort.Search(len(spans), func(i int) bool { return spans[i].start >= start+size })]
}

// A crossAccess is a use of memory by a part that does not own it.
type crossAccess struct {
	address     uintptr
	owner, site int
}

var (
	ownerTablesMu sync.Mutex // for writers, who replace the list
	ownerTables   atomic.Pointer[[]*ownerTable]
)

func editOwnerTables(edit func([]*ownerTable) []*ownerTable) {
	ownerTablesMu.Lock()
	defer ownerTablesMu.Unlock()
	var list []*ownerTable
	if old := ownerTables.Load(); old != nil {
		list = slices.Clone(*old)
	}
	list = edit(list)
	ownerTables.Store(&list)
}

// newOwnerTable returns nil if no part has data of the user's.
func newOwnerTable(in *instance, data []*heap.Data) *ownerTable {
	if !slices.ContainsFunc(data, (*heap.Data).HasFields) {
		return nil
	}
	l := &ownerTable{spans: spansOf(data)}
	l.running.Store(nobody)
	editOwnerTables(func(list []*ownerTable) []*ownerTable { return append(list, l) })
	runtime.AddCleanup(in, func(l *ownerTable) {
		editOwnerTables(func(list []*ownerTable) []*ownerTable {
			return slices.DeleteFunc(list, func(other *ownerTable) bool { return other == l })
		})
	}, l)
	Sharing = true
	return l
}

// Use checks that the part which is running may use what x refers to.
//
//go:noinline
func Use[T any](x T, site int) {
	// Reflection would make all that x points to escape to the heap, even while the
	// probes are off. Nothing here keeps a pointer, so the compiler need not know.
	address := uintptr(unsafe.Pointer(&x))
	p := *(**T)(unsafe.Pointer(&address))
	use(site).apply(reflect.ValueOf(p).Elem(), plan.Sites[site].Reach)
	runtime.KeepAlive(&x)
}

// A use is the index of a site that is being probed.
type use int

func (u use) apply(v reflect.Value, r Reach) {
	if r.Paths == nil {
		u.operand(v, r)
		return
	}
	for _, path := range r.Paths {
		field, ok := u.field(v, path)
		if !ok {
			continue
		}
		u.variable(field)
		if r.Library || r.Method != "" {
			u.operand(field, r)
		}
	}
}

// field follows a path from v or its target, and uses the embedded pointers on the way.
func (u use) field(v reflect.Value, path []int) (_ reflect.Value, ok bool) {
	v = reflect.Indirect(v)
	for _, i := range path {
		if v.Kind() == reflect.Pointer {
			u.variable(v)
			v = v.Elem()
		}
		if !v.IsValid() {
			break
		}
		v = v.Field(i)
	}
	return v, v.IsValid()
}

func (u use) variable(v reflect.Value) {
	if v.CanAddr() {
		u.memory(v.UnsafeAddr(), v.Type().Size())
	}
}

// operand uses what v refers to.
func (u use) operand(v reflect.Value, r Reach) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if r.Method != "" && v.IsValid() && u.call(v, r.Method) {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		u.memory(v.Pointer(), v.Type().Elem().Size())
	case reflect.Map:
		u.memory(v.Pointer(), 1)
	case reflect.Slice:
		n := v.Len()
		size := v.Type().Elem().Size()
		if !r.Appends {
			u.memory(v.Pointer(), uintptr(n)*size)
			break
		}
		u.own(v.Pointer(), uintptr(min(n+1, v.Cap()))*size)
		if Tracking && v.Cap() > 0 {
			trackMemory(v.Pointer(), uintptr(v.Cap())*size, Writes)
		}
	}
	if v.IsValid() && (r.Library || r.Method != "") {
		(&walk{use: u, Inspection: r.Inspection}).operand(v)
	}
}

// call uses what a method of v does besides its own probes, and reports whether it has those.
func (u use) call(v reflect.Value, method string) bool {
	methods, ok := methodsOf(v.Type())
	if r, ok := methods[method]; ok {
		u.apply(v, r)
	}
	return ok
}

// methodsOf returns the plan's entry for a type or its target, if that is instrumented.
func methodsOf(t reflect.Type) (map[string]Reach, bool) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	return plan.Methods[t.PkgPath()+"."+name], slices.Contains(plan.Packages, t.PkgPath())
}

// memory notes a use of a range of addresses.
func (u use) memory(start, size uintptr) {
	if Tracking && start != 0 && size != 0 {
		trackMemory(start, size, plan.Sites[u].Access)
	}
	u.own(start, size)
}

// own checks that the running part may use a range of addresses. Those of one instance are
// used by one goroutine at a time, so the instance that owns them tells who is asking.
func (u use) own(start, size uintptr) {
	list := ownerTables.Load()
	if start == 0 || size == 0 || list == nil {
		return
	}
	for _, l := range *list {
		running := int(l.running.Load())
		if running == nobody {
			continue
		}
		for _, s := range overlapping(l.spans, start, size) {
			if s.owner != running {
				l.crossAccess.CompareAndSwap(nil, &crossAccess{max(start, s.start), s.owner, int(u)})
			}
		}
	}
}
