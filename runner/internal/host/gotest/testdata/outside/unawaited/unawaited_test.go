// TestMain leaves a goroutine running, and afterwards reads what the test may not have waited for.
package unawaited

import (
	"os"
	"sync/atomic"
	"testing"
)

var done atomic.Bool

func TestMain(m *testing.M) {
	go func() { select {} }()
	if m.Run(); !done.Load() {
		os.Exit(1)
	}
}

func TestHoldsAwaited(*testing.T)        { done.Store(true) }
func TestIncompleteUnawaited(*testing.T) { go func() { done.Store(true) }() }
