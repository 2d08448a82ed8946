package flow

import (
	"bytes"
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A Witness is a run of a function: its arguments, and what its function parameters return and change.
type Witness struct {
	Steps []Step

	program *Program
	start   smt.Model
	answers map[*callback][]stretch
}

// A stretch is a series of answers, which is given so many times.
type stretch struct {
	answers []answer
	times   uint64
}

type answer struct {
	Call
	model smt.Model
}

// Witness returns the run that takes the steps, from the start on.
func (p *Program) Witness(steps []Step) *Witness {
	w := &Witness{Steps: steps, program: p, answers: map[*callback][]stretch{}}
	spelling := w.writer()
	for i, step := range steps {
		model, given := step.Model(), map[*callback][]answer{}
		if i == 0 {
			w.start = model
		}
		for j, made := range model.Values(step.Edge.From.Conditions()...) {
			c := step.Edge.From.Calls[j]
			if made == 1 {
				given[c.callback] = append(given[c.callback], answer{c, model})
			}
		}
		for o, answers := range given {
			same := func(a, b answer) bool { return spelling.describe(a) == spelling.describe(b) }
			next, all := stretch{answers, step.Times}, w.answers[o]
			if len(slices.CompactFunc(slices.Clone(answers), same)) == 1 {
				next = stretch{answers[:1], step.Times * uint64(len(answers))}
			}
			if n := len(all) - 1; n >= 0 && slices.EqualFunc(all[n].answers, next.answers, same) {
				all[n].times += next.times
			} else {
				w.answers[o] = append(all, next)
			}
		}
	}
	return w
}

// Events returns those of the run.
func (w *Witness) Events() []string {
	events := []string{}
	for _, step := range w.Steps {
		if step.Edge.Event != "" {
			events = append(events, step.Edge.Event)
		}
	}
	return events
}

// Route names the locations that the run passes, and then where it panics.
func (w *Witness) Route() (route []string) {
	var rounds uint64
	for i, step := range w.Steps {
		to := step.Edge.To
		rounds += step.Times
		switch {
		case to == nil:
			route = append(route, "panic at "+filepath.Base(step.Edge.Place))
		case i+1 < len(w.Steps) && w.Steps[i+1].Edge.To == to:
		case rounds == 1:
			route = append(route, to.Name)
			rounds = 0
		default:
			route = append(route, fmt.Sprintf("%s (%d times)", to.Name, rounds))
			rounds = 0
		}
	}
	return route
}

// An Input is an argument, or the results of a function parameter call by call, in words.
type Input struct{ Name, Value string }

// Inputs returns those of the run.
func (w *Witness) Inputs() (inputs []Input) {
	spelling := w.writer()
	for i, param := range w.program.function.ssa.Params {
		if _, isFunc := param.Type().Underlying().(*types.Signature); !isFunc {
			inputs = append(inputs, Input{param.Name(), spelling.literal(w.program.params[i], param.Type(), w.start)})
		}
	}
	for _, o := range w.program.callbacks {
		if w.isIdle(o) {
			continue
		}
		var words []string
		for _, s := range w.answers[o] {
			var series []string
			for _, a := range s.answers {
				series = append(series, spelling.describe(a))
			}
			text := strings.Join(series, "; ")
			switch {
			case s.times == 1:
				words = append(words, text)
			case len(series) == 1:
				words = append(words, fmt.Sprintf("%s (%d times)", text, s.times))
			default:
				words = append(words, fmt.Sprintf("[%s] (%d times)", text, s.times))
			}
		}
		inputs = append(inputs, Input{o.name + "()", strings.Join(words, "; ")})
	}
	return inputs
}

// isIdle reports whether a function parameter returns nothing and changes nothing during the run.
func (w *Witness) isIdle(o *callback) bool {
	return !slices.ContainsFunc(w.answers[o], func(s stretch) bool {
		return slices.ContainsFunc(s.answers, func(a answer) bool { return len(a.results)+len(a.made()) > 0 })
	})
}

// made returns the changes that belong to the answer.
func (a answer) made() []change {
	return slices.DeleteFunc(slices.Clone(a.changes), func(c change) bool { return a.model[c.when] == 0 })
}

// A writer writes a witness as Go, for the function's own package.
type writer struct {
	*Witness
	*Package
	imports map[string]string // by path
	names   map[string]string // for what is declared, by the name that was wanted
}

func (w *Witness) writer() *writer {
	return &writer{w, w.program.function.Package, map[string]string{}, map[string]string{}}
}

// name returns an identifier that hides no other.
func (w *writer) name(key, wanted string) string {
	if w.names[key] == "" {
		name := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return '_'
		}, wanted)
		for name == "" || name == "_" || name == "t" || name == "calls" || w.root.Types.Scope().Lookup(name) != nil || types.Universe.Lookup(name) != nil || slices.Contains(slices.Collect(maps.Values(w.names)), name) {
			name += "_"
		}
		w.names[key] = name
	}
	return w.names[key]
}

func (w *writer) use(path, name string) string {
	w.imports[path] = w.name("import "+path, name)
	return w.imports[path]
}

func (w *writer) typeName(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == w.root.Types {
			return ""
		}
		return w.use(p.Path(), p.Name())
	})
}

func (w *writer) callbackName(o *callback) string { return w.name(fmt.Sprintf("%p", o), o.name) }

// describe spells an answer for a reader: its results, or if it changes anything, its code.
func (w *writer) describe(a answer) string {
	if len(a.results) > 0 && len(a.made()) == 0 {
		return w.results(a)
	}
	return "{" + strings.Join(w.body(a), "; ") + "}"
}

// body returns the statements that give an answer.
func (w *writer) body(a answer) (statements []string) {
	for _, c := range a.made() {
		statements = append(statements, w.change(c, a.model))
	}
	// One call may do for several variables.
	statements = slices.Compact(statements)
	if len(a.results) > 0 {
		statements = append(statements, "return "+w.results(a))
	}
	return statements
}

func (w *writer) change(c change, m smt.Model) string {
	if c.direct {
		return w.qualified(c.variable.Object()) + " = " + w.literal(c.to, c.variable.Object().Type(), m)
	}
	var args []string
	for _, param := range c.by.Params {
		if c.value == param {
			args = append(args, w.literal(c.to, param.Type(), m))
		} else {
			args = append(args, w.literal(w.zero(param.Type()), param.Type(), m))
		}
	}
	return w.qualified(c.by.Object()) + "(" + strings.Join(args, ", ") + ")"
}

func (w *writer) qualified(member types.Object) string {
	if p := member.Pkg(); p != w.root.Types {
		return w.use(p.Path(), p.Name()) + "." + member.Name()
	}
	return member.Name()
}

func (w *writer) results(a answer) string {
	var results []string
	for i, v := range a.results {
		results = append(results, w.literal(v, a.callback.signature.Results().At(i).Type(), a.model))
	}
	return strings.Join(results, ", ")
}

// literal spells a value. One that is not followed is its type's zero.
func (w *writer) literal(v value, of types.Type, m smt.Model) string {
	switch v := v.(type) {
	case *smt.Term:
		return smt.Number(v.Width, m[v], v.Signed)
	case reference:
		if v[0].callback != nil {
			return w.callbackName(v[0].callback)
		} else if m.Holds(v[0].when) {
			return w.use("errors", "errors") + `.New("failed")`
		}
	}
	switch u := of.Underlying().(type) {
	case *types.Struct, *types.Array:
		var parts []string
		r, _ := v.(record)
		for i, part := range r {
			key, partType := member("", of, i)
			if s, ok := u.(*types.Struct); !isZero(part, m) && (!ok || key != "._" && (s.Field(i).Exported() || s.Field(i).Pkg() == w.root.Types)) {
				parts = append(parts, strings.Trim(key, ".[]")+": "+w.literal(part, partType, m))
			}
		}
		return w.typeName(of) + "{" + strings.Join(parts, ", ") + "}"
	case *types.Basic:
		if u.Info()&types.IsString != 0 {
			return `""`
		} else if u.Info()&types.IsNumeric != 0 {
			return "0"
		}
	}
	return "nil"
}

func isZero(v value, m smt.Model) bool {
	switch v := v.(type) {
	case *smt.Term:
		return m[v] == 0
	case record:
		return !slices.ContainsFunc(v, func(part value) bool { return !isZero(part, m) })
	}
	return v == opaque{}
}

// statements returns code that makes the run. A parameter that has no answer left runs spent,
// and an event runs what onEvent gives.
func (w *writer) statements(spent string, onEvent func(name string) string) string {
	var code strings.Builder
	f := w.program.function.ssa
	var args []string
	for i, param := range f.Params {
		args = append(args, w.literal(w.program.params[i], param.Type(), w.start))
	}
	if f.Signature.Variadic() {
		args[len(args)-1] += "..."
	}
	for _, o := range w.program.callbacks {
		if w.names[fmt.Sprintf("%p", o)] == "" { // it lies in a field that cannot be set
			continue
		}
		signature := w.typeName(types.NewSignatureType(nil, nil, nil, unnamed(o.signature.Params()), unnamed(o.signature.Results()), o.signature.Variadic()))
		last := spent
		if o.signature.Results().Len() == 0 {
			last = onEvent(o.name)
		}
		if w.isIdle(o) {
			fmt.Fprintf(&code, "%s := %s { %s }\n", w.callbackName(o), signature, last)
		} else {
			calls := w.name(fmt.Sprintf("calls %p", o), w.callbackName(o)+"Calls")
			fmt.Fprintf(&code, "var %s uint64\n%s := %s {\n%[1]s++\nswitch {\n%[4]s}\n%s\n}\n", calls, w.callbackName(o), signature, w.cases(o, calls), last)
		}
	}
	fmt.Fprintf(&code, "%s(%s)\n", f.Name(), strings.Join(args, ", "))
	return code.String()
}

func unnamed(vars *types.Tuple) *types.Tuple {
	var bare []*types.Var
	for v := range vars.Variables() {
		bare = append(bare, types.NewParam(v.Pos(), v.Pkg(), "", v.Type()))
	}
	return types.NewTuple(bare...)
}

func (w *writer) cases(o *callback, calls string) string {
	var code strings.Builder
	var end uint64
	for _, s := range w.answers[o] {
		begin, n := end, uint64(len(s.answers))
		end += n * s.times
		for i, a := range s.answers {
			turn := begin + uint64(i) + 1
			switch {
			case s.times == 1:
				fmt.Fprintf(&code, "case %s == %d:\n", calls, turn)
			case n == 1:
				fmt.Fprintf(&code, "case %s <= %d:\n", calls, end)
			default:
				fmt.Fprintf(&code, "case %s <= %d && %[1]s%%%[3]d == %d:\n", calls, end, n, turn%n)
			}
			fmt.Fprintln(&code, strings.Join(w.body(a), "\n"))
		}
	}
	return code.String()
}

func (w *writer) file(pkg, declarations string) ([]byte, error) {
	var imports string
	for _, path := range slices.Sorted(maps.Keys(w.imports)) {
		if name := w.imports[path]; name == path {
			imports += fmt.Sprintf("%q\n", path)
		} else {
			imports += fmt.Sprintf("%s %q\n", name, path)
		}
	}
	if imports != "" {
		imports = "import (\n" + imports + ")\n"
	}
	return format.Source([]byte("package " + pkg + "\n\n" + imports + "\n" + declarations))
}

const testComment = "// These inputs were found by proviso prove."

// IsTest reports whether a file is one that [Witness.Test] has made, with no test added.
func IsTest(source []byte) bool {
	return bytes.Contains(source, []byte(testComment)) && bytes.Count(source, []byte("\nfunc ")) == 1
}

// Test returns a test for the function's package, which fails as long as the run panics.
func (w *Witness) Test() ([]byte, error) {
	g := w.writer()
	testing, spent := g.use("testing", "testing"), g.name("spent", "spent")
	stop := "panic(" + spent + "{})"
	if w.program.Unwinds { // the new panic would hide one that is under way
		stop = fmt.Sprintf("if %s.Contains(%s.Stack(), []byte(%q)) {\nt.Error(%q)\n}\n%s", g.use("bytes", "bytes"), g.use("runtime/debug", "debug"), "\npanic(", "panic: a deferred call runs during one", stop)
	}
	body := g.statements(stop, func(string) string { return "" })
	name := w.program.function.ssa.Name()
	first, size := utf8.DecodeRuneInString(name)
	return g.file(g.root.Name, testComment+fmt.Sprintf(`
func Test%c%sDoesNotPanic(t *%s.T) {
	type %s struct{} // ends a run that asks for more inputs
	defer func() {
		if r := recover(); r != nil && r != (%[4]s{}) {
			t.Fatal("panic:", r)
		}
	}()
	%s}
`, unicode.ToUpper(first), name[size:], testing, spent, body))
}
