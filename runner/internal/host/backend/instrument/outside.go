package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// probeOutside probes the node at c if it escapes the audit, or makes a function
// value whose calls no probe would see.
func (a *analysis) probeOutside(u *unit, c cursor) {
	if !u.reached {
		return
	}
	e := a.escapeAt(u, c)
	f := a.function(c)
	// A generic function is no value until its types are inferred.
	isValue := f != nil && (f.Signature().TypeParams() == nil || instantiated(c) != c)
	switch {
	case isValue && (called(c) == nil || a.instrumented(f)):
		a.probeFuncValue(u, c, f, e)
	case f != nil && called(c) == nil && !a.instrumented(f) && u.sharesLater && e.what == "" && takesPointers(a.typeOf(expr(c))):
		a.probeEscape(u, c, escape{"keeps " + shortName(f) + ", whose arguments cannot be followed", f.Pkg().Path(), audit.Doubtful, true})
	case f != nil && called(c) == nil:
		e.unsteady = true // a step may call it later
		a.probeEscape(u, c, e)
	case isValue && e.counts(u):
		a.add(u, Probe{Kind: Outside, Node: instantiated(c).Node(), ID: a.escapeSite(u, c, e)})
	default:
		a.probeEscape(u, c, e)
	}
	if call, ok := c.Node().(*ast.CallExpr); ok && u.build {
		a.probeMade(u, c, call)
	}
	if u.step || u.tracks {
		a.probeChannels(u, c)
	}
}

// counts reports whether a unit may run when its escape matters.
func (e escape) counts(u *unit) bool { return e.what != "" && (u.step || u.build && e.unsteady) }

// escapeSite returns a new site for an escape at c.
func (a *analysis) escapeSite(u *unit, c cursor, e escape) int {
	id := a.site(u, c.Node(), audit.Reach{})
	s := &a.Plan.Sites[id]
	s.Source, s.Uses, s.InStep = e.what, e.uses, e.inStep
	if u.pkg.Library { // its author has not written it for a search
		s.InStep = min(s.InStep, audit.Doubtful)
	}
	u.inStep.outside = u.inStep.outside || e.what != ""
	if e.what != "" && e.unsteady {
		u.anyTime.unsteady = append(u.anyTime.unsteady, id)
	}
	return id
}

// probeEscape puts a probe before the statement that c is in.
func (a *analysis) probeEscape(u *unit, c cursor, e escape) {
	if !e.counts(u) {
		return
	}
	id := a.escapeSite(u, c, e)
	if stmt := statementAround(c); stmt != nil {
		a.add(u, Probe{Kind: Outside, Node: stmt, ID: id})
	} else {
		a.Plan.Sites[id].Always = true
	}
}

// statementAround returns the innermost statement around c that another can stand before. It is
// nil in the declaration of a package-level variable.
func statementAround(c cursor) ast.Node {
	for around := range c.Enclosing() {
		switch around.Node().(type) {
		case *ast.CaseClause, *ast.CommClause:
			continue
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			if around.ParentEdgeKind() == edge.LabeledStmt_Stmt { // a break needs the label there
				continue
			}
		}
		switch around.ParentEdgeKind() {
		case edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body, edge.LabeledStmt_Stmt:
			return around.Node()
		}
	}
	return nil
}

// probeChannels probes a step's use of a channel or timer that may be older than the step.
func (a *analysis) probeChannels(u *unit, c cursor) {
	probe := func(kind Kind, n ast.Node, what string) {
		a.add(u, Probe{Kind: kind, Node: n, ID: a.escapeSite(u, c, escape{what, u.pkg.Types.Path(), audit.Mistaken, false})})
	}
	switch n := c.Node().(type) {
	case *ast.SelectorExpr:
		if f := a.function(c); f != nil && abstract(f) && a.info.Types[n.X].IsValue() && types.IsInterface(a.typeOf(n.X)) && controlsTimer(f) {
			probe(Timer, n.X, "stops or resets a timer")
		}
	case *ast.CallExpr:
		if id, ok := ast.Unparen(n.Fun).(*ast.Ident); ok && a.info.Uses[id] == types.Universe.Lookup("make") && is[*types.Chan](a.typeOf(n)) {
			a.add(u, Probe{Kind: NewChannel, Node: n})
		}
	}
	if e, ok := c.Node().(ast.Expr); ok && is[*types.Chan](a.typeOf(e)) && a.operatesOn(c) {
		probe(Channel, e, "uses a channel that outlives it")
	}
}

// controlsTimer reports whether a method has the name and parameters of one of a timer's.
func controlsTimer(method *types.Func) bool {
	params := method.Signature().Params()
	return method.Name() == "Stop" && params.Len() == 0 || method.Name() == "Reset" && params.Len() == 1 && types.Unalias(params.At(0).Type()).String() == "time.Duration"
}

// operatesOn reports whether the context of the channel at c uses its contents.
func (a *analysis) operatesOn(c cursor) bool {
	switch c.ParentEdgeKind() {
	case edge.SendStmt_Chan, edge.RangeStmt_X:
		return true
	case edge.UnaryExpr_X:
		return c.Parent().Node().(*ast.UnaryExpr).Op == token.ARROW
	case edge.CallExpr_Args:
		name, _ := a.builtin(c)
		return name == "close" || name == "len"
	}
	return false
}

// probeFuncValue probes a function such as time.Now or buffer.Len that is kept to be called
// later, and a method expression that reads its receiver before the method's own probes do.
func (a *analysis) probeFuncValue(u *unit, c cursor, f *types.Func, e escape) {
	p, reach := Probe{Kind: Func, Node: instantiated(c).Node()}, audit.Reach{Inspection: a.inspection(f, nil)}
	selector, _ := c.Node().(*ast.SelectorExpr)
	sel := a.info.Selections[selector]
	shares := u.sharesLater && !inPackage(f, statechart)
	switch {
	case !shares:
	case a.instrumented(f):
		if shares = sel != nil && sel.Kind() == types.MethodExpr; shares {
			reach = a.methodReach(sel.Recv(), implied(sel), f)
			shares = len(reach.Paths) > 0
		}
	case sel == nil || sel.Kind() != types.MethodVal:
		shares = sel != nil || takesPointers(a.typeOf(p.Node.(ast.Expr)))
	case !pointerReceiver(f) && !abstract(f) && (!carries(f.Signature().Recv().Type()) || is[*types.Pointer](sel.Recv())): // the value holds a copy
	case a.repeatable(selector.X):
		p.Operand, p.Address = selector.X, a.role(c.Child(selector.X)) == pointedTo
		if reach = a.methodReach(a.typeOf(selector.X), implied(sel), f); abstract(f) && len(implied(sel)) == 0 {
			reach.Paths = nil
		}
	case e.what == "" && carries(sel.Recv()):
		e = escape{"calls a method value whose receiver is in no variable, and so cannot be followed", u.pkg.Types.Path(), audit.Doubtful, false}
	}
	if e.what == "" && !shares {
		return
	}
	p.ID = a.escapeSite(u, c, e)
	a.Plan.Sites[p.ID].Reach, a.Plan.Sites[p.ID].Probed = reach, a.instrumented(f)
	a.add(u, p)
	u.anyTime.outside = u.anyTime.outside || e.what != ""
}

func takesPointers(function types.Type) bool {
	sig, ok := function.(*types.Signature)
	return ok && slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(v *types.Var) bool { return carries(v.Type()) })
}

// makesFunction reports whether f has no probes, and returns a function that may have state. What
// cancels a context shows in the context.
func (a *analysis) makesFunction(f *types.Func) bool {
	if f.Pkg() == nil || a.local[f.Pkg()] != nil || Own(f.Pkg().Path()) || inPackage(f, "context") || isLogger(f) {
		return false
	}
	return slices.ContainsFunc(slices.Collect(f.Origin().Signature().Results().Variables()), func(v *types.Var) bool { return is[*types.Signature](v.Type()) })
}

// consumers use up an iterator.
var consumers = []string{"maps.Collect", "maps.Insert", "slices.AppendSeq", "slices.Collect", "slices.Sorted", "slices.SortedFunc", "slices.SortedStableFunc"}

// probeMade probes a call that gets a function from code without probes, such as an iterator. No
// probe sees what that function keeps.
func (a *analysis) probeMade(u *unit, c cursor, call *ast.CallExpr) {
	f, ok := typeutil.Callee(a.info, call).(*types.Func)
	if !ok || !a.makesFunction(f) {
		return
	}
	e := escape{"calls a function from " + shortName(f) + ", whose state is not known", f.Pkg().Path(), audit.Doubtful, false}
	consumer, _ := a.argument(c)
	switch outer(c).ParentEdgeKind() {
	case edge.RangeStmt_X, edge.ExprStmt_X, edge.DeferStmt_Call, edge.GoStmt_Call:
		return
	}
	switch {
	case f.Signature().Results().Len() > 1:
		e.what, e.unsteady = "keeps functions from "+shortName(f)+", whose state is not known", true
		a.probeEscape(u, c, e)
	case consumer == nil || !slices.Contains(consumers, qualified(consumer)):
		p := Probe{Kind: Made, Node: call, ID: a.escapeSite(u, c, e)}
		if len(call.Args) > 0 && carries(a.typeOf(call.Args[0])) && a.repeatable(call.Args[0]) {
			p.Operand = call.Args[0]
		}
		a.add(u, p)
		u.anyTime.outside = true
	}
}
