package heap_test

import (
	"runtime"
	"testing"
)

// TestLargeDataCostsItsSize bounds all that is allocated, garbage too, to plan, save and load a state.
func TestLargeDataCostsItsSize(t *testing.T) {
	type node struct{ next *node }
	const n = 1 << 18
	var list *node
	for range n {
		list = &node{list}
	}
	for name, test := range map[string]struct {
		root         any
		bytesPerItem uint64
	}{"list": {&list, 1000}, "array": {new([n]int64), 40}} {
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
