package strategy

import (
	"slices"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/assumptions/proof"
)

// The order decides what a proof costs. Here the server would do at once, but the client adds no
// more classes of labels and is smaller, and no second candidate is tried.
func TestFoldTakesTheFirstCandidate(t *testing.T) {
	g := Goal{property("mutex", "grant1", "cancel1", "grant2", "cancel2"), []proof.Component{
		cycle("server", "ask1", "grant1", "cancel1", "ask2", "grant2", "cancel2"),
		cycle("client1", "ask1", "grant1", "use1", "cancel1"),
		cycle("client2", "ask2", "grant2", "use2", "cancel2"),
	}}
	var got []string
	p := &Prover{Round: func(r assumptions.Round) { got = append(got, r.What) }}
	if answer, err := p.Weakest(t.Context(), g); err != nil || answer.Proof == nil {
		t.Fatalf("got %+v, %v", answer, err)
	}
	if want := []string{"began with mutex", "folded client1", "folded server"}; !slices.Equal(got, want) {
		t.Errorf("the rounds are %q, want %q", got, want)
	}
}
