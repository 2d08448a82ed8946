package sched

import (
	"unsafe"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/race"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/search"
)

// A word is four or eight bytes of memory.
type word struct {
	addr unsafe.Pointer
	size uintptr
}

func (w word) load() uint64 {
	if w.size == 4 {
		return uint64(*(*uint32)(w.addr))
	}
	return *(*uint64)(w.addr)
}

func (w word) store(v uint64) {
	if w.size == 4 {
		*(*uint32)(w.addr) = uint32(v)
	} else {
		*(*uint64)(w.addr) = v
	}
}

// An AtomicOp is a function of package atomic.
type AtomicOp uint8

// The functions.
const (
	Load AtomicOp = iota
	Store
	Swap
	Add
	And
	Or
	CompareAndSwap
)

// Apply does the operation with a value, which for CompareAndSwap replaces old. It returns what the word held.
func (op AtomicOp) Apply(addr unsafe.Pointer, size uintptr, value, old uint64) uint64 {
	w := word{addr, size}
	was := w.load()
	switch op {
	case Store, Swap:
		w.store(value)
	case Add:
		w.store(was + value)
	case And:
		w.store(was & value)
	case Or:
		w.store(was | value)
	case CompareAndSwap:
		if was == old {
			w.store(value)
		}
	}
	return was
}

// A variable is something that is read and written atomically. A read knows what the write that it sees knew.
type variable struct {
	object
	writer stamp
}

// Atomic is [AtomicOp.Apply] as a step. A value of four bytes must be extended with zeros.
func (m *Machine) Atomic(op AtomicOp, addr unsafe.Pointer, size uintptr, value, old uint64) uint64 {
	v, _ := m.atomics.at(addr)
	v.noun = "atomic"
	p, w := m.running, word{addr, size}
	kind := [...]opKind{opLoad, opStore, opModify, opModify, opModify, opModify, opCompare}[op]
	m.step(operation{kind: kind, object: &v.object, word: w, old: old})
	was := op.Apply(addr, size, value, old)
	if op != Store {
		m.acquire(p, &v.writer)
	}
	if op == Load || op == CompareAndSwap && was != old {
		m.story.atomic(&p.op, was, false)
		m.touch(addr, size, 0)
		return was
	}
	m.story.atomic(&p.op, was, true)
	m.touch(addr, size, race.Write)
	if w.load() != was {
		m.change()
	}
	v.overwrite(p)
	return was
}

// Value is a step that reads or writes an atomic.Value. The caller does the rest, before its next step.
func (m *Machine) Value(addr unsafe.Pointer, write bool) {
	v, _ := m.atomics.at(addr)
	v.noun = "atomic"
	op := operation{kind: opLoad, object: &v.object}
	if write {
		op.kind = opModify
	}
	m.step(op)
	m.acquire(m.running, &v.writer)
	if !write {
		m.touch(addr, 16, 0)
		return
	}
	m.touch(addr, 16, race.Write)
	m.change()
	v.overwrite(m.running)
}

func (v *variable) overwrite(p *Process) {
	v.writer.clear()
	p.release(&v.writer)
}

// A table is a set of variables with keys, such as a sync.Map.
type table struct {
	keys    map[uint64]*entry
	whole   object // is updated by each write of a key
	cleared object // is read by each access to a key
	writers stamp  // of all keys
	clearer stamp
}

type entry struct {
	variable
	rank int
}

func (m *Machine) table(addr unsafe.Pointer, noun string) *table {
	t, fresh := m.tables.at(addr)
	if fresh {
		t.keys, t.whole.noun = map[uint64]*entry{}, noun
	}
	return t
}

// Key is a step that reads or writes one variable of the table at an address. The caller does the
// rest, before its next step. A write reads too. Keys whose hashes are equal count as one.
func (m *Machine) Key(addr unsafe.Pointer, noun string, hash uint64, write bool) {
	p, t := m.running, m.table(addr, noun)
	e := t.keys[hash]
	if e == nil {
		e = new(entry)
		t.keys[hash] = e
	}
	op := operation{kind: opRead, object: &e.object, whole: t.cleared.access(p.whole[:0], search.Read)}
	if write {
		op.kind, op.whole = opWrite, t.whole.access(op.whole, search.Update)
	}
	p.whole, e.part = op.whole, &t.whole
	m.step(op)
	m.acquire(p, &e.writer)
	m.acquire(p, &t.clearer)
	if !write {
		return
	}
	m.change()
	e.overwrite(p)
	p.release(&t.writers)
	if e.rank == 0 {
		m.ranks++
		e.rank = m.ranks
	}
}

// Rank orders the keys of a table by when they were first written. It is 0 if that was before this execution.
func (m *Machine) Rank(addr unsafe.Pointer, hash uint64) int {
	if e := m.tables.find(addr).keys[hash]; e != nil {
		return e.rank
	}
	return 0
}

// Table is a step that reads or writes all variables of a table.
func (m *Machine) Table(addr unsafe.Pointer, noun string, write bool) {
	p, t := m.running, m.table(addr, noun)
	op := operation{kind: opRead, object: &t.whole}
	if write {
		op.kind, op.whole = opWrite, t.cleared.access(nil, search.Write)
	}
	m.step(op)
	m.acquire(p, &t.writers)
	if write {
		m.change()
		p.release(&t.writers)
		p.release(&t.clearer)
	}
}

// Effect is a step on something outside the program's memory, such as a monitor or the files. It
// orders nothing in memory. The action is for the story.
func (m *Machine) Effect(addr unsafe.Pointer, action string, write bool) {
	v, _ := m.atomics.at(addr)
	op := operation{kind: opRead, object: &v.object}
	if write {
		op.kind = opWrite
	}
	m.step(op)
	m.story.say(action, nil)
	if write {
		m.change()
	}
}
