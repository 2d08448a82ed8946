// Package command is the proviso command.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/backend"
	"github.com/proviso-go/proviso/runner/internal/host/backend/native"
	"github.com/proviso-go/proviso/runner/internal/host/files"
	"github.com/proviso-go/proviso/runner/internal/host/guard"
	"github.com/proviso-go/proviso/runner/internal/host/picture"
	"github.com/proviso-go/proviso/runner/internal/host/properties"
)

// Main runs the command with the given arguments, and returns its exit status. Unless it is nil,
// source is Proviso's own module, which lets a type be compiled whose go.mod does not require that.
func Main(args []string, source fs.FS) int {
	native.Source = source
	if len(args) == 2 && args[0] == backend.InterpretArgument {
		backend.ServeInterpreted(args[1])
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	interrupt := func() { cancel(job.ErrInterrupted) }
	isChild := len(args) > 0 && joinSupervisor(args[0], interrupt)
	isParent := !isChild && isCapped()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		if !isParent {
			signal.Stop(signals) // a second one ends the process at once
		}
		interrupt()
	}()

	c := &invocation{}
	if isChild {
		args = args[1:]
	} else if isParent {
		// If there can be no child, the job is done here.
		status, outOfMemory, err := supervise(ctx, args)
		if err == nil && !outOfMemory {
			return status
		}
		c.outOfMemory = outOfMemory
	}
	root := c.commands()
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		// The flags may not have been read, if they are what is wrong.
		c.json = c.json || slices.Contains(args, "--json")
		c.response = job.Failure(err)
	}
	r := c.response.Report
	if r == nil {
		return 0
	}
	if c.cfg != nil {
		dir := workingDir()
		err := errors.Join(picture.WriteSequence(c.cfg, r, dir), picture.WriteRules(c.cfg, r, dir), picture.WritePage(ctx, c.cfg, c.response, dir, silentHost()))
		if err != nil {
			r.Error = strings.TrimSpace(r.Error + "\n" + err.Error())
		}
	}
	if err := c.print(); err != nil {
		fmt.Fprintln(os.Stderr, "proviso:", err)
		return report.Failure(err).ExitStatus()
	}
	return r.ExitStatus()
}

// An invocation is one run of the command.
type invocation struct {
	json        bool
	outOfMemory bool // the job has run out of it in a child, and is only to be reported
	cfg         *config.Config
	response    job.Response // it has no report if there was no job, as with --help
	clock       stopwatch
}

// run does the job that a command line asks for.
func (c *invocation) run(cmd *cobra.Command, args []string, shell ...string) error {
	var program []string
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, program = args[:dash], args[dash:]
	}
	args = slices.Concat(args, shell)
	var empty error
	cmd.Flags().Visit(func(f *pflag.Flag) { args, empty = append(args, settings(f)...), cmp.Or(empty, refuseEmpty(f)) })
	if empty != nil {
		return empty
	}
	v, err := c.configure(args, program)
	if err != nil {
		return err
	}
	if c.outOfMemory {
		c.response = job.Incomplete(backend.NoMemory)
		return nil
	}
	console, err := newConsole(c.cfg, c.json)
	if err != nil {
		return err
	}
	defer console.close()
	for _, note := range notes(v, c.cfg) {
		console.log(job.Entry{Level: job.Warn, Logger: "config", Message: note})
	}
	host := delegating(job.Host{
		Log: console.log, Progress: console.progress, Answers: os.Stdin, Console: console,
		Timing: c.clock.start, Program: program,
	})
	req := job.Request{Config: c.cfg, Terminal: term.IsTerminal(int(os.Stdin.Fd()))}
	restore := c.reserveOutput()
	c.response = job.Lead(cmd.Context(), v, req, host)
	restore()
	files.Write(c.cfg, c.response, console.progress)
	return nil
}

// configure reads the configuration, and returns its verb. It refuses a job that would lose a
// file, before anything is written.
func (c *invocation) configure(args, program []string) (*job.Verb, error) {
	cfg, err := properties.Load(bindOperands(args))
	if err != nil {
		return nil, err
	}
	v, err := verbOf(cfg)
	if err != nil {
		return nil, err
	}
	unreadable := files.SupplyFromTrace(v, cfg)
	g, err := guard.New(v, cfg)
	if err != nil {
		return nil, err
	}
	if len(program) > 0 {
		path, _ := exec.LookPath(program[0]) // the verb reports one that is missing
		if err := g.Input("the program", path); err != nil {
			return nil, err
		}
	}
	c.cfg = cfg // from now on, even an error may be written to the page
	if len(program) > 0 && !v.TakesProgram {
		return nil, fmt.Errorf("%s takes no program after --", v.Name)
	}
	return v, unreadable
}

// notes returns a line for each setting that has no effect.
func notes(v *job.Verb, cfg *config.Config) []string {
	lines := slices.Clone(cfg.Notes)
	for _, out := range cfg.Outputs() {
		if !v.Uses(out.Key) {
			lines = append(lines, fmt.Sprintf("%s: %s has no effect on %s", cfg.Origin(out.Key), out.Key.Name, v.Name))
		}
	}
	return lines
}

// reserveOutput keeps standard output for a JSON report until its result is called. Whatever a
// verb starts, such as Delve and its program, then writes to standard error.
func (c *invocation) reserveOutput() (restore func()) {
	output := os.Stdout
	if c.json {
		os.Stdout = os.Stderr
	}
	return func() { os.Stdout = output }
}
