package interpret

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A module is what "go build" would heed besides the model's source.
type module struct {
	settings              *goload.Settings
	root, name, goVersion string // empty if there is no go.mod
	linked                map[string]string
	nilPanics             bool // panic(nil) is recovered as nil, as it was before Go 1.21
}

// readModule also gives this process the GODEBUG settings that the compiled model would have.
func readModule(dir string) (m module, err error) {
	m.settings, err = goload.Ask(context.Background(), dir, goload.Options{})
	if err != nil { // a go command that is of no use is a reason to interpret
		m.settings, err = goload.Read(dir, goload.Options{})
	}
	if err != nil {
		return m, err
	}
	m.linked, err = m.settings.Flags.Linked()
	if err := cmp.Or(err, m.settings.CheckPlain()); err != nil {
		return m, fmt.Errorf("%w; the yaegi back end cannot heed that, so use vm.backend=native", err)
	}
	if m.settings.GOMOD != "" {
		file, err := m.settings.Module()
		if err != nil {
			return m, err
		}
		if file.Module == nil {
			return m, fmt.Errorf("%s has no module line", m.settings.ModFile())
		}
		m.root, m.name, m.goVersion = filepath.Dir(m.settings.GOMOD), file.Module.Mod.Path, goload.GoVersion(file.Go)
	}

	debug, err := m.settings.GODEBUG()
	if err != nil {
		return m, err
	}
	for setting := range strings.SplitSeq(os.Getenv("GODEBUG"), ",") {
		if key, value, ok := strings.Cut(setting, "="); ok {
			debug[key] = value
		}
	}
	m.nilPanics = debug["panicnil"] == "1"
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(debug)) {
		settings = append(settings, key+"="+debug[key])
	}
	return m, os.Setenv("GODEBUG", strings.Join(settings, ","))
}

// importPath returns that of the model's package.
func (m module) importPath() string {
	if m.root == "" {
		return "command-line-arguments"
	}
	return path.Join(m.name, filepath.ToSlash(strings.TrimPrefix(m.settings.Dir, m.root)))
}

// folder returns that of a package, if the package is the module's. One below a go.mod of its own is not.
func (m module) folder(importPath string) (dir string, ok bool) {
	rest, ok := strings.CutPrefix(importPath+"/", m.name+"/")
	dir = filepath.Join(m.root, rest)
	return dir, ok && m.root != "" && goload.Nearest(dir, "go.mod") == m.settings.GOMOD
}

// checkPanics refuses a panic whose value may be nil, where recover would return that: to the interpreter it would look like no panic.
func (l *loader) checkPanics(files []*ast.File) error {
	if !l.nilPanics {
		return nil
	}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			name, ok := ast.Unparen(call.Fun).(*ast.Ident)
			if !ok || l.info.Uses[name] != types.Universe.Lookup("panic") {
				continue
			}
			if value := l.info.Types[call.Args[0]]; value.IsNil() || types.IsInterface(value.Type) {
				return fmt.Errorf("%s: the yaegi back end cannot run a panic that may be nil under panicnil=1, which GODEBUG, a godebug line or a go line before 1.21 sets; use vm.backend=native", l.fset.Position(call.Pos()))
			}
		}
	}
	return nil
}
