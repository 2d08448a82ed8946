package rules

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm/lts"
)

// A checker runs rules beside the automaton. Its work is counted in edges, not
// in time, so that the same automaton always gives the same rules.
type checker struct {
	ctx   context.Context
	l     *lts.LTS
	v     *vocabulary
	work  int       // what is left
	first []int     // edges are numbered state by state
	into  [][]int32 // by state: the other states with an edge to it
	live  map[[2]event][]bool

	nodes  []node
	small  []uint64 // by state: the rule states from 0 to 63 that the walk has met
	large  map[[2]int]bool
	answer []answer // by edge; all zero between checks
}

// A node is a state of the automaton and one of the rule.
type node struct {
	state, label int32
	rule, parent int
}

// An answer is what a rule says of the words that end in a forbidden edge.
type answer uint8

const (
	refusesSome answer = 1 << iota
	allowsSome
)

func newChecker(ctx context.Context, l *lts.LTS, v *vocabulary) *checker {
	n := l.States()
	c := &checker{
		ctx: ctx, l: l, v: v, first: make([]int, n+1), into: make([][]int32, n), live: map[[2]event][]bool{},
		small: make([]uint64, n), large: map[[2]int]bool{}, answer: make([]answer, l.Transitions()),
	}
	for s := range int32(n) {
		c.first[s+1] = c.first[s] + len(l.Edges(s))
		for _, e := range l.Edges(s) {
			if e.To == lts.Error || e.To == s {
				continue
			}
			if from := c.into[e.To]; len(from) == 0 || from[len(from)-1] != s {
				c.into[e.To] = append(from, s)
			}
		}
	}
	return c
}

// relevantStates returns the states from which the rule may still have to refuse.
func (c *checker) relevantStates(r *Rule) []bool {
	key := [2]event{r.x, noEvent}
	if r.form == alternate {
		key[1] = r.z
	}
	if live, ok := c.live[key]; ok {
		return live
	}
	live := make([]bool, c.l.States())
	var stack []int32
	guarded := r.guarded()
	for s := range int32(len(live)) {
		live[s] = slices.ContainsFunc(guarded, func(label int32) bool {
			_, ok := c.l.Next(s, label)
			return ok
		})
		if live[s] {
			stack = append(stack, s)
		}
	}
	for len(stack) > 0 {
		s := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, from := range c.into[s] {
			if !live[from] {
				live[from] = true
				stack = append(stack, from)
			}
		}
	}
	c.work -= len(live)
	if len(c.live)*len(live) > 1<<26 {
		clear(c.live)
	}
	c.live[key] = live
	return live
}

// walk follows the automaton's live states and a rule's steps, breadth first. It
// calls stop for each edge that either of them forbids, and returns the word that ends in
// the first edge for which stop is true. If it runs out of work or of nodes, sure is false.
func (c *checker) walk(live []bool, nodes int, step func(int, int32) (int, bool),
	stop func(edge int, e lts.Edge, allowed bool) bool,
) (word []int32, sure bool) {
	for _, n := range c.nodes {
		c.small[n.state] = 0
	}
	clear(c.large)
	c.nodes = append(c.nodes[:0], node{})
	c.small[0] = 1
	for i := 0; i < len(c.nodes); i++ {
		if c.work < 0 || len(c.nodes) > nodes || i%256 == 0 && c.ctx.Err() != nil {
			return nil, false
		}
		from := c.nodes[i]
		edges := c.l.Edges(from.state)
		c.work -= len(edges) + 1
		for j, e := range edges {
			next, allowed := step(from.rule, e.Label)
			if e.To == lts.Error || !allowed {
				if stop(c.first[from.state]+j, e, allowed) {
					return c.word(i, e.Label), true
				}
			} else if live[e.To] && c.visit(e.To, next) {
				c.nodes = append(c.nodes, node{e.To, e.Label, next, i})
			}
		}
	}
	return nil, true
}

// visit reports whether a pair of states is new to the walk.
func (c *checker) visit(state int32, rule int) bool {
	if uint(rule) < 64 {
		met := c.small[state]
		c.small[state] |= 1 << rule
		return c.small[state] != met
	}
	key := [2]int{int(state), rule}
	met := c.large[key]
	c.large[key] = true
	c.work -= 8
	return !met
}

// word returns the labels that lead to a node of the latest walk, and one more.
func (c *checker) word(i int, last int32) []int32 {
	word := []int32{last}
	for ; i > 0; i = c.nodes[i].parent {
		word = append(word, c.nodes[i].label)
	}
	slices.Reverse(word)
	return word
}

// A verdict is the result of checking a rule.
type verdict struct {
	holds   bool
	against []int32 // a legal word that breaks the rule, if one was found
	// The forbidden edges at which the rule refuses every word, and only some.
	always, sometimes []int
}

// check tests whether all legal words obey a rule. A rule that counts, such as "at most
// 2 more X than Z", can have infinitely many states, so check gives up after a bound. A rule
// that it finds to hold therefore has finitely many wherever it may still refuse.
func (c *checker) check(r *Rule) verdict {
	var touched []int
	against, sure := c.walk(c.relevantStates(r), (c.l.States()+8)*(r.n+8), r.step, func(edge int, e lts.Edge, allowed bool) bool {
		if e.To != lts.Error {
			return true
		}
		if c.answer[edge] == 0 {
			touched = append(touched, edge)
		}
		if allowed {
			c.answer[edge] |= allowsSome
		} else {
			c.answer[edge] |= refusesSome
		}
		return false
	})
	v := verdict{holds: sure && against == nil, against: against}
	for _, edge := range touched {
		switch c.answer[edge] {
		case refusesSome:
			v.always = append(v.always, edge)
		case refusesSome | allowsSome:
			v.sometimes = append(v.sometimes, edge)
		}
		c.answer[edge] = 0
	}
	return v
}

// unexplained returns a shortest word that ends in a forbidden edge with this
// label, and that breaks none of the rules. All of them must hold. It passes over
// the edges in skip, and the words that obey only, unless that is nil.
func (c *checker) unexplained(label int32, rules []*Rule, only *Rule, skip map[int]bool) (word []int32, edge int, sure bool) {
	j := joint{only: only, ids: map[string]int{}}
	for _, r := range rules {
		if r != only && r.guards(label) {
			j.rules = append(j.rules, r)
		}
	}
	if only != nil {
		j.rules = append(j.rules, only)
	}
	j.intern(make([]int, len(j.rules)))
	step := func(state int, l int32) (int, bool) {
		c.work -= len(j.rules)
		return j.step(state, l), true
	}
	word, sure = c.walk(c.relevantStates(c.v.rule(quota, c.v.exact[label])), 1<<24, step, func(id int, e lts.Edge, _ bool) bool {
		edge = id
		return e.Label == label && !skip[id] && j.open
	})
	return word, edge, sure
}

// A joint is the product of several rules.
type joint struct {
	rules  []*Rule
	only   *Rule
	states [][]int // of the rules, by joint state
	ids    map[string]int
	open   bool // the latest step broke only, and no other rule

	next []int
	key  []byte
}

func (j *joint) step(state int, label int32) int {
	j.next, j.open = j.next[:0], true
	for i, r := range j.rules {
		next, allowed := r.step(j.states[state][i], label)
		if !allowed {
			next = j.states[state][i] // the edge is forbidden, and leads nowhere
		}
		j.next = append(j.next, next)
		j.open = j.open && allowed == (r != j.only)
	}
	if slices.Equal(j.next, j.states[state]) {
		return state
	}
	return j.intern(j.next)
}

func (j *joint) intern(states []int) int {
	j.key = j.key[:0]
	for _, s := range states {
		j.key = binary.AppendVarint(j.key, int64(s))
	}
	id, ok := j.ids[string(j.key)]
	if !ok {
		id = len(j.states)
		j.ids[string(j.key)] = id
		j.states = append(j.states, slices.Clone(states))
	}
	return id
}

// Breaches returns the automaton of the words that are legal up to their last
// event, which breaks the rule, and of their prefixes. The rule is one of the set.
func (s *Set) Breaches(ctx context.Context, r *Rule) (*lts.LTS, error) {
	l, live := s.whole, s.checker.relevantStates(r)
	type pair struct{ state, rule int }
	queue, ids := []pair{{}}, map[pair]int32{{}: 0}
	b := lts.NewBuilder(l.Alphabet())
	var edges []lts.Edge
	for i := 0; i < len(queue); i++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		edges = edges[:0]
		for _, e := range l.Edges(int32(queue[i].state)) {
			next, allowed := r.step(queue[i].rule, e.Label)
			to := (pair{int(e.To), next})
			switch {
			case !allowed:
				edges = append(edges, e) // to Error, since the rule holds
			case e.To == lts.Error, !live[e.To], r.form == opening && next > len(*r.word):
			default:
				if _, ok := ids[to]; !ok {
					ids[to] = int32(len(queue))
					queue = append(queue, to)
				}
				edges = append(edges, lts.Edge{Label: e.Label, To: ids[to]})
			}
		}
		b.Add(edges...)
	}
	trimmed, err := lts.Trim(ctx, b.LTS())
	if err != nil {
		return nil, err
	}
	return automata.StopOnError(trimmed), nil
}
