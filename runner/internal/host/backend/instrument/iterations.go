package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// Where the source does not show that the iterations of a loop over a map commute, the audit records
// their accesses. The probes are those of sharing. This file has what they need besides.

// markTracked marks the code that may run in such a loop of a model.
func (a *analysis) markTracked(m model) {
	hasLoop := func(u *unit) bool {
		return slices.ContainsFunc(u.code, func(c cursor) bool { return a.loopAt(u, c).shape == audit.Tracked })
	}
	for _, code := range [][]*unit{m.steps, m.builds} {
		if !slices.ContainsFunc(code, hasLoop) {
			continue
		}
		for _, u := range code {
			u.tracks = true
		}
		for _, u := range m.all {
			u.sharesLater = true
		}
	}
}

// spansIterations reports whether several iterations of a loop may touch the variable that c names.
func (a *analysis) spansIterations(u *unit, c cursor, v *types.Var) bool {
	if !a.changes(v) || a.collectors[c.Node()] {
		return false
	}
	if s, ok := c.Parent().Node().(*ast.AssignStmt); ok && s.Tok == token.DEFINE && c.ParentEdgeKind() == edge.AssignStmt_Lhs {
		return false // it is declared in this block, and only a name may stand here
	}
	if outlives(v, u) || a.addressed[v] {
		return true
	}
	// A loop over a function may run inside that function's loop over a map.
	for loop := range c.Enclosing((*ast.RangeStmt)(nil)) {
		n := loop.Node().(*ast.RangeStmt)
		if t := a.typeOf(n.X); !contains(n, v.Pos()) && (is[*types.Map](t) || is[*types.Signature](t)) {
			return true
		}
	}
	return false
}

// access says what its context does to the memory that c denotes, or else to that which it refers to.
func (a *analysis) access(c cursor, address bool, reach audit.Reach) audit.Access {
	c = outer(c)
	switch callee, index := a.argument(c); {
	case reach.Library || reach.Method != "":
		if f, ok := callee.(*types.Func); ok && onlyInspects(f, reach) {
			return audit.Reads
		}
		return audit.Writes
	case address:
		return a.change(c)
	case c.ParentEdgeKind() == edge.IndexExpr_X:
		return a.change(outer(c.Parent()))
	case callee == nil:
	case callee.Pkg() == nil:
		if index == 0 && slices.Contains([]string{"append", "clear", "copy", "delete"}, callee.Name()) {
			return audit.Writes
		}
	case !onlyInspects(callee, reach):
		return audit.Writes
	}
	return audit.Reads
}

func onlyInspects(f types.Object, reach audit.Reach) bool {
	name := qualified(f)
	return readers[name] || slices.Contains(inspectors, name) || strings.HasPrefix(name, "encoding/json.Marshal") ||
		reach.Inspection != 0 && reach.Inspection != audit.Encoded && !strings.HasPrefix(f.Name(), "Append")
}

// change says how the statement around c changes it, if it does.
func (a *analysis) change(c cursor) audit.Access {
	if a.role(c) != assigned {
		return audit.Reads
	}
	integer := isBasic(a.typeOf(expr(c)), types.IsInteger)
	switch n := c.Parent().Node().(type) {
	case *ast.IncDecStmt:
		if integer {
			return audit.Adds
		}
	case *ast.AssignStmt:
		if integer && (n.Tok == token.ADD_ASSIGN || n.Tok == token.SUB_ASSIGN) {
			return audit.Adds
		}
		if n.Tok == token.ASSIGN && len(n.Lhs) == 1 && a.info.Types[n.Rhs[0]].Value != nil {
			a.stores++
			return audit.Stores + audit.Access(a.stores)
		}
	}
	return audit.Writes
}

// keyAt returns the key under which the context of c uses a map, if a probe can evaluate that too.
func (a *analysis) keyAt(c cursor) ast.Expr {
	var key ast.Expr
	use := outer(c).Parent()
	if name, index := a.builtin(c); name == "delete" && index == 0 && len(use.Node().(*ast.CallExpr).Args) == 2 {
		key = use.Node().(*ast.CallExpr).Args[1]
	} else if outer(c).ParentEdgeKind() == edge.IndexExpr_X {
		key = use.Node().(*ast.IndexExpr).Index
	}
	if key == nil || !is[*types.Map](a.typeOf(expr(c))) || !a.repeatable(key) {
		return nil
	}
	// An untyped constant need not fit its default type.
	tv := a.info.Types[key]
	large := tv.Value != nil && isBasic(tv.Type, types.IsNumeric) && len(tv.Value.ExactString()) > 9
	if tv.IsNil() || large || a.typedByContext(key) {
		return nil
	}
	return key
}

// typedByContext reports whether an expression that is no constant may take its type from where it stands, as 1<<n does.
func (a *analysis) typedByContext(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if b, ok := n.(*ast.BinaryExpr); ok && a.info.Types[b].Value == nil {
			shifts := (b.Op == token.SHL || b.Op == token.SHR) && a.info.Types[b.X].Value != nil
			if shifts || isBasic(a.typeOf(b), types.IsBoolean) {
				return true
			}
		}
	}
	return false
}

// orderless names the methods of package statechart whose calls may come in any order.
var orderless = []string{"Active", "Alphabet", "Assert", "Choose", "Data", "ID", "Internal", "Invariant", "MayRest", "On", "OnDone", "OnMessage", "String"}

// probeOrdered probes what else makes the order of iterations matter, besides memory that probes can see.
func (a *analysis) probeOrdered(u *unit, c cursor) {
	if !u.tracks {
		return
	}
	add := func(n ast.Node, ordered bool) {
		id := a.site(u, n, audit.Reach{})
		a.Plan.Sites[id].Ordered, a.Plan.Sites[id].Access = ordered, audit.Writes
		a.add(u, probe{kind: touchProbe, node: n, id: id})
	}
	if a.runsOldIterator(c) {
		add(c.Node(), true)
	}
	call, ok := c.Node().(*ast.CallExpr)
	if !ok || !a.info.Types[call.Fun].IsValue() {
		return
	}
	callee := c.Child(call.Fun)
	method, _ := call.Fun.(*ast.SelectorExpr)
	switch f, _ := typeutil.Callee(a.info, call).(*types.Func); {
	case f == nil:
		// It may be a library's yield function, or a method value such as chart.State.
		if sig, ok := under(a.typeOf(expr(callee))).(*types.Signature); ok && !a.isOwnClosure(callee) && (yields(sig) || a.boundCharts) {
			add(call.Fun, true)
		}
	case !inPackage(f, statechart) || f.Signature().Recv() == nil || slices.Contains(orderless, f.Name()):
	case method != nil && a.info.Types[method.X].IsValue() && is[*types.Pointer](a.typeOf(method.X)) && inert(a.typeOf(method.X)):
		add(method.X, false)
	default:
		add(call.Fun, true)
	}
}

// runsOldIterator reports whether the context of c runs an iterator that a library may have made before
// the iteration. No probe sees what that reads.
func (a *analysis) runsOldIterator(c cursor) bool {
	e, _ := c.Node().(ast.Expr)
	if !a.info.Types[e].IsValue() || a.function(c) != nil {
		return false
	}
	sig, ok := under(a.typeOf(e)).(*types.Signature)
	if !ok || sig.Params().Len() != 1 || sig.Results().Len() != 0 || !is[*types.Signature](sig.Params().At(0).Type()) {
		return false
	}
	if index, ok := e.(*ast.IndexExpr); a.isOwnClosure(c) || ok && is[*types.Signature](a.typeOf(index.X)) { // the latter is a generic function
		return false
	}
	if call, ok := e.(*ast.CallExpr); ok {
		if f := typeutil.StaticCallee(a.info, call); f != nil && a.makesFunction(f) {
			return false // its operands have just been probed
		}
	}
	user, _ := a.argument(c)
	return c.ParentEdgeKind() == edge.RangeStmt_X || c.ParentEdgeKind() == edge.CallExpr_Fun || user != nil && a.local[user.Pkg()] == nil
}

func yields(sig *types.Signature) bool {
	return sig.Results().Len() == 1 && isBasic(sig.Results().At(0).Type(), types.IsBoolean)
}

// isOwnClosure reports whether c is a function literal, or a variable that is declared as one and never changes.
func (a *analysis) isOwnClosure(c cursor) bool {
	if _, ok := ast.Unparen(expr(c)).(*ast.FuncLit); ok {
		return true
	}
	v := a.variable(c)
	if v == nil || a.changes(v) {
		return false
	}
	declared, ok := a.root.FindByPos(v.Pos(), v.Pos()+token.Pos(len(v.Name())))
	if !ok || declared.ParentEdgeKind() != edge.AssignStmt_Lhs {
		return false
	}
	values := declared.Parent().Node().(*ast.AssignStmt).Rhs
	_, ok = values[min(declared.ParentEdgeIndex(), len(values)-1)].(*ast.FuncLit)
	return ok
}
