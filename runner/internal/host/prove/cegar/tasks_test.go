package cegar_test

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/runner/internal/host/prove/cegar"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt/smttest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
}

// functions returns the names of the exported functions in a folder.
func functions(dir string) (names []string) {
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.go"))) {
		for _, d := range must(parser.ParseFile(token.NewFileSet(), path, nil, 0)).Decls {
			if f, ok := d.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.IsExported() {
				names = append(names, f.Name.Name)
			}
		}
	}
	return names
}

var loaded = map[string]*flow.Package{}

func load(t *testing.T, dir string) *flow.Package {
	if loaded[dir] == nil {
		loaded[dir] = must(flow.Load(t.Context(), must(filepath.Abs(dir))))
	}
	return loaded[dir]
}

func translate(t *testing.T, pkg *flow.Package, name string, visible func(string) bool) *flow.Program {
	t.Helper()
	p, err := must(pkg.Function(name)).Program(t.Context(), visible)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// trusting stands in for the real function, which takes a third of a second to link.
func trusting(w *flow.Witness, _ context.Context) (*flow.Outcome, error) {
	return &flow.Outcome{Events: w.Events(), Panicked: w.Steps[len(w.Steps)-1].Edge.To == nil}, nil
}

// calm stands in for a real function that does not panic.
func calm(*flow.Witness, context.Context) (*flow.Outcome, error) { return &flow.Outcome{}, nil }

func logRounds(t *testing.T) func(assumptions.Round) {
	return func(r assumptions.Round) {
		t.Logf("%s (%d states): %.300s", r.What, r.States, strings.Join(r.Predicates, "; "))
	}
}

// options have no time limits under -short. For the slower tasks, some heuristics must give up.
func options(t *testing.T) cegar.Options {
	opts := cegar.Options{Solver: smttest.Solver(t), MaxRounds: 100, Replay: trusting}
	if !testing.Short() {
		opts.Solver.Unit = 100 * time.Millisecond
	}
	return opts
}

// proveAll checks that each function gets the verdict in its name, and returns the last rounds.
// The full run confirms each violation with the real function.
func proveAll(t *testing.T, dir string, names []string) map[string]assumptions.Round {
	opts, pkg, last := options(t), load(t, dir), map[string]assumptions.Round{}
	if !testing.Short() {
		opts.Replay = nil
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			opts.Searched = func(r assumptions.Round) {
				logRounds(t)(r)
				last[name] = r
			}
			result, err := cegar.Prove(t.Context(), translate(t, pkg, name, nil), opts)
			if err != nil {
				t.Fatal(err)
			} else if safe := result.Witness == nil; safe != strings.HasPrefix(name, "Safe") {
				t.Fatalf("safe is %v", safe)
			}
		})
	}
	return last
}

func TestSharedTasks(t *testing.T) {
	const dir = "../../../../../../shared/prove"
	if _, err := os.Stat(dir); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs ../shared/prove")
	}
	if lock := proveAll(t, dir, functions(dir))["SafeLock"]; len(lock.Predicates) == 0 || len(lock.Predicates) > 5 {
		t.Errorf("the lock has the predicates %q", lock.Predicates)
	}
}

func TestTasks(t *testing.T) {
	slow(t)
	proveAll(t, "testdata/tasks", functions("testdata/tasks"))
}

func TestExamples(t *testing.T) {
	slow(t)
	opts := options(t)
	for name, safe := range map[string]bool{"Transfers": true, "HastyRing": false, "Bucket": false, "Greedy": true, "Receiver": false} {
		result, err := cegar.Prove(t.Context(), translate(t, load(t, "../../../../../examples/functions"), name, nil), opts)
		if err != nil || (result.Witness == nil) != safe {
			t.Errorf("%s: got %v, %v", name, result, err)
		}
	}
}
