package fsp

import (
	"fmt"
	"slices"
	"sort"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/lts"
)

// An assembler makes a network of a tree.
type assembler struct {
	*compiler
	leaves  []*leaf
	named   map[string]int // how many leaves have a name
	passive map[*node]bool // those that rest in every state
}

// model returns the model of a tree, whose instances share all but their current states.
func (c *compiler) model(root *node) vm.Model {
	a := &assembler{compiler: c, named: map[string]int{}, passive: map[*node]bool{}}
	if root.machine == nil && root.members == nil {
		c.fail(root.at, "%s has no processes", root.name)
	}
	a.ends(root)
	shared := *a.network(root, false)
	shared.OneEnd = true
	leaves := a.leaves
	return func() (*vm.Network, error) {
		net := shared
		net.Components = make([]vm.Component, len(leaves))
		for i, l := range leaves {
			var err error
			if net.Components[i], err = l.component(); err != nil {
				return nil, err
			}
		}
		return &net, nil
	}
}

// ends reports whether a tree can reach END, and finds the passive nodes in it.
//
// As in LTSA, a composition can end if some members can, and their alphabets cover those of the
// other members. Those can then do nothing visible, and are passive: they may rest in any state.
func (a *assembler) ends(n *node) bool {
	if n.machine != nil {
		return n.machine.ends()
	}
	var ending, others []*node
	for _, unit := range units(nil, n.members...) {
		if a.ends(unit) {
			ending = append(ending, unit)
		} else {
			others = append(others, unit)
		}
	}
	if ending == nil || len(a.alphabetOf(ending...)) < len(a.alphabetOf(n.members...)) {
		return false
	}
	for _, unit := range others {
		a.passive[unit] = true
	}
	return true
}

func (a *assembler) network(n *node, passive bool) *vm.Network {
	passive = passive || a.passive[n]
	if n.machine != nil {
		c, err := a.leaf(n, passive).component()
		a.check(n.at, err)
		return &vm.Network{Components: []vm.Component{c}, Trusted: true}
	}
	nets := make([]*vm.Network, len(n.members))
	for i, member := range n.members {
		nets[i] = a.network(member, passive)
		a.spend(n.at, weight(nets[i]))
	}
	net := nets[0]
	if len(nets) > 1 {
		var err error
		if net, err = compose.Parallel(nets...); err != nil {
			a.exceed(n.at, "%v", err)
		}
	}
	if n.preferred != nil {
		net = compose.Prefer(net, n.preferred)
	}
	shown := map[string][]string{}
	for i, label := range n.inner {
		if !slices.Equal(n.outer[i], n.inner[i:i+1]) {
			shown[label] = n.outer[i]
		}
	}
	if len(shown) == 0 {
		return net
	}
	return compose.Rename(net, func(label string) []string {
		if labels, ok := shown[label]; ok {
			a.spend(n.at, len(labels))
			return labels
		}
		return []string{label}
	})
}

// weight is about the number of items that are copied when a network is composed.
func weight(net *vm.Network) int {
	n := len(net.Syncs)
	for _, c := range net.Components {
		n += 1 + len(c.Alphabet())
	}
	for _, syncs := range net.Priorities {
		n += len(syncs)
	}
	for _, group := range net.Groups {
		n += len(group) / itemCost
	}
	return n
}

func (c *compiler) check(at pos, err error) {
	if err != nil {
		c.fail(at, "%v", err)
	}
}

// A leaf is a machine under the labels that it has in a network. It is its LTS's [lts.Legend].
type leaf struct {
	name    string
	lts     *lts.LTS
	machine *machine
	origins map[int32][]int32 // the machine's labels for each of the LTS's
	sources sources
}

func (a *assembler) leaf(n *node, passive bool) *leaf {
	l := &leaf{name: n.name, machine: n.machine, sources: a.sources}
	a.named[n.name]++
	if a.named[n.name] > 1 {
		l.name = fmt.Sprintf("%s#%d", n.name, a.named[n.name])
	}
	var shown alphabet
	numbers := make([][]int32, len(n.outer))
	for i, labels := range n.outer {
		numbers[i] = shown.numberAll(labels)
	}
	if l.machine.faults != nil {
		l.origins = map[int32][]int32{lts.Tau: {lts.Tau}}
		for own, labels := range numbers {
			for _, label := range labels {
				l.origins[label] = append(l.origins[label], int32(own))
			}
		}
	}
	a.spend(n.at, len(n.machine.states))
	l.lts = a.export(n.machine, shown.labels, numbers, func(s state) bool { return passive || s.end })
	a.leaves = append(a.leaves, l)
	return l
}

func (l *leaf) component() (*lts.Component, error) {
	c, err := lts.NewComponent(l.name, l.lts)
	c.Legend = l
	c.Property = l.machine.property
	return c, err
}

// State implements [lts.Legend].
func (l *leaf) State(state int32) string {
	switch s := l.machine.states[state]; {
	case s.end:
		return "END"
	case s.local == "":
		return stateName(state)
	case s.after == "":
		return indexed(s.local)
	default:
		return indexed(s.local) + " after " + s.after
	}
}

// Failure implements [lts.Legend].
func (l *leaf) Failure(state, label int32) (message, place string) {
	who, event := l.name, "a hidden step"
	if l.machine.property {
		who = "property " + who
	}
	if label != lts.Tau {
		event = l.lts.Alphabet()[label]
	}
	f := l.fault(state, label)
	if f.kind == refused {
		return who + " in " + l.State(state) + " does not allow " + event, l.sources.place(l.machine.states[state].at)
	}
	message = who + " in " + l.State(state) + " reaches ERROR by " + event
	if f.kind != written {
		message += ", as " + f.cause()
	}
	return message, l.sources.place(f.at)
}

// fault returns that of an edge to ERROR.
func (l *leaf) fault(state, label int32) fault {
	edges := l.machine.states[state].edges
	for _, own := range l.origins[label] {
		i := sort.Search(len(edges), func(i int) bool { return edges[i].label >= own })
		for ; i < len(edges) && edges[i].label == own; i++ {
			if edges[i].to < 0 {
				return l.machine.faults[^edges[i].to]
			}
		}
	}
	panic("fsp: no such edge to ERROR")
}
