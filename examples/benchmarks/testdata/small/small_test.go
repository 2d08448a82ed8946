// These tests are small, and have more schedules than a benchmark can exhaust.
package small

import (
	"sync"
	"testing"
)

func TestNothing(*testing.T) {}

func TestMutex(t *testing.T) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	n := 0
	for range 4 {
		wg.Go(func() {
			for range 4 {
				mu.Lock()
				n++
				mu.Unlock()
			}
		})
	}
	if wg.Wait(); n != 16 {
		t.Error(n)
	}
}

func TestChannel(t *testing.T) {
	c := make(chan int)
	for i := range 10 {
		go func() { c <- i }()
	}
	sum := 0
	for range 10 {
		sum += <-c
	}
	if sum != 45 {
		t.Error(sum)
	}
}
