package command_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMachinesExample runs the tests of the one example that is a module of its own.
func TestMachinesExample(t *testing.T) {
	for _, file := range []string{"go.mod", "go.sum"} {
		if text := readPage(t, filepath.Join(repository, file)); strings.Contains(text, "looplab") || strings.Contains(text, "qmuntal") {
			t.Errorf("%s has a library that only examples/machines may require", file)
		}
	}
	if testing.Short() {
		t.Skip("it fetches and builds two libraries")
	}
	t.Parallel()
	inExample := func(args ...string) *exec.Cmd {
		cmd := exec.Command("go", args...)
		cmd.Dir = filepath.Join(repository, "examples", "machines")
		return cmd
	}
	need(t, inExample("mod", "download").Run())
	if out, err := inExample("test", ".").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
