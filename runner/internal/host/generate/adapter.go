package generate

import (
	_ "embed"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

//go:embed adapter.tmpl
var adapterTemplate string

// An adapterFile is what the template reads.
type adapterFile struct {
	Package                 Package
	Name, Constructor, Held string
	Make                    string // the expression that gives an object
	Fails                   bool   // and an error
	Address                 string // "&", if it gives a value
	Guessed                 bool
	Methods                 []adapted
	Skipped                 []string
}

type adapted struct {
	Name, Results, Body string
	Guessed             bool
}

// Adapter returns the source of a type whose methods call those of t with sample arguments.
func Adapter(p Package, name string, t *Type) (source []byte, constructor string, err error) {
	if !token.IsIdentifier(name) || name == "_" {
		return nil, "", fmt.Errorf("%q cannot name a type in Go", name)
	}
	im := newImports(p)
	f := &adapterFile{Package: p, Name: name, Constructor: constructorName(name), Held: im.spell(t.held())}
	for _, own := range []string{f.Name, f.Constructor} {
		if im.taken.claim(own) != own {
			return nil, "", fmt.Errorf("package %s cannot declare %s; choose another name with --name", p.Name, own)
		}
	}
	f.construct(t, im)
	for _, m := range t.methods() {
		if im.hidden(m.Signature().Params()) != nil {
			f.Skipped = append(f.Skipped, m.Name())
		} else {
			f.Methods = append(f.Methods, adapt(m, im))
		}
	}
	if f.Methods == nil {
		return nil, "", fmt.Errorf("%s has no exported method that package %s can call", t, p.Name)
	}
	source, err = render(adapterTemplate, f, im)
	return source, f.Constructor, err
}

// construct calls the likeliest constructor, or else takes the zero value.
func (f *adapterFile) construct(t *Type, im *imports) {
	f.Guessed = true
	switch t.obj.Type().Underlying().(type) {
	case *types.Interface:
		f.Make = f.Held + "(nil)"
	case *types.Map:
		f.Make = "&" + im.name(t.obj) + "{}"
	default:
		f.Make = "new(" + im.name(t.obj) + ")"
	}
	scope := t.obj.Pkg().Scope()
	for _, name := range slices.Concat([]string{constructorName(t.Name()), "New"}, scope.Names()) {
		c, ok := scope.Lookup(name).(*types.Func)
		if !ok || !c.Exported() && c.Pkg().Path() != im.own {
			continue
		}
		sig := c.Signature()
		results := sig.Results()
		if sig.TypeParams() != nil || im.hidden(sig.Params()) != nil || results.Len() != 1+count(returnsError(sig)) {
			continue
		}
		if first := results.At(0).Type(); types.Identical(first, t.held()) || types.Identical(first, t.obj.Type()) {
			arguments := im.samples(sig)
			f.Make = im.name(c) + "(" + arguments + ")"
			f.Fails = returnsError(sig)
			f.Guessed = arguments != ""
			if !types.Identical(first, t.held()) {
				f.Address = "&"
			}
			return
		}
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func adapt(m *types.Func, im *imports) adapted {
	sig := m.Signature()
	arguments := im.samples(sig)
	a := adapted{Name: m.Name(), Body: "a.object." + m.Name() + "(" + arguments + ")", Guessed: arguments != ""}
	switch results := sig.Results(); {
	case results.Len() > 0 && im.hidden(results) == nil:
		a.Results = im.spell(unnamed(results))
		a.Body = "return " + a.Body
	case returnsError(sig):
		a.Results = "error"
		a.Body = strings.Repeat("_, ", results.Len()-1) + "err := " + a.Body + "\nreturn err"
	}
	return a
}

// samples spells the arguments of a call. It gives none for a variadic parameter.
func (im *imports) samples(sig *types.Signature) string {
	var list []string
	for i := range sig.Params().Len() - count(sig.Variadic()) {
		list = append(list, im.sample(sig.Params().At(i).Type()))
	}
	return strings.Join(list, ", ")
}

// sample spells a value that a call is likely to accept.
func (im *imports) sample(t types.Type) string {
	switch types.TypeString(types.Unalias(t), nil) {
	case "io.Writer":
		return im.use("io") + ".Discard"
	case "io.Reader", "io.ReaderAt", "io.ReadSeeker":
		return im.use("strings") + `.NewReader("a")`
	case "context.Context":
		return im.use("context") + ".Background()"
	case "uintptr": // mostly a descriptor, and 1 would be the standard output
		return "^uintptr(0)"
	case "[]byte":
		return `[]byte("a")`
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		switch info := u.Info(); {
		case info&types.IsString != 0:
			return `"a"`
		case info&types.IsNumeric != 0:
			return "1"
		}
	case *types.Pointer:
		if im.hidden(u) == nil {
			return "new(" + im.spell(u.Elem()) + ")"
		}
	case *types.Map:
		return im.spell(t) + "{}"
	case *types.Signature:
		if im.hidden(u) == nil {
			return im.noOp(u)
		}
	}
	return im.zero(t)
}

func unnamed(list *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range list.Variables() {
		vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
	}
	return types.NewTuple(vars...)
}

// noOp spells a function that returns zero values.
func (im *imports) noOp(sig *types.Signature) string {
	var zeros []string
	for v := range sig.Results().Variables() {
		zeros = append(zeros, im.zero(v.Type()))
	}
	head := im.spell(types.NewSignatureType(nil, nil, nil, unnamed(sig.Params()), unnamed(sig.Results()), sig.Variadic()))
	if zeros == nil {
		return head + " {}"
	}
	return head + " { return " + strings.Join(zeros, ", ") + " }"
}
