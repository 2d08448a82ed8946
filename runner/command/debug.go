package command

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/wire"
	"github.com/proviso-go/proviso/runner/internal/host/backend/native"
	"github.com/proviso-go/proviso/runner/internal/host/debug/delve"
	"github.com/proviso-go/proviso/vm"
)

// namesTrace reports whether a verb's first operand is a saved trace.
func namesTrace(verb, operand string) bool {
	if strings.HasPrefix(operand, "+") || strings.HasSuffix(operand, ".jpf") {
		return false
	}
	path, name := config.SplitTarget(operand)
	info, err := os.Stat(path)
	isModel := name != "" || err == nil && info.IsDir() || job.IsFSP(path) || job.IsAut(path) || job.IsSCXML(path) || job.IsTCK(path) || filepath.Ext(path) == ".go"
	return verb == "replay" || verb == "debug" && !isModel
}

// debug replays a counterexample under Delve. Without a saved one, it searches first.
func (c *invocation) debug(ctx context.Context, cfg *config.Config, console *console) (found job.Response, err error) {
	address, err := loopback(cfg.Get("debug.listen"))
	if err != nil {
		return found, fmt.Errorf("%s: debug.listen: %w", cfg.Origin("debug.listen"), err)
	}
	if err := delve.Available(); err != nil {
		return found, err
	}
	scratch, err := os.MkdirTemp("", "proviso-debug-")
	if err != nil {
		return found, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	path := cfg.Path("trace.file")
	if path == "" {
		path = filepath.Join(scratch, "trace")
		if found, err = c.findTrace(ctx, cfg, path, console); err != nil || !hasTrace(found.Report) {
			return found, err
		}
	}
	// A person takes their time, so no clock may run.
	req, err := newRequest(with(cfg, "shell", "replay", "trace.file", path, "vm.step_timeout", "0s", "search.max_time", "0s"))
	if err != nil {
		return found, err
	}
	dir, err := debuggable(req.Config)
	if err != nil {
		return found, err
	}
	console.progress("compiling without optimisation")
	program, err := native.BuildUnoptimised(ctx, dir)
	if err != nil {
		return found, err
	}
	// The model may have changed since the trace was saved, so a plain run tells where it fails now.
	plain := req
	plain.Config = with(req.Config, "vm.step_timeout", cfg.Get("vm.step_timeout"))
	response, err := runDriver(ctx, []string{program}, plain, console)
	if err != nil || !hasTrace(response.Report) && response.Report.Path == nil {
		return response, err
	}
	replay, story, err := planStop(response.Report, cfg)
	if err != nil {
		return found, err
	}
	replay.Program, replay.Listen = program, address
	replay.Stopped = func(where string) {
		console.progress("")
		wd, _ := os.Getwd() // without it, places are shown in full
		_, _ = fmt.Fprintln(console, report.Shorten(story+where, wd))
	}
	request, err := writeRequest(wire.Request{Envelope: wire.Envelope{Version: wire.Version}, Job: req})
	if err == nil {
		kept := filepath.Join(scratch, "request") // so that what the driver puts beside it is removed too
		err = errors.Join(os.Rename(request, kept), os.Setenv(wire.RequestVariable, kept))
	}
	if err != nil {
		return found, err
	}
	defer c.reserveOutput()()
	return response, delve.Debug(ctx, replay)
}

func hasTrace(r *report.Report) bool { return len(r.Violations) > 0 && len(r.Violations[0].Steps) > 0 }

// with returns a configuration in which each of some keys has the value that follows it.
func with(cfg *config.Config, pairs ...string) *config.Config {
	for i := 0; i < len(pairs); i += 2 {
		cfg = cfg.With(pairs[i], config.Setting{Value: pairs[i+1], Origin: config.CommandLine})
	}
	return cfg
}

// debuggable returns the folder of a model that has code to debug.
func debuggable(cfg *config.Config) (string, error) {
	switch path, _ := cfg.Target(); {
	case path == "":
		return "", errors.New("debug needs a saved trace, or a model as DIR:Func")
	case job.IsFSP(path) || job.IsAut(path) || job.IsSCXML(path):
		return "", fmt.Errorf("%s has no Go code to debug; step through it with simulate", path)
	case job.IsTCK(path):
		return "", fmt.Errorf("%s has no Go code to debug; use replay", path)
	case cfg.Get("vm.backend") == "yaegi":
		return "", fmt.Errorf("%s: vm.backend: debug needs a compiled model", cfg.Origin("vm.backend"))
	default:
		return path, nil
	}
}

// findTrace checks the model, and saves its first counterexample at a path.
func (c *invocation) findTrace(ctx context.Context, cfg *config.Config, path string, console *console) (job.Response, error) {
	if _, err := debuggable(cfg); err != nil {
		return job.Response{}, err
	}
	found, err := c.serve(ctx, with(cfg, "shell", "check", "trace.outputFile", path, "vm.backend", "native"), console)
	if err != nil {
		return found, err
	}
	text := found.Files[path]
	if delete(found.Files, path); !hasTrace(found.Report) {
		found.Report.Warnings = append(found.Report.Warnings, "there is no counterexample to debug")
		return found, nil
	}
	return found, os.WriteFile(path, []byte(text), 0o600)
}

// planStop picks the place to stop in a replay, and words the steps that lead there.
func planStop(r *report.Report, cfg *config.Config) (replay delve.Replay, story string, err error) {
	steps := r.Path
	if hasTrace(r) {
		v := r.Violations[0]
		steps, story = v.Steps, v.Kind+": "+v.Message+"\n"
		if replay.Panics = v.Kind == vm.Panic; replay.Panics || v.Kind == vm.Assertion || v.Kind == vm.Ambiguity {
			replay.Place = v.Place
		}
	}
	if steps[0].Delay != "" {
		return replay, "", fmt.Errorf("%w, which debug cannot heed; use replay", vm.ErrClocks)
	}
	if r.Reason != "" {
		story += r.Reason + "\n"
	}
	if replay.Step = len(steps) - 1; cfg.IsSet("debug.step") {
		if cfg.Int("debug.step") > replay.Step {
			return replay, "", fmt.Errorf("%s: debug.step: the replay ends with step %d", cfg.Origin("debug.step"), replay.Step)
		}
		replay.Step, replay.Place = cfg.Int("debug.step"), ""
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
