// Package search decides which process takes each step of an execution, and which option each choice takes.
//
// It sees a process as a sequence of steps, each with a footprint. A step that cannot complete still
// takes place: it puts its process in a queue, and the step that takes it out again is a cause of what
// follows. So no step ever disables another, which is what the reduction relies on.
package search

import "github.com/proviso-go/proviso/runner/internal/host/gotest/harness/race"

// A Process is a goroutine or a timer.
type Process struct {
	ID     int   // in the order of creation
	Name   int64 // the same in every execution in which it has the same ancestry
	Yields bool  // its next step asks that others go first
	// Past has for each process the last step, counted from 1 over the whole execution, that must come
	// before this process's next. Whoever wakes a process joins the cause's Past into it.
	Past race.Vector
	Next Step

	steps, choices int
	priority       uint64
}

// A Step is what a process will do next.
type Step interface {
	// Footprint appends what the step would access, if it were taken now.
	Footprint([]Access) []Access
	// Fingerprint tells steps apart, to notice a test that does not repeat itself.
	Fingerprint() uint64
}

// A Strategy makes the decisions of one execution.
type Strategy interface {
	// Pick returns one of the enabled processes. The usual one is the default.
	Pick(enabled []*Process, usual *Process) *Process
	// Choose returns one of n > 1 options for p.
	Choose(p *Process, n int) int
}

// A Mode is a way to access an object. Accesses of one mode commute, unless it is Write.
type Mode uint8

// The modes.
const (
	Write Mode = iota
	Read
	Update // of a part, where Read is of the whole
	// Advance moves a clock up to the access's time, and Observe reads it at no less than its own.
	Advance
	Observe
)

// An Access is part of a footprint.
type Access struct {
	Object *Object
	Mode   Mode
	Time   int64
}

func (a Access) conflicts(b Access) bool {
	switch {
	case a.Object != b.Object:
		return false
	case a.Mode == Advance && b.Mode == Observe:
		return a.Time > b.Time
	case a.Mode == Observe && b.Mode == Advance:
		return b.Time > a.Time
	}
	return a.Mode != b.Mode || a.Mode == Write
}

func dependent(f, g []Access) bool {
	for _, a := range f {
		for _, b := range g {
			if a.conflicts(b) {
				return true
			}
		}
	}
	return false
}

// An Object is something whose accesses do not all commute. It lasts for one execution.
type Object struct {
	history []use // the last write, and what came after it
}

// A use is an access that has happened.
type use struct {
	Access
	step    int // from 1
	process int
	past    race.Vector
}

// Emptied returns an object for another execution, in this one's memory.
func (o *Object) Emptied() Object { return Object{o.history[:0]} }

// Expire forgets a clock's accesses before a time, which must be in the past of all that is to come.
func (o *Object) Expire(time int64) {
	kept := o.history[:0]
	for _, u := range o.history {
		if u.Time >= time {
			kept = append(kept, u)
		}
	}
	o.history = kept
}

// Mix returns a hash of two numbers.
func Mix(a, b uint64) uint64 {
	h := (a ^ b*0x9e3779b97f4a7c15 + 0x632be59bd9b4e019) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>31) * 0x94d049bb133111eb
	return h ^ h>>29
}
