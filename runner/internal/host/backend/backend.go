// Package backend takes a job to where its model can run: to this process for a model in a file,
// and to a driver for one in Go. The packages below it compile or interpret that driver.
package backend

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/host/backend/native"
	"github.com/proviso-go/proviso/runner/internal/host/files"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
	"github.com/proviso-go/proviso/runner/internal/host/text"
	"github.com/proviso-go/proviso/vm"
)

// Delegate is [job.Host.Delegate] for a job that has this host.
func Delegate(ctx context.Context, v *job.Verb, req job.Request, host job.Host) job.Response {
	goPackage, err := files.Read(v, &req)
	if err != nil {
		return job.Failure(err)
	}
	var program []string
	if goPackage != "" {
		if program, err = driverFor(ctx, goPackage, req.Config.Word(config.Backend), host); err != nil {
			return job.Failure(err)
		}
	}
	host.Progress("")
	defer host.Timing()()
	if program == nil {
		return runHere(ctx, v, req, host)
	}
	return RunDriver(ctx, program, v, req, host)
}

// runHere does a job in this process. A parser looks at neither the memory budget nor Ctrl-C, so
// while the model is being read, the job is given up from outside. The command then ends.
func runHere(ctx context.Context, v *job.Verb, req job.Request, host job.Host) job.Response {
	done := make(chan job.Response, 2)
	host.Open, host.Timing = text.Open, nil
	host.Loading = func() (loaded func()) {
		budget, release := vm.WithMemoryBudget(ctx, req.Config.Bytes(config.MaxMemory))
		stop := context.AfterFunc(budget, func() {
			done <- job.Incomplete(context.Cause(budget).Error() + ", while the model was being read")
		})
		return func() {
			stop()
			release()
		}
	}
	go func() { done <- job.Run(ctx, v, req, host) }()
	return <-done
}

// fallback lets a job on several models tell only once that it must interpret them.
var fallback sync.Once

// driverFor returns the command line that serves a job on the Go package in dir.
func driverFor(ctx context.Context, dir, backend string, host job.Host) ([]string, error) {
	if backend != "yaegi" {
		program, err := native.Build(ctx, dir)
		why := "there is no go command on PATH"
		switch {
		case backend == "native", !errors.Is(err, goload.ErrNoToolchain) && !errors.Is(err, native.ErrNoModule):
			return []string{program}, err
		case errors.Is(err, native.ErrNoModule):
			why = native.ErrNoModule.Error()
		}
		fallback.Do(func() {
			host.Log(job.Entry{Level: job.Warn, Logger: "vm", Message: "using the slower yaegi back end, because " + why})
		})
	}
	self, err := os.Executable()
	return []string{self, InterpretArgument, dir}, err
}
