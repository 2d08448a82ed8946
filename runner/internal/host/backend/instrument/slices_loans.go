package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// This file tells for how long a variable or a pointer to an element borrows an array.

// lifetime returns the loan that a private variable takes when it is given a flow.
func (s *sliceAnalysis) lifetime(f flow, v *types.Var) loan {
	at := statement(f.at)
	if between, _, ok := s.writtenBack(v); ok {
		return loan{span: between, moves: !s.withinPrivate(f.from)}
	}
	// It lasts from here to the last statement that mentions the variable, with any loop around the two.
	for !contains(at.Parent().Node(), v.Pos()) {
		at = at.Parent()
	}
	span, used := []ast.Node{at.Node()}, 1
	if at.ParentEdgeIndex() < 0 || v.Kind() != types.LocalVar {
		return loan{span: []ast.Node{at.Parent().Node()}}
	}
	for _, next := range following(at) {
		span = append(span, next.Node())
		if s.mentions(next.Node(), v) {
			used = len(span)
		}
	}
	return loan{span: span[:used]}
}

func (s *sliceAnalysis) mentions(n ast.Node, v *types.Var) bool {
	return slices.ContainsFunc(s.uses[v], func(use cursor) bool { return contains(n, use.Node().Pos()) })
}

// definition returns the statement "v := place" or "v := place[i:j]", and the place.
func (s *sliceAnalysis) definition(v *types.Var) (at cursor, place ast.Expr) {
	if !s.private(v) || len(s.uses[v]) == 0 {
		return at, nil
	}
	for at = s.uses[v][0]; !contains(at.Node(), v.Pos()); {
		at = at.Parent()
	}
	for at := range at.Children() {
		if def, ok := at.Node().(*ast.AssignStmt); ok && len(def.Rhs) == 1 && def.Lhs[0].Pos() == v.Pos() {
			return at, unsliced(def.Rhs[0])
		}
	}
	return at, nil
}

func unsliced(e ast.Expr) ast.Expr {
	for {
		part, ok := ast.Unparen(e).(*ast.SliceExpr)
		if !ok {
			return ast.Unparen(e)
		}
		e = part.X
	}
}

// writtenBack finds whether a variable is taken from a place and put back there in its last
// use, as in n := m[k]; n.q = append(n.q, x); m[k] = n. It returns the statements between, and the last.
func (s *sliceAnalysis) writtenBack(v *types.Var) (between []ast.Node, last *ast.AssignStmt, ok bool) {
	at, place := s.definition(v)
	if place == nil {
		return nil, nil, false
	}
	for _, next := range following(at) {
		last, ok := next.Node().(*ast.AssignStmt)
		if !contains(next.Node(), s.uses[v][len(s.uses[v])-1].Node().Pos()) {
			between = append(between, next.Node())
			continue
		}
		if !ok || len(last.Lhs) != 1 || !s.sameText(last.Lhs[0], place) || !s.unchanged(s.during(append(between, last.Rhs[0])...), place) {
			break
		}
		// Only the definition may give it an array from elsewhere.
		if slices.ContainsFunc(s.uses[v], func(use cursor) bool { return s.role(use) == assigned && !s.keepsItsArray(use) }) {
			break
		}
		if slices.ContainsFunc(between, leaves) {
			break
		}
		return append(between, last.Rhs[0]), last, true
	}
	return nil, nil, false
}

// keepsItsArray reports whether the variable at c is assigned a part of itself, or the result of appending to one.
func (s *sliceAnalysis) keepsItsArray(c cursor) bool {
	assignment, ok := c.Parent().Node().(*ast.AssignStmt)
	if !ok || len(assignment.Lhs) != len(assignment.Rhs) {
		return false
	}
	value := unsliced(assignment.Rhs[c.ParentEdgeIndex()])
	if call, ok := value.(*ast.CallExpr); ok && (s.sliceFunctionOf(call) == grows || s.sliceFunctionOf(call) == shrinks) {
		value = unsliced(call.Args[0])
	}
	return s.sameText(value, expr(c))
}

// leaves reports whether a statement may pass control to any but the next.
func leaves(n ast.Node) bool {
	_, loop := n.(*ast.RangeStmt)
	for n := range ast.Preorder(n) {
		if jump, ok := n.(*ast.BranchStmt); ok && (jump.Label != nil || !loop) {
			return true
		}
		if _, ok := n.(*ast.ReturnStmt); ok {
			return true
		}
	}
	return false
}

// writesBack reports whether a flow is the last statement that writtenBack finds.
func (s *sliceAnalysis) writesBack(f flow, to cursor) bool {
	v := s.variable(f.from)
	if v == nil {
		return false
	}
	_, last, ok := s.writtenBack(v)
	return ok && last == to.Parent().Node()
}

// confined follows the element or the pointer to one at c, and lends the array to each
// pointer that is made to it. It reports false if one escapes.
func (s *sliceAnalysis) confined(c cursor, classes []*aliasClass, seen []*types.Var) bool {
	for c = outer(c); s.role(c) == narrowed; {
		c = outer(c.Parent())
	}
	if s.role(c) != pointedTo {
		return true
	}
	if c.ParentEdgeKind() == edge.UnaryExpr_X {
		c = outer(c.Parent())
	} else if c.ParentEdgeKind() == edge.SliceExpr_X {
		return false
	}
	return s.pointerConfined(c, classes, seen)
}

func (s *sliceAnalysis) pointerConfined(c cursor, classes []*aliasClass, seen []*types.Var) bool {
	var v *types.Var
	var l loan
	s.lend(classes, loan{span: otherOperands(c)})
	parent := c.Parent()
	switch c.ParentEdgeKind() {
	case edge.BinaryExpr_X, edge.BinaryExpr_Y: // an element's address says whether the array has moved
		return s.info.Types[parent.Node().(*ast.BinaryExpr).Y].IsNil()
	case edge.StarExpr_X, edge.IndexExpr_X:
		return s.confined(parent, classes, seen)
	case edge.SelectorExpr_X:
		if s.selection(c).Kind() == types.FieldVal {
			return s.confined(parent, classes, seen)
		}
		if call := called(parent); call != nil && s.calleeOf(call) != nil && !deferred(outer(parent).Parent()) {
			v, l.span = s.calleeOf(call).Recv(), []ast.Node{call}
		}
	case edge.CallExpr_Args:
		if f := s.calleeOf(parent.Node().(*ast.CallExpr)); f != nil && !f.Variadic() && !deferred(parent) {
			v, l.span = f.Params().At(c.ParentEdgeIndex()), []ast.Node{parent.Node()}
		}
	case edge.AssignStmt_Rhs:
		if def := parent.Node().(*ast.AssignStmt); def.Tok == token.DEFINE {
			v, _ = s.info.Defs[def.Lhs[c.ParentEdgeIndex()].(*ast.Ident)].(*types.Var)
			l.span = []ast.Node{parent.Parent().Node()}
		}
	}
	if v == nil || !s.private(v) || types.IsInterface(v.Type()) {
		return false
	}
	s.lend(classes, l)
	return slices.Contains(seen, v) || !is[*types.Pointer](v.Type()) || !slices.ContainsFunc(s.uses[v], func(use cursor) bool {
		return !s.pointerConfined(outer(use), classes, append(seen, v))
	})
}
