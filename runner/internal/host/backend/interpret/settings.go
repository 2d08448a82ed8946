package interpret

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// readSettings returns what "go build" would heed in a folder, if the interpreter can heed it too.
func readSettings(dir string) (settings *goload.Settings, linked map[string]string, err error) {
	settings, err = goload.Ask(context.Background(), dir, goload.Options{})
	if err != nil { // a go command that is of no use is a reason to interpret
		settings, err = goload.Read(dir, goload.Options{})
	}
	if err != nil {
		return nil, nil, err
	}
	linked, err = settings.Flags.Linked()
	if err := cmp.Or(err, settings.CheckPlain()); err != nil {
		return nil, nil, fmt.Errorf("%w; the yaegi back end cannot heed that, so use vm.backend=native", err)
	}
	return settings, linked, nil
}

// setGODEBUG gives this process the GODEBUG settings that the compiled model would have, and returns them.
func setGODEBUG(settings *goload.Settings) (map[string]string, error) {
	debug, err := settings.GODEBUG()
	if err != nil {
		return nil, err
	}
	for setting := range strings.SplitSeq(os.Getenv("GODEBUG"), ",") {
		if key, value, ok := strings.Cut(setting, "="); ok {
			debug[key] = value
		}
	}
	var list []string
	for _, key := range slices.Sorted(maps.Keys(debug)) {
		list = append(list, key+"="+debug[key])
	}
	return debug, os.Setenv("GODEBUG", strings.Join(list, ","))
}

// checkPanics refuses a panic whose value may be nil, where recover would return that: to the interpreter it would look like no panic.
func (l *importer) checkPanics(files []*ast.File) error {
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
			if !ok || l.Info.Uses[name] != types.Universe.Lookup("panic") {
				continue
			}
			if value := l.Info.Types[call.Args[0]]; value.IsNil() || types.IsInterface(value.Type) {
				return fmt.Errorf("%s: the yaegi back end cannot run a panic that may be nil under panicnil=1, which GODEBUG, a godebug line or a go line before 1.21 sets; use vm.backend=native", l.Fset.Position(call.Pos()))
			}
		}
	}
	return nil
}
