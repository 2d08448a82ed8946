package library

import (
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret/rtype"
	"github.com/proviso-go/proviso/statechart"
)

func (l *Library) typeOf(t reflect.Type) types.Type {
	if known := l.types[t]; known != nil {
		return known
	}
	var result types.Type
	switch {
	case t.PkgPath() == "" || t.PkgPath() == "unsafe":
		result = l.underlying(t)
	case t.PkgPath() == "iter":
		name, _, _ := strings.Cut(t.Name(), "[")
		var arguments []types.Type
		for i := range t.In(0).NumIn() {
			arguments = append(arguments, l.typeOf(t.In(0).In(i)))
		}
		result, _ = types.Instantiate(nil, l.iter.Scope().Lookup(name).Type(), arguments, false) // only validation fails
	default:
		result = l.named(t)
	}
	l.types[t] = result
	if _, isNamed := result.(*types.Named); isNamed || t.Kind() == reflect.Interface || t.Kind() == reflect.Struct {
		l.compiled.Set(result, t) // reflect finds the others by itself
	}
	return result
}

func (l *Library) named(t reflect.Type) *types.Named {
	pkg := l.pkg(t.PkgPath())
	named := types.NewNamed(types.NewTypeName(token.NoPos, pkg, t.Name(), nil), nil, nil)
	pkg.Scope().Insert(named.Obj())
	l.types[t] = named
	named.SetUnderlying(l.underlying(t))
	if t.Kind() == reflect.Interface {
		return named
	}
	pointer := reflect.PointerTo(t)
	for i := range pointer.NumMethod() {
		m := pointer.Method(i)
		receiver := types.Type(types.NewPointer(named))
		if byValue, ok := t.MethodByName(m.Name); ok {
			m, receiver = byValue, named
		}
		f := types.NewFunc(token.NoPos, pkg, m.Name, l.signature(types.NewParam(token.NoPos, pkg, "", receiver), m.Type, 1))
		named.AddMethod(f)
		l.values[f] = m.Func
	}
	l.addSealing(named, pointer)
	return named
}

// addSealing adds the unexported method by which a chart or a system is a
// statechart.Model. Reflection lists it only for the interface.
func (l *Library) addSealing(named *types.Named, pointer reflect.Type) {
	model := reflect.TypeFor[statechart.Model]()
	pkg := named.Obj().Pkg()
	if !pointer.Implements(model) {
		return
	}
	for i := range model.NumMethod() {
		if m := model.Method(i); !m.IsExported() {
			f := types.NewFunc(token.NoPos, pkg, m.Name, l.signature(types.NewParam(token.NoPos, pkg, "", types.NewPointer(named)), m.Type, 0))
			named.AddMethod(f)
			l.values[f] = reflect.MakeFunc(rtype.WithReceiver(pointer, m.Type), func(args []reflect.Value) []reflect.Value {
				return rtype.Compiled(args[0].Convert(model), i)(args[1:])
			})
		}
	}
}

func (l *Library) underlying(t reflect.Type) types.Type {
	switch t.Kind() {
	case reflect.Array:
		return types.NewArray(l.typeOf(t.Elem()), int64(t.Len()))
	case reflect.Chan:
		direction := map[reflect.ChanDir]types.ChanDir{reflect.SendDir: types.SendOnly, reflect.RecvDir: types.RecvOnly}
		return types.NewChan(direction[t.ChanDir()], l.typeOf(t.Elem()))
	case reflect.Func:
		return l.signature(nil, t, 0)
	case reflect.Map:
		return types.NewMap(l.typeOf(t.Key()), l.typeOf(t.Elem()))
	case reflect.Pointer:
		return types.NewPointer(l.typeOf(t.Elem()))
	case reflect.Slice:
		return types.NewSlice(l.typeOf(t.Elem()))
	case reflect.UnsafePointer:
		return types.Typ[types.UnsafePointer]
	case reflect.Interface:
		var methods []*types.Func
		for i := range t.NumMethod() {
			m := t.Method(i)
			methods = append(methods, types.NewFunc(token.NoPos, l.pkg(m.PkgPath), m.Name, l.signature(nil, m.Type, 0)))
		}
		return types.NewInterfaceType(methods, nil).Complete()
	case reflect.Struct:
		var fields []*types.Var
		var tags []string
		for i := range t.NumField() {
			f := t.Field(i)
			pkg := l.pkg(t.PkgPath())
			if f.PkgPath != "" {
				pkg = l.pkg(f.PkgPath)
			}
			fields = append(fields, types.NewField(token.NoPos, pkg, f.Name, l.typeOf(f.Type), f.Anonymous))
			tags = append(tags, string(f.Tag))
		}
		return types.NewStruct(fields, tags)
	}
	return types.Universe.Lookup(t.Kind().String()).Type()
}

// signature leaves out the parameters before the given one.
func (l *Library) signature(receiver *types.Var, t reflect.Type, first int) *types.Signature {
	tuple := func(from, to int, at func(int) reflect.Type) *types.Tuple {
		var list []*types.Var
		for i := from; i < to; i++ {
			list = append(list, types.NewParam(token.NoPos, nil, "", l.typeOf(at(i))))
		}
		return types.NewTuple(list...)
	}
	return types.NewSignatureType(receiver, nil, nil, tuple(first, t.NumIn(), t.In), tuple(0, t.NumOut(), t.Out), t.IsVariadic())
}
