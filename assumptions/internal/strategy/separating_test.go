package strategy

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm/lts"
)

func TestSeparate(t *testing.T) { agrees(t, each((*Prover).Separate)) }

func TestTheChannelNeedsTwoStates(t *testing.T) {
	sender := cycle("sender", "input", "send", "acknowledge")
	receiver := cycle("receiver", "send", "output", "acknowledge")
	for _, others := range [][]proof.Component{{sender, receiver}, {receiver, sender}} {
		answer, err := new(Prover).Separate(t.Context(), Goal{property("order", "input", "output"), others})
		if err != nil || answer.Proof == nil {
			t.Fatalf("got %+v, %v", answer, err)
		}
		below := answer.Proof.Assumes[0]
		if l, err := below.Guarantee(); err != nil || l.States() != 2 {
			t.Errorf("%s guarantees %v, %v", below.Components, l, err)
		}
		if !strings.Contains(strings.Join(below.Table.Cells, ""), "?") {
			t.Errorf("no cell of %q is open", below.Table.Cells)
		}
	}
}

// automatonOf reads targets by state and label. A negative one is no edge.
func automatonOf(alphabet []string, targets []int32) *lts.LTS {
	edges := make([][]lts.Edge, len(targets)/len(alphabet))
	for i, to := range targets {
		s := i / len(alphabet)
		if to >= 0 {
			edges[s] = append(edges[s], lts.Edge{Label: int32(i % len(alphabet)), To: to})
		}
	}
	return automata.FromEdges(alphabet, edges)
}

// within reports whether one deterministic graph has only words of another.
func within(a, b *lts.LTS) bool {
	for i, pairs := 0, [][2]int32{{}}; i < len(pairs); i++ {
		for _, e := range a.Edges(pairs[i][0]) {
			to, ok := b.Next(pairs[i][1], e.Label)
			if !ok {
				return false
			} else if next := [2]int32{e.To, to}; !slices.Contains(pairs, next) {
				pairs = append(pairs, next)
			}
		}
	}
	return true
}

func TestNoSeparatorIsSmaller(t *testing.T) {
	t.Parallel()
	alphabet := []string{"a", "b"}
	var all []*lts.LTS // with up to three states, the smallest first
	for n := int32(1); n <= 3; n++ {
		targets := slices.Repeat([]int32{-1}, 2*int(n))
		for i := 0; i < len(targets); {
			all = append(all, automatonOf(alphabet, targets))
			for i = 0; i < len(targets) && targets[i] == n-1; i++ {
				targets[i] = -1
			}
			if i < len(targets) {
				targets[i]++
			}
		}
	}
	sizes := map[int]int{}
	for seed := range seeds(600) {
		r := rand.New(rand.NewPCG(seed, 5))
		// The second graph is the first with more edges, into states that the first lacks too.
		few, n := 2+r.Int32N(5), 6+r.Int32N(3)
		lower, upper := slices.Repeat([]int32{-1}, 2*int(n)), slices.Repeat([]int32{-1}, 2*int(n))
		for i := range upper {
			if i < 2*int(few) && r.IntN(3) > 0 {
				lower[i] = r.Int32N(few)
				upper[i] = lower[i]
			} else if r.IntN(3) > 0 {
				upper[i] = r.Int32N(n)
			}
		}
		can, may := automatonOf(alphabet, lower), automatonOf(alphabet, upper)
		separates := func(l *lts.LTS) bool { return within(can, l) && within(l, may) }
		got, _, err := new(Prover).separator(t.Context(), can, automata.ErrorLTS(may), "test")
		if err != nil || !separates(got) {
			t.Fatalf("seed %d: got %v, %v", seed, got, err)
		}
		if i := slices.IndexFunc(all, separates); i >= 0 && all[i].States() != got.States() {
			t.Fatalf("seed %d: %d states, want %d", seed, got.States(), all[i].States())
		}
		sizes[min(4, got.States())]++
	}
	if min(sizes[1], sizes[2], sizes[3], sizes[4]) < int(seeds(20)) {
		t.Errorf("some sizes are hardly tested: %v", sizes)
	}
}
