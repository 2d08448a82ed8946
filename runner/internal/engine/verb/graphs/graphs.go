// Package graphs has the verbs that work on a model's whole state space: export, reduce and compare.
package graphs

import (
	"context"
	"errors"
	"slices"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Export is the entry of export in the table of verbs.
var Export = &job.Verb{
	Name: "export", Operands: "MODEL|FILE.jpf",
	Summary:  "Write the state space of a model as .aut or FSP",
	Example:  "proviso export examples/twophase:Commit --args 3 --output commit.aut",
	Flags:    slices.Concat(job.ModelFlags, job.SearchFlags, []job.Flag{outputFlag}),
	Supports: supports, Claim: job.StateSpace,
	Run: export,
}

// Reduce is the entry of reduce in the table of verbs.
var Reduce = &job.Verb{
	Name: "reduce", Operands: "MODEL|FILE.jpf",
	Summary:  "Find the smallest graph that is equivalent to a model",
	Example:  "proviso reduce commit.aut --equivalence branching --output small.aut",
	Flags:    slices.Concat(job.ModelFlags, job.SearchFlags, job.Shared("strategy"), []job.Flag{equivalenceFlag, outputFlag}),
	Supports: supports, Claim: job.StateSpace,
	Run: reduce,
}

const supports = config.Untimed | config.Paths | config.Depth

var (
	equivalence = config.NewChoice("equivalence", []string{"strong", "branching", "divbranching", "weak", "trace", "weaktrace"}, "What reduce keeps, and compare asks for: strong, branching, divbranching, weak, trace or weaktrace.", config.Scope)

	equivalenceFlag = job.Flag{Name: "equivalence", Key: equivalence, Usage: "use this `relation`: strong, branching, divbranching, weak, trace or weaktrace"}
	outputFlag      = job.Flag{Name: "output", Key: config.Output, Usage: "write the graph to this `file`: " + job.GraphExtensions()}
)

func relation(cfg *config.Config) lts.Equivalence {
	by, _ := lts.ParseEquivalence(cfg.Word(equivalence)) // the key takes no other
	return by
}

// StateSpace returns that of a subject, or a [vm.Limit].
func StateSpace(ctx context.Context, s *job.Subject) (*lts.LTS, error) {
	if l := s.Graph(); l != nil {
		return l, nil
	}
	opts := s.Bounded()
	opts.Deadlock = true // which tells the states that rest
	space, err := lts.Generate(ctx, s.Model, opts)
	if err != nil {
		return nil, err
	}
	if space.LTS == nil {
		s.Explain(space.Result.Profile)
		return nil, vm.Limit(space.Result.Incomplete)
	}
	return space.LTS, s.CheckMonitors()
}

// load checks the name of the output first, so that no work is lost to a wrong one.
func load(ctx context.Context, j *job.Job) (*job.Subject, error) {
	if path := j.Config.Path(config.Output); path != "" && job.FormatOf(path).Write == nil {
		return nil, j.Config.Errorf(config.Output, "%s must end in %s", path, job.GraphExtensions())
	}
	s, err := j.Load(ctx, job.Loading{})
	if err != nil {
		return nil, err
	}
	s.OmitFormulas()
	return s, nil
}

func export(ctx context.Context, j *job.Job) error {
	if !j.Config.IsSet(config.Output) {
		return errors.New("export needs a file to write; name one with --output FILE.aut or FILE.lts")
	}
	return generate(ctx, j)
}

// generate makes the model's state space the result.
func generate(ctx context.Context, j *job.Job) error {
	s, err := load(ctx, j)
	if err != nil {
		return err
	}
	l, err := StateSpace(ctx, s)
	if err != nil {
		return err
	}
	deliver(s, l)
	return nil
}

func reduce(ctx context.Context, j *job.Job) error {
	s, err := load(ctx, j)
	if err != nil {
		return err
	}
	by := relation(s.Config)
	l, largest, err := equivalentGraph(ctx, s, by)
	if err != nil {
		return err
	}
	// The equivalences know no END, but in FSP its loss would read as a deadlock.
	if !job.FormatOf(s.Config.Path(config.Output)).Rests {
		l = l.WithoutRests()
	}
	s.Progress("minimising " + report.Count(l.States(), "state"))
	if l, _, err = lts.Reduce(ctx, l, by, s.Options.MaxStates); err != nil {
		return err
	}
	s.Report.PeakStates = max(largest, l.States())
	deliver(s, l)
	return nil
}

// equivalentGraph returns a graph that is equivalent to the model, and the most states on the way.
func equivalentGraph(ctx context.Context, s *job.Subject, by lts.Equivalence) (*lts.LTS, int, error) {
	p, err := s.Problem()
	if err != nil {
		return nil, 0, err
	}
	if p.Strategy == compositional.Whole {
		l, err := StateSpace(ctx, s)
		if err != nil {
			return nil, 0, err
		}
		return l, l.States(), nil
	}
	b, err := compositional.Reduce(ctx, p, by)
	if err != nil {
		return nil, 0, err
	}
	return b.LTS, b.Largest.States, s.CheckMonitors()
}

// deliver makes a graph the result.
func deliver(s *job.Subject, l *lts.LTS) {
	s.Report.Verdict = report.Holds
	s.Report.Counts = &report.Counts{States: l.States(), Transitions: l.Transitions()}
	path := s.Config.Path(config.Output)
	s.Graphs[path] = l
	if source, _ := s.Config.Model(config.Target); fsp.FileFormat.Matches(source) && fsp.FileFormat.Matches(path) && fsp.HasMark(s.Inputs[source]) {
		s.Narrow("without the comment that monitors enforce, so monitor %s itself", source)
	}
	fails, rests := false, false
	for state := range int32(l.States()) {
		fails = fails || slices.ContainsFunc(l.Edges(state), func(e lts.Edge) bool { return e.To == lts.Error })
		rests = rests || l.Rests(state) && len(l.Edges(state)) == 0
	}
	if fails {
		s.Warn("the model can fail; such steps lead to an error state, which is not counted, and check shows the way there")
	}
	if free := slices.DeleteFunc(slices.Clone(s.Labels), s.IsOwn); len(free) > 0 && path != "" {
		s.Warn("the graph has steps on %s, which only properties or assumptions have; they can hide a deadlock in it", report.Abridge(free, job.MostNamed))
	}
	if f := job.FormatOf(path); rests && path != "" && !f.Rests {
		s.Warn("%s cannot say that a state is a proper end, so that reads back as a deadlock; FSP can", f.Name)
	}
}
