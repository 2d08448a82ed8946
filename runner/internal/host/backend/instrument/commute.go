package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// A summary says what the body of a loop over a map does. Its iterations commute if each
// only folds values into variables that none of them reads, as sum += v does.
type summary struct {
	*analysis
	loop cursor
	key  types.Object // nil if it has no name

	unknown bool              // it does something that is not listed here
	folds   map[string]string // how it changes each variable or field, by name
	reads   map[string]bool   // the names that it uses otherwise
	exits   []string          // the ways in which it leaves the loop
	panics  bool              // it may, or fail an assertion
	sorting sorting           // of what it collects
	// It folds into memory that has other names, and reads memory without naming it.
	foldsShared, readsUnnamed bool
	narrowed                  map[ast.Expr]bool // the structs of which it only selects a field

	// These go by the type of a map, or of the elements of a slice: how it writes them, whether
	// it reads them under the loop's key, and whether under any other.
	writes               map[string]string
	readsOwn, readsOther map[string]bool
	otherKey             ast.Expr // a key under which it writes, and that may be another in each iteration

	// needsFixedOrder says that it needs the same order on each run: it has another loop
	// over a map inside, or declares transitions.
	needsFixedOrder, declares bool
	// trackable says that probes can see all that makes the order of its iterations matter.
	trackable bool
	appends   []*ast.AssignStmt // to the slice that it sorts

	own   []ast.Node // the code whose variables are an iteration's own: the loop, and the functions that it is in
	loops int        // how many inner loops and switches it is in
}

// ownKey is how an entry is written under the loop's key, and underOtherKey how under any other.
const (
	underOwnKey   = "own key"
	underOtherKey = "other key"
)

// anyExit is a way of leaving a loop that depends on the entry.
const anyExit = "?"

func (a *analysis) newSummary(loop cursor) *summary {
	return &summary{
		analysis: a, loop: loop, folds: map[string]string{}, reads: map[string]bool{}, narrowed: map[ast.Expr]bool{},
		writes: map[string]string{}, readsOwn: map[string]bool{}, readsOther: map[string]bool{},
	}
}

// summarise sums up what is done with the map or iterator at c. It is told whether that gives keys first.
func (a *analysis) summarise(c cursor, keyed bool) *summary {
	s, ranged := a.newSummary(c.Parent()), a.typeOf(expr(c))
	call, _ := c.Node().(*ast.CallExpr)
	if mapIterators[s.callee(call)] > 0 {
		ranged = a.typeOf(call.Args[0])
	}
	s.readsOwn[container(ranged)] = true
	switch n, _ := c.Parent().Node().(*ast.RangeStmt); {
	case s.callee(call) == "maps.DeleteFunc":
		s.write(container(ranged), underOwnKey)
		s.function(call.Args[1])
	case s.callee(call) == "maps.Equal":
		s.exits, s.panics = []string{"return false"}, true
	case s.callee(call) == "maps.EqualFunc":
		s.exits, s.panics = []string{"return false"}, true
		s.function(call.Args[2])
	case n == nil:
		s.sorting = a.sortOf(c, keyed)
		s.unknown = !s.sorting.ok
	default:
		if id, ok := n.Key.(*ast.Ident); ok && keyed {
			s.key = a.info.Defs[id]
		}
		s.unknown = n.Tok == token.ASSIGN
		s.own = []ast.Node{n}
		s.trackable = !s.unknown && !has[*ast.DeferStmt](n.Body) && !s.sharesVariables()
		s.statements(n.Body.List)
	}
	for name := range s.folds {
		s.unknown = s.unknown || s.reads[name]
	}
	for kind, how := range s.writes {
		s.unknown = s.unknown || s.readsOther[kind] || s.readsOwn[kind] && how != underOwnKey
	}
	// A map in generic code may be any of the others.
	kinds := slices.Concat(slices.Collect(maps.Keys(s.writes)), slices.Collect(maps.Keys(s.readsOwn)), slices.Collect(maps.Keys(s.readsOther)))
	slices.Sort(kinds)
	generic := slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(kind, anyStructure) })
	s.unknown = s.unknown || generic && len(s.writes) > 0 && len(slices.Compact(kinds)) > 1
	s.unknown = s.unknown || s.foldsShared && s.readsUnnamed
	return s
}

// changesAnything reports whether an iteration that does not end the loop may have an effect.
func (s *summary) changesAnything() bool { return len(s.folds)+len(s.writes) > 0 || s.declares }

// classify returns the loop's shape, if it needs a probe. It is told whether code may go on after a panic.
func (s *summary) classify(resumes bool) (_ audit.Shape, probed bool) {
	ends := s.exits != nil || s.panics && resumes
	switch {
	case s.trackable && (s.unknown || ends && s.changesAnything()):
		return audit.Tracked, true
	case s.unknown, ends && s.changesAnything():
		return audit.AnyShape, true
	case slices.Contains(s.exits, anyExit), len(slices.Compact(s.exits)) > 1:
		return audit.Finds, true
	case ends && s.panics:
		return audit.Tests, true
	case s.sorting.comparison != nil, s.otherKey != nil:
		return audit.Ties, true
	}
	return audit.Commutes, s.needsFixedOrder || s.declares
}

// exemptCollector keeps the appends to a slice that is sorted afterwards from counting
// as a conflict between iterations, unless the loop uses that slice otherwise.
func (s *summary) exemptCollector() {
	var mentions []ast.Node
	for _, stmt := range s.appends {
		mentions = append(mentions, stmt.Lhs[0], stmt.Rhs[0].(*ast.CallExpr).Args[0])
	}
	for _, n := range mentions {
		s.collectors[n] = !slices.ContainsFunc(s.uses[s.info.Uses[n.(*ast.Ident)].(*types.Var)], func(use cursor) bool {
			return contains(s.loop.Node(), use.Node().Pos()) && !slices.Contains(mentions, use.Node())
		})
	}
}

func (s *summary) statements(list []ast.Stmt) {
	if s.leaves(list) {
		s.exits = append(s.exits, s.exit(list))
		return
	}
	for i := 0; i < len(list); i++ {
		if i+1 < len(list) && s.fillsSorted(list[i], list[i+1]) {
			i++
		} else {
			s.statement(list[i])
		}
	}
}

// inCall reports whether the summary is in a function that the loop calls.
func (s *summary) inCall() bool {
	return len(s.own) > 0 && s.own[len(s.own)-1] != s.loop.Node()
}

// leaves reports whether statements are sure to end the loop.
func (s *summary) leaves(list []ast.Stmt) bool {
	if len(list) == 0 || s.inCall() || slices.ContainsFunc(list[:len(list)-1], func(stmt ast.Stmt) bool { return has[*ast.BranchStmt](stmt) }) {
		return false
	}
	switch n := list[len(list)-1].(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return n.Tok == token.BREAK && n.Label == nil && s.loops == 0
	}
	return false
}

// exit returns a text for statements that assign constants to plain variables, and then break or
// return constants. For any others it returns anyExit.
func (s *summary) exit(list []ast.Stmt) (text string) {
	for _, stmt := range list {
		var values []ast.Expr
		switch n := stmt.(type) {
		case *ast.AssignStmt:
			id, _ := n.Lhs[0].(*ast.Ident)
			if n.Tok != token.ASSIGN || len(n.Lhs) > 1 || s.info.Uses[id] == nil {
				return anyExit
			}
			text, values = text+s.place(s.info.Uses[id].Pos())+id.Name+" = ", n.Rhs
		case *ast.BranchStmt:
			text += "break"
		case *ast.ReturnStmt:
			text, values = text+"return ", n.Results
		default:
			return anyExit
		}
		for _, e := range values {
			if s.constant(e) == "" {
				return anyExit
			}
			text += s.constant(e) + ", "
		}
	}
	return text
}

// constant returns a text for e if it is a constant or nil, and else "".
func (s *summary) constant(e ast.Expr) string {
	switch tv := s.info.Types[e]; {
	case tv.Value != nil:
		return tv.Type.String() + " " + tv.Value.ExactString()
	case tv.IsNil():
		return "nil"
	}
	return ""
}

func (s *summary) statement(stmt ast.Stmt) {
	switch n := stmt.(type) {
	case nil, *ast.EmptyStmt:
	case *ast.BlockStmt:
		s.statements(n.List)
	case *ast.IfStmt:
		s.statement(n.Init)
		if !s.minOrMax(n) {
			s.read(n.Cond)
			s.statement(n.Body)
			s.statement(n.Else)
		}
	case *ast.ForStmt:
		s.statement(n.Init)
		s.read(n.Cond)
		s.statement(n.Post)
		s.inner(n.Body)
	case *ast.RangeStmt:
		s.unknown = s.unknown || n.Tok == token.ASSIGN || is[*types.Signature](s.typeOf(n.X)) || is[*types.Chan](s.typeOf(n.X))
		s.needsFixedOrder = s.needsFixedOrder || is[*types.Map](s.typeOf(n.X))
		s.readAll(n.X)
		s.inner(n.Body)
	case *ast.SwitchStmt:
		s.statement(n.Init)
		s.read(n.Tag)
		s.panics = s.panics || n.Tag != nil && holds(s.typeOf(n.Tag), types.IsInterface)
		s.inner(n.Body)
	case *ast.CaseClause:
		s.read(n.List...)
		s.statements(n.Body)
	case *ast.BranchStmt:
		s.unknown = s.unknown || n.Label != nil || n.Tok == token.BREAK && s.loops == 0
	case *ast.ReturnStmt:
		s.unknown = s.unknown || !s.inCall()
		s.read(n.Results...)
	case *ast.DeclStmt:
		for _, spec := range n.Decl.(*ast.GenDecl).Specs {
			if v, ok := spec.(*ast.ValueSpec); ok {
				s.read(v.Values...)
			}
		}
	case *ast.IncDecStmt:
		s.fold(n.X, "+", types.IsInteger)
	case *ast.AssignStmt:
		s.assignment(n)
	case *ast.ExprStmt:
		s.effect(n.X)
	default:
		s.unknown = true
	}
}

// inner sums up the body of a loop or switch, which a break leaves.
func (s *summary) inner(body *ast.BlockStmt) {
	s.loops++
	s.statement(body)
	s.loops--
}

// minOrMax sums up "if x > most { most = x }", and reports whether the statement has that form.
func (s *summary) minOrMax(n *ast.IfStmt) bool {
	cond, _ := n.Cond.(*ast.BinaryExpr)
	if cond == nil || n.Else != nil || len(n.Body.List) != 1 {
		return false
	}
	set, _ := n.Body.List[0].(*ast.AssignStmt)
	if set == nil || set.Tok != token.ASSIGN || len(set.Lhs) != 1 || !s.repeatable(set.Rhs[0]) || !s.repeatable(set.Lhs[0]) {
		return false
	}
	larger, smaller := types.ExprString(cond.X), types.ExprString(cond.Y)
	switch cond.Op {
	case token.GTR, token.GEQ:
	case token.LSS, token.LEQ:
		larger, smaller = smaller, larger
	default:
		return false
	}
	switch target, value := types.ExprString(set.Lhs[0]), types.ExprString(set.Rhs[0]); {
	case value == larger && target == smaller:
		s.fold(set.Lhs[0], "max", types.IsInteger|types.IsString, set.Rhs[0])
	case value == smaller && target == larger:
		s.fold(set.Lhs[0], "min", types.IsInteger|types.IsString, set.Rhs[0])
	default:
		return false
	}
	return true
}

// effect sums up an expression that stands as a statement.
func (s *summary) effect(e ast.Expr) {
	call, _ := e.(*ast.CallExpr)
	switch name := s.callee(call); {
	case name == "delete" && len(call.Args) == 2 && s.isKey(call.Args[1]):
		s.write(container(s.typeOf(call.Args[0])), underOwnKey)
		s.read(call.Args[0])
	case name == statechart+".Assert": // whose message is formatted only if it fails
		s.panics = true
		s.read(call.Args...)
	case strings.HasPrefix(name, statechart+"."):
		s.chartCalls(call)
	default:
		s.read(e)
	}
}

// chartCalls sums up a chain of calls that adds to a chart. The order of transitions,
// events and invariants means nothing, unlike that of states.
func (s *summary) chartCalls(call *ast.CallExpr) {
	s.declares = true
	for _, arg := range call.Args {
		if address, ok := arg.(*ast.UnaryExpr); ok && address.Op == token.AND { // of a Param
			arg = address.X
		}
		s.read(arg)
	}
	method, _ := call.Fun.(*ast.SelectorExpr)
	f := typeutil.StaticCallee(s.info, call)
	switch {
	case method == nil || f == nil || !inPackage(f, statechart):
		s.unknown = true
	case slices.Contains(orderless, f.Name()) && receiverName(f) != "Step":
		s.read(method.X)
	case receiverName(f) == "Transition" && isCall(method.X):
		s.chartCalls(method.X.(*ast.CallExpr))
	default:
		s.unknown = true
	}
}

func isCall(e ast.Expr) bool {
	_, ok := e.(*ast.CallExpr)
	return ok
}
