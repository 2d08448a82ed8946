package compositional

import (
	"context"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Cut is the kind of violation that shows an interface to be wrong.
const Cut = "interface"

// An Interface says in which orders a model's environment can take some labels.
type Interface struct {
	Name, Place string // for the violation
	// LTS must have every trace of the environment over the gates. Its other labels, and
	// those that the model lacks, count as hidden, and its edges to [lts.Error] as missing.
	LTS  *lts.LTS
	Gate func(label string) bool
}

// Restrict is Graf and Steffen's semi-composition. It returns those states and edges of a
// model that are reached beside an interface, and explores no others. So the model may be
// infinite by itself.
//
// Where a state has a step that the interface never allows there, the result has what
// Krimm and Mounier call a fail transition. If the real environment can take that step,
// the composition of the two has a violation of kind [Cut], which names the label. If it
// cannot, the composition is the same as with the whole model. The result has no Cut, which
// only that composition can show.
func Restrict(ctx context.Context, p Problem, by Interface) (*Behaviour, error) {
	p.Search.Deadlock = false
	var b *Behaviour
	err := p.open(ctx, func(ctx context.Context, a *assembly.Assembly) error {
		b = &Behaviour{}
		r := p.minimisation(a, lts.Strong, shown, &b.Largest)
		whole := a.Join(r.Current, r.Show(r.Current))
		guide, err := by.over(ctx, a, whole.Alphabet(), r.Limit)
		if err != nil {
			return r.Explain(err, r.Current)
		}
		product := assembly.NewProduct([]assembly.Graph{whole, guide}, func(name string) string { return name })
		both, err := product.Explore(ctx, r.Limit)
		if err != nil {
			return r.Explain(err, r.Current)
		}
		b.Largest = sizeOf(both)
		b.read(a, project(whole, product, both, by.cuts(a, whole.Alphabet())))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

// over returns the minimal interface in terms of those actions whose labels are gates.
func (i Interface) over(ctx context.Context, a *assembly.Assembly, names []string, limit int) (*lts.LTS, error) {
	var gated []string
	byLabel := map[string][]int32{}
	for _, name := range names {
		if label := a.Action(name).Label; label != vm.Tau && i.Gate(label) {
			byLabel[label] = append(byLabel[label], int32(len(gated)))
			gated = append(gated, name)
		}
	}
	b := lts.NewBuilder(gated)
	for state := range int32(i.LTS.States()) {
		var edges []lts.Edge
		for _, e := range i.LTS.Edges(state) {
			switch {
			case e.To == lts.Error:
			case e.Label == lts.Tau || byLabel[i.LTS.Alphabet()[e.Label]] == nil:
				edges = append(edges, lts.Edge{Label: lts.Tau, To: e.To})
			default:
				for _, label := range byLabel[i.LTS.Alphabet()[e.Label]] {
					edges = append(edges, lts.Edge{Label: label, To: e.To})
				}
			}
		}
		b.Add(edges...)
	}
	// This keeps the traces, and unlike determinising it never adds states.
	minimal, _, err := lts.Reduce(ctx, b.LTS(), lts.Branching, limit)
	return minimal, err
}

// cuts adds an action for the cutting of each gate, and returns their names by label.
func (i Interface) cuts(a *assembly.Assembly, names []string) []string {
	cuts := make([]string, len(names))
	for n, name := range names {
		if label := a.Action(name).Label; label != vm.Tau && i.Gate(label) {
			message := fmt.Sprintf("the interface %s is wrong: it cuts %s, which can happen", i.Name, label)
			cuts[n] = a.Add(vm.Sync{Label: label, Fails: &vm.Violation{Kind: Cut, Site: message, Message: message, Place: i.Place}})
		}
	}
	return cuts
}

// project keeps what the model does in its product with the interface. The product has the
// model's labels, since the model comes first in it.
func project(model assembly.Graph, product *assembly.Product, both *lts.LTS, cuts []string) *lts.LTS {
	type use struct{ state, label int32 }
	var kept []int32
	number, allowed := map[int32]int32{}, map[use]bool{}
	for s := range int32(both.States()) {
		state := product.Tuple(s)[0]
		if _, ok := number[state]; !ok {
			number[state] = int32(len(kept))
			kept = append(kept, state)
		}
		for _, e := range both.Edges(s) {
			allowed[use{state, e.Label}] = true
		}
	}
	number[lts.Error] = lts.Error

	alphabet, cutLabel := slices.Clone(model.Alphabet()), make([]int32, len(cuts))
	for label, name := range cuts {
		if name != "" {
			cutLabel[label] = int32(len(alphabet))
			alphabet = append(alphabet, name)
		}
	}
	b := lts.NewBuilder(alphabet)
	for _, state := range kept {
		var edges []lts.Edge
		for _, e := range model.Edges(state) {
			if allowed[use{state, e.Label}] {
				edges = append(edges, lts.Edge{Label: e.Label, To: number[e.To]})
			} else {
				edges = append(edges, lts.Edge{Label: cutLabel[e.Label], To: lts.Error})
			}
		}
		b.Add(edges...)
		if model.Rests(state) {
			b.Rest()
		}
	}
	return b.LTS()
}
