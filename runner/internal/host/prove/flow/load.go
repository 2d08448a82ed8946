package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A Package is Go source that has been loaded, with all that it imports.
type Package struct {
	dir      string
	root     *goload.Package
	read     []*goload.Package // those whose code is read, each after its imports
	sizes    types.Sizes
	code     *ssa.Program
	sources  map[*types.Package]*goload.Package // the same, by their types
	analyses map[*ssa.Function]*analysis
	survey   func() *survey
}

// A Function is one of a package's.
type Function struct {
	*Package
	ssa *ssa.Function
}

// readable lists the packages of the standard library whose code is read as a user's is.
var readable = []string{"cmp", "math/bits"}

// Load reads the package in a folder, which need not be in a module.
func Load(ctx context.Context, dir string) (*Package, error) {
	tool, err := goload.Open(ctx, dir, goload.Options{})
	if errors.Is(err, goload.ErrNoToolchain) {
		return nil, errors.New("reading Go functions needs the go command, and there is none on PATH")
	} else if err != nil {
		return nil, err
	}
	defer tool.Close()
	linked, err := tool.Flags.Linked()
	if err := cmp.Or(err, tool.CheckPlain()); err != nil {
		return nil, fmt.Errorf("%w; a proof reads only the source", err)
	}
	patterns, err := tool.Patterns()
	if err != nil {
		return nil, err
	}
	listed, err := tool.List(ctx, append([]string{"-compiled"}, patterns...)...)
	if err != nil || len(listed) == 0 {
		return nil, errors.Join(fmt.Errorf("cannot load the package in %s", dir), err)
	}
	checker := tool.NewChecker(listed)
	p := &Package{
		dir: tool.Dir, root: listed[len(listed)-1], sizes: checker.Sizes(),
		code:    ssa.NewProgram(checker.Fset, ssa.InstantiateGenerics|ssa.GlobalDebug),
		sources: map[*types.Package]*goload.Package{}, analyses: map[*ssa.Function]*analysis{},
	}
	for _, pkg := range listed {
		if pkg.Standard && pkg != p.root && !slices.Contains(readable, pkg.ImportPath) {
			declarations, err := checker.Import(pkg.ImportPath)
			if err != nil {
				return nil, err
			}
			p.code.CreatePackage(declarations, nil, nil, true)
			continue
		}
		if errs := checker.Check(pkg); errs != nil {
			return nil, errs[0]
		}
		pkg.Link(linked)
		p.read = append(p.read, pkg)
		p.sources[pkg.Types] = pkg
		p.code.CreatePackage(pkg.Types, pkg.Syntax, pkg.Info, true)
	}
	p.code.Build()
	p.survey = sync.OnceValue(p.newSurvey)
	return p, nil
}

// Function returns the one with a name.
func (p *Package) Function(name string) (*Function, error) {
	members := p.code.Package(p.root.Types)
	var names []string
	for _, name := range p.root.Types.Scope().Names() {
		if members.Func(name) != nil {
			names = append(names, name)
		}
	}
	switch {
	case name == "":
		return nil, fmt.Errorf("name the function as DIR:Func; %s has %s", p.dir, strings.Join(names, ", "))
	case strings.Contains(name, "."):
		return nil, fmt.Errorf("%s is not a function; for a method, write a function that calls it", name)
	case !slices.Contains(names, name):
		return nil, fmt.Errorf("%s has no function %s%s", p.dir, name, suggest.Hint(name, names))
	case members.Func(name).TypeParams().Len() > 0:
		return nil, fmt.Errorf("%s: %s is generic; write a function that calls it with the types that you mean", p.place(members.Func(name).Pos()), name)
	}
	return &Function{p, members.Func(name)}, nil
}

func (p *Package) place(pos token.Pos) string {
	at := p.code.Fset.Position(pos)
	return fmt.Sprintf("%s:%d", at.Filename, at.Line)
}

// IsPlain reports whether a folder has a function of this name that cannot be a model's, since
// it returns nothing or takes a function. It reads only the syntax, and so is quick.
func IsPlain(dir, name string) bool {
	settings, err := goload.Read(dir, goload.Options{})
	if err != nil {
		return false // whoever loads the package reports what is wrong with it
	}
	p, _ := settings.Package(settings.Dir)
	funcTypes := map[string]bool{}
	var signature *ast.FuncType
	for _, path := range p.Paths(p.GoFiles, p.CgoFiles) {
		syntax, err := settings.Parse(path)
		if err != nil {
			return false
		}
		for node := range ast.Preorder(syntax) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil && node.Name.Name == name {
					signature = node.Type
				}
			case *ast.TypeSpec:
				funcTypes[node.Name.Name] = hasFuncType(node.Type)
			}
		}
	}
	return signature != nil && (signature.Results.NumFields() == 0 || slices.ContainsFunc(signature.Params.List, func(f *ast.Field) bool {
		return hasFuncType(f.Type) || funcTypes[types.ExprString(f.Type)]
	}))
}

func hasFuncType(t ast.Expr) bool {
	for node := range ast.Preorder(t) {
		if _, ok := node.(*ast.FuncType); ok {
			return true
		}
	}
	return false
}
