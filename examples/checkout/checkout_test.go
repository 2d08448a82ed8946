package checkout

import (
	"os"
	"sync"
	"testing"

	"github.com/proviso-go/proviso/runner/provisotest"
	"github.com/proviso-go/proviso/statechart"
)

// gatewayModel says how a gateway may be used, and how it may answer. A hold must not be left.
func gatewayModel() *statechart.Chart {
	c := statechart.New("gateway")
	idle, held, paid := c.State("idle").MayRest(), c.State("held"), c.Final("paid")
	idle.On("authorize(ok)").Goto(held)
	idle.On("authorize(declined)")
	held.On("capture(ok)").Goto(paid)
	held.On("capture(busy)")
	held.On("capture(declined)")
	held.On("void").Goto(idle)
	return c
}

// A fake is a Gateway that asks the chart.
type fake struct{ *provisotest.Double }

func (f fake) Authorize() error { return f.ask("authorize") }
func (f fake) Capture() error   { return f.ask("capture") }
func (f fake) Void() error      { return f.ask("void") }

func (f fake) ask(event string) error {
	reply, err := f.Call(event)
	if err != nil || reply.Args == nil {
		return err
	}
	return map[string]error{"declined": ErrDeclined, "busy": ErrBusy}[reply.Args[0]]
}

func TestPay(t *testing.T) {
	provisotest.StandIn(t, gatewayModel, func(_ *testing.T, d *provisotest.Double) { _ = Pay(fake{d}) })
}

// This test fails, and shows the two faults that it takes. Set CHECKOUT_BUGS=1 to see that.
func TestPayHastily(t *testing.T) {
	if os.Getenv("CHECKOUT_BUGS") == "" {
		t.Skip("it fails on purpose")
	}
	provisotest.StandIn(t, gatewayModel, func(_ *testing.T, d *provisotest.Double) { _ = PayHastily(fake{d}) })
}

// A customer who clicks twice starts two payments, and the gateway refuses the second hold.
func TestDoubleClick(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a copy of the test binary")
	}
	provisotest.Explore(t, func(t *testing.T) {
		provisotest.StandIn(t, gatewayModel, func(_ *testing.T, d *provisotest.Double) {
			var clicks sync.WaitGroup
			for range 2 {
				clicks.Go(func() { _ = Pay(fake{d}) })
			}
			clicks.Wait()
		})
	}, "expect=violated")
}
