package generate

import (
	"bytes"
	"fmt"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"
)

// render fills a template, and formats the result.
func render(text string, data any, im *imports) ([]byte, error) {
	t, err := template.New("").Funcs(template.FuncMap{
		"quote": strconv.Quote, "use": im.use, "imports": im.String,
		"oneLine": func(s string) string { return strings.Trim(strconv.Quote(s), `"`) },
	}).Parse(text)
	if err != nil {
		return nil, err
	}
	var source bytes.Buffer
	for range 2 { // the first pass finds the imports
		source.Reset()
		if err := t.Execute(&source, data); err != nil {
			return nil, err
		}
	}
	return format.Source(source.Bytes())
}

// names is the identifiers that a scope has.
type names map[string]bool

func newNames(taken ...string) names {
	n := names{}
	for _, name := range taken {
		n[name] = true
	}
	return n
}

// claim returns a name that was free: this one, or else with a number after it.
func (n names) claim(name string) string {
	free := name
	for i := 2; n[free] || token.IsKeyword(free) || types.Universe.Lookup(free) != nil; i++ {
		free = name + strconv.Itoa(i)
	}
	n[free] = true
	return free
}

// Camel joins the letters and digits of a text, with a capital after each gap. If it has
// none, the result is the fallback.
func Camel(text, fallback string) string {
	var name strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		name.WriteString(mapFirst(word, unicode.ToUpper))
	}
	if name.Len() == 0 {
		return fallback
	}
	return name.String()
}

func lowerFirst(name string) string { return mapFirst(name, unicode.ToLower) }

func mapFirst(s string, to func(rune) rune) string {
	r, size := utf8.DecodeRuneInString(s)
	return string(to(r)) + s[size:]
}

// constructorName returns that of a function which is exported if its type is.
func constructorName(typeName string) string {
	if token.IsExported(typeName) {
		return "New" + typeName
	}
	return "new" + mapFirst(typeName, unicode.ToUpper)
}

// imports names the packages that a file uses.
type imports struct {
	own    string // the path of the file's package
	byPath map[string]string
	taken  names
}

func newImports(p Package) *imports {
	// These are the receivers and variables of generated methods.
	return &imports{own: p.path, byPath: map[string]string{}, taken: newNames(append([]string{"a", "w", "err", "object", "call"}, p.declared...)...)}
}

// use returns the name of a standard package.
func (im *imports) use(importPath string) string {
	return im.qualify(types.NewPackage(importPath, path.Base(importPath)))
}

// qualify is a [types.Qualifier].
func (im *imports) qualify(p *types.Package) string {
	if p.Path() != im.own && im.byPath[p.Path()] == "" {
		im.byPath[p.Path()] = im.taken.claim(p.Name())
	}
	return im.byPath[p.Path()]
}

func (im *imports) spell(t types.Type) string { return types.TypeString(t, im.qualify) }

// name returns the way to refer to a package-level object.
func (im *imports) name(obj types.Object) string {
	return strings.TrimPrefix(im.qualify(obj.Pkg())+"."+obj.Name(), ".")
}

// String returns the import declaration, with the standard library first.
func (im *imports) String() string {
	var standard, others string
	for _, importPath := range slices.Sorted(maps.Keys(im.byPath)) {
		line := strconv.Quote(importPath) + "\n"
		if name := im.byPath[importPath]; name != path.Base(importPath) {
			line = name + " " + line
		}
		if first, _, _ := strings.Cut(importPath, "/"); strings.Contains(first, ".") {
			others += line
		} else {
			standard += line
		}
	}
	if len(im.byPath) == 0 {
		return ""
	}
	return fmt.Sprintf("import (\n%s\n%s)", standard, others)
}

// hidden returns a part of a type that the file's package cannot name, or nil.
func (im *imports) hidden(t types.Type) types.Object {
	var parts []types.Type
	var named []types.Object
	switch t := t.(type) {
	case interface { // a named type or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		named = append(named, t.Obj())
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		parts = append(parts, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	case *types.Signature:
		parts = append(parts, t.Params(), t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		for f := range t.Fields() {
			named = append(named, f)
			parts = append(parts, f.Type())
		}
	case *types.Interface:
		for m := range t.Methods() {
			named = append(named, m)
			parts = append(parts, m.Type())
		}
	}
	for _, obj := range named {
		if p := obj.Pkg(); p != nil && p.Path() != im.own && (!obj.Exported() || p.Name() == "main" || !im.mayImport(p.Path())) {
			return obj
		}
	}
	for _, part := range parts {
		if obj := im.hidden(part); obj != nil {
			return obj
		}
	}
	return nil
}

// mayImport applies the rule for internal packages.
func (im *imports) mayImport(importPath string) bool {
	at := strings.LastIndex("/"+importPath+"/", "/internal/")
	return at < 0 || at > 0 && strings.HasPrefix(im.own+"/", importPath[:at])
}

// zero spells the zero value of a type.
func (im *imports) zero(t types.Type) string {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		switch info := u.Info(); {
		case info&types.IsBoolean != 0:
			return "false"
		case info&types.IsString != 0:
			return `""`
		case info&types.IsNumeric != 0:
			return "0"
		}
	case *types.Struct, *types.Array:
		return im.spell(t) + "{}"
	}
	return "nil"
}
