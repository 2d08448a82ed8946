package guard

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/folder"
)

// verbsOf has the keys of files that only some verbs use.
var verbsOf = map[string][]string{
	"assumption.outputFile": {"learn", "generate"},
	"prove.outputFile":      {"prove"},
	"verify.proof":          {"verify", "recheck", "upgrade"},
	"output":                {"export", "reduce", "generate", "adapter", "draw"},
	"assumption.file":       {"revalidate"},
	"trace.file":            {"replay", "debug"},
}

// writerOf pairs the key of an input with that of the output which makes such a file. One
// .jpf file may set both, for two verbs.
var writerOf = map[string]string{"assumption.file": "assumption.outputFile", "trace.file": "trace.outputFile"}

// Uses reports whether the verb of a configuration uses the file that a key names.
func Uses(cfg *config.Config, key string) bool {
	return verbsOf[key] == nil || slices.Contains(verbsOf[key], cfg.Get("shell"))
}

// New returns the guard of the files that a configuration names. If the verb writes Go, isOwn
// tells whether an old file is its own; otherwise isOwn is nil.
func New(cfg *config.Config, isOwn func(old string) bool) (*Guard, error) {
	g := &Guard{}
	for _, in := range cfg.Inputs() {
		var err error
		switch writer := writerOf[in.Key]; {
		case writer != "" && !Uses(cfg, in.Key) && cfg.Path(writer) == in.Path:
		case in.Key == "":
			err = g.Input("a properties file of the job", in.Path)
		case in.Key == "target":
			err = g.Model("the model's own file", in.Path)
		default:
			err = g.Model("the file of "+in.Key, in.Path)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, out := range cfg.Outputs() {
		var err error
		switch place := cfg.Origin(out.Key) + ": " + out.Key; {
		case !Uses(cfg, out.Key):
		case out.Key == "verify.proof":
			err = g.proof(place, out.Path)
		case isOwn != nil && (out.Key == "output" || out.Key == "prove.outputFile"):
			err = g.Source(place, out.Path, cfg.Get("shell"), isOwn)
		default:
			err = g.Output(place, out.Path)
		}
		if err != nil {
			return nil, err
		}
	}
	return g, nil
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
