package tck

import (
	"maps"
	"slices"

	"github.com/proviso-go/proviso/vm/timed"
)

// This file reads guards, invariants and statements.

// A term is an expression, its place, and the first clock in it, if it has one.
type term struct {
	*timed.Expr
	at, height int
	clock      *timed.Expr
}

var (
	comparisons = []timed.Op{timed.Equal, timed.Unequal, timed.AtMost, timed.AtLeast, timed.Less, timed.Greater}
	mirrored    = map[timed.Op]timed.Op{timed.Less: timed.Greater, timed.AtMost: timed.AtLeast, timed.Equal: timed.Equal, timed.AtLeast: timed.AtMost, timed.Greater: timed.Less}
)

func isTest(t term) bool { return t.Op == timed.And || t.Op == timed.Not || t.Op.Compares() }

func (r *reader) nest() func() {
	r.depth++
	if r.depth > 4*maxDepth {
		r.fail(r.at, "this is nested more than %d deep", maxDepth)
	}
	return func() { r.depth-- }
}

func (r *reader) combine(op timed.Op, at int, operands ...term) term {
	t := term{Expr: &timed.Expr{Op: op}, at: at}
	fields := []**timed.Expr{&t.X, &t.Y, &t.Z}
	for i, o := range operands {
		if op != timed.And && op != timed.Not && (op != timed.Choose || i > 0) {
			r.numeric(o)
		}
		*fields[i] = o.Expr
		t.height = max(t.height, o.height+1)
		if t.clock == nil {
			t.clock = o.clock
		}
	}
	if t.height > maxDepth {
		r.fail(at, "this expression has more than %d levels", maxDepth)
	}
	return t
}

// condition reads a guard or an invariant, which may be empty.
func (r *reader) condition() (tests timed.Condition) {
	if r.skip(true) == r.end {
		return nil
	}
	var flatten func(e *timed.Expr)
	flatten = func(e *timed.Expr) {
		if e.Op == timed.And {
			flatten(e.X)
			flatten(e.Y)
		} else {
			tests = append(tests, e)
		}
	}
	flatten(r.test(r.conjunction()).Expr)
	return tests
}

// test checks that a term's clocks are all compared.
func (r *reader) test(t term) term {
	if !isTest(t) {
		r.integral(t)
	}
	return t
}

// numeric checks that a term is no test.
func (r *reader) numeric(t term) *timed.Expr {
	if isTest(t) {
		r.fail(t.at, "%s is a test, where a number is needed", t)
	}
	return t.Expr
}

// integral checks that a term has no clock.
func (r *reader) integral(t term) term {
	if t.clock != nil {
		r.fail(t.at, "clock %s cannot stand here: a guard or invariant may compare it with a number, outside ! and if", t.clock)
	}
	return t
}

func (r *reader) conjunction() term {
	t := r.negation()
	for r.accept("&&") {
		t = r.combine(timed.And, t.at, r.test(t), r.test(r.negation()))
	}
	at := r.at
	if r.accept("||") {
		r.fail(at, "the format has no ||; write an edge for each case")
	}
	return t
}

func (r *reader) negation() term {
	defer r.nest()()
	at := r.skip(true)
	if r.accept("!") {
		return r.combine(timed.Not, at, r.integral(r.negation()))
	}
	left := r.sum()
	op, ok := r.operator(comparisons...)
	if !ok {
		return left
	}
	middle := r.sum()
	t := r.compare(op, left, middle)
	if op == timed.Less || op == timed.AtMost {
		if op, ok := r.operator(timed.AtMost, timed.Less); ok {
			return r.combine(timed.And, t.at, t, r.compare(op, middle, r.sum()))
		}
	}
	return t
}

// compare returns a comparison, turned round if need be so that its clock is on the left.
func (r *reader) compare(op timed.Op, left, right term) term {
	at := left.at
	difference := func(t term) bool { return t.Op == timed.Subtract && t.X.IsClock() && t.Y.IsClock() }
	switch {
	case left.clock == nil && right.clock == nil:
	case left.clock != nil && right.clock != nil, difference(left), difference(right):
		r.fail(at, "a diagonal guard, which compares two clocks, is not supported")
	case op == timed.Unequal:
		r.fail(at, "a clock cannot be compared by !=; write an edge for < and one for >")
	case right.IsClock():
		op, left, right = mirrored[op], right, left
	case !left.IsClock():
		r.fail(at, "a clock must stand alone on its side of a comparison")
	}
	return r.combine(op, at, left, right)
}

func (r *reader) operator(ops ...timed.Op) (timed.Op, bool) {
	i := slices.IndexFunc(ops, func(op timed.Op) bool { return r.accept(op.String()) })
	return ops[max(i, 0)], i >= 0
}

func (r *reader) sum() term { return r.chain(r.product, timed.Add, timed.Subtract) }

func (r *reader) product() term {
	return r.chain(r.factor, timed.Multiply, timed.Divide, timed.Remainder)
}

func (r *reader) chain(operand func() term, ops ...timed.Op) term {
	t := operand()
	for op, ok := r.operator(ops...); ok; op, ok = r.operator(ops...) {
		t = r.combine(op, t.at, t, operand())
	}
	return t
}

func (r *reader) factor() term {
	defer r.nest()()
	at := r.skip(true)
	word := r.peekWord()
	switch {
	case word != "" && isDigit(word[0]):
		return term{Expr: timed.Number(r.integer()), at: at}
	case word != "":
		return r.element()
	case r.accept("-"):
		return r.combine(timed.Negate, at, r.factor())
	case !r.accept("("):
		r.expected("a number or a variable")
	}
	var t term
	if r.acceptWord("if") {
		test := r.conjunction()
		r.expectWord("then")
		then := r.sum()
		r.expectWord("else")
		t = r.integral(r.combine(timed.Choose, at, test, then, r.sum()))
	} else {
		t = r.conjunction()
	}
	r.expect(")")
	return t
}

func (r *reader) element() term {
	at := r.skip(true)
	v := r.locals[r.peekWord()]
	if v == nil {
		v = lookUp(r, r.variables, "variable")
	} else {
		r.name("")
	}
	t := term{Expr: &timed.Expr{Op: timed.Element}, at: at}
	if r.accept("[") {
		t = r.combine(timed.Element, at, r.integral(r.sum()))
		r.expect("]")
	} else if v.Size > 1 {
		r.fail(at, "%s is an array, and needs an index", v.Name)
	}
	t.Variable = v
	if v.Kind == timed.Clock {
		t.clock = t.Expr
	}
	return t
}

// value reads a term without clocks.
func (r *reader) value() *timed.Expr { return r.numeric(r.integral(r.sum())) }

// statements reads up to the end of the attribute or block.
func (r *reader) statements() (list []timed.Statement) {
	defer r.nest()()
	for {
		if !r.acceptWord("nop") {
			list = append(list, r.statement())
		}
		if !r.accept(";") || r.skip(true) == r.end || r.peekWord() == "end" || r.peekWord() == "else" {
			return list
		}
	}
}

// block reads statements whose local variables end with them.
func (r *reader) block() []timed.Statement {
	outer := r.edge.Locals
	list := r.statements()
	if r.edge.Locals > outer {
		maps.DeleteFunc(r.locals, func(_ string, v *timed.Variable) bool { return v.First >= outer })
	}
	return list
}

func (r *reader) statement() (s timed.Statement) {
	switch {
	case r.acceptWord("if"):
		s.Op, s.Value = timed.If, r.integral(r.conjunction()).Expr
		r.expectWord("then")
		s.Then = r.block()
		if r.acceptWord("else") {
			s.Else = r.block()
		}
		r.expectWord("end")
	case r.acceptWord("while"):
		s.Op, s.Value = timed.While, r.integral(r.conjunction()).Expr
		r.expectWord("do")
		s.Then = r.block()
		r.expectWord("end")
	case r.acceptWord("local"):
		return r.local()
	default:
		s.Op, s.Target = timed.Assign, r.element().Expr
		r.expect("=")
		if s.Target.IsClock() {
			s.From, s.Value = r.clockValue()
		} else {
			s.Value = r.value()
		}
	}
	return s
}

func (r *reader) local() timed.Statement {
	at := r.skip(true)
	v := &timed.Variable{Name: r.newVariable(), Kind: timed.Local, First: r.edge.Locals, Size: 1}
	s := timed.Statement{Op: timed.Declare, Target: &timed.Expr{Op: timed.Element, Variable: v}}
	if r.accept("=") {
		s.Value = r.value()
	} else if r.accept("[") {
		low, high := r.value().Range()
		r.expect("]")
		if low != high || low < 1 {
			r.fail(at, "the size of %s must be a constant, and at least 1", v.Name)
		}
		v.Size = int(low)
		s.Target.X = timed.Number(int(low))
	}
	if v.Size > maxIntegers-r.edge.Locals {
		r.fail(at, "the edge has more than %d local integers", maxIntegers)
	}
	r.edge.Locals = r.edge.Locals + v.Size
	r.locals[v.Name] = v
	r.wasLocal[v.Name] = true
	return s
}

// clockValue reads what is assigned to a clock: a number, a clock, or their sum.
func (r *reader) clockValue() (from, value *timed.Expr) {
	t := r.sum()
	clocks := 0
	var count func(e *timed.Expr)
	count = func(e *timed.Expr) {
		if e != nil {
			if e.IsClock() {
				clocks++
			}
			count(e.X)
			count(e.Y)
		}
	}
	count(t.Expr)
	switch {
	case clocks == 0:
		return nil, r.numeric(t)
	case t.IsClock():
		return t.Expr, timed.Number(0)
	case clocks == 1 && t.Op == timed.Add && t.X.IsClock():
		return t.X, t.Y
	case clocks > 1 || t.Op != timed.Add || !t.Y.IsClock():
		r.fail(t.at, "a clock can only be set to a number, to a clock, or to their sum")
	}
	return t.Y, t.X
}
