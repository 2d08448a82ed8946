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

// probeOutside probes the node at c if it is unaudited, or makes a function
// value whose calls no probe would see.
func (a *analysis) probeOutside(u *unit, c cursor) {
	if !u.reached {
		return
	}
	e := a.unauditedAt(u, c)
	f := a.function(c)
	// A generic function is no value until its types are inferred.
	isValue := f != nil && (f.Signature().TypeParams() == nil || instantiated(c) != c)
	switch {
	case isValue && (called(c) == nil || a.instrumented(f)):
		a.probeFuncValue(u, c, f, e)
	case f != nil && called(c) == nil && !a.instrumented(f) && u.sharesLater && e.what == "" && takesPointers(a.typeOf(expr(c))):
		a.probeUnaudited(u, c, unaudited{"keeps " + shortName(f) + ", whose arguments cannot be followed", f.Pkg().Path(), audit.Unaudited, true})
	case f != nil && called(c) == nil:
		e.unrepeatable = true // a step may call it later
		a.probeUnaudited(u, c, e)
	case isValue && e.matters(u):
		a.add(u, probe{kind: outsideProbe, node: instantiated(c).Node(), id: a.unauditedSite(u, c, e)})
	default:
		a.probeUnaudited(u, c, e)
	}
	if call, ok := c.Node().(*ast.CallExpr); ok && u.build {
		a.probeMade(u, c, call)
	}
	if u.step || u.tracks {
		a.probeChannels(u, c)
	}
}

// matters reports whether there is something unaudited, and the unit may run when that matters.
func (e unaudited) matters(u *unit) bool {
	return e.what != "" && (u.step || u.build && e.unrepeatable)
}

// unauditedSite returns a new site for what is unaudited at c.
func (a *analysis) unauditedSite(u *unit, c cursor, e unaudited) int {
	id := a.site(u, c.Node(), audit.Reach{})
	s := &a.Plan.Sites[id]
	s.Source, s.Uses, s.InStep = e.what, e.uses, e.inStep
	if u.pkg.Library { // the user cannot mend it
		s.InStep = min(s.InStep, audit.Unaudited)
	}
	u.inStep.outside = u.inStep.outside || e.what != ""
	if e.what != "" && e.unrepeatable {
		u.anyTime.unrepeatable = append(u.anyTime.unrepeatable, id)
	}
	return id
}

// probeUnaudited puts a probe before the statement that c is in.
func (a *analysis) probeUnaudited(u *unit, c cursor, e unaudited) {
	if !e.matters(u) {
		return
	}
	id := a.unauditedSite(u, c, e)
	if stmt := statementAround(c); stmt != nil {
		a.add(u, probe{kind: outsideProbe, node: stmt, id: id})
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
	add := func(kind probeKind, n ast.Node, what string) {
		a.add(u, probe{kind: kind, node: n, id: a.unauditedSite(u, c, unaudited{what, u.pkg.Types.Path(), audit.Mistake, false})})
	}
	switch n := c.Node().(type) {
	case *ast.SelectorExpr:
		if f := a.function(c); f != nil && abstract(f) && a.info.Types[n.X].IsValue() && types.IsInterface(a.typeOf(n.X)) && controlsTimer(f) {
			add(timerProbe, n.X, "stops or resets a timer")
		}
	case *ast.CallExpr:
		if id, ok := ast.Unparen(n.Fun).(*ast.Ident); ok && a.info.Uses[id] == types.Universe.Lookup("make") && is[*types.Chan](a.typeOf(n)) {
			a.add(u, probe{kind: newChannelProbe, node: n})
		}
	}
	if e, ok := c.Node().(ast.Expr); ok && is[*types.Chan](a.typeOf(e)) && a.operatesOn(c) {
		add(channelProbe, e, "uses a channel that outlives it")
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
func (a *analysis) probeFuncValue(u *unit, c cursor, f *types.Func, e unaudited) {
	p, reach := probe{kind: funcProbe, node: instantiated(c).Node()}, audit.Reach{Inspection: a.inspection(f, nil)}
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
		shares = sel != nil || takesPointers(a.typeOf(p.node.(ast.Expr)))
	case !pointerReceiver(f) && !abstract(f) && (!carries(f.Signature().Recv().Type()) || is[*types.Pointer](sel.Recv())): // the value holds a copy
	case a.repeatable(selector.X):
		p.operand, p.address = selector.X, a.role(c.Child(selector.X)) == pointedTo
		reach = a.methodReach(a.typeOf(selector.X), implied(sel), f)
		if abstract(f) && len(implied(sel)) == 0 {
			reach.Paths = nil
		}
	case e.what == "" && carries(sel.Recv()):
		e = unaudited{"calls a method value whose receiver is in no variable, and so cannot be followed", u.pkg.Types.Path(), audit.Unaudited, false}
	}
	if e.what == "" && !shares {
		return
	}
	p.id = a.unauditedSite(u, c, e)
	a.Plan.Sites[p.id].Reach = reach
	a.Plan.Sites[p.id].Probed = a.instrumented(f)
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
	e := unaudited{"calls a function from " + shortName(f) + ", whose state is not known", f.Pkg().Path(), audit.Unaudited, false}
	consumer, _ := a.argument(c)
	switch outer(c).ParentEdgeKind() {
	case edge.RangeStmt_X, edge.ExprStmt_X, edge.DeferStmt_Call, edge.GoStmt_Call:
		return
	}
	switch {
	case f.Signature().Results().Len() > 1:
		e.what, e.unrepeatable = "keeps functions from "+shortName(f)+", whose state is not known", true
		a.probeUnaudited(u, c, e)
	case consumer == nil || !slices.Contains(consumers, qualified(consumer)):
		p := probe{kind: madeProbe, node: call, id: a.unauditedSite(u, c, e)}
		if len(call.Args) > 0 && carries(a.typeOf(call.Args[0])) && a.repeatable(call.Args[0]) {
			p.operand = call.Args[0]
		}
		a.add(u, p)
		u.anyTime.outside = true
	}
}
