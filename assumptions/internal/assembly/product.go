package assembly

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Product is graphs that meet on the labels that they share. Its states are numbered as
// they are met, and it can tell the graphs' states in each.
type Product struct {
	graphs   []Graph
	alphabet []string
	joints   []joint
	jointOf  [][]int32 // by graph and label
	hides    []bool    // by graph: it is the first party to a hidden joint
	// sift, if not nil, may change the steps of a state.
	filter func(state int32, steps []Step) []Step

	tuples     []int32
	table      []int32 // states, plus one
	from, next []int32
	edges      [][]lts.Edge // of each graph in from
	offers     [][]lts.Edge // of each party to a joint
	edgeGroups map[place][]edgeGroup
}

// A joint is a label of the graphs: the parties that synchronise on it, and what the product shows.
type joint struct {
	parties []party
	label   int32
	fails   bool
}

type party struct{ graph, label int32 }

// A Step is an edge of a product, and who takes it.
type Step struct {
	lts.Edge
	// joint is an index into joints; or the complement of the graph whose hidden step it
	// is; or nobody.
	joint int32
}

const nobody = math.MinInt32

// NewProduct composes graphs. It shows each label as show says, which may be [vm.Tau].
func NewProduct(graphs []Graph, show func(label string) string) *Product {
	p := &Product{graphs: graphs, table: make([]int32, 16), edges: make([][]lts.Edge, len(graphs)), hides: make([]bool, len(graphs))}
	least := 0 // of the joints
	for _, g := range graphs {
		least = max(least, len(g.Alphabet()))
	}
	p.joints = make([]joint, 0, least)
	byName, shown := make(map[string]int32, least), map[string]int32{vm.Tau: lts.Tau}
	for i, g := range graphs {
		joints := make([]int32, len(g.Alphabet()))
		for label, name := range g.Alphabet() {
			at, ok := byName[name]
			if !ok {
				as := show(name)
				if _, ok := shown[as]; !ok {
					shown[as] = int32(len(p.alphabet))
					p.alphabet = append(p.alphabet, as)
				}
				at, byName[name] = int32(len(p.joints)), int32(len(p.joints))
				p.joints = append(p.joints, joint{label: shown[as]})
				p.hides[i] = p.hides[i] || as == vm.Tau
			}
			p.joints[at].parties = append(p.joints[at].parties, party{int32(i), int32(label)})
			joints[label] = at
		}
		p.jointOf = append(p.jointOf, joints)
	}
	p.number(make([]int32, len(graphs)))
	return p
}

// name returns what the graphs call a joint.
func (p *Product) name(j int32) string {
	first := p.joints[j].parties[0]
	return p.graphs[first.graph].Alphabet()[first.label]
}

// Alphabet returns the labels that the product shows.
func (p *Product) Alphabet() []string { return p.alphabet }

// States returns how many states have been met.
func (p *Product) States() int { return len(p.tuples) / len(p.graphs) }

// Tuple returns the state of each graph.
func (p *Product) Tuple(state int32) []int32 {
	return p.tuples[int(state)*len(p.graphs):][:len(p.graphs)]
}

func (p *Product) rests(state int32) bool {
	for i, s := range p.Tuple(state) {
		if !p.graphs[i].Rests(s) {
			return false
		}
	}
	return true
}

func (p *Product) slot(tuple []int32) *int32 {
	var hash uint64
	for _, s := range tuple {
		hash = (hash + uint64(s)) * 0x9e3779b97f4a7c15
		hash ^= hash >> 29
	}
	for mask := uint64(len(p.table) - 1); ; hash++ {
		if at := &p.table[hash&mask]; *at == 0 || slices.Equal(p.Tuple(*at-1), tuple) {
			return at
		}
	}
}

func (p *Product) number(tuple []int32) int32 {
	at := p.slot(tuple)
	if *at != 0 {
		return *at - 1
	}
	p.tuples = append(p.tuples, tuple...)
	n := int32(p.States())
	*at = n
	if 2*int(n) > len(p.table) {
		p.table = make([]int32, 2*len(p.table))
		for s := range n {
			*p.slot(p.Tuple(s)) = s + 1
		}
	}
	return n - 1
}

// on returns those of some sorted edges that have a label.
func on(edges []lts.Edge, label int32) []lts.Edge {
	first := sort.Search(len(edges), func(i int) bool { return edges[i].Label >= label })
	end := first
	for end < len(edges) && edges[end].Label == label {
		end++
	}
	return edges[first:end]
}

// Steps appends the steps of a state. One in which any graph fails leads to [lts.Error].
func (p *Product) Steps(steps []Step, state int32) []Step { return p.steps(steps, state, false) }

// HiddenSteps is Steps for the hidden ones alone. A graph costs it nothing unless it is the
// first to have some hidden label.
func (p *Product) HiddenSteps(steps []Step, state int32) []Step { return p.steps(steps, state, true) }

func (p *Product) steps(steps []Step, state int32, onlyHidden bool) []Step {
	first := len(steps)
	p.from = append(p.from[:0], p.Tuple(state)...)
	p.next = append(p.next[:0], p.from...)
	for i, g := range p.graphs {
		p.edges[i] = g.Edges(p.from[i])
	}
	for i, edges := range p.edges {
		if len(edges) > wide && len(p.graphs) > 1 {
			edges = p.narrow(int32(i))
		}
		for len(edges) > 0 && (!onlyHidden || p.hides[i] || edges[0].Label == lts.Tau) {
			label, n := edges[0].Label, 1
			for n < len(edges) && edges[n].Label == label {
				n++
			}
			p.offers = append(p.offers[:0], edges[:n])
			if label == lts.Tau {
				steps = p.take(steps, Step{lts.Edge{Label: lts.Tau}, ^int32(i)}, joint{parties: []party{{graph: int32(i)}}})
			} else if at := p.jointOf[i][label]; p.joints[at].parties[0].graph == int32(i) && (!onlyHidden || p.joints[at].label == lts.Tau) {
				steps = p.take(steps, Step{lts.Edge{Label: p.joints[at].label}, at}, p.joints[at])
			}
			edges = edges[n:]
		}
	}
	if p.filter != nil {
		steps = append(steps[:first], p.filter(state, steps[first:])...)
	}
	return steps
}

// take appends the steps on one joint. The edges of its first party are already in offers.
func (p *Product) take(steps []Step, step Step, j joint) []Step {
	fails := j.fails || p.offers[0][0].To == lts.Error
	for _, party := range j.parties[1:] {
		offer := on(p.edges[party.graph], party.label)
		if len(offer) == 0 {
			return steps
		}
		p.offers = append(p.offers, offer)
		fails = fails || offer[0].To == lts.Error
	}
	step.To = lts.Error
	if fails {
		steps = append(steps, step)
	}
	if j.fails {
		return steps
	}
	return p.combine(steps, step, j.parties, 0)
}

func (p *Product) combine(steps []Step, step Step, parties []party, i int) []Step {
	if i == len(parties) {
		step.To = p.number(p.next)
		return append(steps, step)
	}
	graph := parties[i].graph
	for _, e := range p.offers[i] {
		p.next[graph] = e.To
		if e.To != lts.Error {
			steps = p.combine(steps, step, parties, i+1)
		}
	}
	p.next[graph] = p.from[graph]
	return steps
}

// Explore returns the whole product, or [lts.ErrLimit] if it has more states than a limit
// that is not 0.
func (p *Product) Explore(ctx context.Context, limit int) (*lts.LTS, error) {
	b := lts.NewBuilder(p.alphabet)
	var steps []Step
	var edges []lts.Edge
	for state := int32(0); int(state) < p.States(); state++ {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		steps, edges = p.Steps(steps[:0], state), edges[:0]
		if limit > 0 && p.States() > limit || p.States() > math.MaxInt32/4 {
			return nil, lts.ErrLimit
		}
		for _, s := range steps {
			edges = append(edges, s.Edge)
		}
		b.Add(edges...)
		if p.rests(state) {
			b.Rest()
		}
	}
	return b.LTS(), nil
}

// A lazyProduct is a product as a [Graph].
type lazyProduct struct {
	product *Product
	memo    memo
}

func (l *lazyProduct) Alphabet() []string           { return l.product.alphabet }
func (l *lazyProduct) Edges(state int32) []lts.Edge { return l.memo.get(state, l.find).edges }
func (l *lazyProduct) Rests(state int32) bool       { return l.memo.get(state, l.find).rests }

func (l *lazyProduct) find(state int32) stateInfo {
	k := stateInfo{rests: l.product.rests(state)}
	for _, s := range l.product.Steps(nil, state) {
		k.edges = append(k.edges, s.Edge)
	}
	return k
}
