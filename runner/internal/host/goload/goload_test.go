package goload_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

type files = map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree writes files to a new folder, which becomes the working directory. The file "env" is that of go env -w.
func tree(t *testing.T, content files) string {
	root := t.TempDir()
	for name, text := range content {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(text), 0o666))
	}
	t.Chdir(root)
	for name, value := range (files{"GOENV": filepath.Join(root, "env"), "GOFLAGS": "", "GOWORK": "", "GOPROXY": "off", "GOTOOLCHAIN": "local"}) {
		t.Setenv(name, value)
	}
	return root
}

func open(t *testing.T, dir string, opts goload.Options) *goload.Tool {
	t.Helper()
	tool, err := goload.Open(t.Context(), dir, opts)
	must(t, err)
	t.Cleanup(tool.Close)
	return tool
}

func list(t *testing.T, tool *goload.Tool, args ...string) string {
	t.Helper()
	out, _, err := tool.Run(t.Context(), "list", args...)
	must(t, err)
	return strings.TrimSpace(string(out))
}

// The go command is the reference for the files that are picked without it.
func TestFilesAreThoseOfGoList(t *testing.T) {
	content := files{
		"go.mod": "module m\ngo 1.25.0\n", "p/a.go": "package p\n", "p/a_plan9.go": "package p\n", "p/a_" + runtime.GOOS + ".go": "package p\n",
		"p/hidden.go": "package p\n", "other.txt": "//go:build big\n\npackage p\n",
		"o.json": `{"Replace": {"p/hidden.go": "", "p/added.go": "other.txt", "p/a.go": "other.txt"}}`,
	}
	for _, tag := range []string{"big", "small", "cgo", "race", "go1.25", "go1.99", "amd64.v1", "amd64.v3", "goexperiment.fieldtrack", "unix"} {
		content["p/"+tag+"-on.go"] = "//go:build " + tag + "\n\npackage p\n"
	}
	for name, test := range map[string]struct {
		written string
		env     files
		opts    goload.Options
	}{
		"plain":     {},
		"written":   {written: "GOFLAGS=-tags=big\nGOAMD64=v3\nCGO_ENABLED=0\nGOEXPERIMENT=fieldtrack\nGOOS=plan9\n"},
		"overruled": {written: "GOFLAGS=-tags=big\n", env: files{"GOFLAGS": "-tags=big --tags=small -race", "CGO_ENABLED": "1"}},
		"quoted":    {env: files{"GOFLAGS": `'-ldflags=-X -tags=no' "-tags=big small"`}},
		"exported":  {env: files{"GOOS": "plan9", "GOARCH": "arm"}},
		"cross":     {env: files{"GOOS": "plan9", "GOARCH": "arm"}, opts: goload.Options{Cross: true}},
		"overlay":   {env: files{"GOFLAGS": "-overlay=o.json -tags=big"}},
		"recorded":  {env: files{"GOFLAGS": "-tags=big"}, opts: goload.Recorded(&debug.BuildInfo{Settings: []debug.BuildSetting{{Key: "CGO_ENABLED", Value: "0"}}})},
	} {
		t.Run(name, func(t *testing.T) {
			content["env"] = test.written
			tree(t, content)
			for name, value := range test.env {
				t.Setenv(name, value)
			}
			tool := open(t, "p", test.opts)
			var want struct{ GoFiles []string }
			must(t, json.Unmarshal([]byte(list(t, tool, "-json=GoFiles", ".")), &want))
			read, err := goload.Read("p", test.opts)
			must(t, err)
			for _, s := range []*goload.Settings{tool.Settings, read} {
				p, err := s.Package(s.Dir)
				got := p.Paths(p.GoFiles)
				for i := range got {
					got[i] = filepath.Base(got[i])
				}
				if err != nil || !slices.Equal(got, want.GoFiles) {
					t.Errorf("got %q, %v\nwant %q", got, err, want.GoFiles)
				}
			}
		})
	}
}

func TestWorkspaceIsThatOfGoBuild(t *testing.T) {
	root := tree(t, files{
		"app/go.mod": "module app\ngo 1.25.0\nrequire lib v0.0.0\nreplace lib => ./old\n", "app/a.go": "package app\n\nimport _ \"lib\"\n",
		"app/old/go.mod": "module lib\n", "app/old/old.go": "package lib\n",
		"new/go.mod": "module lib\n", "new/new.go": "package lib\n",
		"linked/go.work": "go 1.25.0\nuse ./app\nreplace lib => ../new\n",
		"beside/go.work": "go 1.25.0\nuse ../app\nreplace lib => ../new\n",
	})
	must(t, os.Symlink(filepath.Join(root, "app"), filepath.Join(root, "linked", "app")))
	for _, test := range []struct{ from, dir, want string }{
		{".", "app", "[old.go]"},
		{".", "linked/app", "[new.go]"},
		{"linked/app", ".", "[new.go]"},
		{"beside", "../app", "[new.go]"},
		{"linked", "../app", "[old.go]"},
	} {
		t.Chdir(filepath.Join(root, test.from))
		tool := open(t, test.dir, goload.Options{})
		read, err := goload.Read(test.dir, goload.Options{})
		must(t, err)
		if got := list(t, tool, "-f={{.GoFiles}}", "lib"); got != test.want || read.GOWORK != tool.GOWORK {
			t.Errorf("%+v: got %s, in the workspaces %q and %q", test, got, tool.GOWORK, read.GOWORK)
		}
	}
}

func TestGoModIsNeverWritten(t *testing.T) {
	const untidy = "module m\nreplace lib => ./lib\n"
	for flags, file := range map[string]string{"-mod=mod": "go.mod", "-mod=mod -modfile=alt.mod": "alt.mod"} {
		content := files{"go.mod": "module m\n", "p/p.go": "package p\n\nimport _ \"lib\"\n", "lib/go.mod": "module lib\n", "lib/l.go": "package lib\n"}
		content[file] = untidy
		tree(t, content)
		t.Setenv("GOFLAGS", flags)
		got := list(t, open(t, "p", goload.Options{}), "-deps", ".")
		if text, _ := os.ReadFile(file); got != "lib\nm/p" || string(text) != untidy {
			t.Errorf("%s: listed %q, and left %q", flags, got, text)
		}
	}
}

func TestLinker(t *testing.T) {
	user := goload.Flags{"-ldflags=-X a.v=old", `-ldflags=all=-X 'a.v=two words' -X=b.v="q" --X b.w=x=y`}
	flags, err := user.Linker("-s")
	must(t, err)
	if want := (goload.Flags{"-ldflags=-s", "-ldflags=-X a.v=old -s", `-ldflags=all=-X 'a.v=two words' -X=b.v="q" --X b.w=x=y -s`}); !slices.Equal(flags, want) {
		t.Errorf("got %q", flags)
	}
	if got, err := user.Linked(); err != nil || !maps.Equal(got, files{"a.v": "two words", "b.v": `"q"`, "b.w": "x=y"}) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, flag := range []string{"-ldflags=./cmd/a=-X a.v=1", "-ldflags=-X 'open"} {
		if got, err := (goload.Flags{flag}).Linked(); err == nil {
			t.Errorf("%s: got %q", flag, got)
		}
	}
}

func TestCheckPlain(t *testing.T) {
	for flag, plain := range map[string]bool{
		"-gcflags=all=-N -l": true, "-gcflags=-m=2 -d=checkptr": true, "-race": true,
		"-gcflags=-lang=go1.21": false, "-gcflags=all=-d=loopvar=1": false, "-gcflags=-B": false, "-toolexec=rewrite": false,
	} {
		if err := (&goload.Settings{Flags: goload.Flags{flag}}).CheckPlain(); (err == nil) != plain {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

// The go command is the reference here too.
func TestGODEBUG(t *testing.T) {
	const main = "package main\n\nfunc main() {}\n"
	for _, content := range []files{
		{"go.mod": "module m\n", "m.go": main},
		{"go.mod": "module m\ngo 1.23\ngodebug panicnil=1\n", "m.go": main},
		{"go.mod": "module m\ngo 1.25.0\ngodebug default=go1.22\n", "m.go": "//go:debug randseednop=1\n\n" + main},
		{"go.mod": "module m\ngo 1.20\ngodebug panicnil=1\n", "go.work": "go 1.25.0\nuse .\ngodebug asynctimerchan=1\n", "m.go": main},
	} {
		tree(t, content)
		tool := open(t, ".", goload.Options{})
		got, err := tool.GODEBUG()
		must(t, err)
		want := map[string]string{}
		for setting := range strings.SplitSeq(list(t, tool, "-f={{.DefaultGODEBUG}}", "."), ",") {
			key, value, _ := strings.Cut(setting, "=")
			want[key] = value
		}
		for _, key := range []string{"panicnil", "asynctimerchan", "randseednop"} {
			if got[key] != want[key] {
				t.Errorf("%q: %s is %q, want %q", content, key, got[key], want[key])
			}
		}
	}
}
