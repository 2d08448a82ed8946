package job

import (
	"context"
	"fmt"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/model/gofunc"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// This file keeps "holds" from saying more than was checked.

// review is given the error of a verb. It takes back a verdict of "holds" if the audit is
// incomplete, the check was vacuous, or something that the model declares was passed over.
// A violation stands.
func (s *Subject) review(ctx context.Context, err error) error {
	claim := s.verb.Claim
	if claim == Properties || claim == StateSpace {
		searched := err == nil
		err = s.Audited(err)
		if searched {
			s.narrowToEvents()
		}
	}
	if err != nil || claim == NoClaim || s.Report.Verdict != report.Holds {
		return err
	}
	r := s.Report
	if err = s.checkVacuity(ctx); err != nil {
		r.Assumption, r.Assertions, r.Property = nil, nil, ""
		s.dropOutputs()
	} else if claim == Properties {
		err = s.checkDeclared(ctx)
	}
	if s.unoffered != nil {
		s.Omit(nil, "no Param offers "+report.Abridge(s.unoffered, MostNamed))
	}
	switch {
	case r.Compatibility == "":
	case err != nil:
		r.Compatibility = report.Incomplete
	default:
		r.Compatibility = r.Verdict
	}
	return err
}

// narrowToEvents names the methods that are no events, if the model is a real object.
func (s *Subject) narrowToEvents() {
	if s.Target.Object == nil {
		return
	}
	if o, err := s.Target.Object(); err == nil { // the search has made many
		s.NarrowWithout(gofunc.Uncalled(o))
	}
}

// checkDeclared makes the checks that the model declares, and that the verb has not made.
// For formulas it can only return a [vm.Limit].
func (s *Subject) checkDeclared(ctx context.Context) error {
	if err := s.checkDeclaredProgress(ctx); err != nil {
		return err
	}
	if s.Report.Verdict != report.Holds {
		s.Report.Reason, s.Proof = "", nil
		return nil
	}
	if due := s.formulas.due; due != nil {
		if s.Config.Bool(config.Formulas) {
			return vm.Limit(fmt.Sprintf("no violation was found, but Proviso cannot check the temporal %s; to do without, set search.formulas=false", wordFormulas(due)))
		}
		s.Omit(config.Formulas, "without the "+wordFormulas(due))
	}
	if s.formulas.foreign != nil {
		s.Omit(nil, "the model lacks events of the "+wordFormulas(s.formulas.foreign))
	}
	return nil
}

// Formulas are those that some files declare: the ones that are due for a system, and the
// ones that are meant for other processes.
type Formulas struct {
	due, foreign []model.Formula
	seen         map[model.Formula]bool // several parts may come from one file
}

// Add takes the formulas of a model, which is part of a system that has some labels.
func (f *Formulas) Add(m *model.Model, has func(label string) bool) {
	if m.Formulas == nil {
		return
	}
	if f.seen == nil {
		f.seen = map[model.Formula]bool{}
	}
	unseen := func(formulas []model.Formula) (found []model.Formula) {
		for _, formula := range formulas {
			if !f.seen[formula] {
				f.seen[formula] = true
				found = append(found, formula)
			}
		}
		return found
	}
	due, foreign := m.Formulas(has)
	f.due = append(f.due, unseen(due)...)
	f.foreign = append(f.foreign, unseen(foreign)...)
}

// Omit says on a job's verdict line that the formulas which are due have played no part.
func (f *Formulas) Omit(j *Job) {
	if f.due != nil {
		j.Omit(nil, "without the "+wordFormulas(f.due))
	}
}

// OmitFormulas is for a verb whose "holds" might seem to cover the model's formulas.
func (s *Subject) OmitFormulas() { s.formulas.Omit(s.Job) }

func wordFormulas(formulas []model.Formula) string {
	if len(formulas) == 1 {
		return fmt.Sprintf("formula %s (%s)", formulas[0].Name, formulas[0].Place)
	}
	var names []string
	for _, f := range formulas {
		names = append(names, f.Name)
	}
	return "formulas " + report.Abridge(names, MostNamed)
}
