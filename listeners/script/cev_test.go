package script_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/examples/cev"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

const (
	jpfScripts = "../../../shared/jpf/scripts"
	ownScripts = "../../examples/cev"
)

func mission() sc.Model { return cev.Mission() }

// inBothFolders runs a test on Java PathFinder's files, and on the example's.
func inBothFolders(t *testing.T, test func(t *testing.T, dir string)) {
	t.Run("example", func(t *testing.T) { test(t, ownScripts) })
	t.Run("jpf", func(t *testing.T) {
		if _, err := os.Stat(jpfScripts); err != nil {
			if os.Getenv("CI") == "true" {
				t.Fatal(err)
			}
			t.Skipf("%s is missing", jpfScripts)
		}
		test(t, jpfScripts)
	})
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestCEVScripts(t *testing.T) {
	const (
		las     = "srbIgnition stage1Separation stage2Separation lsamRendezvous: lsamRendezvous with LAS attached"
		tli     = "srbIgnition stage1Separation lasJettison stage2Separation tliBurn: tliBurn without EDS"
		deorbit = "srbIgnition stage1Separation lasJettison stage2Separation deorbit: deorbit with docked components"
	)
	failures := map[string][]string{"las-defect": {las}, "las-sim": {las}, "tli": {tli, deorbit}, "tli-sim": {tli}}
	inBothFolders(t, func(t *testing.T, dir string) {
		files, err := filepath.Glob(filepath.Join(dir, "*.es"))
		if err != nil || len(files) < 5 {
			t.Fatalf("found only %v (%v)", files, err)
		}
		for _, file := range files {
			name := strings.TrimSuffix(filepath.Base(file), ".es")
			t.Run(name, func(t *testing.T) {
				s := mustParse(t, read(t, file), describe(t, mission))
				equal(t, "unknown events", s.Lacking(), nil)
				first := search(t, mission, vm.Options{}, s)
				want := failures[name]
				switch name {
				case "nominal":
					equal(t, "violations", violations(first), nil)
					equal(t, "warnings", s.Warnings(), nil)
					if missed := uncovered(first, "entry.landing"); missed != nil || first.States != 15 {
						t.Errorf("%d states, and missed %v; want the start and 14 steps to the landing", first.States, missed)
					}
				case "safehold":
					equal(t, "violations", violations(first), nil)
					equal(t, "uncovered", uncovered(first, "earthOrbit"), []string{"earthOrbit.safeHold"})
				case "ascent-guards":
					if len(first.Violations) != 1 {
						t.Fatalf("got %q", violations(first))
					}
					v := first.Violations[0]
					equal(t, "trace", v.Labels(), []string{"srbIgnition", "abort(120000,true)"})
					if v.Kind != vm.Ambiguity || !strings.Contains(v.Message, "ascent.firstStage") {
						t.Errorf("got %v", v)
					}
				default:
					if want == nil {
						t.Fatal("no result is known for this script")
					}
					equal(t, "first violation", violations(first), want[:1])
					equal(t, "all violations", violations(search(t, mission, vm.Options{AllErrors: true}, s)), want)
				}
			})
		}
	})
}

func uncovered(r *vm.Result, prefix string) (states []string) {
	for _, item := range r.Coverage {
		if item.Kind == "state" && strings.HasPrefix(item.Name, prefix) && !item.Covered {
			states = append(states, item.Name)
		}
	}
	return states
}

func TestCEVFlightRules(t *testing.T) {
	assertions := func(r *vm.Result) (messages []string) {
		for _, v := range r.Violations {
			if v.Kind == vm.Assertion {
				messages = append(messages, v.Message)
			}
		}
		slices.Sort(messages)
		return messages
	}
	remaining := []string{"active LAS with failed control motor", "chute sequence with components docked to CM", "deorbit with docked components"}
	prevented := []string{"eiBurn with components docked to CM", "lsamRendezvous with LAS attached", "teiBurn with LSAM components docked", "tliBurn without EDS"}
	equal(t, "without rules", assertions(search(t, mission, vm.Options{AllErrors: true})), slices.Sorted(slices.Values(slices.Concat(remaining, prevented))))

	inBothFolders(t, func(t *testing.T, dir string) {
		c := mustConstrain(t, read(t, filepath.Join(dir, "flightrules.ec")), describe(t, mission))
		r := search(t, mission, vm.Options{AllErrors: true}, c)
		equal(t, "with rules", assertions(r), remaining)
		equal(t, "uncovered", uncovered(r, "entry"), nil)
		equal(t, "warnings", c.Warnings(), nil)
		if !allows(c, "lasJettison deorbit") || allows(c, "lasJettison lsamRendezvous deorbit") {
			t.Error("deorbit must be allowed until the rendezvous")
		}

		for name, states := range map[string]int{"nominal.es": 15, "las-defect.es": 4} {
			s := mustParse(t, read(t, filepath.Join(dir, name)), describe(t, mission))
			if r := search(t, mission, vm.Options{}, s, c); r.States != states || r.Violations != nil {
				t.Errorf("%s: %d states and %q, want %d and none", name, r.States, violations(r), states)
			}
		}
	})
}
