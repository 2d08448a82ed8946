package sched

import (
	"unsafe"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/search"
)

// A Use is an access to something outside the program's memory, which any address stands for.
type Use struct {
	Thing unsafe.Pointer
	Mode  search.Mode
}

// Call is a step that uses files or connections. It comes after each change that it may see, in memory too.
// The action is for the story.
func (m *Machine) Call(action string, uses []Use) {
	p := m.running
	p.whole = p.whole[:0]
	for _, u := range uses {
		v, _ := m.atomics.at(u.Thing)
		p.whole = v.access(p.whole, u.Mode)
	}
	m.step(operation{kind: opRead, object: new(object), whole: p.whole})
	m.story.say(action, nil)
	for _, u := range uses {
		if u.Mode != search.Update {
			m.acquire(p, &m.atomics.find(u.Thing).writer)
		}
	}
	for _, u := range uses {
		if u.Mode != search.Read {
			p.release(&m.atomics.find(u.Thing).writer)
			m.change()
		}
	}
}

// Detach lets the running goroutine outlast the test, with those that it starts from now on.
func (m *Machine) Detach() {
	if p := m.running; !p.background {
		p.background = true
		m.foreground--
	}
}
