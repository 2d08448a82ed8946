//go:build proviso

package schedules

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// A spin lock: a load and a store are each atomic, but the two together are not.
// The search ends although the loops have no bound, since it sees when a turn has changed nothing.

func lock(held *atomic.Bool) {
	for held.Load() {
		runtime.Gosched()
	}
	held.Store(true)
}

// lockMended tests and sets in one step.
func lockMended(held *atomic.Bool) {
	for !held.CompareAndSwap(false, true) {
		runtime.Gosched()
	}
}

func TestSpinLock(t *testing.T)       { countToTwo(t, lock) }
func TestSpinLockMended(t *testing.T) { countToTwo(t, lockMended) }

func countToTwo(t *testing.T, lock func(*atomic.Bool)) {
	var held atomic.Bool
	var wg sync.WaitGroup
	count := 0
	for range 2 {
		wg.Go(func() {
			lock(&held)
			count++
			held.Store(false)
		})
	}
	wg.Wait()
	if count != 2 {
		t.Errorf("the count is %d", count)
	}
}
