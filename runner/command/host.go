package command

import (
	"context"
	"io"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/host/backend"
)

// delegating gives a host its back ends.
func delegating(host job.Host) job.Host {
	plain := host
	host.Delegate = func(ctx context.Context, v *job.Verb, req job.Request) job.Response {
		return backend.Delegate(ctx, v, req, plain)
	}
	return host
}

// silentHost returns one that shows nothing, and whose time does not count.
func silentHost() job.Host {
	return delegating(job.Host{Log: func(job.Entry) {}, Progress: func(string) {}, Console: io.Discard, Timing: new(stopwatch).start})
}

// A stopwatch adds up the time that a job works, without that of compiling its model.
type stopwatch struct {
	elapsed time.Duration
	running bool
}

// start counts the time until its result is called, unless that is being counted already.
func (s *stopwatch) start() (stop func()) {
	if s.running {
		return func() {}
	}
	s.running = true
	began := time.Now()
	return func() {
		s.running = false
		s.elapsed += time.Since(began)
	}
}
