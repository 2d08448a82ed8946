package report

import "strings"

// Tested says how far the interface of a real object has been tested, and why it is not proved.
type Tested struct {
	Because     string `json:"because"`
	ExtraStates int    `json:"extra_states"`
	Walks       int    `json:"walks"`
	WalkLength  int    `json:"walk_length"`
	Seed        uint64 `json:"seed"`
	// Calls are those that the learner has made, besides the tests.
	Calls int `json:"calls"`
	// Refutations is the number of runs with random arguments.
	Refutations int `json:"refutations,omitempty"`
}

// object prints what is particular to the interface of a real object.
func (p *printer) object(a *Assumption) {
	if g := a.General; g != nil {
		p.line("With other arguments and results only this is true, and monitors and wrappers enforce it instead:")
		for i, rule := range g.Rules {
			p.line("  %d. %s", i+1, rule)
		}
		p.line("  %s", g.Summary)
		p.line("")
		p.object(g)
	}
	if a.Depends != nil {
		p.line("These are allowed even where only some arguments or data make them legal: %s", strings.Join(a.Depends, ", "))
		p.line("")
	}
	if a.Tested != nil {
		p.line("The object's states were not all explored: %s", a.Tested.Because)
		p.line("")
	}
}
