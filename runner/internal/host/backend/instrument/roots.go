package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// indexVariables finds the uses of each variable, and which can change after they are declared.
func (a *analysis) indexVariables() {
	for file := range a.root.Children() {
		goVersion := a.info.FileVersions[file.Node().(*ast.File)]
		sharedLoopVars := goVersion != "" && version.Compare(goVersion, "go1.22") < 0
		for c := range file.Preorder((*ast.Ident)(nil), (*ast.SelectorExpr)(nil)) {
			if id, ok := c.Node().(*ast.Ident); ok {
				_, ranged := c.Parent().Node().(*ast.RangeStmt)
				if v, ok := a.info.Defs[id].(*types.Var); ok && (v.Kind() == types.ResultVar || ranged && sharedLoopVars) {
					a.reassigned[v] = true
				}
			}
			v := a.variable(c)
			if v == nil {
				continue
			}
			a.uses[v] = append(a.uses[v], c)
			if p := a.pathFrom(c); !p.indirect {
				role := a.role(p.end)
				a.reassigned[v] = a.reassigned[v] || role == assigned
				a.addressed[v] = a.addressed[v] || role == pointedTo
			}
		}
	}
}

// readers are library functions that only read a slice, and keep no pointer into it.
var readers = map[string]bool{
	"slices.BinarySearch": true, "slices.Clone": true, "slices.Compare": true, "slices.Contains": true,
	"slices.ContainsFunc": true, "slices.Equal": true, "slices.Index": true, "slices.IndexFunc": true,
	"slices.Max": true, "slices.Min": true, "strings.Join": true,
}

// onlyReads reports whether the mention of a variable at c plainly reads flat
// values, so that it can neither change anything nor let a pointer escape.
func (a *analysis) onlyReads(c cursor) bool {
	c = a.pathFrom(c).end
	t := a.typeOf(expr(c))
	switch a.role(c) {
	case ignored:
		return true
	case assigned:
		return false
	case pointedTo:
		return inert(t) && !is[*types.Pointer](t) && a.selection(c) != nil
	}
	if name, _ := a.builtin(c); flat(t) || name == "len" || name == "cap" {
		return true
	}
	if b, ok := c.Parent().Node().(*ast.BinaryExpr); ok {
		return a.info.Types[b.X].IsNil() || a.info.Types[b.Y].IsNil()
	}
	if is[*types.Pointer](t) || is[*types.Struct](t) || types.IsInterface(t) {
		return false
	}
	for part := range parts(under(t)) {
		if !flat(part) {
			return c.ParentEdgeKind() == edge.RangeStmt_X && is[*types.Slice](t) && !rangesOverValues(c)
		}
	}
	switch callee, index := a.argument(c); callee := callee.(type) {
	case *types.Builtin:
		return callee.Name() == "copy" && index == 1 || callee.Name() == "append" && hasEllipsis(c)
	case *types.Func:
		return readers[qualified(callee)]
	}
	return c.ParentEdgeKind() == edge.RangeStmt_X
}

// writes reports whether the context of c overwrites it, or its elements.
func (a *analysis) writes(c cursor) bool {
	name, index := a.builtin(c)
	return a.role(c) == assigned || index == 0 && (name == "delete" || name == "clear" || name == "copy")
}

// outlives reports whether u shares the variable with its other runs.
func outlives(v *types.Var, u *unit) bool {
	return global(v) || u.literal != nil && !contains(u.literal, v.Pos())
}

// probeRoots finds the variables that steps can change or point into.
func (a *analysis) probeRoots(u *unit, c cursor) {
	if v := a.variable(c); v != nil && u.step {
		a.mention(u, c, v)
		a.noteRead(u, c, v)
	}
	if callee, index := a.argument(c); index == 0 && inPackage(callee, statechart) && (callee.Name() == "Param" || callee.Name() == "OnMessage") {
		if t := a.typeOf(expr(c)); u.build && (is[*types.Pointer](t) || types.IsInterface(t)) {
			a.add(u, probe{kind: receiverProbe, node: c.Node(), id: audit.ParamVariable})
		}
	}
	if !u.build {
		return
	}
	if a.isSink(c) {
		if id, ok := a.keep(u, c, false); ok {
			callee, _ := a.argument(c)
			v := &a.Plan.Variables[id]
			v.Package, v.Library, v.Sink = callee.Pkg().Path(), true, true
		}
	}
	switch n := c.Node().(type) {
	case *ast.FuncLit:
		if captures := a.captures(c, n); len(captures) > 0 {
			a.add(u, probe{kind: closureProbe, node: definition(c), captures: captures})
		}
	case *ast.SelectorExpr:
		if sel := a.info.Selections[n]; sel != nil && sel.Kind() == types.MethodVal && called(c) == nil {
			a.keepReceiver(u, c.Child(n.X))
		}
	}
}

// definition returns the statement "f := func..." that the literal at c is in, or
// else the literal. A probe before that statement leaves calls of f inlinable.
func definition(c cursor) ast.Node {
	if s, ok := c.Parent().Node().(*ast.AssignStmt); ok && s.Tok == token.DEFINE && c.Parent().ParentEdgeKind() == edge.BlockStmt_List {
		return s
	}
	return c.Node()
}

// matters reports whether the mention of v at c makes it a root. A read through a
// pointer does, since it may see the data by another way than the data's own.
func (a *analysis) matters(c cursor, v *types.Var) bool {
	return !a.onlyReads(c) || !flat(v.Type()) && (a.pathFrom(c).indirect || !flat(a.typeOf(expr(a.pathFrom(c).end))))
}

func (a *analysis) mention(u *unit, c cursor, v *types.Var) {
	p := a.pathFrom(c)
	m := audit.Mention{Variable: audit.NoVariable, Place: a.place(c.Node().Pos()), Unit: a.number(u), Fields: p.fields, Write: a.writes(p.end)}
	if m.Write {
		operand := p.end
		if index, ok := ast.Unparen(expr(operand)).(*ast.IndexExpr); ok && a.role(operand) == assigned {
			operand, _ = operand.FindNode(index.X)
		}
		u.inStep.writesMaps = u.inStep.writesMaps || is[*types.Map](a.typeOf(expr(operand)))
	}
	if outlives(v, u) && a.matters(c, v) {
		m.Variable = a.planVariable(u, v)
		m.Read = a.onlyReads(c)
	} else if !m.Write || !p.indirect || len(p.fields) == 0 {
		return
	}
	u.inStep.mentions = append(u.inStep.mentions, len(a.Plan.Mentions))
	a.Plan.Mentions = append(a.Plan.Mentions, m)
}

// noteRead lists a variable of the user's that steps read, and that a later call of the
// model's function might overwrite.
func (a *analysis) noteRead(u *unit, c cursor, v *types.Var) {
	if name := typeName(v.Type()); !outlives(v, u) || a.local[v.Pkg()] == nil || inert(v.Type()) && !ofCharts(name) || a.writes(a.pathFrom(c).end) {
		return
	}
	if !a.onlyReads(c) {
		u.inStep.exposes = append(u.inStep.exposes, v)
	}
	u.inStep.reads = append(u.inStep.reads, v)
	if global(v) && (a.changes(v) || !flat(v.Type())) {
		a.planVariable(u, v)
	}
}

// changes reports whether v may be given a value after its declaration.
func (a *analysis) changes(v *types.Var) bool { return a.reassigned[v] || a.addressed[v] }

// planVariable returns the index of v in the plan. A package-level variable is
// registered by the first package that is seen to use it.
func (a *analysis) planVariable(u *unit, v *types.Var) int {
	if id, ok := a.variables[v]; ok {
		return id
	}
	name := v.Name()
	if global(v) && v.Pkg() != a.program.Packages[len(a.program.Packages)-1].Types {
		name = v.Pkg().Name() + "." + name
	}
	id := a.newVariable(v.Pkg(), name, v.Pos(), v.Type(), global(v) || a.changes(v))
	a.variables[v] = id
	a.Plan.Variables[id].Helper = a.isHelper(v)
	if global(v) {
		a.Plan.Variables[id].Global = true
		a.globals[u.pkg] = append(a.globals[u.pkg], capture{v, id})
	}
	return id
}

func (a *analysis) newVariable(pkg *types.Package, name string, pos token.Pos, t types.Type, byAddress bool) int {
	a.Plan.Variables = append(a.Plan.Variables, audit.Variable{
		Name: name, Place: a.place(pos), Package: pkg.Path(), Library: a.inLibrary(pkg), ByAddress: byAddress,
		HasMap: holds(t, is[*types.Map]), HasLock: holds(t, isLock), Table: !holds(t, hasIdentity),
	})
	return len(a.Plan.Variables) - 1
}

// captures returns the variables that the literal at c must register when it is made. Even one
// that steps only read must have the same value in each instance.
func (a *analysis) captures(c cursor, lit *ast.FuncLit) []capture {
	u := a.node(lit)
	if !u.step || a.runsAtOnce(c) {
		return nil
	}
	if callers, ok := a.callers(c); ok {
		home := enclosingLiteral(c.Parent())
		if !slices.ContainsFunc(callers, func(use cursor) bool { return enclosingLiteral(use) != home }) {
			return nil
		}
	}
	var list []capture
	for use := range c.Preorder((*ast.Ident)(nil)) {
		v := a.variable(use)
		if v == nil || global(v) || !outlives(v, u) || !a.matters(use, v) && !a.ownedByInstance(v) && (inert(v.Type()) || is[*types.Signature](v.Type())) {
			continue
		}
		if captured := (capture{v, a.planVariable(u, v)}); !slices.Contains(list, captured) {
			list = append(list, captured)
		}
	}
	return list
}

// ownedByInstance reports whether it may matter from which call of the model's function a
// closure has v. A test's variables are common to all calls, like those of a package.
func (a *analysis) ownedByInstance(v *types.Var) bool {
	return a.addressed[v] || a.program.Tests && a.reassigned[v] || a.isHelper(v) || holds(v.Type(), isState)
}

// isHelper reports whether v holds a function, and belongs to one that returns a model.
func (a *analysis) isHelper(v *types.Var) bool {
	if !is[*types.Signature](v.Type()) {
		return false
	}
	declaration, ok := a.root.FindByPos(v.Pos(), v.Pos())
	if !ok {
		return false
	}
	for f := range declaration.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		if decl, ok := f.Node().(*ast.FuncDecl); ok {
			return a.node(a.info.Defs[decl.Name]).builder
		}
		return a.node(f.Node()).builder
	}
	return false
}

// enclosingLiteral returns the innermost function literal around c, or nil.
func enclosingLiteral(c cursor) ast.Node {
	for lit := range c.Enclosing((*ast.FuncLit)(nil)) {
		return lit.Node()
	}
	return nil
}

// keepReceiver registers x, the operand of a method value.
func (a *analysis) keepReceiver(u *unit, x cursor) {
	if id, ok := a.keep(u, x, a.role(x) == pointedTo); ok && !returnsModel(a.selection(x).Type().(*types.Signature)) {
		u.anyTime.receivers = append(u.anyTime.receivers, id)
	}
}

// keep registers the value at x, or its address, as a variable, unless nothing can be changed through it.
func (a *analysis) keep(u *unit, x cursor, address bool) (id int, ok bool) {
	t := a.typeOf(expr(x))
	if (inert(t) || flat(t) && !address) && !isState(t) {
		return 0, false
	}
	pos := x.Node().Pos()
	if v := a.variable(a.origin(x)); v != nil {
		pos = v.Pos()
	}
	name := expr(x)
	if amp, ok := ast.Unparen(name).(*ast.UnaryExpr); ok {
		name = amp.X
	}
	id = a.newVariable(u.pkg.Types, types.ExprString(name), pos, t, address)
	a.add(u, probe{kind: receiverProbe, node: x.Node(), id: id, address: address})
	if !isState(t) {
		u.anyTime.mentions = append(u.anyTime.mentions, len(a.Plan.Mentions))
		a.Plan.Mentions = append(a.Plan.Mentions, audit.Mention{Variable: id, Place: a.place(x.Node().Pos()), Unit: a.number(u)})
	}
	return id, true
}
