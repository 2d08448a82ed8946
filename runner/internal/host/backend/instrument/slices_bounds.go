package instrument

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// A boundCheck shows that x[:high] does not reach beyond len(x). It knows the usual forms
// of high, such as len(x)-1 or min(n, len(x)), and the comparisons that guard the expression.
type boundCheck struct {
	*sliceAnalysis
	at    cursor   // the slice expression
	slice ast.Expr // its operand
}

// withinLength reports whether the bounds of the slice expression at c are at most the length.
func (s *sliceAnalysis) withinLength(c cursor) bool {
	const depth = 3
	n := c.Node().(*ast.SliceExpr)
	b := boundCheck{s, c, n.X}
	within := func(bound ast.Expr) bool {
		x, offset := s.splitOffset(bound)
		return x == nil && offset == 0 || b.stableSince(n, bound) && b.fits(bound, 0, depth)
	}
	return within(n.High) && within(n.Max)
}

// splitOffset writes e as x+offset. For a constant, x is nil.
func (a *analysis) splitOffset(e ast.Expr) (x ast.Expr, offset int64) {
	e = ast.Unparen(e)
	if v := a.info.Types[e].Value; v != nil {
		if n, exact := constant.Int64Val(constant.ToInt(v)); exact && -1<<40 < n && n < 1<<40 {
			return nil, n
		}
	}
	// A narrower type than int may wrap around.
	if sum, ok := e.(*ast.BinaryExpr); ok && a.typeOf(e) == types.Typ[types.Int] {
		x, offset := a.splitOffset(sum.X)
		switch y, n := a.splitOffset(sum.Y); {
		case y == nil && sum.Op == token.ADD:
			return x, offset + n
		case y == nil && sum.Op == token.SUB:
			return x, offset - n
		}
	}
	return e, 0
}

// difference returns x-y, if that is a constant.
func (a *analysis) difference(x, y ast.Expr) (n int64, ok bool) {
	x, i := a.splitOffset(x)
	y, j := a.splitOffset(y)
	return i - j, x == nil && y == nil || x != nil && y != nil && a.sameText(x, y)
}

// fits reports whether e+extra is at most the length, by way of so many definitions and comparisons.
func (b boundCheck) fits(e ast.Expr, extra int64, depth int) bool {
	x, offset := b.splitOffset(e)
	if x == nil && offset+extra <= 0 {
		return true
	}
	return depth >= 0 && (b.fitsByForm(x, offset+extra, depth) || b.fitsByOperand(e, extra) || b.fitsByTest(e, extra, depth))
}

func (b boundCheck) fitsByForm(e ast.Expr, extra int64, depth int) bool {
	switch e := e.(type) {
	case *ast.CallExpr:
		switch b.callee(e) {
		case "len":
			return extra <= 0 && b.sameText(e.Args[0], b.slice)
		case "slices.Index", "slices.IndexFunc":
			return extra <= 1 && b.sameText(e.Args[0], b.slice)
		case "min":
			return slices.ContainsFunc(e.Args, func(arg ast.Expr) bool { return b.fits(arg, extra, depth) })
		case statechart + ".Choose":
			return b.fits(e.Args[0], extra-1, depth)
		}
	case *ast.Ident:
		v, ok := b.info.Uses[e].(*types.Var)
		if !ok || !b.private(v) || b.changes(v) {
			return false
		}
		name, _ := b.root.FindByPos(v.Pos(), v.Pos()+1)
		switch def := name.Parent().Node().(type) {
		case *ast.RangeStmt:
			return extra <= 1 && def.Key == name.Node() && b.sameText(def.X, b.slice) && b.stableSince(def.Key, e)
		case *ast.AssignStmt:
			if len(def.Lhs) == len(def.Rhs) {
				value := def.Rhs[name.ParentEdgeIndex()]
				return b.stableSince(def, value) && b.fits(value, extra, depth-1)
			}
		}
	}
	return false
}

// fitsByOperand looks for an x[low:] in the same assignment, which would panic if low were too
// large, as in q = append(q[:i], q[i+1:]...).
func (b boundCheck) fitsByOperand(e ast.Expr, extra int64) (fits bool) {
	assignment, ok := statement(b.at).Node().(*ast.AssignStmt)
	if !ok {
		return false
	}
	ast.Inspect(assignment, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BinaryExpr, *ast.FuncLit: // which may not evaluate what is in them
			return false
		case *ast.SliceExpr:
			if n.Low != nil && n.High == nil && b.sameText(n.X, b.slice) {
				over, ok := b.difference(e, n.Low)
				fits = fits || ok && over+extra <= 0
			}
		}
		return true
	})
	return fits
}

// fitsByTest looks at the conditions of the if and for statements around the slice expression,
// and of the earlier if statements that end in a return or a branch.
func (b boundCheck) fitsByTest(e ast.Expr, extra int64, depth int) bool {
	var implies func(test, cond ast.Expr, outcome bool) bool
	implies = func(test, cond ast.Expr, outcome bool) bool {
		n, ok := ast.Unparen(cond).(*ast.BinaryExpr)
		if !ok {
			return false
		}
		if n.Op == token.LAND && outcome || n.Op == token.LOR && !outcome {
			return implies(test, n.X, outcome) || implies(test, n.Y, outcome)
		}
		low, high, gap := ordered(n, outcome)
		if low == nil || !isBasic(b.typeOf(low), types.IsInteger) {
			return false
		}
		over, ok := b.difference(e, low)
		return ok && b.fits(high, extra+over-gap, depth-1) && b.stableSince(test, n)
	}
	for c := b.at; !isFunctionBody(c); c = c.Parent() {
		switch n := c.Parent().Node().(type) {
		case *ast.IfStmt:
			if (c.Node() == n.Body || c.Node() == n.Else) && implies(n.Cond, n.Cond, c.Node() == n.Body) {
				return true
			}
		case *ast.ForStmt:
			if c.Node() == n.Body && implies(n.Cond, n.Cond, true) {
				return true
			}
		case *ast.BlockStmt, *ast.CaseClause:
			for before, ok := c.PrevSibling(); ok; before, ok = before.PrevSibling() {
				if n, ok := before.Node().(*ast.IfStmt); ok && endsInJump(n.Body) && implies(n.Cond, n.Cond, false) {
					return true
				}
			}
		}
	}
	return false
}

// ordered writes the outcome of a comparison of integers as low+gap <= high. For any other operator, low is nil.
func ordered(n *ast.BinaryExpr, outcome bool) (low, high ast.Expr, gap int64) {
	switch n.Op {
	case token.LSS, token.LEQ:
		low, high = n.X, n.Y
	case token.GTR, token.GEQ:
		low, high = n.Y, n.X
	}
	if n.Op == token.LSS || n.Op == token.GTR {
		gap = 1
	}
	if !outcome {
		return high, low, 1 - gap
	}
	return low, high, gap
}

// stableSince reports whether e and the slice keep their values from an earlier node to the slice expression.
func (b boundCheck) stableSince(from ast.Node, e ast.Expr) bool {
	own := statement(b.at)
	var between []ast.Node
	for c := b.at; !contains(c.Node(), from.Pos()); c = c.Parent() {
		switch n := c.Parent().Node().(type) {
		case *ast.ForStmt:
			if from == n.Cond { // which is tested again before each iteration
				between = append(between, from)
				continue
			}
			between = append(between, n)
		case *ast.RangeStmt:
			if endsLoop(own, n) {
				between = append(between, allBut(own, c.Parent())...)
			} else {
				between = append(between, n)
			}
		}
		for before, ok := c.PrevSibling(); ok && before.Node().End() > from.Pos(); before, ok = before.PrevSibling() {
			_, isStatement := before.Node().(ast.Stmt)
			isOperand := !isStatement && c != own && own.Contains(c)
			if !isOperand && before.ParentEdgeKind() != edge.IfStmt_Body {
				between = append(between, before.Node())
			}
		}
	}
	// Go evaluates the operands of a statement in no certain order with its calls.
	code := slices.Concat(b.during(between...), b.calledBy(append(otherOperands(b.at), b.at.Node())...))
	return b.unchanged(code, e) && b.unchanged(code, b.slice)
}

func isFunctionBody(c cursor) bool {
	k := c.ParentEdgeKind()
	return k == edge.FuncLit_Body || k == edge.FuncDecl_Body || k == edge.File_Decls
}

func endsInJump(b *ast.BlockStmt) bool {
	return len(b.List) > 0 && jumps(b.List[len(b.List)-1])
}

func jumps(n ast.Node) bool {
	_, returns := n.(*ast.ReturnStmt)
	_, branches := n.(*ast.BranchStmt)
	return returns || branches
}

// endsLoop reports whether the statement at c runs in the last iteration of a loop only.
func endsLoop(c cursor, loop *ast.RangeStmt) bool {
	if _, simple := c.Node().(*ast.AssignStmt); !simple {
		return false
	}
	for inner := range c.Enclosing((*ast.RangeStmt)(nil), (*ast.ForStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil), (*ast.SelectStmt)(nil)) {
		for _, next := range following(c) {
			jump, _ := next.Node().(*ast.BranchStmt)
			if jumps(next.Node()) || leaves(next.Node()) {
				return inner.Node() == loop && jumps(next.Node()) && (jump == nil || jump.Tok == token.BREAK && jump.Label == nil)
			}
		}
		break
	}
	return false
}

// allBut returns the code under root, less the statement at c.
func allBut(c, root cursor) (code []ast.Node) {
	for ; c != root && root.Contains(c); c = c.Parent() {
		for sibling := range c.Parent().Children() {
			if sibling != c {
				code = append(code, sibling.Node())
			}
		}
	}
	return code
}
