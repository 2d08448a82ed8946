package smt

import "slices"

// Walk visits each part of the terms once, and its arguments before it.
func Walk(visit func(*Term), terms ...*Term) {
	seen := map[*Term]bool{}
	var walk func(...*Term)
	walk = func(terms ...*Term) {
		for _, t := range terms {
			if !seen[t] {
				seen[t] = true
				walk(t.Args...)
				visit(t)
			}
		}
	}
	walk(terms...)
}

func collect(wanted func(*Term) bool, terms []*Term) (found []*Term) {
	Walk(func(t *Term) {
		if wanted(t) {
			found = append(found, t)
		}
	}, terms...)
	return found
}

// Vars returns the variables of the terms.
func Vars(terms ...*Term) []*Term { return collect(func(t *Term) bool { return t.Op == OpVar }, terms) }

// Atoms returns the comparisons and the boolean variables in the terms.
func Atoms(terms ...*Term) []*Term { return collect((*Term).isAtom, terms) }

func (t *Term) isAtom() bool { return t.isComparison() || t.Op == OpVar && t.Width == 0 }

func (t *Term) isComparison() bool { return t.Op == OpEq || t.Op == OpULess || t.Op == OpSLess }

// Size counts the distinct parts of the terms.
func Size(terms ...*Term) (n int) {
	Walk(func(*Term) { n++ }, terms...)
	return n
}

// A Substitution replaces terms, all at once. It remembers its results, so it must not be
// changed once it has been applied.
type Substitution map[*Term]*Term

// Bind returns the substitution of values for variables.
func Bind(vars, values []*Term) Substitution {
	s := Substitution{}
	for i, v := range vars {
		s[v] = values[i]
	}
	return s
}

// Apply returns the term with the replacements made.
func (s Substitution) Apply(t *Term) *Term {
	if result, ok := s[t]; ok {
		return result
	}
	if len(t.Args) == 0 {
		return t
	}
	switch args := s.All(t.Args); {
	case slices.Equal(args, t.Args):
		s[t] = t
	case t.Op == OpSum:
		s[t] = Sum(t.Width, t.Value, t.Factors, args)
	default:
		s[t] = rebuild(t.Op, t.Width, args...)
	}
	return s[t]
}

// All applies the substitution to each term.
func (s Substitution) All(terms []*Term) []*Term {
	results := make([]*Term, len(terms))
	for i, t := range terms {
		results[i] = s.Apply(t)
	}
	return results
}

func rebuild(op Op, width int, args ...*Term) *Term {
	switch op {
	case OpNot:
		return Not(args[0])
	case OpAnd:
		return And(args...)
	case OpIte:
		return Ite(args[0], args[1], args[2])
	case OpEq:
		return Eq(args[0], args[1])
	case OpULess, OpSLess:
		return Less(args[0], args[1], op == OpSLess)
	case OpZeroExtend, OpSignExtend, OpTruncate:
		return Resize(args[0], width, op == OpSignExtend)
	}
	return Binary(op, args[0], args[1])
}

// Cases lifts each [Ite] above the sums and comparisons, where that gives at most so many cases.
// Terms then cancel that did not before: ite(c, x+1, x) - x becomes ite(c, 1, 0).
func Cases(t *Term, most int) *Term {
	if t.Width == 0 && !t.isComparison() {
		s := Substitution{}
		for _, atom := range Atoms(t) {
			if atom.isComparison() {
				s[atom] = Cases(atom, most)
			}
		}
		return s.Apply(t)
	}
	var split func(t *Term) *Term
	split = func(t *Term) *Term {
		c := firstChoice(t, 4)
		if c == nil || most <= 0 {
			return t
		}
		most--
		return Ite(c, split(Substitution{c: True}.Apply(t)), split(Substitution{c: False}.Apply(t)))
	}
	result := split(t)
	if most > 0 {
		return result
	}
	return t
}

// firstChoice returns the condition of a choice between integers near the top of a term, or nil.
func firstChoice(t *Term, depth int) *Term {
	if t.Op == OpIte {
		return t.Args[0]
	}
	for _, arg := range t.Args {
		if depth > 0 && arg.Width > 0 {
			if c := firstChoice(arg, depth-1); c != nil {
				return c
			}
		}
	}
	return nil
}

// Solved returns the term to which a variable must be equal for a and b to be equal. It is nil
// unless the variable occurs in a - b only by being added or subtracted once.
func Solved(v, a, b *Term) *Term {
	if a.Width != v.Width {
		return nil
	}
	d := Sub(a, b)
	for _, t := range []*Term{Sub(v, d), Add(v, d)} {
		if !slices.Contains(Vars(t), v) {
			return t
		}
	}
	return nil
}

// Implicant returns literals without choices in them that hold in a model of a formula, and
// together imply the formula.
func Implicant(f *Term, m Model) (literals []*Term) {
	value, resolved, seen := m.evaluator(), Substitution{}, map[*Term]bool{}
	var explain func(f *Term)
	var resolve func(t *Term) *Term
	resolve = func(t *Term) *Term {
		if _, ok := resolved[t]; !ok && t.Op == OpIte {
			explain(t.Args[0])
			resolved[t] = resolve(t.Args[2-value(t.Args[0])])
		} else if !ok {
			for _, arg := range t.Args {
				resolve(arg)
			}
		}
		return resolved.Apply(t)
	}
	explain = func(f *Term) {
		if seen[f] {
			return
		}
		seen[f] = true
		switch {
		case f.isAtom():
			literal := resolve(f)
			if value(f) == 0 {
				literal = Not(literal)
			}
			literals = append(literals, literal)
		case f.Op == OpIte:
			explain(f.Args[0])
			explain(f.Args[2-value(f.Args[0])])
		case f.Op == OpAnd && value(f) == 0:
			explain(f.Args[slices.IndexFunc(f.Args, func(arg *Term) bool { return value(arg) == 0 })])
		default:
			for _, arg := range f.Args {
				explain(arg)
			}
		}
	}
	explain(f)
	return Conjuncts(And(literals...))
}
