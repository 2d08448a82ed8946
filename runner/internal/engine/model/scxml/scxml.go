// Package scxml is the format of charts in W3C SCXML, which package statechart reads.
package scxml

import (
	"context"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm/compose"
)

// FileFormat is SCXML's entry in the table of formats.
var FileFormat = &model.Format{
	Name: "an SCXML file", Form: "FILE.scxml", Extensions: []string{".scxml"}, Reading: model.XML,
	Has:  model.Composable,
	Keys: []model.OwnKey{{Key: internal, Advice: "in Go, call the chart's Internal, and elsewhere use target.hide"}},
	Load: load,
}

var internal = config.NewList("sc.internal", "Events of an SCXML chart that only the chart itself raises.", config.Scope, config.Builds, config.Shapes, config.Events)

func load(_ context.Context, in model.Input) (*model.Model, error) {
	events, err := internalEvents(in)
	return &model.Model{AnyEvent: true, Charts: func() (statechart.Model, error) {
		chart, err := statechart.ParseSCXML(in.Path, in.Files[in.Path])
		if err != nil {
			return nil, err
		}
		return chart.Internal(events...), nil
	}}, err
}

// internalEvents returns the events of sc.internal. A misspelt one would leave its event
// to the environment, so each must be in the alphabet.
func internalEvents(in model.Input) ([]string, error) {
	names := in.Config.List(internal)
	if len(names) == 0 || in.Former {
		return names, nil
	}
	chart, err := statechart.ParseSCXML(in.Path, in.Files[in.Path])
	if err != nil {
		return nil, err
	}
	net, err := statechart.Compile(chart, statechart.Options{})
	if err != nil {
		return nil, err
	}
	if names, err = label.Resolve(names, compose.Alphabet(net)); err != nil {
		return nil, in.Config.Errorf(internal, "%w", err)
	}
	return names, nil
}
