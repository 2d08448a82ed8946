package statechart_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// cycle returns a chart that takes the events in turn, for ever.
func cycle(name string, events ...string) *Chart {
	c := statechart.New(name)
	var states []*State
	for i := range events {
		states = append(states, c.State(fmt.Sprint("s", i)))
	}
	for i, event := range events {
		states[i].On(event).Goto(states[(i+1)%len(states)])
	}
	return c
}

func TestDataIsStateAndKeepsIdentity(t *testing.T) {
	r := check(t, func() Model {
		type box struct{ n int }
		b, set := &box{}, map[int]bool{}
		data := struct {
			b   *box
			set map[int]bool
		}{b, set}
		c := statechart.New("c").Data(&data)
		s := c.State("s")
		s.On("count").Do(func(*Step) { b.n = (b.n + 1) % 3 })
		s.On("toggle").Do(func(*Step) {
			if set[0] {
				delete(set, 0)
			} else {
				set[0] = true
			}
		})
		return c.Invariant("same objects", func() bool { return data.b == b && len(data.set) == len(set) })
	})
	wantCounts(t, r, 6, 12)
}

func TestGuardsAndChoices(t *testing.T) {
	r := check(t, func() Model {
		var x, y int
		c := statechart.New("c").Data(&x, &y)
		a, b := c.State("a"), c.State("b").MayRest()
		a.On("roll").Goto(b).Do(func(s *Step) { x = s.Choose(3); y = s.Choose(x + 1) })
		b.On("back").If(func() bool { return x == 2 }).If(func() bool { return y == 2 }).Goto(a).Do(func(*Step) { x, y = 0, 0 })
		return c
	})
	wantCounts(t, r, 1+6, 6+1)
}

func TestAssertionsNameTheirPlaces(t *testing.T) {
	var places []string
	r := check(t, func() Model {
		var n int
		c := statechart.New("c").Data(&n)
		s := c.State("s")
		_, fail := s.On("bad").Fail("100% wrong"), here()
		_, assert := s.On("up").Do(func(s *Step) { n++; s.Assert(n < 2, "n is %d", n) }), here()
		_, invariant := c.Invariant("not negative", func() bool { return n >= 0 }), here()
		s.On("down").If(func() bool { return n == 1 }).Do(func(*Step) { n = -1 })
		places = []string{fail, assert, invariant}
		return c
	})
	wantViolations(t, r, "assertion [bad] 100% wrong", "assertion [up up] n is 2", "invariant [up down] not negative")
	for i, v := range r.Violations {
		if v.Place != places[i] {
			t.Errorf("%v is at %s, want %s", v, v.Place, places[i])
		}
	}
}

func TestInvariantsHoldBetweenSteps(t *testing.T) {
	build := func(restore bool) func() Model {
		return func() Model {
			var open bool
			c := statechart.New("c").Data(&open)
			a, b := c.State("a"), c.State("b")
			a.On("go").Goto(b).Do(func(*Step) { open = true })
			b.OnDone().Goto(a).Do(func(*Step) { open = !restore })
			other := statechart.New("other")
			idle := other.State("idle")
			return statechart.Compose(c, other).Invariant("shut", func() bool { return !open && idle.Active() && !b.Active() })
		}
	}
	wantCounts(t, check(t, build(true)), 1, 1)
	wantViolations(t, check(t, build(false)), "invariant [go] shut")
	wantViolations(t, check(t, func() Model { return cycle("c", "a").Invariant("never", func() bool { return false }) }), "invariant [] never")
}

func TestInnermostEnabledTransitionWins(t *testing.T) {
	var j journal
	var armed bool
	c := statechart.New("c").Data(&armed)
	outer := c.State("outer")
	outer.On("e").Do(j.note("outer")).Do(func(*Step) { armed = true })
	outer.State("inner").On("e").If(func() bool { return armed }).Do(j.note("inner"))
	begin(t, c).take("e", "e")
	j.want(t, "outer inner")
}

func TestAmbiguities(t *testing.T) {
	for problem, add := range map[string]func(a, b, x, y *State){
		"several are enabled":                    func(a, _, x, y *State) { a.On("e").Goto(x); a.On("e").Goto(y) },
		"one has several targets: x":             func(a, _, x, y *State) { a.On("e").Goto(x).Goto(y) },
		"one has several targets: y":             func(a, _, x, y *State) { a.On("e").Do(func(s *Step) { s.Goto(y); s.Goto(x) }) },
		"one has several targets: x and y":       func(a, _, x, y *State) { a.On("e").Goto(x).Do(func(s *Step) { s.Goto(y) }) },
		"two regions would leave the same state": func(a, b, x, y *State) { a.On("e").Goto(x); b.On("e").Goto(y) },
		"two regions would leave":                func(a, b, x, y *State) { a.On("e").Goto(x); b.On("e").Do(func(s *Step) { s.Goto(y) }) },
	} {
		t.Run(problem, func(t *testing.T) {
			build := func() Model {
				c := statechart.New("c")
				p := c.State("p")
				add(p.Region("r1").State("a"), p.Region("r2").State("b"), c.Final("x"), c.Final("y"))
				return c
			}
			want := "ambiguity [e] ambiguous transitions in p.r1.a on e: " + problem
			wantViolations(t, check(t, build), want)
			wantViolations(t, check(t, build, keepOn{"e"}), want)
			wantCounts(t, check(t, build, keepOn{"other"}), 3, 2)
		})
	}
}

func TestFilterDropsOnlyAssertions(t *testing.T) {
	r := check(t, func() Model {
		var n int
		c := statechart.New("c").Data(&n).Invariant("small", func() bool { return n < 2 })
		s := c.State("s")
		s.On("assert").Do(func(s *Step) { s.Assert(false, "dropped"); n++ })
		s.On("fail").Fail("dropped")
		s.On("kept").Do(func(s *Step) { s.Send("fail") })
		s.On("panic").Do(func(*Step) { panic("boom") })
		return statechart.Compose(c).Require(cycle("p", "fail", "never").Alphabet("never"))
	}, keepOn{"kept"})
	var kinds []string
	for _, v := range r.Violations {
		kinds = append(kinds, fmt.Sprint(v.Kind, v.Labels()))
	}
	slices.Sort(kinds)
	wantWords(t, kinds, "assertion[kept] invariant[assert assert] panic[panic] property[fail fail] property[never]")
}

func TestRendezvous(t *testing.T) {
	w := begin(t, statechart.Compose(cycle("a", "make", "pass"), statechart.Compose(cycle("b", "pass", "use"))))
	w.offers("make").take("make").offers("pass").take("pass").in("a.s0 b.s1").offers("make use").take("make").offers("use")

	begin(t, statechart.Compose(cycle("a", "x"), cycle("b", "y").Alphabet("x"))).offers("y")
	begin(t, statechart.Compose(cycle("a", "x"), cycle("a", "x", "y"))).take("x").in("a.s0 a#2.s1")
}

func TestSendStaysInsideItsChart(t *testing.T) {
	c := statechart.New("c").Internal("own")
	a, b := c.State("a"), c.State("b")
	a.On("go").Do(func(s *Step) { s.Send("shared"); s.Send("own") })
	a.On("shared").Goto(b)
	b.On("own").Goto(c.State("z"))
	w := begin(t, statechart.Compose(c, cycle("other", "own", "shared")).Require(cycle("p", "go", "own")))
	w.take("go").in("c.z other.s0").offers("own").take("own").in("c.z other.s1")
}

func TestProperties(t *testing.T) {
	require := func(events ...string) func() Model {
		return func() Model { return statechart.Compose(cycle("c", "a", "b", "b")).Require(cycle("p", events...)) }
	}
	wantCounts(t, check(t, require("a")), 3, 3)
	wantViolations(t, check(t, require("a", "b")), "property [a b b] property p in s0 does not allow b")
	wantViolations(t, check(t, require("free", "free2")), "property [free2]", "property [free free]")
}

func TestDeadlock(t *testing.T) {
	stuck := func(end func(*Chart) *State) *Chart {
		c := statechart.New("c")
		c.State("a").On("go").Goto(end(c))
		return c
	}
	plain := func(c *Chart) *State { return c.State("z") }
	final := func(c *Chart) *State { return c.Final("z") }
	for name, test := range map[string]struct {
		build func() Model
		want  []string
	}{
		"plain state":  {func() Model { return stuck(plain) }, []string{"deadlock [go] no step is possible for c in z"}},
		"final":        {func() Model { return stuck(final) }, nil},
		"nested final": {func() Model { return stuck(func(c *Chart) *State { return c.State("z").Final("f") }) }, []string{"deadlock [go]"}},
		"outer rests":  {func() Model { return stuck(func(c *Chart) *State { return c.State("z").MayRest().State("x") }) }, nil},
		"one region rests": {func() Model {
			return stuck(func(c *Chart) *State { z := c.State("z"); z.Region("r"); return z.Region("q").MayRest() })
		}, nil},
		"one chart waits":  {func() Model { return statechart.Compose(stuck(final), stuck(plain)) }, []string{"deadlock [go] no step is possible for c#2 in z"}},
		"property moves":   {func() Model { return statechart.Compose(stuck(plain)).Require(cycle("p", "free")) }, []string{"deadlock [go]"}},
		"property is idle": {func() Model { return statechart.Compose(stuck(final)).Require(stuck(plain)) }, nil},
	} {
		t.Run(name, func(t *testing.T) { wantViolations(t, check(t, test.build), test.want...) })
	}
	wantCounts(t, check(t, func() Model { return cycle("c", "a") }, script{}), 1, 0)
}

func TestParams(t *testing.T) {
	var j journal
	height, manual := uint16(7), false
	c := statechart.New("c")
	a := c.State("a")
	a.Entry(func(*Step) { j = append(j, fmt.Sprint(height, manual)) })
	a.On("abort").Param(&height, 100, 5000).Param(&manual, false, true).If(func() bool { return manual || height > 100 }).Goto(a)

	w := begin(t, c).offers("abort(100,true) abort(5000,false) abort(5000,true)").take("abort(5000,true)")
	j.want(t, "7 false 5000 true")
	if height != 7 || manual || changes(w.Run) != nil {
		t.Errorf("the arguments outlive the step: %d %v %v", height, manual, changes(w.Run))
	}
}

func offering(values ...any) *Chart {
	var v any
	c := statechart.New("c").Data(&v)
	c.State("s").On("put").Param(&v, values...)
	return c
}

func TestChartsMeetOnWholeLabels(t *testing.T) {
	wantCounts(t, check(t, func() Model { return offering(1, 2, 2) }), 1, 2)
	begin(t, offering("a", "a,b", "", nil, 1.5)).offers(`put(a) put("a,b") put("") put(nil) put(1.5)`)
	begin(t, statechart.Compose(offering(1, 2), offering(2, 3))).offers("put(2)")
	begin(t, statechart.Compose(cycle("bare", "put"), offering(1, 2))).offers("put(1) put(2)")
	begin(t, statechart.Compose(cycle("fixed", "put(2)"), offering(1, 2))).offers("put(2) put(1)")
	start(t, cycle("bare", "put"), statechart.Options{Labels: []string{"put(9)", "other"}}).offers("put(9)")
}

func TestSendWithArguments(t *testing.T) {
	var j journal
	var v int
	c := statechart.New("c").Internal("put")
	a, b := c.State("a"), c.State("b")
	a.On("put").Param(&v, 1, 2).Do(func(*Step) { j = append(j, fmt.Sprint(v)) })
	b.On("put").Do(j.note("any"))
	send := func(s *Step) { s.Send("put(2)"); s.Send("put(3)") }
	a.On("send").Do(send)
	a.On("move").Do(send).Goto(b)
	begin(t, c).take("send", "move")
	j.want(t, "2 any any")

	r := check(t, func() Model {
		var v, got int
		c := statechart.New("c").Data(&got).Internal("put")
		s := c.State("s")
		s.On("go").Do(func(s *Step) { s.Send("put") })
		s.On("put").Param(&v, 1, 2).Do(func(*Step) { got = v })
		return c
	})
	wantCounts(t, r, 3, 6)
}

// A script is a guide that makes its offers in turn.
type script []vm.Offer

func (s script) Offer(at int, _, _ []string) []vm.Offer {
	if at == len(s) {
		return nil
	}
	offer := s[at]
	offer.Next = at + 1
	return []vm.Offer{offer}
}

func TestReceivers(t *testing.T) {
	var j journal
	build := func() Model {
		c := statechart.New("c")
		p := c.State("p")
		for _, name := range []string{"x", "y"} {
			r := p.Region(name)
			r.State("a").On("e").Do(j.note(name)).Goto(r.State("b"))
		}
		p.Region("z").State("a").On("last").Fail("reached")
		return c
	}
	guide := script{
		{Label: "e", Receivers: []string{"p.z.a"}},
		{Label: "e", Receivers: []string{"p.y.a"}},
		{Label: "e", Receivers: []string{"p.y.b"}, Unhandled: &vm.Violation{Kind: "unhandled", Message: "e"}},
	}
	w := start(t, build(), statechart.Options{}, guide)
	w.take("e").in("p.x.a p.y.a p.z.a").take("e").in("p.x.a p.y.b p.z.a")
	j.want(t, "y")
	wantViolations(t, check(t, build, guide), "unhandled [e e e]")
}

func TestMarkedStates(t *testing.T) {
	build := func() Model {
		c := statechart.New("c")
		a, brief, end := c.State("a"), c.State("brief"), c.Final("end")
		a.On("long").Goto(brief)
		a.On("short").Goto(end)
		a.On("wait").Goto(c.State("rest").MayRest())
		brief.OnDone().Goto(end)
		return c
	}
	wantViolations(t, checkWith(t, build, statechart.Options{Never: []string{"brief"}}), "coverage [long] the forbidden state brief is entered")
	wantViolations(t, checkWith(t, build, statechart.Options{Always: []string{"a", "brief"}}), "coverage [short] the path ends without a visit to brief")
	wantViolations(t, checkWith(t, build, statechart.Options{MustFinish: true}), "coverage [wait] the path ends while c is still active in rest")

	two := func() Model { return statechart.Compose(cycle("c", "x"), build()) }
	wantViolations(t, checkWith(t, two, statechart.Options{Never: []string{"c#2.rest"}}), "coverage [wait]")
	_, err := statechart.Compile(two(), statechart.Options{Never: []string{"rest"}})
	wantError(t, err, "the model has no state rest")
}

func TestCoverage(t *testing.T) {
	r := checkWith(t, func() Model {
		c := statechart.New("c")
		a, brief := c.State("a"), c.State("brief")
		a.On("go").Goto(brief).Do(func(s *Step) { s.Assert(true, "fine") })
		brief.OnDone().Goto(a)
		brief.On("late").Goto(c.State("never"))
		return c
	}, statechart.Options{ListAssertions: true})
	var items []string
	for _, item := range r.Coverage {
		if item.Component == "c" {
			items = append(items, fmt.Sprintf("%s=%v;", item.Name, item.Covered))
		}
	}
	wantWords(t, items, "a=true; brief=true; never=false; a on go -> brief=true; brief on completion -> a=true; brief on late -> never=false; fine=true;")
}
