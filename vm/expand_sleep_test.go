package vm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/internal/tuning"
	"github.com/proviso-go/proviso/vm/lts"
)

// looseNetwork returns processes that share few of their labels, some of which are hidden or made
// one. Idle labels spread the actions over several words, and a counter makes keys wide.
func looseNetwork(seed uint64) vm.Model {
	return func() (*vm.Network, error) {
		r := rand.New(rand.NewPCG(seed, 19))
		n, twice := 3+r.IntN(4), r.IntN(3)*4
		net := &vm.Network{Trusted: true}
		var all []*lts.Component
		for i := range n {
			var alphabet []string
			for _, label := range r.Perm(3 * n)[:2+r.IntN(3)] {
				alphabet = append(alphabet, fmt.Sprint("e", label))
			}
			edges := make([][]arc, 2+r.IntN(3))
			for s := range edges {
				for i, label := range alphabet {
					for more := r.IntN(4) > 0; more; more = r.IntN(40) < twice {
						edges[s] = append(edges[s], arc{label, (s + 1 + r.IntN(20)/(19-6*i)) % len(edges)})
					}
				}
			}
			for j := range r.IntN(2) * r.IntN(50) {
				alphabet = append(alphabet, fmt.Sprint("idle", i, ".", j))
			}
			all = append(all, process(fmt.Sprint("P", i), alphabet, edges))
			net.Components = append(net.Components, all[i])
		}
		for i := range r.IntN(2) * r.IntN(3) * 40 {
			net.Components = append(net.Components, process(fmt.Sprint("W", i), []string{"wide"}, [][]arc{{{"wide", 1}}, {}}))
		}
		if r.IntN(3) == 0 {
			net.Check = func() error {
				if all[0].State == 1 && all[1].State == 1 && all[2].State == 1 {
					return &vm.Violation{Kind: vm.Invariant, Message: "apart"}
				}
				return nil
			}
		}
		renamed := map[string]string{}
		for label := range r.IntN(3) * n {
			renamed[fmt.Sprint("e", label)] = []string{vm.Tau, "same"}[r.IntN(4)/3]
		}
		return compose.Rename(net, func(label string) []string {
			if to, ok := renamed[label]; ok {
				label = to
			}
			return []string{label}
		}), nil
	}
}

// In small blocks no action sleeps and no tables are used, so they give the result to expect.
func TestSleepAndTablesChangeNothing(t *testing.T) {
	set(t, &tuning.MinParallelWork, 0)
	states := 0
	for seed := range seeds(100, 1000) {
		d := newDesign(seed)
		for _, test := range []struct {
			model vm.Model
			opts  vm.Options
		}{{looseNetwork(seed), vm.Options{Deadlock: seed%3 == 0}}, {trusted(d.model), d.options()}} {
			opts := test.opts
			opts.AllErrors, opts.MaxStates, opts.NoProfile = seed%2 == 0, 5000, true
			set(t, &tuning.Widest, 1+int(seed%5))
			set(t, &tuning.SmallBlock, math.MaxInt)
			want := search(t, test.model, opts)
			states += want.States
			set(t, &tuning.SmallBlock, 2)
			for opts.Workers = 1; opts.Workers <= 3; opts.Workers += 2 {
				if got := search(t, test.model, opts); want.Incomplete == "" && !reflect.DeepEqual(got, want) {
					t.Fatalf("seed %d, %d workers: got %+v, want %+v", seed, opts.Workers, got, want)
				}
			}
		}
	}
	if states < 10_000 {
		t.Errorf("only %d states were compared", states)
	}
}
