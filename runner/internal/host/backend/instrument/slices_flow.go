package instrument

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// A flow is a value that carries slices, on its way from where it is read to where it ends up.
type flow struct {
	classes   []*aliasClass
	from, at  cursor // the expression that gave it, and the one that it has become
	temporary bool   // it was a call's result, so no place has it
	grew      bool
}

// follow passes a value through the expressions that keep its array, and on to its end.
func (s *sliceAnalysis) follow(f flow) {
	if len(f.classes) == 0 {
		return
	}
	for s.passes(&f) {
	}
	c := f.at
	if name, _ := s.builtin(c); name != "len" {
		s.lend(f.classes, loan{span: otherOperands(f.from)})
	}
	parent := c.Parent().Node()
	switch c.ParentEdgeKind() {
	case edge.AssignStmt_Rhs:
		s.assign(f, c.Parent().Child(parent.(*ast.AssignStmt).Lhs[c.ParentEdgeIndex()]))
	case edge.ValueSpec_Values:
		s.assign(f, c.Parent().Child(parent.(*ast.ValueSpec).Names[c.ParentEdgeIndex()]))
	case edge.ReturnStmt_Results:
		result := s.signatureAround(c).Results().At(c.ParentEdgeIndex())
		s.store(f, result, result.Type())
	case edge.CompositeLit_Elts, edge.KeyValueExpr_Value:
		if post := s.posting(c); post != nil {
			s.view(f)
			s.lend(f.classes, loan{span: []ast.Node{post}})
			return
		}
		h, t := s.literalSlot(c)
		s.store(f, h, t)
	case edge.CallExpr_Args:
		s.pass(f, parent.(*ast.CallExpr))
	case edge.IndexExpr_X:
		s.view(f)
		if !s.confined(c.Parent(), f.classes, nil) {
			share(f.classes)
		}
	case edge.RangeStmt_X:
		s.view(f)
		if rangesOverValues(c) {
			s.lend(f.classes, loan{span: []ast.Node{parent}, provenance: s.provenanceOf(f)})
		}
	case edge.SelectorExpr_X:
		s.joinAll(f, anyTarget, s.typeOf(expr(c))) // see noteUnknownCallers
		s.view(f)
		if deferred(c.Parent().Parent()) {
			share(f.classes)
		}
	case edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.SwitchStmt_Tag, edge.ExprStmt_X:
		s.view(f)
	default:
		share(f.classes)
	}
}

// passes moves a flow up to the enclosing expression, if that has the same array.
func (s *sliceAnalysis) passes(f *flow) bool {
	f.at = outer(f.at)
	switch parent := f.at.Parent(); n := parent.Node().(type) {
	case *ast.SliceExpr:
		if !s.withinLength(parent) {
			f.classes[0].mark(extended)
		}
	case *ast.CallExpr:
		if f.at.ParentEdgeKind() != edge.CallExpr_Args || f.at.ParentEdgeIndex() > 0 {
			return false
		}
		if s.info.Types[n.Fun].IsType() {
			if !is[*types.Slice](s.typeOf(n)) && !is[*types.Struct](s.typeOf(n)) {
				return false
			}
			break
		}
		kind := s.sliceFunctionOf(n)
		if kind != grows && kind != shrinks {
			return false
		}
		if kind == grows && !s.appendsWithin(parent, n) {
			f.grew = true
			f.classes[0].mark(grown)
			s.record(f.classes, event{pos: n.Rparen, change: true, provenance: s.provenanceOf(*f)})
		}
	default:
		return false
	}
	f.at = f.at.Parent()
	return true
}

func (s *sliceAnalysis) provenanceOf(f flow) provenance {
	if v := s.variable(f.from); v != nil && s.private(v) {
		return provenance{variable: v}
	}
	return provenance{lasting: s.holderAt(f.from) != nil && !s.withinPrivate(f.from)}
}

// view ends a flow that is only looked at. If it grew, the place that it came from still has the array.
func (s *sliceAnalysis) view(f flow) {
	if f.grew && !f.temporary {
		share(f.classes)
	}
}

// joinAll notes that a value goes to a holder, which has the type t.
func (s *sliceAnalysis) joinAll(f flow, h holder, t types.Type) {
	switch {
	case !carriesSlices(t): // as in an interface
		share(f.classes)
	case is[*types.Slice](t):
		f.classes[0].join(s.held(h, t)[0])
	}
}

// store ends a flow in a place that may last.
func (s *sliceAnalysis) store(f flow, h holder, t types.Type) {
	s.joinAll(f, h, t)
	if f.temporary {
		return
	}
	if s.movedOut(f) {
		s.record(f.classes, event{pos: expr(f.from).Pos(), change: true, provenance: s.provenanceOf(f)})
	} else {
		share(f.classes)
	}
}

// bind lends arrays to a variable.
func (s *sliceAnalysis) bind(classes []*aliasClass, v *types.Var, l loan) {
	if len(classes) > 0 {
		s.joinAll(flow{classes: classes}, v, v.Type())
	}
	s.borrowers[v] = true
	s.lend(classes, l)
	if !s.private(v) || v.Kind() == types.ResultVar {
		share(classes)
	}
}

func (s *sliceAnalysis) assign(f flow, to cursor) {
	to = unparen(to)
	h, t := s.holderAt(to), s.typeOf(expr(to))
	if id, ok := to.Node().(*ast.Ident); ok {
		if id.Name == "_" {
			s.view(f)
			return
		}
		h = s.info.ObjectOf(id)
	}
	v, _ := h.(*types.Var)
	switch {
	case !f.temporary && (s.samePlace(to, f.from) || s.writesBack(f, to)):
		s.joinAll(f, h, t)
	case v != nil && s.private(v) && !f.temporary && !s.movedOut(f):
		s.bind(f.classes, v, s.lifetime(f, v))
	default:
		s.store(f, h, t)
	}
}

// pass ends a flow in an argument of a call.
func (s *sliceAnalysis) pass(f flow, call *ast.CallExpr) {
	c, whole := f.at, loan{span: []ast.Node{call}}
	if deferred(c.Parent()) {
		share(f.classes)
	}
	if s.info.Types[call.Fun].IsType() { // to a string, an array or something that keeps the array
		s.view(f)
		if !flat(s.typeOf(call)) {
			share(slices.Concat(f.classes, s.held(anyTarget, s.typeOf(call))))
		}
		return
	}
	callee := s.calleeOf(call)
	sig, _ := under(s.typeOf(call.Fun)).(*types.Signature)
	switch index := c.ParentEdgeIndex(); {
	case s.isLibrary(call):
		s.passToLibrary(f, call)
	case sig == nil:
		share(f.classes)
	case sig.Variadic() && index >= sig.Params().Len()-1 && !hasEllipsis(c):
		s.store(f, anyElement, sig.Params().At(sig.Params().Len()-1).Type().(*types.Slice).Elem())
	case callee == nil:
		s.view(f)
		s.joinAll(f, anyTarget, sig.Params().At(index).Type())
		s.lend(f.classes, whole)
	case f.temporary || s.lastUse(f.from):
		s.store(f, callee.Params().At(index), callee.Params().At(index).Type())
	default:
		// The operands after this one still count, but not the reading of this one.
		whole.moves = s.assignedBack(f.from, c.Parent())
		if whole.moves {
			whole.span = s.calledBy(call)
		}
		s.view(f)
		s.bind(f.classes, callee.Params().At(index), whole)
	}
}

// posting returns the call of Step.Post whose message is the literal around c, or nil. Post makes
// a copy, so the literal is gone when it returns.
func (s *sliceAnalysis) posting(c cursor) ast.Node {
	for c.ParentEdgeKind() == edge.CompositeLit_Elts || c.ParentEdgeKind() == edge.KeyValueExpr_Value {
		c = outer(c.Parent())
	}
	if callee, _ := s.argument(c); callee != nil && qualified(callee) == statechart+".Post" && !deferred(c.Parent()) {
		return c.Parent().Node()
	}
	return nil
}

// literalSlot returns the place that an element of a composite literal goes to.
func (s *sliceAnalysis) literalSlot(c cursor) (holder, types.Type) {
	var key ast.Expr
	if pair, ok := c.Parent().Node().(*ast.KeyValueExpr); ok {
		key, c = pair.Key, c.Parent()
	}
	switch t := under(pointee(s.typeOf(expr(c.Parent())))).(type) {
	case *types.Struct:
		if id, ok := key.(*ast.Ident); ok {
			return id.Name, s.info.Uses[id].Type()
		}
		return t.Field(c.ParentEdgeIndex()).Name(), t.Field(c.ParentEdgeIndex()).Type()
	case interface{ Elem() types.Type }:
		return anyElement, t.Elem()
	}
	return anyTarget, types.Typ[types.Invalid]
}
