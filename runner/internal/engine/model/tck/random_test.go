package tck_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions/timing"
	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/timed"
)

var scale = flag.Int("scale", 1, "try so many times more random networks")

// each tries n seeded networks, or a tenth as many under -short, if they have an initial state.
func each(t *testing.T, n, size int, try func(g generator, m *sample)) {
	if testing.Short() {
		n /= 10
	}
	for seed := range n * *scale {
		g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), uint64(size))), strict: seed%3 == 0, copies: seed%4 == 0}
		m := g.model(size)
		if len(ticking{m, 1}.starts()) == 0 {
			continue
		}
		try(g, m)
		if t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, m)
		}
	}
}

// distance returns the steps of the first violation, or -1.
func distance(t *testing.T, net *timed.Network, opts vm.Options) int {
	t.Helper()
	r, err := (&vm.Timed{Network: net}).Search(t.Context(), opts)
	if err != nil || r.Incomplete != "" {
		t.Errorf("the search gives %+v, %v", r, err)
	} else if r.Violations != nil {
		return len(r.Violations[0].Labels())
	}
	return -1
}

// often requires of a test that it met a case often enough to say something.
func often(t *testing.T, what string, count, least int) {
	t.Helper()
	t.Logf("%s: %d", what, count)
	if testing.Short() {
		least /= 20
	}
	if count < least {
		t.Errorf("only %d times: %s", count, what)
	}
}

// With strict bounds, ticks may miss a path. Those that zones find are replayed by the search.
func TestZonesAgreeWithDiscreteTime(t *testing.T) {
	verdicts := map[bool]int{}
	each(t, 400, 4, func(g generator, m *sample) {
		bad, perUnit := g.forbidden(), 1
		if g.strict {
			perUnit = 3
		}
		net, want := m.parse(t, bad).Network, ticking{m, perUnit}.reaches(bad)
		got := distance(t, net, vm.Options{})
		verdicts[got < 0]++
		if got != want && (!g.strict || want >= 0 && (got < 0 || got > want)) {
			t.Errorf("%v is reached in %d steps, and with ticks in %d", bad, got, want)
		}
		if deep := distance(t, net, vm.Options{DepthFirst: true}); deep < 0 != (got < 0) {
			t.Errorf("depth first gives %d, and breadth first %d", deep, got)
		}
	})
	often(t, "holds", verdicts[true], 100)
	often(t, "violated", verdicts[false], 100)
}

func TestNoDeadlockOfDiscreteTimeIsMissed(t *testing.T) {
	verdicts := map[bool]int{}
	each(t, 150, 3, func(g generator, m *sample) {
		r, got := ticking{m, 1}, distance(t, m.parse(t, nil).Network, vm.Options{Deadlock: true})
		verdicts[got < 0]++
		if g.strict {
			return
		}
		if want := r.distance(r.stuck); want >= 0 && (got < 0 || got > want) {
			t.Errorf("a deadlock after %d steps, and with ticks after %d", got, want)
		}
	})
	often(t, "holds", verdicts[true], 20)
	often(t, "violated", verdicts[false], 40)
}

// synthesise returns the assumption as its file reads, and whether it is as small as it gets.
func synthesise(t *testing.T, p timing.Problem) (_ *timed.Network, whole bool) {
	t.Helper()
	a, err := timing.Synthesise(t.Context(), p)
	if err != nil {
		t.Fatalf("%v\n%s", err, tck.Format(p.Network))
	}
	if strings.Contains(a.Cut, "verdict") {
		t.Errorf("only the last check has saved the verdict: %s", a.Cut)
	}
	f, err := tck.Parse("a.tck", tck.Format(a.Network))
	if err != nil {
		t.Fatal(err)
	}
	f.Forbidden = a.Forbidden
	if distance(t, f.Network, vm.Options{}) < 0 != p.Holds {
		t.Errorf("after %d rounds, the verdict changes:\n%s", p.Rounds, tck.Format(f.Network))
	}
	return f.Network, a.Cut == ""
}

func size(net *timed.Network) int { return len(net.Processes[0].Locations) }

func (g generator) problem(t *testing.T, m *sample) timing.Problem {
	bad := g.forbidden()
	p := timing.Problem{Network: m.parse(t, bad).Network}
	p.Holds = (ticking{m, 1}).reaches(bad) < 0
	if g.strict {
		p.Holds = distance(t, p.Network, vm.Options{}) < 0
	}
	return p
}

func doubt(t *testing.T, assumption, changed *timed.Network) string {
	return timing.Revalidate(t.Context(), timing.Side{Network: assumption}, timing.Side{Network: changed}, false).Doubt
}

func TestAssumptionKeepsTheVerdict(t *testing.T) {
	smaller := 0
	each(t, 200, 7, func(g generator, m *sample) {
		p := g.problem(t, m)
		a, _ := synthesise(t, p)
		if why := doubt(t, a, p.Network); why != "" && !g.copies {
			t.Errorf("the assumption does not cover its own component: %s\n%s", why, tck.Format(a))
		}
		if p.Holds && size(a) < size(p.Network) {
			smaller++
		}
	})
	often(t, "a smaller assumption that holds", smaller, 40)
}

func TestModalRoundsLeadToTheSameAssumption(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	early := 0
	each(t, 40, 5, func(g generator, m *sample) {
		p := g.problem(t, m)
		exact, _ := synthesise(t, p)
		last := size(p.Network)
		for _, p.Rounds = range []int{1, 2 + g.IntN(4), 0} {
			p.Modal = true
			a, whole := synthesise(t, p)
			if size(a) > last || whole && size(a) != size(exact) {
				t.Errorf("%d locations after %d rounds, %d before, and %d with no abstraction", size(a), p.Rounds, last, size(exact))
			}
			if last = size(a); last > size(exact) {
				early++
			}
		}
	})
	often(t, "a larger assumption after fewer rounds", early, 10)
}

// mutate changes the first process.
func (g generator) mutate(m *sample) *sample {
	a := automaton{slices.Clone(m.automata[0].locations), slices.Clone(m.automata[0].edges)}
	for range 1 + g.IntN(2) {
		e, l := &a.edges[g.IntN(len(a.edges))], &a.locations[1+g.IntN(len(a.locations)-1)]
		other := g.edge(m, 0, len(a.locations))
		switch g.IntN(6) {
		case 0:
			*e = other
		case 1:
			e.updates = other.updates
		case 2:
			e.to = other.to
		case 3:
			e.guard = nil
		case 4:
			l.invariant = g.location(0).invariant
		default:
			l.urgent, l.committed, l.bad = g.rarely(3), g.rarely(3), g.rarely(3)
		}
	}
	return &sample{append([]automaton{a}, m.automata[1:]...), m.syncs}
}

func TestRevalidationIsSound(t *testing.T) {
	covered, broken := 0, 0
	each(t, 150, 5, func(g generator, m *sample) {
		bad := g.forbidden()
		net := m.parse(t, bad).Network
		if g.copies || distance(t, net, vm.Options{}) >= 0 {
			return
		}
		a, _ := synthesise(t, timing.Problem{Network: net, Holds: true})
		for range 8 {
			changed := g.mutate(m)
			net := changed.parse(t, bad).Network
			fails := ticking{changed, 1}.reaches(bad) >= 0
			if fails {
				broken++
			}
			if doubt(t, a, net) != "" {
				continue
			}
			covered++
			if fails {
				t.Errorf("%v is reached by a change that was revalidated:\n%s\nagainst\n%s", bad, changed, tck.Format(a))
			}
		}
	})
	often(t, "a change that is covered", covered, 100)
	often(t, "a change that breaks the property", broken, 5)
}
