//go:build !proviso

package provisotest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/proviso-go/proviso/runner/provisotest"
)

func TestGoldenMark(t *testing.T) {
	const automaton = "A = (open -> A | shut -> A).\n"
	r, golden := record(t), filepath.Join(t.TempDir(), "door.fsp")
	compare := func(content string) {
		t.Helper()
		if err := os.WriteFile(golden, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		provisotest.Interface(r, door, golden, "assumption.alphabet=open,shut", "assertionFilter.include=shut")
	}
	compare(automaton)
	r.passed()
	compare(automaton + "// proviso:performable\n// P = (open -> shut -> P).")
	r.passed()
	compare(automaton + "// proviso:performable\n// P = (open -> shut -> STOP).")
	r.failed("whether monitors should allow:\n    open, shut, open\n")
}
