package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// This file has the checks that need a graph, which may be built part by part.

// WholeSearch is what only a search of the whole system can do.
const WholeSearch = config.Paths | config.Depth | config.Coverage

// Problem returns the model as compose.strategy wants it taken apart.
func (s *Subject) Problem() (compositional.Problem, error) {
	p := s.ProblemBy(compositional.Strategy(s.Config.Word(config.Composition)))
	if p.Strategy == compositional.Whole {
		return p, nil
	}
	s.WarnOfObservers()
	return p, s.Config.Refuse("a job with "+config.Composition.Name, WholeSearch)
}

// ProblemBy returns the model, to be taken apart by a strategy.
func (s *Subject) ProblemBy(strategy compositional.Strategy) compositional.Problem {
	p := compositional.Problem{Model: s.Model, Strategy: strategy, Search: s.Options}
	p.Built = func(name string, product, minimal compositional.Size) {
		line := fmt.Sprintf("%s: %s, reduced to %s", name, report.Count(product.States, "state"), report.Number(minimal.States))
		s.Progress(line)
		s.Log("compose", Info, "%s", line)
	}
	return p
}

// WarnOfObservers is for jobs that may do without a search of the model itself.
func (s *Subject) WarnOfObservers() {
	for _, l := range s.Options.Listeners {
		if observes(l) && !isStepLog(l) {
			s.Warn("the observer %T hears only a search of the whole system, and not work that is done part by part", l)
		}
	}
}

// Found reports what the check of a problem has found.
func (s *Subject) Found(p compositional.Problem, f *compositional.Finding) error {
	if p.Strategy != compositional.Whole {
		s.Report.PeakStates = max(s.Report.PeakStates, f.Largest.States)
	}
	if err := s.CheckMonitors(); err != nil || f.Violation == nil {
		return err
	}
	return s.Violated(f.Violation)
}

// CheckProgress checks the subject's goals.
func (s *Subject) CheckProgress(ctx context.Context, p compositional.Problem) error {
	s.Progress("checking progress")
	s.progressChecked = true
	f, err := compositional.Progress(ctx, p, s.Goals)
	if err != nil {
		return err
	}
	return s.Found(p, f)
}

// checkDeclaredProgress checks the progress properties of a model that has passed all else.
// Where that cannot be done it returns a [vm.Limit], and no error, since no key has asked for it.
func (s *Subject) checkDeclaredProgress(ctx context.Context) error {
	if s.Goals == nil || s.progressChecked {
		return nil
	}
	if s.Config.IsSet(config.CheckProgress) && !s.Config.Bool(config.CheckProgress) {
		s.Omit(config.CheckProgress, "progress is not checked")
		return nil
	}
	var obstacle string
	switch scripted := s.Config.Needing(config.Paths); {
	case len(s.Abstractions) > 0:
		obstacle = "a function as a component"
	case s.HasClocks:
		obstacle = "clocks"
	case scripted != nil:
		obstacle = scripted[0].Entry().Name
	}
	if obstacle != "" {
		return vm.Limit(fmt.Sprintf("no violation was found, but the progress properties cannot be checked with %s; to do without, set search.progress=false", obstacle))
	}
	strategy := compositional.Smart // the whole may be far too large
	if s.verb.SearchesWhole {
		strategy = compositional.Strategy(s.Config.Word(config.Composition))
	}
	p := s.ProblemBy(strategy)
	p.Search.MaxDepth = 0 // it has cut nothing, or the model would not have passed
	err := s.CheckProgress(ctx, p)
	if errors.As(err, new(vm.Limit)) {
		return fmt.Errorf("%w, while checking progress; to do without, set search.progress=false", err)
	}
	return err
}
