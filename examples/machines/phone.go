package machines

import (
	"context"

	"github.com/qmuntal/stateless"
)

// A Phone is a telephone, built on qmuntal/stateless.
type Phone struct {
	*stateless.StateMachine
	Billing bool // the meter runs
}

// NewPhone returns a phone on its hook. Unless it is mended it has a planted bug: being
// on hold is no substate of the call, so hanging up there does not stop the meter.
func NewPhone(mended bool) *Phone {
	p := &Phone{StateMachine: stateless.NewStateMachine("idle")}
	meter := func(runs bool) stateless.ActionFunc {
		return func(context.Context, ...any) error {
			p.Billing = runs
			return nil
		}
	}
	p.Configure("idle").Permit("dial", "ringing")
	p.Configure("ringing").Permit("answer", "talking").Permit("hangUp", "idle")
	p.Configure("call").OnEntry(meter(true)).OnExit(meter(false)).Permit("hangUp", "idle")
	p.Configure("talking").SubstateOf("call").Permit("hold", "onHold")
	onHold := p.Configure("onHold").Permit("resume", "talking")
	if mended {
		onHold.SubstateOf("call")
	} else {
		onHold.OnEntry(meter(true)).Permit("hangUp", "idle")
	}
	return p
}
