package gotest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/explore"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
	"github.com/proviso-go/proviso/vm"
)

// A session is what the tests of a job share.
type session struct {
	*job.Job
	caller  Caller
	tool    *goload.Tool
	monitor *monitor
	teller  teller
	world   protocol.World
	unseen  []protocol.Span
	short   bool
	samples []string // of the tests that hold
	// parallel counts the tests that would run beside others.
	parallel map[*testPackage]int
}

// open returns a session whose go command runs in a folder. The caller must close it.
func open(ctx context.Context, j *job.Job, caller Caller, dir string) (*session, error) {
	if err := refuse(j.Config); err != nil {
		return nil, err
	}
	monitor, err := newMonitor(j.Config)
	if err != nil {
		return nil, err
	}
	j.Progress("compiling the tests")
	// The harness has its own race detector, and takes the place of the others too.
	opts := caller.Build
	opts.Flags = slices.Concat(opts.Flags, goload.Flags{"-race=false", "-msan=false", "-asan=false"})
	tool, err := goload.Open(ctx, dir, opts)
	if err != nil {
		return nil, err
	}
	s := &session{Job: j, caller: caller, tool: tool, monitor: monitor, parallel: map[*testPackage]int{}, teller: teller{modules: tool.GOMODCACHE + "/"}}
	s.teller.dir, _ = os.Getwd() // without it, places are given in full
	if err := harness.Check(tool.GOVERSION, tool.GOOS, tool.GOARCH); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close removes the binaries, and all that the tests have left in their TMPDIR.
func (s *session) Close() { s.tool.Close() }

// home returns the folder in which the go command is to look for packages: that of the first
// pattern which names one, so that it may lie in another module.
func home(patterns []string) string {
	for _, pattern := range patterns {
		if filepath.IsAbs(pattern) {
			if before, _, isWild := strings.Cut(pattern, "..."); isWild {
				return filepath.Dir(before)
			}
			return pattern
		}
	}
	return "."
}

// prepare says how a test that has been built is run: as by go test, but with no time limit of its own.
func (s *session) prepare(t test) *explore.Test {
	env := s.caller.Env
	if env == nil {
		env = append(os.Environ(), fmt.Sprintf("PATH=%s%c%s", filepath.Join(s.tool.GOROOT, "bin"), os.PathListSeparator, os.Getenv("PATH")))
	}
	subject := &explore.Test{
		Name: t.name, Binary: t.pkg.binary, Dir: t.pkg.Dir, Env: env, Scratch: s.tool.Scratch,
		Args:  slices.Concat([]string{"-test.run=" + t.run, fmt.Sprint("-test.short=", s.short)}, s.caller.Args),
		World: s.world, Variables: t.pkg.variables, Unseen: s.unseen, Memory: max(1, vm.MemoryLeft(s.Config.Bytes(config.MaxMemory))()),
	}
	if s.monitor.properties != nil {
		subject.Monitor = s.monitor.answer
	}
	return subject
}
