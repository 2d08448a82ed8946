// Package command is the proviso command.
package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/folder"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/backend/native"
	"github.com/proviso-go/proviso/runner/internal/host/guard"
	"github.com/proviso-go/proviso/runner/internal/host/properties"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// Main runs the command with the given arguments, and returns its exit status. Unless it is nil,
// source is Proviso's own module, which lets a type be compiled whose go.mod does not require that.
func Main(args []string, source fs.FS) int {
	native.Source = source
	if len(args) == 2 && args[0] == interpretArgument {
		serveInterpreted(args[1])
	}
	if len(args) == 1 && args[0] == layoutArgument {
		return serveLayout()
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	interrupt := func() { cancel(job.ErrInterrupted) }
	isChild := len(args) > 0 && heedSupervisor(args[0], interrupt)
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
		status, starved, err := supervise(ctx, args)
		if err == nil && !starved {
			return status
		}
		c.starved = starved
	}
	root := c.commands()
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		// The flags may not have been read, if they are what is wrong.
		c.json = c.json || slices.Contains(args, "--json")
		c.report = report.Failure(err)
	}
	if c.report == nil {
		return 0
	}
	if c.cfg != nil {
		if err := c.writePage(ctx); err != nil {
			c.report.Error = strings.TrimSpace(c.report.Error + "\n" + err.Error())
		}
	}
	if err := c.print(); err != nil {
		fmt.Fprintln(os.Stderr, "proviso:", err)
		return report.Failure(err).ExitStatus()
	}
	return c.report.ExitStatus()
}

// An invocation is one run of the command.
type invocation struct {
	json     bool
	starved  bool     // the job has run out of memory in a child, and is only to be reported
	program  []string // what follows --
	cfg      *config.Config
	report   *report.Report // nil if there was no job, as with --help
	elapsed  time.Duration
	premises []report.Premise // of its proof, for a page
	// abstractions stand for Go functions in one round of verify.
	abstractions map[string]job.Abstraction
}

func (c *invocation) run(cmd *cobra.Command, args []string, shell ...string) error {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, c.program = args[:dash], args[dash:]
	}
	args = slices.Concat(args, shell)
	cmd.Flags().Visit(func(f *pflag.Flag) {
		args = append(args, settings(f)...)
	})
	cfg, err := properties.Load(args)
	if err != nil {
		return err
	}
	unreadable := supplyFromTrace(cfg)
	if err := c.guardFiles(cfg); err != nil {
		return err
	}
	c.cfg = cfg // from now on, even an error may be written to the page
	if unreadable != nil {
		return unreadable
	}
	if c.starved {
		c.report = &report.Report{Verdict: report.Incomplete, Reason: outOfMemory}
		return nil
	}
	if len(c.program) > 0 && c.cfg.Get("shell") != "monitor" {
		return errors.New("only monitor takes a program after --")
	}
	console, err := newConsole(c.cfg, c.json)
	if err != nil {
		return err
	}
	defer console.close()
	for _, note := range c.cfg.Notes() {
		console.log(job.Entry{Level: job.Warn, Logger: "config", Message: note})
	}
	for _, out := range cfg.Outputs() {
		if !guard.Uses(cfg, out.Key) {
			console.log(job.Entry{Level: job.Warn, Logger: "config", Message: fmt.Sprintf("%s: %s has no effect on %s", cfg.Origin(out.Key), out.Key, cfg.Get("shell"))})
		}
	}
	if c.cfg.Get("shell") == "export" && !c.cfg.IsSet("output") {
		return errors.New("export needs a file to write; name one with --output FILE.aut or FILE.lts")
	}
	response, err := c.serve(cmd.Context(), c.cfg, console)
	if err != nil && cmd.Context().Err() != nil {
		response, err = job.Response{Report: &report.Report{Verdict: report.Incomplete, Reason: job.ErrInterrupted.Error()}}, nil
	}
	if err != nil {
		return err
	}
	c.deliver(response, console)
	return nil
}

// deliver writes the files of a response. If one fails, the result is still shown: finding it may
// have taken hours.
func (c *invocation) deliver(response job.Response, console *console) {
	c.report = response.Report
	for path, content := range response.Files {
		if err := text.WriteFile(path, []byte(content)); err != nil {
			c.report.Error, c.report.Written = err.Error(), ""
		}
	}
	if dir := c.cfg.Path("verify.proof"); response.Proof != nil {
		if err := writeProof(dir, response.Proof); errors.Is(err, folder.ErrNewer) {
			c.report.Warnings = append(c.report.Warnings, fmt.Sprintf("the proof in %s is left as it is: %v", dir, err))
		} else if err != nil {
			c.report.Error = err.Error()
		}
	}
	delete(response.Graphs, "")
	for path, l := range response.Graphs {
		console.progress("writing " + filepath.Base(path))
		if err := writeGraph(path, l); err != nil {
			c.report.Error = err.Error()
		}
	}
	if response.Picture != nil {
		c.premises = response.Picture.Proof
	}
}
