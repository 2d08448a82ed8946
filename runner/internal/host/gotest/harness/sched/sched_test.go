package sched_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/sched"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/search"
)

var (
	seed     = flag.Uint64("seed", 1, "of the random programs")
	programs = flag.Int("programs", 300, "of each family, or a tenth of that with -short")
)

func eachProgram(t *testing.T, length int, families map[string][]string, f func(*testing.T, program)) {
	n := *programs
	if testing.Short() {
		n /= 10
	}
	for name, ops := range families {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(*seed, 16))
			for i := 0; i < n && !t.Failed(); i++ {
				f(t, randomProgram(r, ops, 3+r.IntN(length-2)))
			}
		})
	}
}

func same[A, B any](t *testing.T, p program, got map[string]A, want map[string]B) {
	t.Helper()
	for o := range want {
		if _, ok := got[o]; !ok {
			t.Errorf("missed the outcome %s of\n%v", o, p)
			return
		}
	}
	if len(got) > len(want) {
		t.Errorf("got %q,\nwant %q of\n%v", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)), p)
	}
}

func TestReductionKeepsEachOutcome(t *testing.T) {
	families := map[string][]string{
		"locks": locks, "channels": channels, "signals": signals, "atomics": atomics, "groups": groups,
		"conds": conds, "tables": tables, "times": times, "overdue": overdue,
		"restless": restless, "readings": readings, "alarms": alarms, "things": things, "monitors": monitors, "bubbles": bubbles,
		"all":   slices.Concat(locks, channels, atomics, groups, conds, tables, times),
		"races": slices.Concat(locks, channels, atomics, groups, conds, times, slices.Repeat(accesses, 10)),
	}
	reducedRuns, plainRuns := 0, 0
	eachProgram(t, 7, families, func(t *testing.T, p program) {
		want, plain := explore(p, false, 2000)
		if want == nil {
			return
		}
		got, reduced := explore(p, true, 20000)
		same(t, p, got, want)
		reducedRuns, plainRuns = reducedRuns+reduced, plainRuns+plain
	})
	if t.Logf("%d executions for %d", reducedRuns, plainRuns); reducedRuns >= plainRuns {
		t.Error("the reduction saves nothing")
	}
}

// Random programs seldom have these shapes.
func TestReductionKeepsRareOutcomes(t *testing.T) {
	for _, goroutines := range [][][]instruction{
		// The clock is read just before a timer fires, which is stopped on other schedules.
		{{{op: "now"}}, {{op: "after", y: 1}, {op: "sleep"}, {op: "cancel"}}},
		// Timers fire early while a goroutine spins.
		{{{op: "now"}, {op: "now"}, {op: "now"}}, {{op: "ticker", y: 1}, {op: "spin"}}},
		{{{op: "now"}, {op: "load", x: 1}}, {{op: "sleep", y: 1}, {op: "sleep", y: 1}, {op: "store", x: 1, y: 1}}, {{op: "spin"}}},
	} {
		p := program{goroutines: goroutines}
		want, _ := explore(p, false, 20000)
		got, _ := explore(p, true, 20000)
		if same(t, p, got, want); want == nil {
			t.Errorf("there are too many schedules of\n%v", p)
		}
	}
}

func TestOutcomesAreThoseOfGo(t *testing.T) {
	families := map[string][]string{
		"locks": locks, "channels": channels, "signals": signals, "atomics": atomics,
		"all": slices.Concat(locks, channels, atomics),
	}
	eachProgram(t, 10, families, func(t *testing.T, p program) {
		if got, _ := explore(p, true, 5000); got != nil {
			same(t, p, got, naiveOutcomes(p))
		}
	})
}

func TestRandomSchedulesReplay(t *testing.T) {
	all := map[string][]string{"all": slices.Concat(locks, channels, atomics, groups, conds, tables, times)}
	eachProgram(t, 14, all, func(t *testing.T, p program) {
		for seed := range uint64(10) {
			var random search.Random
			var tape *search.Tape
			random.Begin(seed)
			want, _ := execute(p, func(m *sched.Machine) { tape = &m.Tape; tape.Rewind(&random) })
			if got, _ := execute(p, func(m *sched.Machine) { m.Tape.Play(tape.Deviations) }); got != want {
				t.Errorf("seed %d replays as %s, want %s, of\n%v", seed, got, want, p)
			}
		}
	})
}
