package picture

import (
	"cmp"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/picture/draw"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// WriteSequence writes the first trace of a report as a sequence diagram for Mermaid, if the keys ask
// for one. Without a trace it has only the result, so that no earlier diagram stands in its place.
func WriteSequence(cfg *config.Config, r *report.Report, dir string) error {
	path := cfg.Path(config.Sequence)
	if path == "" {
		return nil
	}
	steps, loop, ending := r.Path, 0, cmp.Or(report.Shorten(r.Error, dir), r.Result(dir))
	for _, v := range r.Violations {
		if steps == nil && v.Steps != nil {
			steps, loop, ending = v.Steps, v.Loop, report.Shorten(v.Kind+": "+v.Message, dir)
		}
	}
	return text.WriteFile(path, []byte(draw.NewSequence(steps, loop).Mermaid(ending)))
}
