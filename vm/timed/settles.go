package timed

import "slices"

// Settles is a static test that rules out time-locks: wherever a process bounds the passing of
// time, it can at once, and by itself, step to a location in which it does not. A network
// that fails this test may still have none.
func (n *Network) Settles() bool {
	alone := map[Party]bool{}
	for _, s := range n.Syncs {
		if len(s.Parties) == 1 {
			alone[s.Parties[0]] = true
		}
	}
	for i, p := range n.Processes {
		for _, l := range p.Locations {
			settles := func(e *Edge) bool {
				return alone[Party{Process: i, Event: e.Event}] && p.Locations[e.To].letsTimePass() && l.Invariant.implies(e.Guard) && onlyZeroes(e.Do)
			}
			// With no other invariants than these, no step of one process can break another's.
			if l.Pending || slices.ContainsFunc(l.Invariant, func(e *Expr) bool { return !e.isDeadline() }) {
				return false
			}
			if !l.letsTimePass() && !slices.ContainsFunc(l.Edges, settles) {
				return false
			}
		}
	}
	return true
}

func (l *Location) letsTimePass() bool { return len(l.Invariant) == 0 && !l.Urgent && !l.Committed }

// isDeadline reports whether a test is a constant upper bound on one and the same clock.
func (e *Expr) isDeadline() bool {
	if e.Op != Less && e.Op != AtMost || !e.X.IsClock() {
		return false
	}
	_, fixed := e.X.fixed()
	low, high := e.Y.Range()
	return fixed && low == high
}

// implies reports whether each test of a guard is a deadline that is no earlier than one of c,
// which has only deadlines.
func (c Condition) implies(guard Condition) bool {
	for _, g := range guard {
		if !g.isDeadline() {
			return false
		}
		clock, _ := g.X.fixed()
		limit, _ := g.Y.Range()
		tighter := func(e *Expr) bool {
			x, _ := e.X.fixed()
			bound, _ := e.Y.Range()
			return x == clock && (bound < limit || bound == limit && (e.Op == Less || g.Op == AtMost))
		}
		if !slices.ContainsFunc(c, tighter) {
			return false
		}
	}
	return true
}

// onlyZeroes reports whether statements set clocks to nothing but 0.
func onlyZeroes(statements []Statement) bool {
	only := true
	Walk(statements, func(s *Statement) {
		if s.Op == Assign && s.Target.IsClock() {
			_, high := s.Value.Range()
			only = only && s.From == nil && high == 0
		}
	})
	return only
}
