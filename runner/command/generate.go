package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/generate"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

var sourceFlags = []flag{
	{"output", "output", "write this Go `file`", false},
	{"package", "generate.package", "the `name` of its package", false},
	{"name", "generate.name", "begin its declarations with this `name`", false},
}

// generate writes the monitor of an interface, which it first learns unless it is given as flat FSP.
func (c *invocation) generate(ctx context.Context, cfg *config.Config, console *console) (job.Response, error) {
	output, pkg, typ, err := destination(ctx, cfg)
	if err != nil {
		return job.Response{}, err
	}
	path, name := cfg.Target()
	spec, response, err := c.interfaceOf(ctx, cfg, console)
	if spec == nil || err != nil {
		return response, err
	}
	if spec.Unlisted {
		return job.Response{}, fmt.Errorf("%s: what the model can perform is too much to list, so a monitor would miss a departure from it; "+
			"learn over fewer events (assumption.alphabet), or accept that by deleting the line %q from the file that learn writes", path, fsp.UnlistedMark)
	}
	// The bound that tests reach depends on the time, and the file must not.
	caveat, _, _ := strings.Cut(response.Report.Reason, ":")
	m := generate.Monitor{Interface: spec.Automaton, Package: pkg, Type: typ, Source: cmp.Or(name, filepath.Base(path)), Caveat: caveat}
	if m.Name = generate.Camel(strings.TrimSuffix(m.Source, filepath.Ext(m.Source)), ""); typ != nil {
		m.Name = generate.Camel(typ.Name(), "")
	}
	if !token.IsIdentifier(m.Name) {
		m.Name = "Order" + m.Name
	}
	m.Name = cmp.Or(cfg.Get("generate.name"), m.Name)
	source, err := m.Generate(ctx)
	if err != nil {
		return job.Response{}, err
	}
	if response.Files == nil {
		response.Files = map[string]string{}
	}
	response.Files[output] = string(source)
	response.Report.Written = output
	return response, nil
}

// interfaceOf reads or learns the target's interface. If there is none, the response says why.
func (c *invocation) interfaceOf(ctx context.Context, cfg *config.Config, console *console) (*fsp.Interface, job.Response, error) {
	path, name := cfg.Target()
	if path == "" {
		return nil, job.Response{}, errors.New("generate needs an interface: an FSP file, or a model to learn it from")
	}
	if job.IsFSP(path) {
		content, err := text.ReadFile(path)
		if err != nil {
			return nil, job.Response{}, err
		}
		// In an interface a missing edge is forbidden, and in a model it is harmless.
		spec, err := fsp.ParseInterface(ctx, path, content)
		learns := name != "" || cfg.Indexed("part") != nil || slices.ContainsFunc([]string{"assumption.alphabet", "target.hide", "target.args"}, cfg.IsSet)
		switch {
		case err == nil && learns:
			return nil, job.Response{}, fmt.Errorf("%s is one automaton, and so is the interface itself; name just the file, or else run learn on it first", path)
		case err == nil:
			return spec, job.Response{Report: &report.Report{}}, nil
		case name == "":
			return nil, job.Response{}, fmt.Errorf("%w\n\tan interface is one flat process; to learn that of a model, name it as FILE:PROCESS", err)
		}
	}
	if cfg.IsSet("assumption.component") {
		return nil, job.Response{}, fmt.Errorf("%s: assumption.component: generate cannot make a monitor of a timed assumption", cfg.Origin("assumption.component"))
	}
	response, err := c.serve(ctx, cfg.As("learn"), console)
	if err != nil || response.Report.Verdict != report.Holds {
		return nil, response, err
	}
	spec, err := fsp.ParseInterface(ctx, path, response.Report.Assumption.FSP)
	if err != nil {
		return nil, response, err
	}
	if a := spec.Automaton; a.Transitions() == a.States()*len(a.Alphabet()) {
		response.Report.Warnings = append(response.Report.Warnings, "the interface forbids nothing, so its monitor will never report an error")
	}
	return spec, response, nil
}

// adapter writes a first adapter for a type. The file is the user's from then on.
func adapter(ctx context.Context, cfg *config.Config) (job.Response, error) {
	if !cfg.IsSet("generate.type") {
		return job.Response{}, errors.New("adapter needs a type, as in: proviso adapter archive/tar.Writer --output adapter.go")
	}
	output, pkg, typ, err := destination(ctx, cfg)
	if err != nil {
		return job.Response{}, err
	}
	source, constructor, err := generate.Adapter(pkg, cmp.Or(cfg.Get("generate.name"), generate.Camel(typ.Name(), "")+"Adapter"), typ)
	next := "check its arguments, and then learn from " + constructor
	return job.Response{Report: &report.Report{Written: output, Reason: next}, Files: map[string]string{output: string(source)}}, err
}

// destination returns the file to write, its package, and the type if one is named.
func destination(ctx context.Context, cfg *config.Config) (output string, pkg generate.Package, typ *generate.Type, err error) {
	if output = cfg.Path("output"); filepath.Ext(output) != ".go" {
		return "", pkg, nil, fmt.Errorf("%s needs a Go file to write; name one with --output FILE.go", cfg.Get("shell"))
	}
	if pkg, err = generate.PackageOf(output, cfg.Get("generate.package")); err == nil && cfg.IsSet("generate.type") {
		typ, err = pkg.LoadType(ctx, cfg.Get("generate.type"))
	}
	return output, pkg, typ, err
}
