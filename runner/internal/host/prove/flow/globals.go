package flow

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A global is a package-level variable.
type global struct {
	*object
	changes bool
	// mutations are what a callback can do to it, and races what a goroutine of the build can.
	mutations []mutation
	races     []assignment
	link      token.Pos // of a go:linkname directive that names it
	// trusted says that it is an exported error, which other modules are taken to leave alone.
	trusted bool
}

// findGlobals gives a value to each package-level variable that the function may use.
func (t *translator) findGlobals(root *ssa.Function, s *state) {
	t.globals, t.constants = map[*ssa.Global]*global{}, map[*object]value{}
	seen := map[*ssa.Function]bool{}
	var visit func(*ssa.Function)
	visit = func(f *ssa.Function) {
		if f == nil || seen[f] {
			return
		}
		seen[f] = true
		for instr := range instructions(f) {
			if boxed, ok := instr.(*ssa.MakeInterface); ok {
				for method := range t.code.MethodSets.MethodSet(boxed.X.Type()).Methods() {
					visit(t.code.MethodValue(method))
				}
			}
			for _, operand := range instr.Operands(nil) {
				if callee, ok := (*operand).(*ssa.Function); ok {
					visit(callee)
				} else if g, ok := (*operand).(*ssa.Global); ok && t.globals[g] == nil {
					t.declare(g, s)
				}
			}
		}
	}
	visit(root)
}

func (t *translator) declare(v *ssa.Global, s *state) {
	survey := t.survey()
	g := &global{object: t.allocate(v.String(), v.Name(), v.Type().(*types.Pointer).Elem()), link: survey.linked(v.Pkg.Pkg, v.Name())}
	g.variable = v
	t.globals[v], t.objects[g.site] = g, g.object
	assignments := survey.assignments[v]
	if survey.assembly[v.Name()] {
		assignments = append(slices.Clip(assignments), assignment{})
	}
	initial := t.initial(v, g.of)
	if initial != nil && assignments == nil {
		r, _ := initial.(reference)
		g.trusted = isPublic(v) && r != nil && !r[0].isNil() && !survey.isAssignedElsewhere(v.Object())
		if g.trusted || !isPublic(v) {
			t.constants[g.object] = initial
			return
		}
	}
	g.changes, g.mutations = true, t.mutations(v, assignments)
	for _, a := range assignments {
		if survey.isConcurrent(a) {
			g.races = append(g.races, a)
		}
	}
	s.memory[g.object] = assemble(g.name, g.of, t.input)
	t.variables = append(t.variables, g)
	t.prefer(s.memory[g.object], initial)
}

// prefer adds to [Location.Usual] that inputs have these values.
func (t *translator) prefer(inputs, values value) {
	switch values := values.(type) {
	case *smt.Term:
		t.from.Usual = smt.And(t.from.Usual, smt.Eq(inputs.(*smt.Term), values))
	case record:
		for i, v := range values {
			t.prefer(inputs.(record)[i], v)
		}
	}
}

func (t *translator) use(v *ssa.Global) *object {
	g := t.globals[v]
	switch {
	case g.link.IsValid():
		t.refuse("the use of %s, which the go:linkname at %s shares with another name,", g.name, t.place(g.link))
	case g.changes && t.visible != nil:
		t.refuse("a component's use of the package-level variable %s, which can change,", g.name)
	case g.changes:
		t.program.Loose = true
		t.note(t.place(v.Pos()), "the package-level variable "+g.name+" may start with any value")
	case g.trusted:
		if text := "assuming that no other module assigns " + g.name; !slices.Contains(t.program.Assumptions, text) {
			t.program.Assumptions = append(t.program.Assumptions, text)
		}
	}
	return g.object
}

// initial returns the value of a variable's declaration, or nil if that is not plain to see.
func (t *translator) initial(v *ssa.Global, of types.Type) value {
	source := t.sources[v.Pkg.Pkg]
	if source == nil || len(source.OtherFiles()) > 0 || embeds(source) {
		return nil
	}
	for _, init := range source.Info.InitOrder {
		if slices.Contains(init.Lhs, v.Object().(*types.Var)) {
			return t.literal(source.Info, init.Rhs, of)
		}
	}
	return t.zero(of)
}

// embeds reports whether variables may have the contents of files.
func embeds(p *goload.Package) bool { return slices.Contains(p.Imports, "embed") }

func (t *translator) literal(info *types.Info, e ast.Expr, of types.Type) value {
	if c := info.Types[e].Value; c != nil && !types.IsInterface(of) {
		return t.constant(c, of)
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		if f := typeutil.StaticCallee(info, e); f != nil && f.FullName() == "errors.New" {
			identity := t.allocate(fmt.Sprint(e.Pos()), "error", foreignError)
			t.constants[identity] = record{}
			return newError(identity)
		}
	case *ast.CompositeLit:
		r, ok := t.zero(of).(record)
		for i, n := 0, 0; ok && n < len(e.Elts); i, n = i+1, n+1 {
			element := e.Elts[n]
			if pair, keyed := element.(*ast.KeyValueExpr); keyed {
				element, i = pair.Value, keyIndex(info, pair.Key, of)
			}
			_, part := member("", of, i)
			r[i] = t.literal(info, element, part)
			ok = r[i] != nil
		}
		if ok {
			return r
		}
	}
	return nil
}

func keyIndex(info *types.Info, key ast.Expr, of types.Type) int {
	if s, ok := of.Underlying().(*types.Struct); ok {
		return slices.IndexFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return f.Name() == key.(*ast.Ident).Name })
	}
	i, _ := constant.Int64Val(constant.ToInt(info.Types[key].Value))
	return int(i)
}
