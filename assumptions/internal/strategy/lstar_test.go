package strategy

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// cycle repeats some labels in order.
func cycle(name string, labels ...string) proof.Component {
	b := lts.NewBuilder(labels)
	for i := range int32(len(labels)) {
		b.Add(lts.Edge{Label: i, To: (i + 1) % int32(len(labels))})
	}
	return proof.Component{Name: name, Graph: b.LTS()}
}

func property(name string, labels ...string) proof.Component {
	return proof.Component{Name: name, Graph: automata.ErrorLTS(cycle(name, labels...).Graph)}
}

// ring passes a token round its members, which must therefore work in turn.
func ring(n int) Goal {
	var g Goal
	var work []string
	for i := range n {
		work = append(work, fmt.Sprint("work", i))
		labels := []string{fmt.Sprint("token", i), work[i], fmt.Sprint("token", (i+1)%n)}
		if i == 0 {
			labels = append(labels[1:], labels[0])
		}
		g.Others = append(g.Others, cycle(fmt.Sprint("member", i), labels...))
	}
	g.Property = property("turns", work...)
	return g
}

// tablesOf offers the tables of a proof to the components that assumed them.
func tablesOf(root *Node) tableSource {
	premises := root.Flatten()
	return func(components []string) (tables []*proof.Table) {
		for _, p := range premises {
			for _, below := range p.Assumes {
				if t := premises[below].Table; t != nil && slices.Equal(p.Components, components) {
					tables = append(tables, t)
				}
			}
		}
		return tables
	}
}

func TestLearn(t *testing.T) { agrees(t, each((*Prover).Learn)) }

// The tables come from a system in which one component was different.
func TestLearnFromStaleTables(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	agrees(t, func(p *Prover, ctx context.Context, system []proof.Component) (Answer, error) {
		old, i := slices.Clone(system), r.IntN(len(system))
		old[i] = randomComponent(r, old[i].Name, 3+len(old), 0)
		if answer, err := p.Each(ctx, (*Prover).Learn, old); err != nil {
			return answer, err
		} else if answer.Proof != nil {
			p.useTables(tablesOf(answer.Proof))
		}
		return p.Each(ctx, (*Prover).Learn, system)
	})
}

func TestTablesSaveConjecturesAndQueries(t *testing.T) {
	learn := func(g Goal, tables tableSource) (root *Node, rounds, queries int) {
		p := &Prover{Round: func(assumptions.Round) { rounds++ }}
		if tables != nil {
			p.useTables(tables)
		}
		answer, err := p.Learn(t.Context(), g)
		if err != nil || answer.Proof == nil {
			t.Fatalf("got %+v, %v", answer, err)
		}
		queries, _ = p.Figures()
		return answer.Proof, rounds, queries
	}
	g := ring(8)
	old, _, _ := learn(g, nil)
	g.Others[3] = cycle("member3", "token3", "work3", "log", "token4")
	_, freshRounds, freshQueries := learn(g, nil)
	if _, rounds, queries := learn(g, tablesOf(old)); rounds != len(g.Others)-1 || rounds >= freshRounds || queries >= freshQueries {
		t.Errorf("%d conjectures and %d queries, but %d and %d from scratch", rounds, queries, freshRounds, freshQueries)
	}
}

func TestNamelessGoals(t *testing.T) {
	g := ring(5)
	assumption := cycle("", g.Property.Graph.Alphabet()...).Graph
	system := append([]proof.Component{g.Property}, g.Others...)
	p := &Prover{}
	for _, rule := range []Rule{(*Prover).Learn, (*Prover).Learn, (*Prover).Refine, (*Prover).Separate} {
		answer, err := rule(p, t.Context(), Goal{Property: proof.Component{Graph: automata.ErrorLTS(assumption)}, Others: g.Others})
		if err != nil || answer.Proof == nil {
			t.Fatalf("got %+v, %v", answer, err)
		}
		root := g.premise(nil, answer.Proof.setGuarantee(assumption))
		if _, err := proof.Check(t.Context(), proofOf(system, root), system, vm.Options{}); err != nil {
			t.Error(err)
		}
		p.useTables(tablesOf(root))
	}
}

func TestRulesHonourTheirBounds(t *testing.T) {
	ended, stop := context.WithCancel(t.Context())
	stop()
	for name, rule := range map[string]Rule{"lstar": (*Prover).Learn, "agar": (*Prover).Refine, "symmetric": (*Prover).Symmetric, "separating": (*Prover).Separate} {
		if _, err := rule(&Prover{Limit: 3}, t.Context(), ring(6)); !errors.Is(err, lts.ErrLimit) {
			t.Errorf("%s within a limit: %v", name, err)
		}
		if _, err := rule(&Prover{}, ended, ring(6)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s when cancelled: %v", name, err)
		}
	}
}
