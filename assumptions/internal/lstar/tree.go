package lstar

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// A Tree is the observation tree of L# (Vaandrager, Garhewal, Rot and Wißmann, TACAS 2022). Two of its nodes are
// apart if some word is known to be allowed after one and refused after the other. The states of the
// conjecture are nodes that are all apart, and each of their successors is apart from all but one.
//
// Where a table asks every suffix of every row, a tree asks only what parts the candidates that are left.
// It asks a letter at a time, so an oracle that keeps its last run can go on with that.
type Tree struct {
	alphabet []string
	oracle   Oracle
	nodes    []node
	basis    []int32 // the node of each state
	word     []int32 // the latest query
}

type node struct {
	parent, letter int32
	next           []int32 // by letter: a node, lts.Error or unasked; nil if all are unasked
	// candidates are the states below compared from which a successor of a state is not known to be apart.
	candidates []int32
	compared   int
}

// NewTree returns a tree that has its first conjecture. The language must have the empty word, and leave none open.
func NewTree(ctx context.Context, alphabet []string, oracle Oracle) (*Tree, error) {
	t := &Tree{alphabet: alphabet, oracle: oracle, nodes: []node{{candidates: []int32{0}}}, basis: []int32{0}}
	return t, t.stabilise(ctx)
}

func (t *Tree) child(n, letter int32) int32 {
	if next := t.nodes[n].next; next != nil {
		return next[letter]
	}
	return unasked
}

func (t *Tree) access(n int32, word []int32) []int32 {
	for ; n != 0; n = t.nodes[n].parent {
		word = append(word, t.nodes[n].letter)
	}
	slices.Reverse(word)
	return word
}

// ask follows a word from a node, and returns how many of its letters are allowed.
func (t *Tree) ask(ctx context.Context, n int32, word ...int32) (allowed int, err error) {
	for ; allowed < len(word); allowed++ {
		letter := word[allowed]
		if t.child(n, letter) == unasked {
			t.word = append(t.access(n, t.word[:0]), letter)
			verdict, err := t.oracle.Member(ctx, t.word)
			if err != nil {
				return 0, err
			}
			t.record(n, letter, verdict)
		}
		if n = t.child(n, letter); n == lts.Error {
			break
		}
	}
	return allowed, nil
}

func (t *Tree) record(n, letter int32, verdict Verdict) {
	if t.nodes[n].next == nil {
		t.nodes[n].next = slices.Repeat([]int32{unasked}, len(t.alphabet))
	}
	t.nodes[n].next[letter] = lts.Error
	if verdict != Out {
		t.nodes[n].next[letter] = int32(len(t.nodes))
		t.nodes = append(t.nodes, node{parent: n, letter: letter})
	}
}

// witness returns a shortest word that shows two nodes to be apart, or nil.
func (t *Tree) witness(a, b int32) []int32 {
	for queue := [][2]int32{{a, b}}; len(queue) > 0; queue = queue[1:] {
		x, y := t.nodes[queue[0][0]].next, t.nodes[queue[0][1]].next
		for letter := range min(len(x), len(y)) {
			switch {
			case x[letter] == unasked || y[letter] == unasked:
			case x[letter] != lts.Error && y[letter] != lts.Error:
				queue = append(queue, [2]int32{x[letter], y[letter]})
			case x[letter] != y[letter]:
				return append(t.access(queue[0][0], nil)[len(t.access(a, nil)):], int32(letter))
			}
		}
	}
	return nil
}

// candidates returns the states that a node may be.
func (t *Tree) candidates(n int32) []int32 {
	at := &t.nodes[n]
	if len(at.candidates) == 1 && t.basis[at.candidates[0]] == n {
		return at.candidates
	}
	for ; at.compared < len(t.basis); at.compared++ {
		at.candidates = append(at.candidates, int32(at.compared))
	}
	at.candidates = slices.DeleteFunc(at.candidates, func(state int32) bool { return t.witness(n, t.basis[state]) != nil })
	return at.candidates
}

// identify asks until a successor of a state has one candidate. If none is left, it is a new state.
func (t *Tree) identify(ctx context.Context, n int32) error {
	for {
		candidates := t.candidates(n)
		switch len(candidates) {
		case 0:
			t.nodes[n].candidates = []int32{int32(len(t.basis))}
			t.basis = append(t.basis, n)
			return nil
		case 1:
			return nil
		}
		if _, err := t.ask(ctx, n, t.separator(candidates)...); err != nil {
			return err
		}
	}
}

// separator returns the witness that parts the most pairs of some states, as far as the tree knows.
func (t *Tree) separator(states []int32) (best []int32) {
	const tries = 8
	most := 0
	for i := 1; i < len(states) && i <= tries; i++ {
		word := t.witness(t.basis[states[i-1]], t.basis[states[i]])
		parted, known, alike := 0, 0, map[int]int{}
		for _, state := range states {
			if allowed, ok := t.lookUp(t.basis[state], word); ok {
				parted += known - alike[allowed]
				known++
				alike[allowed]++
			}
		}
		if parted > most || parted == most && len(word) < len(best) {
			best, most = word, parted
		}
	}
	return best
}

// lookUp is like ask, and fails where that would need the oracle.
func (t *Tree) lookUp(n int32, word []int32) (allowed int, known bool) {
	for i, letter := range word {
		if n = t.child(n, letter); n < 0 {
			return i, n == lts.Error
		}
	}
	return len(word), true
}

// stabilise identifies each successor of each state, until that teaches nothing new.
func (t *Tree) stabilise(ctx context.Context) error {
	for states, nodes := 0, 0; states != len(t.basis) || nodes != len(t.nodes); {
		states, nodes = len(t.basis), len(t.nodes)
		for state := 0; state < len(t.basis); state++ {
			for letter := range int32(len(t.alphabet)) {
				allowed, err := t.ask(ctx, t.basis[state], letter)
				if allowed == 1 {
					err = t.identify(ctx, t.child(t.basis[state], letter))
				}
				if err != nil {
					return err
				}
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// step follows an edge of the conjecture.
func (t *Tree) step(state, letter int32) int32 {
	if n := t.child(t.basis[state], letter); n != lts.Error {
		return t.nodes[n].candidates[0]
	}
	return lts.Error
}

// run returns the state after each prefix of the word, up to the first refusal.
func (t *Tree) run(word []int32) []int32 {
	path := []int32{0}
	for i, letter := range word {
		to := t.step(path[i], letter)
		if to == lts.Error {
			break
		}
		path = append(path, to)
	}
	return path
}

// Refine finds new states until the conjecture is right about a counterexample.
func (t *Tree) Refine(ctx context.Context, word []int32) error {
	truth, err := t.ask(ctx, 0, word...)
	for refined := false; err == nil; refined = true {
		path := t.run(word)
		if len(path)-1 == truth {
			if !refined {
				return errInconsistent
			}
			return nil
		}
		// As in a table, there is an edge at which the answer flips. Its target is then apart from its candidate.
		word := word[:min(truth+1, len(path))]
		right, wrong := 0, len(word)-1
		for wrong-right > 1 && err == nil {
			i, allowed := (right+wrong)/2, 0
			if allowed, err = t.ask(ctx, t.basis[path[i]], word[i:]...); i+allowed == min(truth, len(word)) {
				right = i
			} else {
				wrong = i
			}
		}
		before := len(t.basis)
		if err == nil {
			err = t.stabilise(ctx)
		}
		if err == nil && len(t.basis) == before {
			return errInconsistent
		}
	}
	return err
}

// States implements [Learner].
func (t *Tree) States() int { return len(t.basis) }

// Access implements [Learner].
func (t *Tree) Access(state int32) []int32 { return t.access(t.basis[state], nil) }

// Conjecture implements [Learner].
func (t *Tree) Conjecture() *lts.LTS {
	b := lts.NewBuilder(t.alphabet)
	var edges []lts.Edge
	for state := range int32(len(t.basis)) {
		edges = edges[:0]
		for letter := range int32(len(t.alphabet)) {
			if to := t.step(state, letter); to != lts.Error {
				edges = append(edges, lts.Edge{Label: letter, To: to})
			}
		}
		b.Add(edges...)
	}
	return b.LTS()
}
