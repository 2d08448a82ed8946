package instrument

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// This file tells when a slice is moved out of its place, so that no alias stays behind.

func unparen(c cursor) cursor {
	for {
		p, ok := c.Node().(*ast.ParenExpr)
		if !ok {
			return c
		}
		c = c.Child(p.X)
	}
}

// statement returns the innermost statement around c.
func statement(c cursor) cursor {
	for {
		if _, ok := c.Node().(ast.Stmt); ok || c.ParentEdgeKind() == edge.File_Decls {
			return c
		}
		c = c.Parent()
	}
}

// following returns the statements after the one at c in its list.
func following(c cursor) (list []cursor) {
	if c.ParentEdgeIndex() < 0 {
		return nil
	}
	for next, ok := c.NextSibling(); ok; next, ok = next.NextSibling() {
		list = append(list, next)
	}
	return list
}

// otherOperands returns the expressions that a statement may evaluate while it has the value of c.
func otherOperands(c cursor) (operands []ast.Node) {
	for end := statement(c); c != end; c = c.Parent() {
		for sibling := range c.Parent().Children() {
			if _, ok := sibling.Node().(ast.Expr); ok && sibling != c {
				operands = append(operands, sibling.Node())
			}
		}
	}
	return operands
}

func deferred(call cursor) bool {
	return call.ParentEdgeKind() == edge.DeferStmt_Call || call.ParentEdgeKind() == edge.GoStmt_Call
}

func (s *sliceAnalysis) signatureAround(c cursor) *types.Signature {
	if lit := enclosingLiteral(c); lit != nil {
		return s.typeOf(lit.(*ast.FuncLit)).(*types.Signature)
	}
	for c.ParentEdgeKind() != edge.File_Decls {
		c = c.Parent()
	}
	return s.typeOf(c.Node().(*ast.FuncDecl).Name).(*types.Signature)
}

// samePlace reports whether two operands of one statement denote the same place.
func (s *sliceAnalysis) samePlace(x, y cursor) bool {
	return s.sameText(expr(x), expr(y)) && s.unchanged(s.calledBy(statement(x).Node()), expr(x))
}

// movedOut reports whether the place that a flow came from never shows its array again.
func (s *sliceAnalysis) movedOut(f flow) bool {
	if s.lastUse(f.from) {
		return true
	}
	at := statement(f.from)
	assignment, ok := at.Node().(*ast.AssignStmt)
	if !ok {
		return false
	}
	if slices.ContainsFunc(assignment.Lhs, func(e ast.Expr) bool { return s.samePlace(at.Child(e), f.from) }) {
		return true
	}
	// As in batch := q; q = nil.
	for _, next := range following(at) {
		reset, ok := next.Node().(*ast.AssignStmt)
		return ok && len(reset.Lhs) == 1 && s.sameText(reset.Lhs[0], expr(f.from)) && s.isEmptyValue(reset.Rhs[0]) &&
			s.unchanged(s.during(assignment), expr(f.from))
	}
	return false
}

func (s *sliceAnalysis) isEmptyValue(e ast.Expr) bool {
	lit, ok := e.(*ast.CompositeLit)
	return ok && len(lit.Elts) == 0 || s.info.Types[e].IsNil()
}

// lastUse reports whether c is a private variable that nothing reads afterwards.
func (s *sliceAnalysis) lastUse(c cursor) bool {
	v := s.variable(c)
	if v == nil || !s.private(v) {
		return false
	}
	end := statement(c).Node()
	if _, returns := end.(*ast.ReturnStmt); !returns {
		if v.Kind() == types.ResultVar {
			return false
		}
		for loop := range c.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
			if body, _ := loop.LastChild(); loop.Node().Pos() > v.Pos() || body.Node().Pos() > v.Pos() && loop.Node().End() > v.Pos() {
				return false
			}
		}
		end = nil
	}
	return !slices.ContainsFunc(s.uses[v], func(use cursor) bool {
		pos := use.Node().Pos()
		name, _ := s.builtin(use)
		return pos > c.Node().Pos() && (end == nil || pos < end.End()) && name != "len"
	})
}

// assignedBack reports whether a call is given the place at c just once, and a result goes back to it.
func (s *sliceAnalysis) assignedBack(c, call cursor) bool {
	for other := range call.Preorder() {
		if e, ok := other.Node().(ast.Expr); ok && outer(other) != outer(c) && s.sameText(e, expr(c)) && outer(other).ParentEdgeKind() != edge.IndexExpr_X {
			if name, _ := s.builtin(other); name != "len" {
				return false
			}
		}
	}
	assignment, ok := outer(call).Parent().Node().(*ast.AssignStmt)
	return ok && len(assignment.Rhs) == 1 && slices.ContainsFunc(assignment.Lhs, func(e ast.Expr) bool {
		return s.samePlace(outer(call).Parent().Child(e), c)
	})
}
