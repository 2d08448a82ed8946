package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/trace"
	"github.com/proviso-go/proviso/runner/internal/host/guard"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// serve finds the model, and does the job wherever that can run.
func (c *invocation) serve(ctx context.Context, cfg *config.Config, console *console) (job.Response, error) {
	switch cfg.Get("shell") {
	case "compare":
		return c.compare(ctx, cfg, console)
	case "prove":
		return c.prove(ctx, cfg, console)
	case "verify", "upgrade":
		return c.verifyOrUpgrade(ctx, cfg, console)
	case "generate":
		return c.generate(ctx, cfg, console)
	case "adapter":
		return adapter(ctx, cfg)
	case "monitor":
		return c.monitor(ctx, cfg, console)
	case "debug":
		return c.debug(ctx, cfg, console)
	case "draw":
		return c.draw(ctx, cfg, console)
	}
	return c.serveModel(ctx, cfg, console)
}

// serveModel does a job that runs beside its model.
func (c *invocation) serveModel(ctx context.Context, cfg *config.Config, console *console) (job.Response, error) {
	req, err := newRequest(cfg)
	if err != nil {
		return job.Response{}, err
	}
	req.Abstractions = c.abstractions
	if cfg.Get("shell") == "upgrade" {
		if !cfg.IsSet("upgrade.old") {
			return job.Response{}, errors.New("upgrade needs two models; name the old one before the new one, or in the key upgrade.old")
		}
		old, err := c.serve(ctx, cfg.Old(), console)
		if err != nil || old.Report.Verdict != report.Holds {
			return old, err
		}
		req.Old = old.Outlines
	}
	do, err := load(ctx, req, console)
	if err != nil {
		return job.Response{}, err
	}
	console.progress("")
	defer c.time()()
	return do()
}

// supplyFromTrace gives a replay those keys of its trace that are not set.
func supplyFromTrace(cfg *config.Config) error {
	path := cfg.Path("trace.file")
	if path == "" || !guard.Uses(cfg, "trace.file") {
		return nil
	}
	// The .jpf file that has saved a trace can also replay it.
	if cfg.Path("trace.outputFile") == path && cfg.Origin("trace.outputFile") != config.CommandLine {
		delete(cfg.Settings, "trace.outputFile")
	}
	content, err := text.ReadFile(path)
	if err != nil {
		return err
	}
	return trace.Supply(cfg, path, content)
}

// newRequest reads the files that a job needs.
func newRequest(cfg *config.Config) (job.Request, error) {
	req := job.Request{Config: cfg, Files: map[string]string{}, Terminal: term.IsTerminal(int(os.Stdin.Fd()))}
	if shell := cfg.Get("shell"); cfg.IsSet("verify.proof") && (shell == "recheck" || shell == "upgrade") {
		var err error
		if req.Proof.Files, err = readProof(cfg.Path("verify.proof")); err != nil {
			req.Proof = job.Stored{Problem: err.Error()}
		}
	}
	for key, path := range job.Inputs(cfg) {
		var err error
		if req.Files[path], err = text.ReadFile(path); err != nil {
			return req, fmt.Errorf("%s: %s: %w", cfg.Origin(key), key, err)
		}
	}
	return req, nil
}

// time counts the time until its result is called as part of the job's.
func (c *invocation) time() func() {
	began := time.Now()
	return func() { c.elapsed += time.Since(began) }
}
