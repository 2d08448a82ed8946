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
	"github.com/proviso-go/proviso/statechart"
)

// Load initialises the package in dir, and returns the argument of driver.Main.
// If its code ever does what cannot be interpreted faithfully, refuse is called,
// and must end the process. A process can serve one model.
func Load(dir string, refuse func(error)) (map[string]any, error) {
	plain, err := newLoader(dir)
	if err != nil {
		return nil, err
	}
	if _, err := plain.check(plain.path, plain.dir); err != nil {
		return nil, err
	}
	probed, entry, err := addProbes(plain)
	if err != nil {
		return nil, err
	}
	statechart.InterpretedStack = lower.Stack
	return run(probed, entry, refuse)
}

// addProbes returns the program as the native back end would compile it, and the
// name of the function that calls the driver.
func addProbes(plain *loader) (probed *loader, entry string, err error) {
	probed = plain.again()
	result := instrument.Analyze(&instrument.Program{Fset: plain.fset, Info: plain.info, Packages: plain.own})
	for _, pkg := range plain.own {
		source, err := result.Rewrite(pkg, plain.text)
		if err != nil {
			return nil, "", err
		}
		files := slices.Clone(plain.files[pkg.Types.Path()])
		for i, file := range pkg.Files {
			if text, ok := source.Files[file]; ok {
				files[i].text = text
			}
		}
		if source.Extra != nil {
			files = append(files, sourceFile{name: filepath.Join(filepath.Dir(files[0].name), "proviso.go"), text: source.Extra, generated: true})
		}
		probed.files[pkg.Types.Path()], entry = files, source.Entry
	}
	_, err = probed.check(plain.path, plain.dir)
	return probed, entry, err
}

func run(l *loader, entry string, refuse func(error)) (map[string]any, error) {
	program := ssa.NewProgram(l.fset, ssa.InstantiateGenerics|ssa.BuildSerially)
	for _, pkg := range l.checked {
		for _, file := range l.sources[pkg].files {
			countArrays(file, l.info)
		}
		program.CreatePackage(pkg, l.sources[pkg].files, l.sources[pkg].info, true)
	}
	program.Build()

	var roots []*ssa.Function
	for _, pkg := range initOrder(l.own) {
		roots = append(roots, program.Package(pkg).Func("init"))
	}
	roots = append(roots, program.ImportedPackage(l.path).Func(entry))
	source := lower.Source{
		SSA: program, Library: l.library, Files: map[*token.File]*lower.File{}, Refuse: refuse,
		Pure: []string{instrument.Driver, instrument.Module + "/statechart"},
	}
	for _, pkg := range l.own {
		for i, file := range pkg.Files {
			if !l.files[pkg.Types.Path()][i].generated {
				source.Files[l.fset.File(file.FileStart)] = lower.NewFile(file, l.info)
			}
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
func initOrder(packages []*instrument.Package) (order []*types.Package) {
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
