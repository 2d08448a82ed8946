package heap

import (
	"reflect"
	"unsafe"
)

// A Copier turns single values into bytes and back, as a network does with messages. A decoded
// value shares no memory with the original, or with any other, but for what has only an identity:
// opaque pointers, sentinel errors and the like. Its slices have no spare capacity.
// It is for one goroutine at a time.
type Copier struct {
	value any
	data  *Data
}

// NewCopier returns one whose errors call a value by the name.
func NewCopier(name string, constants *Constants) *Copier {
	own := *constants
	own.detail, own.copied = Elements, true
	c := &Copier{}
	c.data, _ = New([]Root{{name, &c.value}}, &own) // a nil interface holds nothing to refuse
	return c
}

// Encode appends the bytes of a value. It fails as [Data.Save] does.
func (c *Copier) Encode(buf []byte, value any) ([]byte, error) {
	c.value = value
	return c.data.Save(buf)
}

// Decode returns a new value.
func (c *Copier) Decode(text []byte) any {
	c.value = nil
	c.data.loader.pools = nil // the last value is somebody else's now
	c.data.Load(text)
	return c.value
}

// Swapped appends the bytes of an encoded value, after a swap.
func (c *Copier) Swapped(buf, text []byte, s *Swap) ([]byte, error) {
	c.Decode(text)
	return c.data.SaveSwapped(buf, s)
}

// keepsIdentity reports whether the reference at p is one that even a [Copier] does not follow.
func (w *walker) keepsIdentity(o *op, target, p unsafe.Pointer) bool {
	return o.ownership != owned || w.constants.opaque[target] || p == w.inError
}

// A Swap exchanges two strings, wherever they are the values of one type.
type Swap struct {
	Type reflect.Type
	A, B string
}

// Of returns a string after the swap.
func (s *Swap) Of(text string) string {
	switch text {
	case s.A:
		return s.B
	case s.B:
		return s.A
	}
	return text
}

// SaveSwapped appends the state that the data would have after a swap. The data stays as it is.
func (d *Data) SaveSwapped(buf []byte, s *Swap) ([]byte, error) {
	d.saver.swap = s
	defer func() { d.saver.swap, d.saver.scratch = nil, [maxDepth + 1]mapScratch{} }() // its keys are in another order
	d.saver.scratch = [maxDepth + 1]mapScratch{}
	return d.Save(buf)
}

// Facing returns data with the same roots, whose SaveSwapped gives states for the other to load. Both
// must be as they were built. If a map was built with an object for each name, the objects then change
// places with the names, so that the swap of a state as it was built is one too.
func (d *Data) Facing(other *Data, s *Swap) *Data {
	facing, err := newData(d.built.roots, d.built.constants, s)
	if err != nil {
		return d
	}
	if _, unlike := facing.Unlike(other); unlike {
		return d
	}
	return facing
}

// stringAt returns the string of a type at p, as it is to be saved.
func (w *walker) stringAt(t reflect.Type, p unsafe.Pointer) string {
	if w.swap != nil && t == w.swap.Type {
		return w.swap.Of(*(*string)(p))
	}
	return *(*string)(p)
}

// Unlike returns the path of some memory that keeps the other from loading this one's states: it
// was not there when that was built, or has another type or size.
func (d *Data) Unlike(other *Data) (path string, ok bool) {
	if len(d.built.byID) < len(other.built.byID) {
		d, other = other, d
	}
	for i, a := range d.built.byID {
		if i == len(other.built.byID) || !d.sameLayout(a, other, other.built.byID[i]) {
			return d.built.pathTo(int(a.node), 0, whole), true
		}
	}
	return "", false
}

func (d *Data) sameLayout(a *area, other *Data, b *area) bool {
	if a.kind == mapArea && b.kind == mapArea {
		return d.built.nodes[a.node].plan == other.built.nodes[b.node].plan
	}
	return a.kind == b.kind && a.elem == b.elem && a.count == b.count
}
