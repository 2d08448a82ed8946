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
	Samples                 []further
}

// further has the arguments of more calls of one method.
type further struct {
	Name  string
	Calls []string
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
	s := newSampler(t, im)
	f.construct(t, s)
	for _, m := range t.methods() {
		if m.Name() == "Samples" {
			continue
		}
		if !im.canCall(m.Signature()) { // it stays an event, since it may make other calls legal
			f.Methods = append(f.Methods, adapted{Name: m.Name(), Body: `panic("its arguments cannot be named here")`, Guessed: true})
			continue
		}
		calls := s.calls(m)
		f.Methods = append(f.Methods, adapt(m, calls[0], im))
		if len(calls) > 1 {
			f.Samples = append(f.Samples, further{m.Name(), calls[1:]})
		}
	}
	if f.Methods == nil {
		return nil, "", fmt.Errorf("%s has no exported method that package %s can call", t, p.Name)
	}
	source, err = render(adapterTemplate, f, im)
	return source, f.Constructor, err
}

// construct calls the likeliest constructor, or else takes the zero value.
func (f *adapterFile) construct(t *Type, s *sampler) {
	im := s.imports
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
	others, seen := further{Name: "new"}, map[string]bool{}
	for _, name := range slices.Concat([]string{constructorName(t.Name()), "New"}, scope.Names()) {
		c, ok := scope.Lookup(name).(*types.Func)
		if !ok || !c.Exported() && c.Pkg().Path() != im.own {
			continue
		}
		sig := c.Signature()
		results := sig.Results()
		if sig.TypeParams() != nil || !im.canCall(sig) || results.Len() != 1+count(returnsError(sig)) {
			continue
		}
		first, isChosen := results.At(0).Type(), len(seen) == 0
		// Any other function may do more than make an object.
		if !types.Identical(first, t.held()) && !types.Identical(first, t.obj.Type()) || seen[name] || !isChosen && !strings.HasPrefix(name, "New") {
			continue
		}
		seen[name] = true
		calls, address := s.constructions(c), strings.Repeat("&", count(!types.Identical(first, t.held())))
		if isChosen {
			f.Make, f.Fails, f.Address, f.Guessed = im.name(c)+"("+calls[0]+")", returnsError(sig), address, calls[0] != ""
			calls = calls[1:]
		}
		for _, arguments := range calls {
			call, err := im.name(c)+"("+arguments+")", strings.Repeat(", err", count(returnsError(sig)))
			body := "return " + call
			if address != "" {
				body = fmt.Sprintf("object%s := %s; return &object%[1]s", err, call)
			}
			others.Calls = append(others.Calls, fmt.Sprintf("func() (%s%s) { %s }", f.Held, strings.Replace(err, "err", "error", 1), body))
		}
	}
	if others.Calls != nil {
		f.Samples = append(f.Samples, others)
	}
}

// canCall reports whether the file can give a function arguments. A constant or nil needs no type to be named.
func (im *imports) canCall(sig *types.Signature) bool {
	for v := range sig.Params().Variables() {
		switch v.Type().Underlying().(type) {
		case *types.Struct, *types.Array:
			if im.hidden(v.Type()) != nil {
				return false
			}
		}
	}
	return true
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func adapt(m *types.Func, arguments string, im *imports) adapted {
	sig := m.Signature()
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
