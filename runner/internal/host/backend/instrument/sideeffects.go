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

// sideEffects tells which functions a piece of code may call, and whether they may change the value of an expression.
type sideEffects struct {
	*analysis
	units  []*unit // those that may run, less those without code
	writes map[ast.Node][]write
}

// A write is the assignment of a value of some type to a holder.
type write struct {
	holder holder
	typ    types.Type // nil if the holder is a private variable, of which all or a part is assigned
}

func (a *analysis) newSideEffects(units []*unit) *sideEffects {
	units = slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return len(u.code) == 0 })
	return &sideEffects{a, units, map[ast.Node][]write{}}
}

// unitOf returns the user's function that a call is sure to run, with its signature, or nil.
func (s *sideEffects) unitOf(call *ast.CallExpr) (*unit, *types.Signature) {
	switch callee := typeutil.Callee(s.info, call).(type) {
	case *types.Func:
		sel, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
		method := s.info.Selections[sel]
		if s.instrumented(callee.Origin()) && (method == nil || method.Kind() == types.MethodVal) {
			return s.nodes[callee.Origin()], callee.Origin().Signature()
		}
	case *types.Var:
		for _, u := range s.units {
			if u.literal == nil {
				continue
			}
			if uses, ok := s.callers(u.code[0].Parent()); ok && len(uses) > 0 && s.variable(uses[0]) == callee {
				return u, s.typeOf(u.literal).(*types.Signature)
			}
		}
	}
	return nil, nil
}

// during returns some code, and after it the bodies of the functions that it may run.
func (s *sideEffects) during(code ...ast.Node) []ast.Node {
	return slices.Concat(code, s.calledBy(code...))
}

// calledBy returns the bodies of the functions that some code may run, directly or not.
func (s *sideEffects) calledBy(roots ...ast.Node) []ast.Node {
	code := slices.Clone(roots)
	left := slices.Clone(s.units)
	for i := 0; i < len(code) && len(left) > 0; i++ {
		for n := range ast.Preorder(code[i]) {
			if runs := s.mayRun(n); runs != nil {
				left = slices.DeleteFunc(left, func(u *unit) bool {
					if !runs(u) {
						return false
					}
					code = append(code, u.code[0].Node())
					return true
				})
			}
		}
	}
	return code[len(roots):]
}

// mayRun returns a test for the functions that a call or a range clause may run itself. It is nil if there are none.
func (s *sideEffects) mayRun(n ast.Node) func(*unit) bool {
	all := func(*unit) bool { return true }
	if loop, ok := n.(*ast.RangeStmt); ok && s.isUnknownFunction(loop.X) {
		return all
	}
	call, ok := n.(*ast.CallExpr)
	if !ok || s.info.Types[call.Fun].IsType() || s.info.Types[call.Fun].IsBuiltin() {
		return nil
	}
	known, _ := s.unitOf(call)
	switch f, _ := typeutil.Callee(s.info, call).(*types.Func); {
	case known != nil:
		return func(u *unit) bool { return u == known }
	case f != nil && abstract(f):
		return func(u *unit) bool { return u.methodName() == f.Name() }
	case !s.isLibrary(call) || slices.ContainsFunc(call.Args, s.isUnknownFunction):
		return all
	case takesInterface(f.Signature()):
		return func(u *unit) bool { return s.callsBack(f, u.methodName()) }
	}
	return nil
}

// isUnknownFunction reports whether e is a function, and neither a literal nor the result of a library.
func (a *analysis) isUnknownFunction(e ast.Expr) bool {
	_, literal := ast.Unparen(e).(*ast.FuncLit)
	call, _ := ast.Unparen(e).(*ast.CallExpr)
	return is[*types.Signature](a.typeOf(e)) && !literal && (call == nil || !a.isLibrary(call))
}

func (u *unit) methodName() string {
	if decl, ok := u.code[0].Parent().Node().(*ast.FuncDecl); ok && decl.Recv != nil {
		return decl.Name.Name
	}
	return ""
}

// unchanged reports whether some code leaves the value of an expression as it is.
func (s *sideEffects) unchanged(code []ast.Node, e ast.Expr) bool {
	at, _ := s.root.FindByPos(e.Pos(), e.End())
	return !s.mayWrite(code, slices.Collect(at.Preorder()))
}

// mayWrite reports whether some code may change the value that is read at one of the nodes.
func (s *sideEffects) mayWrite(code []ast.Node, nodes []cursor) bool {
	var cells []cursor
	private := map[holder]bool{}
	for _, c := range nodes {
		switch {
		case s.holderAt(c) == nil:
		case s.withinPrivate(c):
			private[s.variable(s.origin(c))] = true
		case s.role(c) != narrowed:
			cells = append(cells, c)
		}
	}
	hits := func(w write) bool {
		if w.typ == nil {
			return private[w.holder]
		}
		return slices.ContainsFunc(cells, func(cell cursor) bool { return s.overlaps(w.holder, w.typ, cell) })
	}
	return slices.ContainsFunc(code, func(n ast.Node) bool { return slices.ContainsFunc(s.writesIn(n), hits) })
}

// writesIn lists what the code under root assigns, itself or by way of a library.
func (s *sideEffects) writesIn(root ast.Node) []write {
	list, ok := s.writes[root]
	if ok {
		return list
	}
	at, _ := s.root.FindByPos(root.Pos(), root.End())
	for c := range at.Preorder() {
		if call, ok := c.Node().(*ast.CallExpr); ok && s.isLibrary(call) {
			list = append(list, s.libraryWrites(call)...)
		}
		switch h := s.holderAt(c); {
		case h == nil || s.role(c) != assigned:
		case s.withinPrivate(c):
			list = append(list, write{holder: s.variable(s.origin(c))})
		default:
			list = append(list, write{h, s.typeOf(expr(c))})
		}
	}
	s.writes[root] = list
	return list
}

// libraryWrites lists what a builtin or a library's function may assign through its arguments.
func (a *analysis) libraryWrites(call *ast.CallExpr) (list []write) {
	callee := typeutil.Callee(a.info, call)
	if name := qualified(callee); name == "len" || name == "cap" || readers[name] || callee.Pkg() != nil && Own(callee.Pkg().Path()) {
		return nil
	}
	for _, arg := range call.Args {
		switch t := under(a.typeOf(arg)).(type) {
		case *types.Pointer:
			list = append(list, write{anyTarget, t.Elem()})
		case interface{ Elem() types.Type }:
			list = append(list, write{anyElement, t.Elem()})
		}
	}
	return list
}

// calleeOf returns the signature of the function that a call is sure to run, if the user wrote it.
func (s *sideEffects) calleeOf(call *ast.CallExpr) *types.Signature {
	_, sig := s.unitOf(call)
	return sig
}

// isLibrary reports whether a call is sure to run a builtin, or code that the user did not write.
func (a *analysis) isLibrary(call *ast.CallExpr) bool {
	switch callee := typeutil.Callee(a.info, call).(type) {
	case *types.Builtin:
		return true
	case *types.Func:
		return !abstract(callee) && !a.instrumented(callee.Origin())
	}
	return false
}

func takesInterface(sig *types.Signature) bool {
	opaque := func(t types.Type) bool { _, ok := t.(*types.Interface); return ok }
	return sig.Recv() != nil && holds(sig.Recv().Type(), opaque) ||
		slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(p *types.Var) bool {
			return mentionsType(p.Type(), func(t types.Type) bool { _, generic := t.(*types.TypeParam); return !generic && types.IsInterface(t) })
		})
}

// callsBack reports whether a library's function may call a method of that name.
func (a *analysis) callsBack(f *types.Func, method string) bool {
	prints := slices.Contains([]string{"Error", "Format", "GoString", "String"}, method)
	return prints || a.imported[method] && !Own(f.Pkg().Path())
}

// overlaps reports whether writing a t to a holder may change what the place at cell denotes or holds.
func (a *analysis) overlaps(h holder, t types.Type, cell cursor) bool {
	other, otherType := a.holderAt(cell), a.typeOf(expr(cell))
	if sel, ok := cell.Node().(*ast.SelectorExpr); ok && a.info.Selections[sel] != nil && len(implied(a.info.Selections[sel])) > 0 &&
		inside(t, is[*types.Pointer]) {
		return true // it may be an embedded field on the way
	}
	within := func(h holder, part, whole types.Type) bool {
		_, variable := h.(*types.Var)
		return !variable && (is[*types.Struct](whole) || is[*types.Array](whole)) && !types.Identical(part, whole) &&
			inside(whole, func(t types.Type) bool { return alike(t, part) })
	}
	return a.mayCoincide(h, other) && alike(t, otherType) || within(other, otherType, t) || within(h, t, otherType)
}

// text returns a form of an expression in which equal texts name the same things. It is empty if the expression runs code.
func (a *analysis) text(e ast.Expr) string {
	if a.runsAny(e) {
		return ""
	}
	var b strings.Builder
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.ParenExpr:
		case *ast.Ident:
			if v, ok := a.info.ObjectOf(n).(*types.Var); ok && v.IsField() {
				fmt.Fprint(&b, n.Name, " ")
			} else {
				fmt.Fprintf(&b, "%p ", a.info.ObjectOf(n))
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
			if t := a.typeOf(n.Args[0]); is[*types.Map](t) || is[*types.Chan](t) { // whose length changes without an assignment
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

func (a *analysis) sameText(x, y ast.Expr) bool {
	text := a.text(x)
	return text != "" && text == a.text(y)
}

// holderAt returns the kind of place that c denotes, or nil if it is none.
func (a *analysis) holderAt(c cursor) holder {
	switch n := c.Node().(type) {
	case *ast.IndexExpr:
		return anyElement
	case *ast.StarExpr:
		return anyTarget
	case *ast.SelectorExpr:
		if sel := a.info.Selections[n]; sel != nil && sel.Kind() == types.FieldVal {
			return n.Sel.Name
		}
	}
	if v := a.variable(c); v != nil {
		return v
	}
	return nil
}

// private reports whether a holder is a variable that only one run of one function can reach.
func (a *analysis) private(h holder) bool {
	v, ok := h.(*types.Var)
	return ok && !global(v) && !a.addressed[v] && !slices.ContainsFunc(a.uses[v], func(use cursor) bool {
		lit := enclosingLiteral(use)
		return lit != nil && !contains(lit, v.Pos())
	})
}

// withinPrivate reports whether the place at c is a private variable or a part of one.
func (a *analysis) withinPrivate(c cursor) bool {
	root := a.origin(c)
	for at := c; at != root; at, _ = a.base(at) {
		if base, _ := a.base(at); a.role(base) != narrowed {
			return false
		}
	}
	v := a.variable(root)
	return v != nil && a.private(v)
}

func (a *analysis) mayCoincide(h, other holder) bool {
	pointable := func(h holder) bool { v, ok := h.(*types.Var); return !ok || a.addressed[v] }
	return h == other || h == anyTarget && pointable(other) || other == anyTarget && pointable(h)
}
