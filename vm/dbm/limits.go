package dbm

// Limits are LU bounds: the largest constants with which each clock may yet be compared, from
// below (x > c) and from above (x < c). Beyond them its value makes no difference.
type Limits struct{ Lower, Upper []int64 }

// NoLimit is the limit of a clock that is not compared.
const NoLimit = -1

// Extrapolate widens the zone by valuations that can do no more than one of its own. For given
// limits there are only finitely many results. It is Extra⁺LU of Behrmann, Bouyer, Larsen and
// Pelánek.
func (z Zone) Extrapolate(l Limits) {
	var room [2][32]int
	// Only rows that have been loosened need closing again, and only through rows with a bound.
	floor := z.Row(0)
	loosened := room[0][:0]
	bounded := append(room[1][:0], 0)
	for i := 1; i < z.n; i++ {
		row, beyond := z.Row(i), -floor[i].Value() > l.Lower[i]
		var dropped, kept bool
		for j, b := range row {
			switch {
			case b == Infinity || j == i:
			case beyond || b.Value() > l.Lower[i] || j > 0 && -floor[j].Value() > l.Upper[j]:
				row[j], dropped = Infinity, true
			default:
				kept = true
			}
		}
		if kept {
			bounded = append(bounded, i)
		}
		if kept && dropped {
			loosened = append(loosened, i)
		}
	}
	for j := 1; j < z.n; j++ {
		if -floor[j].Value() > l.Upper[j] {
			floor[j] = min(zero, Bound(-l.Upper[j])<<1)
		}
	}
	loosened = append(loosened, 0)
	for _, k := range bounded {
		for _, i := range loosened {
			if row := z.Row(i); row[k] != Infinity && i != k {
				tighten(row, row[k], z.Row(k))
			}
		}
	}
}

// Weaker returns zones with the valuations that differ from one of z in clock x alone, and
// that it simulates within the limits (LU-simulation).
func (z Zone) Weaker(x int, l Limits) []Zone {
	var weaker []Zone
	// Above the lower limit, a larger value is worse.
	if w := z.Clone(); w.Constrain(Constraint{0, x, Bound(-l.Lower[x]) << 1}) {
		for j := range z.n {
			if j != x {
				w.m[x*z.n+j] = Infinity
			}
		}
		weaker = append(weaker, w)
	}
	// Above the upper limit, a smaller one is.
	w := z.Clone()
	for i := range z.n {
		if i != x {
			w.m[i*z.n+x] = w.m[i*z.n]
		}
	}
	if w.Constrain(Constraint{0, x, Bound(-l.Upper[x]) << 1}) {
		weaker = append(weaker, w)
	}
	return weaker
}
