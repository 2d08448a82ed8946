// What TestMain checks after m.Run must be true after each schedule.
package inspect

import (
	"os"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	last   atomic.Int32
	writes = map[int32]bool{}
	queue  = make(chan int32, 3)
)

func TestMain(m *testing.M) {
	m.Run()
	if last.Load() == 2 || writes[2] || len(queue) > 0 && <-queue == 2 {
		os.Exit(1)
	}
}

func each(f func(int32), values ...int32) {
	var wg sync.WaitGroup
	for _, v := range values {
		wg.Go(func() { f(v) })
	}
	wg.Wait()
}

func TestHoldsAnyLast(*testing.T)         { each(last.Store, 1, 3, 4) }
func TestIncompleteWrongLast(*testing.T)  { each(last.Store, 1, 2, 3) }
func TestIncompleteWrongFirst(*testing.T) { each(func(v int32) { queue <- v }, 1, 2, 3) }

func TestIncompleteLateStore(*testing.T) {
	last.Store(2)
	go last.Store(1)
}

func TestIncompleteWrongEntry(*testing.T) {
	var once sync.Once
	each(func(v int32) { once.Do(func() { writes[v] = true }) }, 1, 2, 3)
}
