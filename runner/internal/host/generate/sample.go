package generate

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm/object"
)

// A sampler spells arguments that a method is likely to accept: constants that the type's own code, tests
// and examples give it, boundary values, and small sizes that may or may not match.
type sampler struct {
	*imports
	pkg  *types.Package
	used map[string][]*ast.CallExpr // by the name of what is called
}

const (
	mostValues = 4 // of one parameter
	mostCalls  = 6 // of one method
)

func newSampler(t *Type, im *imports) *sampler {
	s := &sampler{imports: im, pkg: t.obj.Pkg(), used: map[string][]*ast.CallExpr{}}
	for _, file := range t.usage {
		for n := range ast.Preorder(file) {
			if call, ok := n.(*ast.CallExpr); ok {
				name := types.ExprString(call.Fun)
				name = name[strings.LastIndexByte(name, '.')+1:]
				s.used[name] = append(s.used[name], call)
			}
		}
	}
	return s
}

// A value spells itself only when it is used, since that may add an import.
type value func() string

func literal(s string) value { return func() string { return s } }

// calls returns the arguments for some calls of a method. The first are the likeliest to be valid, and each of the others changes one.
func (s *sampler) calls(f *types.Func) []string {
	return combine(s.parameters(f))
}

// constructions is like calls, for a constructor. It prefers roomy objects, so that sizes play no part in their rules.
func (s *sampler) constructions(f *types.Func) []string {
	lists := s.parameters(f)
	for i := range f.Signature().Params().Len() - count(f.Signature().Variadic()) {
		if v := f.Signature().Params().At(i); types.Identical(v.Type(), types.Typ[types.Int]) && hints[v.Name()] == nil {
			lists[i] = []value{literal("3"), literal("1"), literal("100")}
		}
	}
	return combine(lists[:len(lists)-count(f.Signature().Variadic())])
}

// parameters returns the values for each. Those of a variadic one are whole lists.
func (s *sampler) parameters(f *types.Func) (lists [][]value) {
	sig := f.Signature()
	for i := range sig.Params().Len() {
		v := sig.Params().At(i)
		if sig.Variadic() && i == sig.Params().Len()-1 {
			if s.hidden(v.Type()) != nil {
				return append(lists, literals(""))
			}
			one := s.values(v.Name(), v.Type().(*types.Slice).Elem())[0]
			several := func(n int) value {
				return func() string { return strings.Join(slices.Repeat([]string{one()}, n), ", ") }
			}
			if v.Name() == "dest" { // as of Scan, where the number must match
				return append(lists, []value{several(1), several(2), several(3), several(4)})
			}
			return append(lists, []value{literal(""), one})
		}
		switch values, found := s.values(v.Name(), v.Type()), s.harvest(f, i, v.Type()); {
		case hints[v.Name()] != nil || types.Identical(v.Type().Underlying(), types.Typ[types.Uintptr]):
			lists = append(lists, values)
		case object.IsSize(Camel(v.Name(), "")) || v.Name() == "n" || !isScalar(v.Type()): // which is better kept small
			lists = append(lists, append(values, found...))
		default:
			lists = append(lists, append(found, values...))
		}
	}
	return lists
}

func isScalar(t types.Type) bool {
	_, ok := t.Underlying().(*types.Basic)
	return ok
}

func combine(lists [][]value) []string {
	var first []string
	for _, values := range lists {
		first = append(first, values[0]())
	}
	join := func(arguments []string) string { return strings.TrimSuffix(strings.Join(arguments, ", "), ", ") }
	calls := []string{join(first)}
	for n := 1; n <= mostValues; n++ {
		for i, values := range lists {
			if n >= len(values) || len(calls) == mostCalls {
				continue
			}
			arguments := slices.Clone(first)
			arguments[i] = values[n]()
			if call := join(arguments); !slices.Contains(calls, call) {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// hints has values by the name of a parameter, where most others are invalid.
var hints = map[string][]string{
	"code": {"200", "404"}, "statusCode": {"200", "404"}, "status": {"200", "404"},
	"query": {`"SELECT 1"`}, "whence": {"0", "1", "2"}, "delim": {`'\n'`, "'a'"},
	"fd": {"1 << 30"}, "pid": {"1 << 30"}, // small ones are in use
}

// values returns at least one for a parameter.
func (s *sampler) values(name string, t types.Type) (list []value) {
	from := func(path string, expressions ...string) (list []value) {
		for _, e := range expressions {
			list = append(list, func() string { return s.use(path) + "." + e })
		}
		return list
	}
	switch types.TypeString(types.Unalias(t), nil) {
	case "io.Writer":
		return from("io", "Discard")
	case "io.Reader", "io.ReaderAt", "io.ReadSeeker":
		return from("strings", `NewReader("a\nb\n")`, `NewReader("")`, `NewReader("é b c d e f\n")`)
	case "io/fs.FS":
		return from("testing/fstest", `MapFS{"a": {}}`, "MapFS{}")
	case "context.Context":
		return from("context", "Background()")
	case "error":
		return from("errors", `New("a")`)
	case "time.Duration": // long enough not to pass during a run
		return from("time", "Hour")
	case "uintptr": // mostly a descriptor, and 1 would be the standard output
		return literals("^uintptr(0)")
	case "[]byte":
		return literals(`[]byte("a")`, `[]byte("")`, `[]byte("ab")`)
	case "any", "interface{}":
		if name == "dest" {
			return literals("new(interface{})")
		}
		return literals(`"a"`, `"b"`)
	}
	list = s.declared(t)
	if !isScalar(t) && s.hidden(t) != nil {
		return append(list, literal("nil"))
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		isText := u.Info()&types.IsString != 0
		if h := hints[name]; h != nil && isText == strings.HasPrefix(h[0], `"`) && u.Info()&types.IsBoolean == 0 && fits(h[0], u) {
			return append(literals(h...), list...)
		}
		switch {
		case isText:
			return append(list, literals(`"a"`, `"b"`, `""`)...)
		case u.Info()&types.IsComplex != 0:
			return append(list, literals("1i", "0i")...)
		case u.Info()&types.IsNumeric != 0:
			return append(list, literals("1", "0", "2")...)
		case u.Info()&types.IsBoolean != 0:
			return literals("false", "true")
		}
	case *types.Pointer:
		if _, ok := u.Elem().Underlying().(*types.Struct); ok {
			return s.structs("&", u.Elem())
		}
		return []value{func() string { return "new(" + s.spell(u.Elem()) + ")" }}
	case *types.Struct:
		return s.structs("", t)
	case *types.Slice:
		empty := func() string { return s.spell(t) + "{}" }
		if s.hidden(u.Elem()) != nil || types.Identical(u.Elem(), t) {
			return []value{empty}
		}
		one := s.values("", u.Elem())[0]
		return []value{func() string { return s.spell(t) + "{" + one() + "}" }, empty}
	case *types.Map:
		return []value{func() string { return s.spell(t) + "{}" }}
	case *types.Signature:
		if s.hidden(u) == nil {
			return append(list, func() string { return s.noOp(u) })
		}
	}
	return append(list, func() string { return s.zero(t) })
}

// fits reports whether a constant is in the range of a type.
func fits(expression string, t *types.Basic) bool {
	_, err := types.Eval(token.NewFileSet(), nil, token.NoPos, t.Name()+"("+expression+")")
	return err == nil
}

func literals(list ...string) (values []value) {
	for _, s := range list {
		values = append(values, literal(s))
	}
	return values
}

// declared returns a few of the constants or functions that a named type's package has of it.
func (s *sampler) declared(t types.Type) (list []value) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || !s.mayImport(named.Obj().Pkg().Path()) {
		return nil
	}
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		obj := scope.Lookup(name)
		_, isConstant := obj.(*types.Const)
		f, isFunction := obj.(*types.Func)
		if obj.Exported() && len(list) < mostValues &&
			(isConstant && types.Identical(obj.Type(), t) || isFunction && f.Signature().TypeParams() == nil && types.Identical(f.Type(), t.Underlying())) {
			list = append(list, func() string { return s.name(obj) })
		}
	}
	return list
}

// structs gives a struct a name if it has a field for one, and several sizes.
func (s *sampler) structs(address string, t types.Type) []value {
	var name string
	sizes := []string{""}
	for f := range t.Underlying().(*types.Struct).Fields() {
		switch zero := s.zeroIfScalar(f.Type()); {
		case f.Name() == "Name" && zero == `""`:
			name = `Name: "a", `
		case f.Exported() && object.IsSize(f.Name()) && zero == "0" && len(sizes) == 1:
			sizes = []string{f.Name() + ": 1", "", f.Name() + ": 2"}
		}
	}
	var list []value
	for _, size := range sizes {
		list = append(list, func() string { return address + s.spell(t) + "{" + strings.TrimSuffix(name+size, ", ") + "}" })
	}
	return list
}

func (s *sampler) zeroIfScalar(t types.Type) string {
	if !isScalar(t) {
		return ""
	}
	return s.zero(t)
}

// harmless matches a short text that is one word, and so names no host and no other folder.
var harmless = regexp.MustCompile(`^\w{0,24}(\.txt)?$`)

// harvest returns the two constants that the type's package most often gives as an argument.
func (s *sampler) harvest(f *types.Func, i int, t types.Type) []value {
	basic, _ := t.Underlying().(*types.Basic)
	isBytes := types.TypeString(t, nil) == "[]byte"
	uses := map[string]int{}
	for _, call := range s.used[f.Name()] {
		if len(call.Args) <= i || len(call.Args) != f.Signature().Params().Len() && !f.Signature().Variadic() {
			continue
		}
		e := call.Args[i]
		if conversion, ok := e.(*ast.CallExpr); ok && len(conversion.Args) == 1 && types.ExprString(conversion.Fun) == "[]byte" {
			e = conversion.Args[0]
		}
		switch c := s.constant(e); {
		case c.Kind() == constant.String && !harmless.MatchString(constant.StringVal(c)):
		case c.Kind() == constant.String && isBytes:
			uses["[]byte("+c.ExactString()+")"]++
		case basic == nil:
		case c.Kind() == constant.String && basic.Info()&types.IsString != 0:
			uses[c.ExactString()]++
		case c.Kind() == constant.Int && basic.Info()&types.IsNumeric != 0:
			if n, err := strconv.ParseUint(c.ExactString(), 10, 12); err == nil && (n < 128 || basic.Kind() != types.Int8 && basic.Kind() != types.Uint8) {
				uses[c.ExactString()]++
			}
		}
	}
	found := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(uses[b]-uses[a], len(a)-len(b), cmp.Compare(a, b)) })
	return literals(found[:min(len(found), 2)]...)
}

// constant returns the value of a literal, or of a constant of the package or of one that it imports.
func (s *sampler) constant(e ast.Expr) constant.Value {
	var obj types.Object
	switch e := e.(type) {
	case *ast.BasicLit:
		if e.Kind != token.FLOAT {
			return constant.MakeFromLiteral(e.Value, e.Kind, 0)
		}
	case *ast.Ident:
		obj = s.pkg.Scope().Lookup(e.Name)
	case *ast.SelectorExpr:
		for _, p := range append(slices.Clip(s.pkg.Imports()), s.pkg) {
			if types.ExprString(e.X) == p.Name() {
				obj = p.Scope().Lookup(e.Sel.Name)
			}
		}
	}
	if c, ok := obj.(*types.Const); ok {
		return c.Val()
	}
	return constant.MakeUnknown()
}
