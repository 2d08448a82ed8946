package report

import "math/big"

// Merged says of which timed component an assumption was made, by merging its locations.
type Merged struct {
	Component       string `json:"component"`
	ComponentStates int    `json:"component_states"`
	ForwardStates   int    `json:"forward_states"` // after forward equivalence alone
}

// exact words a length of time, as in 3/2.
func exact(t *big.Rat) string {
	if t == nil {
		return ""
	}
	return t.RatString()
}

// later words the time that passes before the step.
func (s Step) later() string {
	if s.Delay == "" || s.Delay == "0" {
		return ""
	}
	return ", " + s.Delay + " later"
}

func (p *printer) wait(t string) {
	if t != "" {
		p.line("     and %s later:", t)
	}
}

func (p *printer) merged(a *Assumption) {
	p.line("Assumption of %s for %s, which has %s (%s after merging forward).",
		Count(a.States, "location"), a.Component, Number(a.ComponentStates), Number(a.ForwardStates))
	p.line("")
}
