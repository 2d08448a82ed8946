package language

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestHoldsGuardDoesNotFire(t *testing.T) {
	done := make(chan bool)
	go func() { time.Sleep(time.Second); close(done) }()
	select {
	case <-done:
	case <-time.After(2 * time.Second):
		t.Error("timed out")
	}
}

func TestAssertionNearTimerFiresEarly(t *testing.T) {
	done := make(chan bool)
	go close(done)
	select {
	case <-done:
	case <-time.After(time.Millisecond):
		t.Error("timed out")
	}
}

func TestAssertionTimersAtOneInstant(t *testing.T) {
	c := make(chan int, 2)
	time.AfterFunc(time.Minute, func() { c <- 1 })
	time.AfterFunc(time.Minute, func() { c <- 2 })
	if <-c == 2 {
		t.Error("the second was first")
	}
}

func TestHoldsClockMoves(t *testing.T) {
	start := time.Now()
	later := time.Now()
	time.Sleep(time.Second)
	if d := time.Since(start); !later.After(start) || d < time.Second || d > time.Second+time.Millisecond || start.Year() < 2025 {
		t.Error(start, d)
	}
}

func TestHoldsWaitingByTheClock(t *testing.T) {
	for start := time.Now(); time.Since(start) < 20*time.Millisecond; {
	}
}

func TestHoldsDueTimerIsReady(t *testing.T) {
	timer := time.NewTimer(time.Microsecond)
	time.Sleep(2 * time.Microsecond)
	select {
	case <-timer.C:
	default:
		t.Error("it is late")
	}
}

func TestHoldsResetLeavesNoOldValue(t *testing.T) {
	timer := time.NewTimer(time.Second)
	time.Sleep(2 * time.Second)
	start := time.Now()
	if !timer.Reset(time.Minute) || (<-timer.C).Sub(start) < time.Minute || timer.Stop() {
		t.Error("an old value")
	}
}

func TestHoldsTickerDropsTicks(t *testing.T) {
	start := time.Now()
	ticker := time.NewTicker(time.Second)
	time.Sleep(10500 * time.Millisecond)
	first, second := (<-ticker.C).Sub(start), (<-ticker.C).Sub(start)
	if first.Round(time.Second) != time.Second || second.Round(time.Second) != 11*time.Second {
		t.Error(first, second)
	}
}

func TestDeadlockBesideATicker(t *testing.T) {
	time.NewTicker(time.Microsecond)
	<-make(chan int)
}

func TestDeadlockBesideAJanitor(t *testing.T) {
	go func() {
		for range time.Tick(time.Second) {
		}
	}()
	<-make(chan int)
}

func TestLeakOfAJanitor(t *testing.T) {
	go func() {
		for range time.Tick(time.Millisecond) {
		}
	}()
}

func TestHoldsGoroutineEndsLater(t *testing.T) { go time.Sleep(time.Minute) }

func TestLivelockPollingForEver(t *testing.T) {
	for {
		time.Sleep(time.Second)
	}
}

func TestAssertionSpinnerSeesALateGap(t *testing.T) {
	var a, b atomic.Bool
	go func() { time.Sleep(time.Second); a.Store(true); b.Store(true) }()
	for !a.Load() {
	}
	if !b.Load() {
		t.Error("in between")
	}
}

func TestHoldsContextDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	<-ctx.Done()
	if deadline, _ := ctx.Deadline(); ctx.Err() != context.DeadlineExceeded || time.Now().Before(deadline) {
		t.Error(ctx.Err())
	}
}

func TestHoldsBubble(t *testing.T) {
	guard := time.AfterFunc(time.Second, func() { t.Error("time in the bubble has passed outside") })
	defer guard.Stop()
	synctest.Test(t, func(t *testing.T) {
		start, n := time.Now(), 0
		go func() { n++ }()
		synctest.Wait()
		go func(seen int) { time.Sleep(time.Hour); n = seen + 1 }(n)
		time.Sleep(time.Hour)
		synctest.Wait()
		if n != 2 || time.Since(start) != time.Hour || start.UTC().Year() != 2000 {
			t.Error(n, start, time.Since(start))
		}
	})
}

func TestHoldsBubbleHasNoHorizon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		done := make(chan bool)
		go close(done)
		select {
		case <-done:
		case <-time.After(time.Nanosecond):
			t.Error("timed out")
		}
	})
}

func TestAssertionInBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		last := 0
		set := func(n int) func() { return func() { time.Sleep(time.Hour); mu.Lock(); last = n; mu.Unlock() } }
		if together(set(1), set(2)); last == 1 {
			t.Error("out of order")
		}
	})
}

func TestLeakInBubble(t *testing.T) {
	synctest.Test(t, func(*testing.T) { go time.Sleep(time.Second) })
}

func TestAssertionBusyGoroutineFinishesFirst(t *testing.T) {
	var count atomic.Int64
	together(func() {
		if count.Load() == 50_000 {
			t.Error("it has finished")
		}
	}, func() {
		var own atomic.Int64
		for range 50_000 {
			own.Add(1)
		}
		count.Store(own.Load())
	})
}

func TestHoldsBusyUnderAGuard(t *testing.T) {
	defer time.AfterFunc(time.Second, func() { t.Error("timed out") }).Stop()
	var n atomic.Int64
	for range 50_000 {
		n.Add(1)
	}
}

func TestIncompleteBusyUntilATimerFires(t *testing.T) {
	var stop atomic.Bool
	var n atomic.Int64
	time.AfterFunc(2*time.Millisecond, func() { stop.Store(true) })
	for !stop.Load() {
		n.Add(1)
	}
}

func TestRaceBesideABusyGoroutine(t *testing.T) {
	var stop atomic.Bool
	n := 0
	go func() {
		for !stop.Load() {
			n++
		}
	}()
	time.Sleep(time.Millisecond)
	n++
	stop.Store(true)
}

func TestDeadlockSleepsPastTheTimeOut(t *testing.T) { time.Sleep(time.Hour) }

func TestAssertionStampsArriveOutOfOrder(t *testing.T) {
	var mu sync.Mutex
	var last time.Time
	stamp := func() {
		now := time.Now()
		mu.Lock()
		defer mu.Unlock()
		if now.Before(last) {
			t.Error("time goes backwards")
		}
		last = now
	}
	together(stamp, stamp)
}

func TestHoldsStampsAgreeWithTheSchedule(t *testing.T) {
	var stored atomic.Bool
	var beforeLoad, afterStore time.Time
	saw := false
	together(func() { time.Now(); beforeLoad = time.Now(); saw = stored.Load() }, func() { stored.Store(true); afterStore = time.Now() })
	if !saw && afterStore.Before(beforeLoad) {
		t.Error("the load has missed an earlier store")
	}
}

func TestDeadlockBubbleWaitsForAnOuterChannel(t *testing.T) {
	c := make(chan int)
	synctest.Test(t, func(*testing.T) {
		select {
		case <-c:
		case <-time.After(time.Second):
		}
	})
}

func TestPanicChannelLeavesItsBubble(t *testing.T) {
	var c chan int
	synctest.Test(t, func(*testing.T) { c = make(chan int) })
	close(c)
}
