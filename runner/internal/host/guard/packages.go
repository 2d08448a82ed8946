package guard

import (
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// Model is like [Guard.Input], but also takes the folder of a Go package.
func (g *Guard) Model(role, path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return g.Input(role, path)
	}
	g.packages = append(g.packages, path)
	if slices.ContainsFunc(g.outputs, func(out file) bool { return out.info != nil }) {
		return g.listPackages()
	}
	return nil
}

// listPackages adds what the packages are built from. That takes time, and so is put off until
// some output would replace a file.
func (g *Guard) listPackages() error {
	dirs := g.packages
	g.packages = nil
	for _, dir := range dirs {
		for _, path := range buildFiles(dir) {
			if err := g.Input("a file of the model's package", path); err != nil {
				return err
			}
		}
	}
	return nil
}

// buildFiles returns the files that building a package may read, under any tags, outside the
// standard library and the module cache. What cannot be read here is for the compiler to report.
func buildFiles(dir string) (files []string) {
	modules := map[string]string{} // folders, by the prefix of their packages' paths
	if s, err := goload.Read(dir, goload.Options{}); err == nil {
		files = slices.AppendSeq([]string{s.ModFile(), goload.SumFile(s.ModFile()), s.GOWORK, s.Flags.Value("overlay")}, maps.Values(s.Overlay()))
		if vendor, used := s.Vendor(); used {
			modules[""] = vendor
		}
		_, roots := s.Modules()
		for _, root := range roots {
			goMod, _ := os.ReadFile(filepath.Join(root, "go.mod"))
			modules[modfile.ModulePath(goMod)+"/"] = root
		}
	}
	anyTags := build.Default
	anyTags.UseAllFiles = true
	for dirs, i := []string{dir}, 0; i < len(dirs); i++ {
		pkg, _ := anyTags.ImportDir(dirs[i], 0)
		files = append(files, packageFiles(dirs[i], pkg.EmbedPatterns)...)
		for _, imported := range pkg.Imports {
			for prefix, root := range modules {
				rest, inside := strings.CutPrefix(imported+"/", prefix)
				if next := filepath.Join(root, rest); inside && !slices.Contains(dirs, next) {
					dirs = append(dirs, next)
				}
			}
		}
	}
	return files
}

// packageFiles returns the source in a folder, and what the patterns embed.
func packageFiles(dir string, patterns []string) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if isSource(entry.Name()) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	root := os.DirFS(dir)
	for _, pattern := range patterns {
		matches, _ := fs.Glob(root, strings.TrimPrefix(pattern, "all:"))
		for _, match := range matches {
			_ = fs.WalkDir(root, match, func(name string, _ fs.DirEntry, _ error) error {
				files = append(files, filepath.Join(dir, name))
				return nil
			})
		}
	}
	return files
}
