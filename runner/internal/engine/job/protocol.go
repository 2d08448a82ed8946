package job

import (
	"fmt"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// This file has what verbs share for a model with messages, constraints or symmetry.

// allowProtocol refuses a model that only a whole search can check, if the verb works part by part.
func (s *Subject) allowProtocol(net *vm.Network) error {
	s.WholeOnly, s.Symmetric = net.WholeOnly(), net.Symmetry != nil
	if s.WholeOnly != "" && s.verb.Claim == Properties && !s.verb.SearchesWhole {
		return fmt.Errorf("the model has %s, which %s cannot take; check can", s.WholeOnly, s.Config.Word(config.Shell))
	}
	if net.Sometimes != nil && s.verb.Claim != Properties {
		s.Omit(nil, "Sometimes is not checked")
	}
	if net.Mail != nil && net.Mail.Ordered && net.Mail.Duplicating && net.Mail.Boxes[0].Lose == "" {
		s.Warn("the network is Ordered and Duplicating but not Lossy, so the head of a queue stays for ever, and no later message is taken")
	}
	return nil
}

// Bound says on the verdict's line which constraints have cut a search or a path short.
func (j *Job) Bound(bounds ...string) {
	for _, bound := range bounds {
		j.Narrow("within %s", bound)
	}
}

// Unmet reports what was to hold sometimes, and never has. That is no defect of the model if only
// some of its runs were searched.
func (s *Subject) Unmet(unmet []*vm.Violation) {
	for _, v := range unmet {
		if s.restrictors != nil || s.Script != nil || s.Config.IsSet(config.EventList) {
			s.Omit(nil, v.Site+" is not met in these runs")
			continue
		}
		s.Report.Verdict, s.Report.Violations = report.Violated, append(s.Report.Violations, report.NewViolation(v))
	}
}

// mailLabels returns the labels that a name such as Prepare, lose or crash stands for: that of
// each chart which has one.
func (v *vocabulary) mailLabels(name string) (labels []string) {
	if v.first.Mail == nil {
		return nil
	}
	for _, event := range v.names {
		for _, box := range v.first.Mail.Boxes {
			if box.Has(func(own string) bool {
				return strings.HasSuffix(own, "."+name) && strings.HasSuffix("."+event, "."+own)
			}) {
				labels = append(labels, event)
				break
			}
		}
	}
	return labels
}
