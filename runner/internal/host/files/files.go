// Package files reads what a job needs, and writes what it has made.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/folder"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/trace"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// Read fills in the inputs of a request. It returns the folder of the Go package that the job
// must be compiled with, or "" if it needs none.
func Read(v *job.Verb, req *job.Request) (goPackage string, err error) {
	cfg := req.Config
	req.Inputs = map[string]string{}
	var models []job.Named
	if v.Script != nil {
		models, goPackage, err = readScript(v, req)
	} else {
		models, goPackage, err = findModels(req)
	}
	if err != nil {
		return "", err
	}
	for _, m := range models {
		if err := readModel(req, m.Path, goPackage == ""); err != nil {
			return "", fmt.Errorf("%s: %w", m.Place, err)
		}
	}
	for _, in := range cfg.Inputs() {
		if !in.Key.IsModel() && v.Uses(in.Key) {
			if req.Inputs[in.Path], err = text.ReadFile(in.Path); err != nil {
				return "", cfg.Errorf(in.Key, "%w", err)
			}
		}
	}
	if v.ReadsProof && cfg.IsSet(config.Proof) {
		if req.Stored.Files, err = readProof(cfg.Path(config.Proof)); err != nil {
			req.Stored.Problem = err.Error()
		}
	}
	return goPackage, nil
}

// findModels returns the target and the further parts, and the target's folder if it is in Go.
func findModels(req *job.Request) (models []job.Named, goPackage string, err error) {
	cfg := req.Config
	if !cfg.IsSet(config.Target) {
		return nil, "", errors.New("there is no model; name one as DIR:Func, or in the key target")
	}
	for _, key := range append([]config.Model{config.Target}, config.Numbered(cfg, config.Part)...) {
		if _, ok := req.Abstractions[key.Name]; ok {
			continue
		}
		path, name := cfg.Model(key)
		isGo, err := checkModel(path, name)
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", cfg.Origin(key), err)
		}
		if isGo && key == config.Target {
			goPackage = path
		}
		models = append(models, job.Named{Path: path, Place: cfg.Origin(key) + ": " + key.Name})
	}
	return models, goPackage, nil
}

// readScript reads the target, and returns the models that it names, and the folder of those in Go.
func readScript(v *job.Verb, req *job.Request) (models []job.Named, goPackage string, err error) {
	path, name := req.Config.Model(config.Target)
	if !v.Script.Matches(path) || name != "" {
		return nil, "", fmt.Errorf("%s needs a script; name one as FILE%s, or in the key target", v.Name, v.Script.Extension)
	}
	if req.Inputs[path], err = text.ReadFile(path); err != nil {
		return nil, "", err
	}
	if models, _, err = v.Script.Names(path, req.Inputs[path]); err != nil {
		return nil, "", err
	}
	for _, m := range models {
		if _, err := os.Stat(m.Path); errors.Is(err, fs.ErrNotExist) {
			return nil, "", fmt.Errorf("%s: there is no model at %s, and no earlier statement assigns it", m.Place, m.Path)
		}
		switch isGo, err := checkModel(m.Path, "Func"); {
		case err != nil:
			return nil, "", fmt.Errorf("%s: %w", m.Place, err)
		case isGo && goPackage != "" && goPackage != m.Path:
			return nil, "", fmt.Errorf("%s: a script can use only one Go package, and this one has %s already; first write the other model to a file with proviso export", m.Place, goPackage)
		case isGo:
			goPackage = m.Path
		}
	}
	return models, goPackage, nil
}

// checkModel returns an error unless there is a model at a path.
func checkModel(path, name string) (isGo bool, err error) {
	isGo = job.FormatOf(path).Reading == model.Source
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return false, fmt.Errorf("there is no model at %s: a model is %s", path, job.Forms())
	case err != nil:
		return false, err
	case info.IsDir() == isGo:
		return isGo, nil
	case strings.EqualFold(filepath.Ext(path), ".go"):
		return false, fmt.Errorf("name the model by its package's folder, as in %s:%s", filepath.Dir(path), name)
	}
	return false, fmt.Errorf("%s is not a model: a model is %s", path, job.Forms())
}

// readModel adds a model's file to the inputs, unless the job can stream it, as one in this process can.
func readModel(req *job.Request, path string, canStream bool) (err error) {
	if _, done := req.Inputs[path]; done {
		return nil
	}
	switch reading := job.FormatOf(path).Reading; {
	case reading == model.Source, reading == model.Stream && canStream:
	case reading == model.XML:
		req.Inputs[path], err = text.ReadXML(path)
	default:
		req.Inputs[path], err = text.ReadFile(path)
	}
	return err
}

// SupplyFromTrace gives a replay those keys of its trace that are not set.
func SupplyFromTrace(v *job.Verb, cfg *config.Config) error {
	path := cfg.Path(config.SavedTrace)
	if path == "" || !v.Uses(config.SavedTrace) {
		return nil
	}
	// The .jpf file that has saved a trace can also replay it.
	if cfg.Path(config.SaveTrace) == path && cfg.Origin(config.SaveTrace) != config.CommandLine {
		delete(cfg.Settings, config.SaveTrace.Name)
	}
	content, err := text.ReadFile(path)
	if err != nil {
		return err
	}
	return trace.Supply(cfg, path, content)
}

// Write writes the files of a response. A failure goes into the report beside the result, since
// finding that may have taken hours.
func Write(cfg *config.Config, response job.Response, progress func(line string)) {
	r := response.Report
	for path, content := range response.Files {
		if err := text.WriteFile(path, []byte(content)); err != nil {
			r.Error, r.Written = err.Error(), ""
		}
	}
	if response.Proof != nil {
		dir := cfg.Path(config.Proof)
		if err := writeProof(dir, response.Proof); errors.Is(err, folder.ErrNewer) {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the proof in %s is left as it is: %v", dir, err))
		} else if err != nil {
			r.Error = err.Error()
		}
	}
	for path, l := range response.Graphs {
		if path == "" {
			continue
		}
		progress("writing " + filepath.Base(path))
		write := func(w io.Writer) error { return job.FormatOf(path).Write(w, strings.ToUpper(model.Stem(path)), l) }
		if err := text.WriteTo(path, write); err != nil {
			r.Error = err.Error()
		}
	}
}
