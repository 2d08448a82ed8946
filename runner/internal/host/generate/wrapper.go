package generate

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
)

// A wrapper is the text of the parts that differ from type to type.
type wrapper struct {
	Named, Star string
	Methods     []guarded
}

type guarded struct{ Name, Event, Parameters, Results, Arguments, Refuse string }

// wrap guards the method of each event.
func wrap(t *Type, events []event, im *imports) (*wrapper, error) {
	w := &wrapper{Named: im.name(t.obj)}
	if !types.IsInterface(t.obj.Type()) {
		w.Star = "*"
	}
	methods := map[string]*types.Func{}
	for _, m := range t.methods() {
		methods[lowerFirst(m.Name())] = m
	}
	for _, e := range events {
		m := methods[e.Label]
		if m == nil {
			known := slices.Sorted(maps.Keys(methods))
			hint := cmp.Or(suggest.Hint(e.Label, known), "; its events would be "+cmp.Or(strings.Join(known, ", "), "none"))
			return nil, fmt.Errorf("%s has no method for the event %q, so a wrapper could not see it%s", t, e.Label, hint)
		}
		if obj := im.hidden(m.Type()); obj != nil {
			return nil, fmt.Errorf("%s.%s uses %s.%s, which only its own package can name; write the file into that package", t, m.Name(), obj.Pkg().Name(), obj.Name())
		}
		w.Methods = append(w.Methods, guard(m, e, im))
	}
	return w, nil
}

func guard(m *types.Func, e event, im *imports) guarded {
	sig := m.Signature()
	g := guarded{Name: m.Name(), Event: e.Constant, Refuse: "panic(err)"}
	var zeros, parameters, arguments []string
	for v := range sig.Results().Variables() {
		zeros = append(zeros, im.zero(v.Type()))
	}
	if zeros != nil {
		g.Results = im.spell(unnamed(sig.Results()))
	}
	if returnsError(sig) {
		g.Refuse = "return " + strings.Join(append(zeros[:len(zeros)-1], "err"), ", ")
	}
	// A parameter must hide nothing that the body names.
	scope := maps.Clone(im.taken)
	scope[e.Constant] = true
	for i := range sig.Params().Len() {
		v := sig.Params().At(i)
		name := scope.claim(cmp.Or(strings.Trim(v.Name(), "_0123456789"), "arg"))
		if sig.Variadic() && i == sig.Params().Len()-1 {
			parameters = append(parameters, name+" ..."+im.spell(v.Type().(*types.Slice).Elem()))
			arguments = append(arguments, name+"...")
		} else {
			parameters = append(parameters, name+" "+im.spell(v.Type()))
			arguments = append(arguments, name)
		}
	}
	g.Parameters, g.Arguments = strings.Join(parameters, ", "), strings.Join(arguments, ", ")
	return g
}
