package strategy

import (
	"context"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/lstar"
	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file finds a smallest assumption for the asymmetric rule. It must allow what the second
// side can do, must refuse what makes the first fail, and is free in the rest. L* learns a
// three-valued automaton for that. Once one demands nothing wrongly, no assumption is smaller
// than the smallest that meets its demands, so if that one is right it is the answer.

// A separation knows the two languages, as deterministic graphs over one alphabet.
type separation struct {
	*Prover
	bad    *oracle // reaches Error when the first side fails
	beyond *oracle // reaches Error when the second cannot follow
}

// Separate uses the asymmetric rule on two halves of the components, with an assumption that
// has the fewest states of any over the labels that they share.
func (p *Prover) Separate(ctx context.Context, g Goal) (Answer, error) {
	return inHalves(ctx, g, p.separate)
}

func (p *Prover) separate(ctx context.Context, h halves) (Answer, error) {
	shared, second := setOf(h.shared), graphsOf(h.sides[1])
	bad, err := p.abstract(ctx, subcheck.Failures, shared, h.withProperty(0)...)
	if err != nil {
		return Answer{}, err
	} else if bad.Transitions() == 0 { // the property cannot fail, whatever the other side does
		return Answer{Proof: h.premise(h.sides[0])}, nil
	} else if bad.Fails() {
		return p.inseparable(ctx, h, nil)
	}
	can, err := p.abstract(ctx, subcheck.Traces, shared, second...)
	if err != nil {
		return Answer{}, err
	}
	if word, fails, err := p.search(ctx, can, bad); err != nil {
		return Answer{}, err
	} else if fails {
		return p.inseparable(ctx, h, word)
	}
	assumption, table, err := p.separator(ctx, can, bad, h.name(0))
	if err != nil {
		return Answer{}, err
	}
	below := Goal{}.premise(h.sides[1]).setGuarantee(assumption)
	below.Table = table.Stored()
	return Answer{Proof: h.premise(h.sides[0], below)}, nil
}

// inseparable returns the counterexample in a word of the second side on which the first fails.
func (p *Prover) inseparable(ctx context.Context, h halves, word []string) (Answer, error) {
	first, _, err := p.failOn(ctx, h.shared, word, h.withProperty(0)...)
	if err != nil {
		return Answer{}, err
	}
	second, _, err := p.perform(ctx, h.shared, word, graphsOf(h.sides[1])...)
	return Answer{Trace: setOf(h.shared).interleave(second, first)}, err
}

// separator returns a smallest automaton that allows the words of one deterministic graph, and
// none that takes another to Error. There must be one.
func (p *Prover) separator(ctx context.Context, can, bad *lts.LTS, name string) (*lts.LTS, *lstar.Table, error) {
	alphabet, letters := bad.Alphabet(), automata.Index(bad.Alphabet())
	var become [][]int32
	for _, label := range can.Alphabet() {
		become = append(become, []int32{letters[label]})
	}
	s := separation{p, p.newOracle(bad), p.newOracle(automata.ErrorLTS(automata.Relabel(can, alphabet, become)))}
	safe, atLeast := automata.Assumption(bad), 1
	table, err := lstar.Resume(ctx, alphabet, s, nil)
	for err == nil {
		conjecture := table.Conjecture()
		demands := demanded(conjecture, table)
		trace, wrong, err := p.either(ctx, [2]*lts.LTS{demands, s.beyond.graph}, [2]*lts.LTS{automata.ErrorLTS(conjecture), safe})
		if wrong {
			p.round(conjecture.States(), "three-valued conjecture for %s: demands too much", name)
		} else if err == nil {
			var assumption *lts.LTS
			if assumption, err = p.smallestBetween(ctx, demands, conjecture, atLeast); err != nil {
				return nil, nil, err
			}
			atLeast = assumption.States()
			trace, wrong, err = p.either(ctx, [2]*lts.LTS{assumption, bad}, [2]*lts.LTS{can, automata.ErrorLTS(assumption)})
			if err == nil && !wrong {
				p.round(atLeast, "conjecture for %s: separates, and none is smaller", name)
				return assumption, table, nil
			}
			p.round(atLeast, "conjecture for %s: does not separate", name)
		}
		if err == nil {
			err = table.Refine(ctx, s.bad.lettersOf(trace))
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, err
}

// either looks for a way to Error in one pair of graphs, and then in another.
func (p *Prover) either(ctx context.Context, first, second [2]*lts.LTS) (trace []string, fails bool, err error) {
	if trace, fails, err = p.search(ctx, first[:]...); fails || err != nil {
		return trace, fails, err
	}
	return p.search(ctx, second[:]...)
}

// Member implements [lstar.Oracle].
func (s separation) Member(ctx context.Context, word []int32) (lstar.Verdict, error) {
	if verdict, err := s.bad.Member(ctx, word); verdict == lstar.Out || err != nil {
		return verdict, err
	}
	verdict, err := s.beyond.Member(ctx, word)
	if verdict == lstar.Out {
		verdict = lstar.Either
	}
	return verdict, err
}

// demanded returns a conjecture with only the edges that an assumption must have.
func demanded(conjecture *lts.LTS, t *lstar.Table) *lts.LTS {
	b := lts.NewBuilder(conjecture.Alphabet())
	var edges []lts.Edge
	for s := range int32(conjecture.States()) {
		edges = edges[:0]
		for _, e := range conjecture.Edges(s) {
			if t.Verdict(e.To) == lstar.In {
				edges = append(edges, e)
			}
		}
		b.Add(edges...)
	}
	return b.LTS()
}
