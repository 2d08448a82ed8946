package job

import (
	"context"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm/lts"
)

// An Abstraction stands for a Go function, which only the command can read.
type Abstraction struct {
	Name  string
	Graph *lts.LTS
}

// Limited does work of the command's own within the limits that the keys set for any job.
func Limited(ctx context.Context, cfg *config.Config, work func(context.Context, *report.Report) error) Response {
	j := newJob(Request{Config: cfg}, Source{}, Host{})
	return j.serve(ctx, func(ctx context.Context) error { return work(ctx, j.report) })
}

// Refuse returns an error if one of the keys asks for anything, since it cannot be heeded with what is named.
func Refuse(cfg *config.Config, with string, keys ...string) error {
	j := newJob(Request{Config: cfg}, Source{}, Host{})
	return j.refuseWith(with, keys...)
}
