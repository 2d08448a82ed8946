package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/prove/cegar"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/vm"
)

// A refinement is a job on Go functions.
type refinement struct {
	cegar.Options
	cfg      *config.Config
	console  *console
	report   *report.Report
	packages map[string]*flow.Package
}

// defaultTime bounds such a job unless search.max_time is set, since refinement may never end.
const defaultTime = time.Minute

func withDefaultTime(ctx context.Context, cfg *config.Config) (context.Context, context.CancelFunc) {
	if cfg.IsSet("search.max_time") {
		return context.WithCancel(ctx)
	}
	cause := fmt.Errorf("the default time limit of %v was reached; raise it with --max-time or search.max_time, where 0 is no limit", defaultTime)
	return context.WithTimeoutCause(ctx, defaultTime, cause)
}

// refine does such a job, with one solver.
func (c *invocation) refine(ctx context.Context, cfg *config.Config, console *console, work func(context.Context, *refinement) error) job.Response {
	earlier := c.elapsed
	defer c.time()()
	defer func() { c.elapsed = earlier }() // the jobs inside this one are part of its time
	ctx, cancel := withDefaultTime(ctx, cfg)
	defer cancel()
	return job.Limited(ctx, cfg, func(ctx context.Context, into *report.Report) error {
		limit := cfg.Duration("prove.solver_timeout")
		solver, err := smt.Start(ctx, limit)
		if err != nil {
			return err
		}
		defer solver.Close()
		solver.Limit = cmp.Or(limit, 1000*time.Hour) // guesses keep their limits
		solver.Memory = vm.SpareMemory(cfg.Bytes("search.max_memory"))
		r := &refinement{cfg: cfg, console: console, report: into, packages: map[string]*flow.Package{}}
		r.Options = cegar.Options{Solver: solver, MaxRounds: cfg.Int("prove.max_rounds"), MaxStates: cfg.Int("search.max_states"), Round: r.round}
		return work(ctx, r)
	})
}

func (r *refinement) round(round cegar.Round) {
	worded := report.Round{
		Number: len(r.report.Rounds) + 1, What: round.What, States: round.States, Largest: round.States,
		Abstraction: &report.Abstraction{Transitions: round.Transitions, Predicates: round.Predicates},
	}
	if n := len(r.report.Rounds); n > 0 {
		worded.Largest = max(worded.Largest, r.report.Rounds[n-1].Largest)
	}
	r.report.Rounds = append(r.report.Rounds, worded)
	r.console.progress(worded.String())
	if job.Logs(r.cfg, "verify", job.Info) {
		r.console.log(job.Entry{Level: job.Info, Logger: "verify", Message: fmt.Sprintf("%s: %s", worded, strings.Join(round.Predicates, "; "))})
	}
}

// program translates the function that a key names, and reports what that takes for granted.
func (r *refinement) program(ctx context.Context, key string, visible func(string) bool) (*flow.Program, error) {
	dir, name := config.SplitTarget(r.cfg.Get(key))
	switch info, err := os.Stat(dir); {
	case dir == "":
		return nil, errors.New("there is no function; name one as DIR:Func, or in the key target")
	case err == nil && strings.HasSuffix(dir, ".go") && !info.IsDir():
		return nil, fmt.Errorf("name the function by its package's folder, as in %s:%s", filepath.Dir(dir), name)
	case err != nil || !info.IsDir():
		return nil, fmt.Errorf("%s: there is no Go package at %s; name a function as DIR:Func", r.cfg.Origin(key), dir)
	}
	if r.packages[dir] == nil {
		r.console.progress("reading " + filepath.Base(dir))
		loaded, err := flow.Load(ctx, dir)
		if err != nil {
			return nil, err
		}
		r.packages[dir] = loaded
	}
	f, err := r.packages[dir].Function(name)
	if err != nil {
		return nil, err
	}
	p, err := f.Program(ctx, visible)
	if err != nil {
		return nil, err
	}
	r.warn(p.Notes...)
	r.report.Narrowed = appendNew(r.report.Narrowed, p.Assumptions...)
	return p, nil
}

func (r *refinement) warn(warnings ...string) {
	r.report.Warnings = appendNew(r.report.Warnings, warnings...)
}

func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

func inputs(function string, w *flow.Witness) (worded []report.Input) {
	for _, in := range w.Inputs() {
		worded = append(worded, report.Input{Function: function, Name: in.Name, Value: in.Value})
	}
	return worded
}

func (c *invocation) prove(ctx context.Context, cfg *config.Config, console *console) (job.Response, error) {
	unheeded := []string{"target.args", "trace.outputFile", "sc.script", "sc.events", "sc.constraint", "search.depth_limit"}
	for _, prefix := range cfg.Indexed("part") {
		unheeded = append(unheeded, prefix+".target")
	}
	for _, prefix := range cfg.Indexed("safetyListener") {
		unheeded = append(unheeded, prefix+".property", prefix+".assumption")
	}
	if err := job.Refuse(cfg, "prove", unheeded...); err != nil {
		return job.Response{}, err
	}
	testFile := cfg.Path("prove.outputFile")
	if testFile != "" && !strings.HasSuffix(testFile, "_test.go") {
		return job.Response{}, fmt.Errorf("%s: prove.outputFile: the name of a test's file must end in _test.go", cfg.Origin("prove.outputFile"))
	}
	var witness *flow.Witness
	response := c.refine(ctx, cfg, console, func(ctx context.Context, r *refinement) (err error) {
		witness, err = r.prove(ctx)
		return err
	})
	if witness != nil && testFile != "" {
		test, err := witness.Test()
		if err != nil {
			response.Report.Error = fmt.Sprintf("cannot write %s: %v", testFile, err)
		} else {
			response.Files[testFile] = string(test)
		}
	}
	return response, nil
}

// prove reports whether the target can panic, and returns the run that does.
func (r *refinement) prove(ctx context.Context) (*flow.Witness, error) {
	p, err := r.program(ctx, "target", nil)
	if err != nil {
		return nil, err
	}
	result, err := cegar.Prove(ctx, p, r.Options)
	if err != nil {
		return nil, err
	}
	last := r.report.Rounds[len(r.report.Rounds)-1]
	r.report.Counts = &report.Counts{States: last.States, Transitions: last.Transitions}
	if w := result.Witness; w != nil {
		r.report.Verdict, r.report.Violations = report.Violated, []report.Violation{
			{Kind: vm.Panic, Message: result.Outcome.Message, Place: result.Outcome.Place, Trace: w.Route(), Inputs: inputs(p.Name, w)},
		}
		return w, nil
	}
	r.report.Verdict, r.report.Proved = report.Holds, &report.Proved{Predicates: last.Predicates, Invariant: []report.Fact{}}
	for _, fact := range result.Invariant {
		r.report.Invariant = append(r.report.Invariant, report.Fact{At: fact.At.Name, Formula: fact.Formula.String()})
	}
	return nil, nil
}
