package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/model/aut"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/model/gofunc"
	"github.com/proviso-go/proviso/runner/internal/engine/model/scxml"
	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
)

// formats is the table of formats. A path that has the extension of none is a Go package's folder.
var formats = []*model.Format{
	gofunc.FileFormat,
	fsp.FileFormat,
	aut.FileFormat,
	scxml.FileFormat,
	tck.FileFormat,
}

// FormatOf returns the format of the model at a path.
func FormatOf(path string) *model.Format {
	for _, f := range formats {
		if f.Matches(path) {
			return f
		}
	}
	return gofunc.FileFormat
}

// Forms says how models are named, for help and messages.
func Forms() string {
	var forms []string
	for _, f := range formats {
		forms = append(forms, f.Form)
	}
	return either(forms)
}

// GraphExtensions lists those of the formats that can hold any graph.
func GraphExtensions() string {
	var extensions []string
	for _, f := range formats {
		if f.Write != nil {
			extensions = append(extensions, f.Extensions...)
		}
	}
	slices.Sort(extensions)
	return either(extensions)
}

func either(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// LoadModel loads one model, whatever its format.
func (j *Job) LoadModel(ctx context.Context, ref model.Ref) (*model.Model, error) {
	f := FormatOf(ref.Path)
	if f.Has&config.Arguments == 0 && (ref.Name != "" || len(ref.Args) > 0) {
		return nil, fmt.Errorf("%s is one model, and takes neither a name nor arguments", ref.Path)
	}
	ref.Component = cmp.Or(ref.Component, model.Stem(ref.Path))
	load := f.Load
	if earlier := j.models[ref.Path]; earlier != nil {
		load = earlier.Another
	}
	m, err := load(ctx, model.Input{
		Ref: ref, Config: j.Config, Files: j.Inputs, Funcs: j.Host.Funcs, Warn: j.Warn,
		Open: func() (io.ReadCloser, error) { return j.open(ref.Path) },
	})
	if err != nil {
		return nil, err
	}
	if m.Another != nil {
		j.models[ref.Path] = m
	}
	j.charted = j.charted || m.Charts != nil
	return m, nil
}

func (j *Job) open(path string) (io.ReadCloser, error) {
	if text, ok := j.Inputs[path]; ok {
		return io.NopCloser(strings.NewReader(text)), nil
	}
	j.Progress("reading " + filepath.Base(path))
	return j.Host.Open(path)
}

// loadKey loads the model that a key names, or the abstraction that stands for it.
func (j *Job) loadKey(ctx context.Context, key config.Model, ref model.Ref) (*model.Model, error) {
	if a, ok := j.Abstractions[key.Name]; ok {
		return &model.Model{Network: a.Graph.Model(a.Name)}, nil
	}
	ref.Path, ref.Name = j.Config.Model(key)
	if f := FormatOf(ref.Path); key != config.Target && !f.Part {
		return nil, j.Config.Errorf(key, "%s is %s, which can only come first; a Go function can also be part of verify or upgrade", ref.Path, f.Name)
	}
	return j.LoadModel(ctx, ref)
}

// loadTarget loads the target, unless a key asks for what its format lacks.
func (j *Job) loadTarget(ctx context.Context, ref model.Ref) (*model.Model, error) {
	path, _ := j.Config.Model(config.Target)
	own := FormatOf(path)
	for _, f := range formats {
		for _, key := range f.Keys {
			if f != own && j.Config.Asks(key) {
				return nil, j.Config.Errorf(key, "this key is for %s; %s", f.Name, key.Advice)
			}
		}
	}
	if err := j.Config.Refuse(own.Name, model.Composable&^own.Has); err != nil {
		return nil, err
	}
	ref.Args, ref.Usage = j.Config.List(config.Args), "+target.args=3,true"
	m, err := j.loadKey(ctx, config.Target, ref)
	if errors.As(err, new(model.ArgumentError)) {
		err = fmt.Errorf("%s: %w", config.Args.Name, err)
	}
	return m, err
}

// GoModel returns the target as its function gives it, with nothing built yet. It is nil if the target is not in Go.
func (j *Job) GoModel(ctx context.Context) (*model.Model, error) {
	if path, _ := j.Config.Model(config.Target); FormatOf(path) != gofunc.FileFormat {
		return nil, nil
	}
	return j.loadTarget(ctx, model.Ref{})
}

// LoadGo is [Job.GoModel] outside a job, for a target among some functions.
func LoadGo(ctx context.Context, cfg *config.Config, funcs map[string]any) (*model.Model, error) {
	return newJob(nil, Request{Config: cfg}, Host{Funcs: funcs}).loadTarget(ctx, model.Ref{})
}
