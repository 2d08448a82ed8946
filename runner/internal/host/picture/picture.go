// Package picture has the verb draw, and writes the report of any job as a page.
package picture

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/describe"
	"github.com/proviso-go/proviso/runner/internal/host/picture/draw"
	"github.com/proviso-go/proviso/vm"
)

// Verb is the entry of draw in the table of verbs.
var Verb = &job.Verb{
	Name: "draw", Operands: "MODEL|FILE.jpf",
	Summary: "Draw a chart, a network or an interface as SVG, DOT or Mermaid",
	Example: "proviso draw examples/cev:Mission --output cev.svg\nproviso draw examples/cev/las-rule.jpf --output rule.mmd",
	Flags: slices.Concat(job.Shared("args hide include filter backend max-states max-time"), []job.Flag{
		{Name: "output", Key: config.Output, Usage: "write the picture to this `file`: .svg, .dot or .mmd"},
		{Name: "view", Key: describe.View, Usage: "show this `view`: auto, charts, network, states or interface"},
		{Name: "parts", Key: parts, Usage: "show only these `parts`"},
		{Name: "alphabet", Key: config.Alphabet, Usage: "show the interface over these `events`"},
		{Name: "all-states", Key: allStates, Usage: "also show the state of an interface that allows everything"},
	}),
	Supports: config.AnyFeature,
	Lead:     drawModel,
}

var (
	parts     = config.NewList("draw.parts", "The components to draw. Empty means all.", config.CommandOnly)
	allStates = config.NewSwitch("draw.all_states", "false", "Also show the state of an interface that allows everything.", config.CommandOnly)
)

// renderers has one for each extension of a picture's file.
var renderers = map[string]func(*draw.Drawing) string{
	".svg": (*draw.Drawing).SVG,
	".dot": (*draw.Drawing).DOT,
	".mmd": (*draw.Drawing).Mermaid,
}

// drawModel has a job describe the model, and renders the picture.
func drawModel(ctx context.Context, j *job.Job) error {
	path := j.Config.Path(config.Output)
	if path == "" {
		return errors.New("draw needs a file to write; name one with --output FILE.svg, FILE.dot or FILE.mmd")
	}
	render := renderers[strings.ToLower(filepath.Ext(path))]
	if render == nil {
		return j.Config.Errorf(config.Output, "%s must end in .svg, .dot or .mmd", path)
	}
	described := j.Host.Delegate(ctx, describe.Verb, j.Request)
	r := described.Report
	if r.Verdict != report.Holds {
		j.Response = described
		return nil
	}
	picture, err := chosen(j.Config, &described.Picture)
	if err != nil {
		return err
	}
	d, tooLarge := drawing(j.Config, r, picture)
	if tooLarge != nil {
		advice := report.DrawLess
		if len(picture.Parts) > 1 {
			advice = "pick parts with --parts, or " + advice
		}
		return vm.Limit(fmt.Sprintf("%v; %s", tooLarge, advice))
	}
	// A picture checks nothing, and leaves alone the files of the job that the keys were written for.
	j.Progress("drawing")
	j.Write(config.Output, render(d))
	j.Report = &report.Report{Written: path, Warnings: r.Warnings}
	return nil
}

// chosen narrows a picture to the parts that the keys name.
func chosen(cfg *config.Config, whole *report.Picture) (*report.Picture, error) {
	wanted := cfg.List(parts)
	if len(wanted) == 0 {
		return whole, nil
	}
	if whole.Parts == nil {
		return nil, cfg.Errorf(parts, "an interface has no parts")
	}
	var names []string
	p, index := &report.Picture{}, map[int]int{}
	for i, part := range whole.Parts {
		names = append(names, part.Name)
		if slices.Contains(wanted, part.Name) {
			index[i] = len(p.Parts)
			p.Parts = append(p.Parts, part)
		}
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, cfg.Errorf(parts, "%s is not one of %s%s", name, report.Abridge(names, 12), suggest.Hint(name, names))
		}
	}
	for _, link := range whole.Links {
		kept := report.Link{Events: link.Events}
		for _, part := range link.Parts {
			if i, ok := index[part]; ok {
				kept.Parts = append(kept.Parts, i)
			}
		}
		if len(kept.Parts) > 1 {
			p.Links = append(p.Links, kept)
		}
	}
	return p, nil
}

// drawing returns the view that the keys ask for, or why that is too large.
func drawing(cfg *config.Config, r *report.Report, p *report.Picture) (*draw.Drawing, error) {
	view := cfg.Word(describe.View)
	all := cfg.Bool(allStates)
	path, _ := cfg.Model(config.Target)
	switch {
	case r.Assumption != nil:
		return draw.Assumption(r.Assumption, all)
	case view == "network":
		return draw.Network(p)
	case view == "auto" && len(p.Parts) == 1 && draw.HasOpenState(p.Parts[0]) && fsp.FileFormat.Matches(path):
		return draw.Interface(p.Parts[0], all)
	case view != "auto" || len(p.Parts) == 1:
		return draw.Charts(p.Parts...)
	}
	d, tooLarge := draw.System(p)
	if tooLarge == nil {
		return d, nil
	}
	d, err := draw.Network(p)
	if err == nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the states of the parts are left out, as %v; pick parts with --parts", tooLarge))
	}
	return d, err
}
