package interpret

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"runtime"
	"strings"

	"github.com/proviso-go/proviso/runner/driver"
	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret/library"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A loader type-checks a package, and those that it imports.
type loader struct {
	module
	dir, path string // of the model's package
	fset      *token.FileSet
	info      *types.Info
	library   *library.Library
	probed    bool

	files   map[string][]sourceFile   // of the user's packages, by path
	checked map[string]*types.Package // nil while its imports are checked
	own     []*instrument.Package     // each after those that it imports
	sources map[*types.Package]checkedSource
	text    map[*ast.File][]byte
	failure error // the first, from which any others follow
}

// A checkedSource shares the loader's info, all but the order of initialisation.
type checkedSource struct {
	files []*ast.File
	info  *types.Info
}

type sourceFile struct {
	name      string
	text      []byte
	generated bool
}

func newLoader(dir string) (*loader, error) {
	m, err := readModule(dir)
	if err != nil {
		return nil, err
	}
	l := &loader{
		module: m, dir: m.settings.Dir, path: m.importPath(), fset: token.NewFileSet(), info: instrument.NewInfo(),
		files: map[string][]sourceFile{}, checked: map[string]*types.Package{},
		sources: map[*types.Package]checkedSource{}, text: map[*ast.File][]byte{},
	}
	l.info.Implicits, l.info.Scopes = map[ast.Node]types.Object{}, map[ast.Node]*types.Scope{}
	iter, err := l.Import("iter")
	l.library = library.New(iter)
	return l, err
}

// again returns a loader that has all but the user's packages.
func (l *loader) again() *loader {
	next := *l
	next.probed, next.own, next.files, next.checked = true, nil, map[string][]sourceFile{}, map[string]*types.Package{}
	for importPath, pkg := range l.checked {
		if l.files[importPath] == nil {
			next.checked[importPath] = pkg
		}
	}
	return &next
}

// standIn completes the driver's probes.
const standIn = `package driver

var served Funcs

func Main(funcs Funcs) { served = funcs }
`

// Import implements [types.Importer].
func (l *loader) Import(importPath string) (*types.Package, error) {
	if pkg, ok := l.checked[importPath]; ok && pkg == nil {
		return nil, errors.New("import cycle not allowed")
	} else if ok {
		return pkg, nil
	}
	if text := library.Source(importPath); text != nil {
		return l.checkFiles(importPath, "", []sourceFile{{name: importPath, text: text}})
	}
	if importPath == instrument.Driver && l.probed {
		probes := strings.ReplaceAll(driver.Probes, "audit.Use(", "audit.UseAt(&")
		return l.checkFiles(importPath, "", []sourceFile{{name: "probes", text: []byte(probes)}, {name: "main", text: []byte(standIn)}})
	}
	if !instrument.Own(importPath) || !strings.Contains(importPath, "/internal/") || l.probed {
		if pkg := l.library.Import(importPath); pkg != nil {
			l.checked[importPath] = pkg
			return pkg, nil
		}
	}
	if dir, ok := l.folder(importPath); ok && !instrument.Own(importPath) {
		return l.check(importPath, dir)
	}
	return nil, errNotBound
}

var errNotBound = errors.New("the yaegi back end has only the model's own module and the packages in docs/backends.md; use vm.backend=native")

// check reads and checks one of the user's packages.
func (l *loader) check(importPath, dir string) (pkg *types.Package, err error) {
	if l.files[importPath] == nil {
		if l.files[importPath], err = l.readPackage(dir); err != nil {
			return nil, err
		}
	}
	pkg, err = l.checkFiles(importPath, l.goVersion, l.files[importPath])
	if err != nil {
		return nil, err
	}
	source := l.sources[pkg]
	if err := l.checkPanics(source.files); err != nil {
		l.failure = err
		return nil, err
	}
	goload.Link(pkg, source.info, l.linked)
	l.own = append(l.own, &instrument.Package{Types: pkg, Files: source.files})
	if importPath == l.path && !l.probed { // the last of the packages
		return pkg, l.checkInitOrder()
	}
	return pkg, nil
}

func (l *loader) readPackage(dir string) ([]sourceFile, error) {
	paths, err := l.settings.GoFiles(dir)
	if err != nil {
		return nil, err
	}
	var files []sourceFile
	for _, path := range paths {
		text, err := l.settings.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, sourceFile{name: path, text: text})
	}
	return files, nil
}

// mostErrors is how many are shown, as the compiler does.
const mostErrors = 10

func (l *loader) checkFiles(importPath, goVersion string, sources []sourceFile) (*types.Package, error) {
	var files []*ast.File
	var mistakes []error
	for _, source := range sources {
		file, err := parser.ParseFile(l.fset, source.name, source.text, parser.ParseComments|parser.SkipObjectResolution)
		if list, ok := err.(scanner.ErrorList); ok {
			mistakes = append(mistakes, list[0])
		}
		files, l.text[file] = append(files, file), source.text
	}
	if mistakes == nil {
		l.checked[importPath] = nil
		config := types.Config{
			Importer: l, GoVersion: goVersion, Sizes: types.SizesFor("gc", runtime.GOARCH),
			Error: func(err error) { mistakes = append(mistakes, l.explain(err.(types.Error), files)) },
		}
		info := *l.info
		pkg, _ := config.Check(importPath, l.fset, files, &info) // Error has had them all
		if l.checked[importPath], l.sources[pkg] = pkg, (checkedSource{files, &info}); mistakes == nil {
			return pkg, nil
		}
	}
	if l.failure == nil {
		l.failure = errors.Join(mistakes[:min(len(mistakes), mostErrors)]...)
	}
	return nil, l.failure
}

// explain adds to the error for a missing name of a library that it may well exist.
func (l *loader) explain(err types.Error, files []*ast.File) error {
	name, undefined := strings.CutPrefix(err.Msg, "undefined: ")
	qualifier, _, qualified := strings.Cut(name, ".")
	for _, file := range files {
		for _, spec := range file.Imports {
			imported := l.info.PkgNameOf(spec)
			if undefined && qualified && imported != nil && imported.Name() == qualifier && l.files[imported.Imported().Path()] == nil {
				return fmt.Errorf("%w (the yaegi back end lacks some names of the standard library; see docs/backends.md)", err)
			}
		}
	}
	return err
}
