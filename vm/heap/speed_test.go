package heap_test

import (
	"io"
	"testing"
	"unsafe"

	"github.com/proviso-go/proviso/vm/heap"
)

type account struct {
	id, Balance int
	Open        bool
}

type bank struct {
	seen    map[string]int
	locks   map[int]bool
	queue   []int
	log     []string
	current *account
	last    *account
}

// busyBank returns data of a usual kind, in two states.
func busyBank(t testing.TB) (*heap.Data, [2][]byte) {
	d := bank{seen: map[string]int{"alice": 1}, locks: map[int]bool{}, queue: make([]int, 0, 4), current: &account{}}
	data := capture(t, &d, root("t", &t))
	d.seen["bob"], d.locks[1], d.queue, d.log = 2, true, append(d.queue, 1, 2), []string{"in"}
	first := save(t, data)
	d.seen["carol"], d.locks[2], d.queue, d.last = 3, true, append(d.queue[1:], 3, 4), &account{id: 1}
	return data, [2][]byte{first, save(t, data)}
}

func TestSaveDoesNotAllocate(t *testing.T) {
	if unsafe.Sizeof(uintptr(0)) < 8 {
		t.Skip("the heap lies next to the program's variables, so Save asks the runtime about each object")
	}
	bank, _ := busyBank(t)
	var d any
	other := capture(t, &d)
	l := &link{}
	d = []any{map[link]any{{n: 1}: 1, {n: 2}: "a"}, l, &l.n, io.EOF}
	buf := make([]byte, 0, 1000)
	for _, data := range []*heap.Data{bank, other} {
		if n := testing.AllocsPerRun(10, func() { buf, _ = data.Save(buf[:0]) }); n != 0 {
			t.Errorf("Save allocates %v times", n)
		}
	}
}

func TestUntouched(t *testing.T) {
	data, states := busyBank(t)
	data.Load(states[0])
	if !data.Untouched(states[0]) || data.Untouched(states[1]) {
		t.Error("a state that has just been loaded is not told from another")
	}
}

func BenchmarkSave(b *testing.B) {
	data, states := busyBank(b)
	for buf := states[0]; b.Loop(); {
		buf, _ = data.Save(buf[:0])
	}
}

func BenchmarkLoad(b *testing.B) {
	data, states := busyBank(b)
	for i := 0; b.Loop(); i++ {
		data.Load(states[i%2])
	}
}
