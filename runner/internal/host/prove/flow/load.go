package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
	"github.com/proviso-go/proviso/runner/internal/host/goload/typed"
)

// A Package is Go source that has been loaded, with all that it imports.
type Package struct {
	dir      string
	root     *packages.Package
	code     *ssa.Program
	sources  map[*types.Package]*packages.Package // those whose code is read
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
	library := filepath.Join(tool.GOROOT, "src") + string(filepath.Separator)
	isOutlined := func(folder string) bool {
		path, standard := strings.CutPrefix(folder, library)
		return standard && folder != tool.Dir && !slices.Contains(readable, filepath.ToSlash(path))
	}
	p := &Package{dir: tool.Dir, sources: map[*types.Package]*packages.Package{}, analyses: map[*ssa.Function]*analysis{}}
	patterns, err := tool.Patterns()
	if err != nil {
		return nil, err
	}
	loaded, err := typed.Load(ctx, tool, packages.Config{
		Mode: packages.LoadAllSyntax | packages.NeedModule,
		ParseFile: func(fset *token.FileSet, name string, source []byte) (*ast.File, error) {
			file, err := parser.ParseFile(fset, name, source, parser.SkipObjectResolution|parser.ParseComments)
			if err == nil && isOutlined(filepath.Dir(name)) {
				dropBodies(file)
			}
			return file, err
		},
	}, patterns...)
	if err != nil || len(loaded) != 1 {
		return nil, errors.Join(fmt.Errorf("cannot load the package in %s", dir), err, ctx.Err())
	}
	p.root, p.code = loaded[0], ssa.NewProgram(loaded[0].Fset, ssa.InstantiateGenerics|ssa.GlobalDebug)
	for pkg := range packages.Postorder(loaded) {
		switch {
		case pkg.Types == types.Unsafe || isOutlined(pkg.Dir):
			p.code.CreatePackage(pkg.Types, nil, nil, true)
		case len(pkg.Errors) > 0:
			return nil, pkg.Errors[0]
		default:
			goload.Link(pkg.Types, pkg.TypesInfo, linked)
			p.sources[pkg.Types] = pkg
			p.code.CreatePackage(pkg.Types, pkg.Syntax, pkg.TypesInfo, true)
		}
	}
	p.code.Build()
	p.survey = sync.OnceValue(p.newSurvey)
	return p, nil
}

func dropBodies(file *ast.File) {
	for _, d := range file.Decls {
		if f, ok := d.(*ast.FuncDecl); ok {
			f.Body = nil
		}
	}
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
	at := p.root.Fset.Position(pos)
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
