package lstar

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// A Table is an observation table whose upper rows are all different, and so are
// the states of the conjecture. A lower row is kept only as the state that it
// equals. Words outside the language need no row, as none of their extensions is
// inside. The first suffix is the empty one.
type Table struct {
	alphabet []string
	oracle   Oracle
	suffixes [][]int32
	rows     []row
	closed   int32            // the rows before this one have all their successors
	states   map[string]int32 // by their cells
	word     []int32          // the latest query
}

type row struct {
	access []int32 // a word that leads to the state
	cells  []byte  // one for each suffix: the verdict on access and suffix
	next   []int32 // by letter: a state, lts.Error or unasked
}

const unasked = -2

func (t *Table) addState(access []int32, cells []byte) int32 {
	state := int32(len(t.rows))
	t.rows = append(t.rows, row{access: access, cells: slices.Clone(cells), next: slices.Repeat([]int32{unasked}, len(t.alphabet))})
	t.states[string(cells)] = state
	return state
}

// ask returns the cell of the word that the parts make.
func (t *Table) ask(ctx context.Context, parts ...[]int32) (byte, error) {
	t.word = t.word[:0]
	for _, part := range parts {
		t.word = append(t.word, part...)
	}
	verdict, err := t.oracle.Member(ctx, t.word)
	return byte(verdict), err
}

// successor returns the state whose row equals that of a state's access word and
// a letter, and makes one if there is none. The first cells are known.
func (t *Table) successor(ctx context.Context, state, letter int32, cells []byte) (int32, error) {
	access := t.rows[state].access
	for _, suffix := range t.suffixes[len(cells):] {
		cell, err := t.ask(ctx, access, []int32{letter}, suffix)
		if err != nil {
			return 0, err
		}
		cells = append(cells, cell)
	}
	if to, ok := t.states[string(cells)]; ok {
		return to, nil
	}
	return t.addState(append(slices.Clip(access), letter), cells), nil
}

// close gives every new state its successors.
func (t *Table) close(ctx context.Context) error {
	cells := make([]byte, 0, len(t.suffixes))
	for ; int(t.closed) < len(t.rows); t.closed++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		state, next := t.closed, t.rows[t.closed].next
		for letter := range int32(len(next)) {
			if next[letter] != unasked {
				continue
			}
			cell, err := t.ask(ctx, t.rows[state].access, []int32{letter})
			next[letter] = lts.Error
			if err == nil && Verdict(cell) != Out {
				next[letter], err = t.successor(ctx, state, letter, append(cells, cell))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// addSuffix adds a column, and closes the table again.
func (t *Table) addSuffix(ctx context.Context, suffix []int32) error {
	known, old := len(t.suffixes), int32(len(t.rows))
	t.suffixes = append(t.suffixes, suffix)
	clear(t.states)
	for state := range old {
		r := &t.rows[state]
		cell, err := t.ask(ctx, r.access, suffix)
		if err != nil {
			return err
		}
		r.cells = append(r.cells, cell)
		t.states[string(r.cells)] = state
	}
	for state := range old {
		if err := ctx.Err(); err != nil {
			return err
		}
		r := t.rows[state]
		for letter, to := range r.next {
			if to == lts.Error || r.leadsTo(int32(letter), t.rows[to].access) {
				continue
			}
			cell, err := t.ask(ctx, r.access, []int32{int32(letter)}, suffix)
			if err != nil {
				return err
			}
			if cells := t.rows[to].cells; cell != cells[known] {
				if r.next[letter], err = t.successor(ctx, state, int32(letter), append(cells[:known:known], cell)); err != nil {
					return err
				}
			}
		}
	}
	return t.close(ctx)
}

// leadsTo reports whether the row's access word and the letter make this word.
func (r row) leadsTo(letter int32, word []int32) bool {
	n := len(r.access)
	return len(word) == n+1 && word[n] == letter && slices.Equal(word[:n], r.access)
}

// run returns the state after each prefix of the word, up to the first refusal.
func (t *Table) run(word []int32) []int32 {
	path := make([]int32, 1, len(word)+1)
	for i, letter := range word {
		to := t.rows[path[i]].next[letter]
		if to == lts.Error {
			break
		}
		path = append(path, to)
	}
	return path
}

// Refine adds suffixes until the conjecture is right about a counterexample. One
// word often yields many states, which saves as many conjectures.
func (t *Table) Refine(ctx context.Context, word []int32) error {
	truth, err := t.ask(ctx, word)
	if err != nil {
		return err
	}
	for refined := false; ; refined = true {
		path := t.run(word)
		guess := Out
		if len(path) > len(word) {
			guess = t.Verdict(path[len(word)])
		}
		if guess == Verdict(truth) {
			if !refined {
				return errInconsistent
			}
			return nil
		}
		// Put the access word of path[i] in the place of word[:i]. That gives the
		// truth for the first i and the conjecture's answer for the last, so there
		// is an edge at which the answer flips.
		right, wrong := 0, len(path)-1
		for wrong-right > 1 {
			i := (right + wrong) / 2
			cell, err := t.ask(ctx, t.rows[path[i]].access, word[i:])
			if err != nil {
				return err
			}
			if cell == truth {
				right = i
			} else {
				wrong = i
			}
		}
		before := len(t.rows)
		if err := t.addSuffix(ctx, slices.Clone(word[wrong:])); err != nil {
			return err
		}
		if len(t.rows) == before {
			return errInconsistent
		}
	}
}

// States implements [Learner].
func (t *Table) States() int { return len(t.rows) }

// Access implements [Learner].
func (t *Table) Access(state int32) []int32 { return t.rows[state].access }

// Verdict returns the conjecture's verdict on the words that lead to a state.
func (t *Table) Verdict(state int32) Verdict { return Verdict(t.rows[state].cells[0]) }

// Conjecture returns the automaton of the words that the table does not take to be Out.
func (t *Table) Conjecture() *lts.LTS {
	b := lts.NewBuilder(t.alphabet)
	var edges []lts.Edge
	for _, r := range t.rows {
		edges = edges[:0]
		for letter, to := range r.next {
			if to != lts.Error {
				edges = append(edges, lts.Edge{Label: int32(letter), To: to})
			}
		}
		b.Add(edges...)
	}
	return b.LTS()
}
