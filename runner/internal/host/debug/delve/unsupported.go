//go:build !(((linux || darwin) && (amd64 || arm64)) || (windows && amd64))

package delve

import (
	"context"
	"fmt"
	"runtime"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/debug/watch"
)

// Available returns an error if Delve cannot serve on this system.
func Available() error {
	return fmt.Errorf("this needs the Delve debugger, which Proviso does not have on %s/%s; monitor --log and replay work everywhere", runtime.GOOS, runtime.GOARCH)
}

// Monitor fails, for lack of Delve.
func Monitor(context.Context, *watch.Watcher, Subject) (*report.Report, error) {
	return nil, Available()
}

// Debug fails, for lack of Delve.
func Debug(context.Context, Replay) error { return Available() }
