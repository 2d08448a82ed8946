package gotest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/explore"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
	"github.com/proviso-go/proviso/runner/internal/host/picture/page"
	"github.com/proviso-go/proviso/vm"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPattern(t *testing.T) {
	for text, want := range map[string]string{
		"":                 "^TestAB$",
		"B$":               "^TestAB$",
		"A$":               "",
		"A/x/y":            "^TestAB$/x/y",
		"/x":               "^TestAB$/x",
		"C/x|B/y|A/(p|q)":  "^TestAB$/y|^TestAB$/(p|q)",
		`(C/|A)[/B|]\/?/z`: "^TestAB$/z",
	} {
		p, err := parsePattern(text)
		if got := p.narrow("TestAB"); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
	if _, err := parsePattern("A/("); err == nil {
		t.Error("a bad expression for subtests is accepted")
	}
}

func TestBatchesHaveDistinctBinaries(t *testing.T) {
	var tests []test
	for _, path := range []string{"m/a/pool", "m/queue", "m/b/pool/v2", "m/v1"} {
		p := &testPackage{Package: &goload.Package{Listing: goload.Listing{ImportPath: path}}}
		tests = append(tests, test{pkg: p}, test{pkg: p})
	}
	got := batches(tests)
	if len(got) != 2 || len(got[0]) != 3 || got[0]["v1.test"] != tests[6].pkg || len(got[1]) != 1 || got[1]["pool.test"] != tests[4].pkg {
		t.Errorf("got %v", got)
	}
}

// The monitor learns the events one by one, and must judge them as check does, which knows them all at the start.
func TestMonitorAgreesWithCheck(t *testing.T) {
	const rule = "A = (put -> B | put[1] -> A | get[0] -> A | get[0] -> C), B = (put[2] -> ERROR | put -> A | get[1] -> A), C = (put -> A | get[0] -> B)."
	path := filepath.Join(t.TempDir(), "rule.fsp")
	must(t, os.WriteFile(path, []byte(rule), 0o666))
	cfg, err := config.New("safetyListener1.property=" + path)
	must(t, err)
	m, err := newMonitor(cfg)
	must(t, err)
	if reason := m.review(t.Errorf); !strings.Contains(reason, "no test calls") {
		t.Errorf("without events, the review says %q", reason)
	}
	m.answer(protocol.Question{Event: "other"})
	if reason := m.review(t.Errorf); !strings.Contains(reason, "they emit other") {
		t.Errorf("with a foreign event, the review says %q", reason)
	}

	events := []string{"put(1)", "put(2)", "put(3)", "get(0)", "get(1)", "get(2)", "other"}
	automaton, err := fsp.ParseAutomaton(path, rule)
	must(t, err)
	matched := fsp.Match(automaton, events)
	reference := listeners.Require(path, matched).(vm.Monitor)
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var answer protocol.Answer
		var word []string
		for state := 0; answer.Violation == ""; {
			event := events[random.IntN(len(events))]
			word = append(word, event)
			var refusal error
			if slices.Contains(matched.Alphabet(), event) {
				state, refusal = reference.Advance(state, event)
			}
			answer = m.answer(protocol.Question{State: answer.State, Event: event})
			if (refusal != nil) != (answer.Violation != "") {
				t.Fatalf("after %v, check says %v, and the monitor %q", word, refusal, answer.Violation)
			}
		}
	}
	if reason := m.review(t.Errorf); reason != "" {
		t.Errorf("with all events, the review says %q", reason)
	}
}

// deadlock returns the report on two goroutines that take two locks in opposite orders, after some busy work.
func deadlock(t *testing.T, busy int, line string) *report.Report {
	dir := t.TempDir()
	file := filepath.Join(dir, "a.go")
	must(t, os.WriteFile(file, []byte("go f()\n\ta.Lock()\n\tb.Lock()\n"+line), 0o666))
	at := func(line int) protocol.Place { return protocol.Place{File: file, Line: line} }
	culprits := []protocol.Step{
		{Goroutine: 2, Action: "locks mutex 1", Place: at(2), Time: 1e6, Blocks: true, WaitsFor: []int{1}},
		{Goroutine: 1, Action: "locks mutex 2", Place: at(3), Time: 1e6, Blocks: true, WaitsFor: []int{2}},
	}
	c := &explore.Counterexample{Output: line, Finding: protocol.Finding{Kind: "deadlock", Message: "all wait", Place: at(2), Story: protocol.Story{
		Goroutines: []protocol.Goroutine{{Function: "main"}, {Function: "testing.tRunner"}, {Function: "example.com/a/v2.f", Parent: 1, Created: at(1)}},
		Omitted:    busy,
		Steps: slices.Concat(
			[]protocol.Step{{Goroutine: 1, Action: "starts goroutine 2", Place: at(1)}},
			slices.Repeat([]protocol.Step{{Goroutine: 1, Action: "unlocks mutex 9", Place: at(4), Library: true}}, 3),
			slices.Repeat([]protocol.Step{{Goroutine: 1, Action: "yields"}}, busy),
			[]protocol.Step{{Goroutine: 1, Action: "locks mutex 1", Place: at(2)}, {Goroutine: 2, Action: "locks mutex 2", Place: at(3), Deviates: true}},
			slices.Repeat([]protocol.Step{{Goroutine: 2, Action: "yields"}}, busy),
			culprits,
		),
		Culprits: culprits,
	}}}
	v := (&teller{dir: dir, library: "/go/src/", modules: "/mod/"}).violation("TestA", c)
	return &report.Report{Verdict: report.Violated, Tests: []report.Test{
		{Package: "example.com/a", Name: "TestA", Verdict: report.Violated, Schedules: 3, Violations: []report.Violation{v}},
	}}
}

func TestPlaces(t *testing.T) {
	teller := teller{dir: "/home", library: "/go/src/", modules: "/home/mod/"}
	for file, want := range map[string]string{
		"":                           "",
		"/home/pool/proviso.go":      "pool/proviso.go:7",
		"/elsewhere/pool.go":         "/elsewhere/pool.go:7",
		"/go/src/io/pipe.go":         "io/pipe.go:7",
		"/go/src/testing/proviso.go": "",
		"/home/mod/example.com/!big!pool@v1.2.0/pool.go": "example.com/BigPool@v1.2.0/pool.go:7",
	} {
		if got := teller.place(protocol.Place{File: file, Line: 7}); got != want {
			t.Errorf("%s reads as %q, want %q", file, got, want)
		}
	}
}

func TestStoryText(t *testing.T) {
	const want = `--- TestA (example.com/a)
Counterexample of 8 steps, which leaves the default schedule at each >:
  g1 is TestA
  g2 is a.f, started by g1 at a.go:1

  1. g1 |   starts g2                                a.go:1  go f()
  4. g1 |   takes 3 steps in the library             a.go:4  print("\x1b[2J")
  5. g1 |   locks mutex 1                            a.go:2  a.Lock()
> 6. |  g2  locks mutex 2                            a.go:3  b.Lock()
  7. |  g2  at 1ms, locks mutex 1, and waits for g1  a.go:2  a.Lock()
  8. g1 |   locks mutex 2, and waits for g2          a.go:3  b.Lock()
In the end:
     |  g2  locks mutex 1, and waits for g1          a.go:2  a.Lock()
     g1 |   locks mutex 2, and waits for g2          a.go:3  b.Lock()
It printed:
    | print("\x1b[2J")
a.go:2: deadlock: all wait

violated    example.com/a TestA (3 schedules)
violated (1 test, 3 schedules)
`
	if got := deadlock(t, 0, "print(\"\x1b[2J\")").Text(report.Style{Topics: []string{"error", "trace", "result", "statistics"}}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFoldingKeepsTheSwitchAndTheCount(t *testing.T) {
	v := deadlock(t, 100, "").Tests[0].Violations[0]
	var got []string
	for _, m := range v.Story.Moments {
		got = append(got, fmt.Sprint(m.Number-m.Folded))
	}
	const want = "-203 204 205 206 207 208 -90 299 300 301 302 303 304 305 306 307 308"
	if strings.Join(got, " ") != want || len(v.Trace) != 208 {
		t.Errorf("got the steps %v, and a trace of %d", got, len(v.Trace))
	}
}

func TestPageShowsTheStoryAsText(t *testing.T) {
	html, err := page.Render(page.Job{Verb: "test", Report: deadlock(t, 0, "<script>alert(1)</script>"), Picture: &report.Picture{}})
	must(t, err)
	if text := string(html); strings.Contains(text, "<script>alert") || !strings.Contains(text, `<tr class="switch">`) || !strings.Contains(text, "&lt;script&gt;alert") {
		t.Errorf("got\n%s", text)
	}
}
