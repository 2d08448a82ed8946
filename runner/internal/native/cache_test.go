package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// wrapGo puts a script in front of the go command, laid out as a toolchain. It runs a line of shell before each call.
func wrapGo(t *testing.T, line string) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no shell")
	}
	if _, err := exec.LookPath("touch"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("the shell lacks its usual programs")
	}
	real, err := exec.LookPath("go")
	must(t, err)
	dir := filepath.Join(t.TempDir(), "bin")
	must(t, errors.Join(os.Mkdir(dir, 0o777), os.MkdirAll(filepath.Join(dir, "../pkg/tool"), 0o777)))
	must(t, os.WriteFile(filepath.Join(dir, "go"), fmt.Appendf(nil, "#!/bin/sh\n%s\nexec '%s' \"$@\"\n", line, real), 0o777))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestOnlyAChangeMisses(t *testing.T) {
	root := tree(t, files{
		"u/go.mod":        goMod(needsDep + "replace example.com/unused => ./unused\n"),
		"u/a/m/m.go":      model("m", `"example.com/dep"`, "dep.Value"),
		"u/a/m/other.go":  "//go:build never\n\npackage m\n",
		"u/a/m/embed.go":  "package m\n\nimport \"embed\"\n\n//go:embed data *.txt\nvar _ embed.FS\n",
		"u/a/m/data/in/x": "x",
		"u/a/m/a.txt":     "a",
		"u/dep/go.mod":    "module example.com/dep\n",
		"u/dep/dep.go":    dep("first"),
		"u/unused/go.mod": "module example.com/unused\n",
	})
	dir, offline := filepath.Join(root, "u/a/m"), filepath.Join(root, "offline")
	t.Setenv("GOENV", filepath.Join(root, "env"))
	wrapGo(t, fmt.Sprintf("test -e '%s' && { echo ran >&2; exit 1; }", offline))
	program, err := Build(t.Context(), dir)
	must(t, err)

	write(t, root, files{"offline": ""})
	expect := func(t *testing.T, hit bool) {
		t.Helper()
		got, err := Build(t.Context(), dir)
		if hit && (err != nil || got != program) || !hit && (err == nil || err.Error() != "ran") {
			t.Errorf("got %q, %v; want a hit: %v", got, err, hit)
		}
	}
	change := func(path string, hit bool) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			old, err := os.ReadFile(path)
			must(t, os.MkdirAll(filepath.Dir(path), 0o777))
			must(t, os.WriteFile(path, []byte(strings.ToUpper(string(old))), 0o666)) // of the same size
			expect(t, hit)
			if err != nil {
				must(t, os.Remove(path))
			} else {
				must(t, os.WriteFile(path, old, 0o666))
			}
			expect(t, true)
		})
	}
	for _, name := range []string{
		"u/a/m/m.go", "u/a/m/new.go", "u/a/m/new.s", "u/a/m/other.go", "u/a/m/data/in/x", "u/a/m/data/in/y", "u/a/m/b.txt",
		"u/dep/dep.go", "u/dep/go.mod", "u/unused/go.mod", "u/go.mod", "u/go.sum", "u/a/go.mod", "go.work", "u/vendor/modules.txt", "env",
	} {
		change(filepath.Join(root, name), false)
	}
	for _, name := range []string{"u/a/m/learned.fsp", "u/a/m/m_test.go", "u/a/m/.m.go.swp", "u/a/unrelated/x.go"} {
		change(filepath.Join(root, name), true)
	}
	manifests, err := filepath.Glob(filepath.Join(os.Getenv("PROVISO_CACHE"), "*.json"))
	must(t, err)
	change(manifests[0], false)
	change(program, false)
	for name, hit := range map[string]bool{"GOFLAGS": false, "CGO_ENABLED": false, "GOEXPERIMENT": false, "GOMAXPROCS": true, "TERM": true} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "7")
			expect(t, hit)
		})
	}
	t.Run("go command", func(t *testing.T) {
		script, err := exec.LookPath("go")
		must(t, err)
		must(t, os.Chtimes(script, time.Time{}, time.Now().Add(time.Hour)))
		expect(t, false)
	})
}

func TestDamagedProgramIsBuiltAgainByRivals(t *testing.T) {
	root := tree(t, files{"go.mod": goMod(""), "m.go": model("m", "", `"right"`)})
	program, err := Build(t.Context(), root)
	must(t, err)
	must(t, os.Truncate(program, 1000))
	var rivals sync.WaitGroup
	for range 2 {
		rivals.Go(func() {
			program, err := Build(t.Context(), root)
			if out, _ := exec.Command(program).Output(); !strings.HasPrefix(string(out), "right") {
				t.Errorf("got %q, %v", out, err)
			}
		})
	}
	rivals.Wait()
}

func TestEditDuringABuild(t *testing.T) {
	root := tree(t, files{"go.mod": goMod(""), "m.go": model("m", "", `"old"`), "edited": model("m", "", `"new"`)})
	wrapGo(t, `test "$1" = build && test -e edited && mv edited m.go`)
	if got := run(t, root); !strings.HasPrefix(got, "new") {
		t.Errorf("got %q", got)
	}
}

func TestInterruptLeavesNothing(t *testing.T) {
	root := tree(t, files{"go.mod": goMod(""), "m.go": model("m", "", "1")})
	wrapGo(t, `test "$1" = build && touch building && exec sleep 60`)
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := errors.New("interrupted")
	go func() {
		for ctx.Err() == nil && !exists(filepath.Join(root, "building")) {
			time.Sleep(10 * time.Millisecond)
		}
		cancel(interrupted)
	}()
	if _, err := Build(ctx, root); !errors.Is(err, interrupted) {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(os.Getenv("PROVISO_CACHE")); len(left) > 0 {
		t.Errorf("the cache holds %v", left)
	}
}

func TestTrim(t *testing.T) {
	c := cache(t.TempDir())
	age := func(d time.Duration, paths ...string) {
		for _, path := range paths {
			must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-d)))
		}
	}
	put := func(name, text string, idle time.Duration) (key, program string) {
		built := filepath.Join(t.TempDir(), "program")
		must(t, os.WriteFile(built, []byte(text), 0o777))
		key = digest([]byte(name))
		program, err := c.put(key, built, nil)
		must(t, err)
		age(idle, program, c.manifestPath(key))
		return key, program
	}
	put("idle", "x", 2*maxIdle)
	put("replaced", "old", 2*maxOrphaned)
	replacedKey, replacement := put("replaced", "new", 2*maxOrphaned)
	usedKey, used := put("used", "x", 2*maxIdle)
	c.get(usedKey)
	killed, running := filepath.Join(string(c), "proviso-build-1"), filepath.Join(string(c), "proviso-build-2")
	must(t, errors.Join(os.Mkdir(killed, 0o777), os.Mkdir(running, 0o777)))
	write(t, string(c), files{"notes.json": ""})
	notes := filepath.Join(string(c), "notes.json")
	age(2*maxIdle, killed, notes)

	c.trim()
	got, err := filepath.Glob(filepath.Join(string(c), "*"))
	must(t, err)
	want := []string{c.manifestPath(replacedKey), replacement, c.manifestPath(usedKey), used, running, notes}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestCacheWithoutAHome(t *testing.T) {
	temp := t.TempDir()
	for _, name := range []string{"PROVISO_CACHE", "HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, "")
	}
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	if c, err := openCache(); err != nil || !within(temp, string(c)) {
		t.Errorf("got %q, %v", c, err)
	}
}
