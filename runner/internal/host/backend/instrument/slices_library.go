package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/proviso-go/proviso/vm/heap"
)

// This file holds what the analysis of slices knows about builtins and libraries.

// plainPackages stay within the length of a slice, and append to one only as [kindOf] says.
var plainPackages = []string{
	"bytes", "cmp", "container/heap", "container/list", "container/ring", "context", "errors", "fmt", "io/fs", "iter", "log",
	"log/slog", "maps", "math", "math/big", "math/bits", "math/rand", "math/rand/v2", "net/netip", "os", "path", "regexp", "slices",
	"sort", "strconv", "strings", "sync", "sync/atomic", "testing", "time", "unicode", "unicode/utf8", "unique",
}

func (s *sliceAnalysis) understood(pkg *types.Package) bool {
	return pkg == nil || s.local[pkg] != nil || Own(pkg.Path()) || slices.Contains(plainPackages, pkg.Path())
}

// A sliceFunction says what a function does with the slices that it takes and returns.
type sliceFunction int

const (
	inspects sliceFunction = iota // any slice that it returns may be a part of any that it takes
	creates                       // it returns a new array
	shrinks                       // it returns its first argument, no longer than it was
	grows                         // it appends to its first argument
	exposes                       // it returns a part of a bytes.Buffer
)

var sliceFunctions = map[string]sliceFunction{
	"append": grows, "slices.Insert": grows, "slices.Replace": grows, "slices.Grow": grows, "regexp.Expand": grows, "regexp.ExpandString": grows,
	"slices.Delete": shrinks, "slices.DeleteFunc": shrinks, "slices.Compact": shrinks, "slices.CompactFunc": shrinks, "slices.Clip": shrinks,
	"make": creates, "slices.Clone": creates, "slices.Concat": creates, "slices.Collect": creates, "slices.Repeat": creates,
	"slices.Sorted": creates, "slices.SortedFunc": creates, "slices.SortedStableFunc": creates, "bytes.Clone": creates,
	"strings.Fields": creates, "strings.Split": creates, "strings.SplitN": creates,
	"bytes.Bytes": exposes, "bytes.Next": exposes, "bytes.Peek": exposes,
}

func (s *sliceAnalysis) sliceFunctionOf(call *ast.CallExpr) sliceFunction {
	if !s.isLibrary(call) {
		return inspects
	}
	return kindOf(typeutil.Callee(s.info, call))
}

func kindOf(f types.Object) sliceFunction {
	if strings.HasPrefix(f.Name(), "Append") {
		return grows
	}
	return sliceFunctions[qualified(f)]
}

// hidesSlice reports whether t is one of the types whose capacity only [heap.Buffers] keeps.
func hidesSlice(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && slices.Contains([]string{"bytes.Buffer", "strings.Builder", "math/big.Int", "math/big.Float"}, qualified(named.Obj()))
}

// noteLibraryTypes finds code that the analysis cannot see, and that steps may run through a value from the build.
func (s *sliceAnalysis) noteLibraryTypes(u *unit) {
	for _, c := range u.code {
		e, ok := c.Node().(ast.Expr)
		if !ok {
			continue
		}
		s.hasBuffer = s.hasBuffer || holds(s.typeOf(e), hidesSlice)
		if name := typeName(s.typeOf(e)); name != nil && !s.understood(name.Pkg()) && !flat(name.Type()) && name.Pkg().Path() != "io" {
			s.require(heap.Tail)
		}
	}
}

// noteLibraryUse deals with the function that c names, apart from the flow of its arguments.
func (s *sliceAnalysis) noteLibraryUse(c cursor) {
	obj := s.object(c)
	if b, ok := obj.(*types.Builtin); ok && (b.Name() == "recover" || b.Pkg() != nil) { // or one of package unsafe
		s.require(heap.Tail)
	}
	f, ok := obj.(*types.Func)
	if !ok || s.instrumented(f.Origin()) {
		return
	}
	sig := f.Signature()
	onBuffer := sig.Recv() != nil && (hidesSlice(pointee(sig.Recv().Type())) || abstract(f) && s.hasBuffer)
	call := called(c)
	switch name := f.Name(); {
	case onBuffer && slices.Contains([]string{"Available", "AvailableBuffer", "Bits", "Cap", "ReadFrom", "SetBits", "UnreadByte", "UnreadRune", "WriteTo"}, name),
		onBuffer && (abstract(f) || call == nil) && sliceFunctions["bytes."+name] == exposes:
		s.require(heap.Buffers)
	case abstract(f), qualified(f) == "reflect.DeepEqual" && !s.hasBuffer:
	case !s.understood(f.Pkg()) && !passesOnlyValues(sig):
		s.require(heap.Tail)
		if s.hasBuffer {
			s.require(heap.Buffers)
		}
	case call == nil && (carriesAny(sig.Results()) || inPackage(f, "maps")):
		s.require(heap.Capacity)
	case inPackage(f, "maps") && name != "Keys":
		for _, arg := range call.Args {
			if m, ok := under(s.typeOf(arg)).(*types.Map); ok {
				share(s.held(anyElement, m.Elem()))
			}
		}
	}
	if s.hasBuffer && slices.ContainsFunc([]string{"Write", "Fprint", "Grow", "Print"}, func(p string) bool { return strings.HasPrefix(f.Name(), p) }) {
		pos := c.Node().End() - 1
		if call != nil {
			pos = call.Rparen
		}
		s.record([]*aliasClass{s.bufferClass()}, event{pos: pos, change: true})
	}
}

func carriesAny(list *types.Tuple) bool {
	return slices.ContainsFunc(slices.Collect(list.Variables()), func(v *types.Var) bool { return carriesSlices(v.Type()) })
}

// passesOnlyValues reports whether a function can neither be given a slice nor give one.
func passesOnlyValues(sig *types.Signature) bool {
	all := slices.Concat(slices.Collect(sig.Params().Variables()), slices.Collect(sig.Results().Variables()))
	if sig.Recv() != nil {
		all = append(all, sig.Recv())
	}
	return !slices.ContainsFunc(all, func(v *types.Var) bool {
		return is[*types.Signature](v.Type()) || !flat(v.Type()) && v.Type() != types.Universe.Lookup("error").Type()
	})
}

// bufferClass returns the class of the arrays that are inside a bytes.Buffer.
func (s *sliceAnalysis) bufferClass() *aliasClass {
	const owner = "bytes.Buffer"
	if s.owners[owner] == nil {
		s.owners[owner] = []typedClass{{types.Typ[types.Invalid], s.newClass(restored | buffered)}}
	}
	return s.owners[owner][0].aliasClass
}

// libraryResult returns the flow that starts at a call, if it does not come from an argument.
func (s *sliceAnalysis) libraryResult(c cursor, call *ast.CallExpr, t types.Type) flow {
	kind := s.sliceFunctionOf(call)
	_, several := s.typeOf(call).(*types.Tuple)
	if kind == exposes {
		return flow{classes: []*aliasClass{s.bufferClass()}, from: c, at: c}
	}
	if slice, ok := under(t).(*types.Slice); ok && kind != shrinks && !s.info.Types[call.Fun].IsBuiltin() {
		share(s.held(anyElement, slice.Elem()))
	}
	if kind == inspects || several {
		return s.unknown(c, t)
	}
	return flow{}
}

// passToLibrary ends a flow in an argument of a builtin, or of a library's function.
func (s *sliceAnalysis) passToLibrary(f flow, call *ast.CallExpr) {
	callee, t := typeutil.Callee(s.info, call), s.typeOf(expr(f.at))
	name, kind, pkg := qualified(callee), kindOf(callee), ""
	if callee.Pkg() != nil {
		pkg = callee.Pkg().Path()
	}
	if kind == grows && f.at.ParentEdgeIndex() > 0 && !hasEllipsis(f.at) && is[*types.Slice](s.typeOf(call)) && pkg != "fmt" {
		s.store(f, anyElement, under(s.typeOf(call)).(*types.Slice).Elem())
		return
	}
	s.view(f)
	if kind == grows {
		s.lend(f.classes, loan{span: s.calledBy(call)})
	} else if name != "len" {
		s.lend(f.classes, loan{span: []ast.Node{call}})
	}
	if types.NewMethodSet(t).Len() > 0 && pkg != "" {
		s.joinAll(f, anyTarget, t) // see noteUnknownCallers
	}
	switch prints := pkg == "fmt" || pkg == "log" || pkg == "testing" || Own(pkg); {
	case name == "cap":
		f.classes[0].mark(measured)
	case strings.HasPrefix(name, "bytes.New"):
		s.require(heap.Buffers)
	case name == "len", name == "clear", prints, pkg == "sort", strings.HasPrefix(name, "slices.Sort"), name == "slices.Reverse",
		name == "reflect.DeepEqual", strings.HasPrefix(callee.Name(), "Write"), callee.Name() == "Read":
	case name == "copy", kind != inspects, returnsOnlyValues(s.typeOf(call)) && slices.Contains([]string{"slices", "bytes", "strings", "unicode/utf8"}, pkg):
		if slice, ok := under(t).(*types.Slice); ok && !readers[name] || ok && kind == creates {
			share(s.held(anyElement, slice.Elem()))
		}
	case outer(f.at.Parent()).ParentEdgeKind() == edge.RangeStmt_X && pkg == "slices":
		s.lend(f.classes, loan{span: []ast.Node{outer(f.at.Parent()).Parent().Node()}})
	default:
		s.joinAll(f, anyTarget, t)
		share(f.classes)
	}
}

func returnsOnlyValues(t types.Type) bool {
	if results, ok := t.(*types.Tuple); ok {
		return passesOnlyValues(types.NewSignatureType(nil, nil, nil, nil, results, false))
	}
	return flat(t) && !is[*types.Signature](t)
}

// appendsWithin reports whether the call at c only overwrites elements that its slice had, as
// it does in append(q[:i], q[i+1:]...) and when it filters in place.
func (s *sliceAnalysis) appendsWithin(c cursor, call *ast.CallExpr) bool {
	if len(call.Args) != 2 || !s.info.Types[call.Fun].IsBuiltin() {
		return false
	}
	if !call.Ellipsis.IsValid() {
		return s.filters(c, call)
	}
	head, _ := ast.Unparen(call.Args[0]).(*ast.SliceExpr)
	rest, _ := ast.Unparen(call.Args[1]).(*ast.SliceExpr)
	if head == nil || rest == nil || head.High == nil || head.Slice3 || rest.Low == nil || rest.High != nil || !s.sameText(head.X, rest.X) {
		return false
	}
	added, ok := s.difference(head.High, rest.Low)
	return ok && added <= 0
}

// filters recognises kept := q[:0]; for range q { ... kept = append(kept, x) ... }; q = kept.
func (s *sliceAnalysis) filters(c cursor, call *ast.CallExpr) bool {
	v := s.variable(c.Child(call.Args[0]))
	if v == nil {
		return false
	}
	between, _, ok := s.writtenBack(v)
	if !ok {
		return false
	}
	at, place := s.definition(v)
	start, _ := ast.Unparen(at.Node().(*ast.AssignStmt).Rhs[0]).(*ast.SliceExpr)
	if start == nil || start.Slice3 || start.High == nil || !s.sameText(start.X, place) {
		return false
	}
	if x, length := s.splitOffset(start.High); x != nil || length != 0 {
		return false
	}
	for _, use := range s.uses[v] {
		if s.role(use) == assigned && statement(use) != statement(c) {
			return false
		}
	}
	for loop := range c.Enclosing((*ast.RangeStmt)(nil), (*ast.ForStmt)(nil)) {
		n, ok := loop.Node().(*ast.RangeStmt)
		return ok && n.Tok != token.ASSIGN && s.sameText(n.X, place) && slices.Contains(between, loop.Node())
	}
	return false
}
