//go:build linux

package benchmarks_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// generate runs one of the reference generators, and returns the file with its output.
func generate(tb testing.TB, name, script string, args ...string) string {
	tb.Helper()
	need(tb, "python3", filepath.Join("../../../shared", script))
	path := filepath.Join(tb.TempDir(), name)
	file, err := os.Create(path)
	if err != nil {
		tb.Fatal(err)
	}
	cmd := exec.Command("python3", append([]string{filepath.Join("../../../shared", script)}, args...)...)
	cmd.Stdout = file
	if cmd.Run() != nil || file.Close() != nil {
		tb.Fatalf("%v has failed", cmd)
	}
	return path
}

// mCRL2 202607.0 is not packaged. These are its figures for the ring, on a machine where SPIN
// took 17.4 s for Commit(9), and they are scaled by what SPIN takes here.
var mCRL2 = map[string]measurement{
	"strong":    {States: 531_441, seconds: 7.0 / 17.4, mebibytes: 789},
	"branching": {States: 46_656, seconds: 6.6 / 17.4, mebibytes: 316},
}

func BenchmarkRing(b *testing.B) {
	proviso, ring, spin := build(b), generate(b, "ring.aut", "lts/ring"), commitInPromela(9).spin(b, 26)
	for _, equivalence := range []string{"strong", "branching"} {
		b.Run(equivalence, func(b *testing.B) {
			peer, m := mCRL2[equivalence], proviso.once(b, "reduce", ring, "--equivalence", equivalence, "--output", ring+".aut")
			if m.States != peer.States {
				b.Fatalf("%d states, and mCRL2 has %d", m.States, peer.States)
			}
			report(b, map[string]float64{
				"s": m.seconds, "MiB": m.mebibytes, "spin-s": spin.seconds,
				"speed/mcrl2": peer.seconds * spin.seconds / m.seconds, "memory/mcrl2": m.mebibytes / peer.mebibytes,
			})
		})
	}
}

func BenchmarkSmartReduction(b *testing.B) {
	proviso := build(b)
	for lefties, want := range []string{"violated", "holds"} {
		b.Run(want, func(b *testing.B) {
			m := proviso.once(b, "check", "../philosophers/table.lts:TABLE", "--args", fmt.Sprint("200,", lefties), "--strategy=smart")
			m.want(b, want)
			report(b, map[string]float64{"s": m.seconds, "peak-states": float64(m.PeakStates)})
		})
	}
}

var families = []string{"scheduler", "arbiter", "pipeline", "philosophers", "SEMAPHORE", "READERS", "BARRIER"}

// member returns the model and the flags for a member of a family. The components of the
// reference families are shuffled.
func member(tb testing.TB, family string, n, bug int) []string {
	tb.Helper()
	if family == strings.ToUpper(family) {
		return []string{"counting.lts:" + family, "--args", fmt.Sprint(n, ",", bug)}
	}
	path := generate(tb, "family.lts", "compositional/family", family, fmt.Sprint(n), strings.Repeat("bug", bug))
	text, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	processes, whole, _ := strings.Cut(string(text), "||SYS = (")
	parts := strings.Split(strings.TrimSuffix(whole, ").\n"), " || ")
	rand.New(rand.NewPCG(uint64(n), 1)).Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	if err := os.WriteFile(path, []byte(processes+"||SYS = ("+strings.Join(parts, " || ")+").\n"), 0o666); err != nil {
		tb.Fatal(err)
	}
	return []string{path + ":SYS"}
}

var verdicts = []string{"holds", "violated"} // without and with the bug

func TestFamiliesAreProved(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	proviso := build(t)
	for _, family := range families {
		t.Run(family, func(t *testing.T) {
			for bug, want := range verdicts {
				proviso.once(t, "verify", append(member(t, family, 40, bug), "--max-states=100000")...).want(t, want)
			}
		})
	}
}

func BenchmarkAuto(b *testing.B) {
	proviso := build(b)
	for _, family := range families {
		for bug, want := range verdicts {
			b.Run(family+"/"+want, func(b *testing.B) {
				m := proviso.once(b, "verify", member(b, family, 200, bug)...)
				m.want(b, want)
				report(b, map[string]float64{"s": m.seconds, "MiB": m.mebibytes})
			})
		}
	}
}

// BenchmarkAutoOnSmall gives auto systems that the plain search does in under a second.
func BenchmarkAutoOnSmall(b *testing.B) {
	proviso := build(b)
	for _, work := range []struct{ name, model, args string }{
		{"Commit7", "../twophase:Commit", "7"},
		{"Semaphore8", "counting.lts:SEMAPHORE", "8,0"},
		{"Station", "../gasstation:Station", "10"},
		{"IPC", "../ipc:Original", "6,2,2"},
	} {
		b.Run(work.name, func(b *testing.B) {
			plain, auto := proviso.run(b, "verify", work.model, work.args, "--strategy=monolithic"), proviso.run(b, "verify", work.model, work.args)
			report(b, map[string]float64{"monolithic-s": plain.seconds, "auto-s": auto.seconds, "auto/monolithic": auto.seconds / plain.seconds})
		})
	}
}

// BenchmarkStrategies finds the largest of some sizes that each strategy proves in ten seconds.
func BenchmarkStrategies(b *testing.B) {
	const limit = 10
	proviso := build(b)
	for _, family := range families[:4] {
		for _, strategy := range []string{"monolithic", "auto", "weakest", "reduce", "lstar", "agar", "symmetric", "separating"} {
			b.Run(family+"/"+strategy, func(b *testing.B) {
				largest := 0
				for _, n := range []int{4, 8, 12, 16, 25, 50, 100, 200, 400} {
					m := proviso.once(b, "verify", append(member(b, family, n, 0), "--strategy", strategy, "--max-time", fmt.Sprint(limit))...)
					if m.Verdict == "incomplete" || m.seconds > limit {
						break
					}
					m.want(b, "holds")
					largest = n
				}
				report(b, map[string]float64{"N": float64(largest)})
			})
		}
	}
}

// BenchmarkUpgrade proves a system by lstar, and then an upgrade of it, both from that proof and
// from scratch. In the second case the old assumptions fail, and learning resumes.
func BenchmarkUpgrade(b *testing.B) {
	proviso := build(b)
	for _, work := range []struct {
		name, old, oldArgs, next, args string
		resumes                        bool
	}{
		{"FSP", "../ipc/ipc.lts:IPC", "72,0", "../ipc/ipc.lts:IPC", "72,1", false},
		{"FSPResumed", "../ipc/ipc.lts:IPC", "50,0", "../ipc/ipc.lts:IPC", "50,2", true},
		{"Go", "../ipc:Original", "40,1,2", "../ipc:Batching", "40,1,2", false},
	} {
		b.Run(work.name, func(b *testing.B) {
			proof := "--proof=" + b.TempDir()
			first := proviso.run(b, "verify", work.old, work.oldArgs, "--strategy=lstar", "--max-time=2m", proof)
			// Proving the upgrade again is cut short if it takes far longer, and the faster of the two counts.
			again := proviso.once(b, "verify", work.next, "--args", work.args, "--strategy=lstar", fmt.Sprintf("--max-time=%.1f", 1.5*first.seconds))
			m := proviso.once(b, "upgrade", work.old, work.next, "--old-args", work.oldArgs, "--args", work.args, proof)
			m.want(b, "holds")
			if m.Premises.Checked == 0 || (m.Premises.Proved > 0) != work.resumes {
				b.Fatalf("the premises are %+v", m.Premises)
			}
			report(b, map[string]float64{
				"first-s": first.seconds, "scratch-s": again.seconds, "upgrade-s": m.seconds, "speed/scratch": min(first.seconds, again.seconds) / m.seconds,
				"scratch-queries": float64(again.Queries), "upgrade-queries": float64(m.Queries),
			})
		})
	}
}
