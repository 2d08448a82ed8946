package lts

import (
	"context"
	"slices"
)

// A Lasso is a path from the initial state, and then a cycle. The cycle is empty if the
// path ends in a state without edges.
type Lasso struct{ Stem, Loop []Edge }

// Seek returns a shortest path from the initial state to one that is wanted.
func Seek(ctx context.Context, l *LTS, wanted func(state int32) bool) (path []Edge, found bool, err error) {
	if wanted(0) {
		return nil, true, nil
	}
	path, err = l.seek(ctx, 0, func(Edge) bool { return true }, wanted)
	return path, path != nil, err
}

// seek returns a shortest path of at least one of the allowed edges, or nil.
func (l *LTS) seek(ctx context.Context, from int32, allowed func(Edge) bool, wanted func(int32) bool) ([]Edge, error) {
	type arrival struct {
		Edge
		before int32 // in the queue
	}
	seen, queue := make([]bool, l.States()), []arrival{{Edge: Edge{To: from}}}
	var p contextPoller
	for i := int32(0); int(i) < len(queue); i++ {
		if err := p.err(ctx); err != nil {
			return nil, err
		}
		for _, e := range l.Edges(queue[i].To) {
			if e.To == Error || seen[e.To] || !allowed(e) {
				continue
			}
			seen[e.To] = true
			queue = append(queue, arrival{e, i})
			if wanted(e.To) {
				var path []Edge
				for at := int32(len(queue) - 1); at > 0; at = queue[at].before {
					path = append(path, queue[at].Edge)
				}
				slices.Reverse(path)
				return path, nil
			}
		}
	}
	return nil, nil
}

// lasso leads to the nearest wanted state, and around a shortest cycle of allowed edges.
func (l *LTS) lasso(ctx context.Context, wanted func(int32) bool, allowed func(Edge) bool) (*Lasso, error) {
	stem, found, err := Seek(ctx, l, wanted)
	if !found {
		return nil, err
	}
	loopStart := int32(0)
	if len(stem) > 0 {
		loopStart = stem[len(stem)-1].To
	}
	loop, err := l.seek(ctx, loopStart, allowed, func(s int32) bool { return s == loopStart })
	return &Lasso{stem, loop}, err
}

// Livelock returns a lasso whose cycle is hidden, or nil if there is none.
func Livelock(ctx context.Context, l *LTS) (*Lasso, error) {
	c, err := hiddenCycles(ctx, l, append([]int32{Tau}, indices(l.alphabet, l.alphabet)...))
	if err != nil {
		return nil, err
	}
	return l.lasso(ctx, func(s int32) bool {
		return slices.ContainsFunc(l.On(s, Tau), func(e Edge) bool { return e.To != Error && c.of(e.To) == c.of(s) })
	}, func(e Edge) bool { return e.Label == Tau })
}

// Progress is FSP's progress property: under fair choice, some label of Then happens infinitely
// often. With If, that is asked only of the runs in which some label of If does.
type Progress struct{ If, Then []string }

// Starves checks progress. It returns the index of a goal that l can fail, with a lasso into a
// terminal strongly connected component in which it fails. The lasso is nil if all goals are
// met. A state without edges fails every goal that has no If. An edge to [Error]
// counts as a way to leave.
func Starves(ctx context.Context, l *LTS, goals []Progress) (goal int, lasso *Lasso, err error) {
	c, err := hiddenCycles(ctx, l, slices.Repeat([]int32{Tau}, 1+len(l.alphabet)))
	if err != nil {
		return 0, nil, err
	}
	recurs := map[string]bool{}
	has := func(labels []string) bool {
		return slices.ContainsFunc(labels, func(label string) bool { return recurs[label] })
	}
	// failed returns the first goal that a class fails, or -1.
	failed := func(class int32) int {
		clear(recurs)
		for _, s := range c.members[c.first[class]:c.first[class+1]] {
			for _, e := range l.Edges(s) {
				if e.To == Error || c.of(e.To) != class {
					return -1
				}
				if e.Label != Tau {
					recurs[l.alphabet[e.Label]] = true
				}
			}
		}
		return slices.IndexFunc(goals, func(g Progress) bool { return (g.If == nil || has(g.If)) && !has(g.Then) })
	}
	judged := make([]bool, len(c.first))
	lasso, err = l.lasso(ctx, func(s int32) bool {
		goal = -1
		if !judged[c.of(s)] {
			goal, judged[c.of(s)] = failed(c.of(s)), true
		}
		return goal >= 0
	}, func(Edge) bool { return true })
	return goal, lasso, err
}
