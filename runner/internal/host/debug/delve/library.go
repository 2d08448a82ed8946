//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"path"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/proc"
)

// A library tells the standard library from the rest of a program.
type library struct {
	// root is the folder of its source, or "." under -trimpath, where files go by import paths.
	root    string
	modules []string // of the rest
}

func libraryOf(bi *proc.BinaryInfo, build *debug.BuildInfo) (l library) {
	for _, fn := range bi.LookupFunc()["runtime.main"] {
		file, _ := bi.EntryLineForFunc(fn)
		l.root = path.Dir(path.Dir(file))
	}
	l.modules = []string{"main", "command-line-arguments", build.Main.Path}
	for _, module := range build.Deps {
		l.modules = append(l.modules, module.Path)
	}
	return l
}

func (l library) has(at proc.Location) bool {
	if l.root != "." && at.File != generatedFile {
		return strings.HasPrefix(at.File, l.root+"/")
	}
	return l.hasPackage(at.Fn.PackageName())
}

// hasPackage goes by an import path. That of a module need not have a dot, as in "module myapp".
func (l library) hasPackage(pkg string) bool {
	top, _, _ := strings.Cut(strings.ReplaceAll(pkg, "%2e", "."), "/")
	tested := strings.TrimSuffix(pkg, "_test") + "/"
	return !strings.Contains(top, ".") && !slices.ContainsFunc(l.modules, func(module string) bool { return strings.HasPrefix(tested, module+"/") })
}
