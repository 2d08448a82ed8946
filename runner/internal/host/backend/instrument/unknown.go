package instrument

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// This file tells which code does something that the audit cannot follow. A function is
// followed if it has probes or is known to work only on what it is given.

// An escape is something that code does beyond the audit's sight.
type escape struct {
	what     string // empty if there is none
	uses     string // the package by which it does so
	inStep   audit.Severity
	unsteady bool // it makes the model's function unrepeatable
}

// sources lists, by package, the functions whose answers do not repeat. So do
// those of the rand packages.
var sources = map[string][]string{
	"context":      {"AfterFunc", "WithDeadline", "WithDeadlineCause", "WithTimeout", "WithTimeoutCause"},
	"fmt":          {"Scan", "Scanf", "Scanln"},
	"hash/maphash": {"MakeSeed"},
	"net":          {"Dial", "DialTimeout", "Listen", "ListenPacket", "LookupHost", "LookupIP"},
	"net/http":     {"Get", "Head", "Post", "PostForm"},
	"os":           {"Chdir", "Lstat", "Open", "ReadDir", "ReadFile", "Setenv", "Stat", "Stdin", "Unsetenv"},
	"os/exec":      {"Command", "CommandContext"},
	"runtime":      {"NumGoroutine", "ReadMemStats"},
	"time":         {"After", "AfterFunc", "NewTicker", "NewTimer", "Now", "Since", "Tick", "Until"},
}

// sourceMethods does the same for methods, by the receiver's type.
var sourceMethods = map[string][]string{
	"database/sql.DB": {"Begin", "BeginTx", "Exec", "ExecContext", "Query", "QueryContext", "QueryRow", "QueryRowContext"},
	"net/http.Client": {"Do", "Get", "Head", "Post", "PostForm"},
	"os.File":         {"Read", "ReadAt", "ReadDir", "Seek", "Stat"},
	"time.Ticker":     {"Reset", "Stop"},
	"time.Timer":      {"Reset", "Stop"},
}

// What the model's function reads from files, the environment or the network is its input. But of the
// standard library's code that is not known, these packages and names depend on chance or leave code running.
var (
	unsteadyPackages = []string{"context", "crypto", "hash", "math", "os/signal", "testing/quick", "weak"}
	unsteadyNames    = strings.Fields(`os.Getpid os.Getppid reflect.MakeFunc reflect.MapKeys reflect.MapRange reflect.Method reflect.MethodByName
		reflect.Seq reflect.Seq2 runtime.AddCleanup runtime.NumGoroutine runtime.ReadMemStats runtime.SetFinalizer sync.Go sync.Range
		time.After time.AfterFunc time.Now time.Since time.Tick time.Until`)
)

const startsGoroutine = "starts a goroutine"

// escapeAt returns what the node at c does beyond the audit's sight.
func (a *analysis) escapeAt(u *unit, c cursor) escape {
	own := u.pkg.Types.Path()
	switch n := c.Node().(type) {
	case *ast.GoStmt:
		return escape{startsGoroutine, own, audit.Mistaken, true}
	case *ast.SelectStmt:
		if competes(n) {
			return escape{"selects among several channels", own, audit.Mistaken, true}
		}
	case *ast.Ident:
		if name, ok := a.info.Uses[n].(*types.PkgName); ok && name.Imported().Path() == "C" {
			return escape{"uses C", own, audit.Doubtful, true}
		}
	case *ast.CallExpr:
		if a.info.Types[n.Fun].IsType() && (isUnsafe(a.typeOf(n)) || isUnsafe(a.typeOf(n.Args[0]))) {
			return escape{"converts an unsafe.Pointer", "unsafe", audit.Doubtful, true}
		}
	}
	if e, ok := c.Node().(ast.Expr); ok && u.step {
		switch t := a.typeOf(e); {
		case is[*types.Struct](t) && a.role(c) == assigned && (inert(t) || t.String() == "time.Location"):
			return escape{"overwrites a " + shortName(typeName(t)) + ", whose inside is not watched", typeName(t).Pkg().Path(), audit.Doubtful, false}
		case a.opensTable(c, t):
			return escape{"goes into a " + shortName(typeName(t)) + ", which its package may share", typeName(t).Pkg().Path(), audit.Doubtful, false}
		case a.isSink(c) && !a.isConsole(e) && !a.isDiscard(e) && !inert(t) && !isLoggerType(t):
			callee, _ := a.argument(c)
			return escape{"makes a logger, which reads the clock, write where steps can read", callee.Pkg().Path(), audit.Doubtful, false}
		}
	}
	switch obj := a.object(c).(type) {
	case *types.Builtin:
		if obj.Pkg() != nil {
			return escape{"calls unsafe." + obj.Name(), "unsafe", audit.Doubtful, true}
		}
	case *types.Func:
		return a.escapeBy(c, obj.Origin())
	case *types.Var:
		if isSource(obj) {
			return escape{"reads " + shortName(obj), obj.Pkg().Path(), audit.Mistaken, isUnsteady(obj)}
		}
		if inPackage(obj, "sync") && obj.Name() == "New" {
			return escape{"uses a sync.Pool", "sync", audit.Doubtful, false}
		}
		if obj.IsField() && inPackage(obj, "time") && obj.Name() == "C" {
			return escape{"reads the clock from a timer", "time", audit.Harmless, true} // a step's use of the channel has its own probe
		}
		if obj.IsField() && obj.Pkg() != nil && audit.Logs(obj.Pkg().Path()) && obj.Name() == "Time" {
			return escape{"reads the clock from a log's record", obj.Pkg().Path(), audit.Doubtful, false}
		}
		if a.holdsUnknownCode(obj) && a.role(c) != assigned {
			return escape{"uses " + shortName(obj) + ", whose effects are not known", obj.Pkg().Path(), audit.Doubtful, true}
		}
	}
	return escape{}
}

// escapeBy returns the escape of the function that c names.
func (a *analysis) escapeBy(c cursor, f *types.Func) escape {
	if abstract(f) || a.instrumented(f) || Own(f.Pkg().Path()) {
		return escape{}
	}
	e := escape{"calls " + shortName(f) + ", whose effects are not known", f.Pkg().Path(), audit.Doubtful, isUnsteady(f)}
	switch name := qualified(f); {
	case shortName(f) == "sync.WaitGroup.Go":
		e.what, e.inStep = startsGoroutine, audit.Mistaken
	case isSource(f):
		e.what, e.inStep = "calls "+strings.TrimPrefix(shortName(f), qualifier(f)), audit.Mistaken
		if name == "time.Now" || name == "time.Since" || name == "time.Until" {
			e.unsteady = called(c) == nil || !a.onlyLogged(outer(c).Parent(), map[*types.Var]bool{})
		}
	case a.local[f.Pkg()] != nil:
		e.what, e.unsteady = "calls "+shortName(f)+", which has no source in Go", true
	case a.ranges(c) && (called(c) == nil || len(called(c).Args) != rangers[name]):
		e.what, e.unsteady = "calls "+name+", whose order is not covered here", true
	case name == "unique.Value" && !flat(a.typeOf(expr(c)).(*types.Signature).Results().At(0).Type()):
		e.what = "takes a pointer out of a unique.Handle, where it is not watched"
	case called(c) == nil && (a.makesFunction(f) || isLogger(f) && slices.ContainsFunc(slices.Collect(f.Signature().Params().Variables()), takesSink)):
		e.unsteady = true
	case inPackage(f, "fmt") && called(c) != nil && !a.logs(f, called(c)) && slices.ContainsFunc(called(c).Args, a.formatsAddress):
		e.what, e.unsteady = "formats an address, which differs from run to run", true
	case isLogger(f) && called(c) != nil && a.typeOf(called(c)) == types.Universe.Lookup("error").Type() && !a.onlyLogged(outer(c).Parent(), map[*types.Var]bool{}):
		e.what = "uses the error of " + shortName(f) + ", which depends on where the log goes"
	case known(f):
		return escape{}
	case !isStandard(f.Pkg()) && !audit.Logs(e.uses):
		e.unsteady = true
	}
	return e
}

// opensTable reports whether the context of c, which has type t, does more with a table of checksums than hand it on.
func (a *analysis) opensTable(c cursor, t types.Type) bool {
	name := typeName(t)
	if name == nil || qualified(name) != "hash/crc32.Table" && qualified(name) != "hash/crc64.Table" {
		return false
	}
	switch parent := outer(c).Parent().Node().(type) {
	case *ast.IndexExpr, *ast.SliceExpr, *ast.StarExpr:
		return true
	case *ast.CallExpr:
		return a.info.Types[parent.Fun].IsType()
	}
	return false
}

func (a *analysis) formatsAddress(e ast.Expr) bool {
	format := a.info.Types[e].Value
	return format != nil && format.Kind() == constant.String && strings.Contains(constant.StringVal(format), "%p")
}

// holdsUnknownCode reports whether v is a package-level variable of a package without probes, and may hold a function.
func (a *analysis) holdsUnknownCode(v *types.Var) bool {
	if !global(v) || a.local[v.Pkg()] != nil || known(v) {
		return false
	}
	return is[*types.Signature](v.Type()) || !isStandard(v.Pkg()) && holds(v.Type(), is[*types.Signature])
}

// qualifier is the part of a method's short name that a well-known one does without.
func qualifier(f *types.Func) string {
	if receiverName(f) == "" {
		return ""
	}
	return f.Pkg().Name() + "."
}

func receiverName(f *types.Func) string {
	if recv := f.Signature().Recv(); recv != nil {
		if name := typeName(recv.Type()); name != nil {
			return name.Name()
		}
	}
	return ""
}

// shortName returns a name such as os.Getenv or sync.Pool.Get.
func shortName(obj types.Object) string {
	if f, ok := obj.(*types.Func); ok && receiverName(f) != "" {
		return f.Pkg().Name() + "." + receiverName(f) + "." + f.Name()
	}
	return obj.Pkg().Name() + "." + obj.Name()
}

// known reports whether a function, type or variable without probes works only on what it is given.
func known(obj types.Object) bool {
	if obj.Pkg() == nil || Own(obj.Pkg().Path()) {
		return true
	}
	receiver := ""
	if f, ok := obj.(*types.Func); ok {
		receiver = receiverName(f)
	}
	return audit.Known(obj.Pkg().Path(), receiver, obj.Name())
}

// isStandard reports whether a package without probes is one of the standard library, by the go command's rule.
func isStandard(pkg *types.Package) bool {
	top, _, _ := strings.Cut(pkg.Path(), "/")
	return !strings.Contains(top, ".")
}

// isSource reports whether a function or variable gives answers that do not repeat.
func isSource(obj types.Object) bool {
	if obj.Pkg() == nil {
		return false
	}
	path := obj.Pkg().Path()
	if f, ok := obj.(*types.Func); ok && receiverName(f) != "" {
		return slices.Contains(sourceMethods[path+"."+receiverName(f)], f.Name())
	}
	random := path == "crypto/rand" || (path == "math/rand" || path == "math/rand/v2") && !strings.HasPrefix(obj.Name(), "New")
	return obj.Parent() == obj.Pkg().Scope() && (random || slices.Contains(sources[path], obj.Name()))
}

func isUnsteady(obj types.Object) bool {
	return slices.Contains(unsteadyNames, qualified(obj)) || slices.ContainsFunc(unsteadyPackages, func(path string) bool {
		return strings.HasPrefix(obj.Pkg().Path()+"/", path+"/")
	})
}

func isUnsafe(t types.Type) bool {
	b, ok := under(t).(*types.Basic)
	return ok && b.Kind() == types.UnsafePointer
}

// competes reports whether a select statement has the cases of several channels.
func competes(s *ast.SelectStmt) bool {
	cases := 0
	for _, clause := range s.Body.List {
		if clause.(*ast.CommClause).Comm != nil {
			cases++
		}
	}
	return cases > 1
}

// onlyLogged reports whether the value at c, and all that is worked out from it, ends in a log or nowhere.
func (a *analysis) onlyLogged(c cursor, seen map[*types.Var]bool) bool {
	switch c = outer(c); c.ParentEdgeKind() {
	case edge.ExprStmt_X, edge.AssignStmt_Lhs:
		return true
	case edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.SelectorExpr_X, edge.CallExpr_Fun:
		return a.onlyLogged(c.Parent(), seen)
	case edge.CallExpr_Args:
		call := c.Parent().Node().(*ast.CallExpr)
		callee := typeutil.Callee(a.info, call)
		passes := a.info.Types[call.Fun].IsType() || inPackage(callee, "time") || inPackage(callee, "fmt") && strings.HasPrefix(callee.Name(), "Sprint")
		message := callee != nil && qualified(callee) == statechart+".Assert" && c.ParentEdgeIndex() > 0
		return message || a.logs(callee, call) || passes && a.onlyLogged(c.Parent(), seen)
	case edge.AssignStmt_Rhs:
		target, _ := c.Parent().Node().(*ast.AssignStmt).Lhs[c.ParentEdgeIndex()].(*ast.Ident)
		return target != nil && a.onlyLogs(target, seen)
	case edge.ValueSpec_Values:
		return a.onlyLogs(c.Parent().Node().(*ast.ValueSpec).Names[c.ParentEdgeIndex()], seen)
	}
	return false
}

// onlyLogs is onlyLogged for each use of a variable.
func (a *analysis) onlyLogs(name *ast.Ident, seen map[*types.Var]bool) bool {
	v, ok := a.info.ObjectOf(name).(*types.Var)
	if !ok || seen[v] {
		return true
	}
	seen[v] = true
	return v.Kind() != types.ResultVar && !slices.ContainsFunc(a.uses[v], func(use cursor) bool { return !a.onlyLogged(use, seen) })
}

// logs reports whether a call only writes its arguments to a log or the console.
func (a *analysis) logs(callee types.Object, call *ast.CallExpr) bool {
	switch {
	case callee == nil:
		return false
	case callee.Pkg() == nil:
		return callee.Name() == "print" || callee.Name() == "println"
	case inPackage(callee, "fmt"):
		return strings.HasPrefix(callee.Name(), "Print") || strings.HasPrefix(callee.Name(), "Fprint") && call != nil && a.isConsole(call.Args[0])
	}
	return audit.Logs(callee.Pkg().Path()) || inPackage(callee, "testing")
}

// isConsole reports whether e is os.Stdout or os.Stderr.
func (a *analysis) isConsole(e ast.Expr) bool {
	if sel, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		obj := a.info.Uses[sel.Sel]
		return inPackage(obj, "os") && (obj.Name() == "Stdout" || obj.Name() == "Stderr")
	}
	return false
}

func (a *analysis) isDiscard(e ast.Expr) bool {
	sel, ok := e.(*ast.SelectorExpr)
	return ok && sel.Sel.Name == "Discard" && inPackage(a.info.Uses[sel.Sel], "io")
}

func isLoggerType(t types.Type) bool {
	name := typeName(t)
	return name != nil && name.Pkg() != nil && audit.Logs(name.Pkg().Path())
}

// foreignType reports whether the methods of a type without probes may do what is not known.
func foreignType(t *types.Named) bool {
	return !known(t.Obj()) && !types.IsInterface(t) && !is[*types.Basic](t) && !inPackage(t.Obj(), "testing")
}

// mayBeForeign reports whether a value of type t may itself be of such a type.
func (a *analysis) mayBeForeign(t types.Type) bool {
	name := typeName(t)
	if name == nil || a.local[name.Pkg()] != nil {
		return types.IsInterface(t)
	}
	named, ok := name.Type().(*types.Named)
	return types.IsInterface(t) || ok && foreignType(named)
}

// givesForeign reports whether a function or variable without probes may give a value of such a type in an interface.
func (a *analysis) givesForeign(obj types.Object) bool {
	if obj == nil || obj.Pkg() == nil || a.local[obj.Pkg()] != nil || known(obj) {
		return false
	}
	open := func(t types.Type) bool {
		return holds(t, func(t types.Type) bool { return types.IsInterface(t) && t != types.Universe.Lookup("error").Type() })
	}
	switch obj := obj.(type) {
	case *types.Var:
		return global(obj) && open(obj.Type())
	case *types.Func:
		results := slices.Collect(obj.Signature().Results().Variables())
		return !abstract(obj) && slices.ContainsFunc(results, func(v *types.Var) bool { return open(v.Type()) })
	}
	return false
}
