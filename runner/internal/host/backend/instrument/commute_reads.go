package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// read notes expressions, which must have no effects.
func (s *summary) read(list ...ast.Expr) {
	for _, e := range list {
		if e == nil {
			continue
		}
		ast.Inspect(e, func(n ast.Node) bool {
			e, ok := n.(ast.Expr)
			if tv := s.info.Types[e]; !ok || tv.Value != nil || tv.IsType() {
				return false
			}
			if _, ok := e.(*ast.FuncLit); ok { // which runs later, when the loop is over
				s.unknown = s.unknown || s.sharesVariables()
				return false
			}
			s.readNode(e)
			return true
		})
	}
}

// sharesVariables reports whether all iterations of the loop have the same variables, as they do before Go 1.22.
func (s *summary) sharesVariables() bool {
	n, _ := s.loop.Node().(*ast.RangeStmt)
	return n != nil && slices.ContainsFunc([]ast.Expr{n.Key, n.Value}, func(e ast.Expr) bool {
		id, _ := e.(*ast.Ident)
		v, ok := s.info.Defs[id].(*types.Var)
		return ok && s.reassigned[v]
	})
}

// readAll notes a map, slice or array, and all its elements.
func (s *summary) readAll(list ...ast.Expr) {
	for _, e := range list {
		s.readsOther[container(s.typeOf(e))] = true
		s.readsUnnamed = s.readsUnnamed || container(s.typeOf(e)) == "[]"
		s.panics = s.panics || is[*types.Pointer](s.typeOf(e))
	}
	s.read(list...)
}

func (s *summary) readNode(e ast.Expr) {
	if t := s.typeOf(e); s.info.Types[e].Addressable() && (is[*types.Struct](t) || is[*types.Array](t)) && !s.narrowed[e] && (s.inCall() || !s.isOwn(e)) {
		s.readsUnnamed = true
	}
	switch n := e.(type) {
	case *ast.Ident:
		s.reads[n.Name] = true
	case *ast.SelectorExpr:
		if sel := s.info.Selections[n]; sel != nil {
			s.narrowed[n.X] = sel.Kind() == types.FieldVal
			s.panics = s.panics || sel.Indirect() || is[*types.Pointer](s.typeOf(n.X))
		}
	case *ast.StarExpr:
		s.panics, s.readsUnnamed = true, true
	case *ast.IndexExpr:
		m, isMap := under(s.typeOf(n.X)).(*types.Map)
		s.panics = s.panics || !isMap || holds(m.Key(), types.IsInterface)
		if s.isEntry(n) {
			s.readsOwn[container(m)] = true
		} else {
			s.readsOther[container(s.typeOf(n.X))] = true
		}
	case *ast.SliceExpr, *ast.TypeAssertExpr:
		s.panics = true
	case *ast.BinaryExpr:
		compares := n.Op == token.EQL || n.Op == token.NEQ
		s.panics = s.panics || compares && s.constant(n.Y) == "" && holds(s.typeOf(n.X), types.IsInterface) ||
			slices.Contains([]token.Token{token.QUO, token.REM, token.SHL, token.SHR}, n.Op) && s.constant(n.Y) == ""
	case *ast.UnaryExpr:
		_, fresh := n.X.(*ast.CompositeLit)
		s.unknown = s.unknown || n.Op == token.ARROW || n.Op == token.AND && !fresh
	case *ast.CallExpr:
		s.call(n)
	case *ast.CompositeLit:
		s.panics = s.panics || is[*types.Map](s.typeOf(n))
	case *ast.ParenExpr, *ast.KeyValueExpr:
	default:
		s.unknown = true
	}
}

func (s *summary) allBasic(list []ast.Expr) bool {
	return !slices.ContainsFunc(list, func(e ast.Expr) bool {
		return !isBasic(s.typeOf(e), types.IsConstType) || s.formatsItself(types.Unalias(s.typeOf(e)))
	})
}

// inspectors are library functions that only read the elements of their operands, and call no function.
var inspectors = []string{"bytes.Equal", "maps.Clone", "maps.Equal", "slices.Clone", "slices.Contains", "slices.Equal", "slices.Index"}

// call accepts conversions, some builtins and library functions, and functions with probes that it can sum up.
func (s *summary) call(call *ast.CallExpr) {
	f := typeutil.StaticCallee(s.info, call)
	switch name := s.callee(call); {
	case s.info.Types[call.Fun].IsType():
		s.unknown = s.unknown || !isBasic(s.typeOf(call.Args[0]), types.IsConstType)
	case name == "len":
		if t := s.typeOf(call.Args[0]); is[*types.Map](t) {
			s.readsOther[container(t)] = true
		} else {
			s.unknown = s.unknown || is[*types.Chan](t)
		}
	case name == "min" || name == "max" || name == "new" || name == statechart+".Active":
	case name == "make":
		s.panics = true
	case slices.Contains(inspectors, name):
		s.panics = s.panics || holds(s.typeOf(call.Args[0]), types.IsInterface)
		s.needsFixedOrder = s.needsFixedOrder || name == "maps.Equal"
		s.readAll(call.Args...)
	case f != nil && f.Signature().Recv() == nil && (inPackage(f, "strings") || inPackage(f, "strconv") || inPackage(f, "math") || name == "fmt.Sprint" || name == "fmt.Sprintf"):
		s.panics = true
		s.unknown = s.unknown || !s.allBasic(call.Args)
	case s.logsPlainly(call):
		s.panics = true
	case f != nil && s.instrumented(f):
		s.body(s.nodes[f].code[0].Parent().Node(), s.nodes[f].code[0].Node().(*ast.BlockStmt))
	default:
		s.unknown = true
	}
}

// logsPlainly reports whether a call only logs, and runs no code of the model's to format its arguments.
func (s *summary) logsPlainly(call *ast.CallExpr) bool {
	callee := typeutil.Callee(s.info, call)
	return s.logs(callee, call) && known(callee) && !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		inner, _ := arg.(*ast.CallExpr)
		return !s.isConsole(arg) && (inner == nil || !s.logsPlainly(inner)) && holds(s.typeOf(arg), s.formatsItself)
	})
}

// formatsItself reports whether a value may have a method with probes that runs as it is printed.
func (s *summary) formatsItself(t types.Type) bool {
	named, ok := t.(*types.Named)
	if !ok || types.IsInterface(t) {
		return types.IsInterface(t)
	}
	return slices.ContainsFunc(slices.Collect(named.Origin().Methods()), func(f *types.Func) bool {
		return s.imported[f.Name()] && s.instrumented(f)
	})
}

// function sums up a function value that is called in each iteration.
func (s *summary) function(e ast.Expr) {
	if literal, ok := e.(*ast.FuncLit); ok {
		s.body(literal, literal.Body)
		return
	}
	s.call(&ast.CallExpr{Fun: e, Args: []ast.Expr{e}})
}

// body sums up a function that is called.
func (s *summary) body(function ast.Node, body *ast.BlockStmt) {
	const deepest = 4
	if s.unknown || len(s.own) >= deepest {
		s.unknown = true
		return
	}
	s.own = append(s.own, function)
	s.statements(body.List)
	s.own = s.own[:len(s.own)-1]
}
