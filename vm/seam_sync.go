package vm

import (
	"fmt"
	"slices"
)

// A Sync is a synchronisation vector: some parts step together, and the network
// shows a label. A label may have several, and so may a part's own label.
type Sync struct {
	Label string
	// Parties are in rising order of part. A Sync without any never happens, and only
	// keeps its label in the alphabet.
	Parties []Party
	// Hidden is the label that a [Tau] had before it was hidden, if any.
	Hidden string
	// Yields lists those of the network's Priorities that hold this step back.
	Yields []int
	// Fails, if not nil, is the violation that it is to take this step.
	Fails *Violation
}

// A Party is an index into a network's Components and then its Properties, and an
// index into the alphabet of that part.
type Party struct{ Part, Label int }

// Parts returns the components, and then the properties.
func (n *Network) Parts() []Component { return slices.Concat(n.Components, n.Properties) }

// Vectors returns the network's Syncs or, if it has none, those by which its parts
// meet on the labels that they share.
func (n *Network) Vectors() []Sync {
	if n.Syncs != nil {
		return n.Syncs
	}
	syncs, byLabel := []Sync{}, map[string]int{}
	for i, c := range n.Parts() {
		for j, label := range c.Alphabet() {
			at, ok := byLabel[label]
			if !ok || label == Tau {
				at, byLabel[label] = len(syncs), len(syncs)
				syncs = append(syncs, Sync{Label: label})
			}
			syncs[at].Parties = append(syncs[at].Parties, Party{i, j})
		}
	}
	return syncs
}

func (n *Network) checkSync(s Sync, parts []Component) error {
	for i, p := range s.Parties {
		switch {
		case p.Part < 0 || p.Part >= len(parts) || p.Label < 0 || p.Label >= len(parts[p.Part].Alphabet()):
			return fmt.Errorf("the synchronisation on %s names a part or a label that the network lacks", s.Label)
		case i > 0 && p.Part <= s.Parties[i-1].Part:
			return fmt.Errorf("%s takes part in %s twice, or out of order", parts[p.Part].Name(), s.Label)
		case p.Part >= len(n.Components) && parts[p.Part].Alphabet()[p.Label] == Tau:
			return fmt.Errorf("property %s has a hidden step", parts[p.Part].Name())
		}
	}
	if slices.ContainsFunc(s.Yields, func(p int) bool { return p < 0 || p >= len(n.Priorities) }) {
		return fmt.Errorf("the synchronisation on %s yields to a priority that the network lacks", s.Label)
	}
	return nil
}

// A routed part has a copy of a label for each Sync that uses it. So the search can
// take every label of every part to belong to just one action.
type routed struct {
	Component
	route
	own []int
}

// A route numbers the copies, in the order of their originals.
type route struct {
	alphabet []string
	original []int // by copy
	first    []int // the copies of label l are those from first[l] up to first[l+1]
}

func newRoutes(parts []Component, syncs []Sync) []route {
	uses := make([][]int, len(parts))
	for i, c := range parts {
		uses[i] = make([]int, len(c.Alphabet()))
	}
	for _, s := range syncs {
		for _, p := range s.Parties {
			uses[p.Part][p.Label]++
		}
	}
	routes := make([]route, len(parts))
	for i, c := range parts {
		r := &routes[i]
		for label, name := range c.Alphabet() {
			r.first = append(r.first, len(r.alphabet))
			for range uses[i][label] {
				r.alphabet, r.original = append(r.alphabet, name), append(r.original, label)
			}
		}
		r.first = append(r.first, len(r.alphabet))
	}
	return routes
}

func (r *routed) Alphabet() []string { return r.alphabet }

func (r *routed) Enabled(labels []int) (_ []int, err error) {
	r.own, err = r.Component.Enabled(r.own[:0])
	for _, label := range r.own {
		for c := r.first[label]; c < r.first[label+1]; c++ {
			labels = append(labels, c)
		}
	}
	return labels, err
}

func (r *routed) Take(label int, s *Step) error { return r.Component.Take(r.original[label], s) }
