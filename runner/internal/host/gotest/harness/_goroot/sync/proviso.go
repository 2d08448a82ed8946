package sync

import (
	"internal/proviso/control"
	"slices"
	"unsafe"
)

// provisoWord returns the first word of a Mutex, an RWMutex or a WaitGroup, which is all that control needs of it.
func provisoWord[T Mutex | RWMutex | WaitGroup](p *T) *int32 { return (*int32)(unsafe.Pointer(p)) }

func (o *Once) provisoDo(f func()) {
	done := (*uint32)(unsafe.Pointer(&o.done))
	if control.Once(done) {
		defer control.OnceDone(done)
		f()
	}
}

func (c *Cond) provisoCheck() {
	control.Quiet()
	defer control.Loud()
	c.checker.check()
}

func (c *Cond) provisoWait() {
	c.provisoCheck()
	ticket := control.Enlist(unsafe.Pointer(c))
	c.L.Unlock()
	control.Await(ticket)
	c.L.Lock()
}

func (c *Cond) provisoNotify(all bool) {
	c.provisoCheck()
	control.Notify(unsafe.Pointer(c), all)
}

func (p *Pool) provisoPut(value any) { control.Put(unsafe.Pointer(p), value) }

func (p *Pool) provisoGet() any {
	value := control.Get(unsafe.Pointer(p))
	if value == nil && p.New != nil {
		return p.New()
	}
	return value
}

// provisoKey is the step of an operation on one key. Loud must follow the operation.
func (m *Map) provisoKey(key any, write bool) { control.Key(unsafe.Pointer(m), "map", key, write) }

func (m *Map) provisoAll(write bool) { control.Table(unsafe.Pointer(m), "map", write) }

type provisoEntry struct {
	key, value any
	rank       int
}

// provisoEntries is a step that returns the entries.
func (m *Map) provisoEntries() []provisoEntry {
	m.provisoAll(false)
	defer control.Loud()
	var all []provisoEntry
	m.Range(func(key, value any) bool {
		all = append(all, provisoEntry{key, value, control.Rank(unsafe.Pointer(m), key)})
		return true
	})
	slices.SortStableFunc(all, func(a, b provisoEntry) int { return a.rank - b.rank })
	return all
}

// provisoRange looks at the map again before each call, since Range takes no snapshot. An entry that was added
// after the start may be visited or not.
func (m *Map) provisoRange(f func(key, value any) bool) {
	start := m.provisoEntries()
	choose, offset := control.Order(len(start))
	if !choose {
		for i := range start {
			key := start[(uint64(i)+offset)%uint64(len(start))].key
			if value, ok := m.Load(key); ok && !f(key, value) {
				return
			}
		}
		return
	}
	among := func(all []provisoEntry) func(provisoEntry) bool {
		return func(e provisoEntry) bool {
			return slices.ContainsFunc(all, func(d provisoEntry) bool { return d.key == e.key })
		}
	}
	var seen []provisoEntry
	for left := slices.Clone(start); ; left = slices.DeleteFunc(m.provisoEntries(), among(seen)) {
		ends := 1 // the first option, if there is no entry that must be visited
		if slices.ContainsFunc(left, among(start)) {
			ends = 0
		} else if len(seen) > control.MostOrdered {
			control.Order(len(seen)) // has the doubt
			return
		}
		i := control.ChooseEntry(len(left)+ends) - ends
		if i < 0 || !f(left[i].key, left[i].value) {
			return
		}
		seen = append(seen, left[i])
	}
}
