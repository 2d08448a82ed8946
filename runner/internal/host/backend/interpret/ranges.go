package interpret

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// countArrays turns each range that needs only an array's length into one over
// that number. Go does not evaluate such an operand, but its SSA form does, and
// would panic at a nil pointer in it.
func countArrays(file *ast.File, info *types.Info) {
	for n := range ast.Preorder(file) {
		loop, ok := n.(*ast.RangeStmt)
		if !ok {
			continue
		}
		t := info.TypeOf(loop.X).Underlying()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem().Underlying()
		}
		if array, ok := t.(*types.Array); ok && loop.Value == nil && !hasEffects(loop.X, info) {
			loop.X = &ast.BasicLit{ValuePos: loop.X.Pos(), Kind: token.INT}
			info.Types[loop.X] = types.TypeAndValue{Type: types.Typ[types.Int], Value: constant.MakeInt64(array.Len())}
		}
	}
}

// hasEffects reports whether an expression receives, or makes a call that is not constant.
func hasEffects(x ast.Expr, info *types.Info) (found bool) {
	ast.Inspect(x, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			found = found || !info.Types[n.Fun].IsType() && info.Types[n].Value == nil
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		}
		return true
	})
	return found
}
