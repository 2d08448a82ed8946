// Package automata has the small constructions on explicit graphs that learning, the flight
// rules and the assume-guarantee strategies share.
package automata

import (
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// FromEdges returns the graph that has these edges, by state.
func FromEdges(alphabet []string, edges [][]lts.Edge) *lts.LTS {
	b := lts.NewBuilder(alphabet)
	for _, own := range edges {
		b.Add(own...)
	}
	return b.LTS()
}

// Stop returns the graph that blocks every label of an alphabet, like FSP's STOP.
func Stop(alphabet []string) *lts.LTS { return FromEdges(alphabet, [][]lts.Edge{nil}) }

// Word returns the graph that allows one word over an alphabet, and its prefixes. If it
// ends in Error, a search beside it finds a way to perform the word, which must not be empty.
func Word(alphabet, word []string, endsInError bool) *lts.LTS {
	b := lts.NewBuilder(alphabet)
	index := Index(alphabet)
	for i, label := range word {
		e := lts.Edge{Label: index[label], To: int32(i + 1)}
		if endsInError && i == len(word)-1 {
			e.To = lts.Error
		}
		b.Add(e)
	}
	b.Add()
	return b.LTS()
}

// Follow returns how many letters of a word a deterministic graph without Error allows from a state.
func Follow(l *lts.LTS, state int32, word []int32) int {
	for i, letter := range word {
		next, ok := l.Next(state, letter)
		if !ok {
			return i
		}
		state = next
	}
	return len(word)
}

// Allows reports whether a deterministic graph without Error has a word.
func Allows(l *lts.LTS, word []int32) bool { return Follow(l, 0, word) == len(word) }

// Product returns the model in which some graphs meet on the labels that they share.
func Product(graphs []*lts.LTS) vm.Model {
	return func() (*vm.Network, error) {
		net := &vm.Network{Trusted: true}
		for _, g := range graphs {
			c, err := lts.NewComponent("part", g)
			if err != nil {
				return nil, err
			}
			net.Components = append(net.Components, c)
		}
		return net, nil
	}
}

// ErrorLTS turns an assumption into a safety property: a step that it refuses leads to Error.
func ErrorLTS(assumption *lts.LTS) *lts.LTS { return redirect(assumption, toError, toError, false) }

// Assumption is the inverse of [ErrorLTS]. It returns the automaton that refuses just the words
// that take a deterministic graph to Error. A word that the graph cannot follow is allowed.
func Assumption(property *lts.LTS) *lts.LTS { return redirect(property, toNowhere, toSink, true) }

// StopOnError returns a graph that stops where it would fail. It still takes that step, in which
// another graph may fail too.
func StopOnError(l *lts.LTS) *lts.LTS { return redirect(l, toSink, toNowhere, false) }

// WithoutErrors returns a graph without its edges to Error.
func WithoutErrors(l *lts.LTS) *lts.LTS { return redirect(l, toNowhere, toNowhere, false) }

// A target is where redirect leads an edge.
type target int

const (
	toNowhere target = iota // there is no such edge
	toError
	toSink // an added state
)

// redirect returns a graph in which the edges to Error, and the missing edges, lead elsewhere.
// The sink allows every label if it is open, and otherwise none.
func redirect(l *lts.LTS, errors, missing target, open bool) *lts.LTS {
	b := lts.NewBuilder(l.Alphabet())
	labels, sink := int32(len(l.Alphabet())), int32(l.States())
	var edges []lts.Edge
	var sinkUsed bool
	// add adds an edge for each label from first up to end.
	add := func(first, end int32, to target) {
		for label := first; label < end && to != toNowhere; label++ {
			e := lts.Edge{Label: label, To: lts.Error}
			if to == toSink {
				e.To = sink
				sinkUsed = true
			}
			edges = append(edges, e)
		}
	}
	for s := range sink {
		next := int32(0)
		for _, e := range l.Edges(s) {
			add(next, e.Label, missing)
			next = e.Label + 1
			if e.To == lts.Error {
				add(e.Label, next, errors)
			} else {
				edges = append(edges, e)
			}
		}
		add(next, labels, missing)
		b.Add(edges...)
		edges = edges[:0]
	}
	if sinkUsed {
		if open {
			add(0, labels, toSink)
		}
		b.Add(edges...)
	}
	return b.LTS()
}

// AllowAtEnd returns a graph that allows some of its labels for ever wherever it has stopped.
func AllowAtEnd(l *lts.LTS, labels []string) *lts.LTS {
	if len(labels) == 0 {
		return l
	}
	index := Index(l.Alphabet())
	edges := make([][]lts.Edge, l.States())
	for s := range int32(l.States()) {
		edges[s] = slices.Clone(l.Edges(s))
		if len(edges[s]) > 0 {
			continue
		}
		for _, label := range labels {
			edges[s] = append(edges[s], lts.Edge{Label: index[label], To: s})
		}
	}
	return FromEdges(l.Alphabet(), edges)
}

// Uncontrolled returns a graph as it is for an environment that sees some labels, but cannot refuse
// them: a state from which those alone lead to Error is as bad as Error. The initial state must not be.
func Uncontrolled(l *lts.LTS, labels []string) *lts.LTS {
	index, free := Index(l.Alphabet()), make([]bool, len(l.Alphabet()))
	for _, label := range labels {
		free[index[label]] = true
	}
	into := map[int32][]int32{}
	for s := range int32(l.States()) {
		for _, e := range l.Edges(s) {
			if free[e.Label] {
				into[e.To] = append(into[e.To], s)
			}
		}
	}
	doomed := map[int32]bool{lts.Error: true}
	for queue := []int32{lts.Error}; len(queue) > 0; queue = queue[1:] {
		for _, from := range into[queue[0]] {
			if !doomed[from] {
				doomed[from] = true
				queue = append(queue, from)
			}
		}
	}

	// What lies beyond a doomed state is left out.
	b := lts.NewBuilder(l.Alphabet())
	order, number := []int32{0}, map[int32]int32{0: 0}
	for i := 0; i < len(order); i++ {
		edges := slices.Clone(l.Edges(order[i]))
		for j, e := range edges {
			to, met := number[e.To]
			if doomed[e.To] {
				to = lts.Error
			} else if !met {
				to = int32(len(order))
				number[e.To] = to
				order = append(order, e.To)
			}
			edges[j].To = to
		}
		b.Add(edges...)
	}
	return b.LTS()
}

// Allowed returns the labels of the edges that do not lead to Error. The graph has no hidden edges.
func Allowed(l *lts.LTS) (labels []string) {
	met := make([]bool, len(l.Alphabet()))
	for s := range int32(l.States()) {
		for _, e := range l.Edges(s) {
			if e.To != lts.Error && !met[e.Label] {
				met[e.Label] = true
				labels = append(labels, l.Alphabet()[e.Label])
			}
		}
	}
	return labels
}
