package vm_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"
	"time"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// TestMain lets the parallel tests run all at once, since they only wait for calls that hang.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "32"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// hangingTimeout is long enough that no call which does return is taken for a hung one.
const hangingTimeout = 400 * time.Millisecond

func hang() bool { select {} }

// line returns a chart that counts n to 3 on tick, and then has an event that fails.
func line(n *int, trap func(c *sc.Chart, s *sc.State)) *sc.Chart {
	c := sc.New("c").Data(n)
	s := c.State("s")
	trap(c, s)
	s.On("tick").If(func() bool { return *n < 3 }).Do(func(*sc.Step) { *n++ })
	s.On("bad").If(func() bool { return *n == 3 }).Fail("bad")
	return c
}

func wantFound(t *testing.T, r *vm.Result, incomplete string, want ...string) {
	t.Helper()
	var got []string
	for _, v := range r.Violations {
		got = append(got, fmt.Sprint(v.Kind, " ", v.Labels()))
	}
	if !slices.Equal(got, want) || !strings.Contains(r.Incomplete, incomplete) || (incomplete == "") != (r.Incomplete == "") {
		t.Errorf("got %q, incomplete by %q; want %q, incomplete by %q", got, r.Incomplete, want, incomplete)
	}
}

func TestUnfinishedCallsLoseNoFinding(t *testing.T) {
	t.Parallel()
	const bad = "assertion [tick tick tick bad]"
	for name, test := range map[string]struct {
		trap   func(c *sc.Chart, s *sc.State, n *int)
		reason string
		want   []string
	}{
		"an action": {func(_ *sc.Chart, s *sc.State, n *int) {
			s.On("trap").Do(func(*sc.Step) { _ = *n == 1 && hang() })
		}, "the action of s on trap", []string{bad}},
		"an action in every state": {func(_ *sc.Chart, s *sc.State, _ *int) {
			s.On("trap").Do(func(*sc.Step) { hang() })
		}, "the action of s on trap", []string{bad}},
		"one value of a choice": {func(_ *sc.Chart, s *sc.State, n *int) {
			s.On("trap").If(func() bool { return *n == 0 }).Do(func(s *sc.Step) { _ = s.Choose(2) == 0 && hang(); *n = 3 })
		}, "the action of s on trap", []string{"assertion [trap bad]"}},
		"a guard": {func(_ *sc.Chart, s *sc.State, n *int) {
			s.On("trap").If(func() bool { return *n == 1 && hang() })
		}, "the guard of s on trap", []string{bad}},
		"an invariant": {func(c *sc.Chart, _ *sc.State, n *int) {
			c.Invariant("trap", func() bool { return *n != 1 || hang() })
		}, `invariant "trap"`, []string{bad}},
		"endless choices": {func(_ *sc.Chart, s *sc.State, _ *int) {
			s.On("trap").Do(func(s *sc.Step) {
				for s.Choose(1) == 0 {
				}
			})
		}, "choices", []string{bad}},
	} {
		for _, opts := range []vm.Options{{Workers: 3}, {DepthFirst: true, AllErrors: true}} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				opts.Deadlock, opts.StepTimeout = true, hangingTimeout
				r := search(t, compiled(func() *sc.Chart {
					n := new(int)
					return line(n, func(c *sc.Chart, s *sc.State) { test.trap(c, s, n) })
				}), opts)
				if opts.AllErrors {
					wantFound(t, r, test.reason, test.want...)
				} else {
					wantFound(t, r, "", test.want...)
				}
			})
		}
	}
}

func TestSystemInvariantThatHangs(t *testing.T) {
	t.Parallel()
	model := func() (*vm.Network, error) {
		n := new(int)
		other := sc.New("other")
		other.State("s").On("idle")
		system := sc.Compose(line(n, func(*sc.Chart, *sc.State) {}), other)
		return sc.Compile(system.Invariant("trap", func() bool { return *n != 1 || hang() }).Invariant("low", func() bool { return *n < 2 }), sc.Options{})
	}
	wantFound(t, search(t, model, vm.Options{StepTimeout: hangingTimeout}), "", "invariant [tick tick]")
}

func TestCodeThatIsNoLongerTriedIsTold(t *testing.T) {
	t.Parallel()
	r := search(t, compiled(func() *sc.Chart {
		return line(new(int), func(_ *sc.Chart, s *sc.State) { s.On("trap").Do(func(*sc.Step) { hang() }) })
	}), vm.Options{AllErrors: true, StepTimeout: hangingTimeout})
	wantFound(t, r, "was not tried in further states", "assertion [tick tick tick bad]")
}

func TestHungStepIsNoDeadlock(t *testing.T) {
	t.Parallel()
	r := search(t, compiled(func() *sc.Chart {
		c := sc.New("c")
		c.State("s").On("trap").If(hang)
		return c
	}), vm.Options{Deadlock: true, StepTimeout: hangingTimeout})
	wantFound(t, r, "has not returned")
}

func TestInterruptInAHungStepKeepsFindings(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"a", "b"} {
		for _, depthFirst := range []bool{false, true} {
			t.Run(state, func(t *testing.T) {
				t.Parallel()
				ctx, interrupt := context.WithCancel(t.Context())
				r, err := vm.Search(ctx, compiled(func() *sc.Chart {
					c := sc.New("c")
					first, states := c.State("first"), map[string]*sc.State{"a": c.State("a"), "b": c.State("b")}
					first.On("next").Goto(states["a"])
					states["a"].On("next").Goto(states["b"])
					states["a"].On("bad").Fail("bad")
					states[state].On("trap").Do(func(*sc.Step) { interrupt(); hang() })
					return c
				}), vm.Options{AllErrors: true, DepthFirst: depthFirst})
				if err != nil {
					t.Fatal(err)
				}
				wantFound(t, r, "had not returned", "assertion [next bad]")
			})
		}
	}
}

// An interrupter ends the search at its first violation.
type interrupter func()

func (stop interrupter) StateAdvanced(t vm.Transition) {
	if t.Violation != nil {
		stop()
	}
}

func TestInterruptDoesNotStopTheConfirmation(t *testing.T) {
	model := compiled(func() *sc.Chart {
		var closed bool
		c := sc.New("c").Data(&closed)
		s := c.State("s")
		s.On("close").Do(func(s *sc.Step) { s.Choose(2); closed = true })
		s.On("read").Do(func(s *sc.Step) { s.Assert(!closed, "closed") })
		return c
	})
	for range 20 {
		ctx, stop := context.WithCancel(t.Context())
		r, err := vm.Search(ctx, model, vm.Options{AllErrors: true, Listeners: []vm.Listener{interrupter(stop)}})
		if err != nil || len(r.Violations) != 1 {
			t.Fatalf("got %+v and error %v, want the violation", r, err)
		}
	}
}

func TestTimedSearchIsRetriedWithoutAHungStep(t *testing.T) {
	t.Parallel()
	for kind, ending := range map[string]func(late *sc.State){
		vm.Assertion: func(late *sc.State) { late.On("bad").Fail("bad") },
		vm.Deadlock:  func(late *sc.State) { late.Urgent().On("spin") },
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			model := compiled(func() *sc.Chart {
				c := sc.New("c")
				early, late := c.State("early"), c.State("late")
				early.On("trap").Do(func(*sc.Step) { hang() })
				early.After(3).Goto(late)
				ending(late)
				return c
			})
			var result *vm.Result
			work := func(model vm.Model, opts vm.Options) error {
				return vm.UnfoldTimed(t.Context(), model, opts, func(timed *vm.Timed) (err error) {
					result, err = timed.Search(t.Context(), opts)
					return err
				})
			}
			opts := vm.Options{Deadlock: true, StepTimeout: hangingTimeout}
			var u vm.Unfinished
			if err := work(model, opts); !errors.As(err, &u) {
				t.Fatalf("got error %v, want the hung step", err)
			}
			if err := u.Retry(model, opts, work); err != nil {
				t.Fatal(err)
			}
			if kind == vm.Assertion {
				wantFound(t, result, "", "assertion [ bad]")
			} else {
				wantFound(t, result, "not followed in every way", "deadlock []")
			}
		})
	}
}
