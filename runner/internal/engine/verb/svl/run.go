package svl

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Host gives a script its models and its limits, and takes what it makes.
type Host struct {
	Load     func(*Input) (Model, error)
	Search   vm.Options
	Progress func(line string)
	// Write gets each graph that is assigned to a file.
	Write func(path string, l *lts.LTS)
}

// A Model is what an input stands for.
type Model struct {
	Build vm.Model
	Graph *lts.LTS // if the model is just that
	// Order lists labels in the order of the formal gates. Any others follow as the network has them.
	Order []string
}

// A run is a script that is being run.
type run struct {
	host     Host
	report   *report.Report
	operands map[*operand]*value
	files    map[*statement]*file
	warned   map[string]bool
	// The first names that have matched nothing: in a plain hide, which can mask only a
	// livelock, and anywhere else.
	unhidden, unmatched string
}

// A file is what a statement has assigned.
type file struct {
	value *value
	exact *value // see [evaluation]; nil until it is needed
}

// Run loads all the inputs, runs the statements in order, and adds to the report. It returns
// an error only before the first statement. A later one is the report's, and ends the script.
func (s *Script) Run(ctx context.Context, host Host, to *report.Report) error {
	r := &run{host: host, report: to, operands: map[*operand]*value{}, files: map[*statement]*file{}, warned: map[string]bool{}}
	inputs := map[*Input]*value{}
	for _, o := range s.operands {
		var err error
		if inputs[o.input] == nil {
			if inputs[o.input], err = r.load(ctx, o.input); err != nil {
				return errorAt(o.place, "%w", err)
			}
		}
		if r.operands[o], err = o.instantiate(inputs[o.input]); err != nil {
			return err
		}
	}
	to.Verdict = report.Holds
	for _, statement := range s.statements {
		line := r.execute(ctx, statement)
		to.Statements = append(to.Statements, line)
		to.PeakStates = max(to.PeakStates, line.PeakStates)
		if line.Verdict == report.Violated {
			to.Verdict, to.Reason = report.Violated, ""
		} else if line.Verdict == report.Incomplete && to.Verdict == report.Holds {
			to.Verdict, to.Reason = report.Incomplete, line.Place+": "+line.Reason
		}
		if typo := r.typoAffecting(statement); typo != "" && to.Verdict == report.Holds {
			to.Verdict, to.Reason = report.Incomplete, typo+", so the check at "+statement.place+" may not be the one that was meant"
		}
		if to.Error != "" {
			break
		}
	}
	return nil
}

// typoAffecting returns a name that has matched nothing so far, if its misspelling could have let
// a statement pass.
func (r *run) typoAffecting(s *statement) string {
	switch s.task {
	case assign:
		return ""
	case findLivelock:
		return cmp.Or(r.unmatched, r.unhidden)
	}
	return r.unmatched
}

// load builds a model once to see its labels. It has the VM do so, which catches a panic or a hang.
func (r *run) load(ctx context.Context, in *Input) (*value, error) {
	model, err := r.host.Load(in)
	if err != nil {
		return nil, err
	}
	var net *vm.Network
	if _, err := vm.NewRun(ctx, func() (_ *vm.Network, err error) {
		net, err = model.Build()
		return net, err
	}, vm.Options{StepTimeout: r.host.Search.StepTimeout}); err != nil {
		return nil, err
	}
	if what := net.WholeOnly(); what != "" {
		return nil, fmt.Errorf("the model has %s, which a script cannot take; check can, and export can write its state space to an .aut file", what)
	}
	labels := slices.Concat(model.Order, compose.Alphabet(net))
	spelling, distinct := spellingsOf(labels)
	for _, label := range labels {
		if spelling.of(label) != label {
			return nil, fmt.Errorf("the model has both %s and %s, which are one label in a script", label, spelling.of(label))
		}
	}
	v := (&value{model: model.Build}).changed(distinct, func(net *vm.Network) *vm.Network {
		net.OneEnd, net.Symmetry = false, nil // so that a search counts the states that a graph has
		return net
	})
	v.graph = model.Graph
	return v, nil
}

func (r *run) warn(place, format string, args ...any) {
	if w := place + ": " + fmt.Sprintf(format, args...); !r.warned[w] {
		r.warned[w] = true
		r.report.Warnings = append(r.report.Warnings, w)
	}
}

// execute runs a statement. A limit leaves only that one incomplete.
func (r *run) execute(ctx context.Context, s *statement) report.Statement {
	ctx, stop := vm.WithMemoryBudget(ctx, r.host.Search.MaxMemory)
	defer stop()
	r.host.Progress(s.title)
	line := report.Statement{Place: s.place, Action: s.title, Verdict: report.Holds}
	e := evaluation{run: r, ctx: ctx, line: &line}
	err := ctx.Err()
	switch {
	case err != nil:
	case s.task == assign:
		err = e.assign(s)
	case s.task == compare:
		err = e.compare(s)
	default:
		err = e.search(s)
	}
	if err == nil {
		return line
	}
	line.Reason = string(vm.LimitOf(ctx, err))
	if line.Reason == "" {
		line.Reason = "an error ends the script here"
		r.report.Error = err.Error()
	}
	line.Verdict = report.Incomplete
	return line
}
