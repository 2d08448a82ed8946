//go:build proviso

package schedules

import (
	"sync"
	"testing"
	"time"
)

// A timer race: Stop comes too late for a timer that has fired, though its function may not have run yet.
// Time is virtual, so these tests do not take a minute.

type lease struct {
	mu      sync.Mutex
	timer   *time.Timer
	expired bool
}

func (l *lease) expire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.expired = true
}

// keep makes the lease last for ever, and reports whether it was in time.
func (l *lease) keep() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer.Stop()
	return !l.expired
}

// keepMended asks the timer, which knows whether it has fired.
func (l *lease) keepMended() bool { return l.timer.Stop() }

func TestTimer(t *testing.T)       { keepAtTheLastMoment(t, (*lease).keep) }
func TestTimerMended(t *testing.T) { keepAtTheLastMoment(t, (*lease).keepMended) }

func keepAtTheLastMoment(t *testing.T, keep func(*lease) bool) {
	l := new(lease)
	l.timer = time.AfterFunc(time.Minute, l.expire)
	time.Sleep(time.Minute)
	kept := keep(l)
	time.Sleep(time.Second)

	l.mu.Lock()
	defer l.mu.Unlock()
	if kept && l.expired {
		t.Error("the lease was kept, and has expired")
	}
}
