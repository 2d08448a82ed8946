package graphs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm/lts"
)

// Compare is the entry of compare in the table of verbs. It leads a job for each model, since two
// Go models run in two programs.
var Compare = &job.Verb{
	Name: "compare", Operands: "MODEL MODEL|FILE.jpf",
	Summary: "Tell whether two models are equivalent, or how they differ",
	Example: "proviso compare protocol.lts:SYSTEM service.aut --equivalence weak",
	Flags: slices.Concat(job.ModelFlags, job.SearchFlags, job.Shared("strategy"), []job.Flag{
		equivalenceFlag,
		{Name: "second-args", Key: secondArgs, Usage: "the second model's `arguments`"},
		{Name: "second-hide", Key: secondHide, Usage: "hide these `events` of the second model"},
		{Name: "inclusion", Key: inclusion, Usage: "ask only whether the second model has every trace of the first"},
	}),
	Operand: func(operands []string) (int, config.Key) {
		if len(operands) < 2 {
			return 0, nil
		}
		return len(operands) - 1, Second
	},
	Supports: supports, Claim: job.StateSpace,
	Lead: compare,
	Run:  side,
}

// Second names the second model of a comparison.
var Second = config.NewModel("compare.target", "The second model of compare.", config.Scope)

var (
	secondArgs = config.NewList("compare.args", "The arguments of the second model of compare.", config.Scope)
	secondHide = config.NewList("compare.hide", "The events to hide in the second model of compare.", config.Scope)
	inclusion  = config.NewSwitch("compare.inclusion", "false", "Ask only whether each trace of the first model is one of the second. The equivalence is then weaktrace, unless it is set to trace.", config.Scope)
)

// side gives the graph of one model of a comparison.
func side(ctx context.Context, j *job.Job) error {
	if compositional.Strategy(j.Config.Word(config.Composition)) == compositional.Whole {
		return generate(ctx, j)
	}
	return reduce(ctx, j)
}

// sides returns the configuration for each model. Keys that shape a model's behaviour are the first one's.
func sides(cfg *config.Config) [2]*config.Config {
	first := cfg.With(config.Output, "")
	plain := first.Only(func(k *config.Spec) bool { return !k.Needs(config.AnyFeature &^ config.Depth) })
	return [2]*config.Config{first, plain.Moving(Second, config.Target).Moving(secondArgs, config.Args).Moving(secondHide, config.Hide)}
}

func compare(ctx context.Context, j *job.Job) error {
	if !j.Config.IsSet(Second) {
		return errors.New("compare needs two models; name the second after the first, or in the key compare.target")
	}
	var graphs [2]*lts.LTS
	for i, cfg := range sides(j.Config) {
		response := j.Delegate(ctx, job.Request{Config: cfg})
		if r := response.Report; r.Verdict != report.Holds {
			if r.Reason != "" {
				r.Reason = fmt.Sprintf("%s, in the %s model", r.Reason, []string{"first", "second"}[i])
			}
			j.Report = r
			return nil
		}
		graphs[i] = response.Graphs[""]
		for _, warning := range response.Report.Warnings {
			j.Warn("%s", warning)
		}
	}
	j.Progress("comparing")
	j.Limited(ctx, func(ctx context.Context) error { return compareGraphs(ctx, j, graphs[0], graphs[1]) })
	return nil
}

func compareGraphs(ctx context.Context, j *job.Job, a, b *lts.LTS) error {
	by := relation(j.Config)
	test, related := lts.Compare, "equivalent"
	if j.Config.Bool(inclusion) {
		if !j.Config.IsSet(equivalence) {
			by = lts.WeakTrace
		}
		if by != lts.Trace && by != lts.WeakTrace {
			return j.Config.Errorf(inclusion, "inclusion is of traces, so equivalence must be trace or weaktrace")
		}
		test, related = lts.Includes, "included"
	}
	d, err := test(ctx, a, respelt(b, a.Alphabet()), by, j.Config.Int(config.MaxStates))
	if err != nil {
		return err
	}
	r := j.Report
	r.Verdict, r.Reason = report.Holds, fmt.Sprintf("%s under %s", related, by)
	if d != nil {
		r.Verdict, r.Reason = report.Violated, "not "+r.Reason
		r.Violations = []report.Violation{report.NewDifference(d)}
	}
	return nil
}

// respelt returns a graph with its labels spelt as in an alphabet, where that joins none.
func respelt(l *lts.LTS, like []string) *lts.LTS {
	theirs, own := job.Respelling(like), job.Respelling(l.Alphabet())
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
