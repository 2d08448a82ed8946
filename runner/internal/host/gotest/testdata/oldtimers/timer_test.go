//go:build !go1.27

// A module for Go 1.22 has the timers of that version, until Go 1.27.
package oldtimers

import (
	"testing"
	"time"
)

func TestAssertionResetLeavesAnOldValue(t *testing.T) {
	timer := time.NewTimer(time.Second)
	time.Sleep(2 * time.Second)
	start := time.Now()
	timer.Reset(time.Minute)
	if (<-timer.C).Before(start) {
		t.Error("an old value")
	}
}
