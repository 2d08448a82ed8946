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
		s.Notes = notes(byEvent(forbidden, p.Alphabet), byEvent(toOpen[i], p.Alphabet))
		f.States = append(f.States, s)
	}
	d := &Drawing{sideways: true}
	d.addFigure(f, false)
	if err := d.fits(); err != nil {
		return d, err
	}
	// A page scrolls down more easily than sideways.
	if across := d.width(); across > pageWidth {
		d.sideways = false
		d.sideways = d.width() > across
	}
	return d, nil
}

// pageWidth is about what a page has room for, in points.
const pageWidth = 800

// mostOpenNotes is the most events that a state lists as leading to the one that allows everything.
const mostOpenNotes = 3

// notes says what a state forbids, and after which events anything is allowed.
func notes(forbidden, toOpen []string) (lines []string) {
	var open []string
	for _, event := range toOpen {
		open = append(open, "anything after "+event)
	}
	if len(open) > mostOpenNotes {
		open = []string{"anything after other events"}
	}
	for i, event := range forbidden {
		if left := len(forbidden) - i; i == mostLines-len(open)-1 && left > 1 {
			lines = append(lines, fmt.Sprintf("forbids %d more", left))
			break
		}
		lines = append(lines, "forbids "+event)
	}
	return append(lines, open...)
}

// byEvent shortens a list that has all the labels of an event, such as put(1) and put(2), to put(…).
func byEvent(labels, alphabet []string) (names []string) {
	all, listed := map[string]int{}, map[string]int{}
	for _, label := range alphabet {
		all[vm.EventOf(label)]++
	}
	for _, label := range labels {
		listed[vm.EventOf(label)]++
	}
	for _, label := range labels {
		if event := vm.EventOf(label); all[event] > 1 && listed[event] == all[event] {
			label = event + "(…)"
		}
		if !slices.Contains(names, label) {
			names = append(names, label)
		}
	}
	return names
}
