package script

import (
	"maps"
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// A usage records which sections and events of a script have been used, for the warnings.
type usage struct {
	used     map[*track]bool
	progress map[*event]progress
}

// A progress is the furthest that an event has got on any path.
type progress int

const (
	unreached progress = iota
	reached            // its turn came
	received           // and a leaf was there to get it
	idled              // and it was NONE, which the model need not take
	possible           // or the model could take it
)

func newUsage() usage { return usage{map[*track]bool{}, map[*event]progress{}} }

func (u *usage) reach(e *event, p progress) { u.progress[e] = max(u.progress[e], p) }

// Warnings tells what has matched nothing in the searches and runs so far. Each
// begins with file:line.
func (s *Script) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var warnings []string
	if !slices.Contains(slices.Collect(maps.Values(s.usage.progress)), possible) {
		at := place{file: s.filename, line: 1}
		if len(s.tracks) > 0 {
			at = s.tracks[0].place
		}
		warnings = append(warnings, at.warning("the script matched nothing: the model took none of its events"))
	}
	for _, t := range s.tracks {
		warnings = append(warnings, s.warningsOf(t)...)
	}
	return distinct(warnings)
}

func (s *Script) warningsOf(t *track) (warnings []string) {
	ended := !s.usage.used[t]
	switch {
	case ended && t.names == nil:
		warnings = append(warnings, t.warning("the items outside all sections were never used"))
	case ended:
		warnings = append(warnings, t.warning("SECTION %s was never used: between steps, no active leaf had it as its nearest section", brief(texts(t.names))))
	}
	for _, e := range events(t.items) {
		unknown := e.unknown()
		if unknown != nil {
			warnings = append(warnings, s.lacks(e, unknown))
		}
		switch progress := s.usage.progress[e]; {
		case progress == unreached && !ended:
			warnings = append(warnings, e.warning("no path got as far as %s", e.text))
			ended = true
		case progress == reached:
			warnings = append(warnings, e.warning("the receiver of %s matched no active leaf; it must match a leaf's whole path, as in p.y or p.*", e.text))
		case progress == received && slices.ContainsFunc(e.patterns, pattern.wild):
			warnings = append(warnings, e.warning("%s matched no enabled event", e.text))
		case progress == received && len(unknown) < len(e.patterns):
			warnings = append(warnings, e.warning("%s was never enabled when its turn came, and so changed nothing", e.text))
		}
	}
	return warnings
}

// unknown returns the labels of an event that the model lacks.
func (e *event) unknown() (labels []string) {
	for _, p := range e.patterns {
		if p.unknown {
			labels = append(labels, p.labels[0])
		}
	}
	return labels
}

func (s *Script) lacks(e *event, unknown []string) string {
	return e.warning("the model has no event %s%s", brief(distinct(slices.Clone(unknown))), s.vocabulary.others(unknown[0]))
}

// Empty reports whether the script has no step at all.
func (s *Script) Empty() bool {
	return !slices.ContainsFunc(s.tracks, func(t *track) bool { return t.length > 0 })
}

// Lacking tells which events, wildcards and receivers of the script match nothing that the
// model has, in any state. Each begins with file:line.
func (s *Script) Lacking() []string {
	var found []string
	leaves := s.model.leaves()
	for _, t := range s.tracks {
		for _, e := range events(t.items) {
			if warning := s.lackingIn(e, leaves); warning != "" {
				found = append(found, warning)
			}
		}
	}
	return distinct(found)
}

func (s *Script) lackingIn(e *event, leaves []string) string {
	if unknown := e.unknown(); unknown != nil {
		if s.vocabulary.others(unknown[0]) != "" {
			return s.lacks(e, unknown)
		}
		return s.lacks(e, unknown) + "; " + suggest(vm.EventOf(unknown[0]), "events", s.vocabulary.names)
	}
	for _, p := range e.patterns {
		switch {
		case p.wild() && !slices.ContainsFunc(s.model.Labels, p.matches):
			return e.warning("%s matches no event of the model", p.spell())
		case p.receiver != nil && !slices.ContainsFunc(leaves, p.receiver.matches):
			return e.warning("the receiver of %s matches no leaf of the model; it must match a whole path, as in p.y or p.*", e.text)
		}
	}
	return ""
}
