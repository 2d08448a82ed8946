package assembly

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// This file deals with a state that has very many edges, as that of a property which allows any
// of N labels. Beside a process of N states, to try them all each time would take N² steps.

// A place is a state of one of a product's graphs.
type place struct{ graph, state int32 }

// An edgeGroup is those edges of a place whose joints have the same parties, of which its graph is
// the first.
type edgeGroup struct {
	others []party // but for their labels; none for a hidden edge
	edges  []lts.Edge
}

// narrow returns, in order, those present edges of a graph that are worth trying. They include each
// edge with which the graph is the first party to a step.
func (p *Product) narrow(graph int32) []lts.Edge {
	var found []lts.Edge
	for _, f := range p.edgeGroupsOf(graph) {
		fewest, offered := graph, f.edges
		for _, other := range f.others {
			if edges := p.edges[other.graph]; len(edges) < len(offered) {
				fewest, offered = other.graph, edges
			}
		}
		if fewest == graph {
			found = append(found, f.edges...)
			continue
		}
		for i, e := range offered {
			if e.Label == lts.Tau || i > 0 && offered[i-1].Label == e.Label {
				continue
			}
			if first := p.joints[p.jointOf[fewest][e.Label]].parties[0]; first.graph == graph {
				found = append(found, on(f.edges, first.label)...)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b lts.Edge) int { return cmp.Compare(a.Label, b.Label) })
	return found
}

// edgeGroupsOf returns the edge groups of a graph's present state.
func (p *Product) edgeGroupsOf(graph int32) []edgeGroup {
	at := place{graph, p.from[graph]}
	edgeGroups, ok := p.edgeGroups[at]
	if ok {
		return edgeGroups
	}
	var key []byte
	byParties := map[string]int{}
	for _, e := range p.edges[graph] {
		var others []party
		if e.Label != lts.Tau {
			parties := p.joints[p.jointOf[graph][e.Label]].parties
			if parties[0].graph != graph {
				continue
			}
			others = parties[1:]
		}
		key = key[:0]
		for _, other := range others {
			key = binary.AppendUvarint(key, uint64(other.graph))
		}
		i, ok := byParties[string(key)]
		if !ok {
			i = len(edgeGroups)
			byParties[string(key)] = i
			edgeGroups = append(edgeGroups, edgeGroup{others: others})
		}
		edgeGroups[i].edges = append(edgeGroups[i].edges, e)
	}
	if p.edgeGroups == nil {
		p.edgeGroups = map[place][]edgeGroup{}
	}
	p.edgeGroups[at] = edgeGroups
	return edgeGroups
}
