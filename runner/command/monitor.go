package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/debug/delve"
	"github.com/proviso-go/proviso/runner/internal/host/debug/watch"
	"github.com/proviso-go/proviso/runner/internal/host/text"
	"github.com/proviso-go/proviso/vm"
)

// monitor holds a program, a process or a log to the interface that is the target.
func (c *invocation) monitor(ctx context.Context, cfg *config.Config, console *console) (response job.Response, err error) {
	if err := c.checkMonitor(cfg); err != nil {
		return response, err
	}
	w, err := newWatcher(ctx, cfg)
	if err != nil {
		return response, err
	}
	if limit := cfg.Duration("search.max_time"); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the time limit of %v was reached", limit))
		defer cancel()
	}
	ctx, stop := vm.WithMemoryBudget(ctx, cfg.Bytes("search.max_memory"))
	defer stop()
	console.progress("")
	defer c.time()()
	if cfg.IsSet("monitor.log") {
		response.Report, err = checkLog(ctx, cfg, w)
		return response, err
	}
	defer c.reserveOutput()()
	response.Report, err = delve.Monitor(ctx, w, delve.Subject{
		Program: c.program, Pid: cfg.Int("monitor.pid"), Type: cfg.Get("monitor.type"), Instance: cfg.Get("monitor.instance"),
		Ready: func() {
			// Whoever attaches may want to know when to go on, and gets no other sign.
			if cfg.IsSet("monitor.pid") || job.Logs(cfg, "monitor", job.Info) {
				console.log(job.Entry{Level: job.Info, Logger: "monitor", Message: "watching " + cfg.Get("monitor.type")})
			}
		},
	})
	return response, err
}

// reserveOutput keeps standard output for a JSON report until its result is called. Delve, and
// what it starts, then write to standard error.
func (c *invocation) reserveOutput() func() {
	output := os.Stdout
	if c.json {
		os.Stdout = os.Stderr
	}
	return func() { os.Stdout = output }
}

func (c *invocation) checkMonitor(cfg *config.Config) error {
	sources := 0
	for _, given := range []bool{len(c.program) > 0, cfg.Int("monitor.pid") > 0, cfg.IsSet("monitor.log")} {
		if given {
			sources++
		}
	}
	switch path, name := cfg.Target(); {
	case !job.IsFSP(path) || name != "" || cfg.IsSet("part1.target"):
		return errors.New("monitor needs one interface, as learn writes it; write proviso monitor FILE.fsp --type TYPE -- PROGRAM ARGS")
	case sources != 1:
		return errors.New("monitor needs exactly one thing to watch: a program after --, a process with --pid, or a log with --log")
	case !cfg.IsSet("monitor.log") && !cfg.IsSet("monitor.type"):
		return errors.New("monitor needs the type whose methods it watches; name one as in --type main.File (monitor.type)")
	case cfg.Indexed("safetyListener") != nil:
		return errors.New("monitor checks only its target, and cannot heed the keys safetyListenerN")
	}
	return nil
}

func newWatcher(ctx context.Context, cfg *config.Config) (*watch.Watcher, error) {
	path, _ := cfg.Target()
	content, err := text.ReadFile(path)
	if err != nil {
		return nil, err
	}
	spec, err := fsp.ParseInterface(ctx, path, content)
	if err != nil {
		return nil, err
	}
	w, err := watch.New(path, spec)
	if err == nil {
		w.AllErrors = cfg.Bool("search.multiple_errors")
	}
	return w, err
}

func checkLog(ctx context.Context, cfg *config.Config, w *watch.Watcher) (*report.Report, error) {
	log := watch.Log{Name: cfg.Path("monitor.log"), Event: cfg.Get("monitor.event"), Instance: cfg.Get("monitor.instance")}
	open := text.Open
	if filepath.Base(log.Name) == "-" {
		log.Name, open = "stdin", func(string) (io.ReadCloser, error) { return io.NopCloser(text.Decode(os.Stdin)), nil }
	}
	// A pipe may keep its reader waiting for ever, and Ctrl-C must still get a report.
	from, to := io.Pipe()
	go func() {
		in, err := open(log.Name)
		if err == nil {
			_, err = io.Copy(to, in)
			err = errors.Join(err, in.Close())
		}
		to.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { to.CloseWithError(ctx.Err()) })()
	return log.Check(ctx, w, from)
}
