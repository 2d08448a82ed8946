package assembly

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A product has the same steps, in the same order, whether or not its states are taken as wide.
func TestEdgeGroupsKeepSteps(t *testing.T) {
	defer func(old int) { wide = old }(wide)
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var graphs []Graph
		for _, p := range randomPieces(random)[:2+random.IntN(3)] {
			graphs = append(graphs, p.Graph)
		}
		same := func(label string) string { return label }
		plain, grouped := NewProduct(graphs, same), NewProduct(graphs, same)
		for state := int32(0); int(state) < plain.States(); state++ {
			wide = math.MaxInt
			want := plain.Steps(nil, state)
			wide = 0
			if got := grouped.Steps(nil, state); !slices.Equal(got, want) {
				t.Fatalf("state %d has the steps %v, want %v", state, got, want)
			}
		}
	}
}
