package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/svl"
	"github.com/proviso-go/proviso/runner/internal/host/guard"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// loadScript is load for an SVL script. It adds the script and its inputs to the request's files.
func loadScript(ctx context.Context, req job.Request, console *console) (func() (job.Response, error), error) {
	cfg := req.Config
	path, name := cfg.Target()
	switch shell := cfg.Get("shell"); {
	case !job.IsSVL(path) || name != "":
		return nil, errors.New("svl needs a script; name one as FILE.svl, or in the key target")
	case shell != "svl" && cfg.IsSet("shell"):
		return nil, fmt.Errorf("%s is a script and no model; run it with proviso svl", path)
	}
	cfg.Settings["shell"] = config.Setting{Value: "svl", Origin: cfg.Origin("target")}
	var err error
	if req.Files[path], err = text.ReadFile(path); err != nil {
		return nil, err
	}
	script, err := svl.Parse(path, req.Files[path])
	if err != nil {
		return nil, err
	}
	dir, err := packageOf(script)
	if err != nil {
		return nil, err
	}
	for _, in := range script.Inputs {
		// An .aut file is streamed, where the job runs in this process.
		if _, done := req.Files[in.Path]; done || in.Path == dir || dir == "" && job.IsAut(in.Path) {
			continue
		}
		read := text.ReadFile
		if job.IsSCXML(in.Path) {
			read = text.ReadXML
		}
		if req.Files[in.Path], err = read(in.Path); err != nil {
			return nil, fmt.Errorf("%s: %w", in.Place, err)
		}
	}
	if dir == "" {
		return func() (job.Response, error) { return job.Run(ctx, req, job.Source{}, console.host()), nil }, nil
	}
	program, err := driverFor(ctx, dir, cfg.Get("vm.backend"), console)
	return func() (job.Response, error) { return runDriver(ctx, program, req, console) }, err
}

// guardScript adds the files that the target names, if it is a script.
func guardScript(g *guard.Guard, cfg *config.Config) error {
	path, _ := cfg.Target()
	if !job.IsSVL(path) {
		return nil
	}
	content, _ := text.ReadFile(path)
	script, _ := svl.Parse(path, content)
	if script == nil { // loadScript says why, in the report and on the page
		return nil
	}
	for _, in := range script.Inputs {
		if err := g.Model("a model that the script reads", in.Path); err != nil {
			return err
		}
	}
	for _, out := range script.Outputs {
		if err := g.Output(out.Place, out.Path); err != nil {
			return err
		}
	}
	return nil
}

// packageOf checks that a script's inputs are there. It returns the folder of its Go models, if any.
func packageOf(script *svl.Script) (dir string, err error) {
	for _, in := range script.Inputs {
		info, err := os.Stat(in.Path)
		isFile := job.IsFSP(in.Path) || job.IsAut(in.Path) || job.IsSCXML(in.Path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", fmt.Errorf("%s: there is no model at %s, and no earlier statement assigns it", in.Place, in.Path)
		case err != nil:
			return "", fmt.Errorf("%s: %w", in.Place, err)
		case isFile == info.IsDir():
			return "", fmt.Errorf("%s: %s is not a model: %s", in.Place, in.Path, modelForms)
		case isFile:
		case dir != "" && dir != in.Path:
			return "", fmt.Errorf("%s: a script can use only one Go package, and this one has %s already; first write the other model to a file with proviso export", in.Place, dir)
		default:
			dir = in.Path
		}
	}
	return dir, nil
}
