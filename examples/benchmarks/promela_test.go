//go:build linux

package benchmarks_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A promela is a model for SPIN with the same states and transitions as one in Go.
// Each step is a d_step of a single process, which is the form that SPIN runs fastest.
type promela struct {
	declarations string
	steps        []string
	breadthFirst bool // its paths are too long for SPIN's stack
}

func tableInPromela(n int) promela {
	t := promela{declarations: fmt.Sprintf("byte p[%d];", n), breadthFirst: true}
	for i := range n {
		first, second := i, (i+1)%n
		if i == 0 {
			first, second = second, first
		}
		t.declarations += fmt.Sprintf(" bit f%d;", i)
		t.steps = append(t.steps,
			fmt.Sprintf("p[%d] == 0 && !f%d -> f%[2]d = 1; p[%[1]d] = 1", i, first),
			fmt.Sprintf("p[%d] == 1 && !f%d -> f%[2]d = 1; p[%[1]d] = 2", i, second),
			fmt.Sprintf("p[%d] == 2 -> f%d = 0; p[%[1]d] = 3", i, first),
			fmt.Sprintf("p[%d] == 3 -> f%d = 0; p[%[1]d] = 0", i, second))
	}
	return t
}

func commitInPromela(n int) promela {
	var committed, aborted []string
	for i := range n {
		committed = append(committed, fmt.Sprintf("m[%d] == 2", i))
		aborted = append(aborted, fmt.Sprintf("m[%d] == 3", i))
	}
	agree := fmt.Sprintf("assert(!(%s) || !(%s))", strings.Join(committed, " || "), strings.Join(aborted, " || "))
	t := promela{
		declarations: fmt.Sprintf("byte m[%d], decision; short voted, heard;", n),
		steps:        []string{fmt.Sprintf("decision == 0 && heard == %d -> decision = 2", 1<<n-1), "decision == 0 -> decision = 3"},
	}
	for i := range n {
		t.steps = append(t.steps,
			fmt.Sprintf("m[%d] == 0 -> m[%[1]d] = 1; voted = voted | %d", i, 1<<i),
			fmt.Sprintf("m[%d] == 0 -> m[%[1]d] = 3; %s", i, agree),
			fmt.Sprintf("decision == 0 && (voted & %d) -> heard = heard | %[1]d", 1<<i),
			fmt.Sprintf("decision != 0 -> m[%d] = decision; %s", i, agree))
	}
	return t
}

var spinCounts = regexp.MustCompile(`(?s)errors: 0\n.*?([0-9.e+]+) states, stored.*?([0-9.e+]+) transitions`)

// compile builds SPIN's verifier for the model with these claims, and returns a function that
// measures one search.
func (t promela) compile(tb testing.TB, claims, flags string) func(args ...string) (measurement, []byte) {
	tb.Helper()
	need(tb, "spin", "gcc")
	dir := tb.TempDir()
	text := t.declarations + "\nactive proctype model() {\nend: do\n"
	for _, step := range t.steps {
		text += "  :: d_step { " + step + " }\n"
	}
	if err := os.WriteFile(filepath.Join(dir, "m.pml"), []byte(text+"  od\n}\n"+claims), 0o666); err != nil {
		tb.Fatal(err)
	}
	run := func(program string, args ...string) (measurement, []byte) {
		cmd := exec.Command(program, args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GLIBC_TUNABLES=glibc.malloc.hugetlb=1")
		return measure(tb, cmd)
	}
	run("spin", "-a", "m.pml")
	run("gcc", strings.Fields(flags+" -DNOREDUCE -DNOFAIR -DNOBOUNDCHECK -DMEMLIM=12000 -o pan pan.c")...)
	return func(args ...string) (measurement, []byte) { return run("./pan", args...) }
}

// spin measures a search for safety. The table has 2^bits places.
func (t promela) spin(tb testing.TB, bits int) measurement {
	tb.Helper()
	flags := "-O2 -DSAFETY"
	if t.breadthFirst {
		flags += " -DBFS"
	}
	m, output := t.compile(tb, "", flags)(fmt.Sprint("-w", bits))
	return m.counted(tb, output)
}

// counted adds the counts of a search in which SPIN has found nothing.
func (m measurement) counted(tb testing.TB, output []byte) measurement {
	tb.Helper()
	counts := spinCounts.FindSubmatch(output)
	if counts == nil {
		tb.Fatalf("SPIN did not finish without errors:\n%s", output)
	}
	states, _ := strconv.ParseFloat(string(counts[1]), 64)
	transitions, _ := strconv.ParseFloat(string(counts[2]), 64)
	m.States, m.Transitions = int(states), int(transitions)-1 // SPIN counts one into the initial state
	return m
}
