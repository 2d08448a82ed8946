// Package dbm, which is not for users, has zones: convex sets of clock valuations, as
// difference-bound matrices.
//
// Clocks are numbered from 1. Clock 0 always reads zero, so a bound on one clock is a bound
// on a difference too.
package dbm

import "slices"

// A Bound is an upper bound on a difference. A tighter one is a smaller number.
type Bound int64

const (
	// Infinity is no bound. Constants have 32 bits, so no sum of them comes near it.
	Infinity Bound = 1 << 61
	zero     Bound = 1
)

// AtMost returns the bound ≤ c.
func AtMost(c int) Bound { return Bound(c)<<1 | 1 }

// Below returns the bound < c.
func Below(c int) Bound { return Bound(c) << 1 }

// Value returns the bound's constant.
func (b Bound) Value() int64 { return int64(b >> 1) }

// Strict reports whether the constant itself is left out.
func (b Bound) Strict() bool { return b&1 == 0 }

// Plus adds two finite bounds.
func (b Bound) Plus(c Bound) Bound { return b + c - (b|c)&1 }

// A Constraint bounds clock I minus clock J.
type Constraint struct {
	I, J  int
	Bound Bound
}

// Not returns the complement.
func (c Constraint) Not() Constraint { return Constraint{c.J, c.I, 1 - c.Bound} }

// A Reset gives Clock the value of clock From, plus a Value that is not negative.
type Reset struct{ Clock, From, Value int }

// A Zone is never empty, and always canonical: each bound is as tight as the others imply. A
// method that reports that no valuation is left has made it invalid. Copies share their bounds.
type Zone struct {
	n int
	m []Bound
}

// Origin returns the zone in which so many clocks are all zero.
func Origin(clocks int) Zone {
	n := clocks + 1
	return Zone{n, slices.Repeat([]Bound{zero}, n*n)}
}

// Universe returns all valuations of so many clocks.
func Universe(clocks int) Zone {
	z := Origin(clocks)
	for x := 1; x < z.n; x++ {
		z.Free(x)
	}
	return z
}

// Size is the number of rows, which is one more than that of the clocks.
func (z Zone) Size() int { return z.n }

// Row returns the bounds on clock i minus each clock.
func (z Zone) Row(i int) []Bound { return z.m[i*z.n:][:z.n:z.n] }

// Clone returns a zone with bounds of its own.
func (z Zone) Clone() Zone { return Zone{z.n, slices.Clone(z.m)} }

// Extended returns the zone with one more clock, which is zero.
func (z Zone) Extended() Zone {
	w := Zone{z.n + 1, make([]Bound, (z.n+1)*(z.n+1))}
	for i := range z.n {
		copy(w.Row(i), z.Row(i))
		w.Row(i)[z.n] = z.Row(i)[0]
	}
	copy(w.Row(z.n), w.Row(0))
	return w
}

// Set makes the zone equal to another.
func (z Zone) Set(w Zone) { copy(z.m, w.m) }

// Constraints returns the finite bounds, those on single clocks first.
func (z Zone) Constraints() []Constraint {
	var all []Constraint
	for i := range z.n {
		for j := i + 1; j < z.n; j++ {
			for _, c := range [...]Constraint{{i, j, z.m[i*z.n+j]}, {j, i, z.m[j*z.n+i]}} {
				if c.Bound != Infinity {
					all = append(all, c)
				}
			}
		}
	}
	return all
}

// Within reports whether every valuation of z is one of w.
func (z Zone) Within(w Zone) bool {
	for i, b := range w.m[:len(z.m)] {
		if z.m[i] > b {
			return false
		}
	}
	return true
}

// Admits reports whether some valuation meets a constraint.
func (z Zone) Admits(c Constraint) bool {
	back := z.m[c.J*z.n+c.I]
	return back == Infinity || back.Plus(c.Bound) >= zero
}

// Apart reports whether one bound of each zone shows that they have nothing in common. They may
// be disjoint even if not.
func (z Zone) Apart(w Zone) bool {
	for i := range z.n {
		for j, b := range w.Row(i) {
			if b != Infinity && !z.Admits(Constraint{i, j, b}) {
				return true
			}
		}
	}
	return false
}

// Meets reports whether the zones have a valuation in common.
func (z Zone) Meets(w Zone) bool { return !z.Apart(w) && z.Clone().Intersect(w) }

// Constrain keeps the valuations that meet the constraints, and reports whether any does.
func (z Zone) Constrain(constraints ...Constraint) bool {
	for _, c := range constraints {
		if c.Bound >= z.m[c.I*z.n+c.J] {
			continue
		}
		if !z.Admits(c) {
			return false
		}
		onward := z.Row(c.J)
		for k := range z.n {
			if row := z.Row(k); row[c.I] != Infinity && row[c.I].Plus(c.Bound) < row[c.J] {
				tighten(row, row[c.I].Plus(c.Bound), onward)
			}
		}
	}
	return true
}

// tighten lowers the bounds of a row to those of the paths through another.
func tighten(row []Bound, first Bound, onward []Bound) {
	row = row[:len(onward)]
	for j, b := range onward {
		if b != Infinity {
			row[j] = min(row[j], first.Plus(b))
		}
	}
}

// Intersect keeps the valuations that w has too, and reports whether there are any.
func (z Zone) Intersect(w Zone) bool {
	for i := range z.n {
		for j, b := range w.Row(i) {
			if b < z.m[i*z.n+j] && !z.Constrain(Constraint{i, j, b}) {
				return false
			}
		}
	}
	return true
}

// Future adds what waiting leads to, within an invariant that the zone meets. The invariant
// must bound only single clocks.
func (z Zone) Future(invariant ...Constraint) {
	for i := 1; i < z.n; i++ {
		row, upper := z.Row(i), Infinity
		for _, c := range invariant {
			if c.J == 0 && row[c.I] != Infinity {
				upper = min(upper, row[c.I].Plus(c.Bound))
			}
		}
		row[0] = upper
	}
}

// Past adds the valuations from which waiting leads into the zone.
func (z Zone) Past() {
	for j := 1; j < z.n; j++ {
		z.m[j] = zero
		for i := 1; i < z.n; i++ {
			z.m[j] = min(z.m[j], z.m[i*z.n+j])
		}
	}
}

// Free lets a clock have any value.
func (z Zone) Free(x int) {
	for i := range z.n {
		if i != x {
			z.m[x*z.n+i], z.m[i*z.n+x] = Infinity, z.m[i*z.n]
		}
	}
}

// Apply performs resets, one after another.
func (z Zone) Apply(resets ...Reset) {
	for _, r := range resets {
		for i := range z.n {
			if i != r.Clock {
				z.m[r.Clock*z.n+i] = shifted(z.m[r.From*z.n+i], r.Value)
				z.m[i*z.n+r.Clock] = shifted(z.m[i*z.n+r.From], -r.Value)
			}
		}
	}
}

func shifted(b Bound, by int) Bound {
	if b == Infinity {
		return b
	}
	return b + Bound(by)<<1
}

// Undo gives the valuations that the resets lead into the zone, and reports whether there
// are any.
func (z Zone) Undo(resets ...Reset) bool {
	for _, r := range slices.Backward(resets) {
		if r.From == r.Clock {
			if !z.Constrain(Constraint{0, r.Clock, AtMost(-r.Value)}) {
				return false
			}
			z.Apply(Reset{r.Clock, r.Clock, -r.Value})
			continue
		}
		if !z.Constrain(Constraint{r.Clock, r.From, AtMost(r.Value)}, Constraint{r.From, r.Clock, AtMost(-r.Value)}) {
			return false
		}
		z.Free(r.Clock)
	}
	return true
}

// Minus appends disjoint zones that together have the valuations of z that w lacks. It may
// append z itself.
func (z Zone) Minus(w Zone, pieces []Zone) []Zone {
	if z.Within(w) {
		return pieces
	}
	if z.Apart(w) {
		return append(pieces, z)
	}
	rest := z.Clone()
	if !rest.Intersect(w) {
		return append(pieces, z)
	}
	rest.Set(z)
	for _, c := range w.Constraints() {
		if rest.Admits(c.Not()) {
			piece := rest.Clone()
			piece.Constrain(c.Not())
			rest.Constrain(c)
			pieces = append(pieces, piece)
		}
	}
	return pieces
}
