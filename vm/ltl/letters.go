package ltl

import (
	"fmt"
	"math/bits"
	"slices"
)

// An automaton reads one letter for each step. It has the step's event, and the values of the
// fluents and conditions before the step, since a search knows those when it expands a state. So
// a condition at one position is a variable of the next letter.

// letters numbers the variables of a letter: first the bits of the event's class, which keeps two
// events from being true at once, and then the fluents and conditions as the formula names them.
type letters struct {
	classOf   map[string]int // labels that the formula cannot tell apart share one; others have 0
	examples  []string       // a label of each class
	classBits int
	atoms     []*Atom // by variable, less classBits
	variable  map[*Atom]int

	fluents, conditions []int // variables
}

func newLetters(f *Formula) letters {
	l := letters{classOf: map[string]int{}, examples: []string{""}, variable: map[*Atom]int{}}
	atoms := f.Atoms()
	sets := map[string][]int{} // those that each label is in
	for i, a := range atoms {
		for j, labels := range [][]string{a.Labels, a.Ends} {
			for _, label := range labels {
				sets[label] = append(sets[label], 2*i+j)
			}
		}
	}
	classes := map[string]int{}
	for _, label := range slices.DeleteFunc(f.Labels(), func(label string) bool { return label == "" }) {
		key := fmt.Sprint(sets[label])
		if classes[key] == 0 {
			classes[key], l.examples = len(l.examples), append(l.examples, label)
		}
		l.classOf[label] = classes[key]
	}
	l.classBits = bits.Len(uint(len(l.examples) - 1))

	variables := map[string]int{}
	for _, a := range atoms {
		if a.Kind == EventAtom {
			continue
		}
		key := fmt.Sprintf("%#v", *a)
		if _, ok := variables[key]; !ok {
			variables[key], l.atoms = l.classBits+len(l.atoms), append(l.atoms, a)
			if a.Kind == FluentAtom {
				l.fluents = append(l.fluents, variables[key])
			} else {
				l.conditions = append(l.conditions, variables[key])
			}
		}
		l.variable[a] = variables[key]
	}
	return l
}

func (l *letters) atom(variable int) *Atom { return l.atoms[variable-l.classBits] }

// Class returns the class of a label. It is 0 for those that the formula does not name.
func (l *letters) Class(label string) int { return l.classOf[label] }

// Conditions lists the propositions and states that the automaton reads.
func (l *letters) Conditions() []*Atom {
	atoms := make([]*Atom, len(l.conditions))
	for i, v := range l.conditions {
		atoms[i] = l.atom(v)
	}
	return atoms
}

func (l *letters) setClass(letter []bool, class int) {
	for bit := range l.classBits {
		letter[bit] = class>>bit&1 != 0
	}
}

// of returns the letters in which an atom is true.
func (l *letters) of(d *diagram, a *Atom) guard {
	if a.Kind == EventAtom {
		return l.events(d, a.Labels)
	}
	before := d.decide(l.variable[a], never, always)
	return d.either(l.events(d, a.Labels), d.without(before, l.events(d, a.Ends)))
}

// events returns the letters that have one of the labels. A number that no class has is in no such
// set, and so reads as class 0.
func (l *letters) events(d *diagram, labels []string) guard {
	set := never
	for _, label := range labels {
		class, one := l.classOf[label], always
		for bit := l.classBits - 1; bit >= 0; bit-- {
			if class>>bit&1 != 0 {
				one = d.decide(bit, never, one)
			} else {
				one = d.decide(bit, one, never)
			}
		}
		if class != 0 {
			set = d.either(set, one)
		}
	}
	return set
}
