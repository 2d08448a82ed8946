package lts_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/vm/lts"
)

// reach returns the states that one or more allowed edges lead to.
func reach(l *lts.LTS, from int32, allowed func(lts.Edge) bool) (states []int32) {
	for queue := []int32{from}; len(queue) > 0; queue = queue[1:] {
		for _, e := range l.Edges(queue[0]) {
			if allowed(e) && !slices.Contains(states, e.To) {
				states, queue = append(states, e.To), append(queue, e.To)
			}
		}
	}
	return states
}

// loopStartOf checks that a lasso lies in l, and returns the state at which it closes.
func loopStartOf(t *testing.T, l *lts.LTS, lasso *lts.Lasso) int32 {
	t.Helper()
	follow := func(state int32, path []lts.Edge) int32 {
		for _, e := range path {
			if !slices.Contains(l.Edges(state), e) {
				t.Fatalf("state %d lacks %v", state, e)
			}
			state = e.To
		}
		return state
	}
	knot := follow(0, lasso.Stem)
	if follow(knot, lasso.Loop) != knot || len(lasso.Loop) == 0 && len(l.Edges(knot)) > 0 {
		t.Fatalf("%v does not close", lasso)
	}
	return knot
}

func TestLassosAgreeWithReachability(t *testing.T) {
	every, hidden := func(lts.Edge) bool { return true }, func(e lts.Edge) bool { return e.Label == lts.Tau }
	livelocks, starvations := 0, 0
	const rounds = 2000
	for seed := range uint64(rounds) {
		r, b := rand.New(rand.NewPCG(seed, 3)), lts.NewBuilder([]string{"a", "b"})
		n := 1 + r.Int32N(6)
		for range n {
			edges := make([]lts.Edge, r.IntN(4))
			for i := range edges {
				edges[i] = lts.Edge{Label: r.Int32N(3) - 1, To: r.Int32N(n)}
			}
			b.Add(edges...)
		}
		l := b.LTS()
		goal := lts.Progress{If: [][]string{nil, {"b"}}[seed%2], Then: []string{"a"}}
		spins := func(s int32) bool { return slices.Contains(reach(l, s, hidden), s) }
		starves := func(s int32) bool {
			ahead := reach(l, s, every)
			offers := func(label int32) bool {
				return slices.ContainsFunc(ahead, func(s int32) bool { return len(l.On(s, label)) > 0 })
			}
			leaves := slices.ContainsFunc(ahead, func(u int32) bool { return !slices.Contains(reach(l, u, every), s) })
			return !leaves && !offers(0) && (goal.If == nil || offers(1))
		}
		reachable := append(reach(l, 0, every), 0)

		lasso, err := lts.Livelock(t.Context(), l)
		if err != nil || (lasso != nil) != slices.ContainsFunc(reachable, spins) {
			t.Fatalf("seed %d: livelock %v, %v", seed, lasso, err)
		}
		if lasso != nil {
			livelocks++
			if !spins(loopStartOf(t, l, lasso)) || slices.ContainsFunc(lasso.Loop, func(e lts.Edge) bool { return !hidden(e) }) {
				t.Fatalf("seed %d: %v is no livelock", seed, lasso)
			}
		}
		failed, lasso, err := lts.Starves(t.Context(), l, []lts.Progress{{If: []string{}}, goal})
		if err != nil || (lasso != nil) != slices.ContainsFunc(reachable, starves) {
			t.Fatalf("seed %d: starvation %v, %v", seed, lasso, err)
		}
		if lasso != nil {
			starvations++
			if failed != 1 || !starves(loopStartOf(t, l, lasso)) {
				t.Fatalf("seed %d: %v does not fail goal %d", seed, lasso, failed)
			}
		}
	}
	if min(livelocks, starvations) < rounds/10 || max(livelocks, starvations) > rounds*9/10 {
		t.Errorf("%d livelocks and %d starvations in %d", livelocks, starvations, rounds)
	}
}
