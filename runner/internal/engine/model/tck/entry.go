package tck

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm/timed"
)

// FileFormat is TChecker's entry in the table of formats.
var FileFormat = &model.Format{
	Name: "a .tck file", Form: "FILE.tck", Extensions: []string{".tck"},
	Keys: []model.OwnKey{{Key: Labels, Advice: "forbid a state of a chart with sc.never, or use an invariant or a property"}},
	Load: load,
}

// Labels is the property of a .tck file.
var Labels = config.NewList("labels", "Labels of a .tck file. A state that has them all is a violation.", config.Demand, config.Shapes, config.Clocks)

func load(_ context.Context, in model.Input) (*model.Model, error) {
	f, err := Parse(in.Path, in.Files[in.Path])
	if err != nil {
		return nil, err
	}
	for _, warning := range f.Warnings {
		in.Warn("%s", warning)
	}
	return &model.Model{Timed: f.Network}, Forbid(f.Network, in.Config, in.Config.List(Labels))
}

// Forbid makes it a violation for a state of a network to have all of some labels.
// It refuses a label that no location has, since a misspelt one could never be reached.
func Forbid(net *timed.Network, cfg *config.Config, labels []string) error {
	known := LabelsOf(net)
	for _, label := range labels {
		if !slices.Contains(known, label) {
			return cfg.Errorf(Labels, "no location has the label %s%s", label, suggest.Hint(label, known))
		}
	}
	net.Forbidden = labels
	return nil
}

// LabelsOf returns the labels of all of a network's locations.
func LabelsOf(net *timed.Network) (labels []string) {
	for _, p := range net.Processes {
		for _, l := range p.Locations {
			labels = append(labels, l.Labels...)
		}
	}
	return labels
}
