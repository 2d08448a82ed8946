//go:build proviso

package schedules

import (
	"sync"
	"sync/atomic"
	"testing"
)

// Lazy initialisation: whoever comes second must wait until the first has finished, not just begun.
// Only the first use can go wrong, and each schedule starts from fresh package variables.

var (
	begun atomic.Bool
	once  sync.Once
	units map[string]int
)

func loadUnits() { units = map[string]int{"kB": 1000} }

func unit(name string) int {
	if !begun.Swap(true) {
		loadUnits()
	}
	return units[name]
}

func unitMended(name string) int {
	once.Do(loadUnits)
	return units[name]
}

func TestLazy(t *testing.T)       { convertTwice(t, unit) }
func TestLazyMended(t *testing.T) { convertTwice(t, unitMended) }

func convertTwice(t *testing.T, unit func(string) int) {
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			if n := unit("kB"); n != 1000 {
				t.Errorf("a kB has %d bytes", n)
			}
		})
	}
	wg.Wait()
}
