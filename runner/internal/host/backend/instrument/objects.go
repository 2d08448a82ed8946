package instrument

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/ast/edge"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// A real object is audited as any chart is. This file has what is special to it: its methods
// are called by reflection, where no probe stands, and its interface is a claim about every
// instance that its constructor will ever make.

// A realObject is a value of a Go type whose methods are the events of a chart.
type realObject struct {
	typ    types.Type
	events []string // nil if it may have any
	maker  *unit
}

// objectAt returns the object of a call of statechart.Object, which is nil if the function is used as a value.
func (a *analysis) objectAt(u *unit, call *ast.CallExpr) realObject {
	if call == nil {
		return realObject{typ: types.Universe.Lookup("any").Type(), maker: u}
	}
	p := realObject{typ: a.typeOf(call.Args[0]), maker: u}
	for _, arg := range call.Args[1:] {
		value := a.info.Types[arg].Value
		if value == nil {
			return realObject{typ: p.typ, maker: u}
		}
		p.events = append(p.events, constant.StringVal(value))
	}
	return p
}

func (a *analysis) findObjectTypes() {
	unknown := types.Universe.Lookup("any").Type()
	if a.program.Tests { // which may pass any function to a helper
		a.objectTypes = []types.Type{unknown}
	}
	scope := a.program.Packages[len(a.program.Packages)-1].Types.Scope()
	for _, name := range scope.Names() {
		f, ok := scope.Lookup(name).(*types.Func)
		if ok && f.Signature().Results().Len() > 0 && buildsModel(f.Signature()) && !isChart(f.Signature().Results().At(0).Type()) {
			a.objectTypes = append(a.objectTypes, f.Signature().Results().At(0).Type())
		}
	}
	for c := range a.root.Preorder((*ast.Ident)(nil), (*ast.SelectorExpr)(nil)) {
		if f := a.function(c); f != nil && qualified(f) == statechart+".Object" {
			a.objectTypes = append(a.objectTypes, a.objectAt(nil, called(c)).typ)
		}
	}
}

// objects returns the real objects that a model is, or may have.
func (m model) objects() (list []realObject) {
	if m.object != nil {
		list = append(list, realObject{typ: m.object, maker: m.all[0]})
	}
	for _, u := range m.all {
		list = append(list, u.objects...)
	}
	return list
}

// callsBuffer reports whether an event may be a method of a library's buffer, which no source then names.
func callsBuffer(o realObject) bool {
	return types.IsInterface(o.typ) || slices.ContainsFunc(slices.Collect(o.methods().Methods()), func(sel *types.Selection) bool {
		f := sel.Obj().(*types.Func)
		return abstract(f) || hidesSlice(pointee(f.Signature().Recv().Type()))
	})
}

// unauditedInObjects returns the sites of what is unaudited in a model's real objects, whichever calls are made.
func (a *analysis) unauditedInObjects(m model) (sites []int) {
	root := m.all[0]
	add := func(u *unit, n ast.Node, what, uses string) {
		sites = append(sites, a.certainSite(u, n, what, uses))
	}
	for _, o := range m.objects() {
		if f := a.unseenEvent(o, m.foreign); f != nil && o.maker.pkg != nil {
			add(o.maker, o.maker.code[0].Node(), "makes an object with the method "+shortName(f)+", whose effects are not known", f.Pkg().Path())
		}
	}
	for _, u := range reach(calls, root) {
		for _, c := range u.code {
			if v := a.variable(c); v != nil && global(v) && a.local[v.Pkg()] != nil {
				if what := a.differsLater(c, v, m.object != nil); what != "" {
					add(u, c.Node(), what, v.Pkg().Path())
					return sites
				}
			}
		}
	}
	return sites
}

// uncallable names the methods that a system's objects leave out unasked, since they have parameters.
func (m model) uncallable() (names []string) {
	for _, o := range m.objects() {
		if o.events != nil || o.typ == m.object {
			continue
		}
		for sel := range o.methods().Methods() {
			if f := sel.Obj().(*types.Func); f.Exported() && f.Signature().Params().Len() > 0 {
				names = append(names, f.Name())
			}
		}
	}
	return names
}

func (o realObject) methods() *types.MethodSet {
	if types.IsInterface(o.typ) {
		return types.NewMethodSet(o.typ)
	}
	return types.NewMethodSet(types.NewPointer(pointee(o.typ)))
}

// unseenEvent returns an event of an object that has no probes, and whose effects are not known. That
// is so even of a known method, if the object may hold foreign values for it to call.
func (a *analysis) unseenEvent(o realObject, foreign bool) *types.Func {
	for sel := range o.methods().Methods() {
		f := sel.Obj().(*types.Func).Origin()
		first, size := utf8.DecodeRuneInString(f.Name())
		isEvent := f.Exported() && f.Signature().Params().Len() == 0 &&
			(o.events == nil || slices.Contains(o.events, string(unicode.ToLower(first))+f.Name()[size:]))
		if isEvent && f.Pkg() != nil && !a.instrumented(f) && (foreign || !abstract(f) && !known(f)) {
			return f
		}
	}
	return nil
}

// differsLater says how the use of a package-level variable at c may make a late instance differ
// from those that were searched. The audit watches only the methods, and what the object itself holds.
func (a *analysis) differsLater(c cursor, v *types.Var, constructs bool) string {
	if a.changesLater(v) {
		return "uses the package-level variable " + v.Name() + ", which can change"
	}
	use := a.pathFrom(c).end
	held := use.ParentEdgeKind() == edge.KeyValueExpr_Value || use.ParentEdgeKind() == edge.CompositeLit_Elts
	if constructs && !a.onlyReads(c) && !held && a.typeOf(expr(use)) != types.Universe.Lookup("error").Type() {
		return "hands on the package-level variable " + v.Name() + ", which it may change"
	}
	return ""
}

// changesLater reports whether code other than initialisation writes a package-level variable,
// or takes its address. The audit sees a method do so, but not a constructor.
func (a *analysis) changesLater(v *types.Var) bool {
	return slices.ContainsFunc(a.uses[v], func(use cursor) bool {
		p := a.pathFrom(use)
		if inert(v.Type()) && a.role(p.end) != assigned || !a.writes(p.end) && a.role(p.end) != pointedTo {
			return false
		}
		for f := range use.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
			decl, ok := f.Node().(*ast.FuncDecl)
			return !ok || decl.Recv != nil || decl.Name.Name != "init"
		}
		return false
	})
}

// certainSite returns a site without a probe, which counts as reached whenever the model is built.
func (a *analysis) certainSite(u *unit, n ast.Node, what, uses string) int {
	id := a.site(u, n, audit.Reach{})
	s := &a.Plan.Sites[id]
	s.Source, s.Uses, s.Always = what, uses, true
	return id
}
