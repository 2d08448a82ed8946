package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/vm"
)

// Advice is the list of rules that a person should read, ranked and grouped by what they prevent.
type Advice struct {
	Hazards  []Hazard `json:"hazards"`
	Complete bool     `json:"complete"`
	Summary  string   `json:"summary"`
	// Watched are the events outside the alphabet that the rules rely on, so as not to give up those in Kept.
	Watched []string `json:"watched,omitempty"`
	Kept    []string `json:"kept,omitempty"`
}

// A Hazard is one way to fail, and the rules against it.
type Hazard struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Place   string `json:"place,omitempty"`
	Rules   []Rule `json:"rules"`
}

// A Rule is a flight rule, and a shortest trace that breaks it.
type Rule struct {
	Number int      `json:"number"`
	Text   string   `json:"text"`
	Trace  []string `json:"trace"`
	// Place is where the trace fails, if the hazard has several.
	Place string `json:"place,omitempty"`
	// GivesUp says why the rule forbids an event altogether, if it does.
	GivesUp string `json:"gives_up,omitempty"`
}

// NewAdvice ranks a list of rules. Those that order events come before those that give one up, and
// of two hazards, the one that can strike sooner comes first.
func NewAdvice(set *assumptions.RuleSet) *Advice {
	a := &Advice{Hazards: []Hazard{}, Complete: set.Complete, Summary: set.Summary, Watched: set.Watched, Kept: set.Kept}
	list := slices.Clone(set.List)
	// A rule about one sequence is worth reading only if it completes the list, or if there is no other.
	if general := slices.DeleteFunc(slices.Clone(list), func(r assumptions.Rule) bool { return r.Opening }); !set.Complete && len(general) > 0 {
		list = general
	}
	slices.SortStableFunc(list, func(a, b assumptions.Rule) int {
		return cmp.Or(min(len(a.GivesUp), 1)-min(len(b.GivesUp), 1), len(a.Violation.Trace)-len(b.Violation.Trace))
	})
	var firsts []assumptions.Rule // of each hazard
	for _, r := range list {
		v := NewViolation(r.Violation)
		i := slices.IndexFunc(firsts, func(first assumptions.Rule) bool { return sameHazard(first, r) })
		if i < 0 {
			i = len(firsts)
			firsts = append(firsts, r)
			a.Hazards = append(a.Hazards, Hazard{Kind: v.Kind, Message: v.Message, Place: v.Place})
		}
		h := &a.Hazards[i]
		h.Message = commonStart(h.Message, v.Message)
		if h.Place != v.Place {
			h.Place = ""
		}
		h.Rules = append(h.Rules, Rule{Text: r.Text, Trace: v.Trace, Place: v.Place, GivesUp: r.Remark})
	}
	number := 0
	for _, h := range a.Hazards {
		for i := range h.Rules {
			number++
			h.Rules[i].Number = number
			if h.Place != "" {
				h.Rules[i].Place = ""
			}
		}
	}
	return a
}

// sameHazard reports whether two rules can stand under one heading. The messages of one assertion or ambiguity
// differ only in their values. A method can fail for unrelated reasons, and several can return the same error.
func sameHazard(a, b assumptions.Rule) bool {
	v, w := a.Violation, b.Violation
	switch {
	case v.Kind != w.Kind || (a.GivesUp == nil) != (b.GivesUp == nil):
		return false
	case v.Message == w.Message:
		return v.Place == w.Place || v.Kind == "error"
	}
	return (v.Kind == vm.Assertion || v.Kind == vm.Ambiguity) && v.Site == w.Site && commonStart(v.Message, w.Message) != ellipsis
}

const ellipsis = "…"

// commonStart returns the words with which two messages begin.
func commonStart(a, b string) string {
	if a == b {
		return a
	}
	words, others := strings.SplitAfter(a, " "), strings.SplitAfter(b, " ")
	n := 0
	for n < min(len(words), len(others)) && words[n] == others[n] {
		n++
	}
	return strings.Join(words[:n], "") + ellipsis
}

// Widening says why the rules name events that are not in the alphabet, if they do.
func (a *Advice) Widening() string {
	if len(a.Watched) == 0 {
		return ""
	}
	return "They rely on " + Abridge(a.Watched, 12) + ", which the alphabet lacks. Without that, the automaton has to give up " + Abridge(a.Kept, 12) + "."
}

// Breach words the trace that breaks a rule.
func (r Rule) Breach() string {
	if r.Place == "" {
		return strings.Join(r.Trace, ", ")
	}
	return strings.Join(r.Trace, ", ") + " (" + r.Place + ")"
}

// sharesTrace reports whether one trace breaks all the hazard's rules.
func (h Hazard) sharesTrace() bool {
	return !slices.ContainsFunc(h.Rules, func(r Rule) bool { return !slices.Equal(r.Trace, h.Rules[0].Trace) })
}

// hazard prints the rules against one. It is named unless a heading has done that.
func (p *printer) hazard(h Hazard, named bool) {
	for _, r := range h.Rules {
		if r.GivesUp == "" {
			p.line("  %d. %s", r.Number, r.Text)
		} else {
			p.line("  %d. %s (%s)", r.Number, r.Text, r.GivesUp)
		}
	}
	if named {
		verb := []string{"prevents", "both prevent", "all prevent"}[min(len(h.Rules), 3)-1]
		p.line("       %s %s", verb, Violation{Kind: h.Kind, Message: h.Message, Place: h.Place}.headline())
	}
	if h.sharesTrace() {
		p.line("       broken by %s", h.Rules[0].Breach())
		return
	}
	for _, r := range h.Rules {
		p.line("       %d is broken by %s", r.Number, r.Breach())
	}
}
