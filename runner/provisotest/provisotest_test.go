//go:build !proviso

package provisotest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/proviso-go/proviso/examples/tutorial"
	"github.com/proviso-go/proviso/examples/twophase"
	"github.com/proviso-go/proviso/runner/provisotest"
	sc "github.com/proviso-go/proviso/statechart"
)

// A recorder keeps what a helper says. Its models run unaudited, which saves a build.
type recorder struct {
	testing.TB
	errors, log string
	deadline    time.Time
}

func record(t *testing.T) *recorder {
	t.Setenv("PROVISO_AUDIT", "off")
	t.Setenv("PROVISO_UPDATE", "")
	return &recorder{TB: t}
}

func (r *recorder) Error(args ...any)               { r.errors += fmt.Sprintln(args...) }
func (r *recorder) Log(args ...any)                 { r.log += fmt.Sprintln(args...) }
func (r *recorder) Logf(format string, args ...any) { r.Log(fmt.Sprintf(format, args...)) }
func (r *recorder) Deadline() (time.Time, bool)     { return r.deadline, !r.deadline.IsZero() }

func (r *recorder) passed(logged ...string) {
	r.Helper()
	if r.errors != "" {
		r.Fatal(r.errors)
	}
	contains(r.TB, r.log, logged...)
	r.log = ""
}

func (r *recorder) failed(said ...string) {
	r.Helper()
	contains(r.TB, r.errors, append(said, "To repeat:")...)
	r.errors, r.log = "", ""
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// door fails if it is opened while it is locked.
func door() *sc.Chart {
	var locked bool
	c := sc.New("door").Data(&locked)
	shut, open := c.State("shut"), c.State("open")
	shut.On("lock").Do(func(*sc.Step) { locked = true })
	shut.On("open").Goto(open).Do(func(s *sc.Step) { s.Assert(!locked, "opened while locked") })
	open.On("shut").Goto(shut)
	return c
}

func endless() *sc.Chart {
	var n int
	c := sc.New("endless").Data(&n)
	c.State("s").On("up").Do(func(*sc.Step) { n++ })
	return c
}

func TestCheck(t *testing.T) {
	r := record(t)
	if got := provisotest.Check(r, twophase.Commit, "target.args=3"); got.States != 288 {
		t.Errorf("%d states", got.States)
	}
	r.passed("holds (288 states")

	provisotest.Check(r, door, "sc.events=lock")
	r.passed("warning: 1 state never entered: open")

	provisotest.Check(r, door)
	if strings.Contains(r.errors, "proviso check") {
		t.Error("the command cannot name a model in a test file")
	}
	r.failed("  1. lock", "\nprovisotest_test.go:", "opened while locked", "-run '^TestCheck$' github.com/proviso-go/proviso/runner/provisotest")

	saved := filepath.Join(t.TempDir(), "saved.trace")
	provisotest.Check(r, tutorial.HastyChannel, "search.class=dfs", "trace.outputFile="+saved)
	r.failed("proviso check ../../examples/tutorial:HastyChannel +search.class=dfs")
	if _, err := os.Stat(saved); err != nil {
		t.Error(err)
	}

	provisotest.Check(r, endless, "search.max_states=100")
	r.failed("incomplete", "field n")

	r.deadline = time.Now()
	provisotest.Check(r, endless)
	r.failed("incomplete: the test's deadline is near")
}

func TestBadInput(t *testing.T) {
	r := record(t)
	for want, call := range map[string]func(){
		"pass the function":          func() { provisotest.Check(r, door()) },
		"the model is a <nil>":       func() { provisotest.Check(r, nil) },
		"model takes (int)":          func() { provisotest.Check(r, twophase.Commit) },
		"not of the form":            func() { provisotest.Check(r, door, "dfs") },
		`mean "search.max_states"`:   func() { provisotest.Check(r, door, "search.max_state=1") },
		"target cannot be set":       func() { provisotest.Check(r, door, "target=.:Other") },
		"cannot be yaegi":            func() { provisotest.Check(r, door, "vm.backend=yaegi") },
		"sc.script: ":                func() { provisotest.Check(r, door, "sc.script=missing.es") },
		"sc.never has no effect":     func() { provisotest.Conform(r, door, nil, "sc.never=open") },
		"opened while locked":        func() { provisotest.Check(r, door, "shell=simulate") },
		"the implementation has no ": func() { provisotest.Conform(r, door, func() (i provisotest.Implementation) { return }) },
	} {
		call()
		r.failed(want)
	}
	t.Setenv("PROVISO_AUDIT", "no")
	provisotest.Check(r, door)
	r.failed("must be on or off")
}

func TestViolates(t *testing.T) {
	r := record(t)
	if got := provisotest.Violates(r, door, "assertion: opened").Trace; !slices.Equal(got, []string{"lock", "open"}) {
		t.Errorf("the trace is %v", got)
	}
	r.passed("as expected")
	provisotest.Violates(r, door, "deadlock")
	r.failed(`no violation says "deadlock"`, "opened while locked")
	provisotest.Violates(r, tutorial.Channel, "")
	r.failed("holds")
	provisotest.Violates(r, endless, "", "search.max_states=10")
	r.failed("incomplete")
}

func TestInterface(t *testing.T) {
	r := record(t)
	golden := filepath.Join(t.TempDir(), "new", "door.fsp")
	compare := func(content string) {
		t.Helper()
		if content != "" {
			if err := os.WriteFile(golden, []byte(content), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		provisotest.Interface(r, door, golden, "assumption.alphabet=lock,open")
	}
	compare("")
	r.failed("there is no golden file", "PROVISO_UPDATE=1 go test ")
	t.Setenv("PROVISO_UPDATE", "1")
	compare("")
	r.passed("writing")

	// The same language, in other words, is left as it is.
	const other = "\ufeff// by hand\r\nFREE = (open -> AGAIN | lock -> LOCKED), AGAIN = (open -> FREE | lock -> LOCKED),\r\nLOCKED = (lock -> LOCKED | open -> ERROR)."
	compare(other)
	if now, _ := os.ReadFile(golden); string(now) != other {
		t.Errorf("the file is now %s", now)
	}
	t.Setenv("PROVISO_UPDATE", "")
	compare(other)
	r.passed()

	compare("A = (lock -> A | open -> A).")
	r.failed("now forbids a sequence", "allows:\n    lock, open\n", "Flight rules:")
	compare("A = (lock -> B | open -> A), B = STOP + {lock}.")
	r.failed("now allows a sequence", "forbids:\n    lock, lock\n")
	compare("A = (lock -> B | open -> A), B = (lock -> B) + {shut}.")
	r.failed("other events", "only in the file:      shut")
	compare("A = (lock ->")
	r.failed("door.fsp:1:")

	t.Setenv("PROVISO_UPDATE", "1")
	provisotest.Interface(r, door, golden, "assumption.alphabet=shut")
	r.failed("no environment can make the model safe")
}

func TestOutputReplacesNoInput(t *testing.T) {
	const script = "lock, open\n"
	r, path := record(t), filepath.Join(t.TempDir(), "door.es")
	if err := os.WriteFile(path, []byte(script), 0o666); err != nil {
		t.Fatal(err)
	}
	provisotest.Check(r, door, "sc.script="+path, "trace.outputFile="+path)
	r.failed("trace.outputFile", "sc.script")
	if text, err := os.ReadFile(path); string(text) != script {
		t.Errorf("the script is now %q, %v", text, err)
	}
}
