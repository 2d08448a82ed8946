package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A survey is a side-effect analysis of the whole build: which code can assign each package-level
// variable, and whether it can do so in another goroutine.
type survey struct {
	*Package
	*linkage
	assignments map[*ssa.Global][]assignment
	// spawns says that the build may start a goroutine, and background has what one may run.
	spawns     bool
	background map[*ssa.Function]bool
	// redirects says that package log may write to code of the build's own.
	redirects bool
}

// An assignment is a way in which code can change a variable.
type assignment struct {
	by    *ssa.Function // nil if it may be any code, as when the address has escaped
	path  []int         // to the part that changes
	value ssa.Value     // nil unless that part as a whole gets it
}

func (p *Package) newSurvey() *survey {
	s := &survey{Package: p, linkage: p.findLinkage(), assignments: map[*ssa.Global][]assignment{}, background: map[*ssa.Function]bool{}}
	for _, pkg := range p.read {
		functions := p.functions(pkg)
		for _, f := range functions {
			s.findAssignments(f)
			s.findGoroutines(f)
			s.findRedirection(f)
		}
		// Arithmetic on the address of one variable may lead to its neighbours.
		if has(functions, exposesVariable) && has(functions, computesAddress) {
			for _, member := range p.code.Package(pkg.Types).Members {
				if v, ok := member.(*ssa.Global); ok {
					s.assignments[v] = append(s.assignments[v], assignment{})
				}
			}
		}
	}
	// A link to code that is not read may do anything. That is how cgo calls C, which has threads of its own.
	// As with go statements, only the package and its imports count.
	s.spawns = s.spawns || slices.ContainsFunc(s.links, func(l link) bool { return l.remote && l.imported && !p.reads(l.symbol) })
	return s
}

func (p *Package) reads(symbol string) bool {
	for pkg := range p.sources {
		if strings.HasPrefix(symbol, pkg.Path()+".") {
			return true
		}
	}
	return false
}

// functions returns all of a package's, with the literals. Generic ones are not instantiated.
func (p *Package) functions(pkg *goload.Package) []*ssa.Function {
	functions := []*ssa.Function{p.code.Package(pkg.Types).Func("init")}
	for _, file := range pkg.Syntax {
		for _, d := range file.Decls {
			if d, ok := d.(*ast.FuncDecl); ok && d.Name.Name != "_" {
				functions = append(functions, p.code.FuncValue(pkg.Info.Defs[d.Name].(*types.Func)))
			}
		}
	}
	for i := 0; i < len(functions); i++ {
		functions = append(functions, functions[i].AnonFuncs...)
	}
	return functions
}

func has(functions []*ssa.Function, is func(ssa.Instruction) bool) bool {
	for _, f := range functions {
		for instr := range instructions(f) {
			if is(instr) {
				return true
			}
		}
	}
	return false
}

func isUnsafePointer(of types.Type) bool { return of.Underlying() == types.Typ[types.UnsafePointer] }

func exposesVariable(instr ssa.Instruction) bool {
	c, ok := instr.(*ssa.Convert)
	if !ok {
		return false
	}
	_, global := c.X.(*ssa.Global)
	return global
}

func computesAddress(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Convert:
		return isUnsafePointer(instr.Type()) && instr.X.Type().Underlying() == types.Typ[types.Uintptr]
	case *ssa.Call:
		b, ok := instr.Call.Value.(*ssa.Builtin)
		return ok && (b.Name() == "Add" || b.Name() == "Slice")
	}
	return false
}

// An addressFlow follows the address of a variable, or of a part of it, through one function's work.
type addressFlow struct {
	*survey
	variable *ssa.Global
	by       *ssa.Function
	path     []int
	indexed  bool             // the address lies somewhere below the path
	params   []*ssa.Parameter // through which it has come
}

func (s *survey) findAssignments(f *ssa.Function) {
	for instr := range instructions(f) {
		for _, operand := range instr.Operands(nil) {
			if v, ok := (*operand).(*ssa.Global); ok {
				addressFlow{survey: s, variable: v, by: f}.use(instr, v)
			}
		}
	}
}

// mostCallDepth is through how many calls an address is followed.
const mostCallDepth = 4

func (t addressFlow) follow(address ssa.Value) {
	for _, instr := range *address.Referrers() {
		t.use(instr, address)
	}
}

func (t addressFlow) use(instr ssa.Instruction, address ssa.Value) {
	switch instr := instr.(type) {
	case *ssa.DebugRef, *ssa.UnOp:
	case *ssa.FieldAddr:
		if !t.indexed {
			t.path = append(slices.Clip(t.path), instr.Field)
		}
		t.follow(instr)
	case *ssa.IndexAddr:
		t.indexed = true
		t.follow(instr)
	case *ssa.Store:
		switch {
		case instr.Val == address:
			t.add(assignment{})
		case t.by == t.variable.Pkg.Func("init") && t.params == nil: // the declaration
		case t.indexed:
			t.add(assignment{by: t.by, path: t.path})
		default:
			t.add(assignment{t.by, t.path, instr.Val})
		}
	case *ssa.Call:
		callee := instr.Call.StaticCallee()
		if callee == nil || callee.Blocks == nil || len(t.params) == mostCallDepth {
			t.add(assignment{})
			return
		}
		for i, arg := range instr.Call.Args {
			if arg == address {
				inner := t
				inner.params = append(slices.Clip(t.params), callee.Params[i])
				inner.follow(callee.Params[i])
			}
		}
	default:
		t.add(assignment{})
	}
}

func (t addressFlow) add(a assignment) {
	t.assignments[t.variable] = append(t.assignments[t.variable], a)
}

// findGoroutines notes whether a function may start one, and what that could run. It does not
// trace where functions flow: any that is used as a value, and any method, may end up there.
func (s *survey) findGoroutines(f *ssa.Function) {
	if f.Signature.Recv() != nil || f.Parent() == nil && s.isNamed(f.Pkg.Pkg, f.Name()) {
		s.markBackground(f)
	}
	for instr := range instructions(f) {
		var called *ssa.Value
		switch instr := instr.(type) {
		case *ssa.DebugRef:
			continue
		case *ssa.Go:
			s.spawns = true
		case ssa.CallInstruction:
			called = &instr.Common().Value
		}
		for _, operand := range instr.Operands(nil) {
			if g, ok := (*operand).(*ssa.Function); ok {
				s.spawns = s.spawns || s.maySpawn(g)
				if operand != called {
					s.markBackground(g)
				}
			}
		}
	}
}

func (s *survey) markBackground(f *ssa.Function) {
	if f.Origin() != nil {
		s.markBackground(f.Origin())
	}
	if s.background[f] {
		return
	}
	s.background[f] = true
	for instr := range instructions(f) {
		for _, operand := range instr.Operands(nil) {
			if g, ok := (*operand).(*ssa.Function); ok {
				s.markBackground(g)
			}
		}
	}
}

// synchronous lists the trees of the standard library that use what they are given only during a call.
var synchronous = []string{
	"bufio", "bytes", "container", "context", "encoding", "errors", "flag", "fmt", "hash", "io", "log", "maps", "math", "os", "path",
	"reflect", "regexp", "slices", "sort", "strconv", "strings", "sync", "time", "unicode",
}

// maySpawn reports whether it is a function of the standard library that may run its caller's code,
// or write to its memory, in another goroutine.
func (s *survey) maySpawn(f *ssa.Function) bool {
	declared := f.Object()
	if declared == nil || declared.Pkg() == nil || s.sources[declared.Pkg()] != nil {
		return false
	}
	path := declared.Pkg().Path()
	tree, _, _ := strings.Cut(path, "/")
	return !slices.Contains(synchronous, tree) || path == "os/exec" || declared.Name() == "AfterFunc" || declared.Name() == "Go"
}

// findRedirection notes whether a function may give package log a writer that is not a file.
func (s *survey) findRedirection(f *ssa.Function) {
	for instr := range instructions(f) {
		if _, ref := instr.(*ssa.DebugRef); ref {
			continue
		}
		for _, operand := range instr.Operands(nil) {
			g, ok := (*operand).(*ssa.Function)
			if ok && slices.Contains([]string{"log.SetOutput", "log.Default", "log/slog.SetDefault"}, g.String()) {
				call, _ := instr.(*ssa.Call)
				s.redirects = s.redirects || call == nil || len(call.Call.Args) != 1 || !isPlainWriter(call.Call.Args[0])
			}
		}
	}
}

func isPlainWriter(w ssa.Value) bool {
	switch w := w.(type) {
	case *ssa.MakeInterface:
		return w.X.Type().String() == "*os.File"
	case *ssa.UnOp:
		return w.Op == token.MUL && w.X.String() == "io.Discard"
	}
	return false
}

// isInit reports whether a function runs only while its package is initialised.
func (s *survey) isInit(f *ssa.Function) bool {
	if f == nil || f.Parent() != nil || f.Signature.Recv() != nil {
		return false
	}
	return (f.Name() == "init" || strings.HasPrefix(f.Name(), "init#")) && !s.isNamed(f.Pkg.Pkg, "init")
}

// isConcurrent reports whether a goroutine of the build's own may make an assignment.
func (s *survey) isConcurrent(a assignment) bool {
	return s.spawns && (a.by == nil || s.background[a.by])
}
