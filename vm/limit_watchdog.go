package vm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A watchdog runs work that calls the model's code, and gives up on code that
// does not return. Go cannot stop such code, so its goroutine is left behind.
type watchdog struct {
	timeout time.Duration
	gaveUp  atomic.Bool // should the call return after all, its goroutine must do no more

	mu      sync.Mutex
	watched []watched

	calls  int64         // of a long build, at the latest tick
	silent time.Duration // since they last changed
}

type watched struct {
	*instance
	seen  uint64
	ticks int // for how many it has been inside one call
}

const (
	// tick is counted rather than timed, so that a suspended process is not taken
	// for a hung one.
	tick = 50 * time.Millisecond
	// grace is how long a call may go on after the work has been cancelled.
	grace = 500 * time.Millisecond
	// deepStack is reached well before the runtime ends the process for a stack overflow.
	deepStack = 128 << 20
)

// Unwatched is a step timeout that makes a [Run] call the model on the caller's goroutine, and set no timer.
const Unwatched time.Duration = -1

func (w *watchdog) add(in *instance) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watched = append(w.watched, watched{instance: in})
}

// run does the work on a goroutine of its own. It calls onTick meanwhile.
func (w *watchdog) run(ctx context.Context, work func() error, onTick func()) error {
	if w.timeout == Unwatched {
		return work()
	}
	done := make(chan error, 1)
	go runContained(work, func(err error) { done <- err })
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
		onTick()
		doing, lasted := w.longestCall()
		silent := lasted
		if b := longBuild.Load(); b != nil && lasted > 0 {
			doing, silent = b.doing(), min(lasted, w.silenceOf(b))
		}
		switch {
		case w.timeout > 0 && silent >= w.timeout:
			return w.giveUp(fmt.Sprintf("%s has not returned after %v", doing, w.timeout), ctx.Err() != nil)
		case lasted > 0 && metric("/memory/classes/heap/stacks:bytes") > deepStack:
			return w.giveUp(doing+" recurses without end", true)
		case ctx.Err() != nil && lasted >= grace:
			return w.giveUp(fmt.Sprintf("%v, while %s had not returned", context.Cause(ctx), doing), true)
		}
	}
}

// longBuild is the one that is running, if any.
var longBuild atomic.Pointer[buildProgress]

type buildProgress struct {
	calls *atomic.Int64
	doing func() string
}

// LongBuild is not for users. It says that the model which is being built makes many calls of
// the user's code, until done is called. The limit on time is then for each of them.
func LongBuild(calls *atomic.Int64, doing func() string) (done func()) {
	b := &buildProgress{calls, doing}
	longBuild.Store(b)
	return func() { longBuild.CompareAndSwap(b, nil) }
}

// silenceOf counts a tick, and returns for how long a build has been inside one call.
func (w *watchdog) silenceOf(b *buildProgress) time.Duration {
	w.silent += tick
	if calls := b.calls.Load(); calls != w.calls {
		w.calls, w.silent = calls, 0
	}
	return w.silent
}

// giveUp leaves the running calls behind.
//
//go:norace
func (w *watchdog) giveUp(reason string, urgent bool) Unfinished {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.gaveUp.Store(true)
	u := Unfinished{Limit: Limit(reason), urgent: urgent}
	for _, x := range w.watched {
		switch {
		case x.ticks == 0:
		case x.net == nil:
			u.urgent = true
		default:
			abandoned.add(x.instance)
			if x.net.Abandon != nil {
				x.net.Abandon()
			}
		}
	}
	return u
}

// longestCall reads what other goroutines write, without a lock, because a step
// cannot afford one. A stale value only delays the alarm by a tick.
//
//go:norace
func (w *watchdog) longestCall() (doing string, lasted time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range w.watched {
		x := &w.watched[i]
		if count := x.heartbeat; count != x.seen || count%2 == 0 {
			x.seen, x.ticks = count, 0
			continue
		}
		x.ticks++
		if d := time.Duration(x.ticks) * tick; d > lasted {
			lasted = d
			switch {
			case x.net == nil:
				doing = "the function that builds the model"
			case x.net.Doing == nil:
				doing = "a step of the model"
			default:
				doing = x.net.Doing()
			}
		}
	}
	return doing, lasted
}

// abandoned are the instances whose calls were left behind. Like those goroutines they belong to
// the process, and any later search may meet their data again in package-level variables.
var abandoned abandonedList

type abandonedList struct {
	mu        sync.Mutex
	instances []*instance
}

const errSharedData = Limit("a call that has not returned may still change data that all instances of the model share")

func (l *abandonedList) add(in *instance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.instances = append(l.instances, in)
}

// reclaim resets the abandoned instances that share data with the parts of a new one, and
// reports whether there were any. The new one was then built from the wrong data.
func (l *abandonedList) reclaim(parts []Component) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	shares := func(in *instance) bool { return len(in.parts) == len(parts) && in.sharesData(parts) }
	i := slices.IndexFunc(l.instances, shares)
	if i < 0 {
		return false, nil
	}
	if !l.instances[i].resetsQuietly() {
		return true, errSharedData
	}
	l.instances = slices.DeleteFunc(l.instances, shares)
	return true, nil
}

// resetsQuietly puts the data of an abandoned instance back as it was built, and reports
// whether its call leaves it so. Only plain data is safe to touch meanwhile.
func (in *instance) resetsQuietly() bool {
	for _, c := range in.parts {
		if _, plain := c.Data().Plain(); !plain {
			return false
		}
	}
	in.reset()
	time.Sleep(2 * tick)
	for i, c := range in.parts {
		if state, _ := c.Data().Save(nil); !bytes.Equal(state, in.built[i]) {
			return false
		}
	}
	return true
}

// runContained calls done with the result of the work, however its goroutine ends.
func runContained(work func() error, done func(error)) {
	err := errors.New("the model or a listener ended its goroutine, as runtime.Goexit and testing's Fatal do")
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic outside the model's steps: %v\n%s", r, debug.Stack())
		}
		done(err)
	}()
	err = work()
}
