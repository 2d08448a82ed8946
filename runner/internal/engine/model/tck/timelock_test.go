package tck_test

import (
	"cmp"
	"math/big"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/vm"
)

// This file checks time-locks against the graph of regions. There, time passes without bound on a
// run that reaches a cycle on which a unit of time is completed.

// A region stands for valuations that no test tells apart. Its instant has each clock in half
// units, so an odd value lies between two whole ones. The last rank is that of a clock that goes
// back to 0 whenever it reaches 1.
type region struct {
	instant
	ranks [clocks + 1]int // of the fractional parts, where 0 is none
}

const beyond = greatest + 1 // in half units, above all the constants of a model that has shrunk

// regions is the dense time of a model. It uses ticks of half a unit for what takes no time.
type regions struct{ ticking }

func (r region) normal() region {
	for x, value := range r.clocks {
		if value >= beyond {
			r.clocks[x], r.ranks[x] = beyond, 0
		}
	}
	order := slices.Compact(slices.Sorted(slices.Values(append([]int{0}, r.ranks[:]...))))
	for x, rank := range r.ranks {
		r.ranks[x] = slices.Index(order, rank)
	}
	return r
}

// wait returns the next region in time, and whether a unit is completed there.
func (g regions) wait(r region) (next region, completes, ok bool) {
	var running []int
	for x := range r.ranks {
		if x == clocks || r.clocks[x] < beyond {
			running = append(running, x)
		}
	}
	whole := slices.ContainsFunc(running, func(x int) bool { return r.ranks[x] == 0 })
	next = r
	for _, x := range running {
		moves := whole && r.ranks[x] == 0
		if whole {
			next.ranks[x]++
		} else if r.ranks[x] == slices.Max(r.ranks[:]) {
			next.ranks[x], moves = 0, true
			completes = completes || x == clocks
		}
		if moves && x < clocks {
			next.clocks[x]++
		}
	}
	ok = g.settle(&next.instant) && !g.anywhere(r.instant, func(l location) bool { return l.urgent || l.committed })
	return next.normal(), completes, ok
}

func (g regions) steps(r region) (next []region) {
	for _, s := range g.ticking.steps(r.instant) {
		to := region{s, r.ranks}
		for x, origin := range s.origins {
			to.ranks[x] = append([]int{0}, r.ranks[:]...)[origin]
		}
		to.origins = r.origins
		next = append(next, to.normal())
	}
	return next
}

// judge reports whether some reachable region has no run on which time passes without bound,
// and whether some has no step, now or later.
func (g regions) judge() (locked, stuck bool) {
	var all []region
	var before [][]int
	var completions [][2]int
	numbers := map[region]int{}
	number := func(r region) int {
		if _, ok := numbers[r]; !ok {
			numbers[r] = len(all)
			all = append(all, r)
			before = append(before, nil)
		}
		return numbers[r]
	}
	for _, s := range g.starts() {
		s.origins = [clocks]int{1, 2, 3}
		number(region{instant: s})
	}
	var stepping []int
	waiters := map[int][]int{}
	for i := 0; i < len(all); i++ {
		for _, r := range g.steps(all[i]) {
			to := number(r)
			before[to] = append(before[to], i)
			stepping = append(stepping, i)
		}
		if r, completes, ok := g.wait(all[i]); ok {
			to := number(r)
			before[to] = append(before[to], i)
			waiters[to] = append(waiters[to], i)
			if completes {
				completions = append(completions, [2]int{i, to})
			}
		}
	}
	reaching := func(goals []int, before func(int) []int) []bool {
		seen := make([]bool, len(all))
		for ; len(goals) > 0; goals = goals[1:] {
			if !seen[goals[0]] {
				seen[goals[0]] = true
				goals = append(goals, before(goals[0])...)
			}
		}
		return seen
	}
	stuck = slices.Contains(reaching(stepping, func(i int) []int { return waiters[i] }), false)
	for diverges := slices.Repeat([]bool{true}, len(all)); ; {
		var goals []int
		for _, c := range completions {
			if diverges[c[1]] {
				goals = append(goals, c[0])
			}
		}
		fewer := reaching(goals, func(i int) []int { return before[i] })
		if slices.Equal(fewer, diverges) {
			return slices.Contains(diverges, false), stuck
		}
		diverges = fewer
	}
}

// shrink keeps two processes, two clocks and small constants, as regions are many.
func (m *sample) shrink() {
	m.automata = m.automata[:2]
	m.syncs = slices.DeleteFunc(m.syncs, func(s []party) bool {
		return slices.ContainsFunc(s, func(p party) bool { return p.process == 2 })
	})
	lessen := func(tests []test) {
		for i, t := range tests {
			tests[i] = test{clock: t.clock % 2, value: (t.value + 1) / 2, op: t.op}
		}
	}
	for _, a := range m.automata {
		for _, l := range a.locations {
			lessen(l.invariant)
		}
		for _, e := range a.edges {
			lessen(e.guard)
			for i, u := range e.updates {
				e.updates[i].clock, e.updates[i].from = u.clock%2, u.from%2
			}
		}
	}
}

// spinning gives most locations a step that is always possible, so that few are plainly stuck.
func (g generator) spinning(m *sample) {
	for p := range m.automata {
		a := &m.automata[p]
		for l := range a.locations {
			if !g.rarely(5) {
				a.edges = append(a.edges, edge{from: l, to: l})
			}
			if g.rarely(2) {
				e := g.edge(m, p, len(a.locations))
				a.edges = append(a.edges, edge{from: l, to: e.to, updates: append(e.updates, update{clock: p, from: -1})})
			}
		}
	}
}

func TestTimelocksAgreeWithRegions(t *testing.T) {
	cases := map[string]int{}
	each(t, 120, 2, func(g generator, m *sample) {
		g.spinning(m)
		m.shrink()
		if len(ticking{m, 1}.starts()) == 0 {
			return
		}
		net := m.parse(t, nil)
		locked, stuck := regions{ticking{m, 2}}.judge()
		if where, err := net.Timelock(t.Context(), vm.Options{}, 1<<30); err != nil || (where != "") != locked {
			t.Errorf("a time-lock at %q, %v; with regions: %v", where, err, locked)
		}
		for _, opts := range []vm.Options{{Deadlock: true}, {Deadlock: true, DepthFirst: true, AllErrors: true}} {
			r, err := net.Search(t.Context(), opts)
			if err != nil || r.Incomplete != "" || (r.Violations != nil) != (locked || stuck) {
				t.Fatalf("got %+v, %v; with regions, locked is %v and stuck is %v\n%s", r, err, locked, stuck, m)
			}
			for _, v := range r.Violations {
				replays(t, net, v)
			}
		}
		switch {
		case stuck:
			cases["stuck"]++
		case locked:
			cases["locked"]++
		case !net.Settles():
			cases["free"]++
		}
	})
	often(t, "a state with no step", cases["stuck"], 1)
	often(t, "a time-lock, though there is always a step", cases["locked"], 25)
	often(t, "no time-lock, though the form allows one", cases["free"], 25)
}

// replays requires that the steps and delays of a deadlock lead to it again.
func replays(t *testing.T, net *vm.Timed, v *vm.Violation) {
	t.Helper()
	var cues []vm.ReplayStep
	for _, r := range v.Trace {
		c := r.Choices[0]
		variant := len(slices.DeleteFunc(slices.Clone(c.Options[:c.Taken]), func(label string) bool { return label != c.Options[c.Taken] }))
		cues = append(cues, vm.ReplayStep{Delay: r.Delay, Label: r.Label, Variant: variant})
	}
	again, err := net.Replay(t.Context(), cues, cmp.Or(v.Wait, new(big.Rat)), vm.Options{Deadlock: true})
	if err != nil || again.Violation == nil || again.Violation.Message != v.Message {
		t.Errorf("%v is replayed as %+v, %v", v, again, err)
	}
}

func TestSettlingNetworkHasNoTimelock(t *testing.T) {
	settled := 0
	each(t, 80, 2, func(g generator, m *sample) {
		for p := range m.automata {
			a := &m.automata[p]
			a.locations[0] = location{initial: true}
			for l := 1; l < len(a.locations); l++ {
				e := edge{from: l, guard: slices.Clone(a.locations[l].invariant)}
				if g.rarely(3) {
					e.guard = append(e.guard, g.test(p, "<="))
					e.updates = g.edge(m, p, 1).updates
				}
				a.edges = append(a.edges, e)
			}
		}
		m.shrink()
		if !m.parse(t, nil).Settles() {
			return
		}
		settled++
		if locked, _ := (regions{ticking{m, 2}}).judge(); locked {
			t.Error("the network settles, and yet has a time-lock")
		}
	})
	often(t, "a network that settles", settled, 10)
}
