package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
)

// A Live is a rule about what must eventually happen. No finite sequence breaks it.
type Live struct {
	form    liveForm
	trigger string
	due     []string // any one of them
}

type liveForm int

// The forms, with the ones first that ask the least.
const (
	keepsUp liveForm = iota
	follows
	happens
	ceases
	recurs
)

// mostDue bounds the alternatives in a rule.
const mostDue = 3

func (r Live) String() string {
	due := strings.Join(r.due, " or ")
	return [...]string{
		keepsUp: "if " + r.trigger + " happens again and again, so does " + due,
		follows: "each " + r.trigger + " is eventually followed by " + due,
		happens: due + " eventually happens",
		ceases:  r.trigger + " happens only finitely often",
		recurs:  due + " happens again and again",
	}[r.form]
}

// Formula says what the rule does.
func (r Live) Formula() *ltl.Formula {
	trigger, comes := ltl.Event(r.trigger), ltl.Eventually(ltl.Event(r.due...))
	return [...]*ltl.Formula{
		keepsUp: ltl.Implies(ltl.Always(ltl.Eventually(trigger)), ltl.Always(comes)),
		follows: ltl.Always(ltl.Implies(trigger, comes)),
		happens: comes,
		ceases:  ltl.Eventually(ltl.Always(ltl.Not(trigger))),
		recurs:  ltl.Always(comes),
	}[r.form]
}

// Excludes reports whether the run of a violation, which ends unless it has a loop, breaks the rule.
func (r Live) Excludes(v *vm.Violation) bool {
	var run []ltl.Position
	for _, label := range v.Labels() {
		run = append(run, ltl.Position{Label: label})
	}
	return !r.Formula().Holds(run, v.Loop)
}

// Wider returns the rule with each further alternative of an alphabet.
func (r Live) Wider(alphabet []string) (wider []Live) {
	for _, label := range alphabet {
		if r.form != ceases && len(r.due) < mostDue && label != r.trigger && !slices.Contains(r.due, label) {
			wider = append(wider, Live{r.form, r.trigger, append(slices.Clip(r.due), label)})
		}
	}
	return wider
}

// Excluding returns the rules for the events of an alphabet that some of the runs break. Those that the
// most break come first. Any event may be what calls for one of the alphabet.
func Excluding(runs []*vm.Violation, alphabet []string) []Live {
	var triggers []string
	for _, v := range runs {
		triggers = append(triggers, v.Labels()...)
	}
	slices.Sort(triggers)
	triggers = slices.DeleteFunc(slices.Compact(triggers), func(label string) bool { return label == vm.Tau })

	type rated struct {
		Live
		excluded, foreign int
	}
	var all []rated
	try := func(r Live) {
		c := rated{Live: r}
		for _, v := range runs {
			if r.Excludes(v) {
				c.excluded++
			}
		}
		if r.trigger != "" && !slices.Contains(alphabet, r.trigger) {
			c.foreign = 1
		}
		if c.excluded > 0 {
			all = append(all, c)
		}
	}
	for _, label := range alphabet {
		due := []string{label}
		for _, trigger := range triggers {
			try(Live{keepsUp, trigger, due})
			try(Live{follows, trigger, due})
		}
		try(Live{form: happens, due: due})
		try(Live{form: ceases, trigger: label})
		try(Live{form: recurs, due: due})
	}
	slices.SortStableFunc(all, func(a, b rated) int {
		return cmp.Or(b.excluded-a.excluded, cmp.Compare(a.form, b.form), a.foreign-b.foreign)
	})
	found := make([]Live, len(all))
	for i, c := range all {
		found[i] = c.Live
	}
	return found
}
