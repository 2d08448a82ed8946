package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// This file finds the facts that the code around a bound has established.

// learn keeps the facts that a function adds, if nothing since has changed their operands.
func (p *proof) learn(add func()) {
	known := len(p.facts)
	p.operands = nil
	add()
	if code := p.during(p.between); len(p.facts) > known && slices.ContainsFunc(p.operands, func(e ast.Expr) bool { return !p.unchanged(code, e) }) {
		p.facts = p.facts[:known]
	}
}

func (p *proof) know(x sum) { p.facts = append(p.facts, x) }

// assume notes what follows from the outcome of a condition.
func (p *proof) assume(condition ast.Expr, outcome bool) {
	switch e := ast.Unparen(condition).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			p.assume(e.X, !outcome)
		}
	case *ast.BinaryExpr:
		if e.Op == token.LAND && outcome || e.Op == token.LOR && !outcome {
			p.assume(e.X, outcome)
			p.assume(e.Y, outcome)
		}
		if t, ok := under(p.typeOf(e.X)).(*types.Basic); !ok || t.Info()&types.IsInteger == 0 {
			return
		}
		op := e.Op
		if !outcome {
			op = negations[op]
		}
		p.learn(func() {
			x, y := p.value(e.X), p.value(e.Y)
			if op == token.LEQ || op == token.EQL {
				p.know(x.plus(-1, y))
			}
			if op == token.GEQ || op == token.EQL {
				p.know(y.plus(-1, x))
			}
			if op == token.GTR {
				x, y, op = y, x, token.LSS
			}
			if op == token.LSS {
				p.know(x.plus(-1, y).plus(1, number(1)))
			}
		})
	}
}

var negations = map[token.Token]token.Token{
	token.LSS: token.GEQ, token.LEQ: token.GTR, token.GTR: token.LEQ, token.GEQ: token.LSS, token.NEQ: token.EQL,
}

// survived notes what follows if the indexes and low bounds in an expression or a simple statement cause no panic.
func (p *proof) survived(root ast.Node) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IndexExpr:
			if is[*types.Slice](p.typeOf(n.X)) {
				p.learn(func() { p.know(p.value(n.Index).plus(-1, p.length(n.X)).plus(1, number(1))) })
			}
		case *ast.SliceExpr:
			if n.Low != nil && n.High == nil {
				p.learn(func() { p.know(p.value(n.Low).plus(-1, p.length(n.X))) })
			}
		case *ast.BinaryExpr:
			return n.Op != token.LAND && n.Op != token.LOR
		case *ast.CaseClause:
			return false
		case ast.Stmt:
			return n == root
		}
		return true
	})
}

// gather notes what is known at c, from the nearest statement back to the start of the function.
func (p *proof) gather(c cursor) {
	own := statement(c)
	p.survived(own.Node())
	for ; c.ParentEdgeKind() != edge.FuncLit_Body && c.ParentEdgeKind() != edge.FuncDecl_Body && c.ParentEdgeKind() != edge.File_Decls; c = c.Parent() {
		if k := c.ParentEdgeKind(); k == edge.BlockStmt_List || k == edge.CaseClause_Body {
			for before, ok := c.PrevSibling(); ok; before, ok = before.PrevSibling() {
				p.after(before.Node())
			}
		}
		switch n := c.Parent().Node().(type) {
		case *ast.IfStmt:
			p.between = append(p.between, n.Cond)
			if c.Node() == n.Body || c.Node() == n.Else {
				p.assume(n.Cond, c.Node() == n.Body)
			}
			if n.Init != nil && c.Node() != n.Init {
				p.after(n.Init)
			}
		case *ast.ForStmt:
			if n.Cond != nil && c.Node() == n.Body {
				p.between = append(p.between, n.Cond)
				p.assume(n.Cond, true)
			}
			p.between = append(p.between, n)
		case *ast.RangeStmt:
			if !endsLoop(own, n) {
				p.between = append(p.between, n.Body)
			} else {
				p.between = append(p.between, allBut(own, c)...)
			}
			if key, ok := n.Key.(*ast.Ident); ok && n.Tok == token.DEFINE && c.Node() == n.Body && is[*types.Slice](p.typeOf(n.X)) {
				p.learn(func() { p.know(p.term(key, false).plus(-1, p.length(n.X)).plus(1, number(1))) })
			}
			p.between = append(p.between, n)
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			p.between = append(p.between, allBut(own, c.Parent())...)
		}
	}
}

// after notes what is known once a statement has run.
func (p *proof) after(n ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		if len(n.Lhs) == len(n.Rhs) && (n.Tok == token.DEFINE || n.Tok == token.ASSIGN) {
			for i := range n.Lhs {
				p.equal(n, n.Lhs[i], n.Rhs[i])
			}
		}
		p.between = append(p.between, n)
		p.survived(n)
		return
	case *ast.IfStmt:
		if n.Else == nil && len(n.Body.List) > 0 && jumps(n.Body.List[len(n.Body.List)-1]) {
			p.between = append(p.between, n.Cond)
			p.assume(n.Cond, false)
			if n.Init != nil {
				p.after(n.Init)
			}
			return
		}
	}
	p.between = append(p.between, n)
}

// equal notes that an assignment has given a private variable a value.
func (p *proof) equal(n *ast.AssignStmt, to, value ast.Expr) {
	id, _ := to.(*ast.Ident)
	if id == nil || n.Tok != token.DEFINE || p.info.Defs[id] == nil || !p.private(p.info.Defs[id]) || !p.unchanged(p.during([]ast.Node{n}), value) {
		return
	}
	p.learn(func() {
		x, y := p.term(id, false), p.value(value)
		if is[*types.Slice](p.typeOf(value)) {
			x, y = p.length(id), p.length(value)
		}
		p.know(x.plus(-1, y))
		p.know(y.plus(-1, x))
	})
}

func jumps(n ast.Node) bool {
	_, returns := n.(*ast.ReturnStmt)
	_, branches := n.(*ast.BranchStmt)
	return returns || branches
}

// endsLoop reports whether the statement at c runs in the last round of a loop only.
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
