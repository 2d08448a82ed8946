package native

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// requiresProviso reports whether one of the main modules is Proviso, or requires it.
func (b *build) requiresProviso() bool {
	files, _ := b.tool.Modules()
	return slices.ContainsFunc(files, func(f *modfile.File) bool {
		return f.Module != nil && f.Module.Mod.Path == instrument.Module ||
			slices.ContainsFunc(f.Require, func(r *modfile.Require) bool { return r.Mod.Path == instrument.Module })
	})
}

// replaceVendored deals with a vendor folder, which lacks the driver since no
// file of the user's imports it. Proviso is taken from where it was vendored
// from. All other modules still come from the folder, by way of replace directives.
func (b *build) replaceVendored(packages []*goload.Package) error {
	b.tool.AddFlags("-mod=readonly")
	dirs := map[string]string{}
	for _, p := range packages {
		if m := p.Module; m != nil && m.Path != instrument.Module && within(b.vendored, p.Dir) && dirs[m.Path] == "" {
			dirs[m.Path] = filepath.Join(b.vendored, filepath.FromSlash(m.Path))
			text := fmt.Appendf(nil, "module %q\ngo %s\n", m.Path, cmp.Or(m.GoVersion, "1.16"))
			if err := b.tool.Replace(filepath.Join(dirs[m.Path], "go.mod"), text); err != nil {
				return err
			}
		}
	}
	return b.tool.ReplaceModules(dirs)
}
