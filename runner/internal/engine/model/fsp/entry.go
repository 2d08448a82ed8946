package fsp

import (
	"context"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/vm/lts"
)

// FileFormat is FSP's entry in the table of formats.
var FileFormat = &model.Format{
	Name: "an FSP file", Form: "FILE.lts:PROCESS", Extensions: []string{".lts", ".fsp"},
	Has: model.Features, Part: true,
	Load: load, Write: Write, Rests: true,
}

// Include names the files that are read before a model's own.
var Include = config.NewInput("includeN.file", "An FSP file whose definitions the FSP models and the formulas may use. Number further ones 2, 3 and so on.", config.Scope, config.Builds, config.Shapes, config.Common)

func load(ctx context.Context, in model.Input) (*model.Model, error) {
	var files []File
	for _, key := range config.Numbered(in.Config, Include) {
		if path := in.Config.Path(key); path != in.Path {
			files = append(files, File{Name: path, Text: in.Files[path]})
		}
	}
	spec, err := Parse(buildLimit(in.Config), append(files, File{Name: in.Path, Text: in.Files[in.Path]})...)
	if err != nil {
		return nil, err
	}
	return spec.loadTarget(ctx, in)
}

// buildLimit is the state limit for building processes. A low search.max_states is for the
// search alone, which may find a violation within it.
func buildLimit(cfg *config.Config) int { return max(cfg.Int(config.MaxStates), DefaultLimit) }

func (s *Spec) loadTarget(ctx context.Context, in model.Input) (*model.Model, error) {
	target, err := s.Compile(ctx, in.Name, in.Args, buildLimit(in.Config))
	if err != nil {
		return nil, err
	}
	for _, note := range target.Notes {
		in.Warn("%s", note)
	}
	m := &model.Model{Network: target.Model, Gates: target.Mentioned, Another: s.loadTarget, Logic: target.Logic, ForFormulas: target.ForFormulas, FairChoice: true}
	for _, p := range target.Progress {
		m.Goals = append(m.Goals, compositional.Goal{Name: p.Name, Place: p.Place, Progress: lts.Progress{If: p.If, Then: p.Then}})
	}
	return m, nil
}
