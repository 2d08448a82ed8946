package strategy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// seeds returns how many random cases a test tries: fewer with -short.
func seeds(full uint64) uint64 {
	if testing.Short() {
		return full / 8
	}
	return full
}

// randomComponent is nondeterministic, and has hidden steps. One edge in rarity fails.
func randomComponent(r *rand.Rand, name string, pool, rarity int) proof.Component {
	var alphabet []string
	for _, i := range r.Perm(pool)[:1+r.IntN(4)] {
		alphabet = append(alphabet, fmt.Sprint("e", i))
	}
	b, states := lts.NewBuilder(alphabet), 1+r.Int32N(4)
	for range states {
		edges := make([]lts.Edge, 1+r.IntN(3))
		for i := range edges {
			edges[i] = (lts.Edge{Label: r.Int32N(int32(len(alphabet))), To: r.Int32N(states)})
			if r.IntN(8) == 0 {
				edges[i].Label = lts.Tau
			}
			if rarity > 0 && r.IntN(rarity) == 0 && (edges[i].Label != lts.Tau || r.IntN(4) == 0) {
				edges[i].To = lts.Error
			}
		}
		b.Add(edges...)
	}
	return proof.Component{Name: name, Graph: b.LTS()}
}

func randomSystem(seed uint64) []proof.Component {
	r := rand.New(rand.NewPCG(seed, 13))
	system := make([]proof.Component, 1+r.IntN(6))
	for i := range system {
		system[i] = randomComponent(r, fmt.Sprint("c", i), 3+len(system), []int{0, 0, 20, 4}[r.IntN(4)])
	}
	return system
}

// naiveFails searches the product. If word is not nil, it follows only that word's prefixes.
func naiveFails(system []proof.Component, word []string) bool {
	type state struct {
		at   [8]int32
		done int
	}
	var labels []string
	for _, c := range system {
		labels = append(labels, c.Graph.Alphabet()...)
	}
	seen := map[state]bool{{}: true}
	for queue := []state{{}}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		var next []state
		for i, c := range system {
			for _, e := range c.Graph.On(from.at[i], lts.Tau) {
				next = append(next, from)
				next[len(next)-1].at[i] = e.To
			}
		}
		if word != nil {
			labels = word[from.done:min(len(word), from.done+1)]
		}
		for _, label := range labels {
			joint := []state{{from.at, min(len(word), from.done+1)}}
			for i, c := range system {
				if own := slices.Index(c.Graph.Alphabet(), label); own >= 0 {
					var longer []state
					for _, s := range joint {
						for _, e := range c.Graph.On(from.at[i], int32(own)) {
							s.at[i] = e.To
							longer = append(longer, s)
						}
					}
					joint = longer
				}
			}
			next = append(next, joint...)
		}
		for _, s := range next {
			if slices.Contains(s.at[:], lts.Error) {
				return true
			}
			if !seen[s] {
				seen[s] = true
				queue = append(queue, s)
			}
		}
	}
	return false
}

// elsewhere runs a job as another machine would: it and its outcome travel as JSON.
func elsewhere(ctx context.Context, j subcheck.Job) (out subcheck.Outcome, err error) {
	var received subcheck.Job
	text, err := json.Marshal(j)
	if err = errors.Join(err, json.Unmarshal(text, &received)); err != nil {
		return out, err
	}
	sent, failure := subcheck.Run(ctx, received)
	text, err = json.Marshal(sent)
	return out, errors.Join(failure, err, json.Unmarshal(text, &out))
}

func proofOf(system []proof.Component, root *Node) *proof.Proof {
	p := &proof.Proof{Hashes: map[string]string{}, Premises: root.Flatten()}
	for _, c := range system {
		p.Hashes[c.Name] = proof.Hash(c.Graph)
	}
	return p
}

type strategy func(*Prover, context.Context, []proof.Component) (Answer, error)

func each(rule Rule) strategy {
	return func(p *Prover, ctx context.Context, system []proof.Component) (Answer, error) {
		return p.Each(ctx, rule, system)
	}
}

// agrees checks a strategy against the naive search on random networks. Each counterexample
// must be real, and a sample of the proofs must pass the checker.
func agrees(t *testing.T, s strategy) {
	t.Parallel()
	networks := seeds(3000)
	var failing uint64
	for seed := range networks {
		system, p := randomSystem(seed), &Prover{Workers: 1}
		if seed%10 == 0 {
			p.run = elsewhere
		}
		answer, err := s(p, t.Context(), system)
		fails := naiveFails(system, nil)
		switch {
		case err != nil || (answer.Proof == nil) != fails:
			t.Fatalf("seed %d: got %+v, %v; the system fails: %v", seed, answer, err, fails)
		case fails:
			failing++
			if !naiveFails(system, append([]string{}, answer.Trace...)) {
				t.Fatalf("seed %d: %q is no counterexample", seed, answer.Trace)
			}
		case seed%3 == 0:
			if _, err := proof.Check(t.Context(), proofOf(system, answer.Proof), system, vm.Options{}); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
	if failing < networks/5 || failing > networks*4/5 {
		t.Errorf("%d of %d networks fail, so one verdict is hardly tested", failing, networks)
	}
}

func TestWeakest(t *testing.T) { agrees(t, each((*Prover).Weakest)) }
func TestRefine(t *testing.T)  { agrees(t, each((*Prover).Refine)) }
func TestReduce(t *testing.T)  { agrees(t, (*Prover).Reduce) }

func TestOtherOrders(t *testing.T) {
	agrees(t, each(func(p *Prover, ctx context.Context, g Goal) (Answer, error) {
		return p.fold(ctx, g, 0, deep+policy(len(g.Others)%2))
	}))
}

func TestRandomPathsAreReal(t *testing.T) {
	t.Parallel()
	found, failing := 0, 0
	for seed := range seeds(400) {
		system := randomSystem(seed)
		if !naiveFails(system, nil) {
			continue
		}
		failing++
		if answer, err := (&Prover{}).randomWalk(t.Context(), system); err == nil {
			found++
			if !naiveFails(system, append([]string{}, answer.Trace...)) {
				t.Fatalf("seed %d: %q is no counterexample", seed, answer.Trace)
			}
		}
	}
	if found < failing*9/10 {
		t.Errorf("%d of %d failures were found", found, failing)
	}
}

func TestAuto(t *testing.T) {
	agrees(t, func(p *Prover, ctx context.Context, system []proof.Component) (Answer, error) {
		answer, _, err := p.Auto(ctx, system, 0)
		return answer, err
	})
}

// Whatever is done to a proof, the checker must not accept it for a system that fails.
func TestCheckerAcceptsNoProofOfAFailingSystem(t *testing.T) {
	t.Parallel()
	tried := 0
	for seed := range seeds(3000) {
		system, r := randomSystem(seed), rand.New(rand.NewPCG(seed, 17))
		answer, err := []strategy{each((*Prover).Weakest), (*Prover).Reduce}[seed%2](&Prover{}, t.Context(), system)
		if err != nil || answer.Proof == nil {
			continue
		}
		i := r.IntN(len(system))
		system[i] = randomComponent(r, system[i].Name, 3+len(system), 10)
		if !naiveFails(system, nil) {
			continue
		}
		for range 4 {
			forged := proofOf(system, answer.Proof)
			p := &forged.Premises[r.IntN(len(forged.Premises))]
			switch r.IntN(5) {
			case 0:
				g, err := lts.Minimise(t.Context(), randomComponent(r, "", 3+len(system), 5).Graph, 0)
				p.Guarantee = func() (*lts.LTS, error) { return g, err }
			case 1:
				p.Watches = p.Watches[:r.IntN(len(p.Watches)+1)]
			case 2:
				p.Components = append(slices.Clone(p.Components), system[i].Name)
				p.Watches = append(slices.Clone(p.Watches), system[i].Name)
			case 3:
				p.Assumes = append(p.Assumes, r.IntN(len(forged.Premises)))
			}
			tried++
			if _, err := proof.Check(t.Context(), forged, system, vm.Options{}); !errors.As(err, new(proof.Flaw)) {
				t.Fatalf("seed %d: got %v", seed, err)
			}
		}
	}
	if tried < int(seeds(500)) {
		t.Errorf("only %d forgeries were tried", tried)
	}
}
