package sched

import (
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/search"
)

type opKind uint8

const (
	opYield opKind = iota
	opJoin
	opNow
	opSleep
	opWake
	opSet
	opStop
	opFire
	opQuiesce
	opSelect
	opClose
	opLen
	opLock
	opRLock
	opTryLock
	opUnlock
	opAdd
	opDone
	opWait
	opOnce
	opEnlist
	opAwait
	opSignal
	opBroadcast
	opLoad
	opStore
	opModify
	opCompare
	opRead
	opWrite
	opGet
	opPut
)

// An operation is a step that a process has announced.
type operation struct {
	process *Process
	kind    opKind
	block   bool // a select has no default
	site    uint64
	caller  uintptr

	object *object
	cases  []Case
	timer  *Timer
	word   word   // of an atomic operation or a Once
	old    uint64 // that the word is compared with, a duration, or the period of a timer that fires
	whole  []search.Access
}

// An object is what all things have that goroutines synchronise with.
//
// Most are used in ways that let many steps commute: an Unlock with a Lock, say, unless someone calls
// TryLock. An object is taken to be so used, until the search learns otherwise of the place where it is first used.
type object struct {
	search.Object
	site   uint64
	exact  bool // nothing is assumed
	noun   string
	number int     // in the story
	part   *object // what the story names instead
}

// introduce readies an object at its first use.
func (m *Machine) introduce(o *object, noun string) {
	o.site, o.noun = m.host.Site(), noun
	o.exact = m.Lessons.Has(o.site)
}

// learn gives up the assumptions about an object.
func (m *Machine) learn(o *object) {
	if !o.exact {
		o.exact = true
		m.Lessons.Learn(o.site)
	}
}

func (o *object) access(f []search.Access, mode search.Mode) []search.Access {
	return append(f, search.Access{Object: &o.Object, Mode: mode})
}

func writeIf(writes bool) search.Mode {
	if writes {
		return search.Write
	}
	return search.Read
}

// Footprint implements [search.Step].
func (op *operation) Footprint(f []search.Access) []search.Access {
	p, o := op.process, op.object
	switch op.kind {
	case opNow:
		if o.exact {
			f = o.access(f, search.Write)
		}
		return p.clock.access(f, search.Observe, p.time)
	case opSleep:
		return p.clock.access(f, search.Observe, p.time)
	case opWake:
		return p.clock.access(f, search.Advance, p.time)
	case opSet:
		return op.timer.footprint(p.clock.access(f, search.Observe, p.time))
	case opStop:
		return op.timer.footprint(f)
	case opFire:
		return op.timer.firing(f, p)
	case opSelect:
		return selectFootprint(f, op)
	case opClose:
		return op.cases[0].Chan.closing(f, p)
	case opLen:
		return op.cases[0].Chan.ends(f, search.Read)
	case opUnlock, opAdd, opDone:
		if o.exact {
			return o.access(f, search.Write)
		}
	case opWait:
		if o.exact {
			return o.access(f, search.Read)
		}
	case opRLock, opLoad, opRead:
		return o.access(append(f, op.whole...), search.Read)
	case opLock, opTryLock, opEnlist, opSignal, opBroadcast, opStore, opModify, opWrite, opGet, opPut:
		return o.access(append(f, op.whole...), search.Write)
	case opCompare, opOnce:
		return o.access(f, writeIf(op.word.load() == op.old))
	}
	return f
}

// Fingerprint implements [search.Step].
func (op *operation) Fingerprint() uint64 { return op.site + uint64(op.kind) }
