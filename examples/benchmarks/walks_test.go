//go:build linux

package benchmarks_test

import (
	"fmt"
	"testing"
)

// BenchmarkWalks takes random walks through models that no search could finish. Ten times the
// steps should take no more memory.
func BenchmarkWalks(b *testing.B) {
	proviso := build(b)
	for _, model := range []struct{ name, target, args string }{
		{"Table(30)", "../philosophers:Table", "30"},
		{"Paxos(3,5)", "../paxos:Paxos", "3,5,false"},
	} {
		b.Run(model.name, func(b *testing.B) {
			walk := func(workers, steps int) measurement {
				m := proviso.once(b, "check", model.target, "--args", model.args, "--search=random", fmt.Sprint("--workers=", workers), fmt.Sprint("--max-states=", steps))
				m.want(b, "incomplete")
				return m
			}
			walk(1, 1) // compiles the model
			short, one, two := walk(2, 200_000), walk(1, 2_000_000), walk(2, 2_000_000)
			if one.Walks != two.Walks {
				b.Errorf("one worker takes %+v, and two take %+v", one.Walks, two.Walks)
			}
			steps := float64(one.Walks.Steps)
			report(b, map[string]float64{
				"w1-steps/s": steps / one.seconds, "w2-steps/s": steps / two.seconds, "w1-steps/cpu-s": steps / one.cpu, "w2-steps/cpu-s": steps / two.cpu,
				"MiB": two.mebibytes, "tenth-MiB": short.mebibytes,
			})
		})
	}
}
