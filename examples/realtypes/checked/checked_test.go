package checked_test

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"sync"
	"testing"

	"github.com/proviso-go/proviso/examples/realtypes/checked"
)

func Example() {
	w := checked.NewTarWrapper(tar.NewWriter(io.Discard))
	fmt.Println(w.Close())
	fmt.Println(w.WriteHeader(&tar.Header{Name: "late", Size: 2}))
	// Output:
	// <nil>
	// Tar: writeHeader breaks the rule "never writeHeader after close"; allowed: close
}

// The interface was learned with entries of two bytes and writes of one.
func TestOtherSizesAreAllowed(t *testing.T) {
	w := checked.NewTarWrapper(tar.NewWriter(io.Discard))
	header := w.WriteHeader(&tar.Header{Name: "a", Size: 5})
	_, write := w.Write([]byte("hello"))
	if err := errors.Join(header, write, w.Close()); err != nil {
		t.Error(err)
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	var m checked.TarMonitor
	if n := testing.AllocsPerRun(10, func() {
		m.Reset()
		if m.Step(checked.TarClose) != nil || m.Step(checked.TarWrite) == nil {
			t.Error("an archive may be closed, and then not written")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// However the goroutines interleave, no write gets through once the close has been seen.
func TestConcurrentStepsAreAtomic(t *testing.T) {
	for range 1000 {
		var m checked.TarMonitor
		var group sync.WaitGroup
		for _, e := range []checked.TarEvent{checked.TarWrite, checked.TarClose, checked.TarWriteHeader} {
			group.Go(func() { _ = m.Step(e) })
		}
		if group.Wait(); m.Step(checked.TarWrite) == nil {
			t.Fatal("the close has been lost")
		}
	}
}

// BenchmarkStep has each step change the state, which is the slower case, and includes a Reset.
func BenchmarkStep(b *testing.B) {
	var m checked.TarMonitor
	b.ReportAllocs()
	for b.Loop() {
		m.Reset()
		if err := m.Step(checked.TarClose); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkMutex is for comparison: it locks and unlocks a mutex without contention.
func BenchmarkMutex(b *testing.B) {
	var mu sync.Mutex
	for n := 0; b.Loop(); {
		mu.Lock()
		n++
		mu.Unlock()
	}
}
