package assumptions_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/examples/cev"
	"github.com/proviso-go/proviso/examples/tutorial"
	"github.com/proviso-go/proviso/listeners"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

func compiled[M sc.Model](build func() M) vm.Model {
	return func() (*vm.Network, error) { return sc.Compile(build(), sc.Options{ListAssertions: true}) }
}

// listing writes the edges of each state, and "any" for one that allows everything.
func listing(a *lts.LTS) string {
	var states []string
	for s := range int32(a.States()) {
		var edges []string
		loops := 0
		for _, e := range a.Edges(s) {
			edges = append(edges, fmt.Sprint(a.Alphabet()[e.Label], ">", e.To))
			if e.To == s {
				loops++
			}
		}
		if loops == len(a.Alphabet()) {
			edges = []string{"any"}
		}
		states = append(states, strings.Join(edges, " "))
	}
	return strings.Join(states, "; ")
}

// readable returns the list of rules that is complete, or nil.
func readable(i *assumptions.Interface) []string {
	if i.Rules.Complete {
		return texts(&i.Rules)
	} else if i.Practical.Complete {
		return texts(i.Practical)
	}
	return nil
}

var tutorialProblem = assumptions.Problem{Model: compiled(tutorial.InputWithOrder), Alphabet: []string{"output", "send", "acknowledge"}}

const tutorialListing = "send>2 acknowledge>1; any; output>3 send>1; send>1 acknowledge>0"

func TestTutorial(t *testing.T) {
	var rounds []assumptions.Round
	p := tutorialProblem
	p.Round = func(r assumptions.Round) { rounds = append(rounds, r) }
	got := learn(t, p)
	if listing(got.Automaton) != tutorialListing {
		t.Errorf("the automaton is %s", listing(got.Automaton))
	}
	exact := []string{
		"never output as the first event",
		"never acknowledge right after the opening sequence send",
		"never output right after the opening sequence send, output",
	}
	if got.Rules.Complete || !slices.Equal(texts(&got.Rules), exact) {
		t.Errorf("the rules are %q, complete: %v", texts(&got.Rules), got.Rules.Complete)
	}
	if want := []string{"send and output alternate, send first", "output and acknowledge alternate, output first"}; !slices.Equal(readable(got), want) {
		t.Errorf("the practical rules are %q", texts(got.Practical))
	}
	last := rounds[len(rounds)-1]
	if last.Number != len(rounds) || last.What != assumptions.Exact || last.States != 4 || last.Queries != got.Queries || got.Queries == 0 {
		t.Errorf("the rounds are %v, with %d queries", rounds, got.Queries)
	}
	for _, r := range rounds[:len(rounds)-1] {
		if accepts(got.Automaton, r.Counterexample) != (r.What == assumptions.TooStrict) {
			t.Errorf("round %v has the wrong outcome", r)
		}
	}

	for violations, environment := range []func() *sc.Chart{tutorial.Output, tutorial.HastyOutput} {
		result, err := vm.Search(t.Context(), compiled(environment), vm.Options{Listeners: []vm.Listener{listeners.Require("assumption", got.Automaton)}})
		if err != nil || len(result.Violations) != violations {
			t.Errorf("discharging gave %+v, %v; want %d violations", result, err, violations)
		}
	}
}

const (
	lasRule = "lsamRendezvous only after lasJettison"
	tliRule = "tliBurn only after lsamRendezvous"
)

func TestCEV(t *testing.T) {
	for _, c := range []struct {
		alphabet, filter string
		states           int
		listing          string
		whole            bool
		rules            []string
	}{
		{"tliBurn lsamRendezvous", "tliBurn", 2, "lsamRendezvous>1; any", true, []string{tliRule}},
		{"lasJettison lsamRendezvous", "lsamRendezvous", 2, "lasJettison>1; any", true, []string{lasRule}},
		{"lasJettison lsamRendezvous tliBurn", "lsamRendezvous tliBurn", 3, "lasJettison>1; lasJettison>1 lsamRendezvous>2; any", true, []string{lasRule, tliRule}},
		{"srbIgnition stage1Separation lasJettison stage2Separation lsamRendezvous tliBurn", "lsamRendezvous tliBurn", 7, "", false, []string{lasRule, tliRule}},
		{"lasJettison lsamRendezvous", "", 0, "", false, nil},
	} {
		for _, direct := range []bool{false, true} {
			if direct && testing.Short() {
				break
			}
			p := assumptions.Problem{Model: compiled(cev.Mission), Alphabet: strings.Fields(c.alphabet), Direct: direct}
			if c.filter != "" {
				p.Search.Listeners = []vm.Listener{listeners.FilterAssertions(strings.Fields(c.filter))}
			}
			switch got := learn(t, p); {
			case c.states == 0:
				if got.Automaton != nil || len(got.Violation.Labels()) != 2 {
					t.Errorf("%s: no environment should help, but got %+v", c.alphabet, got)
				}
			case got.Automaton.States() != c.states || c.listing != "" && listing(got.Automaton) != c.listing:
				t.Errorf("%s: the automaton is %s", c.alphabet, listing(got.Automaton))
			case got.Rules.Complete != c.whole || !slices.Equal(readable(got), c.rules):
				t.Errorf("%s: the rules are %q, whole: %v", c.alphabet, readable(got), got.Rules.Complete)
			}
		}
	}
}

func TestCEVOverAllEvents(t *testing.T) {
	got := learn(t, assumptions.Problem{Model: compiled(cev.Mission)})
	want := []string{
		"never abort(120000,true)", "never abort(120000,false)", "never abort(200000,true)", "never abort(200000,false)", "never abort(true)",
		"never deorbit", lasRule, tliRule, "teiBurn only after lsamAscentRendezvous", "eiBurn only after smSeparation", "eiBurn only after edsSeparation",
	}
	if !slices.Equal(slices.Sorted(slices.Values(readable(got))), slices.Sorted(slices.Values(want))) {
		t.Fatalf("the rules are %q", readable(got))
	}
	v := got.Practical.List[slices.Index(readable(got), lasRule)].Violation
	if v.Message != "lsamRendezvous with LAS attached" || strings.Join(v.Labels(), " ") != "srbIgnition stage1Separation stage2Separation lsamRendezvous" {
		t.Errorf("%s prevents %v after %v", lasRule, v, v.Labels())
	}
}

func TestCEVKeepsEventsThatAnOrderMakesSafe(t *testing.T) {
	for _, c := range []struct{ alphabet, filter, want string }{
		{"tliBurn", "tliBurn", tliRule + "; watches [lsamRendezvous] to keep [tliBurn]"},
		{"lsamRendezvous deorbit", "lsamRendezvous deorbit", "never deorbit (no order of events makes it safe); " + lasRule + "; watches [lasJettison] to keep [lsamRendezvous]"},
		{"srbIgnition", "", "never srbIgnition (it is safe only if events outside the alphabet are held back too); watches [] to keep []"},
	} {
		p := assumptions.Problem{Model: compiled(cev.Mission), Alphabet: strings.Fields(c.alphabet)}
		if c.filter != "" {
			p.Search.Listeners = []vm.Listener{listeners.FilterAssertions(strings.Fields(c.filter))}
		}
		lead, got := learn(t, p).Lead(), ""
		for _, r := range lead.List {
			got += strings.TrimSuffix(r.Text+" ("+r.Remark+")", " ()") + "; "
		}
		if got += fmt.Sprint("watches ", lead.Watched, " to keep ", lead.Kept); got != c.want || !lead.Complete {
			t.Errorf("over %s: %s; complete: %v", c.alphabet, got, lead.Complete)
		}
	}
}

func TestCEVPerAssertion(t *testing.T) {
	summarise := func(alphabet ...string) map[string]string {
		b, err := assumptions.PerAssertion(t.Context(), assumptions.Problem{Model: compiled(cev.Mission), Alphabet: alphabet})
		if err != nil {
			t.Fatal(err)
		}
		summary := map[string]string{}
		for _, a := range b.Assertions {
			summary[a.Message] = "unpreventable"
			if a.Interface != nil && a.Interface.Automaton != nil {
				summary[a.Message] = fmt.Sprint(a.Interface.Automaton.Alphabet(), readable(a.Interface), a.Smallest)
			}
		}
		return summary
	}
	all, few := summarise(), summarise("lasJettison", "lsamRendezvous", "tliBurn")
	for message, want := range map[string]string{
		"lsamRendezvous with LAS attached": "[lasJettison lsamRendezvous] [" + lasRule + "] true",
		"tliBurn without EDS":              "[lsamRendezvous tliBurn] [" + tliRule + "] true",
	} {
		if all[message] != want || few[message] != want {
			t.Errorf("%s: got %s and %s", message, all[message], few[message])
		}
	}
	if m := "deorbit with docked components"; all[m] != "[deorbit] [never deorbit] true" || few[m] != "unpreventable" {
		t.Errorf("%s: got %s and %s", m, all[m], few[m])
	}
}
