package compositional

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file turns the violation of a formula by a minimal graph into one by the model.

const errCountsHidden = vm.Limit("the formula depends on whether other steps lie between its events")

// refute is given the violation of the whole's graph, or nil if only hidden steps that the graph lacks
// may make one. It returns a violation of the original property by the model, which may be unfair.
func (s *watched) refute(ctx context.Context, whole *assembly.Piece, found *vm.Violation, opts vm.Options, original *ltl.Property) (*vm.Violation, error) {
	if found == nil {
		return nil, errCountsHidden
	}
	v := vm.ViolationOf(original)
	word, err := s.Show(ctx, whole, whole.LTS().Lasso(found), found.Ends, v)
	if err != nil {
		return nil, err
	}
	var violates bool
	if v.Loop == 0 && !v.Ends {
		violates, err = isBadPrefix(ctx, word, s.property, opts)
	} else if violates = !s.property.Formula.Holds(positions(word, s.property.Initial), v.Loop); violates && s.Choice && v.Loop > 0 {
		// One run has no probability. It stands for those of the graph, which must all stay violations.
		violates, err = proof.KeepsViolations(ctx, whole.LTS(), s.property, opts)
	}
	if err == nil && !violates {
		err = errCountsHidden
	}
	return v, err
}

func positions(word []string, initial bool) (run []ltl.Position) {
	if initial {
		run = append(run, ltl.Position{})
	}
	for _, name := range word {
		run = append(run, ltl.Position{Label: name})
	}
	return run
}

// isBadPrefix reports whether a property is violated whatever follows a word.
func isBadPrefix(ctx context.Context, word []string, p *ltl.Property, opts vm.Options) (bool, error) {
	labels := p.Formula.Labels()
	b := lts.NewBuilder(labels)
	for i, name := range word {
		b.Add(lts.Edge{Label: int32(slices.Index(labels, name)), To: int32(i + 1)}) // hidden if it is not there
	}
	var anything []lts.Edge
	for label := int32(lts.Tau); int(label) < len(labels); label++ {
		anything = append(anything, lts.Edge{Label: label, To: int32(len(word))})
	}
	b.Add(anything...)
	v, err := proof.Search(ctx, b.LTS(), &ltl.Property{Formula: ltl.Not(p.Formula), Initial: p.Initial}, opts)
	return v == nil, err
}

// judgeLoop notes the labels that are enabled in the loop of a violation and never taken, and returns
// those of them to which that is unfair.
func judgeLoop(v *vm.Violation, fair ltl.Fairness) (unfair []string) {
	var untaken []string
	loop := v.Trace[len(v.Trace)-v.Loop:]
	enabled := map[string]int{}
	for _, step := range loop {
		for _, label := range slices.Compact(slices.Sorted(slices.Values(step.Choices[0].Options))) {
			if enabled[label]++; enabled[label] == 1 && label != vm.Tau && !slices.ContainsFunc(loop, func(r vm.Record) bool { return r.Label == label }) {
				untaken = append(untaken, label)
			}
		}
	}
	for _, label := range untaken {
		if slices.Contains(fair.Strong, label) || slices.Contains(fair.Weak, label) && enabled[label] == len(loop) {
			unfair = append(unfair, label)
		}
	}
	if v.Untaken = untaken; fair.Choice { // the loop is then one of many, and nothing starves by it alone
		v.Untaken, v.Starved = nil, nil
	}
	return unfair
}
