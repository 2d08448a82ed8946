package strategy

import (
	"testing"

	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
)

func TestSymmetric(t *testing.T) { agrees(t, each((*Prover).Symmetric)) }

// The search for the joint premise needs a label of its own, which the system may have taken.
func TestSymmetricLearnsForEachSide(t *testing.T) {
	system := []proof.Component{
		property("order", "input", "output"),
		cycle("sender", "input", "send", "failed"), cycle("receiver", "send", "output", "failed"),
	}
	answer, err := new(Prover).Each(t.Context(), (*Prover).Symmetric, system)
	if err != nil || answer.Proof == nil {
		t.Fatalf("got %+v, %v", answer, err)
	}
	if sides := answer.Proof.Assumes; len(sides) != 2 || sides[0].Table == nil || sides[1].Table == nil {
		t.Errorf("the root assumes %+v", sides)
	}
	if _, err := proof.Check(t.Context(), proofOf(system, answer.Proof), system, vm.Options{}); err != nil {
		t.Error(err)
	}
}
