package strategy

import (
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm/lts"
)

// An experiment is a word that tells states apart: can they perform it, while the labels outside
// an alphabet are hidden?
type experiment struct {
	alphabet labelSet
	word     []string
}

// A partition groups the states of a graph that cannot fail. Once it has been split by an experiment,
// its quotient passes that only if the graph does.
type partition struct {
	graph   *lts.LTS
	letters map[string]int32
	back    *lts.LTS // the graph, reversed
	block   []int32  // by state; that of the first is 0
	count   int32
}

func newPartition(l *lts.LTS) *partition {
	return &partition{graph: l, letters: automata.Index(l.Alphabet()), back: reversed(l), block: make([]int32, l.States()), count: 1}
}

// passes reports whether the graph can perform an experiment.
func (p *partition) passes(pr experiment) bool { return p.backwards(pr, func([]bool) {}) }

// split separates, for each suffix of an experiment, the states that can perform it from the others.
func (p *partition) split(pr experiment) {
	var renamed []int32 // by block and answer: the new block, plus one
	p.backwards(pr, func(can []bool) {
		renamed = append(renamed[:0], make([]int32, 2*p.count)...)
		p.count = 0
		for s, block := range p.block {
			at := 2 * block
			if can[s] {
				at++
			}
			if renamed[at] == 0 {
				p.count++
				renamed[at] = p.count
			}
			p.block[s] = renamed[at] - 1
		}
	})
}

// backwards visits the states that can perform each suffix of an experiment, while there are any, and
// reports whether the first state can perform it all.
func (p *partition) backwards(pr experiment, visit func(can []bool)) bool {
	hidden := []bool{true} // by label, plus one
	for _, label := range p.graph.Alphabet() {
		hidden = append(hidden, !pr.alphabet[label])
	}
	can := slices.Repeat([]bool{true}, len(p.block))
	var after, before []int32
	for s := range int32(len(can)) {
		after = append(after, s)
	}
	for _, label := range slices.Backward(pr.word) {
		clear(can)
		letter := p.letters[label]
		for _, s := range after {
			for _, e := range p.back.Edges(s) {
				if e.Label == letter && !can[e.To] {
					can[e.To] = true
					before = append(before, e.To)
				}
			}
		}
		for i := 0; i < len(before); i++ {
			for _, e := range p.back.Edges(before[i]) {
				if hidden[e.Label+1] && !can[e.To] {
					can[e.To] = true
					before = append(before, e.To)
				}
			}
		}
		after, before = before, after[:0]
		if len(after) == 0 {
			break
		}
		visit(can)
	}
	return can[0]
}

// quotient returns the graph of the blocks.
func (p *partition) quotient() *lts.LTS {
	edges := make([][]lts.Edge, p.count)
	for s, block := range p.block {
		for _, e := range p.graph.Edges(int32(s)) {
			if e.To = p.block[e.To]; e.Label != lts.Tau || e.To != block {
				edges[block] = append(edges[block], e)
			}
		}
	}
	return automata.FromEdges(p.graph.Alphabet(), edges)
}

// reversed turns round the edges of a graph that cannot fail.
func reversed(l *lts.LTS) *lts.LTS {
	incoming := make([][]lts.Edge, l.States())
	for s := range int32(l.States()) {
		for _, e := range l.Edges(s) {
			incoming[e.To] = append(incoming[e.To], lts.Edge{Label: e.Label, To: s})
		}
	}
	return automata.FromEdges(l.Alphabet(), incoming)
}
