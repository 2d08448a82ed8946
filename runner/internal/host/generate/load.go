package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A Package is the one that a generated file joins.
type Package struct {
	Name string

	dir, path string
	declared  []string // by its other files
}

// PackageOf returns the package of a file that need not exist. If no name is given, it is
// that of the files beside it, or else comes from the folder's.
func PackageOf(file, name string) (Package, error) {
	p := Package{Name: name, dir: filepath.Dir(file)}
	settings, err := goload.Read(existing(p.dir), forAnyMachine)
	if err != nil {
		return p, err
	}
	missing := strings.TrimPrefix(p.dir, existing(p.dir))
	found, _ := settings.Package(filepath.Join(settings.Dir, missing)) // the compiler reports what is unfit
	for _, sibling := range found.Paths(found.GoFiles, found.CgoFiles, found.TestGoFiles, found.XTestGoFiles) {
		f, _ := settings.Parse(sibling)
		if f == nil || filepath.Base(sibling) == filepath.Base(file) {
			continue
		}
		if p.Name == "" && !strings.HasSuffix(f.Name.Name, "_test") {
			p.Name = f.Name.Name
		}
		if f.Name.Name == p.Name {
			p.declared = append(p.declared, declarations(f)...)
		}
	}
	p.Name = cmp.Or(p.Name, strings.ToLower(Camel(filepath.Base(p.dir), "")))
	if !token.IsIdentifier(p.Name) || p.Name == "_" {
		return p, fmt.Errorf("%q cannot name a Go package; give a name with --package", p.Name)
	}
	if found.Module != nil {
		p.path = found.ImportPath
	}
	if strings.HasSuffix(p.Name, "_test") {
		p.path += "_test"
	}
	return p, nil
}

// forAnyMachine heeds GOOS and GOARCH, since generated code is not run here.
var forAnyMachine = goload.Options{Cross: true}

// existing returns the nearest folder, at or above dir, that exists.
func existing(dir string) string {
	if _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir) {
		return existing(filepath.Dir(dir))
	}
	return dir
}

func declarations(f *ast.File) (declared []string) {
	ast.Inspect(f, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if n.Recv == nil {
				declared = append(declared, n.Name.Name)
			}
		case *ast.TypeSpec:
			declared = append(declared, n.Name.Name)
		case *ast.ValueSpec:
			for _, name := range n.Names {
				declared = append(declared, name.Name)
			}
		}
		return false
	})
	return declared
}

// A Type is a real type.
type Type struct {
	obj *types.TypeName
	// usage is the syntax of its package, with the tests and examples.
	usage []*ast.File
	// modules are the go.mod files of the main modules that can import it. A standard type needs none.
	modules []string
	// work is their go.work file, if any.
	work string
}

// Name returns the type's name without its package.
func (t *Type) Name() string { return t.obj.Name() }

func (t *Type) String() string { return t.obj.Pkg().Name() + "." + t.obj.Name() }

// LoadType finds archive/tar.Writer or ./store.File as the package would, or File among its own.
// The type's package may have errors, as it does while it lacks the file that is being generated.
func (p Package) LoadType(ctx context.Context, spec string) (*Type, error) {
	t, err := p.loadType(ctx, spec)
	if err == nil && newImports(p).hidden(t.obj.Type()) != nil {
		return nil, fmt.Errorf("package %s cannot refer to %s; write the file into the folder of that type", p.Name, t)
	}
	return t, err
}

func (p Package) loadType(ctx context.Context, spec string) (*Type, error) {
	pattern := p.dir
	name := strings.TrimPrefix(spec, "*")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		if qualifier := name[:dot]; qualifier != p.Name && qualifier != "" {
			pattern = qualifier
		}
		name = name[dot+1:]
	}
	if !token.IsIdentifier(name) {
		return nil, fmt.Errorf("%q is not a type such as archive/tar.Writer, ./store.File or File", spec)
	}
	if build.IsLocalImport(pattern) {
		var err error
		if pattern, err = filepath.Abs(pattern); err != nil {
			return nil, err
		}
	}
	tool, err := goload.Open(ctx, existing(p.dir), forAnyMachine)
	if errors.Is(err, goload.ErrNoToolchain) {
		return nil, fmt.Errorf("there is no go command on PATH to read the type %s; install Go from https://go.dev/dl/", spec)
	} else if err != nil {
		return nil, fmt.Errorf("cannot load the package of %s: %w", spec, err)
	}
	defer tool.Close()
	listed, err := tool.List(ctx, "-export", "-compiled", "--", pattern)
	if err != nil {
		return nil, fmt.Errorf("cannot load the package of %s: %w", spec, err)
	}
	named := slices.DeleteFunc(slices.Clone(listed), func(p *goload.Package) bool { return p.DepOnly })
	switch {
	case len(named) == 0:
		return nil, fmt.Errorf("the go command finds no package for %s; it must be in a module, which \"go mod init NAME\" makes", spec)
	case len(named) > 1:
		return nil, fmt.Errorf("%s names %d packages, and must name one", spec, len(named))
	}
	errs := tool.NewChecker(listed).Check(named[0]) // its export data would lack the unexported types
	scope := named[0].Types.Scope()
	obj, ok := scope.Lookup(name).(*types.TypeName)
	switch {
	case !ok && errs != nil:
		return nil, fmt.Errorf("cannot load %s; name a type by its import path, as in archive/tar.Writer: %w", spec, errs[0])
	case !ok:
		return nil, fmt.Errorf("package %s has no type %s%s", named[0].ImportPath, name, suggest.Hint(name, scope.Names()))
	}
	if generic, ok := obj.Type().(interface{ TypeParams() *types.TypeParamList }); ok && generic.TypeParams().Len() > 0 {
		return nil, fmt.Errorf("%s is generic; declare an alias for one instance, as in type Ints = %s[int], and name that", spec, name)
	}
	switch u := obj.Type().Underlying().(type) {
	case *types.Interface:
		if !u.IsMethodSet() {
			return nil, fmt.Errorf("%s is a constraint; name a type that meets it", spec)
		}
	case *types.Pointer:
		return nil, fmt.Errorf("%s is a pointer; name the type that it points to", spec)
	}
	t, own := &Type{obj: obj, work: tool.GOWORK}, named[0]
	for _, path := range own.Paths(own.GoFiles, own.TestGoFiles, own.XTestGoFiles) {
		if file, err := tool.Parse(path); err == nil {
			t.usage = append(t.usage, file)
		}
	}
	for _, p := range listed {
		if !own.Standard && p.Module != nil && p.Module.Main && !slices.Contains(t.modules, p.Module.GoMod) {
			t.modules = append(t.modules, p.Module.GoMod)
		}
	}
	if !own.Standard && tool.GOMOD != "" && !slices.Contains(t.modules, tool.GOMOD) {
		t.modules = append(t.modules, tool.GOMOD)
	}
	for _, m := range t.methods() {
		if strings.Contains(m.Type().String(), "invalid type") && errs != nil {
			return nil, errs[0]
		}
	}
	return t, nil
}

// held returns the type by which an object is passed: a pointer, unless it is an interface.
func (t *Type) held() types.Type {
	if types.IsInterface(t.obj.Type()) {
		return t.obj.Type()
	}
	return types.NewPointer(t.obj.Type())
}

// methods returns the exported ones, by name.
func (t *Type) methods() (list []*types.Func) {
	for sel := range types.NewMethodSet(t.held()).Methods() {
		if sel.Obj().Exported() {
			list = append(list, sel.Obj().(*types.Func))
		}
	}
	return list
}

var errorType = types.Universe.Lookup("error").Type()

// returnsError reports whether a function's last result is an error.
func returnsError(sig *types.Signature) bool {
	n := sig.Results().Len()
	return n > 0 && types.Identical(sig.Results().At(n-1).Type(), errorType)
}
