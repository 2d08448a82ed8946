package job

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/trace"
	"github.com/proviso-go/proviso/vm"
)

// This file has what verbs share to search a subject and to report what they find.

// MostNamed is how many names a warning or an explanation lists.
const MostNamed = 5

// Bounded adds sc.max_steps to the options. It is a depth limit within which
// every path counts, and only a breadth-first search gives that.
func (s *Subject) Bounded() vm.Options {
	opts := s.Options
	steps := s.Config.Int(config.MaxSteps)
	if steps == 0 {
		return opts
	}
	if opts.DepthFirst {
		s.Warn("sc.max_steps makes the search breadth-first, so that it misses no path within the bound")
	}
	opts.DepthFirst = false
	opts.MaxDepth = min(steps, cmp.Or(opts.MaxDepth, steps))
	return opts
}

// Violated reports violations, if there are any, and saves the first one's trace.
func (s *Subject) Violated(violations ...*vm.Violation) error {
	if len(violations) == 0 {
		return nil
	}
	first := s.Report.Violations == nil
	s.Report.Verdict = report.Violated
	choiceFile := s.Config.Path(config.ChoiceFile)
	var tracked []string
	for _, v := range violations {
		worded := report.NewViolation(v)
		if s.tracker != nil {
			s.tracker.ViolationFound(v)
			lines := s.tracker.Lines[len(s.tracker.Lines)-1]
			tracked = append(tracked, v.Error()+"\n"+strings.Join(lines, "\n")+"\n")
			if choiceFile == "" {
				worded.Choices = lines
			}
		}
		s.Report.Violations = append(s.Report.Violations, worded)
	}
	if tracked != nil {
		s.Write(config.ChoiceFile, s.Files[choiceFile]+strings.Join(tracked, "\n"))
	}
	path := s.Config.Path(config.SaveTrace)
	if !first || path == "" {
		return nil
	}
	text, err := trace.New(violations[0], s.Config, path).Text()
	s.Write(config.SaveTrace, text)
	return err
}

// Explain reports which fields and charts took the most values before a limit was hit.
func (s *Subject) Explain(p *vm.Profile) {
	if p == nil {
		return
	}
	e := &report.Explosion{Sample: p.Sample}
	counts := slices.SortedStableFunc(slices.Values(p.Values), func(a, b vm.ValueCount) int { return cmp.Compare(b.Count, a.Count) })
	for _, v := range counts {
		list, name := &e.Charts, v.Component
		if v.Field != "" {
			list, name = &e.Fields, s.NameOf(vm.Item{Component: v.Component, Name: v.Field})
		}
		if v.Count > 1 && len(*list) < MostNamed {
			*list = append(*list, report.ValueCount{Name: name, Values: v.Count})
		}
	}
	if e.Fields != nil || e.Charts != nil {
		s.Report.Explosion = e
	}
}

// Retrying does work on the model. If a call does not finish, as the guard of an event beside the
// path may not, it does the work again without that call, and then only a violation counts.
func (s *Subject) Retrying(work func() error) error {
	err := work()
	var u vm.Unfinished
	if !errors.As(err, &u) {
		return err
	}
	before := *s.Report
	failed := u.Retry(s.Model, s.Options, func(model vm.Model, opts vm.Options) error {
		s.Model, s.Options = model, opts
		*s.Report = before
		return work()
	})
	if failed == nil && s.Report.Verdict == report.Violated {
		s.Report.Reason = cmp.Or(s.Report.Reason, err.Error())
		return nil
	}
	*s.Report = before
	return err
}
