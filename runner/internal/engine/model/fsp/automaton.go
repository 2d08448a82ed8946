package fsp

import (
	"context"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// ParseAutomaton reads a file with one primitive process, which has no operator other than
// alphabet extension. Errors start with file:line:column.
//
// The indexes at the end of a label are its arguments, so put[1] is put(1). States are
// numbered as they are defined, the initial one first. A missing edge stays missing, also in
// a property: the caller decides what it means.
func ParseAutomaton(filename, text string) (_ *lts.LTS, err error) {
	defer rescue(&err)
	c := newCompiler(context.Background(), parse([]File{{filename, text}}, 0), 0)
	d := c.onlyProcess()
	b := &builder{compiler: c, definition: d, flat: true}
	initial := b.build(c.use(d, d.name.at, nil).scope)
	b.spellLabels()
	labels, numbers := b.order()
	b.sortEdges()
	if d.property {
		c.requireDeterminism(&b.machine)
	}
	states := []int32{b.start(initial)}
	if initial >= 0 {
		states = b.allStates(initial)
	}
	b.keep(states)
	return c.export(&b.machine, labels, numbers, func(state) bool { return false }), nil
}

// beyondFlat names each operator that a flat automaton cannot have, by its token.
var beyondFlat = map[string]string{
	"||": "composition", "/": "relabelling", `\`: "hiding", "@": "hiding", ";": "sequential composition",
	"minimal": "minimisation", "deterministic": "determinisation",
}

func (c *compiler) onlyProcess() *definition {
	s := c.spec
	for i, d := range s.definitions {
		if what, ok := beyondFlat[d.operator.text]; ok {
			c.fail(d.operator.at, "a flat automaton cannot have %s", what)
		}
		if i > 0 {
			c.fail(d.name.at, "expected the end of the file after its one process, found %s", d.name)
		}
	}
	for _, d := range s.progress {
		c.fail(d.name.at, "a flat automaton cannot have a progress property")
	}
	for _, d := range s.propositions {
		c.fail(d.keyword.at, "%s %s is not checked, so a flat automaton cannot have it", d.keyword.text, d.name.text)
	}
	for _, note := range s.notes.list {
		panic(bailout{fmt.Errorf("%s, so a flat automaton cannot have it", note)})
	}
	if s.definitions == nil {
		c.fail(pos(len(s.sources[0].Text)), "expected a process, found the end of the file")
	}
	return s.definitions[0]
}

// spellLabels replaces LTSA's names by the labels that they spell. Two may spell the same.
func (b *builder) spellLabels() {
	b.alphabet = alphabet{}
	numbers := make([][]int32, len(b.texts))
	byLabel := map[string]int32{}
	for i, text := range b.texts {
		label := split(text).label()
		if _, ok := byLabel[label]; !ok { // the label may be empty, and is not hidden for that
			byLabel[label] = int32(len(b.labels))
			b.labels = append(b.labels, label)
		}
		numbers[i] = []int32{byLabel[label]}
	}
	for i, s := range b.states {
		b.states[i].edges = b.renumber(s.edges[:0], s.edges, numbers)
	}
}

// order sorts the alphabet topologically, by the order in which the states list their edges,
// so that Format writes a file again as it was.
func (m *machine) order() (labels []string, numbers [][]int32) {
	earlier := make([][]int32, len(m.labels))
	for _, s := range m.states {
		for i := 1; i < len(s.edges); i++ {
			earlier[s.edges[i].label] = append(earlier[s.edges[i].label], s.edges[i-1].label)
		}
	}
	numbers = make([][]int32, len(m.labels))
	seen := make([]bool, len(m.labels))
	var path []int32 // of a depth-first search
	visit := func(label int32) {
		if !seen[label] {
			seen[label] = true
			path = append(path, label)
		}
	}
	for root := range int32(len(m.labels)) {
		for visit(root); len(path) > 0; {
			label := path[len(path)-1]
			if rest := earlier[label]; len(rest) > 0 {
				earlier[label] = rest[1:]
				visit(rest[0])
				continue
			}
			numbers[label] = []int32{int32(len(labels))}
			labels = append(labels, m.labels[label])
			path = path[:len(path)-1]
		}
	}
	return labels, numbers
}

// allStates lists the states that are no aliases. The initial one changes places with the first.
func (b *builder) allStates(initial int32) (states []int32) {
	for s := range int32(len(b.states)) {
		if b.resolved(s) == s {
			states = append(states, s)
		}
	}
	states[slices.Index(states, initial)] = states[0]
	states[0] = initial
	return states
}
