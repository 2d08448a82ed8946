// Package guard keeps a job from losing a file. No output may replace an input, another
// output, or Go source that Proviso has not written.
package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// A Guard knows the files of one job. They may be added in any order.
type Guard struct {
	inputs, outputs []file
	packages        []string // whose files are not yet among the inputs
}

// A file is known by its identity if it exists, and else by where it would be made.
type file struct {
	role string // for messages
	path string
	real string // the path without links
	info fs.FileInfo
}

func find(role, path string) file {
	info, _ := os.Stat(path) // whoever opens it reports why it cannot be reached
	return file{role, path, followLinks(path), info}
}

func (f file) is(other file) bool {
	switch {
	case f.info != nil || other.info != nil:
		return os.SameFile(f.info, other.info)
	case runtime.GOOS == "darwin" || runtime.GOOS == "windows":
		return strings.EqualFold(f.real, other.real)
	}
	return f.real == other.real
}

// followLinks is like [filepath.EvalSymlinks], for a path whose end need not exist.
func followLinks(path string) string {
	real, err := filepath.EvalSymlinks(path)
	if err == nil {
		return real
	}
	dir, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	if _, err := os.Stat(path); dir == "" || !errors.Is(err, fs.ErrNotExist) { // as with a cycle of links
		return path
	}
	target, err := os.Readlink(dir + name)
	dir = followLinks(dir)
	switch {
	case err != nil:
		return filepath.Join(dir, name)
	case filepath.IsAbs(target):
		return followLinks(target)
	}
	return followLinks(dir + string(filepath.Separator) + target) // Join would drop the link in link/..
}

// Input adds a file that the job reads. Its role completes "would take the place of".
func (g *Guard) Input(role, path string) error {
	in := find(role, path)
	if i := slices.IndexFunc(g.outputs, in.is); i >= 0 {
		return clash(g.outputs[i], in)
	}
	g.inputs = append(g.inputs, in)
	return nil
}

// Output adds a file that the job may write, and the place that asks for it.
func (g *Guard) Output(place, path string) error {
	out := find(place, path)
	if out.info != nil {
		if text.IsStream(out.info) {
			return nil
		}
		if err := g.listPackages(); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(g.inputs, out.is); i >= 0 {
		return clash(out, g.inputs[i])
	}
	if out.info != nil && out.info.Size() > 0 && (isSource(out.path) || isSource(out.real)) {
		return fmt.Errorf("%s: %s exists, and is source code that may have been edited; delete it, or name another file", place, path)
	}
	return g.add(out)
}

// Source adds a Go file that a verb writes. It may replace one that the verb has written
// before, as isOwn tells, even in the model's package.
func (g *Guard) Source(place, path, verb string, isOwn func(old string) bool) error {
	out := find(place, path)
	if out.info == nil || !out.info.Mode().IsRegular() {
		return g.Output(place, path)
	}
	if old, err := text.ReadFile(path); err != nil || old != "" && !isOwn(old) {
		return fmt.Errorf("%s: %s was not written by proviso %s; delete it, or name another file", place, path, verb)
	}
	if err := g.listPackages(); err != nil {
		return err
	}
	g.inputs = slices.DeleteFunc(g.inputs, out.is)
	return g.add(out)
}

func (g *Guard) add(out file) error {
	if i := slices.IndexFunc(g.outputs, out.is); i >= 0 {
		return fmt.Errorf("%s: %s is also the output of %s; give each a file of its own", out.role, out.path, g.outputs[i].role)
	}
	g.outputs = append(g.outputs, out)
	return nil
}

func clash(out, in file) error {
	return fmt.Errorf("%s: the output would take the place of %s, %s; name another file", out.role, in.role, in.path)
}

// isSource reports whether the go command would take a file of this name into a build.
func isSource(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, name) ||
		slices.Contains([]string{".go", ".s", ".c", ".h", ".cc", ".cpp", ".hpp", ".syso"}, filepath.Ext(name))
}
