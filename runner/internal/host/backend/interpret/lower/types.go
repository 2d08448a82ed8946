package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret/rtype"
)

func basicType(t *types.Basic) reflect.Type {
	for _, zero := range []any{
		false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0),
		float32(0), float64(0), complex64(0), complex128(0),
	} {
		if r := reflect.TypeOf(zero); r.Name() == types.Typ[t.Kind()].Name() {
			return r
		}
	}
	return reflect.TypeFor[*byte]() // of nil, or of a value that is never used
}

// typeOf returns the type that the compiler would have made. Its methods are added
// later, but before any code runs.
func (p *Program) typeOf(t types.Type) reflect.Type {
	t = types.Default(types.Unalias(t))
	if pointer, ok := t.(*types.Pointer); ok {
		return reflect.PointerTo(p.typeOf(pointer.Elem()))
	}
	switch t.(type) {
	case *types.Basic, *types.Named, *types.Struct, *types.Interface, *types.Array, *types.Slice, *types.Map, *types.Chan, *types.Signature:
	default:
		return reflect.TypeFor[struct{}]() // one of package ssa's own
	}
	if known, ok := p.types.At(t).(reflect.Type); ok {
		return known
	}
	result := p.Library.Type(t)
	if result == nil && needsDraft(t) {
		result = p.draft(t)
	} else if result == nil {
		result = compose(t, p.typeOf)
	}
	p.types.Set(t, result)
	return result
}

// needsDraft reports whether package reflect cannot make a type.
func needsDraft(t types.Type) bool {
	switch t := t.(type) {
	case *types.Interface:
		return t.NumMethods() > 0
	case *types.Struct:
		for f := range t.Fields() {
			if f.Embedded() {
				return true
			}
		}
	case *types.Named:
		return true
	}
	return false
}

// compose makes an unnamed type of the given parts, without methods or embedding.
func compose(t types.Type, part func(types.Type) reflect.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Basic:
		return basicType(t)
	case *types.Pointer:
		return reflect.PointerTo(part(t.Elem()))
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), part(t.Elem()))
	case *types.Slice:
		return reflect.SliceOf(part(t.Elem()))
	case *types.Map:
		return reflect.MapOf(part(t.Key()), part(t.Elem()))
	case *types.Chan:
		direction := [...]reflect.ChanDir{types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir}
		return reflect.ChanOf(direction[t.Dir()], part(t.Elem()))
	case *types.Signature:
		var in, out []reflect.Type
		for v := range t.Params().Variables() {
			in = append(in, part(v.Type()))
		}
		for v := range t.Results().Variables() {
			out = append(out, part(v.Type()))
		}
		return reflect.FuncOf(in, out, t.Variadic())
	case *types.Struct:
		fields := make([]reflect.StructField, t.NumFields())
		for i := range fields {
			f := t.Field(i)
			fields[i] = reflect.StructField{Name: f.Name(), PkgPath: qualifier(f), Type: part(f.Type()), Tag: reflect.StructTag(t.Tag(i))}
		}
		return reflect.StructOf(fields)
	case *types.Interface:
		if t.NumMethods() > 0 {
			return reflect.TypeFor[error]()
		}
	}
	return reflect.TypeFor[any]()
}

// shape returns a type with the layout of t that refers to no interpreted type.
func (p *Program) shape(t types.Type) reflect.Type {
	if compiled := p.Library.Type(t); compiled != nil {
		return compiled
	}
	switch t := t.Underlying().(type) {
	case *types.Array, *types.Struct:
		return compose(t, p.shape)
	case *types.Signature: // any parameter may be variadic
		return compose(t, func(types.Type) reflect.Type { return reflect.TypeFor[[]byte]() })
	default:
		return compose(t, func(types.Type) reflect.Type { return reflect.TypeFor[byte]() })
	}
}

func (p *Program) draft(t types.Type) reflect.Type {
	_, isNamed := t.(*types.Named)
	text := typeText(t, (*types.Package).Name)
	pkgPath := ""
	if isNamed {
		pkgPath = pathOf(t.(*types.Named).Obj().Pkg())
	}
	methods, pointerMethods := p.SSA.MethodSets.MethodSet(t), p.SSA.MethodSets.MethodSet(types.NewPointer(t))
	d := rtype.Declare(text, pkgPath, isNamed, p.shape(t.Underlying()), methods.Len())
	pointer := d.Pointer(pkgPath, pointerMethods.Len())
	p.types.Set(t, d.Type)

	d.Define(compose(t.Underlying(), p.typeOf))
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for i := range fields.NumFields() {
			if fields.Field(i).Embedded() {
				d.Embed(i)
			}
		}
	}
	p.pending = append(p.pending, func() {
		p.setMethods(d, methods)
		p.setMethods(pointer, pointerMethods)
	})
	return d.Type
}

func (p *Program) setMethods(d *rtype.Draft, set *types.MethodSet) {
	var list []rtype.Method
	table := map[string]*function{}
	pos := token.NoPos
	for selection := range set.Methods() {
		obj := selection.Obj()
		m := rtype.Method{Name: obj.Name(), PkgPath: qualifier(obj), Type: compose(selection.Type(), p.typeOf)}
		if d.Type.Kind() != reflect.Interface {
			f := p.function(p.SSA.MethodValue(selection))
			m.Call = func(args []reflect.Value) []reflect.Value { return f.call(args, nil, nil) }
			table[obj.Id()] = f
			pos = obj.Pos()
		}
		list = append(list, m)
	}
	p.methods[d.Type] = table
	if err := d.SetMethods(list); err != nil {
		p.refuse(pos, "cannot go on: "+err.Error())
	}
}

// qualifier returns the path that tells an unexported name from the same name in another package.
func qualifier(obj types.Object) string {
	if obj.Exported() {
		return ""
	}
	return pathOf(obj.Pkg())
}

func pathOf(pkg *types.Package) string {
	if pkg == nil || pkg.Name() == "main" {
		return "main"
	}
	return pkg.Path()
}

// typeText spells a type as package reflect does.
func typeText(t types.Type, qualify func(*types.Package) string) string {
	var parts []string
	text := func(t types.Type) string { return typeText(t, qualify) }
	braces := func(keyword string) string {
		if parts == nil {
			return keyword + " {}"
		}
		return keyword + " { " + strings.Join(parts, "; ") + " }"
	}
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	case *types.Named:
		if t.Obj().Pkg() == nil {
			return t.Obj().Name()
		}
		name := qualify(t.Obj().Pkg()) + "." + t.Obj().Name()
		for argument := range t.TypeArgs().Types() {
			parts = append(parts, typeText(argument, pathOf))
		}
		if parts != nil {
			name += "[" + strings.Join(parts, ",") + "]"
		}
		return name
	case *types.Pointer:
		return "*" + text(t.Elem())
	case *types.Slice:
		return "[]" + text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), text(t.Elem()))
	case *types.Map:
		return "map[" + text(t.Key()) + "]" + text(t.Elem())
	case *types.Struct:
		for f := range t.Fields() {
			parts = append(parts, text(f.Type()))
			if !f.Embedded() {
				parts[len(parts)-1] = f.Name() + " " + text(f.Type())
			}
		}
		return braces("struct")
	case *types.Interface:
		for m := range t.Methods() {
			name := m.Name()
			if !m.Exported() {
				name = qualify(m.Pkg()) + "." + name
			}
			parts = append(parts, name+strings.TrimPrefix(text(m.Type()), "func"))
		}
		return braces("interface")
	case *types.Signature:
		list := func(tuple *types.Tuple) (texts []string) {
			for v := range tuple.Variables() {
				texts = append(texts, text(v.Type()))
			}
			return texts
		}
		in, out := list(t.Params()), strings.Join(list(t.Results()), ", ")
		if t.Variadic() {
			in[len(in)-1] = "..." + strings.TrimPrefix(in[len(in)-1], "[]")
		}
		if t.Results().Len() > 1 {
			out = "(" + out + ")"
		}
		return strings.TrimSpace("func(" + strings.Join(in, ", ") + ") " + out)
	}
	return types.TypeString(t, qualify)
}
