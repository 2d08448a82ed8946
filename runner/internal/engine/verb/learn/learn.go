// Package learn has the verbs that work with assumptions: learn finds the interface of a model
// or a real object, or a timed assumption, and revalidate holds a changed component to that.
package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Verb is the entry of learn in the table of verbs.
var Verb = &job.Verb{
	Name: "learn", Operands: "MODEL|FILE.jpf",
	Summary: "Find the interface and the flight rules that keep a model safe",
	Example: "proviso learn examples/cev:Mission --alphabet lasJettison,lsamRendezvous --filter lsamRendezvous",
	Flags: slices.Concat(job.ModelFlags, job.SearchFlags, job.Shared("ltl labels"), []job.Flag{
		{Name: "alphabet", Key: config.Alphabet, Usage: "the `events` of the interface"},
		{Name: "output", Key: OutputFile, Usage: "write the interface to this `file`"},
		{Name: "rules", Key: RulesFile, Usage: "write the flight rules to this `file`, as a Markdown table"},
		{Name: "exact", Key: ExactRules, Usage: "also list the exact rules"},
		{Name: "method", Key: method, Usage: "find it by this `method`: lstar or direct"},
		{Name: "per-assertion", Key: perAssertion, Usage: "find a rule for each assertion"},
		{Name: "modal", Key: modal, Usage: "with clocks: work from an abstraction of the environment"},
		{Name: "rounds", Key: rounds, Usage: "refine that for at most this `number` of rounds"},
		componentFlag,
	}),
	Supports: supports | config.Temporal, Claim: job.StateSpace,
	Run: run,
}

const supports = config.Untimed | config.Depth | config.Clocks

// OutputFile names where the interface goes.
var OutputFile = config.NewOutput("assumption.outputFile", "Write the interface to this file, as FSP. A timed assumption is written as .tck.")

// The keys for how the command shows flight rules.
var (
	RulesFile  = config.NewOutput("assumption.rulesFile", "Write the flight rules to this file, as a Markdown table.", config.CommandOnly, config.NoClocks)
	ExactRules = config.NewSwitch("assumption.exactRules", "false", "Also list the exact rules, which hold even for sequences that the model cannot perform.", config.CommandOnly, config.NoClocks)
)

var (
	method       = config.NewChoice("assumption.method", []string{"lstar", "direct"}, "How to find the interface: lstar, which learns it, or direct, which builds it from the state space.")
	perAssertion = config.NewSwitch("assumption.perAssertion", "false", "Find a smallest set of events, and its rule, for each assertion.", config.NoClocks)
)

func isDirect(cfg *config.Config) bool { return cfg.Word(method) == "direct" }

func run(ctx context.Context, j *job.Job) error { return learn(ctx, j, learnTimed) }

// Interface does what learn does, for another verb that needs an interface. A model with clocks has none.
func Interface(ctx context.Context, j *job.Job) error {
	if err := j.Supporting(supports); err != nil {
		return err
	}
	return learn(ctx, j, func(context.Context, *job.Subject) error {
		return errors.New("a model with clocks has no interface")
	})
}

func learn(ctx context.Context, j *job.Job, withClocks func(context.Context, *job.Subject) error) error {
	m, err := j.GoModel(ctx)
	if err != nil {
		return err
	}
	if m != nil && m.Object != nil {
		omitDeadlock(j)
		return learnObject(ctx, j, m)
	}
	s, err := j.Load(ctx, job.Loading{Open: true, ListAssertions: j.Config.Bool(perAssertion)})
	if err != nil {
		return err
	}
	if !j.Config.IsSet(config.LTL) {
		s.OmitFormulas()
		if err := j.Config.Refuse("learn without the key ltl", config.Temporal); err != nil {
			return err
		}
	}
	if s.HasClocks {
		return withClocks(ctx, s)
	}
	omitDeadlock(j)
	return learnInterface(ctx, s)
}

// omitDeadlock tells whoever has asked for it that deadlock plays no part in an interface.
func omitDeadlock(j *job.Job) {
	if j.AsksForDeadlock() {
		j.OmitDeadlock()
	}
}

func learnInterface(ctx context.Context, s *job.Subject) error {
	alphabet, err := s.Resolve(config.Alphabet)
	if err != nil {
		return err
	}
	last := &lastProfile{}
	s.Listen(last)
	p := assumptions.Problem{Model: s.Model, Search: s.Bounded(), Direct: isDirect(s.Config), Round: logConjecture(s.Job)}
	if len(alphabet) > 0 {
		p.Alphabet = alphabet
	}
	if s.Config.Bool(perAssertion) {
		err = learnEach(ctx, s, p)
	} else {
		err = learnWhole(ctx, s, p)
	}
	if cut := (*assumptions.IncompleteError)(nil); errors.As(err, &cut) {
		s.Report.Verdict, s.Report.Reason = report.Incomplete, cut.Reason
		s.Explain(last.Profile)
		count(s.Job, cut.States, cut.Transitions, cut.Queries)
	} else if err != nil {
		return err
	}
	return s.CheckMonitors()
}

func logConjecture(j *job.Job) func(assumptions.Round) {
	return func(r assumptions.Round) {
		states, queries := report.Count(r.States, "state"), report.Count(r.Queries, "query")
		j.Progress(fmt.Sprintf("learning: a conjecture of %s, %s", states, queries))
		j.Log("learn", job.Info, "a conjecture of %s is %s, after %s", states, r.What, queries)
	}
}

// lastProfile keeps what a search that hit a limit knows of its states.
type lastProfile struct{ *vm.Profile }

func (l *lastProfile) SearchFinished(r *vm.Result) { l.Profile = r.Profile }

func count(j *job.Job, states, transitions, queries int) {
	j.Report.Counts = &report.Counts{States: states, Transitions: transitions}
	if !isDirect(j.Config) {
		j.Report.Queries = &queries
	}
}

// found reports an interface, and has it written.
func found(j *job.Job, i *assumptions.Interface) {
	j.Report.Verdict = report.Holds
	j.Report.Assumption = wordInterface(i)
	j.Write(OutputFile, j.Report.Assumption.FSP)
}

func learnWhole(ctx context.Context, s *job.Subject, p assumptions.Problem) error {
	i, err := assumptions.Learn(ctx, p)
	if err != nil {
		return err
	}
	count(s.Job, i.States, i.Transitions, i.Queries)
	if i.Automaton == nil {
		s.Report.Reason = "no environment can make the model safe"
		return s.Violated(i.Violation)
	}
	found(s.Job, i)
	if !s.Config.IsSet(config.LTL) {
		return nil
	}
	return learnLiveness(ctx, s, p, i.Automaton)
}

// learnLiveness adds to an interface what the environment must eventually do, for the formula of the key.
func learnLiveness(ctx context.Context, s *job.Subject, p assumptions.Problem, safe *lts.LTS) error {
	formulas, err := s.Formulas(ctx)
	if err != nil {
		return err
	}
	f := formulas[0]
	if len(formulas) > 1 {
		return s.Config.Errorf(config.LTL, "several formulas have the name %s; keep them apart with Prefix, or rename one", f.Name)
	}
	if err := s.CheckFairRun(ctx, f, nil); err != nil {
		return err
	}
	s.Progress("learning the liveness that " + f.Name + " needs")
	p.Model = f.Model
	live, err := assumptions.LearnLiveness(ctx, p, safe, &f.Property)
	if err != nil {
		return err
	}
	worded := &report.Liveness{Formula: f.Name, Rules: []report.LiveRule{}}
	s.Report.Assumption.Liveness = worded
	for _, rule := range live.Rules {
		worded.Rules = append(worded.Rules, report.LiveRule{Text: rule.Text, Formula: rule.Formula.String(), Prevents: withoutSteps(rule.Violation)})
	}
	if live.Unexcluded != nil {
		v := withoutSteps(live.Unexcluded)
		worded.Unexcluded = &v
		s.Report.Verdict, s.Report.Reason = report.Incomplete, "no liveness rules were found that make "+f.Name+" hold"
	}
	s.OmitUnfair(live.Fairness)
	s.OmitVacuous(f, live.Vacuous)
	return nil
}

func withoutSteps(v *vm.Violation) report.Violation {
	worded := report.NewViolation(v)
	worded.Steps = nil
	return worded
}

// learnEach reports the whole interface, and then one for each assertion.
func learnEach(ctx context.Context, s *job.Subject, p assumptions.Problem) error {
	breakdown, err := assumptions.PerAssertion(ctx, p)
	if err != nil {
		return err
	}
	p.Search.Listeners = vm.Unobserved(p.Search.Listeners)
	if err := learnWhole(ctx, s, p); err != nil {
		return err
	}
	for _, a := range breakdown.Assertions {
		worded := report.Assertion{Kind: a.Kind, Message: a.Message, Place: a.Place}
		switch {
		case a.Interface == nil:
		case a.Interface.Automaton == nil:
			v := report.NewViolation(a.Interface.Violation)
			worded.Violation = &v
		default:
			worded.Assumption, worded.Smallest = wordInterface(a.Interface), a.Smallest
		}
		s.Report.Assertions = append(s.Report.Assertions, worded)
	}
	if s.Report.Queries != nil {
		*s.Report.Queries += breakdown.Queries
	}
	return nil
}

func wordInterface(i *assumptions.Interface) *report.Assumption {
	a := &report.Assumption{
		States:   i.Automaton.States(),
		Alphabet: append([]string{}, i.Automaton.Alphabet()...),
		RuleSet:  *wordRules(&i.Rules),
		Advice:   report.NewAdvice(i.Lead()),
		FSP:      fsp.FormatInterface(i.Automaton, i.Performable),
	}
	if i.Practical != nil {
		a.Practical = wordRules(i.Practical)
	}
	return a
}

func wordRules(set *assumptions.RuleSet) *report.RuleSet {
	worded := &report.RuleSet{Rules: []string{}, Complete: set.Complete, Summary: set.Summary}
	for _, rule := range set.List {
		worded.Rules = append(worded.Rules, rule.Text)
		worded.Prevents = append(worded.Prevents, withoutSteps(rule.Violation))
	}
	return worded
}
