//go:build !proviso

package provisotest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestUnrecordedFlags(t *testing.T) {
	for line, want := range map[string][]string{
		"/usr/bin/go|test|-trimpath|-ldflags|-X a.b=c|./...|--overlay=o.json|": {"-ldflags=-X a.b=c", "-overlay=o.json"},
		"go|-C|sub|test|-modfile=alt.mod|mod|-args|-mod=x":                     {"-modfile=alt.mod"},
		"go|test|-run|X|--|-overlay=x":                                         nil,
	} {
		if got, ok := unrecordedFlags(strings.Split(line, "|")); !ok || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", line, got, ok)
		}
	}
	for _, line := range []string{"", "make|test|-overlay=x", "go|run|-overlay=x"} {
		if _, ok := unrecordedFlags(strings.Split(line, "|")); ok {
			t.Errorf("%s is taken for go test", line)
		}
	}
}

// In each build the model hides state, which only a copy that is built the same way can find.
func TestCopyIsBuiltAsTheOriginal(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("is slow, and needs Linux")
	}
	const source = "testdata/user/user.go"
	dir := t.TempDir()
	leaky, overlay := filepath.Join(dir, "leaky.go"), filepath.Join(dir, "overlay.json")
	for path, text := range map[string]string{
		leaky:   strings.Replace(string(must(os.ReadFile(source))), `"plain"`, `"leaky"`, 1),
		overlay: string(must(json.Marshal(map[string]any{"Replace": map[string]string{source: leaky}}))),
	} {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, flags := range [][]string{
		{"-trimpath", "-ldflags", "-X github.com/proviso-go/proviso/runner/provisotest/testdata/user.mode=leaky"},
		{"-overlay", overlay},
	} {
		cmd := exec.Command("go", slices.Concat([]string{"test", "-vet=off", "-run=BuiltAsAsked"}, flags, []string{"./testdata/user"})...)
		cmd.Env = append(cmd.Environ(), "PROVISO_AUDIT=")
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "total, which no chart's Data reaches") {
			t.Errorf("%s: %v\n%s", flags, err, out)
		}
	}
}
