//go:build linux

package benchmarks_test

import "testing"

// BenchmarkProtocols gives the states a second of models with maps, slices and messages, over
// SPIN's on a model that has none.
func BenchmarkProtocols(b *testing.B) {
	proviso := build(b)
	spin := commitInPromela(9).spin(b, 26)
	for _, work := range []struct {
		name, model, args, symmetry string
		states                      int
	}{
		{"Shop7", ".:Shop", "7", "false", 928_768},
		{"Paxos4", "../paxos:Paxos", "2,4,false", "false", 1_911_218},
		{"Paxos4Symmetric", "../paxos:Paxos", "2,4,false", "true", 93_684},
		{"Raft", "../raft:Election", "3,6,false", "false", 5_072_555},
		{"RaftSymmetric", "../raft:Election", "3,6,false", "true", 846_389},
	} {
		b.Run(work.name, func(b *testing.B) {
			m := proviso.run(b, "check", work.model, work.args, "--workers=2", "+search.symmetry="+work.symmetry)
			if m.want(b, "holds"); m.States != work.states {
				b.Fatalf("%d states, want %d", m.States, work.states)
			}
			rate, spinRate := float64(m.States)/m.seconds, float64(spin.States)/spin.seconds
			report(b, map[string]float64{
				"s": m.seconds, "cpu-s": m.cpu, "MiB": m.mebibytes, "states/s": rate, "rate/spin": rate / spinRate,
				"spin-s": spin.seconds, "spin-cpu-s": spin.cpu,
			})
		})
	}
}
