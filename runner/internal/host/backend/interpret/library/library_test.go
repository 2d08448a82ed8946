package library_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestSymbolsAreCurrent(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	fresh := filepath.Join(t.TempDir(), "symbols.go")
	if output, err := exec.Command("go", "run", "./generate", fresh).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	want, err := os.ReadFile(fresh)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("symbols.go"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("symbols.go is out of date (%v); run go generate ./runner/internal/host/backend/interpret/library", err)
	}
}
