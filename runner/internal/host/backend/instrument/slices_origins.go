package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/proviso-go/proviso/vm/heap"
)

// This file finds the expressions and clauses that give a slice.

// noteFlow follows the value of the node at c, if that is where the value starts.
func (s *sliceAnalysis) noteFlow(c cursor) {
	switch n := c.Node().(type) {
	case *ast.BranchStmt:
		if n.Tok == token.GOTO { // which defeats all reasoning by the order of statements
			s.require(heap.Tail)
		}
	case *ast.RangeStmt:
		s.noteRange(c, n)
	case *ast.TypeSwitchStmt:
		s.noteTypeSwitch(c, n)
	case *ast.CallExpr:
		s.noteResults(c, n)
	case *ast.SliceExpr:
		if t := s.typeOf(n.X); is[*types.Array](pointee(t)) {
			s.follow(s.unknown(c, s.typeOf(n)))
		} else if !is[*types.Slice](t) && types.IsInterface(t) { // a type parameter with several forms
			s.require(heap.Tail)
		}
	case *ast.TypeAssertExpr:
		if n.Type != nil {
			s.follow(s.unknown(c, s.typeOf(n)))
		}
	case *ast.UnaryExpr:
		s.follow(s.unknown(c, s.typeOf(n)))
	case ast.Expr:
		if sel, ok := n.(*ast.SelectorExpr); ok && s.info.Selections[sel] != nil && called(c) == nil {
			if method, ok := s.info.Selections[sel].Obj().(*types.Func); ok {
				share(s.held(anyTarget, method.Signature().Recv().Type()))
			}
		} else if ok && s.info.Selections[sel] != nil && s.info.Selections[sel].Kind() == types.MethodExpr {
			s.require(heap.Tail) // its arguments are not matched with its parameters
		}
		h := s.holderAt(c)
		if h == nil || !carriesSlices(s.typeOf(n)) || s.role(c) != loaded {
			return
		}
		f := flow{classes: s.held(h, s.typeOf(n)), from: c, at: c}
		if !s.withinPrivate(c) {
			s.record(f.classes, event{pos: n.Pos()})
		}
		s.follow(f)
	}
}

// unknown returns a value whose arrays anything may refer to.
func (s *sliceAnalysis) unknown(c cursor, t types.Type) flow {
	f := flow{from: c, at: c, temporary: true}
	if is[*types.Slice](t) {
		f.classes = []*aliasClass{s.newClass(restored)}
	} else {
		f.classes = s.held(anyTarget, t)
	}
	share(f.classes)
	return f
}

// noteResults follows what a call returns.
func (s *sliceAnalysis) noteResults(c cursor, call *ast.CallExpr) {
	results, many := s.typeOf(call).(*types.Tuple)
	if !many {
		results = types.NewTuple(types.NewParam(token.NoPos, nil, "", s.typeOf(call)))
	}
	if s.info.Types[call.Fun].IsType() {
		return
	}
	for i := range results.Len() {
		t := results.At(i).Type()
		f := flow{from: c, at: c, temporary: true}
		switch callee := s.calleeOf(call); {
		case !carriesSlices(t):
		case s.isLibrary(call):
			f = s.libraryResult(c, call, t)
		case callee != nil && carriesSlices(callee.Results().At(i).Type()):
			f.classes = s.held(callee.Results().At(i), t)
			if !s.private(callee.Results().At(i)) {
				share(f.classes)
			}
		default:
			f = s.unknown(c, t)
		}
		assignment, ok := outer(c).Parent().Node().(*ast.AssignStmt)
		switch {
		case !many:
			s.follow(f)
		case len(f.classes) == 0:
		case ok && f.temporary:
			s.assign(f, outer(c).Parent().Child(assignment.Lhs[i]))
		default:
			s.require(heap.Tail)
		}
	}
}

// noteRange lends to a range clause's variables what they take.
func (s *sliceAnalysis) noteRange(c cursor, n *ast.RangeStmt) {
	container, _ := under(pointee(s.typeOf(n.X))).(interface{ Elem() types.Type })
	for _, e := range []ast.Expr{n.Key, n.Value} {
		id, _ := e.(*ast.Ident)
		if e == nil || id != nil && id.Name == "_" {
			continue
		}
		classes := s.held(anyTarget, s.typeOf(e))
		if container != nil && !is[*types.Chan](s.typeOf(n.X)) && e == n.Value {
			classes = s.held(anyElement, container.Elem())
		} else {
			share(classes)
		}
		if v, ok := s.info.Defs[id].(*types.Var); ok {
			s.bind(classes, v, loan{span: []ast.Node{n.Body}})
		} else if len(classes) > 0 {
			share(slices.Concat(classes, s.held(s.holderAt(unparen(c.Child(e))), s.typeOf(e))))
		}
	}
}

// noteTypeSwitch deals with the variables of a type switch, which are copies of what an interface keeps.
func (s *sliceAnalysis) noteTypeSwitch(c cursor, n *ast.TypeSwitchStmt) {
	for use := range c.Preorder((*ast.Ident)(nil)) {
		if v := s.variable(use); v != nil && contains(n.Assign, v.Pos()) {
			for _, f := range s.held(v, v.Type()) {
				f.mark(restored | shared)
			}
		}
	}
}
