package lts

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// A wordOutcome is what a system does with a word. Of several paths, the highest counts.
type wordOutcome uint8

const (
	stuck wordOutcome = iota // no path spells it
	spelt
	fails // a path that spells it ends in Error
)

// Distinguish compares two languages, matching labels by name. If they differ,
// it returns a shortest word that only one of them holds. Unlike [Compare], it
// takes an edge to [Error] for a missing edge, as interfaces do.
func Distinguish(ctx context.Context, a, b *LTS, limit int) (word []string, differ bool, err error) {
	search := traceSearch{limit: limit, apart: func(x, y wordOutcome) bool { return (x == spelt) != (y == spelt) }}
	d, err := search.difference(ctx, newPair(a, b), WeakTrace)
	if d == nil {
		return nil, false, err
	}
	return d.Trace, true, nil
}

// A traceSearch looks for a shortest word whose outcomes in two systems differ. It
// determinises them only as far as it must, and goes on only from words that both spell.
type traceSearch struct {
	apart  func(x, y wordOutcome) bool
	limit  int // on pairs of sets
	effort int // a limit on the states and edges that it reads
}

func (t traceSearch) difference(ctx context.Context, p *pair, eq Equivalence) (*Difference, error) {
	l := p.l
	if eq.seesTau() {
		l = l.showTau()
	}
	differ := func(outcomes [2]wordOutcome, word []string) *Difference {
		return &Difference{First: outcomes[0] > outcomes[1], Trace: word, Error: max(outcomes[0], outcomes[1]) == fails}
	}
	d := newSubsets(l)
	d.effort = t.effort
	start := [2]int32{d.intern(p.roots[:1]), d.intern(p.roots[1:])}
	if outcomes := [2]wordOutcome{outcomeOf(start[0], true), outcomeOf(start[1], true)}; t.apart(outcomes[0], outcomes[1]) {
		return differ(outcomes, nil), nil
	} else if outcomes != [2]wordOutcome{spelt, spelt} {
		return nil, nil
	}

	type node struct {
		sets          [2]int32
		parent, label int32
	}
	nodes := []node{{sets: start}}
	seen := map[[2]int32]bool{start: true}
	var edges [2][]Edge
	for i := int32(0); int(i) < len(nodes); i++ {
		if t.limit > 0 && len(nodes) > t.limit {
			return nil, Exceeded(t.limit)
		}
		for side, set := range nodes[i].sets {
			own, err := d.edges(ctx, set)
			if err != nil {
				return nil, err
			}
			edges[side] = append(edges[side][:0], own...)
		}
		for side := range edges {
			for _, e := range edges[side] {
				var outcomes [2]wordOutcome
				to, ok := follow(edges[1-side], e.Label)
				outcomes[side], outcomes[1-side] = outcomeOf(e.To, true), outcomeOf(to, ok)
				if t.apart(outcomes[0], outcomes[1]) {
					word := []string{l.alphabet[e.Label]}
					for ; i > 0; i = nodes[i].parent {
						word = append(word, l.alphabet[nodes[i].label])
					}
					slices.Reverse(word)
					return differ(outcomes, word), nil
				}
				if sets := [2]int32{e.To, to}; side == 0 && outcomes == [2]wordOutcome{spelt, spelt} && e.To != to && !seen[sets] {
					seen[sets] = true
					nodes = append(nodes, node{sets, i, e.Label})
				}
			}
		}
	}
	return nil, nil
}

func outcomeOf(to int32, ok bool) wordOutcome {
	switch {
	case !ok:
		return stuck
	case to == Error:
		return fails
	}
	return spelt
}

// showTau returns l with its hidden edges visible, as the first label, [vm.Tau].
func (l *LTS) showTau() *LTS {
	return l.shifted(append([]string{vm.Tau}, l.alphabet...), 1)
}

// hideTau undoes showTau.
func (l *LTS) hideTau() *LTS { return l.shifted(l.alphabet[1:], -1) }

func (l *LTS) shifted(alphabet []string, by int32) *LTS {
	result := &LTS{alphabet: alphabet, first: l.first, edges: make([]Edge, len(l.edges))}
	for i, e := range l.edges {
		result.edges[i] = Edge{e.Label + by, e.To}
		result.hidden = result.hidden || e.Label+by == Tau
	}
	return result
}
