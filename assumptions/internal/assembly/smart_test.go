package assembly

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A group has the same score whether or not its widest member is taken as a hub.
func TestHubKeepsScore(t *testing.T) {
	defer func(old int) { wide = old }(wide)
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		pieces := randomPieces(random)
		s := &smart{Minimisation: &Minimisation{Class: func(string) string { return vm.Tau }}, profiles: map[*Piece]*profile{}}
		s.Begin(pieces)
		group := pieces[:2+random.IntN(3)]
		wide = math.MaxInt
		want := s.rate(group)
		wide = 0
		if got := s.rate(group); math.Abs(got-want) > 1e-9 {
			t.Fatalf("the score is %v with a hub, and %v without", got, want)
		}
	}
}

func randomPieces(random *rand.Rand) []*Piece {
	var pieces []*Piece
	for range 5 {
		var alphabet []string
		for _, n := range random.Perm(8)[:1+random.IntN(6)] {
			alphabet = append(alphabet, fmt.Sprint("a", n))
		}
		b, states := lts.NewBuilder(alphabet), 1+random.IntN(4)
		for range states {
			edges := make([]lts.Edge, random.IntN(5))
			for i := range edges {
				edges[i] = lts.Edge{Label: int32(random.IntN(len(alphabet)+1)) + lts.Tau, To: int32(random.IntN(states))}
			}
			b.Add(edges...)
		}
		pieces = append(pieces, &Piece{Graph: b.LTS()})
	}
	return pieces
}

// Pieces that are replaced all at once come in the order that one try for each gives, on which the
// components of stored proofs depend.
func TestReplaceEachKeepsOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		pieces, fresh := randomPieces(random), map[*Piece]*Piece{}
		each, once := &Minimisation{Class: func(string) string { return vm.Tau }}, &Minimisation{}
		each.Merge = func(_ context.Context, group []*Piece, _ func(string) string, _ int) (*Piece, error) {
			return fresh[group[0]], nil
		}
		each.Begin(pieces)
		once.Begin(pieces)
		for _, p := range pieces {
			if random.IntN(3) == 0 {
				continue
			}
			fresh[p] = &Piece{Graph: p.Graph}
			if err := each.aggregate(t.Context(), p); err != nil {
				t.Fatal(err)
			}
		}
		if err := once.replaceEach(func(p *Piece) (*Piece, error) { return fresh[p], nil }); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(each.Current, once.Current) || !maps.EqualFunc(each.users, once.users, slices.Equal) {
			t.Fatal("the pieces come in another order")
		}
	}
}

func TestSmartEndsWithContext(t *testing.T) {
	r := &Minimisation{Merge: func(context.Context, []*Piece, func(string) string, int) (*Piece, error) {
		return nil, errors.New("a group was chosen")
	}, Class: func(string) string { return vm.Tau }}
	r.Begin(randomPieces(rand.New(rand.NewPCG(1, 2))))
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if err := r.Smart(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}
