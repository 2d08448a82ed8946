//go:build !proviso

package provisotest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("there is no go command")
	}
	out, err := exec.Command("go", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func TestImportsAreLight(t *testing.T) {
	deps := goCommand(t, "list", "-deps", ".")
	contains(t, deps, "proviso/runner/internal/engine/job\n")
	if heavy := regexp.MustCompile(`(?m)^.*(yaegi|delve|go\.uber\.org|cobra|graphviz).*$`).FindAllString(deps, -1); heavy != nil {
		t.Errorf("a user's tests would link %v", heavy)
	}
}

// TestUsersTests runs the tests of testdata/user as its author would.
func TestUsersTests(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	binary, marks := filepath.Join(t.TempDir(), "user.test"), t.TempDir()
	goCommand(t, "test", "-c", "-tags=extra", "-o", binary, "./testdata/user")
	run := func(dir, env string, args ...string) string {
		cmd := exec.Command(binary, append(args, "-limit", "4")...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Environ(), "PROVISO_AUDIT=", "USER_MARKS="+marks, env)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	const source = "testdata/user"

	t.Run("right models pass", func(t *testing.T) {
		out := run(source, "A=", "-test.run", "Passes", "-test.count=2", "-test.v")
		if strings.Count(out, "\n--- PASS") != 16 || strings.Contains(out, "FAIL") {
			t.Error(out)
		}
		if left, _ := os.ReadDir(marks); len(left) > 0 {
			t.Error("a copy did not clean up")
		}
	})

	const hidden = ", which no chart's Data reaches"
	for name, want := range map[string]string{
		"HiddenPackageVariable":    "changes user.total" + hidden,
		"HiddenLocal":              "changes seen" + hidden,
		"HiddenInTheTest":          "changes n" + hidden,
		"HiddenInAnEarlierClosure": "changes n" + hidden,
		"HiddenBehindAHook":        "changes n" + hidden,
		"HiddenByTestMain":         "changes calls" + hidden,
		"HiddenInAReceiver":        "log" + hidden,
		"HiddenInTheThirdCall":     "changes user.total" + hidden,
		"HiddenFromInterface":      "changes user.total" + hidden,
		"HiddenFromViolates":       "changes user.total" + hidden,
		"HiddenFromConform":        "changes user.total" + hidden,
		"HiddenInAnExternalTest":   "changes steps" + hidden,
		"OverwrittenByEachBuild":   "the variable shared changes when the model is built again",
		"MapOrderInConform":        "hidden nondeterminism in c in s: event e",
		"Foreign":                  "is not in a package of your own",
		"HiddenInASuite":           "changes n" + hidden,
		"HiddenWithALibrary":       "changes n" + hidden,
		"Shared":                   "uses on, which is data of chart lamp",
		"AnotherModel":             "the test built another model",
		"AnotherLargeModel":        "the test built another model",
		"AnotherTimedModel":        "the test built another model",
		"Unreached":                "did not come to this call",
		"Exits":                    "gave no verdict: exit status 3",
	} {
		t.Run(name, func(t *testing.T) {
			contains(t, run(source, "A=", "-test.run=^Test"+name+"$"), "--- FAIL", want, "-tags=extra -run '^Test"+name+"$", "testdata/user -args -limit 4")
		})
	}

	t.Run("no audit, no pass", func(t *testing.T) {
		const right = "-test.run=GlobalData"
		contains(t, run(source, "PATH=", right), "--- FAIL", "cannot be audited: there is no go command", "PROVISO_AUDIT=off")
		contains(t, run(t.TempDir(), "A=", right), "--- FAIL", "cannot be audited")
		contains(t, run(t.TempDir(), "PROVISO_AUDIT=off", right, "-test.v"), "--- PASS", "may wrongly pass")
	})
}
