// Package goload is the one way to ask the go command about a user's packages.
//
// Whoever reads or compiles Go source through it sees the files, tags, flags and
// workspace that "go build" sees in the package's folder, and cannot change the
// user's go.mod, go.sum or go.work.sum.
//
// [Settings] say how a folder is built, and can be had without a go command.
// A [Tool] runs that command. Each has a loader of packages: [Settings.Package] reads one
// folder by itself, and [Tool.List] asks "go list". A [Checker] type-checks what either finds.
package goload

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// ErrNoToolchain is the error when there is no go command.
var ErrNoToolchain = errors.New("there is no go command on PATH; install Go from https://go.dev/dl/")

// Options are what a command line would add to the user's settings.
type Options struct {
	Flags Flags    // overrule GOFLAGS
	Env   []string // as NAME=value
	// From is the folder in which the command line was given, if not the working directory.
	From string
	// Cross heeds GOOS and GOARCH. Without it, code is for this machine, where it is to run.
	Cross bool
}

// Env holds what "go env" says. GOMOD and GOWORK are empty if there is no such file.
type Env struct {
	GOOS, GOARCH, GOEXPERIMENT, GOFLAGS, GOVERSION       string
	GOCACHE, GOENV, GOMOD, GOMODCACHE, GOROOT, GOTOOLDIR string
	GOWORK, GO111MODULE                                  string
	CC, CXX, PKG_CONFIG, CGO_ENABLED                     string
	CGO_CPPFLAGS, CGO_CFLAGS, CGO_CXXFLAGS, CGO_LDFLAGS  string
}

// Settings are all that decides how the go command builds the package in a folder.
type Settings struct {
	Dir string // absolute
	Env
	// Flags are those of GOFLAGS, and then those of the options. Paths in them are absolute.
	Flags Flags

	from    string            // where relative paths start
	environ []string          // what the options add to the environment
	overlay map[string]string // the user's: from a path to the file that is read for it, or to ""
}

// Ask returns the settings of a folder as the go command gives them or, if there is none, as [Read] does.
func Ask(ctx context.Context, dir string, opts Options) (*Settings, error) {
	s, err := ask(ctx, dir, opts)
	if errors.Is(err, ErrNoToolchain) {
		return Read(dir, opts)
	}
	return s, err
}

func ask(ctx context.Context, dir string, opts Options) (*Settings, error) {
	s, err := newSettings(dir, opts)
	if err != nil {
		return nil, err
	}
	args := []string{"env", "-json"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Env]()) {
		args = append(args, field.Name)
	}
	out, _, err := run(ctx, "go", s.Dir, s.environ, args)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out, &s.Env); err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	return s, s.complete(opts)
}

// Read returns the settings of a folder from the environment, the file of "go env -w" and the
// toolchain's own files. It runs no program, so it leaves out where the caches are. If it finds
// no toolchain, GOROOT is empty, and the version of Go is the one that built this program.
func Read(dir string, opts Options) (*Settings, error) {
	s, err := newSettings(dir, opts)
	if err != nil {
		return nil, err
	}
	environ := s.Environ()
	s.GOENV = lookup(environ, "GOENV")
	if config, err := os.UserConfigDir(); err == nil && s.GOENV == "" {
		s.GOENV = filepath.Join(config, "go", "env")
	}
	var written, defaults []string
	if s.GOENV != "off" {
		written = lines(s.GOENV)
	}
	s.GOROOT = toolchain()
	s.GOVERSION = runtime.Version()
	if s.GOROOT != "" {
		defaults = lines(filepath.Join(s.GOROOT, "go.env"))
		s.GOVERSION = cmp.Or(lines(filepath.Join(s.GOROOT, "VERSION"))[0], s.GOVERSION)
	}
	get := func(name string) string {
		return cmp.Or(lookup(environ, name), lookup(slices.Concat(defaults, written), name))
	}

	s.GOOS, s.GOARCH = cmp.Or(get("GOOS"), runtime.GOOS), cmp.Or(get("GOARCH"), runtime.GOARCH)
	s.GOEXPERIMENT = get("GOEXPERIMENT")
	s.GOFLAGS = get("GOFLAGS")
	s.GO111MODULE = get("GO111MODULE")
	if s.GO111MODULE != "off" {
		s.GOMOD = Nearest(s.Dir, "go.mod")
		s.GOWORK = lookup(environ, "GOWORK")
		if s.GOWORK == "" || s.GOWORK == "auto" {
			s.GOWORK = Nearest(s.Dir, "go.work")
		}
	}
	s.CGO_ENABLED = get("CGO_ENABLED")
	if s.CGO_ENABLED == "" && s.GOOS == runtime.GOOS && s.GOARCH == runtime.GOARCH && (lookup(environ, "CC") != "" || hasCompiler()) {
		s.CGO_ENABLED = "1"
	}
	return s, s.complete(opts)
}

// lines returns those of a file, which need not exist.
func lines(path string) []string {
	text, _ := os.ReadFile(path)
	return strings.Split(string(text), "\n")
}

// toolchain returns the folder that the go command lies in. It is empty if there is no such command,
// or only a shim, such as that of asdf or mise, which picks a toolchain by rules of its own.
func toolchain() string {
	path, err := exec.LookPath("go")
	if err != nil {
		return ""
	}
	path, err = filepath.EvalSymlinks(path)
	root := filepath.Dir(filepath.Dir(path))
	if err != nil || !exists(filepath.Join(root, "pkg", "tool")) {
		return ""
	}
	return root
}

// hasCompiler reports whether cgo's default C compiler is installed.
func hasCompiler() bool {
	name := "gcc"
	if slices.Contains([]string{"darwin", "freebsd", "openbsd"}, runtime.GOOS) {
		name = "clang"
	}
	_, err := exec.LookPath(name)
	return err == nil
}

// lookup returns the last value that a list of NAME=value gives a name.
func lookup(list []string, name string) string {
	for _, entry := range slices.Backward(list) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func newSettings(dir string, opts Options) (*Settings, error) {
	dir, err := Locate(dir)
	if err != nil {
		return nil, err
	}
	s := &Settings{Dir: dir}
	if !opts.Cross {
		s.environ = []string{"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}
	}
	s.environ = append(s.environ, opts.Env...)
	if work := workspaceAround(opts.From, dir); work != "" && lookup(s.Environ(), "GOWORK") == "" {
		s.environ = append(s.environ, "GOWORK="+work)
	}
	return s, nil
}

// Environ returns the environment of the go command.
func (s *Settings) Environ() []string { return slices.Concat(os.Environ(), s.environ) }

// complete derives the rest of the settings from their Env.
func (s *Settings) complete(opts Options) error {
	if s.GOWORK == "off" {
		s.GOWORK = ""
	}
	if s.GOMOD == os.DevNull {
		s.GOMOD = ""
	}
	flags, err := Fields(s.GOFLAGS)
	if err != nil {
		return fmt.Errorf("GOFLAGS: %w", err)
	}
	s.Flags = slices.Concat(flags, opts.Flags)
	s.from = s.origin(opts.From)
	for i, flag := range s.Flags {
		if name, path := cutFlag(flag); path != "" && (name == "modfile" || name == "overlay") {
			s.Flags[i] = "-" + name + "=" + s.absolute(path)
		}
	}
	return s.readOverlay()
}

// origin returns the folder in which the paths of -modfile and -overlay start: that in which the user
// would run the go command. It is the working directory, unless only the package's folder or its module's has the files.
func (s *Settings) origin(from string) string {
	from, _ = filepath.Abs(from) // without a working directory, the other folders remain
	for _, dir := range []string{from, s.Dir, filepath.Dir(s.GOMOD)} {
		lacks := func(flag string) bool {
			path := s.Flags.Value(flag)
			return !filepath.IsAbs(path) && !exists(filepath.Join(dir, path))
		}
		if !lacks("modfile") && !lacks("overlay") {
			return dir
		}
	}
	return from
}

// absolute resolves a path that the user has given to the go command.
func (s *Settings) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.from, path)
}

// Locate returns the absolute path by which the go command is to know a folder. Like that command,
// it looks for go.mod and go.work above the path as given, and not above the target of a link.
// A link is followed only if that is the way to a module.
func Locate(dir string) (string, error) {
	given, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(given); {
	case errors.Is(err, os.ErrNotExist):
		return "", fmt.Errorf("there is no folder %s", dir)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file; name the folder of the model's package", dir)
	case Nearest(given, "go.mod") != "":
		return given, nil
	}
	if resolved, err := filepath.EvalSymlinks(given); err == nil && Nearest(resolved, "go.mod") != "" {
		return resolved, nil
	}
	return given, nil
}

// Upwards returns the path of name in dir and in each folder above it.
func Upwards(dir, name string) []string {
	var paths []string
	for {
		paths = append(paths, filepath.Join(dir, name))
		parent := filepath.Dir(dir)
		if parent == dir {
			return paths
		}
		dir = parent
	}
}

// Nearest returns the first file of [Upwards] that exists, or "".
func Nearest(dir, name string) string {
	for _, path := range Upwards(dir, name) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
