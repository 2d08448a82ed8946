package language

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"hash/maphash"
	"math/rand"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestAssertionKeyComesAgain(t *testing.T) {
	m, turns := map[int]bool{1: true, 2: true}, 0
	for k := range m {
		if turns++; turns == 1 {
			delete(m, k)
			m[k] = true
		}
	}
	if turns > 2 {
		t.Error(turns)
	}
}

func TestAssertionKeyIsPassedOver(t *testing.T) {
	m, turns := map[string]bool{"a": true, "b": true}, 0
	for k := range m {
		if turns++; turns == 1 {
			clear(m)
			m[map[string]string{"a": "b", "b": "a"}[k]] = true
		}
	}
	if turns < 2 {
		t.Error(turns)
	}
}

func TestHoldsDeletionFromAnotherMap(t *testing.T) {
	m, other, turns := map[int]bool{1: true, 2: true}, map[int]bool{1: true, 2: true}, 0
	for range other {
	}
	for k := range m {
		delete(other, k)
		m[k] = false
		turns++
	}
	if turns != 2 {
		t.Error(turns)
	}
}

func TestAssertionGobShowsTheOrder(t *testing.T) {
	encoded := func() []byte {
		var b bytes.Buffer
		gob.NewEncoder(&b).Encode(map[int]int{1: 1, 2: 2})
		return b.Bytes()
	}
	if !bytes.Equal(encoded(), encoded()) {
		t.Error("one map has two encodings")
	}
}

func readTwice() (a, b time.Time) {
	together(func() { a = time.Now() }, func() { b = time.Now() })
	return a, b
}

func TestAssertionReadingsCompared(t *testing.T) {
	if a, b := readTwice(); b.Add(time.Hour).Before(a.Add(time.Hour)) {
		t.Error("the second was first")
	}
}

func TestAssertionReadingsAsNumbers(t *testing.T) {
	if a, b := readTwice(); b.UnixNano() < a.UnixNano() {
		t.Error("the second was first")
	}
}

var launched = time.Now()

func TestAssertionReadingsAsDurations(t *testing.T) {
	var a, b time.Duration
	if together(func() { a = time.Since(launched) }, func() { b = time.Since(launched) }); b < a {
		t.Error("the second was first")
	}
}

func TestAssertionReadingsSubtracted(t *testing.T) {
	deadline := time.Now().Add(time.Hour)
	if a, b := readTwice(); deadline.Sub(b) > deadline.Sub(a) {
		t.Error("the second was first")
	}
}

// sameSecond fails if the test starts in the last twentieth of a second.
func sameSecond(t *testing.T, second func(time.Time) string) {
	before := second(time.Now())
	if time.Sleep(time.Second / 20); second(time.Now()) != before {
		t.Error("the next second has begun")
	}
}

func TestAssertionTruncatedClock(t *testing.T) {
	sameSecond(t, func(now time.Time) string { return fmt.Sprint(now.Truncate(time.Second)) })
}

func TestAssertionPrintedClock(t *testing.T) {
	sameSecond(t, func(now time.Time) string { return now.Format(time.RFC3339) })
}

func TestHoldsReadingsCommute(t *testing.T) {
	var wg sync.WaitGroup
	for range 12 {
		wg.Go(func() {
			if start := time.Now(); time.Since(start) > time.Second {
				t.Error("slow")
			}
		})
	}
	wg.Wait()
}

func TestAssertionOneDigitOfTheClock(t *testing.T) {
	n := time.Now().UnixNano()
	if n%8 == 3 {
		t.Error(n)
	}
}

func TestIncompleteRareDigitsOfTheClock(t *testing.T) {
	if time.Now().UnixNano()%1e15 == 7 {
		t.Error("what a chance")
	}
}

func TestHoldsExpiry(t *testing.T) {
	expires := time.Now().Add(time.Minute).UnixNano()
	if time.Sleep(2 * time.Minute); time.Now().UnixNano() < expires {
		t.Error("it is still fresh")
	}
}

func TestIncompleteSmallSeed(*testing.T)  { rand.New(rand.NewSource(int64(time.Now().Second()))).Int() }
func TestIncompleteSeedFromID(*testing.T) { rand.New(rand.NewSource(int64(os.Getpid()))).Int() }

func TestIncompleteTimerIsLeft(t *testing.T) {
	time.AfterFunc(time.Minute, func() { panic("too late") })
}

func TestAssertionBesideALeftTimer(t *testing.T) {
	time.AfterFunc(time.Minute, func() { panic("too late") })
	c := make(chan int, 2)
	if together(func() { c <- 1 }, func() { c <- 2 }); <-c == 2 {
		t.Error("the second was first")
	}
}

func TestHoldsHarmlessTimersAreLeft(t *testing.T) {
	_, cancel := context.WithTimeout(context.Background(), time.Minute)
	_ = cancel
	time.AfterFunc(time.Hour, func() { panic("go test has given up by now") })
}

func TestHoldsHeartbeatIsLeft(*testing.T) {
	var beat func()
	beat = func() { time.AfterFunc(2*time.Millisecond, beat) }
	beat()
}

func TestHoldsLeftFunctionSleeps(*testing.T) {
	time.AfterFunc(9*time.Minute, func() { time.Sleep(2 * time.Minute) })
}

// meet starts parallel subtests, which all wait for each other.
func meet(t *testing.T, n int) {
	var all sync.WaitGroup
	all.Add(n)
	for range n {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			all.Done()
			all.Wait()
		})
	}
}

func TestHoldsSubtestsMeet(t *testing.T)           { meet(t, 2) }
func TestDeadlockTooManySubtestsMeet(t *testing.T) { meet(t, runtime.GOMAXPROCS(0)+1) }

func TestRaceInMapHash(*testing.T) {
	besideWrite(func(b []byte) { maphash.Bytes(maphash.MakeSeed(), b) })
}

func TestAssertionReadingsAsText(t *testing.T) {
	if a, b := readTwice(); monotonic(b) < monotonic(a) {
		t.Error("the second was first")
	}
}

func TestIncompleteDigitsOfADuration(t *testing.T) {
	if start := time.Now(); time.Since(start)%7 == 3 {
		t.Error("what a chance")
	}
}

// monotonic returns the end of a time's text, which has all its digits.
func monotonic(t time.Time) string {
	_, text, _ := strings.Cut(fmt.Sprint(t), "m=")
	return text
}
