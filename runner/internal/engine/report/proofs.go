package report

import (
	"fmt"
	"strings"

	"github.com/proviso-go/proviso/assumptions"
)

// This file words what verify and upgrade have done.

// WordRound returns the line that tells of a round.
func WordRound(r assumptions.Round) string {
	if r.Abstraction != nil {
		return wordAbstraction(r)
	}
	queries := ""
	if r.Queries > 0 {
		queries = Count(r.Queries, "query") + ", "
	}
	return fmt.Sprintf("round %d: %s (%s, %slargest graph %s)", r.Number, r.What, Count(r.States, "state"), queries, Number(r.Largest))
}

// rounds leaves out the middle of a long list.
func (p *printer) rounds(rounds []assumptions.Round) {
	const ends = 8
	for i, r := range rounds {
		if i < ends || i >= len(rounds)-ends {
			p.line("%s", WordRound(r))
			p.predicates(r.Abstraction)
		} else if i == ends {
			p.line("... (log.info=verify shows every round)")
		}
	}
	if len(rounds) > 0 {
		p.line("")
	}
}

func (p *printer) upgrade(r *Report) {
	if r.Containment == "" {
		return
	}
	for _, c := range r.Changes {
		if c.Undecided != "" {
			p.line("not compared: %s", c.Undecided)
			continue
		}
		p.line("%s: %s", c.Change, c.Name)
		if c.Lost != nil {
			p.line("  lost: %s", strings.Join(c.Lost, ", "))
		}
		if c.New != nil {
			p.line("  new:  %s", strings.Join(c.New, ", "))
		}
	}
	if r.Changes == nil && r.Containment == Holds {
		p.line("no component has changed")
	}
	p.line("containment: %s", r.Containment)
	if r.Premises == nil {
		p.line("compatibility: %s", r.Compatibility)
	} else {
		p.line("compatibility: %s (%s kept, %d checked again, %d new)", r.Compatibility, Count(r.Premises.Kept, "premise"), r.Premises.Checked, r.Premises.Proved)
	}
}
