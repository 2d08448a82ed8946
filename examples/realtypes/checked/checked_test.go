package checked_test

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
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

// The wrapper refuses exactly those calls that the real writer does.
func TestWrapperAgreesWithTheWriter(t *testing.T) {
	type writer interface {
		io.WriteCloser
		WriteHeader(*tar.Header) error
		Flush() error
	}
	calls := []func(writer) error{
		func(w writer) error { return w.WriteHeader(&tar.Header{Name: "file", Size: 2}) },
		func(w writer) error { _, err := w.Write([]byte{'a'}); return err },
		writer.Flush, writer.Close,
	}
	for word := range 1 << 14 { // each is seven calls, of two bits
		plain, wrapped := tar.NewWriter(io.Discard), checked.NewTarWrapper(tar.NewWriter(io.Discard))
		for i := range 7 {
			call := calls[word>>(2*i)&3]
			want, got := call(plain), call(wrapped)
			refused := errors.As(got, new(*checked.TarError))
			if refused != (want != nil) {
				t.Fatalf("call %d of %014b: the writer says %v, and the wrapper %v", i, word, want, got)
			}
			if refused {
				break
			}
		}
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	var m checked.TarMonitor
	if n := testing.AllocsPerRun(10, func() {
		m.Reset()
		if m.Step(checked.TarWriteHeader) != nil || m.Step(checked.TarClose) == nil {
			t.Error("an entry may be begun, and then not closed")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// However the goroutines interleave, each entry gets two writes.
func TestConcurrentStepsAreAtomic(t *testing.T) {
	var m checked.TarMonitor
	var owed atomic.Int64
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 200_000 {
				if m.Step(checked.TarWriteHeader) == nil {
					owed.Add(2)
				}
				if m.Step(checked.TarWrite) == nil {
					owed.Add(-1)
				}
			}
		})
	}
	group.Wait()
	for m.Step(checked.TarWrite) == nil {
		owed.Add(-1)
	}
	if n := owed.Load(); n != 0 {
		t.Errorf("%d writes are owed", n)
	}
}

// BenchmarkStep has each step change the state, which is the slower case.
func BenchmarkStep(b *testing.B) {
	var m checked.TarMonitor
	b.ReportAllocs()
	entry := [...]checked.TarEvent{checked.TarWriteHeader, checked.TarWrite, checked.TarWrite}
	for i := 0; b.Loop(); i++ {
		if i == len(entry) {
			i = 0
		}
		if err := m.Step(entry[i]); err != nil {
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
