package statechart_test

import (
	"reflect"
	"slices"
	"testing"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

func TestRandomWalksThroughProtocols(t *testing.T) {
	seeds, _ := protocolSeeds()
	var faulty, found, steps, fewest int
	for seed := range min(seeds, 200) {
		p := randomProtocol(seed)
		c := p.survey(300)
		if c == nil {
			continue
		}
		walk := func(workers int) *vm.Result {
			r, err := vm.Search(t.Context(), compiled(p.system, sc.Options{}), vm.Options{Random: true, Seed: seed, MaxStates: 2000, Deadlock: seed%3 == 0, Workers: workers})
			if err != nil {
				t.Fatalf("%+v: %v", p, err)
			}
			return r
		}
		r := walk(1)
		if other := walk(3); !reflect.DeepEqual(r, other) {
			t.Fatalf("%+v: one worker has %+v, and three have %+v", p, r, other)
		}
		if r.Walks.Unseen == nil && !c.met || r.Unmet != nil || r.Violations == nil && r.Incomplete == "" {
			t.Fatalf("%+v: %+v claims too much", p, r)
		}
		_, deadlocks := c.shortest[vm.Deadlock]
		if _, breaks := c.shortest[vm.Invariant]; breaks || deadlocks && seed%3 == 0 {
			faulty++
		}
		for _, v := range r.Violations {
			if !slices.ContainsFunc(p.follow(v.Labels()), func(w world) bool {
				return v.Kind == vm.Invariant && !p.invariant(w.peers) || v.Kind == vm.Deadlock && p.deadlocked(w, p.steps(w))
			}) {
				t.Fatalf("%+v: %q does not lead to %v", p, v.Labels(), v)
			}
			found, steps, fewest = found+1, steps+len(v.Labels()), fewest+c.shortest[v.Kind]
		}
	}
	t.Logf("found %d of %d violations, in %d steps where %d would do", found, faulty, steps, fewest)
	if found == 0 || found < faulty*3/4 || steps > 2*fewest {
		t.Error("the walks find too little, or their traces are too long")
	}
}
