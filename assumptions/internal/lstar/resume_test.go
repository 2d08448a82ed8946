package lstar

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm/lts"
)

// finish learns a modelTeacher's language from a stored table, and checks the result and each cell.
func finish(t *testing.T, k *modelTeacher, stored *proof.Table) *proof.Table {
	t.Helper()
	k.sizes, k.queries = nil, 0
	table, err := Resume(t.Context(), k.Alphabet(), k, stored)
	for err == nil {
		var word []int32
		if word, err = k.Counterexample(t.Context(), table.Conjecture()); word == nil {
			break
		}
		err = table.Refine(t.Context(), word)
	}
	if err != nil {
		t.Fatal(err)
	}
	want, err := lts.Minimise(t.Context(), k.LTS, 0)
	if got := table.Conjecture().States(); err != nil || got != want.States() {
		t.Fatalf("%d states, want %d: %v", got, want.States(), err)
	}
	stored = table.Stored()
	for i, prefix := range stored.Prefixes {
		for j, suffix := range stored.Suffixes {
			var word []int32
			for _, label := range slices.Concat(prefix, suffix) {
				word = append(word, int32(slices.Index(k.Alphabet(), label)))
			}
			if automata.Allows(k.LTS, word) != (stored.Cells[i][j] == '1') {
				t.Fatalf("the cell of %q and %q is %c", prefix, suffix, stored.Cells[i][j])
			}
		}
	}
	return stored
}

func TestResumesFromAnyTable(t *testing.T) {
	var stored *proof.Table
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 2))
		labels := []string{"a", "b", "c", "d"}
		r.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
		if seed%3 == 2 { // damaged
			words := slices.Concat(stored.Prefixes, stored.Suffixes, [][]string{{"unknown", "a"}, nil})
			r.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
			stored = &proof.Table{Prefixes: words[r.IntN(len(words)):], Suffixes: words[:r.IntN(len(words))]}
		}
		stored = finish(t, randomTeacher(r, labels[:1+r.IntN(4)]), stored)
	}
}

func TestResumingTheSameLanguageTakesOneConjecture(t *testing.T) {
	fresh, resumed := 0, 0
	for seed := range uint64(100) {
		k := randomTeacher(rand.New(rand.NewPCG(seed, 3)), []string{"a", "b", "c"})
		stored := finish(t, k, nil)
		fresh += k.queries
		finish(t, k, stored)
		if len(k.sizes) != 1 {
			t.Fatalf("seed %d: conjectures of %v states", seed, k.sizes)
		}
		resumed += k.queries
	}
	if resumed >= fresh {
		t.Errorf("%d queries after resuming, and %d from scratch", resumed, fresh)
	}
}
