// Package blackbox learns the interface of a real object by calling its methods.
package blackbox

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/object"
)

// A CallLog records the calls that have led to the running one, to name them if it never returns.
type CallLog struct {
	// Alphabet must be set before any event is called.
	Alphabet []string
	// Calling, if not nil, is called before each call of the object. Calls are numbered from 1,
	// and each comes after an earlier one. That of the constructor has no event, and comes after 0.
	Calling func(after int, event string)

	mu      sync.Mutex
	calls   int
	running bool
	latest  func() []int32 // gives the word of the latest call; nil for the constructor
}

// begin notes a call, and returns its number.
func (t *CallLog) begin(after int, event string, word func() []int32) int {
	if t.Calling != nil {
		t.Calling(after, event)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls, t.running, t.latest = t.calls+1, true, word
	return t.calls
}

func (t *CallLog) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running = false
}

// current returns the number and a description of the running call, or 0.
func (t *CallLog) current(describe bool) (call int, what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !t.running:
		return 0, ""
	case !describe:
		return t.calls, ""
	case t.latest == nil:
		return t.calls, "the constructor"
	}
	return t.calls, lastCall(t.labels(t.latest()))
}

func (t *CallLog) labels(word []int32) []string {
	labels := make([]string, len(word))
	for i, letter := range word {
		labels[i] = t.Alphabet[letter]
	}
	return labels
}

// lastCall names the last of some calls, as in `the last call of "lock, lock"`.
func lastCall(events []string) string { return "the last call of " + object.Sequence(events) }

func blocks(what string, timeout time.Duration) error {
	return vm.Limit(fmt.Sprintf("%s blocks: it has not returned after %v; keep that call out of the alphabet, have an adapter refuse it, or raise vm.step_timeout", what, timeout))
}

const (
	// tick is counted rather than timed, so that a suspended process is not taken for a hung one.
	tick = 50 * time.Millisecond
	// grace is how long a call may go on after the work has been cancelled.
	grace = 500 * time.Millisecond
)

// Supervise does work on a goroutine of its own, and leaves that behind if a call does not
// return within the timeout. A timeout of 0 is none.
func (t *CallLog) Supervise(ctx context.Context, timeout time.Duration, work func() error) error {
	done := make(chan error, 1)
	go func() {
		err := errGoexit
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("panic outside the object's methods: %v\n%s", r, debug.Stack())
			}
			done <- err
		}()
		err = work()
	}()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for seen, lasted := 0, time.Duration(0); ; {
		select {
		case err := <-done:
			if errors.Is(err, errGoexit) {
				_, what := t.current(true)
				return fmt.Errorf("%s %w", what, err)
			}
			return err
		case <-ticker.C:
		}
		if call, _ := t.current(false); call == 0 || call != seen {
			seen, lasted = call, 0
			continue
		}
		lasted += tick
		expired := timeout > 0 && lasted >= timeout
		if !expired && (ctx.Err() == nil || lasted < grace) {
			continue
		}
		if call, what := t.current(true); call == seen && expired {
			return blocks(what, timeout)
		} else if call == seen {
			return vm.Limit(fmt.Sprintf("%v, while %s had not returned", context.Cause(ctx), what))
		}
	}
}

var errGoexit = errors.New("ends its goroutine, as runtime.Goexit and testing's Fatal do")
