package report

import "strings"

// mostStatesShown bounds the automata that are printed in full.
const mostStatesShown = 12

func (p *printer) assumption(a *Assumption) {
	if a.Merged != nil {
		p.merged(a)
		return
	}
	if a.Advice == nil {
		p.automaton("Assumption", a)
		return
	}
	p.line("Flight rules:")
	for _, h := range a.Advice.Hazards {
		p.hazard(h, true)
	}
	p.line("  %s", a.Advice.Summary)
	p.widening(a.Advice)
	p.line("")
	if p.Exact && a.HasOtherRules() {
		p.line("Exact rules, which every legal sequence obeys:")
		p.rules(a.RuleSet)
		p.line("")
	}
	p.automaton("Interface", a)
	if a.Liveness != nil {
		p.liveness(a.Liveness)
	}
	p.object(a)
}

// HasOtherRules reports whether the exact rules are another list than the advice.
func (a *Assumption) HasOtherRules() bool {
	shown := 0
	for _, h := range a.Advice.Hazards {
		shown += len(h.Rules)
	}
	return a.Advice.Summary != a.Summary || shown != len(a.Rules)
}

func (p *printer) widening(a *Advice) {
	if text := a.Widening(); text != "" {
		p.line("  %s", text)
	}
}

func (p *printer) automaton(title string, a *Assumption) {
	p.line("%s of %s over %s:", title, Count(a.States, "state"), Abridge(a.Alphabet, 12))
	if a.States <= mostStatesShown && len(a.Alphabet) <= mostStatesShown {
		automaton, _, _ := strings.Cut(a.FSP, "\n//") // the comment is for monitors
		p.line("  %s", Paragraph(strings.TrimSpace(automaton), "  "))
	} else {
		p.line("  (assumption.outputFile or --json gives the automaton)")
	}
	p.line("")
}

func (p *printer) rules(set RuleSet) {
	for i, rule := range set.Rules {
		v := set.Prevents[i]
		p.line("  %d. %s", i+1, rule)
		p.line("       prevents %s", v.headline())
		p.line("       broken by %s", strings.Join(v.Trace, ", "))
	}
	p.line("  %s", set.Summary)
}

// Liveness is what an environment must eventually do, for a formula to hold.
type Liveness struct {
	Formula string     `json:"formula"`
	Rules   []LiveRule `json:"rules"`
	// Unexcluded is set if no rules were found.
	Unexcluded *Violation `json:"unexcluded,omitempty"`
}

// A LiveRule is one such rule, in words and as a formula.
type LiveRule struct {
	Text     string    `json:"text"`
	Formula  string    `json:"formula"`
	Prevents Violation `json:"prevents"`
}

func (p *printer) liveness(l *Liveness) {
	p.line("Flight rules for %s:", l.Formula)
	for i, rule := range l.Rules {
		p.line("  %d. %s", i+1, rule.Text)
		p.line("       as a formula: %s", rule.Formula)
		p.line("       broken by %s", rule.Prevents.WholeRun())
	}
	p.line("  %s", l.Summary())
	p.line("")
}

// Summary says what the rules achieve.
func (l *Liveness) Summary() string {
	switch {
	case l.Unexcluded != nil:
		return "None were found. This run is left: " + l.Unexcluded.WholeRun() + "."
	case len(l.Rules) == 0:
		return "It holds in every environment that keeps to the interface."
	}
	return "It holds in every environment that keeps to the interface and to these rules."
}

// WholeRun words a run that ends, or has a loop.
func (v Violation) WholeRun() string {
	stem, loop := v.Trace[:len(v.Trace)-v.Loop], strings.Join(v.Trace[len(v.Trace)-v.Loop:], ", ")
	switch {
	case len(v.Trace) == 0:
		return "doing nothing"
	case loop == "":
		return strings.Join(stem, ", ") + ", and then nothing"
	case len(stem) == 0:
		return loop + " for ever"
	}
	return strings.Join(stem, ", ") + ", and then " + loop + " for ever"
}

func (p *printer) assertion(a Assertion) {
	p.line("%s", Violation{Kind: a.Kind, Message: a.Message, Place: a.Place}.headline())
	switch {
	case a.Violation != nil && len(a.Violation.Trace) == 0:
		p.line("  No environment can prevent it: it fails at the start.")
	case a.Violation != nil:
		p.line("  No environment can prevent it: %s", strings.Join(a.Violation.Trace, ", "))
	case a.Assumption == nil:
		p.line("  It never fails, and needs no rule.")
	default:
		advice, size := a.Assumption.Advice, "A smallest"
		if !a.Smallest {
			size = "A minimal"
		}
		p.line("  %s set of events: %s", size, strings.Join(a.Assumption.Alphabet, ", "))
		if advice.Summary != a.Assumption.Summary {
			p.line("  Among the orders that the model can perform:")
		}
		for _, h := range advice.Hazards {
			p.hazard(h, false)
		}
		if !advice.Complete {
			p.line("  %s", advice.Summary)
		}
		p.widening(advice)
	}
	p.line("")
}
