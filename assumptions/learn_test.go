package assumptions_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// machine is a chart over one number. Its step returns the next, or -1 to fail.
func machine(events string, step func(n int, event string) int) vm.Model {
	return compiled(func() *sc.Chart {
		n := 0
		c := sc.New("machine").Data(&n)
		s := c.State("s")
		for _, event := range strings.Fields(events) {
			s.On(event).Do(func(s *sc.Step) {
				n = step(n, event)
				s.Assert(n >= 0, "misuse")
			})
		}
		return c
	})
}

// table is a machine that lists, for each event, the next number after 0, 1 and so on.
func table(events string, next ...[]int) vm.Model {
	return machine(events, func(n int, event string) int { return next[slices.Index(strings.Fields(events), event)][n] })
}

func TestSentences(t *testing.T) {
	const x = -1
	for want, model := range map[string]vm.Model{
		"":                                    table("a", []int{0}),
		"never b":                             table("a b", []int{0}, []int{x}),
		"a at most once":                      table("a b", []int{1, x}, []int{0, 1}),
		"a at most 3 times":                   table("a", []int{1, 2, 3, x}),
		"never a after b":                     table("a b", []int{0, x}, []int{1, 1}),
		"a only after b or c":                 table("a b c d", []int{x, 1}, []int{1, 1}, []int{1, 1}, []int{0, 1}),
		"a only after b has happened 2 times": table("a b", []int{x, x, 2}, []int{1, 2, 2}),
		"b and a alternate, b first":          table("a b c", []int{x, 0}, []int{1, x}, []int{0, 1}),
		"a only right after b":                table("a b c", []int{x, 0}, []int{1, 1}, []int{0, 0}),
		"never a right after b":               table("a b c d", []int{0, x}, []int{1, 1}, []int{0, 0}, []int{0, 0}),
		"never a twice in a row":              table("a b c", []int{1, x}, []int{0, 0}, []int{0, 0}),
		"never a as the first event":          table("a b c", []int{x, 1}, []int{1, 1}, []int{1, 1}),
		"between two a there is a b":          table("a b c", []int{1, x}, []int{0, 0}, []int{0, 1}),
		"at most 2 a without a b in between":  table("a b", []int{1, 2, x}, []int{0, 0, 0}),
		"never a after b until the next c":    table("a b c", []int{0, x}, []int{1, 1}, []int{0, 0}),
		"at most 3 more a than b in any stretch of events":                                         table("a b", []int{1, 2, 3, x}, []int{0, 0, 1, 2}),
		"never more get than put; at most 40 more put than get":                                    compiled(func() *sc.Chart { return buffer(40) }),
		"read only between open and close":                                                         table("open read close", []int{1, 1}, []int{x, 1}, []int{0, 0}),
		"never more b than a; at most 2 more a than b; c only while there have been more a than b": table("a b c", []int{1, 2, x}, []int{x, 0, 1}, []int{x, 1, 2}),
	} {
		got := learn(t, assumptions.Problem{Model: model})
		rules := texts(&got.Rules)
		if !got.Rules.Complete || strings.Join(rules, "; ") != want {
			t.Errorf("got %q, whole: %v; want %s", rules, got.Rules.Complete, want)
			continue
		}
		for _, word := range words(got.Automaton.Alphabet(), 5) {
			broken := slices.ContainsFunc(rules, func(rule string) bool {
				_, obeys := read(rule)
				return !obeys(word)
			})
			if broken == accepts(got.Automaton, word) {
				t.Fatalf("%s does not mean what it says of %v", want, word)
			}
		}
	}
}

func TestBareNameNeedsAllItsLabels(t *testing.T) {
	model := compiled(func() *sc.Chart {
		armed, power := false, 0
		c := sc.New("engine").Data(&armed)
		s := c.State("s")
		s.On("arm").Do(func(*sc.Step) { armed = true })
		s.On("burn").Param(&power, 0, 1, 2).Do(func(s *sc.Step) { s.Assert(armed || power == 0, "unarmed") })
		s.On("fire").Param(&power, 1, 2).Do(func(s *sc.Step) { s.Assert(armed, "unarmed") })
		return c
	})
	got := learn(t, assumptions.Problem{Model: model, Alphabet: strings.Fields("arm burn(1) burn(2) fire(1) fire(2) arm")})
	if want := []string{"burn(1) only after arm", "burn(2) only after arm", "fire only after arm"}; !slices.Equal(readable(got), want) {
		t.Errorf("got %q", readable(got))
	}
	if n := len(got.Automaton.Alphabet()); n != 5 {
		t.Errorf("the alphabet has %d labels", n)
	}
}

func TestLargeAlphabet(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	got := learn(t, assumptions.Problem{Model: compiled(func() *sc.Chart { return console(4, 60, false) })})
	rules := readable(got)
	if len(rules) == 0 || len(rules) > 8 || !strings.Contains(strings.Join(rules, "\n"), "command1.59} after leave1 until the next leave0") {
		t.Errorf("got %q", rules)
	}
}

func TestLongListsAreCut(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	// Each step of a countdown has an event of its own, and so a rule of its own.
	var events []string
	for i := range 60 {
		events = append(events, fmt.Sprint("e", i))
	}
	b := lts.NewBuilder(events)
	for i := range int32(60) {
		b.Add(lts.Edge{Label: i, To: (i + 1) % 60}, lts.Edge{Label: (i + 1) % 60, To: lts.Error})
	}
	got := learn(t, assumptions.Problem{Model: b.LTS().Model("countdown")})
	if set := got.Practical; len(set.List) != 40 || set.Complete || !strings.Contains(set.Summary, "not enough") {
		t.Errorf("got %d rules: %s", len(set.List), set.Summary)
	}
}

func TestLimitsNeverGiveAWrongInterface(t *testing.T) {
	for _, direct := range []bool{false, true} {
		outcomes := map[bool]int{}
		for limit := 1; limit < 12; limit++ {
			for _, opts := range []vm.Options{{MaxStates: limit}, {MaxDepth: limit}} {
				p := tutorialProblem
				p.Search, p.Direct = opts, direct
				got, err := assumptions.Learn(t.Context(), p)
				var incomplete *assumptions.IncompleteError
				outcomes[err == nil]++
				if err == nil && listing(got.Automaton) != tutorialListing ||
					err != nil && (got != nil || !errors.As(err, &incomplete) || !strings.Contains(incomplete.Reason, "limit")) {
					t.Errorf("%+v: got %+v, %v", opts, got, err)
				}
			}
		}
		if len(outcomes) != 2 {
			t.Errorf("the limits gave %v", outcomes)
		}
	}
}

func TestLimitOnSets(t *testing.T) {
	// The sixth event before a c must not be an a: 7 states, but 64 sets of them.
	b := lts.NewBuilder([]string{"a", "b", "c"})
	b.Add(lts.Edge{}, lts.Edge{Label: 1}, lts.Edge{To: 1})
	for s := range int32(5) {
		b.Add(lts.Edge{To: s + 2}, lts.Edge{Label: 1, To: s + 2})
	}
	b.Add(lts.Edge{Label: 2, To: lts.Error})
	for _, direct := range []bool{false, true} {
		_, err := assumptions.Learn(t.Context(), assumptions.Problem{Model: b.LTS().Model("m"), Direct: direct, Search: vm.Options{MaxStates: 30}})
		if e := new(assumptions.IncompleteError); !errors.As(err, &e) || e.States != 7 || e.Error() != "the limit of 30 states was reached while the interface was built" {
			t.Errorf("direct %v: got %v", direct, err)
		}
	}
}

func TestInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	p := tutorialProblem
	p.Round = func(assumptions.Round) { cancel(errors.New("interrupted")) }
	_, during := assumptions.Learn(ctx, p)
	_, before := assumptions.Learn(ctx, p)
	_, perAssertion := assumptions.PerAssertion(ctx, p)
	for i, err := range []error{during, before, perAssertion} {
		if e := new(assumptions.IncompleteError); !errors.As(err, &e) || e.Reason != "interrupted" {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}

func TestHopelessDespiteALimit(t *testing.T) {
	// The counter is endless, and fails at 20 whatever the environment does.
	model := machine("tick jump", func(n int, event string) int {
		if event == "jump" {
			return 1000 + 2*n
		} else if n == 20 {
			return -1
		}
		return n + 1
	})
	got := learn(t, assumptions.Problem{Model: model, Alphabet: []string{"jump"}, Search: vm.Options{MaxStates: 100}})
	if got.Automaton != nil || !slices.Equal(got.Violation.Labels(), slices.Repeat([]string{"tick"}, 21)) {
		t.Errorf("got %+v", got)
	}
}

func TestHopelessTraceIsShortest(t *testing.T) {
	// The first search reports the near failure by its visible trace alone.
	near, far := lts.NewBuilder([]string{"a", "h"}), lts.NewBuilder([]string{"g"})
	near.Add(lts.Edge{To: lts.Error}, lts.Edge{Label: 1, To: lts.Error})
	far.Add(lts.Edge{To: 1})
	far.Add(lts.Edge{To: lts.Error})
	got := learn(t, assumptions.Problem{Model: network{near.LTS(), far.LTS()}.model, Alphabet: []string{"a"}})
	if trace := got.Violation.Labels(); !slices.Equal(trace, []string{"h"}) {
		t.Errorf("got %q", trace)
	}
}

// A countingMonitor is both a monitor, which allows only a after the first b, and an observer.
type countingMonitor struct{ searches, edges int }

func (r *countingMonitor) SearchStarted([]string)      { r.searches++ }
func (r *countingMonitor) StateAdvanced(vm.Transition) { r.edges++ }

func (*countingMonitor) Advance(state int, label string) (int, error) {
	if label == "a" || state == 0 {
		return max(state, strings.Count(label, "b")), nil
	}
	return 0, errors.New("too late")
}

func TestListenersSteerEverySearchAndObserveOne(t *testing.T) {
	r := new(countingMonitor)
	// Both b and c fail with one message, so one of their traces takes a new search.
	p := assumptions.Problem{Model: table("a b c", []int{0}, []int{0}, []int{0}), Search: vm.Options{Listeners: []vm.Listener{r}}}
	want := []string{"b at most once", "never c after b"}
	got := learn(t, p)
	if !slices.Equal(readable(got), want) || r.searches != 1 || r.edges != got.Transitions+1 {
		t.Errorf("got %q, and the observer saw %+v of %d transitions", readable(got), r, got.Transitions)
	}
	b, err := assumptions.PerAssertion(t.Context(), p)
	if err != nil || len(b.Assertions) != 2 {
		t.Fatal(b, err)
	}
	if a := b.Assertions[0]; a.Kind != vm.Property || !slices.Equal(readable(a.Interface), want) {
		t.Errorf("the monitor has %+v", a)
	}
	if a := b.Assertions[1]; a.Message != "misuse" || a.Interface != nil {
		t.Errorf("the assertion that never fails has %+v", a)
	}
}

func TestPerAssertionCoversEveryKind(t *testing.T) {
	b, err := assumptions.PerAssertion(t.Context(), assumptions.Problem{Model: compiled(func() *sc.Chart {
		var hot, loaded bool
		c := sc.New("oven").Data(&hot, &loaded)
		c.Invariant("never hot and empty", func() bool { return !hot || loaded })
		s := c.State("s")
		s.On("load").Do(func(*sc.Step) { loaded = true })
		s.On("heat").Do(func(*sc.Step) { hot = true })
		s.On("touch").Do(func(*sc.Step) {
			if hot {
				panic("burnt")
			}
		})
		return c
	})})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, a := range b.Assertions {
		got = append(got, fmt.Sprint(a.Kind, a.Interface.Automaton.Alphabet(), readable(a.Interface)))
	}
	if want := []string{"invariant[load heat] [heat only after load]", "panic[heat touch] [never touch after heat]"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSmallestSetOrMinimal(t *testing.T) {
	// After "turn" and any good event x is safe, and after any bad event it fails. So
	// x needs "turn", or all good events, or all bad ones.
	labels := []string{"x", "turn"}
	var good, bad []lts.Edge
	for i := range int32(10) {
		labels = append(labels, fmt.Sprint("good", i), fmt.Sprint("bad", i))
		good = append(good, lts.Edge{Label: 2 + 2*i, To: 2})
		bad = append(bad, lts.Edge{Label: 3 + 2*i, To: 3})
	}
	b := lts.NewBuilder(labels)
	b.Add(append(bad, lts.Edge{Label: 1, To: 1})...)
	b.Add(good...)
	b.Add(lts.Edge{To: 2})
	b.Add(lts.Edge{To: lts.Error})
	for _, c := range []struct {
		alphabet []string
		events   int
		smallest bool
	}{{labels, 2, true}, {slices.Concat(labels[:1], labels[2:]), 11, false}} {
		got, err := assumptions.PerAssertion(t.Context(), assumptions.Problem{Model: b.LTS().Model("m"), Alphabet: c.alphabet})
		if err != nil {
			t.Fatal(err)
		}
		if a := got.Assertions[0]; len(a.Interface.Automaton.Alphabet()) != c.events || a.Smallest != c.smallest {
			t.Errorf("got %v, smallest: %v", a.Interface.Automaton.Alphabet(), a.Smallest)
		}
	}
}

type script struct{}

func (script) Offer(int, []string, []string) []vm.Offer { return nil }

func TestBadProblems(t *testing.T) {
	for want, p := range map[string]assumptions.Problem{
		`"sned", which is not an event`: {Model: tutorialProblem.Model, Alphabet: []string{"sned"}},
		"cannot follow a script":        {Model: tutorialProblem.Model, Search: vm.Options{Listeners: []vm.Listener{script{}}}},
		"no model today":                {Model: func() (*vm.Network, error) { return nil, errors.New("no model today") }},
	} {
		if _, err := assumptions.Learn(t.Context(), p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
