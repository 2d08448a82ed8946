package lts

import (
	"context"
	"math"
	"slices"
)

// prune is a transitive reduction: it drops the edges that a longer path with the same visible
// label makes needless. No hidden edges may form a cycle. To stay linear it gives up on long
// searches, and keeps their edges.
func prune(ctx context.Context, l *LTS) (*LTS, error) {
	c, err := hiddenCycles(ctx, l, l.relabelling(Tau, 0))
	if err != nil {
		return nil, err
	}
	p := pruner{l: l, order: c, before: newStateSet(l), after: newStateSet(l), credit: 1 << 24}
	p.lowest = slices.Repeat([]int32{math.MaxInt32}, len(l.alphabet))
	for s := range int32(l.States()) {
		for _, e := range l.Edges(s) {
			if e.Label != Tau {
				p.lowest[e.Label] = min(p.lowest[e.Label], c.of(s))
			}
		}
	}
	b := newSizedBuilder(l.alphabet, l.States(), len(l.edges))
	var kept []Edge
	var poller contextPoller
	for s := range int32(l.States()) {
		kept = kept[:0]
		for rest := l.Edges(s); len(rest) > 0; {
			if err := poller.err(ctx); err != nil {
				return nil, err
			}
			group := rest[:firstWith(rest, rest[0].Label+1)]
			rest = rest[len(group):]
			if group[0].To == Error {
				kept, group = append(kept, group[0]), group[1:]
			}
			p.search(s, group)
			for _, e := range group {
				if !p.after.has[e.To] {
					kept = append(kept, e)
				}
			}
		}
		b.Add(kept...)
		if l.Rests(s) {
			b.Rest()
		}
	}
	return b.LTS(), nil
}

type pruner struct {
	l             *LTS
	order         *cycles   // hidden edges lead down it
	lowest        []int32   // by label: the lowest state in that order to have it
	before, after *stateSet // the visible step
	credit        int       // steps that searches may still take
}

// search finds in p.after where longer paths lead than a state's edges with one label.
func (p *pruner) search(s int32, group []Edge) {
	p.before.clear()
	p.after.clear()
	if len(group) == 0 {
		return
	}
	p.credit += 16 * len(group)
	label, floor := group[0].Label, int32(math.MaxInt32)
	for _, e := range group {
		floor = min(floor, p.order.of(e.To))
	}
	step := func(from, label int32, into *stateSet, floor int32) {
		p.credit--
		for _, e := range p.l.On(from, label) {
			p.credit--
			if p.credit < 0 {
				return
			}
			if e.To != Error && p.order.of(e.To) >= floor {
				into.add(e.To)
			}
		}
	}
	for _, e := range group {
		step(e.To, Tau, p.after, floor)
	}
	if label != Tau {
		step(s, Tau, p.before, p.lowest[label])
	}
	for i, j := 0, 0; p.credit > 0; {
		for len(group) > 0 && p.after.has[group[0].To] {
			group = group[1:]
		}
		switch {
		case len(group) > 0 && j < len(p.after.states):
			step(p.after.states[j], Tau, p.after, floor)
			j++
		case len(group) > 0 && i < len(p.before.states):
			step(p.before.states[i], label, p.after, floor)
			step(p.before.states[i], Tau, p.before, p.lowest[label])
			i++
		default:
			return
		}
	}
}
