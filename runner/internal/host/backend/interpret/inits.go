package interpret

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// Of two packages that do not import each other, Go initialises the first by path, unless that one still
// waits for an import. How long it waits for the standard library is not known here.

// checkInitOrder refuses two such packages if one may change a variable that the other uses meanwhile.
func (l *importer) checkInitOrder() error {
	code := l.declarations()
	uses := map[*types.Package]map[*types.Var]bool{}
	var packages []*types.Package
	for _, pkg := range l.own {
		packages = append(packages, pkg.Types)
		uses[pkg.Types] = l.initUses(pkg.Syntax, code)
	}
	slices.SortFunc(packages, func(a, b *types.Package) int { return cmp.Compare(a.Path(), b.Path()) })
	for i, first := range packages {
		variables := slices.SortedFunc(maps.Keys(uses[first]), func(a, b *types.Var) int { return cmp.Compare(a.Pos(), b.Pos()) })
		for _, second := range packages[i+1:] {
			shared := slices.IndexFunc(variables, func(v *types.Var) bool {
				changes, used := uses[second][v]
				return used && (changes || uses[first][v])
			})
			if shared >= 0 && !isOrdered(first, second) {
				v := variables[shared]
				return fmt.Errorf("%s: the yaegi back end cannot tell whether %s or %s is initialised first, and both use %s then; have one import the other, or use vm.backend=native",
					l.Fset.Position(v.Pos()), first.Path(), second.Path(), v.Name())
			}
		}
	}
	return nil
}

// isOrdered reports whether one package imports the other, or the first by path waits for nothing that the second does not.
func isOrdered(first, second *types.Package) bool {
	a, b := imported(first, map[*types.Package]bool{}), imported(second, map[*types.Package]bool{})
	return a[second] || b[first] || !slices.ContainsFunc(first.Imports(), func(p *types.Package) bool { return !b[p] })
}

// imported adds to a set all that a package imports, directly or not.
func imported(pkg *types.Package, set map[*types.Package]bool) map[*types.Package]bool {
	for _, p := range pkg.Imports() {
		if !set[p] {
			set[p] = true
			imported(p, set)
		}
	}
	return set
}

// declarations returns those of the user's functions, methods and variables, by name alone, since a method may be called through an interface.
func (l *importer) declarations() map[string][]ast.Node {
	code := map[string][]ast.Node{}
	for _, pkg := range l.own {
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				if f, ok := decl.(*ast.FuncDecl); ok && f.Body != nil {
					code[f.Name.Name] = append(code[f.Name.Name], f.Body)
				}
			}
		}
		for _, init := range pkg.Info.InitOrder {
			for _, v := range init.Lhs {
				code[v.Name()] = append(code[v.Name()], init.Rhs)
			}
		}
	}
	return code
}

// initUses returns the package-level variables that the initialisation of some files may use, and whether it may change each.
func (l *importer) initUses(files []*ast.File, code map[string][]ast.Node) map[*types.Var]bool {
	var queue []ast.Node
	for _, file := range files {
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); !ok || f.Recv == nil && f.Name.Name == "init" {
				queue = append(queue, decl)
			}
		}
	}
	uses := map[*types.Var]bool{}
	followed := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		ast.PreorderStack(queue[0], nil, func(node ast.Node, stack []ast.Node) bool {
			name, ok := node.(*ast.Ident)
			if !ok {
				return true
			}
			_, isFunc := l.Info.Uses[name].(*types.Func)
			v, _ := l.Info.Uses[name].(*types.Var)
			isGlobal := v != nil && v.Kind() == types.PackageVar && l.users[v.Pkg().Path()] != nil
			if isGlobal {
				uses[v] = uses[v] || l.mayChange(name, stack)
			}
			if (isFunc || isGlobal) && !followed[name.Name] {
				followed[name.Name] = true
				queue = append(queue, code[name.Name]...)
			}
			return true
		})
	}
	return uses
}

// mayChange reports whether a use of a variable does more than read a number, a string, an error or a function from it.
// The stack holds the nodes around the use.
func (l *importer) mayChange(use ast.Expr, stack []ast.Node) bool {
	if len(stack) > 0 {
		outer := stack[:len(stack)-1]
		switch parent := stack[len(stack)-1].(type) {
		case *ast.SelectorExpr:
			method := l.Info.Selections[parent] != nil && l.Info.Selections[parent].Kind() != types.FieldVal
			return method || l.mayChange(parent, outer)
		case *ast.IndexExpr:
			if parent.X == use {
				return l.mayChange(parent, outer)
			}
		case *ast.ParenExpr, *ast.StarExpr:
			return l.mayChange(parent.(ast.Expr), outer)
		case *ast.AssignStmt:
			if slices.Contains(parent.Lhs, use) {
				return true
			}
		case *ast.RangeStmt:
			if parent.X != use {
				return true
			}
		case *ast.UnaryExpr:
			if parent.Op == token.AND {
				return true
			}
		case *ast.IncDecStmt:
			return true
		}
	}
	switch t := l.Info.TypeOf(use); t.Underlying().(type) {
	case *types.Basic, *types.Signature:
		return false
	default:
		return t != types.Universe.Lookup("error").Type()
	}
}
