package aut

import (
	"bytes"
	"io"
	"math"
	"strconv"
	"testing"

	"github.com/proviso-go/proviso/vm/lts"
)

// ring returns the text of a ring of workers with ten states each. Of those, nine
// differ under strong bisimulation and six under branching. A worker cannot enter
// while its neighbour is in one of its last three states.
func ring(tb testing.TB, workers int) []byte {
	type move struct {
		from  int32
		label string
		to    int32
	}
	moves := []move{
		{0, "req", 1}, {1, "", 2}, {1, "", 3}, {2, "prep", 4}, {3, "prep", 4}, {4, "", 5}, {5, "", 4},
		{5, "enter", 6}, {6, "", 7}, {6, "abort", 0}, {7, "", 8}, {8, "commit", 9}, {9, "done", 0},
	}
	var alphabet []string
	for k := range workers {
		for _, m := range moves {
			alphabet = append(alphabet, m.label+strconv.Itoa(k))
		}
	}
	b, n := lts.NewBuilder(alphabet), int32(math.Pow10(workers))
	var edges []lts.Edge
	for s := range n {
		edges = edges[:0]
		for k, unit, left := 0, int32(1), s/(n/10); k < workers; k, unit, left = k+1, unit*10, s/unit%10 {
			for i, m := range moves {
				if m.from != s/unit%10 || m.label == "enter" && left >= 7 {
					continue
				}
				e := lts.Edge{Label: int32(k*len(moves) + i), To: s + (m.to-m.from)*unit}
				if m.label == "" {
					e.Label = lts.Tau
				}
				edges = append(edges, e)
			}
		}
		b.Add(edges...)
	}
	var text bytes.Buffer
	if err := Write(&text, b.LTS()); err != nil {
		tb.Fatal(err)
	}
	return text.Bytes()
}

// reduceRing reads, minimises and writes a ring, and checks its number of states.
func reduceRing(tb testing.TB, text []byte, workers int, eq lts.Equivalence) {
	l, err := Read(tb.Context(), "ring", bytes.NewReader(text))
	if err != nil {
		tb.Fatal(err)
	}
	q, _, err := lts.Reduce(tb.Context(), l, eq, 0)
	if err != nil {
		tb.Fatal(err)
	}
	each := map[lts.Equivalence]float64{lts.Strong: 9, lts.Branching: 6}[eq]
	if err := Write(io.Discard, q); err != nil || q.States() != int(math.Pow(each, float64(workers))) {
		tb.Fatalf("%v: %d states, %v", eq, q.States(), err)
	}
}

// This ring is large enough for several goroutines to share its refinement.
func TestRing(t *testing.T) {
	if testing.Short() {
		t.Skip("has 100,000 states")
	}
	text := ring(t, 5)
	reduceRing(t, text, 5, lts.Strong)
	reduceRing(t, text, 5, lts.Branching)
}

func BenchmarkRing(b *testing.B) {
	text := ring(b, 6)
	for _, eq := range []lts.Equivalence{lts.Strong, lts.Branching} {
		b.Run(eq.String(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				reduceRing(b, text, 6, eq)
			}
		})
	}
}
