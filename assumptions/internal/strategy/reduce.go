package strategy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A grouping replaces groups of components by one each. Safety needs only traces, so that is
// the minimal automaton of those, which is also the guarantee of the group's premise.
type grouping struct {
	*Prover
	groups map[string]joined
	taken  labelSet // the names of components and groups
}

type joined struct {
	members []proof.Component
	graph   *lts.LTS
	first   string // the name of one component in it
	size    int    // and their number
}

func (p *Prover) newGrouping(system []proof.Component) *grouping {
	return &grouping{p, map[string]joined{}, setOf(Whole(system).Components)}
}

func (g *grouping) describe(name string) (first string, size int) {
	if made, ok := g.groups[name]; ok {
		return made.first, made.size
	}
	return name, 1
}

// join makes one component of several, and hides the labels for which keep is false.
func (g *grouping) join(ctx context.Context, members []proof.Component, keep func(string) bool, limit int) (proof.Component, error) {
	j := subcheck.Job{Kind: subcheck.Traces, Graphs: graphsOf(members), Limit: limit}
	made := joined{members: members}
	for _, m := range members {
		first, size := g.describe(m.Name)
		made.first, made.size = first, made.size+size
		j.Keep = append(j.Keep, slices.DeleteFunc(slices.Clone(m.Graph.Alphabet()), func(label string) bool { return !keep(label) })...)
	}
	out, err := g.do(ctx, j)
	if err != nil {
		return proof.Component{}, err
	}
	name := fmt.Sprintf("%s and %d more", made.first, made.size-1)
	for g.taken[name] {
		name += "'"
	}
	made.graph, g.taken[name] = out.Graph, true
	g.groups[name] = made
	return proof.Component{Name: name, Graph: out.Graph}, nil
}

// Reduce is compositional minimisation, in the order that [assembly.Minimisation.Smart] picks.
func (p *Prover) Reduce(ctx context.Context, system []proof.Component) (Answer, error) {
	g := p.newGrouping(system)
	r := &assembly.Minimisation{Class: func(string) string { return vm.Tau }, Limit: p.Limit}
	r.Merge = func(ctx context.Context, pieces []*assembly.Piece, show func(string) string, budget int) (*assembly.Piece, error) {
		members := make([]proof.Component, len(pieces))
		for i, piece := range pieces {
			members[i] = proof.Component{Name: piece.Name, Graph: piece.LTS()}
		}
		c, err := g.join(ctx, members, func(label string) bool { return show(label) != vm.Tau }, budget)
		if err != nil {
			return nil, err
		}
		p.Reduced(c.Name, c.Graph.States())
		return &assembly.Piece{Name: c.Name, Graph: c.Graph}, nil
	}
	pieces := make([]*assembly.Piece, len(system))
	for i, c := range system {
		pieces[i] = &assembly.Piece{Name: c.Name, Graph: c.Graph}
	}
	r.Begin(pieces)
	if err := r.Smart(ctx); err != nil {
		return Answer{}, err
	}
	whole := []proof.Component{{Name: r.Current[0].Name, Graph: r.Current[0].LTS()}}
	trace, fails, err := p.search(ctx, whole[0].Graph)
	answer := Answer{Trace: trace}
	if err != nil {
		return answer, err
	} else if !fails {
		answer.Proof = Whole(whole)
	}
	return g.restore(ctx, answer, whole)
}

const (
	// mostToJoin bounds the transitions of a component that joinPairs tries to join.
	mostToJoin = 1 << 12
	// fewNeighbours bounds the neighbours of such a component. One with more is a hub.
	fewNeighbours = 6
)

// joinPairs joins pairs of small neighbours that cannot fail, where that hides a label and gives
// no more states than the two have.
func (g *grouping) joinPairs(ctx context.Context, system []proof.Component) ([]proof.Component, error) {
	f := newFrontier(system)
	small := func(m *member) []*member {
		if m.taken || m.Graph.Transitions() > mostToJoin || proof.Fallible(m.Graph) {
			return nil
		}
		var neighbours []*member
		for _, label := range m.Graph.Alphabet() {
			if users := f.users[label]; len(users) == 2 {
				neighbours = append(neighbours, slices.DeleteFunc(slices.Clone(users), func(u *member) bool { return u == m || slices.Contains(neighbours, u) })...)
			}
			if len(neighbours) > fewNeighbours {
				return nil
			}
		}
		return neighbours
	}
	for i := 0; i < len(f.members); i++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		m := f.members[i]
		for _, other := range small(m) {
			if slices.Index(f.members[:i], other) < 0 || small(other) == nil {
				continue
			}
			f.take(m)
			f.take(other)
			most := m.Graph.States() + other.Graph.States()
			c, err := g.join(ctx, []proof.Component{other.Component, m.Component}, f.needs, 4*most)
			if err == nil && c.Graph.States() <= most {
				f.members = append(f.members, &member{Component: c})
				f.putBack(f.members[len(f.members)-1])
				break
			} else if err != nil && !errors.Is(err, lts.ErrLimit) {
				return nil, err
			}
			f.putBack(m)
			f.putBack(other)
		}
	}
	var left []proof.Component
	for _, m := range f.members {
		if !m.taken {
			left = append(left, m.Component)
		}
	}
	return left, nil
}

// restore turns an answer for some components and groups into one for what they were made of.
func (g *grouping) restore(ctx context.Context, answer Answer, components []proof.Component) (_ Answer, err error) {
	if answer.Proof != nil {
		g.expand(answer.Proof, map[*Node]bool{}, map[string]*Node{})
	}
	for i := 0; i < len(components) && answer.Proof == nil && err == nil; i++ {
		answer.Trace, err = g.unfold(ctx, components[i].Name, answer.Trace)
	}
	return answer, err
}

// expand makes each premise assume the groups that it has as components.
func (g *grouping) expand(n *Node, done map[*Node]bool, premises map[string]*Node) {
	if done[n] {
		return
	}
	done[n] = true
	isGroup := func(name string) bool { return g.groups[name].graph != nil }
	for _, name := range n.Components {
		if isGroup(name) && premises[name] == nil {
			premises[name] = Whole(g.groups[name].members).setGuarantee(g.groups[name].graph)
			premises[name].exact = true
		}
		if isGroup(name) {
			n.Assumes = append(slices.Clip(n.Assumes), premises[name])
		}
	}
	n.Components = slices.DeleteFunc(slices.Clone(n.Components), isGroup)
	n.Watches = slices.DeleteFunc(slices.Clone(n.Watches), isGroup)
	for _, below := range n.Assumes {
		g.expand(below, done, premises)
	}
}

// unfold adds to a trace what a group hides. The group fails on it if its automaton does.
func (g *grouping) unfold(ctx context.Context, name string, trace []string) ([]string, error) {
	made, ok := g.groups[name]
	if !ok {
		return trace, nil
	}
	alphabet := made.graph.Alphabet()
	word := setOf(alphabet).project(trace)
	_, fails, err := g.search(ctx, automata.Word(alphabet, word, false), made.graph)
	if err != nil || !fails && len(word) == 0 {
		return trace, err
	}
	own, found, err := g.search(ctx, append([]*lts.LTS{automata.Word(alphabet, word, !fails)}, graphsOf(made.members)...)...)
	if err == nil && !found {
		err = fmt.Errorf("internal error: %s cannot perform %q", name, word)
	}
	trace = setOf(alphabet).interleave(trace, own)
	for i := 0; i < len(made.members) && err == nil; i++ {
		trace, err = g.unfold(ctx, made.members[i].Name, trace)
	}
	return trace, err
}
