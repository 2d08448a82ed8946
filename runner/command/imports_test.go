package command_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers are the top-level folders of Go code. Each imports only itself and those before it.
var layers = []string{"vm", "statechart", "listeners", "assumptions", "runner", "examples"}

// engine is what a model's driver links. It is built in the user's module, whose go.sum may have
// no line for any other library.
var engine = []string{"vm", "statechart", "listeners", "assumptions", "runner/driver", "runner/internal/engine"}

// A sourcePackage is the files of a folder, for all systems at once, without its tests.
type sourcePackage struct {
	name, doc string
	imports   map[string]string // for each path, a file that imports it
}

// sourcePackages returns the packages below the root of the module, by folder.
func sourcePackages(t *testing.T) map[string]*sourcePackage {
	found := map[string]*sourcePackage{}
	must(t, fs.WalkDir(os.DirFS("../.."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		dir := path.Dir(name)
		switch {
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case dir == "." || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly|parser.ParseComments)
		if err != nil {
			return err
		}
		if found[dir] == nil {
			found[dir] = &sourcePackage{name: file.Name.Name, imports: map[string]string{}}
		}
		found[dir].doc += file.Doc.Text()
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			found[dir].imports[imported] = name
		}
		return nil
	}))
	if found["vm"] == nil {
		t.Fatal("the module's source was not found")
	}
	return found
}

// within returns the index of the folder that is dir or holds it, or -1.
func within(folders []string, dir string) int {
	return slices.IndexFunc(folders, func(folder string) bool { return strings.HasPrefix(dir+"/", folder+"/") })
}

// isStandard goes by the go command's rule: the first element of any other path has a dot.
func isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return importPath != "C" && !strings.Contains(first, ".")
}

func TestImportOrder(t *testing.T) {
	t.Parallel()
	for dir, p := range sourcePackages(t) {
		if within(layers, dir) < 0 {
			t.Errorf("%s is in none of the folders %v", dir, layers)
			continue
		}
		for imported, file := range p.imports {
			own, isOwn := strings.CutPrefix(imported, modulePath+"/")
			switch {
			case isOwn && within(layers, own) > within(layers, dir):
				t.Errorf("%s imports %s, against the order %v", file, own, layers)
			case within(engine, dir) >= 0 && !isStandard(imported) && (!isOwn || within(engine, own) < 0):
				t.Errorf("%s imports %s, but may use only the standard library and %v", file, imported, engine)
			}
		}
	}
}
