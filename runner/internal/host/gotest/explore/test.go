// Package explore searches the schedules of one test. The strategies run inside the test's binary;
// this package starts the processes, shares the cores among them, and confirms what they find.
package explore

import (
	"sync"
	"sync/atomic"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// Library is in the path of each file of the standard library, as a binary's stacks name it.
const Library = "/" + protocol.Root + "/src/"

// A Test is one test of a binary that has the harness, and how to run it.
type Test struct {
	Name      string
	Binary    string
	Args, Env []string
	Dir       string // in which it runs
	Scratch   string // each process gets a folder in it, as its TMPDIR
	World     protocol.World
	Variables []int64
	Unseen    []protocol.Span
	// Monitor judges the events that the test emits. It may be nil.
	Monitor func(protocol.Question) protocol.Answer
	// Memory bounds the bytes of all its processes together. 0 is no limit.
	Memory int64

	once     bool         // each execution needs a process of its own
	started  atomic.Int64 // processes, ever
	resident atomic.Int64 // bytes
	notes    sync.Map
}

// Notes returns what the test's processes have printed after [protocol.Note], in no order.
func (t *Test) Notes() (notes []string) {
	for note := range t.notes.Range {
		notes = append(notes, note.(string))
	}
	return notes
}

// A Counterexample is a finding that a fresh process has made on a given schedule.
type Counterexample struct {
	protocol.Finding
	Output string // what the process has printed
	Input  []byte // all that it was sent, on which another process does the same
}
