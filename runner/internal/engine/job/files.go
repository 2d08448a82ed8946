package job

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model/aut"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file loads the models that a job reads by itself.

// IsFSP reports whether a file is named as FSP.
func IsFSP(path string) bool {
	return slices.Contains([]string{".lts", ".fsp"}, strings.ToLower(filepath.Ext(path)))
}

// IsAut reports whether a file is named as Aldebaran's.
func IsAut(path string) bool { return strings.EqualFold(filepath.Ext(path), ".aut") }

// A fileModel is a model from FSP or .aut.
type fileModel struct {
	model vm.Model
	graph *lts.LTS // if the model is just that

	// What FSP declares.
	goals     []compositional.Goal
	formulas  func(has func(label string) bool) (due, foreign []fsp.Formula) // may be nil
	mentioned func() []string
}

// loadFile loads the model that a key names.
func (j *job) loadFile(ctx context.Context, key string, args []string) (*fileModel, error) {
	path, name := config.SplitTarget(j.cfg.Get(key))
	switch abstraction, ok := j.abstractions[key]; {
	case ok:
		return &fileModel{model: abstraction.Graph.Model(abstraction.Name)}, nil
	case IsFSP(path):
		return j.loadFSP(ctx, path, name, args)
	case !IsAut(path):
		return nil, j.keyError(key, fmt.Errorf("%s is not FSP or .aut; a chart can only come first, and a Go function can only be part of verify or upgrade", path))
	case name != "" || len(args) > 0:
		return nil, fmt.Errorf("%s is one graph, and takes neither a name nor arguments", path)
	}
	l, err := j.readAut(ctx, path)
	if err != nil {
		return nil, err
	}
	// Proofs and upgrades know a component by its name, and two versions are two files.
	if name = stem(path); key == "target" && slices.Contains([]string{"verify", "recheck", "upgrade", config.OldSide}, j.cfg.Get("shell")) {
		name = key
	}
	return &fileModel{model: l.Model(name), graph: l}, nil
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func (j *job) readAut(ctx context.Context, path string) (*lts.LTS, error) {
	if text, ok := j.files[path]; ok || j.host.Open == nil {
		return aut.Read(ctx, path, strings.NewReader(text))
	}
	file, err := j.host.Open(path)
	if err != nil {
		return nil, err
	}
	j.progress("reading " + filepath.Base(path))
	l, err := aut.Read(ctx, path, file)
	return l, errors.Join(err, file.Close())
}

// fspLimit is the state limit for building FSP's processes. A low one is for the search alone,
// which may find a violation within it.
func (j *job) fspLimit() int { return max(j.options.MaxStates, fsp.DefaultLimit) }

// parseFSP reads a file after those that are included, once for all the parts that name it.
func (j *job) parseFSP(path string) (*fsp.Spec, error) {
	if spec := j.specs[path]; spec != nil {
		return spec, nil
	}
	if j.specs == nil {
		j.specs = map[string]*fsp.Spec{}
		for _, prefix := range j.cfg.Indexed("include") {
			name, text, _ := j.input(prefix + ".file")
			j.included = append(j.included, fsp.File{Name: name, Text: text})
		}
	}
	files := slices.DeleteFunc(slices.Clone(j.included), func(f fsp.File) bool { return f.Name == path })
	spec, err := fsp.Parse(j.fspLimit(), append(files, fsp.File{Name: path, Text: j.files[path]})...)
	j.specs[path] = spec
	return spec, err
}

func (j *job) loadFSP(ctx context.Context, path, name string, args []string) (*fileModel, error) {
	spec, err := j.parseFSP(path)
	if err != nil {
		return nil, err
	}
	target, err := spec.Compile(ctx, name, args, j.fspLimit())
	if err != nil {
		return nil, err
	}
	for _, note := range target.Notes {
		j.warn("%s", note)
	}
	loaded := &fileModel{model: target.Model, formulas: target.Formulas, mentioned: target.Mentioned}
	for _, p := range target.Progress {
		loaded.goals = append(loaded.goals, compositional.Goal{Name: p.Name, Place: p.Place, Progress: lts.Progress{If: p.If, Then: p.Then}})
	}
	return loaded, nil
}

// loadFiles loads the target, unless the source builds it, and the further parts.
func (j *job) loadFiles(ctx context.Context) (err error) {
	if j.source.Build == nil {
		if j.target, err = j.loadFile(ctx, "target", j.cfg.List("target.args")); err != nil {
			return err
		}
		j.declare(j.target)
	}
	for _, prefix := range j.cfg.Indexed("part") {
		part, err := j.loadFile(ctx, prefix+".target", nil)
		if err != nil {
			return err
		}
		j.parts = append(j.parts, part.model)
		j.declare(part)
	}
	return nil
}

// declare notes the progress properties and formulas that come with a model.
func (j *job) declare(m *fileModel) {
	j.goals = append(j.goals, m.goals...)
	if m.formulas != nil {
		j.declaring = append(j.declaring, m)
	}
}

// assemble composes a model with the further parts, and hides some of its labels.
func (j *job) assemble(model vm.Model, hidden []string) vm.Model {
	if j.parts == nil && hidden == nil {
		return model
	}
	hides := map[string]bool{}
	for _, label := range hidden {
		hides[label] = true
	}
	return func() (*vm.Network, error) {
		net, err := model()
		if err != nil {
			return nil, err
		}
		nets, own := []*vm.Network{net}, respelling(compose.Alphabet(net))
		for _, part := range j.parts {
			if net, err = part(); err != nil {
				return nil, err
			}
			if slices.ContainsFunc(compose.Alphabet(net), func(label string) bool { return own(label) != label }) {
				net = compose.Rename(net, func(label string) []string { return []string{own(label)} })
			}
			nets = append(nets, net)
		}
		if net, err = compose.Parallel(nets...); err != nil || hidden == nil {
			return net, err
		}
		return compose.Hide(net, func(label string) bool { return hides[label] }), nil
	}
}

// respelling returns a function that spells a label as an alphabet does. FSP has put.1 where
// a chart has put(1).
func respelling(alphabet []string) func(string) string {
	byDotted := map[string][]string{}
	for _, label := range alphabet {
		byDotted[fsp.Dotted(label)] = append(byDotted[fsp.Dotted(label)], label)
	}
	return func(label string) string {
		if same := byDotted[fsp.Dotted(label)]; len(same) == 1 {
			return same[0]
		}
		return label
	}
}

var fspIndex = strings.NewReplacer("['", ".", "[", ".", "]", "")

// expandPrefixes lets a key name labels as FSP does: a[1] is a.1, and a stands for all that
// begin with it and a dot, unless it is a label itself.
func expandPrefixes(names, labels []string) (expanded []string) {
	known, below := map[string]bool{}, map[string][]string{}
	for _, label := range labels {
		known[label] = true
		for i := range len(label) {
			if label[i] == '.' {
				below[label[:i]] = append(below[label[:i]], label)
			}
		}
	}
	for _, name := range names {
		switch dotted := fspIndex.Replace(name); {
		case known[name] || !known[dotted] && below[dotted] == nil:
			expanded = append(expanded, name)
		case known[dotted]:
			expanded = append(expanded, dotted)
		default:
			expanded = append(expanded, below[dotted]...)
		}
	}
	return expanded
}
