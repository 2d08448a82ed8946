package models

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	sc "github.com/proviso-go/proviso/statechart"
)

// want error: event a.tick of chart a changes ctx
func CancelledContext() *sc.Chart {
	ctx, cancel := context.WithCancel(context.Background())
	return deep(func(s *sc.Step) {
		s.Assert(ctx.Err() == nil, "cancelled")
		if s.Choose(2) == 1 {
			cancel()
		}
	})
}

// want error: event a.tick of chart a changes ctx
func ValueInAContext() *sc.Chart {
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), level{}, &counter{}))
	cancel()
	return deep(func(s *sc.Step) { ctx.Value(level{}).(*counter).inc(s) })
}

// want error:
// want a step calls Timer.Stop
func StoppedTimer() *sc.Chart {
	timer := time.NewTimer(time.Hour)
	return deep(func(*sc.Step) {
		timer.Stop() // here
	})
}

// want error:
// want a step stops or resets a timer
func TimerInAnInterface() *sc.Chart {
	var timer interface{ Reset(time.Duration) } = time.NewTicker(time.Hour)
	return deep(func(*sc.Step) {
		timer.Reset(time.Hour) // here
	})
}

type fakeTimer struct{ stopped bool }

func (t *fakeTimer) Stop() bool { t.stopped = true; return true }

// want 2 states
func FakeTimer() *sc.Chart {
	var timer interface{ Stop() bool } = &fakeTimer{}
	return ticker("a", func(*sc.Step) { timer.Stop() }).Data(&timer)
}

// want error: event a.tick of chart a changes m["k"].n,
func PointerInASyncMap() *sc.Chart {
	var m sync.Map
	m.Store("k", &counter{})
	m.Store("itself", &m)
	return deep(func(s *sc.Step) {
		c, _ := m.Load("k")
		c.(*counter).inc(s)
	})
}

// want 2 states
func SyncMapAsATable() *sc.Chart {
	var m sync.Map
	var at any
	m.Store(1, &level{})
	m.Store(2, &level{})
	return ticker("a", func(s *sc.Step) {
		found, _ := m.Load(2)
		s.Assert(at == nil || at == found, "identity")
		at = found
	}).Data(&at)
}

// want error: event a.tick of chart a changes v,
func ThroughReflection() *sc.Chart {
	v := reflect.ValueOf(new(int)).Elem()
	return deep(func(*sc.Step) { v.SetInt(1) })
}

// want error: event a.tick of chart a changes v["k"],
func MapThroughReflection() *sc.Chart {
	v := reflect.ValueOf(map[string]int{})
	return deep(func(*sc.Step) { v.SetMapIndex(reflect.ValueOf("k"), reflect.ValueOf(1)) })
}

type account struct{ id, balance int }

func (a *account) String() string { return fmt.Sprint("account", a.id) }

// want error: event pay(account2) of chart a changes pay(account2).balance, which no chart's Data reaches
func TargetOfAParam() *sc.Chart {
	var to *account
	c := sc.New("a")
	c.State("s").On("pay").Param(&to, &account{id: 1}, &account{id: 2}).Do(func(*sc.Step) { to.balance = to.id - 1 })
	return c
}

// want 2 states
func TargetOfAParamAsData() *sc.Chart {
	var to *account
	first, second := &account{id: 1}, &account{id: 2}
	c := sc.New("a").Data(first, second)
	c.State("s").On("pay").Param(&to, first, second).Do(func(*sc.Step) { to.balance = to.id - 1 })
	return c
}
