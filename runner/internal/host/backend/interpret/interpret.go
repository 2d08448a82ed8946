// Package interpret runs a model's package without a Go toolchain.
//
// It type-checks the source, adds the probes of the audit exactly as the native
// back end does, builds the SSA form, and has package lower run that under yaegi.
// The model's values have true Go types, so the rest of Proviso cannot tell them
// from compiled ones.
package interpret

import (
	"go/token"
	"go/types"
	"iter"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret/lower"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
	"github.com/proviso-go/proviso/statechart"
)

// Load initialises the package in dir, and returns the argument of driver.Main.
// If its code ever does what cannot be interpreted faithfully, refuse is called,
// and must end the process. A process can serve one model.
func Load(dir string, refuse func(error)) (map[string]any, error) {
	l, err := newImporter(dir)
	if err != nil {
		return nil, err
	}
	model, err := l.load(l.settings.Dir)
	if err != nil {
		return nil, err
	}
	if err := l.checkInitOrder(); err != nil {
		return nil, err
	}
	entry, err := l.addProbes(model)
	if err != nil {
		return nil, err
	}
	statechart.InterpretedStack = lower.Stack
	return l.run(model, entry, refuse)
}

// addProbes turns the user's packages into those that the native back end would compile. It returns the
// name of the function that calls the driver.
func (l *importer) addProbes(model *goload.Package) (entry string, err error) {
	program := &instrument.Program{Fset: l.Fset, Info: l.Info}
	for _, p := range l.own {
		program.Packages = append(program.Packages, &instrument.Package{Types: p.Types, Files: p.Syntax})
	}
	result := instrument.Analyze(program)
	for i, p := range l.own {
		source, err := result.Rewrite(program.Packages[i], l.Text)
		if err != nil {
			return "", err
		}
		for i, file := range p.Syntax {
			if text, ok := source.Files[file]; ok {
				p.Sources[i].Text = text
			}
		}
		if source.Extra != nil {
			p.Sources = append(p.Sources, goload.Source{Path: filepath.Join(p.Dir, "proviso.go"), Text: source.Extra})
		}
		entry = source.Entry
		delete(l.imported, p.ImportPath)
	}
	l.own = nil
	l.probed = true
	return entry, l.checkOwn(model)
}

func (l *importer) run(model *goload.Package, entry string, refuse func(error)) (map[string]any, error) {
	program := ssa.NewProgram(l.Fset, ssa.InstantiateGenerics|ssa.BuildSerially)
	for _, p := range l.imported {
		for _, file := range p.Syntax {
			countArrays(file, l.Info)
		}
		program.CreatePackage(p.Types, p.Syntax, p.Info, true)
	}
	program.Build()

	var roots []*ssa.Function
	for _, pkg := range initOrder(l.own) {
		roots = append(roots, program.Package(pkg).Func("init"))
	}
	roots = append(roots, program.Package(model.Types).Func(entry))
	source := lower.Source{
		SSA: program, Library: l.library, Files: map[*token.File]*lower.File{}, Refuse: refuse,
		Pure: []string{instrument.Driver, instrument.Module + "/statechart"},
	}
	for _, p := range l.own {
		for _, file := range p.Syntax[:len(p.GoFiles)] { // the user's, without the one that the probes add
			source.Files[l.Fset.File(file.FileStart)] = lower.NewFile(file, l.Info)
		}
	}
	lowered, err := lower.Lower(source, roots)
	if err != nil {
		return nil, err
	}
	pull := func(seq func(func(struct{}) bool)) (func() (struct{}, bool), func()) { return iter.Pull(seq) }
	lowered.Global(program.ImportedPackage("iter").Var("pull")).Elem().Set(reflect.ValueOf(pull))
	for _, root := range roots {
		lowered.Call(root)
	}
	return *lowered.Global(program.ImportedPackage(instrument.Driver).Var("served")).Interface().(*map[string]any), nil
}

// initOrder sorts packages as Go initialises them: the next is the first by path
// whose imports are done.
func initOrder(packages []*goload.Package) (order []*types.Package) {
	var left []*types.Package
	for _, pkg := range packages {
		left = append(left, pkg.Types)
	}
	slices.SortFunc(left, func(a, b *types.Package) int { return strings.Compare(a.Path(), b.Path()) })
	for len(left) > 0 {
		i := slices.IndexFunc(left, func(pkg *types.Package) bool {
			return !slices.ContainsFunc(pkg.Imports(), func(other *types.Package) bool { return slices.Contains(left, other) })
		})
		order = append(order, left[i])
		left = slices.Delete(left, i, i+1)
	}
	return order
}
