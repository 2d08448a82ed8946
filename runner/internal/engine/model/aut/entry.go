package aut

import (
	"context"
	"errors"
	"io"

	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/vm/lts"
)

// FileFormat is Aldebaran's entry in the table of formats.
var FileFormat = &model.Format{
	Name: "an .aut file", Form: "FILE.aut", Extensions: []string{".aut"}, Reading: model.Stream,
	Has: model.Composable, Part: true,
	Load:  load,
	Write: func(w io.Writer, _ string, l *lts.LTS) error { return Write(w, l) },
}

func load(ctx context.Context, in model.Input) (*model.Model, error) {
	file, err := in.Open()
	if err != nil {
		return nil, err
	}
	l, err := Read(ctx, in.Path, file)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return &model.Model{Network: l.Model(in.Component), Graph: l}, nil
}
