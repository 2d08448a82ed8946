package debug

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/debug/delve"
	"github.com/proviso-go/proviso/runner/internal/host/debug/watch"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// Monitor is the entry of monitor in the table of verbs.
var Monitor = &job.Verb{
	Name: "monitor", Operands: "FILE.fsp|FILE.jpf",
	Summary: "Hold a running Go program, or its log, to an interface",
	Example: "proviso monitor tar.fsp --type archive/tar.Writer -- ./pack out.tar\nproviso monitor tar.fsp --log pack.log --instance archive",
	Flags: slices.Concat(job.Shared("max-time max-memory all-errors"), []job.Flag{
		{Name: "type", Key: watchedType, Usage: "watch the methods of this `type`, in the program that follows --"},
		{Name: "pid", Key: pid, Usage: "attach to the process with this `number`"},
		{Name: "log", Key: logFile, Usage: "check this `file` of JSON lines"},
		{Name: "event", Key: eventField, Usage: "the `field` of a log that names the event"},
		{Name: "instance", Key: instanceField, Usage: "the `field` that tells objects apart"},
	}),
	// The .jpf file that has learned an interface may also serve here, but not with a further property.
	Supports: config.Untimed&^config.Listeners | config.Depth, TakesProgram: true,
	Lead: monitor,
}

var (
	watchedType   = config.NewWord("monitor.type", "", "The type whose method calls are the events, such as main.File or archive/tar.Writer.", config.Scope, config.CommandOnly)
	pid           = config.NewCount("monitor.pid", "0", math.MaxInt32, "A running process to attach to, in place of a program to start.", config.Scope, config.CommandOnly)
	logFile       = config.NewInput("monitor.log", "A file of JSON lines to check, in place of a program. A dash is standard input.", config.Scope, config.CommandOnly)
	eventField    = config.NewWord("monitor.event", "msg", "The field of a log's lines that names the event.", config.Scope, config.CommandOnly)
	instanceField = config.NewWord("monitor.instance", "", "The field that tells objects apart, in a log's lines or in the receiver. Without it a log is of one object, and receivers go by their address.", config.Scope, config.CommandOnly)
)

// monitor holds a program, a process or a log to the interface that is the target.
func monitor(ctx context.Context, j *job.Job) error {
	if err := checkSources(j); err != nil {
		return err
	}
	w, err := newWatcher(ctx, j.Config)
	if err != nil {
		return err
	}
	j.Progress("")
	j.Limited(ctx, func(ctx context.Context) error {
		source := watchProgram
		if j.Config.IsSet(logFile) {
			source = watchLog
		}
		r, err := source(ctx, j, w)
		if err == nil {
			j.Report = r
		}
		return err
	})
	return nil
}

func checkSources(j *job.Job) error {
	cfg := j.Config
	sources := 0
	for _, given := range []bool{len(j.Host.Program) > 0, cfg.Int(pid) > 0, cfg.IsSet(logFile)} {
		if given {
			sources++
		}
	}
	switch path, name := cfg.Model(config.Target); {
	case !fsp.FileFormat.Matches(path) || name != "":
		return errors.New("monitor needs one interface, as learn writes it; write proviso monitor FILE.fsp --type TYPE -- PROGRAM ARGS")
	case sources != 1:
		return errors.New("monitor needs exactly one thing to watch: a program after --, a process with --pid, or a log with --log")
	case !cfg.IsSet(logFile) && !cfg.IsSet(watchedType):
		return errors.New("monitor needs the type whose methods it watches; name one as in --type main.File (monitor.type)")
	}
	return nil
}

func watchProgram(ctx context.Context, j *job.Job, w *watch.Watcher) (*report.Report, error) {
	cfg := j.Config
	return delve.Monitor(ctx, w, delve.Subject{
		Program: j.Host.Program, Pid: cfg.Int(pid), Type: cfg.Word(watchedType), Instance: cfg.Word(instanceField),
		Ready: func() {
			// Whoever attaches may want to know when to go on, and gets no other sign.
			if cfg.IsSet(pid) || job.Logs(cfg, "monitor", job.Info) {
				j.Host.Log(job.Entry{Level: job.Info, Logger: "monitor", Message: "watching " + cfg.Word(watchedType)})
			}
		},
	})
}

func newWatcher(ctx context.Context, cfg *config.Config) (*watch.Watcher, error) {
	path, _ := cfg.Model(config.Target)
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
		w.AllErrors = cfg.Bool(config.AllErrors)
	}
	return w, err
}

func watchLog(ctx context.Context, j *job.Job, w *watch.Watcher) (*report.Report, error) {
	cfg := j.Config
	log := watch.Log{Name: cfg.Path(logFile), Event: cfg.Word(eventField), Instance: cfg.Word(instanceField)}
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
