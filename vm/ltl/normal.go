package ltl

import (
	"fmt"
	"slices"
)

// A term is a simplified formula in negation normal form. Equal terms are one pointer.
type term struct {
	id    int
	shape shape
	guard guard   // of a test
	args  []*term // those of a conjunction or disjunction are sorted by id
}

type shape uint8

const (
	test shape = iota // of the current letter
	conjunction
	disjunction
	next
	until
	release // its second operand holds up to and including a position where the first does, or for ever
)

// A normaliser makes terms.
type normaliser struct {
	*diagram
	letters
	terms  map[string]*term
	normal map[signed]*term
}

type signed struct {
	*Formula
	positive bool
}

func (n *normaliser) term(s shape, g guard, args ...*term) *term {
	n.spend()
	key := fmt.Append(nil, s, g)
	for _, a := range args {
		key = fmt.Append(key, " ", a.id)
	}
	t := n.terms[string(key)]
	if t == nil {
		t = &term{len(n.terms), s, g, args}
		n.terms[string(key)] = t
	}
	return t
}

func (n *normaliser) test(g guard) *term { return n.term(test, g) }

func (t *term) is(g guard) bool  { return t.shape == test && t.guard == g }
func (t *term) isConstant() bool { return t.is(always) || t.is(never) }

// isUnary reports whether a term is <>f, for the shape until, or []f, for release.
func (t *term) isUnary(s shape) bool { return t.shape == s && t.args[0].isConstant() }

// operands returns the operands of a conjunction or disjunction. Any other term is its only one.
func (t *term) operands(s shape) []*term {
	if t.shape == s {
		return t.args
	}
	return []*term{t}
}

// normalise returns the term for f or, if positive is false, for its negation.
func (n *normaliser) normalise(f *Formula, positive bool) *term {
	t := n.normal[signed{f, positive}]
	if t == nil {
		t = n.rewrite(f, positive)
		n.normal[signed{f, positive}] = t
	}
	return t
}

func (n *normaliser) rewrite(f *Formula, positive bool) *term {
	and, or, u, r, yes, no := conjunction, disjunction, until, release, always, never
	if !positive {
		and, or, u, r, yes, no = or, and, r, u, no, yes
	}
	same := func(g *Formula) *term { return n.normalise(g, positive) }
	opposite := func(g *Formula) *term { return n.normalise(g, !positive) }
	switch f.Op {
	case OpTrue:
		return n.test(yes)
	case OpFalse:
		return n.test(no)
	case OpAtom:
		t := n.test(n.choose(n.of(n.diagram, f.Atom), yes, no))
		if f.Atom.Kind == PropositionAtom || f.Atom.Kind == StateAtom {
			return n.next(t)
		}
		return t
	case OpNot:
		return opposite(f.Left)
	case OpNext:
		return n.next(same(f.Left))
	case OpAlways:
		return n.temporal(r, n.test(no), same(f.Left))
	case OpEventually:
		return n.temporal(u, n.test(yes), same(f.Left))
	case OpAnd:
		return n.join(and, same(f.Left), same(f.Right))
	case OpOr:
		return n.join(or, same(f.Left), same(f.Right))
	case OpImplies:
		return n.join(or, opposite(f.Left), same(f.Right))
	case OpIff:
		return n.join(disjunction,
			n.join(conjunction, n.normalise(f.Left, true), same(f.Right)),
			n.join(conjunction, n.normalise(f.Left, false), opposite(f.Right)))
	case OpUntil:
		return n.temporal(u, same(f.Left), same(f.Right))
	}
	return n.temporal(r, same(f.Right), n.join(or, same(f.Left), same(f.Right)))
}

func (n *normaliser) next(t *term) *term {
	if t.isConstant() {
		return t
	}
	return n.term(next, never, t)
}

// temporal makes an until or a release. It moves X outwards, where it costs just one state.
func (n *normaliser) temporal(s shape, left, right *term) *term {
	dual, needless := release, never
	if s == release {
		dual, needless = until, always
	}
	switch {
	case right.isConstant() || left == right || left.is(needless) || right.isUnary(s):
		return right
	case right.isUnary(dual) && right.args[1].isUnary(s): // []<>f and <>[]f are the same at all positions
		return right
	case right.shape == next && left.isConstant():
		return n.next(n.temporal(s, left, right.args[0]))
	case right.shape == next && left.shape == next:
		return n.next(n.temporal(s, left.args[0], right.args[0]))
	}
	return n.term(s, never, left, right)
}

// join makes a conjunction or a disjunction. It has at most one test and one X, and one [] or <>
// respectively, so that a search waits in a single state for any of many things to go wrong.
func (n *normaliser) join(s shape, terms ...*term) *term {
	unit, zero, merge, spreads := always, never, n.both, release
	if s == disjunction {
		unit, zero, merge, spreads = never, always, n.either, until
	}
	var args, nexts, bodies []*term
	now := unit
	for _, t := range terms {
		for _, t := range t.operands(s) {
			switch {
			case t.shape == test:
				now = merge(now, t.guard)
			case t.shape == next:
				nexts = append(nexts, t.args[0])
			case t.isUnary(spreads):
				bodies = append(bodies, t.args[1])
			default:
				args = append(args, t)
			}
		}
	}
	args = append(args, n.test(now))
	if nexts != nil {
		args = append(args, n.next(n.join(s, nexts...)))
	}
	if bodies != nil {
		args = append(args, n.temporal(spreads, n.test(zero), n.join(s, bodies...)))
	}
	// f adds nothing to a conjunction with []f or g R f, nor to a disjunction with <>f or g U f.
	needless := map[*term]bool{n.test(unit): true}
	for _, t := range args {
		if t.is(zero) {
			return t
		}
		if t.shape == spreads {
			for _, inner := range t.args[1].operands(s) {
				needless[inner] = true
			}
		}
	}
	args = slices.DeleteFunc(args, func(t *term) bool { return needless[t] })
	slices.SortFunc(args, func(t, u *term) int { return t.id - u.id })
	switch args = slices.Compact(args); len(args) {
	case 0:
		return n.test(unit)
	case 1:
		return args[0]
	}
	return n.term(s, never, args...)
}
