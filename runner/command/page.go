package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/picture/draw"
	"github.com/proviso-go/proviso/runner/internal/host/picture/page"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// writePage writes the page of a job, if the keys ask for one. That of a job which has failed
// gives the error, so that no earlier result stands in its place.
func (c *invocation) writePage(ctx context.Context) error {
	path, dir := c.cfg.Path("report.html.file"), workingDir()
	if path == "" {
		return nil
	}
	var models []string
	for _, key := range []string{"upgrade.old", "target", "compare.target"} {
		if c.cfg.IsSet(key) {
			models = append(models, c.cfg.Get(key))
		}
	}
	picture := c.illustrate(ctx)
	ctx, stop := withLayoutTime(ctx)
	defer stop()
	content, err := page.Render(page.Job{
		Verb: c.cfg.Get("shell"), Model: report.Shorten(strings.Join(models, " "), dir), Dir: dir,
		Report: c.report, Picture: picture, AllStates: c.cfg.Bool("draw.all_states"),
		LayOut: func(d *draw.Drawing) (string, error) { return layOut(ctx, d) },
	})
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return text.WriteFile(path, content)
}

// illustrate finds the charts and the proof for a page. Each is a job of its own, since it takes
// steps that this one may have ruled out. If that fails, the page does without.
func (c *invocation) illustrate(ctx context.Context) *report.Picture {
	picture := &report.Picture{Proof: c.premises}
	if !showsCharts(c.report) || functionKeys(c.cfg) != nil {
		return picture
	}
	find := func(cfg *config.Config) report.Picture {
		if response, err := new(invocation).serveModel(ctx, cfg, silentConsole()); err == nil && response.Picture != nil {
			return *response.Picture
		}
		return report.Picture{}
	}
	charts := find(c.cfg.Charts())
	picture.Parts, picture.Links = charts.Parts, charts.Links
	if c.cfg.Get("shell") == "verify" && c.report.Verdict == report.Holds && picture.Proof == nil {
		picture.Proof = find(c.cfg.Proving()).Proof
	}
	return picture
}

// showsCharts reports whether a page has anything to show on the charts of a model, or beside them.
func showsCharts(r *report.Report) bool {
	return r.Coverage != nil || r.Path != nil || r.Strategy != "" ||
		slices.ContainsFunc(r.Violations, func(v report.Violation) bool { return v.Steps != nil })
}
