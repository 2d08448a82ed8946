package instrument

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

func expr(c cursor) ast.Expr { return c.Node().(ast.Expr) }

func contains(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }

// outer returns the outermost parentheses around c, or c.
func outer(c cursor) cursor {
	for c.ParentEdgeKind() == edge.ParenExpr_X {
		c = c.Parent()
	}
	return c
}

// object returns what c names, if c is an identifier or a selector. The
// identifier after a dot names nothing on its own.
func (a *analysis) object(c cursor) types.Object {
	switch n := c.Node().(type) {
	case *ast.Ident:
		if c.ParentEdgeKind() != edge.SelectorExpr_Sel {
			return a.info.Uses[n]
		}
	case *ast.SelectorExpr:
		return a.info.Uses[n.Sel]
	}
	return nil
}

// variable returns the variable that c names, or nil. Fields do not count.
func (a *analysis) variable(c cursor) *types.Var {
	if v, ok := a.object(c).(*types.Var); ok && !v.IsField() {
		return v
	}
	return nil
}

// function returns the function or method that c names, or nil.
func (a *analysis) function(c cursor) *types.Func {
	if f, ok := a.object(c).(*types.Func); ok {
		return f.Origin()
	}
	return nil
}

// selection returns the selection whose operand c is, or nil.
func (a *analysis) selection(c cursor) *types.Selection {
	if c.ParentEdgeKind() != edge.SelectorExpr_X {
		return nil
	}
	return a.info.Selections[c.Parent().Node().(*ast.SelectorExpr)]
}

// instantiated returns the function at c with its type arguments, if it has any.
func instantiated(c cursor) cursor {
	if k := outer(c).ParentEdgeKind(); k == edge.IndexExpr_X || k == edge.IndexListExpr_X {
		return outer(c).Parent()
	}
	return c
}

// called returns the call of the function at c, or nil if it is used as a value.
func called(c cursor) *ast.CallExpr {
	if c = outer(instantiated(c)); c.ParentEdgeKind() == edge.CallExpr_Fun {
		return c.Parent().Node().(*ast.CallExpr)
	}
	return nil
}

// argument returns the declared function or builtin that c is passed to, if any.
func (a *analysis) argument(c cursor) (callee types.Object, index int) {
	c = outer(c)
	if c.ParentEdgeKind() != edge.CallExpr_Args {
		return nil, 0
	}
	callee = typeutil.Callee(a.info, c.Parent().Node().(*ast.CallExpr))
	if _, ok := callee.(*types.Var); ok {
		return nil, 0
	}
	return callee, c.ParentEdgeIndex()
}

// builtin returns the name of the builtin that c is passed to, if any.
func (a *analysis) builtin(c cursor) (name string, index int) {
	callee, index := a.argument(c)
	if b, ok := callee.(*types.Builtin); ok {
		return b.Name(), index
	}
	return "", 0
}

// hasEllipsis reports whether c is an argument that is followed by "...".
func hasEllipsis(c cursor) bool {
	c = outer(c)
	call, ok := c.Parent().Node().(*ast.CallExpr)
	return ok && call.Ellipsis.IsValid() && c.Node() == call.Args[len(call.Args)-1]
}

// rangesOverValues reports whether c is the operand of a range clause that reads its elements.
func rangesOverValues(c cursor) bool {
	if c = outer(c); c.ParentEdgeKind() != edge.RangeStmt_X {
		return false
	}
	value := c.Parent().Node().(*ast.RangeStmt).Value
	id, named := value.(*ast.Ident)
	return value != nil && (!named || id.Name != "_")
}

// A role is what an expression's context does with the memory that it denotes.
type role int

const (
	loaded    role = iota
	assigned       // it is overwritten
	pointedTo      // its address is taken, explicitly or not
	narrowed       // a field or an array element is selected
	ignored        // only its type matters
)

func (a *analysis) role(c cursor) role {
	c = outer(c)
	t := a.typeOf(expr(c))
	switch c.ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return assigned
	case edge.UnaryExpr_X:
		if c.Parent().Node().(*ast.UnaryExpr).Op == token.AND {
			return pointedTo
		}
	case edge.SliceExpr_X:
		if is[*types.Array](t) {
			return pointedTo
		}
	case edge.IndexExpr_X:
		if is[*types.Array](t) {
			return narrowed
		}
	case edge.RangeStmt_X:
		if is[*types.Array](pointee(t)) && !rangesOverValues(c) {
			return ignored
		}
	case edge.SelectorExpr_X:
		sel := a.selection(c)
		if sel == nil || is[*types.Pointer](t) {
			break
		}
		method, ok := sel.Obj().(*types.Func)
		if !ok {
			return narrowed
		}
		if _, toPointer := embedded(t, implied(sel)); toPointer == 0 && pointerReceiver(method) {
			return pointedTo
		}
	}
	return loaded
}

// implied returns the embedded fields that a selection passes through.
func implied(sel *types.Selection) []int { return sel.Index()[:len(sel.Index())-1] }

// A path is the longest chain of selections, indexings and dereferences that
// starts at some expression.
type path struct {
	end      cursor
	indirect bool // it leaves the memory of the expression
	fields   []string
}

func (a *analysis) pathFrom(c cursor) path {
	var p path
	for {
		p.end = outer(c)
		t := a.typeOf(expr(p.end))
		switch p.end.ParentEdgeKind() {
		case edge.StarExpr_X:
			p.indirect = true
		case edge.IndexExpr_X:
			p.indirect = p.indirect || !is[*types.Array](t)
		case edge.SelectorExpr_X:
			sel := a.selection(p.end)
			if sel == nil || sel.Kind() != types.FieldVal {
				return p
			}
			p.indirect = p.indirect || a.dereferences(t, sel)
			p.fields = append(p.fields, sel.Obj().Name())
		default:
			return p
		}
		c = p.end.Parent()
	}
}

// dereferences reports whether selecting a field from a t follows a pointer.
func (a *analysis) dereferences(t types.Type, sel *types.Selection) bool {
	_, toPointer := embedded(t, implied(sel))
	return toPointer > 0 || is[*types.Pointer](t)
}

// base returns the operand that the expression at c selects from, indexes or dereferences.
func (a *analysis) base(c cursor) (cursor, bool) {
	switch n := c.Node().(type) {
	case *ast.SelectorExpr:
		if a.info.Selections[n] == nil {
			break
		}
		return c.Child(n.X), true
	case *ast.ParenExpr, *ast.StarExpr, *ast.IndexExpr, *ast.SliceExpr, *ast.TypeAssertExpr, *ast.UnaryExpr:
		return c.FirstChild()
	}
	return c, false
}

// origin returns the expression that the chain of bases of c starts at.
func (a *analysis) origin(c cursor) cursor {
	for {
		next, ok := a.base(c)
		if !ok {
			return c
		}
		c = next
	}
}

// runs reports whether n itself runs code: it is a receive, or a call other than a conversion, len or cap.
func (a *analysis) runs(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.CallExpr:
		b, ok := typeutil.Callee(a.info, n).(*types.Builtin)
		return !a.info.Types[n.Fun].IsType() && (!ok || b.Name() != "len" && b.Name() != "cap")
	}
	return false
}

// runsAny reports whether root or a node under it runs code.
func (a *analysis) runsAny(root ast.Node) bool {
	for n := range ast.Preorder(root) {
		if a.runs(n) {
			return true
		}
	}
	return false
}

// repeatable reports whether e can be evaluated twice, and written on one line by [types.ExprString].
func (a *analysis) repeatable(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.BasicLit:
			if n.Value[0] == '`' {
				return false
			}
		case *ast.CompositeLit, *ast.FuncLit, *ast.StructType:
			return false
		}
	}
	return !a.runsAny(e)
}

// callee returns the qualified name of what a call, which may be nil, runs.
func (a *analysis) callee(call *ast.CallExpr) string {
	if call != nil {
		switch f := typeutil.Callee(a.info, call).(type) {
		case *types.Builtin, *types.Func:
			return qualified(f)
		}
	}
	return ""
}
