package statechart_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
)

// sender posts the messages when it starts.
func sender(name string, to sc.ID, messages ...any) *Chart {
	c := sc.New(name)
	c.State("sent").MayRest().Entry(func(s *Step) {
		for _, m := range messages {
			s.Post(to, m)
		}
	})
	return c
}

// collector keeps up to three numbers in the order of their arrival.
func collector(name string) *Chart {
	var got []int
	var n int
	c := sc.New(name).Data(&got)
	c.State("open").MayRest().OnMessage(&n).If(func() bool { return len(got) < 3 }).Do(func(*Step) { got = append(got, n) })
	return c
}

func TestKindsOfNetwork(t *testing.T) {
	for network, states := range map[sc.Network]int{
		{}:                                 5,  // each prefix of 12 and 21
		{Ordered: true}:                    3,  // each prefix of 12
		{Lossy: true}:                      10, // as far as it goes, each subset of the rest
		{Ordered: true, Lossy: true}:       8,
		{Duplicating: true}:                15, // each word of up to three
		{Ordered: true, Duplicating: true}: 4,  // the head stays
	} {
		r := check(t, func() Model { return sc.Compose(sender("a", "b", 1, 2), collector("b")).Over(network) })
		if wantViolations(t, r); r.States != states {
			t.Errorf("%+v: %d states, want %d", network, r.States, states)
		}
	}
}

var errSentinel = errors.New("sentinel")

func TestPostCopies(t *testing.T) {
	type letter struct {
		list   []int
		set    map[string]*int
		boxed  any
		errors []error
	}
	r := check(t, func() Model {
		one := 1
		original := letter{make([]int, 1, 4), map[string]*int{"a": &one, "b": &one}, &one, []error{io.EOF}}
		a := sc.New("a").Data(&original)
		a.State("idle").On("post").Goto(a.Final("done")).Do(func(s *Step) {
			s.Post("b", original)
			s.Post("b", original)
			original.list[0], one = 2, 2
			delete(original.set, "a")
		})
		var kept []letter
		var in letter
		b := sc.New("b").Data(&kept)
		b.State("open").MayRest().OnMessage(&in).Do(func(s *Step) {
			s.Assert(in.list[0] == 0 && *in.set["a"] == 1, "the sender has changed the message")
			s.Assert(in.set["a"] == in.set["b"] && in.boxed == in.set["a"] && in.errors[0] == io.EOF, "an identity is lost")
			in.list[0], *in.set["a"] = 3+len(kept), 3
			kept = append(kept, in)
			s.Assert(kept[0].list[0] == 3, "two messages share memory")
		})
		return sc.Compose(a, b)
	})
	wantCounts(t, r, 4, 3)
}

func TestEachVariableGetsItsOwnMessage(t *testing.T) {
	r := check(t, func() Model {
		var first, second, kept []int
		a, b := sc.New("a"), sc.New("b").Data(&kept)
		a.State("idle").On("post").Goto(a.Final("done")).Do(func(s *Step) { s.Post("b", []int{1}) })
		both := b.State("both").MayRest()
		both.Region("x").State("x").OnMessage(&first).Do(func(*Step) { kept = first })
		both.Region("y").State("y").OnMessage(&second).Do(func(*Step) { second[0] = 9 })
		return sc.Compose(a, b).Invariant("unchanged", func() bool { return kept == nil || kept[0] == 1 })
	})
	wantViolations(t, r)
}

func TestDurableVariableMustStayInPlace(t *testing.T) {
	for _, replaces := range []bool{false, true} {
		_, err := vm.Search(t.Context(), func() (*vm.Network, error) {
			type server struct{ term int }
			s := new(server)
			c := sc.New("c").Data(&s).Durable(&s.term)
			c.State("up").MayRest().On("tick").If(func() bool { return s.term < 2 }).Do(func(*Step) {
				if s.term++; replaces {
					s = &server{s.term}
				}
			})
			return sc.Compile(sc.Compose(c).Crashes(1), sc.Options{})
		}, vm.Options{})
		if replaces {
			wantError(t, err, "has replaced the object that has a Durable variable")
		} else if err != nil {
			t.Error(err)
		}
	}
}

func TestMessageGoesToItsType(t *testing.T) {
	r := check(t, func() Model {
		var n int
		var e error
		var rest any
		c := sc.New("b")
		outer := c.State("outer").MayRest()
		inner := outer.State("inner")
		inner.OnMessage(&n).If(func() bool { return n > 0 }).Fail("int")
		inner.OnMessage(&e).Fail("error")
		outer.OnMessage(&rest).Do(func(s *Step) { s.Assert(false, "any %v", rest) })
		return sc.Compose(sender("a", "b", 0, 1, errSentinel, "text"), c)
	})
	wantViolations(t, r, "assertion [b.error] error", "assertion [b.int] any 0", "assertion [b.int] int", "assertion [b.any] any text")
}

func TestWaitingMessageIsNamedInADeadlock(t *testing.T) {
	r := check(t, func() Model {
		var n int
		c := sc.New("b")
		c.State("waiting").OnMessage(&n).If(func() bool { return n == 2 })
		// A loss or a crash need never happen, and so is no way out.
		return sc.Compose(sender("a", "b", 1, 2), c).Over(sc.Network{Ordered: true, Lossy: true}).Crashes(1, "b")
	})
	if v := r.Violations[0]; len(v.Labels()) > 0 || !strings.Contains(v.Message, "b in waiting; nothing takes 1 to b, 2 to b") {
		t.Errorf("got %v after %q", v, v.Labels())
	}
}

func TestTraceHasTheMessages(t *testing.T) {
	r := check(t, func() Model {
		var n int
		c := sc.New("b")
		c.State("open").MayRest().OnMessage(&n).Do(func(s *Step) { s.Assert(n == 1, "two") })
		return sc.Compose(sender("a", "b", 1, 2), c).Over(sc.Network{Ordered: true, Lossy: true})
	})
	var got []string
	for _, step := range r.Violations[0].Trace {
		got = append(got, fmt.Sprint(step.Messages))
	}
	wantWords(t, got, "[{posted 1 a b 1} {posted 2 a b 2}] [{taken 1 a b 1}] [{taken 2 a b 2}]")
}

func TestCrashKeepsWhatIsDurable(t *testing.T) {
	r := check(t, func() Model {
		d := &struct {
			disk   map[int]bool
			memory []int
			starts int
		}{disk: map[int]bool{}}
		disk := d.disk
		c := sc.New("c").Data(d).Durable(&d.disk, &d.starts)
		up := c.State("up").MayRest().Exit(func(s *Step) { s.Assert(false, "left") })
		fresh, used := up.State("fresh"), up.State("used")
		up.Entry(func(s *Step) {
			s.Assert(d.memory == nil && len(disk) <= d.starts, "kept too much")
			d.starts++
		})
		fresh.On("use").Goto(used).Do(func(*Step) { d.disk[d.starts], d.memory = true, []int{1} })
		return sc.Compose(c).Crashes(2).Sometimes("all are kept", func() bool { return len(disk) == 3 })
	})
	if wantCounts(t, r, 2+4+8, 13); r.Unmet != nil {
		t.Error(r.Unmet)
	}
}

func TestOperatorsReachDeliveries(t *testing.T) {
	pair := func() Model { return sc.Compose(sender("a", "b", 1), collector("b")) }
	r := check(t, func() Model {
		rule := sc.New("rule")
		first, second := rule.State("first"), rule.State("second")
		first.On("left.b.int").Goto(second)
		second.On("got")
		both := sc.Compose(sc.Prefix("left", pair()), sc.Prefix("right", pair()), sc.Hide(sc.Prefix("third", pair()), "third.b.int"))
		return sc.Rename(both, map[string]string{"right.b.int": "got"}).Require(rule)
	})
	wantViolations(t, r, "property [got] property rule in first does not allow got")
}

func TestPropertyAsksAtADelivery(t *testing.T) {
	r := check(t, func() Model {
		var n, sum int
		b := sc.New("b").Data(&sum).Proposition("empty", func() bool { return sum == 0 })
		b.State("open").MayRest().OnMessage(&n).Do(func(*Step) { sum += n })
		rule := sc.New("rule")
		rule.State("s").On("b.int").When("empty")
		return sc.Compose(sender("a", "b", 0, 1), b).Require(rule)
	})
	wantViolations(t, r, "property [b.int b.int]")
}

func TestEventWithTheNameOfADeliveryIsAnother(t *testing.T) {
	r := check(t, func() Model {
		other := sc.New("other")
		other.State("idle").On("b.int").Goto(other.Final("done"))
		return sc.Compose(sender("a", "b", 1), collector("b"), other)
	})
	wantCounts(t, r, 4, 4)
}

func climber(name string, n *int) *Chart {
	c := sc.New(name).Data(n)
	c.State("counting").On("up_" + name).Do(func(*Step) { *n++ })
	return c
}

func TestConstraint(t *testing.T) {
	const most = 30
	counters := func(names ...sc.ID) (s *sc.System, sum func() int) {
		counts := make([]int, len(names))
		var charts []Model
		for i, name := range names {
			charts = append(charts, climber(string(name), &counts[i]))
		}
		sum = func() (total int) {
			for _, n := range counts {
				total += n
			}
			return total
		}
		return sc.Compose(charts...).Constraint("small", func() bool { return sum() <= most }).Constraint("idle", func() bool { return true }), sum
	}
	r := check(t, func() Model { s, _ := counters("a", "b", "c"); return s })
	if states := (most + 1) * (most + 2) * (most + 3) / 6; r.States != states || r.Transitions != 3*states || r.Violations != nil {
		t.Errorf("got %+v, want %d states", r, states)
	}
	wantWords(t, r.Bounds, `the constraint "small"`)
	wantCounts(t, check(t, func() Model { s, _ := counters("a", "b"); return s.Symmetric("a", "b") }), (most/2+1)*(most/2+1), 2*(most/2+1)*(most/2+1))

	// The state beyond it is checked, and none after that.
	r = check(t, func() Model {
		s, sum := counters("a")
		return s.Sometimes("beyond", func() bool { return sum() == most+1 }).Sometimes("far", func() bool { return sum() == most+2 })
	})
	if r.States != most+1 || len(r.Unmet) != 1 || r.Unmet[0].Message != `"far" holds in no reachable state within the constraint "small"` {
		t.Errorf("got %d states and %v", r.States, r.Unmet)
	}
	r = check(t, func() Model {
		s, sum := counters("a")
		return s.Invariant("low", func() bool { return sum() <= most })
	})
	wantViolations(t, r, "invariant")
}

func TestFormulasOnProtocols(t *testing.T) {
	retrying := func(network sc.Network) func() Model {
		return func() Model {
			a := sc.New("a")
			a.State("trying").On("retry").Do(func(s *Step) { s.Post("b", 1) })
			return sc.Compose(a, collector("b")).Over(network)
		}
	}
	rescued := func() Model {
		var starts int
		c := sc.New("c").Durable(&starts)
		c.State("up").MayRest().Entry(func(*Step) { starts++ }).On("b.int").If(func() bool { return starts > 1 })
		return sc.Compose(c).Crashes(1)
	}
	for i, c := range []struct {
		build func() Model
		fair  ltl.Fairness
		want  string
	}{
		// The only runs that never deliver go beyond the capacity, where they do not end.
		{retrying(sc.Network{Capacity: 2}), ltl.Fairness{}, ""},
		{retrying(sc.Network{Duplicating: true}), ltl.Fairness{}, "ltl [retry retry]"},
		{retrying(sc.Network{Duplicating: true}), ltl.Fairness{Weak: []string{"b.int"}}, ""},
		{retrying(sc.Network{Lossy: true, Capacity: 2}), ltl.Fairness{Weak: []string{"b.int"}}, "ltl [retry b.lose]"},
		{retrying(sc.Network{Lossy: true, Capacity: 2}), ltl.Fairness{Strong: []string{"b.int"}}, ""},
		{rescued, ltl.Fairness{}, "ltl []"},
		{rescued, ltl.Fairness{Weak: []string{"c.crash"}}, ""},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			p := &ltl.Property{Formula: ltl.Eventually(ltl.Event("b.int")), Fairness: c.fair, Initial: true}
			r, err := vm.Search(t.Context(), compiled(c.build, sc.Options{}), vm.Options{Temporal: p})
			if err != nil {
				t.Fatal(err)
			}
			wantViolations(t, r, slices.DeleteFunc([]string{c.want}, func(want string) bool { return want == "" })...)
		})
	}
}

func TestMistakesWithMessages(t *testing.T) {
	var n int
	with := func(change func(c *Chart, s *State)) *Chart {
		c := sc.New("b")
		change(c, c.State("s").MayRest())
		return c
	}
	for want, build := range map[string]func() Model{
		`there is no chart "c"; the model has a, b`: func() Model { return sc.Compose(sender("a", "c", 1), collector("b")) },
		"the message is nil":                        func() Model { return sc.Compose(sender("a", "b", nil), collector("b")) },
		"the message[0] is a function":              func() Model { return sc.Compose(sender("a", "b", []any{func() {}}), collector("b")) },
		"no chart has OnMessage":                    func() Model { return sender("a", "a", 1) },
		"two charts are called b":                   func() Model { return sc.Compose(collector("b"), collector("b")) },
		"could be x.b or y.b": func() Model {
			return sc.Compose(sender("a", "b", 1), sc.Prefix("x", collector("b")), sc.Prefix("y", collector("b")))
		},
		"OnMessage takes a pointer": func() Model { return with(func(_ *Chart, s *State) { s.OnMessage(n) }) },
		"has no Param":              func() Model { return with(func(_ *Chart, s *State) { s.OnMessage(&n).Param(&n, 1) }) },
		"Durable takes pointers":    func() Model { return with(func(c *Chart, _ *State) { c.Durable(n) }) },
		"has clocks":                func() Model { return with(func(c *Chart, s *State) { c.Clock("x"); s.OnMessage(&n) }) },
		"cannot take a message":     func() Model { return sc.Compose(collector("b")).Require(collector("p")) },
		"cannot post a message":     func() Model { return sc.Compose(collector("b")).Require(sender("p", "b", 1)) },
		"one network": func() Model {
			return sc.Compose(sc.Compose(collector("b")).Over(sc.Network{Lossy: true})).Over(sc.Network{})
		},
		"cannot be -1":                     func() Model { return sc.Compose(collector("b")).Over(sc.Network{Capacity: -1}) },
		"one bound on all its crashes":     func() Model { return sc.Compose(collector("b")).Crashes(1).Crashes(2) },
		`Crashes: there is no chart "c"`:   func() Model { return sc.Compose(collector("b")).Crashes(1, "c") },
		"b is listed twice":                func() Model { return sc.Compose(collector("b")).Symmetric("b", "b") },
		`constraint "c" has no function`:   func() Model { return sc.Compose(collector("b")).Constraint("c", nil) },
		"since the slice is empty":         func() Model { return with(func(_ *Chart, s *State) { s.Entry(func(s *Step) { s.Pick([]int{}) }) }) },
		"takes a slice, an array or a map": func() Model { return with(func(_ *Chart, s *State) { s.Entry(func(s *Step) { s.Pick(3) }) }) },
		"a guard or invariant changes": func() Model {
			var asked int
			return sc.Compose(sender("a", "b", 1), with(func(c *Chart, s *State) {
				c.Data(&asked)
				s.OnMessage(&n).If(func() bool { asked++; return false })
			}))
		},
	} {
		_, err := explore(t, compiled(build, sc.Options{}))
		wantError(t, err, want)
	}
}

func TestPick(t *testing.T) {
	r := check(t, func() Model {
		open := map[[2]int]bool{{2, 1}: true, {10, 0}: true, {2, 0}: true}
		c := sc.New("c").Data(&open)
		c.State("s").MayRest().On("close").If(func() bool { return len(open) > 0 }).Do(func(s *Step) {
			door := s.Pick(open).([2]int)
			delete(open, door)
			s.Assert(len(open) > 0 || s.Pick([...]string{"a", "b"}) == "a" || door[0] != 10, "last")
		})
		return c
	})
	wantViolations(t, r, "assertion [close close close] last")
	var picked []string
	for _, step := range r.Violations[0].Trace[1:] {
		for _, c := range step.Choices[1:] {
			picked = append(picked, c.Options[c.Taken])
		}
	}
	if wantWords(t, picked, `[2 0] [2 1] [10 0] "b"`); r.States != 8 {
		t.Errorf("%d states", r.States)
	}
}

func TestInternalTransitionLeavesOtherRegionsAlone(t *testing.T) {
	for internal, want := range map[bool]string{true: "p.left.a", false: "p.right.x p.right p.left.a p.left p"} {
		r := check(t, func() Model {
			c := sc.New("c")
			p := c.State("p")
			left := p.Region("left")
			left.State("a")
			b := left.State("b")
			p.Region("right").State("x")
			if reset := left.On("go").Goto(b); internal {
				reset.Internal()
			}
			return c.Invariant("moved", func() bool { return !b.Active() })
		})
		wantWords(t, r.Violations[0].Trace[1].Effects[0].Left, want)
	}
}

// So many charts need keys that are folded into one word.
func TestWideKeysWithMessages(t *testing.T) {
	const n = 70
	r := check(t, func() Model {
		var charts []Model
		for i := range n {
			var laps, lap int
			c := sc.New(fmt.Sprint(i)).Data(&laps)
			c.State("s").MayRest().OnMessage(&lap).Do(func(s *Step) {
				if laps++; i == n-1 {
					lap++
				}
				s.Post(sc.ID(fmt.Sprint((i+1)%n)), lap)
			})
			charts = append(charts, c)
			if i == 0 {
				charts = append(charts, sc.Compose(sender("starter", "0", 0)).Constraint("laps", func() bool { return laps <= 4 }))
			}
		}
		return sc.Compose(charts...).Over(sc.Network{Lossy: true})
	})
	// The token is somewhere on its way, or has been lost there.
	wantCounts(t, r, 2*(4*n+1), 2*(4*n+1))
}

func TestMessageIsGoneAfterItsStep(t *testing.T) {
	build := func(use func(s *sc.System, busy *State, n *int)) func() Model {
		return func() Model {
			var n int
			c := sc.New("b")
			idle, busy := c.State("idle"), c.State("busy").MayRest()
			idle.OnMessage(&n).Goto(busy)
			s := sc.Compose(sender("a", "b", 7), c)
			use(s, busy, &n)
			return s
		}
	}
	for _, use := range []func(*sc.System, *State, *int){
		func(s *sc.System, _ *State, n *int) { s.Invariant("i", func() bool { return *n != 7 }) },
		func(s *sc.System, _ *State, n *int) { s.Constraint("c", func() bool { return *n != 7 }) },
		func(s *sc.System, busy *State, n *int) {
			s.Sometimes("s", func() bool { return busy.Active() && *n == 7 })
		},
	} {
		_, err := explore(t, compiled(build(use), sc.Options{}))
		wantError(t, err, "reads a message's variable", "b.int")
	}
	for _, reads := range []bool{false, true} {
		r := check(t, build(func(_ *sc.System, busy *State, n *int) {
			busy.On("work").Do(func(s *Step) { s.Assert(!reads || *n == 0, "the message has stayed") })
		}))
		wantViolations(t, r)
		if slices.ContainsFunc(r.Coverage, func(item vm.Item) bool { return item.Kind == vm.StaleItem }) != reads {
			t.Errorf("reads is %v, and the coverage is %+v", reads, r.Coverage)
		}
	}
}

type ownError struct{ text string }

func (e *ownError) Error() string { return e.text }

var errOwn = &ownError{"own"}

func TestSentinelAsAMessage(t *testing.T) {
	wantViolations(t, check(t, func() Model {
		var e error
		c := sc.New("b")
		c.State("open").MayRest().OnMessage(&e).Do(func(s *Step) { s.Assert(errors.Is(e, errOwn), "a copy") })
		return sc.Compose(sender("a", "b", errOwn), c)
	}))
}

func TestStartBeyondTheBound(t *testing.T) {
	build := func() Model { return sc.Compose(sender("a", "b", 1, 2), collector("b")).Over(sc.Network{Capacity: 1}) }
	if r, err := explore(t, compiled(build, sc.Options{})); err != nil || !strings.Contains(r.Incomplete, "starts beyond its bound") {
		t.Errorf("got %+v and %v", r, err)
	}
}
