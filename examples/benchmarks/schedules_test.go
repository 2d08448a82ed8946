//go:build linux

package benchmarks_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
)

const small = "./testdata/small"

// BenchmarkSchedules compares proviso test with go test -count. Neither side's time for building counts.
func BenchmarkSchedules(b *testing.B) {
	proviso, plain := build(b), filepath.Join(b.TempDir(), "small.test")
	measure(b, exec.Command("go", "test", "-c", "-o", plain, small))
	proviso.once(b, "test", small, "--run=TestNothing") // fills the cache
	start := proviso.once(b, "test", small, "--run=TestNothing")
	start.want(b, "holds")

	b.Run("Start", func(b *testing.B) {
		peer, _ := measure(b, exec.Command("go", "test", "-count=1", "-run=TestNothing", small))
		report(b, map[string]float64{"s": start.seconds, "gotest-s": peer.seconds})
	})
	for _, name := range []string{"TestMutex", "TestChannel"} {
		b.Run(name, func(b *testing.B) {
			const runs = 300_000
			peer, _ := measure(b, exec.Command(plain, "-test.run="+name, fmt.Sprint("-test.count=", runs)))
			m := proviso.once(b, "test", small, "--run="+name, "--budget=5s", "--workers=2")
			m.want(b, "incomplete")
			rate := float64(m.Tests[0].Schedules) / (m.seconds - start.seconds)
			report(b, map[string]float64{"schedules/s": rate, "gotest-runs/s": runs / peer.seconds, "speed/gotest": rate * peer.seconds / runs})
		})
	}
}
