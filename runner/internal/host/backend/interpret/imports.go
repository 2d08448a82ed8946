package interpret

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/proviso-go/proviso/runner/driver"
	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret/library"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// An importer resolves a model's imports: to the library, or to packages of the model's own module.
type importer struct {
	*goload.Checker
	settings  *goload.Settings
	linked    map[string]string // by the linker's -X
	nilPanics bool              // panic(nil) is recovered as nil, as it was before Go 1.21
	library   *library.Library
	probed    bool

	users    map[string]*goload.Package // the user's packages, by path
	own      []*goload.Package          // those of them that are checked, each after its imports
	imported map[string]*goload.Package // all that are checked; nil while its imports are
	failure  error                      // the first, from which any others follow
}

func newImporter(dir string) (*importer, error) {
	settings, linked, err := readSettings(dir)
	if err != nil {
		return nil, err
	}
	debug, err := setGODEBUG(settings)
	if err != nil {
		return nil, err
	}
	l := &importer{
		Checker: settings.NewChecker(nil), settings: settings, linked: linked, nilPanics: debug["panicnil"] == "1",
		users: map[string]*goload.Package{}, imported: map[string]*goload.Package{},
	}
	l.Importer = l
	iter, err := l.Import("iter")
	l.library = library.New(iter)
	return l, err
}

// standIn completes the driver's probes.
const standIn = `package driver

var served Funcs

func Main(funcs Funcs) { served = funcs }
`

// Import implements [types.Importer].
func (l *importer) Import(importPath string) (*types.Package, error) {
	p, err := l.resolve(importPath)
	if err != nil {
		return nil, err
	}
	return p.Types, nil
}

func (l *importer) resolve(importPath string) (*goload.Package, error) {
	switch p, ok := l.imported[importPath]; {
	case p != nil:
		return p, nil
	case ok:
		return nil, errors.New("import cycle not allowed")
	}
	p := &goload.Package{Listing: goload.Listing{ImportPath: importPath}}
	if text := library.Source(importPath); text != nil {
		p.Sources = []goload.Source{{Path: importPath, Text: text}}
		return p, l.check(p)
	}
	if importPath == instrument.Driver && l.probed {
		probes := strings.ReplaceAll(driver.Probes, "audit.Use(", "audit.UseAt(&")
		p.Sources = []goload.Source{{Path: "probes", Text: []byte(probes)}, {Path: "main", Text: []byte(standIn)}}
		return p, l.check(p)
	}
	if !instrument.Own(importPath) || !strings.Contains(importPath, "/internal/") || l.probed {
		p.Types = l.library.Import(importPath)
	}
	if p.Types != nil {
		l.imported[importPath] = p
		return p, nil
	}
	if p := l.users[importPath]; p != nil {
		return p, l.checkOwn(p)
	}
	if dir, ok := l.settings.Folder(importPath); ok && !instrument.Own(importPath) {
		return l.load(dir)
	}
	return nil, errNotBound
}

var errNotBound = errors.New("the yaegi back end has only the model's own module and the packages in docs/reference/backends.md; use vm.backend=native")

// load reads and checks one of the user's packages.
func (l *importer) load(dir string) (*goload.Package, error) {
	p, err := l.settings.Package(dir)
	if err != nil {
		return nil, err
	}
	l.users[p.ImportPath] = p
	return p, l.checkOwn(p)
}

func (l *importer) checkOwn(p *goload.Package) error {
	if err := l.check(p); err != nil {
		return err
	}
	if err := l.checkPanics(p.Syntax); err != nil {
		l.failure = err
		return err
	}
	p.Link(l.linked)
	l.own = append(l.own, p)
	return nil
}

// mostErrors is how many are shown, as the compiler does.
const mostErrors = 10

func (l *importer) check(p *goload.Package) error {
	l.imported[p.ImportPath] = nil
	errs := l.Check(p)
	l.imported[p.ImportPath] = p
	if errs == nil {
		return nil
	}
	errs = errs[:min(len(errs), mostErrors)]
	for i, err := range errs {
		if err, ok := err.(types.Error); ok {
			errs[i] = l.explain(err, p.Syntax)
		}
	}
	l.failure = cmp.Or(l.failure, errors.Join(errs...))
	return l.failure
}

// explain adds to the error for a missing name of a library that it may well exist.
func (l *importer) explain(err types.Error, files []*ast.File) error {
	name, undefined := strings.CutPrefix(err.Msg, "undefined: ")
	qualifier, _, qualified := strings.Cut(name, ".")
	for _, file := range files {
		for _, spec := range file.Imports {
			imported := l.Info.PkgNameOf(spec)
			if undefined && qualified && imported != nil && imported.Name() == qualifier && l.users[imported.Imported().Path()] == nil {
				return fmt.Errorf("%w (the yaegi back end lacks some names of the standard library; see docs/reference/backends.md)", err)
			}
		}
	}
	return err
}
