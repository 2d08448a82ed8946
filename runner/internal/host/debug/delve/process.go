//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/service/debugger"
)

// Available returns an error if Delve cannot serve on this system.
func Available() error { return nil }

// A process is a Go program that Delve controls. It is stopped, except during resume.
type process struct {
	*proc.Target
	group    *proc.TargetGroup
	name     string
	attached bool
	build    *buildinfo.BuildInfo
	reclaim  func() // takes the terminal back
}

// start launches a subject or attaches to it.
func start(s Subject) (p *process, err error) {
	p = &process{name: fmt.Sprint("process ", s.Pid), attached: s.Pid != 0, reclaim: func() {}}
	var args []string
	if !p.attached {
		path, err := exec.LookPath(s.Program[0])
		if err != nil {
			return nil, fmt.Errorf("cannot run %s: %w; name a program that go build or go test -c has made, as in ./program", s.Program[0], errors.Unwrap(err))
		}
		if _, err := buildinfo.ReadFile(path); err != nil {
			return nil, notGo(s.Program[0])
		}
		p.name = s.Program[0]
		args = append([]string{path}, s.Program[1:]...)
		p.reclaim = lendTerminal()
	}
	d, err := debugger.New(&debugger.Config{AttachPid: s.Pid, Backend: "default", Foreground: true, CheckGoVersion: true}, args)
	if err != nil {
		p.reclaim()
		return nil, explain(p.name, err)
	}
	p.group, _ = d.LockTargetGroup() // for good, since nothing else has the debugger
	p.Target = p.group.Selected
	image := p.BinInfo().Images[0]
	if p.build, err = buildinfo.ReadFile(image.Path); err != nil {
		err = notGo(p.name)
	} else if image.Stripped() {
		err = noDebugInfo(p.name)
	} else {
		err = p.clearBreakpoints() // Delve's own would stop it at a panic
	}
	if err != nil {
		return nil, errors.Join(err, p.release())
	}
	return p, nil
}

func notGo(name string) error {
	return fmt.Errorf("%s is not a Go program; name the program itself, and not a script that starts it", name)
}

func noDebugInfo(name string) error {
	return fmt.Errorf("%s has no debug information; make it with go build or go test -c, without -s or -w in -ldflags, and do not strip it (go run and go test leave the information out)", name)
}

var (
	denied   = regexp.MustCompile(`operation not permitted|ptrace_scope|does not own the process|Access is denied`)
	stripped = regexp.MustCompile(`debug info|decoding dwarf|debuggee must not be built`)
)

// explain says how to mend what keeps Delve from a program. Delve's errors are mere text.
func explain(name string, err error) error {
	switch text := err.Error(); {
	case denied.MatchString(text):
		return fmt.Errorf("ptrace is denied for %s (%s); run as its owner or as root, set kernel.yama.ptrace_scope to 0 with sysctl, or give the container --cap-add=SYS_PTRACE", name, text)
	case stripped.MatchString(text):
		return noDebugInfo(name)
	default:
		text, _, _ = strings.Cut(text, ", suppress this error") // by a flag that only dlv has
		return fmt.Errorf("cannot debug %s: %s", name, text)
	}
}

// breakAt sets a breakpoint, unless there is one.
func (p *process) breakAt(pc uint64) error {
	if p.Breakpoints().M[pc] != nil {
		return nil
	}
	_, err := p.SetBreakpoint(1, pc, proc.UserBreakpoint, nil)
	return err
}

func (p *process) clearBreakpoints() (err error) {
	for pc, b := range p.Breakpoints().M {
		b.Breaklets = nil // or Delve would keep those that it has set for plugins, even on detaching
		err = errors.Join(err, p.ClearBreakpoint(pc))
	}
	return err
}

// haltInterval is the time between requests to stop. Delve forgets one that comes too early.
const haltInterval = 30 * time.Millisecond

// resume runs the process up to a breakpoint, or until ctx ends. It makes no request to stop
// after it has returned.
func (p *process) resume(ctx context.Context) error {
	stopped, quiet := make(chan struct{}), make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(quiet)
		for {
			select {
			case <-stopped:
				return
			case <-time.After(haltInterval):
				_ = p.group.RequestManualStop() // it fails only if the process has ended
			}
		}
	})
	err := p.group.Continue()
	close(stopped)
	if !cancel() {
		<-quiet
	}
	return err
}

// release ends a program that was launched, and leaves one that was attached to as it was found.
func (p *process) release() error {
	defer p.reclaim()
	if alive, _ := p.Valid(); !alive || !p.attached {
		return p.group.Detach(true)
	}
	err := p.clearBreakpoints()
	// A signal of the debugger's that is still on its way would kill or freeze the process once
	// nobody catches it. So it runs for a moment, until there is none.
	now, cancel := context.WithCancel(context.Background())
	cancel()
	for range 100 {
		if p.resume(now) != nil || !hasPendingStop(p.Pid()) {
			break
		}
	}
	return errors.Join(err, p.group.Detach(false))
}

// entry returns the address in a function that each call passes once, with the arguments
// still in their registers. The check for stack space before it may be run again.
func (p *process) entry(fn *proc.Function) (uint64, error) {
	text, err := p.disassemble(fn)
	for _, in := range text {
		if strings.HasPrefix(callee(in), "runtime.morestack") {
			return proc.FirstPCAfterPrologue(p, fn, false)
		}
	}
	return fn.Entry, err
}

// argumentRegisters has DWARF's numbers for the integer registers of Go's calling convention.
var argumentRegisters = map[string][]uint64{
	"amd64": {0, 3, 2, 5, 4, 8, 9, 10, 11},
	"arm64": {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
}

// argument returns a word of the arguments at a function's entry, or 0 if it is in no register.
func (p *process) argument(f proc.Stackframe, i int) uint64 {
	if registers := argumentRegisters[p.BinInfo().Arch.Name]; i < len(registers) {
		return f.Regs.Uint64Val(registers[i])
	}
	return 0
}

func (p *process) disassemble(fn *proc.Function) ([]proc.AsmInstruction, error) {
	return proc.Disassemble(p.Memory(), nil, p.Breakpoints(), p.BinInfo(), fn.Entry, fn.End)
}

// callee names the function that an instruction calls directly, if any.
func callee(in proc.AsmInstruction) string {
	if !in.IsCall() || in.DestLoc == nil || in.DestLoc.Fn == nil {
		return ""
	}
	return in.DestLoc.Fn.Name
}
