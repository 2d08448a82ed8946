package strategy

import (
	"cmp"
	"context"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// A cover is an automaton in the making, whose language is to lie between those of two graphs.
// They are deterministic and have the same states, and must has some of may's edges. Each of
// the cover's states, called a group, holds the states that may can be in at the same time.
// Finding the smallest is NP-hard, and done by backtracking.
type cover struct {
	must, may *lts.LTS
	clashes   []bool // by two states: one must have a word that the other may not

	start  int32
	groups []group
	pairs  []pair // in the order in which they were added
}

type group struct {
	states []int32
	holds  []bool // by state
	edges  []lts.Edge
	has    []bool // by label
}

type pair struct{ group, state int32 }

// A choice is about the group that an edge leads to.
type choice struct {
	pair, edge    int   // the edge of must that demands it; pair is -1 for the start
	from          int32 // the group of that pair
	to            int32 // the latest option
	pairs, groups int   // how many there were before
}

// smallestBetween returns a smallest deterministic graph that has the words of must, and only
// words of may. It does not look for one with fewer states than atLeast.
func (p *Prover) smallestBetween(ctx context.Context, must, may *lts.LTS, atLeast int) (*lts.LTS, error) {
	pairs := may.States() * may.States()
	if p.Limit > 0 && pairs > p.Limit {
		return nil, p.exceeded()
	}
	c := &cover{must: must, may: may, clashes: make([]bool, pairs)}
	if err := c.findClashes(ctx); err != nil {
		return nil, err
	}
	c.seed()
	for most := max(atLeast, len(c.groups)); ; most++ {
		if found, err := c.complete(ctx, most); err != nil {
			return nil, err
		} else if found {
			return c.automaton(), nil
		}
	}
}

func (c *cover) clash(s, t int32) *bool { return &c.clashes[int(s)*c.may.States()+int(t)] }

func (c *cover) findClashes(ctx context.Context) error {
	n := int32(c.may.States())
	var pending [][2]int32
	mark := func(s, t int32) {
		if !*c.clash(s, t) {
			*c.clash(s, t) = true
			pending = append(pending, [2]int32{s, t})
		}
	}
	demands, permits := reversed(c.must), reversed(c.may)
	for s := range n {
		for t := range n {
			if slices.ContainsFunc(c.must.Edges(s), func(e lts.Edge) bool { return len(c.may.On(t, e.Label)) == 0 }) {
				mark(s, t)
			}
		}
		for len(pending) > 0 && ctx.Err() == nil {
			after := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			for _, e := range demands.Edges(after[0]) {
				for _, f := range permits.On(after[1], e.Label) {
					mark(e.To, f.To)
				}
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (c *cover) apart(s, t int32) bool { return *c.clash(s, t) || *c.clash(t, s) }

// seed gives a group each to states that must reaches and that all clash. That bounds the
// size from below, and saves the search from trying permutations of the groups.
func (c *cover) seed() {
	reached := []int32{0}
	for s := range int32(c.must.States()) {
		for _, e := range c.must.Edges(s) {
			reached = append(reached, e.To)
		}
	}
	slices.Sort(reached)
	reached = slices.Compact(reached)
	clashCount := make([]int, c.must.States())
	for _, s := range reached {
		for _, t := range reached {
			if c.apart(s, t) {
				clashCount[s]++
			}
		}
	}
	slices.SortStableFunc(reached, func(s, t int32) int { return cmp.Compare(clashCount[t], clashCount[s]) })
	for _, s := range reached {
		if !slices.ContainsFunc(c.pairs, func(p pair) bool { return !c.apart(s, p.state) }) {
			c.add(int32(len(c.groups)), s)
		}
	}
}

// add puts a state into a group, which may be a new one, unless it clashes with one there.
func (c *cover) add(to, state int32) bool {
	if int(to) == len(c.groups) {
		c.groups = append(c.groups, group{holds: make([]bool, c.may.States()), has: make([]bool, len(c.may.Alphabet()))})
	}
	g := &c.groups[to]
	if g.holds[state] {
		return true
	}
	if slices.ContainsFunc(g.states, func(other int32) bool { return c.apart(state, other) }) {
		return false
	}
	g.states = append(g.states, state)
	g.holds[state] = true
	c.pairs = append(c.pairs, pair{to, state})
	return true
}

// follow takes a state along an edge of its group.
func (c *cover) follow(state int32, e lts.Edge) bool {
	to, ok := c.may.Next(state, e.Label)
	return ok && c.add(e.To, to)
}

// take makes a choice, and reports whether all that follows from it is allowed.
func (c *cover) take(ch choice) bool {
	if ch.pair < 0 {
		c.start = ch.to
		if !c.add(ch.to, 0) {
			return false
		}
	} else {
		g := &c.groups[ch.from]
		e := lts.Edge{Label: c.must.Edges(c.pairs[ch.pair].state)[ch.edge].Label, To: ch.to}
		g.edges = append(g.edges, e)
		g.has[e.Label] = true
		if slices.ContainsFunc(g.states, func(s int32) bool { return !c.follow(s, e) }) {
			return false
		}
	}
	for i := ch.pairs; i < len(c.pairs); i++ {
		p := c.pairs[i]
		if slices.ContainsFunc(c.groups[p.group].edges, func(e lts.Edge) bool { return !c.follow(p.state, e) }) {
			return false
		}
	}
	return true
}

func (c *cover) undo(ch choice) {
	for _, p := range c.pairs[ch.pairs:] {
		g := &c.groups[p.group]
		g.states, g.holds[p.state] = g.states[:len(g.states)-1], false
	}
	if ch.pair >= 0 {
		g := &c.groups[ch.from]
		last := len(g.edges) - 1
		g.has[g.edges[last].Label], g.edges = false, g.edges[:last]
	}
	c.pairs, c.groups = c.pairs[:ch.pairs], c.groups[:ch.groups]
}

// next returns the choice for the first edge that is still lacking, from a pair on.
func (c *cover) next(first int) (ch choice, ok bool) {
	for i := first; i < len(c.pairs); i++ {
		p := c.pairs[i]
		for j, e := range c.must.Edges(p.state) {
			if !c.groups[p.group].has[e.Label] {
				return choice{pair: i, edge: j, from: p.group, to: -1, pairs: len(c.pairs), groups: len(c.groups)}, true
			}
		}
	}
	return ch, false
}

// complete looks for a cover with at most so many groups. If there is none, it changes nothing.
func (c *cover) complete(ctx context.Context, most int) (found bool, err error) {
	stack := []choice{{pair: -1, to: -1, pairs: len(c.pairs), groups: len(c.groups)}}
	for len(stack) > 0 {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		ch := &stack[len(stack)-1]
		if ch.to >= 0 {
			c.undo(*ch)
		}
		ch.to++
		if int(ch.to) == min(most, ch.groups+1) {
			stack = stack[:len(stack)-1]
		} else if c.take(*ch) {
			next, ok := c.next(max(0, ch.pair))
			if !ok {
				return true, nil
			}
			stack = append(stack, next)
		}
	}
	return false, nil
}

func (c *cover) automaton() *lts.LTS {
	n := int32(len(c.groups))
	b := lts.NewBuilder(c.may.Alphabet())
	for i := range n {
		edges := c.groups[(i+c.start)%n].edges
		for j, e := range edges {
			edges[j].To = (e.To + n - c.start) % n
		}
		b.Add(edges...)
	}
	return b.LTS()
}
