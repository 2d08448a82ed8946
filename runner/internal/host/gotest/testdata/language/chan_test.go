// The name of each test says what exploring it must find.
package language

import (
	"context"
	"io"
	"reflect"
	"sync"
	"testing"
)

func together(fs ...func()) {
	var wg sync.WaitGroup
	for _, f := range fs {
		wg.Go(f)
	}
	wg.Wait()
}

func TestHoldsValuesArriveInOrder(t *testing.T) {
	type pair struct {
		name string
		n    *int
	}
	for size := range 3 {
		c := make(chan pair, size)
		go func() {
			for i := range 3 {
				c <- pair{"x", &i}
			}
			close(c)
		}()
		want := 0
		for p := range c {
			if *p.n != want || p.name != "x" {
				t.Errorf("got %v, want %d", p, want)
			}
			want++
		}
		if p, ok := <-c; ok || p != (pair{}) || cap(c) != size || len(c) != 0 {
			t.Error("a closed channel gives", p, ok)
		}
	}
}

func TestAssertionEitherReadyCase(t *testing.T) {
	a, b := make(chan int, 1), make(chan int, 1)
	a <- 1
	b <- 2
	select {
	case <-a:
	case <-b:
		t.Error("b")
	}
}

func TestAssertionReflectSelect(t *testing.T) {
	a := make(chan int, 1)
	a <- 1
	k := reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(a)}
	if i, v, _ := reflect.Select([]reflect.SelectCase{k, k}); i == 1 && v.Int() == 1 {
		t.Error("the second")
	}
}

func TestAssertionLenSeesALaterSend(t *testing.T) {
	c := make(chan int, 1)
	go func() { c <- 1 }()
	if len(c) == 1 {
		t.Error("it has arrived")
	}
}

func TestPanicSendRacesWithClose(t *testing.T) {
	c := make(chan int, 1)
	together(func() { c <- 1 }, func() { close(c) })
}

func TestHoldsRecoveredSendOnClosed(t *testing.T) {
	c := make(chan int)
	together(func() {
		defer func() {
			if recover() == nil {
				t.Error("no panic")
			}
		}()
		c <- 1
	}, func() { close(c) })
}

func TestDeadlockNilChannel(t *testing.T) { <-(chan int)(nil) }

func TestLeakEmptySelect(t *testing.T) { go func() { select {} }() }

func TestHoldsBufferAsSemaphore(t *testing.T) {
	n, sem := 0, make(chan struct{}, 1)
	f := func() { sem <- struct{}{}; n++; <-sem }
	together(f, f, f)
}

func TestRaceWideSemaphore(t *testing.T) {
	n, sem := 0, make(chan struct{}, 2)
	f := func() { sem <- struct{}{}; n++; <-sem }
	together(f, f)
}

func TestHoldsPipe(t *testing.T) {
	r, w := io.Pipe()
	go func() {
		io.WriteString(w, "hello")
		w.Close()
	}()
	if b, err := io.ReadAll(r); string(b) != "hello" || err != nil {
		t.Error(string(b), err)
	}
}

func TestAssertionChildrenAreCancelledInAnyOrder(t *testing.T) {
	parent, cancel := context.WithCancel(context.Background())
	a, cancelA := context.WithCancel(parent)
	b, cancelB := context.WithCancel(parent)
	defer cancelA()
	defer cancelB()
	go cancel()
	<-b.Done()
	if a.Err() == nil {
		t.Error("b came first")
	}
}
