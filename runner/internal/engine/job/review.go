package job

import (
	"context"

	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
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
	if s.Report.Formulas != nil && s.scriptGaps() != nil {
		s.Report.DoubtFormulas()
	}
	if err != nil || claim == NoClaim || s.Report.Verdict != report.Holds {
		return err
	}
	r := s.Report
	if err = s.checkVacuity(ctx); err != nil {
		r.Assumption, r.Assertions, r.Property = nil, nil, ""
		r.DoubtFormulas()
		s.dropOutputs()
	} else if claim == Properties {
		err = s.checkDeclared(ctx)
	} else if s.omitsFormulas {
		var due []model.Formula
		due, _, err = s.passedOver(ctx)
		s.OmitDeclared(due)
	}
	for _, caveat := range s.caveats {
		s.Omit(nil, caveat)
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
		s.NarrowWithout(o.Uncalled())
	}
}

// checkDeclared makes the checks that the model declares, and that the verb has not made.
func (s *Subject) checkDeclared(ctx context.Context) error {
	if err := s.checkDeclaredProgress(ctx); err != nil {
		return err
	}
	if s.Report.Verdict != report.Holds {
		s.Report.Reason, s.Proof = "", nil
		return nil
	}
	return s.reviewFormulas(ctx)
}
