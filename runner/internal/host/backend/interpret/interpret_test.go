package interpret_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// userModule makes a module that requires Proviso, from a folder of testdata.
func userModule(t *testing.T, name string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))))
	text := fmt.Sprintf("module example.com/user\ngo 1.25.0\nrequire %s v0.0.0\nreplace %[1]s => %q\n", "github.com/proviso-go/proviso", repository)
	must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(text), 0o666))
	return dir
}

var repository, _ = filepath.Abs("../../../../..")

func goRun(t *testing.T, dir string) string {
	cmd := exec.Command("go", "run", ".")
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

// loading keeps two loads apart, since each installs its plan in the audit.
var loading sync.Mutex

func load(t *testing.T, dir string, refuse func(error)) map[string]any {
	loading.Lock()
	defer loading.Unlock()
	funcs, err := interpret.Load(dir, refuse)
	must(t, err)
	return funcs
}

func TestLanguage(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	t.Parallel()
	dir := userModule(t, "language")
	want := strings.Split(goRun(t, dir), "\n")
	got := strings.Split(load(t, dir, func(err error) { panic(err) })["Run"].(func() string)(), "\n")
	if len(got) != len(want) {
		t.Errorf("got %d lines, want %d", len(got), len(want))
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d:\n got %s\nwant %s", i+1, got[i], want[i])
		}
	}
}
