//go:build (linux || darwin) && (amd64 || arm64)

package delve

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// lendTerminal returns the function that undoes Delve's handing of the terminal to a program.
func lendTerminal() func() {
	group, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return func() {
		if err == nil {
			_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, group) // the terminal may be gone
		}
	}
}

// hasPendingStop reports whether Linux has a SIGTRAP or SIGSTOP waiting for a process.
func hasPendingStop(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	for _, path := range threads {
		status, _ := os.ReadFile(path) // the thread may have ended
		for line := range strings.Lines(string(status)) {
			var kind string
			var signals uint64
			_, err := fmt.Sscanf(line, "%s %x", &kind, &signals)
			if err == nil && (kind == "SigPnd:" || kind == "ShdPnd:") && signals&(1<<(unix.SIGTRAP-1)|1<<(unix.SIGSTOP-1)) != 0 {
				return true
			}
		}
	}
	return false
}
