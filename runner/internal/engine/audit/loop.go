package audit

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// A Shape is what the source tells of a loop over a map, and so which of its orders must be tried.
type Shape int

// The shapes of a loop.
const (
	// AnyShape needs every order.
	AnyShape Shape = iota
	// Finds does nothing until the iteration in which it ends, as a lookup does. It needs each entry first.
	Finds
	// Tests is like Finds, but ends in the same way at any entry, unless it panics. It is an any or all test.
	Tests
	// Ties does the same in every order, unless the sort after it meets a tie, or it
	// writes one entry twice. It then needs every order.
	Ties
	// Tracked is like Ties, and also needs every order if it ends early, or if one iteration touches what another writes.
	Tracked
	// Commutes does the same in every order. It is sorted only so that the loops and declarations in it repeat.
	Commutes
)

// A Loop gives the entries of a map in the order of the running schedule.
type Loop struct {
	*orders // nil for Go's own order
	site    int
	shape   Shape
	order   []int // indexes of entries: those that it has visited, and then the others, sorted
	visited int
	left    bool // its body has ended it, without a panic
	done    bool // it has run out of entries

	positions []int // of its digits, until they are needed
	needed    bool  // every order is
	moved     bool  // it has picked an entry out of sorted order
	written   map[any]bool
	footprint footprint
}

// NewLoop is given the entries of a map as two slices.
func NewLoop(keys, values any, site, shape int) *Loop {
	k, v := reflect.ValueOf(keys), reflect.ValueOf(values)
	l := &Loop{site: site, shape: Shape(shape), order: make([]int, k.Len())}
	for i := range l.order {
		l.order[i] = i
	}
	running.Lock()
	defer running.Unlock()
	if running.orders == nil || byListener() {
		return l
	}
	slices.SortFunc(l.order, func(i, j int) int {
		if c := compare(k.Index(i), k.Index(j), mostDepth); c != 0 {
			return c
		}
		// Keys that look alike must still come in one order on every run.
		return cmp.Or(compare(v.Index(i), v.Index(j), mostDepth), compare(k.Index(i), k.Index(j), byAddress))
	})
	l.orders = running.orders
	l.needed = l.shape == AnyShape || l.shape == Tracked && running.once
	if l.shape == Tracked && !l.needed && len(l.order) > 1 {
		l.footprint = footprint{memory: map[access]int{}, entries: map[access]int{}}
		l.tracked = append(l.tracked, l)
		Tracking = true
	}
	if l.latest == nil {
		l.latest = map[int]*Loop{}
	}
	l.latest[site] = l
	if slices.ContainsFunc(l.digits, func(d digit) bool { return d.value > 0 }) {
		l.work += len(l.order)
	}
	return l
}

// byListener reports whether the caller is a listener, which may run beside a step.
func byListener() bool { return listening.Load() && !Building.Load() && !inStep() }

// Next returns the index of the next entry, or -1.
func (l *Loop) Next() int {
	rest := l.order[l.visited:]
	if len(rest) == 0 {
		l.done = true
		return -1
	}
	if l.orders != nil && l.shape != Commutes && len(l.order) > 1 {
		running.Lock()
		l.pick(rest)
		running.Unlock()
	}
	l.visited++
	return rest[0]
}

// Visit is told of the map and the key that Next has picked, before that is looked up, while [Tracking].
func (l *Loop) Visit(m, key any) {
	trackEntry(reflect.ValueOf(m), key, Reads)
}

// pick moves the entry that the schedule names to the front.
func (l *Loop) pick(rest []int) {
	searches := l.shape == Finds || l.shape == Tests
	if searches && l.visited > 0 {
		// The first entry has not ended the loop, so the others do as in sorted order.
		l.repeats = l.repeats || l.moved
		return
	}
	if len(rest) == 1 {
		return
	}
	value, position := l.draw(len(rest))
	entry := rest[value]
	copy(rest[1:], rest[:value])
	rest[0] = entry
	l.moved = l.moved || value > 0
	l.positions = append(l.positions, position)
	switch {
	case searches && position >= 0 && value > 0 && l.digits[position].exit == value+1:
		l.repeats = true
	case l.needed:
		l.branch(len(l.positions) - 1)
	}
}

// branch asks for all the values of the loop's digits, from one on.
func (l *Loop) branch(from int) {
	if l.moved {
		l.differingSite, l.differs = l.site, true
	}
	for i := from; i < len(l.positions); i++ {
		radix := len(l.order) - i
		l.need(l.site, l.positions[i], radix)
		if l.positions[i] >= 0 && !l.tooMany {
			l.product *= radix
			l.tooMany = l.product*len(l.order) > workLimit()
		}
	}
}

// ChecksGrowth reports whether to look now for an entry that the loop has added to its map. After the
// first few iterations, a look at the end is enough: a loop whose order matters has too many orders by then.
func (l *Loop) ChecksGrowth() bool {
	const firstIterations = 10
	return l.orders != nil && (l.shape == AnyShape || l.shape == Tracked) && l.visited <= firstIterations
}

// Grew is told that the loop has added an entry, which Go may or may not visit, at any
// later time. It reports whether to visit those at the end.
func (l *Loop) Grew() bool {
	if l.orders == nil {
		return true
	}
	running.Lock()
	defer running.Unlock()
	if l.once {
		noteBuildSite(l.site)
		return false
	}
	l.tooMany = true
	l.list(l.site)
	return l.sample%2 == 1
}

// Leave is told that the body has ended the loop.
func (l *Loop) Leave() { l.left = true }

// End is called when the loop is over, even by a panic.
func (l *Loop) End() {
	if l.orders == nil {
		return
	}
	running.Lock()
	defer running.Unlock()
	switch {
	case l.footprint.memory != nil:
		l.tracked = slices.DeleteFunc(l.tracked, func(other *Loop) bool { return other == l })
		Tracking = len(l.tracked) > 0
		if !l.done || l.footprint.conflicts() {
			l.needAllOrders()
		}
		l.footprint = footprint{}
	case !l.done && len(l.positions) > 0 && (l.shape == Finds || l.shape == Tests):
		l.found()
	}
}

// found is called when a loop that searches has ended at an entry.
func (l *Loop) found() {
	alike := l.shape == Tests && l.left
	switch position := l.positions[0]; {
	case l.moved && (alike || l.repeats):
		l.repeats = true
	case l.moved:
		l.differingSite, l.differs = l.site, true
	case l.once && alike:
	case l.once || position < 0:
		l.need(l.site, position, len(l.order))
	default:
		l.need(l.site, position, len(l.order))
		if d := &l.digits[position]; d.exit == 0 || d.exit == l.visited {
			d.exit = l.visited
		} else {
			d.exit = -1
		}
	}
}

// mostSorted bounds the elements of which all pairs are compared.
const mostSorted = 1000

// Sorts is told how the elements that a loop has collected are about to be compared. The sort
// hides their order only if that ranks them all: no two tie, and no three form a cycle.
func Sorts(site, elements int, before func(i, j int) bool) {
	running.Lock()
	l := latestLoop(site)
	running.Unlock()
	if l == nil || elements <= mostSorted && isTotalOrder(elements, before) {
		return
	}
	running.Lock()
	defer running.Unlock()
	l.needAllOrders()
}

// isTotalOrder reports whether a relation is a strict total order. It is if it orders each pair, and no
// two elements precede the same number of others.
func isTotalOrder(elements int, before func(i, j int) bool) (total bool) {
	defer func() { _ = recover() }() // the sort may not compare that pair
	wins := make([]int, elements)
	for i := range elements {
		for j := range i {
			first := before(i, j)
			if first == before(j, i) {
				return false
			}
			if first {
				wins[i]++
			} else {
				wins[j]++
			}
		}
	}
	slices.Sort(wins)
	return len(slices.Compact(wins)) == elements
}

// Wrote is told of each key or index under which a loop writes.
func Wrote(key any, site int) {
	running.Lock()
	defer running.Unlock()
	l := latestLoop(site)
	if l == nil {
		return
	}
	if l.written == nil {
		l.written = map[any]bool{}
	}
	if l.written[key] {
		l.needAllOrders()
	}
	l.written[key] = true
}

func latestLoop(site int) *Loop {
	if running.orders == nil || byListener() {
		return nil
	}
	return running.latest[site]
}

func (l *Loop) needAllOrders() {
	if !l.needed {
		l.needed = true
		l.branch(0)
	}
}

// These are depths for compare.
const (
	mostDepth = 6  // of the references that are followed
	byAddress = -1 // follows none, and compares addresses
)

// compare orders values by their contents, since addresses change with every restore.
func compare(a, b reflect.Value, depth int) int {
	switch kind := a.Kind(); {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.CanComplex():
		return cmp.Or(cmp.Compare(real(a.Complex()), real(b.Complex())), cmp.Compare(imag(a.Complex()), imag(b.Complex())))
	case kind == reflect.String:
		return strings.Compare(a.String(), b.String())
	case kind == reflect.Struct:
		return compareEach(a, b, a.NumField(), reflect.Value.Field, depth)
	case kind == reflect.Array:
		return compareEach(a, b, a.Len(), reflect.Value.Index, depth)
	case a.IsZero() && b.IsZero():
	case a.IsZero():
		return -1
	case b.IsZero():
		return 1
	case depth == 0:
	case depth < 0 && (kind == reflect.Pointer || kind == reflect.Chan):
		return cmp.Compare(a.Pointer(), b.Pointer())
	case kind == reflect.Map, kind == reflect.Slice && a.Len() != b.Len():
		return cmp.Compare(a.Len(), b.Len())
	case kind == reflect.Slice:
		return compareEach(a, b, a.Len(), reflect.Value.Index, depth-1)
	case kind == reflect.Interface && a.Elem().Type() != b.Elem().Type():
		return strings.Compare(a.Elem().Type().String(), b.Elem().Type().String())
	case kind == reflect.Interface, kind == reflect.Pointer && a.Pointer() != b.Pointer():
		return compare(a.Elem(), b.Elem(), depth-1)
	}
	return 0
}

func compareEach(a, b reflect.Value, n int, part func(reflect.Value, int) reflect.Value, depth int) int {
	for i := range n {
		if c := compare(part(a, i), part(b, i), depth); c != 0 {
			return c
		}
	}
	return 0
}
