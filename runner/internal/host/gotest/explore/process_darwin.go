package explore

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// ownGroup keeps Ctrl-C from the process.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) } // it may be empty

// resident returns the bytes of memory that a process has, or 0 if it has ended.
func resident(p *os.Process) int64 {
	var kibibytes int64
	text, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", fmt.Sprint(p.Pid)).Output()
	_, _ = fmt.Sscan(string(text), &kibibytes)
	return kibibytes << 10
}
