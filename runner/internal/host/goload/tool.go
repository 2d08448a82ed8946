package goload

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/modfile"
)

// An Error is what the go command printed when it failed.
type Error string

func (e Error) Error() string { return string(e) }

// A Tool runs the go command on the package in a folder.
type Tool struct {
	*Settings
	// Scratch is a folder for the files of this build.
	Scratch string
	// Seen is the overlay that the go command gets: the user's, and all that has been replaced since.
	// A path that leads to "" is hidden.
	Seen map[string]string

	command  string            // the go command
	flags    Flags             // for each command line
	modCopy  string            // of go.mod, if the go command may write to that
	workCopy *modfile.WorkFile // of go.work
	replaced int               // how many files have been replaced
}

// Open returns a tool for a folder. The caller must close it.
func Open(ctx context.Context, dir string, opts Options) (*Tool, error) {
	return OpenIn(ctx, os.TempDir(), dir, opts)
}

// ScratchPrefix begins the name of a tool's scratch folder. Digits follow.
const ScratchPrefix = "proviso-build-"

// OpenIn is like [Open], and makes the scratch folder in parent.
func OpenIn(ctx context.Context, parent, dir string, opts Options) (*Tool, error) {
	s, err := ask(ctx, dir, opts)
	if err != nil {
		return nil, err
	}
	t := &Tool{Settings: s, Seen: s.Overlay(), command: "go", flags: slices.Clone(opts.Flags)}
	t.Scratch, err = os.MkdirTemp(parent, ScratchPrefix)
	if err != nil {
		return nil, err
	}
	t.Setenv("GOTMPDIR", t.Scratch)
	if t.GOCACHE == "off" { // there is no home folder
		t.Setenv("GOCACHE", filepath.Join(t.Scratch, "go-build"))
	}
	if err := t.protect(); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close removes the scratch folder.
func (t *Tool) Close() {
	_ = os.RemoveAll(t.Scratch) // what is left goes with its parent's other leftovers
}

// Setenv sets a variable for each later command.
func (t *Tool) Setenv(name, value string) { t.environ = append(t.environ, name+"="+value) }

// AddFlags gives flags to each later command.
func (t *Tool) AddFlags(flags ...string) { t.flags = append(t.flags, flags...) }

// Replace makes the go command see other text at a path.
func (t *Tool) Replace(path string, text []byte) error {
	t.replaced++
	t.Seen[path] = filepath.Join(t.Scratch, strconv.Itoa(t.replaced)+"_"+filepath.Base(path))
	return os.WriteFile(t.Seen[path], text, 0o666)
}

// BuildFlags returns the flags for "go list" and "go build". They overrule those in
// GOFLAGS that would write to go.mod, hide the paths of files or make no program.
func (t *Tool) BuildFlags() (Flags, error) {
	flags := slices.Concat(Flags{"-trimpath=false", "-buildvcs=false", "-cover=false", "-buildmode=default"}, t.flags)
	if t.modCopy != "" {
		flags = append(flags, "-modfile="+t.modCopy)
	} else if file := t.Flags.Value("modfile"); file != "" {
		flags = append(flags, "-modfile="+file)
	}
	text, err := json.Marshal(overlayFile{t.Seen})
	if err != nil {
		return nil, err
	}
	file := filepath.Join(t.Scratch, "overlay.json")
	return append(flags, "-overlay="+file), os.WriteFile(file, text, 0o666)
}

// Patterns names the folder's package to the go command, which outside a module takes only files.
func (t *Tool) Patterns() ([]string, error) {
	if t.GOMOD != "" {
		return []string{"."}, nil
	}
	p, err := t.Package(t.Dir)
	return p.Paths(p.GoFiles, p.CgoFiles), err
}

// Run runs "go list", "go build" or "go test" in the package's folder. If that fails with a message, the error is an [Error].
func (t *Tool) Run(ctx context.Context, verb string, args ...string) (stdout, stderr []byte, err error) {
	return t.RunIn(ctx, t.Dir, verb, args...)
}

// RunIn is like [Tool.Run], in another folder of the module.
func (t *Tool) RunIn(ctx context.Context, dir, verb string, args ...string) (stdout, stderr []byte, err error) {
	flags, err := t.BuildFlags()
	if err != nil {
		return nil, nil, err
	}
	return run(ctx, t.command, dir, t.environ, slices.Concat([]string{verb}, flags, args))
}

func run(ctx context.Context, command, dir string, environ, args []string) (stdout, stderr []byte, err error) {
	cmd := exec.CommandContext(ctx, command, args...)
	if errors.As(cmd.Err, new(*exec.Error)) {
		return nil, nil, ErrNoToolchain
	}
	cmd.Dir = dir
	cmd.WaitDelay = time.Second
	cmd.Env = append(cmd.Environ(), environ...) // with PWD, so that links in dir are not followed
	var messages bytes.Buffer
	cmd.Stderr = &messages
	stdout, err = cmd.Output()
	switch text := strings.TrimSpace(messages.String()); {
	case err == nil:
		return stdout, messages.Bytes(), nil
	case ctx.Err() != nil:
		return nil, nil, context.Cause(ctx)
	case text != "":
		return nil, nil, Error(text)
	}
	return nil, nil, fmt.Errorf("%s %s: %w", cmd.Path, args[0], err)
}
