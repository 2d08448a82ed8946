package cegar

import (
	"cmp"
	"math/big"
	"math/bits"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// mostRelated is how many variables the search for equations takes in.
const mostRelated = 40

// relations returns a basis of the linear equations that the rows obey, but none with a factor
// beyond the largest. A boolean counts as 0 or 1.
func relations(vars []*smt.Term, rows [][]uint64, largest int64) []*smt.Term {
	vars = vars[:min(len(vars), mostRelated)]
	return equations(vars, points(vars, rows), largest)
}

// points returns the rows as integers, the smallest first. It leaves out those so large that
// they have probably wrapped around.
func points(vars []*smt.Term, rows [][]uint64) (all [][]int64) {
	for _, row := range rows {
		var point []int64
		for i, v := range vars {
			if n := signedValue(v, row[i]); (n >= 0 || v.Signed) && bits.Len64(uint64(max(n, -n))) <= max(min(v.Width-2, 44), 7) {
				point = append(point, n)
			}
		}
		if len(point) == len(vars) {
			all = append(all, point)
		}
	}
	size := func(point []int64) (sum int64) {
		for _, n := range point {
			sum += max(n, -n)
		}
		return sum
	}
	slices.SortStableFunc(all, func(a, b []int64) int { return cmp.Compare(size(a), size(b)) })
	return all
}

// products returns equations in which two variables may be multiplied.
func products(vars []*smt.Term, rows [][]uint64) []*smt.Term {
	terms, all := slices.Clone(vars), points(vars, rows)
	if len(vars) > 4 || slices.ContainsFunc(vars, func(v *smt.Term) bool { return v.Width == 0 || v.Width != vars[0].Width }) {
		return nil
	}
	for i := range vars {
		for j := range i + 1 {
			terms = append(terms, smt.Binary(smt.OpMul, vars[i], vars[j]))
			for k, point := range all {
				all[k] = append(point, point[i]*point[j])
			}
		}
	}
	if len(relations(vars, rows, 100)) > 0 { // its multiples would be all that is found
		return nil
	}
	return equations(terms, all, 6)
}

// equations finds the affine hull of the points, as Karr's analysis does. It begins with the
// contradictory basis "1 = 0, and each term = 0", and eliminates an equation for each point that breaks one.
func equations(terms []*smt.Term, points [][]int64, largest int64) (found []*smt.Term) {
	if len(points) == 0 {
		return nil
	}
	basis := make([][]big.Int, len(terms)+1) // the constant comes first
	for i := range basis {
		basis[i] = make([]big.Int, len(basis))
		basis[i][i].SetInt64(1)
	}
	var product, factor big.Int
	for _, point := range points {
		residues := make([]big.Int, len(basis))
		for i, equation := range basis {
			residues[i].Set(&equation[0])
			for j, n := range point {
				if equation[j+1].Sign() != 0 {
					residues[i].Add(&residues[i], product.Mul(&equation[j+1], factor.SetInt64(n)))
				}
			}
		}
		pivot := slices.IndexFunc(residues, func(r big.Int) bool { return r.Sign() != 0 })
		if pivot < 0 {
			continue
		}
		for i, equation := range basis {
			if i == pivot || residues[i].Sign() == 0 {
				continue
			}
			var divisor big.Int
			for j := range equation {
				equation[j].Mul(&equation[j], &residues[pivot]).Sub(&equation[j], product.Mul(&basis[pivot][j], &residues[i]))
				divisor.GCD(nil, nil, &divisor, &equation[j])
			}
			for j := range equation {
				equation[j].Quo(&equation[j], &divisor)
			}
		}
		basis = slices.Delete(basis, pivot, pivot+1)
	}
	for _, equation := range basis {
		if equation[0].IsInt64() && !slices.ContainsFunc(equation[1:], func(k big.Int) bool { return k.CmpAbs(big.NewInt(largest)) > 0 }) {
			found = append(found, spell(terms, equation)...)
		}
	}
	return found
}

// spell returns an equation in the widest of its terms' widths, and in the narrowest.
func spell(terms []*smt.Term, equation []big.Int) (forms []*smt.Term) {
	var used []*smt.Term
	var factors []uint64
	widest, narrowest := 8, 64
	for i, t := range terms {
		if k := equation[i+1].Int64(); k != 0 {
			used = append(used, t)
			factors = append(factors, uint64(k))
			widest = max(widest, t.Width)
			narrowest = min(narrowest, cmp.Or(t.Width, 64))
		}
	}
	for _, width := range slices.Compact([]int{widest, min(narrowest, widest)}) {
		resized := make([]*smt.Term, len(used))
		for i, t := range used {
			if t.Width == 0 {
				resized[i] = smt.Ite(t, smt.Const(width, 1), smt.Const(width, 0))
			} else {
				resized[i] = smt.Resize(t, width, t.Signed)
			}
		}
		f := smt.Eq(smt.Sum(width, uint64(equation[0].Int64()), factors, resized), smt.Const(width, 0))
		if !slices.ContainsFunc(used, func(t *smt.Term) bool { return t.Width > 0 }) {
			f = smt.Cases(f, 16)
		}
		forms = append(forms, f)
	}
	return forms
}

// congruences returns the remainders that variables, and sums of up to three, keep in the rows.
func congruences(vars []*smt.Term, rows [][]uint64) (found []*smt.Term) {
	all := points(vars[:min(len(vars), mostRelated)], rows)
	add := func(t *smt.Term, signed bool, value func(point []int64) int64) {
		var modulus big.Int
		for _, point := range all {
			modulus.GCD(nil, nil, &modulus, big.NewInt(value(point)-value(all[0])))
		}
		if m := modulus.Uint64(); m > 1 && m < min(1<<20, smt.Mask(t.Width)/2) {
			first, low := uint64(value(all[0])), smt.Const(t.Width, m&-m-1)
			found = append(found, smt.Eq(smt.Binary(smt.OpBitAnd, t, low), smt.Const(t.Width, first&low.Value)))
			op := map[bool]smt.Op{true: smt.OpSRem, false: smt.OpURem}[signed]
			if m&(m-1) != 0 {
				found = append(found, smt.Eq(smt.Binary(op, t, smt.Const(t.Width, m)), smt.Const(t.Width, uint64(value(all[0])%int64(m)))))
			}
		}
	}
	for i, x := range vars[:min(len(vars), mostRelated)] {
		if x.Width == 0 {
			continue
		}
		add(x, x.Signed, func(point []int64) int64 { return point[i] })
		for j, y := range vars[:i] {
			if x.Width == y.Width && len(vars) <= 6 {
				add(smt.Sub(x, y), x.Signed, func(point []int64) int64 { return point[i] - point[j] })
				for k, z := range vars {
					if k != i && k != j && z.Width == x.Width {
						add(smt.Sub(smt.Add(x, y), z), x.Signed, func(point []int64) int64 { return point[i] + point[j] - point[k] })
					}
				}
			}
		}
	}
	return found
}
