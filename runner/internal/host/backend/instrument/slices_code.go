package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// This file tells what may run along with a piece of code, and what it may change.

// unitOf returns the user's function that a call is sure to run, with its signature, or nil.
func (s *sliceAnalysis) unitOf(call *ast.CallExpr) (*unit, *types.Signature) {
	switch callee := typeutil.Callee(s.info, call).(type) {
	case *types.Func:
		sel, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
		if method := s.info.Selections[sel]; s.instrumented(callee.Origin()) && (method == nil || method.Kind() == types.MethodVal) {
			return s.nodes[callee.Origin()], callee.Origin().Signature()
		}
	case *types.Var:
		for _, u := range s.steps {
			if u.literal == nil || len(u.code) == 0 {
				continue
			}
			if uses, ok := s.callers(u.code[0].Parent()); ok && len(uses) > 0 && s.variable(uses[0]) == callee {
				return u, s.typeOf(u.literal).(*types.Signature)
			}
		}
	}
	return nil, nil
}

// calleeOf returns the signature of the function that a call is sure to run, if the user wrote it.
func (s *sliceAnalysis) calleeOf(call *ast.CallExpr) *types.Signature {
	_, sig := s.unitOf(call)
	return sig
}

// isLibrary reports whether a call is sure to run a builtin, or code that the user did not write.
func (s *sliceAnalysis) isLibrary(call *ast.CallExpr) bool {
	switch callee := typeutil.Callee(s.info, call).(type) {
	case *types.Builtin:
		return true
	case *types.Func:
		return !abstract(callee) && !s.instrumented(callee.Origin())
	}
	return false
}

// during returns some code, and after it the bodies of the functions that it may run.
func (s *sliceAnalysis) during(span []ast.Node) []ast.Node {
	code, added := slices.Clone(span), map[*unit]bool{}
	add := func(chosen func(u *unit, method string) bool) {
		for _, u := range s.steps {
			if added[u] || len(u.code) == 0 {
				continue
			}
			method := ""
			if decl, ok := u.code[0].Parent().Node().(*ast.FuncDecl); ok && decl.Recv != nil {
				method = decl.Name.Name
			}
			if chosen(u, method) {
				code, added[u] = append(code, u.code[0].Node()), true
			}
		}
	}
	everything := func(*unit, string) bool { return true }
	// An iterator or a callback is in sight if it is written in place, or is a library's.
	hidden := func(e ast.Expr) bool {
		_, literal := ast.Unparen(e).(*ast.FuncLit)
		call, _ := ast.Unparen(e).(*ast.CallExpr)
		return is[*types.Signature](s.typeOf(e)) && !literal && (call == nil || !s.isLibrary(call))
	}
	for i := 0; i < len(code); i++ {
		for n := range ast.Preorder(code[i]) {
			if loop, ok := n.(*ast.RangeStmt); ok && hidden(loop.X) {
				add(everything)
			}
			call, ok := n.(*ast.CallExpr)
			if !ok || s.info.Types[call.Fun].IsType() || s.info.Types[call.Fun].IsBuiltin() {
				continue
			}
			known, _ := s.unitOf(call)
			switch f, _ := typeutil.Callee(s.info, call).(*types.Func); {
			case known != nil:
				add(func(u *unit, _ string) bool { return u == known })
			case f != nil && abstract(f):
				add(func(_ *unit, name string) bool { return name == f.Name() })
			case !s.isLibrary(call) || slices.ContainsFunc(call.Args, hidden):
				add(everything)
			case takesInterface(f.Signature()):
				add(func(_ *unit, name string) bool { return s.callsBack(f, name) })
			}
		}
	}
	return code
}

func takesInterface(sig *types.Signature) bool {
	opaque := func(t types.Type) bool { _, ok := t.(*types.Interface); return ok }
	return sig.Recv() != nil && holds(sig.Recv().Type(), opaque) ||
		slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(p *types.Var) bool {
			return spelledWith(p.Type(), func(t types.Type) bool { _, generic := t.(*types.TypeParam); return !generic && types.IsInterface(t) })
		})
}

// callsBack reports whether a library's function may call a method of that name.
func (s *sliceAnalysis) callsBack(f *types.Func, method string) bool {
	prints := slices.Contains([]string{"Error", "Format", "GoString", "String"}, method)
	return prints || s.imported[method] && !Own(f.Pkg().Path())
}

// unchanged reports whether some code leaves the value of an expression as it is.
func (s *sliceAnalysis) unchanged(code []ast.Node, e ast.Expr) bool {
	var cells []cursor
	variables := map[types.Object]bool{}
	at, _ := s.root.FindByPos(e.Pos(), e.End())
	for c := range at.Preorder() {
		if id, ok := c.Node().(*ast.Ident); ok {
			variables[s.info.ObjectOf(id)] = true
		}
		if s.holderAt(c) != nil && s.role(c) != narrowed && !s.withinPrivate(c) {
			cells = append(cells, c)
		}
	}
	hits := func(h holder, t types.Type) bool {
		return slices.ContainsFunc(cells, func(cell cursor) bool { return s.overlaps(h, t, cell) })
	}
	for _, root := range code {
		c, _ := s.root.FindByPos(root.Pos(), root.End())
		for c := range c.Preorder() {
			if call, ok := c.Node().(*ast.CallExpr); ok && s.isLibrary(call) && s.writesThrough(call, hits) {
				return false
			}
			h := s.holderAt(c)
			if h == nil || s.role(c) != assigned {
				continue
			}
			if private := s.withinPrivate(c); private && variables[s.variable(s.origin(c))] || !private && hits(h, s.typeOf(expr(c))) {
				return false
			}
		}
	}
	return true
}

// overlaps reports whether writing a t to a holder may change what the place at cell denotes or holds.
func (s *sliceAnalysis) overlaps(h holder, t types.Type, cell cursor) bool {
	other, otherType := s.holderAt(cell), s.typeOf(expr(cell))
	if sel, ok := cell.Node().(*ast.SelectorExpr); ok && s.info.Selections[sel] != nil && len(implied(s.info.Selections[sel])) > 0 &&
		inside(t, is[*types.Pointer]) {
		return true // it may be an embedded field on the way
	}
	within := func(h holder, part, whole types.Type) bool {
		_, variable := h.(*types.Var)
		return !variable && (is[*types.Struct](whole) || is[*types.Array](whole)) && !types.Identical(part, whole) &&
			inside(whole, func(t types.Type) bool { return alike(t, part) })
	}
	return s.mayCoincide(h, other) && alike(t, otherType) || within(other, otherType, t) || within(h, t, otherType)
}

// writesThrough reports whether a library's function may write to a place that the test picks.
func (s *sliceAnalysis) writesThrough(call *ast.CallExpr, hits func(holder, types.Type) bool) bool {
	callee := typeutil.Callee(s.info, call)
	if name := qualified(callee); name == "len" || name == "cap" || readers[name] || callee.Pkg() != nil && Own(callee.Pkg().Path()) {
		return false
	}
	return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		switch t := under(s.typeOf(arg)).(type) {
		case *types.Pointer:
			return hits(anyTarget, t.Elem())
		case interface{ Elem() types.Type }:
			return hits(anyElement, t.Elem())
		}
		return false
	})
}

// text spells an expression so that equal texts name the same things. It is empty if the expression runs code.
func (s *sliceAnalysis) text(e ast.Expr) string {
	if s.runsAny(e) {
		return ""
	}
	var b strings.Builder
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.ParenExpr:
		case *ast.Ident:
			if v, ok := s.info.ObjectOf(n).(*types.Var); ok && v.IsField() {
				fmt.Fprint(&b, n.Name, " ")
			} else {
				fmt.Fprintf(&b, "%p ", s.info.ObjectOf(n))
			}
		case *ast.BasicLit:
			fmt.Fprintf(&b, "%q ", n.Value)
		case *ast.BinaryExpr:
			fmt.Fprint(&b, n.Op, " ")
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				return ""
			}
			fmt.Fprint(&b, "unary", n.Op, " ")
		case *ast.CallExpr:
			if t := s.typeOf(n.Args[0]); is[*types.Map](t) || is[*types.Chan](t) { // whose length changes without an assignment
				return ""
			}
			b.WriteString("call ")
		case *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
			fmt.Fprintf(&b, "%T ", n)
		default:
			return ""
		}
	}
	return b.String()
}

func (s *sliceAnalysis) sameText(x, y ast.Expr) bool {
	text := s.text(x)
	return text != "" && text == s.text(y)
}
