package instrument

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// This file proves that a bound lies within the length, from what the code around it has tested.

// A sum is a constant, under the empty term, plus multiples of other terms. As a fact, it is at most zero.
type sum map[term]int64

// A term is the value or the length of an expression.
type term struct {
	text   string
	length bool
}

func (x sum) plus(times int64, y sum) sum {
	z := maps.Clone(x)
	for t, n := range y {
		z[t] += times * n
	}
	return z
}

func number(n int64) sum { return sum{{}: n} }

// A proof collects what is known at one place in the code.
type proof struct {
	*sliceAnalysis
	facts    []sum
	operands []ast.Expr // of the fact being made
	between  []ast.Node // what may have run since it held
}

// withinLength reports whether a bound, which may be nil, is at most the length of a slice at c.
func (s *sliceAnalysis) withinLength(c cursor, bound, slice ast.Expr) bool {
	if bound == nil {
		return true
	}
	p := &proof{sliceAnalysis: s}
	goal := p.value(bound).plus(-1, p.length(slice))
	// The operands of a statement are evaluated in no certain order with its calls.
	operands := append(otherOperands(c), c.Node())
	p.between = s.during(operands)[len(operands):]
	if len(goal) > 1 && (!s.unchanged(p.between, bound) || !s.unchanged(p.between, slice)) {
		return false
	}
	if p.shows(goal, 2) {
		return true
	}
	p.gather(c)
	return p.shows(goal, 3)
}

// shows reports whether a sum is at most zero, with the help of that many facts.
func (p *proof) shows(goal sum, facts int) bool {
	evident := true
	for t, n := range goal {
		evident = evident && (n == 0 || n < 0 && (t.length || t.text == ""))
	}
	return evident || facts > 0 && slices.ContainsFunc(p.facts, func(fact sum) bool {
		for t, n := range fact {
			if t.text != "" && n*goal[t] > 0 {
				return p.shows(goal.plus(-1, fact), facts-1)
			}
		}
		return false
	})
}

func (p *proof) term(e ast.Expr, length bool) sum {
	p.operands = append(p.operands, e)
	text := p.text(e)
	if text == "" { // it equals nothing but itself
		text = p.program.Fset.Position(e.Pos()).String() + p.program.Fset.Position(e.End()).String()
	}
	return sum{{text, length}: 1}
}

func (p *proof) length(e ast.Expr) sum { return p.term(e, true) }

// value returns an integer expression as a sum, and notes what its form implies.
func (p *proof) value(e ast.Expr) sum {
	if v := p.info.Types[e].Value; v != nil {
		if n, exact := constant.Int64Val(constant.ToInt(v)); exact && -1<<40 < n && n < 1<<40 {
			return number(n)
		}
	}
	if !types.Identical(p.typeOf(e), types.Typ[types.Int]) { // a narrower type may wrap around
		return p.term(e, false)
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		switch x, y := p.value(e.X), p.value(e.Y); {
		case e.Op == token.ADD:
			return x.plus(1, y)
		case e.Op == token.SUB:
			return x.plus(-1, y)
		case e.Op == token.QUO && p.shows(number(0).plus(-1, x), 0):
			return p.atMost(e, x)
		}
	case *ast.CallExpr:
		callee := typeutil.Callee(p.info, e)
		if _, variable := callee.(*types.Var); callee == nil || variable || len(e.Args) == 0 {
			break
		}
		switch first := e.Args[0]; qualified(callee) {
		case "len":
			if is[*types.Slice](p.typeOf(first)) {
				return p.length(first)
			}
		case "min":
			for _, arg := range e.Args[1:] {
				p.atMost(e, p.value(arg))
			}
			return p.atMost(e, p.value(first))
		case "copy":
			return p.atMost(e, p.length(first))
		case "slices.Index", "slices.IndexFunc":
			return p.atMost(e, p.length(first).plus(-1, number(1)))
		case statechart + ".Choose":
			return p.atMost(e, p.value(first).plus(-1, number(1)))
		}
	}
	return p.term(e, false)
}

func (p *proof) atMost(e ast.Expr, limit sum) sum {
	x := p.term(e, false)
	p.facts = append(p.facts, x.plus(-1, limit))
	return x
}
