//go:build linux

package benchmarks_test

import (
	"path"
	"testing"
)

// BenchmarkLearners counts the calls that L# and L* make on real types. The tests of their conjectures are left
// out, since those are the same for both, and as many as the user asks for.
func BenchmarkLearners(b *testing.B) {
	proviso := build(b)
	var allTree, allTable float64
	for _, name := range []string{
		"archive/tar.Writer", "archive/zip.Writer", "compress/gzip.Writer", "bufio.Scanner", "bufio.Reader", "bufio.Writer",
		"net/http/httptest.ResponseRecorder",
	} {
		b.Run(path.Base(name), func(b *testing.B) {
			calls := func(keys ...string) float64 {
				m := proviso.once(b, "learn", append([]string{name, "+object.extra_states=1", "+object.refutations=0"}, keys...)...)
				m.want(b, "holds")
				return float64(m.Assumption.Tested.Calls)
			}
			tree, table := calls(), calls("--method=lstar")
			allTree, allTable = allTree+tree, allTable+table
			report(b, map[string]float64{"calls": tree, "lstar-calls": table, "calls/lstar": tree / table})
		})
	}
	b.Run("All", func(b *testing.B) {
		report(b, map[string]float64{"calls": allTree, "lstar-calls": allTable, "calls/lstar": allTree / allTable})
	})
}
