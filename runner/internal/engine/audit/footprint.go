package audit

import (
	"cmp"
	"reflect"
	"slices"
)

// If no iteration of a loop touches memory that another writes, then the iterations are
// independent, and one order stands for all. This file records the accesses of a loop's iterations to tell.

// Tracking is true while a loop is running whose accesses are recorded.
var Tracking bool

// An Access is a way of touching memory. Each statement that stores a constant has a value of its own,
// above Stores, since it commutes with itself.
type Access int

// The kinds of access.
const (
	Reads Access = iota
	Writes
	Adds // to an integer, which any iteration may do first
	readsEntry
	writesEntry
	Stores
)

// commutes reports whether two accesses of one place have the same effect in either order.
func commutes(a, b Access) bool {
	if b == readsEntry {
		a, b = b, a
	}
	if a == readsEntry {
		return b == Reads || b == readsEntry || b == writesEntry
	}
	return a == b && a != Writes
}

// A place is a range of memory, or an entry of the map at an address.
type place struct {
	start, end uintptr
	key        any
}

type access struct {
	place
	Access
}

// several stands for an iteration where more than one has made the same access.
const several = -1

// A footprint has the iteration that has made each access.
type footprint struct {
	memory, entries map[access]int
	kept            []any // so that no address is used twice
}

func mark(byAccess map[access]int, a access, iteration int) {
	if other, ok := byAccess[a]; ok && other != iteration {
		iteration = several
	}
	byAccess[a] = iteration
}

// conflicts reports whether two iterations have made accesses that do not commute.
func (f *footprint) conflicts() bool {
	clash := func(byAccess map[access]int, a, b access) bool {
		return !commutes(a.Access, b.Access) && (byAccess[a] != byAccess[b] || byAccess[a] == several)
	}
	byEntry := map[place][]access{}
	for a := range f.entries {
		byEntry[a.place] = append(byEntry[a.place], a)
		if slices.ContainsFunc(byEntry[a.place], func(b access) bool { return clash(f.entries, a, b) }) {
			return true
		}
	}
	var all, open []access
	for a := range f.memory {
		all = append(all, a)
	}
	slices.SortFunc(all, func(a, b access) int { return cmp.Compare(a.start, b.start) })
	for _, a := range all {
		open = append(slices.DeleteFunc(open, func(b access) bool { return b.end <= a.start }), a)
		if slices.ContainsFunc(open, func(b access) bool { return clash(f.memory, a, b) }) {
			return true
		}
	}
	return false
}

// track adds to the footprint of each loop that is running.
func track(add func(f *footprint, iteration int)) {
	running.Lock()
	defer running.Unlock()
	if running.orders != nil && !byListener() {
		for _, l := range running.tracked {
			add(&l.footprint, l.visited)
		}
	}
}

func trackMemory(start, size uintptr, how Access) {
	track(func(f *footprint, iteration int) {
		mark(f.memory, access{place{start: start, end: start + size}, how}, iteration)
	})
}

// trackOrder records something whose order always matters, such as the use of a channel.
func trackOrder() {
	if Tracking {
		trackMemory(0, 1, Writes)
	}
}

func trackEntry(m reflect.Value, key any, how Access) {
	onMap := writesEntry
	if how == Reads {
		onMap = readsEntry
	}
	trackMemory(m.Pointer(), 1, onMap)
	track(func(f *footprint, iteration int) {
		mark(f.entries, access{place{start: m.Pointer(), key: key}, how}, iteration)
	})
}

// Touch is [Use] for code that may run in a loop whose accesses are recorded. Its operand
// escapes to the heap, where no address moves.
func Touch(x any, site int) {
	s := &plan.Sites[site]
	if Tracking {
		track(func(f *footprint, _ int) { f.kept = append(f.kept, x) })
	}
	switch {
	case s.Ordered:
		trackOrder()
	case x != nil:
		use(site).apply(reflect.ValueOf(x), s.Reach)
	}
}

// TouchEntry is [Touch] for one entry of a map.
func TouchEntry(m, key any, site int) {
	v := reflect.ValueOf(m)
	use(site).own(v.Pointer(), 1)
	if !Tracking || v.IsNil() {
		return
	}
	if k := reflect.ValueOf(key); k.IsValid() && v.Type().Key().Kind() != reflect.Interface {
		key = k.Convert(v.Type().Key()).Interface() // a constant has lost its type
	}
	track(func(f *footprint, _ int) { f.kept = append(f.kept, m) })
	trackEntry(v, key, plan.Sites[site].Access)
}
