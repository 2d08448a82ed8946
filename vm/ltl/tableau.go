package ltl

import (
	"fmt"
	"math/big"
	"slices"
)

// Bounds on an automaton, and on the ways to meet one term.
const (
	maxStates = 1 << 14
	maxWays   = 1 << 12
)

// A way is how a term can hold: the letter is in a guard, and another term holds from the next on.
type way struct {
	guard guard
	then  *term
	owes  *big.Int // a bit for each until whose right side it puts off
}

// A tableau unfolds terms by one position.
type tableau struct {
	normaliser
	ways   map[*term][]way
	untils map[*term]int
}

// explore returns the edges of the automaton whose states are terms, from the given one on.
func (t *tableau) explore(start *term) (edges [][]edge) {
	states, numbers := []*term{start}, map[*term]int{start: 0}
	for q := 0; q < len(states); q++ {
		var own []edge
		for _, w := range t.unfold(states[q]) {
			if _, ok := numbers[w.then]; !ok {
				numbers[w.then], states = len(states), append(states, w.then)
			}
			own = append(own, edge{guard: w.guard, to: numbers[w.then], owes: w.owes})
		}
		if edges = append(edges, own); len(states) > maxStates {
			panic(givenUp{errTooLarge})
		}
	}
	return edges
}

func (t *tableau) unfold(f *term) []way {
	ways, ok := t.ways[f]
	if ok {
		return ways
	}
	done, nothing := t.test(always), new(big.Int)
	switch f.shape {
	case test:
		ways = []way{{f.guard, done, nothing}}
	case next:
		ways = []way{{always, f.args[0], nothing}}
	case disjunction:
		for _, g := range f.args {
			ways = append(ways, t.unfold(g)...)
		}
	case conjunction:
		ways = t.unfold(f.args[0])
		for _, g := range f.args[1:] {
			ways = t.product(ways, t.unfold(g))
		}
	case until:
		owes := new(big.Int).SetBit(nothing, len(t.untils), 1)
		t.untils[f] = len(t.untils)
		ways = slices.Concat(t.unfold(f.args[1]), t.product(t.unfold(f.args[0]), []way{{always, f, owes}}))
	case release:
		stays := []way{{always, f, nothing}}
		ways = t.product(t.unfold(f.args[0]), t.unfold(f.args[1]))
		// Joining f first absorbs what the operands leave for later, which keeps the ways few.
		for _, g := range f.args[1].operands(conjunction) {
			stays = t.product(stays, t.unfold(g))
		}
		ways = append(ways, stays...)
	}
	t.ways[f] = t.tidy(ways)
	return t.ways[f]
}

// product returns the ways to meet two terms at once.
func (t *tableau) product(some, others []way) (ways []way) {
	for _, v := range some {
		for _, w := range others {
			t.spend()
			if g := t.both(v.guard, w.guard); g != never {
				ways = append(ways, way{g, t.join(conjunction, v.then, w.then), new(big.Int).Or(v.owes, w.owes)})
			}
			if len(ways) > 16*maxWays {
				panic(givenUp{errTooLarge})
			}
		}
	}
	return t.tidy(ways)
}

// tidy merges ways that differ only in their guards, and takes from each the letters for which
// another asks less.
func (t *tableau) tidy(all []way) (ways []way) {
	index := map[string]int{}
	for _, w := range all {
		key := fmt.Sprint(w.then.id, w.owes.Bits())
		if i, ok := index[key]; ok {
			ways[i].guard = t.either(ways[i].guard, w.guard)
		} else if !w.then.is(never) {
			index[key], ways = len(ways), append(ways, w)
		}
	}
	if len(ways) > maxWays {
		panic(givenUp{errTooLarge})
	}
	var more big.Int
	for i := range ways {
		for j, easier := range ways {
			t.spend()
			if i != j && more.AndNot(easier.owes, ways[i].owes).Sign() == 0 && asksLess(easier.then, ways[i].then) {
				ways[i].guard = t.without(ways[i].guard, easier.guard)
			}
		}
	}
	return slices.DeleteFunc(ways, func(w way) bool { return w.guard == never })
}

// asksLess reports whether each conjunct of f is one of g.
func asksLess(f, g *term) bool {
	return f == g || f.is(always) || g.shape == conjunction &&
		!slices.ContainsFunc(f.operands(conjunction), func(t *term) bool { return !slices.Contains(g.args, t) })
}
