package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/aut"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/text"
	"github.com/proviso-go/proviso/vm/lts"
)

// writeGraph writes a graph in the format that the file's name asks for.
func writeGraph(path string, l *lts.LTS) error {
	return text.WriteTo(path, func(w io.Writer) error {
		if job.IsAut(path) {
			return aut.Write(w, l)
		}
		return fsp.Write(w, strings.ToUpper(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))), l)
	})
}

// compare has a job give the graph of each model, since two Go models run in two programs.
func (c *invocation) compare(ctx context.Context, cfg *config.Config, console *console) (job.Response, error) {
	if !cfg.IsSet("compare.target") {
		return job.Response{}, errors.New("compare needs two models; name the second after the first, or in the key compare.target")
	}
	var graphs []*lts.LTS
	var warnings []string
	for i, side := range []*config.Config{cfg.Side(false), cfg.Side(true)} {
		response, err := c.serve(ctx, side, console)
		if err != nil {
			return response, err
		}
		if r := response.Report; r.Verdict != report.Holds {
			if r.Reason != "" {
				r.Reason = fmt.Sprintf("%s, in the %s model", r.Reason, []string{"first", "second"}[i])
			}
			return job.Response{Report: r}, nil
		}
		graphs, warnings = append(graphs, response.Graphs[""]), append(warnings, response.Report.Warnings...)
	}
	console.progress("comparing")
	defer c.time()()
	response := job.Compare(ctx, job.Request{Config: cfg}, graphs[0], graphs[1])
	response.Report.Warnings = slices.Compact(warnings)
	return response, nil
}
