package gotest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/trace"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/simulate"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/explore"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// Replay replaces the engine's entry in the command's table of verbs. It also takes the trace of a test.
var Replay = func() *job.Verb {
	v := *simulate.Replay
	v.Lead = func(ctx context.Context, j *job.Job) error {
		if HasTrace(j.Config) {
			return Follow(ctx, j, nil)
		}
		j.Response = j.Host.Delegate(ctx, simulate.Replay, j.Request)
		return nil
	}
	return &v
}()

// HasTrace reports whether a job's saved trace is that of a test.
func HasTrace(cfg *config.Config) bool {
	content, err := text.ReadFile(cfg.Path(config.SavedTrace))
	return err == nil && trace.IsOfTest(content)
}

// save asks for the trace of the job's first counterexample to be written.
func (s *session) save(t test, c *explore.Counterexample, v report.Violation) error {
	path := s.Config.Path(config.SaveTrace)
	if path == "" || s.Files[path] != "" {
		return nil
	}
	saved := &trace.Test{
		Dir: trace.Relative(path, s.tool.Dir), Package: t.pkg.ImportPath, Name: t.name, Run: t.run, Short: s.short,
		Go: s.tool.GOVERSION, Sources: map[string]string{},
		Epoch: s.world.Epoch, Procs: s.world.Procs, Horizon: s.world.Horizon, Schedule: []trace.Deviation{},
	}
	for _, d := range c.Schedule {
		saved.Schedule = append(saved.Schedule, trace.Deviation(d))
	}
	for _, step := range slices.Concat(c.Story.Steps, c.Story.Culprits, []protocol.Step{{Place: c.Place}}) {
		// The toolchain and the module cache lie elsewhere on another machine.
		file := step.Place.File
		name := trace.Relative(path, file)
		if file != "" && saved.Sources[name] == "" && !strings.HasPrefix(file, s.teller.library) && !strings.HasPrefix(file, s.teller.modules) {
			saved.Sources[name] = hashOf(file)
		}
	}
	kept := s.Config.Only(func(k *config.Spec) bool { return k == config.Property.Spec })
	content, err := trace.OfTest(saved, v, kept, path).Text()
	s.Write(config.SaveTrace, content)
	return err
}

func hashOf(file string) string {
	content, _ := os.ReadFile(file) // one that is gone has changed too
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%x", sum[:8])
}

// A Program is a test binary that fails on a schedule, for a debugger to start.
type Program struct {
	Args, Env []string // the first argument is the binary, and Env adds to this process's
	Dir       string
	Library   string // what the paths of the standard library contain
	Place     protocol.Place
}

// Follow replays the saved trace of a test. Unless debug is nil, the test is built for a debugger and,
// if it still fails, handed to that function.
func Follow(ctx context.Context, j *job.Job, debug func(Program) error) error {
	path := j.Config.Path(config.SavedTrace)
	content, err := text.ReadFile(path)
	if err != nil {
		return err
	}
	saved, err := trace.Parse(path, content)
	if err != nil {
		return err
	}
	s, err := open(ctx, j, Caller{}, beside(path, saved.Test.Dir))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer s.Close()
	t, schedule, err := s.restore(ctx, saved.Test)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := s.build(ctx, []test{t}, debug != nil); err != nil {
		return err
	}
	subject := s.prepare(t)
	var c *explore.Counterexample
	j.Progress("replaying " + t.name)
	j.Limited(ctx, func(ctx context.Context) error {
		outcome := report.Test{Package: t.pkg.ImportPath, Name: t.name, Verdict: report.Incomplete, Schedules: 1}
		c, err = subject.Replay(ctx, schedule)
		switch {
		case err != nil:
			outcome.Reason, outcome.Output = err.Error(), explore.Output(err)
		case c == nil: // which proves nothing about the other schedules
			outcome.Reason = fmt.Sprintf("the schedule no longer ends in %s: %s", saved.Violation.Kind, saved.Violation.Message)
		default:
			outcome.Verdict, outcome.Violations = report.Violated, []report.Violation{s.teller.violation(t.name, c)}
			outcome.Reason = difference(saved, outcome.Violations[0])
		}
		if outcome.Reason != "" {
			j.Report.Reason = s.changes(saved.Test, path)
		}
		j.Report.Verdict, j.Report.Tests = outcome.Verdict, []report.Test{outcome}
		if c == nil {
			return nil
		}
		return s.save(t, c, outcome.Violations[0])
	})
	if c == nil || debug == nil {
		return nil
	}
	// The requests come from a file, so that the debugger can start the program again.
	requests := filepath.Join(s.tool.Scratch, "requests")
	temp := filepath.Join(s.tool.Scratch, "000000")
	if err := errors.Join(os.WriteFile(requests, c.Input, 0o600), os.Mkdir(temp, 0o700)); err != nil {
		return err
	}
	return debug(Program{
		Args: append([]string{subject.Binary}, subject.Args...), Env: subject.Control(requests, os.DevNull, temp),
		Dir: subject.Dir, Library: explore.Library, Place: c.Place,
	})
}

// beside returns the path of a file that a trace names.
func beside(path, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(path), name)
}

// restore finds a saved test, and gives the session its world.
func (s *session) restore(ctx context.Context, saved *trace.Test) (t test, schedule []protocol.Deviation, err error) {
	s.short, s.world = saved.Short, protocol.World{Epoch: saved.Epoch, Procs: saved.Procs, Horizon: saved.Horizon}
	pattern, err := parsePattern(saved.Run)
	if err != nil {
		return t, nil, err
	}
	tests, err := s.find(ctx, []string{saved.Package}, pattern)
	if err != nil {
		return t, nil, err
	}
	i := slices.IndexFunc(tests, func(t test) bool { return t.name == saved.Name })
	if i < 0 {
		return t, nil, fmt.Errorf("%s has no test %s now; if that needs build tags, put them in GOFLAGS", saved.Package, saved.Name)
	}
	for _, d := range saved.Schedule {
		schedule = append(schedule, protocol.Deviation(d))
	}
	return tests[i], schedule, nil
}

// difference says where a replay that fails departs from its trace, or returns "".
func difference(saved *trace.Trace, v report.Violation) string {
	if v.Kind != saved.Violation.Kind {
		return fmt.Sprintf("the schedule no longer ends in %s: %s, but fails in another way", saved.Violation.Kind, saved.Violation.Message)
	}
	then, now := append(saved.Events(), "it fails"), append(slices.Clip(v.Trace), "it fails")
	for i := range min(len(then), len(now)) {
		if then[i] != now[i] {
			return fmt.Sprintf("the test parts from the trace at step %d: now %s, and in the trace %s", i+1, now[i], then[i])
		}
	}
	return ""
}

// changes says what is not as it was when a trace was saved.
func (s *session) changes(saved *trace.Test, path string) string {
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(saved.Sources)) {
		if file := beside(path, name); hashOf(file) != saved.Sources[name] {
			changed = append(changed, file)
		}
	}
	if saved.Go != s.tool.GOVERSION {
		changed = append(changed, "the toolchain, from "+saved.Go+" to "+s.tool.GOVERSION)
	}
	if changed == nil {
		return "the test does not do what the trace says, though its steps lie in unchanged files"
	}
	return "changed since the trace was saved: " + report.Abridge(changed, job.MostNamed)
}
