package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/host/backend/native"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

const modelForms = "a model is DIR:Func (a Go package's folder and a function in it), FILE.lts:PROCESS, FILE.aut, FILE.scxml or FILE.tck"

// load returns the function that does the job.
func load(ctx context.Context, req job.Request, console *console) (func() (job.Response, error), error) {
	path, name := req.Config.Target()
	if job.IsSVL(path) || req.Config.Get("shell") == "svl" {
		return loadScript(ctx, req, console)
	}
	if path == "" {
		return nil, errors.New("there is no model; name one as DIR:Func, or in the key target")
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%s: there is no model at %s: %s", req.Config.Origin("target"), path, modelForms)
	}
	if req.Config.IsSet("sc.internal") && !job.IsSCXML(path) {
		return nil, fmt.Errorf("%s: sc.internal is for SCXML; in Go, call the chart's Internal, and elsewhere use target.hide", req.Config.Origin("sc.internal"))
	}
	here := func(source job.Source) func() (job.Response, error) {
		return func() (job.Response, error) { return runHere(ctx, req, source, console.host()), nil }
	}
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case info.IsDir() && req.Abstractions["target"].Graph == nil:
	case info.IsDir() || job.IsFSP(path) || job.IsAut(path) || job.IsTCK(path):
		return here(job.Source{}), nil
	case job.IsSCXML(path):
		source, err := scxmlSource(path, req.Config)
		return here(source), err
	case extension == ".go":
		return nil, fmt.Errorf("name the model by its package's folder, as in %s:%s", filepath.Dir(path), name)
	default:
		return nil, fmt.Errorf("%s is not a model: %s", path, modelForms)
	}
	program, err := driverFor(ctx, path, req.Config.Get("vm.backend"), console)
	return func() (job.Response, error) { return runDriver(ctx, program, req, console) }, err
}

// driverFor returns the command line that serves a job on the Go package in dir.
func driverFor(ctx context.Context, dir, backend string, console *console) ([]string, error) {
	if backend != "yaegi" {
		program, err := native.Build(ctx, dir)
		why := "there is no go command on PATH"
		switch {
		case backend == "native", !errors.Is(err, goload.ErrNoToolchain) && !errors.Is(err, native.ErrNoModule):
			return []string{program}, err
		case errors.Is(err, native.ErrNoModule):
			why = native.ErrNoModule.Error()
		}
		console.fallback.Do(func() {
			console.log(job.Entry{Level: job.Warn, Logger: "vm", Message: "using the slower yaegi back end, because " + why})
		})
	}
	self, err := os.Executable()
	return []string{self, interpretArgument, dir}, err
}
