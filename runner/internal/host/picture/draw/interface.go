package draw

import (
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/figure"
	"github.com/proviso-go/proviso/vm/lts"
)

// Assumption is [Interface] for one that a job has reported.
func Assumption(a *report.Assumption, all bool) (*Drawing, error) {
	if a.States > report.MostDrawn {
		return nil, fmt.Errorf("the interface has more than %d states", report.MostDrawn)
	}
	l, err := fsp.ParseAutomaton("interface", a.FSP)
	if err != nil {
		return nil, err
	}
	c, err := lts.NewComponent("interface", l)
	if err != nil {
		return nil, err
	}
	return Interface(report.Part{Figure: c.Figure(report.MostDrawn), Alphabet: c.Alphabet()}, all)
}

// HasOpenState reports whether a part has a state that allows everything for ever, as
// interfaces do, and starts in another.
func HasOpenState(p report.Part) bool { return openState(p) != vm.None }

func openState(p report.Part) int {
	loops, leaves := make([]int, len(p.States)), make([]bool, len(p.States))
	for _, a := range p.Arrows {
		if a.From == a.To && slices.Contains(p.Alphabet, a.Text) {
			loops[a.From]++
		} else if !a.Starts {
			leaves[a.From] = true
		}
	}
	for i, s := range p.States {
		if loops[i] > 0 && loops[i] == len(p.Alphabet) && !leaves[i] && !s.Initial {
			return i
		}
	}
	return vm.None
}

// Interface draws an automaton in which a missing edge is forbidden. Unless all states are
// asked for, the one that allows everything is left out, and its edges become notes.
func Interface(p report.Part, all bool) (*Drawing, error) {
	open := openState(p)
	if all {
		open = vm.None
	}
	shift := func(state int) int {
		if open != vm.None && state > open {
			return state - 1
		}
		return state
	}
	f := figure.Figure{Name: p.Name}
	allowed := map[figure.Arrow]bool{}
	toOpen := make([][]string, len(p.States))
	for _, a := range p.Arrows {
		allowed[figure.Arrow{From: a.From, Text: a.Text}] = true
		if a.To == open {
			toOpen[a.From] = append(toOpen[a.From], a.Text)
		} else {
			f.Arrows = append(f.Arrows, figure.Arrow{From: shift(a.From), To: shift(a.To), Text: a.Text})
		}
	}
	for i, s := range p.States {
		if i == open {
			continue
		}
		forbidden := slices.DeleteFunc(slices.Clone(p.Alphabet), func(event string) bool {
			return s.Form == figure.Error || allowed[figure.Arrow{From: i, Text: event}]
		})
		s.Notes = slices.Concat(notes("forbids ", forbidden), notes("anything after ", toOpen[i]))
		f.States = append(f.States, s)
	}
	d := &Drawing{sideways: true}
	d.addFigure(f, false)
	return d, d.fits()
}

// notes says something of each event, in at most half the lines of a label.
func notes(what string, events []string) (lines []string) {
	for i, event := range events {
		if left := len(events) - i; i == mostLines/2-1 && left > 1 {
			return append(lines, fmt.Sprintf("%s%d more", what, left))
		}
		lines = append(lines, what+event)
	}
	return lines
}
