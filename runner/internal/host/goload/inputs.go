package goload

import (
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// sourceExtensions are those of the files that the go command compiles.
var sourceExtensions = strings.Fields(".go .c .cc .cpp .cxx .m .h .hh .hpp .hxx .f .F .for .f90 .s .S .sx .swig .swigcxx .syso")

// SourceFiles returns the paths of the files in a folder that the go command may compile, with its tests.
func SourceFiles(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if slices.Contains(sourceExtensions, filepath.Ext(e.Name())) {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths, err
}

// Embedded returns the paths of the files that a go:embed pattern may match in a folder.
func Embedded(dir, pattern string) (paths []string) {
	root := os.DirFS(dir)
	matches, _ := fs.Glob(root, strings.TrimPrefix(pattern, "all:")) // the compiler reports a bad pattern
	for _, match := range matches {
		_ = fs.WalkDir(root, match, func(name string, e fs.DirEntry, err error) error {
			if err == nil && (e.Type().IsRegular() || name == match && !e.IsDir()) {
				paths = append(paths, filepath.Join(dir, name))
			}
			return nil
		})
	}
	return paths
}

// MayRead returns the files that building the package in a folder may read, under any tags, outside the
// standard library and the module cache. What cannot be read here is for the compiler to report.
func MayRead(dir string) (files []string) {
	modules := map[string]string{} // folders, by the prefix of their packages' paths
	if s, err := Read(dir, Options{}); err == nil {
		files = slices.AppendSeq([]string{s.ModFile(), SumFile(s.ModFile()), s.GOWORK, s.Flags.Value("overlay")}, maps.Values(s.overlay))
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
	dirs := []string{dir}
	for i := 0; i < len(dirs); i++ {
		sources, _ := SourceFiles(dirs[i])
		files = append(files, sources...)
		for _, name := range []string{"go.mod", "go.sum", "go.work", "go.work.sum"} {
			if path := filepath.Join(dirs[i], name); exists(path) {
				files = append(files, path)
			}
		}
		pkg, _ := anyTags.ImportDir(dirs[i], 0)
		for _, pattern := range pkg.EmbedPatterns {
			files = append(files, Embedded(dirs[i], pattern)...)
		}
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
