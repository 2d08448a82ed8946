package compositional

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/assumptions/internal/strategy"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Verification asks whether an assertion, invariant or property of a model can fail.
type Verification struct {
	Model vm.Model
	// Strategy is auto, monolithic, weakest, reduce, lstar, agar, symmetric or separating.
	Strategy string
	// Search applies as in a [Problem], and so do its Workers and Progress.
	Search vm.Options
	// Formulas must hold too. Their type is not for users.
	Formulas []Formula
	// Prove asks for the proof.
	Prove bool
	// Round, if not nil, is called for each conjecture, and for each assumption that is computed.
	Round func(assumptions.Round)
}

// A Verdict is what a verification found. The model holds only if there is no Violation, and
// Incomplete is empty.
type Verdict struct {
	// Violation has been replayed on the model.
	Violation  *vm.Violation
	Incomplete string
	Proof      *proof.Proof
	// Strategy is the one that gave the answer.
	Strategy string
	// Queries counts the membership queries that no cache answered, and Largest the states of
	// the largest sub-check, even one that was given up.
	Queries, Largest int
	// Assumption is the first that the proof makes, if there is one for the whole and it is small.
	Assumption *lts.LTS
	// Vacuous says that no component has a way to fail.
	Vacuous bool
	// Search is the result of the plain search, if that gave the answer.
	Search *vm.Result
	// Outcomes has one for each of the Formulas that was decided. Only the last can be violated.
	Outcomes []Outcome
}

// rules are the strategies that prove each component by itself.
var rules = map[string]strategy.Rule{
	"weakest":    (*strategy.Prover).Weakest,
	"lstar":      (*strategy.Prover).Learn,
	"agar":       (*strategy.Prover).Refine,
	"symmetric":  (*strategy.Prover).Symmetric,
	"separating": (*strategy.Prover).Separate,
}

const (
	// quickSearch is how many states auto searches before it takes a model apart.
	quickSearch = 2000
	// firstTurn is how long auto searches a model with a large part before it tries to explore that.
	firstTurn = 1500 * time.Millisecond
	// headStart lets the fold win on small models, since its proof is of more use later.
	headStart = 30 * time.Millisecond
)

// A verifier is a verification under way.
type verifier struct {
	Verification
	prover  *strategy.Prover
	verdict Verdict
}

// Verify proves a model safe part by part, or finds a violation. Deadlock plays no part.
func Verify(ctx context.Context, v Verification) (*Verdict, error) {
	w, err := v.begin()
	if err != nil {
		return nil, err
	}
	return w.end(ctx, w.verify(ctx))
}

func (v Verification) begin() (*verifier, error) {
	if rules[v.Strategy] == nil && !slices.Contains([]string{"auto", "monolithic", "reduce"}, v.Strategy) {
		return nil, fmt.Errorf("there is no strategy %q", v.Strategy)
	}
	v.Search.Deadlock, v.Search.AllErrors = false, false
	prover := &strategy.Prover{Limit: v.Search.MaxStates, Workers: v.Search.Workers, Round: v.Round}
	return &verifier{Verification: v, prover: prover}, nil
}

func (w *verifier) end(ctx context.Context, err error) (*Verdict, error) {
	if errors.Is(err, lts.ErrLimit) {
		err = fmt.Errorf("%w in a sub-check", err)
	}
	if err == nil {
		err = w.formulas(ctx)
	}
	var verdict Verdict
	switch found := w.problem().searchWhole(ctx, err); {
	case found != nil:
		w.prover.Count(0, found.States)
		verdict = Verdict{Strategy: "monolithic", Search: found, Violation: found.Violations[0]}
	case errors.As(err, new(vm.Limit)):
		verdict.Incomplete = err.Error()
	case err != nil:
		return nil, err
	default:
		verdict = w.verdict
	}
	verdict.Queries, verdict.Largest = w.prover.Figures()
	return &verdict, nil
}

func (w *verifier) problem() Problem { return Problem{Model: w.Model, Search: w.Search} }

func (w *verifier) verify(ctx context.Context) (err error) {
	switch {
	case w.Strategy == "monolithic":
		err = w.search(ctx, 0)
	case w.Strategy == "auto" && !w.Prove:
		if err = w.search(ctx, quickSearch); errors.As(err, new(vm.Limit)) && ctx.Err() == nil {
			err = nil
		}
	}
	if err != nil || w.searched() {
		return err
	}
	return w.problem().open(ctx, w.byParts)
}

// searched reports whether the plain search has given all that is wanted.
func (w *verifier) searched() bool {
	return w.verdict.Search != nil && (!w.Prove || w.verdict.Violation != nil)
}

// search is the plain search of the model itself, for at most so many states if that is not 0.
func (w *verifier) search(ctx context.Context, most int) error {
	opts := w.Search
	if most > 0 && (opts.MaxStates == 0 || most < opts.MaxStates) {
		opts.MaxStates = most
	}
	result, err := vm.Search(ctx, w.Model, opts)
	if err != nil {
		return err
	}
	w.prover.Count(0, result.States)
	if result.Incomplete != "" {
		return vm.Limit(result.Incomplete)
	}
	w.verdict = Verdict{Strategy: "monolithic", Search: result}
	if len(result.Violations) > 0 {
		w.verdict.Violation = result.Violations[0]
	}
	return nil
}

func (w *verifier) byParts(ctx context.Context, a *assembly.Assembly) error {
	s, err := w.prepare(ctx, a)
	if err != nil || w.searched() {
		return err
	}
	answer := strategy.Answer{Proof: strategy.Whole(s.components)}
	if w.verdict.Search == nil {
		if answer, err = w.answer(ctx, s); err != nil {
			return err
		}
	}
	return w.conclude(ctx, s, answer)
}

// answer applies the strategy to the components.
func (w *verifier) answer(ctx context.Context, s *system) (answer strategy.Answer, err error) {
	w.verdict.Strategy = w.Strategy
	switch w.Strategy {
	case "auto":
		var delay time.Duration
		if w.Prove {
			delay = headStart
		}
		answer, w.verdict.Strategy, err = w.prover.Auto(ctx, s.components, delay)
		return answer, err
	case "monolithic":
		return w.prover.Monolithic(ctx, s.components, w.Search.Workers)
	case "reduce":
		return w.prover.Reduce(ctx, s.components)
	}
	return w.prover.Each(ctx, rules[w.Strategy], s.components)
}

// prepare takes the model apart. For auto, where a part is large, it takes turns at that and
// at the plain search, which may give the answer.
func (w *verifier) prepare(ctx context.Context, a *assembly.Assembly) (s *system, err error) {
	takeApart := func(ctx context.Context) error {
		s, err = w.problem().takeApart(ctx, a)
		w.prover.Count(0, s.largest.States)
		return err
	}
	if w.Strategy != "auto" || w.verdict.Search != nil || hasSmallParts(a) {
		return s, takeApart(ctx)
	}
	turns := []func(context.Context) error{func(ctx context.Context) error { return w.search(ctx, 0) }}
	if len(a.Pieces) > 1 {
		turns = append(turns, takeApart)
	}
	if err = inTurns(ctx, turns); err == nil && w.verdict.Search != nil && !w.searched() {
		err = takeApart(ctx)
	}
	return s, err
}

// inTurns gives each try a growing time, until one succeeds or all have reached another limit.
func inTurns(ctx context.Context, tries []func(context.Context) error) error {
	for turn := firstTurn; len(tries) > 1; turn *= 2 {
		timed, stop := context.WithTimeout(ctx, turn)
		try, err := tries[0], tries[0](timed)
		late := timed.Err() != nil
		stop()
		tries = tries[1:]
		if err == nil || ctx.Err() != nil || !late && !errors.As(err, new(vm.Limit)) {
			return err
		} else if late {
			tries = append(tries, try)
		}
	}
	return tries[0](ctx)
}

// conclude replays a counterexample, or keeps the proof.
func (w *verifier) conclude(ctx context.Context, s *system, answer strategy.Answer) (err error) {
	if answer.Proof == nil {
		if w.verdict.Violation, err = s.Confirm(ctx, s.pieces, answer.Trace); w.verdict.Violation == nil && err == nil {
			err = errNotShown
		}
		return err
	}
	w.verdict.Vacuous = !slices.ContainsFunc(s.components, func(c proof.Component) bool { return proof.Fallible(c.Graph) })
	if _, largest := w.prover.Figures(); largest <= smallPart && len(answer.Proof.Assumes) == 1 && answer.Proof.Assumes[0].Guarantee != nil {
		if w.verdict.Assumption, err = answer.Proof.Assumes[0].Guarantee(); err != nil {
			return err
		}
	}
	if w.Prove {
		w.verdict.Proof = &proof.Proof{Strategy: w.verdict.Strategy, Hashes: s.hashes(), Premises: answer.Proof.Flatten()}
	}
	return nil
}

// Recheck checks a proof against the model as it is now, premise by premise, and returns the
// most states that one had. The error is a [proof.Flaw] if the proof does not show it to hold.
func Recheck(ctx context.Context, model vm.Model, opts vm.Options, p *proof.Proof) (largest int, err error) {
	opts.Deadlock = false
	problem := Problem{Model: model, Search: opts}
	err = problem.open(ctx, func(ctx context.Context, a *assembly.Assembly) error {
		s, err := problem.takeApart(ctx, a)
		if err == nil {
			largest, err = proof.Check(ctx, p, s.components, opts)
		}
		return err
	})
	return largest, err
}

// RecheckFormulas checks what a proof that has passed [Recheck] claims of some formulas. A formula
// of which it claims nothing gives a [vm.Limit].
func RecheckFormulas(ctx context.Context, formulas []Formula, opts vm.Options, p *proof.Proof) (outcomes []Outcome, err error) {
	opts.Deadlock, opts.AllErrors = false, false
	for _, f := range formulas {
		o, err := Problem{Model: f.Model, Search: opts}.recheckFormula(ctx, p.Claims, f.Property)
		if err != nil {
			return nil, fmt.Errorf("for %s, %w", f.Title(), err)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}
