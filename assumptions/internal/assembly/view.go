package assembly

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Part is a component of the model. Each of its events has the name that the whole model shows or,
// if it is hidden, the name that it had just before the hiding.
type Part struct {
	Name string
	// Events are all its own, and Shared those on which it meets another part. Both are sorted.
	Events, Shared []string
	Propositions   []string
	// Property says that it only observes the others.
	Property bool

	leaf   *leaf
	events []string       // by label of the leaf
	tests  map[int32]bool // labels that are no steps, and only serve a priority
}

// Parts lists the components and the properties, but no monitors.
func (a *Assembly) Parts() []Part {
	net := a.unfolding.Network()
	parts := make([]Part, len(net.Components)+len(net.Properties))
	for i, c := range net.Parts() {
		explicit, _ := c.(*lts.Component)
		parts[i] = Part{
			Name: a.names[i], Propositions: a.unfolding.Propositions(i), Property: i >= len(net.Components) || explicit != nil && explicit.Property,
			leaf: a.leaves[i], events: make([]string, len(a.leaves[i].alphabet)), tests: map[int32]bool{},
		}
	}
	for _, action := range a.Actions {
		for _, party := range action.Parties {
			if party.Part >= len(parts) || action.index == vm.None {
				continue
			}
			p, event := &parts[party.Part], cmp.Or(action.Label, action.Hidden)
			if a.isTest(action.index) {
				p.tests[p.leaf.labels[action.index][0]] = true
				continue
			} else if net.Event(party) == vm.Tau {
				continue
			}
			p.events[p.leaf.labels[action.index][0]] = event
			if event != vm.Tau {
				p.Events = append(p.Events, event)
			}
			if event != vm.Tau && len(action.Parties) > 1 {
				p.Shared = append(p.Shared, event)
			}
		}
	}
	for i := range parts {
		p := &parts[i]
		p.Events = slices.Compact(slices.Sorted(slices.Values(p.Events)))
		p.Shared = slices.Compact(slices.Sorted(slices.Values(p.Shared)))
	}
	return parts
}

// View returns the graph of a part by itself, with only some of its events visible. If
// propositions are given, each state has a loop whose label tells their values, as in
// [locked,!full]. One that the part lacks has no value there.
func (a *Assembly) View(ctx context.Context, p Part, events, propositions []string, limit int) (*lts.LTS, error) {
	alphabet, index := slices.Clone(events), automata.Index(events)
	var all [][]lts.Edge
	number, queue := map[int32]int32{0: 0, lts.Error: lts.Error}, []int32{0}
	for s := 0; s < len(queue); s++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if len(queue) > limit {
			return nil, lts.Exceeded(limit)
		}
		var edges []lts.Edge
		k := p.leaf.memo.get(queue[s], p.leaf.find)
		for _, e := range k.edges {
			if p.tests[e.Label] {
				continue
			}
			if _, ok := number[e.To]; !ok {
				number[e.To] = int32(len(queue))
				queue = append(queue, e.To)
			}
			shown := lts.Edge{Label: lts.Tau, To: number[e.To]}
			if e.Label != lts.Tau {
				if label, ok := index[p.events[e.Label]]; ok {
					shown.Label = label
				}
			}
			edges = append(edges, shown)
		}
		if values := p.valuation(propositions, k.holds); values != "" {
			if _, ok := index[values]; !ok {
				index[values] = int32(len(alphabet))
				alphabet = append(alphabet, values)
			}
			edges = append(edges, lts.Edge{Label: index[values], To: int32(s)})
		}
		all = append(all, edges)
	}
	return automata.FromEdges(alphabet, all), a.Err()
}

func (p Part) valuation(propositions []string, holds []bool) string {
	var values []string
	for _, name := range propositions {
		if i := slices.Index(p.Propositions, name); i >= 0 && i < len(holds) {
			values = append(values, map[bool]string{false: "!"}[holds[i]]+name)
		}
	}
	if values == nil {
		return ""
	}
	return "[" + strings.Join(values, ",") + "]"
}
