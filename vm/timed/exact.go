package timed

import (
	"math/big"
	"slices"

	"github.com/proviso-go/proviso/vm/dbm"
)

// This file has time as exact numbers. It does not compute with zones, so that it can check them.

// A Valuation has the value of each clock, from clock 0 on. Its methods change nothing.
type Valuation []*big.Rat

// Zero returns the valuation with which a network starts.
func (n *Network) Zero() Valuation { return slices.Repeat(Valuation{new(big.Rat)}, n.ClockCount()+1) }

// slack returns by how much the bound of a constraint exceeds its difference.
func (v Valuation) slack(c dbm.Constraint) *big.Rat {
	r := big.NewRat(c.Bound.Value(), 1)
	return r.Add(r.Sub(r, v[c.I]), v[c.J])
}

// Meets reports whether all the constraints hold.
func (v Valuation) Meets(constraints ...dbm.Constraint) bool {
	return !slices.ContainsFunc(constraints, func(c dbm.Constraint) bool {
		sign := v.slack(c).Sign()
		return sign < 0 || sign == 0 && c.Bound.Strict()
	})
}

// After returns the valuation after a delay, and whether a stay allows that.
func (v Valuation) After(delay *big.Rat, stay Stay) (Valuation, bool) {
	later := slices.Clone(v)
	for x := 1; x < len(v); x++ {
		later[x] = new(big.Rat).Add(v[x], delay)
	}
	return later, (delay.Sign() == 0 || delay.Sign() > 0 && !stay.Urgent) && later.Meets(stay.Invariant...)
}

// With returns the valuation after some resets.
func (v Valuation) With(resets ...dbm.Reset) Valuation {
	next := slices.Clone(v)
	for _, r := range resets {
		next[r.Clock] = new(big.Rat).Add(next[r.From], big.NewRat(int64(r.Value), 1))
	}
	return next
}

// Region returns the smallest zone that has the valuation. No guard, now or later, can tell
// its valuations apart.
func (v Valuation) Region() dbm.Zone {
	z := dbm.Origin(len(v) - 1)
	for i := range v {
		for j := range v {
			difference := new(big.Rat).Sub(v[i], v[j])
			floor := int(new(big.Int).Div(difference.Num(), difference.Denom()).Int64())
			z.Row(i)[j] = dbm.Below(floor + 1)
			if difference.IsInt() {
				z.Row(i)[j] = dbm.AtMost(floor)
			}
		}
	}
	return z
}

// Awaits reports whether some delay that a stay allows makes constraints on single clocks hold.
func (v Valuation) Awaits(constraints []dbm.Constraint, stay Stay) bool {
	// The delays that do so form an interval. It has its least end, or else the point half way
	// from there to the next value at which any constraint changes.
	least := new(big.Rat)
	all := slices.Concat(constraints, stay.Invariant)
	for _, c := range all {
		if wait := new(big.Rat).Neg(v.slack(c)); c.I == 0 && c.J != 0 && wait.Cmp(least) > 0 {
			least = wait
		}
	}
	next := new(big.Rat).Add(least, big.NewRat(1, 1))
	for _, c := range all {
		if left := v.slack(c); c.I != 0 && left.Cmp(least) > 0 && left.Cmp(next) < 0 {
			next = left
		}
	}
	next.Quo(next.Add(next, least), big.NewRat(2, 1))
	return slices.ContainsFunc([]*big.Rat{least, next}, func(delay *big.Rat) bool {
		later, ok := v.After(delay, stay)
		return ok && later.Meets(constraints...)
	})
}

// A moment is units + instants×ε, for an infinitesimal ε that makes strict bounds hold.
type moment struct{ units, instants int64 }

// A lag is a difference constraint: one step comes at least so long after another.
type lag struct {
	later, earlier int
	by             moment
}

// Schedule returns the time to wait after each step of a path, so that every step comes as
// early as it can, and the clocks meet some constraints in the end. It is nil if there is no way.
func (n *Network) Schedule(path []*Step, end []dbm.Constraint) []*big.Rat {
	// A clock reads the time since some step, plus an offset. Clock 0 has always just begun.
	since, offset := make([]int, n.ClockCount()+1), make([]int64, n.ClockCount()+1)
	var lags []lag
	require := func(constraints []dbm.Constraint) {
		for _, c := range constraints {
			lags = append(lags, lag{since[c.I], since[c.J], moment{offset[c.I] - offset[c.J] - c.Bound.Value(), truth(c.Bound.Strict())}})
		}
	}
	for i, s := range path {
		require(s.Guard)
		for _, r := range s.Resets {
			since[r.Clock], offset[r.Clock] = since[r.From], offset[r.From]+int64(r.Value)
		}
		require(s.Invariant)
		lags = append(lags, lag{later: i + 1, earlier: i})
		since[0] = i + 1
		if s.Urgent {
			lags = append(lags, lag{later: i, earlier: i + 1})
		}
		require(s.Invariant)
	}
	require(end)

	moments := earliest(lags, len(path)+1)
	if moments == nil {
		return nil
	}
	var most int64
	for _, m := range moments {
		most = max(most, m.instants)
	}
	delays := make([]*big.Rat, len(path))
	for i := range delays {
		delays[i] = big.NewRat(moments[i+1].instants-moments[i].instants, most+1)
		delays[i].Add(delays[i], big.NewRat(moments[i+1].units-moments[i].units, 1))
	}
	return delays
}

// earliest is Bellman and Ford's algorithm. Its passes change direction, as lags point both ways.
func earliest(lags []lag, n int) []moment {
	moments := make([]moment, n)
	for range n + 1 {
		moved := false
		for _, l := range lags {
			from, to := moments[l.earlier], &moments[l.later]
			if m := (moment{from.units + l.by.units, from.instants + l.by.instants}); m.units > to.units || m.units == to.units && m.instants > to.instants {
				*to, moved = m, true
			}
		}
		if !moved {
			return moments
		}
		slices.Reverse(lags)
	}
	return nil
}
