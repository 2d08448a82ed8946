//go:build linux

package benchmarks_test

import (
	"os"
	"testing"
)

// TChecker 0.8 is not packaged. These are its figures on a machine where SPIN took 17.4 s for
// Commit(9), and they are scaled by what SPIN takes here.
var tChecker = []struct {
	name, labels string
	measurement
}{
	{"fischer_9", "cs1,cs2", measurement{States: 81_035, seconds: 7.5 / 17.4, mebibytes: 54}},
	{"csmacd_10", "start1,start2,active", measurement{States: 144_898, seconds: 8.9 / 17.4, mebibytes: 78}},
}

// BenchmarkTimed gives the memory of the whole process, and also net of what the command needs for
// a model of a few zones.
func BenchmarkTimed(b *testing.B) {
	const shared = "../../../shared/timed/"
	if _, err := os.Stat(shared); err != nil && os.Getenv("CI") == "true" {
		b.Fatal(err)
	} else if err != nil {
		b.Skip("needs ../shared/timed")
	}
	proviso, spin := build(b), commitInPromela(9).spin(b, 26)
	var idle measurement
	for range 2 { // the first run fills caches
		idle = proviso.once(b, "check", shared+"corpus/fischer_2.tck", "--labels", "cs1,cs2")
	}
	for _, peer := range tChecker {
		b.Run(peer.name, func(b *testing.B) {
			m := proviso.once(b, "check", shared+"large/"+peer.name+".tck", "--labels", peer.labels)
			m.want(b, "holds")
			report(b, map[string]float64{
				"s": m.seconds, "MiB": m.mebibytes, "idle-MiB": idle.mebibytes, "zones": float64(m.States), "spin-s": spin.seconds,
				"speed/tchecker": peer.seconds * spin.seconds / m.seconds, "memory/tchecker": m.mebibytes / peer.mebibytes,
				"net-memory/tchecker": (m.mebibytes - idle.mebibytes) / peer.mebibytes, "zones/tchecker": float64(m.States) / float64(peer.States),
			})
		})
	}
}
