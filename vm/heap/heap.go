package heap

import (
	"reflect"
	"slices"
	"unsafe"
)

// Data is the memory that some roots reach. It is for one goroutine at a time.
type Data struct {
	built  scan
	fixed  []*area // the regions and maps that every state holds, in order
	blocks []Block
	plain  bool

	saver        walker // whose first nodes are the fixed areas
	regions      []region
	extents      []extent
	spans        []Span
	hasOriginals bool
	loader       loader
}

// noConstants is never changed, so all data can share it.
var noConstants = &Constants{}

// New plans how to capture what the roots reach. The constants may be nil, which
// says that no code reaches the data's slices and map keys in another way.
//
// It refuses, by name, any channel, function or unsafe.Pointer that the roots'
// types could hold.
func New(roots []Root, constants *Constants) (*Data, error) { return newData(roots, constants, nil) }

// newData numbers the objects in the order that they would have after a swap, if there is one.
func newData(roots []Root, constants *Constants, swap *Swap) (*Data, error) {
	if constants == nil {
		constants = noConstants
	}
	for _, root := range roots {
		if err := root.check(); err != nil {
			return nil, err
		}
	}
	d := &Data{}
	b := &d.built
	b.swap = swap
	b.run(scanningData, slices.Clone(roots), constants)
	if r := b.refusal; r != nil {
		return nil, refused(b.pathTo(r.node, r.offset, 1), r.what)
	}
	checked := map[*plan]bool{}
	for _, root := range roots {
		if t := reflect.TypeOf(root.Pointer); !constants.opaqueTypes[t] {
			if err := constants.checkType(root.Name, planOf(t.Elem()), checked); err != nil {
				return nil, err
			}
		}
	}

	d.saver = walker{constants: constants, fixed: &b.areaIndex}
	d.loader = loader{constants: constants, fixed: &b.areaIndex}
	d.saver.nodes = make([]node, 0, len(b.byID))
	d.plain = d.fitsBlocks()
	for _, a := range b.byID {
		n := node{ptr: a.ptr, plan: a.elem, len: a.count, parent: -1}
		switch {
		case a.kind == identityArea:
			continue
		case a.kind == mapArea:
			n.kind, n.plan = mapEntries, b.nodes[a.node].plan
		case a.count == 0:
			return nil, refused(b.pathTo(int(a.node), 0, whole), aliasedUnsafely)
		case d.isOriginal(a):
			a.kind, d.hasOriginals = originalArea, true
			continue
		}
		d.saver.add(&n)
		d.plain = d.plain && n.plan.plain
	}
	d.fixed = b.byID
	if len(d.saver.nodes) < len(b.byID) {
		d.fixed = slices.DeleteFunc(slices.Clone(b.byID), func(a *area) bool { return a.kind == identityArea || a.kind == originalArea })
	}
	d.findSites()
	if d.plain {
		for _, a := range d.fixed {
			block, _ := blockOf(a, a.count)
			d.blocks = append(d.blocks, block)
		}
	}
	return d, nil
}

// Save appends the current state. It fails if the data now holds something that
// no state can, such as a function in an interface.
func (d *Data) Save(buf []byte) ([]byte, error) {
	if d.plain {
		for _, b := range d.blocks {
			buf = append(buf, b.Memory...)
			saved := buf[len(buf)-len(b.Mask):]
			for i, mask := range b.Mask {
				saved[i] &= mask
			}
		}
		return buf, nil
	}
	w := &d.saver
	w.shared = nil
	state := d.encode(buf)
	// Only a whole walk can show which objects overlap. Most states have none.
	if w.refusal == nil && d.mayShare(w.nodes[len(d.fixed):]) {
		if w.shared = d.sharedRegions(); len(w.shared) > 0 {
			state = d.encode(state[:len(buf)])
		}
	}
	if w.refusal != nil {
		return buf, d.explainRefusal()
	}
	return state, nil
}

func (d *Data) encode(buf []byte) []byte {
	w := &d.saver
	w.truncate(len(d.fixed))
	w.buf, w.refusal = buf, nil
	if d.hasOriginals {
		d.listTakenOriginals()
	}
	w.walk()
	buf, w.buf = w.buf, nil
	return buf
}

// sharedRegions returns the regions of the last walk that are more than one object or one lone slice.
func (d *Data) sharedRegions() []region {
	w := &d.saver
	d.extents = w.extents(d.extents)
	shared := d.regions[:0]
	for rest := d.extents; len(rest) > 0; {
		r := w.firstRegion(rest)
		rest = rest[len(r.members):]
		if n := &w.nodes[r.members[0].node]; len(r.members) > 1 || n.kind == elements && n.shared {
			w.layOut(&r)
			// Where a slice lies in its original array depends on when it was last loaded. That is
			// worth saving only for code that may have pointers of which the constants know nothing.
			if a := w.fixed.overlap(r.ptr, r.size); a != nil && a.kind == originalArea && w.constants.detail == Guess {
				r.original = a
			}
			shared = append(shared, r)
		}
	}
	d.regions = shared
	return shared
}

// explainRefusal walks once more, and this time keeps the map keys that a path needs.
func (d *Data) explainRefusal() error {
	w := &d.saver
	w.kept = map[int]unsafe.Pointer{}
	defer func() { w.kept, w.wrapped = nil, nil }()
	d.encode(nil)
	path := w.path(w.refusal.node, w.refusal.offset, 1, func(root int, offset, size uintptr) string {
		a := d.fixed[root]
		if a.kind == mapArea {
			return d.built.pathTo(int(a.node), 0, whole) + w.within(root, offset, size)
		}
		return d.built.pathOf(uintptr(a.ptr)+offset, size)
	})
	return refused(path, w.refusal.what)
}

// Load restores a state that Save gave, on this instance or on one built alike.
// It keeps no reference to the bytes. It may overwrite the objects that an earlier
// Load made.
func (d *Data) Load(state []byte) {
	if d.plain {
		for _, b := range d.blocks {
			state = state[copy(b.Memory, state):]
		}
		return
	}
	if d.loader.targets == nil {
		d.findTargets()
	}
	d.loader.load(state, hashOf(state), len(d.fixed), d.hasOriginals)
}

// findTargets gives the loader the fixed areas. Many instances only run, and are never loaded.
func (d *Data) findTargets() {
	l := &d.loader
	l.targets = make([]target, len(d.fixed))
	for i, a := range d.fixed {
		n := &d.saver.nodes[i]
		l.targets[i] = target{sliceHeader: sliceHeader{n.ptr, n.len, n.len}, plan: n.plan, isMap: n.kind == mapEntries, site: l.sites[a.id]}
	}
}

// Untouched reports whether the state is the one that was last loaded, and its memory is as Load
// left it. That is faster than Save, but false may be the answer even if Save would give the state.
func (d *Data) Untouched(state []byte) bool {
	l := &d.loader
	return l.last.isOf(state) && l.last.intact(&l.entries)
}
