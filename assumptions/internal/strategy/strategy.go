// Package strategy has the strategies of assume-guarantee reasoning, which the verb verify
// chooses from. They work on explicit components that meet on the labels that they share, and ask
// whether any can reach Error. The answer is a tree of premises or a counterexample.
package strategy

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Goal asks whether a property can reach Error beside other components, which cannot.
type Goal struct {
	// Property is a component of the system. Within a recursion it is the
	// [automata.ErrorLTS] of an assumption, and has no name.
	Property proof.Component
	Others   []proof.Component
}

// An Answer has a Proof, or else a counterexample.
type Answer struct {
	Proof *Node
	// Trace is a word over all the labels of the components, which each of them can perform,
	// and after which the property can be at Error.
	Trace []string
}

// A Node is a [proof.Premise], with those that it assumes.
type Node struct {
	Components, Watches []string
	Assumes             []*Node
	Guarantee           func() (*lts.LTS, error)
	Table               *proof.Table
	exact               bool
	stored              string
	origin              origin
}

// premise returns the node which says that the goal's property does not fail beside some
// components and assumptions. If the property has no name, it is for the caller to set the
// guarantee that it stands for.
func (g Goal) premise(components []proof.Component, assumes ...*Node) *Node {
	n := &Node{Assumes: assumes}
	if name := g.Property.Name; name != "" {
		n.Components, n.Watches = []string{name}, []string{name}
	}
	for _, c := range components {
		n.Components = append(n.Components, c.Name)
	}
	return n
}

// setGuarantee sets the node's guarantee, and returns the node.
func (n *Node) setGuarantee(l *lts.LTS) *Node {
	n.Guarantee, n.stored = func() (*lts.LTS, error) { return l, nil }, ""
	return n
}

// Flatten lists the premises of a tree, each after those that it assumes.
func (n *Node) Flatten() (premises []proof.Premise) {
	index := map[*Node]int{}
	var add func(n *Node) int
	add = func(n *Node) int {
		if i, ok := index[n]; ok {
			return i
		}
		p := proof.Premise{Components: n.Components, Watches: n.Watches, Guarantee: n.Guarantee, Exact: n.exact, Stored: n.stored, Table: n.Table}
		for _, below := range n.Assumes {
			p.Assumes = append(p.Assumes, add(below))
		}
		index[n] = len(premises)
		premises = append(premises, p)
		return index[n]
	}
	add(n)
	return premises
}

// A Prover runs the jobs of strategies, and keeps their figures. It is safe for concurrent use.
type Prover struct {
	// run does a job. If it is nil, [subcheck.Run] does.
	run func(context.Context, subcheck.Job) (subcheck.Outcome, error)
	// Limit, unless it is 0, bounds the states of each graph.
	Limit   int
	Workers int
	// Round, if not nil, is called for each round. It is never called twice at once.
	Round func(assumptions.Round)

	tables atomic.Pointer[tableSource] // a repair sets it while a race is on

	mu                       sync.Mutex
	rounds, queries, largest int
}

// Figures returns the membership queries that no cache answered, and the most states of a job.
func (p *Prover) Figures() (queries, largest int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.queries, p.largest
}

// Count adds queries, and notes a state space that was built outside a job.
func (p *Prover) Count(queries, states int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queries, p.largest = p.queries+queries, max(p.largest, states)
}

// Reduced notes a round that has minimised something to so many states.
func (p *Prover) Reduced(what string, states int) { p.round(states, "reduced %s", what) }

func (p *Prover) round(states int, format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rounds++
	if p.Round != nil {
		p.Round(assumptions.Round{Number: p.rounds, What: fmt.Sprintf(format, args...), States: states, Queries: p.queries, Largest: p.largest})
	}
}

// do runs a job within the limit. If it exceeds a bound, the error is [lts.ErrLimit].
func (p *Prover) do(ctx context.Context, j subcheck.Job) (subcheck.Outcome, error) {
	if p.Limit > 0 && (j.Limit == 0 || j.Limit > p.Limit) {
		j.Limit = p.Limit
	}
	run := p.run
	if run == nil {
		run = subcheck.Run
	}
	out, err := run(ctx, j)
	p.Count(0, out.States)
	if err == nil && out.Exceeded {
		err = p.exceeded()
	}
	return out, err
}

// exceeded returns the error of a sub-check that has grown too large.
func (p *Prover) exceeded() error {
	if p.Limit == 0 {
		return lts.ErrLimit
	}
	return lts.Exceeded(p.Limit)
}

// search looks for a shortest way to Error in the product of some graphs.
func (p *Prover) search(ctx context.Context, graphs ...*lts.LTS) (trace []string, fails bool, err error) {
	out, err := p.do(ctx, subcheck.Job{Kind: subcheck.Search, Graphs: graphs})
	return out.Trace, out.Fails, err
}

// A Rule is a proof rule, together with a way to find its assumptions.
type Rule func(*Prover, context.Context, Goal) (Answer, error)

// Each answers for a whole system, with one goal for each component that can fail. An
// assumption does not say which steps its own components block. So a single one for the failures
// of several components would have to prevent failures that never happen.
func (p *Prover) Each(ctx context.Context, rule Rule, system []proof.Component) (Answer, error) {
	return p.proveRest(ctx, rule, system, &Node{}, func(string) bool { return false })
}

// proveRest adds to a root the proofs for the components that can fail, and are not yet done.
func (p *Prover) proveRest(ctx context.Context, rule Rule, system []proof.Component, root *Node, done func(name string) bool) (Answer, error) {
	all := environment(system)
	for _, c := range system {
		if !proof.Fallible(c.Graph) || done(c.Name) {
			continue
		}
		if rule == nil {
			return Answer{}, ErrBeyondRepair
		}
		others := slices.DeleteFunc(slices.Clone(all), func(other proof.Component) bool { return other.Name == c.Name })
		answer, err := rule(p, ctx, Goal{c, others})
		if err != nil || answer.Proof == nil {
			return answer, err
		}
		root.Assumes = append(root.Assumes, answer.Proof)
	}
	if len(root.Assumes) == 1 {
		root = root.Assumes[0]
	}
	return Answer{Proof: root}, nil
}

// environment returns the components as they affect the failures of another one: each stops where
// it would fail. One that never blocks a label, such as a property, has no effect and is left out.
func environment(system []proof.Component) (others []proof.Component) {
	for _, c := range system {
		if !canBlock(c.Graph) {
			continue
		}
		if proof.Fallible(c.Graph) {
			c.Graph = automata.StopOnError(c.Graph)
		}
		others = append(others, c)
	}
	return others
}

func canBlock(l *lts.LTS) bool {
	for s := range int32(l.States()) {
		labels, last := 0, int32(lts.Tau)
		for _, e := range l.Edges(s) {
			if e.Label != last {
				labels, last = labels+1, e.Label
			}
		}
		if labels < len(l.Alphabet()) {
			return true
		}
	}
	return false
}

// Monolithic searches the product of all the components.
func (p *Prover) Monolithic(ctx context.Context, system []proof.Component, workers int) (Answer, error) {
	out, err := p.do(ctx, subcheck.Job{Kind: subcheck.Explore, Graphs: graphsOf(system), Workers: workers})
	if err != nil || out.Fails {
		return Answer{Trace: out.Trace}, err
	}
	return Answer{Proof: Whole(system)}, nil
}

// Whole returns the single premise which says that the system never fails.
func Whole(system []proof.Component) *Node {
	n := &Node{}
	for _, c := range system {
		n.Components = append(n.Components, c.Name)
		if proof.Fallible(c.Graph) {
			n.Watches = append(n.Watches, c.Name)
		}
	}
	return n
}

func graphsOf(components []proof.Component) []*lts.LTS {
	graphs := make([]*lts.LTS, len(components))
	for i, c := range components {
		graphs[i] = c.Graph
	}
	return graphs
}
