package goload

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
)

// A Checker gives packages their syntax and types, whichever loader has found them.
type Checker struct {
	Fset *token.FileSet
	// Info is shared by all packages, except for the order of initialisation.
	Info *types.Info
	Text map[*ast.File][]byte
	// Importer is the checker itself, unless it is replaced.
	Importer types.Importer
	// FakeImportC is that of [types.Config].
	FakeImportC bool

	settings *Settings
	listed   map[string]*Package
	checked  map[string]*types.Package
}

// NewChecker returns a checker that can import the given packages.
func (s *Settings) NewChecker(listed []*Package) *Checker {
	c := &Checker{
		Fset: token.NewFileSet(),
		Info: &types.Info{
			Types:        map[ast.Expr]types.TypeAndValue{},
			Instances:    map[*ast.Ident]types.Instance{},
			Defs:         map[*ast.Ident]types.Object{},
			Uses:         map[*ast.Ident]types.Object{},
			Implicits:    map[ast.Node]types.Object{},
			Selections:   map[*ast.SelectorExpr]*types.Selection{},
			Scopes:       map[ast.Node]*types.Scope{},
			FileVersions: map[*ast.File]string{},
		},
		Text:     map[*ast.File][]byte{},
		settings: s,
		listed:   map[string]*Package{},
		checked:  map[string]*types.Package{"unsafe": types.Unsafe},
	}
	c.Importer = c
	for _, p := range listed {
		c.listed[p.ImportPath] = p
	}
	return c
}

// Check parses and type-checks a package as far as it can. It returns the errors of the first
// stage that has any: listing, reading and parsing, or type-checking.
func (c *Checker) Check(p *Package) []error {
	info := *c.Info
	p.Info = &info
	return c.check(p)
}

// check leaves out the bodies of functions, unless the package has an Info.
func (c *Checker) check(p *Package) []error {
	var early, typeErrors []error
	if e := p.Error; e != nil {
		early = append(early, errors.New(strings.TrimPrefix(e.Pos+": "+strings.TrimSpace(e.Err), ": ")))
	}
	if p.Sources == nil {
		early = append(early, c.read(p)...)
	}
	p.Syntax = nil
	for _, source := range p.Sources {
		file, err := parser.ParseFile(c.Fset, source.Path, source.Text, parseMode)
		if list := (scanner.ErrorList{}); errors.As(err, &list) {
			early = append(early, list[0])
		}
		p.Syntax = append(p.Syntax, file)
		c.Text[file] = source.Text
	}
	config := types.Config{
		Importer:         importer{c.Importer, p.ImportMap},
		Sizes:            c.Sizes(),
		FakeImportC:      c.FakeImportC,
		IgnoreFuncBodies: p.Info == nil,
		Error:            func(err error) { typeErrors = append(typeErrors, err) },
	}
	if p.Module != nil {
		config.GoVersion = "go" + cmp.Or(p.Module.GoVersion, defaultGoVersion)
	}
	p.Types = types.NewPackage(p.ImportPath, "")
	c.checked[p.ImportPath] = p.Types
	_ = types.NewChecker(&config, c.Fset, p.Types, p.Info).Files(p.Syntax) // config.Error has had them all
	if early != nil {
		return early
	}
	return typeErrors
}

func (c *Checker) read(p *Package) (errs []error) {
	paths := p.Paths(p.CompiledGoFiles)
	if paths == nil {
		paths = p.Paths(p.GoFiles, p.CgoFiles)
	}
	for _, path := range paths {
		if ext := filepath.Ext(path); ext != ".go" && ext != "" { // -compiled may list assembly and C too
			continue
		}
		if text, err := c.settings.ReadFile(path); err != nil {
			errs = append(errs, err)
		} else {
			p.Sources = append(p.Sources, Source{path, text})
		}
	}
	return errs
}

// Sizes returns those of the machine that the settings build for.
func (c *Checker) Sizes() types.Sizes { return types.SizesFor("gc", c.settings.GOARCH) }

// Import returns a listed package as it has been checked. If it has not been, its types come from its
// export data, or else from the declarations in its source.
func (c *Checker) Import(path string) (*types.Package, error) {
	pkg, p := c.checked[path], c.listed[path]
	switch {
	case pkg != nil && pkg.Complete():
		return pkg, nil
	case p == nil:
		return nil, fmt.Errorf("the go command has not listed %s", path)
	case p.Export != "":
		return c.readExport(p)
	case p.Types != nil:
		return nil, errors.New("import cycle not allowed")
	}
	errs := c.check(p) // an error in a declaration shows where that is used
	if p.Syntax == nil && errs != nil {
		return nil, errs[0]
	}
	return p.Types, nil
}

func (c *Checker) readExport(p *Package) (*types.Package, error) {
	file, err := os.Open(p.Export)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := gcexportdata.NewReader(file)
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(data, c.Fset, c.checked, p.ImportPath)
}

// An importer maps the paths in one package's source, such as those of the standard library's vendor folder.
type importer struct {
	next  types.Importer
	paths map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	return i.next.Import(cmp.Or(i.paths[path], path))
}
