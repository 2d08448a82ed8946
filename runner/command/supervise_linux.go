package command

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/proviso-go/proviso/runner/internal/host/backend"
)

// Under ulimit -v or -d, one large allocation ends a process before any budget can notice, and
// Go cannot recover from that. The command then runs as its own child, and outlives it to report.

// supervisedArgument comes first in the child's arguments. It has the descriptors of the real
// standard error, and of a pipe that the parent closes to interrupt it. A signal would come
// twice, as Ctrl-C reaches both.
const supervisedArgument = "--supervised=%d,%d"

func isCapped() bool {
	for _, resource := range []int{syscall.RLIMIT_AS, syscall.RLIMIT_DATA} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil && limit.Cur != ^uint64(0) {
			return true
		}
	}
	return false
}

// supervise runs the command as a child. It returns the exit status, unless that has run out of memory.
func supervise(ctx context.Context, args []string) (status int, outOfMemory bool, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, false, err
	}
	// The child inherits these under their own numbers. ExtraFiles would take the user's 3 and 4.
	stderr, err := syscall.Dup(syscall.Stderr)
	if err != nil {
		return 0, false, err
	}
	var pipe [2]int
	if err := syscall.Pipe(pipe[:]); err != nil {
		return 0, false, err
	}
	syscall.CloseOnExec(pipe[1])
	defer context.AfterFunc(ctx, func() { _ = syscall.Close(pipe[1]) })()

	crash := &backend.CrashFilter{To: os.Stderr}
	cmd := exec.Command(self, append([]string{fmt.Sprintf(supervisedArgument, stderr, pipe[0])}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, crash
	err = cmd.Run()
	if cmd.ProcessState == nil {
		return 0, false, err
	}
	crash.Flush()
	if end, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && end.Signaled() {
		return 128 + int(end.Signal()), crash.OutOfMemory, nil
	}
	return cmd.ProcessState.ExitCode(), crash.OutOfMemory, nil
}

// joinSupervisor reports whether this process is such a child. If so, it leaves descriptor 2 to the
// runtime's last words.
func joinSupervisor(argument string, interrupt func()) bool {
	var stderr, pipe int
	if _, err := fmt.Sscanf(argument, supervisedArgument, &stderr, &pipe); err != nil {
		return false
	}
	syscall.CloseOnExec(stderr)
	syscall.CloseOnExec(pipe)
	runtimeStderr, os.Stderr = os.Stderr, os.NewFile(uintptr(stderr), "/dev/stderr")
	go func() {
		_, _ = os.NewFile(uintptr(pipe), "supervisor").Read(make([]byte, 1)) // it can only end
		interrupt()
	}()
	return true
}

// runtimeStderr keeps the garbage collector from closing descriptor 2.
var runtimeStderr *os.File //nolint:unused // it only has to be held
