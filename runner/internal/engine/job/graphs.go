package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file has the verbs whose result is a graph.

// generate returns the state space of the model, or a Limit.
func (j *job) generate(ctx context.Context) (*lts.LTS, error) {
	if j.target != nil && j.target.graph != nil && j.parts == nil && j.options.Listeners == nil && !j.cfg.IsSet("target.hide") {
		return j.target.graph, nil
	}
	opts := j.searchOptions()
	opts.Deadlock = true // which tells the states that rest
	space, err := lts.Generate(ctx, j.model, opts)
	if err != nil {
		return nil, err
	}
	if space.LTS == nil {
		j.report.Explosion = j.explosion(space.Result.Spread)
		return nil, vm.Limit(space.Result.Incomplete)
	}
	return space.LTS, j.checkMonitors()
}

// checkOutput is called before the work, so that none is lost to a wrong name.
func (j *job) checkOutput() error {
	if path := j.cfg.Path("output"); path != "" && !IsAut(path) && !IsFSP(path) {
		return j.keyError("output", fmt.Errorf("%s must end in .aut, .lts or .fsp", path))
	}
	return j.refuse("sc.required", "search.progress", "search.livelock", "progress.events")
}

func (j *job) export(ctx context.Context) error {
	if err := j.checkOutput(); err != nil {
		return err
	}
	l, err := j.generate(ctx)
	if err == nil {
		j.deliver(l)
	}
	return err
}

func (j *job) reduce(ctx context.Context) error {
	if err := j.checkOutput(); err != nil {
		return err
	}
	by := j.equivalence()
	l, largest, err := j.reducible(ctx, by)
	if err != nil {
		return err
	}
	// The equivalences know no END, but in FSP its loss would read as a deadlock.
	if !IsFSP(j.cfg.Path("output")) {
		l = l.WithoutRests()
	}
	j.progress(fmt.Sprintf("minimising %s", report.Count(l.States(), "state")))
	if l, _, err = lts.Reduce(ctx, l, by, j.options.MaxStates); err != nil {
		return err
	}
	j.report.PeakStates = max(largest, l.States())
	j.deliver(l)
	return nil
}

// reducible returns a graph that is equivalent to the model, and the most states on the way.
func (j *job) reducible(ctx context.Context, by lts.Equivalence) (*lts.LTS, int, error) {
	p, err := j.problem()
	if err != nil {
		return nil, 0, err
	}
	if p.Strategy == compositional.Whole {
		l, err := j.generate(ctx)
		if err != nil {
			return nil, 0, err
		}
		return l, l.States(), nil
	}
	b, err := compositional.Reduce(ctx, p, by)
	if err != nil {
		return nil, 0, err
	}
	return b.LTS, b.Largest.States, j.checkMonitors()
}

func (j *job) equivalence() lts.Equivalence {
	by, _ := lts.ParseEquivalence(j.cfg.Get("equivalence")) // the key takes no other
	return by
}

// deliver makes a graph the result.
func (j *job) deliver(l *lts.LTS) {
	j.report.Verdict, j.report.Counts = report.Holds, &report.Counts{States: l.States(), Transitions: l.Transitions()}
	path := j.cfg.Path("output")
	j.graphs[path] = l
	if source, _ := j.cfg.Target(); IsFSP(source) && IsFSP(path) && fsp.HasMark(j.files[source]) {
		j.narrow("without the comment on what the model can perform, so monitor %s itself", source)
	}
	fails, rests := false, false
	for s := range int32(l.States()) {
		fails = fails || slices.ContainsFunc(l.Edges(s), func(e lts.Edge) bool { return e.To == lts.Error })
		rests = rests || l.Rests(s) && len(l.Edges(s)) == 0
	}
	if fails {
		j.warn("the model can fail; such steps lead to an error state, which is not counted, and check shows the way there")
	}
	if free := slices.DeleteFunc(slices.Clone(j.labels), func(label string) bool { _, own := slices.BinarySearch(j.own, label); return own }); len(free) > 0 && path != "" {
		j.warn("the graph has steps on %s, which only properties or assumptions have; they can hide a deadlock in it", report.Abridge(free, mostNamed))
	}
	if rests && IsAut(path) {
		j.warn("an .aut file cannot say that a state is a proper end, so that reads back as a deadlock; FSP can")
	}
}

// Compare reports on the graphs of the two models of a comparison.
func Compare(ctx context.Context, req Request, first, second *lts.LTS) Response {
	j := newJob(req, Source{}, Host{})
	return j.serve(ctx, func(ctx context.Context) error {
		by, test, relation := j.equivalence(), lts.Compare, "equivalent"
		if j.cfg.Bool("compare.inclusion") {
			if !j.cfg.IsSet("equivalence") {
				by = lts.WeakTrace
			}
			if test, relation = lts.Includes, "included"; by != lts.Trace && by != lts.WeakTrace {
				return j.keyError("compare.inclusion", errors.New("inclusion is of traces, so equivalence must be trace or weaktrace"))
			}
		}
		d, err := test(ctx, first, respelt(second, first.Alphabet()), by, j.cfg.Int("search.max_states"))
		if err != nil {
			return err
		}
		if j.report.Verdict, j.report.Reason = report.Holds, fmt.Sprintf("%s under %s", relation, by); d != nil {
			j.report.Verdict, j.report.Reason = report.Violated, "not "+j.report.Reason
			j.report.Violations = []report.Violation{report.NewDifference(d)}
		}
		return nil
	})
}

// respelt returns a graph with its labels spelt as in an alphabet, where that joins none.
func respelt(l *lts.LTS, like []string) *lts.LTS {
	theirs, own := respelling(like), respelling(l.Alphabet())
	labels := slices.Clone(l.Alphabet())
	for i, label := range labels {
		if own(theirs(label)) == label {
			labels[i] = theirs(label)
		}
	}
	if slices.Equal(labels, l.Alphabet()) {
		return l
	}
	b := lts.NewBuilder(labels)
	for s := range int32(l.States()) {
		b.Add(l.Edges(s)...)
	}
	return b.LTS()
}
