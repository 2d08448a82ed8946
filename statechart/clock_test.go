package statechart_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

func exploreTimed(t *testing.T, build func() Model, opts vm.Options) (r *vm.Result, err error) {
	err = vm.UnfoldTimed(t.Context(), compiled(build, statechart.Options{}), opts, func(m *vm.Timed) (err error) {
		r, err = m.Search(t.Context(), opts)
		return err
	})
	return r, err
}

// wantTimed matches each violation, written as "delay event ... wait: message", with a prefix.
func wantTimed(t *testing.T, build func() Model, deadlock bool, want ...string) {
	t.Helper()
	r, err := exploreTimed(t, build, vm.Options{AllErrors: true, Deadlock: deadlock})
	if err != nil || r.Incomplete != "" {
		t.Fatal(r, err)
	}
	var got []string
	for _, v := range r.Violations {
		var words []string
		for _, step := range v.Trace[1:] {
			words = append(words, step.Delay.RatString(), step.Label+step.Hidden)
		}
		if v.Wait != nil {
			words = append(words, v.Wait.RatString())
		}
		got = append(got, strings.Join(words, " ")+": "+v.Message)
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTimeIsDense(t *testing.T) {
	wantTimed(t, func() Model {
		c := statechart.New("c")
		x, y := c.Clock("x"), c.Clock("y")
		a, b := c.State("a"), c.State("b")
		a.On("first").Provided(x.Above(0)).Goto(b).Reset(y)
		b.On("second").Provided(x.Below(1), y.Above(0)).Fail("between")
		return c
	}, false, "1/3 first 1/3 second: between")
}

func TestClocksDecidePriorityAndAmbiguity(t *testing.T) {
	wantTimed(t, func() Model {
		c := statechart.New("c")
		x := c.Clock("x")
		outer := c.State("outer")
		inner := outer.State("inner")
		inner.On("e").Provided(x.AtMost(3))
		inner.On("e").Provided(x.AtLeast(3), x.Below(5))
		outer.On("e").Fail("outer")
		return c
	}, false, "3 e: ambiguous transitions", "5 e: outer")
}

func TestRaisedEventSeesAReset(t *testing.T) {
	wantTimed(t, func() Model {
		c := statechart.New("c").Internal("look")
		x := c.Clock("x")
		s := c.State("s")
		s.On("reset").Do(func(s *Step) { s.Reset(x); s.Send("look") })
		s.On("keep").Do(func(s *Step) { s.Send("look") })
		s.On("look").Provided(x.AtLeast(2)).Fail("late")
		return c
	}, false, "2 keep: late")
}

func TestAfterFiresOnceForEachEntry(t *testing.T) {
	wantTimed(t, func() Model {
		var beeps int
		c := statechart.New("c").Data(&beeps).Invariant("one beep", func() bool { return beeps < 2 })
		s := c.State("s")
		s.After(1).If(func() bool { return false }).Fail("guarded")
		s.After(2).Do(func(*Step) { beeps++ })
		s.After(5).Goto(s)
		return c
	}, true, "1 after 1 1 after 2 3 after 5 1 after 1 1 after 2: one beep")
}

func TestPropertyHasDeadlines(t *testing.T) {
	server := func(least, most int) func() Model {
		return func() Model {
			c, p := statechart.New("server"), statechart.New("prompt")
			x, y := c.Clock("x"), p.Clock("y")
			idle, busy := c.State("idle"), c.State("busy").While(x.AtMost(most))
			idle.On("ask").Goto(busy).Reset(x)
			busy.On("answer").Provided(x.AtLeast(least)).Goto(idle)
			calm, owed := p.State("calm"), p.State("owed").While(y.AtMost(5))
			calm.On("ask").Goto(owed).Reset(y)
			owed.On("answer").Provided(y.AtLeast(2)).Goto(calm)
			return statechart.Compose(c).Require(p)
		}
	}
	wantTimed(t, server(2, 5), true)
	wantTimed(t, server(2, 6), true, "0 ask 11/2: property prompt in owed misses its deadline y<=5")
	wantTimed(t, server(1, 5), true, "0 ask 1 answer: property prompt in owed does not allow answer at this time")
}

func TestTimedDeadlock(t *testing.T) {
	waiting := func(change func(s *State, x *statechart.Clock)) func() Model {
		return func() Model {
			c := statechart.New("c")
			x, s := c.Clock("x"), c.State("s")
			s.On("e").Provided(x.AtLeast(1), x.AtMost(2)).Reset(x)
			change(s, x)
			return c
		}
	}
	wantTimed(t, waiting(func(*State, *statechart.Clock) {}), false)
	wantTimed(t, waiting(func(*State, *statechart.Clock) {}), true, "5/2: no step is possible, now or later, for c in s")
	wantTimed(t, waiting(func(s *State, _ *statechart.Clock) { s.MayRest() }), true)
	wantTimed(t, waiting(func(s *State, x *statechart.Clock) { s.While(x.AtMost(2)) }), true)
	wantTimed(t, waiting(func(s *State, x *statechart.Clock) { s.MayRest().While(x.AtMost(3)) }), true, "5/2: no step")
	wantTimed(t, waiting(func(s *State, _ *statechart.Clock) { s.MayRest().Urgent() }), true, ": no step")
}

func TestTimeMustBeAbleToPass(t *testing.T) {
	const locked = ": time cannot pass without bound, whatever steps follow, for c in s"
	chart := func(change func(c *statechart.Chart, s *State, x *statechart.Clock)) func() Model {
		return func() Model {
			c := statechart.New("c")
			change(c, c.State("s"), c.Clock("x"))
			return c
		}
	}
	for name, test := range map[string]struct {
		change func(c *statechart.Chart, s *State, x *statechart.Clock)
		want   []string
	}{
		"a timer of no time":  {func(_ *statechart.Chart, s *State, _ *statechart.Clock) { s.After(0).Goto(s) }, []string{locked}},
		"rest does not help":  {func(_ *statechart.Chart, s *State, _ *statechart.Clock) { s.MayRest().Urgent().On("e") }, []string{locked}},
		"a bound that nears":  {func(_ *statechart.Chart, s *State, x *statechart.Clock) { s.While(x.Below(5)).On("e") }, []string{"4" + locked}},
		"a bound that renews": {func(_ *statechart.Chart, s *State, x *statechart.Clock) { s.While(x.Below(1)).On("e").Reset(x) }, nil},
		"a loop with a way out": {func(c *statechart.Chart, s *State, _ *statechart.Clock) {
			s.Urgent().On("spin")
			s.On("stop").Goto(c.Final("end"))
		}, nil},
		"a cause further on": {func(c *statechart.Chart, s *State, _ *statechart.Clock) {
			loop := c.State("loop")
			s.After(5).Goto(loop)
			loop.After(0).Goto(loop)
		}, []string{"9/2" + locked + ", and later for c in loop"}},
		"a way out that closes": {func(c *statechart.Chart, s *State, x *statechart.Clock) {
			s.While(x.AtMost(9)).On("spin")
			s.On("stop").Provided(x.AtMost(3)).Goto(c.Final("end"))
		}, []string{"17/2" + locked}},
	} {
		t.Run(name, func(t *testing.T) { wantTimed(t, chart(test.change), true, test.want...) })
	}
}

func TestPropertyDoesNotLetTimePass(t *testing.T) {
	wantTimed(t, func() Model {
		c, p := statechart.New("c"), statechart.New("p")
		c.State("s").Urgent().On("spin")
		p.State("s").On("own")
		return statechart.Compose(c).Require(p)
	}, true, ": time cannot pass without bound")
}

// By itself the counter has no end, and it goes far beyond what is unfolded before the search.
func TestTimeBoundsData(t *testing.T) {
	if testing.Short() {
		t.Skip("unfolds many steps")
	}
	counting := func(limit int) func() Model {
		return func() Model {
			var n int
			counter, stop := statechart.New("counter").Data(&n), statechart.New("stop")
			x, y := counter.Clock("x"), stop.Clock("y")
			counter.State("s").On("tick").Provided(x.AtLeast(1)).Reset(x).Do(func(s *Step) { n += 1 + s.Choose(1000)/1000 })
			stop.State("s").On("tick").Provided(y.AtMost(40))
			return statechart.Compose(counter, stop).Invariant("few", func() bool { return n <= limit })
		}
	}
	wantTimed(t, counting(40), false)
	wantTimed(t, counting(39), false, strings.Repeat("1 tick ", 39)+"1 tick: few")
}

func TestOnlyTheTimedSearchTakesClocks(t *testing.T) {
	model := compiled(func() Model {
		c := statechart.New("c")
		c.State("s").Urgent().On("e")
		return statechart.Hide(statechart.Compose(c), "e")
	}, statechart.Options{})
	_, search := vm.Search(t.Context(), model, vm.Options{})
	_, run := vm.NewRun(t.Context(), model, vm.Options{})
	for _, err := range []error{search, run, vm.Unfold(t.Context(), model, vm.Options{}, func(*vm.Unfolding) error { return nil })} {
		if !errors.Is(err, vm.ErrClocks) {
			t.Errorf("got %v", err)
		}
	}
}

func TestMistakesWithClocks(t *testing.T) {
	other := statechart.New("other").Clock("z")
	for want, slip := range map[string]func(s *State, x *statechart.Clock){
		"clock z belongs to chart other": func(s *State, _ *statechart.Clock) { s.On("e").Provided(other.AtMost(1)) },
		"the clock is nil":               func(s *State, _ *statechart.Clock) { s.On("e").Reset(nil) },
		"While takes only AtMost":        func(s *State, x *statechart.Clock) { s.While(x.AtLeast(1)) },
		"the time -1 is outside":         func(s *State, _ *statechart.Clock) { s.After(-1) },
		"it cannot have Provided":        func(s *State, x *statechart.Clock) { s.OnDone().Provided(x.Above(1)).Goto(s) },
		"cannot have After":              func(s *State, _ *statechart.Clock) { s.After(1) },
		"cannot be Urgent":               func(s *State, _ *statechart.Clock) { s.State("inner").Urgent() },
	} {
		p := statechart.New("p")
		slip(p.State("s"), p.Clock("x"))
		_, err := statechart.Compile(statechart.Compose().Require(p), statechart.Options{})
		wantError(t, err, "clock_test.go:", want)
	}
}

func TestTimedSearchFindsHiddenState(t *testing.T) {
	_, err := exploreTimed(t, func() Model {
		var hidden int
		c := statechart.New("c")
		a, b := c.State("a"), c.State("b")
		a.After(1).Do(func(s *Step) {
			hidden++
			if hidden%2 == 0 {
				s.Goto(b)
			}
		})
		return c
	}, vm.Options{})
	wantError(t, err, "hidden nondeterminism")

	alternates := func() Model {
		var hidden int
		c := statechart.New("c")
		clocks := []*statechart.Clock{c.Clock("x"), c.Clock("y")}
		c.State("s").On("e").Do(func(s *Step) { hidden++; s.Reset(clocks[hidden%2]) })
		return c
	}
	// Repeating a step has a budget of time. On a busy machine it may be a later check that notices.
	const want = "event e treats its clocks in different ways"
	for range 5 {
		_, err = exploreTimed(t, alternates, vm.Options{})
		if wantError(t, err, "hidden nondeterminism"); strings.Contains(err.Error(), want) {
			break
		}
	}
	wantError(t, err, want)
}

// randomTimed builds one chart for a seed: with clocks, or with counters that an event advances.
// The counters have so many ticks to a unit that they can pass through every region.
func randomTimed(seed uint64, ticking bool) Model {
	const perUnit, greatest = 6, 3
	random := rand.New(rand.NewPCG(seed, 0))
	var ticks [3]int // the last is that of the timer
	var armed bool
	c := statechart.New("c").Data(&ticks, &armed)
	var clocks []*statechart.Clock
	if !ticking {
		clocks = append(clocks, c.Clock("x"), c.Clock("y"))
	}
	top := c.State("top")
	var regions [2][]*State
	for i := range regions {
		region := top.Region(fmt.Sprint("r", i))
		outer := region.State("outer")
		regions[i] = []*State{outer, outer.State("a"), outer.State("b"), region.State("c"), region.State("d")}
	}
	var stops []func() bool
	for _, states := range regions {
		for _, s := range states {
			for range 1 + random.IntN(2) {
				t := s.On(fmt.Sprint("e", random.IntN(2))).Goto(states[random.IntN(len(states))])
				x, low, reset := random.IntN(2), random.IntN(greatest), random.IntN(4)
				high := low + random.IntN(2)
				if ticking {
					t.If(func() bool { return low*perUnit <= ticks[x] && ticks[x] <= high*perUnit })
				} else {
					t.Provided(clocks[x].AtLeast(low), clocks[x].AtMost(high))
				}
				if reset < 2 && ticking {
					t.Do(func(*Step) { ticks[reset] = 0 })
				} else if reset < 2 {
					t.Reset(clocks[reset])
				}
			}
			if urgent := random.IntN(8) == 0; urgent && ticking {
				stops = append(stops, s.Active)
			} else if urgent {
				s.Urgent()
			}
		}
	}
	timed, d, to := regions[0][random.IntN(5)], 1+random.IntN(2), regions[0][random.IntN(5)]
	if !ticking {
		timed.After(d).Goto(to)
		return c
	}
	due := func() bool { return armed && ticks[2] == d*perUnit }
	timed.Entry(func(*Step) { armed, ticks[2] = true, 0 }).Exit(func(*Step) { armed, ticks[2] = false, 0 }).On("timer").If(due).Goto(to)
	top.On("tick").If(func() bool {
		return !due() && !slices.ContainsFunc(stops, func(stop func() bool) bool { return stop() })
	}).Do(func(*Step) {
		for i := range ticks {
			if i < 2 || armed {
				ticks[i] = min(ticks[i]+1, greatest*perUnit+1)
			}
		}
	})
	return c
}

func TestClocksAgreeWithCounters(t *testing.T) {
	// Transitions come in the order in which they were added, and the last are the timer's and the tick's.
	covered := func(r *vm.Result, extra int) (run []bool) {
		for _, item := range r.Coverage {
			if item.Kind == vm.StateItem || item.Kind == vm.TransitionItem {
				run = append(run, item.Covered)
			}
		}
		return run[:len(run)-extra]
	}
	for seed := range rounds(25) {
		opts := vm.Options{Workers: 1, Listeners: []vm.Listener{keepOn{}}}
		got, err := exploreTimed(t, func() Model { return randomTimed(seed, false) }, opts)
		if err != nil {
			t.Fatal(seed, err)
		}
		want, err := vm.Search(t.Context(), compiled(func() Model { return randomTimed(seed, true) }, statechart.Options{}), opts)
		if err != nil {
			t.Fatal(seed, err)
		}
		if !slices.Equal(covered(got, 0), covered(want, 1)) {
			t.Errorf("seed %d: the clocks cover\n%v, and the counters\n%v", seed, covered(got, 0), covered(want, 1))
		}
	}
}
