package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// A graph is a call graph. It tells which code may run while a model is built, and which in its
// steps. It over-approximates, which costs a needless probe at worst.
type graph struct {
	units []*unit // those that have code, in source order
	// nodes holds the unit of each function, function literal, package-level
	// variable and named type.
	nodes map[any]*unit
	// dynamic holds the names of the methods that the program calls through an
	// interface, and imported those of the interfaces in the packages that it imports.
	dynamic, imported map[string]bool
	objectTypes       []types.Type // those that a real object may have
	// libraryMethods holds the methods of the types without probes in those packages, by name.
	libraryMethods map[string][]*types.Func
}

// A unit is a function or an initialiser. Variables and types have one without code.
type unit struct {
	pkg     *Package
	file    *ast.File
	literal *ast.FuncLit // if it is one
	code    []cursor     // its nodes, with the literals in it but not their bodies
	edges   []link

	features     feature
	initialises  bool         // it runs as its package is initialised
	step, build  bool         // it may run in a step, or before the first
	reached      bool         // one of the two
	objects      []realObject // those that it makes charts of
	builder      bool         // it returns a chart or a system
	resumes      bool         // it may run in a step that goes on after a panic
	shares       bool         // it may run in a step of a model that has several charts and data
	tracks       bool         // it may run in a loop whose accesses are recorded
	meetsForeign bool         // it may run in a step of a model that has foreign values
	sharesLater  bool         // a model that shares, tracks or has foreign values reaches it
	number       int          // by which the plan knows it, if it is a library's

	// What the unit adds to the scope of a model when it runs in a step, and
	// when it runs at all.
	inStep, anyTime effects
}

// A feature is something that a unit's own code may do.
type feature uint8

const (
	composes    feature = 1 << iota // put charts together
	hasData                         // give a chart data
	recovers                        // call recover
	getsForeign                     // get a value of a type whose methods are not known
	usesJSON                        // call package encoding/json
	hasTextKeys                     // have a map whose keys that package encodes by MarshalText
)

func (u *unit) mark(f feature, has bool) {
	if has {
		u.features |= f
	}
}

type link struct {
	kind linkKind
	to   *unit
}

type linkKind int

const (
	calls linkKind = 1 << iota // runs it
	makes                      // makes a value that can run it at any time
	hooks                      // makes a value that can run it in steps only
	needs                      // relies on it, to declare or to initialise something

	anyLink = calls | makes | hooks | needs
)

func (u *unit) link(kind linkKind, to *unit) {
	if l := (link{kind, to}); !slices.Contains(u.edges, l) {
		u.edges = append(u.edges, l)
	}
}

// reach returns the units that links of the given kinds lead to, with the roots.
func reach(kinds linkKind, roots ...*unit) []*unit {
	var list []*unit
	seen := map[*unit]bool{}
	visit := func(u *unit) {
		if !seen[u] {
			seen[u] = true
			list = append(list, u)
		}
	}
	for _, u := range roots {
		visit(u)
	}
	for i := 0; i < len(list); i++ {
		for _, l := range list[i].edges {
			if l.kind&kinds != 0 {
				visit(l.to)
			}
		}
	}
	return list
}

func (g *graph) node(key any) *unit {
	if g.nodes[key] == nil {
		g.nodes[key] = &unit{}
	}
	return g.nodes[key]
}

func (a *analysis) buildGraph() {
	a.nodes = map[any]*unit{}
	a.findInterfaceMethods()
	a.findObjectTypes()
	for _, pkg := range a.program.Packages {
		for _, file := range pkg.Files {
			c, _ := a.root.FindNode(file)
			a.declare(pkg, c)
		}
	}
	changes := map[*unit][]*unit{}
	for _, u := range a.units {
		for _, c := range u.code {
			a.linkNode(u, c)
			if v := a.variable(c); v != nil && global(v) && !a.onlyReads(c) && (a.local[v.Pkg()] != nil || a.writes(a.pathFrom(c).end)) {
				changes[u] = append(changes[u], a.node(v))
			}
			if f := a.function(c); isLogger(f) && audit.Configures(f.Name()) {
				changes[u] = append(changes[u], a.node(logging{}))
			}
		}
	}
	// Whatever may change a variable during initialisation may leave a closure in it.
	for _, init := range initialisers(a.units) {
		for _, u := range reach(calls|makes, init) {
			for _, v := range changes[u] {
				v.link(needs, init)
			}
		}
	}
}

// logging is the key of a node that stands for the variables of all loggers.
type logging struct{}

func initialisers(units []*unit) []*unit {
	return slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return !u.initialises })
}

func (a *analysis) findInterfaceMethods() {
	a.dynamic = map[string]bool{}
	a.imported = map[string]bool{"Error": true, "String": true}
	a.libraryMethods = map[string][]*types.Func{}
	for _, sel := range a.info.Selections {
		if method, ok := sel.Obj().(*types.Func); ok && abstract(method) {
			a.dynamic[method.Name()] = true
		}
	}
	seen := map[*types.Package]bool{}
	for _, pkg := range a.program.Packages {
		for _, imported := range pkg.Types.Imports() {
			if a.local[imported] == nil && !Own(imported.Path()) && !seen[imported] {
				seen[imported] = true
				a.noteMethods(imported.Scope())
			}
		}
	}
}

func (a *analysis) noteMethods(scope *types.Scope) {
	for _, name := range scope.Names() {
		t := scope.Lookup(name).Type()
		if iface, ok := t.Underlying().(*types.Interface); ok {
			for method := range iface.Methods() {
				a.imported[method.Name()] = true
			}
		} else if named, ok := t.(*types.Named); ok && named.Obj().Name() == name {
			for method := range named.Methods() {
				a.libraryMethods[method.Name()] = append(a.libraryMethods[method.Name()], method)
			}
		}
	}
}

// declare makes the units of a file.
func (a *analysis) declare(pkg *Package, file cursor) {
	for decl := range file.Children() {
		switch n := decl.Node().(type) {
		case *ast.FuncDecl:
			if n.Body == nil {
				continue
			}
			u := a.node(a.info.Defs[n.Name])
			a.collect(u, pkg, file, decl.Child(n.Body))
			if f, ok := a.info.Defs[n.Name].(*types.Func); ok {
				u.builder = returnsModel(f.Signature())
			}
			u.initialises = n.Recv == nil && n.Name.Name == "init" || a.isTest(n)
		case *ast.GenDecl:
			if n.Tok != token.VAR {
				continue
			}
			for _, spec := range n.Specs {
				u := a.node(spec)
				a.collect(u, pkg, file, decl.Child(spec))
				for _, name := range spec.(*ast.ValueSpec).Names {
					v := a.node(a.info.Defs[name])
					v.link(needs, u)
					u.link(needs, v)
				}
				u.initialises = true
			}
		}
	}
}

// collect gives u the nodes under c that are evaluated when it runs.
func (a *analysis) collect(u *unit, pkg *Package, file, c cursor) {
	u.pkg, u.file = pkg, file.Node().(*ast.File)
	u.mark(getsForeign, a.program.Partial) // such a library may have left values anywhere
	a.units = append(a.units, u)
	c.Inspect(nil, func(c cursor) bool {
		e, _ := c.Node().(ast.Expr)
		if tv := a.info.Types[e]; tv.Value != nil || tv.IsType() {
			return false
		}
		if decl, ok := c.Node().(*ast.GenDecl); ok && decl.Tok != token.VAR {
			return false
		}
		if e != nil && a.role(c) == ignored && !a.runsAny(e) { // a call in it would get it evaluated
			return false
		}
		u.code = append(u.code, c)
		if lit, ok := e.(*ast.FuncLit); ok {
			inner := a.node(lit)
			sig, _ := a.typeOf(lit).(*types.Signature)
			inner.literal = lit
			inner.builder = sig != nil && returnsModel(sig)
			a.collect(inner, pkg, file, c.Child(lit.Body))
			return false
		}
		return true
	})
}

func (a *analysis) linkNode(u *unit, c cursor) {
	e, ok := c.Node().(ast.Expr)
	if !ok || a.isConsole(e) || c.ParentEdgeKind() == edge.SelectorExpr_Sel && a.isConsole(expr(c.Parent())) {
		return
	}
	a.linkType(u, a.typeOf(e))
	if id, ok := e.(*ast.Ident); ok {
		for arg := range a.info.Instances[id].TypeArgs.Types() {
			a.linkType(u, arg)
			u.mark(hasTextKeys, marshalsText(arg))
		}
	}
	u.mark(getsForeign, a.givesForeign(a.object(c)))
	u.mark(recovers, a.object(c) == types.Universe.Lookup("recover"))
	u.mark(usesJSON, inPackage(a.object(c), "encoding/json"))
	if isLogger(a.function(c)) {
		u.link(needs, a.node(logging{}))
	}
	if lit, ok := e.(*ast.FuncLit); ok {
		a.linkLiteral(u, c, lit)
	} else if v := a.variable(c); v != nil && global(v) {
		u.link(needs, a.node(v))
	} else if f := a.function(c); f != nil && (inPackage(f, statechart) || abstract(f)) {
		a.boundCharts = a.boundCharts || called(c) == nil && !abstract(f) && !slices.Contains(orderless, f.Name())
		isObject := qualified(f) == statechart+".Object"
		u.mark(composes, f.Name() == "Compose" || f.Name() == "Require" || returns(f.Signature(), "System"))
		u.mark(hasData, f.Name() == "Data" || f.Name() == "Durable" || isObject)
		if isObject {
			u.objects = append(u.objects, a.objectAt(u, called(c)))
		}
	} else if f != nil && a.local[f.Pkg()] != nil {
		kind := calls
		if called(c) == nil {
			kind = a.valueLink(c)
		}
		u.link(kind, a.node(f))
	}
}

// returns reports whether a function's first result is one of these types of package statechart.
func returns(sig *types.Signature, names ...string) bool {
	return returnsCharts(sig) && slices.Contains(names, typeName(sig.Results().At(0).Type()).Name())
}

func returnsModel(sig *types.Signature) bool { return returns(sig, "Chart", "System", "Model") }

func (a *analysis) linkLiteral(u *unit, c cursor, lit *ast.FuncLit) {
	if a.runsAtOnce(c) {
		u.link(calls, a.node(lit))
	} else if callers, ok := a.callers(c); ok {
		for _, caller := range callers {
			from := u
			if in := enclosingLiteral(caller); in != nil {
				from = a.node(in)
			}
			from.link(calls, a.node(lit))
		}
	} else {
		u.link(a.valueLink(c), a.node(lit))
	}
}

// valueLink tells when the function value at c can run.
func (a *analysis) valueLink(c cursor) linkKind {
	if callee, _ := a.argument(c); inPackage(callee, statechart) {
		return hooks
	}
	if sig, ok := under(a.typeOf(expr(c))).(*types.Signature); ok {
		for p := range sig.Params().Variables() {
			if name := typeName(p.Type()); name != nil && qualified(name) == statechart+".Step" {
				return hooks
			}
		}
	}
	return makes
}

// runsAtOnce reports whether the literal at c cannot outlive the function that makes it.
func (a *analysis) runsAtOnce(c cursor) bool {
	if called(c) != nil {
		return true
	}
	callee, index := a.argument(c)
	f, ok := callee.(*types.Func)
	if ok && a.instrumented(f.Origin()) {
		params := f.Origin().Signature().Params()
		return index < params.Len() && !a.throughMethodExpr(c) && !slices.ContainsFunc(a.uses[params.At(index)], func(use cursor) bool {
			return called(use) == nil || enclosingLiteral(use) != nil || !is[*types.Signature](a.typeOf(expr(use)))
		})
	}
	if !ok || f.Pkg() == nil || !slices.Contains([]string{"bytes", "maps", "slices", "sort", "strings"}, f.Pkg().Path()) {
		return false
	}
	results := f.Signature().Results()
	return results.Len() == 0 || !is[*types.Signature](results.At(0).Type())
}

// callers returns the uses of f if c is the literal in "f := func...", and f is only ever called.
func (a *analysis) callers(c cursor) ([]cursor, bool) {
	if c.ParentEdgeKind() != edge.AssignStmt_Rhs {
		return nil, false
	}
	name, _ := c.Parent().Node().(*ast.AssignStmt).Lhs[c.ParentEdgeIndex()].(*ast.Ident)
	v, ok := a.info.Defs[name].(*types.Var)
	if !ok {
		return nil, false
	}
	return a.uses[v], !slices.ContainsFunc(a.uses[v], func(use cursor) bool { return called(use) == nil })
}

// linkType links u to the methods that a value of type t brings along, and that
// code can call without naming them.
func (a *analysis) linkType(u *unit, t types.Type) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		m, isMap := types.Unalias(t).(*types.Map)
		u.mark(hasTextKeys, isMap && marshalsText(m.Key()))
		for part := range parts(t) {
			a.linkType(u, part)
		}
		return
	}
	for arg := range named.TypeArgs().Types() {
		a.linkType(u, arg)
		u.mark(hasTextKeys, marshalsText(arg)) // generic code may make it a key
	}
	named = named.Origin()
	if a.local[named.Obj().Pkg()] == nil {
		u.mark(getsForeign, foreignType(named))
		return
	}
	_, known := a.nodes[named.Obj()]
	node := a.node(named.Obj())
	u.link(needs, node)
	if known {
		return
	}
	a.linkType(node, named.Underlying())
	for method := range named.Methods() {
		// A suite of tests is methods that a library calls by reflection.
		if name := method.Name(); a.dynamic[name] || a.imported[name] || a.program.Tests && method.Exported() && !a.inLibrary(method.Pkg()) {
			node.link(makes, a.node(method))
		} else if a.calledByReflection(method) {
			node.link(hooks, a.node(method))
		}
	}
}

// calledByReflection reports whether a step may call a method that no code names. One of a library
// must be the event of a real object, since all other reflection that calls methods is unaudited.
func (a *analysis) calledByReflection(method *types.Func) bool {
	isEvent := method.Exported() && method.Signature().Params().Len() == 0
	if !a.inLibrary(method.Pkg()) {
		return isEvent || method.Exported() && !listenerMethods[method.Name()]
	}
	return isEvent && slices.ContainsFunc(a.objectTypes, func(t types.Type) bool {
		sel := realObject{typ: t}.methods().Lookup(method.Pkg(), method.Name())
		return types.IsInterface(t) || sel != nil && (sel.Obj().(*types.Func).Origin() == method || abstract(sel.Obj().(*types.Func)))
	})
}
