// Package smttest is for tests that need the solver.
package smttest

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// Need skips the test if Z3 is not installed. In CI it fails instead.
func Need(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("z3"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(smt.ErrMissing)
	} else if err != nil {
		t.Skip("z3 is not installed")
	}
}

// Limit is so long that no query and no guess runs out of time, however slow the machine.
const Limit = 24 * time.Hour

// Solver returns one that ends with the test.
func Solver(t testing.TB) *smt.Solver {
	t.Helper()
	Need(t)
	s, err := smt.Start(t.Context(), Limit)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}
