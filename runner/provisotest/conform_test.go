//go:build !proviso

package provisotest_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/provisotest"
	sc "github.com/proviso-go/proviso/statechart"
)

// A table is a machine whose entries are the next state by state and event, or -1.
type table [][]int

func (m table) chart() *sc.Chart {
	c := sc.New("table")
	var states []*sc.State
	for i := range m {
		states = append(states, c.State(fmt.Sprint("s", i)))
	}
	for i, row := range m {
		for event, to := range row {
			c.Alphabet(fmt.Sprintf("e(%d)", event))
			if to >= 0 {
				states[i].On(fmt.Sprintf("e(%d)", event)).Goto(states[to])
			}
		}
	}
	return c
}

// run shows its state modulo shown, and so may have more states than it shows.
func (m table) run(shown int, policy provisotest.Policy) func() provisotest.Implementation {
	return func() provisotest.Implementation {
		state := 0
		return provisotest.Implementation{
			Send: func(e provisotest.Event) error {
				if to := m[state][e.Int(0)]; to >= 0 {
					state = to
					return nil
				}
				return errors.New("not now")
			},
			Active:   func() []string { return []string{fmt.Sprint("s", state%shown)} },
			Disabled: policy,
		}
	}
}

// distance is the length of a shortest word on which two tables differ, or 0.
func distance(chart, code table, policy provisotest.Policy) int {
	level, seen := []int{0}, map[int]bool{0: true}
	for length := 1; len(level) > 0; length++ {
		var next []int
		for _, s := range level {
			for event, want := range chart[s] {
				got := code[s][event]
				if got != want && (want >= 0 || policy == provisotest.Refused || policy == provisotest.Ignored && got != s) {
					return length
				}
				if want >= 0 && !seen[want] {
					seen[want] = true
					next = append(next, want)
				}
			}
		}
		level = next
	}
	return 0
}

func TestFindsEachWrongEntryByAShortestPath(t *testing.T) {
	r, random := record(t), rand.New(rand.NewPCG(1, 2))
	cases, departures := 120, 0
	if testing.Short() {
		cases = 24
	}
	for range cases {
		n, policy := 2+random.IntN(6), provisotest.Policy(random.IntN(3))
		var chart, code table
		for range n {
			row := []int{random.IntN(n), random.IntN(n+2) - 2, random.IntN(n+2) - 2}
			row[1], row[2] = max(row[1], -1), max(row[2], -1)
			chart, code = append(chart, row), append(code, slices.Clone(row))
		}
		code[random.IntN(n)][random.IntN(3)] = random.IntN(n+1) - 1
		want := distance(chart, code, policy)
		if got := provisotest.Departs(r, chart.chart, code.run(n, policy)).Trace; len(got) != want {
			t.Fatalf("chart %v, code %v, policy %d: the path is %v, want %d steps\n%s", chart, code, policy, got, want, r.errors)
		}
		if want > 0 {
			departures++
			r.passed()
		} else {
			r.failed("was expected not to")
		}
	}
	if departures < cases/4 || departures > cases*5/6 {
		t.Errorf("%d of the cases depart", departures)
	}
}

// The second way back to s0 leaves the code in a state of its own, which only the next event shows.
func TestFindsHiddenStateAndRepeatsThePath(t *testing.T) {
	r := record(t)
	chart, code := table{{1, -1}, {0, 0}}, table{{1, -1}, {0, 2}, {2, -1}}
	provisotest.Conform(r, chart.chart, code.run(2, provisotest.Unsent))
	r.failed("after 3 steps", "  2. e(1)   s0\n", "the chart:          s1\nthe implementation: s0", "PROVISO_PATH='1:e(0),e(1),e(0)' go test")

	for i, tc := range []struct{ path, want string }{
		{"e(0),e(1),e(0)", "after 3 steps"}, {"e(1)", "does not say what step 1"}, {"f", "has no event f"}, {"e(0),e(0)", ""},
	} {
		t.Setenv("PROVISO_PATH", fmt.Sprint(i+2, ":", tc.path))
		provisotest.Conform(r, chart.chart, code.run(2, provisotest.Unsent))
		if tc.want == "" {
			r.passed("only one path")
		} else {
			r.failed(tc.want)
		}
	}
}

func TestMisbehaviour(t *testing.T) {
	r, release := record(t), make(chan bool)
	defer close(release)
	for want, misbehave := range map[string]func(){
		"Send panics: lost\n    at conform_test.go:": func() { panic("lost") },
		"Send has not returned after 200ms":          func() { <-release },
		"Send ended its goroutine":                   runtime.Goexit,
	} {
		made, closed := 0, 0
		provisotest.Conform(r, table{{0}}.chart, func() provisotest.Implementation {
			made++
			return provisotest.Implementation{
				Send:   func(provisotest.Event) error { misbehave(); return nil },
				Active: func() []string { return []string{"s0"} },
				Close:  func() { closed++ },
			}
		}, "vm.step_timeout=200ms")
		r.failed(want)
		if closed != made && !strings.Contains(want, "not returned") {
			t.Errorf("%d of %d were closed", closed, made)
		}
	}
}

// scripted makes implementations whose state is a function of the events so far.
func scripted(state func(events string) string) func() provisotest.Implementation {
	return func() provisotest.Implementation {
		var events []string
		now := state("")
		return provisotest.Implementation{
			Send: func(e provisotest.Event) error {
				events = append(events, e.Name)
				now = state(strings.Join(events, " "))
				return nil
			},
			Active: func() []string { return strings.Fields(now) },
		}
	}
}

func coin() *sc.Chart {
	c := sc.New("coin")
	hand, hidden, shown := c.State("hand"), c.State("hidden"), c.State("shown")
	heads, tails := hidden.State("heads"), hidden.State("tails")
	hand.On("toss").Do(func(s *sc.Step) { s.Goto([]*sc.State{heads, tails}[s.Choose(2)]) })
	heads.On("look").Goto(shown.State("heads"))
	tails.On("look").Goto(shown.State("tails"))
	return c
}

func TestNondeterminism(t *testing.T) {
	r := record(t)
	conform := func(tossed, seen func() string) {
		provisotest.Conform(r, coin, scripted(func(events string) string {
			return map[string]func() string{"": func() string { return "hand" }, "toss": tossed, "toss look": seen}[events]()
		}))
	}
	is := func(state string) func() string { return func() string { return state } }

	conform(is("hidden.tails"), is("shown.tails"))
	r.passed("2 of 4 edges", "never went that way:\n    look in hidden.heads, to shown.heads\n    toss in hand, to hidden.heads")
	conform(is("hidden"), is("shown.tails"))
	r.passed("1 of 4 edges", "do not tell it from another edge:\n    toss in hand, to hidden.heads")
	conform(is("hidden.heads"), is("shown.tails"))
	r.failed("after 2 steps")
	conform(is("hand"), nil)
	r.failed("hidden.heads\n             or:    hidden.tails")
	conform(is(""), nil)
	r.failed("the implementation: -")

	tosses, side := 0, ""
	conform(func() string {
		tosses++
		side = []string{"heads", "tails"}[tosses%2]
		return "hidden." + side
	}, func() string { return "shown." + side })
	r.passed("4 of 4 edges")
}

func TestStepsOnWhichTheChartFails(t *testing.T) {
	r := record(t)
	code := scripted(func(events string) string {
		if strings.Contains(events, "lock open") {
			panic("driven into the chart's assertion")
		} else if strings.HasSuffix(events, "open") {
			return "open"
		}
		return "shut"
	})
	provisotest.Conform(r, door, code)
	r.passed("4 of 5 edges", "can fail there:\n    open in shut (assertion: opened while locked)")

	guarded := func(holds func(c *sc.State) bool) func() *sc.Chart {
		return func() *sc.Chart {
			c := sc.New("door")
			shut, open := c.State("shut"), c.State("open")
			shut.On("open").Goto(open)
			return c.Invariant("safe", func() bool { return holds(shut) })
		}
	}
	provisotest.Conform(r, guarded((*sc.State).Active), code)
	contains(t, r.log, "open in shut (invariant: safe)")
	r.failed("nothing was tested")
	provisotest.Conform(r, guarded(func(*sc.State) bool { return false }), code)
	r.failed("fails at its start: invariant: safe")
}

func TestDataAndSeveralCharts(t *testing.T) {
	r := record(t)
	model := func() *sc.System {
		var box struct {
			Items []string
			Count uint8
		}
		var item string
		queue := sc.New("queue").Data(&box)
		queue.State("s").On("put").Param(&item, "a", "b, c").If(func() bool { return box.Count < 2 }).
			Do(func(*sc.Step) {
				box.Items = append(box.Items, item)
				box.Count = box.Count + 1
			})
		user := sc.New("user")
		user.State("first").On("put").Goto(user.State("second").MayRest())
		user.State("third")
		return sc.Compose(queue, user)
	}
	conform := func(name string, mangle func(string) string) {
		provisotest.Conform(r, model, func() provisotest.Implementation {
			items := []string{}
			return provisotest.Implementation{
				Send:   func(e provisotest.Event) error { items = append(items, mangle(e.Args[0])); return nil },
				Active: func() []string { return []string{"queue.s", "user"} },
				Data:   func() map[string]any { return map[string]any{name: items, "queue.box.Count": len(items)} },
			}
		})
	}
	conform("queue.box.Items", strings.ToLower)
	r.passed("2 of 2 edges")
	conform("queue.box.Items", strings.ToUpper)
	r.failed(`queue.box.Items = ["a"]`, `queue.box.Items = ["A"]`)
	conform("items", strings.ToLower)
	r.failed("the chart has no data items; it has queue.box.Items")
}

// In a large space, a transition that one state in thousands takes is still driven,
// though it changes no active state.
func TestLargeSpaces(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	r := record(t)
	grid := func(size int) *sc.Chart {
		var x, y int
		c := sc.New("grid").Data(&x, &y)
		s := c.State("s")
		s.On("right").If(func() bool { return x < size }).Do(func(*sc.Step) { x++ })
		s.On("up").If(func() bool { return y < size && (x != 50 || y != 40) }).Do(func(*sc.Step) { y++ })
		s.On("up").If(func() bool { return x == 50 && y == 40 }).Do(func(*sc.Step) { y = 0 })
		return c
	}
	code := func(trap int) func() provisotest.Implementation {
		return func() provisotest.Implementation {
			var x, y int
			return provisotest.Implementation{
				Send: func(e provisotest.Event) error {
					if e.Name == "right" {
						x++
						return nil
					}
					y++
					if x == 50 && y == trap {
						y = 0
					}
					return nil
				},
				Data: func() map[string]any { return map[string]any{"x": x, "y": y} },
			}
		}
	}
	provisotest.Conform(r, grid, code(41), "target.args=70")
	r.passed("each transition of the chart, since the state space is large")
	provisotest.Conform(r, grid, code(-1), "target.args=70")
	r.failed("after 91 steps")
	provisotest.Conform(r, grid, code(41), "target.args=1000000", "search.max_states=6000")
	r.passed("not searched to its end")
	provisotest.Conform(r, grid, code(41), "target.args=70", "search.max_states=500")
	r.failed("incomplete", "before the search had followed every transition")
}
