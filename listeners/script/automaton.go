package script

import "slices"

// maxItems bounds the rules of a file, with each counted REPEAT written out.
const maxItems = 100_000

// A node is a state of the rules' nondeterministic automaton. A gap is a * or a ~, which matches
// any number of events. A node that is neither a step nor a gap has only ε-moves.
type node struct {
	step     *item // an event of this leads to the next node
	gap      bool  // an event that is not excluded stays here
	excluded []*item
	jumps    []int // the targets of its ε-moves
}

func (it *item) isGap() bool { return it.gap || it.negated }

// matches reports whether a label is one of a step's events.
func (it *item) matches(label string) bool {
	return slices.ContainsFunc(it.events, func(e *event) bool {
		return slices.ContainsFunc(e.patterns, func(p pattern) bool { return p.matches(label) })
	})
}

// unroll appends the items to the list, with each counted REPEAT written out.
func (c *Constraints) unroll(list, items []*item) (_ []*item, err error) {
	for _, it := range items {
		if it.events != nil || it.count == endless {
			c.unrolled++
			if c.unrolled > maxItems {
				return nil, it.errorf("with each REPEAT written out, the rules have more than %d items", maxItems)
			}
			list = append(list, it)
		}
		for i := int64(0); i < it.count && !it.empty(); i++ {
			if list, err = c.unroll(list, it.body); err != nil {
				return nil, err
			}
		}
	}
	return list, nil
}

// compile appends the nodes of an unrolled list. The node after them is its end.
func (c *Constraints) compile(list []*item) error {
	for i, it := range list {
		here := len(c.nodes)
		switch {
		case it.isGap():
			// Gaps side by side are one, or else each would let in what the other excludes.
			if i == 0 || !list[i-1].isGap() {
				c.nodes = append(c.nodes, node{gap: true, jumps: []int{here + 1}})
			}
			if it.negated {
				gap := &c.nodes[len(c.nodes)-1]
				gap.excluded = append(gap.excluded, it)
			}
		case it.events != nil:
			c.nodes = append(c.nodes, node{step: it})
		default:
			c.nodes = append(c.nodes, node{})
			body, err := c.unroll(nil, it.body)
			if err == nil {
				err = c.compile(body)
			}
			if err != nil {
				return err
			}
			c.nodes = append(c.nodes, node{jumps: []int{here}})
			c.nodes[here].jumps = []int{here + 1, len(c.nodes)}
		}
	}
	return nil
}

// enter marks a node and its ε-closure.
func (c *Constraints) enter(index int, reached []bool) {
	if !reached[index] {
		reached[index] = true
		for _, to := range c.nodes[index].jumps {
			c.enter(to, reached)
		}
	}
}

// step returns the nodes that a label leads to from a set of them.
func (c *Constraints) step(set []int64, label string) []int64 {
	reached := make([]bool, len(c.nodes))
	for _, index := range set {
		switch n := c.nodes[index]; {
		case n.step != nil && n.step.matches(label):
			c.enter(int(index)+1, reached)
		case n.gap && !slices.ContainsFunc(n.excluded, func(it *item) bool { return it.matches(label) }):
			c.enter(int(index), reached)
		}
	}
	return members(reached)
}

func members(reached []bool) []int64 {
	var set []int64
	for index, ok := range reached {
		if ok {
			set = append(set, int64(index))
		}
	}
	return set
}
