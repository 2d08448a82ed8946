package report

import "strings"

// mostStatesShown bounds the automata that are printed in full.
const mostStatesShown = 12

func (p *printer) assumption(a *Assumption) {
	if a.Merged != nil {
		p.merged(a)
		return
	}
	title := "Interface"
	if a.Rules == nil {
		title = "Assumption"
	}
	p.line("%s of %s over %s:", title, Count(a.States, "state"), Abridge(a.Alphabet, 12))
	if a.States <= mostStatesShown && len(a.Alphabet) <= mostStatesShown {
		automaton, _, _ := strings.Cut(a.FSP, "\n//") // the comment is for monitors
		p.line("  %s", Paragraph(strings.TrimSpace(automaton), "  "))
	} else {
		p.line("  (assumption.outputFile or --json gives the automaton)")
	}
	p.line("")
	if a.Rules == nil {
		return
	}
	p.line("Flight rules:")
	p.rules(a.RuleSet)
	if a.Practical != nil {
		p.line("")
		p.line("Among the orders that the model can perform:")
		p.rules(*a.Practical)
	}
	p.line("")
	if a.Tested != nil {
		p.tested(a.Tested)
	}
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
		set, size := a.Assumption.RuleSet, "A smallest"
		if !a.Smallest {
			size = "A minimal"
		}
		p.line("  %s set of events: %s", size, strings.Join(a.Assumption.Alphabet, ", "))
		if a.Assumption.Practical != nil {
			set = *a.Assumption.Practical
			p.line("  Among the orders that the model can perform:")
		}
		for i, rule := range set.Rules {
			p.line("  %d. %s", i+1, rule)
			p.line("       broken by %s", strings.Join(set.Prevents[i].Trace, ", "))
		}
		if !set.Complete {
			p.line("  %s", set.Summary)
		}
	}
	p.line("")
}
