package listeners

import (
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Memo answers a learner's membership queries one event at a time. A node stands for
// legal words that have the same legal continuations, and node 0 for the empty word. Given
// a node and an index into the conjecture's alphabet, a Memo reports whether the words are
// still legal after that label, and returns their new node.
type Memo func(node int, label int32) (next int, legal bool)

// Conform returns a monitor that checks that a learner's conjecture is permissive, which
// means that it forbids nothing legal. It reports a legal word that the model performs and
// the conjecture refuses, and prunes illegal words, which the conjecture is right to refuse.
//
// Its state holds the memo's node beside the conjecture's state. Without that,
// state matching could merge a legal word with an illegal one, and lose it.
func Conform(conjecture *lts.LTS, memo Memo) vm.Listener {
	return &conformance{follow(conjecture), memo, []position{{}}, map[position]int{{}: 0}}
}

type conformance struct {
	automaton
	memo      Memo
	positions []position // by state of the monitor
	states    map[position]int
}

type position struct{ conjecture, node int }

func (c *conformance) Alphabet() []string { return c.lts.Alphabet() }

func (c *conformance) Advance(state int, label string) (int, error) {
	from := c.positions[state]
	node, legal := c.memo(from.node, c.labels[label])
	if !legal {
		return state, vm.ErrPrune
	}
	to := position{c.next(from.conjecture, label), node}
	if to.conjecture == lts.Error {
		return state, &vm.Violation{Kind: vm.Property, Message: "the conjecture refuses a legal " + label, Site: "conformance"}
	}
	next, ok := c.states[to]
	if !ok {
		next = len(c.positions)
		c.positions = append(c.positions, to)
		c.states[to] = next
	}
	return next, nil
}
