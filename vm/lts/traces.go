package lts

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// A fate is what becomes of a word. Failing outweighs being spelt.
type fate uint8

const (
	stuck fate = iota // no path spells it
	spelt
	fails // a path that spells it ends in Error
)

// Distinguish compares two languages, matching labels by name. If they differ,
// it returns a shortest word that only one of them holds. Unlike [Compare], it
// takes an edge to [Error] for a missing edge, as interfaces do.
func Distinguish(ctx context.Context, a, b *LTS, limit int) (word []string, differ bool, err error) {
	search := traceSearch{limit: limit, apart: func(x, y fate) bool { return (x == spelt) != (y == spelt) }}
	d, err := search.difference(ctx, newPair(a, b), WeakTrace)
	if d == nil {
		return nil, false, err
	}
	return d.Trace, true, nil
}

// A traceSearch looks for a shortest word whose fates in two systems are apart. It
// determinises them only as far as it must, and goes on only from words that both spell.
type traceSearch struct {
	apart  func(x, y fate) bool
	limit  int // on pairs of sets
	effort int // a limit on the states and edges that it reads
}

func (t traceSearch) difference(ctx context.Context, p *pair, eq Equivalence) (*Difference, error) {
	l := p.l
	if eq.seesTau() {
		l = l.showTau()
	}
	differ := func(fates [2]fate, word []string) *Difference {
		return &Difference{First: fates[0] > fates[1], Trace: word, Error: max(fates[0], fates[1]) == fails}
	}
	d := newSubsets(l)
	d.effort = t.effort
	start := [2]int32{d.intern(p.roots[:1]), d.intern(p.roots[1:])}
	if fates := [2]fate{fateOf(start[0], true), fateOf(start[1], true)}; t.apart(fates[0], fates[1]) {
		return differ(fates, nil), nil
	} else if fates != [2]fate{spelt, spelt} {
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
				var fates [2]fate
				to, ok := follow(edges[1-side], e.Label)
				fates[side], fates[1-side] = fateOf(e.To, true), fateOf(to, ok)
				if t.apart(fates[0], fates[1]) {
					word := []string{l.alphabet[e.Label]}
					for ; i > 0; i = nodes[i].parent {
						word = append(word, l.alphabet[nodes[i].label])
					}
					slices.Reverse(word)
					return differ(fates, word), nil
				}
				if sets := [2]int32{e.To, to}; side == 0 && fates == [2]fate{spelt, spelt} && e.To != to && !seen[sets] {
					seen[sets] = true
					nodes = append(nodes, node{sets, i, e.Label})
				}
			}
		}
	}
	return nil, nil
}

func fateOf(to int32, ok bool) fate {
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
