package vm

import (
	"fmt"

	"github.com/proviso-go/proviso/vm/ltl"
)

// Atom returns the one part that a proposition or a control state depends on, and its value in a state
// of that part. If there is no such part, or the model's code fails, the error is a [Limit].
func (u *Unfolding) Atom(a *ltl.Atom) (part int, holds func(state int) (bool, error), err error) {
	c, ok := bind(a, u.first)
	if part = c.part; !ok || part == None {
		return None, nil, Limit(fmt.Sprintf("%s may depend on several components", a))
	}
	return part, func(state int) (bool, error) {
		u.mu.Lock()
		defer u.mu.Unlock()
		from := u.states[part].Text(uint32(state))
		if fault, err := u.enter(&u.steppers[part], from); fault != nil || err != nil {
			return false, err
		}
		var holds bool
		if fault, err := u.first.ask(func() (err error) { holds, err = c.holds(u.first); return err }); fault != nil {
			return false, Limit(fmt.Sprintf("%s fails in a state of %s alone", a, u.steppers[part].Name()))
		} else if err != nil {
			return false, err
		}
		return holds, u.steppers[part].unchanged(from)
	}, nil
}
