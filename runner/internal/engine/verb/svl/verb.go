package svl

import (
	"context"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Verb is the entry of svl in the table of verbs.
var Verb = &job.Verb{
	Name: "svl", Operands: "FILE.svl|FILE.jpf",
	Summary: "Run a script that composes, reduces and checks models",
	Example: "proviso svl examples/transfer/transfer.svl",
	Flags:   job.Shared("include backend workers max-states max-time max-memory"),
	Script:  &job.Script{Extension: ".svl", Names: namedFiles},
	// A script says itself what shapes and checks its models.
	Supports: config.NoClocks, Claim: job.StateSpace, SearchesWhole: true,
	Run: runTarget,
}

func namedFiles(path, text string) (inputs, outputs []job.Named, err error) {
	script, err := Parse(path, text)
	if err != nil {
		return nil, nil, err
	}
	for _, in := range script.Inputs {
		inputs = append(inputs, job.Named{Path: in.Path, Place: in.Place})
	}
	for _, out := range script.Outputs {
		outputs = append(outputs, job.Named{Path: out.Path, Place: out.Place})
	}
	return inputs, outputs, nil
}

// runTarget runs the script that is the job's target.
func runTarget(ctx context.Context, j *job.Job) error {
	path, _ := j.Config.Model(config.Target)
	script, err := Parse(path, j.Inputs[path])
	if err != nil {
		return err
	}
	var formulas []model.Formula
	load := func(in *Input) (Model, error) {
		m, err := j.LoadModel(ctx, model.Ref{Path: in.Path, Name: in.Name, Args: in.Args, Usage: in.Name + "(3, true)"})
		if err != nil {
			return Model{}, err
		}
		if m.Timed != nil {
			return Model{}, fmt.Errorf("%s: %w, which svl cannot take", in.Path, vm.ErrClocks)
		}
		if m.Goals != nil {
			j.Omit(nil, "progress is not checked")
		}
		for _, f := range job.Declared(ctx, m) {
			if !slices.ContainsFunc(formulas, func(g model.Formula) bool { return f.Name == g.Name && f.Place == g.Place }) {
				formulas = append(formulas, f)
			}
		}
		loaded := Model{Build: job.Network(m, statechart.Options{}), Graph: m.Graph}
		if m.Gates != nil {
			loaded.Order = m.Gates()
		}
		return loaded, nil
	}
	search := j.SearchOptions()
	search.AllErrors = false
	err = script.Run(ctx, Host{
		Load: load, Search: search, Progress: j.Progress,
		Write: func(path string, l *lts.LTS) { j.Graphs[path] = l },
	}, j.Report)
	j.OmitDeclared(formulas)
	return j.Audited(err)
}
