package command_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/proviso-go/proviso/runner/command"
)

// modelCache holds the compiled models of all tests.
var modelCache string

// A suite runs the tests with a cache of their own.
type suite struct{ *testing.M }

func (s suite) Run() int {
	var err error
	if modelCache, err = os.MkdirTemp("", "proviso-test"); err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(modelCache) }()
	return s.M.Run()
}

func TestMain(m *testing.M) {
	testscript.Main(suite{m}, map[string]func(){"proviso": func() { os.Exit(command.Main(os.Args[1:], os.DirFS(os.Getenv("REPO")))) }})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var (
	repository, _ = filepath.Abs("../..")

	goMod = fmt.Sprintf("module example.com/user\n\ngo 1.25.0\n\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", modulePath, repository)
)

// userModule makes a module that requires Proviso, from a folder of testdata if one is named.
func userModule(t *testing.T, name string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	if name != "" {
		must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))))
	}
	must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(goMod), 0o666))
	return dir
}

// TestScripts runs the command as a user would, in the scripts of testdata. $REPO is
// the checkout, and $M a package of models in a user's own module.
func TestScripts(t *testing.T) {
	module := userModule(t, "module")
	settings, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GOPROXY", "GOTOOLCHAIN").Output()
	must(t, err)
	env := map[string]string{"REPO": repository, "M": filepath.Join(module, "m"), "SHARED": filepath.Join(repository, "..", "shared"), "PROVISO_CACHE": modelCache}
	must(t, json.Unmarshal(settings, &env))

	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(e *testscript.Env) error {
			for name, value := range env {
				e.Setenv(name, value)
			}
			e.Setenv("ONLY_PROVISO", filepath.SplitList(e.Getenv("PATH"))[0])
			return os.WriteFile(filepath.Join(e.WorkDir, "go.mod"), []byte(goMod), 0o666)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "field": field},
		// [shared] holds if the reference files are at hand, [ptrace] if Delve works, and [z3] if that is installed. In CI all must.
		Condition: func(condition string) (ok bool, err error) {
			switch condition {
			case "shared":
				_, err = os.Stat(env["SHARED"])
			case "ptrace":
				err = mayTrace()
			case "z3":
				_, err = exec.LookPath("z3")
			default:
				return false, fmt.Errorf("unknown condition %s", condition)
			}
			if os.Getenv("CI") == "true" {
				return true, err
			}
			return err == nil, nil
		},
	})
}

// status N ARG... runs proviso, which must exit with status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec("proviso", args[1:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		ts.Fatalf("exit status %s, want %s", got, args[0])
	}
}

// field PATH JSON checks a value in the one object that was printed. A missing one is null.
func field(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], ".") {
		var index int
		if list, ok := value.([]any); !ok {
			object, _ := value.(map[string]any)
			value = object[step]
		} else if _, err := fmt.Sscan(step, &index); err == nil && index < len(list) {
			value = list[index]
		} else {
			value = nil
		}
	}
	var got strings.Builder
	encoder := json.NewEncoder(&got)
	encoder.SetEscapeHTML(false)
	ts.Check(encoder.Encode(value))
	if strings.TrimSpace(got.String()) != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], got.String(), args[1])
	}
}
