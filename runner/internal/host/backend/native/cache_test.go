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
	slow(t)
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
	dir := filepath.Join(root, "u/a/m")
	offline := filepath.Join(root, "offline")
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

func TestDamagedProgramIsBuiltAgainByBuilders(t *testing.T) {
	slow(t)
	root := tree(t, files{"go.mod": goMod(""), "m.go": model("m", "", `"right"`)})
	program, err := Build(t.Context(), root)
	must(t, err)
	must(t, os.Truncate(program, 1000))
	var builders sync.WaitGroup
	for range 2 {
		builders.Go(func() {
			program, err := Build(t.Context(), root)
			if out, _ := exec.Command(program).Output(); !strings.HasPrefix(string(out), "right") {
				t.Errorf("got %q, %v", out, err)
			}
		})
	}
	builders.Wait()
}

func TestEditDuringABuild(t *testing.T) {
	slow(t)
	root := tree(t, files{"go.mod": goMod(""), "m.go": model("m", "", `"old"`), "edited": model("m", "", `"new"`)})
	wrapGo(t, `test "$1" = build && test -e edited && mv edited m.go`)
	if got := run(t, root); !strings.HasPrefix(got, "new") {
		t.Errorf("got %q", got)
	}
}

func TestInterruptLeavesNothing(t *testing.T) {
	slow(t)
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

// idle makes an entry one that no process has used for a while.
func idle(t *testing.T, path string, d time.Duration) {
	release(path)
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-d)))
}

// put adds a program to a cache, and returns its manifest and its path.
func put(t *testing.T, c cache, name, text string) []string {
	built := filepath.Join(t.TempDir(), "program")
	must(t, os.WriteFile(built, []byte(text), 0o777))
	key := digest([]byte(name))
	program, err := c.put(key, built, manifest{})
	must(t, err)
	return []string{c.manifestPath(key), program}
}

func holdsOnly(t *testing.T, c cache, want ...string) {
	t.Helper()
	got, err := filepath.Glob(filepath.Join(string(c), "*"))
	must(t, err)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestTrimRemovesWhatIsOfNoUse(t *testing.T) {
	c := cache(t.TempDir())
	idle(t, put(t, c, "idle", "x")[1], 2*maxIdle)
	idle(t, put(t, c, "replaced", "old")[1], 0)
	running := put(t, c, "replaced", "running")[1]
	replacement := put(t, c, "replaced", "new")
	used := put(t, c, "used", "x")
	idle(t, used[1], 2*maxIdle)
	c.get(digest([]byte("used")))
	release(used[1])
	write(t, string(c), files{"proviso-build-1/x": "", "proviso-build-2/x": "", "notes.json": ""})
	killed, building, notes := filepath.Join(string(c), "proviso-build-1"), filepath.Join(string(c), "proviso-build-2"), filepath.Join(string(c), "notes.json")
	idle(t, killed, 2*maxBuild)
	idle(t, notes, 2*maxIdle)

	c.trim(1 << 20)
	holdsOnly(t, c, slices.Concat(replacement, used, []string{running, building, notes})...)
}

func TestTrimKeepsToTheLimit(t *testing.T) {
	const size = 100_000
	c := cache(t.TempDir())
	text := strings.Repeat("x", size)
	running, old, recent := put(t, c, "running", text), put(t, c, "old", text), put(t, c, "recent", text)
	folder, err := c.folder("library", func(dir string) error { return os.WriteFile(filepath.Join(dir, "x"), []byte(text), 0o666) })
	must(t, err)
	must(t, os.Chtimes(running[1], time.Time{}, time.Now().Add(-4*time.Minute)))
	idle(t, old[1], 3*time.Minute)
	idle(t, folder, 2*time.Minute)
	idle(t, recent[1], time.Minute)

	c.trim(3.5 * size)
	holdsOnly(t, c, slices.Concat(running, recent, []string{folder})...)
	c.trim(2.5 * size)
	holdsOnly(t, c, slices.Concat(running, recent)...)
	c.trim(0)
	holdsOnly(t, c, running...)
}

func TestBuildersNeverLoseAProgram(t *testing.T) {
	c := cache(t.TempDir())
	var builders sync.WaitGroup
	for i := range 4 {
		built := filepath.Join(t.TempDir(), "program")
		key := digest([]byte{byte(i)})
		builders.Go(func() {
			for range 50 {
				program, ok := c.get(key)
				err := os.WriteFile(built, []byte(key), 0o777)
				if err == nil && !ok {
					program, err = c.put(key, built, manifest{})
				}
				c.trim(0)
				if text, _ := os.ReadFile(program); err != nil || string(text) != key {
					t.Errorf("got %q, %v", text, err)
				}
				release(program)
			}
		})
	}
	builders.Wait()
}

func TestBuildHeedsTheSize(t *testing.T) {
	slow(t)
	root := tree(t, files{"go.mod": goMod(""), "m.go": model("m", "", "1")})
	c := cache(os.Getenv("PROVISO_CACHE"))
	idle(t, put(t, c, "old", "x")[1], time.Minute)
	t.Setenv(sizeVariable, "lots")
	if _, err := Build(t.Context(), root); err == nil || !strings.Contains(err.Error(), `PROVISO_CACHE_SIZE: "lots" is not a size`) {
		t.Errorf("got %v", err)
	}
	t.Setenv(sizeVariable, "1K")
	program, err := Build(t.Context(), root)
	must(t, err)
	holdsOnly(t, c, program, program[:strings.LastIndex(program, "-")]+".json")
}

func TestShimIsAskedForItsToolchain(t *testing.T) {
	root := tree(t, files{"go.mod": goMod(""), "version": "go1.25.0"})
	wrapGo(t, `echo "{\"GOVERSION\": \"$(cat version)\"}"; exit`)
	shim, err := exec.LookPath("go")
	must(t, err)
	must(t, os.RemoveAll(filepath.Join(shim, "../../pkg")))
	key := func() string {
		key, err := cacheKey(t.Context(), root, shim, variant{})
		must(t, err)
		return key
	}
	first, again := key(), key()
	write(t, root, files{"version": "go1.26.0"})
	if later := key(); again != first || later == first {
		t.Errorf("the keys are %s and %s, and %s with another toolchain", first, again, later)
	}
}

func TestHeaderOutsideThePackage(t *testing.T) {
	slow(t)
	root := tree(t, files{
		"go.mod":          goMod(""),
		"m/m.go":          model("m", "", "value"),
		"m/c.go":          "package m\n\n// #cgo CFLAGS: -I${SRCDIR}/../include\n// #include <outer.h>\nimport \"C\"\n\nconst value = C.VALUE\n",
		"include/outer.h": "#include \"../inner.h\"\n",
	})
	needsCgo(t, root)
	for _, value := range []string{"1", "2"} {
		write(t, root, files{"inner.h": "#define VALUE " + value + "\n"})
		if got := run(t, filepath.Join(root, "m")); !strings.HasPrefix(got, value) {
			t.Errorf("got %q, want %s", got, value)
		}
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
