// Package checkout takes a payment through a gateway. Its tests let a chart stand in for that
// gateway, which finds the failure that a hand-written fake would have to think of.
package checkout

import (
	"errors"
	"fmt"
)

// The errors of a gateway.
var (
	ErrDeclined = errors.New("declined")
	ErrBusy     = errors.New("busy, try again")
)

// A Gateway puts a hold on a card, and then takes the money or lets it go.
type Gateway interface {
	Authorize() error
	Capture() error
	Void() error
}

// Pay takes a payment, and tries once more if the gateway is busy.
func Pay(g Gateway) error {
	if err := g.Authorize(); err != nil {
		return err
	}
	err := g.Capture()
	if errors.Is(err, ErrBusy) {
		err = g.Capture()
	}
	if err != nil {
		return errors.Join(err, g.Void())
	}
	return nil
}

// PayHastily has a planted bug: if the second try fails too, the hold stays on the card.
func PayHastily(g Gateway) error {
	if err := g.Authorize(); err != nil {
		return err
	}
	switch err := g.Capture(); {
	case errors.Is(err, ErrBusy):
		return g.Capture()
	case err != nil:
		return fmt.Errorf("no payment: %w", errors.Join(err, g.Void()))
	}
	return nil
}
