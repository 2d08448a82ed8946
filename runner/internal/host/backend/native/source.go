package native

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
)

// A loader type-checks the packages that get probes, and reads the others' export data.
type loader struct {
	instrument.Program
	listed  []*listed
	checked map[string]*types.Package
	text    map[*ast.File][]byte
	lenient bool // a package uses cgo, whose types are not known here
}

// instrument adds the probes and the driver to the overlay, and returns the folder of package main.
// The libraries that the model imports get probes too, if that is asked for.
func (b *build) instrument(packages []*listed, withLibraries bool) (string, error) {
	l := &loader{
		Program: instrument.Program{Fset: token.NewFileSet(), Info: instrument.NewInfo(), Tests: b.tests != nil},
		listed:  packages, checked: map[string]*types.Package{}, text: map[*ast.File][]byte{},
	}
	if err := b.checkVersion(l); err != nil {
		return "", err
	}
	own := b.usersPackages(packages)
	picked, all := libraries(packages, own)
	if !withLibraries {
		picked, all = nil, all && len(picked) == 0
	}
	l.Partial = !all
	probed := slices.DeleteFunc(slices.Clone(packages), func(p *listed) bool { return !picked[p.ImportPath] && !slices.Contains(own, p) })
	for _, p := range probed {
		if err := l.check(p, picked[p.ImportPath]); err != nil {
			return "", b.unreadable(err)
		}
	}

	result := instrument.Analyze(&l.Program)
	var source instrument.Source
	for i, pkg := range l.Packages {
		var err error
		if source, err = result.Rewrite(pkg, l.text); err != nil {
			return "", err
		}
		if err := b.overlay(l, probed[i], pkg, source); err != nil {
			return "", err
		}
	}
	model := probed[len(probed)-1]
	if model.Name == "main" || b.tests != nil {
		return model.Dir, nil
	}
	// From a folder below the model's, even an internal package can be imported.
	dir := freePath(model.Dir, "proviso", "")
	text := fmt.Appendf(nil, "package main\n\nimport model %q\n\nfunc main() { model.%s() }\n", model.ImportPath, source.Entry)
	return dir, b.replace(filepath.Join(dir, "main.go"), text)
}

// overlay shows the go command a package with its probes.
func (b *build) overlay(l *loader, p *listed, pkg *instrument.Package, source instrument.Source) error {
	if len(source.Files) == 0 && source.Extra == nil {
		return nil
	}
	dir, err := b.writableDir(p)
	if err != nil {
		return err
	}
	for _, file := range pkg.Files {
		text, probed := source.Files[file]
		if !probed {
			text = l.text[file]
		}
		if text, pinned := pinEmbeds(p, file, text); probed || pinned {
			err = errors.Join(err, b.replace(filepath.Join(dir, filepath.Base(l.Fset.File(file.FileStart).Name())), text))
		}
	}
	if source.Extra != nil {
		err = errors.Join(err, b.replace(b.extraPath(p, dir), source.Extra))
	}
	return err
}

// usersPackages returns the packages that are the user's own, which end with the model's. A
// vendored one counts if it builds charts.
func (b *build) usersPackages(packages []*listed) []*listed {
	var own []*listed
	builders := map[string]bool{}
	for _, p := range packages {
		builds := slices.ContainsFunc(p.Imports, func(path string) bool { return instrument.Own(path) || builders[path] })
		switch {
		case !p.DepOnly && b.tests != nil: // an external test package may follow
			own = append(own, p)
		case !p.DepOnly && p.ImportPath != instrument.Driver:
			return append(own, p)
		case p.Standard || instrument.Own(p.ImportPath):
		case within(b.env.GOMODCACHE, p.Dir), within(b.vendored, p.Dir) && !builds:
			builders[p.ImportPath] = builds
		default:
			own = append(own, p)
		}
	}
	if b.tests != nil {
		return own
	}
	return append(own, find(packages, instrument.Driver))
}

// extraPath returns the path of the file that is added to a package.
func (b *build) extraPath(p *listed, dir string) string {
	if b.tests != nil && !p.DepOnly {
		return freePath(dir, "proviso_"+p.Name+"_probes", "_test.go")
	}
	return freePath(dir, "proviso", ".go")
}

// checkVersion checks that the model's Proviso has the probes that this one generates.
func (b *build) checkVersion(l *loader) error {
	driver, err := l.Import(instrument.Driver)
	if err != nil {
		return b.unreadable(err)
	}
	theirs := int64(0)
	if c, ok := driver.Scope().Lookup("ProbeVersion").(*types.Const); ok {
		theirs, _ = constant.Int64Val(c.Val())
	}
	switch p := find(l.listed, instrument.Driver); {
	case theirs < audit.Version:
		return b.mismatch(p, "is too old for this command")
	case theirs > audit.Version:
		return b.mismatch(p, "is too new for this command")
	}
	return nil
}

// unreadable is the error for code that the compiler accepts and go/types does not.
func (b *build) unreadable(err error) error {
	if version.Compare(version.Lang(b.env.GOVERSION), version.Lang(runtime.Version())) > 0 {
		return fmt.Errorf("this command was built with %s and cannot read a model that %s compiles; install it again with that version: %w", runtime.Version(), b.env.GOVERSION, err)
	}
	return goError(err.Error())
}

// freePath returns a path in dir that is not taken.
func freePath(dir, name, ext string) string {
	path := filepath.Join(dir, name+ext)
	for i := 2; exists(path); i++ {
		path = filepath.Join(dir, name+strconv.Itoa(i)+ext)
	}
	return path
}

func (l *loader) check(p *listed, library bool) error {
	pkg := &instrument.Package{Library: library}
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		path := filepath.Join(p.Dir, name)
		text, err := p.read(name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(l.Fset, path, text, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		pkg.Files, l.text[file] = append(pkg.Files, file), text
	}
	config := types.Config{Importer: l, FakeImportC: true, Error: func(error) {}, GoVersion: "go1.16", Sizes: types.SizesFor("gc", runtime.GOARCH)}
	if p.Module != nil && p.Module.GoVersion != "" {
		config.GoVersion = "go" + p.Module.GoVersion
	}
	var err error
	pkg.Types, err = config.Check(p.ImportPath, l.Fset, pkg.Files, l.Info)
	if l.lenient = l.lenient || len(p.CgoFiles) > 0; err != nil && (!l.lenient || !pkg.Types.Complete()) {
		return err
	}
	l.checked[p.ImportPath] = pkg.Types
	l.Packages = append(l.Packages, pkg)
	return nil
}

// Import implements [types.Importer].
func (l *loader) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if pkg := l.checked[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	file, err := os.Open(find(l.listed, path).Export)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := gcexportdata.NewReader(file)
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(data, l.Fset, l.checked, path)
}
