package guard

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/folder"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// New returns the guard of the files that a job names, or an error if the job would lose one.
func New(v *job.Verb, cfg *config.Config) (*Guard, error) {
	g := &Guard{}
	if err := g.addInputs(v, cfg); err != nil {
		return nil, err
	}
	if err := g.addOutputs(v, cfg); err != nil {
		return nil, err
	}
	return g, g.addScript(v, cfg)
}

func (g *Guard) addInputs(v *job.Verb, cfg *config.Config) error {
	for _, path := range cfg.Sources {
		if err := g.Input("a properties file of the job", path); err != nil {
			return err
		}
	}
	for _, in := range cfg.Inputs() {
		var err error
		switch writer := in.Key.Writer; {
		case writer != nil && !v.Uses(in.Key) && cfg.Setting(writer).Value == in.Path:
		case in.Key.Name == config.Target.Name:
			err = g.Model("the model's own file", in.Path)
		case filepath.Base(in.Path) == "-":
			err = errors.Join(g.Input("the file of "+in.Key.Name, in.Path), g.Input("standard input", "/dev/stdin"))
		default:
			err = g.Model("the file of "+in.Key.Name, in.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *Guard) addOutputs(v *job.Verb, cfg *config.Config) error {
	for _, out := range cfg.Outputs() {
		var err error
		place := cfg.Origin(out.Key) + ": " + out.Key.Name
		switch {
		case !v.Uses(out.Key):
		case out.Key.Name == config.Proof.Name:
			err = g.proof(place, out.Path)
		case v.Source != nil && out.Key.Name == v.Source.Key.Name:
			err = g.Source(place, out.Path, v.Name, v.Source.Owns)
		default:
			err = g.Output(place, out.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addScript adds the files that the target names, if it is a script.
func (g *Guard) addScript(v *job.Verb, cfg *config.Config) error {
	path, _ := cfg.Model(config.Target)
	if v.Script == nil || !v.Script.Matches(path) {
		return nil
	}
	// If the script cannot be read, the job says why, in the report and on the page.
	content, _ := text.ReadFile(path)
	inputs, outputs, _ := v.Script.Names(path, content)
	for _, in := range inputs {
		if err := g.Model("a model that the script reads", in.Path); err != nil {
			return err
		}
	}
	for _, out := range outputs {
		if err := g.Output(out.Place, out.Path); err != nil {
			return err
		}
	}
	return nil
}

// proof adds the files that a new proof would replace or remove.
func (g *Guard) proof(place, dir string) error {
	paths := []string{dir, filepath.Join(dir, folder.Manifest)}
	entries, _ := os.ReadDir(dir) // there may be no proof yet
	for _, entry := range entries {
		if folder.IsAssumption(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	for _, path := range paths {
		if err := g.Output(place, path); err != nil {
			return err
		}
	}
	return nil
}
