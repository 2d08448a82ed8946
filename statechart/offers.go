package statechart

import (
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// This file works out the labels of each chart's events. A chart with On("put") takes put(1) if
// an event with which it may synchronise offers that argument, even one that Rename has
// brought there from another name.

// A labelSet holds, for each event that has arguments, all its labels.
type labelSet struct {
	byEvent map[string][]string
	has     map[string]bool
	calls   map[*Transition][]call
	// bindings sets every variable that some Param gives a value on a label.
	bindings map[string][]binding
}

func newLabelSet() *labelSet {
	return &labelSet{map[string][]string{}, map[string]bool{}, map[*Transition][]call{}, map[string][]binding{}}
}

func (ls *labelSet) addCall(c call) {
	if event := vm.EventOf(c.label); event != c.label && !ls.has[c.label] {
		ls.has[c.label] = true
		ls.byEvent[event] = append(ls.byEvent[event], c.label)
	}
	for _, b := range c.arguments {
		if !slices.ContainsFunc(ls.bindings[c.label], b.sameVariable) {
			ls.bindings[c.label] = append(ls.bindings[c.label], b)
		}
	}
}

// arguments returns the bindings for a transition on a label: those of every Param on that
// label, and then its own. So a guard without a Param sees the arguments too.
func (ls *labelSet) arguments(label string, own []binding) []binding {
	all := slices.Clip(ls.bindings[label])
	for _, b := range own {
		if !slices.Contains(all, b) {
			all = append(all, b)
		}
	}
	return all
}

// of returns the labels that an event's name stands for.
func (ls *labelSet) of(event string) []string {
	if labels := ls.byEvent[event]; labels != nil {
		return labels
	}
	return []string{event}
}

// A port is an event of a chart, as a node of a union-find forest. Ports that may synchronise
// have the same root.
type port struct {
	parent *port
	calls  []call // of a root: what all its ports offer
}

func (p *port) root() *port {
	for ; p.parent != nil; p = p.parent {
		if p.parent.parent != nil {
			p.parent = p.parent.parent
		}
	}
	return p
}

// ports maps each visible event of a model to the ports that take part in it.
type ports map[string][]*port

// A portTable has the ports of each chart, by event.
type portTable map[*Chart]map[string]*port

// connect unites the ports that synchronise inside a model, and returns its visible ones.
func (b portTable) connect(m Model) ports {
	c, s := m.self()
	if c != nil {
		return b.open(c)
	}
	inside := make([]ports, len(s.parts))
	alone := ports{}
	for i, part := range s.parts {
		inside[i] = b.connect(part)
		if s.rename == nil && !s.gated {
			continue
		}
		for event, behind := range inside[i] {
			if s.gated && slices.ContainsFunc(s.named[i], func(gate string) bool { return vm.EventOf(gate) == event }) {
				continue
			}
			delete(inside[i], event)
			if s.rename != nil {
				event = s.rename(event)
			}
			alone[event] = append(alone[event], behind...)
		}
	}
	delete(alone, "")
	shown := meet(inside)
	for event, behind := range alone {
		shown[event] = append(shown[event], behind...)
	}
	outside := []ports{shown}
	for _, p := range s.properties {
		outside = append(outside, b.open(p))
	}
	return meet(outside)
}

// meet unites the ports of each event that several sides have.
func meet(sides []ports) ports {
	all := ports{}
	for _, side := range sides {
		for event, behind := range side {
			if all[event] == nil {
				all[event] = behind
				continue
			}
			root := behind[0].root()
			for _, p := range slices.Concat(all[event], behind) {
				if p = p.root(); p != root {
					p.parent = root
				}
			}
			all[event] = []*port{root}
		}
	}
	return all
}

// open makes the ports of a chart.
func (b portTable) open(c *Chart) ports {
	b[c] = map[string]*port{}
	shown := ports{}
	for _, label := range c.events() {
		if event := vm.EventOf(label); b[c][event] == nil && !c.isInternal(label) {
			b[c][event] = &port{}
			shown[event] = []*port{b[c][event]}
		}
	}
	return shown
}

// offeredLabels collects, for each chart of a model, the labels on which it can synchronise.
func offeredLabels(model Model, flat *flatModel, outside []string) (map[*Chart]*labelSet, error) {
	charts := slices.Concat(flat.charts, flat.properties)
	b := portTable{}
	sets := map[*Chart]*labelSet{}
	shown := b.connect(model)
	offer := func(p *port, c call) {
		if p != nil && c.label != vm.EventOf(c.label) {
			p.root().calls = append(p.root().calls, c)
		}
	}
	for _, c := range charts {
		sets[c] = newLabelSet()
		for _, t := range c.transitions {
			calls, err := t.calls()
			if err != nil {
				return nil, err
			}
			sets[c].calls[t] = calls
			for _, call := range calls {
				if !c.isInternal(call.label) {
					offer(b[c][vm.EventOf(call.label)], call)
				}
			}
		}
		for _, d := range c.alphabet {
			offer(b[c][vm.EventOf(d.event)], call{label: d.event})
		}
	}
	for _, label := range outside {
		for _, p := range shown[vm.EventOf(label)] {
			offer(p, call{label: label})
		}
	}
	for _, c := range charts {
		for event, p := range b[c] {
			for _, offered := range p.root().calls {
				sets[c].addCall(call{event + argumentsOf(offered.label), offered.arguments})
			}
		}
	}
	return sets, b.findUnoffered(flat, sets)
}
