// Package debug has the verbs that work on a running program: debug and monitor.
package debug

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/check"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/simulate"
	"github.com/proviso-go/proviso/runner/internal/engine/wire"
	"github.com/proviso-go/proviso/runner/internal/host/backend"
	"github.com/proviso-go/proviso/runner/internal/host/backend/native"
	"github.com/proviso-go/proviso/runner/internal/host/debug/delve"
	"github.com/proviso-go/proviso/runner/internal/host/files"
	"github.com/proviso-go/proviso/runner/internal/host/gotest"
	"github.com/proviso-go/proviso/vm"
)

// Verb is the entry of debug in the table of verbs.
var Verb = &job.Verb{
	Name: "debug", Operands: "TRACE|MODEL|FILE.jpf",
	Summary: "Stop in the failing step of a counterexample, under Delve",
	Example: "proviso debug examples/cev/las-defect.jpf\nproviso debug abort.trace --step 2 --listen 2345",
	Flags: slices.Concat(job.Shared("args hide include filter script save-trace property"), job.SearchFlags, []job.Flag{
		{Name: "step", Key: step, Usage: "stop in the step with this `number`"},
		{Name: "listen", Key: listen, Usage: "serve an editor at this loopback `address`"},
	}),
	Files:    []config.Key{config.SavedTrace},
	Operand:  simulate.TraceOperand,
	Supports: config.AnyFeature,
	Lead:     debug,
}

var (
	step   = config.NewCount("debug.step", "0", math.MaxInt, "The step of the trace in which debug stops, where 0 is the start. If this is not set, it stops in the step that fails.", config.CommandOnly)
	listen = config.NewWord("debug.listen", "", "Serve an editor at this port or loopback address, in place of Delve's prompt.", config.CommandOnly)
)

// debug replays a counterexample under Delve. Without a saved one, it searches first.
func debug(ctx context.Context, j *job.Job) error {
	cfg := j.Config
	address, err := loopback(cfg.Word(listen))
	if err != nil {
		return cfg.Errorf(listen, "%w", err)
	}
	if err := delve.Available(); err != nil {
		return err
	}
	if gotest.HasTrace(cfg) {
		return debugTest(ctx, j, address)
	}
	if err := checkDebuggable(cfg); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "proviso-debug-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if !cfg.IsSet(config.SavedTrace) {
		path := filepath.Join(scratch, "trace")
		if err := findTrace(ctx, j, path); err != nil || !hasTrace(j.Report) {
			return err
		}
		cfg = cfg.With(config.SavedTrace, path)
	}
	req := job.Request{Config: cfg.With(config.MaxTime, "0s")}
	dir, err := files.Read(simulate.Replay, &req)
	if err != nil {
		return err
	}
	j.Progress("compiling without optimisation")
	program, err := native.BuildUnoptimised(ctx, dir)
	if err != nil {
		return err
	}
	// The model may have changed since the trace was saved, so a plain run tells where it fails now.
	j.Response = backend.RunDriver(ctx, []string{program}, simulate.Replay, req, j.Host)
	if !hasTrace(j.Report) && j.Report.Path == nil {
		return nil
	}
	replay, story, err := planStop(j.Report, cfg)
	if err != nil {
		return err
	}
	replay.Program, replay.Listen, replay.Stopped = []string{program}, address, announce(j, story)
	req.Config = req.Config.With(config.StepTimeout, "0s") // a person takes their time
	request, err := backend.WriteRequest(scratch, "", simulate.Replay, req)
	if err != nil {
		return err
	}
	if err := os.Setenv(wire.RequestVariable, request); err != nil {
		return err
	}
	return delve.Debug(ctx, replay)
}

// debugTest stops the replay of a Go test at its failure.
func debugTest(ctx context.Context, j *job.Job, address string) error {
	if j.Config.IsSet(step) {
		return j.Config.Errorf(step, "a Go test stops only at its failure; to stop earlier, set a breakpoint there and type restart")
	}
	return gotest.Follow(ctx, j, func(p gotest.Program) error {
		for _, variable := range p.Env {
			name, value, _ := strings.Cut(variable, "=")
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
		v := j.Report.Tests[0].Violations[0]
		return delve.Debug(ctx, delve.Replay{
			Program: p.Args, Dir: p.Dir, Library: p.Library, Place: fmt.Sprint(p.Place.File, ":", p.Place.Line),
			Listen: address, Stopped: announce(j, v.Kind+": "+string(report.Paragraph(v.Message, "\t"))+"\n"),
		})
	})
}

// announce returns the function that tells the user a story, and where it has brought the program.
func announce(j *job.Job, story string) func(where string) {
	wd, _ := os.Getwd() // without it, places are shown in full
	return func(where string) {
		j.Progress("")
		_, _ = fmt.Fprintln(j.Host.Console, report.Shorten(story+where, wd))
	}
}

func hasTrace(r *report.Report) bool { return len(r.Violations) > 0 && len(r.Violations[0].Steps) > 0 }

// checkDebuggable returns an error unless the target has code to debug.
func checkDebuggable(cfg *config.Config) error {
	switch path, _ := cfg.Model(config.Target); {
	case path == "":
		return errors.New("debug needs a saved trace, or a model as DIR:Func")
	case job.FormatOf(path).Reading != model.Source:
		return fmt.Errorf("%s has no Go code to debug; step through it with simulate, or use replay", path)
	case cfg.Word(config.Backend) == "yaegi":
		return cfg.Errorf(config.Backend, "debug needs a compiled model")
	}
	return nil
}

// findTrace checks the model, and saves its first counterexample at a path.
func findTrace(ctx context.Context, j *job.Job, path string) error {
	cfg := j.Config.With(config.SaveTrace, path).With(config.Backend, "native")
	j.Response = j.Host.Delegate(ctx, check.Verb, job.Request{Config: cfg})
	content := j.Files[path]
	delete(j.Files, path)
	if hasTrace(j.Report) {
		return os.WriteFile(path, []byte(content), 0o600)
	}
	if j.Report.Error == "" {
		j.Warn("there is no counterexample to debug")
	}
	return nil
}

// planStop picks the place to stop in a replay, and words the steps that lead there.
func planStop(r *report.Report, cfg *config.Config) (replay delve.Replay, story string, err error) {
	steps := r.Path
	if hasTrace(r) {
		v := r.Violations[0]
		steps, story = v.Steps, v.Kind+": "+v.Message+"\n"
		replay.Panics = v.Kind == vm.Panic
		if replay.Panics || v.Kind == vm.Assertion || v.Kind == vm.Ambiguity {
			replay.Place = v.Place
		}
	}
	if steps[0].Delay != "" {
		return replay, "", fmt.Errorf("%w, which debug cannot take; use replay", vm.ErrClocks)
	}
	if r.Reason != "" {
		story += r.Reason + "\n"
	}
	replay.Step = len(steps) - 1
	if cfg.IsSet(step) {
		if cfg.Int(step) > replay.Step {
			return replay, "", cfg.Errorf(step, "the replay ends with step %d", replay.Step)
		}
		replay.Step, replay.Place = cfg.Int(step), ""
	}
	const shown = 10
	var events strings.Builder
	for i := max(1, replay.Step+1-shown); i <= replay.Step; i++ {
		fmt.Fprintf(&events, "%3d. %s\n", i, steps[i].Event)
	}
	if replay.Step < len(steps)-1 && story != "" {
		story = fmt.Sprintf("After step %d: %s", len(steps)-1, story)
	}
	return replay, events.String() + story, nil
}

// loopback completes an address, and refuses any that another machine could reach: whoever
// connects to Delve can run code.
func loopback(given string) (string, error) {
	if given == "" {
		return "", nil
	}
	host, port, err := net.SplitHostPort(given)
	if err != nil {
		host, port = "", given
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("%q is neither a port nor an address such as 127.0.0.1:2345", given)
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return "", fmt.Errorf("%s is not a loopback address, and whoever reaches Delve can run code; use 127.0.0.1, and a tunnel from elsewhere", host)
	}
	return net.JoinHostPort(host, port), nil
}
