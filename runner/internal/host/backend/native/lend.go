package native

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// The package of a real type does not import Proviso, and its go.mod, if it has one, does not require it.
// This file lends it the source that the command embeds, for one build, through the go command's -overlay.

// Source holds Proviso's go.mod and the packages that the driver links. While it is nil,
// only a module that requires Proviso can be built.
var Source fs.FS

// inventModule makes a module of a folder that is in none, and reports whether it could.
func (b *build) inventModule() bool {
	if Source == nil || b.tool.GO111MODULE == "off" || b.tool.GOWORK != "" || b.tool.Flags.Value("modfile") != "" {
		return false
	}
	b.tool.GOMOD = filepath.Join(b.tool.Dir, "go.mod")
	return b.tool.Replace(b.tool.GOMOD, fmt.Appendf(nil, "module model\ngo %s\n", strings.TrimPrefix(b.tool.Language(), "go"))) == nil
}

// borrows reports whether the listed packages are to be lent Proviso. One that imports it
// is not, since it would compile here and nowhere else.
func (b *build) borrows(packages []*goload.Package) bool {
	return Source != nil && !b.requiresProviso() && !slices.ContainsFunc(packages, func(p *goload.Package) bool {
		return slices.ContainsFunc(p.Imports, instrument.Own)
	})
}

// lend makes the go command see a go.mod that requires Proviso, and lists the packages again.
func (b *build) lend(ctx context.Context, packages []*goload.Package) ([]*goload.Package, error) {
	text, err := fs.ReadFile(Source, "go.mod")
	if err != nil {
		return nil, err
	}
	ours, err := modfile.ParseLax("go.mod", text, nil)
	if err != nil {
		return nil, err
	}
	needed := version.Lang("go" + ours.Go.Version)
	if version.Compare(b.tool.Language(), needed) < 0 {
		return nil, fmt.Errorf("%s: %w, and %s is too old to compile it", b.tool.Dir, ErrNoModule, b.tool.GOVERSION)
	}
	// Go wants the user's go line to be as late as Proviso's, but to raise it would change what their
	// loops mean. So the lent go.mod has no go line, and the compiler gets the version by a flag.
	b.tool.AddFlags("-gcflags=" + instrument.Module + "/...=-lang=" + needed)
	const generic = "go1.21" // has the probes' generics, and means what all earlier versions do
	for _, p := range packages {
		if p.Module != nil && !within(b.tool.GOMODCACHE, p.Dir) && version.Compare("go"+p.Module.GoVersion, generic) < 0 {
			b.tool.AddFlags("-gcflags=" + p.ImportPath + "=-lang=" + generic)
		}
	}

	// The folder is always the same, so that Go's own cache knows the packages.
	dir := filepath.Join(string(b.cache), "source")
	if err := errors.Join(b.overlaySource(dir), b.require(dir)); err != nil {
		return nil, err
	}
	return b.list(ctx, ".", instrument.Driver)
}

// overlaySource makes the go command see Proviso in a folder. The assembler needs the folders to be real.
func (b *build) overlaySource(dir string) error {
	return errors.Join(fs.WalkDir(Source, ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && e.Name() == "testdata": // of a checkout
			return fs.SkipDir
		case !compiled(name):
			return nil
		}
		text, err := fs.ReadFile(Source, name)
		if err != nil {
			return err
		}
		file := filepath.Join(dir, filepath.FromSlash(name))
		return errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), b.tool.Replace(file, text))
	}), b.tool.Replace(filepath.Join(dir, "go.mod"), []byte("module "+instrument.Module+"\n")))
}

// compiled reports whether a file of [Source] may be part of the driver.
func compiled(name string) bool {
	return path.Ext(name) == ".s" || path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go")
}

// require adds the Proviso in a folder to the model's go.mod, as the go command sees that by now.
func (b *build) require(dir string) error {
	return b.tool.EditModule(func(f *modfile.File) error {
		return errors.Join(f.AddRequire(instrument.Module, "v0.0.0"), f.AddReplace(instrument.Module, "", dir, ""))
	})
}
