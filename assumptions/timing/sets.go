package timing

import (
	"context"
	"math"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/dbm"
)

// A set is a union of zones. Once in a set, a zone is never changed.
type set []dbm.Zone

// maxEffort is a few seconds of work, counted in bounds that are looked at.
const maxEffort = 1 << 31

const errEffort = vm.Limit("the bound on the work was reached; search.max_time takes its place")

// An effort does the operations on sets, which can take exponential time, within a budget. Once it
// has an error, each returns at once, and its result means nothing.
type effort struct {
	ctx   context.Context
	left  int64
	calls int
	err   error
}

func newEffort(ctx context.Context, patient bool) *effort {
	if patient {
		return &effort{ctx: ctx, left: math.MaxInt64}
	}
	return &effort{ctx: ctx, left: maxEffort}
}

// spend reports whether the work may go on.
func (e *effort) spend(work int) bool {
	e.left -= int64(work)
	if e.left < 0 && e.err == nil {
		e.err = errEffort
	}
	e.calls++
	if e.calls%256 == 1 && e.err == nil {
		e.err = context.Cause(e.ctx)
	}
	return e.err == nil
}

// spendOnZone is spend for one operation on a zone.
func (e *effort) spendOnZone(z dbm.Zone) bool { return e.spend(cost(z)) }

func cost(z dbm.Zone) int { return 200 + 8*z.Size()*z.Size() }

// spendOnTest is spend for a test that often ends early.
func (e *effort) spendOnTest(z dbm.Zone) bool { return e.spend(10 + z.Size()*z.Size()/2) }

// add puts a zone in a set, unless one of its own includes it.
func (e *effort) add(s *set, z dbm.Zone) bool {
	if !e.spend(len(*s)*(8+z.Size())) || slices.ContainsFunc(*s, z.Within) {
		return false
	}
	// The old list stays as it is, for whoever ranges over it.
	*s = append(slices.DeleteFunc(slices.Clone(*s), func(w dbm.Zone) bool { return w.Within(z) }), z)
	return true
}

func (e *effort) minus(s, t set) set {
	for _, w := range t {
		var rest set
		for _, z := range s {
			if !e.spendOnTest(z) {
				return s
			}
			if z.Apart(w) {
				rest = append(rest, z)
				continue
			}
			before := len(rest)
			rest = z.Minus(w, rest)
			e.spend((1 + len(rest) - before) * cost(z))
		}
		if s = rest; s == nil {
			break
		}
	}
	return s
}

func (e *effort) intersect(s, t set) (both set) {
	for _, z := range s {
		for _, w := range t {
			if !e.spendOnTest(z) || z.Apart(w) {
				continue
			}
			if common := z.Clone(); e.spendOnZone(z) && common.Intersect(w) {
				e.add(&both, common)
			}
		}
	}
	return both
}

// meets reports whether a set has any valuation of a zone.
func (e *effort) meets(s set, z dbm.Zone) bool {
	return slices.ContainsFunc(s, func(w dbm.Zone) bool {
		return e.spendOnTest(z) && !z.Apart(w) && e.spendOnZone(z) && z.Clone().Intersect(w)
	})
}

// covers reports whether a set has all the valuations of a zone.
func (e *effort) covers(s set, z dbm.Zone) bool {
	return e.spend(len(s)*(8+z.Size())) && (slices.ContainsFunc(s, z.Within) || e.minus(set{z}, s) == nil)
}

// where returns the valuations of a set that meet constraints.
func (e *effort) where(s set, constraints ...dbm.Constraint) set {
	return e.each(s, func(z dbm.Zone) bool { return z.Constrain(constraints...) })
}

// each changes a copy of each zone, and keeps those for which that gives true.
func (e *effort) each(s set, change func(dbm.Zone) bool) (changed set) {
	for _, z := range s {
		if z = z.Clone(); e.spendOnZone(z) && change(z) {
			e.add(&changed, z)
		}
	}
	return changed
}
