package heap

import (
	"reflect"
	"unsafe"
)

// A mapPlan says how to walk a map. Entries are copied out to, and in from, an
// array of struct{K; V}.
type mapPlan struct {
	key, value, entry *plan
	valueOffset       uintptr
	order             keyOrder
	access            mapAccess
	header, group     *plan // nil unless small maps can be used as memory
}

type keyOrder uint8

const (
	byNumber   keyOrder = iota
	byText              // the key is a string
	byEncoding          // no two keys look alike
	byContent           // keys may look alike, so such a map waits until all else has a number
)

// A mapAccess works on the map m, and on entries.
type mapAccess interface {
	len(m unsafe.Pointer) int
	gather(m, entries unsafe.Pointer, count int)
	// refresh copies out the values for the entries' keys, and reports whether all are there.
	refresh(m, entries unsafe.Pointer, count int) bool
	clear(m unsafe.Pointer)
	insert(m, entries unsafe.Pointer, count int)
	// lookup copies the value for the entry's key to the variable at value.
	lookup(m, entry, value unsafe.Pointer) bool
}

func planMap(t reflect.Type) *mapPlan {
	entry := reflect.StructOf([]reflect.StructField{{Name: "K", Type: t.Key()}, {Name: "V", Type: t.Elem()}})
	p := &mapPlan{key: filled(t.Key()), value: filled(t.Elem()), entry: filled(entry), valueOffset: entry.Field(1).Offset}
	switch k := t.Key().Kind(); {
	case k == reflect.String:
		p.order, p.access = byText, nativeAccess[string](t.Elem())
	case k > reflect.Uintptr && mayLookAlike(t.Key()):
		p.order = byContent
	case k > reflect.Uintptr:
		p.order = byEncoding
	case p.key.size == 1:
		p.access = nativeAccess[uint8](t.Elem())
	case p.key.size == 4:
		p.access = nativeAccess[uint32](t.Elem())
	case p.key.size == 8:
		p.access = nativeAccess[uint64](t.Elem())
	}
	p.planGroups(t)
	if p.access == nil {
		p.access = reflected{p, unpack(reflect.Zero(t).Interface()).typ}
	}
	return p
}

// mayLookAlike reports whether different keys may have the same content, as pointers and NaNs do.
func mayLookAlike(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return mayLookAlike(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if mayLookAlike(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Uintptr && t.Kind() != reflect.String
}

// nativeAccess treats a map as one of a built-in type that hashes and is laid
// out in the same way, which is several times faster than reflection. It
// returns nil if there is no such type.
func nativeAccess[K comparable](value reflect.Type) mapAccess {
	switch kind, size := value.Kind(), value.Size(); {
	case size == 0 && value.Align() == 1:
		return native[K, struct{}]{}
	case kind == reflect.String:
		return native[K, string]{}
	case kind == reflect.Pointer, kind == reflect.Map:
		return native[K, unsafe.Pointer]{}
	case kind == reflect.Slice:
		return native[K, []byte]{}
	case kind > reflect.Float64:
		return nil
	case size == 1:
		return native[K, uint8]{}
	case size == 4:
		return native[K, uint32]{}
	case size == 8:
		return native[K, uint64]{}
	}
	return nil
}

type native[K comparable, V any] struct{}

type entry[K comparable, V any] struct {
	key   K
	value V
}

func (native[K, V]) typed(m unsafe.Pointer) map[K]V { return *(*map[K]V)(unsafe.Pointer(&m)) }
func (n native[K, V]) len(m unsafe.Pointer) int     { return len(n.typed(m)) }
func (n native[K, V]) clear(m unsafe.Pointer)       { clear(n.typed(m)) }

func (n native[K, V]) gather(m, entries unsafe.Pointer, count int) {
	list, i := unsafe.Slice((*entry[K, V])(entries), count), 0
	for k, v := range n.typed(m) {
		list[i] = entry[K, V]{k, v}
		i++
		if i == count {
			break // spares the scan of the empty slots
		}
	}
}

func (n native[K, V]) refresh(m, entries unsafe.Pointer, count int) (ok bool) {
	list := unsafe.Slice((*entry[K, V])(entries), count)
	for i := range list {
		if list[i].value, ok = n.typed(m)[list[i].key]; !ok {
			return false
		}
	}
	return true
}

func (n native[K, V]) insert(m, entries unsafe.Pointer, count int) {
	for _, e := range unsafe.Slice((*entry[K, V])(entries), count) {
		n.typed(m)[e.key] = e.value
	}
}

func (n native[K, V]) lookup(m, entry, value unsafe.Pointer) (ok bool) {
	*(*V)(value), ok = n.typed(m)[*(*K)(entry)]
	return ok
}

type reflected struct {
	*mapPlan
	word unsafe.Pointer
}

func (r reflected) typed(m unsafe.Pointer) reflect.Value { return reflect.ValueOf(pack(r.word, m)) }
func (r reflected) len(m unsafe.Pointer) int             { return r.typed(m).Len() }
func (r reflected) clear(m unsafe.Pointer)               { r.typed(m).Clear() }

func (r reflected) gather(m, entries unsafe.Pointer, count int) {
	var iter reflect.MapIter
	iter.Reset(r.typed(m))
	for i := 0; i < count && iter.Next(); i++ {
		entry := r.entry.index(entries, i)
		r.key.at(entry).SetIterKey(&iter)
		r.value.at(r.valueIn(entry)).SetIterValue(&iter)
	}
}

func (r reflected) refresh(m, entries unsafe.Pointer, count int) bool {
	for i := range count {
		if entry := r.entry.index(entries, i); !r.lookup(m, entry, r.valueIn(entry)) {
			return false
		}
	}
	return true
}

func (r reflected) insert(m, entries unsafe.Pointer, count int) {
	for i := range count {
		entry := r.entry.index(entries, i)
		r.typed(m).SetMapIndex(r.key.at(entry), r.value.at(r.valueIn(entry)))
	}
}

func (r reflected) lookup(m, entry, value unsafe.Pointer) bool {
	v := r.typed(m).MapIndex(r.key.at(entry))
	if v.IsValid() {
		r.value.at(value).Set(v)
	}
	return v.IsValid()
}

func (p *mapPlan) valueIn(entry unsafe.Pointer) unsafe.Pointer {
	return unsafe.Add(entry, p.valueOffset)
}

// entries returns a new array of the entries of m.
func (p *mapPlan) entries(m unsafe.Pointer) (array unsafe.Pointer, count int) {
	count = p.access.len(m)
	array = new(allocator).make(p.entry, count)
	p.access.gather(m, array, count)
	return array, count
}

// fill gives m these entries and no others. Most steps leave the keys alone, and it
// is faster to overwrite their values than to start from an empty map.
func (p *mapPlan) fill(m, entries unsafe.Pointer, count int) {
	if count <= groupSlots {
		p.shrink(m)
	}
	if p.access.len(m) == count {
		p.access.insert(m, entries, count)
		if p.access.len(m) == count {
			return
		}
	}
	p.access.clear(m)
	p.access.insert(m, entries, count)
}

// An entryPool keeps one array of entries for each type of map.
type entryPool []*pooledEntries

type pooledEntries struct {
	plan  *mapPlan
	array unsafe.Pointer
	room  int
	ranks []rank // of the entries that Save last gathered
}

func (pool *entryPool) get(p *mapPlan, count int) *pooledEntries {
	for _, e := range *pool {
		if e.plan == p {
			if e.room < count {
				e.array = new(allocator).make(p.entry, 2*count)
				e.room = 2 * count
				e.ranks = nil
			}
			return e
		}
	}
	*pool = append(*pool, &pooledEntries{plan: p})
	return pool.get(p, count)
}
