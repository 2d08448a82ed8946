package heap

import (
	"reflect"
	"unsafe"
)

// A reusePool holds the arrays and maps of one type that earlier loads made. Only the data
// refers to them, and a load overwrites all of the data, so each load can use them again.
type reusePool struct {
	plan  *plan
	isMap bool // or else arrays of the plan, which may be one of a map
	items []sliceHeader
	used  int
}

// nextFromPool returns the next item of a pool, which is zero if it has yet to be made.
func (l *loader) nextFromPool(p *plan, isMap bool) *sliceHeader {
	i := 0
	for i < len(l.pools) && (l.pools[i].plan != p || l.pools[i].isMap != isMap) {
		i++
	}
	if i == len(l.pools) {
		l.pools = append(l.pools, reusePool{plan: p, isMap: isMap})
	}
	s := &l.pools[i]
	if s.used == len(s.items) {
		s.items = append(s.items, sliceHeader{})
	}
	s.used++
	return &s.items[s.used-1]
}

// recycle returns an array of count elements, which are zero from index loaded on.
func (l *loader) recycle(elem *plan, count, loaded int) unsafe.Pointer {
	if count == 0 || elem.size == 0 {
		return nothing
	}
	if elem == bytePlan { // a string may have been made of the bytes
		return l.make(elem, count)
	}
	a := l.nextFromPool(elem, false)
	if a.cap < count {
		a.data, a.cap = l.make(elem, count), count
	} else if loaded < count {
		l.clear(elem, elem.index(a.data, loaded), count-loaded)
	}
	return a.data
}

// recycleMap returns a map, which may still have entries.
func (l *loader) recycleMap(p *plan) unsafe.Pointer {
	m := l.nextFromPool(p, true)
	if m.data == nil {
		m.data = reflect.MakeMap(p.typ).UnsafePointer()
	}
	return m.data
}
