// Package race finds data races with vector clocks. It knows only the edges of Go's memory model,
// which its caller reports, and not the order in which goroutines happened to run.
package race

// A Vector is a vector clock. Entries beyond its length are 0.
type Vector []uint32

// At returns entry i.
func (v Vector) At(i int) uint32 {
	if i < len(v) {
		return v[i]
	}
	return 0
}

// Raise makes entry i at least n.
func (v *Vector) Raise(i int, n uint32) {
	if n := len(*v); i >= n {
		v.reserve(i + 1)
		*v = (*v)[:i+1]
		clear((*v)[n:])
	}
	(*v)[i] = max((*v)[i], n)
}

// Join raises each entry to that of w.
func (v *Vector) Join(w Vector) {
	if len(w) > 0 {
		v.join(w)
	}
}

func (v *Vector) join(w Vector) {
	u := (*v)[:min(len(*v), len(w))]
	for i, n := range w[:len(u)] {
		u[i] = max(u[i], n)
	}
	if len(w) > len(u) {
		v.reserve(len(w))
		*v = append(*v, w[len(u):]...)
	}
}

func (v *Vector) reserve(n int) {
	if n > cap(*v) {
		*v = append(allocate(max(n+n/4, 6)), *v...)
	}
}

// An execution makes very many small vectors, so they are cut from blocks, and all must be used by one goroutine at a time.
var (
	first [2048]uint32
	spare Vector // what is left of the latest block
)

// Recycle declares that no vector made so far will be used again.
func Recycle() { spare = first[:] }

func allocate(n int) Vector {
	const block = 1024
	if n > block/8 {
		return make(Vector, 0, n)
	}
	if len(spare) < n {
		spare = make(Vector, block)
	}
	v := spare[:0:n]
	spare = spare[n:]
	return v
}

// An Epoch is a stretch of one thread between two of its releases. The zero Epoch is before everything.
type Epoch struct {
	slot uint32
	time uint32
}

// A Thread is what one goroutine knows. The zero Thread knows nothing.
type Thread struct {
	ID   int32 // for the caller, who gets it back in a [Race]
	seen Vector
	now  Epoch  // zero until the thread needs a slot
	used uint32 // the last of its own times that was recorded anywhere
}

// Knows reports whether e happens before the thread's present.
func (t *Thread) Knows(e Epoch) bool {
	return e.time <= t.seen.At(int(e.slot)) || e.slot == t.now.slot && e.time <= t.now.time
}

// Acquire makes all that v has been told of happen before the thread's future.
func (t *Thread) Acquire(v Vector) { t.seen.Join(v) }

// Release tells v of the thread's past.
func (t *Thread) Release(v *Vector) {
	v.Join(t.seen)
	if t.now.time == 0 {
		return
	}
	v.Raise(int(t.now.slot), t.now.time)
	t.now.time++
}

// Fork makes the thread's past happen before a new thread.
func (t *Thread) Fork(child *Thread) { t.Release(&child.seen) }

// Trace tells v of the thread's own past, up to the last thing that was recorded.
func (t *Thread) Trace(v *Vector) {
	if t.used != 0 {
		v.Raise(int(t.now.slot), t.used)
	}
}

// KnowsAll reports whether all that v has been told of happens before the thread's present.
func (t *Thread) KnowsAll(v Vector) bool {
	for slot, time := range v {
		if !t.Knows(Epoch{uint32(slot), time}) {
			return false
		}
	}
	return true
}

// Present returns the thread's epoch, which is zero if nothing of it has been recorded.
func (t *Thread) Present() Epoch { return t.now }

// Now returns the thread's present epoch, for the caller to record.
func (d *Detector) Now(t *Thread) Epoch {
	if t.now.time == 0 {
		t.now = d.slotFor(t)
	}
	t.used = t.now.time
	return t.now
}

// A vacancy is the slot of a thread that has ended.
type vacancy struct {
	used, last Epoch
}

// slotFor keeps vectors short: a thread that knows all that an ended one did can continue its count.
func (d *Detector) slotFor(t *Thread) Epoch {
	const tries = 8
	last := len(d.vacant) - 1
	for i := last; i >= max(0, last-tries); i-- {
		if v := d.vacant[i]; t.Knows(v.used) {
			d.vacant[i] = d.vacant[last]
			d.vacant = d.vacant[:last]
			return Epoch{v.last.slot, v.last.time + 1}
		}
	}
	d.slots++
	return Epoch{d.slots - 1, 1}
}

// End retires a thread.
func (d *Detector) End(t *Thread) {
	if t.now.time != 0 {
		d.vacant = append(d.vacant, vacancy{Epoch{t.now.slot, t.used}, t.now})
	}
	*t = Thread{ID: t.ID}
}
