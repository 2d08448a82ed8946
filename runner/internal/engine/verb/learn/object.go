package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/object"
)

// The keys for a real object whose states cannot all be explored.
var (
	objectStates = config.NewLimit("object.max_states", "20000", "Learn by testing if the object has more states than this. 0 always tests.")
	extraStates  = config.NewCount("object.extra_states", "3", 64, "Test by the Wp-method for an interface with so many more states than the conjecture.")
	walks        = config.NewCount("object.walks", "500", math.MaxInt32, "How many random walks test a conjecture.")
	walkLength   = config.NewCount("object.walk_length", "200", 1<<20, "The most calls in one walk.")
	seed         = config.NewCount("object.seed", "0", math.MaxInt, "The seed of the walks.")
	testTime     = config.NewDuration("object.test_time", "4s", "Stop testing a conjecture after this long, and report the bound that was reached. 0 is no limit, which is the default once a bound is set.")
	maxInterface = config.NewLimit("object.max_interface", "64", "Stop, as incomplete, when a tested interface has more states than this. 0 is no limit.")
	refutations  = config.NewCount("object.refutations", "20000", math.MaxInt32, "How many runs with random arguments must fail to refute a rule before monitors enforce it. With 0, they enforce what is true for the adapter's own arguments.")
	answers      = config.NewList("object.answers", "Further words by which to know an error that is a normal answer and no misuse, besides EOF, not found and their like.")
)

var usualAnswers = []string{
	"EOF", "not found", "no such", "no rows", "not exist", "already exists", "cache miss",
	"declined", "insufficient", "timeout", "deadline exceeded", "context canceled",
}

// learnObject learns the interface of a real object. That has no subject, since it may not fit in a model.
func learnObject(ctx context.Context, j *job.Job, m *model.Model) error {
	cfg := j.Config
	if keys := append(cfg.Needing(model.Composable|config.Temporal), perAssertion); cfg.Asks(keys[0]) {
		return cfg.Errorf(keys[0], "this key does not apply to learning a real object; unset it, or make the object a chart with statechart.Object")
	}
	p := objectProblem(j, m)
	learned, err := assumptions.LearnObject(ctx, p)
	if err != nil {
		return err
	}
	foundObject(j, learned)
	r := j.Report
	if learned.Unproved == nil {
		count(j, learned.States, learned.Transitions, learned.Queries)
		j.NarrowToTrusted()
		r.Reason = "exact: every state of the object was explored"
		return nil
	}
	b := learned.Tested
	r.Queries = &learned.Queries
	r.Assumption.Tested = &report.Tested{
		Because: uncaptured(learned.Unproved), ExtraStates: b.ExtraStates, Walks: b.Walks, WalkLength: b.WalkLength, Seed: b.Seed,
		Calls: learned.Calls,
	}
	r.Reason = fmt.Sprintf("tested, not proved: by the Wp-method for up to %s, and by %s of up to %s from seed %d",
		report.Count(b.ExtraStates, "extra state"), report.Count(b.Walks, "random walk"), report.Count(b.WalkLength, "call"), b.Seed)
	if g := learned.General; g != nil && r.Assumption.General == nil {
		r.Assumption.Tested.Refutations = g.Runs
		r.Reason = "tested, not proved: no rule was refuted by " + report.Count(g.Runs, "run") + " with random arguments"
		return nil
	}
	if b.ExtraStates < p.Bound.ExtraStates || b.Walks < p.Bound.Walks && p.Bound.WalkLength > 0 {
		r.Reason += ", which is as far as object.test_time allowed"
	}
	return nil
}

// foundObject is like found, and adds what is true for any arguments.
func foundObject(j *job.Job, learned *assumptions.ObjectInterface) {
	found(j, &learned.Interface)
	for _, note := range learned.Notes {
		j.Warn("%s", note)
	}
	switch a, g := j.Report.Assumption, learned.General; {
	case g == nil:
	case g.Automaton == learned.Automaton:
		a.Depends = g.Depends
	default:
		a.General = wordInterface(&g.Interface)
		a.General.Depends = g.Depends
		a.FSP = fsp.FormatGeneral(learned.Automaton, g.Automaton)
		j.Write(OutputFile, a.FSP)
	}
}

func objectProblem(j *job.Job, m *model.Model) assumptions.ObjectProblem {
	cfg, search := j.Config, j.SearchOptions()
	p := assumptions.ObjectProblem{
		New:     m.Object,
		Capture: func(o *object.Object) (vm.Model, error) { return capture(j, m, o) },
		Calling: j.Host.Calling,
		Search: vm.Options{
			MaxStates: min(cfg.Int(objectStates), cmp.Or(search.MaxStates, math.MaxInt)),
			MaxDepth:  search.MaxDepth, MaxMemory: search.MaxMemory, StepTimeout: search.StepTimeout, Progress: search.Progress,
		},
		Direct: isDirect(cfg), ByTable: cfg.IsSet(method) && !isDirect(cfg),
		Answers: slices.Concat(usualAnswers, cfg.List(answers)), Refutations: cfg.Int(refutations), Fatal: j.Fatal,
		Round: logConjecture(j),
		Bound: assumptions.Bound{
			ExtraStates: cfg.Int(extraStates), Walks: cfg.Int(walks), WalkLength: cfg.Int(walkLength), Seed: uint64(cfg.Int(seed)),
		},
		MaxInterface: cfg.Int(maxInterface),
	}
	// Whoever names a bound wants it reached.
	if cfg.IsSet(testTime) || !slices.ContainsFunc([]config.Key{extraStates, walks, walkLength, maxInterface, refutations}, cfg.IsSet) {
		p.TestTime = cfg.Duration(testTime)
	}
	return p
}

// capture returns the model of an object, unless its code may keep state where no model has it.
func capture(j *job.Job, m *model.Model, o *object.Object) (vm.Model, error) {
	if left := o.Uncallable(); left != nil && !j.Config.IsSet(config.Alphabet) {
		j.NarrowWithout(o.Uncalled())
		j.Warn("methods with parameters are no events, so the interface says nothing of %s; \"proviso adapter\" writes a type that supplies arguments", report.Abridge(left, 8))
	}
	if j.Config.Int(objectStates) == 0 {
		return nil, errors.New("object.max_states is 0")
	}
	if !j.Config.Bool(config.TrustObjects) {
		if _, constructor := j.Config.Model(config.Target); !audit.IsConstructor(constructor) {
			return nil, errors.New("only the command examines a constructor's source")
		}
		audit.Strict()
	}
	return job.Network(m, statechart.Options{}), nil
}

// uncaptured shortens a message that was meant for the author of a chart.
func uncaptured(err error) string {
	reason, _, _ := strings.Cut(err.Error(), "\n")
	if before, rest, ok := strings.Cut(reason, ": chart "); ok && !strings.Contains(before, " ") {
		_, reason, _ = strings.Cut(rest, ": ")
	}
	return reason
}
