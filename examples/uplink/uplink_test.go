package uplink

import (
	"errors"
	"sync"
	"testing"

	"github.com/proviso-go/proviso/runner/provisotest"
)

// A fakeRadio tells the rule what it is asked to do, and may lose any frame. Under go test it loses none.
type fakeRadio struct{ delivered int }

func (r *fakeRadio) Transmit(string) error {
	provisotest.Emit("transmit")
	if provisotest.Choose(2) == 1 {
		return errors.New("no carrier")
	}
	r.delivered++
	return nil
}

func (r *fakeRadio) PowerOff() { provisotest.Emit("powerOff") }

func TestSend(t *testing.T)  { sendWhileClosing(t, (*Link).Send) }
func TestHasty(t *testing.T) { sendWhileClosing(t, (*Link).HastySend) }

func sendWhileClosing(t *testing.T, send func(*Link, string) error) {
	radio := new(fakeRadio)
	link := &Link{Radio: radio}
	var wg sync.WaitGroup
	wg.Go(link.Close)
	err := send(link, "telemetry")
	wg.Wait()
	if (err == nil) != (radio.delivered == 1) {
		t.Errorf("the error is %v, and %d frames were delivered", err, radio.delivered)
	}
}

// Explore needs no proviso command: go test itself tries every schedule, and every loss of a frame.
func TestTwoSenders(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling the scheduler is slow")
	}
	provisotest.Explore(t, func(t *testing.T) {
		radio := new(fakeRadio)
		link := &Link{Radio: radio}
		errs := make(chan error)
		go func() { errs <- link.Send("position") }()
		go func() { errs <- link.Send("velocity") }()
		if errors.Join(<-errs, <-errs) == nil && radio.delivered != 2 {
			t.Errorf("%d frames were delivered", radio.delivered)
		}
	})
}
