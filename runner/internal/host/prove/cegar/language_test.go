package cegar_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/prove/cegar"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt/smttest"
	"github.com/proviso-go/proviso/vm"
)

const language = "testdata/language"

func named(dir string, prefixes ...string) []string {
	return slices.DeleteFunc(functions(dir), func(name string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}

// TestWrittenTests has the other unsafe ones.
func TestLanguage(t *testing.T) {
	names := named(language, "Safe", "UnsafeLater")
	if !testing.Short() {
		names = named(language, "Safe", "Unsafe")
	}
	proveAll(t, language, names)
}

func TestRefusals(t *testing.T) {
	lines := strings.Split(string(must(os.ReadFile(language+"/language.go"))), "\n")
	for _, name := range named(language, "Refused") {
		_, err := must(load(t, language).Function(name)).Program(t.Context(), nil)
		if err == nil {
			t.Errorf("%s is not refused", name)
		} else if m := regexp.MustCompile(`language\.go:(\d+): `).FindStringSubmatch(err.Error()); m == nil || !strings.HasSuffix(lines[must(strconv.Atoi(m[1]))-1], "// refused") {
			t.Errorf("%s is refused at another line: %v", name, err)
		}
	}
}

// What is not followed is stated, and gives no verdict unless the real function bears it out.
func TestOpenQuestions(t *testing.T) {
	slow(t)
	opts := options(t)
	opts.Replay = nil
	for _, name := range named(language, "Open") {
		p := translate(t, load(t, language), name, nil)
		if result, err := cegar.Prove(t.Context(), p, opts); !errors.As(err, new(vm.Limit)) || p.Loose != (name != "OpenForever") || p.Loose && p.Notes == nil {
			t.Errorf("%s: got %v, %v, with the notes %q", name, result, err, p.Notes)
		}
	}
}

// Each counterexample, written as a test, compiles and fails by a panic.
func TestWrittenTests(t *testing.T) {
	slow(t)
	opts, dir := options(t), t.TempDir()
	write := func(name string, content []byte) {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", []byte("module language\n\ngo 1.25\n"))
	write("language.go", must(os.ReadFile(language+"/language.go")))
	// Only the real function tells which value of a variable that init sets is the right one.
	names := slices.DeleteFunc(named(language, "Unsafe"), func(name string) bool { return name == "UnsafeLater" })
	for _, name := range names {
		w := must(cegar.Prove(t.Context(), translate(t, load(t, language), name, nil), opts)).Witness
		if w == nil {
			t.Fatalf("%s is found safe", name)
		}
		test := must(w.Test())
		write(name+"_test.go", test)
		if !flow.IsTest(test) {
			t.Errorf("the test of %s is not known again", name)
		}
	}
	run := exec.Command("go", "test", "-vet=off")
	run.Dir = dir
	if out, _ := run.CombinedOutput(); strings.Count(string(out), ": panic: ") != len(names) {
		t.Errorf("want %d panics, got:\n%s", len(names), out)
	}
}

func TestWrongInvariantsAreRejected(t *testing.T) {
	s, p := smttest.Solver(t), translate(t, load(t, "testdata/tasks"), "SafeMillion", nil)
	loop := p.Locations[1]
	atMost := func(n uint64) *smt.Term { return smt.Less(loop.Vars[0], smt.Const(64, n+1), false) }
	for f, want := range map[*smt.Term]bool{atMost(1e6): true, atMost(1e6 - 1): false, atMost(1e6 + 1): false, smt.False: false} {
		if err := cegar.CheckInvariant(s, p, []cegar.Fact{{At: loop, Formula: f}}); (err == nil) != want {
			t.Errorf("%v: %v", f, err)
		}
	}
}
