package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
)

// passedOver returns the declared formulas that are due and have not been taken, and those that are
// meant for another target.
func (s *Subject) passedOver(ctx context.Context) (due, foreign []model.Formula, err error) {
	if !s.mayDeclare() || s.formulasTaken && s.Config.IsSet(config.LTL) {
		return nil, nil, nil
	}
	t, err := s.temporal(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, d := range t.declared {
		switch {
		case d.Foreign:
			foreign = append(foreign, d.Formula)
			s.warnOfLack(d, d.Homeless, "is left out, since no process has")
		case d.Uncomposed || !s.formulasTaken || !s.Config.Bool(config.Formulas):
			due = append(due, d.Formula)
		}
	}
	return due, foreign, nil
}

// warnOfLack tells of events that may be misspelt.
func (s *Subject) warnOfLack(d declared, events []string, effect string) {
	if events = slices.Compact(slices.Sorted(slices.Values(events))); events != nil {
		s.Warn("%s: %s %s %s%s", cmp.Or(d.Place, config.LTL.Name), d.Name, effect, report.Abridge(events, MostNamed), suggest.Hint(events[0], d.words.names))
	}
}

// reviewFormulas keeps "holds" from covering a formula that was not checked.
func (s *Subject) reviewFormulas(ctx context.Context) error {
	due, foreign, err := s.passedOver(ctx)
	switch {
	case err != nil:
		return err
	case s.Config.IsSet(config.LTL) && !s.formulasTaken:
		return vm.Limit("no violation was found, but the formula of the key ltl was not checked")
	case due != nil && s.Config.Bool(config.Formulas) && due[0].Uncomposed:
		return vm.Limit(fmt.Sprintf("no violation was found, but ltl_property %s (%s) is part of no composite; compose it with the target, or set search.formulas=false", due[0].Name, due[0].Place))
	case due != nil && s.Config.Bool(config.Formulas):
		return vm.Limit(fmt.Sprintf("no violation was found, but %s cannot check the temporal %s; to do without, set search.formulas=false", s.Config.Word(config.Shell), wordFormulas(due)))
	case due != nil:
		s.Omit(config.Formulas, "without the "+wordFormulas(due))
	}
	var lacking, uncomposed []model.Formula
	for _, f := range foreign {
		if f.Uncomposed {
			uncomposed = append(uncomposed, f)
		} else {
			lacking = append(lacking, f)
		}
	}
	if lacking != nil {
		s.Omit(nil, "the model lacks events of the "+wordFormulas(lacking))
	}
	if uncomposed != nil {
		s.Omit(nil, "the target does not compose the "+wordFormulas(uncomposed))
	}
	return nil
}

// OmitFormulas is for a verb whose "holds" might seem to cover the model's formulas.
func (s *Subject) OmitFormulas() { s.omitsFormulas = true }

// Declared names the formulas of a model that is no subject, whatever it may be composed with.
func Declared(ctx context.Context, m *model.Model) (all []model.Formula) {
	if m.Logic != nil {
		return m.Logic.Declared(ctx, func(name string) (*ltl.Atom, error) { return ltl.Event(name).Atom, nil })
	}
	if m.Charts == nil {
		return nil
	}
	net, err := Network(m, statechart.Options{})()
	if err != nil { // whoever uses the model meets it again
		return nil
	}
	for _, d := range net.Declarations {
		for _, f := range d.Formulas {
			all = append(all, model.Formula{Name: f.Name, Place: f.Place})
		}
	}
	return all
}

// OmitDeclared says on the verdict's line that some formulas have played no part.
func (j *Job) OmitDeclared(formulas []model.Formula) {
	if formulas != nil {
		j.Omit(nil, "without the "+wordFormulas(formulas))
	}
}

// Judged reports the result of a search for one formula. The verdict can only get worse by it.
func (s *Subject) Judged(ctx context.Context, f Formula, result *vm.Result) error {
	// A finite violation stands whatever is fair.
	if result.Incomplete == "" && !slices.ContainsFunc(result.Violations, func(v *vm.Violation) bool { return v.Loop == 0 && !v.Ends }) {
		if err := s.CheckFairRun(ctx, f, result.Bounds); errors.As(err, new(vm.Limit)) {
			result = &vm.Result{Incomplete: err.Error()}
		} else if err != nil {
			return err
		}
	}
	r, verdict := s.Report, report.Holds
	switch {
	case slices.ContainsFunc(result.Violations, func(v *vm.Violation) bool { return v.Kind == vm.Temporal }):
		verdict = report.Violated
	case result.Violations != nil || result.Incomplete != "":
		verdict = report.Incomplete
	}
	r.Formulas = append(r.Formulas, report.Formula{Name: f.Name, Verdict: verdict})
	if result.Incomplete != "" && r.Verdict == report.Holds {
		r.Verdict, r.Reason = report.Incomplete, result.Incomplete
	}
	s.OmitVacuous(f, result.Vacuous)
	s.OmitUnfair(f.Fairness)
	for _, v := range result.Violations {
		f.Word(v)
		if slices.ContainsFunc(r.Violations, func(w report.Violation) bool { return w.Kind == v.Kind && w.Message == v.Message && w.Place == v.Place }) {
			continue
		}
		if err := s.Violated(v); err != nil {
			return err
		}
	}
	return nil
}

// Word notes in a violation that the search for this formula has found it, and puts it into words.
func (f Formula) Word(v *vm.Violation) {
	if v.Kind == vm.Temporal || f.Reveals || v.Kind == vm.Panic { // only its model or its conditions may lead there
		v.Formula = f.Name
	}
	if v.Kind == vm.Temporal && f.Words != "" {
		v.Message = f.Name + ": " + f.Words
	}
}

// OmitVacuous says on the verdict's line which premises of a formula are never true.
func (s *Subject) OmitVacuous(f Formula, premises []*ltl.Formula) {
	for _, premise := range premises {
		text := fmt.Sprintf("the premise %s of %s", premise, f.Name)
		if _, inWords := s.first.Conditions[premise.String()]; inWords {
			text = premise.String()
		}
		s.Omit(nil, text+" is never true")
	}
}

// OmitUnfair says on the verdict's line which runs a formula has left out.
func (s *Subject) OmitUnfair(f ltl.Fairness) {
	if len(f.Weak) > 0 {
		s.Omit(config.FairWeak, "with weak fairness for "+report.Abridge(f.Weak, MostNamed))
	}
	if len(f.Strong) > 0 {
		s.Omit(config.FairStrong, "with strong fairness for "+report.Abridge(f.Strong, MostNamed))
	}
	if f.Choice {
		s.Omit(config.FairChoice, "with fair choice")
	}
}

func wordFormulas(formulas []model.Formula) string {
	if len(formulas) == 1 {
		return fmt.Sprintf("formula %s (%s)", formulas[0].Name, formulas[0].Place)
	}
	var names []string
	for _, f := range formulas {
		names = append(names, f.Name)
	}
	return wordNames(names)
}

func wordNames(names []string) string {
	return strings.TrimPrefix(report.Count(len(names), "formula"), report.Number(len(names))+" ") + " " + report.Abridge(names, MostNamed)
}
