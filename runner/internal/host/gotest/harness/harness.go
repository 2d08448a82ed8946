// Package harness builds a test binary whose schedules the command controls. It does so with an overlay of
// the standard library, so neither the user's code nor the toolchain is changed.
//
// The overlay has three parts. Packages protocol, race, search and sched are ordinary Go, and are copied to
// internal/proviso. The folder _goroot has files that are added to the standard library, and compile only there.
// The edits make the library's own files call those, and keep their line numbers.
package harness

import (
	"bytes"
	"embed"
	"fmt"
	"go/version"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

//go:embed _goroot protocol race search sched
var source embed.FS

const importPath = "github.com/proviso-go/proviso/runner/internal/host/gotest/harness/"

// Check returns an error unless the harness is known to work with a version of Go on a platform.
func Check(goversion, goos, goarch string) error {
	release, _, _ := strings.Cut(goversion, " ") // experiments follow
	if !slices.Contains([]string{"go1.25", "go1.26", "go1.27"}, version.Lang(release)) {
		return fmt.Errorf("proviso test works with Go 1.25 to 1.27, and this is %s; GOTOOLCHAIN=go1.27.0 selects one that works", goversion)
	}
	if goos != "linux" && goos != "darwin" || goarch != "amd64" && goarch != "arm64" {
		return fmt.Errorf("proviso test works on Linux and macOS, for amd64 and arm64, and this is %s/%s", goos, goarch)
	}
	return nil
}

// Flags returns those for go test. With debug set, all but the standard library is left unoptimised.
func Flags(debug bool) []string {
	// The compiler's -race, without that of the go command, reports accesses to memory and needs no cgo.
	const report = "-race -d=checkptr=0"
	all := report
	if debug {
		all += " -N -l"
	}
	return []string{
		"-vet=off", "-race=false", "-msan=false", "-asan=false", "-pgo=off",
		"-tags=" + Tag + ",math_big_pure_go", // what assembly writes would be neither checked nor undone
		"-gcflags=all=" + all, "-gcflags=std=" + report, "-gcflags=testing=",
		"-gcflags=internal/proviso/...=",
	}
}

// Tag is the build tag that [Flags] sets.
const Tag = "proviso"

var exported = regexp.MustCompile(`(?m)^func (\(.*\) )?[A-Z]\w*\(`)

// Overlay returns the files that are to replace or join those of a toolchain, by their paths below GOROOT/src.
func Overlay(goroot string) (map[string][]byte, error) {
	files, err := edit(goroot)
	if err != nil {
		return nil, fmt.Errorf("the standard library in %s is not as proviso test knows it: %w", goroot, err)
	}
	err = fs.WalkDir(source, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := source.ReadFile(name)
		target, added := strings.CutPrefix(name, "_goroot/")
		if !added {
			target = path.Join("internal/proviso", name)
		}
		if path.Dir(target) == "internal/proviso/control" {
			// Inlined into a package that reports its accesses, a function would report control's as the program's.
			text = exported.ReplaceAll(text, []byte("//go:noinline\n$0"))
		}
		files[target] = bytes.ReplaceAll(text, []byte(importPath), []byte("internal/proviso/"))
		return err
	})
	if err != nil {
		return nil, err
	}
	files["sync/atomic/proviso.go"] = atomics()
	// Go 1.25 has two kinds of map, and so another name for their type.
	if _, ok := files["runtime/map_swiss.go"]; ok {
		const name = "internal/runtime/maps/proviso.go"
		files[name] = bytes.ReplaceAll(files[name], []byte("abi.MapType"), []byte("abi.SwissMapType"))
	}
	return files, nil
}
