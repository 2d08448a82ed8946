package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

// A sorting, if ok, hides the order in which a slice was collected, unless it has a
// comparison and that does not rank the elements.
type sorting struct {
	ok         bool
	comparison ast.Expr
	kind       probeKind // of its probe
	list       string    // an expression for the elements
}

// sortOf returns how the iterator at c is sorted, if it is only collected for that. It is told whether that gives keys.
func (a *analysis) sortOf(c cursor, keys bool) sorting {
	callee, _ := a.argument(c)
	if callee == nil {
		return a.sortByCallers(c, keys)
	}
	call := outer(c).Parent()
	switch qualified(callee) {
	case "maps.Collect", "maps.Insert": // which have each key once
		return sorting{ok: true}
	case "slices.Collect":
		return a.sortOfSlice(call, keys)
	}
	sort, iterator := call.Node().(*ast.CallExpr), expr(c).(*ast.CallExpr)
	s := a.sortBy(sort, a.typeOf(sort), keys)
	s.list = sibling(sort.Fun, "Collect") + "(" + types.ExprString(iterator) + ")"
	_, instantiated := sort.Fun.(*ast.IndexExpr)
	ofMap := inPackage(typeutil.StaticCallee(a.info, iterator), "maps")
	s.ok = s.ok && (s.comparison == nil || ofMap && a.repeatable(iterator.Args[0]) && !instantiated)
	return s
}

// sortOfSlice returns how the slice that the call at c returns is sorted, or else used so that its order cannot show.
func (a *analysis) sortOfSlice(c cursor, keys bool) sorting {
	if s, ok := c.Parent().Node().(*ast.AssignStmt); ok && len(s.Lhs) == 1 {
		return a.sortAfter(c.Parent(), s.Lhs[0], keys)
	}
	if user, index := a.argument(c); user != nil {
		orderFree := index == 0 && slices.Contains([]string{"len", "slices.Contains", "slices.Max", "slices.Min"}, qualified(user))
		return sorting{ok: orderFree && hasNoTies(a.typeOf(expr(c)), keys)}
	}
	return a.sortByCallers(c, keys)
}

// sortByCallers is ok if c is all that a declared function returns, and each of its callers sorts that with no comparison.
func (a *analysis) sortByCallers(c cursor, keys bool) sorting {
	if ret, ok := c.Parent().Node().(*ast.ReturnStmt); !ok || len(ret.Results) != 1 || enclosingLiteral(c) != nil {
		return sorting{}
	}
	var decl *ast.FuncDecl
	for around := range c.Enclosing((*ast.FuncDecl)(nil)) {
		decl = around.Node().(*ast.FuncDecl)
	}
	f, _ := a.info.Defs[decl.Name].(*types.Func)
	if f == nil || a.visiting[f] || decl.Recv != nil && (a.dynamic[f.Name()] || a.imported[f.Name()]) || has[*ast.DeferStmt](decl.Body) {
		return sorting{}
	}
	a.visiting[f] = true
	defer delete(a.visiting, f)
	for _, u := range a.units {
		if !u.reached || !slices.ContainsFunc(u.edges, func(l link) bool { return l.to == a.node(f) }) {
			continue
		}
		for _, use := range u.code {
			if a.function(use) != f {
				continue
			}
			var s sorting
			switch call := outer(instantiated(use)).Parent(); {
			case called(use) == nil:
			case is[*types.Slice](a.typeOf(expr(call))):
				s = a.sortOfSlice(call, keys)
			default:
				s = a.sortOf(call, keys)
			}
			if !s.ok || s.comparison != nil {
				return sorting{}
			}
		}
	}
	return sorting{ok: true}
}

// sortAfter returns how a variable is sorted after stmt, if nothing but its length is used before that.
func (a *analysis) sortAfter(stmt cursor, variable ast.Expr, keys bool) sorting {
	id, _ := variable.(*ast.Ident)
	if kind := stmt.ParentEdgeKind(); id == nil || kind != edge.BlockStmt_List && kind != edge.CaseClause_Body {
		return sorting{}
	}
	v, _ := a.info.ObjectOf(id).(*types.Var)
	for next, ok := stmt.NextSibling(); ok && v != nil; next, ok = next.NextSibling() {
		if s, ok := next.Node().(*ast.ExprStmt); ok {
			if call, ok := s.X.(*ast.CallExpr); ok && len(call.Args) > 0 && a.names(call.Args[0], v) {
				sorted := a.sortBy(call, v.Type(), keys)
				sorted.list = id.Name
				return sorted
			}
		}
		if s, ok := next.Node().(*ast.ReturnStmt); ok && len(s.Results) == 1 && a.names(s.Results[0], v) && !global(v) && !a.addressed[v] && !a.isCaptured(v, next) {
			return a.sortByCallers(next.Child(s.Results[0]), keys)
		}
		// Code that leaves here must leave the variable behind too.
		if !contains(stmt.Parent().Node(), v.Pos()) || a.addressed[v] || a.isCaptured(v, next) || has[*ast.BranchStmt](next.Node()) {
			break
		}
		if slices.ContainsFunc(a.uses[v], func(use cursor) bool {
			name, _ := a.builtin(use)
			return contains(next.Node(), use.Node().Pos()) && name != "len"
		}) {
			break
		}
	}
	return sorting{}
}

// isCaptured reports whether a closure that is made before a statement has a variable.
func (a *analysis) isCaptured(v *types.Var, before cursor) bool {
	return slices.ContainsFunc(a.uses[v], func(use cursor) bool {
		return use.Node().Pos() < before.Node().Pos() && enclosingLiteral(use) != enclosingLiteral(before)
	})
}

func (a *analysis) names(e ast.Expr, v types.Object) bool {
	id, ok := e.(*ast.Ident)
	return ok && a.info.Uses[id] == v
}

// sortBy returns how a call sorts, if it does, into a slice of the given type.
func (a *analysis) sortBy(call *ast.CallExpr, slice types.Type, keys bool) sorting {
	f := typeutil.StaticCallee(a.info, call)
	if f == nil {
		return sorting{}
	}
	kind := compareProbe
	switch qualified(f) {
	case "slices.Sort", "slices.Sorted", "sort.Float64s", "sort.Ints", "sort.Strings":
		return sorting{ok: hasNoTies(slice, keys)}
	case "sort.Slice", "sort.SliceStable":
		kind = lessProbe
	case "slices.SortFunc", "slices.SortStableFunc", "slices.SortedFunc", "slices.SortedStableFunc":
	default:
		return sorting{}
	}
	comparison := call.Args[len(call.Args)-1]
	literal, _ := comparison.(*ast.FuncLit)
	var ok bool
	switch named := typeutil.StaticCallee(a.info, &ast.CallExpr{Fun: comparison}); {
	case literal != nil:
		ok = !assigns(literal) && (kind == compareProbe || a.indexesOnly(literal, call.Args[0]))
	case named == nil || kind == lessProbe:
	case qualified(named) == "cmp.Compare", qualified(named) == "strings.Compare":
		return sorting{ok: hasNoTies(slice, keys)}
	case a.instrumented(named) && named.Signature().TypeParams() == nil:
		ok = !assigns(a.nodes[named].code[0].Node())
	}
	if !ok || !is[*types.Slice](slice) {
		return sorting{}
	}
	return sorting{ok: true, comparison: comparison, kind: kind}
}

// indexesOnly reports whether a function uses its parameters only to index a slice, and that slice in no other way.
func (a *analysis) indexesOnly(less *ast.FuncLit, slice ast.Expr) bool {
	list := a.info.Uses[slice.(*ast.Ident)]
	isParameter := func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return ok && a.info.Uses[id] != nil && contains(less.Type.Params, a.info.Uses[id].Pos())
	}
	only := true
	ast.Inspect(less.Body, func(n ast.Node) bool {
		if index, ok := n.(*ast.IndexExpr); ok && a.names(index.X, list) && isParameter(index.Index) {
			return false
		}
		if e, ok := n.(ast.Expr); ok && (isParameter(e) || a.names(e, list)) {
			only = false
		}
		return true
	})
	return only
}

// assigns reports whether some code has an assignment other than a declaration.
func assigns(code ast.Node) bool {
	for n := range ast.Preorder(code) {
		if s, ok := n.(*ast.AssignStmt); ok && s.Tok != token.DEFINE {
			return true
		}
	}
	return has[*ast.IncDecStmt](code)
}

// hasNoTies reports whether the equal elements of a slice are the same, as 0 and -0 are not. A map has only one of those as a key.
func hasNoTies(slice types.Type, keys bool) bool {
	s, ok := under(slice).(*types.Slice)
	return ok && (keys || isBasic(s.Elem(), types.IsInteger|types.IsString))
}

func isBasic(t types.Type, kinds types.BasicInfo) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&kinds != 0
}
