package goload

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// A Package is what the two loaders, [Tool.List] and [Settings.Package], know of a Go package.
type Package struct {
	Listing
	// Sources are the files that are compiled. If there are none, [Checker.Check] reads them.
	Sources []Source

	// [Checker.Check] sets these.
	Syntax []*ast.File // for each of the sources
	Types  *types.Package
	Info   *types.Info
}

// A Listing has the fields of "go list" that are in use. The names of files are relative to Dir.
type Listing struct {
	ImportPath, Name, Dir string
	Standard, DepOnly     bool
	ForTest               string // only with -test
	Module                *Module
	Imports               []string
	ImportMap             map[string]string
	Error                 *struct{ Pos, Err string }

	Export          string   // only with -export
	CompiledGoFiles []string // only with -compiled

	GoFiles, CgoFiles, IgnoredGoFiles, TestGoFiles, XTestGoFiles []string

	SFiles, CFiles, CXXFiles, HFiles, MFiles, FFiles []string
	SwigFiles, SwigCXXFiles, SysoFiles, EmbedFiles   []string

	CgoCPPFLAGS, CgoCFLAGS, CgoCXXFLAGS, CgoLDFLAGS, CgoPkgConfig []string
	EmbedPatterns, TestEmbedPatterns, XTestEmbedPatterns          []string
}

// A Module is the one that provides a package.
type Module struct {
	Path, Version, Dir, GoVersion, GoMod string
	Main                                 bool
}

// A Source is a Go file and its text.
type Source struct {
	Path string
	Text []byte
}

// List returns the packages that match the arguments of "go list", and all that they import,
// each after its imports. One that cannot be loaded has an Error.
func (t *Tool) List(ctx context.Context, args ...string) ([]*Package, error) {
	var fields []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Listing]()) {
		fields = append(fields, field.Name)
	}
	out, _, err := t.Run(ctx, "list", slices.Concat([]string{"-e", "-deps", "-json=" + strings.Join(fields, ",")}, args)...)
	if err != nil {
		return nil, err
	}
	var packages []*Package
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := &Package{}
		if err := decoder.Decode(&p.Listing); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// Package returns the package in a folder of the settings' module, and runs no program. It finds only
// the paths, the module and the Go files. If there is an error, it still returns all that it has found.
func (s *Settings) Package(dir string) (*Package, error) {
	found, err := s.buildContext().ImportDir(dir, 0)
	p := &Package{Listing: Listing{
		ImportPath: "command-line-arguments", Name: found.Name, Dir: dir,
		GoFiles: found.GoFiles, CgoFiles: found.CgoFiles, IgnoredGoFiles: found.IgnoredGoFiles,
		TestGoFiles: found.TestGoFiles, XTestGoFiles: found.XTestGoFiles,
	}}
	if err == nil && p.GoFiles == nil && p.CgoFiles == nil {
		err = fmt.Errorf("%s has no Go files but tests", dir)
	}
	module, moduleErr := s.mainModule()
	if module != nil {
		p.Module = module
		p.ImportPath = path.Join(module.Path, filepath.ToSlash(strings.TrimPrefix(dir, module.Dir)))
	}
	return p, cmp.Or(moduleErr, err)
}

// Folder returns that of a package, if the package is the main module's. One below a go.mod of its own is not.
func (s *Settings) Folder(importPath string) (dir string, ok bool) {
	module, _ := s.mainModule() // Package reports any error
	if module == nil {
		return "", false
	}
	rest, ok := strings.CutPrefix(importPath+"/", module.Path+"/")
	dir = filepath.Join(module.Dir, rest)
	return dir, ok && Nearest(dir, "go.mod") == s.GOMOD
}

// Paths returns those of some of the package's files.
func (p *Package) Paths(names ...[]string) (paths []string) {
	for _, name := range slices.Concat(names...) {
		if !filepath.IsAbs(name) { // cgo's output is in Go's cache
			name = filepath.Join(p.Dir, name)
		}
		paths = append(paths, name)
	}
	return paths
}

// OtherFiles returns the paths of what is built besides Go: assembly, C, headers and objects.
func (p *Package) OtherFiles() []string {
	return p.Paths(p.SFiles, p.CFiles, p.CXXFiles, p.HFiles, p.MFiles, p.FFiles, p.SwigFiles, p.SwigCXXFiles, p.SysoFiles)
}

const parseMode = parser.ParseComments | parser.SkipObjectResolution

// Parse returns the syntax of a file, for those who need no types or positions. Like
// [parser.ParseFile], it may return a part of it together with an error.
func (s *Settings) Parse(path string) (*ast.File, error) {
	text, err := s.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return ParseSource(Source{path, text})
}

// ParseSource is like [Settings.Parse], for a file that has been read.
func ParseSource(s Source) (*ast.File, error) {
	return parser.ParseFile(token.NewFileSet(), s.Path, s.Text, parseMode)
}
