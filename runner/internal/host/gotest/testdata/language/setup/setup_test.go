// The goroutines that init and TestMain start are scheduled too, and may outlast the test.
package setup

import (
	"os"
	"sync/atomic"
	"testing"
	"time"
)

var (
	requests = make(chan chan int)
	warm     atomic.Bool
	ticks    atomic.Int64
)

func init() {
	go func() {
		for n := 0; ; n++ {
			<-requests <- n
		}
	}()
}

func TestMain(m *testing.M) {
	go func() {
		warm.Store(true)
		for range time.Tick(time.Second) {
			ticks.Add(1)
		}
	}()
	os.Exit(m.Run())
}

func ask() int {
	reply := make(chan int)
	requests <- reply
	return <-reply
}

func TestHoldsServerStartsAfresh(t *testing.T) {
	other := make(chan int)
	go func() { other <- ask() }()
	if sum := ask() + <-other; sum != 1 {
		t.Error(sum)
	}
}

func TestAssertionSetUpMayBeQuick(t *testing.T) {
	if warm.Load() {
		t.Error("it is warm already")
	}
}

func TestAssertionSetUpMayBeSlow(t *testing.T) {
	if !warm.Load() {
		t.Error("it is still cold")
	}
}

func TestHoldsTickerOfSetUpRuns(t *testing.T) {
	if time.Sleep(2500 * time.Millisecond); ticks.Load() != 2 {
		t.Error(ticks.Load())
	}
}

func TestDeadlockServerIsKeptWaiting(t *testing.T) {
	requests <- make(chan int)
	ask()
}
