package gotest

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// build makes the binaries of some tests. Those for a debugger have the user's code unoptimised.
func (s *session) build(ctx context.Context, tests []test, debug bool) error {
	if tests == nil {
		return nil
	}
	if err := s.addHarness(); err != nil {
		return err
	}
	// The variables are found by their symbols, and only a debugger needs more.
	linker, err := s.tool.Flags.Linker("-s=false", fmt.Sprint("-w=", !debug))
	if err != nil {
		return err
	}
	own := harness.Flags(debug)
	flags := slices.Concat([]string{"-c", "-json=false"}, linker, own, []string{s.tags(own)})
	for i, batch := range batches(tests) {
		dir := filepath.Join(s.tool.Scratch, fmt.Sprint("bin", i)) + string(filepath.Separator)
		args := slices.Concat(flags, []string{"-o", dir})
		for _, name := range slices.Sorted(maps.Keys(batch)) {
			batch[name].binary = dir + name
			args = append(args, batch[name].ImportPath)
		}
		if _, _, err := s.tool.Run(ctx, "test", args...); err != nil {
			return err
		}
		for _, p := range batch {
			if p.variables, err = harness.Variables(p.binary); err != nil {
				return err
			}
		}
	}
	return nil
}

// addHarness makes the go command see the patched standard library.
func (s *session) addHarness() error {
	files, err := harness.Overlay(s.tool.GOROOT)
	if err != nil {
		return err
	}
	goroot, err := s.tool.ReplaceLibrary(protocol.Root, files)
	s.teller.library = goroot + "/src/"
	return err
}

// tags returns the flag for the user's build tags and the harness's, since a second such flag discards the first.
func (s *session) tags(own goload.Flags) string {
	return "-tags=" + strings.Join(append(s.tool.Flags.Tags(), own.Tags()...), ",")
}

var majorVersion = regexp.MustCompile(`/v([2-9]|[1-9][0-9]+)$`)

// batches groups the packages of some tests by the names of their binaries, which must differ within one go command.
func batches(tests []test) (list []map[string]*testPackage) {
	for _, t := range tests {
		name := path.Base(majorVersion.ReplaceAllString(t.pkg.ImportPath, "")) + ".test"
		i := slices.IndexFunc(list, func(batch map[string]*testPackage) bool { return batch[name] == nil || batch[name] == t.pkg })
		if i < 0 {
			i, list = len(list), append(list, map[string]*testPackage{})
		}
		list[i][name] = t.pkg
	}
	return list
}
