package command

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/runner/internal/host/picture/draw"
	"github.com/proviso-go/proviso/vm"
)

// pictureFormats renders a drawing, by the extension of its file.
var pictureFormats = map[string]func(context.Context, *draw.Drawing) (string, error){
	".svg": layOut,
	".dot": func(_ context.Context, d *draw.Drawing) (string, error) { return d.DOT(), nil },
	".mmd": func(_ context.Context, d *draw.Drawing) (string, error) { return d.Mermaid(), nil },
}

// draw has a job describe the model, and renders the picture.
func (c *invocation) draw(ctx context.Context, cfg *config.Config, console *console) (job.Response, error) {
	path := cfg.Path("output")
	render := pictureFormats[strings.ToLower(filepath.Ext(path))]
	if path == "" {
		return job.Response{}, errors.New("draw needs a file to write; name one with --output FILE.svg, FILE.dot or FILE.mmd")
	} else if render == nil {
		return job.Response{}, fmt.Errorf("%s: output: %s must end in .svg, .dot or .mmd", cfg.Origin("output"), path)
	}
	response, err := c.serveModel(ctx, cfg, console)
	r := response.Report
	if err != nil || r.Verdict != report.Holds {
		return response, err
	}
	picture, err := chosen(cfg, response.Picture)
	if err != nil {
		return response, err
	}
	tooLarge := func(why error) (job.Response, error) {
		advice := report.DrawLess
		if len(picture.Parts) > 1 {
			advice = "pick parts with --parts, or " + advice
		}
		return job.Response{Report: &report.Report{Verdict: report.Incomplete, Reason: fmt.Sprintf("%v; %s", why, advice)}}, nil
	}
	d, err := drawing(cfg, r, picture)
	if err != nil {
		return tooLarge(err)
	}
	console.progress("drawing")
	timed, stop := withLayoutTime(ctx)
	defer stop()
	content, err := render(timed, d)
	if errors.As(err, new(vm.Limit)) && ctx.Err() == nil {
		return tooLarge(err)
	}
	// A picture checks nothing, and leaves alone the files of the job that the keys were written for.
	return job.Response{Report: &report.Report{Written: path, Warnings: r.Warnings}, Files: map[string]string{path: content}}, err
}

// chosen narrows a picture to the parts that the keys name.
func chosen(cfg *config.Config, whole *report.Picture) (*report.Picture, error) {
	wanted := cfg.List("draw.parts")
	if len(wanted) == 0 {
		return whole, nil
	} else if whole.Parts == nil {
		return nil, fmt.Errorf("%s: draw.parts: an interface has no parts", cfg.Origin("draw.parts"))
	}
	var names []string
	p, index := &report.Picture{}, map[int]int{}
	for i, part := range whole.Parts {
		if names = append(names, part.Name); slices.Contains(wanted, part.Name) {
			index[i], p.Parts = len(p.Parts), append(p.Parts, part)
		}
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s: draw.parts: %s is not one of %s%s", cfg.Origin("draw.parts"), name, report.Abridge(names, 12), suggest.Hint(name, names))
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
	view, all := cfg.Get("draw.view"), cfg.Bool("draw.all_states")
	switch {
	case r.Assumption != nil:
		return draw.Assumption(r.Assumption, all)
	case view == "network":
		return draw.Network(p)
	case view == "auto" && len(p.Parts) == 1 && draw.HasOpenState(p.Parts[0]) && job.IsFSP(targetPath(cfg)):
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

func targetPath(cfg *config.Config) string {
	path, _ := cfg.Target()
	return path
}
