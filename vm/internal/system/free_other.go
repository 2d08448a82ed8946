//go:build !darwin && !windows

package system

import "os"

// FreeMemory returns how many more bytes the process can take before the machine, its
// control group or its resource limits would stop it.
func FreeMemory() (bytes int64, known bool) { return linuxMemory(os.DirFS("/")) }
