package language

import (
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestPanicUnlockBeforeLock(t *testing.T) {
	var mu sync.Mutex
	together(mu.Lock, mu.Unlock)
}

func TestAssertionTryLockFails(t *testing.T) {
	var mu sync.Mutex
	together(func() { mu.Lock(); mu.Unlock() }, func() {
		if !mu.TryLock() {
			t.Error("it was held")
			return
		}
		mu.Unlock()
	})
}

func TestRaceWriteUnderReadLock(t *testing.T) {
	var mu sync.RWMutex
	n := 0
	f := func() { mu.RLock(); n++; mu.RUnlock() }
	together(f, f)
}

func TestRaceAddInTheGoroutine(t *testing.T) {
	var wg sync.WaitGroup
	go func() { wg.Add(1); wg.Done() }()
	wg.Wait()
}

func TestRaceAddBesideAWaitThatIsFollowedByAnAdd(t *testing.T) {
	var wg sync.WaitGroup
	together(func() { wg.Wait(); wg.Add(1); wg.Done() }, func() { wg.Add(1); wg.Done() })
}

func TestHoldsAddByAMember(t *testing.T) {
	var wg sync.WaitGroup
	n := 0
	wg.Go(func() { wg.Go(func() { n++ }) })
	wg.Wait()
	n++
}

func TestHoldsOnceValue(t *testing.T) {
	calls := 0
	get := sync.OnceValue(func() int { calls++; return 7 })
	f := func() {
		if get() != 7 || calls != 1 {
			t.Error("not once")
		}
	}
	together(f, f, f)
}

func TestHoldsCond(t *testing.T) {
	c, ready := sync.NewCond(new(sync.Mutex)), false
	wait := func() {
		c.L.Lock()
		for !ready {
			c.Wait()
		}
		c.L.Unlock()
	}
	together(wait, wait, func() {
		c.L.Lock()
		ready = true
		c.L.Unlock()
		c.Broadcast()
	})
}

func TestAssertionPoolReturnsWhatWasPut(t *testing.T) {
	p := sync.Pool{New: func() any { return new(int) }}
	n := p.Get().(*int)
	*n = 1
	p.Put(n)
	if *p.Get().(*int) != 0 {
		t.Error("it is not fresh")
	}
}

func TestAssertionPoolDrops(t *testing.T) {
	var p sync.Pool
	p.Put(new(int))
	if p.Get() == nil {
		t.Error("it is gone")
	}
}

func TestAssertionMapLoadThenStore(t *testing.T) {
	var m sync.Map
	var winners atomic.Int32
	f := func() {
		if _, ok := m.Load("k"); !ok {
			m.Store("k", 1)
			winners.Add(1)
		}
	}
	if together(f, f); winners.Load() != 1 {
		t.Error("both stored")
	}
}

func TestHoldsMapPublishes(t *testing.T) {
	var m sync.Map
	f := func() {
		mine := new(int)
		*mine = 1
		if v, _ := m.LoadOrStore("k", mine); *v.(*int) != 1 {
			t.Error("unset")
		}
	}
	together(f, f, func() { m.Range(func(_, v any) bool { return *v.(*int) == 1 }) })
}

func TestAssertionRangeIsNoSnapshot(t *testing.T) {
	var m sync.Map
	m.Store("a", 0)
	m.Store("b", 0)
	seen := map[any]any{}
	together(func() { m.Store("a", 1); m.Store("b", 1) }, func() {
		m.Range(func(k, v any) bool { seen[k] = v; return true })
	})
	if seen["a"] == 0 && seen["b"] == 1 {
		t.Error("a state that never was")
	}
}

func TestHoldsAtomicsCompute(t *testing.T) {
	var i atomic.Int32
	var u atomic.Uint64
	var p atomic.Pointer[int]
	var v atomic.Value
	one := new(int)
	u.Store(1 << 40)
	v.Store("a")
	ok := i.Add(-2) == -2 && i.CompareAndSwap(-2, -1) && i.And(6) == -1 && i.Or(1) == 6 && i.Swap(0) == 7 &&
		u.Add(^uint64(0)) == 1<<40-1 && p.CompareAndSwap(nil, one) && p.Swap(nil) == one && v.Swap("b") == "a"
	if !ok {
		t.Error("wrong")
	}
}

func TestRaceAtomicWithPlain(t *testing.T) {
	var n int32
	together(func() { atomic.AddInt32(&n, 1) }, func() { n = 2 })
}

func TestHoldsValuePublishes(t *testing.T) {
	var v atomic.Value
	together(func() { v.Store(&[]int{1}) }, func() {
		if s, ok := v.Load().(*[]int); ok && (*s)[0] != 1 {
			t.Error("unset")
		}
	})
}

func TestHoldsSpinOnAtomic(t *testing.T) {
	var flag atomic.Bool
	n := 0
	together(func() { n = 1; flag.Store(true) }, func() {
		for !flag.Load() {
		}
		n++
	})
}

func TestHoldsPollUnderLock(t *testing.T) {
	var mu sync.Mutex
	done := false
	isDone := func() bool {
		mu.Lock()
		defer mu.Unlock()
		return done
	}
	poll := func() {
		for !isDone() {
			runtime.Gosched()
		}
	}
	together(poll, func() { mu.Lock(); done = true; mu.Unlock() })
}

func TestHoldsPollOfAChannel(t *testing.T) {
	done := make(chan struct{})
	go close(done)
	for {
		select {
		case <-done:
			return
		default:
		}
	}
}

func TestLivelockNobodySetsTheFlag(t *testing.T) {
	var a, b atomic.Bool
	spin := func(wait, set *atomic.Bool) func() {
		return func() {
			for !wait.Load() {
				runtime.Gosched()
			}
			set.Store(true)
		}
	}
	together(spin(&a, &b), spin(&b, &a))
}

func TestRaceSpinOnPlainVariable(t *testing.T) {
	done := false
	together(func() {
		for !done {
		}
	}, func() { done = true })
}

func TestAssertionLateInALoopThatCounts(t *testing.T) {
	var flag atomic.Bool
	go flag.Store(true)
	for i := 0; i < 20 && !flag.Load(); i++ {
		if i == 12 {
			t.Error("still unset")
		}
	}
}

func TestHoldsCoroutineThatBlocks(t *testing.T) {
	c := make(chan int)
	go func() { c <- 1; c <- 2 }()
	next, stop := iter.Pull(func(yield func(int) bool) { _ = yield(<-c) && yield(<-c) })
	defer stop()
	a, _ := next()
	if b, _ := next(); a+b != 3 {
		t.Error(a, b)
	}
}

func TestHoldsLockedThread(t *testing.T) {
	c := make(chan int)
	go func() { runtime.LockOSThread(); c <- 1 }()
	<-c
}

func TestAssertionLongWaiterIsOvertaken(t *testing.T) {
	var mu sync.Mutex
	served := false
	mu.Lock()
	go func() { mu.Lock(); served = true; mu.Unlock() }()
	time.Sleep(10 * time.Millisecond)
	mu.Unlock()
	mu.Lock()
	defer mu.Unlock()
	if !served {
		t.Error("overtaken")
	}
}

func TestHoldsLongWaiterDoesNotStarve(t *testing.T) {
	var mu sync.Mutex
	served := false
	mu.Lock()
	go func() { mu.Lock(); served = true; mu.Unlock() }()
	for range 2 {
		time.Sleep(10 * time.Millisecond)
		mu.Unlock()
		mu.Lock()
	}
	defer mu.Unlock()
	if !served {
		t.Error("overtaken twice")
	}
}

func TestHoldsReadersGoBeforeTheNextWriter(t *testing.T) {
	var mu sync.RWMutex
	written := false
	mu.Lock()
	together(func() { mu.Lock(); written = true; mu.Unlock() }, func() {
		time.Sleep(10 * time.Millisecond)
		mu.RLock()
		defer mu.RUnlock()
		if written {
			t.Error("the writer was first")
		}
	}, func() { time.Sleep(20 * time.Millisecond); mu.Unlock() })
}

var stocked sync.Pool

func init() { stocked.Put(1) }

func TestAssertionPoolKeepsWhatInitPut(t *testing.T) {
	if stocked.Get() != nil {
		t.Error("kept")
	}
}

func TestLeakOfAnIterator(t *testing.T) {
	next, _ := iter.Pull(slices.Values([]int{1, 2}))
	next()
}
