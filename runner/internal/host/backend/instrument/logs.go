package instrument

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// Steps may log, although a logger reads the clock and writes a file, as long as nothing
// comes back from the log. This file recognises logging.

// onlyLogged reports whether the value at c, and all that is worked out from it, ends in a log or nowhere.
func (a *analysis) onlyLogged(c cursor, seen map[*types.Var]bool) bool {
	switch c = outer(c); c.ParentEdgeKind() {
	case edge.ExprStmt_X, edge.AssignStmt_Lhs:
		return true
	case edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.SelectorExpr_X, edge.CallExpr_Fun:
		return a.onlyLogged(c.Parent(), seen)
	case edge.CallExpr_Args:
		call := c.Parent().Node().(*ast.CallExpr)
		callee := typeutil.Callee(a.info, call)
		passes := a.info.Types[call.Fun].IsType() || inPackage(callee, "time") || inPackage(callee, "fmt") && strings.HasPrefix(callee.Name(), "Sprint")
		message := callee != nil && qualified(callee) == statechart+".Assert" && c.ParentEdgeIndex() > 0
		return message || a.logs(callee, call) || passes && a.onlyLogged(c.Parent(), seen)
	case edge.AssignStmt_Rhs:
		target, _ := c.Parent().Node().(*ast.AssignStmt).Lhs[c.ParentEdgeIndex()].(*ast.Ident)
		return target != nil && a.onlyLogs(target, seen)
	case edge.ValueSpec_Values:
		return a.onlyLogs(c.Parent().Node().(*ast.ValueSpec).Names[c.ParentEdgeIndex()], seen)
	}
	return false
}

// onlyLogs is onlyLogged for each use of a variable.
func (a *analysis) onlyLogs(name *ast.Ident, seen map[*types.Var]bool) bool {
	v, ok := a.info.ObjectOf(name).(*types.Var)
	if !ok || seen[v] {
		return true
	}
	seen[v] = true
	return v.Kind() != types.ResultVar && !slices.ContainsFunc(a.uses[v], func(use cursor) bool { return !a.onlyLogged(use, seen) })
}

// logs reports whether a call only writes its arguments to a log or the console.
func (a *analysis) logs(callee types.Object, call *ast.CallExpr) bool {
	switch {
	case callee == nil:
		return false
	case callee.Pkg() == nil:
		return callee.Name() == "print" || callee.Name() == "println"
	case inPackage(callee, "fmt"):
		return strings.HasPrefix(callee.Name(), "Print") || strings.HasPrefix(callee.Name(), "Fprint") && call != nil && a.isConsole(call.Args[0])
	}
	return audit.Logs(callee.Pkg().Path()) || inPackage(callee, "testing")
}

// isConsole reports whether e is os.Stdout or os.Stderr.
func (a *analysis) isConsole(e ast.Expr) bool {
	if sel, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		obj := a.info.Uses[sel.Sel]
		return inPackage(obj, "os") && (obj.Name() == "Stdout" || obj.Name() == "Stderr")
	}
	return false
}

func (a *analysis) isDiscard(e ast.Expr) bool {
	sel, ok := e.(*ast.SelectorExpr)
	return ok && sel.Sel.Name == "Discard" && inPackage(a.info.Uses[sel.Sel], "io")
}

func isLoggerType(t types.Type) bool {
	name := typeName(t)
	return name != nil && name.Pkg() != nil && audit.Logs(name.Pkg().Path())
}

func isLogger(f *types.Func) bool { return f != nil && f.Pkg() != nil && audit.Logs(f.Pkg().Path()) }

// isSink reports whether c is what a logger is to write to. The logger's own memory is not watched.
func (a *analysis) isSink(c cursor) bool {
	callee, index := a.argument(c)
	f, _ := callee.(*types.Func)
	if !isLogger(f) || outer(c) != c || index >= f.Signature().Params().Len() || a.info.Types[expr(c)].IsNil() || is[*types.Tuple](a.typeOf(expr(c))) {
		return false
	}
	return takesSink(f.Signature().Params().At(index))
}

// takesSink reports whether a logger's parameter is for something that it calls whenever it logs.
func takesSink(param *types.Var) bool {
	if name := typeName(param.Type()); name != nil && qualified(name) == "log/slog.HandlerOptions" {
		return true
	}
	methods := types.NewMethodSet(param.Type())
	return slices.ContainsFunc([]string{"Write", "Handle", "Fire"}, func(name string) bool { return methods.Lookup(nil, name) != nil })
}
