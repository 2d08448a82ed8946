package ltl

import (
	"encoding/binary"
	"slices"
	"sync"
)

// A node is what a search keeps beside a state of the model: a state of the automaton, and a byte
// for each fluent. It is known by its number, and the first is 0.
type node struct {
	state   int
	fluents string
}

type nodeTable struct {
	mu      sync.Mutex
	all     []node
	numbers map[node]int
}

func (t *nodeTable) number(n node) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	number, ok := t.numbers[n]
	if !ok {
		if t.numbers == nil {
			t.numbers = map[node]int{}
		}
		number, t.numbers[n], t.all = len(t.all), len(t.all), append(t.all, n)
	}
	return number
}

func (t *nodeTable) node(number int) node {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.all[number]
}

func (a *Automaton) initialFluents() string {
	values := make([]byte, len(a.fluents))
	for i, v := range a.fluents {
		values[i] = bit(a.atom(v).Initially)
	}
	return string(values)
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// Fluents returns a text that two nodes share if they differ only in the automaton's state.
func (a *Automaton) Fluents(node int) string { return a.nodes.node(node).fluents }

// A Tracker runs an automaton for one goroutine, and remembers its moves.
type Tracker struct {
	*Automaton
	rows map[string]*Row
	last *Row
	key  []byte
}

// maxRemembered bounds the moves that a tracker has room for.
const maxRemembered = 1 << 19

// Tracker returns a new tracker. All those of one automaton agree on the numbers of the nodes.
func (a *Automaton) Tracker() *Tracker { return &Tracker{Automaton: a, rows: map[string]*Row{}} }

// A Row is what the automaton does from one node, in one state of the model.
type Row struct {
	Doomed bool  // every run violates the formula from here
	Steady bool  // Follow gives just this node, for every class
	Leaves bool  // Stay gives nothing, for every class
	Seeds  []int // the nodes from which to look for cycles, in this state of the model

	a      *Automaton
	key    string
	node   node
	letter []bool
	moves  []*Moves // by class

	endKnown, endDooms bool
}

// Moves are the nodes that one step leads to.
type Moves struct {
	Follow []Move // for the search of all states
	Stay   []Move // for the search of cycles
}

// A Move is an edge of the automaton. Only those that stay have a Debt.
type Move struct {
	Node int
	Debt int32
}

// Row returns the row of a node, given the values of the [Automaton.Conditions].
func (t *Tracker) Row(node int, conditions []bool) *Row {
	t.key = binary.AppendUvarint(t.key[:0], uint64(node))
	for _, holds := range conditions {
		t.key = append(t.key, bit(holds))
	}
	if t.last != nil && t.last.key == string(t.key) {
		return t.last
	}
	if t.last = t.rows[string(t.key)]; t.last == nil {
		if len(t.rows)*(len(t.examples)+8) > maxRemembered {
			clear(t.rows)
		}
		t.last = t.newRow(t.nodes.node(node), conditions)
		t.last.key = string(t.key)
		t.rows[t.last.key] = t.last
	}
	return t.last
}

func (a *Automaton) newRow(n node, conditions []bool) *Row {
	s := &a.states[n.state]
	r := &Row{Doomed: true, a: a, node: n, letter: make([]bool, a.classBits+len(a.atoms)), moves: make([]*Moves, len(a.examples))}
	for i, v := range a.fluents {
		r.letter[v] = n.fluents[i] != 0
	}
	for i, v := range a.conditions {
		r.letter[v] = conditions[i]
	}
	for class := 0; class < len(a.examples) && r.Doomed; class++ {
		a.setClass(r.letter, class)
		r.Doomed = a.has(s.dooms, r.letter)
	}
	r.Steady = a.steady(n.state)
	r.Leaves = !a.canStay(n.state, r.letter)
	for _, q := range s.covers {
		if a.canStay(q, r.letter) {
			r.Seeds = append(r.Seeds, a.nodes.number(node{q, n.fluents}))
		}
	}
	return r
}

// canStay reports whether some event keeps a state in its accepting component. It changes the letter's.
func (a *Automaton) canStay(q int, letter []bool) bool {
	for class := range a.examples {
		a.setClass(letter, class)
		if slices.ContainsFunc(a.states[q].stay, func(e edge) bool { return a.has(e.guard, letter) }) {
			return true
		}
	}
	return false
}

// On returns the moves for a step whose label has that class.
func (r *Row) On(class int) *Moves {
	if m := r.moves[class]; m != nil {
		return m
	}
	return r.find(class)
}

func (r *Row) find(class int) *Moves {
	a, fluents := r.a, []byte(r.node.fluents)
	a.setClass(r.letter, class)
	for i, v := range a.fluents {
		fluents[i] = bit(a.atom(v).at(Position{Label: a.examples[class]}, r.letter[v]))
	}
	taken := func(edges []edge) (moves []Move) {
		for _, e := range edges {
			if a.has(e.guard, r.letter) {
				moves = append(moves, Move{a.nodes.number(node{e.to, string(fluents)}), e.debt})
			}
		}
		return moves
	}
	s := &a.states[r.node.state]
	r.moves[class] = &Moves{taken(s.follow), taken(s.stay)}
	return r.moves[class]
}

// DoomedAtEnd reports whether a run that ends here violates the formula.
func (r *Row) DoomedAtEnd() bool {
	if !r.endKnown {
		r.a.setClass(r.letter, 0)
		of, _, useful := r.a.components(func(g guard) bool { return r.a.has(g, r.letter) })
		r.endKnown, r.endDooms = true, useful[of[r.node.state]]
	}
	return r.endDooms
}
