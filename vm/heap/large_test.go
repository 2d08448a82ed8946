package heap_test

import (
	"runtime"
	"testing"
)

// TestLargeDataCostsItsSize bounds all that is allocated, garbage too, to plan, save and load a
// state.
func TestLargeDataCostsItsSize(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large data")
	}
	type node struct{ next *node }
	const n = 1 << 18
	var list *node
	for range n {
		list = &node{list}
	}
	for name, test := range map[string]struct {
		root         any
		bytesPerItem uint64
	}{"list": {&list, 800}, "array": {new([n]int64), 40}} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		data := capture(t, test.root)
		if _, rigid := data.Rigid(); rigid {
			t.Errorf("the %s is given as blocks, which cost a search forty times their size", name)
		}
		data.Load(save(t, data))
		runtime.ReadMemStats(&after)
		if got := (after.TotalAlloc - before.TotalAlloc) / n; got > test.bytesPerItem {
			t.Errorf("the %s takes %d bytes for each item, want at most %d", name, got, test.bytesPerItem)
		}
	}
}

// TestLaterCopiesLeaveLittleGarbage bounds what an instance allocates that is built again, and
// only runs.
func TestLaterCopiesLeaveLittleGarbage(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large data")
	}
	type node struct{ next *node }
	const n = 1 << 17
	var list *node
	for range n {
		list = &node{list}
	}
	capture(t, &list)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	capture(t, &list)
	runtime.ReadMemStats(&after)
	if got, most := (after.TotalAlloc-before.TotalAlloc)/n, uint64(360); got > most {
		t.Errorf("the list takes %d bytes for each item, want at most %d", got, most)
	}
}
