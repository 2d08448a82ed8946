package compositional

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file proves the formulas of a model that is known never to fail.

// A Formula is a property, and the model as that sees it: with any hidden events that it names.
type Formula struct {
	*ltl.Property
	Model vm.Model
}

// An Outcome is the answer for one formula.
type Outcome struct {
	// Result has a violation, or the premises that are never true.
	*vm.Result
	// Whole says why the whole system was searched. It is empty if the parts gave the answer.
	Whole string

	claims []proof.Claim
}

// formulas goes on from a verdict that the model is safe, up to the first formula that does not hold.
func (w *verifier) formulas(ctx context.Context) error {
	v := &w.verdict
	for i := 0; i < len(w.Formulas) && v.Violation == nil; i++ {
		o, err := w.formula(ctx, w.Formulas[i])
		if err != nil {
			return fmt.Errorf("for %s, %w", w.Formulas[i].Title(), err)
		}
		v.Outcomes = append(v.Outcomes, o)
		if o.Violations != nil {
			v.Violation, v.Proof, v.Assumption = o.Violations[0], nil, nil
		} else if v.Proof != nil {
			v.Proof.Claims = append(v.Proof.Claims, o.claims...)
		}
	}
	return nil
}

// formula tries the parts, and searches the whole where they give no answer. For auto the two take turns.
func (w *verifier) formula(ctx context.Context, f Formula) (o Outcome, err error) {
	problem := Problem{Model: f.Model, Search: w.Search}
	var why string // the parts give no answer
	// A turn goes on from the conjuncts that earlier ones have proved. Work that has hung may still store here.
	var reached atomic.Pointer[Outcome]
	reached.Store(&Outcome{Result: &vm.Result{}})
	parts := func(ctx context.Context) error {
		err := problem.open(ctx, func(ctx context.Context, a *assembly.Assembly) error { return w.decide(ctx, a, f.Property, &reached) })
		if err == nil {
			o = *reached.Load()
		} else if ctx.Err() == nil {
			why = err.Error()
		}
		return err
	}
	whole := func(ctx context.Context) error {
		result, err := searchFor(ctx, problem, f.Property)
		if err != nil {
			return err
		}
		if w.prover.Count(0, result.States); result.Violations == nil && result.Incomplete != "" {
			return vm.Limit(result.Incomplete)
		}
		o = Outcome{result, cmp.Or(why, "that was faster"), []proof.Claim{{Formula: f.Formula.String()}}}
		return nil
	}
	switch {
	case f.Formula.HasNext():
		why = "the formula has X"
	case w.Strategy == "monolithic":
		why = "the strategy is monolithic"
	case w.Strategy == "auto" && w.verdict.Search != nil && !w.Prove:
		why = "the search for safety could do that"
	}
	switch {
	case why != "":
		err = whole(ctx)
	case w.Strategy == "auto":
		err = inTurns(ctx, []func(context.Context) error{parts, whole})
	default:
		if err = parts(ctx); errors.As(err, new(vm.Limit)) && ctx.Err() == nil {
			err = whole(ctx)
		}
	}
	if errors.As(err, new(vm.Limit)) && why != "" && why != err.Error() {
		err = fmt.Errorf("%w in a search of the whole system, which is needed as %s", err, why)
	}
	return o, err
}

// searchFor is the plain search of a model for a formula.
func searchFor(ctx context.Context, problem Problem, p *ltl.Property) (*vm.Result, error) {
	opts := problem.Search
	opts.Temporal, opts.Listeners = p, vm.Unobserved(opts.Listeners)
	return vm.Search(ctx, problem.Model, opts)
}

// conjuncts returns formulas that together say what f does. Each needs only its own events.
func conjuncts(f *ltl.Formula) (all []*ltl.Formula) {
	switch f.Op {
	case ltl.OpAnd:
		return append(conjuncts(f.Left), conjuncts(f.Right)...)
	case ltl.OpAlways:
		for _, g := range conjuncts(f.Left) {
			all = append(all, ltl.Always(g))
		}
		return all
	}
	return []*ltl.Formula{f}
}

// decide proves or refutes a formula part by part. If it can do neither, the error is a [vm.Limit].
func (w *verifier) decide(ctx context.Context, a *assembly.Assembly, p *ltl.Property, reached *atomic.Pointer[Outcome]) error {
	for _, f := range conjuncts(p.Formula)[len(reached.Load().claims):] {
		before := reached.Load()
		o := &Outcome{Result: &vm.Result{Vacuous: before.Vacuous}, claims: before.claims}
		if err := w.decideConjunct(ctx, a, p, f, o); err != nil {
			return err
		}
		if reached.Store(o); o.Violations != nil {
			break
		}
	}
	return nil
}

// decideConjunct relies on no fairness at first, and then on that which each violation has lacked.
func (w *verifier) decideConjunct(ctx context.Context, a *assembly.Assembly, p *ltl.Property, f *ltl.Formula, o *Outcome) error {
	for claim := (proof.Claim{Formula: f.String()}); ; {
		s, err := w.problem().watch(ctx, a, p, f, claim.Fair)
		if err != nil {
			return err
		}
		whole, err := s.minimise(ctx, &claim)
		if w.prover.Count(0, s.largest.States); err != nil {
			return err
		}
		w.prover.Reduced("the system for "+claim.Formula, whole.LTS().States())
		holds, v, err := proof.Satisfies(ctx, whole.LTS(), s.property, w.Search)
		if err != nil {
			return err
		} else if holds {
			o.claims = append(o.claims, claim)
			return s.noteVacuous(ctx, whole.LTS(), w.Search, o.Result)
		}
		if v, err = s.refute(ctx, whole, v, w.Search, p); err != nil {
			return err
		}
		unfair := judgeLoop(v, p.Fairness)
		if unfair == nil {
			o.Violations, o.Vacuous = []*vm.Violation{v}, nil
			return nil
		}
		if slices.Contains(claim.Fair, unfair[0]) {
			return errNotShown
		}
		claim.Fair = append(claim.Fair, unfair[0])
	}
}

// A watched system is a model as a claim sees it.
type watched struct {
	*assembly.Watch
	minimisation minimisation
	property     *ltl.Property
	components   []proof.Component // one for each current piece
	largest      Size
}

// watch gives each part as its minimal graph over the labels that it shares, or that a conjunct of a
// property needs. Of the fairness of labels, the conjunct may rely on that of the given ones.
func (p Problem) watch(ctx context.Context, a *assembly.Assembly, of *ltl.Property, conjunct *ltl.Formula, fair []string) (s *watched, err error) {
	among := func(labels []string) []string {
		return slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return !slices.Contains(fair, label) })
	}
	own := &ltl.Property{Formula: conjunct, Initial: of.Initial, Fairness: ltl.Fairness{Weak: among(of.Weak), Strong: among(of.Strong), Choice: of.Choice}}
	s = &watched{}
	if s.Watch, err = a.Watch(ctx, own, p.Search.MaxStates); err != nil {
		return nil, err
	}
	s.property = s.Restate(conjunct)
	needed := s.Needed()
	p.Built = nil
	s.minimisation = p.minimisation(s.Assembly, lts.DivBranching, func(a *assembly.Action) string {
		if _, ok := slices.BinarySearch(needed, a.Name); ok {
			return a.Name
		}
		return vm.Tau
	}, &s.largest)
	if err := s.minimisation.ExploreAll(ctx); err != nil {
		return nil, err
	}
	s.components = componentsOf(s.Assembly, s.minimisation.Current)
	return s, nil
}

// minimise returns the whole, and gives a claim a premise for each group on the way.
func (s *watched) minimise(ctx context.Context, claim *proof.Claim) (*assembly.Piece, error) {
	r, names, premises := s.minimisation, map[*assembly.Piece]string{}, map[*assembly.Piece]int{}
	for i, piece := range r.Current {
		names[piece] = s.components[i].Name
	}
	claim.Premises = nil
	record := func(group []*assembly.Piece, piece *assembly.Piece) {
		l := piece.LTS()
		premise := proof.Premise{Guarantee: func() (*lts.LTS, error) { return l, nil }}
		for _, member := range group {
			if name, ok := names[member]; ok {
				premise.Components = append(premise.Components, name)
			} else {
				premise.Assumes = append(premise.Assumes, premises[member])
			}
		}
		premises[piece], claim.Premises = len(claim.Premises), append(claim.Premises, premise)
	}
	merge := r.Merge
	r.Merge = func(ctx context.Context, group []*assembly.Piece, show func(string) string, budget int) (*assembly.Piece, error) {
		piece, err := merge(ctx, group, show, budget)
		if err == nil {
			record(group, piece)
		}
		return piece, err
	}
	whole, err := Smart.apply(ctx, r)
	if err == nil && claim.Premises == nil {
		record(r.Current, whole)
	}
	return whole, err
}

// noteVacuous adds to a result the premises of the watched formula that are never true.
func (s *watched) noteVacuous(ctx context.Context, whole *lts.LTS, opts vm.Options, result *vm.Result) error {
	for _, premise := range s.Formula.Premises() {
		p := s.Restate(premise.Never)
		p.Choice = false
		if never, _, err := proof.Satisfies(ctx, whole, p, opts); err != nil {
			return err
		} else if never {
			result.Vacuous = append(result.Vacuous, premise.Formula)
		}
	}
	return nil
}

// recheckFormula checks what a proof claims of a formula. The result counts the states of the largest check.
func (p Problem) recheckFormula(ctx context.Context, claims []proof.Claim, property *ltl.Property) (Outcome, error) {
	if slices.ContainsFunc(claims, func(c proof.Claim) bool { return c.Premises == nil && c.Formula == property.Formula.String() }) {
		result, err := searchFor(ctx, p, property)
		switch {
		case err != nil:
		case result.Violations != nil:
			err = proof.Flaw("a search of the whole system finds a violation")
		case result.Incomplete != "":
			err = vm.Limit(result.Incomplete)
		}
		return Outcome{Result: result, Whole: "the proof has no premises for the formula"}, err
	}
	result := &vm.Result{}
	return Outcome{Result: result}, p.open(ctx, func(ctx context.Context, a *assembly.Assembly) error {
		for _, f := range conjuncts(property.Formula) {
			var err error = vm.Limit("the proof makes no claim; verify can add one")
			for _, claim := range claims { // two formulas can have one text, if their fluents differ
				if err != nil && claim.Premises != nil && claim.Formula == f.String() {
					err = p.recheckClaim(ctx, a, property, f, claim, result)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (p Problem) recheckClaim(ctx context.Context, a *assembly.Assembly, of *ltl.Property, conjunct *ltl.Formula, claim proof.Claim, result *vm.Result) error {
	s, err := p.watch(ctx, a, of, conjunct, claim.Fair)
	if err != nil {
		return err
	}
	whole, states, err := claim.Check(ctx, s.components, s.property, s.Needed(), p.Search)
	if result.States = max(result.States, states); err != nil {
		return err
	}
	return s.noteVacuous(ctx, whole, p.Search, result)
}
