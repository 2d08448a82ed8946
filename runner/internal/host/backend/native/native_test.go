package native

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

type files = map[string]string

// model returns a package whose program prints a value and the place of its file
// instead of serving a job.
func model(name, imports, value string) string {
	return fmt.Sprintf(`package %s

import ("fmt"; "os"; "runtime"; sc "github.com/proviso-go/proviso/statechart"; %s)

func unexported(n int) *sc.Chart { return sc.New("m").Invariant("i", func() bool { n++; return true }) }

func init() { _, file, line, _ := runtime.Caller(0); fmt.Print(%s, " ", file, ":", line); os.Exit(0) }
`, name, imports, value)
}

// repo is found before any test changes the working directory.
var repo, _ = filepath.Abs("../../../../..")

func goMod(rest string) string {
	return fmt.Sprintf("module example.com/user\n\ngo 1.25.0\n\nrequire github.com/proviso-go/proviso v0.0.0\n\nreplace github.com/proviso-go/proviso => %q\n%s", repo, rest)
}

const needsDep = "require example.com/dep v0.0.0\nreplace example.com/dep => ./dep\n"

func dep(value string) string { return fmt.Sprintf("package dep\n\nconst Value = %q\n", value) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// slow skips a test under -short. Most of these link a program, which takes a second.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
}

// tree writes files to a new folder, and gives the test a cache of its own and no network.
func tree(t *testing.T, content files) string {
	t.Setenv("PROVISO_CACHE", t.TempDir())
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOFLAGS", "")
	t.Setenv("GOWORK", "")
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	root = filepath.Join(root, "my models")
	write(t, root, content)
	return root
}

func write(t *testing.T, root string, content files) {
	for name, text := range content {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(text), 0o666))
	}
}

func snapshot(t *testing.T, root string) files {
	content := files{}
	must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // a folder counts by its name
		content[path] = string(text)
		return err
	}))
	return content
}

func goIn(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// run builds the model in dir, and returns what its program prints.
func run(t *testing.T, dir string) string {
	t.Helper()
	program, err := Build(t.Context(), dir)
	must(t, err)
	out, err := exec.Command(program).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func needsCgo(t *testing.T, root string) {
	if out, _ := goIn(root, "env", "CGO_ENABLED"); out != "1" && os.Getenv("CI") != "true" {
		t.Skip("there is no C compiler")
	}
}

func TestLayouts(t *testing.T) {
	slow(t)
	vendor := func(args ...string) func(*testing.T, string) {
		return func(t *testing.T, root string) {
			if out, err := goIn(root, args...); err != nil {
				t.Fatal(out)
			}
			write(t, root, files{"vendor/example.com/dep/dep.go": dep("right")})
		}
	}
	for _, test := range []struct {
		name    string
		files   files
		dir     string // of the model, whose file is m.go
		env     files
		prepare func(t *testing.T, root string)
	}{{
		name: "internal package, and flags that would get in the way",
		files: files{
			"go.mod":                  goMod(""),
			"a/internal/m/m.go":       "\ufeff" + strings.ReplaceAll(model("m", "", "value"), "\n", "\r\n"),
			"a/internal/m/on.go":      "//go:build special\n\npackage m\n\nconst value = `right`\n",
			"a/internal/m/proviso.go": "package m\n\nvar proviso, RunProviso, any, new int\n\ntype L struct{}\n\nfunc (L) Keep() {}\n",
			"a/internal/m/proviso/x":  "",
		},
		dir: "a/internal/m",
		env: files{"GOFLAGS": "-mod=mod -trimpath -cover -tags=special", "GOOS": "plan9", "GOARCH": "arm"},
	}, {
		name:  "package main",
		files: files{"go.mod": goMod(""), "m.go": model("main", "", `"right"`) + "func main() {}\n\nvar _ = main\n"},
	}, {
		name: "workspace",
		files: files{
			"go.work":  fmt.Sprintf("go 1.25.0\nuse ./m\nuse %q\nreplace example.com/dep => ./dep\n", repo),
			"m/go.mod": "module example.com/user\ngo 1.25.0\nrequire example.com/dep v0.0.0\n", "m/m.go": model("m", `"example.com/dep"`, "dep.Value"),
			"dep/go.mod": "module example.com/dep\n", "dep/dep.go": dep("right"),
		},
		dir: "m",
	}, {
		name: "vendor folder",
		files: files{
			"go.mod": goMod(needsDep), "m.go": model("m", `"example.com/dep"`, "dep.Value"),
			"dep/go.mod": "module example.com/dep\n", "dep/dep.go": dep("not the vendored one"),
		},
		prepare: vendor("mod", "vendor"),
	}, {
		name: "workspace with a vendor folder",
		files: files{
			"go.work": "go 1.25.0\nuse .\n", "go.mod": goMod(needsDep), "m.go": model("m", `"example.com/dep"`, "dep.Value"),
			"dep/go.mod": "module example.com/dep\n", "dep/dep.go": dep("not the vendored one"),
		},
		prepare: vendor("work", "vendor"),
	}, {
		name: "cgo",
		files: files{"go.mod": goMod(""), "m.go": model("m", "", "value()"), "c.go": `package m

// static void set(int *p) { *p = 1; }
import "C"
import sc "github.com/proviso-go/proviso/statechart"

type pair struct{ n C.int; next *pair }

func value() string { p := &pair{next: new(pair)}; set(p); return []string{"wrong", "right"}[p.n] }

func set(p *pair) { C.set(&p.n) }

func System() *sc.System {
	var n C.int
	p := new(pair)
	return sc.Compose(sc.New("m").Data(&n).Invariant("i", func() bool { set(p); C.set(&n); return p.next.n > n }))
}
`},
		prepare: needsCgo,
	}} {
		t.Run(test.name, func(t *testing.T) {
			root := tree(t, test.files)
			if test.prepare != nil {
				test.prepare(t, root)
			}
			for name, value := range test.env {
				t.Setenv(name, value)
			}
			dir := filepath.Join(root, test.dir)
			if !exists(filepath.Join(dir, "go.mod")) { // a link from outside leads to its module
				dir = filepath.Join(t.TempDir(), "link")
				must(t, os.Symlink(filepath.Join(root, test.dir), dir))
			}
			before := snapshot(t, root)
			if got, want := run(t, dir), "right "+filepath.Join(root, test.dir, "m.go")+":7"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			if !maps.Equal(before, snapshot(t, root)) {
				t.Error("the user's files have changed")
			}
		})
	}
}

// publish makes the packages that a driver needs into a release on a proxy of the test's own.
func publish(t *testing.T) {
	list, err := goIn(repo, "list", "-deps", "-f", "{{if .Module}}{{.Dir}}{{end}}", "./runner/driver")
	must(t, err)
	var archive bytes.Buffer
	z := zip.NewWriter(&archive)
	add := func(name string, text []byte) {
		w, err := z.Create(instrument.Module + "@v0.1.0/" + filepath.ToSlash(name))
		must(t, err)
		_, err = w.Write(text)
		must(t, err)
	}
	const mod = "module " + instrument.Module + "\n\ngo 1.25.0\n"
	add("go.mod", []byte(mod))
	for dir := range strings.Lines(list) {
		paths, _ := filepath.Glob(filepath.Join(strings.TrimSpace(dir), "*.*"))
		for _, path := range paths {
			if name, ok := strings.CutPrefix(path, repo); ok && !strings.HasSuffix(name, "_test.go") {
				text, err := os.ReadFile(path)
				must(t, err)
				add(name[1:], text)
			}
		}
	}
	must(t, z.Close())
	proxy := t.TempDir()
	write(t, filepath.Join(proxy, instrument.Module, "@v"), files{
		"list": "v0.1.0", "v0.1.0.info": `{"Version": "v0.1.0"}`, "v0.1.0.mod": mod, "v0.1.0.zip": archive.String(),
	})
	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(proxy))
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOFLAGS", "-modcacherw")
}

func TestReleaseInTheModuleCache(t *testing.T) {
	slow(t)
	root := tree(t, files{"go.mod": "module example.com/user\n\ngo 1.25.0\n", "m.go": model("m", "", `"right"`)})
	publish(t)
	for _, args := range [][]string{{"mod", "tidy"}, {"work", "init", "."}, {"work", "vendor"}} {
		if out, err := goIn(root, args...); err != nil {
			t.Fatal(out)
		}
		if args[0] == "work" { // the go command would like to write these sums to go.work.sum
			must(t, errors.Join(os.RemoveAll(filepath.Join(root, "go.sum")), os.RemoveAll(filepath.Join(root, "go.work.sum"))))
		}
		before := snapshot(t, root)
		if got := run(t, root); !strings.HasPrefix(got, "right") || !maps.Equal(before, snapshot(t, root)) {
			t.Errorf("after go %s: got %q, or the user's files have changed", args, got)
		}
	}
}

func TestModelInThisRepository(t *testing.T) {
	slow(t)
	t.Setenv("PROVISO_CACHE", t.TempDir())
	if got := run(t, "testdata/inrepo"); got != "in the repository" {
		t.Errorf("got %q", got)
	}
}

func TestCompileErrorsAreThoseOfGoBuild(t *testing.T) {
	slow(t)
	for name, content := range map[string]files{
		"type":       {"m/m.go": model("m", "", `1 + ""`)},
		"syntax":     {"m/m.go": model("m", "", `1 +`)},
		"import":     {"m/m.go": model("m", `"example.com/user/none"`, "none.X")},
		"dependency": {"m/m.go": model("m", `"example.com/user/d"`, "d.X"), "d/d.go": "package d\n\nvar X = y\n"},
		"no files":   {"m/notes.txt": ""},
		"go.mod":     {"m/m.go": model("m", "", "1"), "go.mod": goMod("nonsense\n")},
	} {
		t.Run(name, func(t *testing.T) {
			root := tree(t, files{"go.mod": goMod("")})
			write(t, root, content)
			t.Chdir(root)
			want, _ := goIn(root, "build", "./m")
			_, err := Build(t.Context(), "m")
			if !errors.As(err, new(*CompileError)) || err.Error() != want {
				t.Errorf("got\n%v\nwant\n%s", err, want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	pinned := func(driver string) files {
		content := files{
			"m.go":                 "package m\n\nimport _ \"github.com/proviso-go/proviso/statechart\"\n",
			"go.mod":               "module m\ngo 1.25.0\nrequire github.com/proviso-go/proviso v0.0.1\nreplace github.com/proviso-go/proviso => ./p\n",
			"p/go.mod":             "module github.com/proviso-go/proviso\n",
			"p/statechart/code.go": "package statechart\n",
		}
		if driver != "" {
			content["p/runner/driver/code.go"] = "package driver\n" + driver
		}
		return content
	}
	for _, test := range []struct {
		name  string
		files files
		dir   string
		env   files
		is    error
		text  string
	}{
		{name: "no go", files: pinned(""), env: files{"PATH": ""}, is: goload.ErrNoToolchain, text: "install Go"},
		{name: "no go.mod", files: files{"m.go": model("m", "", "1")}, is: ErrNoModule, text: "go mod init"},
		{name: "not required", files: files{"m.go": model("m", "", "1"), "go.mod": "module m\ngo 1.25.0\n"}, is: ErrNoModule, text: "go get"},
		{name: "no folder", files: pinned(""), dir: "none", text: "there is no folder"},
		{name: "a file", files: pinned(""), dir: "m.go", text: "is a file"},
		{name: "no overlay", files: pinned(""), env: files{"GOFLAGS": "-overlay=x.json"}, text: "-overlay: open"},
		{name: "no driver", files: pinned(""), text: "v0.0.1, which is too old"},
		{name: "no probes", files: pinned("func Main(map[string]interface{}) {}"), text: "too old for this command"},
		{name: "later probes", files: pinned("const ProbeVersion = 1000"), text: "too new for this command"},
		{name: "our own mistake", files: pinned(fmt.Sprint("const ProbeVersion = ", audit.Version)), text: "a bug in Proviso"},
	} {
		t.Run(test.name, func(t *testing.T) {
			root := tree(t, test.files)
			for name, value := range test.env {
				t.Setenv(name, value)
			}
			_, err := Build(t.Context(), filepath.Join(root, test.dir))
			if err == nil || !strings.Contains(err.Error(), test.text) || test.is != nil && !errors.Is(err, test.is) {
				t.Errorf("got %v, want %v with %q", err, test.is, test.text)
			}
		})
	}
}
