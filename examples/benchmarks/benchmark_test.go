//go:build linux

package benchmarks_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// A measurement is one run of a program, from its start to its end.
type measurement struct {
	Verdict             string
	States, Transitions int
	Queries             int
	PeakStates          int `json:"peak_states"`
	Premises            struct{ Kept, Checked, Proved int }
	Assumption          struct {
		States int
		Tested struct{ Calls int }
	}
	Tests []struct{ Schedules int }
	Walks struct{ Count, Steps int }

	seconds, mebibytes float64
	cpu                float64 // in seconds, over all cores
}

func measure(tb testing.TB, cmd *exec.Cmd) (measurement, []byte) {
	tb.Helper()
	cmd.Stderr = os.Stderr
	began := time.Now()
	output, err := cmd.Output()
	if hasVerdict := slices.Contains(cmd.Args, "--json") && cmd.ProcessState.ExitCode()%2 == 1; err != nil && !hasVerdict {
		tb.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss // of the largest process, in KiB
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return measurement{seconds: time.Since(began).Seconds(), cpu: cpu.Seconds(), mebibytes: float64(peak) / 1024}, output
}

// need skips a test that lacks a program, except in CI.
func need(tb testing.TB, programs ...string) {
	tb.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			tb.Fatal(err)
		} else if err != nil {
			tb.Skipf("%s is not installed", program)
		}
	}
}

// A command is the built proviso.
type command string

// built is where the command is linked, which takes seconds and is done once.
var built string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "proviso-benchmarks")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	built = filepath.Join(dir, "proviso")
	m.Run()
}

func build(tb testing.TB) command {
	tb.Helper()
	if _, err := os.Stat(built); err != nil {
		measure(tb, exec.Command("go", "build", "-ldflags=-w", "-buildvcs=false", "-o", built, "../.."))
	}
	return command(built)
}

// run measures a job, with the model already compiled.
func (c command) run(tb testing.TB, verb, model, args string, keys ...string) measurement {
	tb.Helper()
	_ = exec.Command(string(c), "check", model, "--args", args, "--max-states=1").Run() // ends as incomplete
	m := c.once(tb, verb, append([]string{model, "--args", args}, keys...)...)
	if m.Verdict == "incomplete" {
		tb.Fatalf("%s %s is incomplete", verb, model)
	}
	return m
}

func (m measurement) want(tb testing.TB, verdict string) {
	tb.Helper()
	if m.Verdict != verdict {
		tb.Fatalf("got %s, want %s", m.Verdict, verdict)
	}
}

// once measures a job as it comes.
func (c command) once(tb testing.TB, verb string, words ...string) measurement {
	tb.Helper()
	m, output := measure(tb, exec.Command(string(c), append([]string{verb, "--json"}, words...)...))
	if err := json.Unmarshal(output, &m); err != nil {
		tb.Fatal(err)
	}
	return m
}

func TestCountsEqualSPINs(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	need(t, "spin", "gcc")
	proviso := build(t)
	for model, peer := range map[string]promela{"../philosophers:Table": tableInPromela(7), "../twophase:Commit": commitInPromela(7)} {
		got, want := proviso.run(t, "check", model, "7"), peer.spin(t, 20)
		if got.States != want.States || got.Transitions != want.Transitions {
			t.Errorf("%s: %d states and %d transitions; SPIN has %d and %d", model, got.States, got.Transitions, want.States, want.Transitions)
		}
	}
}

// report gives a benchmark's figures. Each is from whole processes, so the usual time
// for an iteration would say nothing.
func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, figure := range figures {
		b.ReportMetric(figure, unit)
	}
}

// beside adds the figures of a search with that many workers.
func (m measurement) beside(spin measurement, workers int, figures map[string]float64) {
	figures[fmt.Sprintf("w%d-s", workers)], figures[fmt.Sprintf("w%d-MiB", workers)] = m.seconds, m.mebibytes
	figures[fmt.Sprintf("w%d-speed/spin", workers)] = spin.seconds / m.seconds
	figures["spin-cpu-s"], figures[fmt.Sprintf("w%d-cpu-s", workers)] = spin.cpu, m.cpu
	figures[fmt.Sprintf("w%d-memory/spin", workers)] = m.mebibytes / spin.mebibytes
}

func BenchmarkBesideSPIN(b *testing.B) {
	proviso := build(b)
	for _, work := range []struct {
		name, model, args string
		promela           promela
	}{
		{"Table15", "../philosophers:Table", "15", tableInPromela(15)},
		{"Commit9", "../twophase:Commit", "9", commitInPromela(9)},
	} {
		b.Run(work.name, func(b *testing.B) {
			spin := work.promela.spin(b, 26)
			figures := map[string]float64{"spin-s": spin.seconds, "spin-MiB": spin.mebibytes}
			for workers := 1; workers <= 2; workers++ {
				m := proviso.run(b, "check", work.model, work.args, fmt.Sprint("--workers=", workers))
				if m.States != spin.States {
					b.Fatalf("%d states, and SPIN has %d", m.States, spin.States)
				}
				m.beside(spin, workers, figures)
			}
			report(b, figures)
		})
	}
}

func BenchmarkTenfold(b *testing.B) {
	proviso := build(b)
	for _, work := range []struct{ name, model, small, large string }{
		{"Odometer6to7", ".:Odometer", "6", "7"},
		{"Odometer7to8", ".:Odometer", "7", "8"},
		{"Table13to15", "../philosophers:Table", "13", "15"},
	} {
		b.Run(work.name, func(b *testing.B) {
			small, large := proviso.run(b, "check", work.model, work.small), proviso.run(b, "check", work.model, work.large)
			report(b, map[string]float64{
				"x-states": float64(large.States) / float64(small.States),
				"x-time":   large.seconds / small.seconds,
				"x-memory": large.mebibytes / small.mebibytes,
			})
		})
	}
}

func BenchmarkLarge(b *testing.B) {
	proviso := build(b)
	for _, work := range []struct{ name, model, args string }{
		{"Table18", "../philosophers:Table", "18"},
	} {
		b.Run(work.name, func(b *testing.B) {
			m := proviso.run(b, "check", work.model, work.args)
			report(b, map[string]float64{"states": float64(m.States), "s": m.seconds, "states/s": float64(m.States) / m.seconds, "MiB": m.mebibytes})
		})
	}
}

func BenchmarkLearning(b *testing.B) {
	proviso := build(b)
	search := proviso.run(b, "check", ".:BufferAtTable", "200,8", "--all-errors")
	learned := proviso.run(b, "learn", ".:BufferAtTable", "200,8", "--alphabet=put,get")
	if learned.Assumption.States != 201 || learned.States != search.States {
		b.Fatalf("an interface of %d states from %d; want 201 from %d", learned.Assumption.States, learned.States, search.States)
	}
	report(b, map[string]float64{"search-s": search.seconds, "learn-s": learned.seconds, "learn/search": learned.seconds / search.seconds})
}
