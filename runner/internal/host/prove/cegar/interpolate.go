package cegar

import (
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/vm"
)

// mostClauses bounds an interpolant.
const mostClauses = 64

// interpolate adds predicates that rule out an infeasible path: at each location on it, the
// clauses of a Craig interpolant between what comes before and what comes after.
func (p *prover) interpolate(path []*flow.Edge) error {
	known, added := smt.True, false
	for i, e := range path[:len(path)-1] {
		_, guards := unwind(path[i+1:], e.To.Vars)
		clauses, err := p.interpolant(smt.And(known, e.Guard), e, smt.And(guards...))
		if err != nil {
			return err
		}
		for _, clause := range clauses {
			added = p.learn(e.To, clause) || added
		}
		known = smt.And(clauses...)
	}
	if !added {
		return vm.Limit("no new predicate was found for " + p.Program.Name)
	}
	return nil
}

// interpolant returns clauses over the variables of an edge's target, which hold after the edge
// is taken from a, and contradict b.
//
// It takes a model of b that is not yet excluded, and describes it by literals that imply b for
// some inputs. These cannot hold after the edge, and an unsatisfiable core of them is a clause.
func (p *prover) interpolant(a *smt.Term, e *flow.Edge, b *smt.Term) (clauses []*smt.Term, err error) {
	inputs := foreign(b, e.To)
	for len(clauses) < mostClauses {
		m, err := p.Solver.Solve(b, smt.And(clauses...))
		if m == nil {
			return clauses, err
		}
		if len(inputs) == 0 && len(clauses) == 4 { // the weakest interpolant is at hand
			return []*smt.Term{smt.Not(b)}, nil
		}
		_, projected := project(b, inputs, m)
		cube := smt.Implicant(projected, m)
		slices.SortStableFunc(cube, func(x, y *smt.Term) int { return smt.Size(x) - smt.Size(y) })
		if len(inputs) > 0 && len(clauses) >= 2 { // the projection is too narrow to get far
			atoms := p.guesser.candidates(e.To).formulas()
			cube = append(literals(atoms, m.Values(atoms...)), cube...)
		}
		earlier := beforeAll(e, cube)
		witness, core, err := p.Solver.MinimalCore(a, earlier)
		if err != nil {
			return nil, err
		} else if witness != nil {
			break
		}
		for i, f := range core {
			core[i] = cube[slices.Index(earlier, f)]
		}
		clauses = append(clauses, smt.Not(smt.And(core...)))
	}
	return nil, vm.Limit(fmt.Sprintf("no interpolant of up to %d clauses was found after %s", mostClauses, e.From.Name))
}

// foreign returns the variables of f that are not a location's.
func foreign(f *smt.Term, l *flow.Location) []*smt.Term {
	return slices.DeleteFunc(smt.Vars(f), func(v *smt.Term) bool { return slices.Contains(l.Vars, v) })
}

// project is model-based projection: it eliminates inputs from a formula that holds in a model.
// It returns for each input a term over the other variables, and the formula with these terms in
// it, which still holds. Where an input is compared with a term, that term or its neighbour usually
// gives a weaker formula than the input's value does.
func project(f *smt.Term, inputs []*smt.Term, m smt.Model) (terms []*smt.Term, projected *smt.Term) {
	terms = slices.Clone(inputs)
	for _, v := range inputs {
		options := []*smt.Term{smt.Const(v.Width, 0), smt.Const(v.Width, 1), smt.Const(v.Width, m[v])}
		for _, atom := range smt.Atoms(f) {
			if atom.Op == smt.OpVar || len(options) > 24 {
				continue
			}
			if t := smt.Solved(v, atom.Args[0], atom.Args[1]); t != nil {
				options = append(options, t, smt.Offset(t, 1), smt.Offset(t, -1))
			}
		}
		var best, result *smt.Term
		for _, option := range options {
			g := smt.Substitution{v: option}.Apply(f)
			if m.Holds(g) && (best == nil || narrowness(g) < narrowness(result)) {
				best, result = option, g
			}
		}
		f, terms = result, smt.Substitution{v: best}.All(terms)
	}
	return terms, f
}

// narrowness guesses how few models a formula has.
func narrowness(f *smt.Term) (n int) {
	for _, c := range smt.Conjuncts(f) {
		n += 10 + smt.Size(c)
		if c.Op == smt.OpEq {
			n += 100
		}
	}
	return n
}
