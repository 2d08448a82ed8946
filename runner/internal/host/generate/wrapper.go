package generate

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm/object"
)

// A wrapper is the text of the parts that differ from type to type.
type wrapper struct {
	Named, Star string
	Methods     []guarded
}

type guarded struct {
	Name, Parameters, Results, Arguments, Refuse string
	// Events are the constants for a result of true or none, for one of false, and for a failure.
	Events []string
	// Variables take the results, and the other two are conditions on them.
	Variables, Result, Failed string
}

// wrap guards the method of each event. One that is idle may go unguarded.
func wrap(t *Type, events []event, idle func(name string) bool, im *imports) (*wrapper, error) {
	w := &wrapper{Named: im.name(t.obj)}
	if !types.IsInterface(t.obj.Type()) {
		w.Star = "*"
	}
	methods := map[string]*types.Func{}
	for _, m := range t.methods() {
		methods[lowerFirst(m.Name())] = m
	}
	var names []string
	constants := map[string]string{}
	for _, e := range events {
		constants[e.Label] = e.Constant
		if name, _ := object.Split(e.Label); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		m := methods[name]
		if m == nil {
			known := slices.Sorted(maps.Keys(methods))
			hint := cmp.Or(suggest.Hint(name, known), "; its events would be "+cmp.Or(strings.Join(known, ", "), "none"))
			return nil, fmt.Errorf("%s has no method for the event %q, so a wrapper could not see it%s", t, name, hint)
		}
		if obj := im.hidden(m.Type()); obj != nil && idle(name) {
			continue
		} else if obj != nil {
			return nil, fmt.Errorf("%s.%s uses %s.%s, which only its own package can name; write the file into that package", t, m.Name(), obj.Pkg().Name(), obj.Name())
		}
		yes, no, plain := constants[object.True.Label(name)], constants[object.False.Label(name)], constants[name]
		g := guard(m, []string{cmp.Or(yes, plain), cmp.Or(no, plain), constants[object.Failed.Label(name)]}, im)
		if yes+no != "" && g.Result == "true" {
			return nil, fmt.Errorf("the interface tells %s(true) from %[1]s(false), and %s.%s has no result of type bool", name, t, m.Name())
		}
		w.Methods = append(w.Methods, g)
	}
	return w, nil
}

func guard(m *types.Func, events []string, im *imports) guarded {
	sig := m.Signature()
	g := guarded{Name: m.Name(), Events: events, Refuse: "panic(err)", Result: "true"}
	// A variable must hide nothing that the body names.
	if sig.Results().Len() > 0 {
		g.Results = im.spell(unnamed(sig.Results())) // which takes the names of its packages
	}
	scope := maps.Clone(im.taken)
	scope["reflect"] = true
	for _, constant := range events {
		scope[constant] = true
	}
	var zeros, variables, failures, parameters, arguments []string
	for v := range sig.Results().Variables() {
		name := scope.claim("result")
		zeros, variables = append(zeros, im.zero(v.Type())), append(variables, name)
		switch zero := zeros[len(zeros)-1]; {
		case zero == "false":
			g.Result = "bool(" + name + ")"
			if v.Type() == types.Typ[types.Bool] {
				g.Result = name
			}
		case !types.Implements(v.Type(), errorType.Underlying().(*types.Interface)):
		case strings.HasSuffix(zero, "{}"):
			failures = append(failures, "!"+im.use("reflect")+".ValueOf("+name+").IsZero()")
		default:
			failures = append(failures, name+" != "+zero)
		}
	}
	g.Variables, g.Failed = strings.Join(variables, ", "), cmp.Or(strings.Join(failures, " || "), "false")
	if returnsError(sig) {
		g.Refuse = "return " + strings.Join(append(zeros[:len(zeros)-1], "err"), ", ")
	}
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
