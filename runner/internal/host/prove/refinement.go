package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/prove/cegar"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/vm"
)

var (
	maxRounds     = config.NewLimit("prove.max_rounds", "100", "Stop, as incomplete, after refining this often. 0 is no limit.", config.CommandOnly)
	solverTimeout = config.NewDuration("prove.solver_timeout", "10s", "Stop, as incomplete, if Z3 needs longer than this for one query. 0 is no limit.", config.CommandOnly)
)

// A refinement is a job on Go functions.
type refinement struct {
	*job.Job
	options  cegar.Options
	packages map[string]*flow.Package
}

// defaultTime bounds such a job unless search.max_time is set, since refinement may never end.
const defaultTime = time.Minute

func withDefaultTime(ctx context.Context, cfg *config.Config) (context.Context, context.CancelFunc) {
	if cfg.IsSet(config.MaxTime) {
		return context.WithCancel(ctx)
	}
	cause := fmt.Errorf("the default time limit of %v was reached; raise it with --max-time or search.max_time, where 0 is no limit", defaultTime)
	return context.WithTimeoutCause(ctx, defaultTime, cause)
}

// refine does such a job, with one solver.
func refine(ctx context.Context, j *job.Job, work func(context.Context, *refinement) error) {
	cfg := j.Config
	ctx, cancel := withDefaultTime(ctx, cfg)
	defer cancel()
	j.Limited(ctx, func(ctx context.Context) error {
		limit := cfg.Duration(solverTimeout)
		solver, err := smt.Start(ctx, limit)
		if err != nil {
			return err
		}
		defer solver.Close()
		solver.Limit = cmp.Or(limit, 1000*time.Hour) // guesses keep their limits
		solver.Memory = vm.MemoryLeft(cfg.Bytes(config.MaxMemory))
		r := &refinement{Job: j, packages: map[string]*flow.Package{}}
		r.options = cegar.Options{Solver: solver, MaxRounds: cfg.Int(maxRounds), MaxStates: cfg.Int(config.MaxStates), Searched: r.round}
		return work(ctx, r)
	})
}

// round numbers a round, and reports it.
func (r *refinement) round(round assumptions.Round) {
	earlier := r.Report.Rounds
	round.Number = len(earlier) + 1
	round.Largest = round.States
	if len(earlier) > 0 {
		round.Largest = max(round.Largest, earlier[len(earlier)-1].Largest)
	}
	r.Report.Rounds = append(earlier, round)
	line := report.WordRound(round)
	r.Progress(line)
	r.Log("verify", job.Info, "%s: %s", line, strings.Join(round.Predicates, "; "))
}

// program translates the function that a key names, and reports what that takes for granted.
func (r *refinement) program(ctx context.Context, key config.Model, visible func(string) bool) (*flow.Program, error) {
	dir, name := r.Config.Model(key)
	switch info, err := os.Stat(dir); {
	case dir == "":
		return nil, errors.New("there is no function; name one as DIR:Func, or in the key target")
	case err == nil && strings.HasSuffix(dir, ".go") && !info.IsDir():
		return nil, fmt.Errorf("name the function by its package's folder, as in %s:%s", filepath.Dir(dir), name)
	case err != nil || !info.IsDir():
		return nil, fmt.Errorf("%s: there is no Go package at %s; name a function as DIR:Func", r.Config.Origin(key), dir)
	}
	if r.packages[dir] == nil {
		r.Progress("reading " + filepath.Base(dir))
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
	r.warn(p.Notes)
	r.narrow(p.Assumptions)
	return p, nil
}

func (r *refinement) warn(warnings []string) {
	for _, text := range warnings {
		r.Warn("%s", text)
	}
}

func (r *refinement) narrow(omissions []string) {
	for _, text := range omissions {
		r.Narrow("%s", text)
	}
}
