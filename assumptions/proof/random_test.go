package proof

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A naive is a premise as its definition has it. It shares no code with the checker.
type naive struct {
	graphs  []*lts.LTS // the components, the assumptions, and last the guarantee
	watches [][]string // by graph, without the last
	assumed int        // the first graph that is no component
}

type tuple [8]int32

func newNaive(system []Component, premises []Premise, i int) *naive {
	var watched func(p Premise) []string
	watched = func(p Premise) []string {
		names := slices.Clone(p.Watches)
		for _, below := range p.Assumes {
			names = append(names, watched(premises[below])...)
		}
		return names
	}
	guarantee := func(p Premise) *lts.LTS {
		if p.Guarantee == nil {
			return nothing
		}
		l, _ := p.Guarantee()
		return l
	}
	p := premises[i]
	n := &naive{assumed: len(p.Components)}
	for _, name := range p.Components {
		n.graphs = append(n.graphs, system[slices.IndexFunc(system, func(c Component) bool { return c.Name == name })].Graph)
		n.watches = append(n.watches, slices.DeleteFunc([]string{name}, func(string) bool { return !slices.Contains(p.Watches, name) }))
	}
	for _, below := range p.Assumes {
		n.graphs = append(n.graphs, guarantee(premises[below]))
		n.watches = append(n.watches, watched(premises[below]))
	}
	n.graphs = append(n.graphs, guarantee(p))
	return n
}

// move returns the tuples after one graph has done its part of a step.
func (n *naive) move(from []tuple, j int, label string) (to []tuple) {
	letter := slices.Index(n.graphs[j].Alphabet(), label)
	if letter < 0 && label != vm.Tau {
		return from
	}
	for _, s := range from {
		if s[j] == lts.Error {
			if j >= n.assumed {
				to = append(to, s)
			}
			continue
		}
		for _, e := range n.graphs[j].On(s[j], int32(letter)) {
			s[j] = e.To
			to = append(to, s)
		}
	}
	return to
}

// failed reports whether all the operands that watch some component have reached Error.
func (n *naive) failed(s tuple) bool {
	return slices.ContainsFunc(slices.Concat(n.watches...), func(name string) bool {
		for j, names := range n.watches {
			if slices.Contains(names, name) && s[j] != lts.Error {
				return false
			}
		}
		return true
	})
}

func (n *naive) holds() bool {
	last := len(n.graphs) - 1
	if n.graphs[last].Fails() {
		return true
	}
	var labels []string
	for _, g := range n.graphs {
		labels = append(labels, g.Alphabet()...)
	}
	seen := map[tuple]bool{}
	for queue := []tuple{{}}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if seen[s] || s[last] == lts.Error {
			continue
		}
		seen[s] = true
		if n.failed(s) {
			return false
		}
		for j := range last {
			queue = append(queue, n.move([]tuple{s}, j, vm.Tau)...)
		}
		for _, label := range labels {
			next := []tuple{s}
			for j := range last {
				next = n.move(next, j, label)
			}
			allowed := n.move(next, last, label)
			if len(allowed) < len(next) {
				return false
			}
			queue = append(queue, allowed...)
		}
	}
	return true
}

// randomGraph has, for each state and label, one edge, or now and then none or one to Error.
// A component also has choices and hidden steps.
func randomGraph(r *rand.Rand, component bool) *lts.LTS {
	var alphabet []string
	for _, i := range r.Perm(3)[:1+r.IntN(3)] {
		alphabet = append(alphabet, fmt.Sprint("e", i))
	}
	b, states := lts.NewBuilder(alphabet), 1+r.Int32N(3)
	missing, failing := 8, 4
	if component {
		missing, failing = 2, 8
	}
	for s := range states {
		var edges []lts.Edge
		for label := range int32(len(alphabet)) {
			switch {
			case r.IntN(missing) == 0:
			case r.IntN(failing) == 0:
				edges = append(edges, lts.Edge{Label: label, To: lts.Error})
			default:
				edges = append(edges, lts.Edge{Label: label, To: r.Int32N(states)})
			}
		}
		if component && r.IntN(4) == 0 {
			edges = append(edges, lts.Edge{Label: r.Int32N(int32(len(alphabet))+1) + lts.Tau, To: r.Int32N(states)})
		}
		if s == 0 && r.IntN(30) == 0 {
			edges = append(edges, lts.Edge{Label: lts.Tau, To: lts.Error})
		}
		b.Add(edges...)
	}
	return b.LTS()
}

// The checker must judge each premise of a random tree as the definition does, and must accept
// no tree for a system that fails.
func TestRandomProofs(t *testing.T) {
	proofs := 8000
	if testing.Short() {
		proofs = 400
	}
	var accepted int // trees whose root assumes something, for a system with a fallible component
	var refuted int
	for seed := range uint64(proofs) {
		r := rand.New(rand.NewPCG(seed, 41))
		system := []Component{{"a", randomGraph(r, true)}, {"b", randomGraph(r, true)}, {"c", randomGraph(r, true)}}
		tree := make([]Premise, 2+r.IntN(3))
		for i := range tree {
			var components string
			for range r.IntN(5) {
				components += system[r.IntN(3)].Name + []string{" ", "! ", "! "}[r.IntN(3)]
			}
			var assumes []int
			for range min(i, r.IntN(4)) {
				assumes = append(assumes, 1+r.IntN(i))
			}
			var guarantee *lts.LTS
			if i < len(tree)-1 && r.IntN(8) > 0 {
				guarantee = randomGraph(r, false)
			}
			tree[i] = premise(components, guarantee, assumes...)
		}
		p := proofOf(system, tree...)
		c, err := NewChecker(p, system)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for i := range tree {
			_, err := c.Premise(t.Context(), i, vm.Options{Workers: 1})
			if want := newNaive(system, tree, i).holds(); want != (err == nil) || !want && !errors.As(err, new(Flaw)) {
				t.Fatalf("seed %d, premise %d: got %v; it holds: %v", seed, i+1, err, want)
			}
		}
		_, err = Check(t.Context(), p, system, vm.Options{Workers: 1})
		safe := newNaive(system, []Premise{premise("a! b! c!", nil)}, 0).holds()
		if err == nil && !safe {
			t.Fatalf("seed %d: the proof is accepted, and the system fails", seed)
		}
		if !safe {
			refuted++
		} else if err == nil && tree[len(tree)-1].Assumes != nil && slices.ContainsFunc(system, func(c Component) bool { return Fallible(c.Graph) }) {
			accepted++
		}
	}
	if min(accepted, refuted) < proofs/100 {
		t.Errorf("of %d proofs, %d are accepted and %d are of a system that fails", proofs, accepted, refuted)
	}
}
