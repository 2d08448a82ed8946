package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/proviso-go/proviso/runner/internal/audit"
)

// rangers holds the functions of package maps whose order shows, by how many arguments they take.
var rangers = map[string]int{"maps.All": 1, "maps.Keys": 1, "maps.Values": 1, "maps.DeleteFunc": 2}

// probeOrder puts a loop over a map under the audit's control, unless its order plainly does not matter.
func (a *analysis) probeOrder(u *unit, c cursor) {
	e, ok := c.Node().(ast.Expr)
	if !ok || !u.step && !u.build {
		return
	}
	p, operand, keyed := Probe{Kind: Range, Node: e}, c, true
	if f := a.function(c); f != nil && called(c) != nil && rangers[qualified(f)] > 0 && len(called(c).Args) == rangers[qualified(f)] {
		p, operand, keyed = Probe{Kind: MapsCall, Node: called(c), Operand: e}, outer(instantiated(c)).Parent(), f.Name() != "Values"
	} else if c.ParentEdgeKind() != edge.RangeStmt_X || !is[*types.Map](a.typeOf(e)) {
		return
	}

	s := a.summarise(operand, keyed)
	if p.Shape, ok = s.shape(u.resumes); !ok {
		return
	}
	if p.Kind == Range && !a.mayRange(u.file) {
		a.probeEscape(u, c, escape{"ranges over a map, whose order is covered only from Go 1.22 on", u.pkg.Types.Path(), audit.Doubtful, true})
		return
	}
	p.ID, u.inStep.ranges = a.site(u, e, audit.Reach{}), true
	u.anyTime.loops = append(u.anyTime.loops, p.ID)
	if p.Shape == audit.Ties && s.sorting.comparison != nil {
		a.add(u, Probe{Kind: s.sorting.kind, Node: s.sorting.comparison, ID: p.ID})
	}
	if p.Shape == audit.Ties && s.scatters != nil {
		a.add(u, Probe{Kind: Key, Node: s.scatters, ID: p.ID})
	}
	a.add(u, p)
}

// mayRange reports whether a file can range over a probe's function. One for an older Go is
// raised to that, unless it could tell that each turn of a loop then has its own variables.
func (a *analysis) mayRange(file *ast.File) bool {
	v := a.info.FileVersions[file]
	if v != "" && version.Compare(v, "go1.22") < 0 && !a.ranging[file] {
		root, _ := a.root.FindNode(file)
		for c := range root.Preorder((*ast.Ident)(nil)) {
			declared, ok := a.info.Defs[c.Node().(*ast.Ident)].(*types.Var)
			_, ranged := c.Parent().Node().(*ast.RangeStmt)
			if !ok || !ranged && c.Parent().ParentEdgeKind() != edge.ForStmt_Init {
				continue
			}
			if a.addressed[declared] || slices.ContainsFunc(a.uses[declared], func(use cursor) bool { return enclosingLiteral(use) != enclosingLiteral(c) }) {
				return false
			}
		}
	}
	a.ranging[file] = true
	return true
}

// A sorting, if ok, hides the order in which a slice was collected, unless it has a
// comparison and that meets a tie.
type sorting struct {
	ok         bool
	comparison ast.Expr
	kind       Kind // of its probe
}

// sortOf returns how the iterator at c is sorted, if it is only collected for that.
func (a *analysis) sortOf(c cursor) sorting {
	callee, _ := a.argument(c)
	if callee == nil {
		return sorting{}
	}
	if name := qualified(callee); name == "maps.Collect" || name == "maps.Insert" { // which have each key once
		return sorting{ok: true}
	}
	call := outer(c).Parent()
	if s, ok := call.Parent().Node().(*ast.AssignStmt); ok && len(s.Lhs) == 1 && qualified(callee) == "slices.Collect" {
		return a.sortAfter(call.Parent(), s.Lhs[0])
	}
	return a.sortBy(call.Node().(*ast.CallExpr), a.typeOf(expr(call)))
}

// sortAfter returns how the statement after stmt sorts a variable.
func (a *analysis) sortAfter(stmt cursor, variable ast.Expr) sorting {
	next, ok := stmt.NextSibling()
	id, named := variable.(*ast.Ident)
	switch stmt.ParentEdgeKind() {
	case edge.BlockStmt_List, edge.CaseClause_Body:
	default:
		ok = false
	}
	if !ok || !named {
		return sorting{}
	}
	if s, ok := next.Node().(*ast.ExprStmt); ok {
		if call, ok := s.X.(*ast.CallExpr); ok && len(call.Args) > 0 && types.ExprString(call.Args[0]) == id.Name {
			return a.sortBy(call, a.typeOf(call.Args[0]))
		}
	}
	return sorting{}
}

// sortBy returns how a call sorts, if it does, into a slice of the given type.
func (a *analysis) sortBy(call *ast.CallExpr, slice types.Type) sorting {
	f := typeutil.StaticCallee(a.info, call)
	if f == nil {
		return sorting{}
	}
	kind := Compare
	switch qualified(f) {
	case "slices.Sort", "slices.Sorted", "sort.Ints", "sort.Strings":
		return sorting{ok: hasNoTies(slice)}
	case "sort.Slice", "sort.SliceStable":
		kind = Less
	case "slices.SortFunc", "slices.SortStableFunc", "slices.SortedFunc", "slices.SortedStableFunc":
	default:
		return sorting{}
	}
	comparison := call.Args[len(call.Args)-1]
	var code ast.Node
	switch named := typeutil.StaticCallee(a.info, &ast.CallExpr{Fun: comparison}); {
	case named == nil:
		if literal, ok := comparison.(*ast.FuncLit); ok {
			code = literal
		}
	case qualified(named) == "cmp.Compare", qualified(named) == "strings.Compare":
		return sorting{ok: hasNoTies(slice)}
	case a.instrumented(named) && named.Signature().TypeParams() == nil:
		code = a.nodes[named].code[0].Node()
	}
	if code == nil || assigns(code) {
		return sorting{}
	}
	return sorting{true, comparison, kind}
}

// assigns reports whether some code has an assignment other than a declaration.
func assigns(code ast.Node) bool {
	for n := range ast.Preorder(code) {
		if s, ok := n.(*ast.AssignStmt); ok && s.Tok != token.DEFINE {
			return true
		}
	}
	return has[*ast.IncDecStmt](code)
}

// hasNoTies reports whether the equal elements of a slice are the same, as 0 and -0 are not.
func hasNoTies(slice types.Type) bool {
	s, ok := slice.Underlying().(*types.Slice)
	return ok && isBasic(s.Elem(), types.IsInteger|types.IsString)
}

func isBasic(t types.Type, kinds types.BasicInfo) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&kinds != 0
}
