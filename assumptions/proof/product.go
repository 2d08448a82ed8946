package proof

import (
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/symmetry"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// An operand is a component of a premise, or a guarantee that it assumes.
type operand struct {
	graph   *lts.LTS
	watches map[string]bool
	assumed bool // it promises nothing after Error
}

// A product is the model that has a violation exactly if a premise is false.
//
// Reaching Error need not be a violation. The operand may watch nothing, or the guarantee may have
// reached Error too. And the circular rule puts a property into several operands: it is then
// violated only by a run that violates it in all of them. Such an operand goes on in one more
// state, in which it is said to have failed, and an invariant looks at those that have.
type product struct {
	operands  []operand
	guarantee *lts.LTS
	witnesses map[string][]int // by component: the operands that watch it

	graphs  []*lts.LTS        // to search; the last is the guarantee, as a safety property
	counted *symmetry.Counted // nil if the invariant is needed, which reads each operand
}

func newProduct(operands []operand, guarantee *lts.LTS) *product {
	p := &product{operands: operands, guarantee: guarantee, witnesses: map[string][]int{}}
	for j, o := range operands {
		for name := range o.watches {
			p.witnesses[name] = append(p.witnesses[name], j)
		}
	}
	allowsFailure, needsInvariant := Fallible(guarantee), false
	for _, o := range operands {
		graph := o.graph
		if (allowsFailure || !p.soleWitness(o)) && Fallible(graph) {
			graph = withFailedState(graph, o.assumed)
			needsInvariant = needsInvariant || len(o.watches) > 0
		}
		p.graphs = append(p.graphs, graph)
	}
	property := withFailedState(guarantee, true)
	if guarantee.Fails() { // it has nothing but the failed state
		property = withFailedState(lts.NewBuilder(guarantee.Alphabet()).LTS(), true)
	}
	if needsInvariant {
		p.graphs = append(p.graphs, property)
	} else {
		p.counted = symmetry.Count(p.graphs, property)
		p.graphs = p.counted.Graphs
	}
	return p
}

// soleWitness reports whether an operand watches some components, and no other watches any of them.
func (p *product) soleWitness(o operand) bool {
	for name := range o.watches {
		if len(p.witnesses[name]) > 1 {
			return false
		}
	}
	return len(o.watches) > 0
}

func (p *product) model() (*vm.Network, error) {
	net := &vm.Network{Trusted: true}
	var parts []*lts.Component
	for _, g := range p.graphs {
		part, err := lts.NewComponent("part", g)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		net.Components = append(net.Components, part)
	}
	last := len(parts) - 1
	net.Components, net.Properties = net.Components[:last:last], net.Components[last:]
	if p.counted == nil {
		net.Check = func() error { return p.invariant(parts) }
	}
	return net, nil
}

// invariant requires that, until the guarantee has failed, some witness of each component has not.
func (p *product) invariant(parts []*lts.Component) error {
	if p.guarantee.Fails() || int(parts[len(p.operands)].State) == p.guarantee.States() {
		return nil
	}
	intact := func(j int) bool { return int(parts[j].State) < p.operands[j].graph.States() }
	for _, witnesses := range p.witnesses {
		if !slices.ContainsFunc(witnesses, intact) {
			return &vm.Violation{Kind: vm.Invariant}
		}
	}
	return nil
}

// trace returns the visible labels that lead to a violation, as the operands name them.
func (p *product) trace(v *vm.Violation) []string {
	labels := slices.DeleteFunc(v.Labels(), func(label string) bool { return label == vm.Tau })
	if p.counted != nil {
		return p.counted.Trace(labels)
	}
	return labels
}

// withFailedState gives a graph one more state in the place of Error, in which it can do anything
// or nothing.
func withFailedState(l *lts.LTS, anything bool) *lts.LTS {
	b := lts.NewBuilder(l.Alphabet())
	failed := int32(l.States())
	var edges []lts.Edge
	for s := range failed {
		edges = append(edges[:0], l.Edges(s)...)
		for i := range edges {
			if edges[i].To == lts.Error {
				edges[i].To = failed
			}
		}
		b.Add(edges...)
	}
	edges = edges[:0]
	if anything {
		for label := range int32(len(l.Alphabet())) {
			edges = append(edges, lts.Edge{Label: label, To: failed})
		}
	}
	b.Add(edges...)
	return b.LTS()
}
