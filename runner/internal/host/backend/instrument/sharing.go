package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// whole is the list of paths that covers all of a value.
var whole = [][]int{{}}

// probeSharing probes the expression at c if its context uses memory that may be a chart's data,
// or calls the methods of what may be a foreign value.
func (a *analysis) probeSharing(u *unit, c cursor) {
	e, ok := c.Node().(ast.Expr)
	tv := a.info.Types[e]
	if _, paren := e.(*ast.ParenExpr); !u.shares && !u.meetsForeign && !u.tracks || !ok || paren || a.isConsole(e) || !tv.IsValue() || tv.IsNil() || a.inCgoCall(c) {
		return
	}
	if tuple, ok := tv.Type.(*types.Tuple); ok {
		a.probeTuple(u, c, tuple)
		return
	}
	if tv.Type == types.Typ[types.Invalid] {
		return
	}
	if role := a.role(c); tv.Addressable() && (role == loaded || role == assigned) && a.mayBeData(u, c) {
		if paths := a.needed(c); len(paths) > 0 {
			a.use(u, c, true, audit.Reach{Paths: paths})
		}
	}
	if sel := a.selection(outer(c)); sel != nil {
		a.probeOperand(u, c, sel)
	} else if reach, ok := a.follows(c); ok {
		a.use(u, c, false, reach)
	}
}

// probeTuple marks f(g()) as unaudited if g has several results and f has no probes, since no probe can stand between.
func (a *analysis) probeTuple(u *unit, c cursor, results *types.Tuple) {
	callee, _ := a.argument(c)
	if f, ok := callee.(*types.Func); callee == nil || a.logs(callee, nil) || ok && (a.instrumented(f.Origin()) || inPackage(f, statechart) && !readsAll(f)) {
		return
	}
	for v := range results.Variables() {
		if carries(v.Type()) && v.Type() != types.Universe.Lookup("error").Type() {
			what := "passes several results at once to " + callee.Name() + ", where they cannot be followed (assign them first)"
			a.probeUnaudited(u, c, unaudited{what, u.pkg.Types.Path(), audit.Unaudited, false})
			return
		}
	}
}

// inCgoCall reports whether c is in an argument of a C function, whose syntax cgo relies on.
func (a *analysis) inCgoCall(c cursor) bool {
	for around := range c.Enclosing((*ast.CallExpr)(nil), (*ast.FuncLit)(nil)) {
		call, ok := around.Node().(*ast.CallExpr)
		if !ok {
			break
		}
		if fun, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
			id, _ := fun.X.(*ast.Ident)
			if name, ok := a.info.Uses[id].(*types.PkgName); ok && name.Imported().Path() == "C" {
				return true
			}
		}
	}
	return false
}

// mayBeData reports whether the addressable expression at c can lie in a chart's
// data. A variable whose address is never taken cannot, nor can one that a step declares.
func (a *analysis) mayBeData(u *unit, c cursor) bool {
	for {
		if v := a.variable(c); v != nil {
			return outlives(v, u) && a.addressed[v] || u.tracks && a.spansIterations(u, c, v)
		}
		x, ok := a.base(c)
		if !ok {
			return false
		}
		if _, paren := c.Node().(*ast.ParenExpr); !paren {
			sel := a.selection(x)
			if a.role(x) != narrowed || sel != nil && a.dereferences(a.typeOf(expr(x)), sel) {
				return true
			}
		}
		c = x
	}
}

// needed returns the fields of the value at c that matter to its context. Copying
// a struct into a function that reads one field uses that field alone.
func (a *analysis) needed(c cursor) [][]int {
	c = outer(c)
	t := a.typeOf(expr(c))
	if !is[*types.Struct](t) {
		return whole
	}
	if sel := a.selection(c); sel != nil {
		if method, ok := sel.Obj().(*types.Func); ok {
			return a.methodReach(t, implied(sel), method).Paths
		}
		if a.dereferences(t, sel) {
			return [][]int{sel.Index()[:1]}
		}
		return within(sel.Index(), a.needed(c.Parent()))
	}
	if callee, index := a.argument(c); callee != nil {
		f, ok := callee.(*types.Func)
		if ok && a.instrumented(f.Origin()) && !a.throughMethodExpr(c) && index < f.Signature().Params().Len() {
			if param := f.Origin().Signature().Params().At(index); is[*types.Struct](param.Type()) {
				return a.neededBy(param)
			}
		}
	}
	return whole
}

func (a *analysis) throughMethodExpr(arg cursor) bool {
	fun, _ := ast.Unparen(outer(arg).Parent().Node().(*ast.CallExpr).Fun).(*ast.SelectorExpr)
	sel := a.info.Selections[fun]
	return sel != nil && sel.Kind() == types.MethodExpr
}

// neededBy returns the fields of a parameter or receiver that its function uses.
func (a *analysis) neededBy(v *types.Var) [][]int {
	if paths, ok := a.needs[v]; ok {
		return paths
	}
	a.needs[v] = whole // for recursive calls
	paths := [][]int{}
	for _, use := range a.uses[v] {
		for _, p := range a.needed(use) {
			if !slices.ContainsFunc(paths, func(q []int) bool { return slices.Equal(p, q) }) {
				paths = append(paths, p)
			}
		}
	}
	a.needs[v] = paths
	return paths
}

func within(prefix []int, paths [][]int) [][]int {
	list := [][]int{}
	for _, p := range paths {
		list = append(list, append(append([]int{}, prefix...), p...))
	}
	return list
}

func (a *analysis) instrumented(f *types.Func) bool {
	u := a.nodes[f]
	return u != nil && u.file != nil
}

// methodReach says what calling a method on a t uses, besides what the method's
// own probes see. The method is found through the embedded fields of the path.
func (a *analysis) methodReach(t types.Type, path []int, method *types.Func) audit.Reach {
	method = method.Origin()
	end, toPointer := embedded(t, path)
	reach := audit.Reach{Paths: within(path, whole)}
	switch {
	case abstract(method):
		reach.Method = method.Name()
	case !a.instrumented(method):
		reach.Library, reach.Inspection = true, a.inspection(method, nil)
	case !pointerReceiver(method) && is[*types.Pointer](end) && len(path) > 0:
		// A path that ends at an embedded pointer would stop short of its target.
		reach.Paths = within(path, a.neededBy(method.Signature().Recv()))
		reach.Library = slices.ContainsFunc(reach.Paths, func(p []int) bool { return len(p) == len(path) })
	case !pointerReceiver(method):
		reach.Paths = within(path, a.neededBy(method.Signature().Recv()))
	case toPointer > 0:
		reach.Paths = within(path[:toPointer], whole)
	case is[*types.Pointer](t):
		reach.Paths = nil // unlike a copy's address, this pointer leads probes to the original
	}
	return reach
}

// probeOperand probes the operand of a selector for what the selection uses without showing it.
func (a *analysis) probeOperand(u *unit, c cursor, sel *types.Selection) {
	t := a.typeOf(expr(c))
	address := a.info.Types[expr(c)].Addressable() && !is[*types.Pointer](t)
	method, ok := sel.Obj().(*types.Func)
	if !ok {
		if _, toPointer := embedded(t, implied(sel)); toPointer > 0 {
			a.use(u, c, address, audit.Reach{Paths: within(sel.Index()[:toPointer], whole)})
		}
		return
	}
	if inert(t) && !isFile(t) || sel.Kind() != types.MethodVal {
		return
	}
	if abstract(method) && len(implied(sel)) == 0 {
		a.use(u, c, false, audit.Reach{Method: method.Name()})
		return
	}
	reach := a.methodReach(t, implied(sel), method)
	_, toPointer := embedded(t, implied(sel))
	switch {
	case a.role(c) == pointedTo && (a.instrumented(method.Origin()) || !a.mayBeData(u, c)):
	case a.role(c) == pointedTo, is[*types.Pointer](t), toPointer > 0, reach.Library && !flat(t), reach.Method != "":
		if len(reach.Paths) > 0 {
			a.use(u, c, address, reach)
		}
	}
}

// follows reports whether the context of c uses what its value refers to, in a way that no other probe sees.
func (a *analysis) follows(c cursor) (audit.Reach, bool) {
	c = outer(c)
	t := a.typeOf(expr(c))
	if !carries(t) {
		return audit.Reach{}, false
	}
	isMap, isSlice := is[*types.Map](t), is[*types.Slice](t)
	switch c.ParentEdgeKind() {
	case edge.IndexExpr_X:
		// An element of what may be a string has no address.
		return audit.Reach{}, isMap || isSlice && !a.info.Types[expr(c.Parent())].Addressable()
	case edge.RangeStmt_X:
		return audit.Reach{}, isMap || rangesOverValues(c) && !is[*types.Array](t)
	case edge.CallExpr_Args:
		if to := a.info.Types[c.Parent().Node().(*ast.CallExpr).Fun]; to.IsType() {
			return audit.Reach{}, isSlice && (is[*types.Basic](to.Type) || is[*types.Array](to.Type))
		}
	}
	switch callee, index := a.argument(c); callee := callee.(type) {
	case *types.Builtin:
		if call := c.Parent().Node().(*ast.CallExpr); a.collectors[call.Args[0]] && index == 0 {
			break
		}
		switch callee.Name() {
		case "len":
			return audit.Reach{}, isMap
		case "delete", "clear":
			return audit.Reach{}, index == 0
		case "copy":
			return audit.Reach{}, true
		case "append":
			return audit.Reach{Appends: index == 0}, index == 0 || hasEllipsis(c)
		}
	case *types.Func:
		return a.passed(c, callee.Origin(), index)
	}
	return audit.Reach{}, false
}

// passed says what a function uses of its argument at c.
func (a *analysis) passed(c cursor, f *types.Func, index int) (audit.Reach, bool) {
	if abstract(f) && index == 0 && a.throughMethodExpr(c) {
		return audit.Reach{Method: f.Name()}, true
	}
	if abstract(f) && a.local[f.Pkg()] != nil { // a library's type may implement the user's interface
		i := slices.IndexFunc(a.libraryMethods[f.Name()], func(method *types.Func) bool { return types.Identical(method.Type(), f.Type()) })
		if i < 0 {
			return audit.Reach{}, false
		}
		f = a.libraryMethods[f.Name()][i]
	}
	if a.instrumented(f) || inPackage(f, statechart) && !readsAll(f) {
		return audit.Reach{}, false
	}
	reach := audit.Reach{Library: true, Inspection: a.inspection(f, c.Parent().Node().(*ast.CallExpr))}
	params := f.Signature().Params()
	if a.throughMethodExpr(c) || params.Len() == 0 {
		return reach, true
	}
	param := params.At(min(index, params.Len()-1)).Type()
	if f.Signature().Variadic() && index >= params.Len()-1 && !hasEllipsis(c) {
		param = param.(*types.Slice).Elem()
	}
	iface, ok := under(param).(*types.Interface)
	if _, generic := types.Unalias(param).(*types.TypeParam); generic && ok && iface.NumMethods() == 0 {
		return audit.Reach{}, false // generic code cannot look inside
	}
	switch {
	case ok && iface.NumMethods() > 0 && reach.Inspection != audit.Logged:
		return audit.Reach{Method: audit.AnyMethod}, true
	case f.Signature().TypeParams() != nil && f.Name() != "Concat":
		return audit.Reach{}, true
	}
	return reach, true
}

// inspection says how far a function without probes looks into its operands by reflection. The call may be nil.
func (a *analysis) inspection(f *types.Func, call *ast.CallExpr) audit.Inspection {
	switch {
	case f.Pkg() == nil:
	case a.logs(f, call):
		return audit.Logged
	case inPackage(f, "fmt") && !strings.Contains(strings.ToLower(f.Name()), "scan"):
		return audit.Printed
	case qualified(f) == "reflect.DeepEqual", readsAll(f):
		return audit.Compared
	case strings.HasPrefix(f.Pkg().Path(), "encoding/"):
		return audit.Encoded
	}
	return 0
}

func has[N ast.Node](root ast.Node) bool {
	for n := range ast.Preorder(root) {
		if _, ok := n.(N); ok {
			return true
		}
	}
	return false
}

// planMethods tells the audit what calls through interfaces use.
func (a *analysis) planMethods() {
	if !slices.ContainsFunc(a.units, func(u *unit) bool { return u.shares || u.meetsForeign || u.tracks }) {
		return
	}
	a.Plan.Methods = map[string]map[string]audit.Reach{}
	for key, u := range a.nodes {
		name, ok := key.(*types.TypeName)
		if !ok || !u.sharesLater || types.IsInterface(name.Type()) {
			continue
		}
		t := types.NewPointer(name.Type())
		reaches := map[string]audit.Reach{}
		for sel := range types.NewMethodSet(t).Methods() {
			method := sel.Obj().(*types.Func)
			reach := a.methodReach(t, implied(sel), method)
			if a.dynamic[method.Name()] && len(reach.Paths) > 0 {
				reaches[method.Name()] = reach
			}
			if a.imported[method.Name()] && len(reach.Paths) > 0 {
				reaches[audit.AnyMethod] = either(reaches[audit.AnyMethod], reach)
			}
		}
		if len(reaches) > 0 {
			a.Plan.Methods[reflectedPath(name.Pkg())+"."+name.Name()] = reaches
		}
	}
}

// either returns what a library uses that may call one method or another.
func either(a, b audit.Reach) audit.Reach {
	a.Paths = slices.Concat(a.Paths, b.Paths)
	a.Library = a.Library || b.Library
	if b.Method != "" {
		a.Method = audit.AnyMethod
	}
	return a
}

// use adds the probe of the operand at c, or of its address.
func (a *analysis) use(u *unit, c cursor, address bool, reach audit.Reach) {
	t := a.typeOf(expr(c))
	toLibrary := reach.Library || reach.Method != ""
	mayMeetForeign := reach.Inspection == audit.Encoded || toLibrary && reach.Inspection != audit.Logged && holds(t, a.mayBeForeign)
	if !u.shares && !u.tracks && !mayMeetForeign {
		return
	}
	p := probe{kind: useProbe, node: c.Node(), address: address}
	switch origin, later := a.origin(c), a.laterCalls(c); {
	case later == nil:
	case a.variable(origin) != nil && a.repeatable(expr(c)):
		// Probing the address of a variable or of a field in it evaluates nothing.
		if !address || a.pathFrom(origin).indirect || has[*ast.IndexExpr](c.Node()) {
			p.operand = expr(origin)
		}
	case a.mayReplace(later, c, address):
		const what = "has an operand that a later call may change, so that Go's order of evaluation matters (assign that call's result first)"
		a.probeUnaudited(u, c, unaudited{what, u.pkg.Types.Path(), audit.Unaudited, true})
		return
	}
	p.id = a.site(u, c.Node(), reach)
	a.Plan.Sites[p.id].Access = a.access(c, address, reach)
	// A walk through a map's entries would copy pointers to the heap, so those must not lead to a stack.
	if u.tracks || toLibrary && holds(t, is[*types.Map]) {
		p.kind = touchProbe
	}
	if key := a.keyAt(c); key != nil && u.tracks && !address {
		p.argument = types.ExprString(key)
	}
	a.add(u, p)
}

// laterCalls returns the calls that follow c among the operands of one statement or call. The
// compiler makes them before it reads the variables in c, but a probe around c reads those first.
func (a *analysis) laterCalls(c cursor) (calls []ast.Node) {
	for ; ; c = c.Parent() {
		switch parent := c.Parent().Node().(type) {
		case *ast.BinaryExpr:
			if parent.Op == token.LAND || parent.Op == token.LOR {
				return calls
			}
		case ast.Expr, *ast.AssignStmt, *ast.ReturnStmt, *ast.SendStmt, *ast.ValueSpec:
		default:
			return calls
		}
		for next, ok := c.NextSibling(); ok; next, ok = next.NextSibling() {
			next.Inspect(nil, func(n cursor) bool {
				if a.runs(n.Node()) {
					calls = append(calls, n.Node())
				}
				return !a.runs(n.Node()) && n.ParentEdgeKind() != edge.FuncLit_Body
			})
		}
		if _, ok := c.Parent().Node().(ast.Expr); !ok || a.runs(c.Parent().Node()) {
			return calls
		}
	}
}

// mayReplace reports whether some calls may change what a probe of the operand at c reads, as g
// does in a[f()] = g() if it assigns to a. The probe could then make the program behave otherwise.
func (a *analysis) mayReplace(calls []ast.Node, c cursor, address bool) bool {
	var reads []cursor
	c.Inspect(nil, func(n cursor) bool {
		if (n != c || !address) && a.holderAt(n) != nil && !a.withinPrivate(n) {
			reads = append(reads, n)
		}
		return !a.runs(n.Node())
	})
	return reads != nil && a.reachable.mayWrite(a.reachable.during(calls...), reads)
}
