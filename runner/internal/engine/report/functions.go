package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions"
)

// This file words what has been found about Go functions by abstraction.

// A Proved says why a function cannot panic.
type Proved struct {
	Predicates []string `json:"predicates"`
	// Invariant is inductive, and is empty for a function without loops.
	Invariant []Fact `json:"invariant"`
}

// A Fact holds whenever a function is at some point.
type Fact struct {
	At      string `json:"at"`
	Formula string `json:"formula"`
}

// An Input is an argument of a function, or what a parameter of it returns call by call.
type Input struct {
	Function string `json:"function"`
	Name     string `json:"name"`
	Value    string `json:"value"`
}

func wordAbstraction(r assumptions.Round) string {
	return fmt.Sprintf("round %d: %s (%s, %s, %s)", r.Number, r.What, Count(len(r.Predicates), "predicate"), Count(r.States, "state"), Count(r.Transitions, "transition"))
}

// mostShown bounds the predicates of a round, and the letters of an input, that are printed.
const mostShown, longestInput = 12, 400

func (p *printer) predicates(a *assumptions.Abstraction) {
	if a != nil && len(a.Predicates) > 0 {
		shown := strings.Join(a.Predicates[:min(len(a.Predicates), mostShown)], ";  ")
		if rest := len(a.Predicates) - mostShown; rest > 0 {
			shown += fmt.Sprintf(";  and %d more, which --json gives", rest)
		}
		p.line("    %s", shown)
	}
}

func (p *printer) proved(proof *Proved) {
	if proof == nil {
		return
	}
	if len(proof.Invariant) == 0 {
		p.line("No invariant is needed: all paths were checked from the start.\n")
		return
	}
	p.line("Invariant, checked to be inductive:")
	for _, fact := range proof.Invariant {
		p.line("  %s: %s", fact.At, fact.Formula)
	}
	p.line("")
}

func (p *printer) inputs(inputs []Input) {
	for i, in := range inputs {
		if !slices.ContainsFunc(inputs[:i], func(other Input) bool { return other.Function == in.Function }) {
			p.line("Inputs of %s, confirmed by running it:", in.Function)
		}
		if len(in.Value) > longestInput {
			in.Value = fmt.Sprintf("%.*s ... (--json gives all)", longestInput, in.Value)
		}
		p.line("  %s = %s", in.Name, in.Value)
	}
}
