package statechart

import (
	"fmt"
	"slices"
)

// A Model is a *[Chart] or a *[System]. Either can be checked, or be part of a larger system.
type Model interface {
	// addTo adds the model's charts, properties and invariants to a flat list.
	addTo(flat *flatModel, at scope)
	// self returns the chart or the system, also for a type that embeds one.
	self() (*Chart, *System)
}

func (c *Chart) self() (*Chart, *System)  { return c, nil }
func (s *System) self() (*Chart, *System) { return nil, s }

// A System is a set of charts that run side by side, with the properties and invariants
// that they must satisfy. Make one with [Compose], or with an operator such as [Hide].
type System struct {
	properties             []*Chart
	invariants             []invariant
	temporal               temporal
	networks               []placedNetwork
	crashes                []crashes
	groups                 []roster // of Symmetric
	constraints, sometimes []invariant
	mistakes               []error
	parts                  []Model
	place                  string

	// What an operator does to the parts. For each part, named lists its gates, or the
	// events that are hidden or renamed.
	named  [][]string
	rename func(label string) string
	prefix string
	gated  bool
	hides  bool
}

// A flatModel lists all that a model is made of.
type flatModel struct {
	System
	charts []*Chart
	scopes map[*Chart]scope

	declarers []declarer
}

// A scope is the effect of the operators around a part of a model.
type scope struct {
	place   string
	prefix  string
	renamed bool      // its events may have other names outside
	around  []*System // from the outermost
}

// Compose returns the parallel composition of the parts. An event happens when every
// chart that has it in its alphabet can take it, and they all take it in one step.
// Other events interleave.
func Compose(parts ...Model) *System {
	return &System{parts: append([]Model(nil), parts...), place: caller()}
}

// Require adds a safety property, and returns s. The property is a chart that follows the
// system's events, but never blocks one: an event of its alphabet that it cannot take is
// a violation. An event that only properties have may happen at any time.
func (s *System) Require(property *Chart) *System {
	if property == nil {
		s.mistake(caller(), "the property is nil")
		return s
	}
	s.properties = append(s.properties, property)
	return s
}

// Invariant adds a condition that must hold at the start and after every step, and
// returns s. The function may read the data and the states of all the system's charts,
// and must change nothing. The name is the message of a violation.
func (s *System) Invariant(name string, holds func() bool) *System {
	s.invariants = append(s.invariants, s.predicate(caller(), "invariant", name, holds))
	return s
}

func (s *System) mistake(place, message string) {
	s.mistakes = append(s.mistakes, fmt.Errorf("%s: %s", place, message))
}

func (c *Chart) addTo(flat *flatModel, at scope) {
	if c == nil || c.root == nil {
		flat.mistake(at.place, "a chart is nil, or was not made by New")
		return
	}
	flat.charts = append(flat.charts, c)
	flat.scopes[c] = at
	flat.addTemporal(c, &c.temporal, at)
}

func (s *System) addTo(flat *flatModel, at scope) {
	if s == nil {
		flat.mistake(at.place, "a system is nil")
		return
	}
	for _, part := range s.parts {
		if part == nil {
			flat.mistake(s.place, "a part of the system is nil")
			continue
		}
		part.addTo(flat, scope{s.place, at.prefix + s.prefix, at.renamed || s.rename != nil, append(slices.Clip(at.around), s)})
	}
	flat.addTemporal(s, &s.temporal, at)
	for _, p := range s.properties {
		flat.properties = append(flat.properties, p)
		flat.scopes[p] = at
		if t := p.temporal; t.demands != nil || t.weak != nil || t.strong != nil {
			flat.mistake(p.place, fmt.Sprintf("chart %s: a property only watches, and cannot have formulas or fairness; declare them on the system", p.name))
		}
	}
	flat.invariants = append(flat.invariants, s.invariants...)
	flat.networks, flat.crashes = append(flat.networks, s.networks...), append(flat.crashes, s.crashes...)
	flat.constraints, flat.sometimes = append(flat.constraints, s.constraints...), append(flat.sometimes, s.sometimes...)
	flat.groups = append(flat.groups, s.groups...)
	flat.mistakes = append(flat.mistakes, s.mistakes...)
}
