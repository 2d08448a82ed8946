package lstar

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm/lts"
)

// A modelTeacher teaches the language of a deterministic LTS. It pads counterexamples
// where it can, since no teacher need give short ones.
type modelTeacher struct {
	*lts.LTS
	random  *rand.Rand
	sizes   []int // of the conjectures
	queries int
}

func (k *modelTeacher) Member(_ context.Context, word []int32) (Verdict, error) {
	k.queries++
	if automata.Allows(k.LTS, word) {
		return In, nil
	}
	return Out, nil
}

func (k *modelTeacher) Counterexample(ctx context.Context, conjecture *lts.LTS) ([]int32, error) {
	k.sizes = append(k.sizes, conjecture.States())
	labels, _, err := lts.Distinguish(ctx, k.LTS, conjecture, 0)
	var word []int32
	for _, label := range labels {
		word = append(word, int32(slices.Index(k.Alphabet(), label)))
	}
	for i := 0; i < 20 && word != nil; i++ {
		longer := slices.Insert(slices.Clone(word), k.random.IntN(len(word)+1), k.random.Int32N(int32(len(k.Alphabet()))))
		if automata.Allows(k.LTS, longer) != automata.Allows(conjecture, longer) {
			word = longer
		}
	}
	return word, err
}

func randomTeacher(r *rand.Rand, alphabet []string) *modelTeacher {
	b, n := lts.NewBuilder(alphabet), 1+r.Int32N(30)
	for range n {
		var edges []lts.Edge
		for label := range int32(len(alphabet)) {
			if r.IntN(8) > 0 {
				edges = append(edges, lts.Edge{Label: label, To: r.Int32N(n)})
			}
		}
		b.Add(edges...)
	}
	return &modelTeacher{LTS: b.LTS(), random: r}
}

func learnByTree(ctx context.Context, alphabet []string, teacher Teacher) (*lts.LTS, error) {
	tree, err := NewTree(ctx, alphabet, teacher)
	if err != nil {
		return nil, err
	}
	return converge(ctx, tree, teacher)
}

var learners = []func(context.Context, []string, Teacher) (*lts.LTS, error){Learn, learnByTree}

func TestLearnsTheMinimalAutomaton(t *testing.T) {
	alphabet := []string{"a", "b", "c"}
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 1))
		k := randomTeacher(r, alphabet)
		got, err := learners[seed%2](t.Context(), alphabet, k)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		want, err := lts.Minimise(t.Context(), k.LTS, 0)
		if err != nil || got.States() != want.States() {
			t.Fatalf("seed %d: %d states, want %d: %v", seed, got.States(), want.States(), err)
		}
		if !slices.IsSorted(k.sizes) || len(slices.Compact(slices.Clone(k.sizes))) != len(k.sizes) {
			t.Fatalf("seed %d: the conjectures do not grow: %v", seed, k.sizes)
		}
	}
}

// An inconsistentTeacher allows every word, and accepts no conjecture.
type inconsistentTeacher struct{}

func (inconsistentTeacher) Member(context.Context, []int32) (Verdict, error) { return In, nil }

func (inconsistentTeacher) Counterexample(context.Context, *lts.LTS) ([]int32, error) {
	return []int32{0, 0}, nil
}

func TestInconsistentTeacher(t *testing.T) {
	for _, learn := range learners {
		if _, err := learn(t.Context(), []string{"a"}, inconsistentTeacher{}); !errors.Is(err, errInconsistent) {
			t.Errorf("got %v", err)
		}
	}
}
