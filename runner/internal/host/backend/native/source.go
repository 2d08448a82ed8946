package native

import (
	"errors"
	"fmt"
	"go/constant"
	"go/types"
	"go/version"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// instrument adds the probes and the driver to the overlay, and returns the folder of package main.
// The libraries that the model imports get probes too, if that is asked for.
func (b *build) instrument(packages []*goload.Package, withLibraries bool) (string, error) {
	checker := b.tool.NewChecker(packages)
	checker.FakeImportC = true
	if err := b.checkVersion(checker, find(packages, instrument.Driver)); err != nil {
		return "", err
	}
	own := b.usersPackages(packages)
	picked, all := libraries(packages, own)
	if !withLibraries {
		all = all && len(picked) == 0
		picked = nil
	}
	program := &instrument.Program{Fset: checker.Fset, Info: checker.Info, Partial: !all, Tests: b.tests != nil}
	probed := slices.DeleteFunc(slices.Clone(packages), func(p *goload.Package) bool { return !picked[p.ImportPath] && !slices.Contains(own, p) })
	usesC := false // whose types are not known here, so that errors follow
	for _, p := range probed {
		usesC = usesC || len(p.CgoFiles) > 0
		if errs := checker.Check(p); errs != nil && (!usesC || len(p.Syntax) < len(p.GoFiles)+len(p.CgoFiles)) {
			return "", b.unreadable(errs[0])
		}
		program.Packages = append(program.Packages, &instrument.Package{Types: p.Types, Files: p.Syntax, Library: picked[p.ImportPath]})
	}

	result := instrument.Analyze(program)
	var source instrument.Source
	for i, pkg := range program.Packages {
		var err error
		if source, err = result.Rewrite(pkg, checker.Text); err != nil {
			return "", err
		}
		if err := b.overlay(probed[i], source); err != nil {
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
	return dir, b.tool.Replace(filepath.Join(dir, "main.go"), text)
}

// overlay shows the go command a package with its probes.
func (b *build) overlay(p *goload.Package, source instrument.Source) error {
	if len(source.Files) == 0 && source.Extra == nil {
		return nil
	}
	dir, err := b.writableDir(p)
	if err != nil {
		return err
	}
	for i, file := range p.Syntax {
		text, probed := source.Files[file]
		if !probed {
			text = p.Sources[i].Text
		}
		if text, pinned := pinEmbeds(p, file, text); probed || pinned {
			err = errors.Join(err, b.tool.Replace(filepath.Join(dir, filepath.Base(p.Sources[i].Path)), text))
		}
	}
	if source.Extra != nil {
		err = errors.Join(err, b.tool.Replace(b.extraPath(p, dir), source.Extra))
	}
	return err
}

// usersPackages returns the packages that are the user's own, which end with the model's. A
// vendored one counts if it builds charts.
func (b *build) usersPackages(packages []*goload.Package) []*goload.Package {
	var own []*goload.Package
	builders := map[string]bool{}
	for _, p := range packages {
		builds := slices.ContainsFunc(p.Imports, func(path string) bool { return instrument.Own(path) || builders[path] })
		switch {
		case !p.DepOnly && b.tests != nil: // an external test package may follow
			own = append(own, p)
		case !p.DepOnly && p.ImportPath != instrument.Driver:
			return append(own, p)
		case p.Standard || instrument.Own(p.ImportPath):
		case within(b.tool.GOMODCACHE, p.Dir), within(b.vendored, p.Dir) && !builds:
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
func (b *build) extraPath(p *goload.Package, dir string) string {
	if b.tests != nil && !p.DepOnly {
		return freePath(dir, "proviso_"+p.Name+"_probes", "_test.go")
	}
	return freePath(dir, "proviso", ".go")
}

// checkVersion checks that the model's Proviso has the probes that this one generates.
func (b *build) checkVersion(checker *goload.Checker, p *goload.Package) error {
	driver, err := checker.Import(instrument.Driver)
	if err != nil {
		return b.unreadable(err)
	}
	theirs := int64(0)
	if c, ok := driver.Scope().Lookup("ProbeVersion").(*types.Const); ok {
		theirs, _ = constant.Int64Val(c.Val())
	}
	switch {
	case theirs < audit.Version:
		return b.mismatch(p, "is too old for this command")
	case theirs > audit.Version:
		return b.mismatch(p, "is too new for this command")
	}
	return nil
}

// unreadable is the error for code that the compiler accepts and go/types does not.
func (b *build) unreadable(err error) error {
	if version.Compare(version.Lang(b.tool.GOVERSION), version.Lang(runtime.Version())) > 0 {
		return fmt.Errorf("this command was built with %s and cannot read a model that %s compiles; install it again with that version: %w", runtime.Version(), b.tool.GOVERSION, err)
	}
	return goload.Error(err.Error())
}

// freePath returns a path in dir that is not taken.
func freePath(dir, name, ext string) string {
	path := filepath.Join(dir, name+ext)
	for i := 2; exists(path); i++ {
		path = filepath.Join(dir, name+strconv.Itoa(i)+ext)
	}
	return path
}
