package lts

import (
	"context"
	"slices"
)

// explain returns a distinguishing formula for two states that are not bisimilar.
//
// It splits blocks until the two are in different ones. Each split has a formula, which
// holds for the states that could reach the bundle and fails for the others. That rests on
// formulas for earlier splits, so there are fewer formulas than states.
func explain(ctx context.Context, p *pair, eq Equivalence, limit int) (*Difference, error) {
	f, err := collapse(ctx, p.l, eq)
	if err != nil {
		return nil, err
	}
	g := f.graph
	if eq == Weak {
		if g, err = saturate(ctx, g, limit, func(int32) bool { return true }); err != nil {
			return nil, err
		}
	}
	s, t := f.node(p.roots[0]), f.node(p.roots[1])
	r := newSplitter(g, eq == Branching || eq == DivBranching, make([]int32, g.States()))
	if err := r.run(ctx, func() bool { return r.block[s] != r.block[t] }); err != nil {
		return nil, err
	}

	x := explainer{splitter: r, subformulas: map[int32]*subformula{}, set: newStateSet(g)}
	top := x.separate([]int32{s}, []int32{t})[0]
	for split := top.split; split > 0; split-- {
		if x.subformulas[split] == nil {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		x.justify(split)
	}
	return &Difference{First: !top.negated, Formula: x.format(eq)}, nil
}

// A subformula is the formula of a split, which is known by the block that it made.
type subformula struct {
	// It need be right only for these states, which keeps it short.
	holds, fails []int32
	// The conjunctions that hold on the way to the step, and after it.
	before, after []literal
}

type literal struct {
	split   int32
	negated bool
}

type explainer struct {
	*splitter
	subformulas map[int32]*subformula
	set         *stateSet
}

// blockBefore returns the block that a state, or Error, was in before a split.
func (x *explainer) blockBefore(split, s int32) int32 {
	if s == Error {
		return Error
	}
	b := x.block[s]
	for b >= split {
		b = x.blocks[b].origin.parent
	}
	return b
}

// separate returns a conjunction that holds for some states and fails for others.
// The former must have been in one block until all the latter had left it.
func (x *explainer) separate(states, others []int32) []literal {
	var conjunction []literal
	seen := map[int32]bool{}
	for _, other := range others {
		var split int32
		var moved bool // the states, and not the other
		for a, b := x.block[states[0]], x.block[other]; a != b; {
			split, moved = max(a, b), a > b
			if moved {
				a = x.blocks[a].origin.parent
			} else {
				b = x.blocks[b].origin.parent
			}
		}
		if x.subformulas[split] == nil {
			x.subformulas[split] = &subformula{}
		}
		c, negated := x.subformulas[split], moved != x.blocks[split].origin.reaches
		ours, theirs := &c.holds, &c.fails
		if negated {
			ours, theirs = theirs, ours
		}
		*theirs = append(*theirs, other)
		if !seen[split] {
			seen[split], *ours = true, append(*ours, states...)
			conjunction = append(conjunction, literal{split, negated})
		}
	}
	return conjunction
}

// justify builds the formula of a split from those of earlier splits.
func (x *explainer) justify(split int32) {
	c, o := x.subformulas[split], x.blocks[split].origin
	var targets []int32
	x.gather(c.holds)
	for i := 0; i < len(x.set.states); i++ {
		s := x.set.states[i]
		if to, ok := x.stepOf(split, s); ok {
			targets = append(targets, to)
		} else {
			x.leave(split, s)
		}
	}
	paths := slices.Clone(x.set.states)

	// The failing states have no such step within the block. Unless it is plain that
	// they have none beyond it either, the formula must exclude the hidden edges that leave it.
	var exits, wrong []int32
	x.gather(c.fails)
	if x.branching && !x.plainlyCannot(split) {
		x.gather(c.fails)
		for i := 0; i < len(x.set.states); i++ {
			exits = append(exits, x.leave(split, x.set.states[i])...)
		}
	}
	for _, s := range x.set.states {
		if x.mayStay(o) {
			wrong = append(wrong, s)
		}
		for _, e := range x.g.On(s, o.label) {
			if e.To != Error {
				wrong = append(wrong, e.To)
			}
		}
	}
	*c = subformula{before: x.separate(paths, x.gather(exits))}
	if o.to != Error {
		c.after = x.separate(slices.Clone(x.gather(targets)), x.gather(wrong))
	}
}

// mayStay says that the step of a split is optional, as a hidden one must be for
// branching bisimilarity to preserve the formula.
func (x *explainer) mayStay(o origin) bool { return x.branching && o.label == Tau && o.to != Error }

// stepOf returns where a state leads by an edge like those that made a split.
func (x *explainer) stepOf(split, s int32) (to int32, ok bool) {
	o := x.blocks[split].origin
	for _, e := range x.g.On(s, o.label) {
		if x.blockBefore(split, e.To) == o.to {
			return e.To, true
		}
	}
	return 0, false
}

// leave follows a state's hidden edges. It adds to x.set the targets in the block
// that was split, and returns the others.
func (x *explainer) leave(split, s int32) (exits []int32) {
	for _, e := range x.g.On(s, Tau) {
		if x.blockBefore(split, e.To) == x.blocks[split].origin.parent {
			x.set.add(e.To)
		} else if e.To != Error {
			exits = append(exits, e.To)
		}
	}
	return exits
}

// plainlyCannot closes x.set under hidden edges, and reports whether that adds few
// states and none with the step of a split.
func (x *explainer) plainlyCannot(split int32) bool {
	for i, most := 0, len(x.set.states)+16; i < len(x.set.states); i++ {
		if _, ok := x.stepOf(split, x.set.states[i]); ok || i == most {
			return false
		}
		for _, e := range x.g.On(x.set.states[i], Tau) {
			x.set.add(e.To)
		}
	}
	return true
}

// gather makes x.set of some states, and returns each once.
func (x *explainer) gather(states []int32) []int32 {
	x.set.clear()
	for _, s := range states {
		x.set.add(s)
	}
	return x.set.states
}
