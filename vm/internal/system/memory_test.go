package system

import (
	"runtime"
	"testing"
	"testing/fstest"
)

func TestFreeMemory(t *testing.T) {
	if free, known := FreeMemory(); !known || free <= 0 {
		t.Errorf("%s has %d bytes free, known: %v", runtime.GOOS, free, known)
	}
}

func TestLinuxMemory(t *testing.T) {
	const machine = "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n"
	for name, test := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"unknown": {nil, -1},
		"machine": {map[string]string{"proc/meminfo": machine, "proc/self/limits": "Max address space   unlimited   unlimited   bytes\n"}, 8000 << 10},
		"address space": {map[string]string{
			"proc/meminfo": machine, "proc/self/limits": "Max address space   5120   5120   bytes\n", "proc/self/status": "VmPeak: 9 kB\nVmSize:\t 2 kB\n",
		}, 3072},
		"parent group": {map[string]string{
			"proc/meminfo": machine, "proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n",
			"sys/fs/cgroup/a/memory.max": "1000\n", "sys/fs/cgroup/a/memory.current": "700\n", "sys/fs/cgroup/a/memory.stat": "anon 5\ninactive_file 200\n",
		}, 500},
		"throttled group with cached files": {map[string]string{
			"proc/meminfo": machine, "proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "2000\n", "sys/fs/cgroup/memory.high": "1000\n",
			"sys/fs/cgroup/memory.current": "900\n", "sys/fs/cgroup/memory.stat": "inactive_file 100\nactive_file 600\n",
		}, 800},
		"container with version 1": {map[string]string{
			"proc/meminfo": machine, "proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/x\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "900\n", "sys/fs/cgroup/memory/memory.usage_in_bytes": "100\n",
		}, 800},
	} {
		root := fstest.MapFS{}
		for file, text := range test.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got, known := linuxMemory(root); known != (test.want >= 0) || known && got != test.want {
			t.Errorf("%s: got %d, %v; want %d", name, got, known, test.want)
		}
	}
}
