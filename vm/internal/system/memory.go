// Package system asks the operating system what this process may use.
package system

import (
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// linuxMemory is FreeMemory on the Linux that has this root.
func linuxMemory(root fs.FS) (free int64, known bool) {
	read := func(file string) string {
		text, _ := fs.ReadFile(root, file) // a file that is absent has no numbers
		return string(text)
	}
	bound := func(n int64) {
		if !known || n < free {
			free, known = max(n, 0), true
		}
	}

	if kB, ok := number(read("proc/meminfo"), "MemAvailable:"); ok {
		bound(kB << 10)
	}
	limits := read("proc/self/limits")
	for limit, usage := range map[string]string{"Max address space": "VmSize:", "Max data size": "VmData:"} {
		if most, ok := number(limits, limit); ok {
			kB, _ := number(read("proc/self/status"), usage)
			bound(most - kB<<10)
		}
	}
	for line := range strings.Lines(read("proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		files, ok := cgroupFiles[fields[1]]
		// Each group above bounds the process too. In a container only the top may be visible.
		for dir := path.Clean("/" + fields[2]); ok; dir, ok = path.Dir(dir), dir != "/" {
			at := path.Join(files.mount, dir)
			most := int64(noLimit)
			for _, limit := range files.limits {
				if n, ok := number(read(path.Join(at, limit)), ""); ok {
					most = min(most, n)
				}
			}
			if most == noLimit {
				continue // the kernel is slow to write memory.stat
			}
			used, _ := number(read(path.Join(at, files.usage)), "")
			// The kernel drops cached files, whether in recent use or not, before it ends a process.
			stat := read(path.Join(at, "memory.stat"))
			for _, cache := range files.caches {
				cached, _ := number(stat, cache+" ")
				used -= cached
			}
			bound(most - max(used, 0))
		}
	}
	return free, known
}

// noLimit is far more than any machine has. Version 1 of control groups writes a larger number
// where there is no limit.
const noLimit = 1 << 62

// number returns the number after a label at the start of a line, or the first if the label is "".
func number(text, label string) (int64, bool) {
	_, rest, found := strings.Cut("\n"+text, "\n"+label)
	if words := strings.Fields(rest); found && len(words) > 0 {
		n, err := strconv.ParseInt(words[0], 10, 64)
		return n, err == nil
	}
	return 0, false
}

// cgroupFiles has an entry for each version of control groups, by the controller
// that /proc/self/cgroup names. Beyond memory.high a process is not ended, but all but stopped.
var cgroupFiles = map[string]struct {
	mount, usage   string
	limits, caches []string
}{
	"":       {"sys/fs/cgroup", "memory.current", []string{"memory.max", "memory.high"}, []string{"inactive_file", "active_file"}},
	"memory": {"sys/fs/cgroup/memory", "memory.usage_in_bytes", []string{"memory.limit_in_bytes"}, []string{"total_inactive_file", "total_active_file"}},
}
