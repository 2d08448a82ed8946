//go:build proviso

package schedules

import "testing"

// A lost signal: a send that must not block is dropped, unless the receiver is waiting already.

func notify(done chan bool) {
	select {
	case done <- true:
	default:
	}
}

func TestLostSignal(t *testing.T) {
	done := make(chan bool)
	go notify(done)
	<-done
}

// A buffer of one keeps the signal until it is wanted.
func TestLostSignalMended(t *testing.T) {
	done := make(chan bool, 1)
	go notify(done)
	<-done
}
