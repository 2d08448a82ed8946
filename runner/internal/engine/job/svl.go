package job

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/svl"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm/lts"
)

// IsSVL reports whether a file is named as an SVL script.
func IsSVL(path string) bool { return strings.EqualFold(filepath.Ext(path), ".svl") }

// IsSCXML reports whether a file is named as SCXML.
func IsSCXML(path string) bool { return strings.EqualFold(filepath.Ext(path), ".scxml") }

// notForScripts holds the keys that shape or check one model. A script says all that itself.
var notForScripts = slices.Concat(wholeSearchKeys, strings.Fields(`target.args target.hide output listener
	search.livelock search.progress progress.events sc.constraint sc.internal sc.never sc.forbidden
	sc.no_unhandled trace.outputFile assertionFilter.include`))

// svl runs the script that is the target. [Request.Files] has it, and the files that it names.
func (j *job) svl(ctx context.Context) error {
	keys := slices.Clone(notForScripts)
	for _, prefix := range j.cfg.Indexed("part") {
		keys = append(keys, prefix+".target")
	}
	for _, prefix := range j.cfg.Indexed("safetyListener") {
		keys = append(keys, prefix+".assumption", prefix+".property")
	}
	if err := j.refuse(keys...); err != nil {
		return err
	}
	path, _ := j.cfg.Target()
	script, err := svl.Parse(path, j.files[path])
	if err != nil {
		return err
	}
	opts := j.options
	opts.AllErrors = false
	err = script.Run(ctx, svl.Host{
		Load:     func(in *svl.Input) (svl.Model, error) { return j.loadOperand(ctx, in) },
		Search:   opts,
		Progress: j.progress,
		Write:    func(path string, l *lts.LTS) { j.graphs[path] = l },
	}, j.report)
	j.selectFormulas()
	return err
}

func (j *job) loadOperand(ctx context.Context, in *svl.Input) (svl.Model, error) {
	switch {
	case IsFSP(in.Path):
		loaded, err := j.loadFSP(ctx, in.Path, in.Name, in.Args)
		if err != nil {
			return svl.Model{}, err
		}
		j.declare(loaded)
		return svl.Model{Build: loaded.model, Order: loaded.mentioned()}, nil
	case !IsAut(in.Path) && !IsSCXML(in.Path):
		source, err := sourceOf(j.source.funcs, in.Path, in.Name, in.Args, in.Name+"(3, true)", j.cfg.List("assumption.alphabet"))
		return svl.Model{Build: audit.Model(source.Build, statechart.Options{})}, err
	case in.Name != "" || in.Args != nil:
		return svl.Model{}, fmt.Errorf("%s is one model, and takes neither a name nor arguments", in.Path)
	case IsSCXML(in.Path):
		parse := func() (statechart.Model, error) { return statechart.ParseSCXML(in.Path, j.files[in.Path]) }
		return svl.Model{Build: audit.Model(parse, statechart.Options{})}, nil
	}
	l, err := j.readAut(ctx, in.Path)
	if err != nil {
		return svl.Model{}, err
	}
	return svl.Model{Build: l.Model(stem(in.Path)), Graph: l}, nil
}
