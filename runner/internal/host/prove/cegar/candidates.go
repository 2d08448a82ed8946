package cegar

import (
	"cmp"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A candidate is an atom that an invariant may use. The cheaper, the likelier it is to generalise.
type candidate struct {
	formula *smt.Term
	cost    int
}

// The costs, by where a candidate comes from.
const (
	relationCost = iota // an equation that all the samples obey
	testCost            // a test in the code
	derivedCost         // one that has been moved along an edge
	orderCost           // two variables compared
	boundCost           // a variable compared with a constant of the code
	rareCost     = boundCost + 3
)

// The limits on candidates.
const (
	mostConstants = 24
	mostTests     = 100 // and as many derived ones
	largestAtom   = 40
	mostPaired    = 12 // variables
	mostAtoms     = 2500
)

type pool struct {
	atoms []candidate
	seen  map[*smt.Term]bool
}

func (p *pool) add(cost int, formulas ...*smt.Term) {
	for _, f := range formulas {
		if !f.IsConst() && !p.seen[f] && len(p.atoms) < mostAtoms {
			p.seen[f] = true
			p.atoms = append(p.atoms, candidate{f, cost})
		}
	}
}

func (p *pool) formulas() (formulas []*smt.Term) {
	for _, c := range p.atoms {
		formulas = append(formulas, c.formula)
	}
	return formulas
}

func (g *guesser) findConstants() {
	g.constants = []int64{0, 1}
	var guards, all []*smt.Term
	for _, l := range g.Locations {
		for _, e := range l.Edges {
			guards, all = append(guards, e.Guard), append(all, e.Next...)
		}
	}
	// The bounds in comparisons come first, since an index is tested against every number.
	for _, wanted := range []func(t *smt.Term) bool{
		func(t *smt.Term) bool { return t.Op == smt.OpULess || t.Op == smt.OpSLess },
		func(t *smt.Term) bool { return t.Op != smt.OpEq },
		func(*smt.Term) bool { return true },
	} {
		smt.Walk(func(t *smt.Term) {
			for _, c := range append([]*smt.Term{t}, t.Args...) {
				if c.Width == 0 || !wanted(t) || !c.IsConst() && c.Op != smt.OpSum || c == t && c.IsConst() && !slices.Contains(all, c) {
					continue
				}
				for _, n := range []int64{smt.Signed(c.Width, c.Value), int64(c.Value)} {
					if len(g.constants) < mostConstants && !slices.Contains(g.constants, n) {
						g.constants = append(g.constants, n)
					}
				}
			}
		}, slices.Concat(guards, all)...)
	}
	slices.Sort(g.constants)
}

// admit adds the small atoms of f that are over the site's variables to a list.
func (s *site) admit(list *[]*smt.Term, f *smt.Term) {
	for _, atom := range smt.Atoms(smt.Cases(f, 70), f) {
		if len(*list) < mostTests && smt.Size(atom) <= largestAtom && len(foreign(atom, s.Location)) == 0 && !slices.Contains(s.tests, atom) && !slices.Contains(*list, atom) {
			*list = append(*list, atom)
		}
	}
}

func (g *guesser) findTests() {
	for _, l := range g.Locations {
		s := g.sites[l]
		for _, e := range l.Edges {
			s.admit(&s.tests, e.Guard)
		}
		for _, t := range slices.Concat(l.Vars, l.Terms()) {
			for _, atom := range smt.Atoms(t) {
				if len(s.tests) < mostTests {
					s.admit(&s.tests, atom)
				}
			}
		}
	}
	for range 2 {
		for _, l := range g.Locations {
			for _, e := range l.Edges {
				if e.To != nil && e.To != l {
					g.sites[e.To].inherit(g.sites[l], e)
				}
			}
		}
		for _, l := range slices.Backward(g.Locations) {
			for _, e := range l.Edges {
				if from, to := g.sites[l], g.sites[e.To]; to != nil {
					for _, atom := range slices.Concat(to.tests, to.derived) {
						if len(from.derived) < mostTests {
							from.admit(&from.derived, e.Before(atom))
						}
					}
				}
			}
		}
	}
}

// inherit carries the atoms of an edge's source forward to its target, where their values survive
// the edge. It also adds an equation for each variable that the edge computes from others.
func (s *site) inherit(from *site, e *flow.Edge) {
	carried := smt.Substitution{}
	for i, next := range slices.Backward(e.Next) {
		if !next.IsConst() {
			carried[next] = s.Vars[i]
		}
	}
	var kept func(t *smt.Term) bool
	kept = func(t *smt.Term) bool {
		return slices.Contains(e.Next, t) || t.Op != smt.OpVar && !slices.ContainsFunc(t.Args, func(arg *smt.Term) bool { return !kept(arg) })
	}
	for _, atom := range slices.Concat(smt.Atoms(e.Guard), from.tests, from.derived) {
		if smt.Size(atom) <= largestAtom/2 && kept(atom) {
			s.admit(&s.derived, carried.Apply(atom))
		}
	}
	copied := smt.Substitution{}
	for i, next := range slices.Backward(e.Next) {
		if next.Op == smt.OpVar {
			copied[next] = s.Vars[i]
		}
	}
	for i, next := range e.Next {
		if len(next.Args) > 0 && smt.Size(next) <= largestAtom/2 && !slices.ContainsFunc(smt.Vars(next), func(v *smt.Term) bool { return !slices.Contains(e.Next, v) }) {
			definition := smt.Eq(s.Vars[i], copied.Apply(next))
			if len(s.derived) < mostTests {
				s.derived = append(s.derived, definition)
			}
		}
	}
}

// candidates returns the atoms for a location, the cheapest first.
func (g *guesser) candidates(l *flow.Location) *pool {
	g.prepare()
	s, p := g.sites[l], &pool{seen: map[*smt.Term]bool{}}
	var rows [][]uint64
	for _, v := range s.visits {
		rows = append(rows, v.state)
	}
	p.add(relationCost, relations(l.Vars, rows, 1<<20)...)
	p.add(testCost, s.tests...)
	for _, atom := range s.tests {
		p.add(testCost, variants(atom)...)
	}
	var early [][]uint64 // in which nothing has wrapped around
	for _, v := range s.visits {
		if v.depth < 10 && !slices.ContainsFunc(v.state, func(value uint64) bool { return value > 100 }) {
			early = append(early, v.state)
		}
	}
	p.add(derivedCost, relations(l.Vars, early, 100)...)
	p.add(derivedCost, products(l.Vars, early)...)
	p.add(derivedCost, congruences(l.Vars, rows)...)
	p.add(derivedCost, s.derived...)
	for _, mode := range s.modes(rows) {
		p.add(derivedCost, relations(l.Vars, mode, 16)...)
		p.add(rareCost, congruences(l.Vars, mode)...)
	}
	for _, atom := range s.derived {
		p.add(orderCost, variants(atom)...)
	}
	g.addTemplates(p, l, rows)
	if shift := s.counterShift(rows); shift != nil && g.effort <= 2 {
		p.atoms = slices.DeleteFunc(p.atoms, func(c candidate) bool { return c.cost > testCost && shift.Apply(c.formula) != c.formula })
	}
	slices.SortStableFunc(p.atoms, func(a, b candidate) int { return a.cost - b.cost })
	return p
}

// counterShift returns the substitution that adds 1 to every counter, if it changes none of the
// code's tests, as with head and tail of a ring. Such counters may wrap around although no sample
// shows it, so only candidates that the shift leaves alone, such as head-tail < 4, are worth trying.
func (s *site) counterShift(rows [][]uint64) smt.Substitution {
	shift, counters := smt.Substitution{}, 0
	for i, column := range tabulate(s.Vars, s.Vars, rows) {
		v := s.Vars[i]
		if len(slices.Compact(slices.Sorted(slices.Values(column)))) > 8 {
			shift[v] = smt.Offset(v, 1)
			counters++
		}
	}
	if counters < 2 || slices.ContainsFunc(s.tests, func(atom *smt.Term) bool { return smt.Cases(atom, 70) == atom && shift.Apply(atom) != atom }) {
		return nil
	}
	return shift
}

// variants returns the other comparisons of the same two terms.
func variants(atom *smt.Term) []*smt.Term {
	if len(atom.Args) != 2 || atom.Args[0].Width == 0 {
		return nil
	}
	vars := smt.Vars(atom)
	signed := atom.Op == smt.OpSLess || atom.Op == smt.OpEq && slices.ContainsFunc(vars, func(v *smt.Term) bool { return v.Signed })
	return comparisons(atom.Args[0], atom.Args[1], signed)
}

func comparisons(a, b *smt.Term, signed bool) []*smt.Term {
	return []*smt.Term{smt.Eq(a, b), smt.Less(a, b, signed), smt.Less(b, a, signed)}
}

// modes splits the rows by each variable that takes few values, and by each of the first tests.
func (s *site) modes(rows [][]uint64) (modes [][][]uint64) {
	by := slices.Concat(s.Vars[:min(len(s.Vars), mostPaired)], s.tests[:min(len(s.tests), 8)])
	for _, column := range tabulate(s.Vars, by, rows) {
		values := slices.Compact(slices.Sorted(slices.Values(column)))
		if len(values) < 2 || len(values) > 6 {
			continue
		}
		for _, value := range values {
			var mode [][]uint64
			for i, row := range rows {
				if column[i] == value {
					mode = append(mode, row)
				}
			}
			modes = append(modes, mode)
		}
	}
	return modes
}

// tabulate returns the values of each term in the rows.
func tabulate(vars, terms []*smt.Term, rows [][]uint64) [][]uint64 {
	circuit, columns := smt.Compile(vars, terms...), make([][]uint64, len(terms))
	slots := circuit.Slots(terms...)
	for _, row := range rows {
		copy(circuit.Memory, row)
		circuit.Run()
		for i, slot := range slots {
			columns[i] = append(columns[i], circuit.Memory[slot])
		}
	}
	return columns
}

func (g *guesser) addTemplates(p *pool, l *flow.Location, rows [][]uint64) {
	ints := slices.DeleteFunc(slices.Clone(l.Vars), func(v *smt.Term) bool { return v.Width == 0 })
	for _, v := range ints {
		p.add(orderCost, comparisons(v, smt.Const(v.Width, 0), v.Signed)...)
	}
	// Of many variables, those that are no elements of arrays are compared with the rest.
	paired := slices.Clone(ints)
	if len(paired) > mostPaired {
		paired = slices.DeleteFunc(paired, isElement)
		paired = paired[:min(len(paired), mostPaired)]
	}
	for _, x := range paired {
		for _, y := range ints[:min(len(ints), 80)] {
			a, b := widen(x, y)
			if x != y {
				p.add(orderCost, comparisons(a, b, x.Signed && y.Signed || x.Signed && x.Width > y.Width || y.Signed && y.Width > x.Width)...)
			}
		}
	}
	columns := tabulate(l.Vars, ints, rows)
	for i, v := range ints {
		g.addBounds(p, boundCost, v, v.Signed, columns[i], len(ints) <= mostPaired || !isElement(v))
	}
	if len(paired) > 8 {
		return
	}
	for i, x := range paired {
		for _, y := range paired[:i] {
			if x.Width != y.Width {
				continue
			}
			mixed := []*smt.Term{smt.Sub(x, y), smt.Sub(y, x), smt.Add(x, y)}
			for j, column := range tabulate(l.Vars, mixed, rows) {
				g.addBounds(p, rareCost, mixed[j], x.Signed, column, false)
				for _, z := range paired {
					if z != x && z != y && z.Width == x.Width && len(paired) <= 6 {
						p.add(rareCost, smt.Less(z, mixed[j], x.Signed), smt.Less(mixed[j], z, x.Signed))
					}
				}
			}
		}
	}
	// A sum that grows by at most so much in each iteration of a loop.
	for _, x := range paired {
		for _, y := range paired {
			for _, k := range append([]int64{255}, g.constants...) {
				a, b := widen(x, y)
				if x != y && k > 1 && k < 1<<20 && len(paired) <= 4 {
					p.add(rareCost, smt.Less(smt.Binary(smt.OpMul, b, smt.Const(b.Width, uint64(k))), a, x.Signed))
				}
			}
		}
	}
}

func isElement(v *smt.Term) bool { return slices.Contains([]byte(v.Name), '[') }

func widen(x, y *smt.Term) (a, b *smt.Term) {
	width := max(x.Width, y.Width)
	return smt.Resize(x, width, x.Signed), smt.Resize(y, width, y.Signed)
}

// addBounds compares a term with constants, the tightest bounds first. Unless all are wanted, it
// takes only the nearest that the term's sample values obey.
func (g *guesser) addBounds(p *pool, cost int, t *smt.Term, signed bool, samples []uint64, all bool) {
	order := func(a, b uint64) int {
		if signed {
			a, b = a^1<<(t.Width-1), b^1<<(t.Width-1)
		}
		return cmp.Compare(a, b)
	}
	var values []uint64
	for _, c := range g.constants {
		for _, near := range []int64{c - 1, c, c + 1} {
			values = append(values, uint64(near)&smt.Mask(t.Width))
		}
	}
	low, high := uint64(0), uint64(0)
	if len(samples) > 0 {
		low, high = slices.MinFunc(samples, order), slices.MaxFunc(samples, order)
	}
	if (high-low)&smt.Mask(t.Width) < 64 {
		values = append(values, low, high)
	}
	slices.SortFunc(values, order)
	values = slices.Compact(values)
	const nearest = 4
	for n, i := 0, 0; i < len(values); i++ {
		if all || order(values[i], high) >= 0 && n < nearest {
			p.add(cost, smt.Less(smt.Const(t.Width, values[i]), t, signed))
			n++
		}
	}
	for n, i := 0, len(values)-1; i >= 0; i-- {
		if all || order(values[i], low) <= 0 && n < nearest {
			p.add(cost, smt.Less(t, smt.Const(t.Width, values[i]), signed))
			n++
		}
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(samples))); len(distinct) <= 8 {
		for _, value := range distinct {
			p.add(min(cost, boundCost), smt.Eq(t, smt.Const(t.Width, value)))
		}
	}
}
