package strategy

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// upgraded changes, adds or removes one or two components.
func upgraded(r *rand.Rand, system []proof.Component) []proof.Component {
	system = slices.Clone(system)
	for range 1 + r.IntN(2) {
		i, pool := r.IntN(len(system)), 3+len(system)
		switch r.IntN(8) {
		case 0:
			if len(system) > 1 {
				system = slices.Delete(system, i, i+1)
			}
		case 1:
			if len(system) < 7 {
				system = append(system, randomComponent(r, fmt.Sprint("new", r.Uint32()), pool, []int{0, 20}[r.IntN(2)]))
			}
		case 2:
			system[i] = randomComponent(r, system[i].Name, pool, []int{0, 20}[r.IntN(2)])
		default: // one more edge
			old := system[i].Graph
			b, from := lts.NewBuilder(old.Alphabet()), r.Int32N(int32(old.States()))
			for s := range int32(old.States()) {
				edges := slices.Clone(old.Edges(s))
				if s == from {
					edges = append(edges, lts.Edge{Label: r.Int32N(int32(len(old.Alphabet()))), To: r.Int32N(int32(old.States()))})
				}
				b.Add(edges...)
			}
			system[i].Graph = b.LTS()
		}
	}
	return system
}

func TestRepairAgreesWithScratch(t *testing.T) {
	t.Parallel()
	auto := func(p *Prover, ctx context.Context, system []proof.Component) (Answer, error) {
		g := p.newGrouping(system)
		fewer, err := g.joinPairs(ctx, system)
		answer, failure := p.Each(ctx, (*Prover).Fold, fewer)
		if err = errors.Join(err, failure); err != nil {
			return answer, err
		}
		return g.restore(ctx, answer, fewer)
	}
	ways := []struct {
		strategy
		Rule
	}{
		{auto, (*Prover).Fold}, {(*Prover).Reduce, nil},
		{each((*Prover).Weakest), (*Prover).Weakest}, {each((*Prover).Learn), (*Prover).Learn}, {each((*Prover).Refine), (*Prover).Refine},
		{each((*Prover).Symmetric), (*Prover).Symmetric}, {each((*Prover).Separate), (*Prover).Separate},
	}
	var failing, keptCount, checkedCount, newCount int
	for seed := range seeds(1400) {
		r := rand.New(rand.NewPCG(seed, 23))
		system := randomSystem(seed)
		way := ways[seed%7]
		answer, err := way.strategy(&Prover{}, t.Context(), system)
		if err != nil || answer.Proof == nil {
			continue
		}
		old := proofOf(system, answer.Proof)
		for step := range 4 {
			next := upgraded(r, system)
			if answer, err = (&Prover{}).Repair(t.Context(), old, next, way.Rule); errors.Is(err, ErrBeyondRepair) {
				answer, err = way.strategy(&Prover{}, t.Context(), next)
			}
			fails := naiveFails(next, nil)
			if err != nil || fails != (answer.Proof == nil) || fails && !naiveFails(next, append([]string{}, answer.Trace...)) {
				t.Fatalf("seed %d, upgrade %d: got %+v, %v; the system fails: %v", seed, step, answer, err, fails)
			}
			if fails {
				failing++
				continue
			}
			system, old = next, proofOf(next, answer.Proof)
			if _, err := proof.Check(t.Context(), old, system, vm.Options{}); err != nil {
				t.Fatalf("seed %d, upgrade %d: %v", seed, step, err)
			}
			k, c, n := answer.Proof.Origins()
			keptCount += k
			checkedCount += c
			newCount += n
		}
	}
	if min(failing, keptCount, checkedCount, newCount) < int(seeds(100)) {
		t.Errorf("%d upgrades fail; %d premises were kept, %d checked and %d new", failing, keptCount, checkedCount, newCount)
	}
}
