// Package uplink is ordinary Go code that must keep a flight rule on every schedule, and whichever transmissions fail:
//
//	proviso test ./examples/uplink --property examples/uplink/rule.fsp
//
// TestHasty breaks the rule, but only if a transmission fails and the link is closed just then.
package uplink

import (
	"errors"
	"sync"
)

// A Radio must not transmit once it is off.
type Radio interface {
	Transmit(frame string) error
	PowerOff()
}

// ErrClosed is the error of a link that was closed.
var ErrClosed = errors.New("the link is closed")

// A Link shares a radio among goroutines.
type Link struct {
	Radio Radio

	mu     sync.Mutex
	closed bool
}

// Close turns the radio off.
func (l *Link) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.Radio.PowerOff()
}

// Send transmits a frame, and tries once more if that fails.
func (l *Link) Send(frame string) error {
	if l.try(frame) == nil {
		return nil
	}
	return l.try(frame)
}

// HastySend forgets that the link may be closed between the two tries.
func (l *Link) HastySend(frame string) error {
	if err := l.try(frame); err == nil || err == ErrClosed {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Radio.Transmit(frame)
}

func (l *Link) try(frame string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return ErrClosed
	}
	return l.Radio.Transmit(frame)
}
