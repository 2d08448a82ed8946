package command_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

var toolchain = flag.String("toolchain", "", "the GOTOOLCHAIN for TestSchedules")

// TestSchedules explores the modules in gotest's testdata. The name of each of their tests begins with the
// verdict or the kind that it must get, or with Clean if anything but a violation will do.
func TestSchedules(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the standard library")
	}
	modules, err := filepath.Glob("../internal/host/gotest/testdata/*/go.mod")
	must(t, err)
	if len(modules) == 0 {
		t.Fatal("there are no modules")
	}
	for _, module := range modules {
		t.Run(filepath.Base(filepath.Dir(module)), func(t *testing.T) {
			// The limit ends the searches that cannot be completed, and does not depend on the machine's speed.
			cmd := exec.Command("proviso", "test", "./...", "--json", "--max-schedules=500", "--budget=1m")
			cmd.Dir, cmd.Stderr = filepath.Dir(module), os.Stderr
			if *toolchain != "" {
				cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN="+*toolchain)
			}
			if filepath.Base(cmd.Dir) == "purego" {
				cmd.Env = append(cmd.Environ(), "GOFLAGS=-tags=purego")
			}
			output, _ := cmd.Output() // the status is that of a violation
			var r report.Report
			must(t, json.Unmarshal(output, &r))
			if len(r.Tests) == 0 {
				t.Fatalf("no test has run: %s", output)
			}
			for _, test := range r.Tests {
				got, why := test.Verdict, test.Reason
				for _, v := range test.Violations {
					got, why = v.Kind, v.Place+": "+v.Message
				}
				want := strings.ToLower(strings.TrimPrefix(test.Name, "Test"))
				if !strings.HasPrefix(want, got) && (!strings.HasPrefix(want, "clean") || test.Violations != nil) {
					t.Errorf("%s: %s (%s)", test.Name, got, cmp.Or(why, "no reason"))
				}
			}
		})
	}
}
