package instrument

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// harmless tells which String and Error methods a trace may call: those that change nothing but
// their own variables, and do not recurse. A trace is written while a verdict may still be open, and
// no recover catches a stack overflow. A method that panics or loops is left to package heap.
type harmless struct {
	*analysis
	known map[*types.Func]bool // false while the function is being read, so that a cycle is not harmless
	// errors says that the user's Error methods all are, so that any error may be printed.
	errors bool
}

var errorType = types.Universe.Lookup("error").Type()

// newHarmless is given all of the user's types.
func (a *analysis) newHarmless(declared []*types.Named) harmless {
	h := harmless{a, map[*types.Func]bool{}, true}
	for _, t := range declared {
		pointer := types.NewPointer(t)
		if method, _, _ := types.LookupFieldOrMethod(pointer, false, nil, "Error"); method != nil && !a.inLibrary(t.Obj().Pkg()) && !h.prints(pointer) {
			return harmless{a, map[*types.Func]bool{}, false}
		}
	}
	return h
}

// prints reports whether the methods by which package fmt would print a t are harmless.
func (h harmless) prints(t types.Type) bool {
	for _, name := range []string{"Format", "Error", "String"} {
		obj, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
		if method, ok := obj.(*types.Func); ok && !h.method(method.Origin()) {
			return false
		}
	}
	return true
}

func (h harmless) method(f *types.Func) bool {
	switch {
	case abstract(f):
		return f.Name() == "Error" && h.errors
	case !h.instrumented(f):
		return true
	}
	return h.function(f)
}

// printsAll is prints for a t and all that it holds.
func (h harmless) printsAll(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return true
	}
	seen[t] = true
	if !h.prints(t) {
		return false
	}
	switch u := t.Underlying().(type) {
	case *types.Interface:
		return types.Identical(t, errorType)
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return !h.printsAll(f.Type(), seen) })
	case *types.Map:
		return h.printsAll(u.Key(), seen) && h.printsAll(u.Elem(), seen)
	case interface{ Elem() types.Type }:
		return h.printsAll(u.Elem(), seen)
	}
	return true
}

// function reads one of the user's functions.
func (h harmless) function(f *types.Func) bool {
	if ok, known := h.known[f]; known {
		return ok
	}
	h.known[f] = false
	code := h.nodes[f].code
	if len(code) == 0 {
		return false
	}
	for n := range ast.Preorder(code[0].Node()) {
		if !h.node(n) {
			return false
		}
	}
	h.known[f] = true
	return true
}

func (h harmless) node(n ast.Node) bool {
	all := func(targets ...ast.Expr) bool {
		return !slices.ContainsFunc(targets, func(e ast.Expr) bool { return e != nil && !h.isOwn(e) })
	}
	switch n := n.(type) {
	case *ast.AssignStmt:
		return all(n.Lhs...)
	case *ast.IncDecStmt:
		return all(n.X)
	case *ast.RangeStmt:
		return all(n.Key, n.Value) && !is[*types.Chan](h.typeOf(n.X)) && !h.isUnknownFunction(n.X)
	case *ast.UnaryExpr:
		return n.Op != token.ARROW
	case *ast.GoStmt, *ast.SendStmt, *ast.SelectStmt:
		return false
	case *ast.CallExpr:
		return h.info.Types[n.Fun].IsType() || h.call(n)
	}
	return true
}

// isOwn reports whether an expression denotes a local variable, or memory that only one reaches.
func (h harmless) isOwn(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, ok := h.info.ObjectOf(e).(*types.Var)
		return !ok || !global(v)
	case *ast.SelectorExpr:
		sel := h.info.Selections[e]
		return sel != nil && !sel.Indirect() && h.isOwn(e.X)
	case *ast.IndexExpr:
		return is[*types.Array](h.typeOf(e.X)) && h.isOwn(e.X) || h.isFresh(e.X)
	}
	return false
}

// isFresh reports whether an expression is a local variable that only holds what make or a literal has made.
func (h harmless) isFresh(e ast.Expr) bool {
	id, _ := ast.Unparen(e).(*ast.Ident)
	v, ok := h.info.ObjectOf(id).(*types.Var)
	if !ok || global(v) || h.reassigned[v] || h.addressed[v] {
		return false
	}
	at, _ := h.root.FindByPos(v.Pos(), v.Pos()+token.Pos(len(v.Name())))
	define, ok := at.Parent().Node().(*ast.AssignStmt)
	if !ok || len(define.Lhs) != 1 {
		return false
	}
	_, literal := define.Rhs[0].(*ast.CompositeLit)
	call, _ := define.Rhs[0].(*ast.CallExpr)
	return literal || h.callee(call) == "make"
}

func (h harmless) call(call *ast.CallExpr) bool {
	switch f := typeutil.Callee(h.info, call).(type) {
	case *types.Builtin:
		switch f.Name() {
		case "clear", "close", "copy", "delete":
			return h.isFresh(call.Args[0])
		case "append":
			return h.isOwnBuffer(call.Args[0])
		}
		return true
	case *types.Func:
		if abstract(f) || h.instrumented(f.Origin()) {
			return h.method(f.Origin())
		}
		return !slices.ContainsFunc(call.Args, h.isUnknownFunction) && h.library(f, call)
	}
	return false
}

// isOwnBuffer reports whether an expression is a local variable, its address, or a new slice.
func (h harmless) isOwnBuffer(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		return h.isOwn(e.X)
	case *ast.CompositeLit:
		return true
	case *ast.CallExpr:
		return h.info.Types[e.Fun].IsType() || h.callee(e) == "append"
	}
	return h.isOwn(e)
}

var (
	purePackages = []string{"cmp", "errors", "math", "math/bits", "strconv", "strings", "unicode", "unicode/utf8"}
	sliceReaders = []string{"Clone", "Collect", "Contains", "Index", "Sorted", "Keys", "Values", "All", "Backward", "Max", "Min"}
)

// library reports whether a call of code without source is harmless.
func (h harmless) library(f *types.Func, call *ast.CallExpr) bool {
	path, name := f.Pkg().Path(), f.Name()
	selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	switch {
	case f.Signature().Recv() != nil:
		return name == "String" || name == "Error" || (path == "strings" || path == "bytes") && selector != nil && h.isOwnBuffer(selector.X)
	case path == "slices" || path == "maps":
		return slices.Contains(sliceReaders, name) || name == "Sort" && h.isOwnBuffer(call.Args[0])
	case path != "fmt":
		return slices.Contains(purePackages, path)
	case strings.HasPrefix(name, "Fprint"), strings.HasPrefix(name, "Append"):
		return h.isOwnBuffer(call.Args[0]) && !types.IsInterface(h.typeOf(call.Args[0])) && h.formats(name, call.Args[1:])
	}
	return (strings.HasPrefix(name, "Sprint") || strings.HasPrefix(name, "Print") || name == "Errorf") && h.formats(name, call.Args)
}

var formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)

// formats reports whether a function of package fmt prints its operands harmlessly. A verb such as %d calls no String method.
func (h harmless) formats(function string, operands []ast.Expr) bool {
	var verbs []string
	if strings.HasSuffix(function, "f") && len(operands) > 0 {
		if format := h.info.Types[operands[0]].Value; format != nil {
			verbs = slices.DeleteFunc(formatVerb.FindAllString(constant.StringVal(format), -1), func(verb string) bool { return verb == "%%" })
		}
		if len(verbs) != len(operands)-1 || strings.ContainsAny(strings.Join(verbs, ""), "*[") {
			verbs = nil
		} else {
			operands = operands[1:]
		}
	}
	for i, operand := range operands {
		callsMethods := verbs == nil || strings.ContainsAny(verbs[i], "vsqxXw")
		if callsMethods && !h.printsAll(h.typeOf(operand), map[types.Type]bool{}) {
			return false
		}
	}
	return true
}
