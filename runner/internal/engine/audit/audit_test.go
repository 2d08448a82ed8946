package audit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/proviso-go/proviso/runner/internal/host/backend/native"
)

// quickFiles are the files of models that are compiled under -short.
var quickFiles = []string{"helpers.go", "hidden.go", "outside.go"}

func TestAudit(t *testing.T) {
	root := userModule(t)
	t.Setenv("PROVISO_CACHE", t.TempDir())
	dir := filepath.Join(root, "models")
	source, hidden, orders := randomModels()
	must(t, os.WriteFile(filepath.Join(dir, "random.go"), []byte(source), 0o666))
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	must(t, err)
	for _, path := range paths {
		if testing.Short() && !slices.Contains(quickFiles, filepath.Base(path)) {
			must(t, os.Remove(path))
		}
	}
	program, err := native.Build(t.Context(), dir)
	must(t, err)
	t.Run("models", func(t *testing.T) { testModels(t, program, dir) })
	if testing.Short() {
		return
	}
	t.Run("a hidden counter never holds", func(t *testing.T) { testHiddenCounters(t, program, source, hidden) })
	t.Run("an order is refused if it matters", func(t *testing.T) { testOrders(t, program, source, orders) })
	t.Run("probes change no behaviour", func(t *testing.T) { testSameOutput(t, filepath.Join(root, "gnarly")) })
}

// testSameOutput checks that the program in dir prints the same with probes as without.
func testSameOutput(t *testing.T, dir string) {
	plain := exec.Command("go", "run", ".")
	plain.Dir = dir
	want, err := plain.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, want)
	}
	program, err := native.Build(t.Context(), dir)
	must(t, err)
	if got, err := exec.Command(program, "Model").CombinedOutput(); err != nil || string(got) != string(want) {
		t.Errorf("got %v\n%s\nwant\n%s", err, got, want)
	}
}

// testModels runs each function in dir whose comment has lines of these forms:
//
//	want TEXT     the output contains TEXT, and begins with the first
//	with NAME     a listener to add
//	trusting PATH a package to vouch for
//
// The output must also name each line of the function that is marked "// here".
func testModels(t *testing.T, program, dir string) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	must(t, err)
	for _, path := range paths {
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, path, nil, parser.ParseComments)
		must(t, err)
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && strings.Contains(f.Doc.Text(), "want ") {
				t.Run(f.Name.Name, func(t *testing.T) { check(t, program, fset, file, f) })
			}
		}
	}
}

func check(t *testing.T, program string, fset *token.FileSet, file *ast.File, f *ast.FuncDecl) {
	args, wants, trusted := []string{f.Name.Name}, []string(nil), ""
	for line := range strings.SplitSeq(f.Doc.Text(), "\n") {
		if text, ok := strings.CutPrefix(line, "want "); ok {
			wants = append(wants, text)
		} else if name, ok := strings.CutPrefix(line, "with "); ok {
			args = append(args, name)
		} else if path, ok := strings.CutPrefix(line, "trusting "); ok {
			trusted = path
		}
	}
	for _, c := range file.Comments {
		if f.Pos() < c.Pos() && c.Pos() < f.End() && c.Text() == "here\n" {
			p := fset.Position(c.Pos())
			wants = append(wants, fmt.Sprintf("%s:%d", filepath.ToSlash(p.Filename), p.Line))
		}
	}
	cmd := exec.Command(program, args...)
	cmd.Env = append(cmd.Environ(), "TRUSTED="+trusted)
	text, err := cmd.CombinedOutput()
	out := string(text)
	if err != nil || !strings.HasPrefix(out, wants[0]) || strings.Contains(out, "\nerror:") {
		t.Fatalf("got %v\n%s\nwant it to begin with %q", err, out, wants[0])
	}
	for _, want := range wants[1:] {
		if !strings.Contains(out, want) {
			t.Errorf("got\n%s\nwant it to contain %q", out, want)
		}
	}
}

// userModule copies testdata, and points the user's module at this checkout, in which an overlay makes
// testdata/main.go the driver. So the packages below the driver come from Go's build cache.
func userModule(t *testing.T) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	repo, err := filepath.Abs("../../../..")
	must(t, err)
	must(t, os.CopyFS(root, os.DirFS("testdata")))

	driver := filepath.Join(repo, "runner/driver")
	files, err := filepath.Glob(filepath.Join(driver, "*.go"))
	must(t, err)
	replace := map[string]string{}
	for _, file := range files {
		if filepath.Base(file) != "probe.go" {
			replace[file] = ""
		}
	}
	replace[filepath.Join(driver, "main.go")] = filepath.Join(root, "main.go")
	replace[filepath.Join(repo, "go.mod")] = filepath.Join(root, "proviso.mod")
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	must(t, err)

	for path, text := range map[string]string{
		"overlay.json":    string(overlay),
		"proviso.mod":     "module github.com/proviso-go/proviso\ngo 1.25.0\n",
		"user/old/go.mod": "module example.com/old\ngo 1.12\n",
		"user/go.mod": `module example.com/user
go 1.25.0
require (
	example.com/old v0.0.0
	example.com/third v1.0.0
	github.com/proviso-go/proviso v0.0.0
)
replace example.com/old => ./old
replace github.com/proviso-go/proviso => ` + strconv.Quote(repo),
	} {
		must(t, os.WriteFile(filepath.Join(root, path), []byte(text), 0o666))
	}
	t.Setenv("GOFLAGS", "'-overlay="+filepath.Join(root, "overlay.json")+"'")
	download(t, root)
	return filepath.Join(root, "user")
}

// download gives the user's module a module cache of its own, which has testdata/third.
func download(t *testing.T, root string) {
	const goMod = "module example.com/third\ngo 1.18\n"
	third, proxy := filepath.Join(root, "third"), filepath.Join(root, "proxy")
	versions := filepath.Join(proxy, "example.com/third/@v")
	must(t, os.WriteFile(filepath.Join(third, "go.mod"), []byte(goMod), 0o666))
	var archive bytes.Buffer
	must(t, zip.CreateFromDir(&archive, module.Version{Path: "example.com/third", Version: "v1.0.0"}, third))
	must(t, os.MkdirAll(versions, 0o777))
	for name, text := range map[string]string{"v1.0.0.zip": archive.String(), "v1.0.0.mod": goMod, "v1.0.0.info": `{"Version":"v1.0.0"}`} {
		must(t, os.WriteFile(filepath.Join(versions, name), []byte(text), 0o666))
	}
	t.Setenv("GOMODCACHE", filepath.Join(root, "modcache"))
	cmd := exec.Command("go", "mod", "download", "-modcacherw", "example.com/third")
	cmd.Dir = filepath.Join(root, "user")
	cmd.Env = append(cmd.Environ(), "GOPROXY=file:///"+strings.TrimPrefix(filepath.ToSlash(proxy), "/"), "GOSUMDB=off")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
