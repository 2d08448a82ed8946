package language

import (
	"os"
	"runtime"
	"testing"
)

func TestRaceOfParallelSubtests(t *testing.T) {
	n := 0
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) { t.Parallel(); n++ })
	}
}

func TestHoldsSubtests(t *testing.T) {
	t.Parallel()
	results := make([]int, 6)
	t.Cleanup(func() {
		if results[5] != 1 {
			t.Error("too early")
		}
	})
	for i := range results {
		t.Run("", func(t *testing.T) { t.Parallel(); t.Log(i); results[i] = 1 })
	}
	t.Run("skips", func(t *testing.T) { t.Skip() })
}

func TestHoldsFailureOfAnotherT(t *testing.T) {
	other := new(testing.T)
	if other.Error("expected"); !other.Failed() {
		t.Error("it has not failed")
	}
}

func TestRaceLogAfterTheEnd(t *testing.T) { go t.Log("late") }

func TestPanicInAGoroutine(t *testing.T) { go func() { panic(42) }() }

func TestPanicOfNil(t *testing.T) { sink = (*node)(nil).next }

func TestPanicOfGoexit(t *testing.T) { runtime.Goexit() }

func TestPanicOfExit(t *testing.T) { os.Exit(0) }

func TestHoldsProcs(t *testing.T) {
	if runtime.GOMAXPROCS(64) != runtime.NumCPU() || runtime.GOMAXPROCS(0) != 64 || runtime.NumCPU() < 2 {
		t.Error("wrong")
	}
	conflict()
}

func TestPanicOfTheRuntimeOnOneSchedule(t *testing.T) {
	c := make(chan func(), 2)
	together(func() { c <- func() {} }, func() { c <- nil })
	go (<-c)()
}

func TestAssertionCleanupsInEitherOrder(t *testing.T) {
	last := 0
	t.Cleanup(func() {
		if last == 2 {
			t.Error("the second was added first")
		}
	})
	together(func() { t.Cleanup(func() { last = 1 }) }, func() { t.Cleanup(func() { last = 2 }) })
}

func TestAssertionCleanupComesTooLate(t *testing.T) {
	added, cleaned := make(chan bool), false
	t.Run("", func(t *testing.T) {
		go func() { t.Cleanup(func() { cleaned = true }); close(added) }()
		runtime.Gosched()
	})
	if <-added; !cleaned {
		t.Error("never cleaned")
	}
}

func TestPanicSubtestDuringCleanup(t *testing.T) {
	done := make(chan bool)
	t.Cleanup(func() { <-done })
	go func() { defer close(done); t.Run("", func(*testing.T) {}) }()
	runtime.Gosched()
}

func TestHoldsStackIsAsUsual(t *testing.T) {
	if pc, _, _, _ := runtime.Caller(2); runtime.FuncForPC(pc).Name() != "runtime.goexit" {
		t.Error(runtime.FuncForPC(pc).Name())
	}
}
