package native

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// This file gives probes to other people's packages, so that a model may call them and still hold.

// mostLibrarySource bounds the bytes of source that are read for this. A call into a library
// beyond it makes the result incomplete.
const mostLibrarySource = 8 << 20

// libraries returns the import paths of the packages that the user's own import, each with all
// that it imports in turn. Small ones come first, as far as the bound allows.
func libraries(packages, own []*goload.Package) (picked map[string]bool, all bool) {
	sizes := map[string]int64{}
	byPath := map[string]*goload.Package{}
	for _, p := range packages {
		if !p.Standard && !instrument.Own(p.ImportPath) && !audit.Logs(p.ImportPath) && !slices.Contains(own, p) {
			byPath[p.ImportPath] = p
		}
	}
	var visit func(path string, closure map[string]bool)
	visit = func(path string, closure map[string]bool) {
		p := byPath[path]
		if p == nil || closure[path] {
			return
		}
		closure[path] = true
		if _, ok := sizes[path]; !ok {
			sizes[path] = sourceSize(p)
		}
		for _, imported := range p.Imports {
			visit(imported, closure)
		}
	}
	var closures []map[string]bool
	for _, p := range own {
		for _, path := range p.Imports {
			if byPath[path] != nil {
				closures = append(closures, map[string]bool{})
				visit(path, closures[len(closures)-1])
			}
		}
	}
	size := func(closure map[string]bool) (sum int64) {
		for path := range closure {
			sum += sizes[path]
		}
		return sum
	}
	slices.SortStableFunc(closures, func(a, b map[string]bool) int { return cmp.Compare(size(a), size(b)) })
	picked = map[string]bool{}
	for _, closure := range closures {
		maps.Copy(closure, picked)
		if size(closure) <= mostLibrarySource {
			picked = closure
		}
	}
	return picked, len(picked) == len(sizes)
}

func sourceSize(p *goload.Package) (sum int64) {
	for _, name := range p.GoFiles {
		if info, err := os.Stat(filepath.Join(p.Dir, name)); err == nil { // reading it will tell of any error
			sum += info.Size()
		}
	}
	return sum
}

// writableDir returns a folder in which the overlay can replace a package's files. The go command
// allows none in its module cache, so it is shown a copy of such a module.
func (b *build) writableDir(p *goload.Package) (string, error) {
	m := p.Module
	if !within(b.tool.GOMODCACHE, p.Dir) {
		return p.Dir, nil
	}
	name, err := filepath.Rel(b.tool.GOMODCACHE, m.Dir)
	if err != nil {
		return "", err
	}
	root, err := b.cache.folder(name, func(dir string) error {
		text, err := os.ReadFile(m.GoMod) // an old module has none of its own
		return errors.Join(err, os.CopyFS(dir, os.DirFS(m.Dir)), os.WriteFile(filepath.Join(dir, "go.mod"), text, 0o666))
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(root, p.Dir[len(m.Dir):]), b.tool.ReplaceModules(map[string]string{m.Path: root})
}
