package fsp

import (
	"strings"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Match renames an automaton's labels to those of a model's alphabet.
//
// A label that the model has stays. Another becomes the model's one label of the
// same dotted name, as put.1 becomes put(1); failing that, all labels of the
// event that it names, save those that have their own edge in the same state.
// A label that matches nothing, or could mean two things, stays.
func Match(automaton *lts.LTS, alphabet []string) *lts.LTS {
	return NewMatcher(alphabet).Match(automaton)
}

// Match is the function [Match] for the matcher's alphabet.
func (x Matcher) Match(automaton *lts.LTS) *lts.LTS {
	var matched []string
	place := map[string]int32{}
	meanings := make([][]int32, len(automaton.Alphabet()))
	bare := make([]bool, len(meanings))
	for i, l := range automaton.Alphabet() {
		var labels []string
		labels, bare[i] = x.match(l)
		for _, m := range labels {
			if _, ok := place[m]; !ok {
				place[m] = int32(len(matched))
				matched = append(matched, m)
			}
			meanings[i] = append(meanings[i], place[m])
		}
	}
	b := lts.NewBuilder(matched)
	for s := range int32(automaton.States()) {
		named := map[int32]bool{}
		for _, e := range automaton.Edges(s) {
			if e.Label != lts.Tau && !bare[e.Label] {
				named[meanings[e.Label][0]] = true
			}
		}
		var edges []lts.Edge
		for _, e := range automaton.Edges(s) {
			if e.Label == lts.Tau {
				edges = append(edges, e)
				continue
			}
			for _, m := range meanings[e.Label] {
				if !bare[e.Label] || !named[m] {
					edges = append(edges, lts.Edge{Label: m, To: e.To})
				}
			}
		}
		b.Add(edges...)
	}
	return b.LTS()
}

// A Matcher finds a model's labels, for any number of automata.
type Matcher struct {
	has               map[string]bool
	byDotted, byEvent map[string][]string
}

// NewMatcher indexes an alphabet.
func NewMatcher(alphabet []string) Matcher {
	x := Matcher{map[string]bool{}, map[string][]string{}, map[string][]string{}}
	for _, l := range alphabet {
		if x.has[l] {
			continue
		}
		event := vm.EventOf(l)
		x.has[l] = true
		x.byDotted[Dotted(l)] = append(x.byDotted[Dotted(l)], l)
		x.byEvent[event] = append(x.byEvent[event], l)
	}
	return x
}

// Labels returns those that a name stands for, as [Match] finds them, or nil.
func (x Matcher) Labels(name string) []string {
	if labels, _ := x.match(name); x.has[labels[0]] {
		return labels
	}
	return nil
}

// match returns what a label means, and whether it is a bare event.
func (x Matcher) match(l string) (labels []string, bare bool) {
	name := Dotted(l)
	switch same := x.byDotted[name]; {
	case x.has[l]:
	case len(same) == 1:
		return same, false
	case len(same) == 0 && x.byEvent[name] != nil:
		return x.byEvent[name], true
	}
	return []string{l}, false
}

// Dotted returns a label as LTSA would print it: put.1 for put(1).
func Dotted(l string) string {
	event, args := splitFlat(l)
	return strings.Join(append([]string{event}, args...), ".")
}
