package vm_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/internal/tuning"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// A pair is two small processes, P and Q. They meet on c, and P also has a and b, and Q has d.
type pair [2][][]arc

const pairStates = 4 // at most, of each

var pairAlphabets = [2][]string{{"a", "b", "c"}, {"c", "d"}}

func newPair(r *rand.Rand) (p pair) {
	for side, alphabet := range pairAlphabets {
		p[side] = make([][]arc, 1+r.IntN(pairStates-side))
		for state := range p[side] {
			for range []int{0, 1, 1, 2, 2, 2, 3, 3}[r.IntN(8)] {
				label := alphabet[r.IntN(len(alphabet))]
				if r.IntN(10) == 0 {
					label = vm.Tau
				}
				p[side][state] = append(p[side][state], arc{label, r.IntN(len(p[side]))})
			}
		}
	}
	return p
}

func process(name string, alphabet []string, edges [][]arc) *lts.Component {
	b := lts.NewBuilder(alphabet)
	for _, arcs := range edges {
		var own []lts.Edge
		for _, a := range arcs {
			own = append(own, lts.Edge{Label: int32(slices.Index(alphabet, a.label)), To: int32(a.to)})
		}
		b.Add(own...)
	}
	c, err := lts.NewComponent(name, b.LTS())
	if err != nil {
		panic(err)
	}
	return c
}

func (p pair) model() (*vm.Network, error) {
	left, right := process("P", pairAlphabets[0], p[0]), process("Q", pairAlphabets[1], p[1])
	return &vm.Network{Components: []vm.Component{left, right}, Trusted: true, Conditions: map[string]vm.Condition{
		"odd":  {Holds: func() (bool, error) { return right.State%2 == 1, nil }, Reads: right},
		"same": {Holds: func() (bool, error) { return left.State == right.State, nil }},
	}}, nil
}

// kripke composes the processes. A state is that of P, times pairStates, plus that of Q.
func (p pair) kripke() kripke {
	k := kripke{edges: make([][]arc, pairStates*pairStates), holds: func(state int, name string) bool {
		left, right := state/pairStates, state%pairStates
		return name == fmt.Sprint("P.S", left) || name == "odd" && right%2 == 1 || name == "same" && left == right
	}}
	for left, lefts := range p[0] {
		for right, rights := range p[1] {
			edges := &k.edges[left*pairStates+right]
			for _, a := range lefts {
				if a.label != "c" {
					*edges = append(*edges, arc{a.label, a.to*pairStates + right})
				}
				for _, b := range rights {
					if a.label == "c" && b.label == "c" {
						*edges = append(*edges, arc{"c", a.to*pairStates + b.to})
					}
				}
			}
			for _, b := range rights {
				if b.label != "c" {
					*edges = append(*edges, arc{b.label, left*pairStates + b.to})
				}
			}
		}
	}
	return k
}

// pairAtom returns an atom about a pair. No model has the event z.
func pairAtom(r *rand.Rand) *ltl.Formula {
	return []*ltl.Formula{
		ltl.Event("a"), ltl.Event("a"), ltl.Event("b"), ltl.Event("c"), ltl.Event("d"), ltl.Event("a", "d"), ltl.Event("b", "c", "z"),
		ltl.Fluent("F", []string{"a"}, []string{"b"}, false), ltl.Fluent("G", []string{"c"}, []string{"a", "d"}, true),
		ltl.State("P.S0"), ltl.State("P.S1"), ltl.Proposition("odd"), ltl.Proposition("same"),
	}[r.IntN(13)]
}

func randomFormula(r *rand.Rand, depth int, atom func(*rand.Rand) *ltl.Formula) *ltl.Formula {
	if depth == 0 {
		return atom(r)
	}
	f, g := randomFormula(r, depth-1, atom), randomFormula(r, r.IntN(depth), atom)
	if r.IntN(2) == 0 {
		f, g = g, f
	}
	shapes := []*ltl.Formula{
		ltl.Not(f), ltl.Next(f), ltl.Always(f), ltl.Eventually(f), ltl.And(f, g), ltl.Or(f, g), ltl.Implies(f, g), ltl.Iff(f, g),
		ltl.Until(f, g), ltl.WeakUntil(f, g), ltl.Always(ltl.Eventually(f)), ltl.Always(ltl.Eventually(f)),
		ltl.Eventually(ltl.Always(ltl.Not(f))), ltl.Always(ltl.Implies(f, ltl.Eventually(g))),
	}
	return shapes[r.IntN(len(shapes))]
}

func someOf(r *rand.Rand, labels ...string) []string {
	return slices.DeleteFunc(slices.Clone(labels), func(string) bool { return r.IntN(4) == 0 })
}

// fairnesses returns one of each kind. The first is none.
func fairnesses(r *rand.Rand, labels ...string) []ltl.Fairness {
	return []ltl.Fairness{
		{}, {Weak: someOf(r, labels...)}, {Strong: someOf(r, labels...)},
		{Weak: someOf(r, labels...), Strong: someOf(r, labels[:2]...)}, {Choice: true}, {Choice: true, Strong: someOf(r, labels...)},
	}
}

func seeds(short, long uint64) uint64 {
	if testing.Short() {
		return short
	}
	return long
}

func TestFormulasAgreeWithNaiveChecker(t *testing.T) {
	t.Run("plain", func(t *testing.T) { comparePairs(t, 0, seeds(400, 4000)) })
	t.Run("stressed", func(t *testing.T) {
		stress(t, 4)
		set(t, &tuning.HeadStart, 0)
		set(t, &tuning.Nearby, 0)
		comparePairs(t, 1<<32, seeds(200, 2000))
	})
}

func comparePairs(t *testing.T, first, count uint64) {
	outcomes := map[string]int{}
	for seed := first; seed < first+count; seed++ {
		r := rand.New(rand.NewPCG(seed, 17))
		p := newPair(r)
		k, f, initial := p.kripke(), randomFormula(r, 1+r.IntN(3), pairAtom), r.IntN(2) == 0
		unfair := false
		for kind, fair := range fairnesses(r, "a", "b", "c", "d") {
			property := &ltl.Property{Formula: f, Fairness: fair, Initial: initial}
			name := fmt.Sprintf("seed %d, %+v on %v", seed, *property, p)
			result, err := vm.Search(t.Context(), p.model, vm.Options{Temporal: property, Workers: 1 + int(seed%2), AllErrors: seed%5 == 0, DepthFirst: seed%7 == 0})
			if err != nil || result.Incomplete != "" {
				t.Fatalf("%s: %v, %+v", name, err, result)
			}
			want := k.violates(property)
			if got := len(result.Violations); (got == 1) != want || got > 1 {
				t.Fatalf("%s: %d violations, but the naive checker says %v", name, got, want)
			}
			if unfair = unfair || kind == 0 && want; !want {
				outcomes[fmt.Sprintf("holds, kind %d, by fairness %v", kind, unfair)]++
				continue
			}
			v := result.Violations[0]
			outcomes[fmt.Sprintf("loop %v, ends %v", v.Loop > 0, v.Ends)]++
			if err := k.checkRun(property, v); err != nil {
				t.Fatalf("%s: %q with a loop of %d: %v", name, v.Labels(), v.Loop, err)
			}
		}
	}
	if len(outcomes) < 14 {
		t.Errorf("some outcome never came up: %v", outcomes)
	}
}

// checkRun checks that the trace of a pair is a fair run of it, and violates the formula.
func (k kripke) checkRun(p *ltl.Property, v *vm.Violation) error {
	states := []int{0}
	line := kripke{holds: func(i int, name string) bool { return k.holds(states[i], name) }}
	for i, step := range v.Trace[1:] {
		at := [2]int{states[i] / pairStates, states[i] % pairStates}
		for _, e := range step.Effects {
			at[strings.Index("PQ", e.Component)] = int(e.Entered[0][1] - '0')
		}
		states = append(states, at[0]*pairStates+at[1])
		if !slices.Contains(k.edges[states[i]], arc{step.Label, states[i+1]}) {
			return fmt.Errorf("the model lacks step %d", i+1)
		}
		line.edges = append(line.edges, []arc{{step.Label, i + 1}})
	}
	last := len(states) - 1
	line.edges = append(line.edges, nil)
	if v.Loop > 0 {
		line.edges[last] = line.edges[last-v.Loop]
	}
	switch {
	case states[last] != states[last-v.Loop]:
		return fmt.Errorf("the loop is open")
	case v.Ends && len(k.edges[states[last]]) > 0:
		return fmt.Errorf("the run does not end")
	case !line.violates(&ltl.Property{Formula: p.Formula, Initial: p.Initial}):
		return fmt.Errorf("the formula holds")
	case v.Loop == 0 && !v.Ends: // any way to go on must violate it too
		open := kripke{slices.Concat(line.edges[:last], make([][]arc, 1+len(k.edges))), line.holds}
		for state, arcs := range slices.Concat(k.edges[states[last]:][:1], k.edges) {
			for _, a := range arcs {
				open.edges[last+state] = append(open.edges[last+state], arc{a.label, last + 1 + a.to})
			}
		}
		for state := range k.edges {
			states = append(states, state)
		}
		if open.violates(&ltl.Property{Formula: ltl.Not(p.Formula), Initial: p.Initial}) {
			return fmt.Errorf("the prefix is not bad")
		}
	}
	var untaken []string
	for _, label := range []string{"a", "b", "c", "d"} {
		enabled := 0
		for _, state := range states[last-v.Loop : last] {
			if k.enables(state, label) {
				enabled++
			}
		}
		if enabled == 0 || slices.Contains(v.Labels()[last-v.Loop:], label) {
			continue
		}
		if slices.Contains(p.Strong, label) || slices.Contains(p.Weak, label) && enabled == v.Loop {
			return fmt.Errorf("the loop is unfair to %s", label)
		}
		untaken = append(untaken, label)
	}
	if !p.Choice && !slices.Equal(untaken, v.Untaken) {
		return fmt.Errorf("%q are not taken, but it says %q", untaken, v.Untaken)
	}
	return nil
}

// Charts have data of every kind, wide keys, monitors, and violations of their own.
func TestFormulasOnRandomCharts(t *testing.T) {
	stress(t, 1)
	set(t, &tuning.HeadStart, 0)
	set(t, &tuning.Nearby, 3)
	labels := []string{"e0", "e1", "e2", "e3"}
	event := func(r *rand.Rand) *ltl.Formula { return ltl.Event(someOf(r, labels[r.IntN(3):]...)...) }
	compared := 0
	for seed := range seeds(150, 1500) {
		d, r := newDesign(seed), rand.New(rand.NewPCG(seed, 18))
		set(t, &tuning.Widest, 1+3*r.IntN(2))
		opts := d.options()
		opts.Deadlock, opts.Workers = false, 2
		graph := &graphObserver{kripke{edges: make([][]arc, 1)}}
		plain, err := vm.Search(t.Context(), trusted(d.model), vm.Options{Listeners: append(slices.Clip(opts.Listeners), graph)})
		if err != nil {
			t.Fatal(err)
		}
		if plain.States > 100 {
			continue
		}
		p := &ltl.Property{Formula: randomFormula(r, 2, event), Fairness: fairnesses(r, labels...)[r.IntN(6)], Initial: true}
		opts.Temporal, opts.AllErrors = p, plain.Violations != nil
		result, err := vm.Search(t.Context(), d.model, opts)
		if err != nil || result.Incomplete != "" {
			t.Fatalf("seed %d: %v, %+v", seed, err, result)
		}
		if plain.Violations != nil {
			if want := plain.Violations[0]; !slices.ContainsFunc(result.Violations, func(v *vm.Violation) bool { return v.Site == want.Site }) {
				t.Errorf("seed %d: %v hides %v", seed, p.Formula, want)
			}
			continue
		}
		compared++
		if want := graph.violates(&ltl.Property{Formula: p.Formula, Fairness: p.Fairness}); want != (result.Violations != nil) {
			t.Errorf("seed %d, %+v: got %v, but the naive checker says %v", seed, *p, result.Violations, want)
		}
	}
	if compared < 50 {
		t.Errorf("only %d were compared", compared)
	}
}

// A graphObserver records a state space, after a state from which the initial ones are reached.
type graphObserver struct{ kripke }

func (g *graphObserver) StateAdvanced(t vm.Transition) {
	if t.New {
		g.edges = append(g.edges, nil)
	}
	g.edges[t.From+1] = append(g.edges[t.From+1], arc{t.Label, t.To + 1})
}
