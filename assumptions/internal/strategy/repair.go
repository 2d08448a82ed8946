package strategy

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file is dynamic assume-guarantee reasoning: it brings the proof of one system up to date
// for another. A premise is trusted if its components and its assumptions are as they were.
// Any other is checked, and one that fails is proved anew from there on.

// ErrBeyondRepair says that no part of a proof is left to build on.
var ErrBeyondRepair = errors.New("the proof must be made from scratch")

// An origin says how a premise has come into a proof.
type origin int

const (
	proved origin = iota
	kept
	checked
)

// Origins counts the premises of a tree that [Prover.Repair] has kept, those that it has checked
// again, and the new ones.
func (n *Node) Origins() (keptCount, checkedCount, newCount int) {
	var counts [3]int
	n.walk(map[*Node]bool{}, func(n *Node) { counts[n.origin]++ })
	return counts[kept], counts[checked], counts[proved]
}

func (n *Node) walk(seen map[*Node]bool, visit func(*Node)) {
	if !seen[n] {
		seen[n] = true
		visit(n)
		for _, below := range n.Assumes {
			below.walk(seen, visit)
		}
	}
}

type repairer struct {
	*Prover
	rule    Rule
	system  []proof.Component
	graphs  map[string]*lts.LTS
	checker *proof.Checker // of the old proof, as far as it has been repaired
	nodes   []*Node        // by premise
	// revised holds the premises with a new guarantee, and lost those that cannot be repaired.
	revised, lost map[int]bool
}

// Repair answers for a system, given the proof of an earlier one. The rule is for what must be
// proved anew. If it is nil, that is an error.
func (p *Prover) Repair(ctx context.Context, old *proof.Proof, system []proof.Component, rule Rule) (Answer, error) {
	m := &repairer{Prover: p, rule: rule, system: system, graphs: map[string]*lts.LTS{}, revised: map[int]bool{}, lost: map[int]bool{}}
	same := labelSet{}
	for _, c := range system {
		m.graphs[c.Name], same[c.Name] = c.Graph, old.Hashes[c.Name] == proof.Hash(c.Graph)
	}
	gone := func(name string) bool { return m.graphs[name] == nil }
	premises := slices.Clone(old.Premises)
	for i := range premises {
		own := &premises[i]
		own.Components = slices.DeleteFunc(slices.Clone(own.Components), gone)
		own.Watches = slices.DeleteFunc(slices.Clone(own.Watches), gone)
	}
	var err error
	if m.checker, err = proof.NewChecker(&proof.Proof{Premises: premises}, system); err != nil {
		return Answer{}, err
	}
	for _, own := range premises {
		n := &Node{Components: own.Components, Watches: own.Watches, Guarantee: own.Guarantee, Table: own.Table, exact: own.Exact, stored: own.Stored, origin: kept}
		for _, below := range own.Assumes {
			n.Assumes = append(n.Assumes, m.nodes[below])
		}
		m.nodes = append(m.nodes, n)
	}
	p.useTables(m.oldTables())
	for i, own := range old.Premises {
		if slices.ContainsFunc(own.Assumes, func(below int) bool { return m.lost[below] }) {
			m.lost[i] = true
		} else if len(same.project(own.Components)) < len(own.Components) || slices.ContainsFunc(own.Assumes, func(below int) bool { return m.revised[below] }) {
			if err := m.revisit(ctx, i); err != nil {
				return Answer{}, err
			}
		}
	}
	return m.finish(ctx)
}

// oldTables finds those of the old proof by the components that assumed them.
func (m *repairer) oldTables() tableSource {
	byComponent := map[string][]*proof.Table{}
	for _, n := range m.nodes {
		for _, below := range n.Assumes {
			for _, name := range n.Components {
				byComponent[name] = append(byComponent[name], below.Table)
			}
		}
		if len(n.Watches) > 0 { // in the symmetric rule a premise guarantees its own assumption
			for _, name := range n.Components {
				byComponent[name] = append(byComponent[name], n.Table)
			}
		}
	}
	return func(components []string) (tables []*proof.Table) {
		for _, name := range components {
			tables = append(tables, byComponent[name]...)
		}
		return slices.DeleteFunc(tables, func(t *proof.Table) bool { return t == nil })
	}
}

// revisit checks a premise with its old assumptions. If it no longer holds, revisit tries to
// repair it without changing the premises above.
func (m *repairer) revisit(ctx context.Context, i int) error {
	n := m.nodes[i]
	states, err := m.checker.Premise(ctx, i, vm.Options{Workers: m.Workers, MaxStates: m.Limit})
	m.Count(0, states)
	if !errors.As(err, new(proof.Flaw)) {
		n.origin = checked
		return err
	}
	n.origin = proved
	watches := slices.ContainsFunc(m.system, func(c proof.Component) bool { return m.checker.Watches(i, c.Name) })
	switch {
	case n.exact:
		return m.recompute(ctx, i)
	case n.Guarantee == nil || watches || m.rule == nil:
		m.lost[i] = true
		return nil
	}
	return m.reprove(ctx, i)
}

// inside returns the components of a premise and of those below it.
func inside(n *Node) labelSet {
	names := labelSet{}
	n.walk(map[*Node]bool{}, func(n *Node) { maps.Copy(names, setOf(n.Components)) })
	return names
}

// recompute gives a premise the traces of its product as its guarantee.
func (m *repairer) recompute(ctx context.Context, i int) error {
	n, j := m.nodes[i], subcheck.Job{Kind: subcheck.Traces}
	for _, name := range n.Components {
		graph := m.graphs[name]
		if !slices.Contains(n.Watches, name) {
			graph = automata.StopOnError(graph)
		}
		j.Graphs = append(j.Graphs, graph)
	}
	for _, below := range n.Assumes {
		l, err := below.Guarantee()
		if err != nil {
			return err
		}
		j.Graphs = append(j.Graphs, l)
	}
	own := inside(n)
	for _, c := range m.system {
		if !own[c.Name] {
			j.Keep = append(j.Keep, c.Graph.Alphabet()...)
		}
	}
	if j.Graphs == nil {
		m.lost[i] = true
		return nil
	}
	out, err := m.do(ctx, j)
	if err != nil {
		return err
	}
	m.round(out.Graph.States(), "recomputed the guarantee of premise %d", i+1)
	n.setGuarantee(out.Graph)
	m.checker.Premises[i].Guarantee = n.Guarantee
	m.revised[i] = true
	return nil
}

// reprove takes a premise's guarantee as the property of the components that come after it.
func (m *repairer) reprove(ctx context.Context, i int) error {
	n := m.nodes[i]
	guarantee, err := n.Guarantee()
	if err != nil {
		return err
	}
	// The premises above it are those that lead to it, and they come later.
	above, before := map[*Node]bool{n: true}, labelSet{}
	for _, other := range m.nodes[i+1:] {
		if slices.ContainsFunc(other.Assumes, func(below *Node) bool { return above[below] }) {
			above[other] = true
			maps.Copy(before, setOf(other.Components))
		}
	}
	g := Goal{proof.Component{Graph: automata.ErrorLTS(guarantee)}, slices.DeleteFunc(environment(m.system), func(c proof.Component) bool { return before[c.Name] })}
	rule := m.rule
	if n.Table != nil {
		rule = (*Prover).Learn
	}
	answer, err := rule(m.Prover, ctx, g)
	m.lost[i] = answer.Proof == nil
	if !m.lost[i] {
		n.Components, n.Assumes = answer.Proof.Components, answer.Proof.Assumes
	}
	return err
}

// finish keeps the goals whose premises all stand, and proves the others.
func (m *repairer) finish(ctx context.Context) (Answer, error) {
	last := len(m.nodes) - 1
	tops, root := []int{last}, &Node{}
	if own := m.checker.Premises[last]; own.Components == nil && !slices.ContainsFunc(own.Assumes, func(i int) bool { return m.nodes[i].Guarantee != nil }) {
		tops, root.origin = own.Assumes, kept
	}
	tops = slices.DeleteFunc(slices.Clone(tops), func(i int) bool { return m.lost[i] })
	for _, i := range tops {
		root.Assumes = append(root.Assumes, m.nodes[i])
	}
	return m.proveRest(ctx, m.rule, m.system, root, func(name string) bool {
		return slices.ContainsFunc(tops, func(i int) bool { return m.checker.Watches(i, name) })
	})
}
