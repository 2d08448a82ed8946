package statechart_test

import (
	"strings"
	"testing"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

func yes() bool     { return true }
func nothing(*Step) {}

// at returns the place of a call, which it is given to make the line one expression.
func at(_ any, place string) string { return place }

type sameText int

func (sameText) String() string { return "same" }

func TestMistakesInAChart(t *testing.T) {
	var n, m uint8
	var many []any
	for i := range 400 {
		many = append(many, i)
	}
	for _, test := range []struct {
		want string
		make func(c *Chart, s *State) string
	}{
		{"duplicate state s, first declared at ", func(c *Chart, _ *State) string { return at(c.Final("s"), here()) }},
		{"duplicate state s.x", func(_ *Chart, s *State) string { s.State("x"); return at(s.History("x"), here()) }},
		{"a state needs a name", func(c *Chart, _ *State) string { return at(c.State(""), here()) }},
		{"f is a final or history state, and cannot have children", func(c *Chart, _ *State) string { return at(c.Final("f").State("x"), here()) }},
		{"cannot have transitions", func(c *Chart, _ *State) string { return at(c.Final("f").On("e"), here()) }},
		{"s has both regions and plain children", func(_ *Chart, s *State) string { s.State("x"); return at(s.Region("r"), here()) }},
		{"s has both regions and plain children", func(_ *Chart, s *State) string { s.Region("r"); return at(s.Final("x"), here()) }},
		{"s has a history, but no children", func(_ *Chart, s *State) string { return at(s.DeepHistory("h"), here()) }},
		{"cannot have actions", func(_ *Chart, s *State) string { s.State("x"); return at(s.History("h").Entry(nothing), here()) }},
		{"cannot rest in it", func(_ *Chart, s *State) string { s.State("x"); return at(s.History("h").MayRest(), here()) }},
		{"the action is nil", func(_ *Chart, s *State) string { return at(s.Exit(nil), here()) }},
		{"the action is nil", func(_ *Chart, s *State) string { return at(s.On("e").Do(nil), here()) }},
		{"the guard is nil", func(_ *Chart, s *State) string { return at(s.On("e").If(nil), here()) }},
		{"the target is nil", func(_ *Chart, s *State) string { return at(s.On("e").Goto(nil), here()) }},
		{"the target x is in another chart, d", func(_ *Chart, s *State) string { return at(s.On("e").Goto(statechart.New("d").State("x")), here()) }},
		{"completion transition of s needs a target", func(_ *Chart, s *State) string { return at(s.OnDone(), here()) }},
		{"an event needs a name", func(_ *Chart, s *State) string { return at(s.On(" "), here()) }},
		{"is not UTF-8", func(_ *Chart, s *State) string { return at(s.On("z\xf6"), here()) }},
		{"no blanks outside quotes", func(_ *Chart, s *State) string { s.On(`say("a b")`); return at(s.On("put(1, 3)"), here()) }},
		{"parentheses may only enclose arguments", func(c *Chart, _ *State) string { return at(c.Alphabet("put(1"), here()) }},
		{"event e is both internal and in the alphabet", func(c *Chart, _ *State) string { return at(c.Internal("e").Alphabet("e"), here()) }},
		{`invariant "i" has no function`, func(c *Chart, _ *State) string { return at(c.Invariant("i", nil), here()) }},
		{"n is uint8; pass its address", func(c *Chart, _ *State) string { return at(c.Data(&m, n), here()) }},
		{"pipe", func(c *Chart, _ *State) string { return at(c.Data(&struct{ pipe chan int }{make(chan int)}), here()) }},
		{"must point to a variable", func(_ *Chart, s *State) string { return at(s.On("e").Param(n, 1), here()) }},
		{"there are no values", func(_ *Chart, s *State) string { return at(s.On("e").Param(&n), here()) }},
		{"300 does not fit a variable of type uint8", func(_ *Chart, s *State) string { return at(s.On("e").Param(&n, 300), here()) }},
		{"-1 does not fit", func(_ *Chart, s *State) string { return at(s.On("e").Param(new(uint), -1), here()) }},
		{"65 does not fit", func(_ *Chart, s *State) string { return at(s.On("e").Param(new(string), 65), here()) }},
		{"both read same", func(_ *Chart, s *State) string { return at(s.On("e").Param(new(sameText), 1, 2), here()) }},
		{"cannot be shown in a label", func(_ *Chart, s *State) string { return at(s.On("e").Param(new([]int), []int{1}), here()) }},
		{"and so no Param", func(_ *Chart, s *State) string { return at(s.OnDone().Goto(s).Param(&n, 1), here()) }},
		{"already has its arguments", func(_ *Chart, s *State) string { return at(s.On("e(1)").Param(&n, 1), here()) }},
		{"set the same variable", func(_ *Chart, s *State) string { return at(s.On("e").Param(&n, 1).Param(&n, 2), here()) }},
		{"more than 100000 combinations", func(_ *Chart, s *State) string {
			return at(s.On("e").Param(new(int), many...).Param(new(int), many...), here())
		}},
	} {
		t.Run(test.want, func(t *testing.T) {
			c := statechart.New("c")
			place := test.make(c, c.State("s"))
			_, err := statechart.Compile(c, statechart.Options{})
			wantError(t, err, place+": ", test.want)
		})
	}
}

func TestMistakesInAModel(t *testing.T) {
	var shared struct{ x, y int }
	twice, twicePlace := statechart.New("twice"), here()
	used, usedPlace := statechart.New("used"), here()
	twice.State("s")
	used.State("s")
	begin(t, used)
	for _, test := range []struct {
		model       Model
		place, want string
	}{
		{nil, "", "the model is nil"},
		{(*Chart)(nil), "", "a chart is nil"},
		{(*statechart.System)(nil), "", "a system is nil"},
		{statechart.Compose(), "", "the model has no charts"},
		{statechart.New(""), here(), "a chart needs a name"},
		{statechart.New("c"), here(), "chart c: it has no states"},
		{statechart.Compose(nil), here(), "a part of the system is nil"},
		{statechart.Compose(&Chart{}), here(), "was not made by New"},
		{statechart.Compose(cycle("c", "a")).Require(nil), here(), "the property is nil"},
		{statechart.Compose(cycle("c", "a")).Invariant("i", nil), here(), "has no function"},
		{statechart.Compose(twice, twice), twicePlace, "chart twice is part of the model twice"},
		{used, usedPlace, "chart used has been used before"},
		{statechart.Compose(cycle("a", "e").Data(&shared), cycle("b", "e").Data(&shared.y)), here(), "charts a and b share the data"},
	} {
		t.Run(test.want, func(t *testing.T) {
			_, err := statechart.Compile(test.model, statechart.Options{})
			wantError(t, err, test.place, test.want)
		})
	}
}

func TestAllMistakesAreReported(t *testing.T) {
	_, err := statechart.Compile(statechart.Compose(cycle("a", ""), statechart.New("b")), statechart.Options{})
	wantError(t, err, "chart a: an event needs a name", "chart b: it has no states")
}

// quietly runs an action as code does that recovers from every panic.
func quietly(action func(*Step)) func(*Step) {
	return func(s *Step) {
		defer func() { _ = recover() }()
		action(s)
	}
}

func TestMistakesWhileRunning(t *testing.T) {
	for _, test := range []struct {
		want string
		make func(s, foreign *State) string
	}{
		{"Choose(0) has no value", func(s, _ *State) string { return at(s.On("e").Do(func(s *Step) { s.Choose(0) }), here()) }},
		{"the target is nil", func(s, _ *State) string { return at(s.On("e").Do(func(s *Step) { s.Goto(nil) }), here()) }},
		{"is in another chart, d", func(s, f *State) string { return at(s.On("e").Do(func(s *Step) { s.Goto(f) }), here()) }},
		{"Goto is for the action of a transition", func(s, _ *State) string { return at(s.Entry(func(step *Step) { step.Goto(s) }), here()) }},
		{"needs a target", func(s, _ *State) string { return at(s.OnDone().Do(nothing), here()) }},
		{"chart c reads state f of chart d", func(s, f *State) string { return at(s.On("e").If(func() bool { return f.Active() }), here()) }},
		{"chart c reads state f of chart d", func(s, f *State) string { return at(s.Entry(quietly(func(*Step) { f.Active() })), here()) }},
		{"chart c reads state f of chart d", func(s, f *State) string { return at(s.On("e").If(f.Active), here()) }},
		{"chart c reads state f of chart d", func(s, f *State) string { return at(s.On("e").If(s.Active).If(f.Active), here()) }},
		{"not part of a running model", func(s, _ *State) string { return at(s.On("e").If(statechart.New("x").State("y").Active), here()) }},
		{"history s.h is never active", func(s, _ *State) string {
			s.State("x")
			h := s.History("h")
			return at(s.Entry(func(*Step) { h.Active() }), here())
		}},
		{"not part of a running model", func(s, _ *State) string {
			return at(s.Entry(func(*Step) { statechart.New("x").State("y").Active() }), here())
		}},
		{"chart c is changed after it was built", func(s, _ *State) string { return at(s.Entry(func(*Step) { s.State("late") }), here()) }},
		{"Step.Send is called outside an action", func(s, _ *State) string {
			var kept *Step
			s.Entry(func(s *Step) { kept = s })
			return at(s.On("e").If(func() bool { kept.Send("e"); return true }), here())
		}},
	} {
		t.Run(test.want, func(t *testing.T) {
			var place string
			_, err := explore(t, compiled(func() Model {
				c, d := statechart.New("c"), statechart.New("d")
				place = test.make(c.State("s"), d.State("f"))
				return statechart.Compose(c, d)
			}, statechart.Options{}))
			wantError(t, err, place+": ", test.want)
		})
	}
}

func TestGuardMustNotChangeData(t *testing.T) {
	_, err := explore(t, compiled(func() Model {
		var calls int
		c := statechart.New("c").Data(&calls)
		c.State("s").On("e").If(func() bool { calls++; return true })
		return c
	}, statechart.Options{}))
	wantError(t, err, "changes calls")
}

func TestPanicsAreViolations(t *testing.T) {
	for name, test := range map[string]struct {
		trace string
		make  func(c *Chart, a, b *State) string
	}{
		"guard": {"[go e]", func(_ *Chart, _, b *State) string { return at(b.On("e").If(func() bool { panic("boom") }), here()) }},
		"completion": {"[go]", func(_ *Chart, a, b *State) string {
			return at(b.OnDone().Goto(a).If(func() bool { panic("boom") }), here())
		}},
		"action":    {"[go e]", func(_ *Chart, _, b *State) string { return at(b.On("e").Do(func(*Step) { panic("boom") }), here()) }},
		"entry":     {"[]", func(_ *Chart, a, _ *State) string { return at(a.Entry(func(*Step) { panic("boom") }), here()) }},
		"exit":      {"[go]", func(_ *Chart, a, _ *State) string { return at(a.Exit(func(*Step) { panic("boom") }), here()) }},
		"invariant": {"[]", func(c *Chart, _, _ *State) string { return at(c.Invariant("i", func() bool { panic("boom") }), here()) }},
	} {
		t.Run(name, func(t *testing.T) {
			var place string
			r := check(t, func() Model {
				c := statechart.New("c")
				a, b := c.State("a"), c.State("b")
				a.On("go").Goto(b)
				place = test.make(c, a, b)
				return c
			})
			wantViolations(t, r, "panic "+test.trace+" boom")
			if r.Violations[0].Place != place {
				t.Errorf("the panic is at %s, want %s", r.Violations[0].Place, place)
			}
		})
	}
	r := check(t, func() Model {
		var none []bool
		return statechart.Compose(cycle("c", "a")).Invariant("i", func() bool { return none[0] })
	})
	wantViolations(t, r, "panic [] runtime error: index out of range")
}

func TestGuardPanicNeedsTheOtherCharts(t *testing.T) {
	r := check(t, func() Model {
		c := statechart.New("c")
		s := c.State("s")
		s.On("blocked").If(func() bool { panic("unreachable") })
		s.On("fine").If(yes)
		return statechart.Compose(c, cycle("d", "fine").Alphabet("blocked"))
	})
	wantCounts(t, r, 1, 1)
}

func acting(action func(*Step)) func() Model {
	return func() Model {
		c := statechart.New("c")
		c.State("s").On("e").Do(action)
		return c
	}
}

func TestRecoverDoesNotHideAnAssertion(t *testing.T) {
	wantViolations(t, check(t, acting(quietly(func(s *Step) { s.Assert(false, "swallowed") }))), "assertion [e] swallowed")
	wantViolations(t, check(t, acting(func(s *Step) {
		defer func() { panic(recover() != nil) }()
		s.Assert(false, "wrapped")
	})), "assertion [e] wrapped")
}

func TestEndlessStepsAreIncomplete(t *testing.T) {
	if testing.Short() {
		t.Skip("takes millions of microsteps")
	}
	for want, build := range map[string]func() Model{
		"on event go, does not complete its step: after 1048576 completions and raised events it still takes b on completion -> b": func() Model {
			var n int
			c := statechart.New("c").Data(&n)
			a, b := c.State("a"), c.State("b")
			a.On("go").Goto(b)
			b.OnDone().Goto(b).Do(func(*Step) { n++ })
			return c
		},
		"raises events without end": acting(func(s *Step) {
			for {
				s.Send("e")
			}
		}),
		"one step makes more than": acting(quietly(func(s *Step) {
			for {
				s.Choose(1)
			}
		})),
	} {
		r, err := vm.Search(t.Context(), compiled(build, statechart.Options{}), vm.Options{Workers: 1})
		if err != nil || !strings.Contains(r.Incomplete, want) {
			t.Errorf("got %+v and error %v, want it incomplete with %q", r, err, want)
		}
	}
}
