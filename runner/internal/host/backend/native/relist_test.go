package native

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

func TestOnlyANewOutlineIsListedAgain(t *testing.T) {
	slow(t)
	const embeds = "package m\n\nimport _ \"embed\"\n\n%s//go:embed a.txt%s\nvar extra string\n"
	withDep := func(imports, value string) string {
		return model("m", `"example.com/dep"; `+imports, "dep.Value+"+value)
	}
	root := tree(t, files{
		"go.mod":     goMod(needsDep),
		"m/m.go":     withDep("", `"0"`),
		"m/extra.go": fmt.Sprintf(embeds, "/*\n", "\n*/"),
		"m/init.go":  "//go:build never\n\npackage m\n\nfunc init() { extra += \"!\" }\n",
		"m/a.txt":    "a",
		"sub/sub.go": "package sub\n\nconst Value = \"s\"\n",
		"dep/go.mod": "module example.com/dep\n",
		"dep/dep.go": dep("d"),
	})
	dir, listed := filepath.Join(root, "m"), filepath.Join(root, "listed")
	wrapGo(t, fmt.Sprintf(`test "$1" = list && touch '%s'`, listed))
	run(t, dir)
	for _, edit := range []struct {
		what  string
		files files
		want  string
		lists bool
	}{
		{"a body", files{"m/m.go": withDep("", `"1"`)}, "d1 ", false},
		{"a comment at the top", files{"m/m.go": "// Package m is new.\n" + withDep("", `"1"`)}, "d1 ", false},
		{"an imported package", files{"dep/dep.go": dep("e")}, "e1 ", false},
		{"an import that the driver has", files{"m/m.go": withDep(`"strings"`, `strings.ToUpper("x")`)}, "eX ", false},
		{"an import that it lacks", files{"m/m.go": withDep(`"html"`, `html.EscapeString("<")`)}, "e&lt; ", true},
		{"an import of the user's", files{"m/m.go": withDep(`"example.com/user/sub"`, "sub.Value+extra")}, "es ", true},
		{"a directive", files{"m/extra.go": fmt.Sprintf(embeds, "", "")}, "esa ", true},
		{"an embedded file", files{"m/a.txt": "b"}, "esb ", true},
		{"a constraint", files{"m/init.go": "/*\n//go:build never\n*/\n\npackage m\n\nfunc init() { extra += \"!\" }\n"}, "esb! ", true},
		{"a new file", files{"m/b.go": "package m\n\nfunc init() { extra += \"?\" }\n"}, "esb?! ", true},
		{"a body again", files{"sub/sub.go": "package sub\n\nconst Value = \"t\"\n"}, "etb?! ", false},
		{"go.mod", files{"go.mod": goMod(needsDep + "// edited\n")}, "etb?! ", true},
	} {
		must(t, os.RemoveAll(listed))
		write(t, root, edit.files)
		if got := run(t, dir); !strings.HasPrefix(got, edit.want) || exists(listed) != edit.lists {
			t.Errorf("after an edit of %s: got %q, listed: %v; want %q, %v", edit.what, got, exists(listed), edit.want, edit.lists)
		}
	}

	write(t, root, files{"sub/sub.go": "package sub\n\nconst Value = missing\n"})
	_, err := Build(t.Context(), dir)
	if compile := (*CompileError)(nil); !errors.As(err, &compile) || !strings.Contains(compile.Output, "undefined: missing") {
		t.Errorf("got %v, want what the compiler says", err)
	}
}

func TestEditedTestsAreBuiltFromAMemo(t *testing.T) {
	slow(t)
	tests := func(value string) string {
		return "package m_test\n\nimport (\"fmt\"; \"testing\"; _ \"github.com/proviso-go/proviso/runner/driver\"; m \"example.com/user\")\n\n" +
			"func TestValue(*testing.T) { fmt.Println(m.Value + " + value + ") }\n"
	}
	root := tree(t, files{"go.mod": goMod("")})
	listed := filepath.Join(t.TempDir(), "listed")
	wrapGo(t, fmt.Sprintf(`test "$1" = list && touch '%s'`, listed))
	for i, edit := range []files{
		{"m.go": "package m\n\nconst Value = 0\n", "m_test.go": tests("0")},
		{"m_test.go": tests("1")},
		{"m.go": "package m\n\nconst Value = 1\n"},
	} {
		must(t, os.RemoveAll(listed))
		write(t, root, edit)
		program, err := BuildTests(t.Context(), root, goload.Options{})
		must(t, err)
		if out, err := exec.Command(program).Output(); !strings.HasPrefix(string(out), fmt.Sprintln(i)) || exists(listed) != (i == 0) {
			t.Errorf("edit %d: got %q, %v; listed: %v", i, out, err, exists(listed))
		}
	}
}

func TestEditDuringABuildFromAMemo(t *testing.T) {
	slow(t)
	root := tree(t, files{"go.mod": goMod(""), "m.go": model("m", "", `"first"`)})
	wrapGo(t, `test "$1" = build && test -e edited && mv edited m.go`)
	run(t, root)
	write(t, root, files{"m.go": model("m", "", `"second"`), "edited": model("m", "", `"third"`)})
	if got := run(t, root); !strings.HasPrefix(got, "third") {
		t.Errorf("got %q", got)
	}
}

func TestNoMemoIfALibraryImportsTheUsersCode(t *testing.T) {
	b := &build{tool: &goload.Tool{Settings: &goload.Settings{Env: goload.Env{GOMODCACHE: "/modules"}}}}
	listed := func(path, dir string, imports ...string) *goload.Package {
		return &goload.Package{Listing: goload.Listing{ImportPath: path, Dir: dir, Imports: imports, DepOnly: path != "model"}}
	}
	replaced, model := listed("replaced", "/user/replaced"), listed("model", "/user/model", "library")
	if b.remember([]*goload.Package{replaced, listed("library", "/modules/library"), model}) == nil {
		t.Error("there is no memo, though the library is independent")
	}
	if b.remember([]*goload.Package{replaced, listed("library", "/modules/library", "replaced"), model}) != nil {
		t.Error("there is a memo, though an edit can change the library's export data")
	}
}
