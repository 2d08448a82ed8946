package proof

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// Why a claim that passes is right. Each premise says that its operands, with some labels hidden, are
// equivalent to its guarantee under divergence-preserving branching bisimulation. That is a
// congruence, each operand is used once, and a hidden label is one that no other operand has. So the
// last guarantee is the system, minimised, and still shows the labels that the formula names.
//
// No two of its states are equivalent, so each run of the system is one of its runs with some hidden
// steps put in. A run that ends, or hides all its steps from some point on, is one that does so too.
// And a finite path of either can be matched by the other, which is all that fair choice depends on.
// No hidden step changes which fair labels are enabled, so a run is fair in both or in neither.
// [Satisfies] answers for the steps that are put in.

// A Claim says that a system which never fails satisfies a formula.
type Claim struct {
	// Formula is its text, which serves only to find the claim.
	Formula string
	// Fair lists the labels on whose fairness it relies.
	Fair []string
	// Premises watch nothing, and each has a guarantee that may have hidden edges, and need not be
	// deterministic. If there are none, the formula was checked by a search of the whole system.
	Premises []Premise
}

// Check returns nil if the claim shows that some components, which have no edge to [lts.Error],
// satisfy a property of their labels, and a [Flaw] if it does not. Otherwise it is like [Check]. It
// also returns the graph of the whole. Beside the formula's labels, that must show some needed ones:
// the fair labels, and all that can change where those are enabled.
func (c *Claim) Check(ctx context.Context, system []Component, p *ltl.Property, needed []string, opts vm.Options) (whole *lts.LTS, largest int, err error) {
	components, guarantees := map[string]*lts.LTS{}, map[int]*lts.LTS{} // that are not yet used
	users := map[string]int{}                                           // of each label, among those
	count := func(l *lts.LTS, n int) {
		for _, label := range l.Alphabet() {
			users[label] += n
		}
	}
	for _, component := range system {
		components[component.Name] = component.Graph
		count(component.Graph, 1)
	}
	for _, label := range slices.Concat(p.Formula.Labels(), needed) {
		users[label]++
	}
	for i, premise := range c.Premises {
		var operands []*lts.LTS
		for _, name := range premise.Components {
			operands = append(operands, components[name])
			delete(components, name)
		}
		for _, below := range premise.Assumes {
			operands = append(operands, guarantees[below])
			delete(guarantees, below)
		}
		if operands == nil || slices.Contains(operands, nil) || premise.Guarantee == nil {
			return nil, largest, flaw("premise %d has no guarantee, or an operand that is unknown or already used", i+1)
		}
		if whole, err = premise.Guarantee(); err != nil {
			return nil, largest, err
		}
		for _, o := range operands {
			count(o, -1)
		}
		if err := checkHiding(i, operands, whole, users); err != nil {
			return nil, largest, err
		}
		states, equivalent, err := isMinimalProduct(ctx, operands, whole, opts.MaxStates)
		if largest = max(largest, states); err != nil {
			return nil, largest, err
		} else if !equivalent {
			return nil, largest, flaw("the guarantee of premise %d is not the minimal graph of its operands", i+1)
		}
		guarantees[i] = whole
		count(whole, 1)
	}
	if len(components) > 0 || len(guarantees) != 1 {
		return nil, largest, flaw("the last premise does not cover the whole system")
	}
	holds, _, err := Satisfies(ctx, whole, p, opts)
	if err == nil && !holds {
		err = flaw("the last guarantee does not satisfy the formula")
	}
	return whole, largest, err
}

// checkHiding requires that a guarantee has the labels of its operands that have other users, and none
// that the operands lack.
func checkHiding(premise int, operands []*lts.LTS, guarantee *lts.LTS, users map[string]int) error {
	shown, own := setOf(guarantee.Alphabet()), map[string]bool{}
	for _, o := range operands {
		for _, label := range o.Alphabet() {
			if own[label] = true; !shown[label] && users[label] > 0 {
				return flaw("premise %d hides %s, which the formula or another component needs", premise+1, label)
			}
		}
	}
	for _, label := range guarantee.Alphabet() {
		if !own[label] {
			return flaw("the guarantee of premise %d has %s, which its operands lack", premise+1, label)
		}
	}
	return nil
}

// Satisfies reports whether a property holds of every system that a graph is the minimal form of. If
// the graph itself violates it, the violation is returned too.
//
// Even without X, a formula can tell whether a hidden step lies between two events: a U b can. So it
// must also hold when such steps are put in anywhere, finitely many at a time. Under fair choice that
// is asked only of the runs on which it holds without them.
func Satisfies(ctx context.Context, l *lts.LTS, p *ltl.Property, opts vm.Options) (holds bool, v *vm.Violation, err error) {
	if p.Formula.HasNext() {
		return false, nil, nil
	}
	if v, err = Search(ctx, l, p, opts); v != nil || err != nil {
		return false, v, err
	}
	holds, err = whenPadded(ctx, l, p, opts, func(without *ltl.Formula) *ltl.Formula {
		if p.Choice {
			return ltl.Implies(without, p.Formula)
		}
		return p.Formula
	})
	return holds, nil, err
}

// KeepsViolations reports whether each run of a graph that violates a property still does so when hidden
// steps are put in.
func KeepsViolations(ctx context.Context, l *lts.LTS, p *ltl.Property, opts vm.Options) (bool, error) {
	return whenPadded(ctx, l, p, opts, func(without *ltl.Formula) *ltl.Formula { return ltl.Implies(p.Formula, without) })
}

// whenPadded checks a formula on all fair runs of a graph with further steps put in. The formula is made
// from one that says that the property holds without those steps.
func whenPadded(ctx context.Context, l *lts.LTS, p *ltl.Property, opts vm.Options, formula func(without *ltl.Formula) *ltl.Formula) (bool, error) {
	pad := "pad"
	for taken := setOf(slices.Concat(l.Alphabet(), p.Formula.Labels())); taken[pad]; {
		pad += "'"
	}
	b := lts.NewBuilder(append(slices.Clip(l.Alphabet()), pad))
	for s := range int32(l.States()) {
		edges := slices.Clip(l.Edges(s))
		if len(edges) == 0 { // the run ends, which padding must not keep it from
			edges = []lts.Edge{{Label: lts.Tau, To: s}}
		}
		b.Add(append(edges, lts.Edge{Label: int32(len(l.Alphabet())), To: s})...)
	}
	s := skipper{ltl.Event(pad), map[*ltl.Formula]*ltl.Formula{}}
	without := s.skipping(p.Formula)
	if !p.Initial {
		without = s.next(without)
	}
	f := ltl.Implies(ltl.Always(ltl.Eventually(ltl.Not(s.pad))), formula(without))
	padded := *p
	padded.Formula, padded.Choice = f, false
	v, err := Search(ctx, b.LTS(), &padded, opts)
	return v == nil && err == nil, err
}

// A skipper makes formulas blind to the positions of one event.
type skipper struct {
	pad  *ltl.Formula
	made map[*ltl.Formula]*ltl.Formula
}

// next says that f holds at the first position from here on that counts.
func (s skipper) next(f *ltl.Formula) *ltl.Formula {
	return ltl.Until(s.pad, ltl.And(ltl.Not(s.pad), f))
}

// skipping returns what, at a position that counts, says that f holds of those positions alone.
func (s skipper) skipping(f *ltl.Formula) *ltl.Formula {
	if f == nil || f.Left == nil {
		return f
	}
	if s.made[f] == nil {
		g := &ltl.Formula{Op: f.Op, Left: s.skipping(f.Left), Right: s.skipping(f.Right)}
		switch f.Op {
		case ltl.OpAlways:
			g.Left = ltl.Or(s.pad, g.Left)
		case ltl.OpEventually:
			g.Left = ltl.And(ltl.Not(s.pad), g.Left)
		case ltl.OpUntil, ltl.OpWeakUntil:
			g.Left, g.Right = ltl.Or(s.pad, g.Left), ltl.And(ltl.Not(s.pad), g.Right)
		}
		s.made[f] = g
	}
	return s.made[f]
}

// Search returns a run of a graph that violates a property, or nil. Of the options, only MaxStates and
// MaxMemory apply.
func Search(ctx context.Context, l *lts.LTS, p *ltl.Property, opts vm.Options) (*vm.Violation, error) {
	result, err := vm.Search(ctx, l.Model("whole"), vm.Options{Temporal: p, Workers: 1, MaxStates: opts.MaxStates, MaxMemory: opts.MaxMemory})
	switch {
	case err != nil:
		return nil, err
	case len(result.Violations) > 0:
		return result.Violations[0], nil
	case result.Incomplete != "":
		return nil, vm.Limit(result.Incomplete)
	}
	return nil, nil
}
