package fsp

import (
	"cmp"
	"math"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// mentioned returns the labels of a tree in the order of the text, member by member.
func (n *node) mentioned() []string {
	var inner alphabet
	if n.machine != nil {
		inner.numberAll(n.machine.mentioned())
	}
	for _, member := range n.members {
		inner.numberAll(member.mentioned())
	}
	if !n.sealed {
		return inner.labels
	}
	var outer alphabet
	shown := map[string][]string{}
	for i, label := range n.inner {
		shown[label] = n.outer[i]
	}
	for _, label := range inner.labels {
		outer.numberAll(shown[label])
	}
	return outer.labels
}

// mentioned puts the labels that no written edge has last.
func (m *machine) mentioned() []string {
	first := slices.Repeat([]pos{math.MaxInt32}, len(m.labels))
	for _, s := range m.states {
		for _, e := range s.edges {
			if e.label != lts.Tau && (e.to >= 0 || m.faults[^e.to].kind != refused) {
				first[e.label] = min(first[e.label], e.at)
			}
		}
	}
	labels := slices.Clone(m.labels)
	slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(first[m.numbers[a]], first[m.numbers[b]]) })
	return labels
}
