package timed

import (
	"slices"

	"github.com/proviso-go/proviso/vm/dbm"
)

// Limits has the LU bounds of each location: the largest constants with which its process may
// compare a clock before it resets it.
type Limits struct {
	byLocation [][][]clockLimit // by process and location
	overall    [][]clockLimit   // by process: for any location, known or not
	copied     []clockLimit     // of the clocks whose values may pass to others
	current    dbm.Limits
}

type clockLimit struct {
	clock        int
	lower, upper int64
}

// raised returns limits, in the order of their clocks, that cover one more. It reports whether
// they had to change.
func raised(limits []clockLimit, by clockLimit) ([]clockLimit, bool) {
	i, ok := slices.BinarySearchFunc(limits, by.clock, func(l clockLimit, clock int) int { return l.clock - clock })
	if !ok {
		return slices.Insert(limits, i, by), true
	}
	old := limits[i]
	limits[i].lower, limits[i].upper = max(old.lower, by.lower), max(old.upper, by.upper)
	return limits, limits[i] != old
}

// NewLimits analyses a network. Symmetric limits are the same from below and from above. They
// keep not only which states can be reached, but also which valuations are stuck.
func NewLimits(net *Network, symmetric bool) *Limits {
	size := net.ClockCount() + 1
	l := &Limits{current: dbm.Limits{Lower: make([]int64, size), Upper: make([]int64, size)}}
	for _, p := range net.Processes {
		var overall []clockLimit
		for clock, largest := range p.Largest {
			overall, _ = raised(overall, clockLimit{clock, int64(largest), int64(largest)})
		}
		local := localLimits(p, overall, symmetric)
		for _, limits := range local {
			for _, by := range limits {
				overall, _ = raised(overall, by)
			}
		}
		l.byLocation, l.overall = append(l.byLocation, local), append(l.overall, overall)
	}
	l.coverCopies(net)
	return l
}

func localLimits(p *Process, unknown []clockLimit, symmetric bool) [][]clockLimit {
	type arrival struct {
		from  int
		reset []int
	}
	limits, arrivals := make([][]clockLimit, len(p.Locations)), make([][]arrival, len(p.Locations))
	var work []int
	for i, l := range p.Locations {
		if l.Pending {
			limits[i] = slices.Clone(unknown)
		}
		limits[i] = compared(limits[i], l.Invariant, symmetric)
		work = append(work, i)
		for _, e := range l.Edges {
			limits[i] = compared(limits[i], e.Guard, symmetric)
			arrivals[e.To] = append(arrivals[e.To], arrival{i, surelyReset(e.Do)})
		}
	}
	for ; len(work) > 0; work = work[1:] {
		for _, a := range arrivals[work[0]] {
			for _, by := range limits[work[0]] {
				if slices.Contains(a.reset, by.clock) {
					continue
				}
				var changed bool
				if limits[a.from], changed = raised(limits[a.from], by); changed {
					work = append(work, a.from)
				}
			}
		}
	}
	return limits
}

// compared raises limits to cover a condition.
func compared(limits []clockLimit, c Condition, symmetric bool) []clockLimit {
	for _, e := range c {
		if !e.OnClock() {
			continue
		}
		_, largest := e.Y.Range()
		by := clockLimit{lower: max(largest, 0), upper: max(largest, 0)}
		switch {
		case symmetric:
		case e.Op == Less || e.Op == AtMost:
			by.lower = dbm.NoLimit
		case e.Op == Greater || e.Op == AtLeast:
			by.upper = dbm.NoLimit
		}
		first, end := e.X.elements()
		for by.clock = first; by.clock < end; by.clock++ {
			limits, _ = raised(limits, by)
		}
	}
	return limits
}

// surelyReset returns clocks that the statements set whichever way they run.
func surelyReset(statements []Statement) (clocks []int) {
	for _, s := range statements {
		if s.Op == If {
			otherwise := surelyReset(s.Else)
			clocks = append(clocks, slices.DeleteFunc(surelyReset(s.Then), func(x int) bool { return !slices.Contains(otherwise, x) })...)
		} else if s.Op == Assign && s.Target.IsClock() {
			if x, ok := s.Target.fixed(); ok {
				clocks = append(clocks, x)
			}
		}
	}
	return clocks
}

// coverCopies gives a clock that is copied, in every state, all the limits of its copies.
func (l *Limits) coverCopies(net *Network) {
	var copies []*Statement
	for _, p := range net.Processes {
		for _, location := range p.Locations {
			for _, e := range location.Edges {
				Walk(e.Do, func(s *Statement) {
					if s.From != nil {
						copies = append(copies, s)
					}
				})
			}
		}
	}
	for again := copies != nil; again; {
		again = false
		all := slices.Concat(slices.Concat(l.overall...), l.copied)
		for _, s := range copies {
			firstTarget, endTarget := s.Target.elements()
			for _, by := range all {
				if by.clock < firstTarget || by.clock >= endTarget {
					continue
				}
				first, end := s.From.elements()
				for by.clock = first; by.clock < end; by.clock++ {
					var changed bool
					l.copied, changed = raised(l.copied, by)
					again = again || changed
				}
			}
		}
	}
}

// Level gives every location of a process the limits of all of them.
func (l *Limits) Level(process int) { l.byLocation[process] = nil }

// At returns the limits in a state. The next call overwrites them.
func (l *Limits) At(s State) dbm.Limits {
	c := l.current
	for x := range c.Lower {
		c.Lower[x], c.Upper[x] = dbm.NoLimit, dbm.NoLimit
	}
	cover := func(limits []clockLimit) {
		for _, by := range limits {
			c.Lower[by.clock], c.Upper[by.clock] = max(c.Lower[by.clock], by.lower), max(c.Upper[by.clock], by.upper)
		}
	}
	cover(l.copied)
	for p, local := range l.byLocation {
		if int(s[p]) < len(local) {
			cover(local[s[p]])
		} else {
			cover(l.overall[p])
		}
	}
	return c
}
