// Package gotest has the verb test, which explores the schedules of ordinary Go tests, and replays what that finds.
//
// It builds the tests with the harness, which schedules their goroutines from within. Package explore drives
// the search of each test, and this package words the result.
package gotest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/explore"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// Verb is the entry of test in the table of verbs.
var Verb = For(Caller{})

// The keys that say which tests are explored.
var (
	Packages = config.NewPackages("test.packages", "The packages whose tests are explored, as the go command names them. Empty means that of the working folder.", config.Scope, config.CommandOnly)
	Pattern  = config.NewWord("test.run", "", "Explore only the tests and subtests that match this regular expression, as with go test -run.", config.Literal, config.Scope, config.CommandOnly)
)

var (
	short   = config.NewSwitch("test.short", "false", "Tell the tests to be short, as with go test -short.", config.Scope, config.CommandOnly)
	budget  = config.NewDuration("test.budget", "10s", "How long the schedules of each test are searched. 0 is no limit.", config.CommandOnly)
	horizon = config.NewDuration("test.timer_horizon", "1ms", "Time moves when every goroutine of a test waits. A timer that is due within this long may also fire before then.", config.CommandOnly)
)

// A Caller is a test that has itself explored, through provisotest.Explore. The command is the zero Caller.
type Caller struct {
	Name, Dir string
	Build     goload.Options // those of its binary
	Args, Env []string
}

// For returns the verb as a caller needs it.
func For(caller Caller) *job.Verb {
	return &job.Verb{
		Name: "test", Operands: "[PACKAGES]",
		Summary: "Explore the schedules of ordinary Go tests",
		Example: "proviso test ./...\nproviso test ./pool --run TestClose --save-trace close.trace",
		Flags: append(job.Shared("workers max-time max-memory property save-trace"),
			job.Flag{Name: "run", Key: Pattern, Usage: "explore only the tests that match this `regexp`"},
			job.Flag{Name: "short", Key: short, Usage: "tell the tests to be short"},
			job.Flag{Name: "budget", Key: budget, Usage: "search each test for this `time`"},
			job.Flag{Name: "max-schedules", Key: config.MaxStates, Usage: "stop each test after this `number` of schedules"},
			job.Flag{Name: "seed", Key: config.Seed, Usage: "draw the random schedules from this `number`"},
		),
		AllOperands: Packages,
		Supports:    supported,
		Lead:        caller.run,
	}
}

const supported = config.Listeners | config.Traces | config.NoClocks

// refuse returns an error if a key asks for what only a model has.
func refuse(cfg *config.Config) error {
	// What a project's file says of its models is no request of this job.
	if !cfg.Bool(config.Deadlock) && !cfg.Setting(config.Deadlock).Inherited {
		return cfg.Errorf(config.Deadlock, "a Go test is always checked for deadlock")
	}
	var keys []config.Key
	if !cfg.Setting(config.Target).Inherited {
		keys = append(keys, config.Target)
	}
	for _, key := range cfg.Needing(config.AnyFeature) {
		entry := config.Find(key.Entry().Name)
		isSafety := entry == config.Property.Spec || entry == config.Listener.Spec && slices.Equal(cfg.List(config.Listener), []string{"Safety"})
		if !isSafety && entry != config.SaveTrace.Spec {
			keys = append(keys, key)
		}
	}
	return cfg.RefuseKeys("a Go test", keys...)
}

func (c Caller) run(ctx context.Context, j *job.Job) error {
	cfg := j.Config
	pattern, err := parsePattern(cfg.Word(Pattern))
	if err != nil {
		return cfg.Errorf(Pattern, "%w", err)
	}
	s, err := open(ctx, j, c, cmp.Or(c.Dir, home(cfg.List(Packages))))
	if err != nil {
		return err
	}
	defer s.Close()
	s.short = cfg.Bool(short) || s.tool.Flags.IsOn("short")
	s.world = protocol.World{Epoch: time.Now().UnixNano(), Procs: max(2, runtime.NumCPU()), Horizon: int64(cfg.Duration(horizon))}
	tests, err := s.find(ctx, cfg.List(Packages), pattern)
	if err != nil {
		return err
	}
	if err := s.build(ctx, tests, false); err != nil {
		return err
	}
	j.Limited(ctx, func(ctx context.Context) error {
		for i, t := range tests {
			if err := s.search(ctx, t, fmt.Sprintf("test %d of %d", i+1, len(tests))); err != nil {
				return err
			}
		}
		s.conclude()
		if s.Report.Verdict == report.Holds {
			return nil
		}
		return ctx.Err()
	})
	return nil
}

// search adds the outcome of one test to the report.
func (s *session) search(ctx context.Context, t test, position string) error {
	cfg, r := s.Config, s.Report
	subject := s.prepare(t)
	progress := func(n int) { s.Progress(fmt.Sprintf("%s, %s: %s", position, t.name, report.Count(n, "schedule"))) }
	progress(0)
	result := subject.Search(ctx, explore.Options{
		Budget: cfg.Duration(budget), MaxSchedules: cfg.Int(config.MaxStates), Seed: int64(cfg.Int(config.Seed)),
		Workers: cmp.Or(cfg.Int(config.Workers), runtime.GOMAXPROCS(0)), Progress: progress,
	})
	doubts := s.caller.doubts(subject.Notes())
	if result.Skipped && result.Exhausted && doubts == nil {
		reason := "it skips itself"
		if strings.Contains(t.run, "/") {
			reason += ", or no subtest matches"
		}
		r.Skipped = append(r.Skipped, report.Skipped{Package: t.pkg.ImportPath, Name: t.name, Reason: reason})
		return nil
	}
	result.Doubts = append(result.Doubts, doubts...)
	outcome := report.Test{Package: t.pkg.ImportPath, Name: cmp.Or(s.caller.Name, t.name), Verdict: report.Holds, Schedules: result.Schedules}
	if c := result.Counterexample; c != nil {
		outcome.Verdict, outcome.Violations = report.Violated, []report.Violation{s.teller.violation(t.name, c)}
		if err := s.save(t, c, outcome.Violations[0]); err != nil {
			return err
		}
	} else if !result.Exhausted || result.Doubts != nil || result.Limit != "" {
		outcome.Verdict, outcome.Reason, outcome.Output = report.Incomplete, s.whyNoProof(result), result.Output
	} else {
		s.samples = append(s.samples, result.Samples...)
	}
	if result.Parallel {
		s.parallel[t.pkg]++
	}
	s.Log("test", job.Info, "%s %s: %s", outcome.Package, outcome.Name, outcome.Verdict)
	r.Tests = append(r.Tests, outcome)
	return nil
}

// doubts reads the notes of a binary. Those of provisotest.Explore have the name of its test, and any settings.
func (c Caller) doubts(notes []string) (doubts []protocol.Doubt) {
	slices.Sort(notes)
	reached := false
	for _, note := range notes {
		name, settings, _ := strings.Cut(note, " ")
		switch name {
		case protocol.RunAgain:
			doubts = append(doubts, protocol.Doubt{Reason: "is run again by TestMain, and only the first m.Run is explored"})
		case protocol.Overlaps:
			doubts = append(doubts, protocol.Doubt{Reason: "does not wait for its goroutines, and TestMain goes on to read what they may change"})
		case protocol.Races:
			d := protocol.Doubt{Reason: "is followed by a data race in the rest of TestMain"}
			line, file, _ := strings.Cut(settings, " ")
			d.Place.File = file
			d.Place.Line, _ = strconv.Atoi(line) // it is digits
			doubts = append(doubts, d)
		}
		reached = reached || name == c.Name
		if c.Name == "" && strings.Contains(settings, "property") {
			doubts = append(doubts, protocol.Doubt{Reason: "gives provisotest.Explore a property, which only go test checks"})
		}
	}
	if c.Name != "" && !reached {
		doubts = append(doubts, protocol.Doubt{Reason: "did not come to provisotest.Explore when it was run on its own"})
	}
	return doubts
}

// whyNoProof words why a search that has found nothing is incomplete, with a line for each doubt.
func (s *session) whyNoProof(r explore.Result) string {
	var lines []string
	if r.Limit != "" {
		lines = append(lines, r.Limit)
	}
	switch {
	case r.Limit == "":
	case r.Ranged.File != "":
		lines = append(lines, "init or TestMain ranges over a map, and the test is searched anew for each order ("+s.teller.place(r.Ranged)+")")
	case r.Restarts:
		lines = append(lines, "executions are slow, as each needs a new process to undo what init, TestMain or the last one has left")
	}
	for _, d := range r.Doubts[:min(len(r.Doubts), job.MostNamed)] {
		line := "the test " + d.Reason
		if place := s.teller.place(d.Place); place != "" {
			line += " (" + place + ")"
		}
		lines = append(lines, line)
	}
	if more := len(r.Doubts) - job.MostNamed; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	text := strings.Join(lines, ";\n")
	switch {
	case r.Schedules == 0:
		return text
	case r.Exhausted:
		return report.Count(r.Schedules, "schedule") + " found nothing, but " + text
	}
	return report.Count(r.Schedules, "schedule") + " found nothing, but there may be others: " + text
}

// conclude gives the job the worst verdict of its tests.
func (s *session) conclude() {
	r := s.Report
	unheard := s.monitor.review(s.Warn)
	count := map[string]int{}
	for i, t := range r.Tests {
		if t.Verdict == report.Holds && unheard != "" {
			r.Tests[i].Verdict, r.Tests[i].Reason = report.Incomplete, unheard
		}
		count[r.Tests[i].Verdict]++
	}
	switch {
	case count[report.Violated] > 0:
		r.Verdict = report.Violated
	case count[report.Incomplete] > 0:
		r.Verdict, r.Reason = report.Incomplete, fmt.Sprintf("no proof for %d of %s", count[report.Incomplete], report.Count(len(r.Tests), "test"))
	case r.Skipped != nil && r.Tests == nil:
		r.Verdict, r.Reason = report.Incomplete, "every test was skipped"
	case r.Tests == nil && s.Config.IsSet(Pattern):
		r.Verdict, r.Reason = report.Incomplete, "no test matches "+s.Config.Word(Pattern)
	case r.Tests == nil:
		r.Verdict, r.Reason = report.Incomplete, "there are no tests"
	default:
		r.Verdict = report.Holds
	}
	rule := fmt.Sprintf("no timer fires more than %v early", time.Duration(s.world.Horizon))
	if s.world.Horizon == 0 {
		rule = "no timer fires early"
	}
	switch held := count[report.Holds]; {
	case r.Verdict == report.Holds:
		s.Narrow("assuming that %s", rule)
	case held == 1:
		s.Narrow("1 test holds if %s", rule)
	case held > 1:
		s.Narrow("%s hold if %s", report.Count(held, "test"), rule)
	}
	if count[report.Holds] > 0 && slices.ContainsFunc(slices.Collect(maps.Values(s.parallel)), func(n int) bool { return n > 1 }) {
		s.Narrow("with each parallel top-level test on its own")
	}
	for _, what := range s.samples {
		s.Narrow("sampling %s", what)
	}
	if r.Verdict == report.Holds && r.Skipped != nil {
		s.Narrow("without the %d skipped", len(r.Skipped))
	}
}
