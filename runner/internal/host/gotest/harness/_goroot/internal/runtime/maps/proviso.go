package maps

import (
	"internal/abi"
	"unsafe"
)

// ProvisoHooks lead to the runtime and to package control. They are nil unless the process is under control.
type ProvisoHooks struct {
	On     func() bool
	Access func(addr, size uintptr, write bool, pc uintptr)
	Write  func(typ, m unsafe.Pointer, pc, _ uintptr)
	// Order says whether the order of a range is a choice, or else where it starts.
	Order  func(entries int) (choose bool, offset uint64)
	Choose func(n int) int
}

// Proviso has the hooks.
var Proviso ProvisoHooks

func provisoReadPC(m unsafe.Pointer, pc, _ uintptr) {
	if Proviso.On != nil {
		Proviso.Access(uintptr(m), 1, false, pc)
	}
}

func provisoReadObjectPC(t *abi.Type, addr unsafe.Pointer, pc, _ uintptr) {
	if Proviso.On != nil {
		Proviso.Access(uintptr(addr), t.Size_, false, pc)
	}
}

func provisoWritePC(typ *abi.MapType, m unsafe.Pointer, pc, _ uintptr) {
	if Proviso.On != nil {
		Proviso.Write(unsafe.Pointer(typ), abi.NoEscape(m), pc, 0)
	}
}

// ProvisoClone returns a copy of a map.
func ProvisoClone(typ, m unsafe.Pointer) unsafe.Pointer {
	return unsafe.Pointer((*Map)(m).Clone((*abi.MapType)(typ)))
}

// A provisoOrder is the state of a range that chooses each next entry. It has copies of keys.
type provisoOrder struct {
	due  []unsafe.Pointer // were there at the start, and have not been visited
	seen []unsafe.Pointer // and have not been deleted since
	// The range has done so many turns, and has heard of the deletions up to this one.
	turns int
	heard *provisoDeletion
}

// A provisoDeletion is that of a key from a map over which a range has chosen. The list has only as many as a range still needs.
type provisoDeletion struct {
	id   uint32
	key  unsafe.Pointer
	next *provisoDeletion
}

var (
	provisoIDs     uint32
	provisoDeleted *provisoDeletion // the last
)

func (m *Map) provisoDeletes(typ *abi.MapType, key unsafe.Pointer) {
	if stored, _, ok := m.getWithKey(typ, key); ok { // the caller's may point to its stack
		d := &provisoDeletion{id: m.provisoID, key: newobject(typ.Key)}
		typedmemmove(typ.Key, d.key, stored)
		provisoDeleted.next, provisoDeleted = d, d
	}
}

// provisoForget drops the keys that have been deleted. One that is there again is a new entry.
func (it *Iter) provisoForget(order *provisoOrder) {
	if it.clearSeq != it.m.clearSeq {
		it.clearSeq, order.due, order.seen = it.m.clearSeq, nil, nil
	}
	without := func(keys []unsafe.Pointer, key unsafe.Pointer) (rest []unsafe.Pointer) {
		for _, k := range keys {
			if !it.typ.Key.Equal(k, key) {
				rest = append(rest, k)
			}
		}
		return rest
	}
	for order.heard.next != nil {
		if order.heard = order.heard.next; order.heard.id == it.m.provisoID {
			order.due, order.seen = without(order.due, order.heard.key), without(order.seen, order.heard.key)
		}
	}
}

// An iterator has no room for another field. One that chooses has this entryIdx, and its order in tab.
const provisoChooses = ^uint64(0)

// provisoStart is called for an iterator that has just been given its map, and returns its offset.
func (it *Iter) provisoStart() uint64 {
	if Proviso.On == nil || !Proviso.On() {
		return rand()
	}
	it.entryOffset = 0
	if provisoListing {
		return 0
	}
	choose, offset := Proviso.Order(int(it.m.used))
	if !choose {
		it.entryOffset = offset
		return offset
	}
	if provisoDeleted == nil {
		provisoDeleted = new(provisoDeletion)
	}
	if it.m.provisoID == 0 {
		provisoIDs++
		it.m.provisoID = provisoIDs
	}
	order := &provisoOrder{heard: provisoDeleted}
	order.due = it.provisoKeys(order)
	if len(order.due) < int(it.m.used) { // a NaN cannot be looked up
		_, it.entryOffset = Proviso.Order(1 << 30)
		return 0
	}
	it.tab, it.entryIdx = (*table)(unsafe.Pointer(order)), provisoChooses
	return 0
}

var provisoListing bool

// provisoKeys returns copies of the keys that are neither due nor seen.
func (it *Iter) provisoKeys(order *provisoOrder) []unsafe.Pointer {
	among := func(keys []unsafe.Pointer, key unsafe.Pointer) bool {
		for _, k := range keys {
			if it.typ.Key.Equal(k, key) {
				return true
			}
		}
		return false
	}
	var all Iter
	provisoListing = true
	all.Init(it.typ, it.m)
	provisoListing = false
	var keys []unsafe.Pointer
	for all.Next(); all.key != nil; all.Next() {
		if it.typ.Key.Equal(all.key, all.key) && !among(order.due, all.key) && !among(order.seen, all.key) {
			key := newobject(it.typ.Key)
			typedmemmove(it.typ.Key, key, all.key)
			keys = append(keys, key)
		}
	}
	return keys
}

// provisoNext chooses the next entry. One that was added since the start may be visited or not.
func (it *Iter) provisoNext() {
	const most = 16
	order := (*provisoOrder)(unsafe.Pointer(it.tab))
	it.provisoForget(order)
	options := order.due
	if len(options) == 0 {
		options = append(options, nil) // the end
	}
	if added := it.provisoKeys(order); len(added)+order.turns <= most {
		options = append(options[:len(options):len(options)], added...)
	} else {
		Proviso.Order(1 << 30) // has the doubt
	}
	i := Proviso.Choose(len(options))
	key := options[i]
	if key == nil {
		it.m, it.key, it.elem, it.entryIdx = nil, nil, nil, 0
		return
	}
	if i < len(order.due) {
		order.due = append(order.due[:i:i], order.due[i+1:]...)
	}
	order.seen, order.turns = append(order.seen, key), order.turns+1
	it.key, it.elem, _ = it.m.getWithKey(it.typ, key)
}
