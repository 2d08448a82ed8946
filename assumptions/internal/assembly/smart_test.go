package assembly

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A group has the same merit whether or not its widest member is taken as a hub.
func TestHubKeepsMerit(t *testing.T) {
	defer func(old int) { wide = old }(wide)
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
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
		s := &smart{Reduction: &Reduction{Class: func(string) string { return vm.Tau }}, profiles: map[*Piece]*profile{}}
		s.Begin(pieces)
		group := pieces[:2+random.IntN(3)]
		wide = math.MaxInt
		want := s.rate(group)
		wide = 0
		if got := s.rate(group); math.Abs(got-want) > 1e-9 {
			t.Fatalf("the merit is %v with a hub, and %v without", got, want)
		}
	}
}
