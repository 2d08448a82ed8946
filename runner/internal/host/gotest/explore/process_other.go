//go:build !linux && !darwin

package explore

import (
	"os"
	"syscall"
)

// There is no harness for these systems, so no process is ever started.

func ownGroup() *syscall.SysProcAttr { return nil }
func killGroup(*os.Process)          {}
func resident(*os.Process) int64     { return 0 }
