//go:build !proviso

package provisotest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// buildOptions returns those that build this binary again. The binary records most of them.
// The rest are on the command line of "go test", where that can be read.
var buildOptions = sync.OnceValue(func() (opts goload.Options) {
	if info, ok := debug.ReadBuildInfo(); ok {
		opts = goload.Recorded(info)
	}
	parent := fmt.Sprint("/proc/", os.Getppid())
	line, _ := os.ReadFile(parent + "/cmdline") // only Linux has it
	if flags, ok := unrecordedFlags(strings.Split(string(line), "\x00")); ok {
		opts.Flags = append(opts.Flags, flags...)
		opts.From = workingDirectory(parent)
	}
	return opts
})

// workingDirectory returns that of a process, by the path that the process knows it by.
func workingDirectory(process string) string {
	actual, _ := os.Stat(process + "/cwd")
	environ, _ := os.ReadFile(process + "/environ")
	for variable := range strings.SplitSeq(string(environ), "\x00") {
		dir, ok := strings.CutPrefix(variable, "PWD=")
		if !ok {
			continue
		}
		if named, err := os.Stat(dir); err == nil && os.SameFile(named, actual) {
			return dir
		}
	}
	dir, _ := os.Readlink(process + "/cwd")
	return dir
}

// unrecorded are the flags that bear on what a binary does, and that it may not record in full.
var unrecorded = []string{"asmflags", "gcflags", "ldflags", "mod", "modfile", "overlay", "toolexec"}

// unrecordedFlags picks them from a command line, and reports whether that is one of "go test".
func unrecordedFlags(args []string) (flags goload.Flags, ok bool) {
	verb := slices.Index(args, "test")
	if verb < 0 || filepath.Base(args[0]) != "go" {
		return nil, false
	}
	for args = args[verb+1:]; len(args) > 0; args = args[1:] {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		switch {
		case !strings.HasPrefix(args[0], "-"):
		case name == "args" || name == "":
			return flags, true
		case !slices.Contains(unrecorded, name):
		case hasValue:
			flags = append(flags, "-"+name+"="+value)
		case len(args) > 1:
			args = args[1:]
			flags = append(flags, "-"+name+"="+args[0])
		}
	}
	return flags, true
}

// buildFlags returns the flags with which a person builds this binary again.
func buildFlags() (flags []string) {
	for _, flag := range buildOptions().Flags {
		_, value, _ := strings.Cut(flag, "=")
		switch {
		case value == "" || value == "false" || slices.Contains(flags, flag):
		case value == "true":
			flags = append(flags, strings.TrimSuffix(flag, "=true"))
		default:
			flags = append(flags, flag)
		}
	}
	return flags
}
