package picture

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/describe"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/graphs"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/learn"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/verify"
	"github.com/proviso-go/proviso/runner/internal/host/picture/page"
	"github.com/proviso-go/proviso/runner/internal/host/prove"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// WritePage writes the page of a job, if the keys ask for one. That of a job which has failed
// gives the error, so that no earlier result stands in its place. Places are given from dir,
// and the host is for the further jobs that a page may need.
func WritePage(ctx context.Context, cfg *config.Config, response job.Response, dir string, host job.Host) error {
	path := cfg.Path(config.Page)
	if path == "" {
		return nil
	}
	content, err := page.Render(page.Job{
		Verb: cfg.Word(config.Shell), Model: modelsOf(cfg, dir), Dir: dir,
		Report: response.Report, Picture: illustrate(ctx, cfg, response, host), AllStates: cfg.Bool(allStates),
		ExactRules: cfg.Bool(learn.ExactRules),
	})
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return text.WriteFile(path, content)
}

// WriteRules writes the table of flight rules, if the keys ask for one. Like a page, it is written even if the job has failed.
func WriteRules(cfg *config.Config, r *report.Report, dir string) error {
	path := cfg.Path(learn.RulesFile)
	if path == "" || cfg.Word(config.Shell) != learn.Verb.Name {
		return nil
	}
	return text.WriteFile(path, []byte(r.Markdown(modelsOf(cfg, dir), dir)))
}

func modelsOf(cfg *config.Config, dir string) string {
	var models []string
	for _, key := range []config.Model{verify.Old, config.Target, graphs.Second} {
		if cfg.IsSet(key) {
			model := cfg.Setting(key).Value
			if function, ok := strings.CutPrefix(model, dir+":"); ok {
				model = ".:" + function
			}
			models = append(models, model)
		}
	}
	return report.Shorten(strings.Join(models, " "), dir)
}

// illustrate finds the charts and the proof for a page. Each is a job of its own, since it takes
// steps that this one may have ruled out. If that fails, the page does without.
func illustrate(ctx context.Context, cfg *config.Config, response job.Response, host job.Host) *report.Picture {
	picture := &report.Picture{Proof: response.Picture.Proof}
	if !showsCharts(response.Report) || prove.FunctionKeys(cfg) != nil {
		return picture
	}
	bare := cfg.Only(func(k *config.Spec) bool { return k.Is(config.Builds) })
	charts := host.Delegate(ctx, describe.Verb, job.Request{Config: bare.With(describe.View, "charts")}).Picture
	picture.Parts, picture.Links = charts.Parts, charts.Links
	if cfg.Word(config.Shell) == verify.Verb.Name && response.Report.Verdict == report.Holds && picture.Proof == nil {
		// Any folder will do, as the proof is not stored.
		proving := cfg.Moving(config.Page, config.Proof).With(config.MaxTime, "10s")
		picture.Proof = host.Delegate(ctx, verify.Verb, job.Request{Config: proving}).Picture.Proof
	}
	return picture
}

// showsCharts reports whether a page has anything to show on the charts of a model, or beside them.
func showsCharts(r *report.Report) bool {
	return r.Coverage != nil || r.Path != nil || r.Strategy != "" ||
		slices.ContainsFunc(r.Violations, func(v report.Violation) bool { return v.Steps != nil })
}
