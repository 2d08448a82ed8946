package instrument

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// folding names the operators whose uses commute with each other.
var folding = map[token.Token]string{
	token.ADD_ASSIGN: "+", token.SUB_ASSIGN: "+", token.MUL_ASSIGN: "*",
	token.OR_ASSIGN: "|", token.AND_ASSIGN: "&", token.XOR_ASSIGN: "^",
}

func (s *summary) assignment(n *ast.AssignStmt) {
	// Declared variables are the iteration's own, since the body is a scope.
	if n.Tok == token.DEFINE || !slices.ContainsFunc(n.Lhs, func(e ast.Expr) bool { return !s.isOwn(e) }) {
		s.panics = s.panics || n.Tok != token.DEFINE && n.Tok != token.ASSIGN && folding[n.Tok] == ""
		s.read(n.Rhs...)
		return
	}
	target, value := n.Lhs[0], n.Rhs[0]
	call, _ := value.(*ast.CallExpr)
	name := s.callee(call)
	again := name != "" && len(call.Args) > 1 && types.ExprString(call.Args[0]) == types.ExprString(target)
	switch entry, _ := target.(*ast.IndexExpr); {
	case len(n.Lhs) > 1:
		s.unknown = true
	case entry != nil && s.isEntry(entry) && name != "append":
		s.panics = true
		s.write(container(s.typeOf(entry.X)), underOwnKey)
		s.read(entry, value)
	case folding[n.Tok] != "":
		s.fold(target, folding[n.Tok], types.IsInteger, value)
	case n.Tok != token.ASSIGN:
		s.unknown = true
	case s.constant(value) != "":
		s.fold(target, s.constant(value), types.IsConstType)
	case entry != nil && types.Identical(s.typeOf(target).Underlying(), types.NewStruct(nil, nil)):
		s.element(entry, "set")
		s.read(value)
	case again && (name == "min" || name == "max"):
		s.fold(target, name, types.IsInteger|types.IsString, call.Args[1:]...)
	case again && name == "append" && !s.inCall() && !call.Ellipsis.IsValid() && s.sortOfAppends(call).ok && s.startsEmpty(target):
		s.unknown = s.unknown || cmp.Or(s.folds[types.ExprString(target)], name) != name
		s.folds[types.ExprString(target)] = name
		s.appends = append(s.appends, n)
		if sorting := s.sortOfAppends(call); sorting.comparison != nil {
			s.sorting = sorting
		}
		s.read(call.Args[1:]...)
	case entry != nil && s.otherKey == nil && !s.inCall() && s.constant(entry.Index) == "" && !s.typedByContext(entry.Index) && s.isOneContainer(entry.X):
		s.otherKey = entry.Index
		s.element(entry, underOtherKey)
		s.read(value)
	default:
		s.unknown = true
	}
}

// isOneContainer reports whether different keys of e are different memory in all iterations, as those of overlapping slices are not.
func (s *summary) isOneContainer(e ast.Expr) bool {
	_, named := e.(*ast.Ident)
	return is[*types.Map](s.typeOf(e)) || named && !s.isOwn(e)
}

// fillsSorted sums up "list[i] = x; i++" for a list that is sorted afterwards, and reports whether the statements have that form.
func (s *summary) fillsSorted(first, second ast.Stmt) bool {
	set, _ := first.(*ast.AssignStmt)
	count, _ := second.(*ast.IncDecStmt)
	if set == nil || count == nil || count.Tok != token.INC || set.Tok != token.ASSIGN || len(set.Lhs) != 1 || s.inCall() {
		return false
	}
	element, _ := set.Lhs[0].(*ast.IndexExpr)
	index, _ := count.X.(*ast.Ident)
	if element == nil || index == nil || !s.names(element.Index, s.info.Uses[index]) || s.isOwn(index) {
		return false
	}
	if by := s.sortAfter(s.loop, element.X, s.isKey(set.Rhs[0])); !by.ok || by.comparison != nil || !s.startsEmpty(element.X) {
		return false
	}
	// No other statement may change either, so each is folded in a way of its own.
	how := s.place(first.Pos())
	s.fold(index, how, types.IsInteger, set.Rhs[0])
	_, again := s.folds[types.ExprString(element.X)]
	s.folds[types.ExprString(element.X)] = how
	s.unknown = s.unknown || again
	s.panics = true
	return true
}

// sortOfAppends returns how the slice that a call appends to is sorted after the loop. Only one may have a comparison.
func (s *summary) sortOfAppends(call *ast.CallExpr) sorting {
	by := s.sortAfter(s.loop, call.Args[0], len(call.Args) == 2 && s.isKey(call.Args[1]))
	by.ok = by.ok && (by.comparison == nil || s.sorting.comparison == nil || by.comparison == s.sorting.comparison)
	return by
}

// isOwn reports whether e is a variable that no other iteration has, or a field of one.
func (s *summary) isOwn(e ast.Expr) bool {
	switch n := e.(type) {
	case *ast.Ident:
		v, _ := s.info.ObjectOf(n).(*types.Var)
		return n.Name == "_" || v != nil && !s.addressed[v] && len(s.own) > 0 && contains(s.own[len(s.own)-1], v.Pos())
	case *ast.SelectorExpr:
		sel := s.info.Selections[n]
		return sel != nil && !s.dereferences(s.typeOf(n.X), sel) && s.isOwn(n.X)
	}
	return false
}

// container names the memory that a map, slice or array of some type may share with another.
// Maps are told apart by their elements' and keys' structure, which no conversion or alias changes.
func container(t types.Type) string {
	switch t := under(pointee(t)).(type) {
	case *types.Map:
		return "map[" + structure(t.Key()) + "]" + structure(t.Elem())
	case *types.Slice, *types.Array:
		return "[]"
	}
	return ""
}

// anyStructure is that of a type parameter.
const anyStructure = "?"

func structure(t types.Type) string {
	if _, generic := types.Unalias(t).(*types.TypeParam); generic {
		return anyStructure
	}
	if b, ok := t.Underlying().(*types.Basic); ok {
		return types.Typ[b.Kind()].Name()
	}
	return "other"
}

// write notes a way in which a container is written. Two different ways do not commute.
func (s *summary) write(container, how string) {
	old, again := s.writes[container]
	s.unknown = s.unknown || again && old != how
	s.writes[container] = how
}

// element notes a write to an entry or element, under a key that may be any.
func (s *summary) element(e *ast.IndexExpr, how string) {
	s.panics = true
	s.read(e.Index)
	isMap := is[*types.Map](s.typeOf(e.X))
	if id, ok := e.X.(*ast.Ident); ok && isMap && !s.inCall() && s.startsEmpty(id) {
		old, again := s.folds[id.Name]
		s.unknown = s.unknown || again && old != how
		s.folds[id.Name] = how
		return
	}
	s.read(e.X)
	s.write(container(s.typeOf(e.X)), how)
	// A pointer may lead to an element, or to a field in it.
	s.foldsShared = s.foldsShared || !isMap
	s.unknown = s.unknown || !isMap && is[*types.Struct](s.typeOf(e))
}

// startsEmpty reports whether a slice or map is a local variable that shares its memory with
// no other when the loop begins: it was made, and not used since.
func (s *summary) startsEmpty(slice ast.Expr) bool {
	id, _ := slice.(*ast.Ident)
	v, _ := s.info.Uses[id].(*types.Var)
	if v == nil || s.addressed[v] {
		return false
	}
	unused := !slices.ContainsFunc(s.uses[v], func(use cursor) bool { return use.Node().Pos() < s.loop.Node().Pos() })
	if v.Kind() == types.ResultVar {
		return unused && s.loop.Parent().ParentEdgeKind() == edge.FuncDecl_Body && contains(s.loop.Parent().Parent().Node(), v.Pos())
	}
	for before, ok := s.loop.PrevSibling(); ok; before, ok = before.PrevSibling() {
		if !contains(before.Node(), v.Pos()) {
			continue
		}
		fresh := false
		switch n := before.Node().(type) {
		case *ast.DeclStmt:
			fresh = !slices.ContainsFunc(n.Decl.(*ast.GenDecl).Specs, func(spec ast.Spec) bool { return spec.(*ast.ValueSpec).Values != nil })
		case *ast.AssignStmt:
			call, _ := n.Rhs[0].(*ast.CallExpr)
			_, literal := n.Rhs[0].(*ast.CompositeLit)
			fresh = len(n.Lhs) == 1 && (literal || s.callee(call) == "make")
		}
		return fresh && unused
	}
	return false
}

// fold notes that values are combined into a variable or field of some basic kinds.
func (s *summary) fold(target ast.Expr, how string, kinds types.BasicInfo, values ...ast.Expr) {
	if s.isOwn(target) {
		s.read(values...)
		return
	}
	var name string
	switch n := target.(type) {
	case *ast.Ident:
		v, _ := s.info.Uses[n].(*types.Var)
		name = n.Name
		s.foldsShared = s.foldsShared || v == nil || global(v) || s.addressed[v]
		s.unknown = s.unknown || v == s.key
	case *ast.SelectorExpr:
		name = n.Sel.Name
		s.foldsShared = true
		s.panics = true
		s.narrowed[n.X] = true
		s.read(n.X)
	case *ast.IndexExpr:
		s.read(values...)
		if s.isEntry(n) {
			s.panics = true
			s.write(container(s.typeOf(n.X)), underOwnKey)
			s.read(n)
		} else {
			s.unknown = s.unknown || !isBasic(s.typeOf(target), kinds)
			s.element(n, how)
		}
		return
	}
	old, again := s.folds[name]
	s.unknown = s.unknown || name == "" || again && old != how || !isBasic(s.typeOf(target), kinds)
	s.folds[name] = how
	s.read(values...)
}

func (s *summary) isKey(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return ok && s.key != nil && s.info.Uses[id] == s.key && !s.changes(s.key.(*types.Var))
}

func (s *summary) isEntry(e *ast.IndexExpr) bool {
	return is[*types.Map](s.typeOf(e.X)) && s.isKey(e.Index)
}
