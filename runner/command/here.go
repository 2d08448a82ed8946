package command

import (
	"context"

	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// runHere does a job in this process. A parser heeds neither the memory budget nor Ctrl-C, so
// until the files are loaded, the job is given up from outside. The command then ends.
func runHere(ctx context.Context, req job.Request, source job.Source, host job.Host) job.Response {
	loading, stop := vm.WithMemoryBudget(ctx, req.Config.Bytes("search.max_memory"))
	defer stop()
	loaded, done := make(chan struct{}), make(chan job.Response, 1)
	host.Loaded = func() { close(loaded) }
	go func() { done <- job.Run(ctx, req, source, host) }()
	select {
	case response := <-done:
		return response
	case <-loaded:
		stop()
		return <-done
	case <-loading.Done():
		reason := context.Cause(loading).Error() + ", while the model was being read"
		return job.Response{Report: &report.Report{Verdict: report.Incomplete, Reason: reason}}
	}
}
