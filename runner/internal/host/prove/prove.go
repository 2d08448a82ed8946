// Package prove has the verbs on plain Go functions: prove, and verify and upgrade where a
// function is a component. The packages below it translate, abstract and solve.
package prove

import (
	"context"
	"fmt"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/prove/cegar"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/vm"
)

// Verb is the entry of prove in the table of verbs.
var Verb = &job.Verb{
	Name: "prove", Operands: "DIR:Func|FILE.jpf",
	Summary: "Decide whether a Go function can panic, for any inputs",
	Example: "proviso prove examples/functions:Lock\nproviso prove examples/functions:HastyRing --test ring_test.go",
	Flags: append(job.Shared("max-states max-time max-memory"),
		job.Flag{Name: "test", Key: testFile, Usage: "write a counterexample as a Go test to this `file`"},
		job.Flag{Name: "max-rounds", Key: maxRounds, Usage: "stop after this `number` of refinements"},
	),
	Source:   &job.Source{Key: testFile, Owns: func(text string) bool { return flow.IsTest([]byte(text)) }},
	Supports: config.Events | config.NoClocks,
	Lead:     prove,
}

var testFile = config.NewOutput("prove.outputFile", "Write the counterexample of prove to this file, as a test of the function's package.", config.CommandOnly)

func prove(ctx context.Context, j *job.Job) error {
	path := j.Config.Path(testFile)
	if path != "" && !strings.HasSuffix(path, "_test.go") {
		return j.Config.Errorf(testFile, "the name of a test's file must end in _test.go")
	}
	var witness *flow.Witness
	refine(ctx, j, func(ctx context.Context, r *refinement) (err error) {
		witness, err = r.prove(ctx)
		return err
	})
	if witness == nil || path == "" {
		return nil
	}
	if test, err := witness.Test(); err != nil {
		j.Report.Error = fmt.Sprintf("cannot write %s: %v", path, err)
	} else {
		j.Write(testFile, string(test))
	}
	return nil
}

// prove reports whether the target can panic, and returns the run that does.
func (r *refinement) prove(ctx context.Context) (*flow.Witness, error) {
	p, err := r.program(ctx, config.Target, nil)
	if err != nil {
		return nil, err
	}
	result, err := cegar.Prove(ctx, p, r.options)
	if err != nil {
		return nil, err
	}
	last := r.Report.Rounds[len(r.Report.Rounds)-1]
	r.Report.Counts = &report.Counts{States: last.States, Transitions: last.Transitions}
	if w := result.Witness; w != nil {
		r.Report.Verdict = report.Violated
		r.Report.Violations = []report.Violation{
			{Kind: vm.Panic, Message: result.Outcome.Message, Place: result.Outcome.Place, Trace: w.Route(), Inputs: inputs(p.Name, w)},
		}
		return w, nil
	}
	r.Report.Verdict = report.Holds
	r.Report.Proved = &report.Proved{Predicates: last.Predicates, Invariant: []report.Fact{}}
	for _, fact := range result.Invariant {
		r.Report.Invariant = append(r.Report.Invariant, report.Fact{At: fact.At.Name, Formula: fact.Formula.String()})
	}
	return nil, nil
}

func inputs(function string, w *flow.Witness) (worded []report.Input) {
	for _, in := range w.Inputs() {
		worded = append(worded, report.Input{Function: function, Name: in.Name, Value: in.Value})
	}
	return worded
}
