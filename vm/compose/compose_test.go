package compose_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/lts"
)

var labels = []string{"a", "b", "c", "d"}

const failed = "!"

// A term is a random expression, as a network and by the textbook rules of its operators.
// A state has a letter for each leaf.
type term struct {
	leaves   int
	alphabet []string
	steps    func(state string) []step
	network  vm.Model
}

type step struct{ label, to string }

func some(r *rand.Rand) []string {
	return slices.DeleteFunc(slices.Clone(labels), func(string) bool { return r.IntN(2) == 0 })
}

func among(list []string) func(string) bool {
	return func(label string) bool { return slices.Contains(list, label) }
}

func leaf(r *rand.Rand) term {
	alphabet, states := some(r), 1+r.Int32N(3)
	b, table := lts.NewBuilder(alphabet), map[string][]step{}
	for s := range states {
		var edges []lts.Edge
		for range 1 + r.IntN(3) {
			e := lts.Edge{Label: r.Int32N(int32(len(alphabet))+1) - 1, To: r.Int32N(states)}
			own := step{vm.Tau, string('0' + e.To)}
			if e.Label != lts.Tau {
				own.label = alphabet[e.Label]
			}
			if r.IntN(30) == 0 {
				e.To, own.to = lts.Error, failed
			}
			edges, table[string('0'+s)] = append(edges, e), append(table[string('0'+s)], own)
		}
		b.Add(edges...)
	}
	return term{1, alphabet, func(state string) []step { return table[state] }, b.LTS().Model("leaf")}
}

func (t term) apply(operator func(*vm.Network) *vm.Network) vm.Model {
	return func() (*vm.Network, error) {
		net, err := t.network()
		if err != nil {
			return nil, err
		}
		return operator(net), nil
	}
}

func renamed(t term, to map[string][]string) term {
	var alphabet []string
	for _, label := range t.alphabet {
		alphabet = append(alphabet, to[label]...)
	}
	return term{t.leaves, slices.DeleteFunc(alphabet, among([]string{vm.Tau})), func(state string) (steps []step) {
		for _, s := range t.steps(state) {
			for _, label := range to[s.label] {
				steps = append(steps, step{label, s.to})
			}
		}
		return steps
	}, t.apply(func(net *vm.Network) *vm.Network {
		return compose.Rename(net, func(label string) []string { return to[label] })
	})}
}

func preferring(t term, first []string) term {
	return term{t.leaves, t.alphabet, func(state string) []step {
		if steps := slices.DeleteFunc(slices.Clone(t.steps(state)), func(s step) bool { return !slices.Contains(first, s.label) }); len(steps) > 0 {
			return steps
		}
		return t.steps(state)
	}, t.apply(func(net *vm.Network) *vm.Network { return compose.Prefer(net, among(first)) })}
}

// parallel meets on the given gates or, if there are none, on the shared labels.
func parallel(p, q term, gates []string) term {
	meets := among(gates)
	if gates == nil {
		meets = func(label string) bool { return among(p.alphabet)(label) && among(q.alphabet)(label) }
	}
	return term{p.leaves + q.leaves, slices.Concat(p.alphabet, q.alphabet), func(state string) (steps []step) {
		left, right := state[:p.leaves], state[p.leaves:]
		for _, s := range p.steps(left) {
			if !meets(s.label) {
				steps = append(steps, step{s.label, s.to + right})
			}
			for _, u := range q.steps(right) {
				if meets(s.label) && u.label == s.label {
					steps = append(steps, step{s.label, s.to + u.to})
				}
			}
		}
		for _, u := range q.steps(right) {
			if !meets(u.label) {
				steps = append(steps, step{u.label, left + u.to})
			}
		}
		return steps
	}, func() (*vm.Network, error) {
		a, _ := p.network() // a failure shows as a nil network
		b, _ := q.network()
		if gates == nil {
			return compose.Parallel(a, b)
		}
		return compose.OnGates(compose.Operand{Network: a, Gate: meets}, compose.Operand{Network: b, Gate: meets})
	}}
}

func randomTerm(r *rand.Rand, depth int) term {
	if depth == 0 {
		return leaf(r)
	}
	t := randomTerm(r, depth-1)
	switch r.IntN(6) {
	case 0, 1:
		return parallel(t, randomTerm(r, r.IntN(min(depth, 3))), nil)
	case 2:
		return parallel(t, randomTerm(r, r.IntN(min(depth, 3))), some(r))
	case 3:
		return preferring(t, append(some(r), []string{vm.Tau, "none"}[r.IntN(2)]))
	default:
		to := map[string][]string{vm.Tau: {vm.Tau}}
		for _, label := range labels {
			to[label] = [][]string{{label}, {label}, {vm.Tau}, {labels[r.IntN(4)]}, {label, labels[r.IntN(4)]}}[r.IntN(5)]
		}
		return renamed(t, to)
	}
}

type truth struct {
	states, transitions int
	deadlock, failure   int // the length of a shortest trace, plus one
}

func (t term) explore() (want truth) {
	start := strings.Repeat("0", t.leaves)
	depth := map[string]int{start: 1}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		distinct := map[step]bool{}
		for _, s := range t.steps(queue[0]) {
			if strings.Contains(s.to, failed) {
				s.to = failed
				if want.failure == 0 {
					want.failure = depth[queue[0]] + 1
				}
			} else if depth[s.to] == 0 {
				depth[s.to], queue = depth[queue[0]]+1, append(queue, s.to)
			}
			distinct[s] = true
		}
		want.transitions += len(distinct)
		if len(distinct) == 0 && want.deadlock == 0 {
			want.deadlock = depth[queue[0]]
		}
	}
	want.states = len(depth)
	return want
}

func TestOperatorsFollowTheirRules(t *testing.T) {
	kinds := map[string]int{}
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 5))
		term := randomTerm(r, 1+r.IntN(5))
		want := term.explore()
		result, err := vm.Search(t.Context(), term.network, vm.Options{Deadlock: true, AllErrors: true})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		got := truth{states: result.States, transitions: result.Transitions}
		for _, v := range slices.Backward(result.Violations) {
			*map[string]*int{vm.Deadlock: &got.deadlock, vm.Property: &got.failure}[v.Kind] = len(v.Trace)
		}
		if got != want {
			t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
		}
		reduced, err := vm.Search(t.Context(), term.network, vm.Options{Deadlock: true, Reduce: true, DepthFirst: seed%2 == 0})
		if err != nil || (len(reduced.Violations) > 0) != (want.deadlock+want.failure > 0) {
			t.Fatalf("seed %d: a reduced search gives %v, %v; want %+v", seed, reduced, err, want)
		}
		net, _ := term.network()
		if got, want := slices.Sorted(slices.Values(compose.Alphabet(net))), slices.Compact(slices.Sorted(slices.Values(term.alphabet))); !slices.Equal(got, want) {
			t.Fatalf("seed %d: alphabet %q, want %q", seed, got, want)
		}
		kinds[fmt.Sprint(want.deadlock > 0, want.failure > 0)]++
	}
	if len(kinds) < 4 {
		t.Errorf("not every verdict was met: %v", kinds)
	}
}

func TestPartsKeepTheirReordering(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	nets := make([]*vm.Network, 3)
	for i := range nets {
		var err error
		if nets[i], err = leaf(r).network(); err != nil {
			t.Fatal(err)
		}
	}
	nets[0].Properties, nets[1].Reorder = nets[2].Components, func(part int) string { return fmt.Sprint("second ", part) }
	nets[0].Reorder = func(part int) string { return fmt.Sprint("first ", part) }
	whole, err := compose.Parallel(nets...)
	if err != nil {
		t.Fatal(err)
	}
	for part, want := range []string{"first 0", "second 0", "", "first 1"} {
		if got := whole.Reorder(part); got != want {
			t.Errorf("part %d gives %q, want %q", part, got, want)
		}
	}
}
