// Package smt has formulas over booleans and machine integers, and asks Z3 about them.
//
// The constructors simplify, and hash-cons: terms of one structure are one pointer. Sums are
// kept in a normal form, so that a step which preserves a linear equation gives that very equation.
package smt

import (
	"encoding/binary"
	"slices"
	"sync"
)

// An Op is the operator at the top of a term.
type Op uint8

// The operators. Those on integers mean what they do in SMT-LIB.
const (
	OpConst Op = iota
	OpVar
	OpNot
	OpAnd
	OpIte
	OpEq
	OpULess
	OpSLess
	OpSum
	OpMul
	OpUDiv
	OpURem
	OpSDiv
	OpSRem
	OpBitAnd
	OpBitOr
	OpBitXor
	OpShl
	OpLShr
	OpAShr
	OpZeroExtend
	OpSignExtend
	OpTruncate
)

// A Term is a formula, or an integer of up to 64 bits. It never changes.
type Term struct {
	Op    Op
	Width int // 0 for a formula
	Args  []*Term
	// Value is that of a constant, or what a sum adds to its Args, each times its factor.
	Value   uint64
	Factors []uint64
	// Name and Signed say how a variable is shown.
	Name   string
	Signed bool

	id int
}

var table = struct {
	sync.Mutex
	terms map[string]*Term
	count int
}{terms: map[string]*Term{}}

func intern(t Term) *Term {
	key := binary.AppendUvarint(append(make([]byte, 0, 64), byte(t.Op), byte(t.Width)), t.Value)
	for _, arg := range t.Args {
		key = binary.AppendUvarint(key, uint64(arg.id))
	}
	for _, factor := range t.Factors {
		key = binary.AppendUvarint(key, factor)
	}
	table.Lock()
	defer table.Unlock()
	if old := table.terms[string(key)]; old != nil {
		return old
	}
	table.count++
	made := t
	made.id = table.count
	if t.Op != OpVar {
		table.terms[string(key)] = &made
	}
	return &made
}

func byAge(a, b *Term) int { return a.id - b.id }

// The constant formulas.
var (
	False = Const(0, 0)
	True  = Const(0, 1)
)

// Var returns a new variable.
func Var(name string, width int, signed bool) *Term {
	return intern(Term{Op: OpVar, Width: width, Name: name, Signed: signed})
}

// Const returns the low bits of a value.
func Const(width int, value uint64) *Term {
	return intern(Term{Op: OpConst, Width: width, Value: value & Mask(width)})
}

// Mask returns the largest unsigned value of a width.
func Mask(width int) uint64 { return ^uint64(0) >> (64 - max(width, 1)) }

// Signed reads the low bits of a value as two's complement.
func Signed(width int, value uint64) int64 { return int64(value<<(64-width)) >> (64 - width) }

// IsConst reports whether the term is a constant.
func (t *Term) IsConst() bool { return t.Op == OpConst }

// Not negates a formula.
func Not(f *Term) *Term {
	switch f.Op {
	case OpConst:
		return Const(0, f.Value^1)
	case OpNot:
		return f.Args[0]
	}
	return intern(Term{Op: OpNot, Args: []*Term{f}})
}

// Conjuncts returns the formulas of which f is the conjunction.
func Conjuncts(f *Term) []*Term {
	switch {
	case f == True:
		return nil
	case f.Op == OpAnd:
		return slices.Clip(f.Args)
	}
	return []*Term{f}
}

// And returns a conjunction.
func And(formulas ...*Term) *Term {
	var args []*Term
	for _, f := range formulas {
		args = append(args, Conjuncts(f)...)
	}
	slices.SortFunc(args, byAge)
	args = slices.Compact(args)
	has := func(f *Term) bool {
		_, ok := slices.BinarySearchFunc(args, f, byAge)
		return ok
	}
	for _, f := range args {
		if f == False || f.Op == OpNot && !slices.ContainsFunc(Conjuncts(f.Args[0]), func(g *Term) bool { return !has(g) }) {
			return False
		}
	}
	switch len(args) {
	case 0:
		return True
	case 1:
		return args[0]
	}
	return intern(Term{Op: OpAnd, Args: args})
}

// Or returns a disjunction.
func Or(formulas ...*Term) *Term {
	negated := make([]*Term, len(formulas))
	for i, f := range formulas {
		negated[i] = Not(f)
	}
	return Not(And(negated...))
}

// Ite returns a if the condition holds, and else b.
func Ite(condition, a, b *Term) *Term {
	if condition.Op == OpNot {
		condition, a, b = condition.Args[0], b, a
	}
	a, b = a.given(condition, 1), b.given(condition, 2)
	switch {
	case condition == True || a == b:
		return a
	case condition == False:
		return b
	case a == True || a == condition:
		return Or(condition, b)
	case a == False:
		return And(Not(condition), b)
	case b == True:
		return Or(Not(condition), a)
	case b == False || b == condition:
		return And(condition, a)
	}
	return intern(Term{Op: OpIte, Width: a.Width, Args: []*Term{condition, a, b}})
}

// given returns one branch of a term that chooses by the condition, and any other term as it is.
func (t *Term) given(condition *Term, branch int) *Term {
	if t.Op == OpIte && t.Args[0] == condition {
		return t.Args[branch]
	}
	return t
}

// Eq says that two formulas, or two integers, are equal.
func Eq(a, b *Term) *Term {
	if a.Width == 0 {
		if a == b {
			return True
		}
		return Ite(a, b, Not(b))
	}
	d := Sub(a, b).linear()
	if len(d.terms) == 0 {
		return truth(d.constant == 0)
	}
	if Signed(d.width, d.factors[0]) < 0 {
		d = linear{width: d.width}.plus(d, Mask(d.width))
	}
	left, right := linear{width: d.width}, linear{width: d.width, constant: -d.constant}
	for i, t := range d.terms {
		if i == 0 || Signed(d.width, d.factors[i]) > 0 {
			left = left.plus(t.linear(), d.factors[i])
		} else {
			right = right.plus(t.linear(), -d.factors[i])
		}
	}
	return compare(OpEq, left.term(), right.term())
}

// Less says that a is less than b.
func Less(a, b *Term, signed bool) *Term {
	op, least := OpULess, uint64(0)
	if signed {
		op, least = OpSLess, 1<<(a.Width-1)
	}
	if a == b || b == Const(a.Width, least) || a == Const(a.Width, least-1) {
		return False
	}
	return compare(op, a, b)
}

func compare(op Op, a, b *Term) *Term {
	switch {
	case a.IsConst() && b.IsConst():
		return Const(0, apply(op, a.Width, a.Value, b.Value))
	case a.choosesConstant() && b.IsConst():
		return Ite(a.Args[0], rebuild(op, 0, a.Args[1], b), rebuild(op, 0, a.Args[2], b))
	case b.choosesConstant() && a.IsConst():
		return Ite(b.Args[0], rebuild(op, 0, a, b.Args[1]), rebuild(op, 0, a, b.Args[2]))
	}
	return intern(Term{Op: op, Args: []*Term{a, b}})
}

func (t *Term) choosesConstant() bool {
	return t.Op == OpIte && t.Args[1].IsConst() && t.Args[2].IsConst()
}

func truth(b bool) *Term {
	if b {
		return True
	}
	return False
}
