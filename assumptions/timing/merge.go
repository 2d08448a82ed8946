package timing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/timed"
)

// A merger knows which locations of a component may be merged, and merges them.
//
// A merged location has the union of its members' invariants, and their own ones become guards of
// the edges that leave and enter them. That works only for an invariant that is relaxable: it has
// constant bounds on clocks that no other process sets, and each such edge can have a guard that
// says it. Any other location is merged only with those that have the same invariant.
type merger struct {
	net *timed.Network
	*timed.Process
	kinds  []string           // by location: what another must have in common with it to be merged
	bounds [][]dbm.Constraint // of a relaxable invariant
}

func newMerger(net *timed.Network, component int) *merger {
	m := &merger{net: net, Process: net.Processes[component]}
	setByOthers, weak := usesOfOthers(net, component), weakEvents(net, component)
	relaxable := make([]bool, len(m.Locations))
	for i, l := range m.Locations {
		bounds, ok := constantBounds(l.Invariant)
		relaxable[i] = ok && !slices.ContainsFunc(l.Invariant, func(e *timed.Expr) bool { return setByOthers[e.X.Variable] }) &&
			dbm.Universe(net.ClockCount()).Constrain(bounds...) && (!l.Initial || net.Zero().Meets(bounds...))
		m.bounds = append(m.bounds, bounds)
	}
	for i, l := range m.Locations {
		for _, e := range l.Edges {
			if _, ok := constantResets(e.Do); (!ok || weak[e.Event]) && m.Locations[e.To].Invariant != nil {
				relaxable[e.To] = false
			}
			if weak[e.Event] && l.Invariant != nil {
				relaxable[i] = false
			}
		}
	}
	for i, l := range m.Locations {
		kind := fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(l.Labels))), l.Urgent, l.Committed, offered(l, weak))
		if !relaxable[i] {
			kind, m.bounds[i] = kind+l.Invariant.String(), nil
		}
		m.kinds = append(m.kinds, kind)
	}
	return m
}

// usesOfOthers is [timed.Process.Uses] for the environment.
func usesOfOthers(net *timed.Network, component int) map[*timed.Variable]bool {
	uses := map[*timed.Variable]bool{}
	for i, p := range net.Processes {
		for v, sets := range p.Uses() {
			if i != component {
				uses[v] = uses[v] || sets
			}
		}
	}
	return uses
}

func weakEvents(net *timed.Network, component int) map[int]bool {
	weak := map[int]bool{}
	for _, s := range net.Syncs {
		for _, p := range s.Parties {
			if p.Weak && p.Process == component {
				weak[p.Event] = true
			}
		}
	}
	return weak
}

// offered returns those of some events that a location has edges for, in order.
func offered(l *timed.Location, among map[int]bool) (events []int) {
	for _, e := range l.Edges {
		if among[e.Event] {
			events = append(events, e.Event)
		}
	}
	slices.Sort(events)
	return slices.Compact(events)
}

// isConstant reports whether an expression mentions no variable.
func isConstant(e *timed.Expr) bool {
	return e == nil || e.Op != timed.Element && isConstant(e.X) && isConstant(e.Y) && isConstant(e.Z)
}

// constantBounds returns what a condition says, if that is only constant bounds on clocks.
func constantBounds(c timed.Condition) ([]dbm.Constraint, bool) {
	if slices.ContainsFunc(c, func(e *timed.Expr) bool { return !e.OnClock() || !isConstant(e.X.X) || !isConstant(e.Y) }) {
		return nil, false
	}
	bounds, ok, _ := new(timed.Evaluator).Test(c, nil, nil)
	return bounds, ok
}

// constantResets returns what statements do to the clocks, if that is always to set the same ones
// to the same constants.
func constantResets(statements []timed.Statement) ([]dbm.Reset, bool) {
	var plain []timed.Statement
	for _, s := range statements {
		if s.Op == timed.Assign && s.Target.IsClock() && s.From == nil && isConstant(s.Target.X) && isConstant(s.Value) {
			plain = append(plain, s)
		}
	}
	all := 0
	timed.Walk(statements, func(s *timed.Statement) {
		if s.Op == timed.Assign && s.Target.IsClock() {
			all++
		}
	})
	resets, err := new(timed.Evaluator).Run(&timed.Edge{Do: plain}, nil, nil)
	return resets, err == nil && all == len(plain)
}

func (m *merger) singletons() (classes [][]int) {
	for i := range m.Locations {
		classes = append(classes, []int{i})
	}
	return classes
}

// classes joins locations that agree, as far as the union of their invariants stays convex.
func (m *merger) classes(g *graph) [][]int {
	// Among locations with one invariant, agreeing is an equivalence, and one represents each class.
	members, alike := map[int][]int{}, map[string][]int{}
	var representatives [][]int
	for l := range m.Locations {
		key, representative := fmt.Sprint(m.kinds[l], m.bounds[l]), l
		if i := slices.IndexFunc(alike[key], func(other int) bool { return g.err != nil || g.agree(other, l) }); i >= 0 && g.err == nil {
			representative = alike[key][i]
		} else {
			alike[key] = append(alike[key], l)
			representatives = append(representatives, []int{l})
		}
		members[representative] = append(members[representative], l)
	}
	fit := func(as, bs []int) bool {
		for _, a := range as {
			for _, b := range bs {
				if !g.spend(20) || m.kinds[a] != m.kinds[b] || slices.Equal(m.bounds[a], m.bounds[b]) || !g.agree(a, b) {
					return false
				}
			}
		}
		return m.convex(g.effort, slices.Concat(as, bs))
	}
	// A class that has grown may fit one that it did not.
	for grown := true; grown; {
		grown = false
		for i := 0; i < len(representatives) && g.err == nil; i++ {
			for j := i + 1; j < len(representatives); j++ {
				if fit(representatives[i], representatives[j]) {
					representatives[i] = append(representatives[i], representatives[j]...)
					grown = true
					representatives, j = slices.Delete(representatives, j, j+1), j-1
				}
			}
		}
	}
	classes := make([][]int, len(representatives))
	for i, class := range representatives {
		for _, representative := range class {
			classes[i] = append(classes[i], members[representative]...)
		}
		slices.Sort(classes[i])
	}
	return classes
}

// hull returns the tightest bounds on single clocks that all the relaxable invariants of a class meet.
func (m *merger) hull(class []int) (hull []dbm.Constraint) {
next:
	for _, c := range m.bounds[class[0]] {
		c.Bound = -dbm.Infinity
		for _, l := range class {
			own := tightest(m.bounds[l], c)
			c.Bound = max(c.Bound, own)
			if own == dbm.Infinity {
				continue next
			}
		}
		if !slices.Contains(hull, c) {
			hull = append(hull, c)
		}
	}
	return hull
}

// tightest returns the bound that some constraints put on the same difference as c.
func tightest(constraints []dbm.Constraint, c dbm.Constraint) dbm.Bound {
	bound := dbm.Infinity
	for _, k := range constraints {
		if k.I == c.I && k.J == c.J {
			bound = min(bound, k.Bound)
		}
	}
	return bound
}

func (m *merger) convex(e *effort, class []int) bool {
	all := set{dbm.Universe(m.net.ClockCount())}
	gaps := e.where(all, m.hull(class)...)
	for _, l := range class {
		gaps = e.minus(gaps, e.where(all, m.bounds[l]...))
	}
	return gaps == nil && e.err == nil
}

// quotient returns the process with one location for each class.
func (m *merger) quotient(classes [][]int) *timed.Process {
	q := &timed.Process{Name: m.Name, Watches: m.Watches}
	classOf, lost := make([]int, len(m.Locations)), make([][]dbm.Constraint, len(m.Locations))
	for i, class := range classes {
		merged, hull := *m.Locations[class[0]], m.hull(class)
		var names []string
		for _, l := range class {
			classOf[l], merged.Initial = i, merged.Initial || m.Locations[l].Initial
			lost[l] = slices.DeleteFunc(slices.Clone(m.bounds[l]), func(c dbm.Constraint) bool { return tightest(hull, c) <= c.Bound })
			if note, ok := strings.CutPrefix(m.Locations[l].Note, standsFor); ok {
				names = append(names, note)
			} else {
				names = append(names, m.Locations[l].Name)
			}
		}
		merged.Edges = nil
		if len(lost[class[0]]) > 0 {
			merged.Invariant = m.net.Condition(hull...)
		}
		if len(class) > 1 {
			merged.Note = standsFor + strings.Join(names, ", ")
		}
		q.Locations = append(q.Locations, &merged)
	}
	alike := map[string][]*timed.Edge{}
	for from, l := range m.Locations {
		for _, e := range l.Edges {
			guard, ok := m.guard(e, lost[from], lost[e.To])
			if !ok {
				continue
			}
			key, merged := fmt.Sprint(classOf[from], classOf[e.To], e.Event, timed.Text(e.Do)), *e
			merged.To, merged.Guard = classOf[e.To], guard
			if i := slices.IndexFunc(alike[key], func(f *timed.Edge) bool { return implies(guard, f.Guard) || implies(f.Guard, guard) }); i < 0 {
				source := q.Locations[classOf[from]]
				source.Edges = append(source.Edges, &merged)
				alike[key] = append(alike[key], &merged)
			} else if kept := alike[key][i]; !implies(guard, kept.Guard) {
				kept.Guard = guard
			}
		}
	}
	return q
}

// implies reports whether it is plain to see that one guard holds only where another does.
func implies(strong, weak timed.Condition) bool {
	own, ok := constantBounds(strong)
	others, otherOK := constantBounds(weak)
	if !ok || !otherOK {
		return strong.String() == weak.String()
	}
	return !slices.ContainsFunc(others, func(c dbm.Constraint) bool { return tightest(own, c) > c.Bound })
}

const standsFor = "stands for "

// guard adds to an edge's guard what its ends have lost of their invariants. It reports whether
// the edge can still be taken.
func (m *merger) guard(e *timed.Edge, source, target []dbm.Constraint) (timed.Condition, bool) {
	extra := slices.Clone(source)
	resets, _ := constantResets(e.Do)
	for _, c := range target {
		if c = timed.Before(c, resets); c.I != c.J {
			extra = append(extra, c)
		} else if c.Bound < dbm.AtMost(0) {
			return nil, false
		}
	}
	guard := slices.Clip(e.Guard)
	for _, c := range extra {
		test := m.net.Condition(c)[0]
		if tightest(extra, c) == c.Bound && !slices.ContainsFunc(guard, func(t *timed.Expr) bool { return t.String() == test.String() }) {
			guard = append(guard, test)
		}
	}
	return guard, true
}
