package gotest

import (
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// The files that the harness adds to the standard library compile only there, so go vet ./... does not see them.
func TestHarnessIsVetted(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the standard library")
	}
	tool, err := goload.Open(t.Context(), t.TempDir(), goload.Options{})
	must(t, err)
	s := &session{tool: tool}
	defer s.Close()
	must(t, s.addHarness())
	// It has no tests of its own, so this only vets it.
	output, _, err := tool.Run(t.Context(), "test", "-vet=all", "internal/proviso/control")
	if err != nil {
		t.Errorf("%s%v", output, err)
	}
}
