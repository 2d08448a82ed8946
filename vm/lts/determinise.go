package lts

import (
	"context"
	"encoding/binary"
	"slices"
)

// Determinise returns an LTS with the same language, no hidden edges and at most
// one edge for each state and label. An edge leads to [Error] if any path with
// the same word does. The one exception is a result that [LTS.Fails].
func Determinise(ctx context.Context, l *LTS, limit int) (*LTS, error) {
	return determinise(ctx, l, limit, 0)
}

// DeterminiseQuickly is [Determinise] in time that is linear in the size of l. It gives
// [ErrLimit] where the subset construction would take longer.
func DeterminiseQuickly(ctx context.Context, l *LTS) (*LTS, error) {
	return determinise(ctx, l, 0, 1<<24+16*(l.States()+l.Transitions()))
}

func determinise(ctx context.Context, l *LTS, limit, effort int) (*LTS, error) {
	if l.deterministic() {
		return l, nil
	}
	d := newSubsets(l)
	d.effort = effort
	if d.intern([]int32{0}) == Error {
		return failing(l.alphabet), nil
	}
	b := NewBuilder(l.alphabet)
	for i := int32(0); int(i) < len(d.sets); i++ {
		if limit > 0 && len(d.sets) > limit {
			return nil, Exceeded(limit)
		}
		edges, err := d.edges(ctx, i)
		if err != nil {
			return nil, err
		}
		b.Add(edges...)
	}
	return b.LTS(), nil
}

func (l *LTS) deterministic() bool {
	if l.hidden {
		return false
	}
	for s := range int32(l.States()) {
		edges := l.Edges(s)
		for i := 1; i < len(edges); i++ {
			if edges[i-1].Label == edges[i].Label {
				return false
			}
		}
	}
	return true
}

// subsets numbers sets of states that are closed under hidden edges.
type subsets struct {
	l    *LTS
	sets []string // the gaps between the sorted members, as varints
	ids  map[string]int32
	of   []int32 // by state: the number of its closure plus two, once that is known

	work, effort int // states and edges read so far, and a limit on that
	poller       contextPoller

	closure *stateSet
	key     []byte
	targets [][]int32 // by label; all empty between calls
	out     []Edge
}

func newSubsets(l *LTS) *subsets {
	return &subsets{
		l: l, ids: map[string]int32{}, of: make([]int32, l.States()),
		closure: newStateSet(l), targets: make([][]int32, len(l.alphabet)),
	}
}

// edges returns the edges of a set in order of their labels, until the next call.
func (d *subsets) edges(ctx context.Context, id int32) ([]Edge, error) {
	d.out = d.out[:0]
	for set, s := []byte(d.sets[id]), int32(0); len(set) > 0; {
		gap, size := binary.Uvarint(set)
		set, s = set[size:], s+int32(gap)
		d.work += len(d.l.Edges(s))
		for _, e := range d.l.Edges(s) {
			if e.Label == Tau {
				continue
			}
			if len(d.targets[e.Label]) == 0 {
				d.out = append(d.out, Edge{Label: e.Label})
			}
			d.targets[e.Label] = append(d.targets[e.Label], e.To)
		}
	}
	for i, e := range d.out {
		if d.effort > 0 && d.work > d.effort {
			return nil, ErrLimit
		}
		if err := d.poller.err(ctx); err != nil {
			return nil, err
		}
		d.out[i].To = d.intern(d.targets[e.Label])
		d.targets[e.Label] = d.targets[e.Label][:0]
	}
	return normalise(d.out), ctx.Err()
}

// intern returns the number of the states' closure, or Error if that holds it.
func (d *subsets) intern(states []int32) int32 {
	s := states[0]
	if len(states) > 1 || s == Error {
		return d.lookUp(states)
	}
	if d.of[s] == 0 {
		d.of[s] = d.lookUp(states) + 2
	}
	return d.of[s] - 2
}

func (d *subsets) lookUp(states []int32) int32 {
	d.closure.clear()
	for _, s := range states {
		d.closure.add(s)
	}
	if d.closure.fails {
		return Error
	}
	states = d.closure.close()
	d.work += len(states)
	if d.closure.fails {
		return Error
	}

	slices.Sort(states)
	d.key = d.key[:0]
	previous := int32(0)
	for _, s := range states {
		d.key = binary.AppendUvarint(d.key, uint64(s-previous))
		previous = s
	}
	id, ok := d.ids[string(d.key)]
	if !ok {
		id = int32(len(d.sets))
		d.sets = append(d.sets, string(d.key))
		d.ids[d.sets[id]] = id
	}
	return id
}
