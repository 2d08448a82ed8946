package flow

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A linkage has the ways to a variable or a function that the type checker does not see.
type linkage struct {
	links    []link
	assembly map[string]bool // the names of Go that assembly code uses, in any package
	// others are the Go files of the module's further packages, which a program may link as well.
	others []string
	files  *token.FileSet
}

// A link is one side of a go:linkname directive.
type link struct {
	symbol   string // as in example.com/m.name
	remote   bool   // it is the second name of the directive
	imported bool   // it stands in the package, or in one that this imports
	pos      token.Pos
}

var assemblyName = regexp.MustCompile(`·([\pL\d_]+)`)

func (p *Package) findLinkage() *linkage {
	l := &linkage{assembly: map[string]bool{}, files: p.code.Fset}
	var foreign []string
	loaded := map[string]bool{}
	for _, pkg := range p.read {
		loaded[pkg.Dir] = true
		// The links of math/bits are to errors of the runtime, which never change.
		if !slices.Contains(readable, pkg.ImportPath) {
			foreign = append(foreign, pkg.OtherFiles()...)
			for _, file := range pkg.Syntax {
				l.addLinks(file, pkg.ImportPath)
			}
		}
	}
	for _, path := range moduleFiles(p.root.Module) {
		switch {
		case loaded[filepath.Dir(path)], strings.HasSuffix(path, "_test.go"):
		case filepath.Ext(path) == ".go":
			l.others = append(l.others, path)
		default:
			foreign = append(foreign, path)
		}
	}
	for file := range l.mentioning("//go:linkname") {
		l.addLinks(file, "")
	}
	for _, path := range foreign {
		if ext := filepath.Ext(path); ext == ".s" || ext == ".h" {
			text, _ := os.ReadFile(path) // what cannot be read cannot be linked
			for _, match := range assemblyName.FindAllSubmatch(text, -1) {
				l.assembly[string(match[1])] = true
			}
		}
	}
	return l
}

// moduleFiles lists the files of the user's own module, in the folders that ./... would visit.
func moduleFiles(m *goload.Module) (paths []string) {
	if m == nil || !m.Main {
		return nil
	}
	_ = fs.WalkDir(os.DirFS(m.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." { // what cannot be read cannot be linked
			return nil
		}
		name := entry.Name()
		ignored := name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor"
		if ignored && entry.IsDir() {
			return fs.SkipDir
		} else if !ignored && !entry.IsDir() {
			paths = append(paths, filepath.Join(m.Dir, path))
		}
		return nil
	})
	return paths
}

// mentioning yields the other files in which a word occurs.
func (l *linkage) mentioning(word string) iter.Seq[*ast.File] {
	return func(yield func(*ast.File) bool) {
		for _, path := range l.others {
			text, _ := os.ReadFile(path) // what cannot be read or parsed cannot be linked
			if !bytes.Contains(text, []byte(word)) {
				continue
			}
			file, err := parser.ParseFile(l.files, path, text, parser.SkipObjectResolution|parser.ParseComments)
			if err == nil && !yield(file) {
				return
			}
		}
	}
}

func (l *linkage) addLinks(file *ast.File, pkgPath string) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			words := strings.Fields(comment.Text)
			if len(words) < 2 || !strings.HasPrefix(words[0], "//go:linkname") {
				continue
			}
			l.links = append(l.links, link{symbol: pkgPath + "." + words[1], pos: comment.Pos()})
			if len(words) > 2 {
				remote, _ := url.PathUnescape(words[2]) // the linker spells yaml.v3 as yaml%2ev3, and has no other use for %
				l.links = append(l.links, link{symbol: remote, remote: true, imported: pkgPath != "", pos: comment.Pos()})
			}
		}
	}
}

// linked returns the place of a go:linkname directive that names a member of a package, if any.
func (l *linkage) linked(pkg *types.Package, name string) token.Pos {
	for _, link := range l.links {
		symbol := link.symbol + "." // the functions named init are init.0, init.1 and so on
		if strings.HasPrefix(symbol, pkg.Path()+"."+name+".") || pkg.Name() == "main" && strings.HasPrefix(symbol, "main."+name+".") {
			return link.pos
		}
	}
	return token.NoPos
}

// isNamed reports whether code may reach a member of a package without importing it.
func (l *linkage) isNamed(pkg *types.Package, name string) bool {
	name, _, _ = strings.Cut(name, "#")
	return l.assembly[name] || l.linked(pkg, name).IsValid()
}

// isAssignedElsewhere reports whether one of the other files may assign an exported variable.
func (l *linkage) isAssignedElsewhere(v types.Object) bool {
	imports := func(spec *ast.ImportSpec) bool {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		return path == v.Pkg().Path()
	}
	isVariable := func(e ast.Expr) bool {
		text := types.ExprString(ast.Unparen(e))
		return text == v.Name() || strings.HasSuffix(text, "."+v.Name())
	}
	for file := range l.mentioning(v.Name()) {
		if !slices.ContainsFunc(file.Imports, imports) {
			continue
		}
		for node := range ast.Preorder(file) {
			var targets []ast.Expr
			switch node := node.(type) {
			case *ast.AssignStmt:
				targets = node.Lhs
			case *ast.RangeStmt:
				targets = []ast.Expr{node.Key, node.Value}
			case *ast.UnaryExpr:
				targets = []ast.Expr{node.X}
			}
			if slices.ContainsFunc(targets, isVariable) {
				return true
			}
		}
	}
	return false
}
