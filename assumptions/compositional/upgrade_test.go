package compositional_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/assumptions/compositional"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A table is a component: for each state, the targets of each event. The events are e0 to e4.
type table [3][5][]int32

func randomTable(r *rand.Rand) (t table) {
	for range 4 + r.IntN(5) {
		t = t.changed(r)
	}
	return t
}

func (t table) changed(r *rand.Rand) table {
	targets := &t[r.IntN(3)][r.IntN(5)]
	*targets = append(slices.Clone(*targets), r.Int32N(3))
	if r.IntN(25) == 0 {
		*targets = []int32{lts.Error}
	} else if r.IntN(4) == 0 {
		*targets = nil
	}
	return t
}

func (t table) has(event int) bool { return len(t[0][event])+len(t[1][event])+len(t[2][event]) > 0 }

func modelOf(tables []table) vm.Model {
	return compiled(func() sc.Model {
		var charts []sc.Model
		for i, t := range tables {
			c := sc.New(fmt.Sprint("c", i))
			states := []*sc.State{c.State("s0"), c.State("s1"), c.State("s2")}
			for from := range t {
				for event, targets := range t[from] {
					if targets == nil {
						continue
					}
					states[from].On(fmt.Sprint("e", event)).Do(func(s *sc.Step) {
						to := targets[s.Choose(len(targets))]
						s.Assert(to != lts.Error, "bad")
						s.Goto(states[to])
					})
				}
			}
			charts = append(charts, c)
		}
		return sc.Compose(charts...)
	})
}

// follow returns the set of states, as bits, after one event or none, and then hidden ones.
func (t table) follow(from, event int, visible []int) (to int) {
	for s := range t {
		if from>>s&1 == 0 {
			continue
		}
		if event < 0 {
			to |= 1 << s
			continue
		}
		for _, target := range t[s][event] {
			if target != lts.Error {
				to |= 1 << target
			}
		}
	}
	for hidden := 0; visible != nil && hidden < 10; hidden++ {
		if !slices.Contains(visible, hidden%5) {
			to |= t.follow(to, hidden%5, nil)
		}
	}
	return to
}

// shortestLost returns the length of a shortest trace that only the old table has, or 0.
func shortestLost(old, now table, visible []int) int {
	start := [2]int{old.follow(1, -1, visible), now.follow(1, -1, visible)}
	depth := map[[2]int]int{start: 0}
	for queue := [][2]int{start}; len(queue) > 0; queue = queue[1:] {
		for _, event := range visible {
			next := [2]int{old.follow(queue[0][0], event, visible), now.follow(queue[0][1], event, visible)}
			_, seen := depth[next]
			if next[0] != 0 && next[1] == 0 {
				return depth[queue[0]] + 1
			} else if !seen {
				depth[next] = depth[queue[0]] + 1
				queue = append(queue, next)
			}
		}
	}
	return 0
}

func TestUpgradesAgreeWithScratchAndWithInclusion(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	var lost, failing, kept int
	for seed := range 80 * *scale {
		r := rand.New(rand.NewPCG(seed, 29))
		tables := []table{randomTable(r), randomTable(r), randomTable(r)}
		v := compositional.Verification{Model: modelOf(tables), Strategy: verifiers[seed%uint64(len(verifiers))], Prove: true}
		stored := must(compositional.Verify(t.Context(), v)).Proof
		for range 3 {
			next := slices.Clone(tables)
			for range 1 + r.IntN(2) {
				i := r.IntN(3)
				next[i] = next[i].changed(r)
			}
			v.Model, v.Strategy = modelOf(next), "auto"
			u := must(compositional.Upgrade(t.Context(), v, must(compositional.Outlines(t.Context(), modelOf(tables), vm.Options{})), stored))
			if want := must(vm.Search(t.Context(), v.Model, vm.Options{})).Violations; u.Incomplete != "" || (u.Violation != nil) != (len(want) > 0) {
				t.Fatalf("seed %d: got %+v, want %v", seed, u.Verdict, want)
			}
			for i, old := range tables {
				shared := []int{}
				for event := range 5 {
					if old.has(event) && (tables[(i+1)%3].has(event) || tables[(i+2)%3].has(event)) {
						shared = append(shared, event)
					}
				}
				var got []string
				if at := slices.IndexFunc(u.Changes, func(c compositional.Change) bool { return c.Name == fmt.Sprint("c", i) }); at >= 0 {
					got = u.Changes[at].Lost
				}
				if want := shortestLost(old, next[i], shared); len(got) != want {
					t.Fatalf("seed %d: c%d has lost %q, want %d events", seed, i, got, want)
				}
				lost += min(1, len(got))
			}
			tables, kept = next, kept+u.Kept+u.Checked
			if u.Violation != nil {
				failing++
			} else if _, err := compositional.Recheck(t.Context(), v.Model, vm.Options{}, u.Proof); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			} else {
				stored = u.Proof
			}
		}
	}
	if min(lost, failing, kept) < 10 {
		t.Errorf("%d components lose a trace, %d upgrades fail, and %d premises are used again", lost, failing, kept)
	}
}
