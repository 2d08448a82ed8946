package statechart

import (
	"cmp"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/figure"
)

// Figure describes the chart for [figure.Of]. Of the targets of [Step.Goto], it has those seen so far.
func (m *machine) Figure(most int) figure.Figure {
	f := figure.Figure{Name: m.name}
	states := m.states[1:]
	if len(states) > most {
		return f
	}
	index := func(s *State) int { return slices.Index(states, s) }
	for _, s := range m.states {
		if p := s.parent; p != nil {
			first := p.initial == nil && !p.parallel && len(p.children) > 0 && p.children[0] == s
			f.States = append(f.States, figure.State{Name: s.path, Text: s.text(), Within: index(p), Form: s.form(), Initial: first, Notes: s.notes()})
		}
		if s.initial != nil {
			for _, target := range s.initial.goals[0] {
				f.Arrows = append(f.Arrows, figure.Arrow{From: index(s), To: index(target), Starts: !s.kind.isHistory()})
			}
		}
	}
	for _, t := range m.chart.transitions {
		arrow := figure.Arrow{From: index(t.source), To: vm.None, Text: t.text(), Name: t.String()}
		targets := slices.Concat(slices.Concat(t.goals, t.picks)...)
		if len(targets) == 0 {
			f.Arrows = append(f.Arrows, arrow)
		}
		slices.SortFunc(targets, func(a, b *State) int { return a.order - b.order })
		for _, target := range slices.Compact(targets) {
			arrow.To = index(target)
			f.Arrows = append(f.Arrows, arrow)
		}
	}
	return f
}

func (s *State) form() figure.Form {
	switch {
	case s.kind.isHistory():
		return figure.History
	case s.kind == final:
		return figure.Final
	case s.parent.parallel:
		return figure.Region
	}
	return figure.Plain
}

func (s *State) text() string {
	return cmp.Or(map[kind]string{shallowHistory: "H", deepHistory: "H*"}[s.kind], s.name)
}

func (s *State) notes() (notes []string) {
	if s.urgent != "" {
		notes = append(notes, "urgent")
	}
	for _, b := range s.bounds {
		notes = append(notes, "while "+b.Text)
	}
	return notes
}

// text labels the transition in a picture.
func (t *Transition) text() string {
	text := t.event
	if t.timer != nil {
		text = t.trigger()
	}
	if len(t.params) > 0 {
		text += "(…)"
	}
	for _, b := range t.bounds {
		text += " [" + b.Text + "]"
	}
	text += t.conditions.String()
	for i := range t.guardSources {
		text += " [" + t.guardText(i) + "]"
	}
	if t.failure != nil || t.illegal {
		text += " fails"
	}
	return text
}
