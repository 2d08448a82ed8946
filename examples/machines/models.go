// Package machines checks state machines that are built on other libraries. They hold
// functions, so they cannot be saved, and Proviso replays their calls instead.
package machines

import (
	"context"
	"errors"
	"fmt"

	"github.com/proviso-go/proviso/statechart"
)

// Orders says that a customer who cancels gets the money back.
func Orders(mended bool) *statechart.Chart {
	return statechart.Object(func() statechart.Replay {
		o := NewOrder(mended)
		return statechart.Replay{
			Name: "order",
			Key:  func() string { return fmt.Sprint(o.Current(), " charged=", o.Charged) },
			Can:  o.Can,
			Send: func(event string) error { return o.Event(context.Background(), event) },
			Check: func() error {
				if o.Is("cancelled") && o.Charged {
					return errors.New("a cancelled order is not refunded")
				}
				return nil
			},
		}
	}, "pay", "hold", "release", "ship", "cancel")
}

// Phones says that nobody pays for a phone that is on its hook.
func Phones(mended bool) *statechart.Chart {
	return statechart.Object(func() statechart.Replay {
		p := NewPhone(mended)
		return statechart.Replay{
			Name: "phone",
			Key:  func() string { return fmt.Sprint(p.MustState(), " billing=", p.Billing) },
			Can: func(trigger string) bool {
				can, err := p.CanFire(trigger)
				return can || err != nil // then Send reports the error
			},
			Send: func(trigger string) error { return p.Fire(trigger) },
			Check: func() error {
				if p.MustState() == "idle" && p.Billing {
					return errors.New("the meter runs after the call has ended")
				}
				return nil
			},
		}
	}, "dial", "answer", "hold", "resume", "hangUp")
}
