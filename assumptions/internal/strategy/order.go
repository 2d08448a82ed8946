package strategy

import (
	"cmp"
	"slices"

	"github.com/proviso-go/proviso/assumptions/proof"
)

// A frontier ranks the components that remain by what folding each would do to the alphabet
// of the assumption. It looks only at which labels they share.
type frontier struct {
	members []*member
	users   map[string][]*member // that remain
	policy  policy
	// since gives, for a label, how many components had been taken when the last that has it was.
	since map[string]int
	taken int
}

// A policy says which components go first.
type policy int

const (
	narrow policy = iota // those that add the fewest labels
	deep                 // the neighbours of the latest
	hubs                 // those with the most labels, even before they meet the assumption
)

type member struct {
	proof.Component
	classed
	taken bool
}

// A candidate is a component that meets the assumption.
type candidate struct {
	*member
	// growth counts the classes of labels that it would add, less those that it would hide.
	growth int
	// recency is how late a neighbour of it was taken.
	recency int
}

func newFrontier(components []proof.Component) *frontier {
	f := &frontier{users: map[string][]*member{}, since: map[string]int{}}
	for _, c := range components {
		m := &member{Component: c}
		f.members = append(f.members, m)
		f.putBack(m)
	}
	return f
}

func (f *frontier) take(m *member) {
	m.taken = true
	for _, label := range m.Graph.Alphabet() {
		f.users[label] = slices.DeleteFunc(f.users[label], func(other *member) bool { return other == m })
	}
}

func (f *frontier) putBack(m *member) {
	m.taken = false
	for _, label := range m.Graph.Alphabet() {
		f.users[label] = append(f.users[label], m)
	}
}

// needs reports whether a component that remains has a label.
func (f *frontier) needs(label string) bool { return len(f.users[label]) > 0 }

// candidates returns the best first.
func (f *frontier) candidates(alphabet labelSet) (found []candidate) {
	for _, m := range f.members {
		if m.taken || !slices.ContainsFunc(m.Graph.Alphabet(), func(label string) bool { return alphabet[label] }) && !f.nearHub(m, alphabet) {
			continue
		}
		if m.graph == nil {
			m.classed = classify(m.Graph)
		}
		c := candidate{member: m}
		for _, class := range m.classes {
			var adds, hides int
			for _, label := range class {
				c.recency = max(c.recency, f.since[label])
				alone := len(f.users[label]) == 1
				if alphabet[label] && alone {
					hides = 1
				} else if !alphabet[label] && !alone {
					adds = 1
				}
			}
			c.growth += adds - hides
		}
		found = append(found, c)
	}
	slices.SortStableFunc(found, func(a, b candidate) int {
		if wider := cmp.Compare(len(b.Graph.Alphabet()), len(a.Graph.Alphabet())); f.policy == hubs && wider != 0 {
			return wider
		}
		later := cmp.Compare(b.recency, a.recency)
		if f.policy == deep && later != 0 {
			return later
		}
		return cmp.Or(cmp.Compare(a.growth, b.growth), later, cmp.Compare(a.Graph.States(), b.Graph.States()))
	})
	return found
}

// leastNeighbours is how many neighbours make a hub.
const leastNeighbours = 4

// nearHub reports whether hubs go first, and several neighbours of a component meet the assumption.
func (f *frontier) nearHub(m *member, alphabet labelSet) bool {
	if f.policy != hubs || len(m.Graph.Alphabet()) < leastNeighbours {
		return false
	}
	neighbours := map[*member]bool{}
	for _, label := range m.Graph.Alphabet() {
		for _, other := range f.users[label][:min(len(f.users[label]), leastNeighbours)] {
			if len(other.Graph.Alphabet()) < len(m.Graph.Alphabet()) && slices.ContainsFunc(other.Graph.Alphabet(), func(label string) bool { return alphabet[label] }) {
				neighbours[other] = true
			}
		}
	}
	return len(neighbours) >= leastNeighbours
}

// commit takes a component for good.
func (f *frontier) commit(m *member) {
	f.take(m)
	f.taken++
	for _, label := range m.Graph.Alphabet() {
		f.since[label] = f.taken
	}
}

// pass takes a component, and makes the alphabet what it would be after folding that.
func (f *frontier) pass(alphabet labelSet, m *member) {
	f.take(m)
	for _, label := range m.Graph.Alphabet() {
		alphabet[label] = true
		if !f.needs(label) {
			delete(alphabet, label)
		}
	}
}

// ordered returns the components of a goal in an order that keeps the interface between the
// earlier and the later ones small. It leaves out those that are not connected to the
// property, and so cannot hold it back.
func (g Goal) ordered() []proof.Component {
	return g.orderedBy(func(_ labelSet, next []candidate) *member { return next[0].member })
}

func (g Goal) orderedBy(choose func(alphabet labelSet, next []candidate) *member) (order []proof.Component) {
	f, alphabet := newFrontier(g.Others), setOf(g.Property.Graph.Alphabet())
	for next := f.candidates(alphabet); next != nil; next = f.candidates(alphabet) {
		// Of equals the nearest to the property goes first, so that a proof can end early.
		slices.SortStableFunc(next, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(a.growth, b.growth), cmp.Compare(a.recency, b.recency))
		})
		m := choose(alphabet, next)
		f.pass(alphabet, m)
		f.commit(m)
		order = append(order, m.Component)
	}
	return order
}

// String tells the rounds of the later policies apart.
func (p policy) String() string {
	return [...]string{"", ", in a second order", ", in a third order"}[p]
}
