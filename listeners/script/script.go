// Package script, which is not for users, reads guidance scripts and path constraints.
// A script says what events the environment sends, and a constraint in what order it
// may send them. The two share a grammar:
//
//	file  = { "SECTION" name {name} "{" {item} "}" | item }
//	item  = "REPEAT" [count] "{" {item} "}" | ["~"] step
//	step  = "ANY" "{" event {event} "}" | event
//	event = [receiver ":"] name [ "(" {argument} ")" ]
//
// The text must be UTF-8 with LF line breaks. docs/guides/scripts.md is the manual.
package script

import (
	"slices"
	"sync"

	"github.com/proviso-go/proviso/vm"
)

const (
	none      = "NONE"
	byDefault = "default"
)

// IsNone reports whether an offer is a script's NONE: a step that is meant to be
// idle, and so is never an unhandled event.
func IsNone(o vm.Offer) bool { return o.Label == none && o.Receivers != nil && len(o.Receivers) == 0 }

// A Script is a [vm.Guide]. Its state is the position in each section that the
// latest step used. It may serve several searches and runs, also at once.
type Script struct {
	filename   string
	model      Model
	vocabulary *vocabulary
	tracks     []*track
	byState    map[string]int // indexes in tracks
	fallback   int            // an index, or -1

	mu     sync.Mutex
	states numbering // pairs of a track and a position that is not 0, by rising track
	usage  usage
}

// A track is a section of a script, with its steps numbered.
type track struct {
	*section
	*sequence
}

// Parse reads a guidance script. An error begins with file:line:column.
func Parse(filename, text string, m Model) (*Script, error) {
	sections, err := parse(filename, text)
	if err != nil {
		return nil, err
	}
	s := &Script{
		filename: filename, model: m, vocabulary: newVocabulary(m.Labels), byState: map[string]int{}, fallback: -1,
		states: newNumbering(), usage: newUsage(),
	}
	states := withAncestors(m.States)
	for i, sec := range sections {
		for _, it := range steps(sec.items) {
			if it.negated {
				return nil, it.errorf("~ belongs in a constraint file; a script can only name the events that it sends")
			}
			for _, e := range it.events {
				s.vocabulary.resolve(e)
			}
		}
		sequence, err := layOut(sec.place, sec.items, 1)
		if err != nil {
			return nil, err
		}
		s.tracks = append(s.tracks, &track{sec, sequence})
		if err := s.assign(i, m, states); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// assign gives a track to the states that its section names.
func (s *Script) assign(index int, m Model, states map[string]bool) error {
	t := s.tracks[index]
	isFallback := t.names == nil
	for _, name := range t.names {
		path := name.String()
		switch other, taken := s.byState[path]; {
		case name.is(byDefault) && states[path]:
			return t.errorf(`the model has a state named default; write SECTION "default" for that state, or put the items outside all sections for a fallback`)
		case name.is(byDefault):
			isFallback = true
		case name.wild():
			return t.errorf("the name of a SECTION cannot have a wildcard; a state's section serves the states inside it too")
		case m.known() && !states[path]:
			return t.errorf("the model has no state %s; %s", path, suggest(path, "states", m.States))
		case taken && other != index:
			return t.errorf("state %s already has the SECTION of line %d", path, s.tracks[other].line)
		default:
			s.byState[path] = index
		}
	}
	if isFallback {
		if s.fallback >= 0 {
			return t.errorf("line %d already begins the fallback; have one SECTION default, or else items outside all sections", s.tracks[s.fallback].line)
		}
		s.fallback = index
	}
	return nil
}

// Events returns the labels that the script names without a wildcard, in the order
// of the file. A bare name gives all the labels that the model has for it.
func (s *Script) Events() []string {
	var labels []string
	seen := map[string]bool{}
	for _, t := range s.tracks {
		for _, e := range events(t.items) {
			for _, p := range e.patterns {
				for _, label := range p.labels {
					if !seen[label] {
						seen[label] = true
						labels = append(labels, label)
					}
				}
			}
		}
	}
	return labels
}

// Offer returns the events of the next step of each section that an active leaf
// uses, in the order of the file. They all lead to the same state.
func (s *Script) Offer(state int, active, enabled []string) []vm.Offer {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := turn{usage: &s.usage, active: active, enabled: enabled}
	var next []int64
	kept := s.states.list(state)
	for _, index := range s.tracksOf(active) {
		for len(kept) > 0 && kept[0] < int64(index) {
			kept = kept[2:]
		}
		track, position := s.tracks[index], int64(0)
		if len(kept) > 0 && kept[0] == int64(index) {
			position = kept[1]
		}
		s.usage.used[track] = true
		if position < track.length {
			t.offerStep(track.at(position))
		}
		if position = track.after(position); position > 0 {
			next = append(next, int64(index), position)
		}
	}
	if len(t.offers) > 0 {
		number := s.states.number(next)
		for i := range t.offers {
			t.offers[i].Next = number
		}
	}
	return t.offers
}

// tracksOf returns the tracks that the leaves use, in rising order.
func (s *Script) tracksOf(leaves []string) []int {
	var indexes []int
	for _, leaf := range leaves {
		indexes = append(indexes, s.trackOf(leaf))
	}
	if indexes == nil { // a model without control states
		indexes = []int{s.fallback}
	}
	slices.Sort(indexes)
	return slices.DeleteFunc(slices.Compact(indexes), func(i int) bool { return i < 0 })
}

func (s *Script) trackOf(path string) int {
	for ; path != ""; path = parentOf(path) {
		if index, ok := s.byState[path]; ok {
			return index
		}
	}
	return s.fallback
}
