package compose

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// maxSyncs bounds the vectors of a network. Their number is multiplied when operands
// meet on a label that each has several ways to take.
const maxSyncs = 1 << 20

// Parallel composes networks as CSP and FSP do: a label happens when every operand
// that has it in its alphabet takes it.
func Parallel(nets ...*vm.Network) (*vm.Network, error) {
	whole, placed, err := join(nets)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(nets, func(n *vm.Network) bool { return n.Syncs != nil }) {
		return whole, nil
	}
	return whole, meet(whole, placed, func(_ string, having []int) []int { return having })
}

// An Operand is a network, and the labels on which it must meet others.
type Operand struct {
	Network *vm.Network
	Gate    func(label string) bool
}

// OnGates composes networks as LOTOS does. An operand takes a label that is one of its
// gates together with all others that have this gate, and any other label alone.
func OnGates(operands ...Operand) (*vm.Network, error) {
	nets := make([]*vm.Network, len(operands))
	for i, o := range operands {
		nets[i] = o.Network
	}
	whole, placed, err := join(nets)
	if err != nil {
		return nil, err
	}
	return whole, meet(whole, placed, func(label string, _ []int) (meeting []int) {
		for i, o := range operands {
			if o.Gate(label) {
				meeting = append(meeting, i)
			}
		}
		return meeting
	})
}

// meet sets the vectors of a whole from those of its operands. Given the operands that
// have a label, together returns those that must take it together, in rising order.
func meet(whole *vm.Network, operands []placement, together func(label string, having []int) []int) error {
	type key struct {
		operand int
		label   string
	}
	var labels []string
	having, ways := map[string][]int{}, map[key][]vm.Sync{}
	for i, p := range operands {
		for _, s := range p.syncs(p.Vectors()) {
			if having[s.Label] == nil {
				labels = append(labels, s.Label)
			}
			if have := having[s.Label]; have == nil || have[len(have)-1] != i {
				having[s.Label] = append(have, i)
			}
			if len(s.Parties) > 0 {
				ways[key{i, s.Label}] = append(ways[key{i, s.Label}], s)
			}
		}
	}

	whole.Syncs = []vm.Sync{}
	for _, label := range labels {
		var meeting []int
		if label != vm.Tau {
			meeting = together(label, having[label])
		}
		var joint []vm.Sync
		if meeting != nil {
			joint = []vm.Sync{{Label: label}}
		}
		for _, i := range meeting {
			if len(whole.Syncs)+len(joint)*len(ways[key{i, label}]) > maxSyncs {
				return fmt.Errorf("the parts have more than %d ways to meet, at the label %s", maxSyncs, label)
			}
			joint = product(joint, ways[key{i, label}])
		}
		for _, s := range joint {
			slices.SortFunc(s.Parties, func(a, b vm.Party) int { return cmp.Compare(a.Part, b.Part) })
		}
		for _, i := range having[label] {
			if _, meets := slices.BinarySearch(meeting, i); !meets {
				joint = append(joint, ways[key{i, label}]...)
			}
		}
		if joint == nil {
			joint = []vm.Sync{{Label: label}}
		}
		whole.Syncs = append(whole.Syncs, joint...)
	}
	return nil
}

func product(some, others []vm.Sync) (joint []vm.Sync) {
	for _, a := range some {
		for _, b := range others {
			joint = append(joint, vm.Sync{
				Label: a.Label, Parties: slices.Concat(a.Parties, b.Parties), Yields: slices.Concat(a.Yields, b.Yields), Fails: cmp.Or(a.Fails, b.Fails),
			})
		}
	}
	return joint
}

// join puts the parts of networks side by side.
func join(nets []*vm.Network) (*vm.Network, []placement, error) {
	whole := &vm.Network{Trusted: true}
	components := 0
	for _, n := range nets {
		components += len(n.Components)
	}
	placed := make([]placement, len(nets))
	for i, n := range nets {
		p := placement{n, len(whole.Components), components + len(whole.Properties), len(whole.Priorities)}
		placed[i] = p
		whole.Components = append(whole.Components, n.Components...)
		whole.Properties = append(whole.Properties, n.Properties...)
		for _, tests := range n.Priorities {
			whole.Priorities = append(whole.Priorities, p.syncs(tests))
		}
		for _, group := range n.Groups {
			whole.Groups = append(whole.Groups, p.parts(group))
		}
		for own, l := range n.Labellings {
			if whole.Labellings == nil {
				whole.Labellings = map[int]*vm.Labelling{}
			}
			whole.Labellings[p.part(own)] = l
		}
		for name, c := range n.Conditions {
			if whole.Conditions == nil {
				whole.Conditions = map[string]vm.Condition{}
			}
			if _, taken := whole.Conditions[name]; taken {
				c = vm.Condition{Holds: func() (bool, error) { return false, fmt.Errorf("two parts have a condition named %s", name) }}
			}
			whole.Conditions[name] = c
		}
		for own, c := range n.Clocks {
			if whole.Clocks == nil {
				whole.Clocks = map[int]*vm.ClockSet{}
			}
			whole.Clocks[p.part(own)] = c
		}
		if n.Mail != nil && i > 0 {
			return nil, nil, errors.New("only the first of the models that are composed can have messages or crashes")
		}
		whole.Mail, whole.Symmetry = cmp.Or(whole.Mail, n.Mail), cmp.Or(whole.Symmetry, n.Symmetry)
		whole.Constraints, whole.Sometimes = append(whole.Constraints, n.Constraints...), append(whole.Sometimes, n.Sometimes...)
		whole.Trusted, whole.OneEnd = whole.Trusted && n.Trusted, whole.OneEnd || n.OneEnd
	}
	if len(nets) > 1 {
		whole.Groups = append(whole.Groups, upTo(components+len(whole.Properties)))
	}
	if whole.Symmetry != nil && len(nets) > 1 {
		whole.Symmetry = &vm.Symmetry{Unusable: "a further part may tell the charts apart"}
	}
	joinHooks(whole, placed)
	return whole, placed, nil
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// A placement says where an operand's components, properties and priorities begin in
// the whole.
type placement struct {
	*vm.Network
	component, property, priority int
}

func (p placement) part(own int) int {
	if own < len(p.Components) {
		return p.component + own
	}
	return p.property + own - len(p.Components)
}

func (p placement) parts(own []int) []int {
	parts := make([]int, len(own))
	for i, part := range own {
		parts[i] = p.part(part)
	}
	return parts
}

func (p placement) syncs(own []vm.Sync) []vm.Sync {
	syncs := slices.Clone(own)
	for i := range syncs {
		s := &syncs[i]
		s.Parties, s.Yields = slices.Clone(s.Parties), slices.Clone(s.Yields)
		for j := range s.Parties {
			s.Parties[j].Part = p.part(s.Parties[j].Part)
		}
		for j := range s.Yields {
			s.Yields[j] += p.priority
		}
	}
	return syncs
}

// joinHooks gives the whole those of its operands' functions that are not nil.
func joinHooks(whole *vm.Network, operands []placement) {
	var checks, atEnds []func() error
	var checked, covered, running []placement
	for _, p := range operands {
		if p.Check != nil {
			checks, checked = append(checks, p.Check), append(checked, p)
		}
		if p.AtEnd != nil {
			atEnds = append(atEnds, p.AtEnd)
		}
		if p.Coverage != nil {
			covered = append(covered, p)
		}
		if p.Doing != nil {
			running = append(running, p)
		}
	}
	whole.Intercept = func(guard, invariant func(func() bool) func() bool) {
		for _, p := range operands {
			if p.Intercept != nil {
				p.Intercept(guard, invariant)
			}
		}
	}
	whole.Abandon = func() {
		for _, p := range operands {
			if p.Abandon != nil {
				p.Abandon()
			}
		}
	}
	whole.Check, whole.AtEnd = firstError(checks), firstError(atEnds)
	if checked != nil {
		whole.Reads = func() (parts []int) {
			for _, p := range checked {
				if p.Reads != nil {
					parts = append(parts, p.parts(p.Reads())...)
				} else {
					parts = append(parts, p.parts(upTo(len(p.Components)+len(p.Properties)))...)
				}
			}
			return parts
		}
	}
	if covered != nil {
		whole.Coverage = func() (items []vm.Item) {
			for _, p := range covered {
				items = append(items, p.Coverage()...)
			}
			return items
		}
	}
	if slices.ContainsFunc(operands, func(p placement) bool { return p.Reorder != nil }) {
		whole.Reorder = reorder(operands)
	}
	if len(running) == 1 { // of several, none knows whether it is the one that hangs
		whole.Doing = running[0].Doing
	}
}

// reorder passes each part on to the operand that has it.
func reorder(operands []placement) func(part int) string {
	type owner struct {
		next func(part int) string
		own  int
	}
	owners := map[int]owner{}
	for _, p := range operands {
		for own := range len(p.Components) + len(p.Properties) {
			owners[p.part(own)] = owner{p.Reorder, own}
		}
	}
	return func(part int) string {
		if h := owners[part]; h.next != nil {
			return h.next(h.own)
		}
		return ""
	}
}

func firstError(tests []func() error) func() error {
	if tests == nil {
		return nil
	}
	return func() error {
		for _, test := range tests {
			if err := test(); err != nil {
				return err
			}
		}
		return nil
	}
}
