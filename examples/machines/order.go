package machines

import (
	"context"

	"github.com/looplab/fsm"
)

// An Order is a shop's order, built on looplab/fsm.
type Order struct {
	*fsm.FSM
	Charged bool // the shop holds the customer's money
}

// NewOrder returns an order that has just been placed. Unless it is mended it has a planted
// bug: only an order that is cancelled straight from "paid" is refunded, and not one that is on hold.
func NewOrder(mended bool) *Order {
	o := &Order{}
	o.FSM = fsm.NewFSM("placed", fsm.Events{
		{Name: "pay", Src: []string{"placed"}, Dst: "paid"},
		{Name: "hold", Src: []string{"paid"}, Dst: "held"},
		{Name: "release", Src: []string{"held"}, Dst: "paid"},
		{Name: "ship", Src: []string{"paid"}, Dst: "shipped"},
		{Name: "cancel", Src: []string{"placed", "paid", "held"}, Dst: "cancelled"},
	}, fsm.Callbacks{
		"after_pay": func(context.Context, *fsm.Event) { o.Charged = true },
		"after_cancel": func(_ context.Context, e *fsm.Event) {
			if e.Src == "paid" || mended {
				o.Charged = false
			}
		},
	})
	return o
}
