package instrument

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// This file tells which code does something that the audit cannot follow. A function is
// followed if it has probes or is known to work only on what it is given.

// unaudited describes something that code does whose effects the audit cannot see.
type unaudited struct {
	what         string // empty if there is none
	uses         string // the package by which it does so
	inStep       audit.Severity
	unrepeatable bool // it makes the model's function unrepeatable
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
	unrepeatablePackages = []string{"context", "crypto", "hash", "math", "os/signal", "testing/quick", "weak"}
	unrepeatableNames    = strings.Fields(`os.Getpid os.Getppid reflect.MakeFunc reflect.MapKeys reflect.MapRange reflect.Method reflect.MethodByName
		reflect.Seq reflect.Seq2 runtime.AddCleanup runtime.NumGoroutine runtime.ReadMemStats runtime.SetFinalizer sync.Go sync.Range
		time.After time.AfterFunc time.Now time.Since time.Tick time.Until`)
)

const startsGoroutine = "starts a goroutine"

// unauditedAt returns what is unaudited in the node at c, if anything.
func (a *analysis) unauditedAt(u *unit, c cursor) unaudited {
	e := a.unauditedSyntax(u, c)
	if _, ok := c.Node().(ast.Expr); ok && u.step {
		e = cmp.Or(e, a.unauditedValue(c))
	}
	switch obj := a.object(c).(type) {
	case *types.Func:
		return cmp.Or(e, a.unauditedCall(c, obj.Origin()))
	case *types.Var:
		return cmp.Or(e, a.unauditedVariable(c, obj))
	}
	return e
}

// unauditedSyntax covers what the language itself offers: concurrency, C and package unsafe.
func (a *analysis) unauditedSyntax(u *unit, c cursor) unaudited {
	own := u.pkg.Types.Path()
	switch n := c.Node().(type) {
	case *ast.GoStmt:
		return unaudited{startsGoroutine, own, audit.Mistake, true}
	case *ast.SelectStmt:
		if competes(n) {
			return unaudited{"selects among several channels", own, audit.Mistake, true}
		}
	case *ast.Ident:
		if name, ok := a.info.Uses[n].(*types.PkgName); ok && name.Imported().Path() == "C" {
			return unaudited{"uses C", own, audit.Unaudited, true}
		}
	case *ast.CallExpr:
		if a.info.Types[n.Fun].IsType() && (isUnsafe(a.typeOf(n)) || isUnsafe(a.typeOf(n.Args[0]))) {
			return unaudited{"converts an unsafe.Pointer", "unsafe", audit.Unaudited, true}
		}
	}
	if b, ok := a.object(c).(*types.Builtin); ok && b.Pkg() != nil {
		return unaudited{"calls unsafe." + b.Name(), "unsafe", audit.Unaudited, true}
	}
	return unaudited{}
}

// unauditedValue covers the ways in which a step can reach memory that no watch covers, although its type is known.
func (a *analysis) unauditedValue(c cursor) unaudited {
	t := a.typeOf(expr(c))
	var what string
	var owner types.Object = typeName(t)
	switch {
	case is[*types.Struct](t) && a.role(c) == assigned && (inert(t) || t.String() == "time.Location"):
		what = "overwrites a " + shortName(owner) + ", whose inside is not watched"
	case a.opensTable(c, t):
		what = "goes into a " + shortName(owner) + ", which its package may share"
	case a.isSink(c) && !a.isConsole(expr(c)) && !a.isDiscard(expr(c)) && !inert(t) && !isLoggerType(t):
		what = "makes a logger, which reads the clock, write where steps can read"
		owner, _ = a.argument(c)
	default:
		return unaudited{}
	}
	return unaudited{what, owner.Pkg().Path(), audit.Unaudited, false}
}

// unauditedVariable covers the variables and fields of packages without probes.
func (a *analysis) unauditedVariable(c cursor, v *types.Var) unaudited {
	switch {
	case v.Pkg() == nil:
	case isSource(v):
		return unaudited{"reads " + shortName(v), v.Pkg().Path(), audit.Mistake, isUnrepeatable(v)}
	case inPackage(v, "sync") && v.Name() == "New":
		return unaudited{"uses a sync.Pool", "sync", audit.Unaudited, false}
	case inPackage(v, "time") && v.Name() == "C": // a step's use of the channel has its own probe
		return unaudited{"reads the clock from a timer", "time", audit.Harmless, true}
	case v.IsField() && v.Name() == "Time" && audit.Logs(v.Pkg().Path()):
		return unaudited{"reads the clock from a log's record", v.Pkg().Path(), audit.Unaudited, false}
	case a.holdsUnknownCode(v) && a.role(c) != assigned:
		return unaudited{"uses " + shortName(v) + ", whose effects are not known", v.Pkg().Path(), audit.Unaudited, true}
	}
	return unaudited{}
}

// unauditedCall covers the function that c names. One without probes is unaudited unless it
// is known, and the cases before that one are the exceptions or have a better message.
func (a *analysis) unauditedCall(c cursor, f *types.Func) unaudited {
	if abstract(f) || a.instrumented(f) || Own(f.Pkg().Path()) {
		return unaudited{}
	}
	e := unaudited{"calls " + shortName(f) + ", whose effects are not known", f.Pkg().Path(), audit.Unaudited, isUnrepeatable(f)}
	switch name := qualified(f); {
	case shortName(f) == "sync.WaitGroup.Go":
		e.what, e.inStep = startsGoroutine, audit.Mistake
	case isSource(f):
		e.what, e.inStep = "calls "+strings.TrimPrefix(shortName(f), qualifier(f)), audit.Mistake
		if name == "time.Now" || name == "time.Since" || name == "time.Until" {
			e.unrepeatable = called(c) == nil || !a.onlyLogged(outer(c).Parent(), map[*types.Var]bool{})
		}
	case a.local[f.Pkg()] != nil:
		e.what, e.unrepeatable = "calls "+shortName(f)+", which has no source in Go", true
	case a.ranges(c) && (called(c) == nil || len(called(c).Args) != mapIterators[name]):
		e.what, e.unrepeatable = "calls "+name+", whose order is not covered here", true
	case name == "unique.Value" && !flat(a.typeOf(expr(c)).(*types.Signature).Results().At(0).Type()):
		e.what = "takes a pointer out of a unique.Handle, where it is not watched"
	case called(c) == nil && (a.makesFunction(f) || isLogger(f) && slices.ContainsFunc(slices.Collect(f.Signature().Params().Variables()), takesSink)):
		e.unrepeatable = true
	case inPackage(f, "fmt") && called(c) != nil && !a.logs(f, called(c)) && slices.ContainsFunc(called(c).Args, a.formatsAddress):
		e.what, e.unrepeatable = "formats an address, which differs from run to run", true
	case isLogger(f) && called(c) != nil && a.typeOf(called(c)) == types.Universe.Lookup("error").Type() && !a.onlyLogged(outer(c).Parent(), map[*types.Var]bool{}):
		e.what = "uses the error of " + shortName(f) + ", which depends on where the log goes"
	case known(f):
		return unaudited{}
	case !isStandard(f.Pkg()) && !audit.Logs(e.uses):
		e.unrepeatable = true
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

func isUnrepeatable(obj types.Object) bool {
	return slices.Contains(unrepeatableNames, qualified(obj)) || slices.ContainsFunc(unrepeatablePackages, func(path string) bool {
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
