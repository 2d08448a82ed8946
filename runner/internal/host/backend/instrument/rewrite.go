package instrument

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"
)

// A Source is the rewritten source of a package.
type Source struct {
	// Files holds the files that changed.
	Files map[*ast.File][]byte
	// Extra, if not nil, is a file to add to the package.
	Extra []byte
	// Entry names the function in Extra that runs the driver, if this is the
	// model's package. In package main it is main.
	Entry string
}

// Rewrite inserts the probes into a package, whose files have the given text.
func (r *Result) Rewrite(pkg *Package, text map[*ast.File][]byte) (Source, error) {
	s := rewriter{Result: r, pkg: pkg, driver: freeName(pkg, "proviso")}
	source := Source{Files: map[*ast.File][]byte{}}
	last := pkg == r.program.Packages[len(r.program.Packages)-1]
	model := last && !r.program.Tests
	for _, file := range pkg.Files {
		wraps := s.wraps(file)
		if model && pkg.Types.Name() == "main" {
			wraps = append(wraps, s.renameMain(file)...)
		}
		if len(wraps) > 0 {
			source.Files[file] = apply(r.program.Fset.File(file.FileStart), text[file], wraps)
		}
	}
	if model {
		source.Entry = freeName(pkg, "RunProviso")
		if pkg.Types.Name() == "main" {
			source.Entry = "main"
		}
	}
	var err error
	if last || len(r.globals[pkg]) > 0 {
		source.Extra, err = s.extra(source.Entry, last)
	}
	return source, err
}

type rewriter struct {
	*Result
	pkg    *Package
	driver string // the name under which files import package driver
}

// freeName returns a name that no identifier in the package begins with.
func freeName(pkg *Package, name string) string {
	for _, file := range pkg.Files {
		for n := range ast.Preorder(file) {
			for id, ok := n.(*ast.Ident); ok && strings.HasPrefix(id.Name, name); {
				name += "0"
			}
		}
	}
	return name
}

// A wrap puts text before and after a range of the source.
type wrap struct {
	from, to      token.Pos
	before, after string
}

// wraps returns the wraps of a file. Of two with one range, the later encloses the earlier.
func (s rewriter) wraps(file *ast.File) []wrap {
	if len(s.probes[file]) == 0 {
		return nil
	}
	var inner, wraps, redirected []wrap
	for _, p := range s.probes[file] {
		if p.kind == mapsCallProbe {
			redirected = append(redirected, s.redirect(file, p)...)
			continue
		}
		w := wrap{from: p.node.Pos(), to: p.node.End()}
		w.before, w.after = s.probeText(p)
		if (p.kind == useProbe || p.kind == touchProbe) && p.operand != nil {
			check := w.before + types.ExprString(p.node.(ast.Expr)) + w.after
			before := fmt.Sprintf("(*%[1]s.Then(%[1]s.Sharing() && %[1]s.Try(func() { _ = %s }), &", s.driver, check)
			inner = append(inner, wrap{p.operand.Pos(), p.operand.End(), before, "))"})
		} else if p.address && p.kind != funcProbe { // these alone leave the node addressable
			inner = append(inner, w)
		} else {
			wraps = append(wraps, w)
		}
	}
	end := file.Name.End()
	wraps = append(wraps, wrap{end, end, fmt.Sprintf("; import %s %q", s.driver, Driver), ""})
	return slices.Concat(inner, wraps, redirected, s.allowGenerics(file))
}

// redirect sends a call of a function of package maps to the driver's function of that name.
func (s rewriter) redirect(file *ast.File, p probe) []wrap {
	call := p.node.(*ast.CallExpr)
	last := call.Args[len(call.Args)-1]
	name := wrap{p.operand.Pos(), p.operand.Pos(), s.driver + ".", ""}
	if qualified, ok := p.operand.(*ast.SelectorExpr); ok {
		name = wrap{qualified.X.Pos(), qualified.X.End(), " /*", "*/" + s.driver}
	}
	keepImport := "\nvar _ = " + sibling(p.operand, "Keys") + "[map[struct{}]struct{}]\n"
	return []wrap{name, {last.Pos(), last.End(), "", fmt.Sprintf(", %d, %d", p.id, p.shape)}, {file.FileEnd, file.FileEnd, keepImport, ""}}
}

// sibling returns another name of the package that a function is from: maps.Keys for maps.All.
func sibling(function ast.Expr, name string) string {
	if qualified, ok := function.(*ast.SelectorExpr); ok {
		return types.ExprString(qualified.X) + "." + name
	}
	return name
}

func (s rewriter) probeText(p probe) (before, after string) {
	call := func(name string) string { return " " + s.driver + "." + name + "(" }
	after = fmt.Sprintf(", %d)", p.id)
	if p.argument != "" {
		after = fmt.Sprintf(", %d, %s)", p.id, p.argument)
	}
	switch p.kind {
	case closureProbe:
		// The variables are boxed, and so allocated, only while a model is built.
		before = call("Building") + ")"
		for _, c := range p.captures {
			before += fmt.Sprintf(" &&%s%d, %s%s)", call("Keep"), c.id, ampersand(s.Plan.Variables[c.id].ByAddress), c.variable.Name())
		}
		if _, ok := p.node.(ast.Stmt); ok {
			return "_ =" + before + "; ", ""
		}
		return call("Then") + before + ", ", ")"
	case funcProbe, madeProbe:
		name, operand := "Func", "nil"
		if p.kind == madeProbe {
			name = "Made"
		}
		if p.operand != nil {
			operand = ampersand(p.address) + types.ExprString(p.operand)
		}
		return call(name), fmt.Sprintf(", %d, %s)", p.id, operand)
	case keyProbe:
		return call("Key"), after
	case newChannelProbe:
		return call("NewChannel"), ")"
	case channelProbe:
		return call("Channel"), after
	case timerProbe:
		return call("Timer"), after
	case lessProbe:
		return call("Less"), after
	case compareProbe:
		return call("Compare"), after
	case rangeProbe:
		return call("All"), fmt.Sprintf(", %d, %d)", p.id, p.shape)
	case outsideProbe:
		if _, ok := p.node.(ast.Stmt); ok {
			return call("Outside") + "0" + after + "; ", ""
		}
		return call("Outside"), after
	case receiverProbe:
		before = call("KeepReceiver")
	case useProbe:
		before = call("Use")
	case touchProbe:
		before = call("Touch")
		if p.argument != "" {
			before = call("TouchEntry")
		}
	}
	if p.address {
		return "(*" + before + "&", after + ")"
	}
	return before, after
}

func ampersand(address bool) string {
	if address {
		return "&"
	}
	return ""
}

// allowGenerics raises the language version of an old file to the last one in
// which loops share their variables, or to the first that ranges over functions. The
// file has been chosen already, so its own build constraint can go.
func (s rewriter) allowGenerics(file *ast.File) []wrap {
	needed := "go1.21"
	if s.ranging[file] {
		needed = "go1.23"
	}
	if v := s.program.Info.FileVersions[file]; v == "" || version.Compare(v, needed) >= 0 {
		return nil
	}
	name := s.program.Fset.File(file.FileStart).Name()
	wraps := []wrap{{file.FileStart, file.FileStart, "//go:build " + needed + "\n\n//line " + name + ":1:1\n", ""}}
	for _, group := range file.Comments {
		for _, c := range group.List {
			if c.Pos() < file.Package && (constraint.IsGoBuild(c.Text) || constraint.IsPlusBuild(c.Text)) {
				wraps = append(wraps, wrap{c.Pos() + 2, c.Pos() + 2, " was ", ""})
			}
		}
	}
	return wraps
}

// renameMain makes room for the driver's main function.
func (s rewriter) renameMain(file *ast.File) []wrap {
	main := s.pkg.Types.Scope().Lookup("main")
	var wraps []wrap
	for n := range ast.Preorder(file) {
		if id, ok := n.(*ast.Ident); ok && main != nil && s.program.Info.ObjectOf(id) == main {
			wraps = append(wraps, wrap{id.Pos(), id.Pos(), s.driver + "_", ""})
		}
	}
	return wraps
}

func apply(file *token.File, text []byte, wraps []wrap) []byte {
	type insertion struct {
		offset       int
		opens        int // 0 if it closes a wrap, as those come first
		extent, rank int
		text         string
	}
	var list []insertion
	for i, w := range wraps {
		from, to := file.Offset(w.from), file.Offset(w.to)
		list = append(list, insertion{from, 1, from - to, -i, w.before}, insertion{to, 0, to - from, i, w.after})
	}
	slices.SortFunc(list, func(a, b insertion) int {
		return cmp.Or(a.offset-b.offset, a.opens-b.opens, a.extent-b.extent, a.rank-b.rank)
	})
	var out []byte
	done := len(text) - len(bytes.TrimPrefix(text, []byte("\ufeff"))) // a byte order mark may only come first
	for _, in := range list {
		offset := max(in.offset, done)
		out = append(append(out, text[done:offset]...), in.text...)
		done = offset
	}
	return append(out, text[done:]...)
}

// extra returns a file that registers package-level variables. That of the last
// package has the plan too, and the entry function unless its name is empty.
func (s rewriter) extra(entry string, last bool) ([]byte, error) {
	var imports, body bytes.Buffer
	fmt.Fprintf(&imports, "// Code generated by proviso. DO NOT EDIT.\n\npackage %s\n\nimport %s %q\n", s.pkg.Types.Name(), s.driver, Driver)
	body.WriteString("\nfunc init() {\n")
	for _, c := range s.globals[s.pkg] {
		name := c.variable.Name()
		if pkg := c.variable.Pkg(); pkg != s.pkg.Types {
			fmt.Fprintf(&imports, "import %s%d %q\n", s.driver, c.id, pkg.Path())
			name = fmt.Sprintf("%s%d.%s", s.driver, c.id, name)
		}
		fmt.Fprintf(&body, "\t%s.Keep(%d, &%s)\n", s.driver, c.id, name)
	}
	body.WriteString("}\n")
	if last {
		plan, err := json.Marshal(s.Plan)
		if err != nil {
			return nil, err
		}
		if entry == "" {
			return fmt.Appendf(imports.Bytes(), "%s\nfunc init() { %s.Tested(%q) }\n", &body, s.driver, plan), nil
		}
		// The package may have given a meaning of its own to any, new or string.
		fmt.Fprintf(&body, "\nfunc %s() {\n\t%[2]s.Main(%[2]s.Audited(%q, %[2]s.Funcs{\n", entry, s.driver, plan)
		for _, name := range s.funcs {
			fmt.Fprintf(&body, "\t\t%q: %[1]s,\n", name)
		}
		for _, name := range s.listeners {
			fmt.Fprintf(&body, "\t\t%q: func() *%[1]s { var %s %[1]s; return &%[2]s },\n", name, s.driver)
		}
		body.WriteString("\t}))\n}\n")
	}
	return append(imports.Bytes(), body.Bytes()...), nil
}
