package ltl

import (
	"context"
	"math"

	"github.com/proviso-go/proviso/vm/internal/limit"
)

// A guard is a set of letters, as a node of a binary decision diagram. Equal sets are equal guards.
type guard int32

const (
	never guard = iota
	always
)

type decision struct {
	variable int
	no, yes  guard
}

// maxDecisions bounds the tables of a diagram.
const maxDecisions = 1 << 21

const errTooLarge = limit.Error("the automaton of the formula is too large; check its parts one by one, and state fairness with the keys for it")

// givenUp is the panic that ends a translation.
type givenUp struct{ error }

// A diagram holds the guards of one automaton.
type diagram struct {
	ctx       context.Context
	work      int
	decisions []decision
	unique    map[decision]guard
	known     map[[3]guard]guard
}

func newDiagram(ctx context.Context) *diagram {
	leaf := decision{variable: math.MaxInt}
	return &diagram{ctx: ctx, decisions: []decision{leaf, leaf}, unique: map[decision]guard{}, known: map[[3]guard]guard{}}
}

// spend is called for each small piece of work, and gives up if the context has ended.
func (d *diagram) spend() {
	if d.work++; d.work%4096 == 0 && d.ctx.Err() != nil {
		panic(givenUp{limit.Error(context.Cause(d.ctx).Error())})
	}
}

func (d *diagram) decide(variable int, no, yes guard) guard {
	if no == yes {
		return no
	}
	at := decision{variable, no, yes}
	g, ok := d.unique[at]
	if !ok {
		if len(d.decisions) == maxDecisions {
			panic(givenUp{errTooLarge})
		}
		g = guard(len(d.decisions))
		d.decisions, d.unique[at] = append(d.decisions, at), g
	}
	return g
}

// choose is yes where test holds, and no elsewhere.
func (d *diagram) choose(test, yes, no guard) guard {
	switch {
	case test == always || yes == no:
		return yes
	case test == never:
		return no
	case yes == always && no == never:
		return test
	}
	key := [3]guard{test, yes, no}
	if g, ok := d.known[key]; ok {
		return g
	}
	d.spend()
	top := min(d.decisions[test].variable, d.decisions[yes].variable, d.decisions[no].variable)
	var low, high [3]guard
	for i, g := range key {
		low[i], high[i] = g, g
		if at := d.decisions[g]; at.variable == top {
			low[i], high[i] = at.no, at.yes
		}
	}
	g := d.decide(top, d.choose(low[0], low[1], low[2]), d.choose(high[0], high[1], high[2]))
	if len(d.known) == maxDecisions {
		clear(d.known)
	}
	d.known[key] = g
	return g
}

func (d *diagram) both(g, h guard) guard    { return d.choose(g, h, never) }
func (d *diagram) either(g, h guard) guard  { return d.choose(g, always, h) }
func (d *diagram) without(g, h guard) guard { return d.choose(h, never, g) }

// has reports whether a letter, which is a value for each variable, is in the set.
func (d *diagram) has(g guard, letter []bool) bool {
	for g > always {
		at := &d.decisions[g]
		if g = at.no; letter[at.variable] {
			g = at.yes
		}
	}
	return g == always
}
