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

// listenerMethods names the methods of the interfaces in vm/listener.go.
var listenerMethods = map[string]bool{
	"Advance": true, "Offer": true, "Keep": true, "SearchStarted": true, "ChoiceAdvanced": true,
	"StateAdvanced": true, "StateBacktracked": true, "ViolationFound": true, "SearchFinished": true,
}

// A model is a function that may build one, and the code that this brings in.
// The code of a listener is not among it, since no model refers to it.
type model struct {
	name       string
	all, steps []*unit
	builds     []*unit // the code that its function may run
	// readers are the steps, less any function that builds a model. A test passes that as a
	// value, which makes it look like a step.
	readers []*unit
	shares  bool       // it may have several charts, and data
	foreign bool       // it may have values that the audit must inspect when a library gets them
	object  types.Type // if that is what the function returns
}

// The effects of a unit are its part of an [audit.Scope].
type effects struct {
	mentions                    []int
	reads, exposes              []*types.Var
	receivers                   []int // in the plan's Variables
	outside, writesMaps, ranges bool
	unrepeatable, loops         []int // in the plan's Sites
}

// findModels lists what the model's package offers, and marks the units that each model reaches.
func (a *analysis) findModels() []model {
	if a.program.Tests {
		return a.findTestModels()
	}
	var models []model
	scope := a.program.Packages[len(a.program.Packages)-1].Types.Scope()
	for _, name := range scope.Names() {
		switch obj := scope.Lookup(name).(type) {
		case *types.TypeName:
			if t, ok := obj.Type().(*types.Named); ok && t.TypeParams() == nil && listens(t) {
				a.listeners = append(a.listeners, name)
			}
		case *types.Func:
			sig := obj.Signature()
			if sig.TypeParams() != nil || sig.Results().Len() == 0 {
				continue
			}
			a.funcs = append(a.funcs, name)
			if buildsModel(sig) {
				m := newModel(name, a.node(obj))
				if result := sig.Results().At(0).Type(); !isChart(result) {
					m.object = result
				}
				models = append(models, m)
			}
		}
	}
	return models
}

func listens(t types.Type) bool {
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if listenerMethods[method.Obj().Name()] {
			return true
		}
	}
	return false
}

// isChart reports whether t is one of package statechart, or embeds one.
func isChart(t types.Type) bool {
	for method := range types.NewMethodSet(t).Methods() {
		if inPackage(method.Obj(), statechart) {
			return true
		}
	}
	return false
}

// buildsModel reports whether a function returns a chart, a system, or a real
// object that can be made from the arguments on a command line.
func buildsModel(sig *types.Signature) bool {
	result := sig.Results().At(0).Type()
	if ofCharts(typeName(result)) {
		return true
	}
	for i := range sig.Params().Len() {
		if optional := sig.Variadic() && i == sig.Params().Len()-1; !optional && !is[*types.Basic](sig.Params().At(i).Type()) {
			return false
		}
	}
	return types.IsInterface(result) || types.NewMethodSet(types.NewPointer(pointee(result))).Len() > 0
}

func newModel(name string, root *unit) model {
	m := model{name: name, all: reach(anyLink, root)}
	var values []*unit
	for _, u := range m.all {
		for _, l := range u.edges {
			if l.kind&(makes|hooks) != 0 {
				values = append(values, l.to)
			}
		}
	}
	m.steps = reach(calls, values...)
	m.shares = m.has(composes) && m.has(hasData)
	m.foreign = m.has(getsForeign) || m.has(usesJSON) && m.has(hasTextKeys)
	m.readers = reach(calls, slices.DeleteFunc(values, func(u *unit) bool { return u.builder })...)
	for _, u := range m.all {
		u.reached = true
		u.sharesLater = u.sharesLater || m.shares || m.foreign
	}
	resumes := slices.ContainsFunc(m.steps, func(u *unit) bool { return u.features&recovers != 0 })
	for _, u := range m.steps {
		u.resumes = u.resumes || resumes
		u.step = true
		u.shares = u.shares || m.shares
		u.meetsForeign = u.meetsForeign || m.foreign
	}
	m.builds = reach(anyLink&^hooks, root)
	for _, u := range reach(anyLink&^hooks, append(initialisers(m.all), root)...) {
		u.build = true
	}
	return m
}

func (m model) has(f feature) bool {
	return slices.ContainsFunc(m.all, func(u *unit) bool { return u.features&f != 0 })
}

func (m model) scope(variables map[*types.Var]int) audit.Scope {
	s := audit.Scope{Shares: m.shares, Foreign: m.foreign, Objects: m.objects() != nil, Uncallable: m.uncallable()}
	add := func(e effects) {
		s.Mentions = append(s.Mentions, e.mentions...)
		s.Ranges = s.Ranges || e.ranges
		s.Reads = append(s.Reads, e.receivers...)
		s.Exposes = append(s.Exposes, e.receivers...)
		s.Unrepeatable = append(s.Unrepeatable, e.unrepeatable...)
		s.Loops = append(s.Loops, e.loops...)
		s.Outside = s.Outside || e.outside
		s.WritesMaps = s.WritesMaps || e.writesMaps
	}
	for _, u := range m.steps {
		add(u.inStep)
	}
	for _, u := range m.all {
		add(u.anyTime)
	}
	planned := func(ids []int, list []*types.Var) []int {
		for _, v := range list {
			if id, ok := variables[v]; ok && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		return ids
	}
	for _, u := range m.readers {
		s.Reads = planned(s.Reads, u.inStep.reads)
		s.Exposes = planned(s.Exposes, u.inStep.exposes)
	}
	slices.Sort(s.Mentions)
	return s
}

// remembered returns the plan's variables in which the model's function could keep count of its
// calls: they outlive a call, it reads them, and something may change them.
func (a *analysis) remembered(m model) (ids []int) {
	seen := map[*types.Var]bool{}
	for _, u := range m.builds {
		if u.pkg == nil || u.pkg.Library || u.initialises {
			continue
		}
		for _, c := range u.code {
			v := a.variable(c)
			if v == nil || seen[v] || !outlives(v, u) || a.local[v.Pkg()] == nil || a.inLibrary(v.Pkg()) || !a.consults(c, 2) {
				continue
			}
			seen[v] = true
			_, captured := a.variables[v]
			if (global(v) || captured) && slices.ContainsFunc(a.uses[v], func(use cursor) bool { return !a.onlyReads(use) }) {
				ids = append(ids, a.planVariable(u, v))
			}
		}
	}
	return ids
}

// consults reports whether the variable at c may affect anything but itself or a log. It does not
// in n++, n = n+1, list = append(list, x) or n.Add(1). It is followed into so many nested methods.
func (a *analysis) consults(c cursor, depth int) bool {
	c = a.pathFrom(c).end
	if sel := a.selection(c); sel != nil && a.instrumented(sel.Obj().(*types.Func).Origin()) {
		receiver := sel.Obj().(*types.Func).Origin().Signature().Recv()
		return depth == 0 || slices.ContainsFunc(a.uses[receiver], func(use cursor) bool { return a.consults(use, depth-1) })
	}
	for at := c; !a.writes(c); at = at.Parent() {
		switch n := at.Parent().Node().(type) {
		case *ast.BinaryExpr, *ast.UnaryExpr, *ast.SelectorExpr:
		case *ast.CallExpr:
			callee := typeutil.Callee(a.info, n)
			isAtomicTarget := inPackage(callee, "sync/atomic") && !is[*types.Basic](a.typeOf(expr(at)))
			if a.callee(n) != "append" && !isAtomicTarget {
				return !a.logs(callee, n)
			}
		case *ast.AssignStmt:
			return n.Tok == token.DEFINE || len(n.Lhs) > 1 || types.ExprString(n.Lhs[0]) != types.ExprString(expr(c))
		default:
			return at.ParentEdgeKind() != edge.ExprStmt_X
		}
	}
	return false
}
