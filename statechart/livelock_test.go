package statechart_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// spinning returns a chart in which the event go leads to a state that the caller fills in.
func spinning(fill func(c *Chart, spin, done *State)) func() Model {
	return func() Model {
		c := statechart.New("c").Internal("e")
		idle, spin, done := c.State("idle"), c.State("spin"), c.Final("done")
		idle.On("go").Goto(spin)
		fill(c, spin, done)
		return c
	}
}

func TestStepsThatCycleAreLivelocks(t *testing.T) {
	const livelock = "livelock [go] a step of chart c can go on forever, repeating "
	for name, test := range map[string]struct {
		fill func(c *Chart, spin, done *State)
		want []string
	}{
		"completions": {func(c *Chart, spin, _ *State) {
			other := c.State("other")
			spin.OnDone().Goto(other)
			other.OnDone().Goto(spin)
		}, []string{livelock + "spin on completion -> other and other on completion -> spin"}},
		"raised events": {func(_ *Chart, spin, _ *State) {
			spin.Entry(func(s *Step) { s.Send("e") }).On("e").Goto(spin)
		}, []string{livelock + "spin on e -> spin"}},
		"events that are never taken": {func(_ *Chart, spin, done *State) {
			spin.Entry(func(s *Step) { s.Send("e") }).OnDone().Goto(spin)
			spin.On("e").Goto(done)
		}, []string{livelock + "spin on completion"}},
		"a long lap in a map": {func(c *Chart, spin, _ *State) {
			counts := map[string]int{}
			c.Data(&counts)
			spin.OnDone().Goto(spin).Do(func(*Step) { counts["n"] = (counts["n"] + 1) % 3000 })
		}, []string{livelock}},
		"choices beside a failure": {func(_ *Chart, spin, done *State) {
			spin.OnDone().Do(func(s *Step) {
				way := s.Choose(4)
				s.Assert(way != 3, "bad")
				s.Goto([]*State{spin, spin, done}[way])
			})
		}, []string{livelock, "assertion [go] bad"}},
		"a long count": {func(c *Chart, spin, done *State) {
			var n int
			c.Data(&n)
			spin.OnDone().If(func() bool { return n < 5000 }).Goto(spin).Do(func(*Step) { n++ })
			spin.OnDone().If(func() bool { return n == 5000 }).Goto(done)
		}, nil},
		"a count in the argument": {func(_ *Chart, spin, done *State) {
			var n int
			spin.On("count").Param(&n, 5000).Do(func(s *Step) { s.Send("e") })
			spin.On("e").Do(func(s *Step) {
				n--
				if n > 0 {
					s.Send("e")
				} else {
					s.Goto(done)
				}
			})
		}, nil},
		"a queue that drains": {func(_ *Chart, spin, _ *State) {
			spin.MayRest().Entry(func(s *Step) {
				for i := range 3000 {
					s.Send(fmt.Sprintf("e(%d)", i%2))
				}
			})
			spin.On("e(0)")
			spin.On("e(1)")
		}, nil},
		"choices in a queue that drains": {func(_ *Chart, spin, _ *State) {
			spin.MayRest().Entry(func(s *Step) {
				for range 6 {
					s.Send("e")
				}
			})
			spin.On("e").Do(func(s *Step) { s.Choose(2) })
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := check(t, spinning(test.fill))
			wantViolations(t, r, test.want...)
			for _, v := range r.Violations {
				if entered := v.Trace[1].Effects[0].Entered; v.Loop != 0 || len(entered) > 4 {
					t.Errorf("the trace has the loop %d, and enters %d states", v.Loop, len(entered))
				}
			}
		})
	}
}

func TestTooManyCyclesAreLeftOut(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	r, err := explore(t, compiled(spinning(func(c *Chart, spin, _ *State) {
		var n int
		c.Data(&n)
		spin.OnDone().Goto(spin).Do(func(s *Step) { n = s.Choose(30) })
	}), statechart.Options{}))
	if err != nil || r.Incomplete == "" {
		t.Fatalf("got %+v and error %v, want it incomplete", r, err)
	}
	wantViolations(t, r, "livelock [go]")
}

// TestLivelocksAreTheReachableCycles runs random graphs as the completions of one step.
func TestLivelocksAreTheReachableCycles(t *testing.T) {
	const nodes = 5
	livelocks := 0
	for seed := range rounds(100) {
		r := rand.New(rand.NewPCG(seed, 7))
		var edges [nodes][]int
		for from := range edges {
			for range r.IntN(3) {
				edges[from] = append(edges[from], r.IntN(nodes))
			}
		}
		var cycles func(path ...int) bool
		cycles = func(path ...int) bool {
			return slices.ContainsFunc(edges[path[len(path)-1]], func(to int) bool {
				return slices.Contains(path, to) || cycles(append(slices.Clip(path), to)...)
			})
		}
		result := check(t, spinning(func(c *Chart, spin, _ *State) {
			var at int
			c.Data(&at)
			spin.MayRest().OnDone().If(func() bool { return edges[at] != nil }).Goto(spin).Do(func(s *Step) {
				if next := edges[at]; len(next) == 1 {
					at = next[0]
				} else {
					at = next[s.Choose(len(next))]
				}
			})
		}))
		found := slices.ContainsFunc(result.Violations, func(v *vm.Violation) bool { return v.Kind == vm.Livelock })
		if found != cycles(0) {
			t.Fatalf("seed %d: in %v the search finds %v", seed, edges, result.Violations)
		}
		if found {
			livelocks++
		}
	}
	if !testing.Short() && (livelocks < 20 || livelocks > 80) {
		t.Errorf("%d of 100 graphs have a cycle", livelocks)
	}
}
