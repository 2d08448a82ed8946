package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

const hopeless = "no environment can make the model safe"

func (j *job) learn(ctx context.Context) error {
	alphabet, err := j.resolve("assumption.alphabet")
	if err != nil {
		return err
	}
	if err := j.refuse("sc.script", "sc.events", "sc.required", "sc.always", "sc.no_active", "search.progress", "search.livelock", "progress.events"); err != nil {
		return err
	}
	finish := &lastResult{}
	j.listen(finish)
	p := assumptions.Problem{
		Model:  j.model,
		Search: j.searchOptions(),
		Direct: j.cfg.Get("assumption.method") == "direct",
		Round:  j.conjectured,
	}
	if len(alphabet) > 0 {
		p.Alphabet = alphabet
	}
	if j.cfg.Bool("assumption.perAssertion") {
		err = j.learnEach(ctx, p)
	} else {
		err = j.learnWhole(ctx, p)
	}
	if cut := (*assumptions.IncompleteError)(nil); errors.As(err, &cut) {
		j.report.Verdict, j.report.Reason = report.Incomplete, cut.Reason
		j.report.Explosion = j.explosion(finish.spread)
		j.count(cut.States, cut.Transitions, cut.Queries)
	} else if err != nil {
		return err
	}
	return j.checkMonitors()
}

func (j *job) conjectured(r assumptions.Round) {
	j.progress(fmt.Sprintf("learning: a conjecture of %s, %s", report.Count(r.States, "state"), report.Count(r.Queries, "query")))
	j.log(learnLogger, Info, "a conjecture of %s is %s, after %s", report.Count(r.States, "state"), r.Outcome, report.Count(r.Queries, "query"))
}

// lastResult keeps what a search that hit a limit knows of its states.
type lastResult struct{ spread *vm.Spread }

func (l *lastResult) SearchFinished(r *vm.Result) { l.spread = r.Spread }

func (j *job) count(states, transitions, queries int) {
	j.report.Counts = &report.Counts{States: states, Transitions: transitions}
	if j.cfg.Get("assumption.method") != "direct" {
		j.report.Queries = &queries
	}
}

func (j *job) learnWhole(ctx context.Context, p assumptions.Problem) error {
	found, err := assumptions.Learn(ctx, p)
	if err != nil {
		return err
	}
	j.count(found.States, found.Transitions, found.Queries)
	if found.Automaton == nil {
		j.report.Reason = hopeless
		return j.violated(found.Violation)
	}
	j.report.Verdict, j.report.Assumption = report.Holds, wordInterface(found)
	j.write("assumption.outputFile", j.report.Assumption.FSP)
	return nil
}

// learnEach reports the whole interface, and then one for each assertion.
func (j *job) learnEach(ctx context.Context, p assumptions.Problem) error {
	breakdown, err := assumptions.PerAssertion(ctx, p)
	if err != nil {
		return err
	}
	p.Search.Listeners = vm.Unobserved(p.Search.Listeners)
	if err := j.learnWhole(ctx, p); err != nil {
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
		j.report.Assertions = append(j.report.Assertions, worded)
	}
	if j.report.Queries != nil {
		*j.report.Queries += breakdown.Queries
	}
	return nil
}

func wordInterface(found *assumptions.Interface) *report.Assumption {
	a := &report.Assumption{
		States:   found.Automaton.States(),
		Alphabet: append([]string{}, found.Automaton.Alphabet()...),
		RuleSet:  *wordRules(&found.Rules),
		FSP:      fsp.FormatInterface(found.Automaton, found.Performable),
	}
	if found.Practical != nil {
		a.Practical = wordRules(found.Practical)
	}
	return a
}

func wordRules(set *assumptions.RuleSet) *report.RuleSet {
	worded := &report.RuleSet{Rules: []string{}, Complete: set.Complete, Summary: set.Summary}
	for _, rule := range set.List {
		v := report.NewViolation(rule.Violation)
		v.Steps = nil
		worded.Rules, worded.Prevents = append(worded.Rules, rule.Text), append(worded.Prevents, v)
	}
	return worded
}
