package tck_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
	"github.com/proviso-go/proviso/vm"
)

// This file has random networks, and a search of them in discrete time that shares no code with
// the one by zones. Where no bound is strict, the two reach the same locations.

const (
	clocks   = 3 // process p has clock p, and mostly keeps to it
	greatest = 4
	values   = 3 // of the integer n
)

// A test compares a clock, or n if the clock is -1, with a value, plus n if it is open.
type test struct {
	clock, value int
	op           string
	open         bool
}

// An update is n = (n+value) % values if the clock is -1, and otherwise clock = value + from.
type update struct {
	clock, from, value int
	ifZero             bool // only if n is 0
}

type edge struct {
	from, to, event int
	guard           []test
	updates         []update
}

type location struct {
	invariant                       []test
	initial, urgent, committed, bad bool
}

type automaton struct {
	locations []location
	edges     []edge
}

type party struct {
	process, event int
	weak           bool
}

// In a model, the label of a bad location of process p is bp.
type sample struct {
	automata []automaton
	syncs    [][]party
}

func (m *sample) meets(p party) bool {
	return slices.ContainsFunc(m.syncs, func(s []party) bool { return slices.Contains(s, p) })
}

type generator struct {
	*rand.Rand
	strict, copies bool
}

func (g generator) rarely(n int) bool { return g.IntN(n) == 0 }

func (g generator) clock(p int) int {
	if g.rarely(6) {
		return g.IntN(clocks)
	}
	return p
}

func (g generator) test(p int, ops ...string) test {
	t := test{clock: g.clock(p), value: g.IntN(greatest + 1), op: ops[g.IntN(len(ops))], open: g.rarely(12)}
	if g.rarely(7) {
		return test{clock: -1, value: g.IntN(values), op: t.op}
	}
	if g.strict && t.op != "==" && g.rarely(2) {
		t.op = t.op[:1]
	}
	return t
}

func (g generator) location(p int) location {
	l := location{urgent: g.rarely(12), committed: g.rarely(20), initial: g.rarely(15)}
	for g.IntN(5) < 2 {
		l.invariant = append(l.invariant, g.test(p, "<=", "<=", "<=", "<=", "<=", "<=", ">="))
	}
	return l
}

func (g generator) edge(m *sample, p, size int) edge {
	e := edge{from: g.IntN(size), to: g.IntN(size), event: g.IntN(4)}
	for !m.meets(party{p, e.event, true}) && g.rarely(2) {
		e.guard = append(e.guard, g.test(p, "<=", ">=", ">=", "=="))
	}
	for g.IntN(5) < 2 {
		u := update{clock: g.clock(p), from: -1, ifZero: g.rarely(10)}
		if g.rarely(6) {
			u.value = g.IntN(3)
		}
		if g.rarely(4) {
			u.clock, u.value = -1, 1+g.IntN(2)
		} else if g.copies && g.rarely(4) {
			u.from = g.IntN(clocks)
		}
		e.updates = append(e.updates, u)
	}
	return e
}

// model returns a network whose first process has so many locations.
func (g generator) model(size int) *sample {
	m, processes := &sample{}, 2+g.IntN(2)
	for event := 1; event < 4; event++ {
		var sync []party
		for _, p := range g.Perm(processes)[:2+g.IntN(processes-1)] {
			sync = append(sync, party{p, event, g.rarely(6)})
		}
		if !g.rarely(4) {
			m.syncs = append(m.syncs, sync)
		}
	}
	for p := range processes {
		var a automaton
		for range size {
			a.locations = append(a.locations, g.location(p))
		}
		for range 2*size + g.IntN(size) {
			a.edges = append(a.edges, g.edge(m, p, size))
		}
		a.locations[0], a.locations[size-1].bad = location{initial: true, invariant: a.locations[0].invariant}, true
		m.automata = append(m.automata, a)
		size = 3 + g.IntN(2)
	}
	return m
}

func conjunction(tests []test) string {
	var texts []string
	for _, t := range tests {
		text := fmt.Sprintf("x%d%s%d", t.clock, t.op, t.value)
		if t.clock < 0 {
			text = fmt.Sprintf("n%s%d", t.op, t.value)
		} else if t.open {
			text += "+n"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " && ")
}

func (u update) String() string {
	text := fmt.Sprintf("x%d=%d", u.clock, u.value)
	if u.clock < 0 {
		text = fmt.Sprintf("n=(n+%d)%%%d", u.value, values)
	} else if u.from >= 0 {
		text += fmt.Sprint("+x", u.from)
	}
	if u.ifZero {
		return "if !n then " + text + " end"
	}
	return text
}

func (m *sample) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "system:random\nevent:e0\nevent:e1\nevent:e2\nevent:e3\nclock:1:x0\nclock:1:x1\nclock:1:x2\nint:1:0:%d:0:n\n", values-1)
	flag := func(set bool, text string) string { return map[bool]string{true: text}[set] }
	for p, a := range m.automata {
		fmt.Fprintf(&b, "process:P%d\n", p)
		for i, l := range a.locations {
			fmt.Fprintf(&b, "location:P%d:l%d{%s%s%s%sinvariant:%s}\n", p, i, flag(l.initial, "initial::"), flag(l.urgent, "urgent::"),
				flag(l.committed, "committed::"), flag(l.bad, fmt.Sprintf("labels:b%d:", p)), conjunction(l.invariant))
		}
		for _, e := range a.edges {
			fmt.Fprintf(&b, "edge:P%d:l%d:l%d:e%d{provided:%s : do:", p, e.from, e.to, e.event, conjunction(e.guard))
			for _, u := range e.updates {
				fmt.Fprint(&b, u, ";")
			}
			b.WriteString("}\n")
		}
	}
	for _, s := range m.syncs {
		b.WriteString("sync")
		for _, p := range s {
			fmt.Fprintf(&b, ":P%d@e%d%s", p.process, p.event, flag(p.weak, "?"))
		}
		b.WriteString("\n")
	}
	return b.String()
}

// forbidden lists the processes that must not all be in a bad location.
type forbidden []int

func (g generator) forbidden() forbidden { return []forbidden{{1}, {1}, {0}, {0, 1}}[g.IntN(4)] }

func (m *sample) parse(t *testing.T, bad forbidden) *vm.Timed {
	t.Helper()
	f, err := tck.Parse("random.tck", m.String())
	if err != nil {
		t.Fatalf("%v\n%s", err, m)
	}
	for _, p := range bad {
		f.Forbidden = append(f.Forbidden, fmt.Sprint("b", p))
	}
	return &vm.Timed{Network: f.Network}
}

type instant struct {
	at     [3]int
	clocks [clocks]int
	n      int
	// origins follow the clocks through a step: each is that of the clock from which the value
	// comes, or 0 for a constant. Only regions give them other values than 0.
	origins [clocks]int
}

// A ticking searches a model in ticks, of which so many make a unit of time.
type ticking struct {
	*sample
	perUnit int
}

func (r ticking) holds(tests []test, s instant) bool {
	return !slices.ContainsFunc(tests, func(t test) bool {
		left, right := s.n, t.value
		if t.open {
			right += s.n
		}
		if t.clock >= 0 {
			left, right = s.clocks[t.clock], right*r.perUnit
		}
		return !strings.Contains(t.op, "<=>"[1+cmp.Compare(left, right):][:1])
	})
}

func (r ticking) anywhere(s instant, is func(location) bool) bool {
	for p, a := range r.automata {
		if is(a.locations[s.at[p]]) {
			return true
		}
	}
	return false
}

// settle caps the clocks above every constant, and reports whether the invariants hold.
func (r ticking) settle(s *instant) bool {
	for x := range s.clocks {
		s.clocks[x] = min(s.clocks[x], (greatest+values)*r.perUnit)
	}
	return !r.anywhere(*s, func(l location) bool { return !r.holds(l.invariant, *s) })
}

func (r ticking) tick(s instant) (instant, bool) {
	for x := range s.clocks {
		s.clocks[x]++
	}
	ok := r.settle(&s) && !r.anywhere(s, func(l location) bool { return l.urgent || l.committed })
	return s, ok
}

func (r ticking) steps(s instant) (next []instant) {
	committed := r.anywhere(s, func(l location) bool { return l.committed })
	var take func(parties []party, now instant, counts bool)
	take = func(parties []party, now instant, counts bool) {
		if len(parties) == 0 {
			if counts && r.settle(&now) {
				next = append(next, now)
			}
			return
		}
		p, has := parties[0], false
		a := r.automata[p.process]
		for _, e := range a.edges {
			if e.from != s.at[p.process] || e.event != p.event {
				continue
			}
			has = true
			if !r.holds(e.guard, s) {
				continue
			}
			then := now
			then.at[p.process] = e.to
			for _, u := range e.updates {
				switch {
				case u.ifZero && then.n != 0:
				case u.clock < 0:
					then.n = (then.n + u.value) % values
				case u.from < 0:
					then.clocks[u.clock], then.origins[u.clock] = u.value*r.perUnit, 0
				default:
					then.clocks[u.clock], then.origins[u.clock] = u.value*r.perUnit+then.clocks[u.from], then.origins[u.from]
				}
			}
			take(parties[1:], then, counts || !committed || a.locations[e.from].committed)
		}
		if !has && p.weak {
			take(parties[1:], now, counts)
		}
	}
	for _, sync := range r.syncs {
		take(sync, s, false)
	}
	for p := range r.automata {
		for event := range 4 {
			if !r.meets(party{p, event, false}) && !r.meets(party{p, event, true}) {
				take([]party{{p, event, false}}, s, false)
			}
		}
	}
	return next
}

func (r ticking) starts() []instant {
	all := []instant{{}}
	for p, a := range r.automata {
		var longer []instant
		for i, l := range a.locations {
			for _, s := range all {
				s.at[p] = i
				if l.initial {
					longer = append(longer, s)
				}
			}
		}
		all = longer
	}
	return slices.DeleteFunc(all, func(s instant) bool { return !r.settle(&s) })
}

// distance returns the fewest steps to a goal, or -1.
func (r ticking) distance(goal func(instant) bool) int {
	seen := map[instant]bool{}
	for steps, level := 0, r.starts(); len(level) > 0; steps++ {
		var next []instant
		for _, s := range level {
			for ok := true; ok && !seen[s]; s, ok = r.tick(s) {
				seen[s] = true
				if goal(s) {
					return steps
				}
				next = append(next, r.steps(s)...)
			}
		}
		level = next
	}
	return -1
}

func (r ticking) reaches(bad forbidden) int {
	return r.distance(func(s instant) bool {
		return !slices.ContainsFunc(bad, func(p int) bool { return !r.automata[p].locations[s.at[p]].bad })
	})
}

func (r ticking) stuck(s instant) bool {
	for len(r.steps(s)) == 0 {
		later, ok := r.tick(s)
		if !ok || later == s {
			return true
		}
		s = later
	}
	return false
}
