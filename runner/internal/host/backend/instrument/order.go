package instrument

import (
	"go/ast"
	"go/types"
	"go/version"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// mapIterators holds the functions of package maps whose order shows, by how many arguments they take.
var mapIterators = map[string]int{"maps.All": 1, "maps.Keys": 1, "maps.Values": 1, "maps.DeleteFunc": 2, "maps.Equal": 2, "maps.EqualFunc": 3}

// ranges reports whether c names such a function. The order of maps.Equal shows only if comparing two values can panic.
func (a *analysis) ranges(c cursor) bool {
	f := a.function(c)
	if f == nil || qualified(f) != "maps.Equal" {
		return f != nil && mapIterators[qualified(f)] > 0
	}
	sig, ok := a.typeOf(expr(instantiated(c))).(*types.Signature)
	if !ok {
		return true
	}
	m, ok := under(sig.Params().At(0).Type()).(*types.Map)
	return !ok || holds(m.Elem(), types.IsInterface)
}

// A loop is the probe of one over a map, and what else its shape needs. The Node is nil if it needs none.
type loop struct {
	probe
	*summary
}

// loopAt returns the loop whose map, or function of package maps, is at c.
func (a *analysis) loopAt(u *unit, c cursor) loop {
	e, ok := c.Node().(ast.Expr)
	if l, known := a.loops[e]; known || !ok || !u.step && !u.build {
		return l
	}
	p, operand, keyed := probe{kind: rangeProbe, node: e}, c, true
	if f := a.function(c); a.ranges(c) && called(c) != nil && len(called(c).Args) == mapIterators[qualified(f)] {
		p = probe{kind: mapsCallProbe, node: called(c), operand: e}
		operand = outer(instantiated(c)).Parent()
		keyed = f.Name() != "Values"
	} else if c.ParentEdgeKind() != edge.RangeStmt_X || !is[*types.Map](a.typeOf(e)) {
		return loop{}
	}
	s := a.summarise(operand, keyed)
	if p.shape, ok = s.classify(u.resumes); !ok {
		p = probe{}
	}
	if p.shape == audit.Tracked {
		s.exemptCollector()
	}
	a.loops[e] = loop{p, s}
	return a.loops[e]
}

// probeOrder puts a loop over a map under the audit's control, unless its order plainly does not matter.
func (a *analysis) probeOrder(u *unit, c cursor) {
	l := a.loopAt(u, c)
	p, s := l.probe, l.summary
	if p.node == nil {
		return
	}
	if p.kind == rangeProbe && !a.mayRange(u.file) {
		a.probeUnaudited(u, c, unaudited{"ranges over a map, whose order is covered only from Go 1.22 on", u.pkg.Types.Path(), audit.Unaudited, true})
		return
	}
	p.id = a.site(u, c.Node(), audit.Reach{})
	u.inStep.ranges = true
	u.anyTime.loops = append(u.anyTime.loops, p.id)
	if (p.shape == audit.Ties || p.shape == audit.Tracked) && s.sorting.comparison != nil {
		a.add(u, probe{kind: s.sorting.kind, node: s.sorting.comparison, id: p.id, argument: s.sorting.list})
	}
	if p.shape == audit.Ties && s.otherKey != nil {
		a.add(u, probe{kind: keyProbe, node: s.otherKey, id: p.id})
	}
	a.add(u, p)
}

// mayRange reports whether a file can range over a probe's function. One for an older Go is
// raised to that, unless it could tell that each iteration of a loop then has its own variables.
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
