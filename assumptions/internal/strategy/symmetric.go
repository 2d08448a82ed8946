package strategy

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/lstar"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file has the symmetric rule: each side keeps the property under an assumption of its
// own, and the property fails on no word that both assumptions refuse.

// A side learns its assumption.
type side struct {
	*oracle
	table *lstar.Table // nil if no assumption will do
	// guarantee reaches Error before the property can fail on this side.
	guarantee *lts.LTS
}

// Symmetric uses the symmetric rule on two halves of the components. The property must have a
// name, since three premises contain it.
func (p *Prover) Symmetric(ctx context.Context, g Goal) (Answer, error) {
	return inHalves(ctx, g, p.symmetric)
}

func (p *Prover) symmetric(ctx context.Context, h halves) (Answer, error) {
	alphabet := setOf(h.shared, h.Property.Graph.Alphabet())
	var sides [2]side
	for i := range sides {
		s := &sides[i]
		var err error
		if s.oracle, err = p.oracleFor(ctx, alphabet, h.withProperty(i)...); err != nil {
			return Answer{}, err
		}
		if s.graph.Transitions() == 0 { // the property cannot fail, whatever the other side does
			return Answer{Proof: h.premise(h.sides[i])}, nil
		}
		if s.table, err = lstar.Resume(ctx, s.graph.Alphabet(), s.oracle, nil); err == nil {
			err = s.conjecture(ctx, h.name(i))
		}
		if err != nil {
			return Answer{}, err
		}
	}
	for {
		word, found, err := p.allFail(ctx, sides[0].guarantee, sides[1].guarantee, h.Property.Graph)
		if err != nil {
			return Answer{}, err
		} else if !found {
			return Answer{Proof: h.premise(nil, sides[0].premise(h, 0), sides[1].premise(h, 1))}, nil
		}
		refined := false
		for i := range sides {
			learned, err := sides[i].learn(ctx, word, h.name(i))
			if err != nil {
				return Answer{}, err
			}
			refined = refined || learned
		}
		if !refined {
			return p.bothFail(ctx, h, sides[0].graph.Alphabet(), word)
		}
	}
}

func (s *side) conjecture(ctx context.Context, name string) error {
	s.guarantee = s.graph
	if s.table == nil {
		return nil
	}
	assumption, err := s.safeConjecture(ctx, s.table, name)
	if err == nil {
		s.guarantee = automata.ErrorLTS(assumption)
		s.prover.round(assumption.States(), "conjecture for %s: safe, and left to the joint premise", name)
	}
	return err
}

// learn makes the assumption allow a word that it refuses, unless the side fails on that.
func (s *side) learn(ctx context.Context, trace []string, name string) (learned bool, err error) {
	word := s.lettersOf(trace)
	if verdict, err := s.Member(ctx, word); verdict == lstar.Out || err != nil {
		return false, err
	}
	s.prover.round(s.guarantee.States(), "conjecture for %s: too strong", name)
	if err := s.table.Refine(ctx, word); err != nil {
		return false, err
	}
	return true, s.conjecture(ctx, name)
}

func (s *side) premise(h halves, i int) *Node {
	n := h.premise(h.sides[i]).setGuarantee(s.guarantee)
	if s.table != nil {
		n.Table = s.table.Stored()
	}
	return n
}

// allFail looks for a word on which each of some graphs reaches Error, sooner or later. The
// first has all their labels.
func (p *Prover) allFail(ctx context.Context, graphs ...*lts.LTS) (word []string, found bool, err error) {
	alarm := "failed"
	for slices.Contains(graphs[0].Alphabet(), alarm) {
		alarm += "!"
	}
	waiting := make([]*lts.LTS, len(graphs))
	for i, g := range graphs {
		waiting[i] = withAlarm(g, alarm)
	}
	if word, found, err = p.search(ctx, waiting...); found {
		word = word[:len(word)-1]
	}
	return word, found, err
}

// withAlarm returns a graph that does not fail at once. Instead it allows everything from there on,
// and fails on one more label, the alarm, which several such graphs can only take together.
func withAlarm(l *lts.LTS, alarm string) *lts.LTS {
	b, failed := lts.NewBuilder(append(slices.Clip(l.Alphabet()), alarm)), int32(l.States())
	var edges []lts.Edge
	for s := range failed {
		edges = append(edges[:0], l.Edges(s)...)
		for i, e := range edges {
			if e.To == lts.Error {
				edges[i].To = failed
			}
		}
		b.Add(edges...)
	}
	edges = edges[:0]
	for label := range int32(len(l.Alphabet())) {
		edges = append(edges, lts.Edge{Label: label, To: failed})
	}
	b.Add(append(edges, lts.Edge{Label: int32(len(edges)), To: lts.Error})...)
	return b.LTS()
}

// bothFail returns the counterexample in a word on which each side fails. Whichever does so
// first, the other can follow it that far.
func (p *Prover) bothFail(ctx context.Context, h halves, alphabet, word []string) (Answer, error) {
	first, _, err := p.failOn(ctx, alphabet, word, h.withProperty(0)...)
	if err != nil {
		return Answer{}, err
	}
	second, _, err := p.failOn(ctx, alphabet, word, h.withProperty(1)...)
	return Answer{Trace: setOf(alphabet).interleave(first, second)}, err
}
