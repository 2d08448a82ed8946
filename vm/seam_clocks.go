package vm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/timed"
)

// ErrClocks is how everything but [UnfoldTimed] refuses a network that has clocks.
var ErrClocks = errors.New("the model has clocks")

// A ClockSet gives a part clocks. They are no part of its data: a step learns of them through
// [Step.Meets]. Enabled lists each label that some values of the clocks would allow, and Take
// returns [ErrPrune] if their present values do not.
type ClockSet struct {
	// Clocks are numbered from 0. Traces show the first Shown.
	Clocks []string
	Shown  int
	// Largest has the greatest constant with which each clock is compared.
	Largest []int
	// Timers names the hidden steps that time sets off, by label.
	Timers map[int]string
	// Stay returns the upper bounds on the clocks in the present state, and whether time must not
	// pass at all. A property holds no time back, and is violated once its bound is passed.
	Stay func() (bounds []ClockBound, urgent bool)
}

// A ClockBound compares one of a part's clocks with a constant.
type ClockBound struct {
	Clock, Value  int
	Upper, Strict bool
	Text, Place   string
}

// constraint returns the bound for a part whose clocks begin at the given one of the network.
func (b ClockBound) constraint(first int) dbm.Constraint {
	c := dbm.Constraint{I: first + b.Clock}
	if !b.Upper {
		c.I, c.J, b.Value = 0, c.I, -b.Value
	}
	c.Bound = dbm.AtMost(b.Value)
	if b.Strict {
		c.Bound = dbm.Below(b.Value)
	}
	return c
}

// Meets reports whether a clock of the component is within a bound. Where its value leaves
// that open, the step is run with each answer. Only a part with a [ClockSet] may ask.
func (s *Step) Meets(b ClockBound) bool {
	d := s.clocked
	c := b.constraint(d.first)
	switch {
	case slices.Contains(d.reset, c.I+c.J):
		return dbm.AtMost(0) <= c.Bound
	case d.exact != nil:
		return d.exact.Meets(c)
	case d.implies(c):
		return true
	case d.implies(c.Not()):
		return false
	}
	d.asked = append(d.asked, s.drawn)
	meets := s.Draw(Choice{Kind: "clock", Count: 2}) == 0
	if !meets {
		c = c.Not()
	}
	d.known = append(slices.DeleteFunc(d.known, func(k dbm.Constraint) bool { return k.I == c.I && k.J == c.J }), c)
	return meets
}

// Reset sets a clock of the component to zero.
func (s *Step) Reset(clock int) {
	if d := s.clocked; !slices.Contains(d.reset, d.first+clock) {
		d.reset = append(d.reset, d.first+clock)
	}
}

// A clockedPart wraps a part with clocks. For each run of a step it notes the guard, which is the
// answers that [Step.Meets] has given, and the resets.
type clockedPart struct {
	Component
	first, count int // its clocks, by the network's numbers
	property     bool

	exact timed.Valuation  // if not nil, the clocks
	given []dbm.Constraint // otherwise, what each run knows from the outset
	ended func(s *Step, err error)

	known []dbm.Constraint
	asked []int // the choices of the run that were about clocks
	reset []int
}

func (d *clockedPart) implies(c dbm.Constraint) bool {
	return c.I == 0 && c.Bound >= dbm.AtMost(0) ||
		slices.ContainsFunc(d.known, func(k dbm.Constraint) bool { return k.I == c.I && k.J == c.J && k.Bound <= c.Bound })
}

// ownChoices returns the values that the run has drawn, but for those about clocks.
func (d *clockedPart) ownChoices(s *Step) (choices []int) {
	for i, taken := range s.taken() {
		if !slices.Contains(d.asked, i) {
			choices = append(choices, taken)
		}
	}
	return choices
}

// timing is the same for runs that have the same guard and the same resets.
func (d *clockedPart) timing() string {
	if len(d.known)+len(d.reset) == 0 {
		return ""
	}
	return fmt.Sprint(d.known, slices.Sorted(slices.Values(d.reset)))
}

func (d *clockedPart) Start(s *Step) error {
	d.begin(s)
	for clock := range d.count {
		s.Reset(clock)
	}
	return d.end(s, d.Component.Start(s))
}

func (d *clockedPart) Take(label int, s *Step) error {
	d.begin(s)
	err := d.Component.Take(label, s)
	if d.property && errors.Is(err, ErrPrune) {
		v := refusal(d, label)
		v.Message += " at this time"
		err = v
	}
	return d.end(s, err)
}

func (d *clockedPart) begin(s *Step) {
	s.clocked = d
	d.known = append(d.known[:0], d.given...)
	d.asked = d.asked[:0]
	d.reset = d.reset[:0]
}

func (d *clockedPart) end(s *Step, err error) error {
	if d.ended != nil {
		d.ended(s, err)
	}
	return err
}
