// Package library is what an interpreted model may import: some of the standard
// library, and Proviso's own packages. It needs no Go installation.
//
// Most packages are those compiled into the command, and their types come from
// reflection. Generic code cannot be called that way, so cmp, iter, maps and
// slices are interpreted from the folder source.
package library

import (
	"embed"
	"go/constant"
	"go/token"
	"go/types"
	"path"
	"reflect"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

//go:generate go run ./generate symbols.go

//go:embed source/*/*.go
var source embed.FS

// Source returns the text of a standard package that is interpreted, or nil.
func Source(importPath string) []byte {
	text, _ := source.ReadFile("source/" + importPath + "/" + importPath + ".go")
	return text
}

// Functions and typed constants stand for themselves among the symbols.
type (
	variable struct{ pointer any }
	typeName struct{ pointer any }
	untyped  struct{ value any }
	exact    string // an untyped floating-point constant, which may be a fraction
)

// A Library gives compiled packages the form that go/types needs, and remembers
// what each of their objects and types stands for.
type Library struct {
	iter     *types.Package
	packages map[string]*types.Package
	values   map[types.Object]reflect.Value
	types    map[reflect.Type]types.Type
	compiled typeutil.Map
}

// New returns a library whose iterators have the types of the given package iter.
func New(iter *types.Package) *Library {
	errorType := types.Universe.Lookup("error").Type()
	l := &Library{
		iter: iter, packages: map[string]*types.Package{}, values: map[types.Object]reflect.Value{},
		types: map[reflect.Type]types.Type{reflect.TypeFor[error](): errorType},
	}
	l.compiled.Set(errorType, reflect.TypeFor[error]())
	return l
}

// Value returns a compiled function, or the address of a compiled variable.
func (l *Library) Value(obj types.Object) (reflect.Value, bool) {
	v, ok := l.values[obj]
	return v, ok
}

// Type returns the compiled type that t stands for, or nil.
func (l *Library) Type(t types.Type) reflect.Type {
	compiled, _ := l.compiled.At(t).(reflect.Type)
	return compiled
}

// Import returns a compiled package, or nil.
func (l *Library) Import(importPath string) *types.Package {
	if pkg := l.packages[importPath]; pkg != nil && pkg.Complete() {
		return pkg
	}
	name, contents := symbols(importPath)
	if contents == nil {
		return nil
	}
	pkg := l.pkg(importPath)
	pkg.SetName(name)
	for name, symbol := range contents {
		pkg.Scope().Insert(l.object(pkg, name, symbol))
	}
	pkg.MarkComplete()
	return pkg
}

func (l *Library) pkg(importPath string) *types.Package {
	if importPath != "" && l.packages[importPath] == nil {
		l.packages[importPath] = types.NewPackage(importPath, path.Base(strings.TrimSuffix(importPath, "/v2")))
	}
	return l.packages[importPath]
}

func (l *Library) object(pkg *types.Package, name string, symbol any) (obj types.Object) {
	v := reflect.ValueOf(symbol)
	switch s := symbol.(type) {
	case typeName:
		// Unless this is an alias, the type has already put its name into the scope.
		return types.NewTypeName(token.NoPos, pkg, name, l.typeOf(reflect.TypeOf(s.pointer).Elem()))
	case exact:
		above, below, isFraction := strings.Cut(string(s), "/")
		value := constant.MakeFromLiteral(above, token.FLOAT, 0)
		if isFraction {
			value = constant.BinaryOp(value, token.QUO, constant.MakeFromLiteral(below, token.FLOAT, 0))
		}
		return types.NewConst(token.NoPos, pkg, name, types.Typ[types.UntypedFloat], value)
	case untyped:
		kind := types.UntypedInt
		switch s.value.(type) {
		case rune:
			kind = types.UntypedRune
		case string:
			kind = types.UntypedString
		case bool:
			kind = types.UntypedBool
		}
		return types.NewConst(token.NoPos, pkg, name, types.Typ[kind], constantOf(reflect.ValueOf(s.value)))
	case variable:
		v = reflect.ValueOf(s.pointer)
		obj = types.NewVar(token.NoPos, pkg, name, l.typeOf(v.Type().Elem()))
	default:
		if v.Kind() != reflect.Func {
			return types.NewConst(token.NoPos, pkg, name, l.typeOf(v.Type()), constantOf(v))
		}
		obj = types.NewFunc(token.NoPos, pkg, name, l.signature(nil, v.Type(), 0))
	}
	l.values[obj] = v
	return obj
}

func constantOf(v reflect.Value) constant.Value {
	switch {
	case v.CanInt():
		return constant.MakeInt64(v.Int())
	case v.CanUint():
		return constant.MakeUint64(v.Uint())
	case v.CanFloat():
		return constant.MakeFloat64(v.Float())
	case v.Kind() == reflect.Bool:
		return constant.MakeBool(v.Bool())
	}
	return constant.MakeString(v.String())
}
