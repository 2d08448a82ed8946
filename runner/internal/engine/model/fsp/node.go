package fsp

import (
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// A node is part of the tree of a composition: a machine, a composite, or a list in parentheses,
// which has no name.
//
// A renaming cannot always be pushed down to the machines. If C is (P || Q), doing so for
// C/{c/a, c/b} would make P's a synchronise with Q's b. A node at which it must stop is called
// sealed, and keeps a table from its inner labels to its outer ones. Machines are sealed, and so
// are composites with hiding, with priority, or with a relabelling that merges labels.
type node struct {
	name    string
	at      pos
	machine *machine
	members []*node

	sealed    bool
	inner     []string   // the labels of the machine or of the members
	outer     [][]string // what the node shows for each
	preferred func(inner string) bool
}

func (c *compiler) seal(n *node, inner []string) {
	c.spend(n.at, len(inner))
	n.sealed = true
	n.inner = inner
	n.outer = make([][]string, len(inner))
	for i := range inner {
		n.outer[i] = inner[i : i+1 : i+1]
	}
}

// units appends the topmost sealed nodes among some trees.
func units(all []*node, trees ...*node) []*node {
	for _, n := range trees {
		if n.sealed {
			all = append(all, n)
		} else {
			all = units(all, n.members...)
		}
	}
	return all
}

// alphabetOf returns the visible labels of some trees.
func (c *compiler) alphabetOf(trees ...*node) []string {
	var a alphabet
	for _, n := range units(nil, trees...) {
		c.spend(n.at, 1)
		for _, labels := range n.outer {
			c.spend(n.at, len(labels))
			for _, label := range labels {
				a.number(label)
			}
		}
	}
	return a.labels
}

// relabel renames the members of a list before they meet, and a composite after they have.
func (c *compiler) relabel(n *node, to renaming) {
	if !n.sealed && n.name != "" {
		if labels := c.alphabetOf(n); merges(to, labels) {
			c.seal(n, labels)
		}
	}
	switch {
	case n.sealed:
		c.show(n, to)
	case n.name == "":
		for _, member := range n.members {
			c.relabel(member, to)
		}
	default:
		for _, unit := range units(nil, n) {
			c.show(unit, to)
		}
	}
}

// merges reports whether two labels come to be one.
func merges(to renaming, labels []string) bool {
	origin := map[string]string{}
	for _, label := range labels {
		for _, renamed := range to(label) {
			if other, ok := origin[renamed]; ok && other != label {
				return true
			}
			origin[renamed] = label
		}
	}
	return false
}

// show renames what a sealed node shows.
func (c *compiler) show(n *node, to renaming) {
	for i, labels := range n.outer {
		var renamed []string
		for _, label := range labels {
			if label == vm.Tau {
				renamed = append(renamed, label)
			} else {
				renamed = append(renamed, to(label)...)
			}
		}
		c.spend(n.at, len(renamed))
		slices.Sort(renamed)
		n.outer[i] = slices.Compact(renamed)
	}
}

// qualify puts a prefix before the names of the machines in a tree.
func (c *compiler) qualify(n *node, prefix string) {
	if n.machine != nil {
		n.name = c.join(n.at, prefix, "", n.name)
	}
	for _, member := range n.members {
		c.qualify(member, prefix)
	}
}
