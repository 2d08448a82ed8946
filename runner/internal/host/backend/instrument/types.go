package instrument

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"
)

// typeOf is never nil, not even for the parts of a cgo file that have no type.
func (a *analysis) typeOf(e ast.Expr) types.Type {
	switch t := a.info.TypeOf(e).(type) {
	case nil:
		return types.Typ[types.Invalid]
	case *types.Tuple:
		if _, call := ast.Unparen(e).(*ast.CallExpr); !call { // as in "v, ok := m[k]"
			return t.At(0).Type()
		}
		return t
	default:
		return t
	}
}

// under returns the underlying type. That of a type parameter is taken from the
// types that its constraint lists, if any: a slice if there is one, and else the first.
func under(t types.Type) types.Type {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		if term := firstTerm(t); term != nil {
			return term
		}
	}
	return t.Underlying()
}

func firstTerm(t types.Type) types.Type {
	switch t := t.Underlying().(type) {
	case *types.Union:
		for term := range t.Terms() {
			if slice, ok := firstTerm(term.Type()).(*types.Slice); ok {
				return slice
			}
		}
		return firstTerm(t.Term(0).Type())
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			if term := firstTerm(embedded); term != nil {
				return term
			}
		}
		return nil
	default:
		return t
	}
}

// is reports whether the type under t is a T.
func is[T types.Type](t types.Type) bool {
	_, ok := under(t).(T)
	return ok
}

// pointee returns what t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if p, ok := under(t).(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

// qualified returns "path.Name" for a package-level object or a named type.
func qualified(obj types.Object) string {
	if obj.Pkg() == nil {
		return obj.Name()
	}
	return obj.Pkg().Path() + "." + obj.Name()
}

// reflectedPath returns the path of a package as package reflect gives it.
func reflectedPath(pkg *types.Package) string {
	if pkg.Name() == "main" {
		return "main"
	}
	return pkg.Path()
}

func inPackage(obj types.Object, path string) bool {
	return obj != nil && obj.Pkg() != nil && obj.Pkg().Path() == path
}

// typeName returns the name of t or of what it points to, or nil.
func typeName(t types.Type) *types.TypeName {
	if n, ok := types.Unalias(pointee(t)).(*types.Named); ok {
		return n.Obj()
	}
	return nil
}

// inertTypes may change inside, but not so that a step could tell.
var inertTypes = map[string]bool{
	"log.Logger": true, "log/slog.Logger": true, "os.File": true, "reflect.Type": true, "regexp.Regexp": true,
	"strings.Replacer": true, "sync.Pool": true,
}

func inert(t types.Type) bool {
	name := typeName(t)
	return name != nil && (inertTypes[qualified(name)] || ofCharts(name))
}

// ofCharts reports whether a type is one that package statechart builds models of. An ID and a
// Network are plain values, like the user's own.
func ofCharts(name *types.TypeName) bool {
	return name != nil && inPackage(name, statechart) && name.Name() != "ID" && name.Name() != "Network"
}

// readsAll reports whether a function of package statechart reads what its arguments reach.
func readsAll(f types.Object) bool {
	return inPackage(f, statechart) && (f.Name() == "Post" || f.Name() == "Pick")
}

// flat reports whether a copy of a value gives no way to change the original or
// anything else that the audit watches. A function's variables are registered
// where it is made, and channels have probes of their own.
func flat(t types.Type) bool {
	if inert(t) {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() != types.UnsafePointer && t.Kind() != types.Invalid
	case *types.Signature, *types.Chan:
		return true
	case *types.Array:
		return flat(t.Elem())
	case *types.Struct:
		for f := range t.Fields() {
			if !flat(f.Type()) {
				return false
			}
		}
		return true
	}
	return false
}

// carries reports whether a value gives a library some way to memory or to a file.
func carries(t types.Type) bool { return !flat(t) || holds(t, isFile) }

func isFile(t types.Type) bool {
	name := typeName(t)
	return name != nil && qualified(name) == "os.File"
}

// parts yields the types that t is directly made of.
func parts(t types.Type) iter.Seq[types.Type] {
	var list []types.Type
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		for arg := range t.TypeArgs().Types() {
			list = append(list, arg)
		}
		list = append(list, t.Origin().Underlying())
	case *types.Struct:
		for f := range t.Fields() {
			list = append(list, f.Type())
		}
	case *types.Map:
		list = append(list, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		list = append(list, t.Elem())
	}
	return func(yield func(types.Type) bool) {
		for _, part := range list {
			if !yield(types.Unalias(part)) {
				return
			}
		}
	}
}

// holds reports whether t, or a type that it is made of, passes the test.
func holds(t types.Type, test func(types.Type) bool) bool {
	seen := map[types.Type]bool{}
	var visit func(t types.Type) bool
	visit = func(t types.Type) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		return test(t) || !inert(t) && slices.ContainsFunc(slices.Collect(parts(t)), visit)
	}
	return visit(t)
}

func isLock(t types.Type) bool {
	name := typeName(t)
	return name != nil && inPackage(name, "sync") && !inert(t)
}

func isState(t types.Type) bool {
	name := typeName(t)
	return name != nil && qualified(name) == statechart+".State"
}

// hasIdentity reports whether two values of a type can differ and yet be deeply equal.
func hasIdentity(t types.Type) bool {
	return types.IsInterface(t) || ofCharts(typeName(t))
}

// embedded follows a selection from the operand's type t through the embedded
// fields that it implies. It returns the type that it ends in, and how many of
// the fields lead up to the last pointer on the way: 0 if there is none.
func embedded(t types.Type, path []int) (end types.Type, toPointer int) {
	for i, index := range path {
		t = under(pointee(t)).(*types.Struct).Field(index).Type()
		if is[*types.Pointer](t) {
			toPointer = i + 1
		}
	}
	return t, toPointer
}

func pointerReceiver(method *types.Func) bool {
	recv := method.Signature().Recv()
	return recv != nil && is[*types.Pointer](recv.Type())
}

func abstract(method *types.Func) bool {
	recv := method.Signature().Recv()
	return recv != nil && types.IsInterface(recv.Type())
}

func global(v *types.Var) bool { return v.Pkg() != nil && v.Parent() == v.Pkg().Scope() }

// marshalsText reports whether encoding/json calls a method to encode a map key of type t.
func marshalsText(t types.Type) bool {
	method, _, _ := types.LookupFieldOrMethod(t, false, nil, "MarshalText")
	return method != nil && !isBasic(t, types.IsString)
}
