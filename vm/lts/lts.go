// Package lts holds explicit labelled transition systems and their algebra.
//
// One type serves for state spaces, properties and interfaces. An interface is a
// deterministic LTS in which a missing edge is forbidden.
//
// The language of an LTS holds the words of visible labels that some path spells,
// except those with a prefix that some path to [Error] spells.
//
// [Generate], [Project], [Trim], [Determinise], [Minimise], [Reduce], [Compare], [Includes] and
// [Distinguish] are for users, with their types and [ErrLimit]. The rest is not.
package lts

import (
	"cmp"
	"context"
	"slices"
	"sort"
)

const (
	// Tau is the label of a hidden edge.
	Tau = -1
	// Error is the target of an edge that ends in a violation. It is not a state.
	Error = -1
)

// An Edge leaves a state. Its Label is an index into the alphabet, or [Tau].
type Edge struct{ Label, To int32 }

// rank orders edges by label and then by target.
func (e Edge) rank() int64 { return int64(e.Label)<<32 + int64(e.To) }

// normalise sorts edges and merges equal ones, in place.
func normalise(edges []Edge) []Edge {
	sorted := min(1, len(edges))
	for sorted < len(edges) && edges[sorted-1].rank() < edges[sorted].rank() {
		sorted++
	}
	if len(edges)-sorted > 16 {
		slices.SortFunc(edges, func(x, y Edge) int { return cmp.Compare(x.rank(), y.rank()) })
		return slices.Compact(edges)
	}
	for _, e := range edges[sorted:] { // most states have so few that insertion is faster
		i := sorted
		for i > 0 && edges[i-1].rank() > e.rank() {
			i--
		}
		if i == 0 || edges[i-1] != e {
			for j := sorted; j > i; j-- {
				edges[j] = edges[j-1]
			}
			edges[i] = e
			sorted++
		}
	}
	return edges[:sorted]
}

// An LTS is an immutable graph whose initial state is 0.
type LTS struct {
	alphabet []string
	first    []int // state s has edges[first[s]:first[s+1]]
	edges    []Edge
	hidden   bool   // some edge is a Tau
	rests    []bool // by state, up to the last that does
}

// Alphabet returns the visible labels, including those that no edge has.
func (l *LTS) Alphabet() []string { return l.alphabet }

// States returns the number of states.
func (l *LTS) States() int { return len(l.first) - 1 }

// Transitions returns the number of edges.
func (l *LTS) Transitions() int { return len(l.edges) }

// Edges returns the edges of a state, sorted by label and then by target.
func (l *LTS) Edges(state int32) []Edge { return l.edges[l.first[state]:l.first[state+1]] }

// Rests reports whether waiting in a state forever is no deadlock, as in FSP's END.
func (l *LTS) Rests(state int32) bool { return int(state) < len(l.rests) && l.rests[state] }

// WithoutRests returns the same graph, in which no state rests.
func (l *LTS) WithoutRests() *LTS {
	plain := *l
	plain.rests = nil
	return &plain
}

// On returns those edges of a state that have a label.
func (l *LTS) On(state, label int32) []Edge {
	edges := l.Edges(state)
	edges = edges[firstWith(edges, label):]
	return edges[:firstWith(edges, label+1)]
}

// Next follows a label in a deterministic LTS. In any other it gives the lowest
// target, which is [Error] if there is such an edge.
func (l *LTS) Next(state, label int32) (to int32, ok bool) { return follow(l.Edges(state), label) }

func follow(edges []Edge, label int32) (to int32, ok bool) {
	i := firstWith(edges, label)
	if i == len(edges) || edges[i].Label != label {
		return Error, false
	}
	return edges[i].To, true
}

// firstWith returns the index of the first edge with this label or a later one.
func firstWith(edges []Edge, label int32) int {
	return sort.Search(len(edges), func(i int) bool { return edges[i].Label >= label })
}

// Fails reports whether the initial state has a hidden edge to [Error]. In the
// result of [Project], [Determinise] or [Minimise] that is so exactly when the
// language is empty.
func (l *LTS) Fails() bool {
	edges := l.Edges(0)
	return len(edges) > 0 && edges[0] == Edge{Tau, Error}
}

// failing returns the LTS with the empty language.
func failing(alphabet []string) *LTS {
	b := NewBuilder(alphabet)
	b.Add(Edge{Tau, Error})
	return b.LTS()
}

// indices returns where each label is in the alphabet, or [Tau] if it is not.
func indices(labels, alphabet []string) []int32 {
	position := make(map[string]int32, len(alphabet))
	for i, label := range alphabet {
		position[label] = int32(i)
	}
	result := make([]int32, len(labels))
	for i, label := range labels {
		at, ok := position[label]
		if !ok {
			at = Tau
		}
		result[i] = at
	}
	return result
}

// A contextPoller lets an inner loop notice the end of a context without asking at every turn.
type contextPoller uint32

func (p *contextPoller) err(ctx context.Context) error {
	*p++
	if *p%1024 != 1 {
		return nil
	}
	return ctx.Err()
}

// A Builder makes an LTS state by state.
type Builder struct{ l LTS }

// NewBuilder starts an LTS over the alphabet.
func NewBuilder(alphabet []string) *Builder {
	return &Builder{LTS{alphabet: slices.Clone(alphabet), first: []int{0}}}
}

// newSizedBuilder makes room beforehand, and shares the alphabet.
func newSizedBuilder(alphabet []string, states, edges int) *Builder {
	return &Builder{LTS{alphabet: alphabet, first: make([]int, 1, states+1), edges: make([]Edge, 0, edges)}}
}

// roomFor doubles a full slice. Append alone would copy a large one five times over.
func roomFor[S ~[]E, E any](s S, more int) S {
	if len(s)+more > cap(s) {
		return slices.Grow(s, len(s)+more)
	}
	return s
}

// Add appends the next state with its edges, in any order. Equal edges merge.
func (b *Builder) Add(edges ...Edge) {
	start := len(b.l.edges)
	b.l.edges = append(roomFor(b.l.edges, len(edges)), edges...)
	added := normalise(b.l.edges[start:])
	b.l.edges = b.l.edges[:start+len(added)]
	b.l.hidden = b.l.hidden || len(added) > 0 && added[0].Label == Tau
	b.l.first = append(b.l.first, len(b.l.edges))
}

// Rest marks the state that was added last as one that [LTS.Rests].
func (b *Builder) Rest() {
	b.l.rests = append(b.l.rests, make([]bool, b.l.States()-len(b.l.rests))...)
	b.l.rests[len(b.l.rests)-1] = true
}

// LTS returns the result. The initial state and every target must have been added.
func (b *Builder) LTS() *LTS { return &b.l }

// Adopt makes an LTS of edges that are grouped by state, without a second copy:
// state s has edges[first[s]:first[s+1]], in any order. Equal edges merge. The
// caller gives up all three slices.
func Adopt(alphabet []string, first []int, edges []Edge) *LTS {
	l := &LTS{alphabet: alphabet, first: first, edges: edges[:0]}
	for s := range l.States() {
		own := normalise(edges[first[s]:first[s+1]])
		l.hidden = l.hidden || len(own) > 0 && own[0].Label == Tau
		first[s] = len(l.edges)
		l.edges = append(l.edges, own...)
	}
	first[l.States()] = len(l.edges)
	return l
}
