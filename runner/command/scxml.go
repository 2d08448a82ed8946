package command

import (
	"fmt"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/host/text"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm/compose"
)

func scxmlSource(path string, cfg *config.Config) (job.Source, error) {
	if _, name := cfg.Target(); name != "" || cfg.IsSet("target.args") {
		return job.Source{}, fmt.Errorf("%s is one chart, and takes neither a name nor target.args", path)
	}
	content, err := text.ReadXML(path)
	if err != nil {
		return job.Source{}, err
	}
	internal, err := internalEvents(path, content, cfg)
	return job.Source{AnyEvent: true, Build: func() (statechart.Model, error) {
		chart, err := statechart.ParseSCXML(path, content)
		if err != nil {
			return nil, err
		}
		return chart.Internal(internal...), nil
	}}, err
}

// internalEvents returns the events of sc.internal. A misspelt one would leave its event
// to the environment, so each must be in the alphabet.
func internalEvents(path, content string, cfg *config.Config) ([]string, error) {
	names := cfg.List("sc.internal")
	if len(names) == 0 || cfg.Get("shell") == config.OldSide { // an event may be new in the upgrade
		return names, nil
	}
	chart, err := statechart.ParseSCXML(path, content)
	if err != nil {
		return nil, err
	}
	net, err := statechart.Compile(chart, statechart.Options{})
	if err != nil {
		return nil, err
	}
	if names, err = label.Resolve(names, compose.Alphabet(net)); err != nil {
		return nil, fmt.Errorf("%s: sc.internal: %w", cfg.Origin("sc.internal"), err)
	}
	return names, nil
}
