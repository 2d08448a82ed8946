package goload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/build"
	"go/version"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// overlayFile is the form of the file that -overlay names.
type overlayFile struct{ Replace map[string]string }

func (s *Settings) readOverlay() error {
	s.overlay = map[string]string{}
	name := s.Flags.Value("overlay")
	if name == "" {
		return nil
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return fmt.Errorf("-overlay: %w", err)
	}
	var file overlayFile
	if err := json.Unmarshal(text, &file); err != nil {
		return fmt.Errorf("-overlay: %s: %w", name, err)
	}
	for path, actual := range file.Replace {
		if actual != "" {
			actual = s.absolute(actual)
		}
		s.overlay[s.absolute(path)] = actual
	}
	return nil
}

// Overlay returns the user's -overlay: for each path, the file that is read in its place, or "" if it is hidden.
func (s *Settings) Overlay() map[string]string { return maps.Clone(s.overlay) }

// ReadFile returns what "go build" would read at an absolute path.
func (s *Settings) ReadFile(path string) ([]byte, error) { return readThrough(s.overlay, path) }

func readThrough(overlay map[string]string, path string) ([]byte, error) {
	switch actual, ok := overlay[path]; {
	case !ok:
		return os.ReadFile(path)
	case actual == "":
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	default:
		return os.ReadFile(actual)
	}
}

// renamed is a file of the overlay, under the name that it stands in for.
type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

// readDir lists a folder as "go build" would, by name.
func (s *Settings) readDir(dir string) ([]fs.FileInfo, error) {
	paths := map[string]string{}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		paths[e.Name()] = filepath.Join(dir, e.Name())
	}
	for path, actual := range s.overlay {
		if filepath.Dir(path) == dir {
			paths[filepath.Base(path)] = actual
			err = nil
		}
	}
	var list []fs.FileInfo
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if info, err := os.Stat(paths[name]); err == nil {
			list = append(list, renamed{info, name})
		}
	}
	return list, err
}

// Language returns the latest version of Go that the toolchain knows, such as go1.25.
func (s *Settings) Language() string {
	release, _, _ := strings.Cut(strings.TrimPrefix(s.GOVERSION, "devel "), " ")
	return version.Lang(release)
}

// buildContext returns a context that picks and reads the files of a folder as "go build" does.
// Give it absolute paths.
func (s *Settings) buildContext() *build.Context {
	c := build.Default
	c.GOOS, c.GOARCH = s.GOOS, s.GOARCH
	c.CgoEnabled = s.CGO_ENABLED == "1"
	c.BuildTags = s.Flags.Tags()
	c.ToolTags = s.toolTags()
	if minor, err := strconv.Atoi(strings.TrimPrefix(s.Language(), "go1.")); err == nil {
		c.ReleaseTags = nil
		for i := range minor {
			c.ReleaseTags = append(c.ReleaseTags, fmt.Sprint("go1.", i+1))
		}
	}
	c.ReadDir = s.readDir
	c.IsDir = func(dir string) bool {
		_, err := s.readDir(dir)
		return err == nil
	}
	c.OpenFile = func(path string) (io.ReadCloser, error) {
		text, err := s.ReadFile(path)
		return io.NopCloser(bytes.NewReader(text)), err
	}
	return &c
}

// toolTags returns the tags of the experiments and of the processor's level. The default
// ones are for the GOARCH of the environment, and lack the experiments of "go env -w".
func (s *Settings) toolTags() []string {
	const experiment = "goexperiment."
	tags := slices.DeleteFunc(slices.Clone(build.Default.ToolTags), func(tag string) bool {
		return !strings.HasPrefix(tag, experiment) && (s.GOARCH == "amd64" || !strings.HasPrefix(tag, s.GOARCH+"."))
	})
	for name := range strings.SplitSeq(s.GOEXPERIMENT, ",") {
		off, isOff := strings.CutPrefix(name, "no")
		if isOff {
			tags = slices.DeleteFunc(tags, func(tag string) bool {
				return tag == experiment+off || name == "none" && strings.HasPrefix(tag, experiment)
			})
		} else if name != "" {
			tags = append(tags, experiment+name)
		}
	}
	for _, level := range []string{"v1", "v2", "v3", "v4"} {
		if s.GOARCH == "amd64" && level <= max(lookup(s.Environ(), "GOAMD64"), "v1") {
			tags = append(tags, "amd64."+level)
		}
	}
	return tags
}
