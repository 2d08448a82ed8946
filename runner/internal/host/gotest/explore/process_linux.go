package explore

import (
	"fmt"
	"os"
	"syscall"
)

// ownGroup keeps Ctrl-C from the process, and ends it if this one is killed.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) } // it may be empty

// resident returns the bytes of memory that a process has, or 0 if it has ended.
func resident(p *os.Process) int64 {
	var size, pages int64
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.Pid))
	_, _ = fmt.Sscan(string(text), &size, &pages)
	return pages * int64(os.Getpagesize())
}
